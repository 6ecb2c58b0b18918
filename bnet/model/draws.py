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
from bnet.model.kinds.base import Uniforms
from bnet.model.node import Node
from bnet.support.arrays import Array


class Drawn(NamedTuple):
    states: Array
    numbers: Array | None = None  # of a numeric node


@lru_cache(512)
def _shuffled(seed: int, length: int) -> Array:
    """By a hash, and not by numpy's generators, whose streams may change between versions."""
    keys = (np.arange(length, dtype=np.uint64) + np.uint64(seed * length % 2**63)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((np.argsort(keys) + 0.5) / length)


def even_uniforms(seed: int, length: int) -> Uniforms:
    """Evenly spaced numbers, in another order each time, and the same in every run."""
    calls = count(seed * 1009)
    return Uniforms(lambda: _shuffled(next(calls), length))


def inputs_of(node: Node, parents: Sequence[Drawn]) -> Values:
    """A law sees its parents' numbers, and a table their states."""
    law = node.kind.law
    return {
        index: parent.numbers if law and parent.numbers is not None else parent.states
        for index, parent in enumerate(parents)
    }


def within(cells: Cells, chosen: Array, points: Array) -> Array:
    """A number in each of the chosen cells."""
    numbers = cells.low[chosen] + cells.widths[chosen] * points
    numbers = np.where(cells.single[chosen], cells.middles[chosen], numbers)
    return np.asarray(
        np.floor(numbers.clip(None, cells.high[chosen] - 0.5) + 0.5) if cells.whole else numbers
    )


def of_numbers(bins: Bins, numbers: Array) -> Drawn:
    return Drawn(bins.cells.locate(raised(numbers)), numbers)


@quietly
def draw(node: Node, parents: Sequence[Drawn], sizes: Sequence[int], uniforms: Uniforms) -> Drawn:
    found = node.kind.draw(inputs_of(node, parents), sizes, uniforms)
    if not node.bins:
        return Drawn(found)
    if node.kind.law:
        return of_numbers(node.bins, found)
    return Drawn(found, within(node.bins.cells, found, uniforms()))
