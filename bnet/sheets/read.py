"""A file of cases as text, a block of rows at a time, under the header that it has."""

from __future__ import annotations

import csv
import gzip
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bnet import files, limits
from bnet.errors import BnetError, DataError, ImpossibleEvidence
from bnet.sheets.write import unescape
from bnet.text import counted, listing, printable, unknown

Row = tuple[int, Sequence[str]]  # its number, as a spreadsheet shows it, and its cells
IsKnown = Callable[[str], bool]

TEXT_SUFFIXES = ("csv", "tsv", "txt", "tab")
SUFFIXES = (*TEXT_SUFFIXES, "xlsx", "xlsm", "parquet", "pq")
_HEAD = 100  # rows in which to look for the header
_CELLS = 1_000_000  # in a block
_SAMPLE = 2**20  # bytes


class Sheet(NamedTuple):
    header: list[str]
    blocks: Iterator[pd.DataFrame]  # of text, indexed by row number; there is always one
    done: Callable[[], float]  # the share of the file read so far
    delimiter: str = ""


@contextmanager
def open_sheet(path: Path, is_known: IsKnown, tab: str | None = None) -> Iterator[Sheet]:
    """`is_known` says whether a cell names a variable, which helps to find the header."""
    suffix = files.suffix_of(path)
    with naming(path), ExitStack() as stack:
        if suffix not in SUFFIXES:
            raise DataError(unknown("kind of data file", suffix, SUFFIXES))
        if suffix in TEXT_SUFFIXES:
            yield _delimited(stack, path, is_known)
        elif suffix.startswith("xls"):
            yield _workbook(stack, path, is_known, tab)
        else:
            yield _parquet(stack, path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name on the errors about its rows and columns."""
    try:
        yield
    except (DataError, ImpossibleEvidence) as error:
        error.args = (printable(f"{path}: {error}"), *error.args[1:])
        raise


@contextmanager
def _reading() -> Iterator[None]:
    """Each library has its own errors for a damaged file, and to a user they are all one."""
    try:
        yield
    except BnetError as error:
        raise DataError(str(error)) from None
    except UnicodeDecodeError:
        raise DataError("the file mixes encodings: save it again as UTF-8") from None
    except Exception as error:
        raise DataError(
            f"cannot read the file: {getattr(error, 'strerror', None) or error}"
        ) from None


def _delimited(stack: ExitStack, path: Path, is_known: IsKnown) -> Sheet:
    with _reading():
        raw = stack.enter_context(path.open("rb"))
        stream: Any = (
            stack.enter_context(gzip.GzipFile(fileobj=raw)) if files.is_gzip(path) else raw
        )
        # The encoding shows only where the text is not ASCII, which may be far down.
        pieces = iter(lambda: stream.read(_SAMPLE) + stream.readline(_SAMPLE), b"")
        sample = next((piece for piece in pieces if not piece.isascii()), b"")
        encoding = files.match_encoding(sample + b"\0" * (len(sample) % 2)).encoding
        stream.seek(0)
        text = stack.enter_context(io.TextIOWrapper(stream, encoding, newline=""))
        lines = _lines(text)
        head = list(itertools.islice(lines, _HEAD))
        if head:
            head[0] = head[0].removeprefix("\ufeff")

        def merit(delimiter: str) -> tuple[int, int]:
            rows = _filled(enumerate(csv.reader(head, delimiter=delimiter)))
            return _header(list(rows), is_known)[0]

        delimiter = max(
            ("\t,;|" if files.suffix_of(path) in ("tsv", "tab") else ",;\t|"), key=merit
        )
    size = max(path.stat().st_size, 1)
    rows = _records(itertools.chain(head, lines), delimiter)
    return _table(rows, is_known, lambda: raw.tell() / size)._replace(delimiter=delimiter)


def _lines(text: io.TextIOBase) -> Iterator[str]:
    for line in iter(lambda: text.readline(limits.LINE_LENGTH + 1), ""):
        if len(line) > limits.LINE_LENGTH or "\0" in line:
            raise DataError(
                "this is not a table of text, or it has a line past the limit of 16 MiB"
            )
        yield line


def _records(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, strict=True), 1):
            yield number, cells
    except csv.Error as error:
        raise DataError(f"row {number + 1}: {error}. Is a quotation mark left open?") from None


def _workbook(stack: ExitStack, path: Path, is_known: IsKnown, tab: str | None) -> Sheet:
    import openpyxl

    with _reading():
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise DataError("the workbook expands past the limit of 2 GiB: save it as CSV")
        book = openpyxl.load_workbook(
            stack.enter_context(path.open("rb")), read_only=True, data_only=True
        )
        stack.callback(book.close)
        tabs = {
            sheet.title: sheet for sheet in book.worksheets if tab or sheet.sheet_state == "visible"
        }
        if tab is not None and tab not in tabs:
            raise DataError(unknown("sheet", tab, tabs))
        if tab is None:
            heads = {
                name: list(itertools.islice(_filled(_cells(sheet)), _HEAD))
                for name, sheet in tabs.items()
            }
            tables = [name for name, head in heads.items() if len(head) > 1]
            known = [name for name in tables if _header(heads[name], is_known)[0][0]]
            tab, *others = known or tables or tabs
            if others and tables:
                raise DataError(
                    f"the data could be on {listing([tab, *others])}: name one sheet (--sheet)"
                )
    height, reached = tabs[tab].max_row or 0, [0]

    def rows() -> Iterator[Row]:
        for reached[0], cells in _cells(tabs[tab]):
            yield reached[0], cells

    return _table(rows(), is_known, lambda: min(reached[0] / max(height, 1), 1))


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would drop rows
    return enumerate((list(map(_shown, row)) for row in sheet.iter_rows()), 1)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id that shows as 007
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _parquet(stack: ExitStack, path: Path) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _reading():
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

    return Sheet(
        header, _blocks(rows(), header), lambda: reached[0] / max(file.metadata.num_rows, 1)
    )


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row[1]).strip())


def _header(head: Sequence[Row], is_known: IsKnown) -> tuple[tuple[int, int], int]:
    """How like a table these rows are, and which is its header.

    That is the one that names most variables or, failing any, the first that is about full.
    """
    if not head:
        return (0, 0), 0
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    named = [len({cell for cell in cells if is_known(unescape(cell))}) for _, cells in head]
    wide = [i for i, width in enumerate(widths) if width > max(widths) / 2]
    index = named.index(max(named)) if any(named) else wide[0]
    alike = sum(len(cells) == len(head[index][1]) > 1 for _, cells in head[index:])
    return (named[index], alike * (widths[index] > 1)), index


def _table(rows: Iterator[Row], is_known: IsKnown, done: Callable[[], float]) -> Sheet:
    rows = _filled(rows)
    with _reading():
        head = list(itertools.islice(rows, _HEAD))
    if not head:
        raise DataError("the file is empty")
    _, index = _header(head, is_known)
    header = list(map(unescape, head[index][1]))
    # Cells past the last name may be data with no name, or only the width of a title.
    while not header[-1].strip() and not any(
        "".join(c[len(header) - 1 :]).strip() for _, c in head[index:]
    ):
        header.pop()
    return Sheet(header, _blocks(itertools.chain(head[index + 1 :], rows), header), done)


def _blocks(rows: Iterator[Row], header: list[str]) -> Iterator[pd.DataFrame]:
    width = len(header)

    def evened(number: int, cells: Sequence[str]) -> Sequence[str]:
        if "".join(cells[width:]).strip():
            raise DataError(
                f"row {number} has {counted(len(cells), 'cell')}, and the header {width}: "
                "put a value that holds the separator in quotes"
            )
        return [*cells[:width], *[""] * (width - len(cells))]

    for count in itertools.count():
        with _reading():
            block = list(itertools.islice(rows, max(_CELLS // max(width, 1), 1)))
        if count and not block:
            return
        data = [cells if len(cells) == width else evened(number, cells) for number, cells in block]
        yield pd.DataFrame(data, [number for number, _ in block], header, dtype=object)
