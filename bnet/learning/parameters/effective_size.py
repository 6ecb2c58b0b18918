"""How much incomplete rows tell about each row of each table: its effective sample size.

EM's expected counts overstate it, as they are partly the tables' own guess. The observed
information is the complete information less the missing information (Louis, 1982), and the share
that is missing is the derivative of EM's own step (Meng and Rubin, 1991). That matrix couples all
the tables, and is too large to keep. So each table row gets one number, the share of its counts
that is as good as observed. The shares are lowered until they claim no more information than the
matrix has, in any direction that can be found. Intervals therefore err on the wide side.

The first guess is the share of a row's cases that could be counted, which is safe if fields are
blank completely at random. Lanczos's method looks for directions in which it claims too much.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bnet.learning.parameters.em import EM, maximise
from bnet.learning.parameters.statistics import Statistics
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.progress import progress

Matrix = Callable[[Array], Array]  # known only by its product with a vector

_DIFFERENCE_STEP = 1e-6  # the largest relative change of a parameter, in a finite difference
# That for a regression, which must be well above the rounding of numbers such as timestamps.
_REGRESSION_STEP = 3e-3
# More steps or rounds find more directions, but each step takes as long as an iteration of EM.
_LANCZOS_STEPS = 16
_MAX_ROUNDS = 4
_CLOSE_ENOUGH = 0.8  # once this much of each claim is borne out, all rows are lowered alike
_NEGLIGIBLE = 1e-3  # of a case: a smaller count, or a smaller guess, is ignored
_LEAST_EIGENVALUE = 1e-9  # in place of 0, so that no share is lowered to nothing
_EXHAUSTED = 1e-7  # a residual this small, for its image, means that no direction is left


def observed_shares(em: EM, model: Model, observed: Statistics) -> dict[str, Array]:
    """Return a share from 0 to 1 for each table row of each node that EM fitted in the model."""
    kinds = [model.nodes[name].kind for name in em.priors]
    rows = [len(kind.parameters) for kind in kinds]
    widths = np.array([kind.parameters.shape[1] for kind in kinds], int).repeat(rows)
    row_of = np.arange(len(widths)).repeat(widths)  # the table row of each parameter
    found = em.expect(model).by_node
    expected, prior = em.counts(model, found), em.counts(model, em.priors)
    totals = np.bincount(row_of, expected + prior)
    counted = np.bincount(row_of, em.counts(model, observed.by_node))
    guessed, least = np.bincount(row_of, expected) - counted, _NEGLIGIBLE * em.case_weight
    free = (guessed > least)[row_of] & (expected + prior > least)
    shares = np.ones(len(widths))
    if free.any():
        used, row_of = np.unique(row_of[free], return_inverse=True)
        # With nothing counted, as around a hidden node, there is no better guess than all of it.
        # Nor is there for a regression, whose parents are many and seldom all shown.
        is_counted = (counted > 0) & np.repeat([not kind.law for kind in kinds], rows)
        first_guess = np.where(is_counted[used], 1 - guessed[used] / totals[used], 1)
        with progress("Weighing the blanks", None) as advance:
            information = _observed_information(em, model, found, expected + prior, free, advance)
            shares[used] = _lowered(first_guess, information, row_of)
    return dict(zip(em.priors, np.split(shares, np.cumsum(rows)), strict=False))


def _observed_information(
    em: EM,
    model: Model,
    expected: Mapping[str, Any],
    counts: Array,
    free: Array,
    advance: Callable[[float], None],
) -> Matrix:
    """Return the `free` parameters' information, scaled so complete data gives the identity."""
    roots, result = np.sqrt(counts[free]), maximise(model, expected, em.priors)
    size = _REGRESSION_STEP if any(model.nodes[n].kind.law for n in em.priors) else _DIFFERENCE_STEP

    def times(vector: Array) -> Array:
        change = np.zeros(len(free))
        change[free] = vector / roots
        step = size / np.abs(change).max()
        moved = em.moved(model, step * change)
        after = maximise(moved, em.expect(moved).by_node, em.priors)
        advance(1)
        return np.asarray(vector - roots * em.change(result, after)[free] / step)

    if len(roots) > 2 * _LANCZOS_STEPS:
        return times
    # Building a small matrix outright takes no more E steps than two rounds of Lanczos's method.
    return np.array([times(unit) for unit in np.eye(len(roots))]).dot


def _lowered(shares: Array, information: Matrix, row_of: Array) -> Array:
    """Lower the shares until their diagonal matrix is at most the `information`."""
    rng = np.random.default_rng(0)
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        start = rng.standard_normal(len(row_of))
        # Each eigenvalue is how much of the shares' claim is borne out, along its eigenvector.
        values, vectors = _lanczos(information, shares[row_of] ** -0.5, start)
        values = values.clip(_LEAST_EIGENVALUE, 1)
        if values[0] > _CLOSE_ENOUGH or not rounds_left:
            break
        # A direction's excess variance is covered by the table rows that it lies in.
        lengths = np.sqrt([np.bincount(row_of, vector**2) for vector in vectors])
        reach = np.minimum(lengths * lengths.sum(axis=1, keepdims=True), 1)
        shares = shares / (1 + (reach * (1 / values - 1)[:, None]).max(axis=0))
    return np.asarray(shares * values[0])


def _lanczos(matrix: Matrix, scale: Array, start: Array) -> tuple[Array, Array]:
    """Estimate the eigenvalues, rising, and eigenvectors of a matrix that is scaled on both sides.

    The least is approached from above, so it is lowered by its error bound, by half at most.
    """
    basis, images = [start / np.linalg.norm(start)], list[Array]()
    while True:
        images.append(scale * matrix(scale * basis[-1]))
        known, residual = np.array(basis), images[-1]
        for _ in range(2):  # orthogonalising once leaves rounding errors
            residual = residual - known @ residual @ known
        length = np.linalg.norm(residual)
        if len(basis) == _LANCZOS_STEPS or length <= _EXHAUSTED * np.linalg.norm(images[-1]):
            values, coefficients = np.linalg.eigh(known @ np.transpose(images))
            values[0] -= min(length * abs(coefficients[-1, 0]), values[0] / 2)
            return values, coefficients.T @ known
        basis.append(residual / length)
