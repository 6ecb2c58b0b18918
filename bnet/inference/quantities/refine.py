"""Answering on finer and finer cells, until the answers agree to within the accuracy.

At each level the cells are first split until none has too large a claim. Then the answer is read,
and every cell that matters is halved. The last three answers give a better one, and its error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.inference.numbers import normalised
from bnet.inference.quantities.discrete import Discrete, log_total
from bnet.inference.quantities.faults import check_losses
from bnet.inference.quantities.grid import buffers, scores
from bnet.inference.quantities.layout import Layout
from bnet.inference.quantities.mesh import Inaccurate, Mesh
from bnet.model.accuracy import FINEST
from bnet.model.arithmetic import quietly
from bnet.model.shape import Shape
from bnet.model.tables import Array
from bnet.progress import progress

Result = TypeVar("Result")

_ROUNDS = 50  # of splitting in one level
_LEVELS = 14
_SEARCHES = 6  # rounds that look for evidence which has no probability on the cells so far
_BEYOND, _BEYOND_FOCUS = 1e-11, 1e-5  # probability in an outer cell, past which it is extended
_UNSEEN = 0.02  # of the tolerance, for the error in cells that mattered too little to be halved
_EVIDENCE = 0.1  # the logarithm of P(evidence) must settle to within this


class Focus(NamedTuple):
    """Events, such as rare states, given each of which the cells must be fine too."""

    slots: Sequence[int]
    columns: Array  # an axis for each slot, and then one for the events
    weights: Array | float  # how much of the full resolution each needs
    logs: bool = False  # whether some are too rare for floats


class Reading(NamedTuple, Generic[Result]):
    result: Result
    values: Array  # the numbers that must be accurate
    tolerances: Array


class Answer(NamedTuple, Generic[Result]):
    result: Result
    values: Array  # extrapolated to cells of no width
    errors: Array  # an estimate for each
    discrete: Discrete


class Impossible(Exception):
    """The evidence has no probability in any row."""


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

    With `everywhere`, even cells of no probability are halved. Without `extrapolate`, the last
    cells are themselves fine enough.
    """
    run = _Refinement(Mesh(layout, budget), focus)
    mesh, levels = run.mesh, list[Reading[Result]]()
    if mesh.grids and budget.accuracy < FINEST:
        raise mesh.refusal(f"the finest that quantities allow is {FINEST}")
    with progress("Refining", None) as advance:
        for _ in range(_LEVELS):
            discrete = run.settle()
            reading = run.guarded(read, discrete)
            count = reading.values.size
            checks, allowed = run.checks(settle_evidence)
            values = np.nan_to_num(np.append(reading.values, checks), posinf=0, neginf=0)
            tolerances = np.nan_to_num(np.append(reading.tolerances, allowed), nan=np.inf)
            levels.append(Reading(reading.result, values, tolerances))
            if len(levels) > 2:
                change, errors = _extrapolation(levels[-3:])
                if not extrapolate:
                    change, errors = change * 0, errors + np.abs(change)
                if (errors <= tolerances).all():
                    break
            if not run.halve(everywhere):
                change = errors = np.zeros(len(values))
                break
            advance(1)
        else:
            raise mesh.refusal("its answers do not settle as its cells get finer")
    run.guarded(check_losses, discrete)
    floor = FINEST * np.minimum(np.abs(values), 1) * bool(mesh.grids)
    values = reading.values.ravel() + change[:count]
    return Answer(reading.result, values, (errors + floor)[:count], discrete)


def _extrapolation(levels: Sequence[Reading[Result]]) -> tuple[Array, Array]:
    """What to add to the last values (Richardson's method), and the error that is left.

    If halving the cells quarters the error, a third of the last change is still to come. The level
    before gives a second such value, and the two differ by the error even where it only halves.
    A share of the last change is added, in case they agree by chance.
    """
    earlier, later = np.diff([level.values for level in levels], axis=0)
    unseen = np.nan_to_num(levels[-1].tolerances, posinf=0) * _UNSEEN
    disagreement = np.abs(4 * later - earlier) / 3
    return later / 3, 2 * disagreement + np.abs(later) / 6 + unseen


def as_distributions(values: Array, before: Array) -> Array:
    """Extrapolated probabilities, along all axes but the first. Only what was 0 is 0."""
    values = values.reshape(before.shape).clip(before / 2, before * 2)
    return np.asarray(values / values.sum(axis=tuple(range(1, values.ndim)), keepdims=True))


class _Refinement:
    def __init__(self, mesh: Mesh, focus: Callable[[Discrete], Iterable[Focus]]) -> None:
        self.mesh, self.focus = mesh, focus
        self._searches = 0
        self._claims: dict[int, Array] = {}
        self._shapes: dict[int, Shape] = {}
        self._landmarks: dict[int, Array] = {}

    def guarded(self, job: Callable[[Discrete], Result], discrete: Discrete) -> Result:
        try:
            return job(discrete)
        except TooLarge as error:
            if isinstance(error, Inaccurate) or not self.mesh.grids:
                raise
            raise self.mesh.past_limits() from None

    def settle(self) -> Discrete:
        """The model on cells of which none has too large a claim."""
        for _ in range(_ROUNDS):
            self.discrete = self.mesh.build()
            if not self.guarded(self._adapt, self.discrete):
                return self.discrete
        raise self.mesh.refusal("its probability keeps moving as its cells get finer")

    def _adapt(self, discrete: Discrete) -> bool:
        """Whether any cells were changed."""
        mesh = self.mesh
        joint, found = discrete.each(mesh.refined)
        self.totals = log_total(joint)
        changed = self._follow_peaks()
        if self.totals.min() == -np.inf and self._searches < _SEARCHES:
            self._searches += 1
            for index in mesh.refined:
                grid, cells = mesh.grids[index], discrete.cells[index]
                changed |= grid.extend(0) | grid.extend(1)
                changed |= self._searches <= 2 and grid.split(cells, np.full(len(cells), 2))
            if changed:
                return True
        if self.totals.max() == -np.inf:
            raise Impossible
        if not mesh.refined:
            return False
        self._claims = {}
        for index, logs in found.items():
            changed |= self._claim(index, logs, 1.0, _BEYOND)
            if mesh.slots[index].watched:
                masses = np.nanmean(normalised(logs.T), axis=0)
                self._shapes[index] = Shape(discrete.cells[index], masses)
        for slots, columns, weights, in_logs in self.focus(discrete):
            extended, child = discrete.with_child(slots, columns)
            for index, logs in extended.each(mesh.refined, [child], in_logs)[1].items():
                changed |= self._claim(index, logs, weights, _BEYOND_FOCUS)
        for index, claims in self._claims.items():
            grid = mesh.grids[index]
            most = max(4, 0.25 / grid.size)  # at once, since the next round may show another place
            pieces = np.where(claims > 1.5 * grid.size, np.ceil(claims / grid.size), 1)
            changed |= grid.split(discrete.cells[index], pieces.clip(1, most))
        return changed

    def _claim(self, index: int, logs: Array, weights: Array | float, beyond: float) -> bool:
        """Note the claims of some distributions over a slot's cells. Whether it got more edges."""
        cells, grid = self.discrete.cells[index], self.mesh.grids[index]
        weights = np.broadcast_to(weights, logs.shape[1:]).ravel()
        masses = np.nan_to_num(normalised(logs.reshape(len(cells), -1).T)).T
        claims = (scores(cells, masses) * weights).max(axis=1)
        self._claims[index] = np.maximum(self._claims.get(index, 0), claims)
        extended = grid.add(buffers(cells, masses[:, weights > 0]))
        for side in (0, 1) if cells.widths.any() else ():
            if grid.is_open(side) and (masses[-side] * (weights > 0)).max() > beyond:
                if cells.widths[-side] and grid.edges[-side] not in (cells.low[0], cells.high[-1]):
                    continue  # it has been extended in this round
                if not grid.extend(side):
                    raise self.mesh.refusal(
                        "its tail is too heavy, as if it had no mean or sd", grid.slot.owner
                    )
                extended = True
        return extended

    def _follow_peaks(self) -> bool:
        """Split where a likelihood peaks, whatever the posterior says.

        A peak that the cells miss would lose to another explanation, and never be looked at again.
        """
        changed, likelihoods = False, self.mesh.likelihoods
        while likelihoods:
            _, (box, logs) = likelihoods.popitem()
            sized = logs + sum(
                box.along(i, np.log(box.cells[i].widths.clip(1e-300))) for i in box.smooth
            )
            axes = [list(box.axes).index(index) for index in box.smooth]
            for index, axis in zip(box.smooth, axes, strict=True):
                cells, grid = box.cells[index], self.mesh.grids[index]
                others = tuple(set(axes) - {axis})
                heights, areas = (
                    np.moveaxis(array.max(others, keepdims=True), axis, -1).reshape(-1, len(cells))
                    for array in (logs, sized)
                )
                shares = np.nan_to_num(normalised(areas))
                crowded = np.sort(shares)[:, -2:].sum(axis=1) > 0.9
                changed |= grid.split(cells, 1 + 3 * (shares[crowded] > 0.05).any(axis=0))
                for side in (0, 1) if len(cells) > 1 else ():
                    outer, inner = heights[:, -side], heights[:, 1 - 3 * side]
                    if ((outer > inner + 3) & (outer == heights.max(axis=1))).any():
                        changed |= grid.extend(side)
        return changed

    def checks(self, settle_evidence: bool) -> tuple[Array, Array]:
        """More numbers that must settle, and how closely."""
        values = [self.totals] if settle_evidence else []
        allowed = [np.full(len(self.totals), _EVIDENCE)] if settle_evidence else []
        for index, shape in self._shapes.items():
            # The difference of two related quantities can be all an effect of their cells.
            if index not in self._landmarks:
                self._landmarks[index] = np.unique(shape.quantiles(np.linspace(0.02, 0.98, 25)))
            values.append(shape.below(self._landmarks[index]))
            allowed.append(np.full(len(values[-1]), 4 * self.mesh.budget.accuracy))
        return np.concatenate([[], *values]), np.concatenate([[], *allowed])

    def halve(self, everywhere: bool) -> bool:
        changed = False
        for index, claims in self._claims.items():
            grid = self.mesh.grids[index]
            size = min(grid.size, claims.max())
            matters = everywhere | (np.convolve(claims > size / 6, [1, 1, 1])[1:-1] > 0)
            changed |= grid.split(self.discrete.cells[index], 1 + matters)
            grid.size /= 2
        return changed
