"""A numeric node's states: bins of a range. Within a bin, every value is equally likely."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import QueryError
from bnet.model.expressions import Expression, ExpressionError
from bnet.model.names import Names
from bnet.model.tables import Array
from bnet.text import decimal, quote

_NUMBER = re.compile(r"\s*[+-]?[0-9.]+([eE][+-]?[0-9]+|/[0-9]+)?\s*%?\s*")
_INTERVAL = re.compile(r"\s*(?:(?P<low>.*?)\.\.(?P<high>.*)|>=?(?P<above>.+)|<=?(?P<below>.+))")


class Interval(NamedTuple):
    low: Fraction
    high: Fraction

    def __str__(self) -> str:
        return f"{decimal(self.low)}..{decimal(self.high)}"


class Summary(NamedTuple):
    mean: float
    sd: float
    lower: float  # of the central credible interval
    median: float
    upper: float

    def phrases(self) -> list[str]:
        """For a 95% interval, with enough digits to tell its ends apart."""
        mean, sd, lower, _, upper = self
        size = max(abs(lower), abs(upper)) / (upper - lower) if upper > lower else 1
        digits = min(max(3, 2 + round(math.log10(size))), 15)
        return [
            f"mean {decimal(mean, digits)}, sd {decimal(sd, 2)}",
            f"95% in {decimal(lower, digits)} to {decimal(upper, digits)}",
        ]


class Bins(Names):
    """Each bin holds its lower edge, and the last its upper edge too. Its name is like 18..65."""

    def __init__(self, edges: Sequence[Fraction], nearest: bool = False) -> None:
        self.nearest = nearest  # whether a number outside the range goes into the nearest bin
        self.edges = tuple(edges)
        self.bounds = np.array(edges, dtype=float)
        for digits in (7, 12, 17):
            texts = [decimal(edge, digits) for edge in edges]
            if len(set(texts)) == len(texts):
                break
        super().__init__([f"{low}..{high}" for low, high in pairwise(texts)])

    @cached_property
    def midpoints(self) -> list[Fraction]:
        return [(low + high) / 2 for low, high in pairwise(self.edges)]

    def select(self, values: Array) -> Array:
        """The bin of each number, or -1 outside the range."""
        found = np.searchsorted(self.bounds[:-1], values, side="right") - 1
        if self.nearest:
            return np.where(np.isfinite(values), found.clip(0), -1)
        return np.where(values <= self.bounds[-1], found, -1)

    def candidates(self, value: object) -> list[int]:
        number = _number(value)
        if number is None:
            return super().candidates(value)
        return [index for index in self.select(np.array([float(number)])).tolist() if index >= 0]

    def find(self, value: object, kind: str, owner: str | None = None) -> int:
        for index in self.candidates(value):
            return index
        raise QueryError(f"{quote(owner)} takes {self._range}, and is given {quote(value)}")

    @property
    def _range(self) -> str:
        return f"a number from {decimal(self.edges[0])} to {decimal(self.edges[-1])}"

    def interval(self, value: Any, owner: str) -> Interval | None:
        """The interval that a value spells, within the range, or None if it is not one."""
        ends: Sequence[Any]
        if (
            isinstance(value, str)
            and value not in self.exact
            and (found := _INTERVAL.fullmatch(value))
        ):
            ends = (found["low"] or found["above"], found["high"] or found["below"])
        elif isinstance(value, Mapping) and value and value.keys() <= {"from", "to"}:
            ends = (value.get("from"), value.get("to"))
        elif hasattr(value, "left") and hasattr(value, "right"):  # a pandas Interval
            ends = (value.left, value.right)
        elif (
            isinstance(value, list | tuple)
            and len(value) == 2
            and not any(map(self._is_name, value))
        ):
            if isinstance(value, list):
                raise QueryError(
                    f"two numbers for {quote(owner)} could be an interval or two bins: "
                    f"for the interval, write {quote(f'{value[0]}..{value[1]}')}"
                )
            ends = value
        else:
            return None
        low, high = (
            edge if end is None or end in ("", math.inf, -math.inf) else _number(end)
            for end, edge in zip(ends, (self.edges[0], self.edges[-1]), strict=True)
        )
        if low is None or high is None or max(low, self.edges[0]) >= min(high, self.edges[-1]):
            raise QueryError(
                f"{quote(value)} is not an interval in {quote(owner)}, which takes {self._range}"
            )
        return Interval(max(low, self.edges[0]), min(high, self.edges[-1]))

    def shares(self, interval: Interval) -> tuple[Fraction, ...]:
        """How much of each bin lies in the interval."""
        low, high = interval
        pairs = pairwise(self.edges)
        return tuple(max(min(b, high) - max(a, low), Fraction(0)) / (b - a) for a, b in pairs)

    def _is_name(self, value: object) -> bool:
        return isinstance(value, str) and value in self.exact

    def summarise(
        self, probabilities: Array, within: Interval | None, level: float = 0.95
    ) -> Summary:
        bounds = (
            self.bounds
            if within is None
            else self.bounds.clip(float(within.low), float(within.high))
        )
        return summarise(bounds, probabilities.astype(float), level)


def summarise(bounds: Array, weights: Array, level: float = 0.95) -> Summary:
    widths = np.diff(bounds)
    middles = bounds[:-1] + widths / 2
    mean = float(weights @ middles)
    variance = weights @ ((middles - mean) ** 2 + widths**2 / 12)
    below = np.concatenate([[0], weights.cumsum()])
    shares = np.array([(1 - level) / 2, 0.5, (1 + level) / 2]) * below[-1]
    bins = np.searchsorted(below, shares) - 1
    points = bounds[bins] + widths[bins] * (shares - below[bins]) / weights[bins]
    return Summary(mean, math.sqrt(variance), *points.tolist())


def _number(value: object) -> Fraction | None:
    """A number, a percentage or a fraction. Not arithmetic, or a date would pass for a sum."""
    if not isinstance(value, str | numbers.Number) or not _NUMBER.fullmatch(str(value)):
        return None
    try:
        number = Expression(str(value)).evaluate({})
    except ExpressionError:
        return None
    return number if abs(number) < 1e308 else None
