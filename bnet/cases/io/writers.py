"""Writing blocks of cases. A user's text never becomes a formula."""

from __future__ import annotations

import csv
import gzip
import io
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bnet.cases.values import TypedText, as_arrow, as_texts, is_arrow, is_formula
from bnet.errors import BnetError
from bnet.support import files, numerals
from bnet.support.text import printable, quote, unknown

_SUFFIXES = ("csv", "tsv", "xlsx", "parquet")
_XLSX = (1_048_576, 16_384, 32_767)  # its most rows, columns, and characters in a cell


def check_suffix(path: Path) -> str:
    suffix = files.suffix_of(path)
    if suffix not in _SUFFIXES or (files.is_gzip(path) and not suffix.endswith("sv")):
        raise BnetError(
            f"cannot write {printable(str(path))}: {unknown('suffix', suffix, _SUFFIXES)}"
        )
    return suffix


def write_file(
    blocks: Iterable[pd.DataFrame], path: Path, metadata: Mapping[bytes, bytes] | None = None
) -> None:
    """`metadata` is that of the Parquet file that the blocks come from."""
    suffix = check_suffix(path)
    with files.replacing(path) as stream, ExitStack() as stack:
        if suffix == "xlsx":
            return _workbook(blocks, stream)
        if suffix == "parquet":
            return _parquet(iter(blocks), stream, metadata)
        binary: Any = (
            stack.enter_context(gzip.GzipFile("", "wb", 6, stream, 0))
            if files.is_gzip(path)
            else stream
        )
        text = io.TextIOWrapper(binary, "utf-8", newline="")
        stack.callback(text.detach)
        write_text(blocks, text, "\t" if suffix == "tsv" else ",")


def write_text(blocks: Iterable[pd.DataFrame], stream: IO[str], delimiter: str = ",") -> None:
    """A leading apostrophe tells a spreadsheet that what follows is text."""
    terminal = stream.isatty()

    def safe(value: object) -> str:
        text = printable(str(value)) if terminal else str(value)
        return f"'{text}" if is_formula(text) else text

    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    for index, block in enumerate(blocks):
        if not index:
            writer.writerow(map(safe, block.columns))
        writer.writerows(zip(*_columns(block, safe), strict=True))


def records(blocks: Iterable[pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Each row for JSON, which has numbers, truth and text."""

    def value(cell: Any) -> Any:
        if not isinstance(cell, TypedText):
            return cell
        return cell.value if isinstance(cell.value, int | float) else str(cell)

    for block in blocks:
        _check_distinct(block, "JSON")
        columns = (map(value, as_texts(column).tolist()) for _, column in block.items())
        yield from (
            dict(zip(block.columns, row, strict=True)) for row in zip(*columns, strict=True)
        )


def _check_distinct(block: pd.DataFrame, format: str) -> None:
    for name in block.columns[block.columns.duplicated()]:
        raise BnetError(f"{format} cannot hold two columns called {quote(name)}: rename one")


def _columns(block: pd.DataFrame, spell: Any) -> Iterator[list[Any]]:
    """Floats as they are, None for what is missing, and each distinct text through `spell`."""
    for _, column in block.items():
        if column.dtype == float:
            yield np.where(column.isna(), None, column.to_numpy(object)).tolist()  # type: ignore[call-overload]
        else:
            which, distinct = pd.factorize(as_texts(column))
            yield np.array([*map(spell, distinct.tolist()), None], dtype=object)[which].tolist()


def _for_workbook(cell: Any) -> Any:
    """A typed value if xlsx holds it unchanged, a number if it reads back alike, or else text."""
    if not isinstance(cell, str):
        return None if cell != cell else cell
    value = cell.value if isinstance(cell, TypedText) else numerals.plain(cell)
    if isinstance(value, Decimal):
        alike = isinstance(cell, TypedText) or repr(float(value)).removesuffix(".0") == cell != "-0"
        value = float(value) if alike and len(value.as_tuple().digits) <= 15 else None
    if isinstance(value, float) and math.isfinite(value):
        return float(cell.value if "%" in cell and isinstance(cell, TypedText) else cell)
    if isinstance(value, int) and abs(value) < 10**15:
        return value
    if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
        coarse = not (getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0))
        if coarse and getattr(value, "year", 1900) >= 1900:
            return value
    text = (
        "".join(c if c in "\t\n" else printable(c) for c in cell)
        if not cell.isprintable()
        else str(cell)
    )
    if len(text) > _XLSX[2]:
        raise BnetError("a cell is longer than xlsx can hold: write CSV or Parquet")
    return text or None


def _workbook(blocks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet, rows = book.create_sheet("Cases"), 1

    def written(cell: Any) -> Any:
        value, style = _for_workbook(cell), getattr(cell, "number_format", None)
        own = isinstance(cell, TypedText) and isinstance(value, float)
        long = own and float(f"{value:.16g}") != value  # openpyxl would round it so
        if not (isinstance(value, str) or long) and style in (None, "General"):
            return value
        result = WriteOnlyCell(sheet, repr(value) if long else value)
        if isinstance(value, str) or long:
            result.data_type = "n" if long else "s"
        if style and not isinstance(value, str):
            result.number_format = style
        return result

    try:
        for index, block in enumerate(blocks):
            rows += len(block)
            if rows > _XLSX[0] or block.shape[1] > _XLSX[1]:
                raise BnetError("the table is larger than xlsx can hold: write CSV or Parquet")
            if not index:
                sheet.append([written(TypedText.of(name, name)) for name in block.columns])
            for row in zip(
                *(as_texts(column).tolist() for _, column in block.items()), strict=True
            ):
                sheet.append(list(map(written, row)))
    except BaseException:
        sheet.close()
        raise
    book.save(stream)


def _parquet(
    blocks: Iterator[pd.DataFrame], stream: IO[bytes], metadata: Mapping[bytes, bytes] | None
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: pd.Series[Any], typed: bool) -> Any:
        if is_arrow(column):
            return as_arrow(column)
        if column.dtype == float:
            return pa.array(column)
        cells = [cell or None for cell in column.tolist()]
        if typed and len({type(getattr(c, "value", c)) for c in cells if c} - {int, float}) <= 1:
            with suppress(pa.ArrowException, OverflowError):
                return pa.array([getattr(cell, "value", cell) for cell in cells])
        return pa.array(cells, pa.string())

    first = next(blocks)
    _check_distinct(first, "Parquet")
    # In a workbook each cell has its own type, so a column's is known only at its end.
    typed = any(isinstance(cell, TypedText) for cell in first.select_dtypes(object).to_numpy().flat)
    with ExitStack() as stack:
        writer = None
        for block in [pd.concat([first, *blocks])] if typed else itertools.chain([first], blocks):
            arrays = [array(column, typed) for _, column in block.items()]
            table = pa.table(arrays, list(block.columns), metadata=metadata)
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, table.schema))
            writer.write_table(table)
