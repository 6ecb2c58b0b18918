"""Evidence can put a law where it makes no sense, though its prior never does.

Such rows of its table have no probability, and the answer must not quietly do without them.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np

from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.layout import Layout, ancestors
from bnet.inference.cells.slots import Slot
from bnet.model.domains.cells import Box
from bnet.model.kinds.distribution import Distribution
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.tables import computed_table
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

_LOST = 10  # times the accuracy. Cells on the border of where a law holds lose a little.


def check_numbers(layout: Layout, slot: Slot, box: Box) -> None:
    """For a law that fails in all its cells, with the numbers that are given."""
    evidence = layout.evidence
    if not (evidence.numbers or evidence.settings or layout.rows.numbers):
        return
    axes = tuple([axis for axis, index in enumerate(box.axes) if index in box.cells])
    for law in slot.laws:
        for fault in law.faults(box.points()[0]):
            if (where := np.broadcast_to(fault.where, box.shape)).all(axis=axes).any():
                cause = f"with the numbers given, {fault.cause_in(where)}"
                raise layout.model.mistake(slot.owners.get(law, slot.owner), cause)


def check_losses(discrete: Discrete, faulty: Mapping[int, tuple[Box, Array]]) -> None:
    """For a law that fails in some cells, which the evidence has made probable."""
    for index, slot in enumerate(discrete.layout.slots.all):
        if slot.law:
            rows = discrete.nodes[index].table.values
            lost = (1 - rows.sum(axis=1, keepdims=True)).clip(0)
            filled = rows + lost / rows.shape[1] if lost.max() > 1e-6 else None
        elif index in faulty and faulty[index][1].any():
            rows = discrete.nodes[index].table.values
            filled = _continued(rows.reshape(faulty[index][0].shape), faulty[index][1]).reshape(
                -1, 1
            )
        else:
            continue
        if filled is None:
            continue
        kept, child = discrete.with_child([index], np.ones((rows.shape[1], 1)))
        whole = kept.with_kinds({index: Tabular(computed_table(filled))})
        share = np.nanmax(-np.expm1(kept.joint([child]) - whole.joint([child])), initial=0)
        if share > _LOST * discrete.budget.accuracy:
            cause = f"given this evidence, it has no value with probability {decimal(share, 2)}"
            points = faulty[index][0].points() if slot.observations else []
            failing = (
                law
                for p in points
                for law in slot.observations
                for fault in law.faults(p)
                if fault.where.any()
            )
            owner = next((slot.owners[law] for law in failing), slot.owner)
            raise discrete.layout.model.mistake(owner, cause)


def advice(model: Model, variable: int) -> str:
    """To add to the refusal of a summary, if a common slip may be its cause."""
    for each in ancestors(model, [variable], model.parents.__getitem__):
        node = model.owners[each]
        if isinstance(node.kind, Distribution) and "lognormal" in node.kind.families:
            return (
                f"For {quote(node.name)}, note that the arguments of lognormal are the mean and "
                "sd of the logarithm: a median of 200, give or take 15%, is "
                "lognormal(log(200), 0.15)"
            )
    return ""


def _continued(values: Array, faulty: Array) -> Array:
    """A likelihood that goes on into its faulty boxes as it is at their border."""
    result = values
    for axis in range(1, values.ndim):
        places: Array = np.indices(values.shape, sparse=True)[axis]
        for flip in (np.asarray, partial(np.flip, axis=axis)):
            nearest = np.maximum.accumulate(np.where(flip(faulty), 0, places), axis=axis)
            result = np.maximum(result, flip(np.take_along_axis(flip(values), nearest, axis)))
    return result
