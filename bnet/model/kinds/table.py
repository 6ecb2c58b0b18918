"""A node with a table: a row for each combination of its parents' states."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bnet.model.kinds.base import Factor, Kind, ParentStates
from bnet.model.tables import FLOAT_ROUNDING, Table

_MAX_DENSE_STATES = 6  # with more states than this, a saved row is clearer without its zeros


@dataclass(frozen=True, eq=False)
class Tabular(Kind):
    """A conditional probability table, which is its own one factor and one part."""

    rows: Table

    key = "table"
    counted = True
    may_have_helpers = False
    law = None  # a constant is quicker than the property, and is read for every node

    @property
    def factors(self) -> Sequence[Factor]:
        return [Factor(self.rows)]

    @property
    def own_table(self) -> Table:
        return self.rows

    @property
    def parts(self) -> list[Table]:
        return [self.rows]

    def with_parts(self, parts: Sequence[Table]) -> Kind:
        return Tabular(parts[0])

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        return [case_labels(parents)]

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        rows = list(typed_rows(self.rows, states, sparse=len(states) > _MAX_DENSE_STATES))
        return {"parents": list(parents), "table": nest_by(rows, list(parents.values()))}


class UniformTable(Tabular):
    """The table of a uniform distribution, which needs no law since no expression reads it."""


class UniformDensity(UniformTable):
    """The table of a uniform density over bins.

    The likelihood of an observed number is that density, and not the probability of its bin.
    """


def nest_by(level: list[Any], parents: Sequence[Sequence[str]]) -> Any:
    """Nest a list, whose last parent varies fastest, in one level of mappings for each parent."""
    for names in reversed(parents):
        size = len(names)
        level = [
            dict(zip(names, level[i : i + size], strict=True)) for i in range(0, len(level), size)
        ]
    return level[0]


def condition_labels(parents: ParentStates) -> list[list[str]]:
    """Return "parent=state" for each state of each parent."""
    return [[f"{name}={state}" for state in states] for name, states in parents.items()]


def case_labels(parents: ParentStates) -> list[str]:
    """Return a label for each combination of the parents' states."""
    return list(map(", ".join, itertools.product(*condition_labels(parents))))


def typed_rows(table: Table, states: Sequence[str], sparse: bool) -> Iterator[dict[str, str]]:
    """Yield each row as text by state, with its numbers as typed, so that it loads unchanged.

    A certain row leaves out its zeros. With `sparse`, so does any other row that safely can.
    """
    for row in (table.typed if table.which is None else table.typed[table.which]).tolist():
        entries = {
            state: str(value).removesuffix(".0") for state, value in zip(states, row, strict=True)
        }
        nonzero = {state: text for state, text in entries.items() if text != "0"}
        # One state left out would get the remainder, and that is 0 only in a certain row.
        certain = list(nonzero.values()) == ["1"]
        shorten = sparse and len(entries) - len(nonzero) > 1 and 1 - sum(row) < FLOAT_ROUNDING / 2
        yield nonzero if certain or shorten else entries
