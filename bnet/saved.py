"""Answering a model's saved queries, and comparing the answers with what they expect."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bnet.errors import BnetError, ModelError, Problem
from bnet.model.evidence import Evidence, resolve
from bnet.model.expressions import Expression, ExpressionError
from bnet.model.lookup import find_decision, find_targets, query_axes
from bnet.model.nodes import SavedQuery
from bnet.model.tables import Array
from bnet.network import Network
from bnet.text import quote


class Outcome(NamedTuple):
    query: SavedQuery
    evidence: Evidence
    targets: tuple[int, ...]  # none, for a decision
    axes: dict[str, Sequence[str]]  # each target's states, or the decision's options
    values: Array  # the joint distribution, flat, or each option's expected utility
    expected: dict[int, Fraction]  # by position in `values`

    @property
    def misses(self) -> list[int]:
        """The positions whose value is not as expected."""
        tolerance = self.query.tolerance or (0 if self.values.dtype == object else 1e-12)
        return [i for i, value in self.expected.items() if abs(self.values[i] - value) > tolerance]


def answer(net: Network, query: SavedQuery, exact: bool = False) -> Outcome:
    """Raises a ModelError with the query's place, if it cannot be answered."""
    try:
        return _answer(net.with_params(query.params) if query.params else net, query, exact)
    except (BnetError, ExpressionError) as error:
        cause = f"query {quote(query.name)}: {error}"
        raise ModelError(Problem(cause, query.line, file=net.model.file)) from None


def _answer(net: Network, query: SavedQuery, exact: bool) -> Outcome:
    model = net.model
    axes, evidence = (
        query_axes(model, query),
        resolve(model, query.evidence, query.likelihood, query.do),
    )
    expected = {}
    for states, value in query.expect.items():
        position = 0
        for (owner, names), state in zip(axes, states, strict=True):
            position = position * len(names.names) + names.find(state, "state", owner)
        expected[position] = Expression(value).evaluate(model.params)
    targets = find_targets(model, query.targets) if query.targets else ()
    if targets:
        values = net.engine.posterior(targets, evidence, exact)
    else:
        values = net.engine.expected_utility(find_decision(model, query.decision), evidence, exact)
    return Outcome(
        query, evidence, targets, {owner: n.names for owner, n in axes}, values, expected
    )
