"""The served page's questions, answered by the engine.

The offline page answers the same questions in `explorer/web/offline/answers.js`. A "case" is a
list of findings together with the params that the user has changed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, wraps
from typing import Any

import numpy as np

from bnet.drawing.beliefs import Belief, Copies, beliefs, representatives
from bnet.drawing.cards import is_curved
from bnet.drawing.decisions import best_strategy, option_utilities, or_error
from bnet.errors import BnetError, ImpossibleEvidence, TooLarge
from bnet.explorer.description import describe, source
from bnet.explorer.evidence_json import evidence_from_json
from bnet.explorer.offline import offline_page
from bnet.explorer.scenarios import scenario
from bnet.formats.yaml.reading import read_spec
from bnet.inference import Engine, make_engine, solver_of
from bnet.model.accuracy import BITS
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import find_variable
from bnet.model.node import Node
from bnet.model.policy import Policy
from bnet.model.problems import Problems
from bnet.network import Network
from bnet.server import forms
from bnet.server.changes import locked_nodes
from bnet.spec.spec import spec_of
from bnet.spec.variants import with_params
from bnet.support.caching import cached_property
from bnet.support.progress import progress

Data = dict[str, Any]

_CACHED_VARIANTS = 8  # the most recent sets of params whose networks stay in memory
_DRAWS = 2000  # of the tables, which find a credible interval's ends to 2% of its width
_POLICY_ROWS = 200  # the most rows of a policy that the page shows


def _or_failure(answer: Callable[..., Data]) -> Callable[..., Data]:
    """Make a method return a `Failure` that says why it has no answer, in place of raising."""

    @wraps(answer)
    def attempt(*arguments: Any, **keywords: Any) -> Data:
        try:
            return answer(*arguments, **keywords)
        except ImpossibleEvidence:
            return {"impossible": "surely"}
        except BnetError as error:
            return {"refused": str(error)}

    return attempt


class Answers:
    """Answers the page's questions, with a public method for each. Threads may share it."""

    QUESTIONS = (
        *("network", "beliefs", "posteriors", "informative", "credible"),
        *("page", "form", "sums"),  # which only a served page asks
    )

    def __init__(self, engine: Engine, is_edited: bool = False) -> None:
        self.engine = engine

        @lru_cache(_CACHED_VARIANTS)
        def variant(*params: tuple[str, str]) -> _Variant:
            if not params:
                return _Variant(engine, is_edited)
            model = with_params(engine.model, dict(params))
            return _Variant(make_engine(model, engine.budget), is_edited)

        self._variant = variant

    @cached_property
    def _scenarios(self) -> list[Data]:
        model = self.engine.model
        return [scenario(model, self.engine.budget, query) for query in model.queries]

    @cached_property
    def _hidden_params(self) -> list[tuple[str, str]]:
        """What the file itself says of each param that --set has replaced."""
        origin, spec = self.engine.model.source, spec_of(self.engine.model)
        if not (origin.overrides and spec and spec.typed):
            return []
        as_typed = read_spec(spec.typed, Problems(), origin.file)
        return [(name, as_typed.definition("params", name)) for name in origin.overrides]

    def _resolve(self, case: Mapping[str, Any]) -> tuple[_Variant, Evidence]:
        """Return the network under a case's params, and the case's findings as evidence."""
        variant = self._variant(*map(tuple, case["params"]))
        return variant, evidence_from_json(variant.engine.model, case["findings"])

    @_or_failure
    def network(self, params: Sequence[Sequence[str]]) -> Data:
        """Describe the network under these params, along with its saved queries."""
        described = self._variant(*map(tuple, params)).description
        opened = {"source": source(self.engine.model, served=True), "hidden": self._hidden_params}
        return described | opened | {"scenarios": self._scenarios}

    @_or_failure
    def beliefs(self, case: Data) -> Data:
        """Return the answer for every node and decision, and the probability of the evidence."""
        variant, evidence = self._resolve(case)
        return variant.beliefs(evidence)

    def posteriors(self, cases: Sequence[Data], target: str | None) -> list[Data]:
        """Return, for each case, a variable's posterior or a decision's expected utilities.

        With no target, it tells only whether each case is possible.
        """
        found = []
        with progress("Answering", len(cases)) as advance:
            for case in cases:
                found.append(self._posterior(case, target))
                advance(1)
        return found

    @_or_failure
    def _posterior(self, case: Data, target: str | None) -> Data:
        variant, evidence = self._resolve(case)
        engine, model = variant.engine, evidence.model
        if target is None:
            return {} if engine.log_probability(evidence) > -math.inf else {"impossible": "surely"}
        if target in model.decisions:
            return _utilities_data(engine, target, evidence)
        variable = find_variable(model, target)
        (belief,) = beliefs(engine, evidence, [{variable: 1}])
        node = model.node_of[variable]
        return _belief_data(node, belief) | {"states": [] if is_curved(node) else node.titles}

    @_or_failure
    def informative(self, case: Data, target: str) -> Data:
        """Return what observing each other variable would give.

        For a target variable, that is the mutual information in bits. For a decision, it is the
        value of information.
        """
        variant, evidence = self._resolve(case)
        engine, model = variant.engine, evidence.model
        variable = None if target in model.decisions else find_variable(model, target)
        target_node = target if variable is None else model.node_of[variable].name
        excluded = {*model.decisions, target_node}
        others = (node for node in model.nodes.values() if node.name not in excluded)
        shown = (representatives(node, evidence) for node in others)
        settled = evidence.observed | evidence.forced
        candidates = [v for copies in shown for v in copies if v not in settled]
        if variable is None:
            solver = solver_of(engine)
            observable = solver.observable(target, candidates, evidence)
            found, error, _ = solver.value_of_information(target, observable, evidence)
        elif engine.budget.method == "sampling":
            return {"refused": "Sampling is too rough to rank what to observe."}
        else:
            found, used = engine.mutual_information(variable, candidates, evidence)
            error = 0 if used == ["tables"] else BITS * engine.budget.accuracy
        return {"gains": [[model.variables[v], found[v]] for v in found], "error": error or 0}

    @_or_failure
    def credible(self, case: Data, target: str) -> Data:
        """Return the 95% credible interval of each state's probability, or of a curve's mean."""
        from bnet.analysis.uncertainty import answers_by_draw  # which imports pandas

        variant, evidence = self._resolve(case)
        net = Network(evidence.model, variant.engine.budget)
        variable = find_variable(net.model, target)
        of_mean, rng = is_curved(net.model.node_of[variable]), np.random.default_rng(0)
        found = answers_by_draw(net, variable, evidence, of_mean, _DRAWS, rng)
        ends = np.quantile(found[:, :1] if of_mean else found, [0.025, 0.975], axis=0)
        return {"intervals": ends.T.tolist()}

    @_or_failure
    def page(self, cases: Sequence[Data]) -> Data:
        """Return an offline page that can answer these cases."""
        return {"html": offline_page(self.engine, Evidence(self.engine.model), cases=cases).html}

    @_or_failure
    def form(self, name: str) -> Data:
        """Return a node's definition, laid out to be edited."""
        model = self.engine.model
        if name not in model.nodes:
            return {"refused": "The model has no such node any more."}
        reason = locked_nodes(model).get(name)
        return {"refused": reason} if reason else forms.form(model, name)

    def sums(self, rows: Sequence[Sequence[str]]) -> list[Data]:
        return forms.sums(self.engine.model, rows)


class _Variant:
    """The network under one set of params."""

    def __init__(self, engine: Engine, is_edited: bool) -> None:
        self.engine, self._is_edited = engine, is_edited
        self._priors: tuple[Evidence, list[Belief | BnetError]] | None = None

    @cached_property
    def description(self) -> Data:
        return describe(self.engine, is_edited=self._is_edited)

    def beliefs(self, evidence: Evidence) -> Data:
        engine, model, log_probability = self.engine, evidence.model, None
        has_payoffs = model.decisions or model.utilities
        # The density of some rows takes many times the draws that all the cards do.
        if not (evidence.numbers and engine.budget.method == "sampling"):
            with suppress(BnetError):  # the cards of the nodes that it affects report the error
                log_probability = engine.log_probability(evidence)
        if log_probability == -math.inf:
            return {"impossible": "surely"}
        given, kept = evidence.only_given(), self._priors
        if kept is None or kept[0] != given:
            kept = self._priors = given, self._node_beliefs(given, [None] * len(model.nodes))
        _, found = kept
        if evidence != given:
            priors = [prior if isinstance(prior, Belief) else None for prior in found]
            found = self._node_beliefs(evidence, priors)
        return {
            "nodes": [
                _belief_data(node, each) if isinstance(each, Belief) else {"refused": str(each)}
                for node, each in zip(model.nodes.values(), found, strict=True)
            ],
            "decisions": [_utilities_data(engine, name, evidence) for name in model.decisions],
            "solution": _solution_data(engine, evidence) if has_payoffs else None,
            "log": log_probability,
        }

    def _node_beliefs(
        self, evidence: Evidence, priors: list[Belief | None]
    ) -> list[Belief | BnetError]:
        """Return each node's belief. If the batch fails, each node is tried alone."""
        shown = [representatives(node, evidence) for node in evidence.model.nodes.values()]

        def alone(copies: Copies, prior: Belief | None) -> Belief | BnetError:
            return or_error(lambda: beliefs(self.engine, evidence, [copies], [prior])[0])

        try:
            return list(beliefs(self.engine, evidence, shown, priors))
        except BnetError as error:
            if isinstance(error, TooLarge) and self.engine.budget.method == "sampling":
                return [error] * len(shown)  # each would wait for the same run to fail again
            return list(map(alone, shown, priors))


def _utilities_data(engine: Engine, decision: str, evidence: Evidence) -> Data:
    if isinstance(found := or_error(option_utilities, engine, evidence, decision), BnetError):
        return {"refused": str(found)}
    return {"utilities": found.utilities.tolist(), "error": found.error}


def _solution_data(engine: Engine, evidence: Evidence) -> Data:
    if isinstance(found := or_error(best_strategy, engine, evidence), BnetError):
        return {"refused": str(found)}
    return {
        "payoffs": found.payoffs.tolist(),
        "errors": [0] * len(found.payoffs) if found.errors is None else found.errors.tolist(),
        "policies": list(map(_policy_data, found.policies.values())),
    }


def _policy_data(policy: Policy) -> Data:
    cases = policy.cases()
    return {
        "rule": policy.words(),
        "given": [axis.name for axis in policy.axes],
        "rows": [[*states, option] for states, option in cases[:_POLICY_ROWS]],
        "length": len(cases),
    }


def _belief_data(node: Node, belief: Belief) -> Data:
    values = [] if is_curved(node) else belief.values.tolist()
    data: Data = {"values": values, "least": belief.least}
    if belief.steps is not None:
        data["steps"] = belief.steps.tolist()
    if belief.summary:
        data["summary"] = belief.summary._asdict()
    if belief.errors:
        data["summary"]["errors"] = belief.errors._asdict()
    if belief.atom:
        data["atom"] = belief.atom
    if (curve := belief.curve) and is_curved(node):
        data["curve"] = {
            "edges": curve.edges.tolist(),
            "heights": curve.heights.tolist(),
            "prior": None if curve.prior is None else curve.prior.tolist(),
            "interval": list(map(float, curve.interval)),
            "stepped": bool(curve.stepped),
            "ends": list(map(float, curve.ends)),
        }
    return data
