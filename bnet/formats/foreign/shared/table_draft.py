"""Tables as other tools' files spell them: one run of numbers, or labelled rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.node import Node
from bnet.model.tables import TOLERANCE, Table, combination, make_table, row_label
from bnet.support.arrays import Array
from bnet.support.text import counted, listing, quote, unknown

_NOISE = 1e-6  # how far below 0 the rounding of single precision can leave a probability


@dataclass
class TableDraft:
    """What a file says about one node's table. Calling it makes the table."""

    node: Draft
    line: int | None
    flat: Array | None = None  # every row, with the last parent fastest
    child_slowest: bool = False  # whether `flat` is instead a column at a time
    labels: list[tuple[str, ...]] = field(default_factory=list)  # a state of each parent, per row
    rows: Sequence[Array] | Array = ()  # the numbers for those labels
    line_of: Callable[[int], int | None] = lambda _: None  # the line of a labelled row
    by_index: bool = False  # whether the labels are the states' numbers
    default: Array | None = None  # for the rows not otherwise set
    weights: bool = False  # whether the rows of `flat` may be counts, or any other weights
    outcomes: Sequence[str] | None = None  # in place of all these: a certain state for each row

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> Table:
        count, width = math.prod(len(parent.states) for parent in parents), len(self.node.states)
        order: list[int] = []

        def place(row: int) -> tuple[str, int | None]:
            label = case_label(parents, row)
            return label, self.line_of(order[row]) if order and order[row] >= 0 else self.line

        if self.outcomes is not None:
            return self._certain(self.outcomes, count, place)
        if self.flat is not None:
            if self.labels:
                raise mistake("the table is given both whole and by rows", self.line_of(0))
            if len(self.flat) != count * width:
                cause = f"the table has {counted(len(self.flat), 'number')}, and needs "
                raise mistake(f"{cause}{counted(count, 'row')} of {width}", self.line)
            flat = self.flat.reshape(width, count).T if self.child_slowest else self.flat
            flat = flat.reshape(count, width)
            return make_table(_rescaled(flat) if self.weights else flat, self.node.states, place)

        # `order` has the labelled row for each row of the table. -1 picks the default, added last.
        labelled = dict(zip(self.labels, itertools.count()))
        combinations = itertools.product(*map(self._spellings, parents))
        order = list(map(labelled.get, combinations, itertools.repeat(-1)))
        missing = order.count(-1)
        if count - missing != len(self.labels):
            self._check_labels(parents)
        if missing and self.default is None:
            more = f", and {counted(missing - 1, 'other')}" if missing > 1 else ""
            raise mistake(f"{place(order.index(-1))[0]} is missing{more}", self.line)
        rows = self.rows if self.default is None else [*self.rows, self.default]
        # The rows of an array all have one length, so the first stands for them all.
        for index, row in enumerate(rows[:1] if isinstance(rows, np.ndarray) else rows):
            if len(row) != width:
                is_default = index == len(self.labels)
                label = "the default row" if is_default else self._label(index)
                states = listing(self.node.states)
                cause = f"{label} has {counted(len(row), 'number')} for the states {states}"
                raise mistake(cause, self.line if is_default else self.line_of(index))
        return make_table(np.asarray(rows).take(order, axis=0), self.node.states, place)

    def _certain(
        self, outcomes: Sequence[str], count: int, place: Callable[[int], tuple[str, int | None]]
    ) -> Table:
        """Make the table of a deterministic node, from its state in each row."""
        node = self.node
        if len(outcomes) != count:
            cause = f"the table has {counted(len(outcomes), 'state')}, and needs one for each of"
            raise mistake(f"{cause} {counted(count, 'row')}", self.line)
        typed = np.zeros((count, len(node.states)))
        for row, state in enumerate(outcomes):
            if state not in node.positions:
                label, _ = place(row)
                raise mistake(unknown("state", state, node.states, f" in {label}"), self.line)
            typed[row, node.positions[state]] = 1
        return make_table(typed, node.states, place)

    def _spellings(self, parent: Draft) -> Sequence[str]:
        return list(map(str, range(len(parent.states)))) if self.by_index else parent.states

    def _label(self, index: int) -> str:
        return row_label(self.node.parents, self.labels[index])

    def _check_labels(self, parents: Sequence[Draft]) -> None:
        """Raise the error for the first row whose label is malformed, unknown or repeated."""
        seen = set()
        spellings = [dict.fromkeys(self._spellings(parent)) for parent in parents]
        for index, labels in enumerate(self.labels):
            if len(labels) != len(parents):
                cause = f"the row ({listing(labels)}) should name a state of each parent"
                names = listing(self.node.parents) or "there are none"
                raise mistake(f"{cause}: {names}", self.line_of(index))
            for state, parent, choices in zip(labels, parents, spellings, strict=True):
                if state not in choices:
                    within = f" of parent {quote(parent.name)}"
                    raise mistake(unknown("state", state, choices, within), self.line_of(index))
            if labels in seen:
                raise mistake(f"{self._label(index)} is given twice", self.line_of(index))
            seen.add(labels)


def case_label(parents: Sequence[Draft], row: int) -> str:
    """Return the parents' states in a row of a table, in words for an error."""
    chosen = zip(parents, combination(row, [len(p.states) for p in parents]), strict=True)
    return row_label([p.name for p in parents], [parent.states[state] for parent, state in chosen])


def _rescaled(rows: Array) -> Array:
    """Return rows of weights scaled to sum to 1. A row that does already keeps its numbers."""
    rows = np.where((rows < 0) & (rows >= -_NOISE), 0.0, rows)
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1, keepdims=True)
    usable = np.isfinite(sums) & (sums > 0) & (rows >= 0).all(axis=1, keepdims=True)
    return np.asarray(rows / np.where(usable & (np.abs(sums - 1) > TOLERANCE), sums, 1))
