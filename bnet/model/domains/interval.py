"""An interval of numbers, such as a bin or the finding `X > 5`."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from bnet.support.text import decimal

Edge = Fraction | float  # exact where it is finite

HALF = Fraction(1, 2)


class Interval(NamedTuple):
    """The numbers from `low` to `high`.

    The ends of an interval of `whole` numbers lie halfway between two, so 1 to 3 is (0.5, 3.5).
    """

    low: Edge
    high: Edge
    closed: tuple[bool, bool] = (True, True)  # whether it holds its lower and its upper end
    whole: bool = False

    @property
    def extremes(self) -> tuple[Edge, Edge]:
        """Its ends as a user would give them: for whole numbers, the least and the greatest."""
        return (self.low + HALF, self.high - HALF) if self.whole else (self.low, self.high)

    def holds(self, value: float) -> bool:
        """Return whether a number is in the interval."""
        low, high = float(self.low), float(self.high)
        at_closed_end = (value == low and self.closed[0]) or (value == high and self.closed[1])
        return low < value < high or at_closed_end

    def overlap(self, other: Interval) -> Interval:
        """Return the intersection. Where two ends are equal, an open one wins."""
        low, is_open = max((each.low, not each.closed[0]) for each in (self, other))
        high, closed = min((each.high, each.closed[1]) for each in (self, other))
        return Interval(low, high, (not is_open, closed), self.whole)

    def __str__(self) -> str:
        low, high = self.extremes
        if math.isinf(low) and not math.isinf(high):
            return ("<=" if self.closed[1] else "<") + decimal(high, 15)
        if math.isinf(high) and not math.isinf(low):
            return (">=" if self.closed[0] else ">") + decimal(low, 15)
        return decimal(low, 15) if low == high else f"{decimal(low, 15)}..{decimal(high, 15)}"
