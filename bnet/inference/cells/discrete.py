"""A layout on one set of cells: a network of tables, and the joint distributions that it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bnet.inference.budget import Budget
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.slots import ROW
from bnet.inference.logarithms import log_sum
from bnet.inference.tables.elimination import Elimination, log_scale
from bnet.model.domains.cells import Box, Cells
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Kind
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_RAREST_ROW = -320  # a logarithm. Each row is a question of its own, and must not underflow.


@dataclass(frozen=True)
class Discrete:
    """The variables are the layout's slots, by the same numbers."""

    layout: Layout
    budget: Budget
    nodes: Sequence[Node]
    cells: Mapping[int, Cells]
    offsets: Array  # by row: the logarithm of what the likelihoods were divided by

    @cached_property
    def evidence(self) -> Evidence:
        slots = self.layout.slots.all
        observed = {index: 0 for index, slot in enumerate(slots) if slot.likelihood}
        model = Model({node.name: node for node in self.nodes})
        return Evidence(model, observed | self.layout.observed, self.layout.weights)

    @cached_property
    def tables(self) -> Elimination:
        return Elimination(self.evidence.model, self.budget)

    @property
    def is_density(self) -> bool:
        """Whether P(evidence) is one. A value that is an atom has a probability of its own."""
        observed = self.layout.observed_values
        atoms = [self.cells[index].are_atoms(values).all() for index, values in observed.items()]
        return self.layout.has_density or not all(atoms)

    def box(self, index: int) -> Box:
        """The combinations of a slot's parents."""
        return self.layout.slots.box(index, self.cells)

    def with_kinds(self, kinds: Mapping[int, Kind]) -> Discrete:
        nodes = [replace(n, kind=kinds[i]) if i in kinds else n for i, n in enumerate(self.nodes)]
        return replace(self, nodes=nodes)

    def with_child(self, parents: Sequence[int], columns: Array) -> tuple[Discrete, int]:
        """With one more variable, whose states weigh its parents by these columns, and its slot."""
        if columns.shape[-1] == 1:  # the core would drop a variable of one state
            columns = columns.repeat(2, axis=-1)
        table = computed_table(columns)
        child = node_of(len(self.nodes), parents, columns.shape[-1], Tabular(table))
        return replace(self, nodes=[*self.nodes, child]), len(self.nodes)

    def joint(self, slots: Sequence[int] = (), logs: bool = False) -> Array:
        """log P(the slots' states, evidence), with an axis for the rows and one for each slot."""
        return self.each((), slots, logs)[0]

    def each(
        self, each: Sequence[int], slots: Sequence[int] = (), logs: bool = False
    ) -> tuple[Array, dict[int, Array]]:
        """The `joint`, and for each of some slots the same with a first axis for that slot.

        With `logs`, it is worked out in logarithms, so that even the rarest state has its digits.
        """
        axes, each = (ROW, *slots), list(dict.fromkeys(each))
        shape = self.tables.sizes(axes)
        joint, others = self.tables.log_joints(axes, each, self.evidence, logs)
        rarest = log_total(joint.reshape(shape[0], -1)).min() - log_scale(self.evidence)
        if not logs and shape[0] > 1 and rarest < _RAREST_ROW:
            return self.each(each, slots, logs=True)
        offsets = self.offsets.reshape(-1, *[1] * len(slots))
        found = {s: own.reshape(-1, *shape) + offsets for s, own in zip(each, others, strict=True)}
        return joint.reshape(shape) + offsets, found


def node_of(index: int, parents: Sequence[int], states: int, kind: Kind) -> Node:
    return Node(str(index), ("",) * states, tuple(map(str, parents)), kind)


def log_total(logs: Array) -> Array:
    """Over all axes but the first."""
    return log_sum(logs.reshape(len(logs), -1).T)
