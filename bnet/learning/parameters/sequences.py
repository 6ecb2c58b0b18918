"""Rows that are the steps of sequences, as cases of a network that is unrolled to their lengths."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.cases.steps import constant
from bnet.cases.values import is_error, is_missing
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK, Cases
from bnet.learning.parameters.tally import Batch, Tally, count_family
from bnet.model.model import Model
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import fold, listing, quote


def split_off(frame: Any, sequence: object) -> tuple[pd.DataFrame, Array]:
    """The frame without the column that names the sequences, and each row's sequence from 0."""
    if frames.is_dask(frame):
        raise QueryError("sequences take a pandas frame, as Dask's partitions could cut one")
    try:
        (position,) = frames.find_columns(frames.checked(frame).columns, [sequence])
    except (QueryError, ValueError) as error:
        cause = error if isinstance(error, QueryError) else "two columns have that name"
        raise DataError(f"for the sequence: {cause}") from None
    names = frame.iloc[:, position]
    which, distinct = pd.factorize(names)
    texts = np.array(
        [*(unicodedata.normalize("NFKC", str(name)).strip() for name in distinct), ""], object
    )
    for row in np.flatnonzero(np.array([is_missing(t) or is_error(t) for t in texts])[which])[:1]:
        raise DataError(
            f"row {frames.quote_row(frame.index[row])}, column {quote(names.name)}: it is blank or "
            "marked as missing, and must name a sequence"
        )
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(fold(text), text)) != text:
            raise DataError(
                f"the column {quote(names.name)} has {listing([other, text])}, which may be one "
                "sequence or two: spell them alike, or further apart"
            )
    rest = frame.iloc[:, [p for p in range(frame.shape[1]) if p != position]]
    return rest, pd.factorize(texts)[0][which]


def kept(groups: Array, weights: Array, labels: Any) -> Array:
    """The sequence of each row whose weight is above 0."""
    _, first, which = np.unique(groups, return_index=True, return_inverse=True)
    for row in np.flatnonzero(weights != weights[first][which])[:1]:
        label = frames.quote_row(labels[row])
        raise DataError(f"row {label}: a sequence has one weight, and this row's is another")
    return np.asarray(groups[weights > 0])


def _gathering(model: Model) -> dict[str, None]:
    """The nodes that sum up all the copies of another, and those below them."""
    nodes = model.nodes
    return model.graph.descendants(
        name
        for name, node in nodes.items()
        if any(nodes[parent].repeat not in (None, node.repeat) for parent in node.parents)
    )


def _unrolled(steps: int, model: Model) -> Model:
    dropped = _gathering(model)
    kept = Model({name: node for name, node in model.nodes.items() if name not in dropped})
    return kept.with_repeat([node.name for node in kept.repeated], steps)


class Sequences:
    """Its rows are in order of sequence, and then of step. Their cases have a variable per node."""

    def __init__(self, model: Model, batch: Batch, groups: Array, fitted: Collection[str]) -> None:
        self._model, self._places = model, {name: place for place, name in enumerate(model.nodes)}
        used = [name for name, place in self._places.items() if place in batch.cases.codes]
        if summed := [name for name in _gathering(model) if name in fitted or name in used]:
            raise QueryError(
                f"{listing(summed)} cannot be fitted to sequences or be a column of them, as it "
                "depends on all the steps, whose number varies: hold it fixed, with no column"
            )
        order = np.argsort(groups, kind="stable")
        cases, groups, self._labels = batch.cases.take(order), groups[order], batch.labels[order]
        _, self._starts, groups = np.unique(groups, return_index=True, return_inverse=True)
        self._lengths, self._weights = np.bincount(groups), batch.weights[order]
        codes, numbers = dict(cases.codes), dict(cases.numbers)
        for name in [name for name in used if not model.nodes[name].repeat]:
            place = self._places[name]
            rows = constant(cases, place, groups, self._labels, name)[groups]
            for part in (each for each in (codes, numbers) if place in each):
                part[place] = part[place][rows]
        self._cases = Cases(codes, cases.length, numbers)

    def count(self, names: Iterable[str]) -> Tally:
        """The steps at which a node and its parents are all observed."""
        nodes, codes, length = self._model.nodes, self._cases.codes, self._cases.length
        later = np.delete(np.arange(length), self._starts)
        counts, complete = {}, True
        for node in map(nodes.__getitem__, names):
            if not node.kind.counted:
                complete = False
                continue
            parts = [np.arange(length) if node.repeat else self._starts]
            for index, rows in enumerate([self._starts, later] if node.kind.previous else parts):
                before = [(name, rows - 1) for name in node.kind.previous] * index
                family = [*((name, rows) for name in node.parents), *before, (node.name, rows)]
                columns = [
                    (codes[place][at] if place in codes else None, len(nodes[name].states))
                    for name, at in family
                    for place in [self._places[name]]
                ]
                found, whole = count_family(columns, self._weights[rows], node.kind.parts[index])
                counts[node.name, index], complete = found, complete and whole
        return Tally(counts, length, float(self._weights.sum()), 0.0, complete)

    def batches(self) -> Iterator[Batch]:
        """Those of about one length are padded with blanks, which count for nothing."""
        model, classes = self._model, np.frexp(self._lengths)[1]
        if (longest := int(self._lengths.max())) * len(model.repeated) > limits.VARIABLES:
            raise DataError(
                f"a sequence of {longest:,} steps passes the limit of {limits.VARIABLES:,} "
                "variables, counting each step: cut it into shorter ones"
            )
        for chosen in (classes == each for each in np.unique(classes)):
            starts, lengths = self._starts[chosen], self._lengths[chosen]
            steps = np.arange(lengths.max())[:, None]
            unroll, rows = partial(_unrolled, len(steps)), starts + np.minimum(steps, lengths - 1)
            codes, numbers = dict[int, Array](), dict[int, Array]()
            for name, span in unroll(model).copies.items():
                pairs = ((codes, self._cases.codes, BLANK), (numbers, self._cases.numbers, np.nan))
                for wide, long, blank in pairs:
                    if (column := long.get(self._places[name])) is not None:
                        wide |= zip(
                            span, np.where(steps < lengths, column[rows], blank), strict=False
                        )
            cases = Cases(codes, len(starts), numbers)
            yield Batch(cases, self._weights[starts], self._labels[starts], unroll)
