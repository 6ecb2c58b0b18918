"""Drawing cases from a network, all rows at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from bnet.inference.graph import Graph
from bnet.model.tables import Array


def forward(
    graph: Graph, given: Mapping[int, Array], count: int, rng: np.random.Generator
) -> dict[int, Array]:
    """Each row's state of every variable: the given ones, and the rest drawn from their tables."""
    codes = dict(given)
    for variable in graph.parents_first:
        if variable not in codes:
            rows = table_rows(graph, variable, codes, count)
            codes[variable] = choose(graph.tables[variable].values, rows, rng)
    return codes


def table_rows(graph: Graph, variable: int, codes: Mapping[int, Array], count: int) -> Array:
    return flat_index([(codes[p], graph.states[p]) for p in graph.parents[variable]], count)


def flat_index(digits: Iterable[tuple[Array, int]], count: int) -> Array:
    """Each row's place in a table, from its state and the size along each axis."""
    index = np.zeros(count, dtype=np.intp)
    for code, size in digits:
        index = index * size + code
    return index


def choose(weights: Array, rows: Array, rng: np.random.Generator) -> Array:
    """A column for each of the rows, in proportion to its weight. A weight of 0 is never chosen."""
    bounds = weights.cumsum(axis=1)
    size = bounds.shape[1]
    points = np.minimum(rng.random(len(rows)) * bounds[rows, -1], np.nextafter(bounds[rows, -1], 0))
    low, high = np.zeros(len(rows), dtype=np.intp), np.full(len(rows), size - 1)
    for _ in range((size - 1).bit_length()):  # a binary search in every row at once
        middle = (low + high) // 2
        above = bounds[rows, middle] > points
        low, high = np.where(above, low, middle + 1), np.where(above, middle, high)
    return low.astype(np.min_scalar_type(-size))
