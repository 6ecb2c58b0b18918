"""Counting cases into tables: as they are, or by their expected states where cells are blank."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.cases import frames
from bnet.inference import BLANK, Budget, Cases, Engine, Expectation
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.tables import Table, flat_index
from bnet.support.arrays import Array

Key = tuple[str, int]  # a node, and which of its `parts`


class Batch(NamedTuple):
    cases: Cases
    weights: Array
    labels: Any  # of the rows, for errors
    unroll: Callable[[Model], Model] | None = (
        None  # to the steps of its cases, if they are sequences
    )

    def lightest(self) -> float:
        return float(self.weights.min(initial=np.inf))

    def blanks(self) -> Counter[int]:
        """The blank cells of each variable that has any."""
        return +Counter({v: np.count_nonzero(own == BLANK) for v, own in self.cases.codes.items()})

    def merged(self) -> Batch:
        """With the rows that are alike as one, of their total weight."""
        if not self.cases.length:
            return self
        first, which = self.cases.distinct()
        weights = np.bincount(which, self.weights)
        return Batch(self.cases.take(first), weights, self.labels[first], self.unroll)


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
    counts, complete = dict[Key, Array](), True
    for name in names:
        if not (kind := model.nodes[name].kind).counted:
            complete = False
            continue
        counts |= {(name, index): np.zeros(p.values.shape) for index, p in enumerate(kind.parts)}
        for copy, variable in enumerate(model.copies[name]):
            family = (*model.parents[variable], variable)
            columns = [(codes.get(v), len(model.owners[v].states)) for v in family]
            index = min(copy, len(kind.parts) - 1)  # the first step has a table of its own
            found, whole = count_family(columns, batch.weights, kind.parts[index])
            counts[name, index] += found
            complete &= whole
    return Tally(counts, length, float(batch.weights.sum()), 0.0, complete)


def count_family(
    columns: Sequence[tuple[Array | None, int]], weights: Array, table: Table
) -> tuple[Array, bool]:
    """From each member's codes, if it has a column, and its size. With whether no row was left."""
    known = [(codes, size) for codes, size in columns if size > 1 and codes is not None]
    if len(known) < sum(size > 1 for _, size in columns):
        return np.zeros(table.values.shape), False
    places = flat_index(known, len(weights))
    if blanks := [codes == BLANK for codes, _ in known if codes.min(initial=0) == BLANK]:
        seen = ~np.logical_or.reduce(blanks)
        places, weights = places[seen], weights[seen]
    return np.bincount(places, weights, table.entries).reshape(table.values.shape), not blanks


class Expecter:
    """The E step. An entry's expected count is its value times the log-likelihood's derivative.

    It keeps what serves every iteration: with quantities, their cells.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._steps: dict[int, Expectation] = {}  # by batch

    def __call__(self, batch: Batch, model: Model) -> Tally:
        if not batch.cases.length:
            log_likelihood, gradient = 0.0, dict[Table, Any]()
        else:
            own = batch.unroll(model) if batch.unroll else model
            if id(batch) not in self._steps:
                self._steps[id(batch)] = Engine(own, self._budget).expectation(batch.cases)
            logs, gradient = self._steps[id(batch)](own, batch.weights)
            if logs.min() == -np.inf:
                engine, row = Engine(own, self._budget), int(logs.argmin())
                label = batch.labels[row]
                raise frames.impossible_row(engine, Evidence(own), batch.cases, row, label)
            log_likelihood = float(batch.weights @ logs)
        counts: dict[Key, Array] = {}
        for name, node in model.nodes.items():
            gradient |= node.kind.gradient(gradient)
            counts |= {
                (name, i): p.values * gradient.get(p, 0) for i, p in enumerate(node.kind.parts)
            }
        return Tally(counts, batch.cases.length, float(batch.weights.sum()), log_likelihood)


def expect(batch: Batch, model: Model, budget: Budget) -> Tally:
    return Expecter(budget)(batch, model)
