"""Rows below the header that may not be cases: units, a second header, totals and notes.

None is dropped on a guess. The file is refused until its user says which they are.
"""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow.compute as pc

from bnet.cases.io.batch import Batch
from bnet.cases.io.header import Row, filled_places, likeness
from bnet.cases.request import Known
from bnet.cases.values import as_arrow, looks_blank
from bnet.errors import DataError
from bnet.support import numerals
from bnet.support.text import fold, listing

_SUMMARY = re.compile(
    r"((grand|overall|column) )?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|gesamtergebnis"
    r"|mean|average|avg|median|mittelwert|moyenne|sd|std|stdev|st(d|andard)?\.? dev(iation)?"
    r"|variance|minimum|maximum|count|итого|合计|合計|总计)( ?\(.*\))?[ .:]*"
)
_SUBTOTAL = re.compile(r"(sub-?|.+ )total:?\s*", re.IGNORECASE)
_FOOTER_ROWS = 12  # the last rows, which are searched for a footer: room for totals and a few notes
_CONTEXT_ROWS = 2000  # the latest rows, kept to compare with, so that a long file is not held whole


def check_first(header: Row, head: Sequence[Row], known: Known, keep: Container[int]) -> None:
    """Refuse the row after the header if it looks like units, labels or a rule of dashes."""
    if not head or head[0][0] in keep:
        return
    (number, fields), names = head[0], header[1]
    pairs = [pair for pair in zip(names, fields, strict=False) if not looks_blank(pair[1])]
    if any(known.takes(*pair) for pair in pairs):
        return
    like = likeness(fields, head[1:])
    if number - header[0] > 1:  # there is an empty row between it and the header
        like = like._replace(unlike=like.unlike + 1)
    text, below = "".join(fields).replace(" ", ""), {c.strip() for _, row in head[1:] for c in row}
    dashes = not text.strip("-+=:") and ("---" in text or (set(text) == {"-"} and "-" not in below))
    # One bad value for a variable is that field's own error.
    if dashes or (like.odd and not (len(pairs) == 1 and known.declared(pairs[0][0]))):
        fix = f". If it is the header, say so (--header {number})"
        raise _refusal(head[0], "is unlike the rows below it, as units or labels would be", fix)


def cases_only(
    batches: Iterable[Batch], names: Sequence[str] | None, known: Known, keep: Container[int]
) -> Iterator[Batch]:
    """Yield the rows as they come, and refuse a repeated header, a subtotal or a footer."""
    recent = Batch.of([], 0)
    for batch in batches:
        start, recent = len(recent.frame), recent + batch
        # Only a row that starts as the header does, or with a word like "Total", is examined.
        firsts = as_arrow(recent.frame[0])
        suspect = pc.equal(firsts, str(names[0]) if names else "otal")
        places = np.flatnonzero(pc.or_(suspect, pc.match_substring(firsts, "otal")))
        latest: dict[str, np.intp] = {}  # the place of the latest row that starts with each text
        for place, row in zip(
            places, recent.part(places).rows() if len(places) else (), strict=True
        ):
            number, fields = row
            alone = place - latest.get(fields[0], -math.inf) > _CONTEXT_ROWS
            latest[fields[0]] = place
            if place < start or number in keep:
                continue
            if fields == names and not any(map(known.takes, fields, fields)):
                more = ". If there is none, say so (--header none)"
                raise _refusal(row, "repeats the header", more)
            if alone and "otal" in fields[0] and _SUBTOTAL.fullmatch(fields[0]):
                is_state = names and known.takes(names[0], fields[0])
                if _are_numbers(fields[1:]) and not is_state:
                    raise _refusal(row, "looks like totals")
        recent = recent.part(slice(-_CONTEXT_ROWS, None))
        yield batch
    _check_footer(recent, names or (), known, keep)


def _check_footer(recent: Batch, names: Sequence[str], known: Known, keep: Container[int]) -> None:
    """Refuse totals or a note among the last of these rows, with which the file ends."""
    count, rows = len(recent.frame), cache(recent.rows)  # all of them are seldom needed
    start = max(count - _FOOTER_ROWS, 1)
    footer = recent.part(slice(start, None)).rows()
    for index, row in enumerate(footer, start):
        (number, fields), last = row, footer[-1][0]
        first, *rest = sorted(filled_places(fields))
        label = fold(fields[first])
        taken = first < len(names) and known.takes(names[first], fields[first])
        if number in keep or (taken and not numerals.parse(label)):
            continue
        totals = rest and _SUMMARY.fullmatch(label) and _are_numbers(fields[first + 1 :])
        if totals and _is_new(label, first, rows()):
            raise _refusal(row, "looks like totals", last=last)
        if index == count - 1 and count < _CONTEXT_ROWS and _holds_sums(fields, rows()[:index]):
            raise _refusal(row, "holds the sums of the rows above it")
        sparse = len(rest) < max(recent.frame.shape[1] // 2, 1) and not numerals.parse(label)
        if sparse and _is_new(label, first, rows()) and _is_note(index, rows(), first):
            raise _refusal(row, "looks like a note", last=last)


def _is_new(label: str, position: int, rows: Sequence[Row]) -> bool:
    """Return whether just one of the rows has this label in this column."""
    return [fold(row[position]) for _, row in rows if position < len(row)].count(label) == 1


def _are_numbers(fields: Sequence[str]) -> bool:
    """Return whether the fields hold at least one number, and otherwise only blanks."""
    filled = [field for field in fields if not looks_blank(field)]
    return bool(filled) and all(map(numerals.parse, filled))


def _holds_sums(fields: Sequence[str], above: Sequence[Row]) -> bool:
    """Return whether each of a row's numbers is the sum of three or more above it.

    This finds a row of totals whatever the language of its label.
    """

    def number(field: str) -> float:
        return float(next(iter(numerals.readings(field)), 0))

    def is_sum(position: int) -> bool:
        column = [number(row[position]) for _, row in above if position < len(row)]
        terms = [value for value in column if value != 0]
        return len(terms) >= 3 and math.isclose(number(fields[position]), sum(terms))

    words = ["" if numerals.parse(field) else field for field in fields]
    figures = [position for position, field in enumerate(fields) if field != words[position]]
    labelled = 0 < len(figures) < len(fields)
    return labelled and all(map(is_sum, figures)) and not likeness(words, above).alike


def _is_note(index: int, rows: Sequence[Row], position: int) -> bool:
    """Return whether a row is words and little else, with only such sparse rows after it."""
    width = max(len(filled_places(fields)) for _, fields in rows[: index + 1])
    (number, fields), before = rows[index], rows[index - 1][0]
    # An empty row sets it apart, unless every row has one after it.
    apart = number - before > 1 and (index < 2 or before - rows[index - 2][0] == 1)
    most = max(width // 2, 1) if apart else 1
    if width < 2 or any(len(filled_places(each)) > most for _, each in rows[index:]):
        return False
    lengths = [len(row[position].split()) for _, row in rows[:index] if position < len(row)]
    wordy = len(fields[position].split()) > max(lengths, default=0)
    return apart or wordy or len(fields) == 1 or likeness(fields, rows[:index]).unlike > 0


def _refusal(row: Row, cause: str, more: str = "", last: int | None = None) -> DataError:
    """Return the error for a row, which says how to skip it, up to the `last`, or to keep it."""
    number, fields = row
    span, them = (f"{number}-{last}", "the last rows") if last and last > number else (number, "it")
    shown = listing([field for field in fields if field.strip()], 3)
    return DataError(
        f"row {number} {cause} ({shown}): leave {them} out (--skip {span}), "
        f"or say that it is a case (--keep {number}){more}"
    )
