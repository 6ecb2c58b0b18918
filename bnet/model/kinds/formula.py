"""A discrete node whose probabilities are expressions in quantities, and a utility that is one.

A formula whose parents are all discrete is a `Gate` instead, which is exact.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate, log_add_exp, where
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import ONE, ZERO, Term, call, neg
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import Fault, Law
from bnet.model.tables import TOLERANCE, Table, computed_table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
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

    @property
    def is_deterministic(self) -> bool:
        """One term may be the remainder, which is 0 or 1 if the others are."""
        return sum(not term.is_condition for term in self.terms) <= 1

    def split(self, splitter: Splitter) -> Self:
        law = super().split(splitter)
        return replace(law, has_helpers=bool(law.smooth(law.inputs - self.inputs)))

    def _entries(self, inputs: Values) -> list[Array]:
        """Return each term's value in each case. A remainder holds the others, so it goes last."""
        known: dict[Term, Array] = {}
        for term in sorted(self.terms, key=lambda term: term.size):
            known[term] = evaluate(term, inputs, known)
        return [known[term] for term in self.terms]

    def totals(self, inputs: Values) -> Array:
        """Return the sum of the terms in each case, which should be 1."""
        return np.asarray(reduce(np.add, self._entries(inputs)))

    def _columns(self, inputs: Values) -> list[Array]:
        """Return each state's probabilities, rescaled to sum to 1, or NaN at a fault."""
        columns = self._entries(inputs)
        totals = reduce(np.add, columns)
        valid = (np.abs(totals - 1) <= TOLERANCE + _SLACK) | self.has_helpers
        totals = where(valid & (reduce(np.minimum, columns) >= -_SLACK), totals, np.nan)
        return [np.maximum(column, 0) / totals for column in columns]

    def _rows(self, inputs: Values) -> Array:
        """Return the `_columns` with the states along a last axis."""
        return np.stack(self._columns(inputs), axis=-1)

    def table_over(self, box: Box, cells: Cells) -> Table:
        rows = np.nan_to_num([self._rows(point) for point in box.points()]).mean(axis=0)
        return computed_table(np.broadcast_to(rows, (*box.shape, len(self.terms))))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        if self._logistic:
            state, against = self._logistic
            signed = evaluate(against, inputs) * np.where(observed == state, 1.0, -1.0)
            return -log_add_exp(np.zeros(()), signed)
        # A product picks the observed state, and also carries along the NaN of a faulty row.
        picked = (column * (observed == i) for i, column in enumerate(self._columns(inputs)))
        return np.asarray(np.log(reduce(np.add, picked)))

    @cached_property
    def _logistic(self) -> tuple[int, Term] | None:
        """If it has two states, one of them a `logistic`: that one, and the log-odds against it."""
        for state, term in enumerate(self.terms if len(self.terms) == 2 else ()):
            parts = list(islice(term.walk(), 5))  # exp, neg, logaddexp, 0 and the log-odds
            is_logistic = len(parts) == 5 and term == call(
                "exp", neg(call("logaddexp", ZERO, parts[-1]))
            )
            if is_logistic and self.terms[1 - state] == with_remainder([term, None])[1]:
                return state, parts[-1]
        return None

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        each = [(low == i) & ~(bounds(term, inputs)[1] <= 0) for i, term in enumerate(self.terms)]
        return np.asarray(reduce(np.logical_or, each))

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        rows = self._rows(parents).reshape(-1, len(self.terms))
        return uniforms.choose(rows, np.arange(len(rows)))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        yield from super().faults(inputs)
        columns = np.broadcast_arrays(*self._entries(inputs))
        for state, column in zip(self.states, columns, strict=True):
            cause = f"the formula leaves 0 to 1: it gives {quote(state)} "
            yield Fault((column < -_SLACK) | (column > 1 + _SLACK), cause + "{}", column)
        totals = reduce(np.add, columns)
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
