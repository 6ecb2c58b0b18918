"""Which cells can occur at all, by interval arithmetic.

A table is made from a few points in each box, so a 0 in it may only mean that those points missed.
An outline has a 0 only where no point of the box could give anything else. If the evidence is
impossible in the outline, that is a proof. If not, the outline shows which cells to split.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bnet.expressions.arrays import ROUNDING, evaluate
from bnet.expressions.intervals import Bounds
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.slots import Slot
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Kind
from bnet.model.kinds.table import Tabular
from bnet.model.tables import computed_table
from bnet.support.arrays import Array


def outline(discrete: Discrete) -> Discrete:
    """The same model, with some probability for whatever cannot be ruled out."""
    slots = discrete.layout.slots.all
    spans = {index: _spans(cells, slots[index]) for index, cells in discrete.cells.items()}
    kinds: dict[int, Kind] = {}
    for index, slot in enumerate(slots):
        if slot.smooth and (box := discrete.box(index)).smooth:  # any other table is exact
            own = spans.get(index) or (np.arange(slot.states or 0),) * 2
            allowed = _allowed(slot, box, spans, own)
            kinds[index] = Tabular(computed_table(allowed / allowed.shape[-1]))
    return discrete.with_kinds(kinds)


def _allowed(slot: Slot, box: Box, spans: Mapping[int, Bounds], own: Bounds) -> Array:
    """For each box, whether each of the slot's own cells or states may follow from it."""
    point = {index: values[..., None] for index, values in box.points()[0].items()}
    inputs: dict[int, Bounds] = {index: (values, values) for index, values in point.items()}
    for index in box.smooth:
        low, high = (box.along(index, end)[..., None] for end in spans[index])
        inputs[index] = low, high
    allowed = np.ones((*box.shape, len(own[0])), dtype=bool)
    if slot.law:
        allowed &= slot.law.allows(inputs, *own)
    for law, observations in slot.observations.items():
        for term, count in observations:
            seen, unseen = evaluate(term, point), np.asarray(count) == 0
            allowed &= law.allows(inputs, seen, seen) | unseen.reshape(-1, *[1] * len(box.shape))
    return allowed


def _spans(cells: Cells, slot: Slot) -> Bounds:
    """The least and greatest value in each cell. An outer cell stands for all that is beyond it."""
    inside = 2 * ROUNDING * np.abs([cells.low, cells.high]) + 1e-300  # an edge belongs to neither
    inside = np.minimum(0.5 if cells.whole else inside, cells.widths / 2) * np.ones((2, 1))
    low, high = cells.low + inside[0], cells.high - inside[1]
    if cells.widths.any() or slot.smooth:
        low[0], high[-1] = min(low[0], slot.bounds[0]), max(high[-1], slot.bounds[1])
    return low, high
