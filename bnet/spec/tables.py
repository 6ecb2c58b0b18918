"""Rows, and the mappings that nest them by parent."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.kinds.table import nest_by
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import FLOAT_ROUNDING, row_fault, row_label
from bnet.spec.document import Map, Seq, Text, Value, from_python
from bnet.spec.params import Params
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, listing, quote, unknown

Row = list[Fraction | int]  # a state left out is a plain 0, which keeps sparse tables quick
_ZERO = Fraction(0)


class EvenRow(Seq):
    """In a structure to fit: a row that gives every state the same, however many they are."""


class Grid(Seq):
    """From Python: an array with a row for each combination of the parents' states.

    The last parent is fastest. In place of one axis for the rows, it may have one for each parent.
    """

    def nested(self, parents: Sequence[Draft], node: Draft) -> Value:
        sizes, cells = [len(parent.states) for parent in parents], np.array(self, object)
        shapes = dict.fromkeys([(math.prod(sizes), len(node.states)), (*sizes, len(node.states))])
        if cells.shape not in shapes:
            raise mistake(
                f"its table has the shape {cells.shape}, and needs "
                f"{' or '.join(map(str, shapes))}: a row for each combination of the parents' "
                "states, and a column for each state"
            )
        rows = [
            dict(zip(node.states, row, strict=True)) for row in cells.reshape(-1, len(node.states))
        ]
        return from_python(nest_by(rows, [parent.states for parent in parents]))


class Leaf(NamedTuple):
    """What stands at the bottom of a nest."""

    label: str
    value: Value


def _refuse(cause: str, line: int | None) -> None:
    raise mistake(cause, line)


def unnest(
    table: Value,
    parents: Sequence[Draft],
    report: Callable[[str, int | None], None] = _refuse,
    is_leaf: Callable[[Value], bool] = lambda _: False,
) -> tuple[list[Leaf], Array]:
    """The leaves of a nest, and which one covers each combination of the parents' states."""
    leaves: list[Leaf] = []
    names = [parent.name for parent in parents]

    def walk(value: Value, path: tuple[str, ...], which: Array) -> None:
        if len(path) == len(parents) or not isinstance(value, Map) or is_leaf(value):
            which[:] = len(leaves)
            leaves.append(Leaf(row_label(names, path), value))
            return
        parent = parents[len(path)]
        if parent.bins and parent.bins.chosen:
            raise mistake(
                f"it is nested by the bins of {quote(parent.name)}, which change with its prior: "
                "give that node a 'range', or use its value in an expression",
                value.line,
            )
        blocks = which.reshape(len(parent.states), -1)
        strays = [key for key in value if key not in parent.positions and key != "else"]
        for key in strays:
            report(
                unknown("state", key, parent.states, f" of parent {quote(parent.name)}"), key.line
            )
        for key, part in value.items():
            if key in parent.positions:
                walk(part, (*path, key), blocks[parent.positions[key]])
        rest = [index for index, state in enumerate(parent.states) if state not in value]
        if "else" in value and "else" not in parent.positions:
            covered = np.zeros_like(blocks[0])
            walk(value[Text("else")], (*path, "else"), covered)
            blocks[rest] = covered
        elif rest and not strays:
            more = f" and {counted(len(rest) - 1, 'other')}" if len(rest) > 1 else ""
            missing = row_label(names, (*path, parent.states[rest[0]]))
            report(f"{missing}{more} is missing: add it, or cover it with 'else'", value.line)

    which = np.zeros(int(np.prod([len(parent.states) for parent in parents])), dtype=np.int32)
    walk(table, (), which)
    return leaves, which


def read_rows(leaves: Sequence[Leaf], node: Draft, params: Params, problems: Problems) -> list[Row]:
    """A row for each leaf. Every bad one goes on the list of problems."""
    rows = []
    for leaf in leaves:
        with problems.catch(leaf.value.line, node.name):
            rows.append(read_row(leaf, node, params))
    if len(rows) < len(leaves):
        raise AlreadyReported
    return rows


def read_row(leaf: Leaf, node: Draft, params: Params) -> Row:
    label, value = leaf
    if isinstance(value, EvenRow):
        return [Fraction(1, len(node.states))] * len(node.states)
    if isinstance(value, Text):
        example = f"{{{node.states[-1 - node.weakest if node.noisy else 0]}: {value or '50%'}}}"
        raise mistake(f"{label} must be a list or a mapping, such as {example}", value.line)
    for entry in value.values() if isinstance(value, Map) else value:
        if not isinstance(entry, Text):
            cause = f"{label} holds a list or mapping in place of a number"
            raise mistake(f"{cause}: a table nests one mapping for each of 'parents'", entry.line)
    if isinstance(value, Map):
        row = _named_row(label, value, node, params)
    else:
        row = [params.number(entry) for entry in value]
    if len(row) != len(node.states):
        fault: str | None = (
            f"has {counted(len(row), 'number')} for the states {listing(node.states)}"
        )
    else:
        fault = row_fault(row, node.states)
    if fault and isinstance(value, Seq) and value.decimal_comma:
        typed = value.decimal_comma
        fault += f". If {typed} has a decimal comma, write {typed.replace(',', '.')}"
    if fault and fault.startswith("sums") and isinstance(value, Map):
        if len(node.states) == 1:
            fault += ": to leave a state out of a row, list them all in 'states'"
        elif len(value) < len(node.states) - 1:
            fault += ": only one state can be left out to take the remainder"
    if fault:
        raise mistake(f"{label} {fault}", value.line)
    if isinstance(value, Map) and len(value) < len(row) - 1:
        check_shortfall(label, value, 1 - sum(filter(None, row), _ZERO), node, params)
    if any(entry and not float(entry) for entry in row):
        raise mistake(
            f"{label} has a probability below the limit of 5e-324, the least float", value.line
        )
    return row


def check_shortfall(
    label: str, row: Map, short: Fraction | float, node: Draft, params: Params
) -> None:
    """The states left out get 0, which is not what was meant if the others leave some over."""
    if short <= FLOAT_ROUNDING or short <= _rounding([str(entry) for entry in row.values()]):
        return
    rest = [state for state in node.states if state not in row]
    cause = f"{label} leaves {decimal(short, 3)} over, and does not say which of {listing(rest, 4)}"
    params.doubt(f"{cause} get it: name all but one of them", row.line)


def _rounding(entries: Collection[str]) -> float:
    """How far rounding to the typed digits can move a sum. Beside 0.4995, 0.5 is 0.5000."""
    typed = []  # of each number: the power of ten of its last digit, and how many are significant
    for found in map(numerals.parse, entries):
        if not found:
            return 0  # an expression does not show how many digits the numbers beside it have
        _, digits, power = Decimal(found.point or 0).as_tuple()
        typed += [(int(power) - 2 * found.percent, len(digits))] * any(digits)
    finest, most = min((p for p, _ in typed), default=0), max((n for _, n in typed), default=0)
    return math.fsum(10.0 ** max(power + count - most, finest) for power, count in typed) / 2


def _named_row(label: str, value: Map, node: Draft, params: Params) -> Row:
    row: Row = [0] * len(node.states)
    for key, entry in value.items():
        if key not in node.positions:
            hint = " A colon needs a space after it." if ":" in key else ""
            raise mistake(unknown("state", key, node.states, f" in {label}") + hint, key.line)
        row[node.positions[key]] = params.number(entry)
    # In a noisy-MAX row the weakest state takes the remainder, however many are left out.
    weakest = node.weakest if node.noisy and node.states[node.weakest] not in value else None
    if (weakest is not None or len(value) == len(node.states) - 1) and min(
        filter(None, row), default=0
    ) >= 0:
        rest = next(index for index, state in enumerate(node.states) if state not in value)
        row[rest if weakest is None else weakest] = max(1 - sum(filter(None, row), _ZERO), _ZERO)
    return row


def first_rows(table: Value, depth: int) -> Iterator[Value]:
    """The rows of a nest in the order typed, but for any that is to be solved."""
    if depth and isinstance(table, Map):
        for part in table.values():
            yield from first_rows(part, depth - 1)
    elif table != "solve":
        yield table
