"""Bins for a column of numbers: of about equal counts, or those that tell most about a target.

The column's distinct values, in order, are its levels, and `mass` has the weight of the rows at
each. A cut is the index of the first level in a bin.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from bnet.errors import DataError
from bnet.inference import BLANK
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

IN_PERCENT = {"to": "inf%"}  # the range of a normal whose column has %. It says that 50% is 0.5.

_DEFAULT_BINS = 4  # more bins keep more detail, but leave fewer cases for each table row
_MAX_AUTOMATIC_BINS = 12  # that a target can call for, when no number is given
_TAIL = 0.025  # of a 95% interval. Pieces end where it does, and a value that could fill it is one.
_COARSE_BINS = 64  # only their edges are tried as cuts at first, since that search is quadratic


def choose_edges(
    values: Array, weights: Array, count: int | None, classes: Array | None = None
) -> list[float]:
    """Return the edges of bins that are not empty, in as few digits as keep their contents.

    The values must be finite, and not all alike. `count` is the number of bins, or None to choose
    it. `classes` has the target's state in each row.
    """
    (levels, mass), cuts = _levels(values, weights), list[int]()
    if classes is not None and (known := classes != BLANK).any():
        table = np.zeros((len(levels), classes.max() + 1))
        np.add.at(table, (levels.searchsorted(values[known]), classes[known]), weights[known])
        cuts = _supervised_cuts(table[:, table.any(axis=0)], mass, count or _MAX_AUTOMATIC_BINS)
    starts = np.array(_more_cuts(mass, cuts, count or max(_DEFAULT_BINS, len(cuts) + 1)))
    margin = (levels[-1] - levels[0]) / 20  # the outer edges may be rounded outward by this much
    gaps = [(levels[0] - margin, levels[0]), *zip(levels[starts - 1], levels[starts], strict=True)]
    # A last bin that holds one level must end above it, as it may begin there.
    clearance = margin / 100 if starts[-1] == len(levels) - 1 else 0.0
    top = -_roundest(-levels[-1] - margin, -levels[-1] - clearance)  # negated, to round upward
    edges = [*(_roundest(low, high) for low, high in gaps), top]
    return [edge + 0.0 for edge in edges]  # which turns -0.0 into 0.0


def range_of(
    column: pd.Series[Any], edges: list[float], percent: bool, values: Array, weights: Array
) -> dict[str, Any]:
    """Return the `range` of a column's bins. Its edges have a %, if the column was typed so."""
    if percent and column.max() <= 1 < edges[1]:
        raise DataError(
            f"the column {quote(column.name)} holds percentages, so 50% is 0.5: give the edges of "
            "its bins as such"
        )
    scale, unit = (100, "%") if percent else (1, "")
    typed = [decimal(edge * scale, 15) + (unit if np.isfinite(edge) else "") for edge in edges]
    found, kept = {"edges": typed, "outside": "nearest"}, np.isfinite(values) & (weights > 0)
    if np.isinf(edges).any():
        return found
    bounds = [float(Fraction(edge.removesuffix("%")) / scale) for edge in typed]  # as they are read
    pieces = sorted(_pieces(values[kept].clip(bounds[0], bounds[-1]), weights[kept], bounds))
    return found | {"pieces": [[low, high, decimal(cases, 7)] for low, high, cases in pieces]}


def _pieces(values: Array, weights: Array, edges: list[float]) -> Iterator[tuple[float, ...]]:
    """Yield the ends and the weight of uniform pieces that have each bin's mean.

    A common value is a piece. Each run of others is split near its mean, and weighted to keep that.
    """
    levels, mass = _levels(values, weights)
    bins = np.searchsorted(edges[1:-1], levels, "right")
    yield from ((edges[i], edges[i + 1], 1) for i in np.setdiff1d(range(len(edges) - 1), bins))
    common = mass >= max(2, _TAIL * mass.sum())
    parts = bins + np.searchsorted([_TAIL, 1 - _TAIL], mass.cumsum() / mass.sum())
    cuts = np.flatnonzero((np.diff(parts) > 0) | common[1:] | common[:-1]) + 1
    for run, own in zip(np.split(levels, cuts), np.split(mass, cuts), strict=True):
        low, high, mean = run[0], run[-1], run @ own / own.sum()
        if low < mean < high:
            split = _roundest(mean - min(mean - low, high - mean) / 10, mean)
            lower = (split - mean + high - mean) / (high - low)
            yield from ((low, split, own.sum() * lower), (split, high, own.sum() * (1 - lower)))
        else:
            yield low, high, own.sum()


def _levels(values: Array, weights: Array) -> tuple[Array, Array]:
    """Return the distinct values, and the weight of each."""
    if (weights == 1).all():  # counting is several times quicker
        levels, counts = np.unique(values, return_counts=True)
        return levels, counts.astype(float)
    levels, which = np.unique(values, return_inverse=True)
    return levels, np.bincount(which, weights)


def _more_cuts(mass: Array, cuts: Collection[int], count: int) -> list[int]:
    """Add to the cuts until there are `count` bins.

    Each new bin goes to the stretch between two given cuts that has the most mass per bin.
    """
    ends = np.array([0, *sorted(cuts), len(mass)])
    totals, room, bins = np.add.reduceat(mass, ends[:-1]), np.diff(ends), np.ones(len(ends) - 1)
    for _ in range(min(count, len(mass)) - len(bins)):
        fullness = np.where(bins < room, totals / bins, -1)
        bins[np.flatnonzero(fullness == fullness.max())[-1]] += 1  # the last, if there is a tie
    found = []
    for (start, end), own in zip(pairwise(ends), bins, strict=True):
        found += [int(start + cut) for cut in (0, *_even_cuts(mass[start:end], int(own)))]
    return found[1:]  # the start of the first bin is not a cut


def _even_cuts(mass: Array, count: int) -> list[int]:
    """Cut into bins of about equal mass. A level that would fill a bin gets one of its own."""
    if count == 1 or count >= len(mass):
        return list(range(1, min(count, len(mass))))
    running, cuts = mass.cumsum(), set[int]()
    common = np.flatnonzero(mass * count >= running[-1])
    for level in common[np.argsort(-mass[common], kind="stable")].tolist():
        if len(wider := (cuts | {level, level + 1}) - {0, len(mass)}) < count:
            cuts = wider
    if cuts:
        return _more_cuts(mass, cuts, count)
    if len(common):  # there are only two bins, and a common level lies between others
        return [int(np.abs(running[:-1] - running[-1] / 2).argmin()) + 1]
    return list(np.searchsorted(running, running[-1] * np.arange(1, count) / count, "right"))


def _supervised_cuts(table: Array, mass: Array, most: int) -> list[int]:
    """Return the cuts that make the target's counts likeliest, after paying to say where each is.

    That is the minimum description length (Boullé, 2006), so noise gets no cuts. `table` has the
    counts by level and class. Dynamic programming finds the best cuts on a coarse grid, for up to
    `most` bins, and each is then moved to the best level near it.
    """
    running = np.vstack([np.zeros(table.shape[1]), table.cumsum(axis=0)])
    ends = np.array([0, *_even_cuts(mass, _COARSE_BINS), len(mass)])
    first, last = np.triu_indices(len(ends), 1)
    value = np.full((len(ends), len(ends)), -np.inf)  # the score of a bin, by its two ends
    in_bin = running[ends[last]] - running[ends[first]]
    value[first, last] = _log_marginal(in_bin) - math.log(len(mass))
    best, before = [value[0]], []  # for each number of bins, by where the last ends
    for _ in range(min(most, len(ends) - 1) - 1):
        longer = best[-1][:, None] + value
        best.append(longer.max(axis=0))
        before.append(longer.argmax(axis=0))
    # Trace back from the last end, with the number of bins that scored best.
    places = [len(ends) - 1]
    for choice in reversed(before[: np.argmax([each[-1] for each in best])]):
        places.insert(0, choice[places[0]])
    # Move each cut to the best level between its neighbours on the grid.
    cuts = [0]
    for place, following in pairwise(places):
        near = np.arange(max(ends[place - 1], cuts[-1]) + 1, ends[place + 1])
        below, above = running[near] - running[cuts[-1]], running[ends[following]] - running[near]
        cuts.append(int(near[(_log_marginal(below) + _log_marginal(above)).argmax()]))
    return cuts[1:]


def _log_marginal(counts: Array) -> Any:
    """Return the log-probability of each row's classes, under a uniform prior on their shares."""
    from scipy.special import gammaln

    size = counts.shape[1]
    return gammaln(counts + 1).sum(axis=1) - gammaln(counts.sum(axis=1) + size) + gammaln(size)


def _roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low` and at most `high`."""
    places = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    for digits in range(places, places + 16):
        candidate = float(f"{math.floor(high * 10.0**digits + 1e-9)}e{-digits}")
        if low < candidate <= high:
            return candidate
    return high
