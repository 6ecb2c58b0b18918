"""Finding the narrow peaks and steps of a law, such as that of exp(-(X - 7)^2 / 1e-8).

A table evaluates a law at a few points of each cell, which would never land on such a peak.
Interval arithmetic does see it: the bounds over the cell are far from the values at its ends.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from bnet.expressions.arrays import Values
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.terms import Term, line_in
from bnet.inference.cells.edges.partition import Partition
from bnet.inference.cells.edges.roots import SearchIntervals, state_combinations
from bnet.inference.cells.question.slots import Slots
from bnet.model.kinds.law import OWN
from bnet.support.arrays import Array

# A term is followed only between these sizes. Otherwise every tail of an `exp`, which falls by
# orders of magnitude for ever, would count as a feature.
_SIZE_RANGE = (1e-6, 1e6)
_HIDDEN_RATIO = 8  # an interval is cut up if the term can differ so many times from an end of it
_PIECES, _ROUNDS = 4, 24  # which together narrow an interval to about a float's precision
_MAX_INTERVALS = 20_000  # with more in one round, the bounds are too loose to be of use
_MAX_GENTLE_POWER = 8  # a power up to this changes slowly enough for ordinary cells


def add_feature_edges(slots: Slots, partitions: Mapping[int, Partition]) -> None:
    """Add edges that outline each narrow peak or step of every law."""
    searches: dict[tuple[Term, int], None] = {}  # a term and a quantity in it, in a fixed order
    for slot in slots.all:
        for term in (part for law in slot.laws for part in law.subterms()):
            if _can_peak(term) and OWN not in term.inputs:
                searches.update({(term, index): None for index in slot.smooth & term.inputs})
    for term, index in searches:
        if term.op == "inv" and line_in(term.args[0], index):
            continue  # a simple pole, which has a breakpoint already
        quantities = slots.cells_in(term.inputs)
        if (states := state_combinations(slots, term.inputs - quantities)) is not None:
            ranges = {other: slots.bounds(other) for other in quantities}
            for edges in _outline(term, index, partitions[index].edges, states, ranges):
                partitions[index].add(edges)


def _can_peak(term: Term) -> bool:
    """Whether a term is an `exp`, a division or a steep power. No other can make a narrow peak."""
    if term.op == "^":
        _, power = term.args
        return power.op != "number" or not 0 <= power.value <= _MAX_GENTLE_POWER
    return term.op in ("exp", "inv")


def _outline(
    term: Term, index: int, edges: Array, states: Values, ranges: Mapping[int, Bounds]
) -> Iterator[Array]:
    """Cut up each interval of input `index` that hides a feature, and yield the edges that result.

    `states` has the combinations of the discrete inputs, and `ranges` the other quantities' bounds.
    """
    search = SearchIntervals.between(edges, states)

    def sizes(low: Array, high: Array) -> Array:
        """Return the sizes of the term's two bounds over each interval, smaller first."""
        ends = bounds(term, {**ranges, **search.inputs(states), index: (low, high)})
        both = [np.broadcast_to(end, low.shape) for end in ends]
        return np.sort(np.abs(both).clip(*_SIZE_RANGE), axis=0)

    for depth in range(_ROUNDS):
        _, low, high = search
        least, most = sizes(low, high)
        least_at_ends, most_at_ends = np.stack([sizes(low, low), sizes(high, high)], axis=1)
        hides = most > _HIDDEN_RATIO * most_at_ends.min(axis=0)
        hides |= least * _HIDDEN_RATIO < least_at_ends.max(axis=0)
        if depth > 0:  # these intervals are finished, and matter if the term varies in them
            yield np.array([low, high])[:, ~hides & (least < most)].ravel()
        if not 0 < hides.sum() <= _MAX_INTERVALS:
            return
        search = search.subdivided(hides, _PIECES)
