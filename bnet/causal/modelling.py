"""Effects from data in which the cause or a confounder is a measurement.

Each estimate uses one model of the cause and one of the outcome. Its bias is the product of their
errors, so it stays small beside the standard error even though neither model is exact.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bnet.causal.columns import Column
from bnet.causal.estimates import MOST_UNLIKE, RAREST_CHANCE, Estimate, no_overlap
from bnet.causal.regressions import (
    CrossFitter,
    LeastSquares,
    linear_terms,
    splines,
    standardised,
    steps,
)
from bnet.errors import QueryError
from bnet.support.arrays import Array, Generator
from bnet.support.text import counted, decimal, listing, printable, quote

_FEWEST_ROWS = 25  # in each arm. With fewer, no model can be both fitted and tested.
_EXPECTED = 35  # rows of an arm that a stretch would usually have, for their lack to be no accident
_LEAST_SPREAD = 0.25  # of the usual spread of a cause, below which an estimated one is not trusted
_MOST_LEVERAGE = 0.9  # since a row that is alone in some term has no error to scale up
_LEAST_VARIATION = 0.01  # the share of a cause's variance that the confounders must leave


def doubly_robust(
    cause: Column, arms: tuple[int, int], outcome: Array, adjusted: Sequence[Column], rng: Generator
) -> Estimate:
    """Return the effect of a discrete cause, by augmented inverse probability weighting."""
    members = [cause.codes == arm for arm in arms]
    for arm, own in zip(arms, members, strict=True):
        _check_rows(int(own.sum()), f"with {cause.name}={cause.states[arm]}")
    fitter = CrossFitter(adjusted, rng)
    treated = fitter.chances(members[1])
    control = 1 - treated if (members[0] | members[1]).all() else fitter.chances(members[0])
    for arm, own, chances in zip(arms, members, (control, treated), strict=True):
        for unlike in _unlike(own, chances, adjusted):
            if unlike.mean() > MOST_UNLIKE:
                raise no_overlap(f"{cause.name}={cause.states[arm]}", unlike, adjusted)
    # Most of what the confounders do is alike in both arms, and is best learned from all the rows.
    surprise = members[1] - treated
    rough = surprise @ LeastSquares(adjusted).residuals(outcome) / (surprise @ surprise)
    shared = fitter.means(outcome - rough * members[1], members[0] | members[1])
    differences, corrections, variances = np.zeros((3, len(outcome)))
    for sign, own, chances in zip((-1, 1), members, (control, treated), strict=True):
        expected = shared + fitter.means(outcome - shared, own)
        inverse = 1 / chances.clip(RAREST_CHANCE * own.mean())
        weights = own * inverse / np.mean(own * inverse)
        differences += sign * expected
        corrections += sign * weights * (outcome - expected)
        if np.isin(outcome, (0, 1)).all():  # the spread of an event follows from its chance
            variances += inverse * (expected * (1 - expected)).clip(0)
        else:
            variances += inverse * np.mean(weights * (outcome - expected) ** 2)
    scores = differences + corrections
    # A sample may happen to lack its rare, heavy rows, and so look surer than it is. The variance
    # that the chances lead one to expect is therefore a floor under the one that is seen.
    variance = max(scores.var(ddof=1), differences.var() + variances.mean())
    return Estimate(scores.mean(), math.sqrt(variance / len(scores)), _degrees(scores))


def partially_linear(
    cause: Column,
    values: tuple[float, float] | None,
    outcome: Array,
    adjusted: Sequence[Column],
    rng: Generator,
) -> Estimate:
    """Return the effect of a numeric cause, for each unit or between two values.

    What the confounders leave unexplained in the outcome is regressed on what they leave in the
    cause (Robinson, 1988). The slope may vary with the confounders, and is averaged over the rows.
    Between two values, the outcome follows a spline in the cause, and not only a line.
    """
    dose = cause.numbers
    assert dose is not None
    _check_rows(len(dose) // 2, "for each half of the cause's range")
    least_squares = LeastSquares(adjusted)
    _check_variation(cause, least_squares.residuals(dose), values or (), adjusted)
    explain = CrossFitter(adjusted, rng).means if adjusted else np.mean
    modifiers = (
        _modifiers(dose, outcome, adjusted, explain) if adjusted else np.empty((len(dose), 0))
    )
    terms, contrast = dose[:, None] - dose.mean(), np.ones(1)
    tilts = terms * modifiers
    if values:
        terms = np.hstack([terms, splines(dose)[:, 1:]])
        contrast = np.diff(np.c_[values, splines(dose, np.array(values))[:, 1:]], axis=0)[0]
    terms = np.hstack([terms, tilts])
    left = least_squares.residuals(terms)

    # Least squares gives a first estimate, and the weight that each row has in it.
    scales = np.linalg.norm(left, axis=0).clip(1e-300)
    inverse = np.linalg.pinv((left / scales).T @ (left / scales), 1e-10) / np.outer(scales, scales)
    slopes = inverse @ (left.T @ outcome)
    weights, errors = terms @ (contrast @ inverse[: len(contrast)]), outcome - terms @ slopes
    # Whatever the confounders explain of those weights and of the errors is then taken out.
    corrections = (weights - explain(weights)) * (errors - explain(errors))
    estimate = contrast @ slopes[: len(contrast)] + corrections.sum()
    # A row pulls the fit towards itself, so its error looks smaller than it is.
    leverage = ((left @ inverse) * left).sum(axis=1).clip(max=_MOST_LEVERAGE)
    influence = corrections / (1 - leverage)
    influence += contrast[0] * modifiers @ slopes[len(contrast) :] / len(dose)
    return Estimate(estimate, math.sqrt(len(dose)) * influence.std(), _degrees(influence))


def _modifiers(
    dose: Array, outcome: Array, adjusted: Sequence[Column], explain: Callable[[Array], Array]
) -> Array:
    """Return the terms with which a slope may vary, each with a mean of 0.

    Least squares leans on the rows in which the cause varies most. That does no harm if the terms
    follow either the slope or the inverse of that variance, so an estimate of each is among them.
    """
    varying, left = dose - explain(dose), outcome - explain(outcome)
    spread = explain(abs(varying)) / abs(varying).mean()
    precision = 1 / spread.clip(_LEAST_SPREAD) ** 2
    left -= varying * (varying @ left) / (varying @ varying)
    slopes = explain(left * varying * precision)
    terms = np.column_stack(
        [*map(linear_terms, adjusted), steps(adjusted, abs(varying)), precision, slopes]
    )
    return np.asarray(terms - terms.mean(axis=0))


def _degrees(scores: Array) -> float:
    """Return the degrees of freedom in some scores' variance, which are few if a few dominate."""
    squares = standardised(scores) ** 2
    return float(2 * len(scores) / max(squares.var(), 2))


def _unlike(members: Array, chances: Array, adjusted: Sequence[Column]) -> Iterator[Array]:
    """Yield sets of rows that had next to no chance of being in an arm.

    A model blurs a sharp edge, such as an age limit. So the widest stretch of each measurement that
    has no row of the arm is one such set, unless it is too small to be more than an accident.
    """
    for scale in [*(column.numbers for column in adjusted if column.numbers is not None), chances]:
        seen = np.unique(scale[members])
        stretch = np.where(np.isin(scale, seen), -1, np.searchsorted(seen, scale))
        widest = stretch == np.bincount(stretch[stretch >= 0], minlength=1).argmax()
        if widest.sum() * members.mean() >= _EXPECTED:
            yield widest
    yield chances < RAREST_CHANCE * members.mean()


def _check_rows(count: int, which: str) -> None:
    if count < _FEWEST_ROWS:
        raise QueryError(
            f"there are {counted(count, 'row')} {printable(which)}, and a model of the data needs "
            f"{_FEWEST_ROWS} or more"
        )


def _check_variation(
    cause: Column, left: Array, values: Sequence[float], adjusted: Sequence[Column]
) -> None:
    """Refuse unless the cause varies, and reaches the values, whatever the confounders are."""
    dose = cause.numbers
    assert dose is not None
    if not np.ptp(dose) or left.var() < _LEAST_VARIATION * dose.var():
        names = listing([column.name for column in adjusted])
        raise QueryError(
            f"the cases hardly overlap: {quote(cause.name)} has next to no variation"
            + (f" that is not due to {names}" if names else "")
        )
    for value in values:
        if not dose.min() <= value <= dose.max():
            raise QueryError(
                f"{quote(cause.name)} runs from {decimal(dose.min())} to {decimal(dose.max())} in "
                f"the data, which cannot show the effect of {decimal(value)}"
            )
        needed = value - (dose - left)
        unlike = (needed < left.min()) | (needed > left.max())
        if adjusted and unlike.mean() > MOST_UNLIKE:
            raise no_overlap(f"{cause.name}={decimal(value)}", unlike, adjusted)
