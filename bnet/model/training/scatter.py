"""The sufficient statistics of linear regressions, and the least-squares estimates from them.

A scatter matrix has the sums of products of deviations from the means. Only its triangular root
is kept, and found by QR, since squaring would lose a noise of 1e-3 on timestamps that span years.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnet.model.training.counts import Counts, pack, unpack
from bnet.support.arrays import Array

NO_CASES = 1e-9  # a group with fewer expected cases than this has none
_BLOCK_ROWS = 512  # too few for LAPACK to start threads, which would cost far more than they save
_ROUNDING = 1e-14  # a spread that is under this share of the numbers' size is their rounding alone
_COLLINEAR = 1e-7  # of the parents' spread: no slope is borrowed in a direction with less
# An exact relation gets an sd of at least this share of the node's spread, so that later numbers
# that are rounded a little are not taken as impossible.
_EXACT_SD = 1e-3
# The degrees of freedom that all the groups together, and each one, need beyond two for each slope.
# With five, an sd comes out three times too small once in a hundred fits.
_SPARE_IN_ALL, _SPARE_IN_EACH = 2, 5
_OWN_SLOPE = 4  # the standard errors from the pooled slope beyond which a group's is not chance


@dataclass(frozen=True, eq=False)
class Scatter:
    """Statistics of some columns of numbers, by group. Those of two sets of rows add up with +."""

    cases: Array  # the weight of each group's rows
    means: Array  # by group and column
    roots: Array  # by group: an upper triangular R, where R.T @ R is the scatter matrix

    @staticmethod
    def empty(groups: int, columns: int) -> Scatter:
        shape = groups, columns
        return Scatter(np.zeros(groups), np.zeros(shape), np.zeros((*shape, columns)))

    @staticmethod
    def of(rows: Array, weights: Array, group_of: Array, groups: int) -> Scatter:
        """Return the statistics of rows of numbers, each of which is in one of so many groups."""
        if groups == rows.shape[1] == 1:
            return Scatter.of_column(rows[:, 0], weights[None])
        found = Scatter.empty(groups, rows.shape[1])
        for group, own in enumerate(by_group(group_of, groups)):
            if cases := (weight := weights[own]).sum():
                origin = (numbers := rows[own])[weight.argmax()]  # so that sums keep their digits
                columns = np.subtract(numbers, origin, order="F").T  # numpy is quicker along these
                mean = np.einsum("ij,j", columns, weight) / cases
                found.cases[group], found.means[group] = cases, origin + mean
                columns -= mean[:, None]
                columns *= np.sqrt(weight)
                found.roots[group] = _root(*_fewer_rows(columns))
        return found

    @staticmethod
    def of_column(numbers: Array, weights: Array) -> Scatter:
        """Do the same for one column, which needs no QR. `weights` has a row for each group."""
        if not len(numbers):
            return Scatter.empty(len(weights), 1)
        cases, origins = weights.sum(axis=1), numbers[weights.argmax(axis=1), None]
        shifts = np.einsum("gi,gi->g", weights, gaps := numbers - origins) / cases.clip(1e-300)
        gaps -= shifts[:, None]
        roots = np.sqrt(np.einsum("gi,gi,gi->g", weights, gaps, gaps))
        return Scatter(cases, origins + shifts[:, None], roots[:, None, None])

    @staticmethod
    def from_counts(counts: Counts) -> Scatter:
        kept = counts.regression
        return Scatter(counts.cases[:, 0], kept["means"], unpack(kept["scatter"]))

    def to_counts(self, effective_sample_size: Array | None = None) -> Counts:
        """Return the statistics in the form that a model keeps."""
        cases, kept = self.cases[:, None], {"means": self.means, "scatter": pack(self.roots)}
        return Counts(cases, np.zeros(cases.shape), effective_sample_size, regression=kept)

    def __add__(self, other: Scatter) -> Scatter:
        cases, gaps = self.cases + other.cases, other.means - self.means
        share = (other.cases / cases.clip(1e-300))[:, None]
        between = (np.sqrt(self.cases[:, None] * share) * gaps)[:, None]
        return Scatter(cases, self.means + share * gaps, _root(self.roots, other.roots, between))

    def __radd__(self, zero: float) -> Scatter:
        """Let a sum start from 0."""
        return self

    def widened(self, upper: Array) -> Scatter:
        """Add to each scatter matrix another, of which the upper triangle is given."""
        sizes = np.sqrt(upper.diagonal(0, 1, 2).clip(1e-300))[:, None]
        correlations = (upper / sizes / sizes.swapaxes(1, 2)).clip(-1, 1)  # rounding may pass 1
        values, vectors = np.linalg.eigh(correlations, "U")
        more = np.sqrt(values.clip(0))[..., None] * vectors.swapaxes(1, 2) * sizes
        return Scatter(self.cases, self.means, _root(self.roots, more))

    def scaled(self, factors: Array) -> Scatter:
        """Return the statistics with each group's weights multiplied by a factor."""
        roots = self.roots * np.sqrt(factors)[:, None, None]
        return Scatter(self.cases * factors, self.means, roots)


def by_group(group_of: Array, groups: int) -> Sequence[Array | slice]:
    """Return the positions of the rows in each group. A slice spares a copy."""
    if groups == 1:
        return [slice(None)]
    ends = np.bincount(group_of, minlength=groups).cumsum()
    if (group_of[1:] >= group_of[:-1]).all():
        return list(map(slice, [0, *ends], ends))
    order = np.argsort(group_of.astype(np.min_scalar_type(groups)), kind="stable")
    return np.split(order, ends[:-1])


def _fewer_rows(columns: Array) -> list[Array]:
    """Return few rows with the same sums of products as these columns, by QR of each block."""
    whole = columns.shape[1] // _BLOCK_ROWS * _BLOCK_ROWS
    if not whole:
        return [columns.T]
    blocks = columns[:, :whole].reshape(len(columns), -1, _BLOCK_ROWS).transpose(1, 2, 0)
    return [np.reshape(np.linalg.qr(blocks, mode="r"), (-1, len(columns))), columns[:, whole:].T]


def _root(*blocks: Array) -> Array:
    """Return the triangular root of the sums of products of all the blocks' rows."""
    *batch, _, columns = blocks[0].shape
    rows = np.concatenate([*blocks, np.zeros((*batch, columns, columns))], axis=-2)
    root = np.asarray(np.linalg.qr(rows, mode="r"))
    return np.asarray(root * np.copysign(1, root.diagonal(0, -2, -1))[..., None] + 0.0)


class TooFewRows(Exception):
    """The rows say nothing of an sd: there is only one, or the last column never varies."""


class LeastSquares(NamedTuple):
    """The regression of the last column on the others. Each array has a row for each group."""

    parameters: Array  # as in `LinearGaussian`: the intercept, the sd, and then the slopes
    means: Array  # of the parents
    roots: Array  # of the parents' covariance matrix
    inverses: Array  # of those roots, in the directions in which the parents vary
    degrees: Array  # of freedom of the sd
    is_exact: Array  # whether the relation has no noise, and the sd only stands in


def least_squares(scatter: Scatter, first: int = 0, lacking: int = 0) -> LeastSquares:
    """Fit a regression in each group, with a sound estimate even where its own rows give none.

    A group with too few rows borrows scatter from all the groups, and one with none takes all
    their rows. Collinear parents share a slope. The `first` groups are those of a chain's first
    step, which has none of the last `lacking` parents.
    """
    slopes = scatter.means.shape[1] - 1
    later = Scatter(scatter.cases[first:], scatter.means[first:], scatter.roots[first:])
    centres, within, overall = later, later.roots[0], later.roots[0]
    if len(later.cases) > 1:
        centres = Scatter.of(later.means, later.cases, np.zeros(len(later.cases), int), 1)
        overall = _root(within := _root(*later.roots), centres.roots[0])
    total = centres.cases[0]
    spreads = np.linalg.norm(overall, axis=0) / np.sqrt(max(total - 1, 1))
    if total <= 1 or spreads[-1] <= _ROUNDING * abs(centres.means[0, -1]):
        raise TooFewRows

    # If even all the groups have too few rows, add some in which the columns are independent.
    own = (later.cases - 1).clip(0).sum()
    pooled = max(own, 2 * slopes + _SPARE_IN_ALL)
    if pooled > own:
        within = _root(within, np.sqrt(pooled - own) * np.diag(spreads))
    is_empty = scatter.cases < NO_CASES
    means = np.where(is_empty[:, None], centres.means, scatter.means)
    own = np.where(is_empty, total - 1, scatter.cases - 1).clip(0)
    cases = own.clip(2 * slopes + _SPARE_IN_EACH)
    borrowed = np.sqrt((cases - own) / pooled)[:, None, None] * within
    roots = _root(np.where(is_empty[:, None, None], overall, scatter.roots), borrowed)
    roots /= np.sqrt(cases)[:, None, None]
    if slopes and len(later.cases) > 1:
        roots[first:] = _steadied(roots[first:], cases[first:], within / np.sqrt(pooled), spreads)
    roots[:first, :, slopes - lacking : slopes] = 0

    # Scaled by its size, every column has the same rounding, below which nothing varies.
    sizes = np.hypot(means, np.linalg.norm(roots, axis=1)).clip(1e-300)
    left, lengths, right = np.linalg.svd(roots[..., :-1] / sizes[:, None, :-1], False)
    varies = lengths > _ROUNDING
    inverses = right.swapaxes(1, 2) / np.where(varies, lengths, np.inf)[:, None]
    inverses /= sizes[:, :-1, None]
    explained = np.einsum("gij,gi->gj", left, roots[..., -1]) * varies
    coefficients = np.einsum("gij,gj->gi", inverses, explained)
    noise = np.linalg.norm(roots[..., -1] - np.einsum("gij,gj->gi", left, explained), axis=1)
    is_exact = noise <= _ROUNDING * (sizes[:, -1] + (abs(coefficients) * sizes[:, :-1]).sum(axis=1))
    left_over = 1 - varies.sum(axis=1) / np.minimum(cases, pooled)
    # A few rows may agree by chance, so an exact group has the noise of one more row like the rest.
    stand_ins = np.hypot(_EXACT_SD * spreads[-1], within[-1, -1] / np.sqrt(pooled * cases))
    sds = np.where(is_exact, stand_ins, noise / np.sqrt(left_over))
    intercepts = means[:, -1] - (coefficients * means[:, :-1]).sum(axis=1)
    parameters = np.column_stack([intercepts, sds, coefficients])
    roots = lengths[..., None] * right * sizes[:, None, :-1]
    degrees = np.minimum(cases, pooled) * left_over
    return LeastSquares(parameters, means[:, :-1], roots, inverses, degrees, is_exact)


def _steadied(roots: Array, cases: Array, pooled: Array, spreads: Array) -> Array:
    """Add pooled scatter to each group in the directions in which its parents hardly vary.

    It adds just enough that a slope's standard error, over the parents' usual spread, is no more
    than the node's own spread. Most groups need none. The roots are of covariance matrices.
    """
    units = np.where(spreads[:-1] > 0, spreads[:-1], 1)
    whitening = np.linalg.pinv(pooled[:-1, :-1] / units, _COLLINEAR) / units[:, None]
    left, lengths, right = np.linalg.svd(roots[:, :-1, :-1] @ whitening)
    rows = right @ (pooled[:-1, :-1] @ whitening) @ pooled[:-1]  # one for each direction
    gaps = np.einsum("gij,gi->gj", left, roots[:, :-1, -1]) - lengths * rows[..., -1]
    errors = (roots[:, -1, -1] / np.sqrt(cases)).clip(_ROUNDING * spreads[-1])[:, None]
    is_chance = (2 - (gaps / errors / _OWN_SLOPE) ** 2).clip(0, 1)  # gradual, so that EM settles
    lacking = ((errors / spreads[-1]) ** 2 - lengths**2).clip(0) * is_chance
    return _root(roots, np.sqrt(lacking)[..., None] * rows)
