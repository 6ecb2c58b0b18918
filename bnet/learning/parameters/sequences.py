"""Rows that are the steps of sequences, as cases of a network that is unrolled to their lengths."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.cases.time_series import constant
from bnet.cases.values import is_error, is_missing
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK, Cases
from bnet.learning.parameters.batches import Batch
from bnet.learning.parameters.statistics import Statistics, observed_in_family
from bnet.model.model import Model
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import fold, listing, quote


def split_sequence_column(frame: Any, sequence: object) -> tuple[pd.DataFrame, Array]:
    """Return the frame without the column that names the sequences, and each row's sequence id."""
    if frames.is_dask(frame):
        raise QueryError("sequences take a pandas frame, as Dask's partitions could cut one")
    try:
        (position,) = frames.find_columns(frames.checked(frame).columns, [sequence])
    except (QueryError, ValueError) as error:
        cause = error if isinstance(error, QueryError) else "two columns have that name"
        raise DataError(f"for the sequence: {cause}") from None
    column = frame.iloc[:, position]
    which, distinct = pd.factorize(column)
    names = [unicodedata.normalize("NFKC", str(name)).strip() for name in distinct]
    texts = np.array([*names, ""], object)  # a blank field has the code -1, and so gets the ""
    unnamed = np.array([is_missing(text) or is_error(text) for text in texts])[which]
    if unnamed.any():
        cause = "it is blank or marked as missing, and must name a sequence"
        raise frames.field_error(column, int(unnamed.argmax()), cause)
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(fold(text), text)) != text:
            raise DataError(
                f"the column {quote(column.name)} has {listing([other, text])}, which may be one "
                "sequence or two: spell them alike, or further apart"
            )
    rest = frame.iloc[:, [p for p in range(frame.shape[1]) if p != position]]
    return rest, pd.factorize(texts)[0][which]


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


class Sequences:
    """A batch whose rows are steps, sorted by sequence and then by step.

    Its cases have one variable for each node, numbered by the node's place in the model.
    """

    def __init__(self, model: Model, batch: Batch, ids: Array, fitted: Collection[str]) -> None:
        self._model, self._places = model, {name: place for place, name in enumerate(model.nodes)}
        used = [name for name, place in self._places.items() if place in batch.cases.codes]
        if unfit := [name for name in _needing_all_steps(model) if name in fitted or name in used]:
            raise QueryError(
                f"{listing(unfit)} cannot be fitted to sequences or be a column of them, as it "
                "depends on all the steps, whose number varies: hold it fixed, with no column"
            )
        order = np.argsort(ids, kind="stable")
        cases, ids, self._labels = batch.cases.take(order), ids[order], batch.labels[order]
        _, self._starts, ids = np.unique(ids, return_index=True, return_inverse=True)
        self._lengths, self._weights = np.bincount(ids), batch.weights[order]
        # A node that is not repeated has one value in a sequence, which is copied to all its rows.
        codes, numbers = dict(cases.codes), dict(cases.numbers)
        for name in [name for name in used if not model.nodes[name].repeat]:
            place = self._places[name]
            rows = constant(cases, place, ids, self._labels, name)[ids]
            codes[place] = codes[place][rows]
            if place in numbers:
                numbers[place] = numbers[place][rows]
        self._cases = Cases(codes, cases.length, numbers)

    def observed(self, names: Iterable[str]) -> Statistics:
        """Return each node's statistics from the steps that show it and all its parents."""
        every = np.arange(self._cases.length)
        later = np.delete(every, self._starts)
        by_node, complete = dict[str, Array](), True
        for name in names:
            node = self._model.nodes[name]
            # The rows to count, each with the nodes that are parents from the row before.
            groups: list[tuple[Array, tuple[str, ...]]] = [(self._starts, ())]
            if node.kind.previous:
                groups.append((later, node.kind.previous))
            elif node.repeat:
                groups = [(every, ())]
            for rows, previous in groups:
                columns = [self._column(parent, rows) for parent in node.parents]
                columns += [self._column(parent, rows - 1) for parent in previous]
                columns.append(self._column(name, rows))
                weights = self._weights[rows]
                found, used_all = observed_in_family(node.kind, columns, weights, not previous)
                by_node[name] = by_node.get(name, 0.0) + found
                complete &= used_all
        return Statistics(by_node, len(every), float(self._weights.sum()), complete=complete)

    def _column(self, name: str, rows: Array) -> tuple[Array | None, int]:
        """Return a node's state in these rows, or None with no column, and its number of states."""
        codes = self._cases.codes.get(self._places[name])
        return None if codes is None else codes[rows], len(self._model.nodes[name].states)

    def batches(self) -> Iterator[Batch]:
        """Yield batches for EM, in which each case is a whole sequence.

        Sequences whose lengths have the same power of two share a batch. The shorter ones are
        padded with blanks.
        """
        model, (_, powers) = self._model, np.frexp(self._lengths)
        if (longest := int(self._lengths.max())) * len(model.repeated) > limits.VARIABLES:
            raise DataError(
                f"a sequence of {longest:,} steps passes the limit of {limits.VARIABLES:,} "
                "variables, counting each step: cut it into shorter ones"
            )
        for power in np.unique(powers):
            starts, lengths = self._starts[powers == power], self._lengths[powers == power]
            steps = np.arange(lengths.max())[:, None]
            rows = starts + np.minimum(steps, lengths - 1)  # by step and sequence
            unroll = partial(_unrolled, len(steps))
            codes, numbers = dict[int, Array](), dict[int, Array]()
            pairs = ((codes, self._cases.codes, BLANK), (numbers, self._cases.numbers, np.nan))
            for name, copies in unroll(model).copies.items():
                for by_copy, by_place, blank in pairs:
                    if (column := by_place.get(self._places[name])) is not None:
                        by_step = np.where(steps < lengths, column[rows], blank)
                        by_copy |= zip(copies, by_step, strict=False)
            cases = Cases(codes, len(starts), numbers)
            yield Batch(cases, self._weights[starts], self._labels[starts], unroll)
