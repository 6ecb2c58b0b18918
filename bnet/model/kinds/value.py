"""A quantity that is a function of its parents, with no noise of its own.

Its table spreads each box over the cells between the values at the box's corners. Where that would
put probability on numbers that it skips, as `2 * N` does the odd ones, the table is made by
enumerating the inputs' values instead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bnet.expressions.arrays import Values, evaluate, snapped
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.terms import call, variable
from bnet.model.domains.cells import Box, Cells, is_flat
from bnet.model.domains.combinations import enumerate_box
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import OWN, Fault, Law
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array

# On whole numbers that are each read once, these operations skip no number.
_GAPLESS = ("input", "+", "neg", "min", "max", "abs")


@dataclass(frozen=True)
class Value(Law):
    """The one term is the node's value."""

    guarded: bool = False  # a helper whose cases with no value are ruled out further on

    key = "value"
    work = 3
    has_density = False

    @property
    def is_deterministic(self) -> bool:
        return True

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        return self.terms[0].is_whole(inputs)

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        low, high = bounds(self.terms[0], inputs)
        return (np.minimum(low, 0), np.maximum(high, 0)) if self.guarded else (low, high)

    def absorbing(self, part: Law, index: int) -> Law | None:
        return None if self.guarded else part.absorbed_in(self.terms[0], index)

    def faults(self, inputs: Values) -> Iterator[Fault]:
        return iter(()) if self.guarded else super().faults(inputs)

    def _or_zero(self, values: Array) -> Array:
        """Replace each missing value with 0, if it is guarded."""
        return np.where(np.isfinite(values), values, 0.0) if self.guarded else values

    def has_gaps(self, box: Box) -> bool:
        """On whole numbers, `2 * A` has gaps and `A + B` has none."""
        term, inputs = self.terms[0], [box.cells[index] for index in box.smooth]
        countable = all(cells.whole or cells.members is not None for cells in inputs)
        if not (box.sharp and inputs and countable):
            return False
        read = [part for part in term.walk() if part.inputs.intersection(box.smooth)]
        return not (
            all(cells.members is None for cells in inputs)
            and term.is_whole(lambda index: index not in box.cells or box.cells[index].whole)
            and all(part.op in _GAPLESS for part in read)
            and sum(part.op == "input" for part in read) == len(inputs)
        )

    def members(self, box: Box) -> Array | None:
        if not (self.has_gaps(box) and (found := enumerate_box(box))):
            return None
        values = np.unique(self._or_zero(evaluate(self.terms[0], found.inputs)))
        return np.unique(snapped(values[np.isfinite(values)]))

    def atoms(self, box: Box) -> tuple[Array, bool]:
        corners = list(map(self._or_zero, box.at_corners(self.terms[0])))
        least, most = reduce(np.minimum, corners), reduce(np.maximum, corners)
        finite = np.isfinite(least) & np.isfinite(most)
        flat = is_flat(least, most) & finite
        return np.unique(snapped(least[flat])), np.array_equal(flat, finite)

    def table_over(self, box: Box, cells: Cells) -> Table:
        if not (self.has_gaps(box) and (found := enumerate_box(box))):
            corners = list(map(self._or_zero, box.at_corners(self.terms[0])))
            return computed_table(cells.spread(corners))
        values = self._or_zero(evaluate(self.terms[0], found.inputs))
        own = cells.locate(values if cells.whole else snapped(values))
        shares = np.where(np.isfinite(values), found.shares, 0.0)
        places, shares = np.broadcast_arrays(found.boxes * len(cells) + own, shares)
        rows = np.bincount(places.ravel(), shares.ravel(), box.size * len(cells))
        return computed_table(rows.reshape(box.size, len(cells)))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        matches = call("==", self.terms[0], variable(OWN))
        return np.asarray(np.log(evaluate(matches, {**inputs, OWN: observed})))

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        values = self._or_zero(evaluate(self.terms[0], parents))
        return np.broadcast_to(values, uniforms().shape)
