"""Whether a column of measurements is normal, lognormal, or so far from both that it needs bins.

This is not a test of normality, which enough rows of real data always fail. A normal node keeps
every digit and has linear links, so it is chosen unless it is plainly wrong.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bnet.support.arrays import Array

Distribution = Literal["normal", "lognormal"]

_LARGEST_SPREAD = 1e100  # and its inverse is the least, so that floats can hold the squares
# The most of the cases that may have the lowest or highest value, as at a floor or a ceiling, and
# the most that may have one of the three commonest values.
_MOST_AT_ENDS, _MOST_HEAPED = 0.25, 0.8
# The largest Kolmogorov distance from the fitted normal. An exponential distribution is 0.16 away,
# and two clusters that are far apart are 0.34. Chance gives n normal cases a distance of
# _CHANCE_DISTANCE / sqrt(n) less than once in a million times.
_FAR, _CHANCE_DISTANCE = 0.25, 1.7
_PERCENTILES = np.array([NormalDist().inv_cdf(percent / 100) for percent in range(1, 100)])
# What logarithms must add to the log-likelihood, for each case and in all. A lognormal whose sdlog
# is 0.36 gains the first. One that is less skewed is not worth the loss of linear links.
_LOG_GAIN, _LOG_EVIDENCE = 0.1, 15
# A discrete column splits the cases if that leaves at most this share of the variance, and so many
# cases in a group on average.
_VARIANCE_LEFT, _GROUP_CASES = 0.8, 10


def choose_distribution(
    values: Array, weights: Array, discrete: Sequence[Array] = ()
) -> Distribution | None:
    """Return the distribution for a column of numbers, with NaN for a blank, or None for bins.

    `discrete` has the state numbers of the columns that may be its parents. A column that is a
    mixture over those is judged within their groups.
    """
    filled = ~np.isnan(values) & (weights > 0)
    values, weights = values[filled], weights[filled]
    levels, which = np.unique(values, return_inverse=True)
    if len(levels) < 2 or not 1 / _LARGEST_SPREAD < levels[-1] - levels[0] < _LARGEST_SPREAD:
        return None
    shares = np.bincount(which, weights) / weights.sum()
    if shares[0] + shares[-1] > _MOST_AT_ENDS or np.sort(shares)[-3:].sum() > _MOST_HEAPED:
        return None
    # If one more step down would reach 0, as it does for counts, a later row may well have a 0.
    may_be_lognormal = levels[0] > 1.5 * np.diff(levels).min()
    groups = np.zeros(len(values), np.int64)
    found: Distribution | None = None
    while True:
        fit = _NormalFit.of(values, weights, groups)
        if may_be_lognormal and _logs_are_better(fit, values, weights, groups):
            found = "lognormal"
        elif fit.is_near(weights):
            return "normal"
        if (finer := _split(values, weights, groups, [c[filled] for c in discrete])) is None:
            return found
        groups = finer


class _NormalFit(NamedTuple):
    """A normal distribution for each group of cases, as each row sees it."""

    residuals: Array
    sds: Array

    @staticmethod
    def of(values: Array, weights: Array, groups: Array) -> _NormalFit:
        residuals = _residuals(values, weights, groups)
        squares, cases = np.bincount(groups, weights * residuals**2), np.bincount(groups, weights)
        # One more case, of the pooled variance, keeps a small group's sd from 0.
        variances = (squares + squares.sum() / cases.sum()) / (cases + 1)
        return _NormalFit(residuals, np.sqrt(variances).clip(1 / _LARGEST_SPREAD**2)[groups])

    def is_near(self, weights: Array) -> bool:
        """Whether the share of the cases below each percentile of the normal is about right."""
        places = np.searchsorted(_PERCENTILES, self.residuals / self.sds)
        below = np.bincount(places, weights, 100).cumsum() / weights.sum()
        distance = np.abs(below - np.arange(1, 101) / 100).max()
        return bool(distance <= max(_FAR, _CHANCE_DISTANCE / math.sqrt(weights.sum())))


def _logs_are_better(fit: _NormalFit, values: Array, weights: Array, groups: Array) -> bool:
    """Whether a lognormal fits, and is clearly likelier than the normal `fit`."""
    in_logs = _NormalFit.of(np.log(values), weights, groups)
    gain = weights @ np.log(fit.sds / (in_logs.sds * values))
    return bool(gain > max(_LOG_GAIN * weights.sum(), _LOG_EVIDENCE)) and in_logs.is_near(weights)


def _residuals(values: Array, weights: Array, groups: Array) -> Array:
    """Return each value less the mean of its group."""
    sums, cases = np.bincount(groups, weights * values), np.bincount(groups, weights)
    return np.asarray(values - sums[groups] / cases[groups])


def _split(values: Array, weights: Array, groups: Array, discrete: list[Array]) -> Array | None:
    """Split the groups by the column that explains most, or return None if none explains much."""
    best, least = None, _VARIANCE_LEFT * weights @ _residuals(values, weights, groups) ** 2
    for states in discrete:
        finer = pd.factorize(groups * (int(states.max()) + 2) + states)[0]  # a blank is -1
        left = weights @ _residuals(values, weights, finer) ** 2
        if left < least and (finer.max() + 1) * _GROUP_CASES <= weights.sum():
            best, least = finer, left
    return best
