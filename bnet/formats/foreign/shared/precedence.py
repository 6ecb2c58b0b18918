"""The order of a file's decisions, from its links.

Decisions remember, so the later of two knows what the earlier knew. Where no path joins two, either
order will do only if that knowledge is of no use: which the graph may show, or else the numbers.
"""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from bnet.errors import BnetWarning, TooLarge, mistake
from bnet.inference import Budget, make_engine, solver_of
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.ordering import dependency_order
from bnet.support.text import listing, quote

_TRIED = 100  # orders, at most
_WORK = 1e9  # multiplications for each

Pasts = Mapping[str, Collection[str]]  # for each decision, those with a path to it


def in_order(
    nodes: Mapping[str, Node],
    decisions: Sequence[str],
    payoffs: Collection[str],
    build: Callable[[Sequence[str]], Model],
) -> Model:
    """The model that is built for an order. In `nodes`, a decision's parents are what it knows."""
    bits = {name: 1 << place for place, name in enumerate(decisions)}
    above: dict[str, int] = {}  # the decisions with a path to each node, and itself
    for name in dependency_order({name: node.parents for name, node in nodes.items()})[0]:
        above[name] = bits.get(name, 0)
        for parent in nodes[name].parents:
            above[name] |= above[parent]
    pasts = {n: {d for d in decisions if d != n and above[n] & bits[d]} for n in decisions}
    model = build(next(_orders(pasts)))
    if not (doubt := next(_doubts(nodes, pasts, payoffs), None)):
        return model
    name, other, seen = doubt
    cause = (
        f"no link says whether the decision {quote(name)} is made before or after {quote(other)}"
    )
    orders = list(itertools.islice(_orders(pasts), _TRIED + 1))
    if len(orders) > _TRIED or not _worth_the_same(map(build, orders)):
        raise mistake(
            f"{cause}, and after it, it would know {quote(seen)}, which may change the answer: "
            "add a link from the earlier decision to the later",
            nodes[name].line,
            name,
        )
    message = f"{cause}. With no evidence every order is worth the same, and the one taken is"
    warnings.warn(f"{message} {listing(model.decisions)}", BnetWarning, stacklevel=8)
    return model


def _orders(pasts: Pasts) -> Iterator[list[str]]:
    """All that the links allow, the nearest to the file's first."""

    def ready() -> Iterator[str]:
        made = set(order)
        return iter([name for name in pasts if name not in made and made.issuperset(pasts[name])])

    order: list[str] = []
    pending = [ready()]
    while pending:
        if len(order) == len(pasts):
            yield order.copy()
        if (name := next(pending[-1], None)) is None:
            del pending[-1], order[-1:]
        else:
            order.append(name)
            pending.append(ready())


def _worth_the_same(models: Iterator[Model]) -> bool:
    def worth(model: Model) -> float:
        solver = solver_of(make_engine(model, Budget(work=_WORK)))
        return float(solver.strategy(Evidence(model), False).expected_utility)

    values = map(worth, models)
    try:
        first = next(values)
        return all(math.isclose(value, first, rel_tol=1e-12) for value in values)
    except TooLarge:
        return False


def _doubts(
    nodes: Mapping[str, Node], pasts: Pasts, payoffs: Collection[str]
) -> Iterator[tuple[str, str, str]]:
    """Two decisions that no path joins, and what the second knows that the first could use."""
    families: dict[str, list[str]] = {name: [] for name in nodes}  # the tables that each is in
    for name, node in nodes.items():
        for member in () if name in pasts else (name, *node.sources):
            families[member].append(name)

    def bearing(decision: str) -> set[str]:
        """What is joined to it in the moral graph, once all that it surely knows is cut out.

        The rest is a separate problem, whatever else is known.
        """
        known = {name for d in (*pasts[decision], decision) for name in (d, *nodes[d].parents)}
        found, used = set(pending := [decision]), set[str]()
        for name in pending:
            for family in set(families[name]) - used:
                used.add(family)
                pending += (new := {family, *nodes[family].sources} - known - found)
                found |= new
        return set() if found.isdisjoint(payoffs) else found - pasts.keys()

    for name, past in pasts.items():
        apart = [d for d in pasts if d != name and d not in past and name not in pasts[d]]
        useful = bearing(name) if any(nodes[other].parents for other in apart) else set()
        for other in apart:
            yield from ((name, other, seen) for seen in nodes[other].parents if seen in useful)
