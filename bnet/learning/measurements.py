"""Whether a column of measurements is normal, lognormal, or so far from both that it needs bins.

This is not a test of normality, which enough rows of real data always fail. A normal node keeps
every digit and has linear links, so it is chosen unless it is plainly wrong.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bnet.support.arrays import Array

Distribution = Literal["normal", "lognormal"]
Groups = Array | None  # each row's group, or None if all the rows are in one

_LARGEST = 1e100  # of the numbers, and its inverse is the least, so that floats hold the squares
_ROUNDING = 1e-12  # a range that is under this share of their size is too fine for a regression
# The most of the cases that may have the lowest or highest value, as at a floor or a ceiling, and
# the most that may have one of the three commonest values.
_MOST_AT_ENDS, _MOST_HEAPED = 0.25, 0.8
# The largest Kolmogorov distance from the fitted normal. An exponential distribution is 0.16 away,
# and two clusters that are far apart are 0.34. Chance gives n normal cases a distance of
# _CHANCE_DISTANCE / sqrt(n) less than once in a million times.
_FAR, _CHANCE_DISTANCE = 0.25, 1.7
_STEP, _STEPS = 1 / 32, 96  # it is measured at so many steps each way from the mean, in sds
_BELOW = np.array([NormalDist().cdf(step * _STEP) for step in range(-_STEPS, _STEPS + 1)])
# What logarithms must add to the log-likelihood, for each case and in all. A lognormal whose sdlog
# is 0.36 gains the first. One that is less skewed is not worth the loss of linear links.
_LOG_GAIN, _LOG_EVIDENCE = 0.1, 15
# A lognormal's mean and root mean square are compared with those of so many samples of at most so
# many rows from it. The data's may lie beyond them all by about this share.
_SAMPLES, _SAMPLE_ROWS, _MOMENT_SLACK = 300, 1000, 0.05
_POWERS = np.array([1, 2])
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
    levels = np.unique(values)
    if len(levels) < 2:
        return None
    size = np.abs(levels[[0, -1]]).max()
    if not 1 / _LARGEST < size < _LARGEST or levels[-1] - levels[0] < _ROUNDING * size:
        return None
    shares = weights / weights.sum()
    at_ends = shares[(values == levels[0]) | (values == levels[-1])].sum()
    by_value = (
        shares if len(levels) == len(values) else np.bincount(pd.factorize(values)[0], shares)
    )
    if at_ends > _MOST_AT_ENDS or np.sort(by_value)[-3:].sum() > _MOST_HEAPED:
        return None
    # If one more step down would reach 0, as it does for counts, a later row may well have a 0.
    may_be_lognormal = levels[0] > 1.5 * np.diff(levels).min()
    groups: Groups = None
    found: Distribution | None = None
    while True:
        fit, judged = _NormalFit.of(values, weights, groups), values
        if may_be_lognormal and (in_logs := _better_in_logs(fit, values, weights, groups)):
            found = "lognormal" if in_logs.has_moments(weights) else "normal"
            judged = np.log(values)
        elif fit.is_near(weights):
            return "normal"
        if (finer := _split(judged, weights, groups, [c[filled] for c in discrete])) is None:
            return found
        groups = finer


class _NormalFit(NamedTuple):
    """A normal distribution for each group of cases, as each row sees it."""

    residuals: Array
    sds: Array

    @staticmethod
    def of(values: Array, weights: Array, groups: Groups) -> _NormalFit:
        cases = _totals(weights, groups)
        residuals = values - _totals(weights * values, groups) / cases
        squares = weights * residuals**2
        # One more case, of the pooled variance, keeps a small group's sd from 0.
        variances = (_totals(squares, groups) + squares.sum() / weights.sum()) / (cases + 1)
        return _NormalFit(residuals, np.sqrt(variances).clip(1 / _LARGEST**2))

    def is_near(self, weights: Array) -> bool:
        """Whether the share of the cases below each step is about that of the normal."""
        steps = (self.residuals / (self.sds * _STEP)).clip(-_STEPS - 1, _STEPS) + _STEPS + 1
        below = np.bincount(steps.astype(int), weights, len(_BELOW)).cumsum() / weights.sum()
        distance = np.abs(below[: len(_BELOW)] - _BELOW).max()
        return bool(distance <= max(_FAR, _CHANCE_DISTANCE / math.sqrt(weights.sum())))

    def has_moments(self, weights: Array) -> bool:
        """Whether, as a fit to logarithms, it gives the numbers about their own mean and sd."""
        sd = np.sqrt(np.average(self.residuals**2, weights=weights))
        own, true = _log_moments(sd * self.residuals / self.sds, weights), sd**2 * _POWERS / 2
        if abs(own - true).max() <= _MOMENT_SLACK:
            return True
        rows = min(math.ceil(weights.sum()), _SAMPLE_ROWS)
        draws = np.random.default_rng(0).normal(size=(rows, _SAMPLES))
        chance = np.vstack([true, _log_moments(sd * (draws - draws.mean(0)) / draws.std(0))])
        return bool(abs(own - own.clip(chance.min(0), chance.max(0))).max() <= _MOMENT_SLACK)


def _log_moments(logs: Array, weights: Array | None = None) -> Array:
    """Return the logarithms of the mean and the root mean square of the numbers in each column."""
    powers = np.exp((logs[..., None] * _POWERS).clip(max=np.log(_LARGEST)))
    return np.asarray(np.log(np.average(powers, 0, weights)) / _POWERS)


def _totals(values: Array, groups: Groups) -> Any:
    """Return the total of each row's group."""
    return values.sum() if groups is None else np.bincount(groups, values)[groups]


def _better_in_logs(
    fit: _NormalFit, values: Array, weights: Array, groups: Groups
) -> _NormalFit | None:
    """Return the fit to the logarithms, if it is near and clearly likelier than `fit`."""
    in_logs = _NormalFit.of(np.log(values), weights, groups)
    gain = weights @ np.log(fit.sds / (in_logs.sds * values))
    is_likelier = gain > max(_LOG_GAIN * weights.sum(), _LOG_EVIDENCE)
    return in_logs if is_likelier and in_logs.is_near(weights) else None


def _split(values: Array, weights: Array, groups: Groups, discrete: list[Array]) -> Groups:
    """Split the groups by the column that explains most, or return None if none explains much."""
    best, least = None, _VARIANCE_LEFT * weights @ _NormalFit.of(values, weights, groups)[0] ** 2
    for states in discrete:
        joint = states if groups is None else groups * (int(states.max()) + 2) + states
        finer = pd.factorize(joint)[0]  # in which a blank, being -1, is one more state
        left = weights @ _NormalFit.of(values, weights, finer).residuals ** 2
        if left < least and (finer.max() + 1) * _GROUP_CASES <= weights.sum():
            best, least = finer, left
    return best
