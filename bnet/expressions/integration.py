"""Adaptive quadrature along one input, for many values of the other inputs at once.

Each cell starts as one panel. A panel whose estimated error is too large a share of its cell is
split, until none is left. Interval arithmetic reveals the peaks and jumps that lie between a
panel's points. All heights, integrals and errors are logarithms, so that far tails do not
underflow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import bounds
from bnet.expressions.terms import COMPARISONS, Term
from bnet.support.arrays import Array

# The five-point Gauss-Legendre rule, moved from -1..1 to 0..1.
_INNER, _OUTER = 0.5384693101056831, 0.906179845938664
_POINTS = (1 + np.array([-_OUTER, -_INNER, 0, _INNER, _OUTER])) / 2
_WEIGHTS = np.array(
    [0.11846344252809454, 0.23931433524968324, 64 / 225, 0.23931433524968324, 0.11846344252809454]
)
_FIRST, _MIDDLE, _LAST = 0, 2, 4
# A cruder rule on those three points. The gap between the two rules estimates the error.
_CRUDE = np.array([1, 0, 0, 0, 1]) / (24 * (_POINTS[_FIRST] - 0.5) ** 2)
_CRUDE[_MIDDLE] = 1 - _CRUDE.sum()

# The error allowed in a panel, as a share of its cell. Where the function is smooth the estimate is
# that of the crude rule, and so far too large. Where it is rough, the whole panel may be in error.
_SMOOTH_ERROR, _ROUGH_ERROR = np.log(1e-4), np.log(1e-8)
_NEGLIGIBLE = np.log(1e-12)  # a cell is never held to a finer scale than this share of its row
_MAY_LOSE = np.log(1e-6)  # the share of its row in a panel that needs splitting, and is too narrow
_POLE_WIDTH, _FINEST_WIDTH = 1e-9, 1e-13  # as shares of a panel's distance from 0
_LOG_ZERO = -1e300  # in place of -inf, from which nothing can be subtracted
_PIECES = 4  # that a panel is split into
_MAX_ROUNDS, _MAX_PANELS = 250, 4_000_000  # which bound the time and the memory
_SAME_POWER = 1e-5  # by which two estimates of a pole's power may differ, as a share of it
_LEAST_POWER = 1e-6  # below which a pole's integral cannot be told from an infinite one


class Unresolved(Exception):
    """The integral is infinite, or its function is too rough to follow."""


class Panels(NamedTuple):
    """Intervals of integration, as arrays with an entry for each."""

    row: Array  # the case, which gives the other inputs their values
    cell: Array
    low: Array
    high: Array
    logs: Array  # the logarithm of the integral over the panel


def log_sums(groups: Array, logs: Array, count: int) -> Array:
    """Return the logarithm of each group's sum, from the logarithms of its members."""
    top = np.full(count, _LOG_ZERO)
    np.maximum.at(top, groups, logs)
    return np.asarray(top + np.log(np.bincount(groups, np.exp(logs - top[groups]), count)))


def integrate(log_term: Term, index: int, others: Values, rows: int, edges: Array) -> Panels:
    """Integrate exp(log_term) along input `index`, over the cells between the `edges`.

    `others` has an array of length `rows` for each other input. Return panels that cover each cell
    in each row, in no particular order, or raise `Unresolved`.
    """
    cells = len(edges) - 1
    row, cell = np.divmod(np.arange(rows * cells), cells)
    low, high = edges[cell], edges[cell + 1]
    comparisons = [t for t in log_term.walk() if t.op in COMPARISONS and index in t.inputs]
    done: list[Panels] = []
    settled = np.full(rows * cells, -np.inf)
    for _ in range(_MAX_ROUNDS):
        width, given = high - low, {i: values[row] for i, values in others.items()}
        heights = evaluate(log_term, {**given, index: low + width * _POINTS[:, None]})
        heights = np.where(heights < np.inf, heights, -np.inf)
        heights = np.broadcast_to(heights, (len(_POINTS), len(row)))
        top = heights.max(axis=0).clip(_LOG_ZERO)
        scaled, scale = np.exp(heights - top), top + np.log(width)
        logs = np.log(_WEIGHTS @ scaled) + scale
        # Each error is divided by the share that it is allowed, to be compared with its cell.
        error = np.log(np.abs((_WEIGHTS - _CRUDE) @ scaled)) + scale - _SMOOTH_ERROR

        # A panel is rough if it may hide a peak e times as high as its points, or a jump. At a pole
        # the bound is infinite and says nothing, so e^3 times the highest point stands in for it.
        box = {**{i: (values, values) for i, values in given.items()}, index: (low, high)}
        ceiling = bounds(log_term, box)[1]
        rough = ceiling > top + 1
        for comparison in comparisons:
            rough |= np.not_equal(*bounds(comparison, box))
        worst = np.where(ceiling < np.inf, ceiling, top + 3) + np.log(width) - _ROUGH_ERROR
        error = np.where(rough, np.maximum(error, worst), error)

        size = np.maximum(np.abs(low), np.abs(high))
        poles = np.flatnonzero((ceiling == np.inf) & (width < _POLE_WIDTH * size + 1e-30))
        if len(poles):
            found = _beside_pole(low[poles], high[poles], heights[:, poles])
            known = np.isfinite(found)
            logs[poles[known]], error[poles[known]] = found[known], -np.inf

        places = row * cells + cell
        totals = np.logaddexp(settled, log_sums(places, logs, rows * cells))
        by_row = np.logaddexp.reduce(totals.reshape(rows, cells), axis=1)[row]
        split = error > np.maximum(totals[places], by_row + _NEGLIGIBLE).clip(_LOG_ZERO / 10)
        # A panel as narrow as floats allow is left, if it holds next to nothing.
        finest = width < _FINEST_WIDTH * size
        if (split & finest & (logs > by_row + _MAY_LOSE)).any():
            break
        split &= ~finest
        done.append(Panels(*(part[~split] for part in (row, cell, low, high, logs))))
        if not split.any():
            return Panels(*map(np.concatenate, zip(*done, strict=True)))
        if split.sum() * _PIECES > _MAX_PANELS:
            break
        settled = np.logaddexp(settled, log_sums(places[~split], logs[~split], rows * cells))
        cuts = np.linspace(low[split], high[split], _PIECES + 1, axis=1)
        row, cell = row[split].repeat(_PIECES), cell[split].repeat(_PIECES)
        low, high = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    raise Unresolved


def _beside_pole(low: Array, high: Array, heights: Array) -> Array:
    """Return the logarithm of the integral over panels that have a pole at one end.

    The function is taken as a power of the distance from the pole. The result is NaN where the
    heights do not fit such a power, or where its integral is infinite.
    """
    pole = np.where(heights[_FIRST] > heights[_LAST], low, high)
    distances = np.log(np.abs(low + (high - low) * _POINTS[:, None] - pole))
    # The integral goes as distance^power. Two estimates of the power must agree, and be above 0.
    others = [_MIDDLE, _LAST]
    check, power = (heights[others] - heights[_FIRST]) / (distances[others] - distances[_FIRST]) + 1
    steady = (np.abs(check - power) < _SAME_POWER * power) & (power > _LEAST_POWER)
    width = np.log(high - low)
    logs = heights[_FIRST] + (power - 1) * (width - distances[_FIRST]) + width - np.log(power)
    return np.where(steady, logs, np.nan)
