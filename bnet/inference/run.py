"""Running a program: apply the evidence to the tables, then loop over the steps."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bnet.inference.graph import Graph
from bnet.inference.numbers import FLOATS, LOGS, SUPPORT, Numbers, log_contract
from bnet.inference.program import Program
from bnet.inference.scopes import Scope
from bnet.inference.shortcut import Shortcut
from bnet.model.tables import Array
from bnet.progress import progress

BLANK = -1  # a row's code for a variable that it does not observe
_ALL = slice(None)
_LONG = 10**8  # work that may be worth a progress bar


class Inputs(NamedTuple):
    """The part of the evidence that a plan does not depend on."""

    states: Mapping[int, int]  # of the observed variables
    weights: Mapping[int, Array]  # at most 1, so that no product passes 1
    forced: Mapping[int, int]
    codes: Mapping[int, Array] = {}  # each row's state of the variables that are columns
    rows: int = 0


def run(program: Program, graph: Graph, inputs: Inputs, numbers: Numbers) -> list[Array]:
    """The program's outputs, added up over its slices."""
    plain = numbers is FLOATS and not (inputs.weights or inputs.forced or inputs.rows)
    if plain and program.touched and not program.ones and program.roomy:
        if program.shortcut is None and program.used:
            tables = list(map(graph.arrays(FLOATS).__getitem__, program.variables))
            program.shortcut = Shortcut(
                program.tape, tables, program.touched, inputs.states, program.outputs
            )
        if program.shortcut:
            return program.shortcut.run(inputs.states)
        program.used = True
    if not program.sliced and program.work < _LONG:
        return _steps(program, factors(program, graph, inputs, numbers), numbers)
    scopes = [program.tape.scopes[slot] for slot in program.outputs]
    totals: list[Array] = []
    for fixed, outputs in slices(program, graph, inputs, numbers):
        for index, (scope, output) in enumerate(zip(scopes, outputs, strict=True)):
            if index == len(totals):
                lengths = zip(scope, np.shape(output), strict=True)
                shape = [program.sliced.get(name, length) for name, length in lengths]
                totals.append(np.full(shape, numbers.zero) if fixed else output)
            if fixed:
                part = _fix(totals[index], scope, fixed)
                numbers.plus(part, output, out=part)
    return totals


def slices(
    program: Program, graph: Graph, inputs: Inputs, numbers: Numbers
) -> Iterator[tuple[dict[str, int], list[Array]]]:
    """The outputs for each state of the sliced variables, whose axes have length 1."""
    tables = factors(program, graph, inputs, numbers)
    choices = list(map(range, program.sliced.values()))
    with progress("Eliminating", program.tape.cost * program.runs) as advance:
        for states in itertools.product(*choices):
            fixed = dict(zip(program.sliced, states, strict=True))
            pairs = zip(tables, program.tape.scopes, strict=False)
            values = [_fix(table, scope, fixed) for table, scope in pairs] if fixed else tables
            yield fixed, _steps(program, values, numbers, advance)


def _fix(array: Array, scope: Scope, fixed: Mapping[str, int]) -> Array:
    index = [slice(fixed[name], fixed[name] + 1) if name in fixed else _ALL for name in scope]
    return np.asarray(array)[(*index, ...)]


def _steps(
    program: Program,
    values: list[Any],
    numbers: Numbers,
    advance: Callable[[float], None] | None = None,
) -> list[Array]:
    fetch, releases, logs = values.__getitem__, program.releases, numbers is LOGS
    for inputs, step in program.tape.steps:
        if logs:
            maximise = len(values) >= program.tape.first_max
            values.append(log_contract(step, map(fetch, inputs), maximise))
        else:
            values.append(step.kernel(*map(fetch, inputs)))
        if numbers is SUPPORT:
            values[-1] = np.sign(values[-1])  # or the counts of ways would overflow
        if releases:
            for slot in releases.get(len(values) - 1, ()):
                values[slot] = None
        if advance:
            advance(step.size)
    return [values[slot] for slot in program.outputs]


def factors(program: Program, graph: Graph, inputs: Inputs, numbers: Numbers) -> list[Array]:
    """What fills the first slots: the tables with the evidence applied, then the rows' own."""
    states, weights, forced, codes, rows = inputs
    columns = program.question.columns
    indexed = {variable: codes[variable] for variable in columns or ()}
    values = list(map(graph.arrays(numbers).__getitem__, program.variables))
    for variable, state in forced.items():
        if variable in program.slots:
            values[program.slots[variable]] = numbers.convert(
                certainty(graph.states[variable], state)
            )
    for variable, weight in weights.items():
        if (slot := program.slots.get(variable)) is not None:
            values[slot] = numbers.times(values[slot], numbers.convert(weight))
    for slot, axes in program.touched:
        table = values[slot][tuple([states.get(axis, _ALL) for axis in axes])]
        if indexed:
            table = _by_row(table, [indexed.get(axis) for axis in axes if axis not in states])
        values[slot] = table
    for variable in program.question.gappy:
        code = codes[variable]
        allowed = (np.arange(graph.states[variable])[:, None] == code) | (code == BLANK)
        values.append(numbers.convert(allowed))
    for scope in program.ones:
        values.append(numbers.convert(np.ones([graph.sizes.get(name, rows) for name in scope])))
    return values or [numbers.convert(np.array(Fraction(1)))]


def _by_row(table: Array, codes: list[Array | None]) -> Array:
    """Index the axes that have codes, which become one last axis with an entry for each row."""
    free = [axis for axis, code in enumerate(codes) if code is None]
    given = {axis: code for axis, code in enumerate(codes) if code is not None}
    if not given:
        return table
    flat = np.ravel_multi_index(list(given.values()), [table.shape[axis] for axis in given])
    grouped = table.transpose([*free, *given]).reshape(*(table.shape[axis] for axis in free), -1)
    return np.asarray(grouped.take(flat, axis=-1))


def certainty(size: int, state: int, exact: bool = True) -> Array:
    """The distribution that is sure of one state."""
    values = np.full(size, Fraction(0)) if exact else np.zeros(size)
    values[state] += 1
    return values
