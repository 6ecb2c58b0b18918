"""The engine of a model with decisions, which wraps the engine of a plain network.

In every question, the decisions that are still open follow their best policies. So most tasks first
solve the diagram, and then go to an engine in which those policies are the decisions' tables.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference.backend import Backend, Task
from bnet.inference.cases import BLANK, Cases
from bnet.inference.decisions.relevance import Situation
from bnet.inference.engine import NetworkEngine
from bnet.inference.plan import Plan
from bnet.inference.sampling.weighting import WeightedPosterior
from bnet.model.decisions import information_sets
from bnet.model.domains.histogram import Summarized, Summary
from bnet.model.draws import Drawn
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import Table
from bnet.support.arrays import Array, Generator
from bnet.support.caching import cached_property
from bnet.support.progress import progress
from bnet.support.text import quote

if TYPE_CHECKING:
    from bnet.inference.decisions.solver import Solver
    from bnet.inference.decisions.strategy import Strategy

_KEPT_SOLUTIONS = 8  # enough to go back and forth between a few scenarios without solving again


class DiagramEngine:
    """Answers the questions on a model with decisions or payoffs.

    Its tasks are those of `NetworkEngine`, which documents them. Its `solver` answers the questions
    about the decisions themselves.
    """

    def __init__(self, engine: NetworkEngine) -> None:
        self.model, self.budget, self._engine = engine.model, engine.budget, engine
        self._solved: dict[object, tuple[Strategy, NetworkEngine]] = {}  # by evidence, oldest first
        # No policy bears on these tasks.
        self.impossible, self.is_density = engine.impossible, engine.is_density
        self.tabulated, self.programs = engine.tabulated, engine.programs
        self.independent, self.only_tables = engine.independent, engine.only_tables

    @cached_property
    def solver(self) -> Solver:
        from bnet.inference.decisions.solver import Solver  # a plain network starts sooner without

        return Solver(self._engine)

    def _waits(self, variables: Iterable[int], evidence: Evidence) -> bool:
        """Whether any of the variables depends on a decision that is still open."""
        situation, owners = Situation(evidence), self.model.node_of
        affected = situation.graph.descendants(situation.open)
        return any(owners[variable].name in affected for variable in variables)

    def following(
        self, variables: Collection[int], evidence: Evidence, exact: bool = False
    ) -> tuple[NetworkEngine, Evidence]:
        """Return an engine in which the variables wait for no decision, and the evidence for it."""
        if not self._waits(variables, evidence):
            return self._engine, evidence
        _, engine = self.solved(evidence, exact)
        return engine, replace(evidence, model=engine.model)

    def solved(self, evidence: Evidence, exact: bool = False) -> tuple[Strategy, NetworkEngine]:
        """Return the best policies, and an engine that follows them. The last few are kept."""
        parts = (evidence.observed, evidence.weights, evidence.forced, evidence.intervals)
        more = (evidence.numbers, evidence.settings, evidence.counts)
        key = exact, *(tuple(part.items()) for part in (*parts, *more))
        if not (found := self._solved.get(key)):
            strategy = self.solver.strategy(evidence, exact)
            found = strategy, NetworkEngine(strategy.network(), self.budget)
            # A new dict, since another thread may be reading the old one.
            self._solved = dict([*self._solved.items(), (key, found)][-_KEPT_SOLUTIONS:])
        return found

    def method(
        self,
        variables: Collection[int],
        evidence: Evidence,
        task: Task = Backend.marginals,
        cases: Cases | None = None,
    ) -> str:
        if cases is None:
            engine, known = self.following(variables, evidence)
            return engine.method(variables, known, task)
        # Each row has policies of its own, so none is solved for here. Instead, a target that
        # depends on a decision which is left open involves all that the decision knows.
        model, involved, forced = self.model, list(variables), dict(evidence.forced)
        above = model.graph.ancestors(
            model.node_of[v].name for v in variables if v not in cases.codes
        )
        for name, knows in information_sets(model.decisions).items():
            (decision,) = model.copies[name]
            if name in above and decision not in forced:
                involved += [model.copies[each][0] for each in knows]
            forced.setdefault(decision, 0)
        return self._engine.method(involved, replace(evidence, forced=forced), task, cases)

    def accuracy(
        self, variables: Collection[int], evidence: Evidence, task: Task = Backend.marginals
    ) -> float | None:
        engine, known = self.following(variables, evidence)
        return engine.accuracy(variables, known, task)

    def estimate(
        self, targets: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Array, Array | None]:
        engine, known = self.following(targets, evidence, exact)
        return engine.estimate(targets, known, exact)

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        return self.estimate(targets, evidence, exact)[0]

    def marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> list[Array]:
        engine, known = self.following(variables, evidence, exact)
        return engine.marginals(variables, known, exact)

    def flat_marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> Array:
        engine, known = self.following(variables, evidence, exact)
        return engine.flat_marginals(variables, known, exact)

    def summarize(self, variable: int, evidence: Evidence, level: float = 0.95) -> Summarized:
        engine, known = self.following([variable], evidence)
        return engine.summarize(variable, known, level)

    def covariance(self, variables: Sequence[int], evidence: Evidence) -> Array:
        engine, known = self.following(variables, evidence)
        return engine.covariance(variables, known)

    def log_joint(self, target: int, evidence: Evidence) -> Array:
        engine, known = self.following([target], evidence)
        return engine.log_joint(target, known)

    def possible(self, variables: Sequence[int], evidence: Evidence) -> dict[int, Array]:
        engine, known = self.following(variables, evidence)
        return engine.possible(variables, known)

    def most_probable(
        self, variables: Sequence[int], evidence: Evidence
    ) -> tuple[list[int], float]:
        engine, known = self.following(variables, evidence)
        return engine.most_probable(variables, known)

    def plan(self, targets: Sequence[int], together: bool, evidence: Evidence) -> Plan:
        engine, known = self.following(targets, evidence)
        return engine.plan(targets, together, known)

    def sample(self, count: int, evidence: Evidence, rng: Generator) -> dict[int, Drawn]:
        engine, known = self.following(self.model.reported, evidence)
        return engine.sample(count, known, rng)

    def likelihood_weighting(
        self, target: int, evidence: Evidence, count: int, rng: Generator
    ) -> WeightedPosterior:
        engine, known = self.following([target], evidence)
        return engine.likelihood_weighting(target, known, count, rng)

    def gradient(self, target: int, state: int, evidence: Evidence) -> dict[Table, Array]:
        engine, known = self.following([target], evidence)
        return engine.gradient(target, state, known)

    def mutual_information(
        self, target: int, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[dict[int, float], list[str]]:
        engine, known = self.following([target, *candidates], evidence)
        return engine.mutual_information(target, candidates, known)

    def track(self, targets: Sequence[int], evidence: Evidence, filtered: bool) -> Array:
        engine, known = self.following(targets, evidence)
        return engine.track(targets, known, filtered)

    # A `Situation` refuses a finding below an open decision, so these two need no policy.

    def log_probability(self, evidence: Evidence) -> float:
        return self._engine.log_probability(Situation(evidence).evidence)

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        return self._engine.probability(Situation(evidence).evidence, exact)

    def table(self, variable: int) -> Table:
        if (name := self.model.node_of[variable].name) in self.model.decisions:
            raise QueryError(
                f"{quote(name)} is a decision, so it has no table: solve gives its policy"
            )
        return self._engine.table(variable)

    # Each row has best policies of its own, unless its own choices leave nothing waiting.

    def _rows_wait(self, targets: Iterable[int], cases: Cases, evidence: Evidence) -> bool:
        """Whether a target or a column depends on a decision that some row leaves open."""
        made = self._choices(cases)
        after_them = replace(evidence, forced=evidence.forced | dict.fromkeys(made, 0))
        is_open = any(cases.codes[v].min(initial=0) == BLANK for v in made)
        return is_open or self._waits([*cases.codes.keys() - made, *targets], after_them)

    def _choices(self, cases: Cases) -> list[int]:
        """Return the columns that are decisions."""
        return [v for v in cases.codes if self.model.node_of[v].name in self.model.decisions]

    def score(self, target: int | None, cases: Cases, evidence: Evidence) -> Array:
        owners = self.model.node_of
        if target is None:
            if self._rows_wait((), cases, evidence):
                return _by_row(self.log_probability, cases, evidence, [-np.inf])
            # The plain engine counts each choice as one that fell at random.
            choices = sum(np.log(len(owners[v].states)) for v in self._choices(cases))
            return self._engine.score(None, cases, evidence) + choices
        if self._rows_wait([target], cases, evidence):
            impossible = [np.nan] * len(owners[target].states)
            return _by_row(partial(self.posterior, [target]), cases, evidence, impossible)
        return self._engine.score(target, cases, evidence)

    def summaries(
        self, target: int, cases: Cases, evidence: Evidence, level: float = 0.95
    ) -> Array:
        if not self._rows_wait([target], cases, evidence):
            return self._engine.summaries(target, cases, evidence, level)
        impossible = [np.nan] * len(Summary._fields)
        return _by_row(
            lambda known: self.summarize(target, known, level).summary, cases, evidence, impossible
        )

    def means(self, variables: Sequence[int], cases: Cases) -> list[Array]:
        return [self.summaries(v, cases.lacking(v), Evidence(self.model))[:, 0] for v in variables]

    def impute(self, cases: Cases, rng: Generator) -> dict[int, Drawn]:
        if not self._rows_wait((), cases, nothing := Evidence(self.model)):
            return self._engine.impute(cases, rng)
        first, which = cases.distinct()
        groups = [
            self.sample(count, cases.evidence(row, nothing), rng)
            for row, count in zip(first.tolist(), np.bincount(which).tolist(), strict=True)
        ]
        places = np.argsort(np.argsort(which))  # of each row, when the groups lie end to end

        def column(parts: Sequence[Any]) -> Any:
            return None if any(part is None for part in parts) else np.concatenate(parts)[places]

        return {
            v: Drawn(*map(column, zip(*(group[v] for group in groups), strict=True)))
            for v in cases.codes
        }


def _by_row(
    ask: Callable[[Evidence], object], cases: Cases, evidence: Evidence, impossible: list[float]
) -> Array:
    """Answer with a question for each distinct row. One that is impossible gets those figures."""
    first, which = cases.distinct()
    found = np.tile(impossible, (len(first), 1))
    with progress("Solving", len(first)) as advance:
        for place, row in enumerate(first.tolist()):
            with suppress(ImpossibleEvidence):
                found[place] = ask(cases.evidence(row, evidence))
            advance(1)
    return np.asarray(found[which])
