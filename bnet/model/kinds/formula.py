"""A discrete node whose probabilities are expressions in quantities, and a utility that is one.

A formula whose parents are all discrete is a `Gate` instead, which is exact.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import ONE, ZERO, Term, call, neg
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import Fault, Law
from bnet.model.tables import TOLERANCE, Table, computed_table
from bnet.support.arrays import Array
from bnet.support.text import quote

_SLACK = 1e-12  # the rounding that a probability may have
_HUGE = 1e150  # a utility is capped here, so that its square is still a float


@dataclass(frozen=True)
class Formula(Law):
    """A law with one term for each state, which gives that state's probability."""

    states: tuple[str, ...] = ()
    # Whether its terms read helpers with cells. Those only approximate the values that they stand
    # for, so a row may then miss a sum of 1 with no fault.
    has_helpers: bool = False

    key = "formula"

    def split(self, splitter: Splitter) -> Self:
        law = super().split(splitter)
        return replace(law, has_helpers=bool(law.smooth(law.inputs - self.inputs)))

    def _entries(self, inputs: Values) -> Array:
        """Return each term's value in each case, with the states along a last axis."""
        return np.stack(np.broadcast_arrays(*[evaluate(t, inputs) for t in self.terms]), axis=-1)

    def totals(self, inputs: Values) -> Array:
        """Return the sum of the terms in each case, which should be 1."""
        return np.asarray(self._entries(inputs).sum(axis=-1))

    def _rows(self, inputs: Values) -> Array:
        """Return each case's probabilities, rescaled to sum to 1, or NaN where there is a fault."""
        rows = self._entries(inputs)
        totals = rows.sum(axis=-1, keepdims=True)
        valid = (np.abs(totals - 1) <= TOLERANCE + _SLACK) | self.has_helpers
        valid &= rows.min(axis=-1, keepdims=True) >= -_SLACK
        return np.where(valid, rows.clip(0) / totals, np.nan)

    def table_over(self, box: Box, cells: Cells) -> Table:
        rows = np.nan_to_num([self._rows(point) for point in box.points()]).mean(axis=0)
        return computed_table(np.broadcast_to(rows, (*box.shape, len(self.terms))))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        rows, chosen = self._rows(inputs), observed[..., None] == np.arange(len(self.terms))
        # A product picks the observed state, and also carries along the NaN of a faulty row.
        return np.asarray(np.log((rows * chosen).sum(axis=-1)))

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        each = [(low == i) & ~(bounds(term, inputs)[1] <= 0) for i, term in enumerate(self.terms)]
        return np.asarray(reduce(np.logical_or, each))

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        rows = self._rows(parents).reshape(-1, len(self.terms))
        return uniforms.choose(rows, np.arange(len(rows)))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        yield from super().faults(inputs)
        rows = self._entries(inputs)
        for state, column in zip(self.states, np.moveaxis(rows, -1, 0), strict=True):
            cause = f"the formula leaves 0 to 1: it gives {quote(state)} "
            yield Fault((column < -_SLACK) | (column > 1 + _SLACK), cause + "{}", column)
        totals = rows.sum(axis=-1)
        missed = (np.abs(totals - 1) > TOLERANCE + _SLACK) & (not self.has_helpers)
        yield Fault(missed, "the row sums to {}, not 1", totals)


@dataclass(frozen=True)
class UtilityLaw(Law):
    """One option's utility, whose table holds means and not probabilities.

    Its five columns have the mean, in each box, of: the positive part of the utility, its negative
    part, its square, the constant 1, and a huge number wherever it had to be capped.
    """

    key = "utility"

    def table_over(self, box: Box, cells: Cells) -> Table:
        values = np.array([box.flat(evaluate(self.terms[0], point)) for point in box.points()])
        values = np.nan_to_num(values).clip(-_HUGE, _HUGE)
        capped = np.where(np.abs(values) == _HUGE, _HUGE, 0.0)
        columns = (values.clip(0), (-values).clip(0), values**2, np.ones_like(values), capped)
        return computed_table(np.stack([column.mean(axis=0) for column in columns], axis=-1))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        raise TypeError("a payoff is never observed")


def with_remainder(entries: Sequence[Term | None]) -> list[Term]:
    """Fill in the states that a formula leaves out: one takes the remainder, and several get 0."""
    given = [term for term in entries if term is not None]
    rest = ZERO
    if len(given) == len(entries) - 1:
        rest = call("positive", call("+", ONE, *map(neg, given)))
    return [rest if term is None else term for term in entries]
