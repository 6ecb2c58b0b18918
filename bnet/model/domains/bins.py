"""Bins: the intervals in which a quantity is reported, which are its node's states.

What the quantity can be, and how a typed number or interval is read, is up to its `Domain`. A file
declares both with one `range`, so the domain is made from the bins.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from bnet.errors import QueryError
from bnet.model.domains.cells import Cells
from bnet.model.domains.domain import INTERVAL_TEXT, Domain, is_pandas_interval
from bnet.model.domains.interval import HALF, Edge, Interval
from bnet.model.domains.pieces import Pieces
from bnet.model.names import Names
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import decimal, quote

_COMMON_BINS = 40  # about the most that `common_bins` makes, so that a report can be read
# Up to this many, counting the edges below each number is several times quicker than a search.
_COUNTED_EDGES = 48


@dataclass(eq=False)
class Bins(Names):
    """The bins of one node. As `Names`, it finds a bin by its name, its label or a number in it.

    Each bin holds its lower edge, and the last its upper edge too. Its name is like 18..65. The
    edges of `whole` numbers lie halfway between two, and a name such as 0..4 includes both ends.
    """

    edges: Sequence[Edge]
    whole: bool = False
    outside: str = "refuse"  # this and `confined` are passed on to the domain
    confined: bool = True
    listed: bool = False  # whether the user gave each edge, and so cares for each bin
    chosen: bool = False  # whether the edges were chosen from the prior
    spread: float = 0.0  # roughly how wide the prior is, if a law gives it. Set it before any use.
    labels: Sequence[str] = ()
    percent: bool = False  # whether the edges were typed as percentages
    pieces: Pieces | None = None  # without them, a table is uniform within each bin

    named = False  # whether its states have names of their own, and not those of its edges

    def __post_init__(self) -> None:
        self.bounds = np.array(self.edges, dtype=float)  # the edges as floats
        super().__init__(bin_names(self.edges, self.whole))

    @cached_property
    def domain(self) -> Domain:
        """The numbers that the node can take."""
        edges = self.edges
        ends = min(edges[0], edges[-1]), max(edges[0], edges[-1])
        # A law, such as max(X, 0), may put an atom at either end. A table needs a bin for it.
        outer_bins = (edges[0], edges[1]), (edges[-1], edges[-2])
        atoms = tuple(end for end, inner in outer_bins if self.spread or end == inner)
        return Domain(True, self.whole, ends, self.confined, self.outside, self.per_cent, atoms)

    @property
    def rising(self) -> bool:
        """Whether each edge is above the one before."""
        return bool((self.bounds[1:] > self.bounds[:-1]).all())

    @cached_property
    def per_cent(self) -> Fraction | None:
        """What 1% stands for: 0.01 on a scale to 1, and 1 on a scale to 100. Otherwise None."""
        reach = np.abs(self.bounds[np.isfinite(self.bounds)]).max(initial=0)
        if self.percent or (reach <= 1 and not self.whole):
            return Fraction(1, 100)
        return Fraction(1) if reach == (100.5 if self.whole else 100) else None

    @property
    def can_overflow(self) -> bool:
        """Whether evidence can put the node's value where no bin reports it."""
        has_end = bool(np.isfinite(self.bounds[[0, -1]]).any())
        return has_end and not self.confined and self.outside == "refuse"

    @cached_property
    def cells(self) -> Cells:
        """The bins as cells, for arithmetic on their ends."""
        with np.errstate(invalid="ignore"):
            return Cells.between(self.bounds, self.whole)

    @cached_property
    def single(self) -> Array:
        """For each bin, the one whole number that it holds, or else NaN."""
        ends = self.bounds if self.confined else np.r_[-np.inf, self.bounds[1:-1], np.inf]
        return np.where(self.whole & (np.diff(ends) == 1), ends[:-1] + 0.5, np.nan)

    @cached_property
    def _labels(self) -> Names:
        labels = Names(self.labels)
        for label, count in Counter(self.labels).items():
            if count > 1:  # so that it matches each of its bins, and is refused
                del labels.exact[label]
        return labels

    @property
    def finite(self) -> bool:
        """Whether both the outer edges are finite."""
        return bool(np.isfinite(self.bounds[[0, -1]]).all())

    def select(self, values: Array) -> Array:
        """Return the bin of each number, or -1 where the node cannot be given that number."""
        if len(inner := self.bounds[1:-1]) <= _COUNTED_EDGES:
            found = np.less_equal.outer(inner, values).view(np.int8).sum(axis=0, dtype=np.int8)
        else:
            found = np.searchsorted(inner, values, side="right")
        return np.where(self.domain.accepts(values), found.astype(np.intp), -1)

    @cached_property
    def _plain_edges(self) -> list[float]:
        return [] if self.whole or self.named else self.bounds.tolist()

    def plainly_holding(self, value: Any) -> int | None:
        """Return the bin of a number that is in no outer bin. Any other value needs more care."""
        edges = self._plain_edges
        is_plain = isinstance(value, float) or (type(value) is int and abs(value) < 2**53)
        if is_plain and edges and edges[1] <= value < edges[-2]:
            return bisect_right(edges, value) - 1
        return None

    def number(self, value: object) -> float | None:
        """Return the number that a value spells, unless it is the name of a state."""
        is_state = self.named and isinstance(value, str) and value in self.exact
        return None if is_state else self.domain.number(value)

    def candidates(self, value: object) -> list[int]:
        """Return the bins that a value could mean. A label that is a number can make it two."""
        number = self.number(value)
        if number is not None:
            found = [index for index in self.select(np.array([number])).tolist() if index >= 0]
            labelled = self._labels.exact.get(value) if found and isinstance(value, str) else None
            return found if labelled is None or labelled in found else [*found, labelled]
        if is_pandas_interval(value) and not self.whole:
            same = (self.cells.low == value.left) & (self.cells.high == value.right)  # type: ignore[attr-defined]
            if same.any():
                return [int(same.argmax())]
        return super().candidates(value) or (self._labels.candidates(value) if str(value) else [])

    def find(self, value: object, kind: str, owner: str | None = None) -> int:
        found = self.candidates(value)
        if not found:
            self.domain.check_unambiguous(value, owner)
            takes = self.domain.describe(self.words)
            raise QueryError(f"{quote(owner)} takes {takes}, and is given {quote(value)}")
        return found[0] if len(found) == 1 else super().find(value, kind, owner)

    @property
    def words(self) -> list[str]:
        """The names or labels by which a bin can be given, other than its edges."""
        return list(self.names if self.named else filter(None, self.labels))

    def of_bin(self, index: int) -> Interval:
        """Return a bin's interval. Unless it is `confined`, an end bin takes the values past it."""
        last = index == len(self.names) - 1
        low = self.edges[index] if index or self.confined else -math.inf
        high = self.edges[index + 1] if not last or self.confined else math.inf
        return Interval(low, high, (True, last), self.whole)

    def shares(self, interval: Interval, owner: str) -> tuple[Fraction, ...]:
        """Return how much of each bin is in an interval, by its pieces or else by its width."""
        if self.pieces and (part := self.pieces.inside(interval)):
            held, whole = (
                np.bincount(p.bins, p.weights, len(self.names)) for p in (part, self.pieces)
            )
            return tuple(map(Fraction, (held / whole).tolist()))
        result = []
        for name, (low, high) in zip(self.names, map(sorted, pairwise(self.edges)), strict=True):
            start, end = max(low, interval.low), min(high, interval.high)
            if low == high:
                result.append(Fraction(interval.holds(float(low))))
            elif start >= end or (start, end) == (low, high):
                result.append(Fraction(start < end))
            elif math.isinf(high - low):
                raise QueryError(
                    f"the table of {quote(owner)} does not say how its bin {name} divides: "
                    "end the interval at an edge"
                )
            else:
                result.append(Fraction((end - start) / (high - low)))
        return tuple(result)

    def is_named_by(self, value: object) -> bool:
        """Return whether a value names bins, even if it has the form of an interval too."""
        if self.named and is_pandas_interval(value):
            return bool(super().candidates(value))
        if isinstance(value, list | tuple) and len(value) == 2:
            return any(map(self._is_name, value))
        return self._is_name(value)

    def _is_name(self, value: object) -> bool:
        if not isinstance(value, str) or self.number(value) is not None:
            return False
        label = value and not INTERVAL_TEXT.fullmatch(value) and self._labels.candidates(value)
        return bool(value in self.exact or label or (self.named and super().candidates(value)))


def common_bins(several: Sequence[Bins]) -> Bins:
    """Return bins that cover each of several chosen sets of bins, and are about as many."""
    first = several[0]
    edges = sorted({edge for bins in several if bins.whole == first.whole for edge in bins.edges})
    inner = edges[1 : -1 : math.ceil(len(edges) / _COMMON_BINS)]
    if any(bins.whole != first.whole for bins in several):
        return Bins([-math.inf, *inner, math.inf])
    confined = all(bins.confined for bins in several)
    return Bins([edges[0], *inner, edges[-1]], first.whole, first.outside, confined)


@lru_cache(4096)  # since chosen edges are round numbers, which many nodes share
def _edge_name(edge: float, digits: int) -> str:
    # Saved files hold these names, so an edge is rounded as the float that it is.
    return decimal(float(f"{edge:.{digits}g}"), digits)


def bin_names(edges: Sequence[Edge], whole: bool) -> list[str]:
    """Return each bin's name, such as 18..65, or 3 for a bin of one whole number."""
    if whole:
        ends = ((decimal(a + HALF, 17), decimal(b - HALF, 17)) for a, b in pairwise(edges))
        return [low if low == high else f"{low}..{high}" for low, high in ends]
    floats = list(map(float, edges))
    for digits in (7, 12, 17):  # the fewest that tell all the edges apart
        texts = [_edge_name(edge + 0.0, digits) for edge in floats]
        if len(set(texts)) == len(texts):
            break
    return [f"{low}..{high}" for low, high in pairwise(texts)]
