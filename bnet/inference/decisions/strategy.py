"""A diagram's solution, and the network in which its decisions follow that."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bnet.expressions.terms import Term, call, number, variable
from bnet.inference.decisions.induction import policy_table
from bnet.model.domains.interval import Interval
from bnet.model.kinds.formula import Formula
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.policy import NEVER, Axis, Policy
from bnet.support.arrays import Array
from bnet.support.caching import cached_property


class DecisionRule(NamedTuple):
    """An open decision's best option in every case."""

    parents: Sequence[int]
    choices: Array  # flat, with the last parent fastest
    arising: Callable[[], Array]  # which of those cases can arise
    pieces: Sequence[Interval] = ()  # in place of the last parent's states, if it is a quantity
    error: float = 0.0  # how far the ends of those pieces may be out


@dataclass(frozen=True, eq=False)
class Strategy:
    """The best policy for every decision, and the expected payoffs when all are followed."""

    model: Model
    chosen: Mapping[int, int]  # the evidence's forced states, which include the decisions made
    rules: Mapping[str, DecisionRule]
    payoffs: Array  # the expected value of each of the model's utilities
    errors: Array | None = None  # what each is accurate to, unless they are exact
    method: str = "tables"

    @property
    def expected_utility(self) -> Any:
        total = self.payoffs.sum()
        return total if self.payoffs.dtype == object else float(total)

    @property
    def error(self) -> float:
        return 0.0 if self.errors is None else float(self.errors.sum())

    @cached_property
    def policies(self) -> dict[str, Policy]:
        return {name: self._policy(self.model.nodes[name]) for name in self.model.decisions}

    def _policy(self, node: Node) -> Policy:
        model = self.model
        if node.name not in self.rules:
            return Policy(node, (), np.array(self.chosen[model.copies[node.name][0]]))
        parents, choices, arising, pieces, error = self.rules[node.name]
        if not parents:
            return Policy(node, (), choices.reshape(()))
        axes = [Axis(model.variables[v], model.node_of[v].states) for v in parents]
        if pieces:
            axes[-1] = Axis.of_pieces(axes[-1].name, pieces, error)
        axes = [axis for axis in axes if len(axis.states) > 1]
        choices = np.where(arising(), choices, NEVER).reshape([len(axis.states) for axis in axes])
        return Policy(node, tuple(axes), choices).simplified(model.decisions)

    def network(self) -> Model:
        """Return the network in which each open decision has its policy as its table.

        The variables keep their numbers. A policy that goes by a quantity needs one more, to say
        which of its intervals the quantity is in, and those come last.
        """
        model, nodes = self.model, dict(self.model.nodes)
        for name, rule in self.rules.items():
            parents, choices = [model.variables[v] for v in rule.parents], rule.choices
            if len(rule.pieces) > 1:
                states = tuple(map(str, range(len(rule.pieces))))
                law = Formula(tuple(map(_inside, rule.pieces)), states)
                piece = Node(f"{parents[-1]}, as {name} sees it", states, (parents[-1],), law)
                nodes[piece.name], parents[-1] = piece, piece.name
            elif rule.pieces:
                parents.pop()
            table = policy_table(choices, len(nodes[name].states))
            nodes[name] = replace(nodes[name], parents=tuple(parents), kind=Tabular(table))
        return replace(model, nodes=nodes, decisions={}, utilities=()).with_source(spec=None)


def _inside(piece: Interval) -> Term:
    """Return the condition that a node's one parent lies in an interval."""
    ends = ((piece.low, ">", piece.closed[0]), (piece.high, "<", piece.closed[1]))
    tests = (
        call(f"{sign}=" if closed else sign, variable(0), number(end))
        for end, sign, closed in ends
        if np.isfinite(float(end))
    )
    return call("and", *tests)
