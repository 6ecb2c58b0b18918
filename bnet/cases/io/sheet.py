"""From a file's rows to a `Sheet`: a header, and the cases in blocks."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases.io import strays
from bnet.cases.io.batch import Batch
from bnet.cases.io.header import HEAD_ROWS, Row, default_names, filled_places, find_header
from bnet.cases.request import Dialect, Known
from bnet.cases.values import TEXT, unescape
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
    batches: Callable[[int], Iterator[Batch]],
    known: Known,
    dialect: Dialect,
    done: Callable[[], float],
    padded: bool = True,
) -> Sheet:
    """Find the header among the first rows, and check those below it as they are read.

    `batches` reads the file from its start, into the number of columns that it is given.
    """
    with as_data_errors():
        head = list(itertools.islice(wanted_rows(rows, dialect), HEAD_ROWS))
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
    # Rows may all end in empty fields, and they are read fastest at the width that most have.
    usual = statistics.mode([len(fields) for _, fields in head] or [0])
    wanted = (_wanted(batch, number, dialect) for batch in batches(max(usual, len(header))))
    cases = strays.cases_only(wanted, names, known, dialect.keep)
    return Sheet(header, in_blocks(cases, header, padded), done, header_row=number)


def _wanted(batch: Batch, header_row: int, dialect: Dialect) -> Batch:
    """Return the rows below the header that are neither empty nor skipped."""
    batch = batch.part(slice(batch.frame.index.searchsorted(header_row + 1), None))
    unwanted = batch.empty_from(0) | dialect.skip.among(batch.frame.index)
    return batch.part(~unwanted) if unwanted.any() else batch


def batched(rows: Iterator[Row], width: int, dtype: Any = TEXT) -> Iterator[Batch]:
    while some := list(itertools.islice(rows, _block_rows(width))):
        yield Batch.of(some, width, dtype)


def _block_rows(width: int) -> int:
    return max(BLOCK_FIELDS // max(width, 1), 1)


def in_blocks(batches: Iterator[Batch], header: list[str], padded: bool) -> Iterator[pd.DataFrame]:
    """Yield the rows as frames of bounded size, each as wide as the header.

    A short row is `padded` with blanks only in a format where its fields keep their places.
    """
    width, size = len(header), _block_rows(len(header))
    pending = Batch.of([], width, object)
    for count in itertools.count():
        with as_data_errors():
            while len(pending.frame) < size and (batch := next(batches, None)):
                pending += batch
        block, pending = pending.part(slice(size)), pending.part(slice(size, None))
        if count > 0 and not len(block.frame):
            return
        misfits = ~block.empty_from(width)
        if not padded:
            misfits |= block.frame.index.isin(
                [n for n, f in block.ragged.items() if len(f) < width]
            )
        if misfits.any():
            number, fields = block.part(np.flatnonzero(misfits)[:1]).rows()[0]
            fix = "write ? for a missing value, and put a name that has spaces in quotes"
            if len(fields) > width:
                fix = "put a value that holds the separator in quotes, or name the separator"
                fix += " (--separator)"
            found = counted(len(fields), "cell")
            raise DataError(f"row {number} has {found}, and the header {width}: {fix}")
        yield block.frame.iloc[:, :width].set_axis(header, axis=1)
