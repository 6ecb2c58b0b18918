"""Noisy-MAX nodes: each cause, and a leak, has an effect of its own, and the strongest shows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from bnet.model.kinds.base import Factor, Kind, ParentStates
from bnet.model.kinds.table import condition_labels, typed_rows
from bnet.model.tables import Table, derived_table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property


@dataclass(frozen=True, eq=False)
class NoisyMax(Kind):
    """The maximum of independent effects. With two states, it is a noisy-OR."""

    leak: Table  # one row: the effect when no cause has any
    causes: tuple[Table, ...]  # for each parent, the effect of each of its states alone
    descending: bool = False  # whether the states run from strongest to weakest, as in GeNIe

    key = "noisy_max"

    @property
    def weakest(self) -> int:
        return self.leak.entries - 1 if self.descending else 0

    @property
    def entries(self) -> int:
        return self.leak.entries * math.prod(len(cause.values) for cause in self.causes)

    @property
    def parts(self) -> list[Table]:
        return [self.leak, *self.causes]

    def with_parts(self, parts: Sequence[Table]) -> Kind:
        return replace(self, leak=parts[0], causes=tuple(parts[1:]))

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        return [["leak"], *condition_labels(parents)]

    def adjustable(self, part: Table) -> Array:
        """A 0 says that the cause has no such effect, so it stays 0."""
        return part.values > 0

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        no_effect, causes = {states[self.weakest]: "1"}, {}
        for (name, names), cause in zip(parents.items(), self.causes, strict=True):
            effects = zip(names, typed_rows(cause, states, sparse=False), strict=True)
            causes[name] = {state: row for state, row in effects if row != no_effect}
        order = "strongest first" if self.descending else "weakest first"
        leak = next(typed_rows(self.leak, states, sparse=False))
        return {self.key: {"order": order, "leak": leak, "causes": causes}}

    def attributes(self) -> dict[str, Any]:
        return {self.key: {"leak": self.leak.values[0], "causes": [c.values for c in self.causes]}}

    @cached_property
    def factors(self) -> Sequence[Factor]:
        """The tables of a running maximum over the causes, whose size is linear in their number.

        Table i is over the maximum before cause i, that cause, and the maximum after it. The
        first starts from the leak, so it lacks the first of these. Unlike a factorisation by
        differences, this has no negative entries to lose digits or to rule out logarithms.
        """
        identity, result = np.eye(self.leak.entries, dtype=int) * Fraction(1), []
        for index, cause in enumerate(self.causes):
            rows = self._stronger(identity if index else self.leak.exact(), cause.exact())
            so_far = [(len(self.causes) + index - 1, self.leak.entries)] if index else []
            result.append(Factor(derived_table(rows), (*so_far, (index, len(cause.values)))))
        return result or [Factor(self.leak)]

    def gradient(self, by_factor: Mapping[Table, Array]) -> dict[Table, Array]:
        size = self.leak.entries
        states = np.arange(size)
        # The stronger of each pair of states.
        stronger = (np.minimum if self.descending else np.maximum).outer(states, states)
        result = {}
        for index, cause in enumerate(self.causes):
            table = self.factors[index].table
            if table not in by_factor:
                continue
            before = np.eye(size) if index else self.leak.values
            # Axes: b is the row before, x the cause's state, i the effect so far, j the cause's.
            by_entry = by_factor[table].reshape(len(before), -1, size)
            by_effect = [np.einsum("bi,bxi->x", before, by_entry[..., row]) for row in stronger]
            result[cause] = np.stack(by_effect, axis=1)
            if index == 0:
                by_leak = np.einsum("xij,xj->i", by_entry[0][:, stronger], cause.values)
                result[self.leak] = by_leak[None]
        return result

    def _full_table(self) -> Table:
        rows = self.leak.values
        for cause in self.causes:
            rows = self._stronger(rows, cause.values)
        return derived_table(rows)

    def _stronger(self, first: Array, second: Array) -> Array:
        """Return the distribution of the maximum, for each row of `first` with each of `second`."""
        rising = slice(None, None, -1 if self.descending else 1)
        a, b = first[:, None, rising], second[None, :, rising]
        # The zeros are made from b, so that they are fractions if its entries are.
        below_b = np.concatenate([b[..., :1] * 0, b.cumsum(axis=2)[..., :-1]], axis=2)
        # The maximum is k if a is k and b is below it, or if b is k and a is at most k.
        rows: Array = a * below_b + a.cumsum(axis=2) * b
        return rows.reshape(-1, first.shape[1])[:, rising]
