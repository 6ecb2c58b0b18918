"""Solving a diagram whose payoffs are linear in Gaussian quantities, exactly.

Such a payoff needs only each quantity's mean in each case of its block. So each of its terms is a
table over discrete variables, as the findings are, and the rest is as it is for tables.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.expressions.terms import number
from bnet.inference import checks
from bnet.inference.backend import Backend, Question
from bnet.inference.decisions.induction import TIE, PayoffNetwork
from bnet.inference.decisions.relevance import Stage
from bnet.inference.decisions.tables import ByTables, signed_part
from bnet.inference.gaussian.conditioned import Conditioned
from bnet.inference.gaussian.covariance import cases_among
from bnet.inference.gaussian.observing import Worth, can_integrate, integrated
from bnet.inference.gaussian.questions import Questions
from bnet.inference.tables.elimination import Elimination
from bnet.inference.tables.information import gain
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import ParentCases, coefficients, is_in_logs
from bnet.support.arrays import Array


class _Term(NamedTuple):
    """A constant in a payoff, or a multiple of a quantity or of its logarithm."""

    payoff: int
    parents: list[int]  # which are discrete
    factors: Array  # by case of those parents
    quantity: int | None = None
    in_logs: bool = False


class ByGaussian(ByTables):
    """Solves one question, under the evidence that it was set up with."""

    method = "gaussian"

    def __init__(self, questions: Questions, question: Question, terms: Sequence[_Term]) -> None:
        task, asked, evidence, _ = question
        self._questions, self._task, self._asked, self._terms = questions, task, list(asked), terms
        self._model, self._found = evidence.model, questions.condition(asked, evidence, task)
        self._row = self._found.row
        tables = self._found.weighing if task is Backend.means else self._found.tables
        self._network = self._payoff_network(self._found, tables)

    @staticmethod
    def of(
        questions: Questions,
        stages: Sequence[Stage],
        payoffs: Collection[int],
        candidates: Sequence[int],
        evidence: Evidence,
    ) -> ByGaussian | None:
        """Return the solver, or None if the question is not one for this method."""
        model, known = evidence.model, [parent for stage in stages for parent in stage.parents]
        found = [term for payoff in payoffs for term in _terms_of(payoff, evidence)]
        terms = list(filter(None, found))
        measured = [v for v in candidates if model.node_of[v].bins]
        discrete = {*known, *candidates, *(v for term in terms for v in term.parents)} - {*measured}
        quantities = {term.quantity for term in terms if term.quantity is not None}
        # A mean in each case does not say how a quantity goes with what depends on quantities.
        is_cut = any(model.node_of[v].name in model.involving_quantities for v in discrete)
        knows_number = any(model.node_of[v].name in model.quantities for v in known)
        if len(terms) < len(found) or knows_number or (quantities and is_cut):
            return None
        task = Backend.posterior if is_cut else Backend.means
        # The method needs some quantity in the question, which may be only a candidate.
        asked = sorted(discrete.union(() if is_cut else quantities or measured[:1]))
        is_accepted = questions.accepts(question := Question(task, asked, evidence)) and all(
            can_integrate(questions, task, asked, each, evidence) for each in measured
        )
        return ByGaussian(questions, question, terms) if is_accepted else None

    def _known(self, evidence: Evidence) -> Evidence:
        return self._found.evidence

    @quietly
    def _payoff_network(self, found: Conditioned, tables: Elimination) -> PayoffNetwork:
        blocks, sums = found.blocks, dict[tuple[int, tuple[int, ...]], Array]()
        for payoff, parents, factors, quantity, in_logs in self._terms:
            free, means = tuple[int, ...](), np.ones((found.known.rows, 1))
            if quantity is not None:
                by_exp = is_in_logs(self._model.node_of[quantity]) and not in_logs
                free, (means, sds) = blocks.block_of[quantity].free, found.matched(quantity, by_exp)
                if by_exp:
                    means = np.exp(means + sds**2 / 2)
            both = tuple(sorted({*parents, *free}))
            own = means[:, cases_among(blocks, free, both)]
            own *= factors[cases_among(blocks, parents, both)]
            sums[payoff, both] = sums.get((payoff, both), 0) + checks.finite(own)
        parts = (signed_part(i, (self._row, *both), own) for (i, both), own in sums.items())
        return PayoffNetwork(tables, parts)

    def value_of_information(
        self, stage: Stage, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[list[float], float | None]:
        def utilities(network: PayoffNetwork, seen: int, known: Evidence) -> Array:
            return network.utilities_by_state(stage.decision, stage.payoffs, [seen], known)[0]

        def measure(found: Conditioned, tables: Elimination, row: int) -> Worth:
            own = utilities(self._payoff_network(found, tables), row, found.evidence)
            expected = tables.posterior([row], found.evidence)[:, None] * own.sum(axis=0)
            # Half the mean deviation is at most the payoff's sd, and its mean absolute value.
            spread = np.abs(own - expected).sum(axis=0).max() / 2
            tolerance = tables.budget.accuracy * spread + TIE * np.abs(own).sum()
            # Where the best option changes, the midpoint rule misses an eighth of the jump at most.
            jumps = np.diff(own - own.max(axis=1, keepdims=True), axis=0)
            kinks = np.abs(jumps[np.diff(own.argmax(axis=1)) != 0]).sum() / 8
            return Worth(gain(own), kinks + np.abs(own.sum(axis=0) - exact).max(), tolerance)

        exact = utilities(self._network, self._row, self._found.evidence)[0]
        worths = [
            integrated(self._questions, self._task, self._asked, each, evidence, measure)
            if self._model.node_of[each].bins
            else Worth(gain(utilities(self._network, each, self._found.evidence)), 0, 0)
            for each in candidates
        ]
        error = max([float(each.tolerance) for each in worths], default=0)
        return [each.value for each in worths], error or None


@quietly
def _terms_of(payoff: int, evidence: Evidence) -> list[_Term | None]:
    """Return a payoff's terms, among which is None unless it is linear."""
    model, numbers = evidence.model, evidence.numbers | evidence.settings
    utility, terms = model.utilities[payoff], list[_Term | None]()
    sources = [model.copies[name][0] for name in utility.sources]
    if utility.values is not None:
        return [_Term(payoff, sources, utility.values.astype(float).ravel())]
    decision, parents = sources[: bool(utility.decision)], sources[bool(utility.decision) :]
    given = {i: number(numbers[v]) for i, v in enumerate(parents) if v in numbers}
    inputs = parents * 2  # since they are read for their values, and then for their states
    for option, term in enumerate(each.substitute(given) for each in utility.terms):
        cases = ParentCases.of([term], [model.node_of[v] for v in inputs])
        if not cases or not (line := coefficients(term, cases)):
            return [None]
        for key, value in line.items():
            factors = np.zeros((len(utility.terms), cases.total))
            factors[option] = value
            found = _Term(payoff, decision + [inputs[i] for i in cases.discrete], factors.ravel())
            if key:
                found = found._replace(quantity=inputs[key.position], in_logs=key.in_logs)
                if key.in_logs and not is_in_logs(model.node_of[inputs[key.position]]):
                    return [None]
            terms.append(found if np.isfinite(factors).all() else None)
    return terms
