"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bnet.sheets.table import (
    IsKnown,
    Row,
    Sheet,
    in_blocks,
    reading,
)


def read(stack: ExitStack, path: Path, is_known: IsKnown, tab: str | None) -> Sheet:
    with reading():
        file = pq.ParquetFile(stack.enter_context(path.open("rb")))
    header, reached = list(file.schema_arrow.names), [0]

    def texts(column: Any) -> list[str]:
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return ["" if value is None else str(value) for value in column.to_pylist()]
        return list(column.cast(pa.string()).fill_null("").to_pylist())

    def rows() -> Iterator[Row]:
        for batch in file.iter_batches():
            for cells in zip(*map(texts, batch.columns), strict=True):
                reached[0] += 1
                yield reached[0], cells

    with reading():
        first = next(file.iter_batches(1), None)
        kinds = enumerate(file.schema_arrow.types if first else [])
        ordered = [i for i, kind in kinds if pa.types.is_dictionary(kind) and kind.ordered]
        orders = {i: texts(first.column(i).dictionary) for i in ordered if first}
    total = max(file.metadata.num_rows, 1)
    return Sheet(header, in_blocks(rows(), header), lambda: reached[0] / total, orders=orders)
