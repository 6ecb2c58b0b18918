"""The edges of one quantity's cells.

Edges are only ever added, so nothing that was found is lost again. They span a finite range, and
the cell at each end stands for all that lies beyond it too. The edges of a whole quantity lie
halfway between whole numbers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import ROUNDING, among, snapped
from bnet.inference.cells.edges.criteria import TAIL_POWER, unsplittable
from bnet.inference.cells.question.slots import Slot, joined
from bnet.model.domains.cells import Cells, runs
from bnet.support.arrays import Array

_MAX_DRAW = 1e150  # a larger draw places no edge, since its square would overflow
_MIN_FIRST_CELLS = 6  # so that even the first cells of a wide table show the prior's shape
# Two more edges lie this many times the draws' range beyond each end of it, for the prior's tails.
_TAIL_MARGINS = np.array([0.4, 1.2])
_MAX_ATOMS = 600  # with more, a cell for each would make the tables too large
# Each extension of an end reaches 2**1.5 times as far again, in proportion, as the one before. So
# together they pass 1e50 times the first range, and a tail that needs more is too heavy.
_MAX_EXTENSIONS, _EXTENSION_GROWTH = 16, 1.5

# Equal pieces would take many rounds to resolve a cell that spans orders of magnitude. It is cut on
# a logarithmic scale if it is this many times the scale wide, or if its ends differ by this ratio.
_HUGE_WIDTH, _LARGE_RATIO = 64, 8.0
_TINY_WIDTH = 1e-3  # times the scale: such an interval is as good as a point, beside the prior


class End(NamedTuple):
    """The lower or upper end of a quantity's range, as indices into its edges or cells."""

    outer: int
    inner: int  # the neighbour of the outer one
    direction: int  # the sign of a step outwards


ENDS = (End(outer=0, inner=1, direction=-1), End(outer=-1, inner=-2, direction=1))


class Partition:
    """The edges of one quantity. Each method that may add some returns whether it did."""

    def __init__(self, slot: Slot, draws: Array, resolution: float) -> None:
        """Place the first edges at the breakpoints, and at quantiles of `draws` from the prior.

        `resolution` is about how many cells the quantity should have at the first level.
        """
        self.slot = slot
        self.target_score = 1 / resolution  # the `split_scores` that its cells are to come down to
        self.edges = np.zeros(0)
        (self.breakpoints,) = slot.breakpoints
        ends = np.array(slot.bounds)
        self._limits = np.rint(ends) + np.array([-0.5, 0.5]) if slot.whole else snapped(ends)
        self._unit = 1.0 if slot.whole else 0.0  # the distance from one value to the next
        self._extensions = dict.fromkeys(ENDS, 0)

        draws = np.sort(snapped(draws[np.abs(draws) < _MAX_DRAW]))
        draws = draws if len(draws) else np.zeros(1).clip(*slot.bounds)
        values, counts = np.unique(draws, return_counts=True)
        self._likely_atoms = values[counts > 1]
        self._centre = draws[len(draws) // 2]
        self._scale = (draws[-1] - draws[0]) or abs(self._centre) or 1.0
        self._slivers = self._find_slivers(np.unique(joined(slot.observed_points)))

        count = max(_MIN_FIRST_CELLS, int(resolution / 2)) if slot.refined else 1
        powers = np.linspace(0, 1, count + 1) ** (1 / TAIL_POWER)
        shares_below = powers / (powers + powers[::-1])  # so that the `split_scores` are equal
        quantiles = draws[np.rint(shares_below * (len(draws) - 1)).astype(int)]
        below = quantiles[0] - self._scale * _TAIL_MARGINS
        above = quantiles[-1] + self._scale * _TAIL_MARGINS
        self.bulk = below[0], above[0]  # where all but the tails of the prior lie
        self.add(np.concatenate([quantiles, below, above]))
        self._add_breakpoints()

    def _add_breakpoints(self) -> None:
        points = self.breakpoints
        if self.slot.whole:  # a breakpoint at a whole number gives it a cell of its own
            points = np.concatenate([np.ceil(points), np.floor(points) + 1]) - 0.5
        self.add(points)
        if not len(points):
            return
        # An outer cell stands for all that is beyond it, so it must not end at a breakpoint.
        for end in ENDS:
            last = self.breakpoints[end.outer]
            if end.direction * (self.edges[end.outer] - last) <= self._unit:
                room = max(self._scale, abs(last - self._centre)) + 2 * self._unit
                self.add(np.array([last + end.direction * room]))

    def _find_slivers(self, observed: Array) -> Array:
        """Return the slivers: the observed points that have a breakpoint just to each side.

        The result has three rows: the lower breakpoints, the points, and the upper breakpoints.
        """
        if self.slot.whole:
            return np.zeros((3, 0))
        points = np.concatenate([[-np.inf], self.breakpoints, [np.inf]])
        slack = ROUNDING * np.abs(observed)
        low = points[np.searchsorted(points, observed - slack) - 1]
        high = points[np.searchsorted(points, observed + slack, side="right")]
        inside = (low >= self._limits[0]) & (high <= self._limits[1])
        return np.array([low, observed, high])[:, inside & (high - low < _TINY_WIDTH * self._scale)]

    def add(self, points: Array) -> bool:
        """Add edges at these points, moved within the quantity's limits. No sliver is ever cut."""
        points = np.floor(points) + 0.5 if self.slot.whole else snapped(points)
        points = points.clip(*self._limits)
        if self._slivers.size:
            # Each point is tested against the sliver that starts before it, or else the last.
            low, _, high = self._slivers[:, np.searchsorted(self._slivers[0], points) - 1]
            points = points[(points <= low) | (points >= high)]
        before, self.edges = len(self.edges), np.union1d(self.edges, points[np.isfinite(points)])
        return len(self.edges) > before

    def cells(self, atoms: Array, only_atoms: bool) -> Cells:
        """Return the cells between the edges, with a cell of its own for each atom that matters.

        An atom is a value with a probability of its own. `only_atoms` says that the quantity takes
        no other value. The atoms that are kept become edges too.
        """
        if only_atoms and self.slot.refined and 0 < len(atoms) <= _MAX_ATOMS:
            return Cells(atoms, atoms)
        if len(self.edges) == 1:
            return Cells(self.edges, self.edges)
        if not self.slot.refined:
            atoms = atoms[among(atoms, self.breakpoints)]
        elif len(atoms) > _MAX_ATOMS:
            atoms = atoms[among(atoms, np.append(self.breakpoints, self._likely_atoms))]
        if self.slot.whole:
            self.add(np.concatenate([atoms - 1, atoms]))
            return Cells.between(self.edges, whole=True)
        if len(atoms):
            self.add(atoms)
            for end in ENDS:
                if self.edges[end.outer] in atoms:  # an atom cannot stand for what is beyond it
                    self.extend(end)
        atoms = atoms.clip(*self.edges[[0, -1]])
        edges = np.sort(np.append(np.union1d(self.edges, atoms), atoms))  # each atom is in twice
        _, observed, _ = self._slivers
        return Cells(edges[:-1], edges[1:], spots=observed)

    def values_at_edges(self) -> Array:
        """Return a value that the quantity can take at each edge, or next to it."""
        values = np.floor(self.edges) if self.slot.whole else self.edges
        return np.asarray(values.clip(*self.slot.bounds))

    def is_open(self, end: End) -> bool:
        """Whether the quantity can lie beyond the edge at this end."""
        return bool(self.edges[end.outer] != self._limits[end.outer])

    def extend(self, end: End) -> bool:
        """Add two edges beyond an open end: a near one, and one that is further out each time."""
        if not self.is_open(end) or self._extensions[end] >= _MAX_EXTENSIONS:
            return False
        self._extensions[end] += 1
        edge = self.edges[end.outer]
        reach = max(abs(edge - self._centre), self._scale, self._unit)
        far = 2.0 ** (_EXTENSION_GROWTH * self._extensions[end] - 0.5)  # the first time, 2
        return self.add(edge + end.direction * reach * np.array([0.5, far]))

    def split(self, cells: Cells, pieces: Array) -> bool:
        """Cut cell i into `pieces[i]` parts, where floating point allows."""
        chosen = (pieces > 1) & cells.wide & ~unsplittable(cells)
        cuts = pieces[chosen].astype(int) - 1
        # From here on, each array has an entry for each cut. `rank` counts from 1 within a cell.
        cell, rank = runs(np.ones_like(cuts), cuts)
        low, high = cells.low[chosen][cell], cells.high[chosen][cell]
        share = rank / (cuts[cell] + 1)
        points = low + (high - low) * share

        # A huge cell is cut evenly in arcsinh, which is like a logarithm on both sides of 0.
        start, stop = np.arcsinh((np.array([low, high]) - self._centre) / self._scale)
        by_arcsinh = self._centre + self._scale * np.sinh(start + (stop - start) * share)
        points = np.where(high - low > _HUGE_WIDTH * self._scale, by_arcsinh, points)

        # A tiny cell with an edge at 0 is cut at its middle, and then ever closer to 0.
        at_zero = (low * high == 0) & (high - low < _TINY_WIDTH * self._scale)
        points = np.where(at_zero, (low + high) * 0.5 * _LARGE_RATIO ** (1 - rank), points)

        # A cell on one side of 0, whose ends differ by a large ratio, is cut into equal ratios.
        ratio = high / low
        by_ratio = (low * high > 0) & ((ratio > _LARGE_RATIO) | (ratio < 1 / _LARGE_RATIO))
        return self.add(np.where(by_ratio, low * ratio**share, points))
