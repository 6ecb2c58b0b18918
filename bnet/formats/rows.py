"""Tables as other tools' files spell them: one run of numbers, or labelled rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.nodes import Node
from bnet.model.tables import Array, Table, combination, make_table, row_label
from bnet.text import counted, listing, quote, unknown


@dataclass
class Rows:
    """What a file says about one node's table. Calling it makes the table."""

    node: Draft
    line: int | None
    flat: Array | None = None  # every row, with the last parent fastest
    child_slowest: bool = False  # in `flat`
    labels: list[Sequence[str]] = field(default_factory=list)  # a state of each parent
    rows: list[Array] = field(default_factory=list)
    lines: list[int | None] = field(default_factory=list)
    default: Array | None = None  # for the rows not otherwise set

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> Table:
        sizes = [len(parent.states) for parent in parents]
        count, width = math.prod(sizes), len(self.node.states)

        def label(row: int) -> str:
            chosen = zip(parents, combination(row, sizes), strict=True)
            return row_label(self.node.parents, [parent.states[state] for parent, state in chosen])

        typed = np.zeros((count, width))
        given = np.zeros(count, dtype=int)  # how often each row is set
        if self.flat is not None:
            if len(self.flat) != count * width:
                cause = f"the table has {counted(len(self.flat), 'number')}, and needs "
                raise mistake(f"{cause}{counted(count, 'row')} of {width}", self.line)
            flat = self.flat.reshape(width, count).T if self.child_slowest else self.flat
            typed[:], given[:] = flat.reshape(count, width), 1
        places = self._places(parents)
        for place, row, line in zip(places, self.rows, self.lines, strict=True):
            if len(row) != width:
                raise self._wrong_length(label(place), row, line)
        if places:
            typed[places] = self.rows
            given += np.bincount(places, minlength=count)
        lines = dict(zip(places, self.lines, strict=True))
        if given.max() > 1:
            place = int(given.argmax())
            raise mistake(f"{label(place)} is given twice", lines[place])
        if self.default is not None:
            if len(self.default) != width:
                raise self._wrong_length("the default row", self.default, self.line)
            typed[given == 0] = self.default
        elif missing := count - int(given.sum()):
            more = f", and {counted(missing - 1, 'other')}" if missing > 1 else ""
            raise mistake(f"{label(int(given.argmin()))} is missing{more}", self.line)
        return make_table(
            typed, self.node.states, lambda row: (label(row), lines.get(row, self.line))
        )

    def _places(self, parents: Sequence[Draft]) -> list[int]:
        """The number of each labelled row."""
        places = []
        for labels, line in zip(self.labels, self.lines, strict=True):
            if len(labels) != len(parents):
                cause = f"the row ({listing(labels)}) should name a state of each parent"
                raise mistake(f"{cause}: {listing(self.node.parents) or 'there are none'}", line)
            place = 0
            for state, parent in zip(labels, parents, strict=True):
                if state not in parent.positions:
                    within = f" of parent {quote(parent.name)}"
                    raise mistake(unknown("state", state, parent.states, within), line)
                place = place * len(parent.states) + parent.positions[state]
            places.append(place)
        return places

    def _wrong_length(self, label: str, row: Array, line: int | None) -> Exception:
        states = listing(self.node.states)
        return mistake(f"{label} has {counted(len(row), 'number')} for the states {states}", line)
