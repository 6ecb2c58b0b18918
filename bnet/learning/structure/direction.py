"""Which way links point: where the data or the constraints settle it, and where they do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Edge
from bnet.model.ordering import reachable


def _ends(edges: Iterable[Edge]) -> defaultdict[int, set[int]]:
    """The parents of each child."""
    found = defaultdict(set)
    for parent, child in edges:
        found[child].add(parent)
    return found


def _edges(parents: Mapping[int, set[int]]) -> list[Edge]:
    return sorted((parent, child) for child, own in parents.items() for parent in own)


def _neighbours(edges: Iterable[Edge]) -> defaultdict[int, set[int]]:
    return _ends(each for edge in edges for each in (edge, edge[::-1]))


def colliders(edges: Collection[Edge]) -> set[Edge]:
    """The links that meet another head to head, where their two parents are not linked."""
    parents, near = _ends(edges), _neighbours(edges)
    return {(a, b) for a, b in edges if parents[b] - near[a] - {a}}


def compelled(edges: Collection[Edge], known: Iterable[Edge], rules: Constraints) -> set[Edge]:
    """The directions that follow from the constraints and the `known` ones (Meek, 1995)."""
    near, known = _neighbours(edges), set(known)
    both = [each for edge in sorted(edges) for each in (edge, edge[::-1])]
    ruled = {(a, b) for a, b in both if (a, b) in rules.required or not rules.allowed[b, a]}
    parents = _ends(ruled | {(a, b) for a, b in known if (b, a) not in ruled})

    def follows(a: int, b: int) -> bool:
        beside = [c for c in parents[b] & near[a] if c not in parents[a]]
        return bool(
            parents[a] - near[b]
            or any(a in parents[c] for c in parents[b])
            or any(d not in near[c] for c, d in combinations(beside, 2))
            or any(d != b and d not in near[b] for c in beside for d in parents[c] & near[a])
        )

    settled = False
    while not settled:
        settled = True
        for a, b in both:
            if a not in parents[b] and b not in parents[a] and follows(a, b):
                parents[b].add(a)
                settled = False
    return set(_edges(parents))


def by_rank(edges: Iterable[Edge], ranks: Sequence[Any], rules: Constraints) -> set[Edge]:
    """An equivalent graph, with its links turned to run from lower ranks where they can.

    Turning a link changes nothing if its ends have the same other parents (Chickering, 1995).
    """
    parents, turned = _ends(edges), True
    while turned:
        turned = False
        for a, b in _edges(parents):
            free = rules.allowed[b, a] and (a, b) not in rules.required
            if free and ranks[b] < ranks[a] and parents[b] == parents[a] | {a}:
                parents[b].remove(a)
                parents[a].add(b)
                turned = True
    return set(_edges(parents))


def acyclic(edges: Collection[Edge], known: Iterable[Edge], rules: Constraints) -> set[Edge]:
    """A direction for each link, with no new collider if that can be.

    Tests can contradict each other. A link that would close a cycle is turned round, and one that
    the constraints allow neither way is left out.
    """
    edges = [(a, b) for a, b in edges if rules.allowed[a, b] or rules.allowed[b, a]]
    directed = compelled(edges, set(known).intersection(edges), rules)
    for a, b in sorted(map(sorted, edges)):
        if directed.isdisjoint([(a, b), (b, a)]):
            directed = compelled(edges, {*directed, (a, b)}, rules)
    parents = _ends(rules.required)
    for edge in sorted(directed - rules.required, key=lambda e: (rules.allowed[e[::-1]], e)):
        for parent, child in (edge, edge[::-1]):
            if rules.allowed[parent, child] and child not in reachable(
                [parent], parents.__getitem__
            ):
                parents[child].add(parent)
                break
    return set(_edges(parents))
