"""A model as a factor graph: a table for each variable, over numbered variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bnet.model.model import Model
from bnet.model.ordering import dependency_order
from bnet.model.tables import Table
from bnet.support.caching import cached_property

Family = tuple[Sequence[int], Table]  # a variable's parents and its table
Changes = Mapping[int, Family]


class FactorGraph:
    """A table and parents for each variable, which is all that the core needs of a network.

    A node whose full table would be large, such as a noisy-MAX or a wide gate, enters as a chain of
    small factors. The hidden variables of that chain are its helpers, numbered after the model's.
    """

    def __init__(self, model: Model) -> None:
        self.states = [len(node.states) for node in model.node_of]
        self.tables = [node.kind.own_table for node in model.node_of]
        self.parents = list(model.parents)
        self.helpers: dict[int, range] = {}
        self.weakest: dict[int, int] = {}  # the state of a variable that settles its helpers
        self.certain: list[int] = []  # the helpers that their parents decide, parents first
        parents = self.parents
        for variable in [v for v, node in enumerate(model.node_of) if node.kind.may_have_helpers]:
            node = model.node_of[variable]
            *steps, own = node.kind.factors
            if own.inputs is None:
                continue
            helpers = range(len(parents), len(parents) + len(steps))
            if node.kind.weakest is not None:
                self.helpers[variable], self.weakest[variable] = helpers, node.kind.weakest
            self.certain += [h for h, step in zip(helpers, steps, strict=True) if step.certain]
            known = [*parents[variable], *helpers]
            parents += [tuple([known[i] for i, _ in step.inputs or ()]) for step in steps]
            parents[variable] = tuple([known[i] for i, _ in own.inputs])
            self.states += [step.table.values.shape[1] for step in steps]
            self.tables += [step.table for step in steps]
        if 1 in self.states:  # nothing can depend on a variable of one state
            self.parents = [tuple([p for p in own if self.states[p] > 1]) for own in parents]

    @classmethod
    def of_tables(cls, families: Sequence[Family]) -> FactorGraph:
        """Make a graph with no model behind it, from each variable's parents and table."""
        graph = object.__new__(cls)
        graph.helpers, graph.weakest, graph.certain = {}, {}, []
        graph.tables = [table for _, table in families]
        states = graph.states = [table.values.shape[1] for table in graph.tables]
        graph.parents = [tuple([p for p in own if states[p] > 1]) for own, _ in families]
        return graph

    def with_tables(self, changes: Changes) -> FactorGraph:
        """Return a copy with some families replaced. New variables follow the last, in order."""
        other = object.__new__(FactorGraph)
        other.helpers, other.weakest, other.certain = self.helpers, self.weakest, self.certain
        other.states, other.tables, other.parents = self.states[:], self.tables[:], self.parents[:]
        for variable, (parents, table) in changes.items():
            place = slice(variable, variable + 1)  # which appends, if the variable is new
            other.states[place], other.tables[place] = [table.values.shape[1]], [table]
            other.parents[place] = [tuple([p for p in parents if other.states[p] > 1])]
        return other

    def axes(self, variable: int) -> list[int]:
        """Return the variables of a variable's table. One with a single state has no axis."""
        parents = self.parents[variable]
        return [*parents, variable] if self.states[variable] > 1 else list(parents)

    @cached_property
    def parents_first(self) -> list[int]:
        return dependency_order(dict(enumerate(self.parents)))[0]
