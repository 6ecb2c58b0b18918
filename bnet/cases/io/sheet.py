"""From a file's rows to a table: a header, and the cases in blocks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from bnet.cases.io import strays
from bnet.cases.io.header import HEAD_ROWS, Row, filled_places, find_header, numbered
from bnet.cases.request import Dialect, Known
from bnet.cases.values import unescape
from bnet.errors import BnetError, DataError
from bnet.support import files
from bnet.support.text import counted

BLOCK_FIELDS = 1_000_000  # in a block


class Sheet(NamedTuple):
    header: list[str]
    # Indexed by row number, and there is always one. The cells are text, or Parquet's own arrays.
    blocks: Iterator[pd.DataFrame]
    done: Callable[[], float]  # the share of the file read so far
    separator: str = ""
    header_row: int = 0
    orders: Mapping[int, list[str]] = {}  # the categories of the columns that have them in order
    row_names: Collection[int] = ()  # the columns that only label the rows
    metadata: Mapping[bytes, bytes] | None = None  # of Parquet, with the types that pandas restores


@contextmanager
def as_data_errors() -> Iterator[None]:
    """Each library has its own errors for a damaged file, and to a user they are all one."""
    try:
        yield
    except BnetError as error:
        raise DataError(str(error)) from None
    except UnicodeError as error:
        raise DataError(files.undecodable(error)) from None
    except Exception as error:
        raise DataError(
            f"cannot read the file: {getattr(error, 'strerror', None) or error}"
        ) from None


def wanted_rows(rows: Iterable[Row], dialect: Dialect) -> Iterator[Row]:
    """Without those that are empty, skipped, or above a header whose row is given."""
    first, skip = dialect.header or 0, dialect.skip
    return (r for r in rows if r[0] >= first and r[0] not in skip and "".join(r[1]).strip())


def to_sheet(
    rows: Iterator[Row],
    known: Known,
    dialect: Dialect,
    done: Callable[[], float],
    padded: bool = True,
) -> Sheet:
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
    # Cells past the last name may be data with no name, or only the width of a title.
    width = 1 + max(max(filled_places(cells)) for _, cells in head)
    number, names = (0, None) if dialect.header == 0 else head.pop(0)
    if names is None:
        header = numbered(width, known)
    else:
        header = list(map(unescape, names[:width]))
        strays.check_first((number, names), head, known, dialect.keep)
    cases = strays.cases_only(itertools.chain(head, rows), names, known, dialect.keep)
    return Sheet(header, in_blocks(cases, header, padded), done, header_row=number)


def in_blocks(rows: Iterator[Row], header: list[str], padded: bool) -> Iterator[pd.DataFrame]:
    """A short row is `padded` with blanks only in a format where its cells keep their places."""
    width = len(header)
    size = max(BLOCK_FIELDS // max(width, 1), 1)

    def evened(number: int, cells: Sequence[str]) -> Sequence[str]:
        if len(cells) < width and not padded:
            raise DataError(
                f"row {number} has {counted(len(cells), 'cell')}, and the header {width}: "
                "write ? for a missing value, and put a name that has spaces in quotes"
            )
        if "".join(cells[width:]).strip():
            raise DataError(
                f"row {number} has {counted(len(cells), 'cell')}, and the header {width}: put a "
                "value that holds the separator in quotes, or name the separator (--separator)"
            )
        return [*cells[:width], *[""] * (width - len(cells))]

    for count in itertools.count():
        with as_data_errors():
            block = list(itertools.islice(rows, size))
        if count and not block:
            return
        data = [cells if len(cells) == width else evened(number, cells) for number, cells in block]
        yield pd.DataFrame(data, [number for number, _ in block], header, dtype=object)
