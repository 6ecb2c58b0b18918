"""A quantity that is a function of its parents."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnet.model.arithmetic import Values, evaluate, snapped
from bnet.model.bounds import Bounds, bounds
from bnet.model.cells import Box, Cells, is_flat
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import Fault, Law
from bnet.model.tables import Array, Table, computed_table
from bnet.model.terms import call, variable


@dataclass(frozen=True)
class Value(Law):
    guarded: bool = False  # a step whose cases with no value are ruled out further on

    key = "value"
    work = 3
    has_density = False

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        return self.terms[0].is_whole(inputs)

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        low, high = bounds(self.terms[0], inputs)
        return (min(low, 0), max(high, 0)) if self.guarded else (low, high)

    def absorbing(self, part: Law, index: int) -> Law | None:
        return None if self.guarded else part.absorbed_in(self.terms[0], index)

    def faults(self, inputs: Values) -> Iterator[Fault]:
        return iter(()) if self.guarded else super().faults(inputs)

    def _known(self, values: Array) -> Array:
        return np.where(np.isfinite(values), values, 0.0) if self.guarded else values

    def atoms(self, box: Box) -> tuple[Array, bool]:
        corners = self._known(np.array(box.at_corners(self.terms[0])))
        corners = corners[:, np.isfinite(corners).all(axis=0)]
        flat = is_flat(corners.min(axis=0), corners.max(axis=0))
        return np.unique(snapped(corners.min(axis=0)[flat])), bool(flat.all())

    def table_over(self, box: Box, cells: Cells) -> Table:
        return computed_table(cells.spread(list(map(self._known, box.at_corners(self.terms[0])))))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        return np.asarray(
            np.log(evaluate(call("==", self.terms[0], variable(-1)), {**inputs, -1: observed}))
        )

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        values = self._known(evaluate(self.terms[0], parents))
        return np.broadcast_to(values, uniforms().shape)
