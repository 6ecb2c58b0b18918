"""A layout on one set of cells: a network of tables, and the joint distributions that it gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnet.inference.budget import Budget
from bnet.inference.engine import SAFE_ENTRY, Engine, log_scale
from bnet.inference.numbers import LOGS, log_sum
from bnet.inference.quantities.layout import Layout
from bnet.inference.quantities.slots import ROW
from bnet.inference.run import Inputs
from bnet.model.cells import Cells
from bnet.model.evidence import Evidence
from bnet.model.kinds.base import Kind
from bnet.model.kinds.table import Tabular
from bnet.model.nodes import Model, Node
from bnet.model.tables import Array, computed_table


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
    def engine(self) -> Engine:
        return Engine(self.evidence.model, self.budget)

    @cached_property
    def inputs(self) -> Inputs:
        return self.engine.inputs(self.evidence)

    def with_kinds(self, kinds: Mapping[int, Kind]) -> Discrete:
        nodes = [replace(n, kind=kinds[i]) if i in kinds else n for i, n in enumerate(self.nodes)]
        return replace(self, nodes=nodes)

    def with_child(self, parents: Sequence[int], columns: Array) -> tuple[Discrete, int]:
        """With one more variable, whose states weigh its parents by these columns, and its slot."""
        if columns.shape[-1] == 1:  # the engine would drop a variable of one state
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
        engine, inputs, sizes = self.engine, self.inputs, self.engine.graph.states
        axes = (ROW, *slots)
        shape = [sizes[axis] for axis in axes]
        offsets = (self.offsets + log_scale(self.evidence)).reshape(-1, *[1] * len(slots))
        free = engine.free([slot for slot in dict.fromkeys(each) if slot not in axes], inputs)
        whole = engine.question(inputs, joint=engine.free(axes, inputs), each=free, scaled=False)
        found: dict[int, Array] = {}
        for question in engine.split(whole) if free else [whole]:
            arrays, numbers = engine.solve(question, inputs, logs=logs)
            if (
                numbers is not LOGS
                and np.reshape(arrays[0], (shape[0], -1)).sum(1).min() < SAFE_ENTRY**0.5
            ):
                arrays, numbers = engine.solve(question, inputs, logs=True)
            joint, *others = (a if numbers is LOGS else LOGS.convert(a) for a in arrays)
            joint = np.reshape(joint, shape) + offsets
            for slot, array in zip(question.each, others, strict=True):
                found[slot] = array.reshape(-1, *shape) + offsets
        for slot in set(each).difference(free):
            states = np.arange(sizes[slot]).reshape(-1, *[1] * len(shape))
            own = (
                np.indices(shape, sparse=True)[axes.index(slot)]
                if slot in axes
                else inputs.states.get(slot, 0)
            )
            found[slot] = np.where(states == own, joint, -np.inf)
        return joint, found


def node_of(index: int, parents: Sequence[int], states: int, kind: Kind) -> Node:
    return Node(str(index), ("",) * states, tuple(map(str, parents)), kind)


def log_total(logs: Array) -> Array:
    """Over all axes but the first."""
    return log_sum(logs.reshape(len(logs), -1).T)
