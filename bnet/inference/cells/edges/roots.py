"""Finding where a term is 0, as a function of one quantity.

The search uses interval arithmetic: it keeps each interval in which the term's bounds include 0,
and cuts those up again. Looking for a change of sign would miss two roots that are close together.
All combinations of the term's discrete inputs are searched at once.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values, evaluate, snapped
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.terms import Term, line_in
from bnet.inference.cells.question.slots import Slots
from bnet.support.arrays import Array

# Each round cuts an interval into 16, so 15 rounds narrow it 1e18 times, past a float's precision.
_PIECES, _ROUNDS = 16, 15
# Past these a search is given up, to bound its time and memory.
_MAX_INTERVALS, _MAX_COMBINATIONS = 50_000, 5_000
_ZERO = 1e-30  # a root this small is 0, which the search can only come near to
_SAME_ROOT = 1e-12  # roots this close, as a share of their size, differ only by rounding


class SearchIntervals(NamedTuple):
    """Intervals of one quantity, each for one combination of some other inputs."""

    combination: Array  # an index into the arrays of the other inputs
    low: Array
    high: Array

    @classmethod
    def between(cls, edges: Array, others: Values) -> SearchIntervals:
        """Return every interval between neighbouring edges, for every combination of `others`."""
        count, intervals = max(map(len, others.values()), default=1), len(edges) - 1
        combination, place = np.divmod(np.arange(count * intervals), max(intervals, 1))
        return cls(combination, edges[place], edges[place + 1])

    def subdivided(self, kept: Array, pieces: int) -> SearchIntervals:
        """Return the intervals that a mask keeps, each cut into equal pieces."""
        cuts = np.linspace(self.low[kept], self.high[kept], pieces + 1, axis=1)
        combination = self.combination[kept].repeat(pieces)
        return SearchIntervals(combination, cuts[:, :-1].ravel(), cuts[:, 1:].ravel())

    def inputs(self, others: Values) -> Mapping[int, Bounds]:
        """Return the other inputs' values in each interval, as bounds of no width."""
        return {index: (values[self.combination],) * 2 for index, values in others.items()}


def state_combinations(slots: Slots, inputs: frozenset[int]) -> Values | None:
    """Return every combination of some discrete slots, as a flat array for each slot.

    Return None if there are too many. No slots have one combination, which is an empty mapping.
    """
    sizes = [slots[index].states or 1 for index in inputs]
    if math.prod(sizes) > _MAX_COMBINATIONS:
        return None
    if not sizes:
        return {}
    return dict(zip(inputs, np.indices(sizes).reshape(len(sizes), -1), strict=True))


def find_roots(term: Term, index: int, edges: Array, others: Values) -> Array:
    """Return the values of input `index` at which a term is 0, for any combination of `others`.

    The search starts from the intervals between `edges`. It returns nothing if it is given up.
    """
    if line := line_in(term, index):
        shift, scale = line
        found = np.ravel(-evaluate(shift, others) / evaluate(scale, others))
        return np.asarray(found[(found >= edges[0]) & (found <= edges[-1])])
    search = SearchIntervals.between(edges, others)
    for _ in range(_ROUNDS):
        combination, low, high = search
        least, most = bounds(term, {**search.inputs(others), index: (low, high)})
        kept = np.broadcast_to((least <= 0) & (most >= 0) & (least < most), low.shape)
        if kept.sum() > _MAX_INTERVALS // _PIECES:  # the bounds are too loose, so go by the sign
            given = {other: values[combination] for other, values in others.items()}
            first, last = (np.sign(evaluate(term, given | {index: end})) for end in (low, high))
            kept = kept & (first != last) & ~np.isnan(first) & ~np.isnan(last)
        if kept.sum() > _MAX_INTERVALS:
            return np.zeros(0)
        search = search.subdivided(kept, _PIECES)
    found = np.unique(snapped(np.where(np.abs(search.low) < _ZERO, 0.0, search.low)))
    return np.asarray(found[np.diff(found, prepend=-np.inf) > _SAME_ROOT * np.abs(found)])
