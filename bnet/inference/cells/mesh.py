"""The cells of all of a layout's quantities, and the tables over them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import among
from bnet.expressions.integration import Unresolved
from bnet.inference.budget import Budget
from bnet.inference.cells.breakpoints import add_marks, breadths
from bnet.inference.cells.discrete import Discrete, node_of
from bnet.inference.cells.faults import check_numbers
from bnet.inference.cells.features import add_peaks
from bnet.inference.cells.gaps import note_gaps
from bnet.inference.cells.grid import Grid
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.slots import ROW, Slot
from bnet.model.domains.cells import Box, Cells
from bnet.model.draws import even_uniforms
from bnet.model.kinds.base import Kind
from bnet.model.kinds.law import NO_CELLS, Law
from bnet.model.kinds.table import Tabular
from bnet.model.node import Node
from bnet.model.tables import computed_table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

_RESOLUTIONS = (48, 48, 20, 9, 6)  # cells to start from, by the axes with cells in the widest table
_DRAWS = 256
ENTRY_BYTES = 40  # for an entry of a table, with the copies made on the way to it


class Inaccurate(TooLarge):
    """It names the node, which the core's own refusal cannot."""


class Mesh:
    def __init__(self, layout: Layout, budget: Budget) -> None:
        self.layout, self.budget, self.slots = layout, budget, layout.slots.all
        layout.slots.absorb(layout.asked_cells())
        add_marks(layout)
        widest, draws = breadths(layout.slots), self._draws()
        self.grids: dict[int, Grid] = {}
        for index, slot in layout.slots.quantities.items():
            resolution = _RESOLUTIONS[min(widest[index] + (layout.rows.length > 1), 4)]
            # What is added to a running total needs fewer cells than the total does.
            minor = widest[index] > 2 and not slot.smooth and slot.law and slot.law.has_density
            self.grids[index] = Grid(slot, draws[index], resolution * (0.7 if minor else 1))
        add_peaks(layout.slots, self.grids)
        note_gaps(layout.slots, draws)
        self.refined = [index for index in self.grids if self.slots[index].refined]
        self.likelihoods: dict[int, tuple[Box, Array]] = {}  # as last built
        self.faulty: dict[int, tuple[Box, Array]] = {}  # where each likelihood makes no sense
        self._checked: set[int] = set()
        self._cells: dict[int, Cells] = {}
        self._members: dict[int, tuple[object, Array | None]] = {}  # with the cells that gave them
        self._made: dict[object, tuple[Kind, Any]] = {}

    def _draws(self) -> dict[int, Array]:
        """Of each quantity, from its prior."""
        needed = set(self.layout.slots.quantities)
        for index in reversed(range(len(self.slots))):
            needed.update(self.slots[index].parents if index in needed else ())
        draws = {ROW: np.arange(_DRAWS) * self.layout.rows.length // _DRAWS}
        for index in sorted(needed - {ROW}):
            slot, uniforms = self.slots[index], even_uniforms(index, _DRAWS)
            sizes = [self.slots[parent].states or 0 for parent in slot.parents]
            with self.blaming(slot.owner):
                if slot.law:
                    draws[index] = slot.law.draw(draws, sizes, uniforms)
                elif slot.kind:
                    parents = dict(enumerate(draws[parent] for parent in slot.parents))
                    draws[index] = slot.kind.draw(parents, sizes, uniforms)
                else:  # the bin of a quantity
                    assert slot.owner.bins
                    draws[index] = slot.owner.bins.cells.locate(draws[slot.parents[0]])
        return draws

    @contextmanager
    def blaming(self, node: Node) -> Iterator[None]:
        try:
            yield
        except Unresolved:
            cause = "its density has no finite integral, or is too rough to follow"
            raise self.layout.model.mistake(node, cause) from None

    def refusal(self, cause: str, node: Node | None = None) -> TooLarge:
        """Names this node, or else the one with the most cells."""
        if node is None:
            most = max(self.grids, key=lambda index: len(self.grids[index].edges), default=-1)
            node = self.slots[most].owner
        return Inaccurate(
            f"{quote(node.name)} cannot be worked out to an accuracy of "
            f"{decimal(self.budget.accuracy)}: {cause}"
        )

    def past_limits(self, node: Node | None = None) -> TooLarge:
        return self.refusal(
            "the cells that it needs would pass the limits. Raise them, or ask for less accuracy "
            "(with_limits, or --memory, --max-work and --accuracy), or estimate the answer by "
            "likelihood weighting.",
            node,
        )

    def build(self) -> Discrete:
        """Only the tables whose cells have changed are made again."""
        rows, made = self.layout.rows.length, dict[object, tuple[Kind, Any]]()
        nodes = [node_of(ROW, (), rows, Tabular(computed_table(np.ones(rows))))]
        offsets, entries, work = self.layout.offsets.copy(), 0, 0
        for index, slot in enumerate(self.slots[1:], 1):
            if slot.kind:
                nodes.append(node_of(index, slot.parents, slot.states or 0, slot.kind))
                continue
            box = self.layout.slots.box(index, self._cells)
            if (entries + 4 * box.size) * ENTRY_BYTES > self.budget.memory:
                raise self.past_limits(slot.owner)
            cells = NO_CELLS if slot.states else self._own_cells(index, box)
            states = slot.states or len(cells)
            key = (slot.law or index, cells, *box.axes.values())
            if key not in made:
                entries += box.size * states
                seen = sum(law.work * len(each) for law, each in slot.observations.items())
                work += box.size * 2 ** len(box.smooth) * (seen + states * (slot.law or Law).work)
                if entries * ENTRY_BYTES > self.budget.memory or work > self.budget.work:
                    raise self.past_limits(slot.owner if seen or not slot.states else None)
                with self.blaming(slot.owner):
                    made[key] = self._made.get(key) or self._table(index, slot, box, cells)
            kind, offset = made[key]
            offsets += offset
            nodes.append(node_of(index, slot.parents, states, kind))
        self._made = made
        return Discrete(self.layout, self.budget, nodes, dict(self._cells), offsets)

    def _own_cells(self, index: int, box: Box) -> Cells:
        law, old = self.slots[index].law, self._cells.get(index)
        assert law
        if self._members.get(index, (None, None))[0] != (axes := tuple(box.axes.values())):
            self._members[index] = axes, law.members(box)
        (atoms, no_others), members = law.atoms(box), self._members[index][1]
        if self.slots[index].countable and not no_others:
            # A value that is asked for gets a cell, since no table may rule it out unseen.
            marked = () if members is None else members[among(members, self.grids[index].marks)]
            atoms = np.unique(np.concatenate([atoms, marked, *self.slots[index].equalities]))
        new = self.grids[index].cells(atoms, no_others)
        new.members = atoms if no_others and len(atoms) else members
        new.bulk = self.grids[index].bulk
        if not (old and old.is_same(new)):
            self._cells[index] = new
        return self._cells[index]

    def _table(self, index: int, slot: Slot, box: Box, cells: Cells) -> tuple[Kind, Any]:
        """With the logarithm of what it was divided by, in each row."""
        if index not in self._checked:
            self._checked.add(index)
            check_numbers(self.layout, slot, box)
        if slot.law:
            return Tabular(slot.law.table_over(box, cells)), 0.0
        if slot.make:
            return Tabular(slot.make(box)), 0.0
        assert slot.likelihood
        logs = np.broadcast_to(slot.likelihood(box), box.shape)
        self.faulty[index] = box, np.isnan(logs)
        logs = np.where(np.isnan(logs), -np.inf, logs)
        top = logs.reshape(len(logs), -1).max(axis=1)
        top = np.where(top > -np.inf, top, 0.0)
        logs = logs - box.along(ROW, top)
        self.likelihoods[index] = box, logs
        return Tabular(table_of_logs(logs[..., None])), top
