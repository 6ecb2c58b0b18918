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
_WORK = 2_000_000_000  # points in all the rows, for a minimum or maximum
_AT_ONCE = 2_000_000  # points in one row
_ERROR = 7e-4  # between two rules


def ranked_table(
    states: int, sizes: Sequence[int], weights: Sequence[float], sd: float, combine: str
) -> Table:
    """`sizes` and `weights` are by parent. A negative weight turns that parent's scale round."""
    given = _given_combination(states, sd)
    starts = [
        np.arange(size)[:: 1 if weight > 0 else -1] / size
        for size, weight in zip(sizes, weights, strict=True)
    ]
    strengths = np.abs(weights)
    if combine == "mean":
        rows = _mean(given, starts, strengths / strengths.sum())
    else:
        rows = _extreme(given, starts, strengths, np.minimum if combine == "min" else np.maximum)
    return derived_table(rows / rows.sum(axis=1, keepdims=True))


def _given_combination(states: int, sd: float) -> Array:
    """Each state's probability, at the middle of each part of a fine grid."""
    means = (np.arange(_GRID)[:, None] + 0.5) / _GRID
    scores = (np.linspace(0, 1, states + 1) - means) / (sd * math.sqrt(2))
    tails = np.vectorize(math.erfc)(np.abs(scores)) / 2
    masses = np.abs(np.diff(tails))
    holding = (scores[:, :-1] < 0) & (scores[:, 1:] >= 0)
    masses[holding] = (1 - tails[:, :-1] - tails[:, 1:])[holding]
    return np.asarray(masses / masses.sum(axis=1, keepdims=True))


def _mean(given: Array, starts: Sequence[Array], shares: Array) -> Array:
    """Where a parent lies within its part adds the same uniform term in every row."""
    offsets = np.ones(1)
    for start, share in zip(starts, shares, strict=True):
        width = share / len(start) * _GRID
        edges = np.arange(-0.5, width + 1).clip(0, width)
        offsets = np.convolve(offsets, np.diff(edges) / width)
    least = reduce(np.add.outer, [s * share for s, share in zip(starts, shares, strict=True)])
    padded = np.pad(given, ((1, len(offsets) + 1), (0, 0)), "edge")
    places = (np.arange(len(padded) - len(offsets) + 1) - 0.5) / _GRID
    columns = (np.correlate(column, offsets) for column in padded.T)
    return np.stack([np.interp(least.ravel(), places, column) for column in columns], axis=1)


def _extreme(given: Array, starts: Sequence[Array], weights: Array, pick: np.ufunc) -> Array:
    """By Gauss's rule in every parent, with more points until two rules agree."""
    count, before = len(starts), None
    corners = np.stack(np.meshgrid(*starts, indexing="ij"), axis=-1).reshape(-1, count)
    # Each parent in turn has its weight, while the others have 1.
    forms = (np.diag(weights - 1) + 1) / (weights + count - 1)
    for points in (3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211, 316):
        if len(corners) * points**count * count > _WORK or points**count > _AT_ONCE:
            break
        nodes, shares = np.polynomial.legendre.leggauss(points)
        within = np.meshgrid(*[(nodes + 1) / 2 / len(start) for start in starts], indexing="ij")
        offsets = forms.T @ np.reshape(within, (count, -1))
        mass = reduce(np.multiply.outer, [shares / 2] * count).ravel()
        rows = np.empty((len(corners), given.shape[1]))
        for row, corner in zip(rows, corners @ forms, strict=True):
            places = (pick.reduce(offsets + corner[:, None]) * _GRID).astype(np.intp)
            row[:] = mass @ given[places]
        if before is not None and np.abs(rows - before).max() <= _ERROR:
            return rows
        before = rows
    raise mistake(
        "the table cannot be worked out accurately for so many parents with so small an sd: "
        "combine some of them in a ranked node of their own"
    )
