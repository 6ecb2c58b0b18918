"""A numeric node's states: the bins in which it is reported, and numbers and intervals in them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import QueryError
from bnet.model.domains.cells import Cells
from bnet.model.domains.domain import Domain
from bnet.model.names import Names
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import decimal, listing, quote

Edge = Fraction | float  # a float is infinite

HALF = Fraction(1, 2)

_INTERVAL = re.compile(
    r"\s*(?:(?P<low>.*?)\.\.(?P<high>.*)|(?P<sign>[<>])(?P<equal>=?)(?P<end>.+))"
)


class Interval(NamedTuple):
    """Of whole numbers, the ends are halfway between two."""

    low: Edge
    high: Edge
    closed: tuple[bool, bool] = (True, True)
    whole: bool = False

    def holds(self, value: float) -> bool:
        low, high = float(self.low), float(self.high)
        return low < value < high or (value, True) in zip((low, high), self.closed, strict=True)

    def overlap(self, other: Interval) -> Interval:
        low, is_open = max((each.low, not each.closed[0]) for each in (self, other))
        high, closed = min((each.high, each.closed[1]) for each in (self, other))
        return Interval(low, high, (not is_open, closed), self.whole)

    def __str__(self) -> str:
        low, high = self.low + self.whole * HALF, self.high - self.whole * HALF
        if math.isinf(low) != math.isinf(high):
            sign, end = ("<", high) if math.isinf(low) else (">", low)
            return f"{sign}{'=' * self.closed[sign == '<']}{decimal(end, 15)}"
        return decimal(low, 15) if low == high else f"{decimal(low, 15)}..{decimal(high, 15)}"


@dataclass(eq=False)
class Bins(Names):
    """Each bin holds its lower edge, and the last its upper edge too. Its name is like 18..65.

    The edges of `whole` numbers lie halfway between two, and a name such as 0..4 has both ends.
    """

    edges: Sequence[Edge]
    whole: bool = False
    outside: str = "refuse"  # what a number past the ends means: or "nearest", or "drop"
    confined: bool = True  # whether the node's value cannot be past the ends
    listed: bool = False  # whether the user gave each edge, and so cares for each bin
    chosen: bool = False  # whether the edges were chosen from the prior
    spread: float = 0.0  # of the prior, roughly, where that is known
    labels: Sequence[str] = ()
    percent: bool = False  # whether the edges were typed as percentages

    def __post_init__(self) -> None:
        self.bounds = np.array(self.edges, dtype=float)
        super().__init__(bin_names(self.edges, self.whole))

    @property
    def named(self) -> bool:
        """Whether its states have names of their own, and not those of its edges."""
        return False

    @property
    def rising(self) -> bool:
        return bool((self.bounds[1:] > self.bounds[:-1]).all())

    @cached_property
    def ends(self) -> list[Edge]:
        return sorted((self.edges[0], self.edges[-1]))

    @cached_property
    def per_cent(self) -> Fraction | None:
        """What 1% stands for: 0.01 of a share, and 1 on a scale to 100. Otherwise it is unknown."""
        reach = np.abs(self.bounds[np.isfinite(self.bounds)]).max(initial=0) - self.whole / 2
        if self.percent or (reach <= 1 and not self.whole):
            return Fraction(1, 100)
        return Fraction(1) if reach == 100 else None

    @property
    def can_overflow(self) -> bool:
        """Whether evidence can put the node's value where no bin reports it."""
        ends = self.bounds[[0, -1]]
        return not self.confined and self.outside == "refuse" and bool(np.isfinite(ends).any())

    @cached_property
    def cells(self) -> Cells:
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
        return bool(np.isfinite(self.bounds[[0, -1]]).all())

    def select(self, values: Array) -> Array:
        """The bin of each number, or -1 if the node cannot be given it."""
        found = np.searchsorted(self.bounds[:-1], values, side="right") - 1
        allowed = np.isfinite(values) & ((values == np.rint(values)) | (not self.whole))
        if self.outside == "nearest":
            return np.where(allowed, found.clip(0), -1)
        return np.where(allowed & (values <= self.bounds[-1]), found, -1)

    @cached_property
    def domain(self) -> Domain:
        """The numbers that the node can take."""
        if not self.confined:
            return Domain(is_numeric=True, whole=self.whole)
        margin = 0.5 if self.whole else 0.0  # since the edges lie halfway between whole numbers
        low, high = float(self.ends[0]) + margin, float(self.ends[1]) - margin
        return Domain(True, self.whole, low, high, clamps=self.outside == "nearest")

    def _readings(self, value: object) -> list[Fraction]:
        """Each number that a value could be. Arithmetic is none, or a date would pass for a sum."""
        found = numerals.readings(text := str(value))
        if not text.rstrip().endswith("%"):
            return found
        units = [self.per_cent] if self.per_cent else [Fraction(1), Fraction(1, 100)]
        return list(dict.fromkeys(number * 100 * unit for number in found for unit in units))

    def number(self, value: object) -> float | None:
        """The number that a value spells, if it spells just one."""
        found = self._readings(value)
        return float(found[0]) if len(found) == 1 else None

    def candidates(self, value: object) -> list[int]:
        number = self.number(value)
        if number is not None:
            found = [index for index in self.select(np.array([number])).tolist() if index >= 0]
            labelled = self._labels.exact.get(value) if found and isinstance(value, str) else None
            return found if labelled is None or labelled in found else [*found, labelled]
        if _is_pandas_interval(value) and not self.whole:
            same = (self.cells.low == value.left) & (self.cells.high == value.right)  # type: ignore[attr-defined]
            if same.any():
                return [int(same.argmax())]
        return super().candidates(value) or (self._labels.candidates(value) if str(value) else [])

    def find(self, value: object, kind: str, owner: str | None = None) -> int:
        found = self.candidates(value)
        if not found:
            self._check_clear(value, owner)
            raise QueryError(f"{quote(owner)} takes {self._range}, and is given {quote(value)}")
        return super().find(value, kind, owner) if found[1:] else found[0]

    def _check_clear(self, value: object, owner: str | None) -> None:
        if len(found := self._readings(value)) > 1:
            either = " or ".join(decimal(number, 15) for number in found)
            hint = ", or give the node's range in percentages" * ("%" in str(value))
            raise QueryError(
                f"for {quote(owner)}, {quote(value)} could be {either}: "
                f"write the one that you mean{hint}"
            )

    @property
    def _range(self) -> str:
        low, high = self.ends[0] + self.whole * HALF, self.ends[1] - self.whole * HALF
        text = f"a {'whole ' * self.whole}number from {decimal(low)} to {decimal(high)}"
        labels = list(self.names if self.named else filter(None, self.labels))
        return f"{text}, or one of {listing(labels)}" if labels else text

    def of_bin(self, index: int) -> Interval:
        """An end bin also stands for any values past it."""
        last = index == len(self.names) - 1
        low = self.edges[index] if index or self.confined else -math.inf
        high = self.edges[index + 1] if not last or self.confined else math.inf
        return Interval(low, high, (True, last), self.whole)

    def interval(self, value: Any, owner: str) -> Interval | None:
        """The interval that a value spells, or None if it is not one."""
        ends: Sequence[Any]
        closed = (True, True)
        if (
            isinstance(value, str)
            and not self._is_name(value)
            and (found := _INTERVAL.fullmatch(value))
        ):
            ends = (found["low"], found["high"])
            if found["sign"]:
                ends = (found["end"], None) if found["sign"] == ">" else (None, found["end"])
                closed = (bool(found["equal"]), bool(found["equal"]))
        elif isinstance(value, Mapping) and value and value.keys() <= {"from", "to"}:
            ends = (value.get("from"), value.get("to"))
        elif _is_pandas_interval(value):
            if self.named and super().candidates(value):
                return None
            ends, closed = (value.left, value.right), (value.closed_left, value.closed_right)
        elif (
            isinstance(value, list | tuple)
            and len(value) == 2
            and not any(map(self._is_name, value))
        ):
            if isinstance(value, tuple):
                ends = value
            elif self.whole and all(map(self._readings, value)):
                return None
            else:
                raise QueryError(
                    f"two numbers for {quote(owner)} could be an interval or two bins: "
                    f"for the interval, write {quote(f'{value[0]}..{value[1]}')}"
                )
        else:
            return None
        for end in ends:
            self._check_clear(end, owner)
        if result := self._within(ends, closed):
            return result
        raise QueryError(
            f"{quote(value)} is not an interval in {quote(owner)}, which takes {self._range}"
        )

    def _within(self, ends: Sequence[Any], closed: tuple[bool, bool]) -> Interval | None:
        def edge(end: Any, default: float) -> Edge | None:
            if end is None or end == "":
                return default
            return numerals.infinity(str(end)) or next(iter(self._readings(end)), None)

        low, high = edge(ends[0], -math.inf), edge(ends[1], math.inf)
        if low is None or high is None:
            return None
        if self.whole:
            if math.isfinite(low):
                low = math.ceil(low) - HALF if closed[0] else math.floor(low) + HALF
            if math.isfinite(high):
                high = math.floor(high) + HALF if closed[1] else math.ceil(high) - HALF
            closed = (True, True)
        if self.confined:
            closed = (closed[0] or low < self.ends[0], closed[1] or high > self.ends[1])
            at_end = low < high and all(closed) and not self.whole  # where there may be an atom
            low, high = max(low, self.ends[0]), min(high, self.ends[1])
            if at_end and low == high and (self.spread or self.edges.count(low) > 1):
                return Interval(low, high)
        return Interval(low, high, closed, self.whole) if low < high else None

    def shares(self, interval: Interval, owner: str) -> tuple[Fraction, ...]:
        """How much of each bin lies in the interval, if every value in a bin is equally likely."""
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

    def _is_name(self, value: object) -> bool:
        if not isinstance(value, str) or self.number(value) is not None:
            return False
        label = value and not _INTERVAL.fullmatch(value) and self._labels.candidates(value)
        return bool(value in self.exact or label or (self.named and super().candidates(value)))


def common_bins(several: Sequence[Bins]) -> Bins:
    """Bins that cover each of several that were chosen, and are about as many."""
    first = several[0]
    edges = sorted({edge for bins in several if bins.whole == first.whole for edge in bins.edges})
    inner = edges[1 : -1 : math.ceil(len(edges) / 40)]
    if any(bins.whole != first.whole for bins in several):
        return Bins([-math.inf, *inner, math.inf])
    confined = all(bins.confined for bins in several)
    return Bins([edges[0], *inner, edges[-1]], first.whole, first.outside, confined)


def bin_names(edges: Sequence[Edge], whole: bool) -> list[str]:
    if whole:
        ends = ((decimal(a + HALF, 17), decimal(b - HALF, 17)) for a, b in pairwise(edges))
        return [low if low == high else f"{low}..{high}" for low, high in ends]
    floats = list(map(float, edges))
    for digits in (7, 12, 17):
        # Saved files hold these names, so an edge is rounded as the float that it is.
        texts = [decimal(float(f"{edge:.{digits}g}"), digits) for edge in floats]
        if len(set(texts)) == len(texts):
            break
    return [f"{low}..{high}" for low, high in pairwise(texts)]


def _is_pandas_interval(value: object) -> bool:
    return hasattr(value, "left") and hasattr(value, "closed_left")
