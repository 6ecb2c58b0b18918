"""Drawing cases from a network, all rows at once."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bnet import core
from bnet.inference.cases import Cases
from bnet.inference.logarithms import log_of
from bnet.inference.sampling.weighting import Draws, Mixture
from bnet.inference.tables import rows
from bnet.inference.tables.elimination import Elimination
from bnet.inference.tables.factor_graph import FactorGraph
from bnet.inference.tables.propagation import likelihoods_below
from bnet.model.draws import Drawn
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import certainty, flat_index
from bnet.support.arrays import Array, Generator
from bnet.support.garbage import collector_paused

_CASE_BYTES = 64  # of working arrays for each case, beside a byte for each variable's state


def sample(tables: Elimination, count: int, evidence: Evidence, rng: Generator) -> dict[int, Drawn]:
    """Return every variable's state in each case, drawn exactly from the posterior.

    The findings' ancestors are drawn back along an elimination, and the rest from their tables.
    """
    graph = tables.graph
    work, memory = count * len(graph.states), count * (len(graph.states) + _CASE_BYTES)
    if memory > tables.budget.memory or work > tables.budget.work:
        raise tables.budget.refusal(work, memory, "Draw fewer cases at a time")
    states = tables.draw(rng.random(count), evidence)
    for variable, state in tables.findings(evidence).states.items():
        states[variable] = state
    return _forward(tables, states, rng)


def impute(
    tables: Elimination, cases: Cases, evidence: Evidence, rng: Generator
) -> dict[int, Drawn]:
    """The cases with each blank drawn from its posterior, given the rest of its row."""
    return _forward(tables, rows.draw(tables, cases, evidence, rng.random(cases.length)), rng)


def weighted_draws(tables: Elimination, target: int, evidence: Evidence) -> Draws:
    """Return a way to draw the cases of likelihood weighting, guided by belief propagation."""
    graph, given = tables.graph, tables.findings(evidence)
    observed, forced, weights = given
    states = given.states
    needed = {target, *forced, *tables.ancestors([target], given)}
    order = [variable for variable in graph.parents_first if variable in needed]

    findings = {v: certainty(graph.states[v], state) for v, state in states.items()}
    findings |= {v: findings.get(v, 1) * weight.astype(float) for v, weight in weights.items()}
    likelihoods = likelihoods_below(graph, order, findings, forced)

    def draw(uniforms: Mixture) -> tuple[Array, Array]:
        logs = np.zeros(rows := len(uniforms()))
        codes = {variable: np.broadcast_to(state, rows) for variable, state in states.items()}
        for variable in order:
            if variable not in codes:
                table, places = graph.tables[variable], table_rows(graph, variable, codes, rows)
                codes[variable] = uniforms.choose(table.values, places, likelihoods[variable])
        for variable, state in observed.items():
            column = log_of(graph.tables[variable].values[:, state])
            logs += column[table_rows(graph, variable, codes, rows)]
        for variable, weight in weights.items():
            logs += log_of(weight)[codes[variable]]
        return codes[target], logs

    return Draws(len(order), draw)


def _forward(tables: Elimination, states: Array, rng: Generator) -> dict[int, Drawn]:
    """Draw the states that are still blank from their tables."""
    asked = core.question(core.SAMPLE, core.Findings({}, {}, {}), each=tables.graph.parents_first)
    source = rng.bit_generator.ctypes  # which gives the core the numbers of `rng.random`
    arguments = core.choices(states), source.next_double, source.state
    with rng.bit_generator.lock:
        tables.core.call(core.library.bnet_forward_sample, "Sampling", asked, *arguments)
    with (
        collector_paused()
    ):  # which would go through all the tuples of a long chain again and again
        return dict(enumerate(map(Drawn, states)))


def table_rows(graph: FactorGraph, variable: int, codes: Mapping[int, Array], count: int) -> Array:
    """Return the row of a variable's table that its parents' states pick, in each case."""
    return flat_index([(codes[p], graph.states[p]) for p in graph.parents[variable]], count)
