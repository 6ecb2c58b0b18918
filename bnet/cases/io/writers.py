"""Writing blocks of cases. A user's text never becomes a formula."""

from __future__ import annotations

import gzip
import io
import itertools
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cache
from html import escape
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnet.cases.groups import grouped, text_bytes
from bnet.cases.values import (
    FLOAT_DIGITS,
    TEXT,
    TypedText,
    as_arrow,
    as_texts,
    is_arrow,
    is_formula,
)
from bnet.errors import BnetError
from bnet.support import files, limits, numerals
from bnet.support.text import printable, quote, unknown

_SUFFIXES = ("csv", "tsv", "xlsx", "parquet")
_GZIP_LEVEL = 6  # the gzip program's default. Python's is 9, which is slower for little gain.
# The limits of xlsx: a sheet's rows and columns, a field's characters, and a date's first year.
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS, _XLSX_YEAR = 1_048_576, 16_384, 32_767, 1900
_TOO_LARGE = "the table is larger than xlsx can hold: write CSV or Parquet"
_ZIP_LEVEL = 3  # a sheet comes out about as small as at the default of 6, in a third of the time
_SHEET_PART = "xl/worksheets/sheet1.xml"
_SHEET_START = (
    b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
)
_LIKE_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # xlsx writes a control character as _x000D_


def write_file(
    blocks: Iterable[pd.DataFrame], path: Path, metadata: Mapping[bytes, bytes] | None = None
) -> None:
    """Write the blocks in the format that the path's suffix names.

    `metadata` is that of the Parquet file that the blocks come from, if they do.
    """
    suffix = files.suffix_of(path)
    if suffix not in _SUFFIXES or (files.is_gzip(path) and suffix not in ("csv", "tsv")):
        cause = unknown("suffix", suffix, _SUFFIXES)
        raise BnetError(f"cannot write {printable(str(path))}: {cause}")
    with files.replacing(path) as stream, ExitStack() as stack:
        if suffix == "xlsx":
            return _write_workbook(blocks, stream)
        if suffix == "parquet":
            return _write_parquet(iter(blocks), stream, metadata)
        binary: Any = stream
        if files.is_gzip(path):  # with no name or time, so that equal cases give equal bytes
            binary = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0))
        write_text(blocks, binary, "\t" if suffix == "tsv" else ",")


def write_text(blocks: Iterable[pd.DataFrame], stream: IO[bytes], delimiter: str = ",") -> None:
    """Write CSV or TSV in UTF-8. An apostrophe marks text that would be taken for a formula."""

    def write(block: pd.DataFrame) -> None:
        columns = [_for_text(column, delimiter, stream.isatty()) for _, column in block.items()]
        if len(columns) == 1:  # an empty line would be no row at all
            columns[0] = pc.if_else(pc.equal(columns[0], ""), '""', columns[0])
        columns[-1] = _joined(columns[-1], "\n")
        stream.write(_all_bytes(_joined(*columns, between=delimiter)))

    with ThreadPoolExecutor(1) as writer:  # it writes one block while the next is being made
        writing = writer.submit(lambda: None)
        for block in _with_header(blocks):
            writing.result()
            writing = writer.submit(write, block)
        writing.result()


def _with_header(blocks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Yield a block whose one row has the columns' names, and then the blocks that have rows."""
    for index, block in enumerate(blocks):
        if index == 0:
            yield pd.DataFrame([[TypedText.of(str(n), n) for n in block.columns]], dtype=object)
        if len(block):
            yield block


def _for_text(column: pd.Series[Any], delimiter: str, terminal: bool) -> Any:
    """Return a column's fields as CSV has them, in an Arrow array."""
    if column.dtype == TEXT and not terminal:
        texts, which = as_arrow(column).combine_chunks(), None
    else:
        which, distinct = pd.factorize(as_texts(column))
        shown = map(str, distinct.tolist())
        texts = pa.array([*(map(printable, shown) if terminal else shown), ""], pa.large_string())
        which = np.where(which < 0, len(distinct), which)
    # Most columns have none of these characters, as a quick search of their bytes shows.
    data = bytes(_all_bytes(texts))
    if column.dtype != float and any(sign in data for sign in b"=+-@\t\r"):
        suspect = np.array(pc.match_substring_regex(texts, r"^[\pZ\p{Cc}]*[-=+@\t\r]"))
        groups = grouped(pd.Series(texts.filter(suspect), dtype=TEXT))
        suspect[suspect] = np.array(list(map(is_formula, groups.texts)), bool)[groups.which]
        texts = pc.if_else(suspect, _joined("'", texts), texts) if suspect.any() else texts
    special = f'{delimiter}"\r\n'
    if any(character in data for character in special.encode()):
        quoted = _joined('"', pc.replace_substring(texts, '"', '""'), '"')
        texts = pc.if_else(pc.match_substring_regex(texts, f"[{special}]"), quoted, texts)
    return texts if which is None else texts.take(which)


def _joined(*parts: Any, between: str = "") -> Any:
    """Join Arrow arrays of text row by row. A string is the same in every row."""
    pieces = (
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
    )
    return pc.binary_join_element_wise(*pieces)


def _all_bytes(texts: Any) -> memoryview:
    return text_bytes(texts)[0].data


def records(blocks: Iterable[pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Yield each row as a dictionary for JSON, whose values are numbers, booleans or text."""

    def value(field: Any) -> Any:
        if not isinstance(field, TypedText):
            return field
        return field.value if isinstance(field.value, int | float) else str(field)

    for block in blocks:
        _check_distinct(block, "JSON")
        columns = (map(value, as_texts(column).tolist()) for _, column in block.items())
        for row in zip(*columns, strict=True):
            yield dict(zip(block.columns, row, strict=True))


def _check_distinct(block: pd.DataFrame, format: str) -> None:
    if block.columns.has_duplicates:
        name = block.columns[block.columns.duplicated()][0]
        raise BnetError(f"{format} cannot hold two columns called {quote(name)}: rename one")


def _for_workbook(field: Any) -> Any:
    """Return what to store in xlsx for a field.

    That is its typed value if xlsx holds that unchanged, a number if the text would read back the
    same, and otherwise text.
    """
    if not isinstance(field, str):
        return None if field != field else field  # only NaN differs from itself
    value = field.value if isinstance(field, TypedText) else numerals.plain(field)
    if isinstance(value, Decimal):
        reads_back = field != "-0" and repr(float(value)).removesuffix(".0") == field
        fits = len(value.as_tuple().digits) <= FLOAT_DIGITS
        value = float(value) if fits and (isinstance(field, TypedText) or reads_back) else None
    if isinstance(value, float) and math.isfinite(value):
        return float(field.value if "%" in field and isinstance(field, TypedText) else field)
    if isinstance(value, int) and abs(value) < 10**FLOAT_DIGITS:
        return value
    if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
        # xlsx keeps times to the millisecond.
        coarse = not (getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0))
        if coarse and getattr(value, "year", _XLSX_YEAR) >= _XLSX_YEAR:
            return value
    text = str(field)
    if not text.isprintable():
        text = "".join(c if c in "\t\n" else printable(c) for c in text)
    if len(text) > _XLSX_CHARACTERS:
        raise BnetError("a cell is longer than xlsx can hold: write CSV or Parquet")
    return text or None


def _write_workbook(blocks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """Write xlsx. openpyxl writes every part but the sheet, which it would write cell by cell."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from openpyxl.utils.datetime import to_excel

    book, rows = openpyxl.Workbook(), 0
    book.active.title = "Cases"

    @cache
    def style_id(number_format: str) -> int:
        cell = WriteOnlyCell(book.active)
        cell.number_format = number_format
        return int(cell.style_id)

    def contents(field: Any) -> str:
        """Return the XML of a cell, from the end of its reference."""
        value, style = _for_workbook(field), getattr(field, "number_format", None) or "General"
        if value is None:
            return '"/>'
        if isinstance(value, str):
            text = escape(_LIKE_ESCAPE.sub("_x005F_", value))
            return f'" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
        if isinstance(value, date | time | timedelta):
            style = WriteOnlyCell(book.active, value).number_format if style == "General" else style
            value = to_excel(value)
        kind = "b" if isinstance(value, bool) else "n"
        return f'" s="{style_id(style)}" t="{kind}"><v>{str(value + 0).removesuffix(".0")}</v></c>'

    def cells(column: pd.Series[Any]) -> Any:
        fields = as_texts(column)
        # Typed texts can be equal and yet have different values, so there the objects are compared.
        keys = np.fromiter(map(id, fields.tolist()), int) if fields.dtype == object else fields
        _, firsts, which = np.unique(pd.factorize(keys)[0], return_index=True, return_inverse=True)
        return pa.array(map(contents, fields.iloc[firsts].tolist()), pa.large_string()).take(which)

    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=_ZIP_LEVEL) as archive:
        with archive.open(_SHEET_PART, "w") as sheet:
            size = sheet.write(_SHEET_START)
            for block in _with_header(blocks):
                numbers = pa.array(np.arange(len(block)) + rows + 1).cast(pa.large_string())
                parts, rows = ['<row r="', numbers, '">'], rows + len(block)
                if rows > _XLSX_ROWS or block.shape[1] > _XLSX_COLUMNS:
                    raise BnetError(_TOO_LARGE)
                for place, (_, column) in enumerate(block.items(), 1):
                    parts += [f'<c r="{get_column_letter(place)}', numbers, cells(column)]
                xml = _all_bytes(_joined(*parts, "</row>"))
                if (size := size + len(xml)) > limits.WORKBOOK_BYTES:
                    raise BnetError(_TOO_LARGE)
                sheet.write(xml)
            sheet.write(b"</sheetData></worksheet>")
        book.save(empty := io.BytesIO())
        with zipfile.ZipFile(empty) as others:
            for name in others.namelist():
                if name != _SHEET_PART:
                    archive.writestr(name, others.read(name))


def _write_parquet(
    blocks: Iterator[pd.DataFrame], stream: IO[bytes], metadata: Mapping[bytes, bytes] | None
) -> None:
    import pyarrow.parquet as pq

    def array(column: pd.Series[Any], typed: bool) -> Any:
        if is_arrow(column):
            return as_arrow(column)
        if column.dtype in (float, np.int64):
            return pa.array(column)
        fields = [field or None for field in column.tolist()]
        if typed and len({type(getattr(c, "value", c)) for c in fields if c} - {int, float}) <= 1:
            # The values may share a type. If Arrow finds none for them, they are written as text.
            with suppress(pa.ArrowException, OverflowError):
                return pa.array([getattr(field, "value", field) for field in fields])
        return pa.array(fields, pa.string())

    first = next(blocks)
    _check_distinct(first, "Parquet")
    # In a workbook each field has its own type, so a column's is known only at its end.
    objects = first.select_dtypes(object).to_numpy()
    typed = any(isinstance(field, TypedText) for field in objects.flat)
    with ExitStack() as stack:
        writer = None
        for block in [pd.concat([first, *blocks])] if typed else itertools.chain([first], blocks):
            arrays = [array(column, typed) for _, column in block.items()]
            table = pa.table(arrays, list(block.columns), metadata=metadata)
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, table.schema))
            writer.write_table(table)
