"""From a file's rows to a `Sheet`: a header, and the cases in blocks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from bnet.cases.io import strays
from bnet.cases.io.header import HEAD_ROWS, Row, default_names, filled_places, find_header
from bnet.cases.request import Dialect, Known
from bnet.cases.values import unescape
from bnet.errors import BnetError, DataError
from bnet.support import files
from bnet.support.text import counted

BLOCK_FIELDS = 1_000_000  # read at a time, so that memory does not grow with the file


class Sheet(NamedTuple):
    """An open file of cases, whatever its format."""

    header: list[str]
    # At least one block, indexed by row number. Its columns are text, or Parquet's own arrays.
    blocks: Iterator[pd.DataFrame]
    done: Callable[[], float]  # the share of the file read so far
    separator: str = ""
    header_row: int = 0
    orders: Mapping[int, list[str]] = {}  # the categories of the columns that have them in order
    row_names: Collection[int] = ()  # the columns that only label the rows
    metadata: Mapping[bytes, bytes] | None = None  # of Parquet, with the types that pandas restores


@contextmanager
def as_data_errors() -> Iterator[None]:
    """Raise any error as a DataError. Each library has its own errors for a damaged file."""
    try:
        yield
    except BnetError as error:
        raise DataError(str(error)) from None
    except UnicodeError as error:
        raise DataError(files.undecodable(error)) from None
    except Exception as error:
        raise DataError(files.unreadable(error)) from None


def wanted_rows(rows: Iterable[Row], dialect: Dialect) -> Iterator[Row]:
    """Yield the rows but those that are empty, skipped, or above a header whose row is given."""
    first, skip = dialect.header or 0, dialect.skip
    for row in rows:
        number, fields = row
        if number >= first and number not in skip and "".join(fields).strip():
            yield row


def to_sheet(
    rows: Iterator[Row],
    known: Known,
    dialect: Dialect,
    done: Callable[[], float],
    padded: bool = True,
) -> Sheet:
    """Find the header among the rows, and check those below it as they are read."""
    rows = wanted_rows(rows, dialect)
    with as_data_errors():
        head = list(itertools.islice(rows, HEAD_ROWS))
    if dialect.header and (not head or head[0][0] != dialect.header):
        raise DataError(f"row {dialect.header} is empty, so it cannot be the header")
    if not head:
        raise DataError("the file is empty")
    found = find_header(head, known) if dialect.header is None else None
    if found and found.doubt:
        raise DataError(found.doubt)
    head = head[found.place if found else 0 :]
    # Fields past the last name may be data with no name, or only the width of a title.
    width = 1 + max(max(filled_places(fields)) for _, fields in head)
    number, names = (0, None) if dialect.header == 0 else head.pop(0)
    if names is None:
        header = default_names(width, known)
    else:
        header = list(map(unescape, names[:width]))
        strays.check_first((number, names), head, known, dialect.keep)
    cases = strays.cases_only(itertools.chain(head, rows), names, known, dialect.keep)
    return Sheet(header, in_blocks(cases, header, padded), done, header_row=number)


def in_blocks(rows: Iterator[Row], header: list[str], padded: bool) -> Iterator[pd.DataFrame]:
    """Yield the rows as frames of bounded size, each as wide as the header.

    A short row is `padded` with blanks only in a format where its fields keep their places.
    """
    width = len(header)
    size = max(BLOCK_FIELDS // max(width, 1), 1)

    def evened(number: int, fields: Sequence[str]) -> Sequence[str]:
        if len(fields) < width and not padded:
            fix = "write ? for a missing value, and put a name that has spaces in quotes"
        elif "".join(fields[width:]).strip():
            fix = "put a value that holds the separator in quotes, or name the separator"
            fix += " (--separator)"
        else:
            return [*fields[:width], *[""] * (width - len(fields))]
        found = counted(len(fields), "cell")
        raise DataError(f"row {number} has {found}, and the header {width}: {fix}")

    for count in itertools.count():
        with as_data_errors():
            block = list(itertools.islice(rows, size))
        if count > 0 and not block:
            return
        data = [
            fields if len(fields) == width else evened(number, fields) for number, fields in block
        ]
        yield pd.DataFrame(data, [number for number, _ in block], header, dtype=object)
