"""A valid network as frozen data: its nodes as declared, and its variables by number."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeVar

from bnet.errors import ModelError, Problem
from bnet.model.copies import ByCopy, CopyNames
from bnet.model.decisions import Decision, Utility
from bnet.model.graph import Graph
from bnet.model.kinds.base import ParentStates
from bnet.model.kinds.chain import earlier
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.ordering import dependency_order, reachable
from bnet.model.source import Source
from bnet.model.training import Training
from bnet.support.caching import cached_property

Item = TypeVar("Item")

_FEW = 20_000  # copies, up to which lists of them are worth their speed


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
    nodes: Mapping[str, Node]  # with those of the decisions last
    name: str = ""
    description: str = ""
    params: Mapping[str, Fraction] = field(default_factory=dict)
    queries: tuple[SavedQuery, ...] = ()
    decisions: Mapping[str, Decision] = field(default_factory=dict)  # in the order of making
    utilities: tuple[Utility, ...] = ()
    source: Source = field(default_factory=Source)
    training: Training = field(default_factory=Training)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached."""
        return {name: self.__dict__[name] for name in self.__dataclass_fields__}

    @cached_property
    def doubts(self) -> list[Problem]:
        """All that keeps a file of format 1 from being one of format 2."""
        marks = [doubt for node in self.nodes.values() for doubt in node.doubts]
        marks += [doubt for utility in self.utilities for doubt in utility.doubts]
        return [doubt.problem for doubt in (*marks, *self.source.other_doubts)]

    @property
    def is_marked(self) -> bool:
        """Whether a node or payoff is in doubt, and not only a saved query or an unused param."""
        return len(self.doubts) > len(self.source.other_doubts)

    def check_settled(self) -> None:
        """For a job that makes a new file or network, in which nothing may be in doubt."""
        if self.doubts:
            raise self.error(*self.doubts)

    def error(self, *problems: Problem) -> ModelError:
        """For mistakes that a question meets, after the file has been read."""
        return ModelError(*(problem._replace(file=self.source.file) for problem in problems))

    def mistake(self, node: Node, cause: str) -> ModelError:
        return self.error(Problem(cause, node.line, node.name))

    def parent_states(self, node: Node) -> ParentStates:
        before = {earlier(name): self.nodes[name].states for name in node.kind.previous}
        return {name: self.nodes[name].states for name in node.parents} | before

    def row_labels(self, node: Node) -> list[list[str]]:
        return node.kind.row_labels(self.parent_states(node))

    def count_labels(self, name: str) -> list[str]:
        """For each row of a node's counts, which has the rows of all its parts end to end."""
        return [label for part in self.row_labels(self.nodes[name]) for label in part]

    @cached_property
    def quantities(self) -> frozenset[str]:
        """The nodes that are, or directly depend on, a quantity. The others are tables alone."""
        names = {name for name, node in self.nodes.items() if node.kind.law}
        for name in list(names):
            node = self.nodes[name]
            assert node.kind.law
            inputs = self.inputs(node)
            names.update(inputs[i] for i in node.kind.law.inputs if self.nodes[inputs[i]].bins)
        for utility in self.utilities:
            read = {i for term in utility.terms for i in term.inputs if i < len(utility.parents)}
            names.update(utility.parents[i] for i in read if self.nodes[utility.parents[i]].bins)
        return frozenset(names)

    @cached_property
    def depths(self) -> dict[str, int]:
        """Each node's place in an order with parents first."""
        order, _ = dependency_order({name: node.parents for name, node in self.nodes.items()})
        return {name: place for place, name in enumerate(order)}

    @cached_property
    def graph(self) -> Graph[str]:
        """The links between nodes, with those from one step of a chain to the next."""
        nodes = self.nodes
        return Graph(nodes, lambda name: nodes[name].sources)

    @cached_property
    def variable_graph(self) -> Graph[int]:
        """The links between variables, by number."""
        return Graph(range(len(self.variables)), self.parents.__getitem__)

    @cached_property
    def parents_first(self) -> Callable[[int], Any]:
        """A key that sorts variables after their parents."""
        if not self.chained:
            return lambda variable: (self.depths[self.owners[variable].name], variable)
        order, _ = dependency_order(dict(enumerate(self.parents)))
        return {variable: place for place, variable in enumerate(order)}.__getitem__

    @cached_property
    def approximate(self) -> frozenset[str]:
        """The nodes that a question cannot involve without involving a quantity."""
        if any(node.limits for node in self.nodes.values()):
            return frozenset(self.nodes)
        return frozenset(self.graph.descendants(self.quantities))

    @cached_property
    def governing(self) -> list[str]:
        """The decisions on which a node depends."""
        return [name for name in self.decisions if self.graph.children(name)]

    @property
    def is_diagram(self) -> bool:
        """Whether any decision is a node's parent, or knows something."""
        return bool(self.governing) or any(each.knows for each in self.decisions.values())

    @cached_property
    def listed(self) -> range:
        """The variables to report: decisions too, unless all are plain tables beside nodes."""
        chance = len(self.variables) - len(self.decisions)
        return range(len(self.variables) if self.is_diagram or not chance else chance)

    @cached_property
    def separate(self) -> bool:
        """Whether the decisions are plain payoff tables, each a question of its own."""
        shared = (not u.decision or self.decisions.keys() & u.parents for u in self.utilities)
        return not (self.is_diagram or any(shared))

    def with_source(self, **changes: Any) -> Model:
        """Return the model with some fields of its `source` replaced."""
        return replace(self, source=replace(self.source, **changes))

    def with_training(self, **changes: Any) -> Model:
        """Return the model with some fields of its `training` replaced."""
        return replace(self, training=replace(self.training, **changes))

    def without_decisions(self) -> Model:
        """Of a model in which none is `governing`."""
        nodes = {name: node for name, node in self.nodes.items() if name not in self.decisions}
        return replace(self, nodes=nodes, decisions={}, utilities=()) if self.decisions else self

    def inputs(self, node: Node) -> list[str]:
        """The node that each parent of one of its variables belongs to."""
        spans = ((name, self.nodes[name].repeat) for name in node.parents)
        return [name for name, n in spans for _ in range(n if n and n != node.repeat else 1)]

    @cached_property
    def tallied(self) -> frozenset[str]:
        """The repeated leaves with no repeated parent. Only the counts of their findings matter."""
        return frozenset(
            node.name
            for node in self.repeated
            if not self.graph.children(node.name)
            and not any(self.nodes[source].repeat for source in node.sources)
        )

    def paired(self, node: Node) -> list[Node]:
        """The other repeated nodes whose copies are joined to this one's, one to one."""

        def joined(name: str) -> list[str]:
            others = (*self.nodes[name].sources, *self.graph.children(name))
            return [other for other in others if self.nodes[other].repeat == node.repeat]

        linked = reachable([node.name] if node.repeat else [], joined)
        return [self.nodes[name] for name in list(linked)[1:]]

    @cached_property
    def chained(self) -> frozenset[str]:
        """The repeated nodes whose copies are steps in time, and so are not interchangeable."""
        found: set[str] = set()
        for node in self.repeated:
            if node.kind.previous and node.name not in found:
                found.update(each.name for each in (node, *self.paired(node)))
        return frozenset(found)

    def with_repeat(self, names: Iterable[str], repeat: int) -> Model:
        """With another number of copies of some nodes, which no node may gather."""
        changed = {name: replace(self.nodes[name], repeat=repeat) for name in names}
        return replace(self, nodes={**self.nodes, **changed})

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
        """The node that each variable belongs to, with that variable's own kind."""
        if not self.repeated:
            return list(self.nodes.values())
        nodes = self.nodes
        return self._by_copy(lambda name, copy: nodes[name] if copy else nodes[name].at_first)

    @cached_property
    def parents(self) -> Sequence[tuple[int, ...]]:
        """The parents of each variable.

        Nodes of the same repeat are joined copy to copy. Any other parent gives all its copies.
        The `previous` ones come last.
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
            if copy:
                found += [copies[parent][copy - 1] for parent in nodes[name].kind.previous]
            return tuple(found)

        return self._by_copy(parents)
