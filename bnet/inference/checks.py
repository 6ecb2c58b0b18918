"""The engine's checks on each question as it comes in, and on each answer as it leaves."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain
from typing import TypeVar

import numpy as np

from bnet.errors import QueryError, TooLarge
from bnet.model.causal.guard import check_effect
from bnet.model.decisions import Utility
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.model.ordering import reachable
from bnet.support.arrays import Array
from bnet.support.text import quote

Figures = TypeVar("Figures")

_ROUNDING = 1e-6  # by which a sum of many probabilities may miss
_FEW = 50  # numbers, which Python goes through sooner than numpy can start to


def check_question(
    variables: Collection[int],
    evidence: Evidence,
    payoffs: Collection[Utility] = (),
    measured: Iterable[int] = (),
    separately: bool = False,
) -> None:
    """Refuse a question that needs a `given` node with no value, or a part that is in doubt.

    Only a file of format 1 can have such doubts. Some do not matter once certain nodes are given a
    number, as the `measured` variables are in every row of some data. An intervention is refused if
    its effect on the variables, together or else `separately`, is not known.
    """
    model = evidence.model
    if evidence.forced or model.soft:
        paid = [v for payoff in payoffs for name in payoff.sources for v in model.copies[name]]
        check_effect(evidence, chain(variables, paid), separately)
    if not (model.doubts or model.given):
        return
    numbers = {*evidence.numbers, *evidence.settings, *measured}
    check_given(variables, evidence, payoffs, numbers)
    if not model.doubts:
        return

    def every_copy(name: str, among: Collection[int]) -> bool:
        return all(variable in among for variable in model.copies[name])

    def sources(name: str) -> tuple[str, ...]:
        return () if every_copy(name, evidence.forced) else model.nodes[name].sources

    involved = [model.node_of[variable].name for variable in (*variables, *evidence.findings)]
    involved += [name for name, node in model.nodes.items() if node.limits]
    involved += [name for payoff in payoffs for name in payoff.sources]
    names = [name for name in reachable(involved, sources) if not every_copy(name, evidence.forced)]
    parts: list[Node | Utility] = [*(model.nodes[name] for name in names), *payoffs]
    problems = [
        problem
        for part in parts
        for problem, unless_given in part.doubts
        if not (unless_given and all(every_copy(name, numbers) for name in unless_given))
    ]
    if problems:
        raise model.error(*problems)


def check_given(
    variables: Collection[int],
    evidence: Evidence,
    payoffs: Collection[Utility] = (),
    known: Collection[int] = (),
) -> None:
    """Refuse a question that needs a `given` variable, unless it has a value or is `known`."""
    model, forced = evidence.model, evidence.forced
    given = {v for name in model.given for v in model.copies[name]}
    if not (lacking := given.difference(forced, known)):
        return
    others = [name for name, node in model.nodes.items() if node.limits]
    others += [name for payoff in payoffs for name in payoff.sources]
    involved = [*variables, *evidence.findings, *(v for name in others for v in model.copies[name])]
    needed = reachable(involved, lambda v: () if v in forced else model.parents[v])
    if (first := min(lacking.intersection(needed), default=None)) is not None:
        node, name = model.node_of[first], model.variables[first]
        row = first - model.copies[node.name].start + 1
        place = f"such as --data, as value {row:,}" if node.repeat else "in every row"
        raise QueryError(
            f"the question needs {quote(name)}, which has no distribution and no value: give it as "
            f"evidence (-e {name}=...), or in data {place} of a column {quote(node.name)}"
        )


def distributions(values: Array, count: int = 1) -> Array:
    """Return `count` distributions that lie end to end, unless they are not probabilities."""
    if 0 < values.size <= _FEW:
        total, least = sum(numbers := values.ravel().tolist()), min(numbers)
    else:
        total, least = values.sum(), values.min(initial=0)
    if not (least >= 0 and abs(total - count) < _ROUNDING):  # NaN fails too
        raise _failure("its probabilities do not make a distribution")
    return values


def rows_of_distributions(values: Array) -> Array:
    """Return rows that are each a distribution, or all NaN, which marks an impossible case."""
    failed = np.flatnonzero(~(np.abs(values @ np.ones(values.shape[1]) - 1) < _ROUNDING))
    if not np.isnan(values[failed]).all() or np.fmin.reduce(values, None, initial=0) < 0:
        raise _failure("its probabilities do not make a distribution")
    return values


def finite(values: Figures) -> Figures:
    """Return some figures, such as a mean and sd, unless one is infinite or NaN."""
    if not np.isfinite(np.asarray(values, dtype=float)).all():
        raise _failure("a figure is infinite, or too large for a float")
    return values


def logarithms(values: Figures) -> Figures:
    """Return logarithms of probabilities or densities, which may be -inf but not +inf or NaN."""
    finite(np.maximum(np.asarray(values), 0))
    return values


def _failure(cause: str) -> TooLarge:
    return TooLarge(f"the answer cannot be worked out: {cause}")
