"""Answering a model's saved queries, and comparing the answers with what they expect."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.errors import BnetError, ModelError, Problem
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.inference import solver_of
from bnet.model.accuracy import FINEST, RAREST, is_relative, tolerance
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_decision, find_targets, query_axes
from bnet.model.model import SavedQuery
from bnet.network import Network
from bnet.support.arrays import Array
from bnet.support.text import quote

_TOLERANCE = Fraction(1, 10**6)  # by default, for an exact answer
_SHARE = Fraction(1, 100)  # of the expected value, which by default it must be within too


class Outcome(NamedTuple):
    query: SavedQuery
    evidence: Evidence
    targets: tuple[int, ...]  # none, for a decision
    axes: dict[str, Sequence[str]]  # each target's states, or the decision's options
    values: Array  # the joint distribution, flat, or each option's expected utility
    expected: dict[int, Fraction]  # by position in `values`
    errors: Array | None  # what each value is accurate to, unless it is exact
    net: Network  # with the query's params

    @property
    def is_relative(self) -> bool:
        return all(is_relative(self.net.model.owners[target]) for target in self.targets)

    @property
    def misses(self) -> list[int]:
        """The positions whose value is not as expected."""
        given, rounding = self.query.tolerance, 0 if self.values.dtype == object else 1e-12

        def allowed(index: int) -> float | Fraction:
            if given is not None:
                return given or rounding
            error, expected = 0 if self.errors is None else self.errors[index], self.expected[index]
            if self.errors is not None and not (expected and self.targets):
                return RAREST if self.targets and self.is_relative else max(_TOLERANCE, error)
            near = min(max(_TOLERANCE, error), _SHARE * abs(expected))
            if self.targets and self.errors is None:  # a near certainty, to the digits that it has
                rest = max(_SHARE * (1 - expected), Fraction(1, expected.denominator))
                return min(near, max(rest, rounding))
            return near if self.targets else max(near, rounding)

        return [i for i, value in self.expected.items() if abs(self.values[i] - value) > allowed(i)]


def answer(net: Network, query: SavedQuery, exact: bool = False) -> Outcome:
    """Raises a ModelError with the query's place, if it cannot be answered."""
    try:
        outcome = _answer(net.with_params(query.params), query, exact)
        finer = _finer(outcome)
        return outcome if finer is None else _answer(finer, query, exact)
    except (BnetError, ExpressionError) as error:
        cause = f"query {quote(query.name)}: {error}"
        raise ModelError(Problem(cause, query.line, file=net.model.source.file)) from None


def _finer(outcome: Outcome) -> Network | None:
    """With more accuracy, if a miss by more than 1% may be only the answer's own error."""
    if outcome.errors is None or not outcome.targets or outcome.query.tolerance is not None:
        return None
    values, accuracy = outcome.values, float(outcome.errors[0])
    errors = tolerance(values, accuracy, outcome.is_relative)
    needed = [
        accuracy * _SHARE * outcome.expected[i] / errors[i] / 2
        for i in outcome.misses
        if abs(values[i] - outcome.expected[i]) <= errors[i] + _SHARE * outcome.expected[i]
    ]
    return (
        outcome.net.with_limits(accuracy=max(min(needed), FINEST))
        if needed and min(needed) < accuracy
        else None
    )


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
        # A tolerance that is tighter than the accuracy asks for more accuracy.
        accuracy = net.engine.accuracy(targets, evidence)
        if accuracy and query.tolerance and query.tolerance < accuracy:
            net = net.with_limits(accuracy=(accuracy := max(float(query.tolerance), FINEST)))
        values = net.engine.posterior(targets, evidence, exact)
        errors = None if accuracy is None else np.full(len(values), accuracy)
    else:
        decision = find_decision(model, query.decision).name
        values, errors = solver_of(net.engine).expected_utility(decision, evidence, exact)
    listed = {owner: names.names for owner, names in axes}
    return Outcome(query, evidence, targets, listed, values, expected, errors, net)
