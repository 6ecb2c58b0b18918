"""A question's plan, ready to run on any evidence about the same variables."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.inference import plan
from bnet.inference.backward import Backward
from bnet.inference.graph import Graph
from bnet.inference.kernels import Numbers
from bnet.inference.scopes import symbol, variable_of
from bnet.model.tables import Array

_ALL = slice(None)
_TRIVIAL = 2**18  # a plan of this cost is not worth trimming or watching


class Question(NamedTuple):
    """All that a plan depends on: which variables play which part, but not their states."""

    joint: tuple[int, ...] = ()  # the first answer is P(these, evidence)
    each: tuple[int, ...] = ()  # then P(variable, evidence) for each of these
    observed: frozenset[int] = frozenset()
    weighted: frozenset[int] = frozenset()
    cut: frozenset[int] = frozenset()  # from their parents, by do()
    scaled: bool = False  # whether the answers may all be off by one positive factor


class Inputs(NamedTuple):
    """The rest of the evidence."""

    states: Mapping[int, int]  # of the observed variables
    weights: Mapping[int, Array]  # at most 1, so that no product passes 1
    forced: Mapping[int, int]


class Program:
    def __init__(self, graph: Graph, question: Question) -> None:
        self.graph = graph
        joint, each, observed, weighted, cut, scaled = question
        # Barren variables, with nothing asked or known at or below them, sum to 1 and are left out.
        variables = graph.ancestors([*joint, *each, *observed, *weighted], cut)
        drop = dict.fromkeys([ord(symbol(variable)) for variable in observed])
        full = [graph.scope([v]) if v in cut else graph.scopes[v] for v in variables]
        factors = {v: scope.translate(drop) for v, scope in zip(variables, full, strict=True)}
        keep = graph.scope(joint)
        self.tape, answer = plan.eliminate(list(factors.values()), graph.sizes, keep, graph.rank)
        if scaled and self.tape.cost > _TRIVIAL:
            needed = graph.needed(factors, keep + graph.scope(each), cut)
            if len(needed) < len(factors):
                factors = {variable: factors[variable] for variable in needed}
                scopes = list(factors.values())
                self.tape, answer = plan.eliminate(scopes, graph.sizes, keep, graph.rank)
        self.variables = list(factors)
        self.outputs = [answer]
        if each and self.tape.cost < float("inf"):
            backward = Backward(self.tape, answer)
            # From the root down, so that a large adjoint is used up before the next is made.
            names = sorted(map(symbol, each), key=backward.holder, reverse=True)
            slots = {name: backward.marginal(name) for name in names}
            self.outputs += [slots[symbol(variable)] for variable in each]
        whole = dict(zip(variables, full, strict=True))
        self._touched = [
            (slot, variable, list(map(variable_of, whole[variable])))
            for slot, (variable, scope) in enumerate(factors.items())
            if scope != whole[variable] or variable in weighted or variable in cut
        ]

    @cached_property
    def releases(self) -> dict[int, list[int]]:
        """The slots to let go once each slot is filled."""
        if self.tape.cost <= _TRIVIAL:
            return {}
        steps = enumerate(self.tape.steps, self.tape.factors)
        last_use = {slot: filled for filled, step in steps for slot in step.inputs}
        for slot in self.outputs:
            last_use.pop(slot, None)
        releases: dict[int, list[int]] = {}
        for slot, filled in last_use.items():
            releases.setdefault(filled, []).append(slot)
        return releases

    @cached_property
    def peak(self) -> int:
        """The most entries alive at once, counting the copies that a step may make."""
        tape, alive, peak = self.tape, 0, 0
        for slot, step in enumerate(tape.steps, tape.factors):
            alive += tape.size(step.result)
            peak = max(peak, alive + sum(map(tape.size, step.scopes)))
            done = [other for other in self.releases.get(slot, ()) if other >= tape.factors]
            alive -= sum(tape.size(tape.scopes[other]) for other in done)
        return peak

    def run(self, inputs: Inputs, numbers: Numbers) -> list[Array]:
        values: list[Any] = self._factors(inputs, numbers)
        contract, releases = numbers.contract, self.releases
        for step in self.tape.steps:
            operands = [values[slot] for slot in step.inputs]
            for slot in releases.get(len(values), ()):
                values[slot] = None
            values.append(contract(step, operands))
        return [values[slot] for slot in self.outputs]

    def _factors(self, inputs: Inputs, numbers: Numbers) -> list[Array]:
        """The tables, with the evidence applied."""
        states, weights, forced = inputs
        values = list(map(self.graph.arrays(numbers).__getitem__, self.variables))
        for slot, variable, axes in self._touched:
            table = values[slot]
            if variable in forced:
                table = numbers.convert(certainty(self.graph.states[variable], forced[variable]))
            if variable in weights:
                table = numbers.times(table, numbers.convert(weights[variable]))
            values[slot] = table[tuple([states.get(axis, _ALL) for axis in axes])]
        return values or [numbers.convert(np.array(Fraction(1)))]


def certainty(size: int, state: int) -> Array:
    """The distribution that is sure of one state, in fractions."""
    values = np.full(size, Fraction(0))
    values[state] = Fraction(1)
    return values
