"""Linear Gaussian nodes as other tools hold them: a regression for each case of discrete parents.

A regression is a row of numbers: the intercept, the sd, and then a slope for each continuous
parent. The cases are in the order of a table's rows, with the last parent fastest.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnet.errors import mistake
from bnet.expressions.arrays import evaluate, quietly
from bnet.expressions.terms import Term, call, variable
from bnet.formats.foreign.shared.reading import ContinuousDraft
from bnet.formats.foreign.shared.table_draft import case_label
from bnet.model.assemble import Draft
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.linear import Input, ParentCases, coefficients, linear_gaussian
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.spelling import describe_linear, spell_input
from bnet.support.arrays import Array
from bnet.support.text import counted, unknown

NOT_LINEAR = "it is not linear in its continuous parents, with normal noise of a constant sd"


@dataclass
class Regressions:
    """Stands for a continuous node's table. Calling it gives the node its definition."""

    node: ContinuousDraft
    # Gives the rows, from the discrete parents and the continuous ones.
    read: Callable[[Sequence[Draft], Sequence[ContinuousDraft]], Array | list[list[float]]]

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> UniformRoot:
        discrete = [parent for parent in parents if not isinstance(parent, ContinuousDraft)]
        numeric = [parent for parent in parents if isinstance(parent, ContinuousDraft)]
        rows = np.asarray(self.read(discrete, numeric), float)
        if rows.shape != (cases := math.prod(len(p.states) for p in discrete), len(numeric) + 2):
            raise mistake(
                f"it needs {counted(cases, 'regression')}, one for each case of its discrete "
                f"parents, with an intercept and {counted(len(numeric), 'slope')}"
            )
        if not (is_sound := np.isfinite(rows).all(axis=1) & (rows[:, 1] >= 0)).all():
            where = f" in {case_label(discrete, int(is_sound.argmin()))}" if discrete else ""
            raise mistake(f"it needs finite coefficients and an sd of 0 or more{where}")
        inputs = [spell_input(parent.name, parent.in_logs) for parent in numeric]
        states = [parent.states for parent in discrete]
        self.node.definition |= describe_linear(rows, states, inputs, self.node.in_logs)
        return UniformRoot(len(self.node.states))


@quietly
def regression(term: Term, parents: Sequence[ContinuousDraft]) -> list[float]:
    """Return the regression that a term in these parents' names amounts to.

    The term may have any number of independent draws, each a "normal" of a mean and an sd.
    """
    positions, draws = {p.name: i for i, p in enumerate(parents)}, itertools.count(len(parents))

    def bind(part: Term) -> Term:
        if part.op == "name":
            if part.value not in positions:
                raise mistake(unknown("continuous parent", part.value, positions))
            return variable(positions[part.value])
        if part.op in ("state", "count", "any", "all"):
            raise mistake(NOT_LINEAR)
        args = list(map(bind, part.args))
        if part.op != "normal":
            return call("+", *args) if part.op == "sum" else part.with_args(args)
        mean, sd = args
        if not sd.inputs and evaluate(sd, {}) < 0:
            raise mistake("it has a draw whose sd is negative")
        return call("+", mean, call("*", sd, variable(next(draws))))

    bound = bind(term)
    line = coefficients(bound, ParentCases(tuple(bound.inputs), (), {}, 1))
    inputs = [Input(position, parent.in_logs) for position, parent in enumerate(parents)]
    noises = [Input(position, False) for position in range(len(parents), next(draws))]
    if line is None or line.keys() - {None, *inputs, *noises}:
        raise mistake(NOT_LINEAR)
    if not all(map(math.isfinite, line.values())):
        raise mistake("it has a coefficient that is not a finite number")
    sd = math.hypot(*(line[noise] for noise in noises))
    return [float(line.get(None, 0)), sd, *(float(line.get(each, 0)) for each in inputs)]


def can_hold(model: Model, equations: bool = False) -> bool:
    """Return whether a tool with linear Gaussian nodes can hold all the model's quantities.

    A tool with `equations` also has lognormal nodes, and tables over a continuous parent's bins.
    """
    quantities = model.quantities
    ends = {model.copies[name][end] for name in quantities for end in (0, -1)}  # a chain's two laws
    laws = [linear_gaussian(model, each) for each in ends]
    if model.doubts or not all(law and (equations or not law.in_logs) for law in laws):
        return False
    below = {child for name in quantities for child in model.graph.children(name)} - quantities
    read = [each.parents for each in model.utilities] + [d.knows for d in model.decisions.values()]
    has_noise = any(law and law.parameters[:, 1].any() for law in laws)  # or else tables are exact
    return has_noise and (equations or not below) and all(map(quantities.isdisjoint, read))


def regressions_of(model: Model, number: int) -> Array:
    """Return a variable's regressions on all its parents, even those that its law does not read."""
    law, parents = linear_gaussian(model, number), model.parents[number]
    assert law
    numeric = [i for i, parent in enumerate(parents) if model.node_of[parent].kind.law]
    sizes = {i: len(model.node_of[p].states) for i, p in enumerate(parents) if i not in numeric}
    rows = np.zeros((*sizes.values(), len(numeric) + 2))
    columns = [0, 1, *(2 + numeric.index(position) for position in law.numeric)]
    shape = [size if position in law.discrete else 1 for position, size in sizes.items()]
    rows[..., columns] = law.parameters.reshape(*shape, -1)
    return rows.reshape(-1, len(numeric) + 2)
