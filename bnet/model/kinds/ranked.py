"""Ranked nodes (Fenton, Neil and Caballero, 2007): a table from a few weights and one sd.

Each node's states are equal parts of 0 to 1. The node is normal around a weighted combination of
its parents, each uniform within its part, and is truncated to 0 to 1.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from bnet.errors import mistake
from bnet.model.tables import Table, derived_table
from bnet.support.arrays import Array

COMBINATIONS = ("mean", "min", "max")

_GRID = 10_800  # values of the combination. Most numbers of states divide it.
# The limits on the quadrature for a minimum or maximum, which bound its time and its memory.
_MAX_WORK = 2_000_000_000  # points in all the rows, times the parents
_MAX_POINTS = 2_000_000  # points in one row
_AGREEMENT = 7e-4  # it is done when two rules in a row differ by no more than this


def ranked_table(
    states: int, sizes: Sequence[int], weights: Sequence[float], sd: float, combine: str
) -> Table:
    """Return the table of a ranked node that has this many states.

    `sizes` and `weights` have an entry for each parent. A negative weight reverses its scale.
    """
    by_mean = _rows_by_mean(states, sd)
    # Where the part of 0 to 1 for each state of each parent starts.
    starts = [
        np.arange(size)[:: 1 if weight > 0 else -1] / size
        for size, weight in zip(sizes, weights, strict=True)
    ]
    strengths = np.abs(weights)
    if combine == "mean":
        rows = _mean(by_mean, starts, strengths / strengths.sum())
    else:
        rows = _extreme(by_mean, starts, strengths, np.minimum if combine == "min" else np.maximum)
    return derived_table(rows / rows.sum(axis=1, keepdims=True))


def _rows_by_mean(states: int, sd: float) -> Array:
    """Return the states' probabilities for each mean of the normal, on a fine grid."""
    means = (np.arange(_GRID)[:, None] + 0.5) / _GRID
    scores = (np.linspace(0, 1, states + 1) - means) / (sd * math.sqrt(2))
    tails = np.vectorize(math.erfc)(np.abs(scores)) / 2
    masses = np.abs(np.diff(tails))
    holds_mean = (scores[:, :-1] < 0) & (scores[:, 1:] >= 0)
    masses[holds_mean] = (1 - tails[:, :-1] - tails[:, 1:])[holds_mean]
    return np.asarray(masses / masses.sum(axis=1, keepdims=True))


def _mean(by_mean: Array, starts: Sequence[Array], shares: Array) -> Array:
    """Return the rows for a weighted mean of the parents.

    Where the parents lie within their parts adds the same sum of uniform terms in every row, so its
    distribution is found once, by convolution.
    """
    offsets = np.ones(1)
    for start, share in zip(starts, shares, strict=True):
        width = share / len(start) * _GRID
        edges = np.arange(-0.5, width + 1).clip(0, width)
        offsets = np.convolve(offsets, np.diff(edges) / width)
    least = reduce(np.add.outer, [s * share for s, share in zip(starts, shares, strict=True)])
    padded = np.pad(by_mean, ((1, len(offsets) + 1), (0, 0)), "edge")
    places = (np.arange(len(padded) - len(offsets) + 1) - 0.5) / _GRID
    columns = (np.correlate(column, offsets) for column in padded.T)
    return np.stack([np.interp(least.ravel(), places, column) for column in columns], axis=1)


def _extreme(by_mean: Array, starts: Sequence[Array], weights: Array, pick: np.ufunc) -> Array:
    """Return the rows for a weighted minimum or maximum of the parents.

    It integrates over the parents by Gauss's rule, with more points until two rules agree.
    """
    count, before = len(starts), None
    corners = np.stack(np.meshgrid(*starts, indexing="ij"), axis=-1).reshape(-1, count)
    # Each parent in turn has its weight, while the others have 1.
    forms = (np.diag(weights - 1) + 1) / (weights + count - 1)
    for points in (3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211, 316):  # each half as many again
        if len(corners) * points**count * count > _MAX_WORK or points**count > _MAX_POINTS:
            break
        nodes, shares = np.polynomial.legendre.leggauss(points)
        within = np.meshgrid(*[(nodes + 1) / 2 / len(start) for start in starts], indexing="ij")
        offsets = forms.T @ np.reshape(within, (count, -1))
        mass = reduce(np.multiply.outer, [shares / 2] * count).ravel()
        rows = np.empty((len(corners), by_mean.shape[1]))
        for row, corner in zip(rows, corners @ forms, strict=True):
            places = (pick.reduce(offsets + corner[:, None]) * _GRID).astype(np.intp)
            row[:] = mass @ by_mean[places]
        if before is not None and np.abs(rows - before).max() <= _AGREEMENT:
            return rows
        before = rows
    raise mistake(
        "the table cannot be worked out accurately for so many parents with so small an sd: "
        "combine some of them in a ranked node of their own"
    )
