"""The mark on a node or payoff whose definition, in a file of format 1, cannot be trusted."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from bnet.errors import Problem


class Doubt(NamedTuple):
    """A problem for which a newer file would be refused. It stops the questions that it affects."""

    problem: Problem
    # A formula that fails for only some values of these parents can still be asked about with a
    # number for each, since it is then checked at those numbers.
    unless_given: tuple[str, ...] = ()


def placed(doubts: Iterable[Doubt], node: str | None = None, prefix: str = "") -> tuple[Doubt, ...]:
    """Return each doubt once, placed on a node or with a prefix that says where it is."""
    return tuple(
        Doubt(Problem(prefix + problem.cause, problem.line, node), unless_given)
        for problem, unless_given in dict.fromkeys(doubts)
    )
