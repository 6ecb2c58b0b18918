"""Posteriors, summaries and the probability of the evidence, for one case or for many rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly, snapped
from bnet.inference.budget import Budget
from bnet.inference.cells.adapt import Focus
from bnet.inference.cells.discrete import Discrete, log_total
from bnet.inference.cells.findings import ONE_ROW, Rows
from bnet.inference.cells.layout import Layout, truncated
from bnet.inference.cells.refine import Answer, Reading, as_distributions, refine
from bnet.inference.logarithms import normalised
from bnet.model.accuracy import RAREST, RELATIVE, check_inside, is_relative, tolerance
from bnet.model.domains.shape import SPREAD, Profile, Shape, Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.progress import progress

_TOGETHER = 2**28  # bytes, past which marginals are cheaper one at a time


class Beliefs(NamedTuple):
    """Each array has a first axis for the rows, and is NaN in one that is impossible."""

    probabilities: list[Array]  # for each target or, if they are asked together, for all
    errors: list[Array]
    logs: Array  # of P(evidence), or of P(state, evidence) if that was asked
    profiles: list[list[Profile]]  # for each summarised variable, by row
    is_density: bool  # whether P(evidence) is one


@dataclass(frozen=True)
class Wanted:
    targets: Sequence[int] = ()
    together: bool = False
    tied: bool = False  # whether their cells must agree with each other, as in a sample
    summarised: Sequence[int] = ()  # numeric variables that no number is given for
    level: float = 0.95
    total: float | None = None  # P(evidence) is wanted, and relatively accurate down to this
    by_state: bool = False  # the logarithm of each state of a discrete target, however rare


@quietly
def beliefs(wanted: Wanted, evidence: Evidence, budget: Budget, rows: Rows = ONE_ROW) -> Beliefs:
    question = Inquiry(wanted, evidence, budget, rows)
    found, values, errors, _ = question.answer()
    for outside, node in question.outside:
        check_inside(node, outside, budget.accuracy)
    totals = [found.logs] if wanted.total is not None else []
    ends = np.cumsum([part.size for part in (*found.probabilities, *totals)], dtype=int)
    *parts, figures = np.split(values, ends)
    logs = found.logs
    if wanted.total is not None:
        better = parts.pop().reshape(logs.shape)
        # A floor was added to the total, so that one far below it would count as settled.
        floor = question.floor(found.is_density)
        logs = np.where(logs > floor, better + np.log1p(-np.exp(floor - better).clip(0, 0.9)), logs)
    if wanted.total is not None and truncated(evidence.model):
        logs = logs - _log_inside(evidence, budget)
    summaries = iter(figures.reshape(-1, len(Summary._fields)))
    return Beliefs(
        list(map(as_distributions, parts, found.probabilities)),
        [
            e.reshape(p.shape)
            for p, e in zip(found.probabilities, np.split(errors, ends), strict=False)
        ],
        logs,
        [[_improved(each, next(summaries)) for each in by_row] for by_row in found.profiles],
        found.is_density,
    )


def each_alone(targets: Sequence[int], evidence: Evidence, budget: Budget) -> list[Array]:
    """The posterior of each. One at a time, most of the others can be integrated out or ignored."""
    try:
        modest = budget._replace(memory=min(budget.memory, _TOGETHER)) if targets[1:] else budget
        return beliefs(Wanted(targets), evidence, modest).probabilities
    except TooLarge:
        if not targets[1:]:
            raise
    found = []
    with progress("Refining", len(targets)) as advance:
        for target in targets:
            found += beliefs(Wanted([target]), evidence, budget).probabilities
            advance(1)
    return found


def _improved(profile: Profile, figures: Array) -> Profile:
    """A quantile that is an atom or a whole number stays one."""
    cells, before = profile.shape.cells, np.array(profile.summary)
    quantiles = figures[2:].clip(cells.low[0], cells.high[-1])
    atoms = ~cells.wide[cells.locate(before[2:])]
    figures[2:] = np.where(atoms, before[2:], np.rint(quantiles) if cells.whole else quantiles)
    figures[1] = max(figures[1], before[1] / 2)
    return profile._replace(summary=Summary(*figures.tolist()))


def _log_inside(evidence: Evidence, budget: Budget) -> Array:
    """Of the prior probability that truncation leaves."""
    return Inquiry(Wanted(total=0.0), evidence.only([]), budget).answer().values


class Inquiry:
    @quietly
    def __init__(
        self, wanted: Wanted, evidence: Evidence, budget: Budget, rows: Rows = ONE_ROW
    ) -> None:
        self.wanted, self.budget, self.accuracy = wanted, budget, budget.accuracy
        targets, model = wanted.targets, evidence.model
        tied = targets if wanted.tied or (wanted.together and len(targets) > 1) else ()
        layout = self.layout = Layout(evidence, [*targets, *wanted.summarised], rows, tied)
        self.nodes = [model.owners[target] for target in targets]
        self.slots = list(map(layout.report, targets))
        self.measured = list(map(layout.cells, wanted.summarised))
        for slot in self.measured:
            layout.slots.all[slot].refined = True
        self.rarest = 0.0 if wanted.by_state else RAREST
        self.outside: list[tuple[float, Node]] = []

    def answer(self, extrapolate: bool = True) -> Answer[Beliefs]:
        settle = self.wanted.total is None
        return refine(
            self.layout,
            self.budget,
            self.read,
            self.focus,
            settle_evidence=settle,
            extrapolate=extrapolate,
        )

    def floor(self, is_density: bool) -> float:
        """The least log P(evidence) that matters. A density has none: it depends on the units."""
        return -np.inf if is_density else float(np.log(self.wanted.total or 0.0))

    def _by_bin(self, discrete: Discrete, slot: int, masses: Array, axis: int) -> Array:
        if slot not in self.layout.reported:
            return masses
        bins, cells = self.layout.reported[slot], discrete.cells[slot]
        edges = snapped(bins.bounds)
        if bins.can_overflow:
            inside = np.moveaxis(masses, axis, -1) @ cells.shares(edges[0], edges[-1])
            outside = 1 - np.nanmin(inside.reshape(len(inside), -1).sum(axis=1))
            self.outside.append((outside, self.layout.slots.all[slot].owner))
        return cells.rebin(masses, edges, axis)

    def _posteriors(self, discrete: Discrete) -> tuple[Array, list[Array], dict[int, Array]]:
        """The logarithms, each distribution that is wanted, and each measured slot's masses."""
        self.outside, wanted = [], self.wanted
        if wanted.together or wanted.by_state:
            logs, each = discrete.each(self.measured, self.slots, wanted.by_state)
            joint = normalised(logs)
            for axis, slot in enumerate(self.slots, 1):
                joint = self._by_bin(discrete, slot, joint, axis)
            flat = {
                s: normalised(np.moveaxis(a, 0, 1)).reshape(len(logs), len(a), -1)
                for s, a in each.items()
            }
            return logs, [joint], {slot: masses.sum(axis=2) for slot, masses in flat.items()}
        logs, each = discrete.each([*self.slots, *self.measured])
        masses = {slot: normalised(array.T) for slot, array in each.items()}
        return logs, [self._by_bin(discrete, s, masses[s], 1) for s in self.slots], masses

    def read(self, discrete: Discrete) -> Reading[Beliefs]:
        wanted, accuracy = self.wanted, self.accuracy
        logs, found, masses = self._posteriors(discrete)
        relative = list(map(is_relative, self.nodes))
        relative = [all(relative)] if wanted.together else relative
        values = [p.ravel() for p in found]
        allowed = [tolerance(p, accuracy, r) for p, r in zip(values, relative, strict=True)]
        totals = log_total(logs)
        if wanted.by_state:
            values.append(logs.ravel())
            allowed.append(np.full(logs.size, RELATIVE * accuracy))
        elif wanted.total is not None:
            values.append(np.logaddexp(totals, self.floor(discrete.is_density)))
            shares = np.exp(-totals).clip(RELATIVE / 2 if discrete.is_density else 1, RELATIVE)
            allowed.append(accuracy * shares)
        profiles = [
            [Profile.of(Shape(discrete.cells[slot], row), wanted.level) for row in masses[slot]]
            for slot in self.measured
        ]
        shares = np.array([1 - wanted.level, 1, 1 + wanted.level]) / 2
        slack = 2 * accuracy * np.minimum(shares, 1 - shares)
        for shape, figures in (each for by_row in profiles for each in by_row):
            # Where there is next to no probability, a quantile may lie anywhere in the gap.
            gaps = shape.quantiles(shares + slack) - shape.quantiles(shares - slack)
            values.append(np.array(figures))
            error = 0.75 * SPREAD * accuracy * figures.sd + 1e-11 * abs(figures.mean)
            allowed.append(error + np.append([0, 0], gaps))
        result = Beliefs(
            found, [], logs if wanted.by_state else totals, profiles, discrete.is_density
        )
        return Reading(result, np.concatenate([[], *values]), np.concatenate([[], *allowed]))

    def focus(self, discrete: Discrete) -> Iterator[Focus]:
        """Rare states, and what decides a summary. The posterior alone would give them no cells."""
        relative = [
            slot for slot, node in zip(self.slots, self.nodes, strict=True) if is_relative(node)
        ]
        if not relative and not self.measured:
            return
        if self.wanted.together and len(relative) == len(self.slots) > 1:
            yield from self._rare(discrete, self.slots, normalised(discrete.joint(self.slots)))
        _, each = discrete.each([*relative, *self.measured], (), self.wanted.by_state)
        layout = self.layout
        findings = layout.observed or layout.weights or any(s.likelihood for s in layout.slots.all)
        for slot in relative:
            if findings or layout.slots.all[slot].owner.name in layout.model.approximate:
                yield from self._rare(discrete, [slot], normalised(each[slot].T))
        for slot in self.measured:
            cells = discrete.cells[slot]
            shape = Shape(cells, np.nanmean(normalised(each[slot].T), axis=0))
            mean, _, lower, _, upper = shape.summary(self.wanted.level)
            squares = (cells.middles - mean) ** 2 + cells.variances
            tails = cells.shares(np.array([-np.inf, upper]), np.array([lower, np.inf]))
            yield Focus(
                [slot], np.vstack([squares / (squares.max() or 1), tails]).T, 0.6, bounded=True
            )

    def _rare(self, discrete: Discrete, slots: Sequence[int], chances: Array) -> Iterator[Focus]:
        """An event for each rare state or, of many, for each order of magnitude on each side."""
        for axis, slot in enumerate(slots, 1):  # a cell is as rare as its bin
            if bins := self.layout.reported.get(slot):
                cells = discrete.cells[slot]
                by_bin = cells.rebin(chances, snapped(bins.bounds), axis)
                chances = by_bin.take(bins.cells.locate(cells.typical), axis)
        least = np.nanmin(chances, axis=0).ravel()
        rare = np.flatnonzero(
            (least < 1 / RELATIVE)
            & ((np.nanmax(chances, axis=0).ravel() > 0) | self.wanted.by_state)
        )
        if not len(rare):
            return
        keys = rare
        if len(rare) > 12:
            keys = np.floor(np.log10(least[rare].clip(1e-13))) * np.sign(
                rare - least.argmax() + 0.5
            )
        _, event = np.unique(keys, return_inverse=True)
        columns = np.zeros((len(least), event.max() + 1))
        columns[rare, event] = 1
        sizes = np.zeros((len(chances), columns.shape[1]))
        np.maximum.at(sizes.T, event, chances.reshape(len(chances), -1)[:, rare].T)
        weights = np.where(sizes < self.rarest / 1000, 0.1, 0.5)
        yield Focus(slots, columns.reshape(*chances.shape[1:], -1), weights, self.wanted.by_state)
