"""One quantity's edges. They are only ever added, so nothing that was found is lost again."""

from __future__ import annotations

import numpy as np

from bnet.expressions.arrays import ROUNDING, among, snapped
from bnet.inference.cells.slots import Slot
from bnet.model.domains.cells import Cells
from bnet.support.arrays import Array

_TAIL = 0.4  # cells are even in this power of the probability beyond them
_ATOMS = 600  # the most that all get cells
_BUFFERED = 1e-6  # probability in a cell, from which its neighbours may not be far wider
_EXTENSIONS = 16  # each reaches further than the last, and together they pass 1e50 times as far


class Grid:
    def __init__(self, slot: Slot, draws: Array, resolution: float) -> None:
        """`draws` are from the prior, and place the first edges."""
        self.slot, self.size = slot, 1 / resolution  # the score that a cell should not pass
        ends = np.array(slot.bounds)
        self.limits = tuple(np.rint(ends) + np.array([-0.5, 0.5]) if slot.whole else snapped(ends))
        (self.marks,) = slot.marks
        draws = np.sort(snapped(draws[np.abs(draws) < 1e150]))
        draws = draws if len(draws) else np.zeros(1).clip(*slot.bounds)
        values, counts = np.unique(draws, return_counts=True)
        self._common = values[counts > 1]
        count = max(6, int(resolution / 2)) if slot.refined else 1
        steps = np.linspace(0, 1, count + 1) ** (1 / _TAIL)
        edges = draws[np.rint(steps / (steps + steps[::-1]) * (len(draws) - 1)).astype(int)]
        self._centre = draws[len(draws) // 2]
        self._scale = (draws[-1] - draws[0]) or abs(self._centre) or 1.0
        self._extensions = [0, 0]
        self.edges = np.zeros(0)
        self._slivers = self._around(np.unique(np.concatenate([[], *slot.spots])))
        outer = [
            edges[0] - self._scale * np.array([0.4, 1.2]),
            edges[-1] + self._scale * np.array([0.4, 1.2]),
        ]
        self.bulk = outer[0][0], outer[1][0]
        self.add(np.concatenate([edges, *outer]))
        self.add(
            np.concatenate([np.ceil(self.marks), np.floor(self.marks) + 1]) - 0.5
            if slot.whole
            else self.marks
        )
        # An outer cell stands for all that is beyond it, so it must not end at a mark.
        for side, sign in ((0, -1), (1, 1)) if len(self.marks) else ():
            end = self.marks[-side]
            if sign * (self.edges[-side] - end) <= slot.whole:
                room = max(self._scale, abs(end - self._centre)) + 2 * slot.whole
                self.add(np.array([end + sign * room]))

    def _around(self, spots: Array) -> Array:
        """The spots that have a mark just to each side, in a row between those two."""
        marks, slack = np.concatenate([[-np.inf], self.marks, [np.inf]]), ROUNDING * np.abs(spots)
        low = marks[np.searchsorted(marks, spots - slack) - 1]
        high = marks[np.searchsorted(marks, spots + slack, side="right")]
        narrow = (
            (high - low < 1e-3 * self._scale) & (low >= self.limits[0]) & (high <= self.limits[1])
        )
        return np.array([low, spots, high])[:, narrow & (not self.slot.whole)]

    def add(self, points: Array) -> bool:
        points = (np.floor(points) + 0.5 if self.slot.whole else snapped(points)).clip(*self.limits)
        if self._slivers.size:
            low, _, high = self._slivers[:, np.searchsorted(self._slivers[0], points) - 1]
            points = points[(points <= low) | (points >= high)]
        before, self.edges = len(self.edges), np.union1d(self.edges, points[np.isfinite(points)])
        return len(self.edges) > before

    def cells(self, atoms: Array, no_others: bool) -> Cells:
        """With a cell for each of the atoms that matter."""
        if no_others and self.slot.refined and 0 < len(atoms) <= _ATOMS:
            return Cells(atoms, atoms)
        if len(self.edges) == 1:
            return Cells(self.edges, self.edges)
        if len(atoms) > _ATOMS or not self.slot.refined:
            atoms = atoms[
                among(atoms, np.append(self.marks, self._common[: _ATOMS * self.slot.refined]))
            ]
        if self.slot.whole:
            self.add(np.concatenate([atoms - 1, atoms]))
            return Cells.between(self.edges, whole=True)
        if len(atoms):
            self.add(atoms)
            for side in (0, 1):
                if self.edges[-side] in atoms:
                    self.extend(side)
        atoms = atoms.clip(*self.edges[[0, -1]])
        edges = np.sort(np.append(np.union1d(self.edges, atoms), atoms))
        return Cells(edges[:-1], edges[1:], spots=self._slivers[1])

    def values(self) -> Array:
        """A value that the quantity can take at each edge, or next to it."""
        values = np.floor(self.edges) if self.slot.whole else self.edges
        return np.asarray(values.clip(*self.slot.bounds))

    def is_open(self, side: int) -> bool:
        """Whether the quantity can lie beyond the first edge (side 0) or the last (side 1)."""
        return bool(self.edges[-side] != self.limits[side])

    def extend(self, side: int) -> bool:
        if not self.is_open(side) or self._extensions[side] >= _EXTENSIONS:
            return False
        self._extensions[side] += 1
        end, sign = self.edges[-side], 2 * side - 1
        reach = max(abs(end - self._centre), self._scale, 1.0 * self.slot.whole)
        return self.add(
            end + sign * reach * np.array([0.5, 2.0 ** (1.5 * self._extensions[side] - 0.5)])
        )

    def split(self, cells: Cells, pieces: Array) -> bool:
        """Cut each cell into so many pieces, where floats allow."""
        chosen = (pieces > 1) & cells.wide & ~finest(cells)
        counts = pieces[chosen].astype(int) - 1
        low, high = cells.low[chosen].repeat(counts), cells.high[chosen].repeat(counts)
        place = np.arange(len(low)) - (counts.cumsum() - counts).repeat(counts) + 1
        share = place / (counts + 1).repeat(counts)
        points = low + (high - low) * share
        # A cell that spans orders of magnitude is cut by its logarithm.
        ends = np.arcsinh((np.array([low, high]) - self._centre) / self._scale)
        far = self._centre + self._scale * np.sinh(ends[0] + (ends[1] - ends[0]) * share)
        points = np.where(high - low > 64 * self._scale, far, points)
        small = (low * high == 0) & (high - low < 1e-3 * self._scale)
        points = np.where(small, (low + high) * 0.5 * 8.0 ** (1 - place), points)
        ratio = high / low
        wide = (low * high > 0) & ((ratio > 8) | (ratio < 1 / 8))
        return self.add(np.where(wide, low * ratio**share, points))


def finest(cells: Cells) -> Array:
    """The cells that floats are too coarse to split."""
    return np.asarray(cells.wide & (cells.widths < 1e-11 * np.abs(cells.middles) + 1e-200))


def scores(cells: Cells, masses: Array) -> Array:
    """Each cell's claim to be split, by each column of probabilities. A column's claims sum to 1.

    One claim is by probability, with more for the tails. The other is by the cell's share of the
    error of treating it as flat, which finds a wide cell between two peaks.
    """
    wide = masses if cells.whole else masses * cells.wide[:, None]
    share, none = wide.sum(axis=0), np.zeros((1, masses.shape[1]))
    below = np.concatenate([none, wide.cumsum(axis=0)]) ** _TAIL
    above = np.concatenate([wide[::-1].cumsum(axis=0)[::-1], none]) ** _TAIL
    flatness = np.cbrt(np.where(wide > 1e-13, wide, 0.0)) * cells.widths[:, None] ** (2 / 3)
    claims = np.fmax(
        np.diff(below / (below + above), axis=0), 0.7 * flatness / flatness.sum(axis=0)
    )
    return np.asarray(np.nan_to_num(claims * share**_TAIL * cells.wide[:, None]))


def peaks(heights: Array, areas: Array) -> Array:
    """The cells at each peak of a likelihood, in any row, that is narrower than they are."""
    padded = [np.pad(logs, ((0, 0), (2, 2)), constant_values=-np.inf) for logs in (heights, areas)]
    width, crowded = heights.shape[1], np.zeros(heights.shape, dtype=bool)
    near = [[logs[:, shift : shift + width] for shift in range(5)] for logs in padded]
    left = near[0][1] > near[0][3]  # the side of its higher neighbour
    top = (heights >= np.maximum(near[0][1], near[0][3])) & (heights > -np.inf)
    for logs, around in zip((heights, areas), near, strict=True):
        third = np.where(left, np.maximum(around[0], around[3]), np.maximum(around[1], around[4]))
        crowded = top = top & (logs > third + 1.5)
    beside = np.roll(crowded & left, -1, axis=1) | np.roll(crowded & ~left, 1, axis=1)
    return np.asarray((crowded | (beside & (heights > -np.inf))).any(axis=0))


def buffers(cells: Cells, masses: Array) -> Array:
    """Edges in each wide cell that seems empty beside a narrow one that is not.

    A tail may run on into its near end, where its points would never see it.
    """
    order = np.flatnonzero(~cells.single)
    widths, masses = cells.widths[order], masses[order]
    densities, found = masses / widths[:, None], []
    for near, far, sign, ends in (
        (np.s_[:-1], np.s_[1:], 1, cells.low[order]),
        (np.s_[1:], np.s_[:-1], -1, cells.high[order]),
    ):
        drop = ((masses[near] > _BUFFERED) & (densities[far] < densities[near] / 40)).any(axis=1)
        for reach in (2.5, 9):
            chosen = drop & (widths[far] > 1.7 * reach * widths[near])
            found.append(ends[far][chosen] + sign * reach * widths[near][chosen])
    return np.concatenate(found)
