"""A user's graph as the causal functions need it: its variables, their links, and the latent."""

from __future__ import annotations

from collections.abc import Iterable

from bnet.errors import QueryError
from bnet.learning.structure_argument import (
    StructureLike,
    is_links,
    nodes_from_links,
    read_structure,
)
from bnet.model.causal.guard import describe_arrow, past_open_arrows
from bnet.model.causal.identification import LatentGraph
from bnet.model.copies import check_listed
from bnet.model.decisions import information_sets
from bnet.model.graph import Graph
from bnet.model.names import Names
from bnet.model.ordering import dependency_order
from bnet.network import VariableNames
from bnet.spec.structure import Structure
from bnet.support.arguments import as_several
from bnet.support.caching import cached_property
from bnet.support.text import quote

GraphLike = StructureLike | Structure


class CausalGraph:
    """A graph whose variables are known by number. Those that are `hidden` count as latent."""

    def __init__(self, source: GraphLike, hidden: VariableNames = ()) -> None:
        # Building a model would take longer than most questions, and links alone need none.
        nodes = nodes_from_links(source) if is_links(source) else {}
        self._source = {"nodes": nodes} if is_links(source) else source
        parents = {name: node.get("parents", ()) for name, node in nodes.items()}
        _, cycles = dependency_order(parents)
        if nodes and not cycles:
            self._model = None
            latent = [name for name, node in nodes.items() if "latent" in node]
        else:  # building it reports any cycle
            self._model = model = self.structure.linked
            check_listed(len(model.variables))
            if truncated := [name for name, node in model.nodes.items() if node.limits]:
                cause = "which selects cases, and a causal graph cannot allow for that"
                raise QueryError(f"{quote(truncated[0])} has 'outside: drop', {cause}")
            each = zip(model.variables, model.parents, strict=True)
            parents = {name: [model.variables[p] for p in own] for name, own in each}
            parents |= information_sets(model.decisions)
            latent = [model.variables[variable] for variable in model.latent]
        self.names = list(parents)
        self._lookup = Names(self.names)
        numbered = [[self._lookup.exact[name] for name in own] for own in parents.values()]
        self.links = Graph(range(len(numbered)), numbered.__getitem__)
        self.latent = {self.find(name) for name in (*latent, *as_several(hidden))}

    @cached_property
    def structure(self) -> Structure:
        return read_structure(self._source)

    @property
    def with_latent(self) -> LatentGraph:
        return LatentGraph(self.links, self.latent)

    def find(self, name: object) -> int:
        return self._lookup.find(name, "variable")

    def named(self, variables: Iterable[int]) -> list[str]:
        """Return the names of some variables, in the graph's order."""
        return [self.names[variable] for variable in sorted(variables)]

    def parents_first(self, variables: Iterable[int]) -> list[int]:
        """Return some variables in an order in which none comes before an ancestor."""
        wanted = set(variables)
        above = self.links.ancestors(sorted(wanted))
        order, _ = dependency_order({each: self.links.parents(each) for each in above})
        return [variable for variable in order if variable in wanted]

    def ends(self, cause: str, outcome: str) -> tuple[int, int]:
        """Return the numbers of a cause and an outcome, unless the graph cannot speak of them."""
        start, end = self.find(cause), self.find(outcome)
        if start == end:
            raise QueryError(f"{quote(cause)} is both the cause and the outcome: name two nodes")
        if latent := self.named(self.latent & {start, end}):
            raise QueryError(f"{quote(latent[0])} is latent or has no column, so data cannot tell")
        if self._model and end in (reached := past_open_arrows(self._model, start, [start])):
            raise QueryError(describe_arrow(self._model, start, reached[end]))
        return start, end
