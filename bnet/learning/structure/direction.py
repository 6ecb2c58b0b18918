"""Which way links point: where the data or the constraints settle it, and where they do not."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Edge
from bnet.model.causal.directions import implied, parents_of
from bnet.model.ordering import reachable


def _edges(parents: Mapping[int, set[int]]) -> list[Edge]:
    return sorted((parent, child) for child, own in parents.items() for parent in own)


def compelled(
    edges: Collection[Edge], known: Iterable[Edge], constraints: Constraints
) -> set[Edge]:
    """Return the directions that follow from the constraints and `known` ones."""
    both = [each for edge in edges for each in (edge, edge[::-1])]
    forced = {e for e in both if e in constraints.required or not constraints.allowed[e[::-1]]}
    return implied(edges, forced | {(a, b) for a, b in known if (b, a) not in forced})


def by_rank(edges: Iterable[Edge], ranks: Sequence[Any], constraints: Constraints) -> set[Edge]:
    """Return an equivalent graph, with its links turned to run from lower ranks where they can.

    Turning a link changes nothing if its ends have the same other parents (Chickering, 1995).
    """
    parents, turned = parents_of(edges), True
    while turned:
        turned = False
        for a, b in _edges(parents):
            free = constraints.allowed[b, a] and (a, b) not in constraints.required
            if free and ranks[b] < ranks[a] and parents[b] == parents[a] | {a}:
                parents[b].remove(a)
                parents[a].add(b)
                turned = True
    return set(_edges(parents))


def acyclic(edges: Collection[Edge], known: Iterable[Edge], constraints: Constraints) -> set[Edge]:
    """Give each link a direction, with no cycle, and with no new collider if that is possible.

    Tests can contradict each other. A link that would close a cycle is turned round, and one that
    the constraints allow neither way is left out.
    """
    allowed = constraints.allowed
    edges = [(a, b) for a, b in edges if allowed[a, b] or allowed[b, a]]
    directed = compelled(edges, set(known).intersection(edges), constraints)
    for a, b in sorted(map(sorted, edges)):
        if directed.isdisjoint([(a, b), (b, a)]):
            directed = compelled(edges, {*directed, (a, b)}, constraints)
    parents = parents_of(constraints.required)
    # Links that may not be turned round go in first.
    for edge in sorted(directed - constraints.required, key=lambda e: (allowed[e[::-1]], e)):
        for parent, child in (edge, edge[::-1]):
            if allowed[parent, child] and child not in reachable([parent], parents.__getitem__):
                parents[child].add(parent)
                break
    return set(_edges(parents))
