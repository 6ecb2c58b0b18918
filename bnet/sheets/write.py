"""Writing blocks of cases. A user's text never becomes a formula."""

from __future__ import annotations

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bnet import files
from bnet.errors import BnetError
from bnet.text import printable, unknown

# What a spreadsheet would evaluate: a sign and more, unless that is only a number.
FORMULA = re.compile(r"(?![+-][0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?%?\s*\Z)\s*[=+\-@]\s*\S|[\t\r]")

_SUFFIXES = ("csv", "tsv", "xlsx", "parquet")
_XLSX = (1_048_576, 16_384, 32_767)  # its most rows, columns, and characters in a cell
_NUMBER = re.compile(
    r"(-?[1-9][0-9]{0,9}|0)(\.[0-9]{0,4}[1-9])?"
)  # that reads back as the same text


def unescape(text: str) -> str:
    """Text without the apostrophe that kept it from being a formula."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text[1:]) else text


def check_suffix(path: Path) -> str:
    suffix = files.suffix_of(path)
    if suffix not in _SUFFIXES or (files.is_gzip(path) and not suffix.endswith("sv")):
        raise BnetError(
            f"cannot write {printable(str(path))}: {unknown('suffix', suffix, _SUFFIXES)}"
        )
    return suffix


def write_file(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    suffix = check_suffix(path)
    with files.replacing(path) as stream, ExitStack() as stack:
        if suffix in ("xlsx", "parquet"):
            (_workbook if suffix == "xlsx" else _parquet)(iter(blocks), stream)
            return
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
        return f"'{text}" if FORMULA.match(text) else text

    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    for index, block in enumerate(blocks):
        if not index:
            writer.writerow(map(safe, block.columns))
        writer.writerows(zip(*_columns(block, safe), strict=True))


def _columns(block: pd.DataFrame, spell: Any) -> Iterator[list[Any]]:
    """Floats as they are, None for what is missing, and each distinct text through `spell`."""
    for position in range(block.shape[1]):
        column = block.iloc[:, position]
        if column.dtype == float:
            yield np.where(column.isna(), None, column.to_numpy(object)).tolist()  # type: ignore[call-overload]
        else:
            which, distinct = pd.factorize(column)
            yield np.array([*map(spell, distinct.tolist()), None], dtype=object)[which].tolist()


def _workbook(blocks: Iterator[pd.DataFrame], stream: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet, rows = book.create_sheet("Cases"), 1

    def spell(value: object) -> str | float | None:
        text = "\n".join(map(printable, str(value).split("\n")))
        if len(text) > _XLSX[2]:
            raise BnetError("a cell is longer than xlsx can hold: write CSV or Parquet")
        return float(text) if _NUMBER.fullmatch(text) else text or None

    def cell(value: str | float | None) -> Any:
        if not isinstance(value, str):
            return value
        typed = WriteOnlyCell(sheet, value)
        typed.data_type = "s"
        return typed

    try:
        for index, block in enumerate(blocks):
            rows += len(block)
            if rows > _XLSX[0] or block.shape[1] > _XLSX[1]:
                raise BnetError("the table is larger than xlsx can hold: write CSV or Parquet")
            if not index:
                sheet.append([cell(printable(str(name))) for name in block.columns])
            for row in zip(*_columns(block, spell), strict=True):
                sheet.append(list(map(cell, row)))
    except BaseException:
        sheet.close()
        raise
    book.save(stream)


def _parquet(blocks: Iterator[pd.DataFrame], stream: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for block in blocks:
            kinds = [pa.float64() if kind == np.float64 else pa.string() for kind in block.dtypes]
            arrays = list(map(pa.array, _columns(block, lambda value: str(value) or None), kinds))
            table = pa.table(arrays, names=list(map(str, block.columns)))
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, table.schema))
            writer.write_table(table)
