"""Giving cells to where the probability is, until none has too large a claim on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.backend import Impossible
from bnet.inference.cells.discrete import Discrete, log_total
from bnet.inference.cells.features import add_far_values
from bnet.inference.cells.grid import buffers, finest, peaks, scores
from bnet.inference.cells.mesh import Inaccurate, Mesh
from bnet.inference.cells.support import outline
from bnet.inference.logarithms import normalised
from bnet.model.domains.shape import Shape
from bnet.support.arrays import Array

Result = TypeVar("Result")

_ROUNDS = 50  # of splitting in one level
_SEARCHES = 24  # rounds that look for evidence which has no probability on the cells so far
_REACHES = 6  # of those rounds look further out too
_SEARCHED = 3  # those rounds may make this many times the usual number of cells
_POLE = 1.1  # the narrowest cell is at a pole if a mean weighs it this many times any other
_BEYOND, _BEYOND_FOCUS = 1e-11, 1e-5  # probability in an outer cell, past which it is extended


class Focus(NamedTuple):
    """Events, such as rare states, given each of which the cells must be fine too."""

    slots: Sequence[int]
    columns: Array  # an axis for each slot, and then one for the events
    weights: Array | float  # how much of the full resolution each needs
    logs: bool = False  # whether some are too rare for floats
    bounded: bool = False  # whether they weigh by a size, whose mean must be finite


class Adaptation:
    def __init__(self, mesh: Mesh, focus: Callable[[Discrete], Iterable[Focus]]) -> None:
        self.mesh, self.focus = mesh, focus
        self._searches, self._has_reached = 0, False
        self._ruled_out = np.zeros(mesh.layout.rows.length, dtype=bool)  # rows, with a proof
        self.foci: list[Focus] = []  # on the last cells
        self._claims: dict[int, Array] = {}
        self._shapes: dict[int, Shape] = {}
        self._shapes_before: dict[int, Shape] = {}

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
        if (self.totals[~self._ruled_out] == -np.inf).any() and self._search(discrete):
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
        self.foci = list(self.focus(discrete))
        for slots, columns, weights, in_logs, bounded in self.foci:
            if bounded and not self._has_reached:
                self._has_reached = True
                changed |= add_far_values(mesh.layout.slots, mesh.grids)
            extended, child = discrete.with_child(slots, columns)
            for index, logs in extended.each(mesh.refined, [child], in_logs)[1].items():
                changed |= self._claim(index, logs, weights, _BEYOND_FOCUS, index not in slots)
                if bounded and index not in slots:  # a cell's own size is always bounded
                    self._check_pole(index, logs, found[index])
        for index, claims in self._claims.items():
            grid = mesh.grids[index]
            most = max(4, 0.25 / grid.size)  # at once, since the next round may show another place
            pieces = np.where(claims > 1.5 * grid.size, np.ceil(claims / grid.size), 1)
            changed |= grid.split(discrete.cells[index], pieces.clip(1, most))
        return changed

    def _search(self, discrete: Discrete) -> bool:
        """Prove that the rows with no probability are impossible, or split where they may lie.

        It says whether it has split.
        """
        mesh = self.mesh
        joint, found = outline(discrete).each(mesh.refined, logs=True)
        self._ruled_out = (self.totals == -np.inf) & (log_total(joint) == -np.inf)
        if not (missed := (self.totals == -np.inf) & ~self._ruled_out).any():
            return False
        self._searches, changed = self._searches + 1, False
        for index, logs in found.items():
            grid, possible = mesh.grids[index], logs[:, missed].max(axis=1) > -np.inf
            pieces = min(4, _SEARCHED / grid.size // max(possible.sum(), 1))
            changed |= grid.split(discrete.cells[index], np.where(possible, pieces, 1))
            for side in (0, 1) if self._searches <= _REACHES else ():
                changed |= bool(possible[-side]) and grid.extend(side)
        if not changed or self._searches > _SEARCHES:
            raise mesh.refusal(
                "the evidence has no probability in any cells that were tried, but cannot be "
                "proved impossible. Check it, and in place of an exact value give an interval.",
                next((slot.owner for slot in mesh.slots if slot.likelihood), None),
            )
        return True

    def _claim(
        self, index: int, logs: Array, weights: Array | float, beyond: float, buffered: bool = True
    ) -> bool:
        """Note the claims of some distributions over a slot's cells. Whether it got more edges."""
        cells, grid = self.discrete.cells[index], self.mesh.grids[index]
        weights = np.broadcast_to(weights, logs.shape[1:]).ravel()
        masses = np.nan_to_num(normalised(logs.reshape(len(cells), -1).T)).T
        claims = (scores(cells, masses) * weights).max(axis=1)
        self._claims[index] = np.maximum(self._claims.get(index, 0), claims)
        extended = (
            buffered and grid.slot.sampled and grid.add(buffers(cells, masses[:, weights > 0]))
        )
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

    def _check_pole(self, index: int, weighed: Array, plain: Array) -> None:
        """A mean may be infinite, if much of it is in a cell that cannot be split.

        At a pole, that cell weighs far more than any that can be. After a large jump, it does not.
        """
        if (stuck := finest(self.discrete.cells[index])).any():
            shares, usual = (
                np.nan_to_num(normalised(logs.reshape(len(logs), -1).T))
                for logs in (weighed, plain)
            )
            most = max(self.mesh.budget.accuracy, 1e3 * usual[:, stuck].sum(axis=1).max())
            gains = np.nan_to_num(shares.max(axis=0) / usual.max(axis=0), posinf=0)
            is_pole = gains[stuck].max() > _POLE * gains[~stuck].max(initial=0)
            if is_pole and shares[:, stuck].sum(axis=1).max() > most:
                cause = "near one of its values, a mean grows without bound"
                raise self.mesh.refusal(cause, self.mesh.slots[index].owner)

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
                changed |= grid.split(cells, 1 + 3 * peaks(heights, areas))
                for side in (0, 1) if len(cells) > 1 else ():
                    outer, inner = heights[:, -side], heights[:, 1 - 3 * side]
                    if ((outer > inner + 3) & (outer == heights.max(axis=1))).any():
                        changed |= grid.extend(side)
        return changed

    def drift(self) -> float:
        """How far a value of two related quantities has moved since this was last asked.

        Their difference can be all an effect of their cells, and then shrinks with those.
        """
        changes = [0.0]
        for index, before in self._shapes_before.items():
            points = np.unique(before.cells.low)
            changes.append(np.abs(self._shapes[index].below(points) - before.below(points)).max())
        self._shapes_before = dict(self._shapes)
        return max(changes)

    def halve(self, everywhere: bool) -> bool:
        changed = False
        for index, claims in self._claims.items():
            grid = self.mesh.grids[index]
            size = min(grid.size, claims.max())
            matters = (everywhere & (claims > 0)) | (
                np.convolve(claims > size / 6, [1, 1, 1])[1:-1] > 0
            )
            changed |= grid.split(self.discrete.cells[index], 1 + matters)
            grid.size /= 2
        return changed
