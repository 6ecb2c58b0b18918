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

HOPELESS = 10**60  # no order is followed past this cost
_OUT_OF_REACH = 10**13  # nor past this by the rules that are slow on large cliques
_HUB = 100  # a variable with more neighbours is not worth scoring
# Time is reckoned in multiplications, or about nanoseconds, and never read from a clock: the same
# question must always get the same plan.
_SCORING = 80_000  # for one variable in one try, with the planning that follows
_LONGEST_SEARCH = 6e8
_LONGEST_DEFAULT = 2e8


class Order(NamedTuple):
    cost: float  # the entries of all the products formed, or infinity if it was given up
    names: list[str]
    spent: float  # in finding it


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


_FILL = (min_fill, weighted_min_fill)


def sweep(neighbours: Neighbours) -> Rule:
    """The rule that crosses the graph in one front. On a grid, greedy rules do far worse."""
    rank: dict[str, int] = {}
    for start in sorted(neighbours, key=lambda name: (len(neighbours[name]), name)):
        if start not in rank:
            # Where a first crossing ends is an edge of the graph, and so a good place to start.
            front = _breadth_first(_breadth_first(start, neighbours)[-1], neighbours)
            rank.update(zip(front, range(len(rank), len(rank) + len(front)), strict=True))
    return lambda name, _, __: rank[name]


def _breadth_first(start: str, neighbours: Neighbours) -> list[str]:
    found, seen = [start], {start}
    for name in found:
        new = neighbours[name] - seen
        seen |= new
        found += sorted(new)
    return found


def default_order(scopes: Sequence[Scope], sizes: Sizes) -> list[str]:
    """A good order for a whole network, at little cost."""
    return min(
        _tries(
            scopes,
            sizes,
            ["".join(dict.fromkeys("".join(scopes)))],
            math.inf,
            runs=100,
            longest=_LONGEST_DEFAULT,
        )
    ).names


def worth_searching(cost: float, variables: int) -> bool:
    return cost > variables * _SCORING > 0


def search(
    scopes: Sequence[Scope], sizes: Sizes, stages: Sequence[Scope], cost: float, runs: float
) -> Order:
    """The best order found for the stages' variables, one stage after another.

    `cost` is that of an order in hand. Over so many `runs`, it sets how long a search is worth.
    """
    return min(_tries(scopes, sizes, stages, cost, runs, _LONGEST_SEARCH))


def _tries(
    scopes: Sequence[Scope],
    sizes: Sizes,
    stages: Sequence[Scope],
    cost: float,
    runs: float,
    longest: float,
) -> Iterator[Order]:
    neighbours: Neighbours = {name: set() for stage in stages for name in stage}
    for scope in scopes:
        for name in scope:
            neighbours.setdefault(name, set()).update(scope)
    for name, around in neighbours.items():
        around.discard(name)
    spent = 0.0
    for attempt in range(64):
        # A try goes ahead if the search so far, and the try, cost less than it might save.
        if attempt and 4 * spent + len(neighbours) * _SCORING > cost * runs:
            return
        if attempt > 3 and (spent > longest or cost > _OUT_OF_REACH):
            return
        # After each rule has had a plain try, the fill rules go again with seeded noise.
        rule = (
            min_weight
            if attempt == 0
            else sweep(neighbours)
            if attempt == 3
            else _FILL[attempt % 2]
        )
        noise = random.Random(attempt) if attempt > 3 else None
        bound = min(cost, _OUT_OF_REACH if rule in _FILL else HOPELESS)
        order = _greedy(
            neighbours, sizes, stages, rule, noise, bound, longest if rule in _FILL else math.inf
        )
        yield order
        spent += order.spent
        cost = min(cost, order.cost)


def _greedy(
    graph: Neighbours,
    sizes: Sizes,
    stages: Iterable[Scope],
    rule: Rule,
    noise: random.Random | None,
    bound: float,
    longest: float,
) -> Order:
    """Gives up once the order costs more than `bound`, or finding it has taken `longest`."""
    neighbours = {name: set(around) for name, around in graph.items()}
    stage_of = {name: index for index, stage in enumerate(stages) for name in stage}

    spent = 0

    def entry(name: str) -> tuple[int, float, float, str]:
        nonlocal spent
        spent += 3000 + 40 * min(len(neighbours[name]), _HUB) ** (2 if rule in _FILL else 1)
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
        if cost > bound or spent > longest:
            return Order(math.inf, names + sorted(current, key=current.__getitem__), spent)
        names.append(name)
        del current[name]
        for other in sorted(_eliminate(name, neighbours, wide=rule in _FILL)):
            if other in current:
                current[other] = entry(other)
                heapq.heappush(heap, current[other])
    return Order(cost, names, spent)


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
