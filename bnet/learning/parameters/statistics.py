"""The sufficient statistics of batches of cases: as observed, or as expected given the blanks.

Each node's `Kind` computes its own. This module finds the rows or derivatives that it needs.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.cases import frames
from bnet.errors import DataError
from bnet.inference import BLANK, Budget, Expectation, NetworkEngine
from bnet.learning.parameters.batches import Batch
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Kind
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import quote


class Statistics(NamedTuple):
    """The sufficient statistics of some rows, for each node that is being fitted."""

    by_node: dict[str, Any]
    rows: int
    weight: float  # of all the rows together
    log_likelihood: float = 0.0  # of the rows, if the statistics are expected ones
    incomplete: frozenset[str] = frozenset()  # if they are observed ones: the nodes that lack rows


def total(batches: Sequence[Statistics]) -> Statistics:
    """Add up the statistics of several batches."""
    by_node, rows, weights, log_likelihoods, incomplete = zip(*batches, strict=True)
    sums: dict[str, Any] = {name: sum(each[name] for each in by_node) for name in by_node[0]}
    lacking = frozenset[str]().union(*incomplete)
    return Statistics(sums, sum(rows), sum(weights), sum(log_likelihoods), lacking)


def observed_in_batch(batch: Batch, model: Model, names: Iterable[str]) -> Statistics:
    """Return each node's statistics from the rows that show it and all its parents."""
    by_node, incomplete, cases = dict[str, Any](), set[str](), batch.cases
    for name in names:
        kind = model.nodes[name].kind
        for copy, variable in enumerate(model.copies[name]):
            columns = [
                column_for(kind, model.node_of[v], cases.codes.get(v), cases.numbers.get(v))
                for v in (*model.parents[variable], variable)
            ]
            found, used_all = observed_in_family(kind, columns, batch.weights, copy == 0)
            by_node[name] = by_node.get(name, 0.0) + found
            incomplete.update([] if used_all else [name])
    return Statistics(by_node, cases.length, float(batch.weights.sum()), 0, frozenset(incomplete))


def column_for(
    kind: Kind, member: Node, codes: Array | None, numbers: Array | None
) -> tuple[Array | None, int]:
    """Return the `Column` that a kind takes for a member of its family. It may have no values."""
    family = kind.design.family if isinstance(kind, Regression | Logistic) else ()
    is_number = any(member.name == each.name and each.bins for each in family)
    return (numbers, 0) if is_number else (codes, len(member.states))


def observed_in_family(
    kind: Kind, columns: Sequence[tuple[Array | None, int]], weights: Array, is_first_copy: bool
) -> tuple[Any, bool]:
    """Return one variable's statistics from the rows with no blank, and whether that is all rows.

    `columns` has one from `column_for` for each parent, and then for the variable.
    """
    if not kind.counted or any(values is None and size != 1 for values, size in columns):
        return kind.no_statistics, False
    # A variable with one state is known to be in it, whatever the data has.
    known = [
        (np.zeros(len(weights), np.int8) if values is None or size == 1 else values, size)
        for values, size in columns
    ]
    blanks = [codes == BLANK for codes, size in known if size and codes.min(initial=0) == BLANK]
    blanks += [np.isnan(own) for own, size in known if not size and np.isnan(own.sum())]
    if blanks:
        seen = np.flatnonzero(~np.logical_or.reduce(blanks))
        known, weights = [(values[seen], size) for values, size in known], weights[seen]
    return kind.observed_statistics(known, weights, is_first_copy), not blanks


class EStep:
    """The E step of EM for some nodes: their expected statistics in a batch, under a model.

    It keeps what inference prepares for a batch, which with quantities includes their cells, for
    use in every iteration.
    """

    def __init__(self, names: Sequence[str], budget: Budget) -> None:
        self._names, self._budget = names, budget
        self._prepared: dict[int, Expectation] = {}  # by the id of the batch

    def __call__(self, batch: Batch, model: Model) -> Statistics:
        log_likelihood, gradient = 0.0, dict[Any, Any]()
        if batch.stepwise:
            logs, gradient = batch.stepwise.expectation(model, batch.weights)
            if logs.min() == -np.inf:  # the unrolled sequence raises an error that says why
                self.afresh(batch.stepwise.unrolled(int(logs.argmin())), model)
            log_likelihood = float(batch.weights @ logs)
        elif batch.cases.length:
            unrolled = batch.unroll(model) if batch.unroll else model
            if id(batch) not in self._prepared:
                engine = NetworkEngine(unrolled, self._budget)
                self._prepared[id(batch)] = engine.expectation(batch.cases)
            logs, gradient = self._prepared[id(batch)](unrolled, batch.weights)
            if logs.min() == -np.inf:
                engine, row = NetworkEngine(unrolled, self._budget), int(logs.argmin())
                label = batch.labels[row]
                raise frames.impossible_row(engine, Evidence(unrolled), batch.cases, row, label)
            log_likelihood = float(batch.weights @ logs)
        kinds = {name: model.nodes[name].kind for name in self._names}
        lacking = [name for name, kind in kinds.items() if kind.law and name not in gradient]
        if lacking and _shows_a_quantity(batch.unroll(model) if batch.unroll else model, batch):
            raise DataError(
                f"{quote(lacking[0])} cannot be fitted with these blanks or hidden nodes. That "
                "takes quantities that are all normal or lognormal, with few unknown discrete "
                "parents and no table below them: give each measurement a 'distribution', or drop "
                "or fill the rows with blanks"
            )
        by_node = {name: kind.expected_statistics(gradient) for name, kind in kinds.items()}
        return Statistics(by_node, batch.cases.length, float(batch.weights.sum()), log_likelihood)

    def afresh(self, batch: Batch, model: Model) -> Statistics:
        """Do the step and keep nothing, as on Dask's workers an id does not identify a batch."""
        return EStep(self._names, self._budget)(batch, model)


def _shows_a_quantity(model: Model, batch: Batch) -> bool:
    """Whether any row has a value for a quantity, or for a descendant of one."""
    shown = (v for v, codes in batch.cases.codes.items() if (codes != BLANK).any())
    return any(model.node_of[variable].name in model.involving_quantities for variable in shown)
