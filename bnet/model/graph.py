"""The one view of a model's links, for ancestors, descendants, relevance and d-separation."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from bnet.model.ordering import reachable
from bnet.support.caching import cached_property

Vertex = TypeVar("Vertex", bound=Hashable)


class Graph(Generic[Vertex]):
    """A directed graph over a model's node names, or over the numbers of its variables.

    It asks for a vertex's parents only when it needs them, so a view of a million copies is free.
    """

    def __init__(
        self, vertices: Iterable[Vertex], parents: Callable[[Vertex], Sequence[Vertex]]
    ) -> None:
        self._vertices, self.parents = vertices, parents

    @cached_property
    def _children(self) -> dict[Vertex, list[Vertex]]:
        found: dict[Vertex, list[Vertex]] = {}
        for vertex in self._vertices:
            for parent in dict.fromkeys(self.parents(vertex)):
                found.setdefault(parent, []).append(vertex)
        return found

    def children(self, vertex: Vertex) -> Sequence[Vertex]:
        return self._children.get(vertex, ())

    def ancestors(self, vertices: Iterable[Vertex]) -> dict[Vertex, None]:
        """Return these vertices and all their ancestors, nearest first."""
        return reachable(vertices, self.parents)

    def descendants(self, vertices: Iterable[Vertex]) -> dict[Vertex, None]:
        """Return these vertices and all their descendants, nearest first."""
        return reachable(vertices, self.children)

    def with_parents(self, changes: Mapping[Vertex, Sequence[Vertex]]) -> Graph[Vertex]:
        """Return a view in which some vertices have other parents, or none, as under `do`."""
        return _Rewired(self, changes) if changes else self

    def d_connected(
        self, starts: Iterable[Vertex], known: Container[Vertex], hinted: Container[Vertex] = ()
    ) -> set[Vertex]:
        """Return the vertices that an active trail reaches from `starts` (Shachter, 1998).

        This is the Bayes-ball algorithm. A `known` vertex can be reached, but blocks every trail
        except one on which it is a collider. A `hinted` vertex has evidence that leaves its value
        open, such as a likelihood, so it opens a collider and blocks nothing.
        """
        pending = [(vertex, True) for vertex in starts]  # with whether it is entered from a child
        visited = set[tuple[Vertex, bool]]()
        while pending:
            if (visit := pending.pop()) in visited:
                continue
            visited.add(visit)
            vertex, from_child = visit
            is_known = vertex in known
            if not is_known:
                pending += [(child, False) for child in self.children(vertex)]
            passes_up = not is_known if from_child else is_known or vertex in hinted
            if passes_up:
                pending += [(parent, True) for parent in self.parents(vertex)]
        return {vertex for vertex, _ in visited}


class _Rewired(Graph[Vertex]):
    """A graph with a few changes, which shares the children that its base has worked out."""

    def __init__(self, base: Graph[Vertex], changes: Mapping[Vertex, Sequence[Vertex]]) -> None:
        super().__init__(changes, lambda v: changes[v] if v in changes else base.parents(v))
        self._base, self._changes = base, changes

    def children(self, vertex: Vertex) -> Sequence[Vertex]:
        kept = [child for child in self._base.children(vertex) if child not in self._changes]
        return [*kept, *super().children(vertex)]
