"""Adaptive integration along one input, in logarithms, for many values of the others at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import bounds
from bnet.expressions.terms import COMPARISONS, Term
from bnet.support.arrays import Array

# Gauss's rule of five points on 0 to 1, and a cruder rule on three of them.
_NODES = (
    1
    + np.array([-0.906179845938664, -0.5384693101056831, 0, 0.5384693101056831, 0.906179845938664])
) / 2
_FINE = np.array(
    [0.11846344252809454, 0.23931433524968324, 64 / 225, 0.23931433524968324, 0.11846344252809454]
)
_CRUDE = np.array([1, 0, 0, 0, 1]) / (24 * (_NODES[0] - 0.5) ** 2)
_CRUDE[2] = 1 - _CRUDE.sum()

_SMOOTH, _ROUGH = np.log(1e-4), np.log(1e-8)  # a panel's doubt, as a share of its cell
_NEGLIGIBLE = np.log(1e-12)  # a cell's share of its row
_PIECES, _DEPTH, _PANELS = 4, 250, 4_000_000


class Unresolved(Exception):
    """The integral is infinite, or its function too rough to follow."""


class Panels(NamedTuple):
    row: Array
    cell: Array
    low: Array
    high: Array
    logs: Array  # of each one's integral


def log_sums(groups: Array, logs: Array, count: int) -> Array:
    """The logarithm of each group's sum."""
    top = np.full(count, -1e300)
    np.maximum.at(top, groups, logs)
    return np.asarray(top + np.log(np.bincount(groups, np.exp(logs - top[groups]), count)))


def integrate(log_term: Term, index: int, others: Values, rows: int, edges: Array) -> Panels:
    """Panels that cover each cell in each row. `others` has a flat array for each other input."""
    cells = len(edges) - 1
    row, cell = np.divmod(np.arange(rows * cells), cells)
    low, high = edges[cell], edges[cell + 1]
    tests = [t for t in log_term.walk() if t.op in COMPARISONS and index in t.inputs]
    done: list[Panels] = []
    settled = np.full(rows * cells, -np.inf)
    for _ in range(_DEPTH):
        width, given = high - low, {i: values[row] for i, values in others.items()}
        heights = evaluate(log_term, {**given, index: low + width * _NODES[:, None]})
        heights = np.broadcast_to(np.where(heights < np.inf, heights, -np.inf), (5, len(row)))
        top = heights.max(axis=0).clip(-1e300)
        scaled, scale = np.exp(heights - top), top + np.log(width)
        logs = np.log(_FINE @ scaled) + scale
        doubt = np.log(np.abs((_FINE - _CRUDE) @ scaled)) + scale - _SMOOTH

        # Between the points there may be a peak or a jump. At a pole, the bound says nothing.
        box = {**{i: (values, values) for i, values in given.items()}, index: (low, high)}
        ceiling = bounds(log_term, box)[1]
        rough = ceiling > top + 1
        for test in tests:
            rough |= np.not_equal(*bounds(test, box))
        worst = np.where(ceiling < np.inf, ceiling, top + 3) + np.log(width) - _ROUGH
        doubt = np.where(rough, np.maximum(doubt, worst), doubt)

        size = np.maximum(np.abs(low), np.abs(high))
        poles = np.flatnonzero((ceiling == np.inf) & (width < 1e-9 * size + 1e-30))
        if len(poles):
            found = _beside_pole(low[poles], high[poles], heights[:, poles])
            known = np.isfinite(found)
            logs[poles[known]], doubt[poles[known]] = found[known], -np.inf

        places = row * cells + cell
        totals = np.logaddexp(settled, log_sums(places, logs, rows * cells))
        by_row = np.logaddexp.reduce(totals.reshape(rows, cells), axis=1)[row]
        split = doubt > np.maximum(totals[places], by_row + _NEGLIGIBLE).clip(-1e299)
        # A panel as narrow as floats allow is left, if it holds next to nothing.
        finest = width < 1e-13 * size
        if (split & finest & (logs > by_row + np.log(1e-6))).any():
            break
        split &= ~finest
        done.append(Panels(*(part[~split] for part in (row, cell, low, high, logs))))
        if not split.any():
            return Panels(*map(np.concatenate, zip(*done, strict=True)))
        if split.sum() * _PIECES > _PANELS:
            break
        settled = np.logaddexp(settled, log_sums(places[~split], logs[~split], rows * cells))
        cuts = np.linspace(low[split], high[split], _PIECES + 1, axis=1)
        row, cell = row[split].repeat(_PIECES), cell[split].repeat(_PIECES)
        low, high = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    raise Unresolved


def _beside_pole(low: Array, high: Array, heights: Array) -> Array:
    """The logarithm of the integral where the function is a power of the distance from one end."""
    points = low + (high - low) * _NODES[:, None]
    distances = np.log(np.abs(points - np.where(heights[0] > heights[4], low, high)))
    powers = (heights[[2, 4]] - heights[0]) / (distances[[2, 4]] - distances[0]) + 1
    steady = (np.abs(powers[0] - powers[1]) < 1e-5 * powers[1]) & (powers[1] > 1e-6)
    width = np.log(high - low)
    logs = heights[0] + (powers[1] - 1) * (width - distances[0]) + width - np.log(powers[1])
    return np.where(steady, logs, np.nan)
