"""Excel workbooks."""

from __future__ import annotations

import itertools
import re
import zipfile
from collections.abc import Container, Iterator
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import openpyxl

from bnet.cases.io.header import HEAD_ROWS, Row, filled_places, find_header
from bnet.cases.io.sheet import Sheet, as_data_errors, batched, to_sheet, wanted_rows
from bnet.cases.request import Dialect, Known
from bnet.cases.values import TypedText
from bnet.errors import DataError
from bnet.support import limits, numerals
from bnet.support.text import listing, unknown

_UNSAVED = re.compile(
    rb'<c r="([A-Z]+([0-9]+))"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+([0-9]+):[A-Z]+([0-9]+))"')
# A sheet's XML is searched in pieces, which overlap so that a match across a boundary is not lost.
_PIECE_BYTES, _OVERLAP_BYTES = 2**20, 10_000


def read(stack: ExitStack, path: Path, known: Known, dialect: Dialect) -> Sheet:
    with as_data_errors():
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise DataError("the workbook expands past the limit of 2 GiB: save it as CSV")
        stream = stack.enter_context(path.open("rb"))
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        stack.callback(book.close)
        tab = _choose_tab(book, known, dialect)
    height, reached = tab.max_row or 1, 0

    def rows() -> Iterator[Row]:
        nonlocal reached
        for number, fields in _rows(tab):
            reached = number
            yield number, fields

    sheet = to_sheet(
        rows(),
        lambda width: batched(rows(), width, object),
        known,
        dialect,
        lambda: min(reached / height, 1),
    )
    with as_data_errors(), zipfile.ZipFile(path) as xlsx, xlsx.open(tab._worksheet_path) as part:
        _refuse_false_blanks(part, sheet.header_row, dialect.skip)
    return sheet


def _choose_tab(book: Any, known: Known, dialect: Dialect) -> Any:
    """Return the worksheet that the user named, or else the one visible one that holds the data."""
    asked = dialect.sheet
    tabs = {tab.title: tab for tab in book.worksheets if asked or tab.sheet_state == "visible"}
    if asked is not None:
        if asked not in tabs:
            raise DataError(unknown("sheet", asked, tabs))
        return tabs[asked]
    heads = {
        name: list(itertools.islice(wanted_rows(_rows(tab), dialect), HEAD_ROWS))
        for name, tab in tabs.items()
    }
    tables = [name for name, head in heads.items() if len(head) > 1]
    named = [name for name in tables if find_header(heads[name], known).variables]
    # Notes beside the data have one column.
    wide = [name for name in tables if any(len(filled_places(row)) > 1 for _, row in heads[name])]
    best, *others = named or wide or tables or tabs
    if others and tables:
        choices = listing([best, *others])
        raise DataError(f"the data could be on {choices}: name one sheet (--sheet)")
    return tabs[best]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would drop rows
    return enumerate((list(map(_shown, row)) for row in sheet.iter_rows()), 1)


def _shown(cell: Any) -> str:
    """Return the text that a worksheet's cell shows, with its value unless that is plain words."""
    value = cell.value
    if value is None or (isinstance(value, str) and not numerals.parse(value)):
        return value or ""
    style, text = cell.number_format or "", str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool):
        text = text.upper()
    elif isinstance(value, int) and re.fullmatch("0+", style):
        text = text.zfill(len(style))  # an id that shows as 007
    elif isinstance(value, int | float) and re.match(r"[#0.,]+ ?%", style):
        text = f"{Decimal(text).scaleb(2):f}%"
    return TypedText.of(text, value, style)


def _refuse_false_blanks(xml: IO[bytes], header_row: int, skip: Container[int]) -> None:
    """Refuse what looks filled in a spreadsheet and would be read as blank.

    These are formulas with no saved value, and cells merged across rows. openpyxl reports neither,
    so the sheet's XML is searched.
    """
    tail = b""
    for piece in iter(lambda: xml.read(_PIECE_BYTES), b""):
        for cell, row in _UNSAVED.findall(tail + piece):
            if int(row) > header_row and int(row) not in skip:
                cause = "has a formula and no saved value: open the workbook and save it again"
                raise DataError(f"the cell {cell.decode()} {cause}")
        for cells, first, last in _MERGED.findall(tail + piece):
            if int(last) > max(int(first), header_row) and int(last) not in skip:
                cause = "are merged: give each row its own value"
                raise DataError(f"the cells {cells.decode()} {cause}")
        tail = piece[-_OVERLAP_BYTES:]
