"""Counting cases into tables: as they are, or by their expected states where cells are blank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bnet.cases import frames
from bnet.inference import BLANK, Budget, Cases, Engine, Expectation
from bnet.model.evidence import Evidence
from bnet.model.nodes import Model
from bnet.model.tables import Array, Table, flat_index

Key = tuple[str, int]  # a node, and which of its `parts`


class Batch(NamedTuple):
    cases: Cases
    weights: Array
    labels: Any  # of the rows, for errors

    def lightest(self) -> float:
        return float(self.weights.min(initial=np.inf))

    def merged(self) -> Batch:
        """With the rows that are alike as one, of their total weight."""
        if not self.cases.length:
            return self
        first, which = self.cases.distinct()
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
    codes, length, _ = batch.cases
    gaps = {
        variable: code == BLANK for variable, code in codes.items() if code.min(initial=0) == BLANK
    }
    counts, complete = {}, True
    for name in names:
        if not (kind := model.nodes[name].kind).counted:
            complete = False
            continue
        (table,) = kind.parts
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


class Expecter:
    """The E step. An entry's expected count is its value times the log-likelihood's derivative.

    It keeps what serves every iteration: with quantities, their cells.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._step: Expectation | None = None

    def __call__(self, batch: Batch, model: Model) -> Tally:
        if not batch.cases.length:
            log_likelihood, slopes = 0.0, dict[Table, Any]()
        else:
            self._step = self._step or Engine(model, self._budget).expectation(batch.cases)
            logs, slopes = self._step(model, batch.weights)
            if logs.min() == -np.inf:
                engine, row = Engine(model, self._budget), int(logs.argmin())
                label = batch.labels[row]
                raise frames.impossible_row(engine, Evidence(model), batch.cases, row, label)
            log_likelihood = float(batch.weights @ logs)
        counts: dict[Key, Array] = {}
        for name, node in model.nodes.items():
            slopes |= node.kind.slopes(slopes)
            counts |= {
                (name, i): p.values * slopes.get(p, 0) for i, p in enumerate(node.kind.parts)
            }
        return Tally(counts, batch.cases.length, float(batch.weights.sum()), log_likelihood)


def expect(batch: Batch, model: Model, budget: Budget) -> Tally:
    return Expecter(budget)(batch, model)
