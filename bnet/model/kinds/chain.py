"""A repeated node whose copies are steps in time: one table for the first, and one for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bnet.model.kinds.base import Column, Kind, ParentStates
from bnet.model.kinds.table import Tabular
from bnet.model.tables import Table
from bnet.support.arrays import Array


def previous_name(name: str) -> str:
    """Return the name of a parent in the step before, to tell it from one in the same step."""
    return f"previous {name}"


@dataclass(frozen=True, eq=False)
class Chain(Tabular):
    """A table for every step but the first, by its parents and then by the `previous` ones."""

    first: Table  # for the first step, by the parents in the same step alone
    before: tuple[str, ...]  # the nodes whose copies in the step before are parents

    @property
    def previous(self) -> tuple[str, ...]:
        return self.before

    @property
    def at_first(self) -> Kind:
        return Tabular(self.first)

    @property
    def parts(self) -> list[Table]:
        return [self.first, self.rows]

    def with_parts(self, parts: Sequence[Table]) -> Kind:
        return replace(self, first=parts[0], rows=parts[1])

    def observed_statistics(
        self, columns: Sequence[Column], weights: Array, is_first_copy: bool
    ) -> Array:
        if is_first_copy:
            counts = self.at_first.observed_statistics(columns, weights, is_first_copy)
            return np.concatenate([counts, np.zeros(self.rows.values.shape)])
        counts = super().observed_statistics(columns, weights, is_first_copy)
        return np.concatenate([np.zeros(self.first.values.shape), counts])

    def _in_step(self, parents: ParentStates) -> ParentStates:
        """Return the parents that are in the same step."""
        return dict(list(parents.items())[: -len(self.before)])

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        (first,) = self.at_first.row_labels(self._in_step(parents))
        labels = [f"first step, {label}".removesuffix(", ") for label in first]
        return [labels, *super().row_labels(parents)]

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        first = self.at_first.describe(states, self._in_step(parents))
        return {
            "parents": first["parents"],
            "previous": list(self.before),
            "first": first["table"],
            "table": super().describe(states, parents)["table"],
        }
