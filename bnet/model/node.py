"""A valid node as frozen data. It stands for one variable, or for several if it is repeated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bnet.expressions.terms import number
from bnet.model.domains.bins import Bins
from bnet.model.domains.domain import CATEGORICAL, Domain
from bnet.model.kinds.base import Kind
from bnet.model.kinds.table import UniformDensity, UniformTable
from bnet.model.names import Names
from bnet.model.problems import Doubt
from bnet.model.tables import Table
from bnet.support.caching import cached_property
from bnet.support.text import quote


@dataclass(frozen=True, eq=False)
class Node:
    """One node of a model. The states of a numeric node are its bins."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]  # node names
    kind: Kind
    repeat: int | None = None
    description: str = ""
    label: str = ""  # to show in place of the name
    state_labels: tuple[str, ...] = ()  # empty where a state has none
    bins: Bins | None = None  # the intervals in which a numeric node is reported
    line: int | None = None  # in its file
    doubts: tuple[Doubt, ...] = ()
    limits: tuple[float, float] | None = None  # the range that a `value` is truncated to, if any
    state_numbers: tuple[float, ...] = ()  # a number for each state, in Netica's case files
    latent: bool = False  # whether it cannot be measured, or had no column when it was fitted
    placeholder: bool = False  # whether its numbers only stand in until someone gives real ones

    @property
    def sources(self) -> tuple[str, ...]:
        """Its parents, and then the nodes whose previous step it depends on."""
        return self.parents + self.kind.previous

    @cached_property
    def domain(self) -> Domain:
        """The values that it can take. Its `bins` only say how a number is reported."""
        return self.bins.domain if self.bins else CATEGORICAL

    @property
    def observed_as_density(self) -> bool:
        """Whether an observed number counts by its density.

        A continuous domain is not enough for that: under a table, a number counts as its whole bin.
        """
        by_law = self.kind.law is not None or isinstance(self.kind, UniformDensity)
        return by_law and self.domain.is_continuous

    @property
    def has_numbers(self) -> bool:
        """Whether its distribution is one of numbers, and not only of states or bins."""
        return bool(self.bins and (self.kind.law or isinstance(self.kind, UniformTable)))

    @cached_property
    def at_first(self) -> Node:
        """The node as its first copy has it, which in a chain has no previous step."""
        return replace(self, kind=self.kind.at_first) if self.kind.previous else self

    def at(self, copy: int) -> Node:
        """Return the node as one of its copies has it. They count from 0, and the last is -1."""
        node = self if copy else self.at_first
        if not (node.kind.reads_index and node.repeat):
            return node
        from bnet.model.kinds.law import INDEX  # tables alone start sooner without

        return node.with_numbers({INDEX: copy % node.repeat + 1})

    def with_numbers(self, numbers: Mapping[int, float]) -> Node:
        """Return the node with numbers in place of some inputs of its law."""
        assert self.kind.law
        terms = {position: number(value) for position, value in numbers.items()}
        return replace(self, kind=self.kind.law.substitute(terms))

    @property
    def title(self) -> str:
        """Its heading in a picture."""
        shown = " ".join(self.label.split()) or self.name
        return f"{shown} × {self.repeat:,}" if self.repeat else shown

    @property
    def table(self) -> Table:
        """The full table, which some kinds must first spell out. A law has none."""
        return self.kind.table(quote(self.name))

    def with_parts(self, parts: Sequence[Table]) -> Node:
        """Return the node with other tables for its kind's parameters."""
        return replace(self, kind=self.kind.with_parts(parts))

    @cached_property
    def titles(self) -> Sequence[str]:
        """The captions of its states in a picture. A bin's label goes before its edges."""
        if not (self.bins and self.state_labels) or self.bins.named:
            return self.states
        pairs = zip(self.state_labels, self.states, strict=True)
        return [f"{label} ({name})" if label else name for label, name in pairs]

    @cached_property
    def state_names(self) -> Names:
        """Finds the state that a user's value means."""
        return self.bins or Names(self.states)
