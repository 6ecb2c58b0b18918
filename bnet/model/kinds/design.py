"""What a regression takes from a node's parents: a case from the discrete ones, and numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.terms import Term, call, lookup, variable
from bnet.model.kinds.base import Column
from bnet.model.linear import is_in_logs
from bnet.model.node import Node
from bnet.model.numbering import NumberedNodes
from bnet.model.spelling import spell_input
from bnet.model.tables import every_combination, flat_index
from bnet.support.arrays import Array
from bnet.support.text import quote

_MOST_CASES = 10_000  # each is a line of the file, which takes a millisecond to write and read
_PRECISION = 1e-6  # of an sd or a logit: the most by which rounding a coefficient moves the line


class Parent(NamedTuple):
    """A parent of a regression."""

    position: int
    node: Node
    is_previous: bool  # whether it is in the step before

    @property
    def label(self) -> str:
        """A numeric parent as an expression has it."""
        return spell_input(self.node.name, is_in_logs(self.node), self.is_previous)


class Design(NamedTuple):
    """A node's parents. It has a regression on the numeric ones for each case of the others."""

    node: Node
    discrete: list[Parent]
    numeric: list[Parent]
    # What is typical of each member of the `family`, in the data.
    means: Array
    sds: Array
    shown: float = math.inf  # how many cases have a number for the node

    @staticmethod
    def of(model: NumberedNodes, node: Node) -> Design:
        nodes = enumerate(model.nodes[name] for name in node.sources)
        parents = [Parent(i, parent, i >= len(node.parents)) for i, parent in nodes]
        by_state = node.kind.law.by_state if node.kind.law else ()
        discrete = [p for p in parents if not p.node.bins or p.position in by_state]
        numeric = [p for p in parents if p.node.bins and p.position not in by_state]
        size = len(numeric) + 1
        design = Design(node, discrete, numeric, np.zeros(size), np.ones(size))
        if design.cases > _MOST_CASES:
            raise TooLarge(
                f"{quote(node.name)} would pass the limit of {_MOST_CASES:,} regressions, one for "
                "each case of its discrete parents: give it fewer"
            )
        return design

    @property
    def at_first(self) -> Design:
        """The design of a chain's first step."""
        return self._replace(
            discrete=[parent for parent in self.discrete if not parent.is_previous],
            numeric=[parent for parent in self.numeric if not parent.is_previous],
        )

    def scaled_as(self, other: Design) -> Design:
        """Return it with what is typical of another family, whose numbers it is to share."""
        return self._replace(means=other.means, sds=other.sds, shown=other.shown)

    def with_draws(self, draw: Node | None) -> Design:
        """Return the design with any node that numbers some draws as the last of its `parents`.

        It is the slowest of the discrete parents, so each draw has all the cases in turn.
        """
        if draw is None:
            return self
        discrete, numeric = (
            [parent._replace(position=parent.position + parent.is_previous) for parent in own]
            for own in (self.discrete, self.numeric)
        )
        added = Parent(len(self.node.parents), draw, False)
        return self._replace(discrete=[added, *discrete], numeric=numeric)

    @property
    def family(self) -> list[Node]:
        """The numeric parents, and then the node."""
        return [*(parent.node for parent in self.numeric), self.node]

    @property
    def states(self) -> list[Sequence[str]]:
        return [parent.node.states for parent in self.discrete]

    @property
    def cases(self) -> int:
        return math.prod(map(len, self.states))

    @property
    def case_states(self) -> dict[int, Array]:
        """Each discrete parent's state in each case, by its position."""
        grid = every_combination([*map(len, self.states)])
        return {parent.position: own for parent, own in zip(self.discrete, grid, strict=True)}

    def rows(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        """Return each row's case, and its numbers: those of the parents, and then the node's."""
        family = [(parent.position, parent.node) for parent in self.numeric] + [(-1, self.node)]
        numbers = np.array([as_regressed(node, columns[i][0]) for i, node in family], float).T
        return flat_index([columns[p.position] for p in self.discrete], len(numbers)), numbers

    def by_case(self, numbers: Array) -> Term:
        """Return the term that picks the number for the discrete parents' case."""
        inputs = [variable(parent.position) for parent in self.discrete]
        return lookup(numbers.tolist(), inputs, [*map(len, self.states)])

    def line(self, intercepts: Array, slopes: Array) -> Term:
        """Return the term of a line, whose coefficients have a row for each case."""
        parts = [self.by_case(intercepts)]
        for parent, slope in zip(self.numeric, slopes.T, strict=True):
            value = variable(parent.position)
            value = call("log", value) if is_in_logs(parent.node) else value
            parts.append(call("*", self.by_case(slope), value))
        return call("+", *parts)


def as_regressed(node: Node, numbers: Array) -> Array:
    """Return a node's numbers as a regression takes them: for a lognormal, their logarithms."""
    return np.asarray(np.log(numbers) if is_in_logs(node) else node.domain.nearest(numbers))


def readable(coefficients: Array, units: Array) -> Array:
    """Round away the digits that are far below each coefficient's unit, and so change nothing."""
    places = np.ceil(-np.log10(_PRECISION * units.clip(1e-300, 1e300))).astype(int)
    return np.asarray(np.frompyfunc(round, 2, 1)(coefficients, places), float)
