"""Evidence can put a law where it makes no sense, though its prior never does.

Such rows of its table have no probability, and the answer must not quietly do without them.
"""

from __future__ import annotations

import numpy as np

from bnet.errors import ModelError, Problem
from bnet.inference.quantities.discrete import Discrete
from bnet.inference.quantities.layout import Layout
from bnet.inference.quantities.slots import Slot
from bnet.model.cells import Box
from bnet.model.kinds.table import Tabular
from bnet.model.nodes import Node
from bnet.model.tables import computed_table
from bnet.text import decimal

_LOST = 10  # times the accuracy. Cells on the border of where a law holds lose a little.


def mistake_in(layout: Layout, node: Node, cause: str) -> ModelError:
    return ModelError(Problem(cause, node.line, node.name, layout.model.file))


def check_numbers(layout: Layout, slot: Slot, box: Box) -> None:
    """For a law that fails in all its cells, with the numbers that are given."""
    evidence = layout.evidence
    if not (evidence.numbers or evidence.settings or layout.rows.numbers):
        return
    axes = tuple([axis for axis, index in enumerate(box.axes) if index in box.cells])
    for law in [slot.law] if slot.law else slot.observations:
        for where, cause, values in law.faults(box.points()[0]):
            if (where := np.broadcast_to(where, box.shape)).all(axis=axes).any():
                value = decimal(np.broadcast_to(values, box.shape).flat[where.argmax()])
                cause = f"with the numbers given, {cause.replace('{}', value)}"
                raise mistake_in(layout, slot.owner, cause)


def check_losses(discrete: Discrete) -> None:
    """For a law that fails in some cells, which the evidence has made probable."""
    for index, slot in enumerate(discrete.layout.slots.all):
        if not slot.law:
            continue
        rows = discrete.nodes[index].table.values
        lost = 1 - rows.sum(axis=1, keepdims=True)
        if lost.max() < 1e-6:
            continue
        whole = Tabular(computed_table(rows + lost.clip(0) / rows.shape[1]))
        filled, child = discrete.with_kinds({index: whole}).with_child(
            [index], np.ones((rows.shape[1], 1))
        )
        kept, _ = discrete.with_child([index], np.ones((rows.shape[1], 1)))
        share = np.nanmax(-np.expm1(kept.joint([child]) - filled.joint([child])), initial=0)
        if share > _LOST * discrete.budget.accuracy:
            cause = f"given this evidence, it has no value with probability {decimal(share, 2)}"
            raise mistake_in(discrete.layout, slot.owner, cause)
