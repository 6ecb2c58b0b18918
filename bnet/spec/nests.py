"""Reading and changing some rows of a table as it was typed, and leaving the others as they are.

A nest here is plain data. Its axes are the states of each parent that it is nested by.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from bnet.model.kinds.chain import Chain, previous_name
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import FLOAT_ROUNDING, Table
from bnet.spec.document import from_python
from bnet.spec.patches import Patch
from bnet.spec.reading.rows import UNIFORM
from bnet.spec.spec import Spec
from bnet.support import numerals
from bnet.support.arrays import Array

Axes = Sequence[Sequence[str]]
Cells = list[str | None]  # a row's entries as typed, with None for one that takes the remainder

_SHORT_DIGITS = 10  # of a decimal that is taken to be exact
_SHORT_DENOMINATOR = 10**5
_MOST_FRACTIONS = 20_000  # entries. In a larger table, it would take too long to look for them.


class Nest(NamedTuple):
    """One of a node's tables. A chain has two, and any other node has one."""

    key: str
    parents: list[str]  # their names, with "previous" before those in the step before
    axes: Axes
    table: Table


def nests_of(model: Model, node: Node) -> list[Nest]:
    """Return the tables of a node that has them, or could be written as one."""
    axes = [model.nodes[name].states for name in node.sources]
    names, count = [*node.parents, *map(previous_name, node.kind.previous)], len(node.parents)
    found = [Nest("table", names, axes, node.table)]
    if isinstance(node.kind, Chain):
        found.insert(0, Nest("first", names[:count], axes[:count], node.kind.first))
    return found


def branch(level: Any, state: str) -> Any:
    """Return the part of a nest for one state. A row covers all the parents that remain."""
    return level.get(state, level.get("else")) if isinstance(level, Mapping) else level


def rows_of(nest: Any, axes: Axes) -> list[Any]:
    """Return the typed row for each combination of the parents' states, the last parent fastest."""
    rows = [nest]
    for states in axes:
        rows = [branch(level, state) for level in rows for state in states]
    return rows


def at_depth(nest: Any, depth: int, change: Callable[[Any], Any]) -> Any:
    """Return a nest with each of its parts at some depth changed."""
    if depth and isinstance(nest, Mapping):
        return {state: at_depth(part, depth - 1, change) for state, part in nest.items()}
    return nest if depth else change(nest)


def each_row(nest: Any, depth: int, change: Callable[[Any], Any]) -> Any:
    """Change each row of a nest, with those that stand above its last level."""
    if depth and isinstance(nest, Mapping):
        return {state: each_row(part, depth - 1, change) for state, part in nest.items()}
    return change(nest)


def with_rows(nest: Any, axes: Axes, rows: Mapping[int, Any]) -> Any:
    """Return a nest with other rows at some places. Each is taken out of any `else` that had it."""
    if not (rows and axes):
        return rows.get(0, nest)
    states, block = axes[0], math.prod(map(len, axes[1:]))
    by_state: dict[str, dict[int, Any]] = {}
    for place, row in rows.items():
        by_state.setdefault(states[place // block], {})[place % block] = row
    level = dict(nest) if isinstance(nest, Mapping) else dict.fromkeys(states, nest)
    for state, own in by_state.items():
        is_new = state not in level
        level[state] = with_rows(branch(level, state), axes[1:], own)
        if is_new and "else" not in states:
            level["else"] = level.pop("else")  # which puts it last
    if "else" not in states and level.keys() >= set(states):
        level.pop("else", None)
    return level


def cells_of(row: Any, states: Sequence[str], weakest: int | None = None) -> Cells:
    """Return a typed row's entries. In a noisy-MAX, the `weakest` state takes any remainder."""
    if isinstance(row, str):  # all of a solved row is worked out
        return [f"1/{len(states)}" if row == UNIFORM else None] * len(states)
    if not isinstance(row, Mapping):
        return list(row)
    missing = [state for state in states if state not in row]
    if weakest is not None and states[weakest] in missing:
        missing = [states[weakest]]
    return [None if [state] == missing else row.get(state, "0") for state in states]


def as_row(cells: Cells, states: Sequence[str], like: Any) -> Any:
    """Return the row of some entries: a list if it is `like` one, and otherwise a mapping."""
    if isinstance(like, list) and None not in cells:
        return cells
    return {state: cell for state, cell in zip(states, cells, strict=True) if cell is not None}


def is_literal(cell: str | None) -> bool:
    """Whether an entry is a plain number, or the remainder, and so has no expression to keep."""
    return cell is None or bool(numerals.literal(cell) or numerals.parse(cell))


def spell(value: float, in_percent: bool = False, as_fraction: bool = True) -> str:
    """Write a number that has been worked out, as a short decimal or fraction if it is one."""
    short = f"{value:.{_SHORT_DIGITS}g}"
    if math.isclose(float(short), value, rel_tol=FLOAT_ROUNDING):
        is_plain = not in_percent or "e" in short or value in (0, 1)
        return short if is_plain else f"{Decimal(short).scaleb(2):f}%"
    ratio = Fraction(value).limit_denominator(_SHORT_DENOMINATOR) if as_fraction else 0
    return str(ratio) if math.isclose(ratio, value, rel_tol=FLOAT_ROUNDING) else repr(float(value))


def spelled_rows(values: Array, states: Sequence[str], like: Any) -> Iterator[dict[str, str]]:
    """Yield a row for each of these, in percentages if the definition that it is `like` has any."""
    options = "%" in repr(like), values.size <= _MOST_FRACTIONS
    for row in values.reshape(-1, len(states)).tolist():
        yield {state: spell(value, *options) for state, value in zip(states, row, strict=True)}


def typed_rows_kept(
    old: Model, old_spec: Spec, new: Model, new_spec: Spec, name: str
) -> Iterator[Patch]:
    """Yield the patches by which a node's rows of plain numbers stay as typed, if they hold."""
    was, now, states = old_spec.node(name).given, new_spec.node(name).given, new.nodes[name].states
    if "table" not in was or "table" not in now or old.nodes[name].states != states:
        return
    for before, after in zip(*(nests_of(m, m.nodes[name]) for m in (old, new)), strict=False):
        key, axes = before.key, before.axes
        if (key, before.parents, axes) != (after.key, after.parents, after.axes):
            continue
        differences = abs(before.table.values - after.table.values)
        holds = (differences <= FLOAT_ROUNDING * before.table.values).all(axis=1).tolist()
        if not any(holds):
            continue
        changed = {}
        pairs = zip(rows_of(was[key], axes), rows_of(now[key], axes), strict=True)
        for place, (typed, given) in enumerate(pairs):
            cells = (cell for row in (typed, given) for cell in cells_of(row, states))
            if not (holds[place] and typed != "solve" and all(map(is_literal, cells))):
                changed[place] = given
        nest = with_rows(was[key], axes, changed)
        # With no `states`, it is the first row that names them.
        if "states" in now or key == "first" or list(first_row(nest, len(axes))) == list(states):
            yield Patch(("nodes", name, key), from_python(nest, limited=False))


def first_row(nest: Any, depth: int) -> Any:
    """Return the row that is written first, which names the states if the node does not."""
    for _ in range(depth):
        nest = next(iter(nest.values())) if isinstance(nest, Mapping) and nest else nest
    return nest
