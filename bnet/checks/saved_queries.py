"""Answering a model's saved queries, and comparing the answers with what they expect."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet import methods
from bnet.cases.saved import saved_evidence
from bnet.errors import BnetError, ModelError, Problem
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.inference import Backend, Provenance, solver_of
from bnet.model.accuracy import FINEST, RAREST, is_relative, tolerance
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_decision, find_targets, query_axes
from bnet.model.model import SavedQuery
from bnet.network import Network, with_rows, with_soft_do
from bnet.support.arrays import Array
from bnet.support.text import quote

# Unless its query sets a tolerance, an answer must be within both of these of what is expected.
_TOLERANCE = Fraction(1, 10**6)  # absolute, so that six decimals pass; or the accuracy, if larger
_SHARE = Fraction(1, 100)  # relative, so that a wrong answer cannot pass merely by being small
_ROUNDING = 1e-12  # that arithmetic in floats is always allowed


class Outcome(NamedTuple):
    """The answer to a saved query, beside what the query expects."""

    query: SavedQuery
    evidence: Evidence
    targets: tuple[int, ...]  # empty if the query is about a decision
    axes: dict[str, Sequence[str]]  # each target's states, or the decision's options
    values: Array  # the joint distribution, flat, or each option's expected utility
    expected: dict[int, Fraction]  # by position in `values`
    errors: Array | None  # what each value is accurate to, or None if they are exact
    net: Network  # with the query's params
    method: str

    @property
    def is_relative(self) -> bool:
        """Whether the accuracy also bounds the relative error of a rare probability."""
        return all(is_relative(self.net.model.node_of[target]) for target in self.targets)

    @property
    def is_sampled(self) -> bool:
        """Whether it was sampled on request, so that it has errors and no stated accuracy."""
        return self.method == self.net.engine.budget.method == methods.SAMPLING

    @property
    def misses(self) -> list[int]:
        """The positions whose value is not as expected."""
        differences = {i: abs(self.values[i] - value) for i, value in self.expected.items()}
        return [i for i, difference in differences.items() if difference > self._allowed(i)]

    def _allowed(self, position: int) -> float | Fraction:
        """Return how far a value may be from the one expected."""
        rounding = 0 if self.values.dtype == object else _ROUNDING  # fractions are not rounded
        if self.query.tolerance is not None:
            return self.query.tolerance or rounding
        expected = self.expected[position]
        error = 0 if self.errors is None else self.errors[position]
        if self.method == methods.GAUSSIAN:  # so that no pass depends on which method is picked
            error = self.net.engine.budget.accuracy * (
                1 if self.targets else abs(self.values).max()
            )
        absolute = max(_TOLERANCE, error)
        if self.is_sampled:
            return absolute
        near = min(absolute, _SHARE * abs(expected))
        if not self.targets:  # an expected utility
            return max(near, rounding) if self.errors is None else absolute
        if self.errors is None:
            # A near certainty must be right in its distance from 1, to the digits that it has.
            from_one = max(_SHARE * (1 - expected), Fraction(1, expected.denominator))
            return min(near, max(from_one, rounding))
        if expected == 0:
            return RAREST if self.is_relative else absolute
        return near


def answer(net: Network, query: SavedQuery, exact: bool = False) -> Outcome:
    """Answer a saved query, or raise a ModelError that says where the query is and what failed."""
    try:
        # With no params of their own, queries share one engine, and any tables that it has made.
        outcome = _answer(net.with_params(query.params) if query.params else net, query, exact)
        finer = _finer(outcome)
        return outcome if finer is None else _answer(finer, query, exact)
    except (BnetError, ExpressionError) as error:
        cause = f"query {quote(query.name)}: {error}"
        raise ModelError(Problem(cause, query.line, file=net.model.source.file)) from None


def _finer(outcome: Outcome) -> Network | None:
    """Return a network with more accuracy, if a miss may be only the answer's own error.

    It asks for enough to bring that error down to half of the miss that is allowed.
    """
    if outcome.errors is None or not outcome.targets or outcome.query.tolerance is not None:
        return None
    if outcome.is_sampled:
        return None
    values, accuracy = outcome.values, float(outcome.errors[0])
    errors = tolerance(values, accuracy, outcome.is_relative)
    needed = [
        accuracy * _SHARE * outcome.expected[i] / errors[i] / 2
        for i in outcome.misses
        if abs(values[i] - outcome.expected[i]) <= errors[i] + _SHARE * outcome.expected[i]
    ]
    if needed and min(needed) < accuracy:
        return outcome.net.with_limits(accuracy=max(min(needed), FINEST))
    return None


def _answer(net: Network, query: SavedQuery, exact: bool) -> Outcome:
    net, seen = with_rows(net, saved_evidence(net.model, query))
    net, do = with_soft_do(net, query.do)
    model = net.model
    axes = query_axes(model, query)
    evidence = resolve(model, seen, query.likelihood, do)
    expected = {}
    for states, value in query.expect.items():
        position = 0  # in the flat joint distribution, where the last target changes fastest
        for (owner, names), state in zip(axes, states, strict=True):
            position = position * len(names.names) + names.find(state, "state", owner)
        expected[position] = Expression(value).evaluate(model.params)
    targets = find_targets(model, query.targets) if query.targets else ()
    if targets:
        # A tolerance that is tighter than the accuracy asks for more accuracy.
        accuracy = net.engine.accuracy(targets, evidence, Backend.posterior)
        if accuracy and query.tolerance and query.tolerance < accuracy:
            accuracy = max(float(query.tolerance), FINEST)
            net = net.with_limits(accuracy=accuracy)
        with Provenance() as how:
            values, errors = net.engine.estimate(targets, evidence, exact)
        method = methods.of_several(how.methods)
        if net.engine.budget.method != methods.SAMPLING:
            errors = None if accuracy is None else np.full(len(values), accuracy)
    else:
        decision = find_decision(model, query.decision).name
        values, errors, method = solver_of(net.engine).expected_utility(decision, evidence, exact)
    listed = {owner: names.names for owner, names in axes}
    return Outcome(query, evidence, targets, listed, values, expected, errors, net, method)
