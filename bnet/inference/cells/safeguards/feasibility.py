"""Which cells can occur at all, by interval arithmetic.

A table is made from a few points in each box, so a 0 in it may only mean that those points missed.
The relaxed network has a 0 only where no point of the box could give anything else. If the evidence
is impossible there, that is a proof. If not, the relaxed network shows which cells to split.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bnet.expressions.arrays import ROUNDING, evaluate
from bnet.expressions.intervals import Bounds
from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.inference.cells.question.slots import Slot
from bnet.model.domains.cells import Box, Cells
from bnet.support.arrays import Array

_TINY = 1e-300  # a step inside from an edge at 0, where a relative step would be none


def relaxed(discrete: DiscreteNetwork) -> DiscreteNetwork:
    """Return the same network, with some probability for whatever cannot be ruled out."""
    slots = discrete.reduced.slots
    ranges = {index: _ranges(cells, slots[index]) for index, cells in discrete.cells.items()}
    tables = {}
    for index, slot in enumerate(slots.all):
        if slot.smooth and (box := discrete.box(index)).smooth:  # any other table is exact
            states = np.arange(slot.states or 0)
            allowed = _allowed(slot, box, ranges, ranges.get(index, (states, states)))
            tables[index] = allowed / allowed.shape[-1]
    return discrete.with_tables(tables)


def _allowed(slot: Slot, box: Box, ranges: Mapping[int, Bounds], own: Bounds) -> Array:
    """Return whether each of a slot's cells or states may follow from each box of its parents.

    `own` has the bounds of those cells or states, and they are the last axis of the result.
    """
    point = {index: values[..., None] for index, values in box.points()[0].items()}
    inputs: dict[int, Bounds] = {index: (values, values) for index, values in point.items()}
    for index in box.smooth:
        low, high = (box.along(index, end)[..., None] for end in ranges[index])
        inputs[index] = low, high
    allowed = np.ones((*box.shape, len(own[0])), dtype=bool)
    if slot.law:
        allowed &= slot.law.allows(inputs, *own)
    for law, observations in slot.observations.items():
        for term, count in observations:
            value = evaluate(term, point)
            is_absent = (np.asarray(count) == 0).reshape(-1, *[1] * len(box.shape))  # by row
            allowed &= law.allows(inputs, value, value) | is_absent
    return allowed


def _ranges(cells: Cells, slot: Slot) -> Bounds:
    """Return the least and greatest value in each cell. An edge belongs to neither of its cells."""
    edges = np.array([cells.low, cells.high])
    to_nearest_value = np.where(cells.whole, 0.5, 2 * ROUNDING * np.abs(edges) + _TINY)
    above_low, below_high = np.minimum(to_nearest_value, cells.widths / 2)
    low, high = cells.low + above_low, cells.high - below_high
    if cells.widths.any() or slot.smooth:  # the outer cells stand for all that is beyond them
        low[0], high[-1] = min(low[0], slot.bounds[0]), max(high[-1], slot.bounds[1])
    return low, high
