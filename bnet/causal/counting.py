"""Effects from the mean outcome in each combination of some discrete columns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bnet.causal.columns import Column, strata
from bnet.causal.estimates import MOST_UNLIKE, RAREST_CHANCE, Estimate, no_overlap
from bnet.errors import QueryError, TooLarge
from bnet.model.causal.identification import LatentGraph, Step
from bnet.model.tables import flat_index
from bnet.support.arrays import Array, Generator
from bnet.support.text import counted, listing, printable, quote

_MOST_CELLS = 20_000  # combinations of the columns that a formula needs
_DRAWS, _DRAWS_AT_ONCE = 1000, 100  # of the bootstrap, which finds a formula's standard error
_LEAST_WEIGHT = 1e-9  # of a combination with no rows, in case no other has an estimate
_SHOWN = 3  # combinations that a refusal names


class Cells(NamedTuple):
    """The outcome in each group of rows."""

    rows: Array
    means: Array
    variances: Array  # of the means

    @staticmethod
    def of(index: Array, outcome: Array, size: int) -> Cells:
        rows = np.bincount(index, minlength=size)
        means = np.bincount(index, outcome, size) / rows.clip(1)
        is_event = ((outcome == 0) | (outcome == 1)).all()
        if is_event:
            squares = rows * means * (1 - means)
        else:
            squares = np.bincount(index, (outcome - means[index]) ** 2, size)
        # A group of a few rows says little of its spread, so it gets one more row that has the
        # spread of all. An event also gets one more case in each arm, as a rare one may not show.
        filled = np.count_nonzero(rows)
        usual = squares.sum() / (len(index) - filled) if len(index) > filled else outcome.var()
        usual += 2 / filled if is_event else 0
        return Cells(rows, means, (squares + usual) / rows.clip(1) ** 2)


def stratified(
    cause: Column, arms: tuple[int, int], outcome: Array, adjusted: Sequence[Column]
) -> Estimate:
    """Return the difference within each stratum, averaged over the strata."""
    index, size = strata(adjusted, len(outcome))
    every = Cells.of(index * len(cause.states) + cause.codes, outcome, size * len(cause.states))
    rows, means, variances = (part.reshape(size, -1)[:, arms] for part in every)
    totals = every.rows.reshape(size, -1).sum(axis=1)
    if len(empty := np.argwhere(rows == 0)):
        shown = [
            f"{cause.name}={cause.states[arms[arm]]} where "
            + ", ".join(column.describe(int((index == stratum).argmax())) for column in adjusted)
            for stratum, arm in sorted(empty.tolist(), key=lambda each: -totals[each[0]])[:_SHOWN]
        ]
        raise QueryError(
            f"no row has {printable(', nor '.join(shown))}. In all, "
            f"{counted(int(totals[(rows == 0).any(axis=1)].sum()), 'row')} of {len(index):,} have "
            "nothing to be compared with. Leave those out, join rare states, or let a model "
            "bridge small gaps (smooth=True, or --smooth)."
        )
    shares, differences = totals / len(index), means[:, 1] - means[:, 0]
    for arm, own in zip(arms, rows.T, strict=True):
        if shares[unlike := own < RAREST_CHANCE * own.sum() * shares].sum() > MOST_UNLIKE:
            raise no_overlap(f"{cause.name}={cause.states[arm]}", unlike[index], adjusted)
    estimate, parts = shares @ differences, shares[:, None] ** 2 * variances
    variance = parts.sum() + shares @ (differences - estimate) ** 2 / len(index)
    # Welch's degrees of freedom, which widen the interval where few rows bear most of it.
    degrees = variance**2 / (parts**2 / rows).sum() if parts.any() else math.inf
    return Estimate(estimate, math.sqrt(variance), degrees)


def by_formula(
    graph: LatentGraph,
    columns: Mapping[int, Column],
    cause: int,
    arms: tuple[int, int] | None,
    outcome: tuple[int, Array],
    rng: Generator,
) -> Estimate:
    """Return the effect by the ID algorithm's formula. The `columns` have parents first.

    The formula is linear in the outcome's distribution given the rest. So any outcome can stand as
    an event, whose probability is its mean on a scale from 0 to 1.
    """
    if measured := [column.name for column in columns.values() if not column.states]:
        raise QueryError(
            f"no adjustment set works, and the formula that identifies the effect needs "
            f"{listing(measured)} to have a few states, and not measurements"
        )
    if arms is None:
        raise QueryError(
            "no adjustment set works, so there is no effect for each unit: give values"
        )
    shape = [len(column.states) for column in columns.values()]
    if (size := math.prod(shape)) > _MOST_CELLS:
        names = listing([column.name for column in columns.values()])
        raise TooLarge(
            f"the formula needs {size:,} combinations of {names}, and the limit is {_MOST_CELLS:,}"
        )
    target, numbers = outcome
    scale = np.ptp(numbers) or 1.0
    index = flat_index(((c.codes, len(c.states)) for c in columns.values()), len(numbers))
    cells = Cells.of(index, (numbers - numbers.min()) / scale, size)
    formula = _Formula(graph, [*columns, target], cause)

    def differences(rows: Array, means: Array) -> Array:
        joint = np.stack([rows * (1 - means), rows * means], axis=-1).reshape(-1, *shape, 2)
        found = formula.evaluate(joint)
        return np.asarray((found[:, arms[1]] - found[:, arms[0]]) * scale)

    if np.isnan(estimate := differences(cells.rows, cells.means)[0]):
        gaps = np.argwhere(cells.rows.reshape(shape) == 0).tolist()
        gaps = sorted(gaps, key=lambda gap: gap[list(columns).index(cause)] not in arms)[:_SHOWN]
        shown = (
            ", ".join(f"{c.name}={c.states[s]}" for c, s in zip(columns.values(), gap, strict=True))
            for gap in gaps
        )
        raise QueryError(
            f"the formula for the effect of {quote(columns[cause].name)} needs combinations that "
            f"no row has, such as {printable('; '.join(shown))}"
        )
    block = _DRAWS_AT_ONCE, size
    drawn = [
        differences(
            rng.gamma(cells.rows, size=block), rng.normal(cells.means, cells.variances**0.5, block)
        )
        for _ in range(_DRAWS // _DRAWS_AT_ONCE)
    ]
    return Estimate(estimate, float(np.std(drawn)))


class _Formula:
    """The ID algorithm's steps, on arrays that have an axis for the draw and one for each variable.

    A probability given a combination that has no rows is NaN. It stays NaN unless that combination
    gets no weight.
    """

    def __init__(self, graph: LatentGraph, order: Sequence[int], cause: int) -> None:
        self.graph, self.order, self.cause = graph, order, cause
        factors = graph.identify({cause}, order[-1:])
        assert factors
        self.factors = factors

    def _axes(self, variables: set[int]) -> tuple[int, ...]:
        return tuple([axis for axis, v in enumerate(self.order, 1) if v in variables])

    def evaluate(self, joint: Array) -> Array:
        """Return the probability of the outcome, by the draw and by the cause's state."""
        with np.errstate(divide="ignore", invalid="ignore"):
            product = reduce(_times, (self._factor(joint, steps) for steps in self.factors))
            others = self._axes(set(self.order[:-1]) - {self.cause})
            found = product.sum(others)
        return np.where(np.isnan(found).any(axis=-1), np.nan, found[..., 1])

    def _factor(self, joint: Array, steps: Sequence[Step]) -> Array:
        factor, members = joint, set(self.order)
        for kept, district in steps:
            marginal = factor.sum(self._axes(members - kept), keepdims=True)
            factor, members = np.ones(1), set(district)
            for variable in (v for v in reversed(self.order) if v in kept):
                before = marginal.sum(self._axes({variable}), keepdims=True)
                if variable in district:
                    factor = _times(factor, marginal / before)
                marginal = before
        # In truth the factor depends only on its district and their parents. Its estimate may vary
        # with other variables too, and is averaged over those by their numbers of rows.
        unrelated = self._axes(set(self.order) - self.graph.with_parents(members))
        own = self._axes(members)
        weights = joint.sum(own, keepdims=True) + _LEAST_WEIGHT
        weights = weights * ~np.isnan(factor).any(own, keepdims=True)
        total = _times(weights, factor).sum(unrelated, keepdims=True)
        return np.asarray(total / weights.sum(unrelated, keepdims=True))


def _times(one: Array, other: Array) -> Array:
    return np.where((one == 0) | (other == 0), 0.0, one * other)
