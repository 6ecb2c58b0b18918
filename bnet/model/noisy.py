"""Noisy-MAX nodes: each cause, and a leak, has an effect of its own, and the strongest shows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from bnet import limits
from bnet.errors import TooLarge
from bnet.model.tables import Array, Table, derived_table


@dataclass(frozen=True, eq=False)
class NoisyMax:
    """The states run from weakest to strongest."""

    leak: Table  # one row
    causes: tuple[Table, ...]  # for each parent, the effect of each of its states alone

    @cached_property
    def chain(self) -> list[Table]:
        """The same distribution in linear space, as a running maximum over the causes.

        Table i is over the maximum before cause i, that cause, and the maximum after it. The
        first starts from the leak, so it lacks the first of these. Unlike a factorisation by
        differences, this has no negative entries to lose digits or to rule out logarithms.
        """
        leak = self.leak.exact()
        size = leak.shape[1]
        surely = np.eye(size, dtype=int) * Fraction(1)
        links = [
            _stronger(surely if index else leak, cause.exact())
            for index, cause in enumerate(self.causes)
        ]
        return [derived_table(rows) for rows in links] or [self.leak]

    def expand(self, name: str) -> Table:
        """The full table, for those who must have one."""
        entries = self.leak.values.size * math.prod(len(cause.values) for cause in self.causes)
        if entries > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the full table of the noisy-MAX node {name} would pass the limit of "
                f"{limits.TABLE_ENTRIES:,} entries"
            )
        rows = self.leak.values
        for cause in self.causes:
            rows = _stronger(rows, cause.values)
        return derived_table(rows)


def _stronger(first: Array, second: Array) -> Array:
    """The distribution of the maximum, for each row of the first with each of the second."""
    a, b = first[:, None, :], second[None, :, :]
    below_b = np.concatenate([b[..., :1] * 0, b.cumsum(axis=2)[..., :-1]], axis=2)
    rows: Array = a * below_b + a.cumsum(axis=2) * b
    return rows.reshape(-1, first.shape[1])
