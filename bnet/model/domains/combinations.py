"""Enumerating the values in some inputs' cells, where those are whole numbers or otherwise few."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values
from bnet.model.domains.cells import Box, Cells, runs
from bnet.support.arrays import Array

_COMBINATIONS = 2_000_000  # the most that are enumerated, which bounds the memory
_VALUES = 50_000  # the most of one input. With more, its gaps are too fine to move a probability.
_SOME = 16  # a cell in a tail may have this many values listed, however few the bulk has


class Combinations(NamedTuple):
    """Combinations of the inputs' values, as arrays that broadcast together."""

    inputs: Values
    boxes: Array  # the number of each combination's box
    shares: Array  # each combination's share of its box


def listed_counts(box: Box) -> dict[int, Array]:
    """Return how many values to list in each cell of each smooth input, or {} if too many.

    A cell in the bulk of the prior has all its values listed. A wider one in a tail has no more
    than the fullest of those, evenly spaced.
    """
    found, combinations = {}, float(box.size)
    for index in box.smooth:
        cells = box.cells[index]
        in_bulk = (cells.middles >= cells.bulk[0]) & (cells.middles <= cells.bulk[1])
        found[index] = cells.counts.clip(None, cells.counts[in_bulk].max(initial=_SOME))
        combinations *= found[index].sum() / len(cells)
    few = combinations <= _COMBINATIONS and all(own.sum() <= _VALUES for own in found.values())
    return found if few else {}


def enumerate_box(box: Box) -> Combinations | None:
    """Return the combinations, with each cell's values equally likely, or None if too many."""
    if not (counts := listed_counts(box)):
        return None
    inputs, places = dict(box.points()[0]), list(np.indices(box.shape, sparse=True))
    shares = np.ones(())
    for axis, index in enumerate(box.axes):
        if index in counts:
            cell, values = _values(box.cells[index], counts[index])
            places[axis], inputs[index] = box.along(index, cell), box.along(index, values)
            shares = shares / counts[index][places[axis]]
    return Combinations(inputs, np.asarray(np.ravel_multi_index(places, box.shape)), shares)


def _values(cells: Cells, counts: Array) -> tuple[Array, Array]:
    """Return `counts` evenly spaced values of each cell: first their cells, then the values."""
    cell, place = runs(np.zeros(len(cells), dtype=int), counts.astype(int) - 1)
    place = np.floor((place + 0.5) * cells.counts[cell] / counts[cell])
    if cells.members is None:
        return cell, cells.low[cell] + 0.5 + place
    starts = cells.counts.cumsum() - cells.counts
    return cell, cells.members[(starts[cell] + place).astype(int)]
