"""Noisy-MAX nodes: each cause, and a leak, has an effect of its own, and the strongest shows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from bnet import limits
from bnet.errors import TooLarge
from bnet.model.tables import Array, Table, derived_table


@dataclass(frozen=True, eq=False)
class NoisyMax:
    leak: Table  # one row
    causes: tuple[Table, ...]  # for each parent, the effect of each of its states alone
    descending: bool = False  # whether the states run from strongest to weakest, as in GeNIe

    @property
    def weakest(self) -> int:
        return self.leak.entries - 1 if self.descending else 0

    @property
    def entries(self) -> int:
        """Of the full table."""
        return self.leak.entries * math.prod(len(cause.values) for cause in self.causes)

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
            self._stronger(surely if index else leak, cause.exact())
            for index, cause in enumerate(self.causes)
        ]
        return [derived_table(rows) for rows in links] or [self.leak]

    def slopes(self, by_link: Mapping[Table, Array]) -> dict[Table, Array]:
        """Derivatives by the leak and by each cause's rows, from those by the chain's tables."""
        size = self.leak.entries
        states = np.arange(size)
        stronger = (np.minimum if self.descending else np.maximum).outer(states, states)
        result = {}
        for index, (link, cause) in enumerate(zip(self.chain, self.causes, strict=False)):
            if link in by_link:
                before = np.eye(size) if index else self.leak.values
                # By the row before, the cause's state, and the two effects that are compared.
                slope = by_link[link].reshape(len(before), -1, size)
                result[cause] = np.stack(
                    [np.einsum("bi,bxi->x", before, slope[..., row]) for row in stronger], 1
                )
                if not index:
                    result[self.leak] = np.einsum("xij,xj->i", slope[0][:, stronger], cause.values)[
                        None
                    ]
        return result

    def expand(self, name: str) -> Table:
        """The full table, for those who must have one."""
        if self.entries > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the full table of the noisy-MAX node {name} would pass the limit of "
                f"{limits.TABLE_ENTRIES:,} entries"
            )
        rows = self.leak.values
        for cause in self.causes:
            rows = self._stronger(rows, cause.values)
        return derived_table(rows)

    def _stronger(self, first: Array, second: Array) -> Array:
        """The distribution of the maximum, for each row of the first with each of the second."""
        rising = slice(None, None, -1 if self.descending else 1)
        a, b = first[:, None, rising], second[None, :, rising]
        below_b = np.concatenate([b[..., :1] * 0, b.cumsum(axis=2)[..., :-1]], axis=2)
        rows: Array = a * below_b + a.cumsum(axis=2) * b
        return rows.reshape(-1, first.shape[1])[:, rising]
