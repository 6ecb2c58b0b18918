"""A variable's domain: the values that it can take, whatever bins they are reported in."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bnet.support.arrays import Array


@dataclass(frozen=True)
class Domain:
    """Either named states, whole numbers, or continuous numbers."""

    is_numeric: bool = False
    whole: bool = False  # whether it holds whole numbers only
    low: float = -math.inf
    high: float = math.inf
    clamps: bool = False  # whether a number past either end stands for that end

    @property
    def is_continuous(self) -> bool:
        """Whether it holds every number between its ends. Any other domain is discrete."""
        return self.is_numeric and not self.whole

    def nearest(self, values: Array) -> Array:
        """Return the numbers that these stand for, which are the same unless the domain clamps."""
        return values.clip(self.low, self.high) if self.clamps else values


CATEGORICAL = Domain()  # of a variable whose states are names
