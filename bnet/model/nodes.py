"""A valid network as frozen data: its nodes as declared, and its variables by number.

A node is what a file declares. It stands for one variable, or for several if it is repeated.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from bnet.model.bins import Bins
from bnet.model.names import Names
from bnet.model.noisy import NoisyMax
from bnet.model.tables import Array, Table
from bnet.text import quote


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]  # node names
    distribution: Table | NoisyMax
    repeat: int | None = None
    description: str = ""
    label: str = ""  # to show in place of the name
    state_labels: tuple[str, ...] = ()  # empty where a state has none
    bins: Bins | None = None  # of a numeric node

    @property
    def title(self) -> str:
        shown = " ".join(self.label.split()) or self.name
        return f"{shown} × {self.repeat:,}" if self.repeat else shown

    @property
    def table(self) -> Table:
        """The full table, which a noisy-MAX node must first spell out."""
        if isinstance(self.distribution, NoisyMax):
            return self.distribution.expand(quote(self.name))
        return self.distribution

    @property
    def parts(self) -> list[Table]:
        """The tables whose entries can be changed: its one, or its leak and each cause's."""
        given = self.distribution
        return [given] if isinstance(given, Table) else [given.leak, *given.causes]

    def with_parts(self, parts: Sequence[Table]) -> Node:
        given = self.distribution
        if isinstance(given, Table):
            return replace(self, distribution=parts[0])
        return replace(self, distribution=replace(given, leak=parts[0], causes=tuple(parts[1:])))

    @cached_property
    def state_names(self) -> Names:
        return self.bins or Names(self.states)


def variable_names(name: str, repeat: int | None) -> list[str]:
    return [name] if repeat is None else [f"{name}_{copy}" for copy in range(1, repeat + 1)]


@dataclass(frozen=True, eq=False)
class Decision:
    name: str
    parents: tuple[str, ...]  # nodes that are not repeated
    options: tuple[str, ...]
    utility: Array  # fractions: a row per option, a column per combination of the parents' states
    description: str = ""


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
    tolerance: Fraction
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

    def row_labels(self, node: Node) -> list[list[str]]:
        """What each row of each of a node's parts is for."""
        given = [[f"{name}={state}" for state in self.nodes[name].states] for name in node.parents]
        if isinstance(node.distribution, Table):
            return [list(map(", ".join, itertools.product(*given)))]
        return [["leak"], *given]

    @cached_property
    def copies(self) -> dict[str, range]:
        """The numbers of each node's variables."""
        copies, start = {}, 0
        for name, node in self.nodes.items():
            copies[name] = range(start, start := start + (node.repeat or 1))
        return copies

    @cached_property
    def variables(self) -> tuple[str, ...]:
        nodes = self.nodes.values()
        return tuple(name for node in nodes for name in variable_names(node.name, node.repeat))

    @cached_property
    def names(self) -> Names:
        """Every variable's name by its number, followed by those of the repeated nodes."""
        repeated = (node.name for node in self.nodes.values() if node.repeat)
        return Names((*self.variables, *repeated))

    @cached_property
    def owners(self) -> list[Node]:
        """The node that each variable belongs to."""
        return [node for node in self.nodes.values() for _ in range(node.repeat or 1)]

    @cached_property
    def parents(self) -> list[tuple[int, ...]]:
        """The parents of each variable. Repeated nodes are joined copy to copy."""
        result: list[tuple[int, ...]] = []
        for node in self.nodes.values():
            spans = [self.copies[parent] for parent in node.parents]
            result.extend(
                tuple([span[copy % len(span)] for span in spans])
                for copy in range(node.repeat or 1)
            )
        return result
