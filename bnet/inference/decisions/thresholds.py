"""The values of a quantity at which a decision that knows it changes its choice.

Induction gives the best option in each of the quantity's cells. Where two neighbouring cells
differ, the threshold is put where the two options' expected utilities cross.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnet.inference.decisions.induction import TIE, best
from bnet.model.domains.cells import Cells
from bnet.support.arrays import Array

_NEGLIGIBLE = 1e-13  # of a case's probability: a rarer cell's utilities are mostly rounding
_CELL_TIE = 1e3 * TIE  # options this close are tied, since a cell's tables add their own rounding
_JUMP_RATIO = 8  # a slope this many times those beside it is a jump, which is at a cell's edge


class Threshold(NamedTuple):
    """A value at which the choice changes. Thresholds sort in the order in which they are met."""

    value: float
    belongs_below: bool  # whether the value itself gets the choice that is made below it


LOWEST, HIGHEST = Threshold(-np.inf, False), Threshold(np.inf, True)  # the ends of every policy


class ThresholdPolicy(NamedTuple):
    """The choice at each value of a quantity, in one case of whatever else the decision knows."""

    thresholds: list[Threshold]
    choices: list[int]  # below the first threshold, between each two, and above the last

    def choices_between(self, finer: list[Threshold]) -> list[int]:
        """Return the choices for a longer list of thresholds, which includes this policy's."""
        ends = [*finer, HIGHEST]
        return [self.choices[len([own for own in self.thresholds if own < end])] for end in ends]

    def option_shares(self, cells: Cells, chances: Array, options: int) -> Array:
        """Return the probability that each option is chosen, given each cell's probability."""
        below = [
            cells.shares(np.array(-np.inf), np.array(value), (True, closed)) @ chances
            for value, closed in self.thresholds
        ]
        masses = np.diff([0, *below, chances.sum()])
        return np.asarray(np.bincount(self.choices, masses, options) / (chances.sum() or 1))


def find_policy(cells: Cells, chances: Array, utilities: Array, sizes: Array) -> ThresholdPolicy:
    """Return the best policy in one case, from the arrays of an `Outlook` for that case.

    `chances` has each cell's probability. `utilities` and `sizes` have the shape (cells, options),
    and are weighted by it.
    """
    likely = np.flatnonzero(chances > _NEGLIGIBLE * chances.sum())
    if not len(likely):
        return ThresholdPolicy([], [0])
    means, sizes = (each[likely] / chances[likely, None] for each in (utilities, sizes))
    choices = best(means, sizes, _CELL_TIE).tolist()
    policy = ThresholdPolicy([], choices[:1])
    for place, (before, after) in enumerate(pairwise(choices)):
        if before != after:
            near = slice(max(place - 1, 0), place + 3)  # the two cells, and one more on each side
            lead = means[near, before] - means[near, after]
            lead = np.where(np.abs(lead) > _CELL_TIE * sizes[near].max(axis=1), lead, 0)
            policy.thresholds.append(_crossing(cells, likely[near], lead, place - near.start))
            policy.choices.append(after)
    return policy


def _crossing(cells: Cells, near: Array, lead: Array, place: int) -> Threshold:
    """Return where one option's lead over the next passes 0.

    `near` lists a few cells, and `lead` has the lead in each. It passes 0 just after `near[place]`.
    """
    low, high = near[place : place + 2]
    if cells.single[low]:
        return Threshold(float(cells.middles[low]), belongs_below=True)
    if cells.single[high]:
        return Threshold(float(cells.middles[high]), belongs_below=False)
    slopes = np.abs(np.diff(lead) / np.diff(cells.middles[near]))
    is_gradual = slopes[place] <= _JUMP_RATIO * np.delete(slopes, place).max(initial=0)
    if lead[place] > 0 > lead[place + 1] and is_gradual:
        value = cells.middles[low] + lead[place] / slopes[place]
    else:
        value = (cells.high[low] + cells.low[high]) / 2
    return Threshold(float(np.floor(value) + 0.5 if cells.whole else value), belongs_below=False)
