"""Events such that the cells must be fine given each of them, as well as given the evidence.

The posterior alone would give next to no cells to the tail that explains a rare state, or to the
far values that decide an sd. So a task names such events, and each is treated as one more finding
in turn.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import snapped
from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.model.accuracy import RAREST, RELATIVE
from bnet.model.domains.histogram import Histogram
from bnet.support.arrays import Array

# The share of the posterior's resolution that an event gets. Its figure is held to a looser,
# relative tolerance, so it needs fewer cells. A mean leans on the tails, and so gets a few more.
_EVENT_RESOLUTION, _MEAN_RESOLUTION = 0.5, 0.6
# A state that is far rarer than any promise gets only enough cells to show that it is.
_NEGLIGIBLE, _NEGLIGIBLE_RESOLUTION = RAREST / 1000, 0.1

_MAX_SEPARATE_STATES = 12  # more rare states are grouped, since each event adds to the work
_LAST_GROUP = 1e-13  # the states on one side that are rarer than this are all one group


class ConditioningEvents(NamedTuple):
    """Some events, each given as a likelihood for the states or cells of the same slots."""

    slots: Sequence[int]
    likelihoods: Array  # an axis for each of the slots, and a last one for the events
    # A share of the posterior's resolution: one for all, or an array of shape (rows, events).
    resolution: Array | float = _EVENT_RESOLUTION
    in_logs: bool = False  # whether some are too rare for floating point
    is_mean: bool = False  # whether the likelihoods are sizes, whose mean must be finite

    @classmethod
    def of_means(cls, slot: int, sizes: Array) -> ConditioningEvents:
        """Return the events that decide the mean of each column of `sizes`, over a slot."""
        return cls([slot], sizes, _MEAN_RESOLUTION, is_mean=True)


def rare_state_events(
    discrete: DiscreteNetwork, slots: Sequence[int], posterior: Array, however_rare: bool
) -> Iterator[ConditioningEvents]:
    """Yield an event for each rare state of some slots together, if they have any.

    `posterior` has the shape (rows, *sizes of the slots). A state is rare if its relative tolerance
    is tighter than the accuracy. With `however_rare`, even one that underflows to 0 gets its cells.
    """
    for axis, slot in enumerate(slots, 1):
        if bins := discrete.reduced.reported_bins.get(slot):  # a cell is as rare as its bin
            cells = discrete.cells[slot]
            by_bin = cells.rebin(posterior, snapped(bins.bounds), axis)
            posterior = by_bin.take(bins.cells.locate(cells.typical), axis)
    flat = posterior.reshape(len(posterior), -1)
    least, is_possible = np.nanmin(flat, axis=0), np.nanmax(flat, axis=0) > 0
    rare = np.flatnonzero((least < 1 / RELATIVE) & (is_possible | however_rare))
    if not len(rare):
        return
    groups = rare
    if len(rare) > _MAX_SEPARATE_STATES:  # by order of magnitude, on each side of the likeliest
        sides = np.where(rare < least.argmax(), -1, 1)
        groups = np.floor(np.log10(least[rare].clip(_LAST_GROUP))) * sides
    _, event_of = np.unique(groups, return_inverse=True)
    indicators = np.zeros((len(least), event_of.max() + 1))
    indicators[rare, event_of] = 1
    largest = np.zeros((len(flat), indicators.shape[1]))  # of any state, by row and event
    np.maximum.at(largest.T, event_of, flat[:, rare].T)
    is_negligible = (largest < _NEGLIGIBLE) & (not however_rare)
    resolution = np.where(is_negligible, _NEGLIGIBLE_RESOLUTION, _EVENT_RESOLUTION)
    likelihoods = indicators.reshape(*posterior.shape[1:], -1)
    yield ConditioningEvents(slots, likelihoods, resolution, in_logs=however_rare)


def summary_events(slot: int, shape: Histogram, level: float) -> ConditioningEvents:
    """Return the weights that decide a summary: the squared deviation, and each of the two tails.

    `shape` is the quantity's posterior, and the tails lie outside its central interval of `level`.
    """
    cells, (mean, _, lower, _, upper) = shape.cells, shape.summary(level)
    squares = (cells.middles - mean) ** 2 + cells.variances
    tails = cells.shares(np.array([-np.inf, upper]), np.array([lower, np.inf]))
    return ConditioningEvents.of_means(slot, np.vstack([squares / (squares.max() or 1), tails]).T)
