"""The distribution of a numeric variable that needs no cells: it is known, or it has a table."""

from __future__ import annotations

import numpy as np

from bnet.errors import QueryError
from bnet.inference.evidence import number_of
from bnet.model.domains.cells import Cells
from bnet.model.domains.histogram import Histogram
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import quote


def known_shape(node: Node, variable: int, evidence: Evidence) -> Histogram | None:
    """Return the single point at which a variable is observed or set, if it is given a number."""
    for forced in (False, True):
        if (number := number_of(evidence, variable, forced)) is not None:
            return Histogram.point(float(node.domain.nearest(np.array(number))))
    return None


def histogram(node: Node, variable: int, evidence: Evidence, posterior: Array) -> Histogram:
    """Return the shape of a variable with a table over its bins, taken as uniform within each."""
    assert node.bins
    held = np.flatnonzero(posterior)
    if node.bins.edges[0] > node.bins.edges[-1]:  # a shape's cells must rise
        held = held[::-1]
    ends = np.array([node.bins.cells.low[held], node.bins.cells.high[held]])
    if interval := evidence.intervals.get(variable):
        ends = ends.clip(float(interval.low), float(interval.high))
    if np.isinf(ends).any():
        raise QueryError(f"{quote(node.name)} has a table and a bin with no end, so no mean")
    return Histogram(Cells(ends[0], ends[1], node.domain.whole), posterior[held].astype(float))
