"""The rows to fit to, in one pandas frame or in the partitions of a Dask one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bnet import frames
from bnet.errors import DataError
from bnet.learning.tally import Batch
from bnet.model.nodes import Model
from bnet.text import quote

Result = TypeVar("Result")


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


def to_batch(model: Model, columns: dict[int, int], weights: Any, frame: pd.DataFrame) -> Batch:
    """`weights` is a column's label, or a number for each row. Rows of weight 0 are left out."""
    cases, _ = frames.encode(model, frame, columns)
    if weights is None:
        return Batch(cases, np.ones(len(frame)), frame.index)
    given = frame[weights] if np.ndim(weights) == 0 else weights
    if isinstance(given, pd.Series) and not given.index.equals(frame.index):
        raise DataError("the weights are a Series with another index than the frame's")
    if np.shape(given) != (len(frame),):
        raise DataError(f"the weights must be one number for each of the {len(frame):,} rows")
    series = pd.Series(given)
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := np.flatnonzero(~((values >= 0) & (values < 1e100)))).size:
        row, value = frames.quote_row(frame.index[bad[0]]), quote(series.iloc[bad[0]])
        raise DataError(f"row {row}: the weight {value} is not a number, 0 or more")
    kept = np.flatnonzero(values)
    return Batch(cases.take(kept), values[kept], frame.index[kept])
