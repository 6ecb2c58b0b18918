"""The engine of a model with decisions. In every question, the open ones follow their policies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce, wraps
from itertools import accumulate
from typing import Any, TypeVar, cast

import numpy as np

from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference.cases import BLANK, Cases
from bnet.inference.decisions.relevance import Situation
from bnet.inference.decisions.solver import Solver
from bnet.inference.engine import Engine
from bnet.inference.tables.drawing import Generator
from bnet.inference.tables.revision import Impact
from bnet.model.domains.shape import Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import Table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.progress import progress
from bnet.support.text import quote

Task = TypeVar("Task", bound=Callable[..., Any])

_KEPT = 8  # sets of evidence whose networks are kept


def _under_policies(task: Task) -> Task:
    """For a task that takes one variable or several first, and some evidence later."""

    @wraps(task)
    def run(self: DiagramEngine, asked: Any, *rest: Any) -> Any:
        evidence = next(each for each in rest if isinstance(each, Evidence))
        asked = list(asked) if isinstance(asked, Iterable) else asked
        engine, known = self.following(asked if isinstance(asked, list) else [asked], evidence)
        return task(engine, asked, *(known if each is evidence else each for each in rest))

    return cast(Task, run)


class DiagramEngine(Solver):
    """No finding lies below an open decision, so the evidence's probability needs no policy."""

    @cached_property
    def _networks(self) -> dict[object, Engine]:
        return {}

    def _waits(self, variables: Iterable[int], evidence: Evidence) -> bool:
        """Whether any of them depends on a decision that is still open."""
        situation, owners = Situation(evidence), self.model.owners
        below = situation.below(situation.open)
        return any(owners[variable].name in below for variable in variables)

    def following(
        self, variables: Iterable[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Engine, Evidence]:
        if not self._waits(variables, evidence):
            return self, evidence
        parts = (evidence.observed, evidence.weights, evidence.forced, evidence.intervals)
        more = (evidence.numbers, evidence.settings, evidence.counts)
        key = exact, *(tuple(part.items()) for part in (*parts, *more))
        if not (engine := self._networks.get(key)):
            engine = Engine(self.strategy(evidence, exact).network(), self.budget)
            self._networks = dict([*self._networks.items(), (key, engine)][-_KEPT:])
        return engine, replace(evidence, model=engine.model)

    method = _under_policies(Engine.method)
    accuracy = _under_policies(Engine.accuracy)
    likelihood_weighting = _under_policies(Engine.likelihood_weighting)
    log_joint = _under_policies(Engine.log_joint)
    most_probable = _under_policies(Engine.most_probable)
    plan = _under_policies(Engine.plan)
    possible = _under_policies(Engine.possible)
    profile = _under_policies(Engine.profile)
    gradient = _under_policies(Engine.gradient)
    track = _under_policies(Engine.track)

    def estimate(
        self, targets: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Array, Array | None]:
        engine, known = self.following(targets, evidence, exact)
        return Engine.estimate(engine, targets, known, exact)

    def flat_marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> Array:
        engine, known = self.following(variables, evidence, exact)
        return Engine.flat_marginals(engine, variables, known, exact)

    def mutual_information(
        self, target: int, candidates: Sequence[int], evidence: Evidence
    ) -> dict[int, float]:
        engine, known = self.following([target, *candidates], evidence)
        return Engine.mutual_information(engine, target, candidates, known)

    def sample(self, count: int, evidence: Evidence, rng: Generator) -> dict[int, Array]:
        engine, known = self.following(self.model.listed, evidence)
        return Engine.sample(engine, count, known, rng)

    def log_probability(self, evidence: Evidence) -> float:
        return super().log_probability(Situation(evidence).evidence)

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        return super().probability(Situation(evidence).evidence, exact)

    def table(self, variable: int) -> Table:
        if (name := self.model.owners[variable].name) in self.model.decisions:
            raise QueryError(
                f"{quote(name)} is a decision, so it has no table: solve gives its policy"
            )
        return super().table(variable)

    # Below, each set of findings has policies of its own.

    def trace(
        self, target: int, base: Evidence, stages: Sequence[Evidence], summarise: bool
    ) -> tuple[Array, list[Summary | None]]:
        if not self._waits([target], reduce(Evidence.merged, stages, base)):
            return super().trace(target, base, stages, summarise)
        rows, summaries = [], []
        for known in accumulate(stages, Evidence.merged, initial=base):
            rows.append(self.posterior([target], known))
            summaries.append(self.profile(target, known).summary if summarise else None)
        return np.array(rows), list(summaries)

    def impact(self, target: int, evidence: Evidence) -> Impact:
        if not self._waits([target], evidence):
            return super().impact(target, evidence)
        evidence = evidence.expanded()
        findings, size = evidence.findings, len(self.model.owners[target].states)

        def logs(sets: Iterable[Iterable[int]]) -> Array:
            found = [self.log_joint(target, evidence.only(list(each))) for each in sets]
            return np.reshape(found, (-1, size))

        alone, without = logs([v] for v in findings), logs(set(findings) - {v} for v in findings)
        return Impact.of(logs([[]])[0], logs([findings])[0], alone, without)

    def score(self, target: int | None, cases: Cases, evidence: Evidence) -> Array:
        model = self.model
        made = [v for v in cases.codes if model.owners[v].name in model.decisions]
        asked = [*cases.codes.keys() - made, *([] if target is None else [target])]
        if all(cases.codes[v].min(initial=0) != BLANK for v in made) and not self._waits(
            asked, replace(evidence, forced=evidence.forced | dict.fromkeys(made, 0))
        ):
            # As findings, the choices would count as if they had been made at random.
            odds = sum(np.log(len(model.owners[v].states)) for v in made) if target is None else 0
            return super().score(target, cases, evidence) + odds
        first, which = cases.distinct()
        if target is None:
            found = np.full((len(first), 1), -np.inf)
        else:
            found = np.full((len(first), len(model.owners[target].states)), np.nan)
        with progress("Solving", len(first)) as advance:
            for place, row in enumerate(first.tolist()):
                known = cases.evidence(row, evidence)
                with suppress(ImpossibleEvidence):
                    found[place] = (
                        self.log_probability(known)
                        if target is None
                        else self.posterior([target], known)
                    )
                advance(1)
        return np.asarray(found[which])
