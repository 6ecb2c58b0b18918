"""The weights of a frame's rows: which column holds them, and how many cases they stand for."""

from __future__ import annotations

import logging
from collections.abc import Collection, Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import DataError, QueryError
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.support import limits, numerals
from bnet.support.arguments import is_several
from bnet.support.arrays import Array
from bnet.support.data_frames import as_pandas
from bnet.support.text import counted, decimal, fold, quote

_MAX_SHARES_TOTAL = 1.05  # what shares of a whole may sum to, once they have been rounded
# Weights with a mean and a total as small as these were scaled to a total, such as 1 a class.
_MAX_SCALED_MEAN, _MAX_SCALED_TOTAL = 0.1, 10.5
_LARGEST = 1e100  # so that sums and squares of weights stay finite
_ROUNDING = 1e-9  # a scaled weight this close to a whole number is that number


def weights_column(model: Model | None, labels: Collection[Hashable], weights: Any) -> int | None:
    """Return the position of the column that holds the weights, if one does.

    That is the column that `weights` names. By default it is Netica's NumCases, unless the model
    has a node of that name.
    """
    if weights is None:
        found = [position for position, label in enumerate(labels) if _is_num_cases(label)]
        is_node = found and model and model.names.candidates(frames.NUM_CASES)
        return found[0] if found and not is_node else None
    if np.ndim(weights) > 0:
        return None
    try:
        return min(frames.find_columns(labels, [weights]))
    except QueryError as error:
        raise QueryError(f"for the weights: {error}") from None


def _is_num_cases(label: Hashable) -> bool:
    return fold(str(label)) == fold(frames.NUM_CASES)


def row_weights(frame: pd.DataFrame, weights: Any) -> Array:
    """Return each row's checked weight, from a column's position or from a number for each row."""
    given = frame.iloc[:, weights] if np.ndim(weights) == 0 else as_pandas(weights)
    if isinstance(given, pd.Series) and not given.index.equals(frame.index):
        raise DataError("the weights are a Series with another index than the frame's")
    if np.shape(given) != (len(frame),):
        raise DataError(f"the weights must be one number for each of the {len(frame):,} rows")
    numbers = series = pd.Series(given)
    if not pd.api.types.is_numeric_dtype(series):
        readings = (numerals.readings(str(cell)) for cell in series)
        numbers = pd.Series([float(each[0]) if len(each) == 1 else np.nan for each in readings])
    values = numbers.to_numpy(float, na_value=np.nan)
    if (bad := np.flatnonzero(~((values >= 0) & (values < _LARGEST)))).size:
        row, value = frames.quote_row(frame.index[bad[0]]), quote(series.iloc[bad[0]])
        raise DataError(f"row {row}: the weight {value} is not a number, 0 or more")
    return values


def recorded_weights(model: Model, labels: Collection[Hashable], weights: Any) -> Any:
    """Return `weights` or, by default, the label that the model was weighted by, if it is here."""
    label = model.training.weighted_by
    found = weights is None and label and Names(list(map(str, labels))).candidates(label)
    return label if found else weights


def weights_label(model: Model | None, labels: Collection[Hashable], weights: Any) -> str:
    """Return the label of the column that `weights` names, or "" if it names none."""
    named = weights is not None and not is_several(weights)
    position = weights_column(model, labels, weights) if named else None
    return "" if position is None else str(list(labels)[position]).strip()


def split_weights(
    model: Model | None, frame: pd.DataFrame, weights: Any
) -> tuple[pd.DataFrame, Array]:
    """Return the rows whose weight is above 0, without any column for it, and their weights."""
    weights = list(weights) if isinstance(weights, Iterator) else weights
    position = weights_column(model, frame.columns, weights)
    if position is None and weights is None:
        return frame, np.ones(len(frame))
    values = row_weights(frame, weights if position is None else position)
    if len(values) and not values.any():
        raise DataError("every row's weight is zero")
    # A Netica case file numbers its rows in IDnum, which is no more a variable than NumCases is.
    netica = position is not None and _is_num_cases(frame.columns[position])
    kept = [
        p for p, n in enumerate(frame.columns) if p != position and not (netica and n == "IDnum")
    ]
    positive = values[values > 0]
    return frame.iloc[values > 0, kept], in_cases(positive, weight_of_one_case(positive))


def in_cases(weights: Array, unit: float) -> Array:
    """Return the weights as numbers of cases that each weigh `unit`, whole if they nearly are."""
    if unit == 1:
        return weights
    cases = weights / unit
    return np.where(np.isclose(cases, cases.round(), rtol=_ROUNDING, atol=0), cases.round(), cases)


def relative_unit(weights: Array) -> float:
    """Return the weight of one case, among positive weights that only compare rows.

    Shares of a whole stand for all the rows. Any others stand for their effective number (Kish's),
    so that a few heavy rows among many light ones do not pass for a large sample.
    """
    total = float(weights.sum())
    return total / len(weights) if total <= _MAX_SHARES_TOTAL else float(weights @ weights) / total


def weight_of_one_case(weights: Array) -> float:
    """Return 1, unless the weights are so small that they must be relative. Then log a warning."""
    if not len(weights) or weights.max() >= 1:
        return 1
    rows, total = len(weights), float(weights.sum())
    are_shares = total <= _MAX_SHARES_TOTAL < rows
    if not (are_shares or total <= min(_MAX_SCALED_MEAN * rows, _MAX_SCALED_TOTAL)):
        return 1
    unit = relative_unit(weights)
    cases = counted(round(total / unit), "case")
    message = f"the weights sum to {decimal(total)}, and are taken as shares of {cases}"
    logging.getLogger("bnet").warning(message)
    return unit


def case_by_case(frame: pd.DataFrame, weights: Array) -> tuple[pd.DataFrame, Array]:
    """Repeat each row as often as its weight says, if the weights are whole and not too large."""
    whole = not (weights % 1).any() and weights.sum() * frame.shape[1] <= limits.TABLE_ENTRIES
    if not whole or (weights == 1).all():
        return frame, weights
    rows = np.arange(len(frame)).repeat(weights.astype(int))
    return frame.iloc[rows], np.ones(len(rows))
