"""Which arrows of a learned graph are fixed, and which could as well point the other way.

Graphs that have the same links and the same colliders fit any data equally well. So data fixes an
arrow only if it is part of a collider, or follows from those and from what the user has said.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from itertools import combinations

from bnet.model.numbering import NumberedNodes
from bnet.model.training import Training

Edge = tuple[int, int]  # a parent and its child


def parents_of(edges: Iterable[Edge]) -> defaultdict[int, set[int]]:
    """Return the parents of each child."""
    found = defaultdict(set)
    for parent, child in edges:
        found[child].add(parent)
    return found


def _neighbours(edges: Iterable[Edge]) -> defaultdict[int, set[int]]:
    return parents_of(each for edge in edges for each in (edge, edge[::-1]))


def colliders(edges: Collection[Edge]) -> set[Edge]:
    """Return the links that meet another head to head, where their two parents are not linked."""
    parents, linked = parents_of(edges), _neighbours(edges)
    return {(a, b) for a, b in edges if parents[b] - linked[a] - {a}}


def implied(
    edges: Collection[Edge], known: Iterable[Edge], weak: Container[Edge] = ()
) -> set[Edge]:
    """Return the directions that are `known`, and all that follow from them (Meek, 1995).

    A `weak` direction follows by the first rule alone, which holds even if some links are spurious.
    """
    linked, parents = _neighbours(edges), parents_of(known)

    def follows(a: int, b: int) -> bool:
        """Whether one of Meek's four rules directs the link from a to b.

        Each finds that a link from b to a would lead to a new collider or to a cycle.
        """
        if parents[a] - linked[b]:
            return True
        beside = [c for c in parents[b] & linked[a] if c not in parents[a]]
        return (a, b) not in weak and (
            any(a in parents[c] for c in parents[b])
            or any(d not in linked[c] for c, d in combinations(beside, 2))
            or any(d != b and d not in linked[b] for c in beside for d in parents[c] & linked[a])
        )

    both, changed = [each for edge in sorted(edges) for each in (edge, edge[::-1])], True
    while changed:
        changed = False
        for a, b in both:
            if a not in parents[b] and b not in parents[a] and follows(a, b):
                parents[b].add(a)
                changed = True
    return {(parent, child) for child, own in parents.items() for parent in own}


def open_arrows(model: NumberedNodes, training: Training) -> dict[int, set[int]]:
    """Return, for each variable, the others to which a learned arrow of unknown direction joins it.

    The user fixes an arrow by `required`, `forbidden` or `tiers`, or by typing its child's table.
    """
    if not (recipe := training.recipe):
        return {}
    nodes = model.node_of
    tiers = {name: place for place, tier in enumerate(recipe.tiers) for name in tier}

    def is_given(parent: str, child: str) -> bool:
        is_earlier = parent in tiers and child in tiers and tiers[parent] < tiers[child]
        is_named = (parent, child) in recipe.required or (child, parent) in recipe.forbidden
        return is_earlier or is_named or child not in training.estimated

    edges = {(parent, child) for child, own in enumerate(model.parents) for parent in own}
    given = {(a, b) for a, b in edges if is_given(nodes[a].name, nodes[b].name)}
    # The search may link a discrete node to a measurement in one direction only. Where that is the
    # wrong one, it adds links to make up for it, and those must not be taken to confirm it.
    one_way = {(a, b) for a, b in edges if nodes[b].kind.law and not nodes[a].kind.law}
    return dict(_neighbours(edges - implied(edges, given | colliders(edges), one_way)))
