"""A model as the engine sees it: a factor per variable, over numbered variables."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable
from functools import cached_property

from bnet.inference.numbers import Numbers
from bnet.inference.plan import Contractions
from bnet.inference.scopes import ROW, Scope, symbol, variable_of
from bnet.inference.standing import StandingOrder
from bnet.model.nodes import Model
from bnet.model.ordering import dependency_order
from bnet.model.tables import Array, Table


class Graph:
    """A variable with one state is in no scope, so any number of them can be parents.

    The hidden steps of a node, such as a wide gate, are helpers, numbered after the variables.
    """

    def __init__(self, model: Model) -> None:
        self.visible = len(model.variables)
        self.states = [len(node.states) for node in model.owners]
        self.tables: list[Table] = []
        self.helpers: dict[int, range] = {}
        self.weakest: dict[int, int] = {}  # the state of a variable that settles its helpers
        self.certain: list[int] = []  # the helpers that their parents decide, parents first
        families = list(model.parents)
        helper_tables: list[Table] = []
        for variable, node in enumerate(model.owners):
            *steps, own = node.kind.factors
            self.tables.append(own.table)
            if own.inputs is None:
                continue
            helpers = range(len(families), len(families) + len(steps))
            if node.kind.weakest is not None:
                self.helpers[variable], self.weakest[variable] = helpers, node.kind.weakest
            self.certain += [h for h, step in zip(helpers, steps, strict=True) if step.certain]
            known = [*families[variable], *helpers]
            families += [tuple([known[i] for i, _ in step.inputs or ()]) for step in steps]
            families[variable] = tuple([known[i] for i, _ in own.inputs])
            self.states += [step.table.values.shape[1] for step in steps]
            helper_tables += [step.table for step in steps]
        self.tables += helper_tables
        self.parents = [
            tuple([parent for parent in parents if self.states[parent] > 1]) for parents in families
        ]
        self.sizes = {symbol(variable): size for variable, size in enumerate(self.states)}
        self.contractions = Contractions(self.sizes)
        self.scopes = [
            self.scope((*parents, variable)) for variable, parents in enumerate(self.parents)
        ]
        self._with_rows: dict[int, Contractions] = {}
        self._arrays: dict[Numbers, _Arrays] = {}

    def scope(self, variables: Iterable[int]) -> Scope:
        return "".join([symbol(variable) for variable in variables if self.states[variable] > 1])

    def row_contractions(self, rows: int) -> Contractions:
        if rows not in self._with_rows:
            self._with_rows[rows] = Contractions({**self.sizes, ROW: rows})
        return self._with_rows[rows]

    def arrays(self, numbers: Numbers) -> dict[int, Array]:
        """Each variable's table, with an axis per variable of its scope."""
        if numbers not in self._arrays:
            self._arrays[numbers] = _Arrays(self, numbers)
        return self._arrays[numbers]

    @cached_property
    def standing(self) -> StandingOrder:
        return StandingOrder(self.scopes, self.sizes)

    @cached_property
    def parents_first(self) -> list[int]:
        return dependency_order(dict(enumerate(self.parents)))[0]

    @cached_property
    def axes(self) -> list[tuple[int, ...]]:
        """The scopes, by number."""
        return [tuple(map(variable_of, scope)) for scope in self.scopes]

    @cached_property
    def holders(self) -> list[list[int]]:
        """For each variable, those whose tables have an axis for it."""
        holders: list[list[int]] = [[] for _ in self.states]
        for holder, axes in enumerate(self.axes):
            for variable in axes:
                holders[variable].append(holder)
        return holders

    @cached_property
    def varied(self) -> tuple[int, ...]:
        """The model's variables that have more than one state."""
        return tuple([variable for variable in range(self.visible) if self.states[variable] > 1])

    @cached_property
    def inner(self) -> frozenset[int]:
        """The variables that have children."""
        return frozenset([parent for parents in self.parents for parent in parents])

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

    def needed(
        self, factors: dict[int, Scope], targets: Scope, altered: Collection[int]
    ) -> list[int]:
        """The factors that are joined to a target, or to a factor that could be zero.

        The rest only scale the answer, and cannot make the evidence impossible. Evidence
        may have put zeros in the tables that it `altered`.
        """
        holders: dict[str, list[int]] = {}
        for variable, scope in factors.items():
            for name in scope:
                holders.setdefault(name, []).append(variable)
        found = [v for v in factors if v in altered or not self.positive[v]]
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
            self.shared[table] = self.numbers.of_table(table).reshape(shape)
        self[variable] = self.shared[table]
        return self[variable]
