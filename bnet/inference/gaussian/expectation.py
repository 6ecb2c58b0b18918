"""The E step of EM: the gradient by each table, and the expected statistics of each regression."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from bnet.inference.backend import Expectation, Gradient
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK, Cases
from bnet.inference.gaussian.conditioned import Conditioned
from bnet.inference.gaussian.equations import Equations
from bnet.inference.gaussian.questions import Questions
from bnet.inference.tables import rows as table_rows
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.support.arrays import Array


def expectation(model: Model, cases: Cases, budget: Budget) -> Expectation:
    """Return the E step for some rows, whose quantities are all normal in each case."""
    # Neighbouring rows with the same blanks share most of the core's work.
    order = np.lexsort([codes == BLANK for codes in cases.codes.values()])
    cases = cases.take(order)
    # A row in which neither a variable nor a descendant is observed would only count its guess.
    tells = np.zeros((len(model.variables), cases.length), bool)
    for variable in sorted(range(len(tells)), key=model.parents_first, reverse=True):
        tells[variable] |= cases.codes.get(variable, BLANK) != BLANK
        tells[list(model.parents[variable])] |= tells[variable]

    def expect(model: Model, weights: Array) -> tuple[Array, Gradient]:
        logs, gradient = np.empty(cases.length), no_scatters(model)
        for rows, found in Questions(model, budget).condition_rows((), Evidence(model), cases):
            logs[order[rows]], by_free = _add_tables(found, weights[order[rows]], gradient)
            for equations in found.prepared.systems if logs[order[rows]].min() > -np.inf else ():
                _add_scatters(found, equations, by_free, tells[:, rows], budget, gradient)
        return logs, gradient

    return expect


def no_scatters(model: Model) -> Gradient:
    """Return the statistics of no rows, for each regression."""
    kinds = {name: node.kind for name, node in model.nodes.items()}
    return {name: own.no_statistics for name, own in kinds.items() if isinstance(own, Regression)}


def _add_tables(
    found: Conditioned, weights: Array, gradient: Gradient
) -> tuple[Array, dict[tuple[int, ...], Array]]:
    """Add to the gradient. Return the rows' logarithms, and their weights by free parents' case."""
    by_free: dict[tuple[int, ...], Array] = {(): weights[:, None]}
    if not found.blocks.needs_tables:
        return found.log_scales, by_free
    # Each likelihood is the table of an observed variable, whose expected counts are those weights.
    likelihoods, graph = found.evidence.observed, found.tables.graph
    codes = {**found.cases.codes, **dict.fromkeys(likelihoods, np.zeros(len(weights), int))}
    logs, by_table = table_rows.gradient(found.tables, Cases(codes, len(weights)), weights)
    for free, variable in zip(found.free_parents, likelihoods, strict=True):
        counts = graph.tables[variable].values * by_table.pop(graph.tables[variable])
        by_free[free] = counts[:, 0].reshape(len(weights), -1)
    for table, own in by_table.items():
        gradient[table] = gradient.get(table, 0) + own
    return logs + found.log_scales, by_free


def _add_scatters(
    found: Conditioned,
    equations: Equations,
    by_free: dict[tuple[int, ...], Array],
    tells: Array,
    budget: Budget,
    gradient: Gradient,
) -> None:
    blocks, model, places = found.blocks, found.blocks.model, equations.places
    families = {
        variable: [*blocks.families[variable].numeric, variable]
        for variable in equations.variables
        if variable in blocks.families and model.node_of[variable].name in gradient
        if blocks.block_of[variable].free in equations.parts
    }
    unknown = [
        [places[v] for v in own if v not in blocks.pattern.known] for own in families.values()
    ]
    pairs = dict.fromkeys(pair for own in unknown for pair in pairs_of(own))
    columns = {pair: column for column, pair in enumerate(pairs)}
    asked, listed = np.arange(len(places)), np.array(list(pairs), int).reshape(-1, 2)
    solution = equations.solve(found.known, asked, budget, pairs=listed)
    means, covariances = solution.moments.means, solution.moments.covariances
    for variable, family in families.items():
        name, own = model.node_of[variable].name, [places[v] for v in family]
        weights = by_free[blocks.block_of[variable].free] * tells[variable][:, None]
        gradient[name] += model.nodes[name].kind.scatter_of(  # type: ignore[attr-defined]
            equations.own_cases(variable, solution).ravel(),
            means[..., own].reshape(weights.size, -1),
            weights.ravel(),
            variable == model.copies[name][0],
            [covariances[..., columns[p]].ravel() if p in columns else None for p in pairs_of(own)],
        )


def pairs_of(members: Sequence[int]) -> list[tuple[int, int]]:
    """Return the pairs in the upper triangle of some members' covariance matrix, row by row."""
    return list(combinations_with_replacement(members, 2))
