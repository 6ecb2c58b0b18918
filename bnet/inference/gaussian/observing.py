"""What observing a variable would give. For a quantity, that is an integral over its number.

The midpoint rule takes each point as a row of evidence. Once the rows have the points' weights, the
number of the row is a discrete variable that stands for the quantity.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.backend import Backend, Question, Task
from bnet.inference.cases import Cases
from bnet.inference.gaussian.conditioned import Conditioned
from bnet.inference.gaussian.normals import scaled
from bnet.inference.gaussian.questions import MOST_ENTRIES, Questions
from bnet.inference.logarithms import log_of
from bnet.inference.tables.elimination import Elimination
from bnet.inference.tables.information import mutual_information_each
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import is_in_logs
from bnet.model.tables import table_of_logs
from bnet.support.arrays import Array
from bnet.support.text import quote

_REACH = np.linspace(-12, 12, 49)  # in sds, which is far enough for the mean of a wide lognormal
_FIRST_POINTS = 32  # which for one normal are under an sd apart, and so add up to 1


class Worth(NamedTuple):
    """What a quantity's number is worth, as some points give it."""

    value: float
    miss: float  # a sign of its error, such as by how far the points miss a figure that is known
    tolerance: float  # of both


def accepts_information(questions: Questions, question: Question) -> bool:
    """Whether `information` can answer for the first variable and each of the others."""
    _, (target, *candidates), evidence, _ = question
    return all(
        can_integrate(questions, Backend.score, [target], each, evidence)
        and questions.accepts(Question(Backend.means, [target, each], evidence))
        if evidence.model.node_of[each].bins
        else questions.accepts(Question(Backend.posterior, [each, target], evidence))
        for each in candidates or [target]
    )


def information(questions: Questions, target: int, candidate: int, evidence: Evidence) -> float:
    """Return the bits that a candidate's state or number tells of the target's state or bin."""

    def bits(found: Conditioned, tables: Elimination, seen: int) -> float:
        return mutual_information_each(tables, target, [seen], found.evidence)[seen]

    def measure(found: Conditioned, tables: Elimination, row: int) -> Worth:
        miss = np.abs(tables.posterior([target], found.evidence) - exact).max()
        return Worth(bits(found, tables, row), miss, tables.budget.accuracy)

    if not evidence.model.node_of[candidate].bins:
        both = questions.condition([candidate, target], evidence)
        return bits(both, both.tables, candidate)
    (exact,) = questions.condition([target, candidate], evidence, Backend.means).marginals([target])
    return integrated(questions, Backend.score, [target], candidate, evidence, measure).value


def can_integrate(
    questions: Questions, task: Task, asked: Sequence[int], candidate: int, evidence: Evidence
) -> bool:
    """Whether a quantity has a mean in each case, and a task can be done given its number."""
    given = Question(task, asked, evidence, _as_rows(candidate, np.ones(1)))
    return all(map(questions.accepts, [Question(Backend.means, [candidate], evidence), given]))


def _as_rows(candidate: int, numbers: Array) -> Cases:
    return Cases({candidate: np.zeros(len(numbers), int)}, len(numbers), {candidate: numbers})


def integrated(
    questions: Questions,
    task: Task,
    asked: Sequence[int],
    candidate: int,
    evidence: Evidence,
    measure: Callable[[Conditioned, Elimination, int], Worth],
) -> Worth:
    """Return what a quantity's number is worth, from more and more points until that settles.

    `measure` is given the question, its tables, and the variable that stands for the quantity.
    """
    before = questions.condition([candidate], evidence)
    (weights,), ((means,), (sds,)) = before.weights(candidate), before.matched(candidate, False)
    in_logs = is_in_logs(evidence.model.node_of[candidate])
    grid = np.unique(means[weights > 0, None] + sds[weights > 0, None] * _REACH)
    are_atoms, count, last = len(grid) <= len(means), _FIRST_POINTS, np.inf
    if interval := evidence.intervals.get(candidate):  # so that no point has a cell across its end
        ends = np.array([interval.low, interval.high], float)
        grid = np.unique(grid.clip(*scaled(ends, in_logs)))
    while True:
        marks = np.interp(np.linspace(0, 1, count + 1), np.linspace(0, 1, len(grid)), grid)
        points = grid if are_atoms else (marks[:-1] + marks[1:]) / 2
        rows = _as_rows(candidate, np.exp(points) if in_logs else points)
        prepared = questions.prepared(asked, evidence, rows, task)
        assert prepared
        if count * prepared.blocks.entries > 8 * MOST_ENTRIES:
            raise TooLarge(
                f"the worth of observing {quote(evidence.model.variables[candidate])} takes too "
                "many points to integrate: leave it out of the candidates, or ask for less accuracy"
            )
        found = Conditioned(prepared, questions.plain, evidence.expanded(), rows)
        if are_atoms:  # whose rows may have the density of this number in place of a finding's
            chances = np.bincount(abs(means[:, None] - grid).argmin(axis=1), weights, len(grid))
            logs = found.log_scales + log_of(chances) - found.log_probabilities()
        else:
            logs = found.log_scales + log_of(np.diff(marks)) + points * in_logs
        total, row = np.logaddexp.reduce(logs), found.row
        tables = found.weighing if task is Backend.means else found.tables  # a mean needs no bins
        tables = tables.with_tables({row: ((), table_of_logs(logs[None] - total))})
        worth = measure(found, tables, row)
        # Points that missed a narrow component would not add up to the evidence's probability.
        lost = total + tables.log_probability(found.evidence) - before.log_probabilities()[0]
        is_settled = max(abs(worth.value - last), worth.miss) <= worth.tolerance
        if are_atoms or (is_settled and abs(lost) <= tables.budget.accuracy):
            return worth
        count, last = 2 * count, worth.value
