"""Many rows of a file, held as columns so that they can be searched all at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bnet.cases.io.header import Row
from bnet.cases.values import TEXT, as_arrow
from bnet.support.arrays import Array


class Batch(NamedTuple):
    """Rows in their order. They are indexed by number, and the columns by position."""

    frame: pd.DataFrame
    ragged: Mapping[int, Sequence[str]]  # the fields of each row that was cut or padded to fit

    @classmethod
    def of(cls, rows: Sequence[Row], width: int, dtype: Any = TEXT) -> Batch:
        ragged = {number: fields for number, fields in rows if len(fields) != width}
        even = [[*row, *[""] * width][:width] if n in ragged else row for n, row in rows]
        numbers = pd.Index([number for number, _ in rows], int)
        return cls(pd.DataFrame(even, numbers, range(width), dtype), ragged)

    def __add__(self, later: Any) -> Batch:
        frame = pd.concat([self.frame, later.frame]) if len(self.frame) else later.frame
        return Batch(frame, {**self.ragged, **later.ragged})

    def part(self, positions: slice | Array) -> Batch:
        frame = self.frame.iloc[positions]
        return Batch(frame, {n: fields for n, fields in self.ragged.items() if n in frame.index})

    def rows(self) -> list[Row]:
        """Return the rows as the file has them."""
        rows = zip(self.frame.index.tolist(), self.frame.to_numpy(object).tolist(), strict=True)
        return [(number, self.ragged.get(number, fields)) for number, fields in rows]

    def empty_from(self, start: int) -> Array:
        """Return a mask of the rows that have only spaces from this column on."""
        empty = np.ones(len(self.frame), bool)
        for position in self.frame.columns[start:]:
            texts = as_arrow(self.frame[position])
            empty &= np.asarray(pc.or_(pc.equal(texts, ""), pc.utf8_is_space(texts)))
            if not empty.any():
                break
        filled = [n for n, fields in self.ragged.items() if "".join(fields[start:]).strip()]
        empty[self.frame.index.get_indexer(pd.Index(filled, int))] = False
        return empty
