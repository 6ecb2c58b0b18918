"""The workbooks of Excel and LibreOffice. calamine reads the values, a whole sheet at a time."""

from __future__ import annotations

import itertools
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from openpyxl.worksheet.cell_range import CellRange
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bnet.cases.io.batch import Batch
from bnet.cases.io.header import HEAD_ROWS, Row, filled_places, find_header
from bnet.cases.io.layout import GENERAL, Layout, of_ods, of_xls, of_xlsx
from bnet.cases.io.sheet import Sheet, as_data_errors, batched, to_sheet, wanted_rows
from bnet.cases.request import Dialect, Known
from bnet.cases.values import TypedText
from bnet.errors import DataError
from bnet.support import limits, numerals
from bnet.support.text import listing, unknown

_REMEMBERED = 2**14  # values whose text is kept, so that those which repeat are converted once
# A format shows a percentage if its first section has a % that is neither quoted nor escaped.
_PERCENT = re.compile(r'(?:"[^"]*"|[\\_*].|[^"\\_*;])*%')


def open_book(stack: ExitStack, path: Path) -> tuple[CalamineWorkbook, Path]:
    """Open a workbook. Return it with its path, which for a zipped one is an expanded copy's."""
    # The contents show the format, since programs often give one the suffix of another.
    with path.open("rb") as stream:
        is_xls = stream.read(2) == b"\xd0\xcf"
    if not is_xls:
        path = _expanded(path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
    return stack.enter_context(CalamineWorkbook.from_path(path)), path


def read(stack: ExitStack, given: Path, known: Known, dialect: Dialect) -> Sheet:
    with as_data_errors():
        book, path = open_book(stack, given)
        search = of_xls if path == given else of_ods if path.suffix == ".ods" else of_xlsx
        load = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))
        name = _choose_tab(book, load, known, dialect)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as searcher:
            searching = searcher.submit(search, stream, name)
            tab, layout = load(name), searching.result()
    height, reached = tab.total_height + 1, 0

    def batches(width: int) -> Iterator[Batch]:
        nonlocal reached
        for batch in batched(_rows(tab, layout), width, object):
            reached = batch.frame.index[-1]
            yield batch

    sheet = to_sheet(_rows(tab, layout), batches, known, dialect, lambda: reached / height)
    _refuse_false_blanks(layout, sheet.header_row, dialect.skip)
    return sheet


def _expanded(path: Path, folder: Path) -> Path:
    """Copy a zipped workbook without its compression, and with the suffix that its parts show.

    That holds each part to its stated size, and mends slips in the archive that calamine refuses.
    """
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise DataError("the workbook expands past the limit of 2 GiB: save it as CSV")
        names = set(archive.namelist()) - {"mimetype"}
        result = folder / ("book.ods" if "content.xml" in names else "book.xlsx")
        with zipfile.ZipFile(result, "w") as copy:
            # calamine needs this part in ods, and passes over it in xlsx.
            copy.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            for name in names:
                with archive.open(name) as source, copy.open(name, "w") as target:
                    shutil.copyfileobj(source, target)
    return result


def _choose_tab(
    book: CalamineWorkbook, load: Callable[[str], CalamineSheet], known: Known, dialect: Dialect
) -> str:
    """Return the name of the sheet asked for, or else of the one visible sheet with the data."""
    asked = dialect.sheet
    tabs = [
        tab.name
        for tab in book.sheets_metadata
        if tab.typ == SheetTypeEnum.WorkSheet and (asked or tab.visible == SheetVisibleEnum.Visible)
    ]
    if asked is not None and asked not in tabs:
        raise DataError(unknown("sheet", asked, tabs))
    if asked or len(tabs) == 1:
        return asked or tabs[0]
    heads = {
        name: list(itertools.islice(wanted_rows(_rows(load(name), Layout()), dialect), HEAD_ROWS))
        for name in reversed(tabs)  # the first is likeliest to be chosen, and so stays loaded
    }
    tables = [name for name in tabs if len(heads[name]) > 1]
    named = [name for name in tables if find_header(heads[name], known).variables]
    # Notes beside the data have one column.
    wide = [name for name in tables if any(len(filled_places(row)) > 1 for _, row in heads[name])]
    best, *others = named or wide or tables or tabs
    if others and tables:
        choices = listing([best, *others])
        raise DataError(f"the data could be on {choices}: name one sheet (--sheet)")
    return best


def _rows(tab: CalamineSheet, layout: Layout) -> Iterator[Row]:
    """Yield each row's fields, up to its last cell that has a value or a format."""
    shown, margin = lru_cache(_REMEMBERED, typed=True)(_shown), [""] * (tab.start or (0, 0))[1]
    rows: Iterator[list[Any]] = tab.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, 1):
        values = margin + row
        formats = layout.formats.get(number, ())
        if CellError in map(type, values):
            values = [value.value if isinstance(value, CellError) else value for value in values]
        if number in layout.values:
            values = [layout.values[number].get(place, value) for place, value in enumerate(values)]
        while len(values) > len(formats) and values[-1] == "":
            values.pop()
        yield number, list(map(shown, values, itertools.chain(formats, itertools.repeat(GENERAL))))


def _shown(value: Any, style: str) -> str:
    """Return the text that a worksheet's cell shows, with its value unless that is plain words."""
    if type(value) is float:
        # From this size on, Python writes a float with an exponent, as a spreadsheet stores it.
        value = int(value) if value.is_integer() and abs(value) < 1e16 else value
    elif isinstance(value, str):
        return TypedText.of(value, value, style) if numerals.parse(value) else value
    if type(value) not in (float, int):
        value = datetime.combine(value, time()) if type(value) is date else value
        text = str(value).upper() if type(value) is bool else str(value).removesuffix(" 00:00:00")
    elif "%" in style and _PERCENT.match(style):
        text = f"{Decimal(repr(value)).scaleb(2):f}%"
    elif type(value) is int and not style.strip("0"):
        text = repr(value).zfill(len(style))  # an id that shows as 007
    else:
        text = repr(value)
    return TypedText.of(text, value, style)


def _refuse_false_blanks(layout: Layout, header_row: int, skip: Container[int]) -> None:
    """Refuse what looks filled in a spreadsheet and would be read as blank."""
    for cell in (CellRange(None, *bounds) for bounds in layout.unsaved):
        if cell.min_row > header_row and cell.min_row not in skip:
            cause = "has a formula and no saved value: open the workbook and save it again as xlsx"
            raise DataError(f"the cell {cell} {cause}")
    for cells in (CellRange(None, *bounds) for bounds in layout.merged):
        if cells.max_row > max(cells.min_row, header_row) and cells.max_row not in skip:
            raise DataError(f"the cells {cells} are merged: give each row its own value")
