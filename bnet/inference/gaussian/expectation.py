"""The E step of EM: the gradient by each table, and the expected statistics of each regression."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from bnet.inference.backend import Backend, Expectation, Gradient, empty_gradient
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK, Cases
from bnet.inference.gaussian.conditioned import Conditioned
from bnet.inference.gaussian.equations import Equations
from bnet.inference.gaussian.grid import Grid
from bnet.inference.gaussian.questions import Questions
from bnet.inference.tables import rows as table_rows
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.model.training.counts import pack
from bnet.support.arrays import Array

# Statistics cost much the same for a few rows as for this many, so small sets of rows are joined.
_ENOUGH_ROWS = 4096


class _Rows(NamedTuple):
    """Some rows of a family, as `Regression.scatter_of` takes them."""

    cases: Array
    means: Array
    weights: Array
    covariances: Array  # by row and pair


def expectation(model: Model, cases: Cases, budget: Budget) -> Expectation:
    """Return the E step for some rows, whose only active readers are logistic."""
    # Neighbouring rows with the same blanks share most of the core's work.
    order = np.lexsort([codes == BLANK for codes in cases.codes.values()])
    cases = cases.take(order)
    # A row in which neither a variable nor a descendant is observed would only count its guess.
    tells = np.zeros((len(model.variables), cases.length), bool)
    for variable in sorted(range(len(tells)), key=model.parents_first, reverse=True):
        tells[variable] |= cases.codes.get(variable, BLANK) != BLANK
        tells[list(model.parents[variable])] |= tells[variable]

    def expect(model: Model, weights: Array) -> tuple[Array, Gradient]:
        logs, gradient = np.empty(cases.length), empty_gradient(model)
        questions, waiting = Questions(model, budget), defaultdict[int, list[_Rows]](list)
        parts = questions.condition_rows((), Evidence(model), cases, Backend.expectation)
        for rows, found in parts:
            logs[order[rows]], by_free = _add_tables(found, weights[order[rows]], gradient)
            for equations in found.prepared.systems if logs[order[rows]].min() > -np.inf else ():
                for variable, own in _rows(found, equations, by_free, tells[:, rows], budget):
                    waiting[variable].append(own)
                    if sum(len(part.weights) for part in waiting[variable]) > _ENOUGH_ROWS:
                        _add_scatter(model, variable, waiting.pop(variable), gradient)
        for variable, left in waiting.items():
            _add_scatter(model, variable, left, gradient)
        return logs, gradient

    return expect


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


def _rows(
    found: Conditioned,
    equations: Equations,
    by_free: dict[tuple[int, ...], Array],
    tells: Array,
    budget: Budget,
) -> Iterator[tuple[int, _Rows]]:
    """Yield each regression's family as it is expected, in each row and case of free parents."""
    blocks, model, places = found.blocks, found.blocks.model, equations.places
    families = {
        variable: [*blocks.families[variable].numeric, variable]
        for variable in equations.variables
        if variable in blocks.families and model.node_of[variable].kind.fitted
        if blocks.block_of[variable].free in equations.parts
    }
    unknown = [
        [places[v] for v in own if v not in blocks.pattern.known] for own in families.values()
    ]
    pairs = dict.fromkeys(pair for own in unknown for pair in pairs_of(own))
    columns = {pair: column for column, pair in enumerate(pairs)}
    asked, listed = np.arange(len(equations.variables)), np.array(list(pairs), int).reshape(-1, 2)
    solution = equations.solve(found.known, asked, budget, pairs=listed)
    means, covariances = solution.moments.means, solution.moments.covariances
    for variable, family in families.items():
        own = [places[v] for v in family]
        weights = (by_free[blocks.block_of[variable].free] * tells[variable][:, None]).ravel()
        by_pair = np.zeros((len(own_pairs := pairs_of(own)), len(weights)))
        for index, pair in enumerate(own_pairs):
            if pair in columns:
                by_pair[index] = covariances[..., columns[pair]].ravel()
        cases, numbers = equations.own_cases(variable, solution).ravel(), means[..., own]
        rows = _Rows(cases, numbers.reshape(len(weights), -1), weights, by_pair.T)
        grid = found.weighted.get(blocks.block_of[variable])
        for part in _given_states(grid, family, rows) if isinstance(grid, Grid) else [rows]:
            yield variable, part


def _given_states(grid: Grid, family: Sequence[int], rows: _Rows) -> Iterator[_Rows]:
    """Yield a family's rows once the states of its block's logistic nodes are allowed for."""
    slopes, (cases, means, weights, covariances) = grid.slopes(family), rows
    if (states := grid.states(family[-1])) is None:
        shift, spread = grid.changes
        added = pack(slopes @ spread @ slopes.swapaxes(1, 2))
        yield _Rows(
            cases, means + np.einsum("nia,na->ni", slopes, shift), weights, covariances + added
        )
        return
    # A logistic node gets a row for each point. Its gradient is linear in what is still unknown
    # there, so the means are enough.
    for items, points, _, shares in grid.parts:
        each = items.repeat(len(points))
        moves = np.tensordot(slopes[items].swapaxes(0, 1), points, (2, 1))
        filled = (means[items].T[..., None] + moves).reshape(len(family), -1).T
        filled[:, -1] = states[each]
        yield _Rows(cases[each], filled, weights[each] * shares.ravel(), filled[:, :0])


def _add_scatter(model: Model, variable: int, parts: list[_Rows], gradient: Gradient) -> None:
    cases, means, weights, covariances = map(np.concatenate, zip(*parts, strict=True))
    node = model.node_of[variable]
    if isinstance(node.kind, Logistic):
        gradient[node.name] += node.kind.statistics_of(cases, means, weights)
    elif isinstance(node.kind, Regression):
        is_first_copy = variable == model.copies[node.name][0]
        by_pair = [own if own.any() else None for own in covariances.T]
        gradient[node.name] += node.kind.scatter_of(cases, means, weights, is_first_copy, by_pair)


def pairs_of(members: Sequence[int]) -> list[tuple[int, int]]:
    """Return the pairs in the upper triangle of some members' covariance matrix, row by row."""
    return list(combinations_with_replacement(members, 2))
