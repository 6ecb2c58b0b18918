"""Entering the findings that weigh a variable's own states or cells.

These are intervals, bins, soft evidence, the states of nodes with tables, and exact numbers on a
value. A number or state that is observed through a density is in `likelihoods.py` instead.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bnet.expressions.arrays import snapped
from bnet.expressions.terms import Term
from bnet.inference.cases import BLANK
from bnet.inference.cells.question.reduced import ReducedNetwork
from bnet.inference.cells.question.slots import ROW, Slot, Slots
from bnet.model.domains.cells import Box, Cells
from bnet.model.domains.interval import Interval
from bnet.support.arrays import Array

# An exact number on a value is entered as an interval that reaches this far to each side. It is
# too narrow to matter beside the prior's spread, yet wide enough for its ends to survive rounding.
_SLIVER_OF_SPREAD, _SLIVER_OF_NUMBER = 1e-8, 4e-12


def enter_exact_value(reduced: ReducedNetwork, each: int, known: Term) -> None:
    """Enter the number at which a value is observed. A value has no density to evaluate there.

    The number becomes a sliver: a very narrow interval. If the number is an atom, the sliver holds
    its probability. Otherwise the sliver's probability is divided by its width, to give a density.
    """
    bins, values = reduced.model.node_of[each].bins, _numbers_in(known)
    assert bins
    index = reduced.cell_slot(each)
    slot = reduced.slots[index]
    if slot.whole:
        half_width = np.full(len(values), 0.5)
    else:
        half_width = np.maximum(_SLIVER_OF_SPREAD * bins.spread, _SLIVER_OF_NUMBER * np.abs(values))
        reduced.observed_values[index] = values
    low, high = snapped(values - half_width), snapped(values + half_width)
    slot.breakpoints += [low, high, values]
    slot.observed_points.append(snapped(values))

    def weights(cells: Cells) -> Array:
        if slot.whole:
            return np.where((values % 1 == 0)[:, None], cells.shares(low, high), 0.0)
        widths = np.where(cells.are_atoms(values), 1, high - low)
        return np.asarray(cells.shares(low, high) / widths[:, None])

    _add_weights(reduced.slots, index, weights)


def enter_other_findings(reduced: ReducedNetwork, each: int, has_law: bool) -> None:
    """Enter every finding on a variable, except a number or state that its law accounts for."""
    evidence, batch, node = reduced.evidence, reduced.batch, reduced.model.node_of[each]
    weights = evidence.weights.get(each)
    intervals = [evidence.intervals[each]] if each in evidence.intervals else []
    if node.domain.is_numeric and each in batch.numbers:
        # Each row has a number. An interval that is given for all rows rules out those outside it.
        numbers = _numbers_in(reduced.known[each])
        for low, high, closed, _ in intervals:
            ends = np.array([low, high], dtype=float)
            reduced.log_offsets += np.log(_shares(ends, closed, Cells(numbers, numbers)))
    elif not has_law and (intervals or each in evidence.observed):
        # A table takes its findings as the core does. An asked variable must keep all its states.
        if weights or intervals or each in reduced.asked:
            weights = evidence.as_weights(each)
        else:
            reduced.observed[reduced.state_slots[each]] = evidence.observed[each]
    elif node.bins and has_law and each not in reduced.known:
        # A quantity with cells is kept within each interval that it is known to be in.
        if each in evidence.observed:
            intervals.append(node.bins.of_bin(evidence.observed[each]))
        if node.limits and each not in evidence.forced:
            intervals.append(Interval(*node.limits))
        for low, high, closed, _ in intervals:
            index, ends = reduced.cell_slot(each), snapped(np.array([low, high], dtype=float))
            reduced.slots[index].breakpoints.append(ends)
            _add_weights(reduced.slots, index, partial(_shares, ends, closed))
    if weights:
        reduced.weights[reduced.state_slot(each)] = weights
    if each in batch.codes and not (has_law and each in reduced.known):
        codes = batch.codes[each][:, None]
        allowed = (codes == np.arange(len(node.states))) | (codes == BLANK)
        _add_weights(reduced.slots, reduced.state_slot(each), lambda _: allowed.astype(float))


def _add_weights(slots: Slots, index: int, weights: Callable[[Any], Array]) -> None:
    """Add a likelihood that weighs each state or cell of a slot.

    `weights` takes the slot's cells, or its number of states. It returns an array of shape
    (states,) or (rows, states).
    """

    def likelihood(box: Box) -> Array:
        return np.log(weights(box.axes[index]))

    slots.add(Slot(slots.owner, (ROW, index), 1, likelihood=likelihood))


def _numbers_in(known: Term) -> Array:
    """Return the one number of a constant term, or the number in each row of a lookup by row."""
    return known.array if known.args else np.array([known.value])


def _shares(ends: Array, closed: tuple[bool, bool], cells: Cells) -> Array:
    """Return the share of each cell that lies in an interval."""
    return cells.shares(ends[0], ends[1], closed)
