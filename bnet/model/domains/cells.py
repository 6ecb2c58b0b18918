"""Cells: the fine intervals into which inference divides a quantity, and the boxes that they make.

Within a cell, every value counts as equally likely. Two kinds of cell stand for a single value:

- An atom has no width. It is a value with a probability of its own, such as the 0 of `max(x, 0)`.
- A sliver is a very narrow cell round a value that was observed, which is called a spot.

A box is one cell or state for each input of a law, and so is one row of that law's table.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce

import numpy as np

from bnet.expressions.arrays import ROUNDING, Values, among, evaluate, snapped
from bnet.expressions.terms import Term
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_INSIDE = 1e-9  # a corner is taken this share inside its cell, since a term may jump at the edge
_FLAT = 1e-14  # values within this relative distance differ only by rounding


class Cells:
    """The cells of one quantity, in rising order, as arrays with an entry for each.

    Those of whole numbers have their edges halfway between two.
    """

    def __init__(
        self, low: Array, high: Array, whole: bool = False, spots: Array | None = None
    ) -> None:
        self.low, self.high, self.whole = low, high, whole
        self.members: Array | None = None  # all the values in them, if the quantity has gaps
        self.bulk = (-math.inf, math.inf)  # where all but the tails of the prior lie
        self.widths = high - low
        self.middles = low + self.widths / 2
        self.single = self.widths == 0  # the cells that count as one point: atoms and slivers
        if spots is not None and len(spots):
            held = self.locate(spots)
            inside = (low[held] < spots) & (spots < high[held])
            self.middles[held[inside]], self.single[held[inside]] = spots[inside], True
        self.unit = 1 if whole else 0  # the width of a cell that holds just one value
        self.wide = (self.widths > self.unit) & ~self.single  # the cells that hold more than one

    @classmethod
    def between(cls, edges: Array, whole: bool = False) -> Cells:
        """Return the cells between neighbouring edges."""
        return cls(edges[:-1], edges[1:], whole)

    def __len__(self) -> int:
        return len(self.low)

    def are_atoms(self, values: Array) -> Array:
        """Return whether each value is an atom, and so has a probability and not a density."""
        return among(values, self.low[self.widths == 0])

    def is_same(self, other: Cells) -> bool:
        pairs = ((self.low, other.low), (self.high, other.high), (self.members, other.members))
        return all(np.array_equal(np.asarray(mine), np.asarray(its)) for mine, its in pairs)

    @cached_property
    def counts(self) -> Array:
        """How many values each cell holds, or 0 if they are a continuum."""
        if self.members is not None:
            return np.bincount(self.locate(self.members), minlength=len(self)).astype(float)
        return self.widths.copy() if self.whole else np.zeros(len(self))

    @cached_property
    def variances(self) -> Array:
        """The variance of the values within each cell."""
        return np.where(self.wide, (self.widths**2 - self.unit) / 12, 0.0)

    @cached_property
    def points(self) -> list[Array]:
        """Two points in each cell that have its mean and variance, which is Gauss's rule."""
        return [self.middles + side * np.sqrt(self.variances) for side in (-1, 1)]

    def ends(self, slivers: bool) -> list[Array]:
        """Return points just inside the lower and the upper end of each cell.

        Unless `slivers` is set, both ends of a sliver are its one value.
        """
        if self.whole:  # just short of the edges, which lie halfway between two numbers
            reach = np.where(self.wide, self.widths / 2 - 1e-6, 0.0)
            return [self.middles - reach, self.middles + reach]
        rounding = 2 * ROUNDING * np.abs(self.middles)
        inside = np.clip(rounding, _INSIDE * self.widths, self.widths / 8)
        is_point, ends = self.single & (not slivers), (self.low + inside, self.high - inside)
        return [np.where(is_point, self.middles, end) for end in ends]

    @property
    def typical(self) -> Array:
        """A value in each cell, for a term that is constant within it."""
        return np.asarray(np.floor(self.middles) if self.whole else self.middles)

    def locate(self, values: Array) -> Array:
        """Return each value's cell, or its atom if it has one. The outer cells are unbounded."""
        found = (np.searchsorted(self.low, values, side="right") - 1).clip(0)
        if self.widths.all():
            return np.asarray(found)
        before = (found - 1).clip(0)
        return np.where((self.widths[before] == 0) & (self.low[before] == values), before, found)

    def shares(self, low: Array, high: Array, closed: tuple[bool, bool] = (True, True)) -> Array:
        """Return how much of each cell lies in an interval, along a last axis."""
        low, high = np.asarray(low)[..., None], np.asarray(high)[..., None]
        slack = ROUNDING * np.abs(self.middles)
        above = self.middles + slack >= low if closed[0] else self.middles - slack > low
        below = self.middles - slack <= high if closed[1] else self.middles + slack < high
        overlap = (np.minimum(self.high, high) - np.maximum(self.low, low)).clip(0)
        return np.asarray(np.where(self.single, above & below, overlap / self.widths))

    def rebin(self, masses: Array, edges: Array, axis: int = -1) -> Array:
        """Turn masses by cell into masses by bin, along one axis. The outer bins are unbounded."""
        starts = np.where(self.single, raised(self.middles), self.low)
        first = np.searchsorted(edges[1:-1], starts, side="right")
        last = np.maximum(np.searchsorted(edges[1:-1], self.high, side="left"), first)
        # A piece is the part of one cell that is in one bin.
        cell, place = runs(first, np.where(self.single, first, last))
        outer = np.concatenate([[-np.inf], edges[1:-1], [np.inf]])
        overlap = np.minimum(self.high[cell], outer[place + 1])
        overlap -= np.maximum(self.low[cell], outer[place])
        pieces = np.moveaxis(masses, axis, -1)[..., cell]
        pieces = pieces * np.where(self.single[cell], 1.0, overlap / self.widths[cell])
        filled, starts = np.unique(place, return_index=True)
        result = np.zeros((*pieces.shape[:-1], len(edges) - 1))
        result[..., filled] = np.add.reduceat(pieces, starts, axis=-1)
        return np.moveaxis(result, -1, axis)

    def spread(self, corners: Sequence[Array]) -> Array:
        """Return, for each box, the share in each cell of a value that is linear within the box.

        `corners` has the value at each of 1, 2 or 4 corners, as arrays with an entry for each box.
        The value is then constant, uniform, or triangular over each of two triangles.
        """
        least, most = reduce(np.minimum, corners), reduce(np.maximum, corners)
        own = self.locate(least)
        # Most boxes often lie well inside one cell, and only the others need the geometry.
        is_inside = (least > raised(self.low)[own]) & (most < -raised(-self.high)[own])
        boxes = np.flatnonzero(~is_inside)
        corners = [corner[boxes] for corner in corners]
        if len(corners) == 4:  # the triangles 0, 1, 3 and 0, 2, 3, one after the other
            parts = [np.concatenate([corners[a], corners[b]]) for a, b in ((0, 0), (1, 2), (3, 3))]
        else:
            parts = list(corners)
        for a, b in itertools.combinations(range(len(parts)), 2):  # np.sort is slow on so few
            parts[a], parts[b] = np.minimum(parts[a], parts[b]), np.maximum(parts[a], parts[b])
        kept = np.flatnonzero(np.isfinite(parts[0]) & np.isfinite(parts[-1]))
        ordered = np.array([part[kept] for part in parts])
        flat = is_flat(ordered[0], ordered[-1])
        ordered[:, flat] = snapped(ordered[0, flat])
        first = self.locate(ordered[0])
        piece, cell = runs(first, np.where(flat, first, self.locate(ordered[-1])))
        tops, below = np.append(self.high[:-1], np.inf)[cell], np.ones(len(cell))
        cut = np.flatnonzero((tops < ordered[-1][piece]) & ~flat[piece])  # more lies above these
        below[cut] = _cumulative(tops[cut], ordered.take(piece[cut], axis=1))
        shares = below - np.where(cell == first[piece], 0.0, np.roll(below, 1))
        copies = 2 if len(corners) == 4 else 1
        places = np.tile(boxes, copies)[kept[piece]] * len(self) + cell
        table = np.zeros(len(own) * len(self))
        table[np.arange(0, len(table), len(self)) + own] = is_inside
        np.add.at(table, places, shares.clip(0) / copies)
        return table.reshape(-1, len(self))


def raised(values: Array) -> Array:
    """Raise values just enough that one which is on an edge, but for rounding, is not below it."""
    return np.asarray(values + ROUNDING * np.abs(values))


def is_flat(least: Array, most: Array) -> Array:
    """Return whether values that range from `least` to `most` are one value, but for rounding."""
    return np.asarray(most - least <= _FLAT * np.abs(most))


def runs(first: Array, last: Array) -> tuple[Array, Array]:
    """Return each pair of an index i and a number from first[i] to last[i], as two arrays."""
    lengths = last - first + 1
    owner = np.repeat(np.arange(len(first)), lengths)
    return owner, np.arange(len(owner)) - np.repeat(lengths.cumsum() - lengths - first, lengths)


def _cumulative(x: Array, corners: Array) -> Array:
    """Return P(X <= x), for X uniform between two corners, or triangular between three."""
    low, high = corners[0], corners[-1]
    x = x.clip(low, high)
    if len(corners) < 3:
        return np.asarray((x - low) / (high - low))
    mode = corners[1]
    rising = (x - low) / (high - low) * (x - low) / (mode - low)
    falling = 1 - (high - x) / (high - low) * (high - x) / (high - mode)
    return np.where(x >= high, 1.0, np.where(x < mode, rising, falling))


class Box:
    """All the boxes of some inputs, as a grid with an axis for each input.

    `axes` has each input's cells, or its number of states. A term varies within the cells of the
    `smooth` inputs, and is constant within those of the others.
    """

    def __init__(
        self,
        axes: Mapping[int, Cells | int],
        smooth: Collection[int],
        slivers: bool = False,
        sharp: bool = True,
    ) -> None:
        """Set `slivers` for a value on the way to an observed one, where slivers have width.

        Clear `sharp` if nothing depends on exactly which numbers a value takes, so gaps are
        ignored.
        """
        self.axes, self.slivers, self.sharp = axes, slivers, sharp
        self.shape = tuple([size if isinstance(size, int) else len(size) for size in axes.values()])
        self.size = math.prod(self.shape)
        self.cells = {index: c for index, c in axes.items() if isinstance(c, Cells)}
        self.smooth = [
            i for i, c in self.cells.items() if i in smooth and (c.widths > c.unit).any()
        ]
        self._at_corners: dict[Term, list[Array]] = {}

    def along(self, index: int, values: Array) -> Array:
        """Reshape an array with an entry for each of one input's cells to lie along its axis."""
        return values.reshape([-1 if other == index else 1 for other in self.axes])

    def _each(self, choices: Mapping[int, Sequence[Array]]) -> list[Values]:
        """Return the inputs' values for each way to pick one of every smooth input's `choices`."""
        fixed = {
            index: self.along(index, np.arange(axis) if isinstance(axis, int) else axis.typical)
            for index, axis in self.axes.items()
        }
        return [
            fixed | {i: self.along(i, v) for i, v in zip(choices, picked, strict=True)}
            for picked in itertools.product(*choices.values())
        ]

    def points(self) -> list[Values]:
        """Return sets of input values such that a mean over them is a mean over each box."""
        return self._each({index: self.cells[index].points for index in self.smooth})

    def corners(self) -> list[Values]:
        """Return the inputs' values at each corner of the boxes."""
        return self._each({index: self.cells[index].ends(self.slivers) for index in self.smooth})

    def flat(self, values: Array) -> Array:
        """Broadcast values to the grid, and flatten them to an entry for each box."""
        return np.broadcast_to(values, self.shape).ravel()

    def at_corners(self, term: Term) -> list[Array]:
        """Return a term's values at each corner, each with an entry for each box."""
        if term not in self._at_corners:  # a value needs them for its atoms, and for its table
            self._at_corners[term] = [self.flat(evaluate(term, each)) for each in self.corners()]
        return self._at_corners[term]
