"""Rows of probabilities, and nests: mappings by each parent's states, with rows at the bottom."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.problems import AlreadyReported
from bnet.model.tables import FLOAT_ROUNDING, TOLERANCE, Rounded, rounded, row_fault, row_label
from bnet.spec.document import Map, Seq, Text, Value, text
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import Params
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, listing, quote, unknown

Row = list[Rounded]
UNIFORM = "uniform"  # in place of a row, it makes every state equally likely
_ZERO = rounded(0, 1)


@dataclass(slots=True)
class Leaf:
    """What stands at the bottom of a nest, and the parents' states that lead to it."""

    value: Value
    parents: Sequence[Draft] = ()
    path: tuple[str, ...] = ()
    title: str = ""  # if it is in no nest

    @property
    def label(self) -> str:
        """The words by which messages name it."""
        return self.title or row_label([parent.name for parent in self.parents], self.path)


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
    is_leaf: Callable[[Value], bool] | None = None,
) -> tuple[list[Leaf], Array]:
    """Return the leaves of a nest, and which one covers each combination of the parents' states."""
    size = math.prod([len(parent.states) for parent in parents])
    nest, which = _Nest(parents, report, is_leaf, []), np.zeros(size, np.int32)
    nest.walk(table, (), which, 0, size)
    return nest.leaves, which


@dataclass(slots=True)
class _Nest:
    parents: Sequence[Draft]
    report: Callable[[str, int | None], None]
    is_leaf: Callable[[Value], bool] | None
    leaves: list[Leaf]

    def walk(
        self, value: Value, path: tuple[str, ...], which: Array, start: int, size: int
    ) -> None:
        """Fill in the `size` combinations from `start`, which are those that begin with `path`."""
        parents, is_leaf = self.parents, self.is_leaf
        if len(path) == len(parents) or not isinstance(value, Map) or (is_leaf and is_leaf(value)):
            which[start if size == 1 else slice(start, start + size)] = len(self.leaves)
            self.leaves.append(Leaf(value, parents, path))
            return
        parent = parents[len(path)]
        if parent.bins and parent.bins.chosen:
            raise mistake(
                f"it is nested by the bins of {quote(parent.name)}, which change with its prior: "
                "give that node a 'range', or use its value in an expression",
                value.line,
            )
        positions, block = parent.positions, size // len(parent.states)
        is_complete = value.keys() == positions.keys()
        strays = () if is_complete else [k for k in value if k not in positions and k != "else"]
        for key in strays:
            cause = unknown("state", key, parent.states, f" of parent {quote(parent.name)}")
            self.report(cause, key.line)
        for key, part in value.items():
            if (place := positions.get(key)) is not None:
                self.walk(part, (*path, key), which, start + place * block, block)
        rest = () if is_complete else [i for state, i in positions.items() if state not in value]
        if not is_complete and "else" in value and "else" not in positions:
            covered = np.zeros(block, np.int32)
            self.walk(value[text("else")], (*path, "else"), covered, 0, block)
            which[start : start + size].reshape(-1, block)[rest] = covered
        elif rest and not strays:
            more = f" and {counted(len(rest) - 1, 'other')}" if len(rest) > 1 else ""
            missing = Leaf(value, parents, (*path, parent.states[rest[0]])).label
            self.report(f"{missing}{more} is missing: add it, or cover it with 'else'", value.line)


def read_rows(leaves: Sequence[Leaf], node: Draft, context: Context) -> list[Row]:
    """Return a row for each leaf. Every bad one goes on the list of problems."""
    rows = []
    for leaf in leaves:
        try:
            rows.append(read_row(leaf, node, context.params))
        except Exception as error:
            context.problems.note(error, leaf.value.line, node.name)
    if len(rows) < len(leaves):
        raise AlreadyReported
    return rows


def read_row(leaf: Leaf, node: Draft, params: Params) -> Row:
    """Return a row's numbers, in the order of the node's states."""
    value, width = leaf.value, len(node.states)
    if value == UNIFORM and not node.noisy:
        return _uniform_row(leaf, node)
    if isinstance(value, Text):
        # The example has the first state or, for a noisy-MAX, the strongest.
        shown = -1 if node.noisy and node.weakest == 0 else 0
        example = f"{{{node.states[shown]}: {value or '50%'}}}"
        raise mistake(f"{leaf.label} must be a list or a mapping, such as {example}", value.line)
    for entry in value.values() if isinstance(value, Map) else value:
        if not isinstance(entry, Text):
            cause = f"{leaf.label} holds a list or mapping in place of a number"
            raise mistake(f"{cause}: a table nests one mapping for each of 'parents'", entry.line)
    if isinstance(value, Map):
        row = _named_row(leaf, value, node, params)
    else:
        row = list(map(params.entry, value))
    # The floats show at once that most rows are sound. The rest are checked in fractions.
    is_sound = len(row) == width and abs(sum(row) - 1) < TOLERANCE / 2
    if not is_sound and (fault := _fault(row, node)):
        raise mistake(f"{leaf.label} {fault}{_hint(fault, value, width)}", value.line)
    if len(value) < width - 1 and isinstance(value, Map) and (short := _remainder(row)):
        check_shortfall(leaf, value, short.fraction, node, params)
    if not is_sound and any(map(math.isnan, row)):
        cause = f"{leaf.label} has a probability below the limit of 5e-324, the least float"
        raise mistake(cause, value.line)
    return row


def _uniform_row(leaf: Leaf, node: Draft) -> Row:
    widths = np.diff(node.bins.bounds) if node.bins else np.ones(1)
    if not (np.isfinite(widths).all() and np.allclose(widths, widths[0], atol=0)):
        raise mistake(
            "its bins differ in width, so 'uniform' could mean equal bins or an even density: "
            "type the row, or give the node 'density: 1'",
            leaf.value.line,
        )
    return [rounded(1, len(node.states))] * len(node.states)


def _fault(row: Row, node: Draft) -> str | None:
    if len(row) != len(node.states):
        return f"has {counted(len(row), 'number')} for the states {listing(node.states)}"
    return row_fault([entry.fraction for entry in row], node.states)


def _hint(fault: str, row: Map | Seq, states: int) -> str:
    """Return what may mend a row's fault, to follow it in the message."""
    if isinstance(row, Seq) and row.unspaced:
        whole, decimals = row[row.unspaced[0] - 1], row[row.unspaced[0]]
        return f". If {whole},{decimals} has a decimal comma, write {whole}.{decimals}"
    if isinstance(row, Map) and fault.startswith("sums"):
        if states == 1:
            return ": to leave a state out of a row, list them all in 'states'"
        if len(row) < states - 1:
            return ": only one state can be left out to take the remainder"
    return ""


def check_shortfall(
    leaf: Leaf, row: Map, short: Fraction | float, node: Draft, params: Params
) -> None:
    """Doubt a row that leaves several states out, and so gives them 0, if it falls short of 1."""
    if short <= FLOAT_ROUNDING or short <= _rounding([str(entry) for entry in row.values()]):
        return
    rest = [state for state in node.states if state not in row]
    cause = f"{leaf.label} leaves {decimal(short, 3)} over, and does not say which of"
    params.doubt(f"{cause} {listing(rest, 4)} get it: name all but one of them", row.line)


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


def _named_row(leaf: Leaf, value: Map, node: Draft, params: Params) -> Row:
    """Read a row that is a mapping by state. One state that is left out takes the remainder."""
    row, positions = [_ZERO] * len(node.states), node.positions
    for key, entry in value.items():
        if (place := positions.get(key)) is None:
            hint = " A colon needs a space after it." if ":" in key else ""
            raise mistake(unknown("state", key, node.states, f" in {leaf.label}") + hint, key.line)
        row[place] = params.entry(entry)
    # In a noisy-MAX row the weakest state takes the remainder, however many are left out.
    if node.noisy and node.states[node.weakest] not in value:
        row[node.weakest] = _remainder(row)
    elif len(value) == len(row) - 1:
        for state, place in positions.items():
            if state not in value:
                row[place] = _remainder(row)
    return row


def _remainder(row: Row) -> Rounded:
    """Return exactly what a row lacks of 1. That is 0 if it has more, or an entry is negative."""
    numerator = denominator = 1
    for entry in row:
        if entry.numerator < 0:
            return _ZERO
        if entry.numerator:
            common = math.lcm(denominator, entry.denominator)
            taken = entry.numerator * (common // entry.denominator)
            numerator, denominator = numerator * (common // denominator) - taken, common
    return rounded(numerator, denominator) if numerator > 0 else _ZERO
