"""A model as the engine sees it: a factor per variable, over numbered variables."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable
from functools import cached_property

from bnet.inference.kernels import Numbers
from bnet.inference.order import default_order
from bnet.inference.scopes import Scope, symbol, variable_of
from bnet.model.nodes import Model
from bnet.model.tables import Array, Table


class Graph:
    """A variable with one state is in no scope, so any number of them can be parents."""

    def __init__(self, model: Model) -> None:
        self.tables = [node.table for node in model.owners]
        self.states = [len(node.states) for node in model.owners]
        self.parents = [
            tuple([parent for parent in parents if self.states[parent] > 1])
            for parents in model.parents
        ]
        self.sizes = {symbol(variable): size for variable, size in enumerate(self.states)}
        self.scopes = [
            self.scope((*parents, variable)) for variable, parents in enumerate(self.parents)
        ]
        self._arrays: dict[Numbers, _Arrays] = {}

    def scope(self, variables: Iterable[int]) -> Scope:
        return "".join([symbol(variable) for variable in variables if self.states[variable] > 1])

    def arrays(self, numbers: Numbers) -> dict[int, Array]:
        """Each variable's table, with an axis per variable of its scope."""
        if numbers not in self._arrays:
            self._arrays[numbers] = _Arrays(self, numbers)
        return self._arrays[numbers]

    @cached_property
    def rank(self) -> dict[str, int]:
        """An elimination order for the whole network, which serves most queries as it is."""
        return {name: rank for rank, name in enumerate(default_order(self.scopes, self.sizes))}

    @cached_property
    def positive(self) -> list[bool]:
        """Whether each variable's table is free of zeros."""
        known = {table: bool(table.values.all()) for table in set(self.tables)}
        return [known[table] for table in self.tables]

    def ancestors(self, variables: Iterable[int], cut: Container[int] = ()) -> list[int]:
        """The variables and their ancestors, without going above those that are cut."""
        seen = set(variables)
        found = list(seen)
        for variable in found:
            if variable not in cut:
                for parent in self.parents[variable]:
                    if parent not in seen:
                        seen.add(parent)
                        found.append(parent)
        return sorted(found)

    def needed(self, factors: dict[int, Scope], targets: Scope, cut: Collection[int]) -> list[int]:
        """The factors that are joined to a target, or to a factor that could be zero.

        The rest only scale the answer, and cannot make the evidence impossible.
        """
        holders: dict[str, list[int]] = {}
        for variable, scope in factors.items():
            for name in scope:
                holders.setdefault(name, []).append(variable)
        found = [v for v in factors if v in cut or not self.positive[v]]
        found.extend(variable_of(name) for name in targets)
        seen = set(found)
        for variable in found:
            for name in factors[variable]:
                for other in holders.pop(name, ()):
                    if other not in seen:
                        seen.add(other)
                        found.append(other)
        return sorted(seen)


class _Arrays(dict[int, Array]):
    """Tables in one number system, converted when first used. Copies of a node share theirs."""

    def __init__(self, graph: Graph, numbers: Numbers) -> None:
        self.graph, self.numbers = graph, numbers
        self.shared: dict[Table, Array] = {}

    def __missing__(self, variable: int) -> Array:
        table = self.graph.tables[variable]
        if table not in self.shared:
            shape = [self.graph.sizes[name] for name in self.graph.scopes[variable]]
            values = table.exact() if self.numbers.exact else table.values
            self.shared[table] = self.numbers.convert(values).reshape(shape)
        self[variable] = self.shared[table]
        return self[variable]
