"""Tests of whether two columns are independent given some others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnet.causal.columns import Column, strata
from bnet.support.arrays import Array

if TYPE_CHECKING:
    from bnet.causal.regressions import LeastSquares

_SUSPECT = 3  # by which a statistic may pass its mean, before it is worth a second look
_NEGLIGIBLE = 1e-8  # the share of a term's variance that rounding leaves, if it is fully explained


class Statistic(NamedTuple):
    """A figure that follows a chi-squared distribution if the two are independent."""

    value: float
    degrees: int  # of freedom. With none, the data cannot test the two.


class Tester:
    """Runs one test after another. Those that are given the same columns share a regression."""

    def __init__(self) -> None:
        self._given: Sequence[Column] = ()
        self._smooth: LeastSquares | None = None

    def test(self, one: Column, other: Column, given: Sequence[Column]) -> Statistic:
        if all(column.states for column in (one, other, *given)):
            return _by_counts(one, other, given)
        from bnet.causal.regressions import LeastSquares  # scikit-learn takes a second to import

        if self._smooth is None or list(map(id, given)) != list(map(id, self._given)):
            self._given, self._smooth = given, LeastSquares(given)
        return _by_residuals(one, other, given, self._smooth)


def _by_counts(one: Column, other: Column, given: Sequence[Column]) -> Statistic:
    """Return the smaller of Pearson's statistic and the likelihood ratio's, summed over strata.

    The first is too large if a rare pair of states happens to occur, and the second if there are
    many small strata. A state that does not occur in a stratum adds no degree of freedom.
    """
    length = len(one.codes)
    index, size = strata(given, length)
    cell_of_row, cells = strata([Column("", [""] * size, index, None), one, other], length)
    rows = np.empty(cells, np.intp)
    rows[cell_of_row] = np.arange(length)  # one row of each cell, which stands for them all
    counts, stratum = np.bincount(cell_of_row), index[rows]
    totals, margins, kinds = np.bincount(stratum, counts), [], []
    for column in (one, other):
        _, which = np.unique(stratum * len(column.states) + column.codes[rows], return_inverse=True)
        margins.append(np.bincount(which, counts)[which])
        kinds.append(np.bincount(stratum, counts / margins[-1]).round())
    ratios = counts * totals[stratum] / (margins[0] * margins[1])  # of observed to expected
    pearson = (counts * (ratios - 1)) @ (1 - 1 / totals[stratum])
    value = min(pearson, 2 * counts @ np.log(ratios))
    return Statistic(max(float(value), 0.0), int((kinds[0] - 1) @ (kinds[1] - 1)))


def _by_residuals(
    one: Column, other: Column, given: Sequence[Column], smooth: LeastSquares
) -> Statistic:
    """Test whether what the others leave unexplained in each is correlated (Shah and Peters, 2020).

    A measurement's square is tried too, so that a link shaped like a U is found.
    """
    from bnet.causal import regressions

    sides = [regressions.linear_terms(column) for column in (one, other)]

    def tested(explained: LeastSquares) -> Statistic:
        def left_of(targets: Array) -> Array:
            left = explained.residuals(targets)
            return np.asarray(left * (left.var(axis=0) > _NEGLIGIBLE * targets.var(axis=0)))

        a, b = map(left_of, sides)
        a_squared = a[:, :0] if one.states else left_of(a**2)
        b_squared = b[:, :0] if other.states else left_of(b**2)
        pairs = (a, b), (a_squared, b), (a, b_squared)
        return _against_zero(np.hstack([regressions.products(*pair) for pair in pairs]))

    found = tested(smooth)
    if found.value < found.degrees + _SUSPECT or all(column.states for column in given):
        return found
    # Splines miss a threshold, and if both columns have it, what is left of the two is correlated.
    targets = (target for side in sides for target in (side, smooth.residuals(side)))
    return tested(regressions.LeastSquares(given, [regressions.steps(given, t) for t in targets]))


def _against_zero(scores: Array) -> Statistic:
    """Test whether some columns all have a mean of 0. Heavy tails only make this more cautious."""
    scores = scores / np.linalg.norm(scores, axis=0).clip(1e-300)
    sums = scores.sum(axis=0)
    solved, _, rank, _ = np.linalg.lstsq(scores.T @ scores, sums, rcond=1e-10)
    return Statistic(float(sums @ solved), int(rank))
