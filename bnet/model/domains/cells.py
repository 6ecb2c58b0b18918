"""The private cells of a quantity, and the boxes that several inputs' cells make together.

Within a cell, every value counts as equally likely. A cell of no width is an atom: one value with
a probability of its own, such as the 0 of `max(x, 0)`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from bnet.expressions.arrays import ROUNDING, Values, among, evaluate, snapped
from bnet.expressions.terms import Term
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_INSIDE = 1e-9  # a corner is taken just inside its cell, since a term may jump at the edge


class Cells:
    """In rising order. Those of whole numbers have their edges halfway between two.

    A cell round one of the `spots` is a sliver that stands for that one value, which was observed.
    """

    def __init__(
        self, low: Array, high: Array, whole: bool = False, spots: Array | None = None
    ) -> None:
        self.low, self.high, self.whole = low, high, whole
        self.members: Array | None = None  # the values in them, of a value that has gaps
        self.bulk = (-math.inf, math.inf)  # where all but the tails of the prior lie
        self.widths = high - low
        self.middles = low + self.widths / 2
        self.single = self.widths == 0  # those that are a point, to an interval or a bin
        if spots is not None and len(spots):
            held = self.locate(spots)
            inside = (low[held] < spots) & (spots < high[held])
            self.middles[held[inside]], self.single[held[inside]] = spots[inside], True
        self.wide = (self.widths > whole) & ~self.single  # those that hold more than one value

    @classmethod
    def between(cls, edges: Array, whole: bool = False) -> Cells:
        return cls(edges[:-1], edges[1:], whole)

    def __len__(self) -> int:
        return len(self.low)

    def are_atoms(self, values: Array) -> Array:
        """Whether each value has a cell of no width, and so a probability and not a density."""
        return among(values, self.low[self.widths == 0])

    def is_same(self, other: Cells) -> bool:
        pairs = ((self.low, other.low), (self.high, other.high), (self.members, other.members))
        return all(np.array_equal(np.asarray(mine), np.asarray(its)) for mine, its in pairs)

    @cached_property
    def counts(self) -> Array:
        """How many values each holds, or 0 if they cannot be listed."""
        if self.members is not None:
            return np.bincount(self.locate(self.members), minlength=len(self)).astype(float)
        return np.asarray(self.widths * self.whole)

    @cached_property
    def variances(self) -> Array:
        return np.where(self.wide, (self.widths**2 - self.whole) / 12, 0.0)

    @cached_property
    def points(self) -> list[Array]:
        """Two in each cell, with its mean and variance (Gauss's rule)."""
        return [self.middles + side * np.sqrt(self.variances) for side in (-1, 1)]

    def ends(self, slivers: bool) -> list[Array]:
        """Without `slivers`, each of those is its one value."""
        if self.whole:
            return [self.middles + side * self.wide * (self.widths / 2 - 1e-6) for side in (-1, 1)]
        inside = np.clip(
            2 * ROUNDING * np.abs(self.middles), _INSIDE * self.widths, self.widths / 8
        )
        points = self.single & (not slivers)
        return [
            np.where(points, self.middles, end) for end in (self.low + inside, self.high - inside)
        ]

    @property
    def typical(self) -> Array:
        return np.asarray(np.floor(self.middles) if self.whole else self.middles)

    def locate(self, values: Array) -> Array:
        """The cell of each value: its atom, if it has one. The outer cells take what is beyond."""
        found = (np.searchsorted(self.low, values, side="right") - 1).clip(0)
        before = (found - 1).clip(0)
        return np.where((self.widths[before] == 0) & (self.low[before] == values), before, found)

    def shares(self, low: Array, high: Array, closed: tuple[bool, bool] = (True, True)) -> Array:
        """How much of each cell lies in an interval, along a last axis."""
        low, high = np.asarray(low)[..., None], np.asarray(high)[..., None]
        slack = ROUNDING * np.abs(self.middles)
        above = self.middles + slack >= low if closed[0] else self.middles - slack > low
        below = self.middles - slack <= high if closed[1] else self.middles + slack < high
        overlap = (np.minimum(self.high, high) - np.maximum(self.low, low)).clip(0)
        return np.asarray(np.where(self.single, above & below, overlap / self.widths))

    def rebin(self, masses: Array, edges: Array, axis: int = -1) -> Array:
        """Masses by cell, along one axis, as masses by bin. The outer bins take what is beyond."""
        starts = np.where(self.single, raised(self.middles), self.low)
        first = np.searchsorted(edges[1:-1], starts, side="right")
        last = np.maximum(np.searchsorted(edges[1:-1], self.high, side="left"), first)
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
        """For each box, the share in each cell of a value that is linear between its corners.

        There are 1, 2 or 4 corners, each flat. Four are taken as two triangles.
        """
        count = len(corners[0])
        if len(corners) == 4:
            parts = [np.concatenate([corners[a], corners[b]]) for a, b in ((0, 0), (1, 2), (3, 3))]
        else:
            parts = list(corners)
        ordered = np.sort(parts, axis=0)
        kept = np.flatnonzero(np.isfinite(ordered).all(axis=0))
        ordered = ordered[:, kept]
        flat = is_flat(ordered[0], ordered[-1])
        ordered[:, flat] = snapped(ordered[0, flat])
        first = self.locate(ordered[0])
        piece, cell = runs(first, np.where(flat, first, self.locate(ordered[-1])))
        tops = np.append(self.high[:-1], np.inf)
        below = np.where(flat[piece], 1.0, _cumulative(tops[cell], ordered[:, piece]))
        shares = below - np.where(cell == first[piece], 0.0, np.roll(below, 1))
        places = kept[piece] % count * len(self) + cell
        weights = shares.clip(0) * (count / len(parts[0]))
        return np.bincount(places, weights, count * len(self)).reshape(count, len(self))


def raised(values: Array) -> Array:
    """Just enough that a value which is on an edge, but for rounding, is not below it."""
    return np.asarray(values + ROUNDING * np.abs(values))


def is_flat(least: Array, most: Array) -> Array:
    return np.asarray(most - least <= 1e-14 * np.abs(most))


def runs(first: Array, last: Array) -> tuple[Array, Array]:
    """Each index i with each number from first[i] to last[i]."""
    lengths = last - first + 1
    owner = np.repeat(np.arange(len(first)), lengths)
    return owner, np.arange(len(owner)) - np.repeat(lengths.cumsum() - lengths - first, lengths)


def _cumulative(x: Array, corners: Array) -> Array:
    """Of a uniform distribution between two corners, or a triangular one between three."""
    low, high = corners[0], corners[-1]
    x = x.clip(low, high)
    if len(corners) < 3:
        return np.asarray((x - low) / (high - low))
    mode = corners[1]
    rising = (x - low) / (high - low) * (x - low) / (mode - low)
    falling = 1 - (high - x) / (high - low) * (high - x) / (high - mode)
    return np.where(x >= high, 1.0, np.where(x < mode, rising, falling))


class Box:
    """Every combination of some inputs' cells or states, with an axis for each input.

    A term varies within the cells of the `smooth` inputs, and is constant within the others'.
    """

    def __init__(
        self,
        axes: Mapping[int, Cells | int],
        smooth: Collection[int],
        slivers: bool = False,
        sharp: bool = True,
    ) -> None:
        """`slivers` have their width only for a value on the way to one that is observed.

        Unless it is `sharp`, nothing depends on exactly which numbers a value takes.
        """
        self.axes, self.slivers, self.sharp = axes, slivers, sharp
        self.shape = tuple([size if isinstance(size, int) else len(size) for size in axes.values()])
        self.size = math.prod(self.shape)
        self.cells = {index: c for index, c in axes.items() if isinstance(c, Cells)}
        self.smooth = [
            i
            for i, cells in self.cells.items()
            if i in smooth and (cells.widths > cells.whole).any()
        ]

    def along(self, index: int, values: Array) -> Array:
        return values.reshape([-1 if other == index else 1 for other in self.axes])

    def _each(self, choices: Mapping[int, Sequence[Array]]) -> Iterator[Values]:
        fixed = {
            index: self.along(index, np.arange(axis) if isinstance(axis, int) else axis.typical)
            for index, axis in self.axes.items()
        }
        for picked in itertools.product(*choices.values()):
            yield fixed | {i: self.along(i, v) for i, v in zip(choices, picked, strict=True)}

    def points(self) -> list[Values]:
        """A mean over these is a mean over each box."""
        return list(self._each({index: self.cells[index].points for index in self.smooth}))

    def corners(self) -> list[Values]:
        return list(
            self._each({index: self.cells[index].ends(self.slivers) for index in self.smooth})
        )

    def flat(self, values: Array) -> Array:
        return np.broadcast_to(values, self.shape).ravel()

    def at_corners(self, term: Term) -> list[Array]:
        return [self.flat(evaluate(term, corner)) for corner in self.corners()]
