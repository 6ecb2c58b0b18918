"""Drawing a node's states and numbers, from those of its parents."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import Values, quietly
from bnet.model.domains.bins import Bins
from bnet.model.domains.cells import Cells, raised
from bnet.model.domains.histogram import Histogram
from bnet.model.kinds.base import Uniforms
from bnet.model.node import Node
from bnet.support.arrays import Array


class Drawn(NamedTuple):
    """One variable's value in each of many cases."""

    states: Array
    numbers: Array | None = None  # of a numeric node


@lru_cache(512)
def _shuffled(seed: int, length: int) -> Array:
    """Return the middles of `length` equal parts of 0 to 1, in an order that the seed decides.

    It sorts by a hash after SplitMix64, since numpy's generators may change between versions.
    """
    keys = np.arange(length, dtype=np.uint64) + np.uint64(seed * length % 2**63)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((np.argsort(keys) + 0.5) / length)


def even_uniforms(seed: int, length: int) -> Uniforms:
    """Return stratified uniforms: shuffled anew at each call, but the same in every run."""
    calls = count(seed * 1009)  # far enough apart that seeds seldom share a shuffle
    return Uniforms(lambda: _shuffled(next(calls), length))


def inputs_of(node: Node, parents: Sequence[Drawn]) -> Values:
    """Return what a node's kind reads of its parents: numbers for a law, states for a table."""
    by_state = law.by_state if (law := node.kind.law) else range(len(parents))
    return {
        index: parent.states if index in by_state or parent.numbers is None else parent.numbers
        for index, parent in enumerate(parents)
    }


def within(cells: Cells, chosen: Array, points: Array) -> Array:
    """Return the number at each point, from 0 to 1, across each of the chosen cells."""
    numbers = cells.low[chosen] + cells.widths[chosen] * points
    numbers = np.where(cells.single[chosen], cells.middles[chosen], numbers)
    if cells.whole:
        numbers = np.floor(numbers.clip(None, cells.high[chosen] - 0.5) + 0.5)
    return np.asarray(numbers)


def within_bins(bins: Bins, states: Array, points: Array) -> Array:
    """Return the number at each point, from 0 to 1, of a table's distribution within each bin."""
    if not (pieces := bins.pieces):
        return within(bins.cells, states, points)
    return Histogram(pieces.cells, pieces.shares).quantiles((states + points) / len(bins.names))


def of_numbers(bins: Bins, numbers: Array) -> Drawn:
    """Return some numbers together with their bins."""
    return Drawn(bins.cells.locate(raised(numbers)), numbers)


@quietly
def draw(node: Node, parents: Sequence[Drawn], sizes: Sequence[int], uniforms: Uniforms) -> Drawn:
    """Draw a node's value in each case. A numeric node with a table gets a number in its bin."""
    found = node.kind.draw(inputs_of(node, parents), sizes, uniforms)
    if not node.bins:
        return Drawn(found)
    if node.kind.law:
        return of_numbers(node.bins, found)
    return Drawn(found, within_bins(node.bins, found, uniforms()))
