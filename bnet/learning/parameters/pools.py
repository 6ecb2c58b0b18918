"""Fitting one table or law for several nodes, as the instances of a part need.

Only the first node of each pool is estimated. The others are given its numbers before any rows are
read, and their statistics are then added to its own.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from bnet.errors import QueryError
from bnet.learning.parameters.statistics import Statistics
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.linear import is_in_logs
from bnet.model.model import Model
from bnet.spec.instances import pools
from bnet.support.text import listing


class Pools(NamedTuple):
    """The nodes that share their numbers."""

    first: dict[str, str]  # for each of a pool's other nodes

    @staticmethod
    def of(model: Model, fitted: Collection[str], unseen: Collection[str]) -> Pools:
        """Return the pools among the nodes to be fitted. A node that has a column goes first."""
        first, fitted, unseen = {}, set(fitted), set(unseen)
        for pool in pools(model):
            members = sorted(filter(fitted.__contains__, pool), key=unseen.__contains__)
            for name in members[1:]:
                if _shape(model, name) != _shape(model, members[0]):
                    raise QueryError(
                        f"{listing([members[0], name])} are to share their numbers, so their "
                        "parents need the same states, in the same order: bind nodes that are "
                        "alike, or give each instance a part of its own"
                    )
                first[name] = members[0]
        return Pools(first)

    def members(self, names: Iterable[str]) -> list[str]:
        """Return these nodes, and the others of their pools."""
        found = dict.fromkeys(names)
        return [*found, *(name for name, first in self.first.items() if first in found)]

    def tied(self, model: Model) -> Model:
        """Return the model in which each node has the numbers of the first in its pool."""
        nodes = model.nodes
        return model.with_kinds(
            {n: nodes[n].kind.like(nodes[f].kind) for n, f in self.first.items()}
        )

    def added(self, found: Statistics) -> Statistics:
        """Return the statistics with those of each pool under its first node."""
        by_node = {name: own for name, own in found.by_node.items() if name not in self.first}
        for name, first in self.first.items():
            if name in found.by_node:
                by_node[first] = by_node[first] + found.by_node[name]
        incomplete = frozenset(self.first.get(name, name) for name in found.incomplete)
        return found._replace(by_node=by_node, incomplete=incomplete)


NO_POOLS = Pools({})


def _shape(model: Model, name: str) -> object:
    """Return what the places of a node's numbers and statistics stand for."""
    node = model.nodes[name]
    if isinstance(kind := node.kind, Regression | Logistic):
        numeric = [(parent.position, is_in_logs(parent.node)) for parent in kind.design.numeric]
        return kind.key, kind.design.states, numeric
    return kind.key, node.states, list(model.parent_states(node).values())
