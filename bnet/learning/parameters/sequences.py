"""Rows that are the steps of sequences, to count or to give to EM."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bnet.cases import frames
from bnet.cases.time_series import as_sequences
from bnet.errors import DataError, QueryError
from bnet.inference import Budget, Cases, stepwise_expectation
from bnet.learning.parameters.batches import Batch, StepwiseCases
from bnet.learning.parameters.statistics import Statistics, column_for, observed_in_family
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import listing

# Unrolled sequences that are equal are joined, and the core takes hundreds of the others at once.
# That is quicker than following each if they are short, or if they are many and have few states.
_LONG, _MANY, _FEW_STATES = 16, 1000, 8


def weighted_ids(ids: Array, weights: Array, labels: Any) -> Array:
    """Check that each sequence has one weight, and return the ids of the rows where it is not 0."""
    _, first, which = np.unique(ids, return_index=True, return_inverse=True)
    if (differs := weights != weights[first][which]).any():
        label = frames.quote_row(labels[differs.argmax()])
        raise DataError(f"row {label}: a sequence has one weight, and this row's is another")
    return np.asarray(ids[weights > 0])


def _needing_all_steps(model: Model) -> dict[str, None]:
    """Return the nodes that have all the copies of another as parents, and their descendants."""
    nodes = model.nodes
    return model.graph.descendants(
        name
        for name, node in nodes.items()
        if any(nodes[parent].repeat not in (None, node.repeat) for parent in node.parents)
    )


def _unrolled(steps: int, model: Model) -> Model:
    """Return the model with this many steps, less the nodes that need a set number of them."""
    dropped = _needing_all_steps(model)
    kept = Model({name: node for name, node in model.nodes.items() if name not in dropped})
    return kept.with_repeat([node.name for node in kept.repeated], steps)


class StepRows:
    """A batch whose rows are steps, grouped into sequences."""

    def __init__(self, model: Model, batch: Batch, ids: Array, fitted: Collection[str]) -> None:
        used = [model.one_step.variables[variable] for variable in batch.cases.codes]
        if unfit := [name for name in _needing_all_steps(model) if name in fitted or name in used]:
            raise QueryError(
                f"{listing(unfit)} cannot be fitted to sequences or be a column of them, as it "
                "depends on all the steps, whose number varies: hold it fixed, with no column"
            )
        self._model, self._sequences = model, as_sequences(model, batch.cases, ids, batch.labels)
        self._starts, self._lengths = self._sequences.starts[:-1], self._sequences.lengths
        first_rows = np.argsort(ids, kind="stable")[self._starts]
        self._weights, self._labels = batch.weights[first_rows], batch.labels[first_rows]

    def observed(self, model: Model, names: Iterable[str]) -> Statistics:
        """Return each node's statistics from the steps that show it and all its parents."""
        every, row_weights = np.arange(self._lengths.sum()), self._weights.repeat(self._lengths)
        later = np.delete(every, self._starts)
        by_node, incomplete = dict[str, Any](), set[str]()
        for name in names:
            node = model.nodes[name]
            # The rows to count, each with the nodes that are parents from the row before.
            groups: list[tuple[Array, tuple[str, ...]]] = [(self._starts, ())]
            if node.kind.previous:
                groups.append((later, node.kind.previous))
            elif node.repeat:
                groups = [(every, ())]
            for rows, previous in groups:
                columns = [self._column(node, parent, rows) for parent in node.parents]
                columns += [self._column(node, parent, rows - 1) for parent in previous]
                columns.append(self._column(node, name, rows))
                weights = row_weights[rows]
                found, used_all = observed_in_family(node.kind, columns, weights, not previous)
                by_node[name] = by_node.get(name, 0.0) + found
                incomplete.update([] if used_all else [name])
        return Statistics(by_node, len(every), float(row_weights.sum()), 0, frozenset(incomplete))

    def _column(self, child: Node, name: str, rows: Array) -> tuple[Array | None, int]:
        """Return the column for a member of a node's family, in some of the rows."""
        member, found = self._model.nodes[name], self._sequences
        values, size = column_for(
            child.kind, member, found.codes.get(name), found.numbers.get(name)
        )
        if values is not None and not member.repeat:
            values = values.repeat(self._lengths)
        return None if values is None else values[rows], size

    def batches(self, model: Model, budget: Budget) -> Iterator[Batch]:
        """Yield batches for EM, in which each case is a whole sequence.

        Long sequences, and all those of regressions, share one that is followed step by step, if
        the model allows. Any others share an unrolled one with those whose lengths have the same
        power of two.
        """
        _, powers = np.frexp(self._lengths)
        is_followed = self._lengths >= _LONG
        states = math.prod(len(node.states) for node in model.repeated if node.kind.previous)
        if states <= _FEW_STATES:
            is_followed &= np.bincount(powers)[powers] < _MANY
        is_followed |= any(node.kind.law and node.kind.fitted for node in model.nodes.values())
        if len(long := np.flatnonzero(is_followed)):
            sequences = self._sequences.take(long, {node.name for node in model.repeated})
            if expectation := stepwise_expectation(model, sequences, budget):
                stepwise = StepwiseCases(expectation, lambda row: self._unrolled(long[[row]]))
                cases = Cases({}, len(long))
                yield Batch(cases, self._weights[long], self._labels[long], stepwise=stepwise)
                powers[long] = 0
        for power in np.unique(powers[powers > 0]):
            yield self._unrolled(np.flatnonzero(powers == power))

    def _unrolled(self, which: Array) -> Batch:
        """Return some sequences as cases of an unrolled model. Blanks fill out the shorter ones."""
        model, steps = self._model, int(self._lengths[which].max())
        if steps * len(model.repeated) > limits.VARIABLES:
            raise DataError(
                f"a sequence of {steps:,} steps passes the limit of {limits.VARIABLES:,} "
                "variables, counting each step: cut it into shorter ones"
            )
        taken = self._sequences.take(which, {node.name for node in model.repeated}, steps)
        unroll, codes, numbers = partial(_unrolled, steps), dict[int, Array](), dict[int, Array]()
        copies = unroll(model).copies
        for by_copy, by_node in ((codes, taken.codes), (numbers, taken.numbers)):
            for name, column in by_node.items():
                by_copy |= zip(copies[name], column.reshape(len(which), -1).T, strict=True)
        cases = Cases(codes, len(which), numbers)
        return Batch(cases, self._weights[which], self._labels[which], unroll)
