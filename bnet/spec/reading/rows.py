"""Rows of probabilities, and nests: mappings by each parent's states, with rows at the bottom."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.problems import AlreadyReported
from bnet.model.tables import FLOAT_ROUNDING, row_fault, row_label
from bnet.spec.document import Map, Seq, Text, Value, text
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import Params
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, listing, quote, unknown

Row = list[Fraction | int]  # a state left out is a plain 0, which keeps sparse tables quick
_ZERO = Fraction(0)


class Leaf(NamedTuple):
    """What stands at the bottom of a nest, with the label by which messages name it."""

    label: str
    value: Value


def _refuse(cause: str, line: int | None) -> None:
    raise mistake(cause, line)


def nest_depth(nest: object, is_leaf: Callable[[Any], bool] = lambda _: False) -> int:
    """Return the levels of mappings in a nest, down to its deepest leaf."""
    if not isinstance(nest, Mapping) or is_leaf(nest):
        return 0
    return 1 + max((nest_depth(part, is_leaf) for part in nest.values()), default=0)


def unnest(
    table: Value,
    parents: Sequence[Draft],
    report: Callable[[str, int | None], None] = _refuse,
    is_leaf: Callable[[Value], bool] = lambda _: False,
) -> tuple[list[Leaf], Array]:
    """Return the leaves of a nest, and which one covers each combination of the parents' states."""
    leaves: list[Leaf] = []
    names = [parent.name for parent in parents]

    def walk(value: Value, path: tuple[str, ...], which: Array) -> None:
        """Fill in `which`, the part of the result for the combinations that begin with `path`."""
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
            walk(value[text("else")], (*path, "else"), covered)
            blocks[rest] = covered
        elif rest and not strays:
            more = f" and {counted(len(rest) - 1, 'other')}" if len(rest) > 1 else ""
            missing = row_label(names, (*path, parent.states[rest[0]]))
            report(f"{missing}{more} is missing: add it, or cover it with 'else'", value.line)

    which = np.zeros(int(np.prod([len(parent.states) for parent in parents])), dtype=np.int32)
    walk(table, (), which)
    return leaves, which


def read_rows(leaves: Sequence[Leaf], node: Draft, context: Context) -> list[Row]:
    """Return a row for each leaf. Every bad one goes on the list of problems."""
    rows = []
    for leaf in leaves:
        with context.problems.catch(leaf.value.line, node.name):
            rows.append(read_row(leaf, node, context.params))
    if len(rows) < len(leaves):
        raise AlreadyReported
    return rows


def read_row(leaf: Leaf, node: Draft, params: Params) -> Row:
    """Return a row's exact numbers, in the order of the node's states."""
    label, value = leaf
    if isinstance(value, Text):
        # The example has the first state or, for a noisy-MAX, the strongest.
        shown = -1 if node.noisy and node.weakest == 0 else 0
        example = f"{{{node.states[shown]}: {value or '50%'}}}"
        raise mistake(f"{label} must be a list or a mapping, such as {example}", value.line)
    for entry in value.values() if isinstance(value, Map) else value:
        if not isinstance(entry, Text):
            cause = f"{label} holds a list or mapping in place of a number"
            raise mistake(f"{cause}: a table nests one mapping for each of 'parents'", entry.line)
    if isinstance(value, Map):
        row = _named_row(label, value, node, params)
    else:
        row = [params.number(entry) for entry in value]
    fault: str | None
    if len(row) != len(node.states):
        fault = f"has {counted(len(row), 'number')} for the states {listing(node.states)}"
    else:
        fault = row_fault(row, node.states)
    if fault:
        raise mistake(f"{label} {fault}{_hint(fault, value, len(node.states))}", value.line)
    if isinstance(value, Map) and len(value) < len(row) - 1:
        check_shortfall(label, value, 1 - sum(filter(None, row), _ZERO), node, params)
    if any(entry and not float(entry) for entry in row):
        cause = f"{label} has a probability below the limit of 5e-324, the least float"
        raise mistake(cause, value.line)
    return row


def _hint(fault: str, row: Map | Seq, states: int) -> str:
    """Return what may mend a row's fault, to follow it in the message."""
    if isinstance(row, Seq) and (typed := row.decimal_comma):
        return f". If {typed} has a decimal comma, write {typed.replace(',', '.')}"
    if isinstance(row, Map) and fault.startswith("sums"):
        if states == 1:
            return ": to leave a state out of a row, list them all in 'states'"
        if len(row) < states - 1:
            return ": only one state can be left out to take the remainder"
    return ""


def check_shortfall(
    label: str, row: Map, short: Fraction | float, node: Draft, params: Params
) -> None:
    """Doubt a row that leaves several states out, and so gives them 0, if it falls short of 1."""
    if short <= FLOAT_ROUNDING or short <= _rounding([str(entry) for entry in row.values()]):
        return
    rest = [state for state in node.states if state not in row]
    cause = f"{label} leaves {decimal(short, 3)} over, and does not say which of {listing(rest, 4)}"
    params.doubt(f"{cause} get it: name all but one of them", row.line)


def _rounding(entries: Collection[str]) -> float:
    """Return how far rounding to the typed digits can move a sum. Beside 0.4995, 0.5 is 0.5000."""
    typed = []  # of each number: the power of ten of its last digit, and how many are significant
    for found in map(numerals.parse, entries):
        if not found:
            return 0  # an expression does not show how many digits the numbers beside it have
        _, digits, power = Decimal(found.point or 0).as_tuple()
        if any(digits):
            typed.append((int(power) - (2 if found.percent else 0), len(digits)))
    finest, most = min((p for p, _ in typed), default=0), max((n for _, n in typed), default=0)
    return math.fsum(10.0 ** max(power + count - most, finest) for power, count in typed) / 2


def _named_row(label: str, value: Map, node: Draft, params: Params) -> Row:
    """Read a row that is a mapping by state. One state that is left out takes the remainder."""
    row: Row = [0] * len(node.states)
    for key, entry in value.items():
        if key not in node.positions:
            hint = " A colon needs a space after it." if ":" in key else ""
            raise mistake(unknown("state", key, node.states, f" in {label}") + hint, key.line)
        row[node.positions[key]] = params.number(entry)
    # In a noisy-MAX row the weakest state takes the remainder, however many are left out.
    weakest = node.weakest if node.noisy and node.states[node.weakest] not in value else None
    has_remainder = weakest is not None or len(value) == len(node.states) - 1
    if has_remainder and min(filter(None, row), default=0) >= 0:
        rest = next(index for index, state in enumerate(node.states) if state not in value)
        row[rest if weakest is None else weakest] = max(1 - sum(filter(None, row), _ZERO), _ZERO)
    return row
