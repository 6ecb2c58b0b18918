"""Many cases at once: one plan with an axis for the rows, run on a cache-sized chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bnet.inference import engine as thresholds
from bnet.inference.engine import Engine, log_scale
from bnet.inference.numbers import FLOATS, LOGS, SUPPORT, Numbers, log_sum
from bnet.inference.program import MANY_ROWS, Program
from bnet.inference.run import BLANK, Inputs, certainty, run
from bnet.model.evidence import Evidence
from bnet.model.tables import Array
from bnet.progress import progress

_PLANNING = 10_000  # the work that could be done while a variable gets a plan for one row's blanks


class Cases(NamedTuple):
    codes: Mapping[int, Array]  # for each variable that is a column, each row's state or BLANK
    length: int
    numbers: Mapping[int, Array] = {}  # for the quantities among them, each row's number or NaN

    def take(self, rows: Array) -> Cases:
        codes, numbers = (
            {v: c[rows] for v, c in part.items()} for part in (self.codes, self.numbers)
        )
        return Cases(codes, len(rows), numbers)

    def distinct(self) -> tuple[Array, Array]:
        """The first row of each kind, and each row's kind."""
        matrix = np.stack([*self.codes.values(), *self.numbers.values()], axis=1)
        whole = matrix.view(np.dtype((np.void, matrix.strides[0]))).ravel()
        return np.unique(whole, return_index=True, return_inverse=True)[1:]


class Chunk(NamedTuple):
    """Some rows' outputs, each with the row axis last."""

    rows: Array
    program: Program
    inputs: Inputs
    outputs: list[Array]
    numbers: Numbers


def score(
    engine: Engine, target: int | None, cases: Cases, evidence: Evidence
) -> tuple[Array, Array]:
    """Each row's posterior of the target, and its log-probability: NaN and -inf if impossible."""
    inputs = engine.inputs(evidence)
    joint = engine.free([] if target is None else [target], inputs)
    size = 1 if target is None else engine.graph.states[target]
    posteriors, logs = np.empty((cases.length, size)), np.empty(cases.length)
    known = 1 if joint or target is None else certainty(size, inputs.states.get(target, 0), False)
    for rows, _, _, (values, *_), numbers in chunks(engine, cases, inputs, joint=joint):
        values = values.reshape(-1, len(rows))
        with np.errstate(invalid="ignore", divide="ignore"):
            if numbers is LOGS:
                logs[rows] = log_sum(values)
                values = np.exp(values - values.max(axis=0))
            total = values.sum(axis=0)
            posteriors[rows] = (values / total).T * known
            if numbers is FLOATS:
                logs[rows] = np.log(total)
    return posteriors, logs + log_scale(evidence)


def chunks(engine: Engine, cases: Cases, inputs: Inputs, **asked: Any) -> Iterator[Chunk]:
    """Run a question on every row: in floats, and in logarithms where underflow could show."""
    with progress("Scoring", cases.length) as advance:
        for members, program in _groups(engine, cases, inputs, asked):
            for start in range(0, len(members), program.rows):
                rows = members[start : start + program.rows]
                chunk = _run(engine, program, cases, inputs, rows, FLOATS)
                safe = _safe(engine, cases, chunk)
                if safe.all():
                    yield chunk
                else:
                    for part, numbers in ((rows[safe], FLOATS), (rows[~safe], LOGS)):
                        if len(part):
                            yield _run(engine, program, cases, inputs, part, numbers)
                advance(len(rows))


def _safe(engine: Engine, cases: Cases, chunk: Chunk) -> Array:
    """Which rows of a chunk run in floats cannot have been changed by underflow."""
    first = chunk.outputs[0].reshape(-1, len(chunk.rows))
    safe: Array = first.sum(axis=0) > thresholds.SAFE_TOTAL
    if safe.all():
        return safe
    sound = first > thresholds.SAFE_ENTRY
    safe |= sound.all(axis=0)
    if (doubtful := ~safe & sound.any(axis=0)).any():
        support = _run(engine, chunk.program, cases, chunk.inputs, chunk.rows[doubtful], SUPPORT)
        impossible = support.outputs[0].reshape(len(first), -1) == 0
        safe[doubtful] = (sound[:, doubtful] | impossible).all(axis=0)
    return safe


def _run(
    engine: Engine, program: Program, cases: Cases, inputs: Inputs, rows: Array, numbers: Numbers
) -> Chunk:
    if program.question.columns is None:  # one row, as plain evidence
        states = {
            v: int(code[rows[0]]) for v, code in cases.codes.items() if code[rows[0]] != BLANK
        }
        outputs = run(
            program, engine.graph, inputs._replace(states={**inputs.states, **states}), numbers
        )
        return Chunk(
            rows, program, inputs, [np.asarray(out)[..., None] for out in outputs], numbers
        )
    inputs = inputs._replace(codes=cases.take(rows).codes, rows=len(rows))
    return Chunk(rows, program, inputs, run(program, engine.graph, inputs, numbers), numbers)


def _groups(
    engine: Engine, cases: Cases, inputs: Inputs, asked: Mapping[str, Any]
) -> Iterator[tuple[Array, Program]]:
    """Rows that share a plan.

    A column without blanks indexes the tables, which removes its variable. One with blanks
    multiplies them, which serves every row but keeps the variable.
    """
    blank = {v: cases.codes[v] == BLANK for v in engine.free(sorted(cases.codes), inputs)}
    full = [variable for variable, gaps in blank.items() if not gaps.any()]
    gappy = [variable for variable, gaps in blank.items() if gaps.any() and not gaps.all()]
    question = engine.question(
        inputs, columns=tuple(full), gappy=tuple(gappy), rows=_planned(cases.length), **asked
    )
    program = engine.plan(question)
    if not gappy or (
        program.feasible and program.work / program.rows < _PLANNING * len(program.variables)
    ):
        yield np.arange(cases.length), engine.program(question)
        return
    gaps = np.stack([blank[variable] for variable in gappy], axis=1)
    patterns, which, counts = np.unique(gaps, axis=0, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(which.ravel(), kind="stable"), counts.cumsum()[:-1])
    for pattern, members in zip(patterns, groups, strict=True):
        seen = sorted(full + [v for v, gap in zip(gappy, pattern, strict=True) if not gap])
        if len(members) == 1 and "joint" in asked:  # a row axis would only slow it
            observed = question.observed.union(seen)
            own = question._replace(observed=observed, columns=None, rows=0, scaled=False)
        else:
            own = question._replace(columns=tuple(seen), rows=_planned(len(members)))
        yield members, engine.program(own._replace(gappy=()))


def _planned(rows: int) -> int:
    """Plans are made for only a few numbers of rows, so that they can be kept."""
    return 2 if rows <= 4 else 64 if rows <= 256 else MANY_ROWS
