"""A valid network as frozen data: its nodes as declared, and its variables by number.

A node is what a file declares. It stands for one variable, or for several if it is repeated.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

from bnet.errors import ModelError, Problem
from bnet.model.bins import Bins
from bnet.model.copies import ByCopy, CopyNames
from bnet.model.kinds.base import Kind, ParentStates
from bnet.model.names import Names
from bnet.model.ordering import dependency_order
from bnet.model.tables import Array, Table
from bnet.model.terms import Term
from bnet.support.text import quote

Item = TypeVar("Item")

_FEW = 20_000  # copies, up to which lists of them are worth their speed


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]  # node names
    kind: Kind
    repeat: int | None = None
    description: str = ""
    label: str = ""  # to show in place of the name
    state_labels: tuple[str, ...] = ()  # empty where a state has none
    bins: Bins | None = None  # of a numeric node
    line: int | None = None
    # A mistake that lies between the middles of the bins. It stops only the questions that meet it.
    fault: Problem | None = None
    limits: tuple[float, float] | None = None  # that a `value` is known to lie within, if truncated

    @property
    def title(self) -> str:
        shown = " ".join(self.label.split()) or self.name
        return f"{shown} × {self.repeat:,}" if self.repeat else shown

    @property
    def table(self) -> Table:
        """The full table, which some kinds must first spell out. A law has none."""
        return self.kind.table(quote(self.name))

    def with_parts(self, parts: Sequence[Table]) -> Node:
        return replace(self, kind=self.kind.with_parts(parts))

    @cached_property
    def titles(self) -> Sequence[str]:
        """Of its states, in a picture. A bin's label goes before its edges."""
        if not (self.bins and self.state_labels) or self.bins.named:
            return self.states
        pairs = zip(self.state_labels, self.states, strict=True)
        return [f"{label} ({name})" if label else name for label, name in pairs]

    @cached_property
    def state_names(self) -> Names:
        return self.bins or Names(self.states)


@dataclass(frozen=True, eq=False)
class Decision:
    name: str
    parents: tuple[str, ...]  # nodes that are not repeated
    options: tuple[str, ...]
    # Fractions: a row per option, and a column per combination of the parents' states.
    utility: Array | None
    description: str = ""
    payoffs: tuple[Term, ...] = ()  # by option, in its place, if they depend on a quantity
    fault: Problem | None = None


@dataclass(frozen=True)
class SavedQuery:
    """A question kept with the model, and what it should give."""

    name: str
    line: int | None
    targets: tuple[str, ...]
    evidence: Mapping[str, Any]
    likelihood: Mapping[str, Any]
    do: Mapping[str, Any]
    params: Mapping[str, str]  # in force for this question alone
    expect: Mapping[tuple[str, ...], str]  # expressions, by a state of each target
    tolerance: Fraction | None  # by default, the accuracy of the answer
    decision: str | None = None  # in place of targets; `expect` is then by option


@dataclass(frozen=True, eq=False)
class Model:
    nodes: Mapping[str, Node]
    name: str = ""
    description: str = ""
    params: Mapping[str, Fraction] = field(default_factory=dict)
    queries: tuple[SavedQuery, ...] = ()
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    document: object = None  # the YAML as typed, to rebuild with other params
    file: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)  # params, in place of the file's
    stored: bool = False  # whether that document opened only as one that bnet saved

    # For each node, the params that its definition uses.
    uses: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached."""
        return {name: self.__dict__[name] for name in self.__dataclass_fields__}

    @property
    def faults(self) -> list[Problem]:
        found = [node.fault for node in self.nodes.values()]
        return list(filter(None, found + [each.fault for each in self.decisions.values()]))

    def error(self, problem: Problem) -> ModelError:
        """For a mistake that a question meets, after the file has been read."""
        return ModelError(problem._replace(file=self.file))

    def mistake(self, node: Node, cause: str) -> ModelError:
        return self.error(Problem(cause, node.line, node.name))

    def parent_states(self, node: Node) -> ParentStates:
        return {name: self.nodes[name].states for name in node.parents}

    def row_labels(self, node: Node) -> list[list[str]]:
        return node.kind.row_labels(self.parent_states(node))

    @cached_property
    def quantities(self) -> frozenset[str]:
        """The nodes that are, or directly depend on, a quantity. The others are tables alone."""
        names = {name for name, node in self.nodes.items() if node.kind.law}
        for name in list(names):
            node = self.nodes[name]
            assert node.kind.law
            inputs = self.inputs(node)
            names.update(inputs[i] for i in node.kind.law.inputs if self.nodes[inputs[i]].bins)
        for decision in self.decisions.values():
            read = {
                i for term in decision.payoffs for i in term.inputs if i < len(decision.parents)
            }
            names.update(decision.parents[i] for i in read if self.nodes[decision.parents[i]].bins)
        return frozenset(names)

    @cached_property
    def depths(self) -> dict[str, int]:
        """Each node's place in an order with parents first."""
        order, _ = dependency_order({name: node.parents for name, node in self.nodes.items()})
        return {name: place for place, name in enumerate(order)}

    @cached_property
    def approximate(self) -> frozenset[str]:
        """The nodes that a question cannot involve without involving a quantity."""
        names = set(self.quantities)
        if any(node.limits for node in self.nodes.values()):
            return frozenset(self.nodes)
        for name in self.depths if names else ():
            if not names.isdisjoint(self.nodes[name].parents):
                names.add(name)
        return frozenset(names)

    def inputs(self, node: Node) -> list[str]:
        """The node that each parent of one of its variables belongs to."""
        spans = ((name, self.nodes[name].repeat) for name in node.parents)
        return [name for name, n in spans for _ in range(n if n and n != node.repeat else 1)]

    @cached_property
    def tallied(self) -> frozenset[str]:
        """The repeated leaves with no repeated parent. Only the counts of their findings matter."""
        parents = {name for node in self.nodes.values() for name in node.parents}
        return frozenset(
            name
            for name, node in self.nodes.items()
            if node.repeat
            and name not in parents
            and not any(self.nodes[parent].repeat for parent in node.parents)
        )

    def paired(self, node: Node) -> list[Node]:
        """The other repeated nodes whose copies are joined to this one's, one to one."""
        linked = [node]
        for each in linked if node.repeat else ():
            for other in self.repeated:
                joined = other.name in each.parents or each.name in other.parents
                if other.repeat == each.repeat and joined and other not in linked:
                    linked.append(other)
        return linked[1:]

    @cached_property
    def copies(self) -> dict[str, range]:
        """The numbers of each node's variables."""
        copies, start = {}, 0
        for name, node in self.nodes.items():
            copies[name] = range(start, start := start + (node.repeat or 1))
        return copies

    @cached_property
    def repeated(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.repeat]

    @cached_property
    def has_many_copies(self) -> bool:
        return sum([node.repeat or 0 for node in self.repeated]) > _FEW

    def _by_copy(self, make: Callable[[str, int], Item]) -> Sequence[Item]:
        if self.has_many_copies:
            return ByCopy(list(self.copies.items()), make)
        return [make(name, copy) for name, span in self.copies.items() for copy in range(len(span))]

    def _name(self, node: str, copy: int) -> str:
        return f"{node}_{copy + 1}" if self.nodes[node].repeat else node

    @cached_property
    def variables(self) -> Sequence[str]:
        return self._by_copy(self._name) if self.repeated else list(self.nodes)

    @cached_property
    def names(self) -> Names:
        """Every variable's name by its number, followed by those of the repeated nodes."""
        if not self.repeated:
            return Names(self.variables)
        repeated = [node.name for node in self.repeated]
        if not self.has_many_copies:
            return Names((*self.variables, *repeated))
        count = len(self.variables)
        ends = [(name, range(i, i + 1)) for i, name in enumerate(repeated, count)]
        spans = [*self.copies.items(), *(("\0" + name, span) for name, span in ends)]
        names = ByCopy(spans, lambda n, copy: self._name(n, copy) if n in self.nodes else n[1:])
        return CopyNames(names, self.copies, repeated)

    @cached_property
    def owners(self) -> Sequence[Node]:
        """The node that each variable belongs to."""
        if not self.repeated:
            return list(self.nodes.values())
        return self._by_copy(lambda name, _: self.nodes[name])

    @cached_property
    def parents(self) -> Sequence[tuple[int, ...]]:
        """The parents of each variable.

        Nodes of the same repeat are joined copy to copy. Any other parent gives all its copies.
        """
        if not self.repeated:
            number = self.names.exact.__getitem__
            return [tuple(map(number, node.parents)) for node in self.owners]
        nodes, copies = self.nodes, self.copies

        def parents(name: str, copy: int) -> tuple[int, ...]:
            found: list[int] = []
            for parent in nodes[name].parents:
                if nodes[parent].repeat == nodes[name].repeat:
                    found.append(copies[parent][copy])
                else:
                    found += copies[parent]
            return tuple(found)

        return self._by_copy(parents)
