"""Counting cases into tables: as they are, or by their expected states where cells are blank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bnet import frames
from bnet.inference.engine import Engine
from bnet.inference.numbers import LOGS
from bnet.inference.rows import Cases, Chunk, chunks
from bnet.inference.run import BLANK
from bnet.inference.traceback import flat_index
from bnet.model.evidence import Evidence
from bnet.model.nodes import Model
from bnet.model.noisy import NoisyMax
from bnet.model.tables import Array, Table

Key = tuple[str, int]  # a node, and which of its `parts`


class Batch(NamedTuple):
    cases: Cases
    weights: Array
    labels: Any  # of the rows, for errors

    def merged(self) -> Batch:
        """With the rows that are alike as one, of their total weight."""
        if not self.cases.length:
            return self
        matrix = np.stack(list(self.cases.codes.values()), axis=1)
        whole = matrix.view(np.dtype((np.void, matrix.strides[0]))).ravel()
        _, first, which = np.unique(whole, return_index=True, return_inverse=True)
        return Batch(self.cases.take(first), np.bincount(which, self.weights), self.labels[first])


class Tally(NamedTuple):
    counts: dict[Key, Array]
    rows: int
    weight: float
    log_likelihood: float = 0.0
    complete: bool = True  # whether every row could be counted in every table


def total(tallies: Iterable[Tally]) -> Tally:
    parts, counts = list(tallies), dict[Key, Any]()
    for part in parts:
        for key, values in part.counts.items():
            counts[key] = counts.get(key, 0) + values
    _, rows, weights, logs, complete = zip(*parts, strict=True)
    return Tally(counts, sum(rows), sum(weights), sum(logs), all(complete))


def count(batch: Batch, model: Model, names: Iterable[str]) -> Tally:
    """The rows in which a node and its parents are all observed."""
    codes, length = batch.cases
    gaps = {
        variable: code == BLANK for variable, code in codes.items() if code.min(initial=0) == BLANK
    }
    counts, complete = {}, True
    for name in names:
        table = model.nodes[name].distribution
        if isinstance(table, NoisyMax):  # which cause had the effect is never observed
            complete = False
            continue
        counts[name, 0] = np.zeros(table.values.shape)
        for variable in model.copies[name]:
            family = [
                v for v in (*model.parents[variable], variable) if len(model.owners[v].states) > 1
            ]
            if any(v not in codes for v in family):
                complete = False
                continue
            places = flat_index([(codes[v], len(model.owners[v].states)) for v in family], length)
            weights = batch.weights
            if blanks := [gaps[v] for v in family if v in gaps]:
                seen, complete = ~np.logical_or.reduce(blanks), False
                places, weights = places[seen], weights[seen]
            counts[name, 0] += np.bincount(places, weights, table.entries).reshape(
                table.values.shape
            )
    return Tally(counts, length, float(batch.weights.sum()), 0.0, complete)


def expect(batch: Batch, model: Model, engine: Engine | None = None) -> Tally:
    """The E step. An entry's expected count is its value times the log-likelihood's derivative."""
    engine = engine.retabled(model) if engine else Engine(model)
    nothing, log_likelihood = Evidence(model), 0.0
    slopes: dict[Table, Any] = {}
    for chunk in (
        chunks(engine, batch.cases, engine.inputs(nothing), slopes=True)
        if batch.cases.length
        else ()
    ):
        in_logs, (totals, *adjoints) = chunk.numbers is LOGS, chunk.outputs
        logs, weights = totals if in_logs else np.log(totals), batch.weights[chunk.rows]
        if logs.min() == -np.inf:
            row = chunk.rows[logs.argmin()]
            raise frames.impossible_row(engine, nothing, batch.cases, row, batch.labels[row])
        log_likelihood += float(weights @ logs)
        shares = weights if in_logs else weights / totals
        informed = _informed(engine, chunk)
        for variable, adjoint in zip(chunk.program.variables, adjoints, strict=True):
            table = engine.graph.tables[variable]
            by_row = np.exp(np.minimum(adjoint - logs, 600)) if in_logs else adjoint
            slope = _over_rows(
                engine, chunk, variable, by_row, shares * informed[variable]
            ).reshape(table.values.shape)
            slopes[table] = slopes.get(table, 0) + slope
    counts: dict[Key, Array] = {}
    for name, node in model.nodes.items():
        if isinstance(node.distribution, NoisyMax):
            slopes |= node.distribution.slopes(slopes)
        counts |= {
            (name, i): part.values * slopes.get(part, 0) for i, part in enumerate(node.parts)
        }
    return Tally(counts, batch.cases.length, float(batch.weights.sum()), log_likelihood)


def _informed(engine: Engine, chunk: Chunk) -> dict[int, Array]:
    """For each variable, the rows that observe it or a descendant.

    The others would only count its table as it stands, which slows EM and tells it nothing.
    """
    graph, codes = engine.graph, chunk.inputs.codes
    informed = dict.fromkeys(chunk.program.variables, np.zeros(len(chunk.rows), dtype=bool))
    for variable in reversed(graph.parents_first):
        if variable in informed:
            if variable in codes:
                informed[variable] = informed[variable] | (codes[variable] != BLANK)
            for parent in graph.parents[variable]:
                informed[parent] = informed[parent] | informed[variable]
    return informed


def _over_rows(engine: Engine, chunk: Chunk, variable: int, by_row: Array, shares: Array) -> Array:
    """Sum a derivative over the rows, into the entries of the table that each row indexed."""
    axes, sizes = engine.graph.axes[variable], engine.graph.states
    given = [axis for axis in axes if axis in (chunk.program.question.columns or ())]
    if not given:
        return np.asarray(by_row @ shares)
    free = [axis for axis in axes if axis not in given]
    places = flat_index([(chunk.inputs.codes[axis], sizes[axis]) for axis in given], len(shares))
    terms, width = (
        (by_row * shares).reshape(-1, len(shares)),
        int(np.prod([sizes[axis] for axis in given])),
    )
    flat = np.bincount(
        (np.arange(len(terms))[:, None] * width + places).ravel(), terms.ravel(), len(terms) * width
    )
    order = [*free, *given]
    return flat.reshape([sizes[axis] for axis in order]).transpose(
        [order.index(axis) for axis in axes]
    )
