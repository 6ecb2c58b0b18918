"""Where a table's numbers lie within its bins, as the `pieces` of its range say."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.model.domains.cells import Cells
from bnet.model.domains.interval import Interval
from bnet.support.arrays import Array


class Pieces(NamedTuple):
    """Stretches and single values that rise, each inside one bin. A stretch is uniform."""

    cells: Cells
    bins: Array  # the bin of each
    weights: Array

    @property
    def shares(self) -> Array:
        """The probability of each, given its bin."""
        return np.asarray(self.weights / np.bincount(self.bins, self.weights)[self.bins])

    def inside(self, interval: Interval | None) -> Pieces | None:
        """Return their parts that are in an interval, or None if it misses them all."""
        if interval is None:
            return self
        ends = np.array([interval.low, interval.high], float)
        with np.errstate(invalid="ignore"):
            weights = self.weights * self.cells.shares(ends[0], ends[1], interval.closed)
        kept = np.flatnonzero(weights)
        cells = Cells(self.cells.low[kept].clip(*ends), self.cells.high[kept].clip(*ends))
        return Pieces(cells, self.bins[kept], weights[kept]) if len(kept) else None
