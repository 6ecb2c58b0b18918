"""The served page's questions, answered by the engine. `web/offline/answers.js` is its peer."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from bnet import formats
from bnet.drawing.advice import options_of, strategy_of
from bnet.drawing.beliefs import Belief, Copies, beliefs, representatives
from bnet.drawing.cards import is_curved
from bnet.errors import BnetError, ImpossibleEvidence
from bnet.explorer.description import describe, scenarios
from bnet.explorer.findings import from_findings
from bnet.inference import Engine, make_engine, solver_of
from bnet.model.accuracy import BITS
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import find_variable
from bnet.model.node import Node
from bnet.model.policy import Policy
from bnet.support.caching import cached_property
from bnet.support.progress import progress

Data = dict[str, Any]

_VARIANTS = 8  # sets of params whose networks are kept
_CASES = 200  # of a policy, to show


class Answers:
    """A public method for each question. Safe to share between threads."""

    QUESTIONS = ("network", "beliefs", "posteriors", "informative")

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

        @lru_cache(_VARIANTS)
        def variant(*params: tuple[str, str]) -> _Variant:
            if not params:
                return _Variant(engine)
            return _Variant(
                make_engine(formats.with_params(engine.model, dict(params)), engine.budget)
            )

        self._variant = variant

    @cached_property
    def _scenarios(self) -> list[Data]:
        return scenarios(self.engine.model)

    def _open(self, case: Mapping[str, Any]) -> tuple[_Variant, Evidence]:
        variant = self._variant(*map(tuple, case["params"]))
        return variant, from_findings(variant.engine.model, case["findings"])

    def network(self, params: Sequence[Sequence[str]]) -> Data:
        def answer() -> Data:
            described = self._variant(*map(tuple, params)).description
            return described | {"scenarios": self._scenarios}

        return _or_why_not(answer)

    def beliefs(self, case: Data) -> Data:
        """About every node and decision, and the evidence itself."""
        return _or_why_not(lambda: _Variant.beliefs(*self._open(case)))

    def posteriors(self, cases: Sequence[Data], target: str | None) -> list[Data]:
        """About one variable or decision. With no target, only whether each case is possible."""

        def answer(case: Data) -> Data:
            variant, known = self._open(case)
            engine, model = variant.engine, known.model
            if target is None:
                possible = engine.log_probability(known) > -math.inf
                return {} if possible else {"impossible": "surely"}
            if target in model.decisions:
                return _utility(engine, target, known)
            variable = find_variable(model, target)
            (belief,) = beliefs(engine, known, [{variable: 1}])
            node = model.owners[variable]
            return _as_data(node, belief) | {"states": [] if is_curved(node) else node.titles}

        found = []
        with progress("Answering", len(cases)) as advance:
            for case in cases:
                found.append(_or_why_not(answer, case))
                advance(1)
        return found

    def informative(self, case: Data, target: str) -> Data:
        """What observing each variable would give: bits about a variable, or a decision's gain."""

        def answer() -> Data:
            variant, known = self._open(case)
            engine, model = variant.engine, known.model
            variable = None if target in model.decisions else find_variable(model, target)
            apart = {*model.decisions, *([] if variable is None else [model.owners[variable].name])}
            shown = (representatives(n, known) for n in model.nodes.values() if n.name not in apart)
            settled = known.observed | known.forced
            candidates = [v for copies in shown for v in copies if v not in settled]
            if variable is None:
                solver = solver_of(engine)
                found, error = solver.value_of_information(
                    target, solver.observable(target, candidates, known), known
                )
            else:
                found = engine.mutual_information(variable, candidates, known)
                error = BITS * (engine.accuracy([variable, *candidates], known) or 0)
            return {"gains": [[model.variables[v], found[v]] for v in found], "error": error or 0}

        return _or_why_not(answer)


class _Variant:
    """The network under one set of params."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._priors: list[Belief | BnetError] | None = None

    @cached_property
    def description(self) -> Data:
        return describe(self.engine, served=True)

    def beliefs(self, known: Evidence) -> Data:
        engine, model, log = self.engine, known.model, None
        with suppress(BnetError):  # which the nodes that meet it will tell of
            log = engine.log_probability(known)
        if log == -math.inf:
            return {"impossible": "surely"}
        if self._priors is None:
            self._priors = self._each(Evidence(model), [None] * len(model.nodes))
        found = self._priors
        if known.findings or known.forced:
            found = self._each(known, [p if isinstance(p, Belief) else None for p in found])
        return {
            "nodes": [
                _as_data(node, each) if isinstance(each, Belief) else {"refused": str(each)}
                for node, each in zip(model.nodes.values(), found, strict=True)
            ],
            "decisions": [_utility(engine, name, known) for name in model.decisions],
            "solution": _solution(engine, known) if model.decisions or model.utilities else None,
            "log": log,
        }

    def _each(self, known: Evidence, priors: list[Belief | None]) -> list[Belief | BnetError]:
        """A node that cannot be answered leaves the others their answers."""
        shown = [representatives(node, known) for node in known.model.nodes.values()]

        def alone(copies: Copies, prior: Belief | None) -> Belief | BnetError:
            try:
                return beliefs(self.engine, known, [copies], [prior])[0]
            except ImpossibleEvidence:
                raise
            except BnetError as error:
                return error

        try:
            return list(beliefs(self.engine, known, shown, priors))
        except BnetError:
            return list(map(alone, shown, priors))


def _or_why_not(answer: Callable[..., Data], *arguments: Any) -> Data:
    try:
        return answer(*arguments)
    except ImpossibleEvidence:
        return {"impossible": "surely"}
    except BnetError as error:
        return {"refused": str(error)}


def _utility(engine: Engine, decision: str, known: Evidence) -> Data:
    if isinstance(found := options_of(engine, known, decision), BnetError):
        return {"refused": str(found)}
    return {"utilities": found.utilities.tolist(), "error": found.error}


def _solution(engine: Engine, known: Evidence) -> Data:
    if isinstance(found := strategy_of(engine, known), BnetError):
        return {"refused": str(found)}
    return {
        "payoffs": found.payoffs.tolist(),
        "errors": [0] * len(found.payoffs) if found.errors is None else found.errors.tolist(),
        "policies": list(map(_policy, found.policies.values())),
    }


def _policy(policy: Policy) -> Data:
    cases = policy.cases()
    return {
        "rule": policy.words(),
        "given": [axis.name for axis in policy.axes],
        "rows": [[*states, option] for states, option in cases[:_CASES]],
        "length": len(cases),
    }


def _as_data(node: Node, belief: Belief) -> Data:
    data: Data = {
        "values": [] if is_curved(node) else belief.values.tolist(),
        "least": belief.least,
    }
    if belief.steps is not None:
        data["steps"] = belief.steps.tolist()
    if belief.summary:
        data["summary"] = belief.summary._asdict()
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
