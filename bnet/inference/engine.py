"""Questions in, probabilities out: picks the plan and the number system, and normalises."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import ImpossibleEvidence, TooLarge
from bnet.inference.budget import Budget
from bnet.inference.conflict import minimal_conflict
from bnet.inference.graph import Graph
from bnet.inference.numbers import FLOATS, FRACTIONS, LOGS, SUPPORT, Numbers
from bnet.inference.program import Program, Question
from bnet.inference.run import Inputs, certainty, run
from bnet.model.evidence import Evidence
from bnet.model.nodes import Model
from bnet.model.tables import Array

# No factor, product or adjoint is above 1, so an underflow anywhere costs an answer at most
# about 1e-308. That cannot show in an entry above SAFE_ENTRY, and when P(evidence) is above
# SAFE_TOTAL it can show only in a posterior that is itself at the end of the float range.
SAFE_ENTRY = 1e-280
SAFE_TOTAL = 1e-20

_PLANNING = 100_000  # the arithmetic that could be done while one variable is planned


class Answers(NamedTuple):
    arrays: list[Array]
    numbers: Numbers


class Engine:
    """Safe to share between threads: each run keeps its values to itself."""

    def __init__(self, model: Model, budget: Budget | None = None) -> None:
        self.graph = Graph(model)
        self.budget = budget or Budget()
        # A plan's memory grows with the network, so a larger network keeps fewer.
        plans = max(2, min(256, 100_000 // len(self.graph.states)))
        self.plan = lru_cache(plans)(partial(Program, self.graph, self.budget))

    def retabled(self, model: Model) -> Engine:
        """An engine for a model that differs only in its numbers, which shares these plans."""
        other = copy.copy(self)
        other.graph = Graph(model)
        return other

    def inputs(self, evidence: Evidence) -> Inputs:
        sizes, helpers = self.graph.states, self.graph.helpers
        weights = {
            variable: np.array(weights) / (max(weights) or 1)
            for variable, weights in evidence.weights.items()
            if sizes[variable] > 1
        }
        forced = {v: state for v, state in evidence.forced.items() if sizes[v] > 1}
        states = forced | evidence.observed
        # If a noisy-MAX node is in its weakest state, so is every partial maximum on the way.
        for variable in helpers.keys() & evidence.observed.keys() if helpers else ():
            if states[variable] == self.graph.weakest[variable] and variable not in forced:
                states.update(dict.fromkeys(helpers[variable], states[variable]))
        return Inputs(states, weights, forced)

    @staticmethod
    def question(inputs: Inputs, **asked: Any) -> Question:
        return Question(
            frozenset(inputs.states), frozenset(inputs.weights), frozenset(inputs.forced), **asked
        )

    def free(self, variables: Sequence[int], inputs: Inputs) -> tuple[int, ...]:
        """Those whose state is still open."""
        sizes, known = self.graph.states, inputs.states
        return tuple([v for v in variables if v not in known and sizes[v] > 1])

    def program(self, question: Question) -> Program:
        """The plan for a question, or TooLarge."""
        program = self.plan(question)
        if not program.feasible:
            raise self.budget.refusal(*program.unsliced)
        return program

    def solve(
        self, question: Question, inputs: Inputs, wanted: Sequence[int] = (), logs: bool = False
    ) -> Answers:
        """Run in floats, and again in logarithms if underflow could show in the outputs wanted."""
        program = self.program(question)

        def outputs(numbers: Numbers) -> list[Array]:
            arrays = run(program, self.graph, inputs, numbers)
            return [arrays[index] for index in wanted] if wanted else arrays

        if question.exact:
            return Answers(outputs(FRACTIONS), FRACTIONS)
        if logs:
            return Answers(outputs(LOGS), LOGS)
        arrays = outputs(FLOATS)
        total = np.add.reduce(arrays[0], None)
        if total > SAFE_TOTAL or all(array.min() > SAFE_ENTRY for array in arrays):
            return Answers(arrays, FLOATS)
        # Tables with zeros give true zeros, and finding those is far cheaper than logarithms.
        if total > SAFE_ENTRY and program.tape.cost > _PLANNING:
            pairs = zip(arrays, outputs(SUPPORT), strict=True)
            if all(((array > SAFE_ENTRY) | (possible == 0)).all() for array, possible in pairs):
                return Answers(arrays, FLOATS)
        return Answers(outputs(LOGS), LOGS)

    def posterior(self, targets: Sequence[int], evidence: Evidence, exact: bool = False) -> Array:
        """The joint distribution of the targets, flat, with the last one's state fastest."""
        inputs = self.inputs(evidence)
        free = self.free(targets, inputs)
        if len(targets) > 1:  # the result, a copy, and its labels
            size = math.prod([self.graph.states[target] for target in targets])
            if (memory := size * (24 + len(targets))) > self.budget.memory:
                raise self.budget.refusal(size, memory)
        (values, *_), numbers = self.solve(self.question(inputs, joint=free, exact=exact), inputs)
        joint = self._normalise([np.asarray(values).ravel()], numbers, evidence)[0]
        if len(free) == len(targets):
            return joint
        varied = [v for v in targets if self.graph.states[v] > 1]
        whole = np.full([self.graph.states[v] for v in varied], Fraction(0) if exact else 0.0)
        place = (*(inputs.states.get(v, slice(None)) for v in varied), ...)
        whole[place] = joint.reshape(whole[place].shape)
        return whole.ravel()

    def marginals(
        self, variables: Sequence[int], evidence: Evidence, exact: bool = False
    ) -> list[Array]:
        """The distribution of each variable, from a forward and a backward pass."""
        inputs = self.inputs(evidence)
        found: dict[int, Array] = {}
        free = self.free(variables, inputs)
        shared = self._shared(inputs, exact) if len(variables) == self.graph.visible else None
        questions, given = shared or (
            self.split(self.question(inputs, each=free, exact=exact)),
            inputs,
        )
        for question in questions:
            wanted = [0, *(i for i, v in enumerate(question.each, 1) if v not in inputs.states)]
            (total, *joints), numbers = self.solve(question, given, wanted)
            _, *normalised = self._normalise([np.ravel(total), *joints], numbers, evidence)
            found.update(zip([question.each[i - 1] for i in wanted[1:]], normalised, strict=True))
        sizes = self.graph.states
        return [
            found[v] if v in found else certainty(sizes[v], inputs.states.get(v, 0), exact)
            for v in variables
        ]

    def _shared(self, inputs: Inputs, exact: bool) -> tuple[list[Question], Inputs] | None:
        """A question for every marginal whose plan serves other evidence too, if one is cheap.

        Evidence can weigh a table rather than index it, and then the plan need not know of it.
        That costs next to nothing at a leaf, or anywhere in a network whose steps are all small.
        """
        graph = self.graph
        if inputs.forced or exact or graph.visible > 10_000:
            return None
        question = Question(frozenset(), frozenset(), frozenset(), each=graph.varied)
        whole = self.plan(question)
        cheap = whole.tape.cost < _PLANNING * len(whole.variables)
        if not self._undivided(whole) or not (cheap or graph.inner.isdisjoint(inputs.states)):
            return None
        weights = dict(inputs.weights)
        for variable, state in inputs.states.items():
            if graph.states[variable] > 1:
                sure = certainty(graph.states[variable], state, exact=False)
                weights[variable] = sure * weights[variable] if variable in weights else sure
        return [question], Inputs({}, weights, {})

    @staticmethod
    def _undivided(program: Program) -> bool:
        """Whether a plan is too cheap to be worth planning again in parts."""
        return program.feasible and program.work < 20 * _PLANNING * len(program.variables)

    def split(self, question: Question) -> list[Question]:
        """The question, or cheaper ones that cover its `each` between them.

        Unobserved children tie their parents together only when they are asked about, so
        asking about one at a time, with its ancestors, can cost far less than all at once.
        And one variable alone needs little memory, where all at once keep every table.
        """
        whole = self.plan(question)
        if self._undivided(whole):
            return [question]
        best, work = [question], whole.work if whole.feasible else self.budget.work
        for alone in (False, True) if whole.sliced or not whole.feasible else (False,):
            parts, spent, sliced = [], 0.0, False
            for part in self._parts(question, alone):
                program = self.plan(part)
                parts.append(part)
                sliced |= bool(program.sliced)
                spent += program.work + _PLANNING * len(program.variables)
                if spent > work or not program.feasible:
                    break
            else:
                best, work = parts or best, spent
                if not sliced:
                    break
        return best

    def _parts(self, question: Question, alone: bool) -> Iterator[Question]:
        """A question for each variable, with its ancestors unless it is to be alone."""
        wanted = set(question.each)
        known = [*question.observed, *question.weighted, *question.joint]
        for variable in sorted(question.each, key=self.graph.inner.__contains__):
            if variable in wanted:
                others = () if alone else self.graph.ancestors([variable, *known], question.cut)
                each = wanted.intersection([variable, *others])
                wanted -= each
                yield question._replace(each=tuple(sorted(each)))

    def log_probability(self, evidence: Evidence) -> float:
        value, numbers = self._total(evidence, exact=False)
        return log_scale(evidence) + (value if numbers is LOGS else math.log(value))

    def probability(self, evidence: Evidence, exact: bool = False) -> float | Fraction:
        value, numbers = self._total(evidence, exact)
        if exact:
            return math.prod(map(max, evidence.weights.values()), start=Fraction(value))
        scale = log_scale(evidence)
        if numbers is FLOATS and not scale:
            return value
        with np.errstate(over="ignore"):
            return float(np.exp(scale + (value if numbers is LOGS else math.log(value))))

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """The error for evidence of probability 0."""

        def is_impossible(findings: Sequence[int]) -> bool:
            inputs = self.inputs(evidence.only(findings))
            try:
                answers = self.solve(self.question(inputs), inputs)
            except TooLarge:  # fewer findings can make a harder query; then they all stay
                return False
            return bool(answers.arrays[0] == answers.numbers.zero)

        return evidence.impossible(minimal_conflict(evidence.findings, is_impossible))

    def _total(self, evidence: Evidence, exact: bool) -> tuple[float, Numbers]:
        inputs = self.inputs(evidence)
        answers = self.solve(self.question(inputs, scaled=False, exact=exact), inputs)
        return np.asarray(answers.arrays[0]).item(), answers.numbers

    def _normalise(self, joints: list[Array], numbers: Numbers, evidence: Evidence) -> list[Array]:
        """Divide each vector by its sum. The first one's sum is 0 only for impossible evidence."""
        if numbers is not FLOATS and joints[0].max() == numbers.zero:
            raise self.impossible(evidence)
        if numbers is LOGS:
            joints = [np.exp(joint - joint.max()) for joint in joints]
        if len(joints) == 1:
            return [joints[0] / np.add.reduce(joints[0])]
        lengths = list(map(len, joints))
        bounds = list(accumulate(lengths, initial=0))
        flat = np.concatenate(joints)
        flat /= np.repeat(np.add.reduceat(flat, bounds[:-1]), lengths)
        return [flat[start:end] for start, end in pairwise(bounds)]


def log_scale(evidence: Evidence) -> float:
    """The logarithm of what `inputs` divided the likelihoods by."""
    return sum(math.log(max(weights) or 1) for weights in evidence.weights.values())
