"""Rows below the header that may not be cases: units, a second header, totals and notes.

None is dropped on a guess. The file is refused until its user says which they are.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence

from bnet.cases.io.header import Row, filled_places, likeness
from bnet.cases.request import Known
from bnet.cases.values import is_placeholder
from bnet.errors import DataError
from bnet.support import numerals
from bnet.support.text import fold, listing

_SUMMARY = re.compile(
    r"((grand|overall|column) )?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|gesamtergebnis"
    r"|mean|average|avg|median|mittelwert|moyenne|sd|std|stdev|st(d|andard)?\.? dev(iation)?"
    r"|variance|minimum|maximum|count|итого|合计|合計|总计)( ?\(.*\))?[ .:]*"
)
_SUBTOTAL = re.compile(r"(sub-?|.+ )total:?\s*", re.IGNORECASE)
_TAIL = 12  # last rows, in which to look for a footer
_CONTEXT = 2000  # rows that those are compared with


def check_first(header: Row, head: Sequence[Row], known: Known, keep: Container[int]) -> None:
    """The row after the header."""
    if not head or head[0][0] in keep:
        return
    (number, cells), names = head[0], header[1]
    pairs = [pair for pair in zip(names, cells, strict=False) if not is_placeholder(pair[1])]
    if any(known.takes(*pair) for pair in pairs):
        return
    like = likeness(cells, head[1:])
    like = like._replace(unlike=like.unlike + (number - header[0] > 1))
    text, below = "".join(cells).replace(" ", ""), {c.strip() for _, row in head[1:] for c in row}
    dashes = not text.strip("-+=:") and ("---" in text or (set(text) == {"-"} and "-" not in below))
    # One bad value for a variable is that cell's own error.
    if dashes or (like.odd and not (len(pairs) == 1 and known.declared(pairs[0][0]))):
        fix = f". If it is the header, say so (--header {number})"
        raise _refusal(head[0], "is unlike the rows below it, as units or labels would be", fix)


def cases_only(
    rows: Iterable[Row], names: Sequence[str] | None, known: Known, keep: Container[int]
) -> Iterator[Row]:
    """The rows as they come, checked."""
    recent: deque[Row] = deque(maxlen=_CONTEXT)
    for row in rows:
        number, cells = row
        if cells == names and number not in keep and not any(map(known.takes, cells, cells)):
            raise _refusal(row, "repeats the header", ". If there is none, say so (--header none)")
        if "otal" in cells[0] and _SUBTOTAL.fullmatch(cells[0]) and number not in keep:
            alone = all(other[0] != cells[0] for _, other in recent)
            if alone and _figures(cells[1:]) and not (names and known.takes(names[0], cells[0])):
                raise _refusal(row, "looks like totals")
        recent.append(row)
        yield row
    _check_footer(list(recent), names or (), known, keep)


def _check_footer(
    rows: Sequence[Row], names: Sequence[str], known: Known, keep: Container[int]
) -> None:
    for index in range(max(len(rows) - _TAIL, 1), len(rows)):
        (number, cells), above = rows[index], rows[:index]
        first, *rest = sorted(filled_places(cells))
        label = fold(cells[first])
        taken = first < len(names) and known.takes(names[first], cells[first])
        column = [fold(other[first]) for _, other in rows if first < len(other)]
        if number in keep or (taken and not numerals.parse(label)):
            continue
        new, cause = column.count(label) == 1, ""
        if new and rest and _SUMMARY.fullmatch(label) and _figures(cells[first + 1 :]):
            cause = "looks like totals"
        elif index == len(rows) - 1 and len(rows) < _CONTEXT and _sums(cells, above):
            cause = "holds the sums of the rows above it"
        elif new and _is_note(index, rows, first) and not numerals.parse(label):
            cause = "looks like a note"
        if cause:
            raise _refusal(rows[index], cause, last=rows[-1][0])


def _figures(cells: Sequence[str]) -> bool:
    return any(map(numerals.parse, cells)) and all(
        is_placeholder(c) or numerals.parse(c) for c in cells
    )


def _sums(cells: Sequence[str], above: Sequence[Row]) -> bool:
    """Whether each of its numbers is the sum of three or more above it, in any language."""

    def number(cell: str) -> float:
        return float(next(iter(numerals.readings(cell)), 0))

    def is_sum(position: int) -> bool:
        column = [number(row[position]) for _, row in above if position < len(row)]
        return sum(map(bool, column)) > 2 and math.isclose(number(cells[position]), sum(column))

    words = ["" if numerals.parse(cell) else cell for cell in cells]
    figures = [position for position, cell in enumerate(cells) if cell != words[position]]
    labelled = 0 < len(figures) < len(cells)
    return labelled and all(map(is_sum, figures)) and not likeness(words, above).alike


def _is_note(index: int, rows: Sequence[Row], position: int) -> bool:
    """Words in a row that has little else, with only such rows after it."""
    width = max(len(filled_places(cells)) for _, cells in rows[: index + 1])
    (number, cells), before = rows[index], rows[index - 1][0]
    # An empty row sets it apart, unless every row has one after it.
    apart = number - before > 1 and (index < 2 or before - rows[index - 2][0] == 1)
    most = max(width // 2, 1) if apart else 1
    if width < 2 or any(len(filled_places(each)) > most for _, each in rows[index:]):
        return False
    longest = max(
        len(row[position].split()) if position < len(row) else 0 for _, row in rows[:index]
    )
    wordy = len(cells[position].split()) > longest
    return apart or wordy or len(cells) == 1 or likeness(cells, rows[:index]).unlike > 0


def _refusal(row: Row, cause: str, more: str = "", last: int | None = None) -> DataError:
    number, cells = row
    span, them = (f"{number}-{last}", "the last rows") if last and last > number else (number, "it")
    shown = listing([cell for cell in cells if cell.strip()], 3)
    return DataError(
        f"row {number} {cause} ({shown}): leave {them} out (--skip {span}), "
        f"or say that it is a case (--keep {number}){more}"
    )
