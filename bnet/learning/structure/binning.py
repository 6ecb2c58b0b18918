"""Bins for a column of numbers: of about equal counts, or such as tell most about a target.

A cut is the place, among the column's distinct values, of the first in a bin.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np

from bnet.inference import BLANK
from bnet.support.arrays import Array

_USUAL = 4  # bins, unless a number is asked for
_MOST = 12  # that a target can call for
_TRIED = 64  # cuts, of which the best are then moved to the best value near them


def choose_edges(
    values: Array, weights: Array, count: int | None, classes: Array | None = None
) -> list[float]:
    """In as few digits as keep the same values in each bin, of which none is empty.

    The values are finite, and not all alike. `classes` has the target's state in each row.
    """
    levels, which = np.unique(values, return_inverse=True)
    mass, cuts = np.bincount(which, weights), list[int]()
    if classes is not None and (known := classes != BLANK).any():
        table = np.zeros((len(levels), classes.max() + 1))
        np.add.at(table, (which[known], classes[known]), weights[known])
        cuts = _telling_cuts(table[:, table.any(axis=0)], mass, count or _MOST)
    starts = np.array(_more_cuts(mass, cuts, count or max(_USUAL, len(cuts) + 1)))
    reach = (levels[-1] - levels[0]) / 20
    gaps = [(levels[0] - reach, levels[0]), *zip(levels[starts - 1], levels[starts], strict=True)]
    top = _roundest(
        -levels[-1] - reach, -levels[-1] - reach / 100 * (levels[-1] == levels[starts[-1]])
    )
    return [edge + 0.0 for edge in (*(_roundest(*gap) for gap in gaps), -top)]


def _more_cuts(mass: Array, cuts: Collection[int], count: int) -> list[int]:
    """These, and more for `count` bins in all. Each goes to the stretch with the fullest bins."""
    ends = np.array([0, *sorted(cuts), len(mass)])
    totals, room, shares = np.add.reduceat(mass, ends[:-1]), np.diff(ends), np.ones(len(ends) - 1)
    for _ in range(min(count, len(mass)) - len(shares)):
        fullness = np.where(shares < room, totals / shares, -1)
        shares[len(shares) - 1 - fullness[::-1].argmax()] += 1
    return [
        int(start + cut)
        for (start, end), share in zip(pairwise(ends), shares, strict=True)
        for cut in (0, *_even_cuts(mass[start:end], int(share)))
    ][1:]


def _even_cuts(mass: Array, count: int) -> list[int]:
    """A value that would fill a bin gets one of its own, and the rest share the others."""
    if count == 1 or count >= len(mass):
        return list(range(1, min(count, len(mass))))
    running, cuts = mass.cumsum(), set[int]()
    common = np.flatnonzero(mass * count >= running[-1])
    for level in common[np.argsort(-mass[common], kind="stable")].tolist():
        if len(wider := (cuts | {level, level + 1}) - {0, len(mass)}) < count:
            cuts = wider
    if cuts:
        return _more_cuts(mass, cuts, count)
    if len(common):  # there are two bins, and it lies between other values
        return [int(np.abs(running[:-1] - running[-1] / 2).argmin()) + 1]
    return list(np.searchsorted(running, running[-1] * np.arange(1, count) / count, "right"))


def _telling_cuts(table: Array, mass: Array, most: int) -> list[int]:
    """The cuts that make the target's counts likeliest, after paying to say where each is.

    That is the minimum description length (Boullé, 2006), so noise gets none.
    """
    running = np.vstack([np.zeros(table.shape[1]), table.cumsum(axis=0)])
    ends = np.array([0, *_even_cuts(mass, _TRIED), len(mass)])
    first, last = np.triu_indices(len(ends), 1)
    value = np.full((len(ends), len(ends)), -np.inf)  # of a bin, by its two ends
    value[first, last] = _evidence(running[ends[last]] - running[ends[first]]) - math.log(len(mass))
    best, before = [value[0]], []  # for each number of bins, by where the last ends
    for _ in range(min(most, len(ends) - 1) - 1):
        longer = best[-1][:, None] + value
        best.append(longer.max(axis=0))
        before.append(longer.argmax(axis=0))
    places = [len(ends) - 1]
    for choice in reversed(before[: np.argmax([each[-1] for each in best])]):
        places.insert(0, choice[places[0]])
    cuts = [0]
    for place, following in pairwise(places):
        near = np.arange(max(ends[place - 1], cuts[-1]) + 1, ends[place + 1])
        below, above = running[near] - running[cuts[-1]], running[ends[following]] - running[near]
        cuts.append(int(near[(_evidence(below) + _evidence(above)).argmax()]))
    return cuts[1:]


def _evidence(counts: Array) -> Any:
    """The log-probability of each row's classes, if any shares of them were equally likely."""
    from scipy.special import gammaln

    size = counts.shape[1]
    return gammaln(counts + 1).sum(axis=1) - gammaln(counts.sum(axis=1) + size) + gammaln(size)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    places = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    for digits in range(places, places + 16):
        candidate = float(f"{math.floor(high * 10.0**digits + 1e-9)}e{-digits}")
        if low < candidate <= high:
            return candidate
    return high
