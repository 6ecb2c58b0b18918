"""What a network loses when its quantities become tables over their bins.

Two neighbours of a quantity, such as its parent and its child, are linked by its exact value. As
tables they are linked only by its bin, so they lose whatever both tell of its place within the bin.
"""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import quietly, snapped
from bnet.inference.budget import Budget
from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.inference.cells.question.reduction import reduce_network
from bnet.inference.cells.refinement.convergence import LevelAnswer, refine
from bnet.inference.logarithms import normalised
from bnet.model.accuracy import RAREST
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

# The most that one neighbour's probabilities may change by, given another. A numeric one is allowed
# more, since probability that moves to the next bin changes little. The larger allowance also
# serves where the loss is only an upper bound.
_DISCRETE_ALLOWANCE, _NUMERIC_ALLOWANCE = 0.01, 0.05
_MIN_BIN_PROBABILITY = 0.05  # a rarer bin is not tried as a finding, since tails are always coarse
_TOLERANCE = 0.25  # of the loss or its allowance: it is only compared, so it may be rough


class _Loss(NamedTuple):
    """The most by which tables would change a probability of one neighbour, given another."""

    size: float
    given: Node
    asked: Node
    best_edge: float  # the new bin edge that would do most to mend it

    @property
    def excess(self) -> float:
        """Its size, as a multiple of what is allowed."""
        is_numeric = self.given.domain.is_numeric or self.asked.domain.is_numeric
        is_lenient = is_numeric or self.given is self.asked
        return self.size / (_NUMERIC_ALLOWANCE if is_lenient else _DISCRETE_ALLOWANCE)


@quietly
def check_bins(model: Model, budget: Budget) -> None:
    """Raise a `ModelError` that names an edge to add, if any quantity's bins lose too much."""
    for node in model.nodes.values():
        if not (node.domain.is_numeric and node.name in model.quantities):
            continue
        loss = _worst_loss(model, node, budget)
        if loss and loss.excess > 1:
            given = "other nodes" if loss.given is loss.asked else quote(loss.given.name)
            raise model.mistake(
                node,
                f"its bins are too coarse for a format that has only tables: the probabilities of "
                f"{quote(loss.asked.name)} given {given} could be out by {decimal(loss.size, 2)}. "
                f"Give its 'range' an edge at {decimal(loss.best_edge, 4)}, or more bins.",
            )


def _worst_loss(model: Model, node: Node, budget: Budget) -> _Loss | None:
    """Return the loss with the largest excess between any two neighbours of a quantity."""
    assert node.bins
    children = [model.nodes[name] for name in model.graph.children(node.name)]
    children = [child for child in children if child.kind.law]  # a table reads only the bin
    parents = [model.nodes[name] for name in node.parents] if node.kind.law else []
    pairs = [(child, parent) for child in children for parent in parents]
    for one, other in combinations_with_replacement(children, 2):
        if one is not other or one.repeat != node.repeat:  # two nodes, or two copies of one
            pairs.append((one, other))
    # Paired with itself, a discrete node shows the most that it could lose with any other.
    payoffs = [each for each in model.utilities if each.terms and node.name in each.parents]
    if len(children) + len(parents) + len(payoffs) > 1:
        pairs += [(child, child) for child in children if not child.domain.is_numeric]
    if not pairs:
        return None
    pairs += [(asked, given) for given, asked in pairs]

    variables = {each: model.copies[each.name][0] for each in (node, *children, *parents)}
    reduced = reduce_network(Evidence(model), variables.values(), jointly=variables.values())
    own, edges = reduced.cell_slot(variables.pop(node)), snapped(node.bins.bounds)
    reduced.slots[own].breakpoints.append(edges)
    reduced.slots[own].refined = True
    slots = {each: reduced.state_slot(variable) for each, variable in variables.items()}

    def answer(discrete: DiscreteNetwork) -> LevelAnswer[_Loss]:
        cells = discrete.cells[own]
        joint, logs = discrete.log_joints(list(slots.values()), [own])
        masses, bins = normalised(joint)[0], np.searchsorted(edges[1:-1], cells.middles, "right")
        joints = {each: normalised(logs[slot].swapaxes(0, 1))[0] for each, slot in slots.items()}
        residuals = {each: _residuals(part, masses, bins) for each, part in joints.items()}
        losses = []
        for given, asked in pairs:
            # What is lost of two states' joint probability is the covariance of their residuals.
            prior, is_numeric = joints[given].sum(axis=1, keepdims=True), given.domain.is_numeric
            changes = np.abs((residuals[given] * masses) @ residuals[asked].T / prior)
            changes = np.where(prior > (_MIN_BIN_PROBABILITY if is_numeric else RAREST), changes, 0)
            row, column = np.unravel_index(changes.argmax(), changes.shape)
            # The best edge parts the cells where a state's residual turns from one sign to another.
            residual = residuals[asked][column] if is_numeric else residuals[given][row]
            turning_cell = np.abs(np.cumsum(residual * masses)).argmax()
            losses.append(_Loss(changes.max(), given, asked, cells.high[turning_cell]))
        worst = max(losses, key=lambda loss: loss.excess)
        excess = np.array([worst.excess])
        return LevelAnswer(worst, excess, excess.clip(1) * _TOLERANCE)

    return refine(reduced, budget, answer).result


def _residuals(joint: Array, masses: Array, bins: Array) -> Array:
    """Return P(state | cell) - P(state | the cell's bin), of shape (states, cells) as `joint` is.

    `masses` has each cell's probability, and `bins` each cell's bin.
    """
    by_bin = np.array([np.bincount(bins, row) for row in joint]) / np.bincount(bins, masses)
    return np.asarray(np.nan_to_num(joint / masses - by_bin[:, bins]))
