"""From a file's rows to a table: finding the header, and cutting the rest into blocks."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from bnet.errors import BnetError, DataError
from bnet.sheets.write import unescape
from bnet.text import counted

Row = tuple[int, Sequence[str]]  # its number, as a spreadsheet shows it, and its cells
IsKnown = Callable[[str], bool]

_FIGURE = re.compile(r"[-+0-9.,%\s]*")
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum|summe|gesamt|average|mean)\s*:?\s*", re.IGNORECASE)
HEAD = 100  # rows in which to look for the header
_CELLS = 1_000_000  # in a block


class Sheet(NamedTuple):
    header: list[str]
    blocks: Iterator[pd.DataFrame]  # of text, indexed by row number; there is always one
    done: Callable[[], float]  # the share of the file read so far
    delimiter: str = ""
    header_row: int = 0
    orders: Mapping[int, list[str]] = {}  # the categories of the columns that have them in order


@contextmanager
def reading() -> Iterator[None]:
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


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row[1]).strip())


def find_header(head: Sequence[Row], is_known: IsKnown) -> tuple[tuple[int, int], int]:
    """How like a table these rows are, and which is its header.

    That is the one that names most variables or, failing any, the first that is about full.
    """
    if not head:
        return (0, 0), 0
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    named = [len({cell for cell in cells if is_known(unescape(cell))}) for _, cells in head]
    # The first column may have no name, as when pandas writes its index.
    wide = [i for i, w in enumerate(widths) if w + (not head[i][1][0].strip()) > max(widths) / 2]
    index = named.index(max(named)) if any(named) else wide[0]
    alike = sum(len(cells) == len(head[index][1]) > 1 for _, cells in head[index:])
    return (named[index], alike), index


def to_sheet(rows: Iterator[Row], is_known: IsKnown, done: Callable[[], float]) -> Sheet:
    rows = filled(rows)
    with reading():
        head = list(itertools.islice(rows, HEAD))
    if not head:
        raise DataError("the file is empty")
    _, index = find_header(head, is_known)
    if (
        index
        and all(map(_FIGURE.fullmatch, head[index][1]))
        and not any(map(is_known, head[index][1]))
    ):
        raise DataError(
            f"row {head[index][0]} has only numbers, so it is no header: "
            "if the commas are decimal marks, put each value in quotes"
        )
    header = list(map(unescape, head[index][1]))
    # Cells past the last name may be data with no name, or only the width of a title.
    while not header[-1].strip() and not any(
        "".join(c[len(header) - 1 :]).strip() for _, c in head[index:]
    ):
        header.pop()
    return Sheet(
        header,
        in_blocks(itertools.chain(head[index + 1 :], rows), header),
        done,
        header_row=head[index][0],
    )


def in_blocks(rows: Iterator[Row], header: list[str]) -> Iterator[pd.DataFrame]:
    width = len(header)
    size = max(_CELLS // max(width, 1), 1)

    def evened(number: int, cells: Sequence[str]) -> Sequence[str]:
        if "".join(cells[width:]).strip():
            raise DataError(
                f"row {number} has {counted(len(cells), 'cell')}, and the header {width}: "
                "put a value that holds the separator in quotes"
            )
        return [*cells[:width], *[""] * (width - len(cells))]

    for count in itertools.count():
        with reading():
            block = list(itertools.islice(rows, size))
        if count and not block:
            return
        if len(block) > 1 and len(block) < size:
            _refuse_totals(block)
        data = [cells if len(cells) == width else evened(number, cells) for number, cells in block]
        yield pd.DataFrame(data, [number for number, _ in block], header, dtype=object)


def _refuse_totals(block: Sequence[Row]) -> None:
    number, cells = block[-1]
    place, label = next(((i, cell) for i, cell in enumerate(cells) if cell.strip()), (0, ""))
    alone = _TOTAL.fullmatch(label) and all(
        row[place : place + 1] != [label] for _, row in block[:-1]
    )
    if (
        alone
        and all(map(_FIGURE.fullmatch, cells[place + 1 :]))
        and "".join(cells[place + 1 :]).strip()
    ):
        raise DataError(f"row {number} looks like totals, and not a case: remove it")
