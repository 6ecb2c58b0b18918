"""A distribution truncated so far out in a tail that a float cannot hold the probability there.

That is over 35 sds from a normal's mean. So far out, the logarithm of any of the densities is a
line to about a part in a thousand, so what is left is exponential from the nearer end of the range.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnet.support.arrays import Array


class RemoteTail(NamedTuple):
    start: Array  # the end of the range that is nearer to the bulk of the distribution
    direction: Array  # 1 if the range lies above that, and -1 if below
    rate: Array
    length: float
    log_probability: Array  # of the range, before truncation

    @classmethod
    def of(
        cls,
        log_density: Callable[[Array], Array],
        start: Array,
        direction: Array,
        length: float,
        step: Array,
    ) -> RemoteTail:
        """The slope is taken over one `step`, which for whole numbers is 1."""
        first, second = (log_density(start + direction * step * at) for at in (0.5, 1.5))
        rate = np.minimum(first - second, 700) / step
        steps = np.expm1(-rate * length) / np.expm1(-rate * step)
        return cls(start, direction, rate, length, first + np.log(step * steps))

    def beyond(self, x: Array) -> Array:
        """The share of the range's probability past a point, but for a constant."""
        distance = (self.direction * (x - self.start)).clip(0, self.length)
        return np.asarray(np.exp(-self.rate * distance) / -np.expm1(-self.rate * self.length))

    def quantile(self, points: Array) -> Array:
        shares = np.where(self.direction > 0, points, 1 - points)
        distance = -np.log1p(shares * np.expm1(-self.rate * self.length)) / self.rate
        return np.asarray(self.start + self.direction * distance)
