"""Answering on finer and finer cells, until the answers agree to within the accuracy.

At each level the cells are first split until none has too large a claim. Then the answer is read,
and every cell that matters is halved. The last three answers give a better one, and its error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.cells.adapt import Adaptation, Focus
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.faults import check_losses
from bnet.inference.cells.lattices import check_lattices
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.mesh import Mesh
from bnet.model.accuracy import FINEST
from bnet.support.arrays import Array
from bnet.support.progress import progress

Result = TypeVar("Result")

_EVIDENCE = 0.1  # the logarithm of P(evidence) must settle to within this
_DRIFT = 0.006  # and the distribution of a value of related quantities to within this
_LEVELS = 14
_UNSEEN = 0.02  # of the tolerance, for the error in cells that mattered too little to be halved


class Reading(NamedTuple, Generic[Result]):
    result: Result
    values: Array  # the numbers that must be accurate
    tolerances: Array


class Answer(NamedTuple, Generic[Result]):
    result: Result
    values: Array  # extrapolated to cells of no width
    errors: Array  # an estimate for each
    discrete: Discrete


@quietly
def refine(
    layout: Layout,
    budget: Budget,
    read: Callable[[Discrete], Reading[Result]],
    focus: Callable[[Discrete], Iterable[Focus]] = lambda _: (),
    everywhere: bool = False,
    settle_evidence: bool = True,
    extrapolate: bool = True,
) -> Answer[Result]:
    """Raises Impossible or TooLarge.

    With `everywhere`, even the least probable cells are halved. Without `extrapolate`, the last
    cells are themselves fine enough.
    """
    run = Adaptation(Mesh(layout, budget), focus)
    mesh, levels = run.mesh, list[Reading[Result]]()
    if mesh.grids and budget.accuracy < FINEST:
        raise mesh.refusal(f"the finest that quantities allow is {FINEST}")
    with progress("Refining", None) as advance:
        for _ in range(_LEVELS):
            discrete = run.settle()
            reading = run.guarded(read, discrete)
            count = reading.values.size
            checks, steady = run.totals if settle_evidence else np.zeros(0), run.drift() <= _DRIFT
            allowed = np.full(len(checks), _EVIDENCE)
            values = np.nan_to_num(np.append(reading.values, checks), posinf=0, neginf=0)
            tolerances = np.nan_to_num(np.append(reading.tolerances, allowed), nan=np.inf)
            levels.append(Reading(reading.result, values, tolerances))
            if len(levels) > 2:
                change, errors = _extrapolation(levels[-3:])
                if not extrapolate:
                    change, errors = change * 0, errors + np.abs(change)
                if steady and (errors <= tolerances).all():
                    break
            if not run.halve(everywhere):
                change = errors = np.zeros(len(values))
                break
            advance(1)
        else:
            raise mesh.refusal("its answers do not settle as its cells get finer")
    run.guarded(partial(check_losses, faulty=mesh.faulty), discrete)
    run.guarded(partial(check_lattices, mesh, focus=run.foci), discrete)
    floor = FINEST * np.minimum(np.abs(values), 1) * bool(mesh.grids)
    values = reading.values.ravel() + change[:count]
    return Answer(reading.result, values, (errors + floor)[:count], discrete)


def _extrapolation(levels: Sequence[Reading[Result]]) -> tuple[Array, Array]:
    """What to add to the last values (Richardson's method), and the error that is left.

    If halving the cells quarters the error, a third of the last change is still to come. The level
    before gives a second such value, and the two differ by the error even where it only halves.
    A share of the last change is added, in case they agree by chance. Where the changes follow no
    such rule, the larger of them serves instead.
    """
    earlier, later = np.diff([level.values for level in levels], axis=0)
    unseen = np.nan_to_num(levels[-1].tolerances, posinf=0) * _UNSEEN
    disagreement = np.abs(4 * later - earlier) / 3
    noise = 1.5 * np.maximum(np.abs(earlier), np.abs(later)) + np.abs(later) / 3
    return later / 3, np.minimum(2 * disagreement + np.abs(later) / 6, noise) + unseen


def as_distributions(values: Array, before: Array) -> Array:
    """Extrapolated probabilities, along all axes but the first. Only what was 0 is 0."""
    values = values.reshape(before.shape).clip(before / 2, before * 2)
    return np.asarray(values / values.sum(axis=tuple(range(1, values.ndim)), keepdims=True))
