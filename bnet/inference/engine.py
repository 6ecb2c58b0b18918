"""The one place that a question goes: straight to elimination, or by way of cells.

A question that involves no quantity is answered exactly. Any other is answered to the budget's
accuracy, or refused. Each passes the checks in `door`, on its way in and on its way out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from bnet.errors import ImpossibleEvidence, QueryError, TooLarge
from bnet.inference import cells, checks
from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.inference.conflict import minimal_conflict
from bnet.inference.plan import Plan
from bnet.inference.sampling import weighting
from bnet.inference.separation import separated
from bnet.inference.tables import derivatives, drawing, information, mpe, revision, rows
from bnet.inference.tables.drawing import Generator
from bnet.inference.tables.elimination import Elimination, split
from bnet.inference.temporal import filtering, smoothing
from bnet.model.accuracy import RAREST
from bnet.model.copies import check_listed
from bnet.model.domains.cells import Cells
from bnet.model.domains.shape import Profile, Shape, Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.even import Even
from bnet.model.model import Model
from bnet.model.tables import Table, certainty
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import quote

Result = TypeVar("Result")
# From a model and the rows' weights: each row's log-probability, and the derivative of their
# weighted sum by each table.
Expectation = Callable[[Model, Array], tuple[Array, dict[Table, Array]]]

_COUNTED = 1000  # findings given as counts, from which one likelihood is quicker than a table each


class Engine:
    """A method for each task. It owns the limits and the plans, and is safe to share by threads."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self._tabulated: dict[bool, Model] = {}

    @cached_property
    def _tables(self) -> Elimination:
        """For the questions that involve no quantity. A law stands in it as a root, never used."""
        if not self.model.quantities:
            return Elimination(self.model, self.budget)
        nodes = dict(self.model.nodes)
        for name in self.model.quantities:
            if (node := nodes[name]).kind.law:
                nodes[name] = replace(node, parents=(), kind=Even(len(node.states)))
        return Elimination(Model(nodes), self.budget)

    def following(
        self, variables: Iterable[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Engine, Evidence]:
        """An engine in which these variables wait for no decision, and the evidence for it."""
        return self, evidence

    def quantity(self, variables: Iterable[int], evidence: Evidence) -> str | None:
        """A node that makes the answer approximate, if there is one."""
        if not (names := self.model.approximate):
            return None
        owners = self.model.owners
        groups = (variables, evidence.findings, evidence.forced)
        return next((n for group in groups for v in group if (n := owners[v].name) in names), None)

    def method(self, variables: Iterable[int], evidence: Evidence) -> str:
        """Return the name of the method that answers a question about these variables."""
        return "cells" if self.quantity(variables, evidence) else "tables"

    def accuracy(self, variables: Iterable[int], evidence: Evidence) -> float | None:
        """That of an answer about these variables, or None if it is exact."""
        return self.budget.accuracy if self.quantity(variables, evidence) else None

    def _by_cells(self, variables: Iterable[int], evidence: Evidence, exact: bool) -> bool:
        if name := self.quantity(variables, evidence):
            if exact:
                raise QueryError(
                    f"{quote(name)} involves a quantity, so the answer has no exact fraction: "
                    "leave out exact, and if need be ask for more accuracy (with_limits, or "
                    "--accuracy)"
                )
            return True
        if exact or not (evidence.counts or self.model.has_many_copies):
            return False
        if not evidence.counts:  # then only if the copies are too many for a table each
            return len(self.model.variables) > limits.LISTED
        return self.model.has_many_copies or sum(evidence.counts.values()) > _COUNTED

    def _possibly(self, evidence: Evidence, job: Callable[[], Result]) -> Result:
        try:
            return job()
        except cells.adapt.Impossible:
            raise self.impossible(evidence) from None

    def _beliefs(self, wanted: cells.beliefs.Wanted, evidence: Evidence) -> cells.beliefs.Beliefs:
        return self._possibly(
            evidence, partial(cells.beliefs.beliefs, wanted, evidence, self.budget)
        )

    def estimate(
        self, targets: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> tuple[Array, Array | None]:
        """The targets' joint distribution, flat, and unless it is exact, each entry's error."""
        checks.check_question(targets, evidence)
        values, errors = self._estimate(targets, evidence, exact)
        return checks.distributions(values), errors

    def _estimate(
        self, targets: Sequence[int], evidence: Evidence, exact: bool
    ) -> tuple[Array, Array | None]:
        model = self.model
        if not (model.quantities or model.has_many_copies or evidence.counts or evidence.intervals):
            return self._tables.posterior(targets, evidence, exact), None
        if not self._by_cells(targets, evidence, exact):
            return self._tables.posterior(targets, evidence.on_states(), exact), None
        size = math.prod([len(self.model.owners[target].states) for target in targets])
        if (memory := size * (64 + len(targets))) > self.budget.memory:
            raise self.budget.refusal(size, memory)
        found = self._beliefs(cells.beliefs.Wanted(targets, together=True), evidence)
        errors = found.errors[0].ravel() if self.quantity(targets, evidence) else None
        return found.probabilities[0].ravel(), errors

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        return self.estimate(targets, evidence, exact)[0]

    def marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> list[Array]:
        check_listed(len(variables))
        distinct = list(dict.fromkeys(variables))
        sizes = [len(self.model.owners[variable].states) for variable in distinct]
        found = dict(
            zip(distinct, split(self.flat_marginals(distinct, evidence, exact), sizes), strict=True)
        )
        return [found[variable] for variable in variables]

    def flat_marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> Array:
        """The distributions of some different variables, end to end."""
        check_listed(len(variables))
        checks.check_question(variables, evidence)
        return checks.distributions(
            self._flat_marginals(variables, evidence, exact), len(variables)
        )

    def _flat_marginals(self, variables: Sequence[int], evidence: Evidence, exact: bool) -> Array:
        if not (self.quantity(variables, evidence) and self._by_cells(variables, evidence, exact)):
            return self._tables.marginals(variables, evidence.on_states(), exact)
        owners, observed = self.model.owners, evidence.expanded().observed
        alike = cells.findings.representatives(
            evidence, [v for v in variables if v not in observed]
        )
        asked = list(dict.fromkeys(alike.values()))
        found = dict(
            zip(
                asked,
                self._possibly(
                    evidence, partial(cells.beliefs.each_alone, asked, evidence, self.budget)
                ),
                strict=True,
            )
        )
        parts = [
            found[alike[v]][0] if v in alike else certainty(len(owners[v].states), observed[v])
            for v in variables
        ]
        return np.concatenate([[], *parts])

    def profile(self, variable: int, evidence: Evidence, level: float = 0.95) -> Profile:
        """A numeric variable's distribution, and its summary at this level."""
        checks.check_question([variable], evidence)
        try:
            found = self._profile(variable, evidence, level)
            checks.distributions(found.shape.masses)
            checks.finite(found.summary)
        except TooLarge as error:
            if advice := cells.faults.advice(self.model, variable):
                raise TooLarge(f"{str(error).removesuffix('.')}. {advice}") from None
            raise
        return found

    def _profile(self, variable: int, evidence: Evidence, level: float) -> Profile:
        node, spelled = self.model.owners[variable], evidence
        assert node.bins
        if evidence.counts and node.repeat:
            spelled = evidence.expanded()
        for forced in (False, True):
            if (number := cells.findings.number_of(spelled, variable, forced)) is not None:
                self.posterior([variable], evidence)  # which may find it impossible
                return Profile.of(Shape.point(float(node.domain.nearest(np.array(number)))))
        if node.name in self.model.quantities:
            return self._beliefs(
                cells.beliefs.Wanted(summarised=[variable], level=level), evidence
            ).profiles[0][0]
        masses = self.posterior([variable], evidence)
        return Profile.of(self._even_shape(variable, spelled, masses), level)

    def _even_shape(self, variable: int, evidence: Evidence, masses: Array) -> Shape:
        """Of a node that only tables depend on, which is uniform within each bin."""
        node = self.model.owners[variable]
        assert node.bins
        held = np.flatnonzero(masses)[:: 1 if node.bins.edges[0] < node.bins.edges[-1] else -1]
        ends = np.array([node.bins.cells.low[held], node.bins.cells.high[held]])
        if interval := evidence.intervals.get(variable):
            ends = ends.clip(float(interval.low), float(interval.high))
        if np.isinf(ends).any():
            raise QueryError(f"{quote(node.name)} has a table and a bin with no end, so no mean")
        return Shape(Cells(ends[0], ends[1], node.domain.whole), masses[held].astype(float))

    def profile_if_any(self, variable: int, evidence: Evidence) -> Profile | None:
        """For a display, which can do without a mean that is infinite or out of reach."""
        try:
            return self.profile(variable, evidence) if self.model.owners[variable].bins else None
        except (TooLarge, QueryError):
            return None

    def _total(self, evidence: Evidence, rarest: float) -> float:
        try:
            return float(self._evidence(evidence, rarest).logs[0])
        except cells.adapt.Impossible:
            return -math.inf

    def _evidence(self, evidence: Evidence, rarest: float) -> cells.beliefs.Beliefs:
        wanted = cells.beliefs.Wanted(total=rarest)
        return cells.beliefs.beliefs(wanted, evidence, self.budget)

    def is_density(self, evidence: Evidence) -> bool:
        """Whether `probability` is a density, as it is with a number on a continuous law."""
        if evidence.flat_widths():
            return True
        if not (evidence.numbers and self.quantity((), evidence)):
            return False
        return self._possibly(evidence, partial(self._evidence, evidence, RAREST)).is_density

    def log_probability(self, evidence: Evidence) -> float:
        checks.check_question((), evidence)
        if self._by_cells((), evidence, False):
            found = self._total(evidence, 0.0)
        else:
            found = self._tables.log_probability(evidence.on_states())
        return checks.logarithms(found - _log_widths(evidence))

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        checks.check_question((), evidence)
        if self._by_cells((), evidence, exact):
            log = self._total(evidence, RAREST) - _log_widths(evidence)
        elif (widths := evidence.flat_widths()) and not exact:
            log = self.log_probability(evidence)  # a product of many widths may leave the floats
        else:
            found = self._tables.probability(evidence.on_states(), exact)
            return found / math.prod([width**count for width, count in widths])
        with np.errstate(over="ignore"):
            return float(np.exp(checks.logarithms(log)))

    def log_joint(self, target: int, evidence: Evidence) -> Array:
        """log P(state, evidence) for each state of the target."""
        checks.check_question([target], evidence)
        if not self._by_cells([target], evidence, False):
            logs = self._tables.log_joints([target], (), evidence.on_states())[0]
        else:
            numeric = self.model.owners[target].bins is not None
            wanted = cells.beliefs.Wanted([target], total=0.0, by_state=not numeric)
            found = self._beliefs(wanted, evidence)
            with np.errstate(divide="ignore"):
                logs = found.logs[0] + (np.log(found.probabilities[0][0]) if numeric else 0)
        return checks.logarithms(logs - _log_widths(evidence))

    def possible(self, variables: Sequence[int], evidence: Evidence) -> dict[int, Array]:
        """Which states can occur, even those too rare for a float. In doubt, a state can."""
        owners = self.model.owners
        exact = [v for v in variables if not self._by_cells([v], evidence, False)]
        asked = [v for v in variables if not (owners[v].bins and self.quantity([v], evidence))]
        logs = {v: np.zeros(len(owners[v].states)) for v in asked}
        with suppress(TooLarge):
            if exact:
                _, each = self._tables.log_joints((), exact, evidence.on_states(), in_logs=True)
                logs.update(zip(exact, each, strict=True))
            for variable in logs.keys() - exact:
                logs[variable] = self.log_joint(variable, evidence)
        return {variable: own.ravel() > -np.inf for variable, own in logs.items()}

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """The error for evidence of probability 0."""
        if not self._by_cells((), evidence, False):
            return self._tables.impossible(evidence.on_states())

        def is_impossible(findings: Sequence[int]) -> bool:
            try:
                return self._total(evidence.only(findings), RAREST) == -math.inf
            except TooLarge:
                return False

        return evidence.impossible(minimal_conflict(evidence.findings, is_impossible))

    def _check_ranges(self, variables: Iterable[int], evidence: Evidence) -> None:
        """Before their bins are named. A marginal refuses a quantity that has left its range."""
        if evidence.findings or evidence.forced or evidence.counts:
            owners = self.model.owners
            if risky := [v for v in variables if (bins := owners[v].bins) and bins.can_overflow]:
                self.marginals(risky, evidence)

    def most_probable(self, variables: Sequence[int], evidence: Evidence) -> mpe.Explanation:
        checks.check_question(variables, evidence)
        if self.quantity(variables, evidence):
            self._check_ranges(variables, evidence)
            job = partial(cells.tasks.most_probable, variables, evidence, self.budget)
            found = self._possibly(evidence, job)
        else:
            found = mpe.most_probable(self._tables, variables, evidence.on_states())
        return mpe.Explanation.of(self.model, variables, found[0], checks.finite(found[1]))

    def plan(self, targets: Sequence[int], together: bool, evidence: Evidence) -> Plan:
        """What `posterior` would take or, if the targets are not together, `marginals`."""
        if self.quantity(targets, evidence):
            return cells.tasks.first_plan(targets, together, evidence, self.budget)
        parts = self._tables.query_plans(targets, together, evidence.on_states())
        return Plan.of(parts, self._tables.graph.states, self.model.variables, [])

    def independent(self, one: set[int], other: set[int], known: set[int]) -> bool:
        return separated(self.model, one, other, known)

    def score(self, target: int | None, cases: Cases, evidence: Evidence) -> Array:
        """Each row's posterior, NaN if it is impossible. With no target, its log-probability."""
        involved = [*cases.codes, *([] if target is None else [target])]
        checks.check_question(involved, evidence, measured=cases.measured())
        if self.quantity(involved, evidence):
            found = cells.cases.score(target, cases, evidence, self.budget)
        else:
            found = rows.score(self._tables, target, cases, evidence.on_states())
        if target is None:
            return checks.logarithms(found - _log_widths(evidence))
        return checks.rows_of_distributions(found)

    def expectation(self, cases: Cases) -> Expectation:
        """The E step of EM, for models that differ from this one only in their tables' entries."""
        self.model.check_settled()
        if self.model.quantities:
            return cells.cases.Expectation(self.model, cases, self.budget).gradient
        return lambda model, weights: rows.gradient(Elimination(model, self.budget), cases, weights)

    def impute(self, cases: Cases, rng: Generator) -> dict[int, Array]:
        """Possible cases of a network of tables, with each blank drawn from its posterior."""
        self.model.check_settled()
        return drawing.impute(self._tables, cases, rng)

    def sample(self, count: int, evidence: Evidence, rng: Generator) -> dict[int, Array]:
        check_listed(len(self.model.variables))
        checks.check_question(range(len(self.model.variables)), evidence)
        if not self.model.quantities:
            return drawing.sample(self._tables, count, evidence.on_states(), rng)
        self._check_ranges(range(len(self.model.variables)), evidence)
        return self._possibly(
            evidence, partial(cells.tasks.sample, count, evidence, self.budget, rng)
        )

    def likelihood_weighting(
        self, target: int, evidence: Evidence, count: int, rng: Generator
    ) -> weighting.Estimate:
        checks.check_question([target], evidence)
        if self.quantity([target], evidence):
            draws = cells.simulate.weighted_draws(target, evidence)
        else:
            draws = weighting.from_tables(self._tables, target, evidence.on_states())
        found = weighting.estimate(draws, target, evidence, count, self.budget, rng)
        checks.distributions(found[0])
        return found

    def table(self, variable: int) -> Table:
        node = self.model.owners[variable]
        if node.doubts or node.kind.law:  # a plain table is shown whatever its parents are
            checks.check_question([variable], Evidence(self.model))
        if not node.kind.law:
            return node.table
        return cells.tabulate.table_of(self.model, node, self.budget)

    def tabulated(self, lenient: bool = False) -> Model:
        """The model with a table in place of each law or, if `lenient`, each that can have one."""
        if not (self.model.quantities or self.model.doubts):
            return self.model
        if lenient not in self._tabulated:
            self._tabulated[lenient] = cells.tabulate.tabulated(self.model, self.budget, lenient)
        return self._tabulated[lenient]

    def program(self) -> dict[str, Any]:
        """Tables and a plan for every marginal under any evidence, to run in another language."""
        everything = range(len(self.model.variables))
        checks.check_question(everything, Evidence(self.model), self.model.utilities)
        return cells.fixed.program(self.model, self.budget)

    def gradient(self, target: int, state: int, evidence: Evidence) -> dict[Table, Array]:
        """The derivative of P(target = state | evidence) by each entry of each factor."""
        checks.check_question([target], evidence)
        if self.quantity([target], evidence):
            job = partial(cells.tasks.gradient, target, state, evidence, self.budget)
            found = self._possibly(evidence, job)
        else:
            found = derivatives.gradient_by_table(self._tables, target, state, evidence.on_states())
        checks.finite(np.concatenate([[], *found.values()], None))
        return found

    def mutual_information(
        self, target: int, candidates: Sequence[int], evidence: Evidence
    ) -> dict[int, float]:
        """What observing each candidate is expected to tell about the target."""
        checks.check_question([target, *candidates], evidence)
        if self.quantity([target, *candidates], evidence):
            job = partial(
                cells.information.mutual_information_each, target, candidates, evidence, self.budget
            )
            found = self._possibly(evidence, job)
        else:
            found = information.mutual_information_each(
                self._tables, target, candidates, evidence.on_states()
            )
        checks.finite(list(found.values()))
        return found

    def track(self, targets: Sequence[int], evidence: Evidence, filtered: bool) -> Array:
        """A posterior for each step: given all the evidence or, if `filtered`, that up to there."""
        checks.check_question(targets, evidence)
        evidence = evidence.expanded()
        rest, measured = smoothing.measurements(evidence)
        if not self.quantity(targets, rest):
            task = filtering.filtered if filtered else smoothing.smoothed
            try:
                found = task(self._tables, targets, rest.on_states(), measured)
            except TooLarge:  # filtering holds a step's variables together, which queries need not
                if not filtered:
                    raise
            else:
                if np.isnan(found).any():
                    raise self.impossible(evidence)
                return checks.rows_of_distributions(found)
        if filtered:
            return filtering.by_queries(self.posterior, targets, evidence)
        return np.array(self.marginals(targets, evidence))

    def trace(
        self, target: int, base: Evidence, stages: Sequence[Evidence], summarise: bool
    ) -> tuple[Array, list[Summary | None]]:
        """The posterior before the first stage and after each, and perhaps its summary."""
        node, base = self.model.owners[target], base.expanded()
        involved = [target, *(v for stage in stages for v in stage.findings)]
        checks.check_question(involved, base)
        if self.quantity(involved, base):
            by_cells = summarise and node.name in self.model.quantities
            found, summaries = cells.revision.trace(target, base, stages, self.budget, by_cells)
        else:
            found = revision.trace(self._tables, target, base, stages)
            summaries = [None] * len(found)
        known = base.only([target])
        for index, stage in enumerate([base.only([]), *stages]):
            if np.isnan(found[index]).any():
                raise self.impossible(reduce(Evidence.merged, stages[:index], base))
            known = known.merged(stage.only([target])) if target in stage.findings else known
            if summarise and target in known.numbers:
                summaries[index] = Shape.point(known.numbers[target]).summary()
            elif summarise and summaries[index] is None:
                summaries[index] = self._even_shape(target, known, found[index]).summary()
        checks.finite([summary for summary in summaries if summary])
        return checks.rows_of_distributions(found), summaries

    def impact(self, target: int, evidence: Evidence) -> revision.Impact:
        checks.check_question([target, *evidence.findings], evidence.only([]))
        evidence = evidence.expanded()
        if self.quantity([target], evidence):
            found = cells.revision.impact(target, evidence, self.budget)
        else:
            found = revision.impact(self._tables, target, evidence)
        widths = np.exp([_log_widths(evidence.only([each])) for each in evidence.findings])
        return revision.Impact(
            checks.distributions(found.prior),
            checks.rows_of_distributions(found.alone),
            checks.rows_of_distributions(found.without),
            checks.finite(found.beforehand / widths),
            checks.finite(found.given_others / widths),
        )


def _log_widths(evidence: Evidence) -> float:
    return sum([count * math.log(width) for width, count in evidence.flat_widths()])
