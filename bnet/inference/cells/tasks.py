"""The engine's other tasks, each put to cells that are fine enough for it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.cells import simulate
from bnet.inference.cells.adapt import Focus
from bnet.inference.cells.beliefs import Inquiry, Wanted
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.layout import Layout, truncated
from bnet.inference.cells.mesh import Mesh
from bnet.inference.cells.refine import Reading, refine
from bnet.inference.evidence import number_of, representatives
from bnet.inference.plan import Plan
from bnet.inference.tables import derivatives, mpe, sampling
from bnet.inference.tables.core_plan import describe_plans
from bnet.model.accuracy import RAREST, RELATIVE, tolerance
from bnet.model.draws import Drawn, of_numbers, within
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Uniforms
from bnet.model.tables import Table
from bnet.support.arrays import Array, Generator

_CASE_BYTES = 12  # for each variable in each case that is drawn


@quietly
def most_probable(
    variables: Sequence[int], evidence: Evidence, budget: Budget
) -> tuple[list[int], float]:
    """Of the quantities, the best bins: their cells are summed out."""
    layout = Layout(evidence, variables, tied=variables)
    slots = list(map(layout.state, variables))

    def read(discrete: Discrete) -> Reading[tuple[list[int], float]]:
        best = mpe.most_probable(discrete.tables, slots, discrete.evidence)
        chance = np.array([math.exp(best[1])])
        return Reading(best, chance, tolerance(chance, budget.accuracy))

    try:
        (states, log), (better,), _, _ = refine(layout, budget, read)
    except TooLarge as error:
        raise TooLarge(f"{error} Or explain fewer variables (over=, or --over).") from None
    return states, min(math.log(better), 0.0) if better > RAREST else log


@quietly
def sample(count: int, evidence: Evidence, budget: Budget, rng: Generator) -> dict[int, Array]:
    """With no findings, straight from the laws. Else from cells that suit every posterior."""
    model, evidence = evidence.model, evidence.expanded()
    variables = range(len(model.variables))
    if (memory := count * (_CASE_BYTES * len(variables) + 64)) > budget.memory:
        raise budget.refusal(count * len(variables), memory, "Draw fewer cases at a time")
    drawn: dict[int, Drawn] = {}
    if evidence.findings or truncated(model):
        for each in evidence.observed:
            if not model.owners[each].bins or number_of(evidence, each) is not None:
                drawn[each] = simulate.held(evidence, each, False, np.zeros(count))
        alike = representatives(evidence, [v for v in variables if v not in drawn])
        asked = list(dict.fromkeys(alike.values()))
        inquiry = Inquiry(Wanted(asked, tied=True), evidence, budget)
        discrete = inquiry.answer(extrapolate=False).discrete
        codes = sampling.sample(discrete.tables, count, discrete.evidence, rng)
        for each, slot in zip(asked, inquiry.slots, strict=True):
            bins, drawn[each] = model.owners[each].bins, Drawn(codes[slot])
            if bins and inquiry.layout.has_cells(each):
                own = inquiry.layout.cells(each)
                numbers = within(discrete.cells[own], codes[own], rng.random(count))
                drawn[each] = of_numbers(bins, numbers)
    simulate.forward(evidence, variables, drawn, Uniforms(lambda: rng.random(count)))
    return {variable: found.states for variable, found in drawn.items()}


@quietly
def gradient(target: int, state: int, evidence: Evidence, budget: Budget) -> dict[Table, Array]:
    """The derivative of a posterior by each entry of the nodes' own tables."""
    model, evidence = evidence.model, evidence.expanded()
    with_tables = [v for v in evidence.findings if model.owners[v].kind.parts]
    layout = Layout(evidence, [target, *with_tables])
    slot = layout.state(target)
    nodes = dict.fromkeys(model.owners[each] for each in layout.tables.values())
    own = [factor.table for node in nodes for factor in node.kind.factors]

    def read(discrete: Discrete) -> Reading[dict[Table, Array]]:
        found = derivatives.gradient_by_table(
            discrete.tables, slot, state, discrete.evidence, set(own)
        )
        found = {table: found[table] for table in own if table in found}
        sizes = np.abs(values := np.concatenate([[], *found.values()], None))
        allowed = RELATIVE * budget.accuracy * np.maximum(sizes, sizes.max(initial=0) / RELATIVE)
        return Reading(found, values, allowed + 1e-12)

    def focus(discrete: Discrete) -> list[Focus]:
        states = layout.slots.all[slot].states or 1
        return [Focus([slot], 1.0 * (np.arange(states)[:, None] == state), 0.5)]

    return refine(layout, budget, read, focus, extrapolate=False).result


@quietly
def first_plan(targets: Sequence[int], together: bool, evidence: Evidence, budget: Budget) -> Plan:
    """The plan on the first cells."""
    if not together:
        targets = list(dict.fromkeys(representatives(evidence, targets).values()))
        known = evidence.expanded().observed
        targets = [target for target in targets if target not in known]
    inquiry = Inquiry(Wanted(targets, together), evidence, budget)
    mesh = Mesh(inquiry.layout, budget)
    discrete = mesh.build()
    parts = discrete.tables.query_plans(inquiry.slots, together, discrete.evidence)
    names = [slot.owner.name for slot in mesh.slots]
    refined = list(dict.fromkeys(names[index] for index in mesh.refined))
    return describe_plans(parts, discrete.tables.graph.states, names, refined)
