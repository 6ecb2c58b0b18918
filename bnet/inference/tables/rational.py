"""Running the core's plans in fractions."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from bnet.core import Findings
from bnet.inference.tables.core_plan import CorePlan
from bnet.inference.tables.factor_graph import FactorGraph
from bnet.model.tables import Table
from bnet.support.arrays import Array
from bnet.support.progress import progress


class Rational:
    """Runs plans step by step in numpy arrays of fractions, for answers with no rounding."""

    def __init__(self, graph: FactorGraph) -> None:
        self._graph, self._fractions = graph, cache(_fractions)

    def run(self, plan: CorePlan, findings: Findings, joint: Sequence[int]) -> dict[int, Array]:
        """Return each output, flat, by the variable that it is about."""
        states, scopes = self._graph.states, plan.scopes
        axes = {v: [a for a in (v, *joint) if a >= 0 and states[a] > 1] for v, _ in plan.outputs}
        totals = {
            v: np.full([states[axis] for axis in own], Fraction(0)) for v, own in axes.items()
        }
        last_uses = {slot: i for i, step in enumerate(plan.steps) for slot in step[:2]}
        last_uses |= {slot: -1 for _, slot in plan.outputs}
        with progress("Eliminating", plan.runs * len(plan.steps)) as advance:
            for chosen in itertools.product(*(range(states[v]) for v in plan.sliced)):
                fixed = findings.states | dict(zip(plan.sliced, chosen, strict=True))
                values = dict(enumerate(self._inputs(plan, findings, fixed)))
                for index, (left, right, result) in enumerate(plan.steps):
                    operands = [(values[slot], scopes[slot]) for slot in (left, right)]
                    values[1 + len(plan.inputs) + index] = _contract(operands, result)
                    for slot in (left, right):
                        if last_uses[slot] == index:
                            del values[slot]
                    advance(1)
                for variable, slot in plan.outputs:
                    free = [axis for axis in axes[variable] if axis not in fixed]
                    part = _fix(totals[variable], axes[variable], fixed)
                    part += _contract([(values[slot], scopes[slot])], free)
        return {variable: total.ravel() for variable, total in totals.items()}

    def _inputs(self, plan: CorePlan, findings: Findings, fixed: Mapping[int, int]) -> list[Array]:
        graph, values = self._graph, [np.array(Fraction(1))]
        for variable, is_weights, _ in plan.inputs:
            axes = graph.axes(variable)
            shape = tuple([graph.states[axis] for axis in axes])
            if is_weights:
                own = slice(len(graph.parents[variable]), None)
                values.append(
                    _fix(findings.weights[variable].reshape(shape[own]), axes[own], fixed)
                )
            else:
                values.append(_fix(self._fractions(graph.tables[variable], shape), axes, fixed))
        return values


def _fractions(table: Table, shape: tuple[int, ...]) -> Array:
    return table.exact().reshape(shape)


def _fix(array: Array, axes: Sequence[int], fixed: Mapping[int, int]) -> Array:
    """Return a view of an array with some of its variables fixed at a state."""
    return array[(*[fixed.get(axis, slice(None)) for axis in axes], ...)]


def _contract(operands: Sequence[tuple[Array, Sequence[int]]], result: Sequence[int]) -> Array:
    """Multiply arrays, each given with its variables, and sum out all but the `result` ones."""
    if len(operands) == 2 and operands[0][1] == operands[1][1] == result:  # as with many witnesses
        return np.asarray(operands[0][0] * operands[1][0], dtype=object)
    labels: dict[int, int] = {}  # einsum takes only small numbers
    arguments: list[Any] = []
    for array, axes in operands:
        arguments += [array, [labels.setdefault(axis, len(labels)) for axis in axes]]
    return np.asarray(np.einsum(*arguments, [labels[axis] for axis in result]), dtype=object)
