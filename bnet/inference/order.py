"""Elimination orders. The order decides the cost of a query, and the best is NP-hard to find.

So several greedy rules are tried, and for longer when there is more to gain.
"""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from bnet.inference.scopes import Scope, Sizes

Neighbours = dict[str, set[str]]
Rule = Callable[[str, Neighbours, Sizes], float]  # the variable that scores lowest goes next

HOPELESS = 10**15  # no order is followed past this cost
_HUB = 100  # a variable with more neighbours is not worth scoring
_SCORING = 40_000  # the arithmetic that could be done while one variable is scored
_MOST_SCORED = 60_000  # variables over all tries, which keeps a search to seconds


class Order(NamedTuple):
    cost: float  # the entries of all the products formed, or infinity if it was given up
    names: list[str]


def min_weight(name: str, neighbours: Neighbours, sizes: Sizes) -> float:
    """The size of the table that would be left."""
    return math.prod(map(sizes.__getitem__, neighbours[name]))


def min_fill(name: str, neighbours: Neighbours, sizes: Sizes) -> float:
    """The links that would be added between neighbours."""
    around = neighbours[name]
    return sum([len(around - neighbours[other]) for other in around]) - len(around)


def weighted_min_fill(name: str, neighbours: Neighbours, sizes: Sizes) -> float:
    """The links that would be added, each weighed by the sizes of its ends."""
    around, size = neighbours[name], sizes.__getitem__
    return sum(
        [
            size(other) * (sum(map(size, around - neighbours[other])) - size(other))
            for other in around
        ]
    )


def default_order(scopes: Sequence[Scope], sizes: Sizes) -> list[str]:
    """A good order for a whole network, at little cost."""
    return min(_tries(scopes, sizes, ["".join(sizes)], math.inf, most=3)).names


def worth_searching(cost: float, variables: int) -> bool:
    return cost > variables * _SCORING > 0


def search(scopes: Sequence[Scope], sizes: Sizes, stages: Sequence[Scope], cost: float) -> Order:
    """The best order found for the stages' variables, one stage after another.

    `cost` is that of an order in hand, which sets how long the search is worth.
    """
    return min(_tries(scopes, sizes, stages, cost, most=64))


def _tries(
    scopes: Sequence[Scope], sizes: Sizes, stages: Sequence[Scope], cost: float, most: int
) -> Iterator[Order]:
    neighbours: Neighbours = {name: set() for stage in stages for name in stage}
    for scope in scopes:
        for name in scope:
            neighbours.setdefault(name, set()).update(scope)
    for name, around in neighbours.items():
        around.discard(name)
    rules = (min_weight, weighted_min_fill, min_fill)
    for attempt in range(most):
        scored = (attempt + 1) * len(neighbours)
        if attempt and (scored > _MOST_SCORED or not worth_searching(cost, scored * attempt)):
            return
        # After each rule has had a plain try, the fill rules go again with seeded noise.
        rule = rules[attempt] if attempt < 3 else rules[1 + attempt % 2]
        noise = random.Random(attempt) if attempt >= 3 else None
        order = _greedy(neighbours, sizes, stages, rule, noise, min(cost, HOPELESS))
        yield order
        cost = min(cost, order.cost)
        if attempt and cost > HOPELESS:  # no luck will bring this within reach
            return


def _greedy(
    graph: Neighbours,
    sizes: Sizes,
    stages: Iterable[Scope],
    rule: Rule,
    noise: random.Random | None,
    bound: float,
) -> Order:
    neighbours = {name: set(around) for name, around in graph.items()}
    stage_of = {name: index for index, stage in enumerate(stages) for name in stage}

    def entry(name: str) -> tuple[int, float, float, str]:
        if len(neighbours[name]) > _HUB:
            return stage_of[name], math.inf, len(neighbours[name]), name
        score = rule(name, neighbours, sizes)
        if noise:
            return stage_of[name], score * (1 + noise.random() / 2), noise.random(), name
        return stage_of[name], score, min_weight(name, neighbours, sizes), name

    current = {name: entry(name) for name in stage_of}
    heap = sorted(current.values())
    names: list[str] = []
    cost = 0
    while heap:
        best = heapq.heappop(heap)
        name = best[-1]
        if current.get(name) is not best:
            continue
        cost += sizes[name] * math.prod(map(sizes.__getitem__, neighbours[name]))
        if cost > bound:
            return Order(math.inf, names + sorted(current, key=current.__getitem__))
        names.append(name)
        del current[name]
        for other in sorted(_eliminate(name, neighbours, wide=rule is not min_weight)):
            if other in current:
                current[other] = entry(other)
                heapq.heappush(heap, current[other])
    return Order(cost, names)


def _eliminate(name: str, neighbours: Neighbours, wide: bool) -> set[str]:
    """Join a variable's neighbours and remove it. Returns those whose score may have changed."""
    around = neighbours.pop(name)
    changed = set(around)
    for other in around:
        linked = neighbours[other]
        linked.discard(name)
        added = around - linked
        added.discard(other)
        if wide:
            for end in added:
                changed |= linked & neighbours[end]
        linked |= added
    changed.discard(name)
    return changed
