"""Solving a diagram with quantities, on finer and finer cells until the answers agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.cells.adapt import Focus
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.information import observable, payoff_slots
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.refine import Answer, Reading, refine
from bnet.inference.decisions import thresholds
from bnet.inference.decisions.induction import GAIN, LOSS, TIE, Induction, Part, PayoffNetwork
from bnet.inference.decisions.relevance import Stage
from bnet.inference.decisions.strategy import Rule, Strategy
from bnet.model.accuracy import RAREST, RELATIVE, tolerance
from bnet.model.domains.bins import Interval
from bnet.model.domains.cells import Cells
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array
from bnet.support.text import listing, quote

Result = TypeVar("Result")

_MOMENTS = [0, 1, 2, 4]  # the columns of a `Payoff`: its gain, loss, square and boundless part
_SQUARE, _BOUNDLESS = 2, 3
_FOCUSED = 64  # cases of a decision, up to which each gets cells of its own
_PIECES = 200  # of a quantity, in one policy


class ByCells:
    """`tables.ByTables` has the same methods."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    @quietly
    def strategy(self, stages: Sequence[Stage], evidence: Evidence) -> Strategy:
        model, count = evidence.model, len(evidence.model.utilities)
        job = _Job(stages, range(count), evidence, self._budget)
        for stage, name in zip(job.stages, job.names, strict=True):
            if (known := [job.named[s] for s in stage.parents if job.has_cells(s)])[1:]:
                raise TooLarge(
                    f"the policy of {quote(name)} would go by {listing(known)} at once, and can go "
                    "by only one quantity: let it know a 'value' that combines them, or a discrete "
                    "node. Its expected utilities are still given by decide."
                )

        def read(discrete: Discrete) -> Reading[tuple[Array, list[Callable[[], Rule]]]]:
            found = job.induction(discrete)
            means, allowed = job.means(found.moments, found)
            readings = [job.rule(discrete, found, place) for place in range(len(stages))]
            return Reading(
                (allowed, [each.result for each in readings]),
                np.concatenate([means, *(each.values for each in readings)], None),
                np.concatenate([allowed, *(each.tolerances for each in readings)], None),
            )

        (allowed, rules), values, _, _ = job.refine(read, by_case=True)
        made = {name: make() for name, make in zip(job.names, rules, strict=True)}
        errors = allowed if job.approximate else None
        return Strategy(model, evidence.forced, made, values[:count], errors)

    @quietly
    def by_option(
        self, stages: Sequence[Stage], payoffs: Collection[int], evidence: Evidence
    ) -> tuple[Array, Array | None]:
        job = _Job(stages, payoffs, evidence, self._budget)

        def read(discrete: Discrete) -> Reading[Array]:
            found = job.induction(discrete)
            means, allowed = (each.sum(axis=0) for each in job.means(found.by_option, found))
            return Reading(allowed, means, allowed)

        allowed, values, _, _ = job.refine(read)
        return values, allowed if job.approximate else None

    @quietly
    def total(
        self, stages: Sequence[Stage], payoffs: Collection[int], evidence: Evidence
    ) -> tuple[float, float, float | None]:
        job = _Job(stages, payoffs, evidence, self._budget)

        def read(discrete: Discrete) -> Reading[tuple[float, float]]:
            found = job.induction(discrete)
            means, allowed = (e.sum(keepdims=True) for e in job.means(found.moments, found))
            return Reading((found.moments[:, : LOSS + 1].sum(), allowed[0]), means, allowed)

        (size, allowed), (value,), _, _ = job.refine(read)
        return float(value), float(size), float(allowed) if job.approximate else None

    @quietly
    def value_of_information(
        self, stage: Stage, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[list[float], float | None]:
        job = _Job([stage], stage.payoffs, evidence, self._budget, candidates)
        slots = [observable(job.layout, each) for each in candidates]

        def read(discrete: Discrete) -> Reading[float]:
            paid, decision = job.paid(discrete), job.stages[0].decision
            found = job.induction(discrete, paid)
            means, allowed = (each.sum(axis=0) for each in job.means(found.by_option, found))
            worth = paid.value_of_information(decision, stage.payoffs, slots, discrete.evidence)
            limits = np.append(allowed, np.full(len(worth), allowed.max()))
            return Reading(float(allowed.max()), np.append(means, worth), limits)

        allowed, values, _, _ = job.refine(read)
        found = values[len(values) - len(slots) :].clip(0).tolist()
        return found, allowed if job.approximate else None


class _Job:
    """The layout of some stages and payoffs. Its stages are in slots, with any quantity last."""

    def __init__(
        self,
        stages: Sequence[Stage],
        payoffs: Collection[int],
        evidence: Evidence,
        budget: Budget,
        also: Sequence[int] = (),
    ) -> None:
        model = self.model = evidence.model
        self.payoffs, self.budget = sorted(payoffs), budget
        known = [*dict.fromkeys(v for stage in stages for v in stage.parents), *also]
        read = [model.copies[n][0] for i in self.payoffs for n in model.utilities[i].sources]
        asked = [*read, *known, *(stage.decision for stage in stages)]
        involved = (*asked, *evidence.findings, *evidence.forced)
        self.approximate = any(model.owners[v].name in model.approximate for v in involved)
        layout = self.layout = Layout(evidence, asked, tied=known)
        self.slots = {i: payoff_slots(layout, model.utilities[i]) for i in self.payoffs}
        slots = {variable: observable(layout, variable) for variable in known}
        self.variables = {slot: variable for variable, slot in slots.items()}
        self.named = {slot: model.variables[variable] for variable, slot in slots.items()}
        for stage in stages:
            self.variables[layout.state(stage.decision)] = stage.decision
        self.names = [model.variables[stage.decision] for stage in stages]
        self.stages = [
            Stage(
                layout.state(own),
                tuple(sorted(map(slots.__getitem__, parents), key=self.has_cells)),
                paid,
            )
            for own, parents, paid in stages
        ]
        self._boundless: list[int] = []

    def has_cells(self, slot: int) -> bool:
        return self.layout.slots.has_cells(slot)

    def _by_value(self, stage: Stage) -> bool:
        return any(map(self.has_cells, stage.parents))

    def paid(self, discrete: Discrete) -> PayoffNetwork:
        parts = []
        for payoff, slots in self.slots.items():
            decision = self.model.utilities[payoff].decision
            for option, slot in enumerate(slots):
                parents = self.layout.slots.all[slot].parents
                moments = discrete.nodes[slot].table.values[:, _MOMENTS]
                if decision is not None:
                    parents = (self.layout.state(self.model.copies[decision][0]), *parents)
                    moments = np.kron(np.arange(len(slots))[:, None] == option, moments)
                parts.append(Part(payoff, parents, moments))
        return PayoffNetwork(discrete.tables, parts, width=len(_MOMENTS))

    def induction(self, discrete: Discrete, paid: PayoffNetwork | None = None) -> Induction:
        # Options that the cells can hardly tell apart must not change places at every level.
        near = self.budget.accuracy / 100 if discrete.cells else TIE
        ties = [TIE if self._by_value(stage) else near for stage in self.stages]
        self._paid = paid or self.paid(discrete)
        return Induction(self._paid, discrete.evidence, self.stages, self.payoffs, self.names, ties)

    def means(self, moments: Array, found: Induction) -> tuple[Array, Array]:
        """Of each payoff, with what it must be accurate to."""
        totals = np.zeros((len(self.payoffs), *moments.shape[1:]))
        owners = [self.payoffs.index(self._paid.payoffs[part]) for part in found.parts]
        np.add.at(totals, np.array(owners, dtype=int), moments)
        means, sizes = totals[:, GAIN] - totals[:, LOSS], totals[:, GAIN] + totals[:, LOSS]
        sds = np.sqrt((totals[:, _SQUARE] - means**2).clip(0))
        allowed = self.budget.accuracy * np.fmin(sizes, RELATIVE * sds) + 1e-9 * sizes
        self._boundless = np.nonzero(totals[:, _BOUNDLESS] > allowed)[0].tolist()
        return means, allowed

    def rule(self, discrete: Discrete, found: Induction, place: int) -> Reading[Callable[[], Rule]]:
        """With the numbers that must settle for its choices to be sure."""
        stage, (chances, utilities, sizes, choices) = self.stages[place], found.outlooks[place]
        parents, accuracy = [self.variables[s] for s in stage.parents], self.budget.accuracy
        if not self._by_value(stage):
            means, sizes = (np.nan_to_num(e / chances[:, None]) for e in (utilities, sizes))
            behind = means.max(axis=1, keepdims=True) - means
            allowed = np.maximum(behind / 4, accuracy * sizes.max(axis=1, keepdims=True))
            allowed[chances < RAREST] = np.inf
            make = partial(Rule, parents, choices, partial(found.arising, place))
            return Reading(make, behind, allowed)
        cells, options = discrete.cells[stage.parents[-1]], utilities.shape[1]
        by_case = [e.reshape(-1, len(cells), *e.shape[1:]) for e in (chances, utilities, sizes)]
        pieces = [thresholds.pieces(cells, *case) for case in zip(*by_case, strict=True)]
        pairs = zip(pieces, by_case[0], strict=True)
        shares = np.array([thresholds.shares(own, cells, each, options) for own, each in pairs])
        # They are not extrapolated, so the last cells must have them well within the accuracy.
        allowed = tolerance(shares, accuracy) / 4
        allowed[by_case[0].sum(axis=1) < RAREST] = np.inf
        return Reading(partial(self._cut_up, found, place, cells, pieces), shares, allowed)

    def _cut_up(
        self, found: Induction, place: int, cells: Cells, pieces: Sequence[thresholds.Pieces]
    ) -> Rule:
        parents = [self.variables[slot] for slot in self.stages[place].parents]
        cuts = sorted({cut for own in pieces for cut in own.cuts})
        if len(cuts) >= _PIECES:
            raise TooLarge(
                f"the policy of {quote(self.names[place])} changes at over {_PIECES} values of "
                f"{quote(self.model.variables[parents[-1]])}: let it know a discrete node instead"
            )
        ends = pairwise([(-math.inf, False), *cuts, (math.inf, True)])
        parts = [Interval(a, b, (not before, held), cells.whole) for (a, before), (b, held) in ends]
        overlaps = np.array([cells.shares(np.array(a), np.array(b), c) for a, b, c, _ in parts])
        arising = found.arising(place).reshape(-1, len(cells)) @ (overlaps.T > 0)
        bins = self.model.owners[parents[-1]].bins
        assert bins
        spread = bins.spread or float(np.ptp(bins.bounds[np.isfinite(bins.bounds)]))
        choices = np.ravel([own.at(cuts) for own in pieces])
        return Rule(parents, choices, arising.ravel, parts, self.budget.accuracy * spread * 20)

    def refine(
        self, read: Callable[[Discrete], Reading[Result]], by_case: bool = False
    ) -> Answer[Result]:
        def focus(discrete: Discrete) -> Iterator[Focus]:
            """A rare case may hold most of a gain or a loss, or need a choice of its own."""
            for slot in (slot for slots in self.slots.values() for slot in slots):
                (logs,) = discrete.joint([slot])
                matters = logs[:2] > logs[:2].max() + np.log(self.budget.accuracy * 1e-6)
                yield Focus([slot], np.eye(5, 2) * matters, 0.6, bounded=True)
            for stage in self.stages if by_case else ():
                slots = [slot for slot in stage.parents if not self.has_cells(slot)]
                sizes = discrete.tables.sizes(slots)
                if 1 < (cases := math.prod(sizes)) <= _FOCUSED:
                    yield Focus(slots, np.eye(cases).reshape(*sizes, cases), 0.5)

        everywhere = by_case and any(map(self._by_value, self.stages))
        answer = refine(self.layout, self.budget, read, focus, everywhere)
        for place in self._boundless:
            payoff = quote(self.model.utilities[self.payoffs[place]].title)
            raise TooLarge(f"the expected utility of {payoff} is infinite, or past 1e150")
        return answer
