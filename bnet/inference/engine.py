"""Questions in, probabilities out: picks the plan and the number system, and normalises."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from bnet.errors import ImpossibleEvidence, TooLarge
from bnet.inference.conflict import minimal_conflict
from bnet.inference.graph import Graph
from bnet.inference.kernels import FLOATS, FRACTIONS, LOGS, Numbers
from bnet.inference.program import Inputs, Program, Question, certainty
from bnet.model.evidence import Evidence
from bnet.model.nodes import Model
from bnet.model.tables import Array

# No factor, product or adjoint is above 1, so an underflow anywhere costs an answer at most
# about 1e-308. That cannot show in an entry above _SAFE_ENTRY, and when P(evidence) is above
# _SAFE_TOTAL it can show only in a posterior that is itself at the end of the float range.
_SAFE_ENTRY = 1e-280
_SAFE_TOTAL = 1e-20

MEMORY = 2 * 2**30
WORK = 2 * 10**11


class Answers(NamedTuple):
    arrays: list[Array]
    numbers: Numbers


class Engine:
    """Safe to share between threads: a plan is never changed once it is made."""

    def __init__(self, model: Model) -> None:
        self.graph = Graph(model)
        # A plan's memory grows with the network, so a larger network keeps fewer.
        plans = max(2, min(256, 100_000 // len(self.graph.states)))
        self._program = lru_cache(plans)(partial(Program, self.graph))

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        """The joint distribution of the targets, flat, with the last one's state fastest."""
        inputs = self._inputs(evidence)
        free = tuple([v for v in targets if v not in inputs.states and self.graph.states[v] > 1])
        answers = self._solve(self._question(inputs, joint=free), inputs, exact)
        joint = self._normalise([np.ravel(answers.arrays[0])], answers.numbers, evidence)[0]
        if len(free) == len(targets):
            return joint
        varied = [v for v in targets if self.graph.states[v] > 1]
        shape = [self.graph.states[v] for v in varied]
        self._admit(math.prod(shape), math.prod(shape), exact)
        whole = np.full(shape, Fraction(0) if exact else 0.0)
        place = (*(inputs.states.get(v, slice(None)) for v in varied), ...)
        whole[place] = joint.reshape(whole[place].shape)
        return whole.ravel()

    def marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> list[Array]:
        """The distribution of each variable, from one forward and one backward pass."""
        inputs = self._inputs(evidence)
        sizes = self.graph.states
        free = tuple([v for v in variables if v not in inputs.states and sizes[v] > 1])
        (total, *joints), numbers = self._solve(self._question(inputs, each=free), inputs, exact)
        normalised = self._normalise([np.ravel(total), *joints], numbers, evidence)
        found = dict(zip(free, normalised[1:], strict=True))
        convert = (FRACTIONS if exact else FLOATS).convert
        return [
            found[v] if v in found else convert(certainty(sizes[v], inputs.states.get(v, 0)))
            for v in variables
        ]

    def log_probability(self, evidence: Evidence) -> float:
        value, numbers = self._total(evidence, exact=False)
        scale = sum(math.log(max(weights)) for weights in evidence.weights.values())
        return scale + (value if numbers is LOGS else math.log(value))

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        value, numbers = self._total(evidence, exact)
        scales = [max(weights) for weights in evidence.weights.values()]
        if exact:
            return math.prod(scales, start=Fraction(value))
        if numbers is FLOATS and all(scale == 1 for scale in scales):
            return value
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_probability(evidence)))

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """The error for evidence of probability 0."""

        def is_impossible(findings: Sequence[int]) -> bool:
            inputs = self._inputs(evidence.only(findings))
            try:
                answers = self._solve(self._question(inputs), inputs, exact=False)
            except TooLarge:  # fewer findings can make a harder query; then they all stay
                return False
            return bool(answers.arrays[0] == answers.numbers.zero)

        return evidence.impossible(minimal_conflict(evidence.findings, is_impossible))

    def _total(self, evidence: Evidence, exact: bool) -> tuple[float, Numbers]:
        inputs = self._inputs(evidence)
        answers = self._solve(self._question(inputs, scaled=False), inputs, exact)
        return np.asarray(answers.arrays[0]).item(), answers.numbers

    def _inputs(self, evidence: Evidence) -> Inputs:
        sizes = self.graph.states
        weights = {
            variable: np.array(weights) / max(weights)
            for variable, weights in evidence.weights.items()
            if sizes[variable] > 1
        }
        forced = {v: state for v, state in evidence.forced.items() if sizes[v] > 1}
        return Inputs(forced | evidence.observed, weights, forced)

    @staticmethod
    def _question(
        inputs: Inputs, joint: tuple[int, ...] = (), each: tuple[int, ...] = (), scaled: bool = True
    ) -> Question:
        states, weights, forced = inputs
        return Question(
            joint, each, frozenset(states), frozenset(weights), frozenset(forced), scaled
        )

    def _solve(self, question: Question, inputs: Inputs, exact: bool) -> Answers:
        """Run in floats, and again in logarithms if underflow could show in the answers."""
        program = self._program(question)
        self._admit(program.tape.cost, program.peak if program.tape.cost > 1e6 else 0, exact)
        if exact:
            return Answers(program.run(inputs, FRACTIONS), FRACTIONS)
        arrays = program.run(inputs, FLOATS)
        if arrays[0].sum() > _SAFE_TOTAL or all(array.min() > _SAFE_ENTRY for array in arrays):
            return Answers(arrays, FLOATS)
        return Answers(program.run(inputs, LOGS), LOGS)

    def _admit(self, work: float, entries: int, exact: bool) -> None:
        if work > (WORK / 10_000 if exact else WORK) or entries * 8 > MEMORY:
            raise TooLarge(f"this query would take {work:.2g} multiplications")

    def _normalise(self, joints: list[Array], numbers: Numbers, evidence: Evidence) -> list[Array]:
        """Divide each vector by its sum. The first one's sum is 0 only for impossible evidence."""
        if numbers is not FLOATS and joints[0].max() == numbers.zero:
            raise self.impossible(evidence)
        if numbers is LOGS:
            joints = [np.exp(joint - joint.max()) for joint in joints]
        if len(joints) == 1:
            return [joints[0] / joints[0].sum()]
        lengths = list(map(len, joints))
        bounds = list(accumulate(lengths, initial=0))
        flat = np.concatenate(joints)
        flat /= np.repeat(np.add.reduceat(flat, bounds[:-1]), lengths)
        return [flat[start:end] for start, end in pairwise(bounds)]
