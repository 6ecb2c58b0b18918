"""What calamine does not report of a worksheet: number formats, and cells that it would misread."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

import xlrd
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE, is_timedelta_format
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

GENERAL = "General"  # the number format of a cell that has none

_PIECE_BYTES = 2**20  # of XML, searched at a time
_REMEMBERED = 2**14  # ways of laying out a row or a cell. Few sheets have more.
_PREFIX = re.compile(rb"<(\w+:|)worksheet\b")
_ROW_NUMBER = re.compile(rb'[^>]*?\br="([0-9]+)')
# A cell's attributes, without the row's number, so that rows which are laid out alike are equal.
_CELL = re.compile(rb'<c(?=[\s/>])( r="[A-Z]++|)[0-9]*+([^>]*+)')
_COLUMN, _STYLE = re.compile(rb'\br="([A-Z]+)'), re.compile(rb'\bs="([0-9]+)')
_UNSAVED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_LONG_VALUE = re.compile(rb"<v>(-?[0-9]{16,})<")
_LONG = re.compile(rb'<c r="([A-Z]+)\w+"(?![^>]*t="str")[^>]*>' + _LONG_VALUE.pattern)
_MERGED = re.compile(rb'<mergeCell ref="(\w+:\w+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_FORMULA_RECORD, _END_RECORD = 0x06, 0x0A  # of a sheet in an xls file
_EMPTY_RESULT = (3, 0xFFFF)  # the first byte and last two of a formula's result that is empty text

Range = tuple[int, int, int, int]  # left, top, right and bottom, counting from 1


@dataclass
class Layout:
    formats: dict[int, Sequence[str]] = field(default_factory=dict)  # of each row's cells
    merged: list[Range] = field(default_factory=list)
    unsaved: list[Range] = field(default_factory=list)  # the formulas that have no saved value
    # By row and then column: long integers, dates before 1900, and some results of formulas.
    values: dict[int, dict[int, Any]] = field(default_factory=dict)


def of_xlsx(stream: IO[bytes], name: str) -> Layout:
    """Search a sheet of an xlsx file. openpyxl reads only the list of sheets and the styles."""
    reader, layout, number = ExcelReader(stream, keep_links=False), Layout(), 0
    reader.read_manifest()
    reader.read_workbook()
    apply_stylesheet(reader.archive, book := reader.wb)
    path = next(link.target for tab, link in reader.parser.find_sheets() if tab.name == name)
    codes = BUILTIN_FORMATS | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    styles = {b"%d" % i: codes.get(s.numFmtId) for i, s in enumerate(book._cell_styles)}
    usual = styles.get(b"0")
    others = b"|".join(style for style, code in styles.items() if code != usual)
    styled = re.compile(rb's="(?:%b)"' % others)
    dates = b"|".join(b"%d" % s for s in book._date_formats if s not in book._timedelta_formats)
    early = re.compile(rb'<c r="([A-Z]+)\w+" s="(?:%b)"[^>]*><v>(-[0-9.]+)<' % dates)

    @lru_cache(_REMEMBERED)
    def place_and_format(cell: tuple[bytes, bytes]) -> tuple[int, str]:
        column, style = (pattern.search(b"".join(cell)) for pattern in (_COLUMN, _STYLE))
        code = styles.get(style[1] if style else b"0")
        return _column(column[1]) if column else 0, code or GENERAL

    @lru_cache(_REMEMBERED)
    def formats(*cells: tuple[bytes, bytes]) -> list[str]:
        found: list[str] = []
        for place, code in map(place_and_format, cells):
            found += [usual or GENERAL] * (place - len(found)) + [code]
        return found

    for piece in _whole_rows(reader.archive.open(path)):
        layout.merged += (range_boundaries(ref.decode()) for ref in _MERGED.findall(piece))
        if b"</f" in piece:
            layout.unsaved += (range_boundaries(ref.decode()) for ref in _UNSAVED.findall(piece))
        inexact = _LONG_VALUE.search(piece) or (dates and early.search(piece))
        for row in re.split(rb"<row\b", piece)[1:]:
            number = int(given[1]) if (given := _ROW_NUMBER.match(row)) else number + 1
            # With only the usual format, the last cell is enough to show the row's length.
            start = 0 if others and styled.search(row) else max(row.rfind(b'<c r="'), 0)
            layout.formats[number] = formats(*_CELL.findall(row, start))
            if inexact:
                values = {
                    _column(c): from_excel(float(v), book.epoch) for c, v in early.findall(row)
                }
                layout.values[number] = values | {_column(c): int(v) for c, v in _LONG.findall(row)}
    return layout


def _column(letters: bytes) -> int:
    return int(column_index_from_string(letters.decode())) - 1


def _whole_rows(xml: IO[bytes]) -> Iterator[bytes]:
    """Yield a sheet's XML in pieces that end where a row does, with no prefix on the tags."""
    pending = bytearray(xml.read(_PIECE_BYTES))
    prefix = found[1] if (found := _PREFIX.search(pending)) else b""
    while pending:
        more = xml.read(_PIECE_BYTES)
        end = pending.rfind(b"</%brow>" % prefix, -_PIECE_BYTES) if more else len(pending)
        piece = bytes(pending[: max(end, 0)])
        yield re.sub(rb"(</?)%b" % prefix, rb"\1", piece) if prefix else piece
        del pending[: len(piece)]
        pending += more


def of_xls(stream: IO[bytes], name: str) -> Layout:
    """Read a sheet of Excel's older format with xlrd, whose warnings are of no use here."""
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    book = xlrd.open_workbook(file_contents=stream.read(), logfile=io.StringIO(), **options)
    tab, epoch = book.sheet_by_name(name), MAC_EPOCH if book.datemode else WINDOWS_EPOCH
    codes = [book.format_map[style.format_key].format_str or GENERAL for style in book.xf_list]
    spans = tab.merged_cells
    layout = Layout(merged=[(left + 1, top + 1, right, end) for top, end, left, right in spans])
    for number, cells in enumerate(tab.get_rows(), 1):
        layout.formats[number] = [codes[cell.xf_index] for cell in cells]
        for place, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_DATE and cell.value < 0:
                value = from_excel(cell.value, epoch, is_timedelta_format(codes[cell.xf_index]))
                layout.values.setdefault(number, {})[place] = value
    if any(cell.ctype == xlrd.XL_CELL_TEXT and not cell.value for row in tab for cell in row):
        layout.unsaved = _uncalculated(book.mem, book._sh_abs_posn[tab.number])
    return layout


def _uncalculated(records: bytes, position: int) -> list[Range]:
    """Return the formulas of the xls sheet that starts at a position, if none of them has a value.

    A program that does not calculate saves empty text for each, which is also what a formula may
    give. Only a formula with another result shows that the sheet was calculated. xlrd does not say
    which cells are formulas, so this goes through the sheet's records.
    """
    found, kind = list[Range](), None
    while kind != _END_RECORD:
        kind, size = struct.unpack_from("<HH", records, position)
        if kind == _FORMULA_RECORD:
            row, column, *result = struct.unpack_from("<HH2xB5xH", records, position + 4)
            if tuple(result) != _EMPTY_RESULT:
                return []
            found.append((column + 1, row + 1, column + 1, row + 1))
        position += 4 + size
    return found


def of_ods(stream: IO[bytes], name: str) -> Layout:
    """Search a sheet of an OpenDocument file. Its cells' types and texts show their formats."""
    layout, top, wanted = Layout(), 1, False

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    xml = ZipFile(stream).open("content.xml")  # noqa: SIM115 (the caller closes the stream)
    for event, row in ElementTree.iterparse(xml, ["start", "end"]):
        if (event, row.tag) == ("start", f"{_TABLE}table"):
            wanted = row.get(f"{_TABLE}name") == name
        if (event, row.tag) != ("end", f"{_TABLE}table-row"):
            continue
        left, formats, after = 1, list[str](), top + count(row, "rows-repeated")
        for cell in row if wanted else ():
            bottom, repeats = top + count(cell, "rows-spanned") - 1, count(cell, "columns-repeated")
            if bottom > top:
                layout.merged.append((left, top, left + count(cell, "columns-spanned") - 1, bottom))
            kind, shown = cell.get(_VALUE_TYPE), cell.findtext(_PARAGRAPH, "")
            if cell.get(f"{_TABLE}formula") and not (kind or shown):
                layout.unsaved.append((left, top, left, top))
            elif cell.get(f"{_TABLE}formula") and shown.startswith("Err:"):
                layout.values.setdefault(top, {})[left - 1] = "#VALUE!"
            elif cell.get(f"{_TABLE}formula") and shown in ("TRUE", "FALSE"):  # stored as 1 or 0
                layout.values.setdefault(top, {})[left - 1] = shown == "TRUE"
            if kind == "percentage" or (kind == "float" and re.fullmatch("0[0-9]+", shown)):
                code = "0%" if kind == "percentage" else "0" * len(shown)
                formats += [GENERAL] * (left - 1 - len(formats)) + [code] * repeats
            left += repeats
        if formats:
            layout.formats |= dict.fromkeys(range(top, after), formats)
        top = after if wanted else top
        row.clear()
    return layout
