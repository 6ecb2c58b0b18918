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

# Orders that the links leave open are compared by solving each. Past these bounds, which keep
# loading quick, the file is refused instead.
_MOST_ORDERS = 100
_WORK_PER_ORDER = 1e9  # multiplications
_SAME_UTILITY = 1e-12  # the relative difference that is put down to rounding

Pasts = Mapping[str, Collection[str]]  # for each decision, the decisions with a path to it


def in_order(
    nodes: Mapping[str, Node],
    decisions: Sequence[str],
    payoffs: Collection[str],
    build: Callable[[Sequence[str]], Model],
) -> Model:
    """Return the model that `build` makes for the order of decisions that the links imply.

    In `nodes`, a decision's parents are what it knows. Raises a ModelError if the links leave the
    order open and the expected utility may depend on it.
    """
    # A set of decisions is held as bits, so that one pass over the links finds every node's.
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
    cause = f"no link says whether the decision {quote(name)} is made before or after"
    cause += f" {quote(other)}"
    orders = list(itertools.islice(_orders(pasts), _MOST_ORDERS + 1))
    if len(orders) > _MOST_ORDERS or not _have_equal_utility(map(build, orders)):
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
    """Yield every order that the links allow, beginning with the nearest to the file's own."""

    def ready() -> Iterator[str]:
        made = set(order)
        return iter([name for name in pasts if name not in made and made.issuperset(pasts[name])])

    order: list[str] = []
    pending = [ready()]
    while pending:
        if len(order) == len(pasts):
            yield order.copy()
        if (name := next(pending[-1], None)) is None:
            pending.pop()
            order = order[:-1]
        else:
            order.append(name)
            pending.append(ready())


def _have_equal_utility(models: Iterator[Model]) -> bool:
    """Return whether the models all have one expected utility, and can be solved to show it."""

    def expected_utility(model: Model) -> float:
        solver = solver_of(make_engine(model, Budget(work=_WORK_PER_ORDER)))
        return float(solver.strategy(Evidence(model), False).expected_utility)

    values = map(expected_utility, models)
    try:
        first = next(values)
        return all(math.isclose(value, first, rel_tol=_SAME_UTILITY) for value in values)
    except TooLarge:
        return False


def _doubts(
    nodes: Mapping[str, Node], pasts: Pasts, payoffs: Collection[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield two decisions that no path joins, and what the second knows and the first could use."""
    families: dict[str, list[str]] = {name: [] for name in nodes}  # the tables that each is in
    for name, node in nodes.items():
        if name not in pasts:
            for member in (name, *node.sources):
                families[member].append(name)

    def relevant(decision: str) -> set[str]:
        """Return the nodes that could bear on a decision's payoffs.

        They are joined to it in the moral graph, once all that it surely knows is cut out. The rest
        is a separate problem, whatever else is known.
        """
        known = {name for d in (*pasts[decision], decision) for name in (d, *nodes[d].parents)}
        pending, found, used = [decision], {decision}, set[str]()
        for name in pending:
            for family in set(families[name]) - used:
                used.add(family)
                new = {family, *nodes[family].sources} - known - found
                pending += new
                found |= new
        return set() if found.isdisjoint(payoffs) else found - pasts.keys()

    for name, past in pasts.items():
        unordered = [d for d in pasts if d != name and d not in past and name not in pasts[d]]
        useful = relevant(name) if any(nodes[other].parents for other in unordered) else set()
        for other in unordered:
            yield from ((name, other, seen) for seen in nodes[other].parents if seen in useful)
