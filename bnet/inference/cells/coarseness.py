"""What a network loses when its quantities become tables over their bins.

Two nodes beside one quantity are tied by its value. Tables tie them only by its bin, so they lose
whatever both nodes tell of the place within that bin.
"""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import quietly, snapped
from bnet.inference.budget import Budget
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.refine import Reading, refine
from bnet.inference.logarithms import normalised
from bnet.model.accuracy import RAREST
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

# The most that one such node's probabilities may change by, given the other. A numeric one is
# allowed more, since probability that moves to the next bin changes little. The larger allowance
# also serves where the loss is only an upper bound.
_DISCRETE, _NUMERIC = 0.01, 0.05
_COMMON = 0.05  # the least probability of a bin that counts as something given


class _Loss(NamedTuple):
    size: float
    given: Node
    asked: Node
    edge: float  # that would do most to mend it

    @property
    def excess(self) -> float:
        """Its size, as a multiple of what is allowed."""
        is_rough = self.given.bins or self.asked.bins or self.given is self.asked
        return self.size / (_NUMERIC if is_rough else _DISCRETE)


@quietly
def check_bins(model: Model, budget: Budget) -> None:
    """Refuse bins that lose too much, and name an edge to add."""
    for node in model.nodes.values():
        if not (node.bins and node.name in model.quantities):
            continue
        loss = _worst_loss(model, node, budget)
        if loss and loss.excess > 1:
            given = "other nodes" if loss.given is loss.asked else quote(loss.given.name)
            raise model.mistake(
                node,
                f"its bins are too coarse for a format that has only tables: the probabilities of "
                f"{quote(loss.asked.name)} given {given} could be out by "
                f"{decimal(loss.size, 2)}. Give its 'range' an edge at {decimal(loss.edge, 4)}, "
                "or more bins.",
            )


def _worst_loss(model: Model, node: Node, budget: Budget) -> _Loss | None:
    assert node.bins
    below = [
        model.nodes[name] for name in model.graph.children(node.name) if model.nodes[name].kind.law
    ]
    above = [model.nodes[name] for name in node.parents if node.kind.law]
    pairs = [(child, parent) for child in below for parent in above]
    pairs += [
        (a, b)
        for a, b in combinations_with_replacement(below, 2)
        if a is not b or a.repeat != node.repeat
    ]
    # Paired with itself, a discrete node shows the most that it could lose with any other.
    paid = [each for each in model.utilities if each.terms and node.name in each.parents]
    if len(below) + len(above) + len(paid) > 1:
        pairs += [(child, child) for child in below if not child.bins]
    if not pairs:
        return None
    variables = {each: model.copies[each.name][0] for each in (node, *below, *above)}
    layout = Layout(Evidence(model), variables.values(), tied=variables.values())
    own, edges = layout.cells(variables.pop(node)), snapped(node.bins.bounds)
    layout.slots.all[own].marks.append(edges)
    layout.slots.all[own].refined = True
    slots = {each: layout.state(variable) for each, variable in variables.items()}

    def read(discrete: Discrete) -> Reading[_Loss]:
        cells = discrete.cells[own]
        joint, found = discrete.each(list(slots.values()), [own])
        masses, bins = normalised(joint)[0], np.searchsorted(edges[1:-1], cells.middles, "right")
        joints = {each: normalised(found[slot].swapaxes(0, 1))[0] for each, slot in slots.items()}
        hidden = {each: _within_bins(part, masses, bins) for each, part in joints.items()}
        losses = []
        for given, asked in (*pairs, *(pair[::-1] for pair in pairs)):
            chances = joints[given].sum(axis=1, keepdims=True)
            changes = (hidden[given] * masses) @ hidden[asked].T / chances
            changes = np.where(chances > (_COMMON if given.bins else RAREST), np.abs(changes), 0)
            state, other = np.unravel_index(changes.argmax(), changes.shape)
            telling = hidden[asked][other] if given.bins else hidden[given][state]
            parted = np.abs(np.cumsum(telling * masses)).argmax()
            losses.append(_Loss(changes.max(), given, asked, cells.high[parted]))
        worst = max(losses, key=lambda loss: loss.excess)
        return Reading(worst, np.array([worst.excess]), np.array([max(worst.excess, 1) / 4]))

    return refine(layout, budget, read).result


def _within_bins(joint: Array, masses: Array, bins: Array) -> Array:
    """For each state and cell: its probability given that cell, less that given the cell's bin."""
    by_bin = np.array([np.bincount(bins, row) for row in joint]) / np.bincount(bins, masses)
    return np.asarray(np.nan_to_num(joint / masses - by_bin[:, bins]))
