"""The extreme values on which a mean or sd can depend, though they have next to no probability."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bnet.inference.cells.edges.criteria import unsplittable
from bnet.inference.cells.edges.partition import Partition
from bnet.inference.cells.question.discrete import conditionals
from bnet.inference.cells.question.slots import Slots
from bnet.model.domains.cells import Cells
from bnet.model.draws import even_uniforms
from bnet.support.arrays import Array

_DRAWS = 1024  # of each law: enough to meet most combinations of a few parents' extremes
_MAX_VALUE = 1e140  # a larger draw is ignored, so that cells beyond it can still be squared
_FAR = 3  # times the span of a quantity's edges: a nearer value is left to ordinary extension

# The narrowest cells are suspect only if they have this many times more of a mean than they have
# of the probability.
_SUSPECT_RATIO = 1e3
_POLE_RATIO = 1.1  # they are at a pole if the size is still growing there, by this factor at least


def add_far_edges(slots: Slots, partitions: Mapping[int, Partition]) -> bool:
    """Add edges as far out as each quantity goes, however rarely. Return whether any were added.

    An outer cell holds what is beyond it as if it were near. That is harmless to a probability,
    but a mean or sd may owe much to a rare value that is large. So each law is drawn from with
    every state and edge of its parents made equally likely.
    """
    changed = False
    for index, partition in partitions.items():
        slot, uniforms, inputs = partition.slot, even_uniforms(index, _DRAWS), {}
        if not (slot.law and slot.parents):
            continue
        for parent in slot.parents:
            states = slots[parent].states
            values = np.arange(states) if states else partitions[parent].values_at_edges()
            inputs[parent] = values[(uniforms() * len(values)).astype(int)]
        drawn = slot.law.draw(inputs, (), uniforms)
        drawn, (low, high) = drawn[np.abs(drawn) < _MAX_VALUE], partition.edges[[0, -1]]
        far = drawn[np.abs(drawn - drawn.clip(low, high)) > _FAR * (high - low)]
        if len(far):
            changed |= partition.add(np.array([far.min(), far.max()]))
    return changed


def has_pole(cells: Cells, weighted_logs: Array, plain_logs: Array, accuracy: float) -> bool:
    """Whether a mean may be infinite, since much of it comes from cells that cannot be split.

    The arrays are a quantity's `log_joints`, with and without a weight for the size whose mean is
    wanted. At a pole, that size is greater in the narrowest cells than in any other. After a jump
    that is large but finite, it is not.
    """
    narrowest = unsplittable(cells)
    if not narrowest.any():
        return False
    weighted, plain = (np.nan_to_num(conditionals(logs)) for logs in (weighted_logs, plain_logs))
    allowed = max(accuracy, _SUSPECT_RATIO * plain[:, narrowest].sum(axis=1).max())
    sizes = np.nan_to_num(weighted.max(axis=0) / plain.max(axis=0), posinf=0)
    still_grows = sizes[narrowest].max() > _POLE_RATIO * sizes[~narrowest].max(initial=0)
    return bool(still_grows and weighted[:, narrowest].sum(axis=1).max() > allowed)
