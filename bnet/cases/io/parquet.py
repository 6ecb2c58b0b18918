"""Parquet: a file, or a folder of parts as Dask and Spark write it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pandas.arrays import ArrowExtensionArray

from bnet.cases.io.sheet import BLOCK_FIELDS, Sheet, as_data_errors
from bnet.cases.request import Dialect, Known
from bnet.cases.values import as_texts
from bnet.errors import DataError


def read(stack: ExitStack, path: Path, known: Known, dialect: Dialect) -> Sheet:
    pa.array(pd.PeriodIndex([], freq="D"))  # makes pandas register its periods and intervals
    with as_data_errors():
        path.stat()
        data = _dataset(path)
        total, header = max(data.count_rows(), 1), list(data.schema.names)
        first = data.head(1)
    reached, metadata = 0, data.schema.metadata
    ids = None if path.is_dir() else _named_range(data.schema, total)
    if ids is not None:
        header.append(str(ids.name))
        metadata = _with_index(data.schema, header[-1])

    def blocks() -> Iterator[pd.DataFrame]:
        nonlocal reached
        size = max(BLOCK_FIELDS // max(len(header), 1), 1)
        with as_data_errors():
            for batch in data.to_batches(batch_size=size, batch_readahead=0, fragment_readahead=0):
                if ids is not None:
                    part = pa.array(ids[reached : reached + len(batch)].to_numpy())
                    batch = batch.append_column(header[-1], part)
                block, reached = _frame(batch, reached), reached + len(batch)
                yield block[~dialect.skip.among(block.index)]
        if not reached:
            yield _frame(first, 0)

    orders = {}
    for position, column in enumerate(first.columns):
        if pa.types.is_dictionary(column.type) and column.type.ordered:
            categories = pd.Series(ArrowExtensionArray(column.combine_chunks().dictionary))
            orders[position] = as_texts(categories).tolist()
    # pandas and Dask store an index that has no name under one such as __index_level_0__.
    index = [place for place, name in enumerate(header) if re.fullmatch("__.*index.*__", name)]
    sheet = Sheet(header, blocks(), lambda: reached / total)
    return sheet._replace(orders=orders, row_names=index, metadata=metadata)


def _dataset(path: Path) -> Any:
    """Open a file, or a folder's parts in order, under one schema that fits them all."""
    found = ds.dataset(path, format="parquet", partitioning="hive" if path.is_dir() else None)
    if not path.is_dir():
        return found
    if not found.files:
        raise DataError("the folder holds no Parquet files")
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    return ds.dataset(
        # Numbers are padded for sorting, so that part 2 comes before part 10.
        sorted(found.files, key=lambda name: re.sub("[0-9]+", lambda n: n[0].zfill(20), name)),
        pa.unify_schemas(schemas, promote_options="permissive"),
        format="parquet",
        partitioning=found.partitioning,
        partition_base_dir=str(path),
    )


def _named_range(schema: Any, rows: int) -> pd.RangeIndex | None:
    """Return a named index of evenly spaced ids, which pandas stores as its ends and no column."""
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("name") not in (None, *schema.names):
            found = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            return found if len(found) == rows else None
    return None


def _with_index(schema: Any, name: str) -> dict[bytes, bytes]:
    """Return the file's metadata, changed to tell pandas that this added column is the index."""
    notes = schema.pandas_metadata
    column = {"name": name, "field_name": name, "pandas_type": "int64", "numpy_type": "int64"}
    notes |= {"index_columns": [name], "columns": [*notes["columns"], {**column, "metadata": None}]}
    return {**schema.metadata, b"pandas": json.dumps(notes).encode()}


def _frame(batch: Any, before: int) -> pd.DataFrame:
    """Return a batch as a frame whose rows are numbered on from the `before` that precede it."""
    columns = dict(enumerate(map(ArrowExtensionArray, batch.columns)))
    index = pd.RangeIndex(before + 1, before + 1 + len(batch))
    return pd.DataFrame(columns, index).set_axis(batch.schema.names, axis=1)
