"""The values of a quantity at which a decision that knows it changes its choice."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnet.inference.decisions.induction import TIE, best
from bnet.model.domains.cells import Cells
from bnet.support.arrays import Array

_NEGLIGIBLE = 1e-13  # of a case's probability, in a cell that is not looked at
_JUMP = 8  # times the slopes beside it, past which a change is taken to happen at an edge

Cut = tuple[float, bool]  # a value, and whether the piece below the cut holds it


class Pieces(NamedTuple):
    """The policy in one case of what else the decision knows."""

    cuts: list[Cut]
    choices: list[int]  # one more than the cuts

    def at(self, cuts: list[Cut]) -> list[int]:
        """The choices between finer cuts."""
        return [
            self.choices[sum(own < cut for own in self.cuts)] for cut in [*cuts, (np.inf, True)]
        ]


def pieces(cells: Cells, chances: Array, utilities: Array, sizes: Array) -> Pieces:
    """From each cell's probability, and each option's utility and size, weighted by that."""
    held = np.flatnonzero(chances > _NEGLIGIBLE * chances.sum())
    if not len(held):
        return Pieces([], [0])
    means, sizes = (each[held] / chances[held, None] for each in (utilities, sizes))
    choices = best(means, sizes, 1e3 * TIE).tolist()
    found = Pieces([], choices[:1])
    for place, (one, other) in enumerate(pairwise(choices)):
        if one != other:
            near = slice(max(place - 1, 0), place + 3)
            lead = means[near, one] - means[near, other]
            lead = np.where(np.abs(lead) > 1e3 * TIE * sizes[near].max(axis=1), lead, 0)
            found.cuts.append(_cut(cells, held[near], lead, place - near.start))
            found.choices.append(other)
    return found


def _cut(cells: Cells, near: Array, lead: Array, place: int) -> Cut:
    """Where one option's lead over the next passes 0, after this place among some cells."""
    low, high = near[place : place + 2]
    slopes = np.abs(np.diff(lead) / np.diff(cells.middles[near]))
    beside = np.delete(slopes, place).max(initial=0)
    if cells.single[low]:
        return float(cells.middles[low]), True
    if cells.single[high]:
        return float(cells.middles[high]), False
    above, below = lead[place : place + 2]
    value = (cells.high[low] + cells.low[high]) / 2
    if above > 0 > below and slopes[place] <= _JUMP * beside:
        value = cells.middles[low] + above / slopes[place]
    return float(np.floor(value) + 0.5 if cells.whole else value), False


def shares(found: Pieces, cells: Cells, chances: Array, options: int) -> Array:
    """The probability of each option, in a case with these probabilities of its cells."""
    below = [cells.shares(-np.inf, value, (True, held)) @ chances for value, held in found.cuts]  # type: ignore[arg-type]
    masses = np.diff([0, *below, chances.sum()])
    return np.asarray(np.bincount(found.choices, masses, options) / (chances.sum() or 1))
