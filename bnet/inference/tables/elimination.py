"""Exact inference in a network of tables, by putting questions to the compiled core."""

from __future__ import annotations

import math
from collections.abc import Sequence
from ctypes import byref, c_double, c_int64
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from bnet import core
from bnet.core import Findings, Question, question
from bnet.errors import ImpossibleEvidence, TooLarge
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK
from bnet.inference.conflict import minimal_conflict
from bnet.inference.logarithms import log_of
from bnet.inference.tables.core_network import CoreNetwork
from bnet.inference.tables.core_plan import JOINT_OUTPUT, CorePlan, read_plans
from bnet.inference.tables.factor_graph import Changes, FactorGraph
from bnet.inference.tables.rational import Rational
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_ENTRY_BYTES = 24  # for each entry of a joint posterior: its value, a copy, and its label
_PLAN_NUMBERS = 4096  # room for the description of most plans. The core says if it needs more.
FLOAT_BYTES = 8


class Elimination:
    """Variable elimination (Zhang and Poole, 1994) on one network. Threads may share it.

    A network is a product of factors. Summing a variable out of that product needs only the factors
    that mention it, so a query is a list of small steps, which the core plans and runs.
    """

    def __init__(self, network: Model | FactorGraph, budget: Budget) -> None:
        self.graph = network if isinstance(network, FactorGraph) else FactorGraph(network)
        self.budget = budget

    @cached_property
    def core(self) -> CoreNetwork:
        return CoreNetwork(self.graph, self.budget)

    def with_tables(self, changes: Changes) -> Elimination:
        return Elimination(self.graph.with_tables(changes), self.budget) if changes else self

    @cached_property
    def _rational(self) -> Rational:
        return Rational(self.graph)

    def findings(self, evidence: Evidence) -> Findings:
        """Return the evidence as the core takes it, with each likelihood scaled to at most 1."""
        graph, observed, forced = self.graph, evidence.observed, evidence.forced
        if not (evidence.weights or forced or graph.helpers):
            return Findings(observed, forced, {})
        weights = {v: np.array(own) / (max(own) or 1) for v, own in evidence.weights.items()}
        for variable, state in forced.items():
            if observed.get(variable, state) != state:  # observed in one state, and set to another
                weights[variable] = np.full(graph.states[variable], Fraction(0))
        observed = {v: state for v, state in observed.items() if v not in forced}
        # If a noisy-MAX node is in its weakest state, so is every partial maximum on the way.
        for variable in graph.helpers.keys() & observed.keys():
            if observed[variable] == graph.weakest[variable]:
                observed.update(dict.fromkeys(graph.helpers[variable], observed[variable]))
        return Findings(observed, forced, weights)

    def ancestors(self, variables: Sequence[int], findings: Findings) -> list[int]:
        """Return the variables whose tables bear on these ones, or on the findings."""
        marks = core.allocate(len(self.graph.states), np.uint8)
        asked = question(core.JOINT, findings, each=variables)
        self.core.call(core.library.bnet_ancestors, "Planning", asked, core.pointer(marks))
        return np.flatnonzero(marks).tolist()

    def plans(self, asked: Question) -> list[CorePlan]:
        numbers, size = core.allocate(0), c_int64(_PLAN_NUMBERS)
        while size.value > len(numbers):
            numbers = core.allocate(size.value)
            self.core.call(
                core.library.bnet_describe, "Planning", asked, core.pointer(numbers), byref(size)
            )
        return read_plans(numbers[: size.value])

    def query_plans(
        self, targets: Sequence[int], together: bool, evidence: Evidence
    ) -> list[CorePlan]:
        """Return the plans of `posterior` or, if the targets are not together, of `marginals`."""
        joint, each = (targets, []) if together else ([], list(dict.fromkeys(targets)))
        return self.plans(question(core.POSTERIOR, self.findings(evidence), joint, each))

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        """Return the targets' joint distribution, flat, with the last one's state fastest."""
        if len(targets) == 1:
            size = self.graph.states[targets[0]]
        else:
            size = math.prod([self.graph.states[target] for target in targets])
            if (memory := size * (_ENTRY_BYTES + len(targets))) > self.budget.memory and targets:
                raise self.budget.refusal(size, memory)
        if exact:
            return self._exact_posteriors(evidence, targets, ())[0]
        asked = question(core.POSTERIOR, self.findings(evidence), targets)
        status, values = self.core.solve(asked, size)
        if status == core.IMPOSSIBLE:
            raise self.impossible(evidence)
        return values

    def marginals(
        self,
        variables: Sequence[int],
        evidence: Evidence,
        exact: bool = False,
        joint: Sequence[int] = (),
    ) -> Array:
        """Return each variable's distribution together with the `joint` ones, end to end."""
        if exact:
            return np.concatenate([[], *self._exact_posteriors(evidence, joint, variables)[1:]])
        size, total = self._output_sizes(joint, variables)
        asked = question(core.POSTERIOR, self.findings(evidence), joint, variables)
        status, values = self.core.solve(asked, total)
        if status == core.IMPOSSIBLE:
            raise self.impossible(evidence)
        return values[size:]

    def log_joints(
        self, joint: Sequence[int], each: Sequence[int], evidence: Evidence, in_logs: bool = False
    ) -> tuple[Array, list[Array]]:
        """Return log P(joint, evidence), flat, and log P(v, joint, evidence) for `each` variable v.

        With `in_logs` it is worked out in logarithms, so that even the rarest entry has its digits.
        """
        size, total = self._output_sizes(joint, each)
        flags = core.WANTS_LOGS if in_logs else 0
        asked = question(core.JOINT, self.findings(evidence), joint, each, flags=flags)
        status, values = self.core.solve(asked, total)
        logs = (values if status == core.DONE_IN_LOGS else log_of(values)) + log_scale(evidence)
        return logs[:size], split(logs[size:].reshape(-1, size), self.sizes(each))

    def log_probability(self, evidence: Evidence) -> float:
        return float(self.log_joints((), (), evidence)[0][0])

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        if exact:
            ((total,),) = self._exact(core.JOINT, evidence, (), ())
            return math.prod(map(max, evidence.weights.values()), start=Fraction(total))
        status, values = self.core.solve(question(core.JOINT, self.findings(evidence)), 1)
        if not (scale := log_scale(evidence)) and status == core.DONE:
            return float(values[0])
        with np.errstate(over="ignore"):
            return float(np.exp(scale + (log_of(values) if status == core.DONE else values))[0])

    def gradient(
        self, joint: Sequence[int], variables: Sequence[int], evidence: Evidence
    ) -> list[Array]:
        """Return the derivatives of P(joint, e) by these variables' tables, divided by P(e).

        Each has its table's shape, and a last axis for the joint variables that the table lacks.
        """
        graph, size = self.graph, math.prod(self.sizes(joint))
        sizes = [
            math.prod(self.sizes(list({*graph.axes(variable), *joint}))) for variable in variables
        ]
        self._check_outputs(size + sum(sizes))
        asked = question(core.GRADIENT, self.findings(evidence), joint, variables)
        status, values = self.core.solve(asked, size + sum(sizes))
        if status == core.IMPOSSIBLE:
            raise self.impossible(evidence)
        pairs = zip(variables, split(values[size:], sizes), strict=True)
        return [own.reshape(*graph.tables[v].values.shape, -1) for v, own in pairs]

    def explain(self, variables: Sequence[int], evidence: Evidence) -> tuple[list[int], float]:
        """Maximise over these variables. Return the states, and the logarithm of the maximum.

        The states are indexed by variable, and are BLANK where the core had nothing to choose.
        """
        asked = question(core.EXPLANATION, self.findings(evidence), best=variables)
        states, log = self._choose(asked, 1, None, evidence)
        return states[:, 0].tolist(), log

    def draw(self, points: Array, evidence: Evidence) -> Array:
        """Draw the findings' ancestors: a row for each variable, a column for each random point."""
        asked = question(core.SAMPLE, self.findings(evidence))
        return self._choose(asked, len(points), points, evidence)[0]

    def blank_states(self, count: int) -> Array:
        """Return an array of BLANK for so many cases, in the smallest type that holds a state."""
        kind = np.min_scalar_type(-max(self.graph.states))
        states = core.allocate((len(self.graph.states), count), kind)
        states.fill(BLANK)
        return states

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """Return the error for evidence of probability 0, which names the findings in conflict."""

        def is_impossible(findings: Sequence[int]) -> bool:
            asked = question(core.POSTERIOR, self.findings(evidence.only(findings)))
            try:
                return self.core.solve(asked, 1)[0] == core.IMPOSSIBLE
            except TooLarge:  # fewer findings can make a harder query; then they all stay
                return False

        return evidence.impossible(minimal_conflict(evidence.findings, is_impossible))

    def sizes(self, variables: Sequence[int]) -> list[int]:
        return list(map(self.graph.states.__getitem__, variables))

    def _output_sizes(self, joint: Sequence[int], each: Sequence[int]) -> tuple[int, int]:
        """Return the number of entries in the `joint` output, and in all the outputs together."""
        size = math.prod(self.sizes(joint))
        total = size * (1 + sum(self.sizes(each)))
        if joint:
            self._check_outputs(total)
        return size, total

    def _check_outputs(self, entries: int) -> None:
        if (memory := FLOAT_BYTES * entries) > self.budget.memory:
            raise self.budget.refusal(entries, memory)

    def _choose(
        self, asked: Question, count: int, points: Array | None, evidence: Evidence
    ) -> tuple[Array, float]:
        states, log = self.blank_states(count), c_double()
        arguments = core.choices(states, points), byref(log)
        if self.core.call(core.library.bnet_choose, "Eliminating", asked, *arguments) != core.DONE:
            raise self.impossible(evidence)
        return states, log.value

    def _exact(
        self, task: int, evidence: Evidence, joint: Sequence[int], each: Sequence[int]
    ) -> list[Array]:
        """Return the outputs in fractions. The first is all 0 if the evidence is impossible."""
        findings, found = self.findings(evidence), dict[int, Array]()
        plans = self.plans(question(task, findings, joint, each, flags=core.FOR_FRACTIONS))
        for plan in plans:
            if not plan.feasible:
                raise self.budget.refusal(*plan.unsliced)
        for plan in plans:
            outputs = self._rational.run(plan, findings, () if found else joint)
            if not outputs[JOINT_OUTPUT].any():
                return [outputs[JOINT_OUTPUT]]
            found = outputs | found
        return [found[variable] for variable in (JOINT_OUTPUT, *each)]

    def _exact_posteriors(
        self, evidence: Evidence, joint: Sequence[int], each: Sequence[int]
    ) -> list[Array]:
        outputs = self._exact(core.POSTERIOR, evidence, joint, each)
        if not outputs[0].any():
            raise self.impossible(evidence)
        return [values / values.sum() for values in outputs]


def split(values: Array, sizes: Sequence[int]) -> list[Array]:
    """Cut apart arrays of these sizes that lie end to end."""
    return [values[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def log_scale(evidence: Evidence) -> float:
    """Return the logarithm of what `Elimination.findings` divided the likelihoods by."""
    return sum(math.log(max(weights) or 1) for weights in evidence.weights.values())
