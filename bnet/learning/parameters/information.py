"""How much incomplete rows tell about each row of each table.

EM's expected counts overstate it, as they are partly the tables' own guess. What the data tells is
the complete information less the missing information (Louis, 1982), and the share that is missing
is the derivative of EM's own step (Meng and Rubin, 1991). That matrix couples all the tables, and
is too large to keep. So each row gets one share, such that the shares claim no more than the matrix
does in any direction that can be found.

The first guess is the share of a row's cases that could be counted, which is safe if cells are
blank completely at random. Lanczos's method looks for directions in which it claims too much.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bnet.learning.parameters.em import EM
from bnet.learning.parameters.tally import Key, Tally
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.progress import progress

_STEP = 1e-6  # in the logarithms of the entries, for the derivative
_LANCZOS = 16  # steps in a round. Each takes as long as an iteration of EM.
_ROUNDS = 4
_CLOSE = 0.8  # with this much of each claim borne out, the rest is taken from all rows alike
_SLIGHT = 1e-3  # of a case


def shares_known(em: EM, model: Model, seen: Tally) -> dict[Key, Array]:
    """For each row of each part that EM has fitted in the model, from 0 to 1."""
    shapes = [prior.shape for prior in em.priors.values()]
    widths = np.concatenate([[], *(np.full(*shape) for shape in shapes)]).astype(int)
    rows = np.arange(len(widths)).repeat(widths)  # of each entry
    base, prior = em.flat(em.expect(model).counts), em.flat(em.priors)
    totals, counted = np.bincount(rows, base + prior), np.bincount(rows, em.flat(seen.counts))
    guessed = np.bincount(rows, base) - counted
    free = (guessed > _SLIGHT * em.case)[rows] & (base + prior > _SLIGHT * em.case)
    shares = np.ones(len(widths))
    if free.any():
        used, own = np.unique(rows[free], return_inverse=True)
        # With nothing counted, as around a hidden node, there is no better guess than all of it.
        guess = np.where(counted[used] > 0, 1 - guessed[used] / totals[used], 1)
        with progress("Weighing the blanks", None) as advance:
            observed = _observed(em, model, base, prior, free, own, advance)
            shares[used] = _below(observed, guess, own)
    ends = np.cumsum([shape[0] for shape in shapes])
    return dict(zip(em.priors, np.split(shares, ends), strict=False))


def _observed(
    em: EM,
    model: Model,
    base: Array,
    prior: Array,
    free: Array,
    rows: Array,
    advance: Callable[[float], None],
) -> Callable[[Array], Array]:
    """The observed information times a vector, in units in which the complete one is 1."""
    roots = np.sqrt((base + prior)[free])
    totals = np.bincount(rows, roots**2)
    values = em.entries(model)

    def within_rows(vector: Array) -> Array:
        return np.asarray(vector - roots * (np.bincount(rows, roots * vector) / totals)[rows])

    def times(vector: Array) -> Array:
        change = within_rows(vector) / roots
        if not (size := np.abs(change).max()):
            return vector
        moved = values.copy()
        moved[free] *= 1 + change * (_STEP / size)
        slope = (em.flat(em.expect(em.with_entries(model, moved)).counts) - base) * (size / _STEP)
        advance(1)
        return np.asarray(vector - within_rows(slope[free] / roots))

    if len(rows) > 2 * _LANCZOS:
        return times
    return np.array([times(unit) for unit in np.eye(len(rows))]).dot  # which takes fewer


def _below(matrix: Callable[[Array], Array], shares: Array, rows: Array) -> Array:
    """The shares, lowered until their diagonal matrix is at most the one given."""
    rng = np.random.default_rng(0)
    for left in reversed(range(_ROUNDS)):
        values, vectors = _lanczos(matrix, shares[rows] ** -0.5, rng.standard_normal(len(rows)))
        values = values.clip(1e-9, 1)
        if values[0] > _CLOSE or not left:
            break
        # A direction's excess variance is covered by the rows that it lies in.
        lengths = np.sqrt([np.bincount(rows, vector**2) for vector in vectors])
        reach = np.minimum(lengths * lengths.sum(axis=1, keepdims=True), 1)
        shares = shares / (1 + (reach * (1 / values - 1)[:, None]).max(axis=0))
    return np.asarray(shares * values[0])


def _lanczos(matrix: Callable[[Array], Array], scale: Array, start: Array) -> tuple[Array, Array]:
    """Estimates of the scaled matrix's eigenvalues, rising, and of their vectors.

    The least is approached from above, so it is lowered by its error bound, by half at most.
    """
    basis, images = [start / np.linalg.norm(start)], list[Array]()
    while True:
        images.append(scale * matrix(scale * basis[-1]))
        known, new = np.array(basis), images[-1]
        for _ in range(2):  # once leaves rounding errors
            new = new - known @ new @ known
        if len(basis) == _LANCZOS or np.linalg.norm(new) <= 1e-7 * np.linalg.norm(images[-1]):
            values, mixes = np.linalg.eigh(known @ np.transpose(images))
            values[0] -= min(np.linalg.norm(new) * abs(mixes[-1, 0]), values[0] / 2)
            return values, mixes.T @ known
        basis.append(new / np.linalg.norm(new))
