"""Evidence can lead a law to inputs for which it is undefined, though its prior never does.

An example is a normal whose sd has become negative. Such rows of its table have no probability, and
the answer must not quietly do without them. These checks raise a `ModelError` instead.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np

from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.inference.cells.question.reduced import ReducedNetwork
from bnet.inference.cells.question.slots import Slot
from bnet.model.domains.cells import Box
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal

# The probability that may be lost, as a multiple of the accuracy. It is above 1 since cells on the
# border of where a law is defined always lose a little.
_MAX_LOSS = 10
_ROUNDING_LOSS = 1e-6  # a row that is short of 1 by less is put down to numerical integration


def check_defined_somewhere(reduced: ReducedNetwork, slot: Slot, box: Box) -> None:
    """Raise if the numbers in the evidence leave one of a slot's laws undefined in every cell."""
    if not (reduced.evidence.numbers or reduced.evidence.settings or reduced.batch.numbers):
        return
    cell_axes = tuple([axis for axis, index in enumerate(box.axes) if index in box.cells])
    for law in slot.laws:
        for fault in law.faults(box.points()[0]):
            where = np.broadcast_to(fault.where, box.shape)
            if where.all(axis=cell_axes).any():
                cause = f"with the numbers given, {fault.cause_in(where)}"
                raise reduced.model.mistake(slot.law_owners.get(law, slot.owner), cause)


def check_lost_probability(discrete: DiscreteNetwork, undefined: Mapping[int, Array]) -> None:
    """Raise if the evidence has made probable some cells in which a law is undefined.

    Each table with such cells is filled in, and P(evidence) is compared with and without that.
    `undefined` has a mask of those boxes for each likelihood slot.
    """
    for index, slot in enumerate(discrete.reduced.slots.all):
        if slot.law:
            rows = discrete.nodes[index].table.values
            if not (missing := missing_probability(rows)).max() > _ROUNDING_LOSS:
                continue
            filled = rows + missing / rows.shape[1]
        elif index in undefined and undefined[index].any():
            likelihood = discrete.nodes[index].table.values.reshape(undefined[index].shape)
            filled = _continued(likelihood, undefined[index]).reshape(-1, 1)
        else:
            continue
        # A child is asked about, so that the slot cannot be pruned as having no bearing.
        actual, child = discrete.with_child([index], np.ones((filled.shape[1], 1)))
        mended = actual.with_tables({index: filled})
        log_kept = actual.log_joint([child]) - mended.log_joint([child])
        lost = np.nanmax(-np.expm1(log_kept), initial=0)
        if lost > _MAX_LOSS * discrete.budget.accuracy:
            cause = f"given this evidence, it has no value with probability {decimal(lost, 2)}"
            raise discrete.reduced.model.mistake(_culprit(slot, discrete.box(index)), cause)


def missing_probability(rows: Array) -> Array:
    """Return a column of what each row of a law's table lacks of 1, where the law is undefined."""
    return np.asarray(1 - rows.sum(axis=1, keepdims=True)).clip(0)


def _culprit(slot: Slot, box: Box) -> Node:
    """Return the node to name. A likelihood may join several, of which only some are undefined."""
    for point in box.points():
        for law in slot.observations:
            if any(fault.where.any() for fault in law.faults(point)):
                return slot.law_owners[law]
    return slot.owner


def _continued(likelihood: Array, undefined: Array) -> Array:
    """Fill each undefined box with the largest of the nearest defined values along any axis.

    The first axis is for the rows of the batch, which are kept apart.
    """
    result = likelihood
    for axis in range(1, likelihood.ndim):
        places: Array = np.indices(likelihood.shape, sparse=True)[axis]
        for turned in (np.asarray, partial(np.flip, axis=axis)):  # forwards, and then backwards
            nearest = np.maximum.accumulate(np.where(turned(undefined), 0, places), axis=axis)
            carried = np.take_along_axis(turned(likelihood), nearest, axis)
            result = np.maximum(result, turned(carried))
    return result
