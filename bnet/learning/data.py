"""The rows to fit to, in one pandas frame or in the partitions of a Dask one."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import DataError, QueryError
from bnet.learning.parameters.tally import Batch
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.support import limits, numerals
from bnet.support.arguments import is_several
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, fold, quote

Result = TypeVar("Result")

_WHOLE = 1.05  # what shares may sum to, once they have been rounded
# Rows that each weigh so little, and so little in all, were scaled to a total such as 1 a class.
_SLIGHT, _FEW = 0.1, 10.5


class Pieces:
    """Pieces of data, and work done on each: here and now, or by Dask wherever they are."""

    def __init__(self, pieces: Sequence[Any], lazy: bool) -> None:
        self._pieces, self.lazy = pieces, lazy

    @classmethod
    def of(cls, frame: Any) -> Pieces:
        lazy = frames.is_dask(frame)
        return cls(frame.to_delayed() if lazy else [frames.checked(frame)], lazy)

    def transform(self, function: Callable[[Any], Any]) -> Pieces:
        """New pieces, which stay where they were made."""
        if not self.lazy:
            return Pieces(list(map(function, self._pieces)), False)
        import dask

        return Pieces(dask.persist(*map(dask.delayed(function), self._pieces)), True)

    def each(self, function: Callable[[Any], Result]) -> list[Result]:
        if not self.lazy:
            return list(map(function, self._pieces))
        import dask

        return list(dask.compute(*map(dask.delayed(function), self._pieces)))


def weights_column(model: Model | None, labels: Collection[Hashable], weights: Any) -> int | None:
    """The position of the column that `weights` names or, by default, of Netica's NumCases."""
    if weights is None:
        found = {p for p, label in enumerate(labels) if fold(str(label)) == fold(frames.NUM_CASES)}
        return (
            min(found)
            if found and not (model and model.names.candidates(frames.NUM_CASES))
            else None
        )
    if np.ndim(weights):
        return None
    try:
        return min(frames.find_columns(labels, [weights]))
    except QueryError as error:
        raise QueryError(f"for the weights: {error}") from None


def row_weights(frame: pd.DataFrame, weights: Any) -> Array:
    given = frame.iloc[:, weights] if np.ndim(weights) == 0 else weights
    if isinstance(given, pd.Series) and not given.index.equals(frame.index):
        raise DataError("the weights are a Series with another index than the frame's")
    if np.shape(given) != (len(frame),):
        raise DataError(f"the weights must be one number for each of the {len(frame):,} rows")
    numbers = series = pd.Series(given)
    if not pd.api.types.is_numeric_dtype(series):
        found = (numerals.readings(str(cell)) for cell in series)
        numbers = pd.Series([float(each[0]) if len(each) == 1 else np.nan for each in found])
    values = numbers.to_numpy(float, na_value=np.nan)
    if (bad := np.flatnonzero(~((values >= 0) & (values < 1e100)))).size:
        row, value = frames.quote_row(frame.index[bad[0]]), quote(series.iloc[bad[0]])
        raise DataError(f"row {row}: the weight {value} is not a number, 0 or more")
    return values


def to_batch(model: Model, columns: dict[int, int], weights: Any, frame: pd.DataFrame) -> Batch:
    """`weights` is a column's position, or a number for each row. Those of 0 are left out."""
    cases, _ = frames.encode(model, frame, columns)
    if weights is None:
        return Batch(cases, np.ones(len(frame)), frame.index)
    values = row_weights(frame, weights)
    kept = np.flatnonzero(values)
    return Batch(cases.take(kept), values[kept], frame.index[kept])


def recorded_weights(model: Model, labels: Collection[Hashable], weights: Any) -> Any:
    """By default, the column that weighted the rows to which the model was fitted."""
    label = model.training.weighted_by
    found = weights is None and label and Names(list(map(str, labels))).candidates(label)
    return label if found else weights


def weights_label(model: Model | None, labels: Collection[Hashable], weights: Any) -> str:
    """That of the column that `weights` names, or nothing."""
    named = weights is not None and not is_several(weights)
    position = weights_column(model, labels, weights) if named else None
    return "" if position is None else str(list(labels)[position]).strip()


def split_weights(
    model: Model | None, frame: pd.DataFrame, weights: Any
) -> tuple[pd.DataFrame, Array]:
    """The rows whose weight is above 0, without any column that holds it, and their weights."""
    weights = list(weights) if isinstance(weights, Iterator) else weights
    position = weights_column(model, frame.columns, weights)
    if position is None and weights is None:
        return frame, np.ones(len(frame))
    values = row_weights(frame, weights if position is None else position)
    if len(values) and not values.any():
        raise DataError("every row's weight is zero")
    netica = position is not None and fold(str(frame.columns[position])) == fold(frames.NUM_CASES)
    kept = [
        p for p, n in enumerate(frame.columns) if p != position and not (netica and n == "IDnum")
    ]
    positive = values[values > 0]
    return frame.iloc[values > 0, kept], scaled(positive, _case_weight([positive]))


def scaled_batches(batches: Pieces) -> Pieces:
    """With weights that are shares of all the batches' rows turned into cases."""
    unit = _case_weight(batches.each(lambda batch: batch.weights))
    return batches.transform(lambda batch: batch._replace(weights=scaled(batch.weights, unit)))


def scaled(weights: Array, unit: float) -> Array:
    """In cases, if one weighs `unit`. Equal shares become exactly 1, despite rounding."""
    if unit == 1:
        return weights
    cases = weights / unit
    return np.where(np.isclose(cases, cases.round(), 1e-9, 0), cases.round(), cases)


def relative_unit(weights: Array) -> float:
    """The weight of one case, among positive weights that only compare rows with each other.

    Shares of a whole stand for all the rows. Any others stand for their effective number (Kish's),
    so that a few heavy rows among many light ones do not pass for a large sample.
    """
    total = float(weights.sum())
    return total / len(weights) if total <= _WHOLE else float(weights @ weights) / total


def _case_weight(pieces: Sequence[Array]) -> float:
    """The weight of one case, which is 1 unless all the rows together would be only a few."""
    weights = np.concatenate(pieces)
    if not len(weights) or weights.max() >= 1:
        return 1
    rows, total = len(weights), float(weights.sum())
    if not (total <= _WHOLE < rows or total <= min(_SLIGHT * rows, _FEW)):
        return 1
    unit = relative_unit(weights)
    cases = counted(round(total / unit), "case")
    logging.getLogger("bnet").warning(
        f"the weights sum to {decimal(total)}, and are taken as shares of {cases}"
    )
    return unit


def case_by_case(frame: pd.DataFrame, weights: Array) -> tuple[pd.DataFrame, Array]:
    """With each row as many times as its weight says, if those are whole and not too many."""
    whole = not (weights % 1).any() and weights.sum() * frame.shape[1] <= limits.TABLE_ENTRIES
    if not whole or (weights == 1).all():
        return frame, weights
    rows = np.arange(len(frame)).repeat(weights.astype(int))
    return frame.iloc[rows], np.ones(len(rows))
