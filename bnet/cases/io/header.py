"""Finding the row that names the columns. Where two rows could be it, the file is refused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bnet.cases.request import Known
from bnet.cases.values import looks_blank
from bnet.errors import DataError
from bnet.support import numerals
from bnet.support.text import fold, listing

Row = tuple[int, Sequence[str]]  # its number, as a spreadsheet shows it, and its fields

HEAD_ROWS = 100  # filled rows in which to look for the header: enough for titles and some cases

_ODD = 2  # the weight of evidence at which a row is plainly no case
# A column holds categories if it has this many rows for each value, and this many in all. With
# fewer, a new word may only be a value that has not come up yet.
_ROWS_PER_CATEGORY, _CATEGORY_ROWS = 3, 10


class HeaderGuess(NamedTuple):
    """The row that is taken for the header."""

    place: int  # its index among the rows that were searched
    variables: int  # how many it names
    doubt: str = ""  # the error to give, if another row could be the header


class Likeness(NamedTuple):
    """The evidence from a row's fields that it is one of the cases, and that it is not."""

    alike: int
    unlike: int

    @property
    def odd(self) -> bool:
        """Whether nothing suggests that the row is a case, and enough suggests that it is not."""
        return not self.alike and self.unlike >= _ODD


def likeness(fields: Sequence[str], cases: Sequence[Row]) -> Likeness:
    """Compare each field of a row with its column in some cases.

    A value that the column has, or a number among numbers, is alike. A word among numbers counts
    twice as unlike, and a new word among a few that recur counts once.
    """
    alike = unlike = 0
    for position, field in enumerate(fields):
        if looks_blank(field):
            continue
        column = Counter([row[position] for _, row in cases if position < len(row)])
        filled = [value for value in column if not looks_blank(value)]
        values, count = set(map(fold, filled)), sum(column[value] for value in filled)
        if not values:
            continue
        numeric = all(map(numerals.parse, values))
        if fold(field) in values or (numeric and numerals.parse(field)):
            alike += 1
        elif numeric:
            unlike += min(count, _ODD)
        elif 1 < len(values) < count:
            wordy = len(field.split()) > max(len(value.split()) for value in values)
            if wordy or count >= max(_ROWS_PER_CATEGORY * len(values), _CATEGORY_ROWS):
                unlike += 1
    return Likeness(alike, unlike)


def filled_places(fields: Sequence[str]) -> set[int]:
    """Return the positions of the fields that are not empty."""
    return {position for position, field in enumerate(fields) if field.strip()}


def find_header(head: Sequence[Row], known: Known) -> HeaderGuess:
    """Find the first row that names a variable or, if none does, that names every column."""
    names = set(filter(known.owner, set().union(*(fields for _, fields in head))))
    counts = [len(names.intersection(fields)) for _, fields in head]
    return _by_variables(head, counts, known) if any(counts) else _by_width(head)


def _by_variables(head: Sequence[Row], counts: Sequence[int], known: Known) -> HeaderGuess:
    """Find the header among the rows that name variables. `counts` has how many each names."""
    first, *others = (place for place, count in enumerate(counts) if count)
    for later in others:
        (number, names), (other, fields) = head[first], head[later]
        pairs = [pair for pair in zip(names, fields, strict=False) if known.owner(pair[0])]
        if pairs and all(known.takes(*pair) for pair in pairs):
            continue  # a case, whose values happen to be variables' names
        if len(filled_places(names)) == 1 and len(filled_places(fields)) > 1:
            first = later  # the earlier row is a title, which happens to be a variable's name
        elif counts[later] > counts[first]:
            doubt = f"rows {number} and {other} both name variables: say which is the header"
            return HeaderGuess(first, counts[first], f"{doubt} {_either(number, other)}")
    number, names = head[first]
    by_width = _by_width(head)
    if by_width.place < first and not by_width.doubt:
        below = likeness(names, head[first + 1 :])
        cases = [zip(names, fields, strict=False) for _, fields in head[first + 1 :]]
        fits = any(
            known.takes(*pair) for case in cases for pair in case if not looks_blank(pair[1])
        )
        after_empty_row = number - head[first - 1][0] > 1
        if below.alike > below.unlike or not (fits or after_empty_row or below.odd):
            above = head[by_width.place][0]
            doubt = f"row {number} names a variable, but may be a case: say which is the header"
            return HeaderGuess(first, counts[first], f"{doubt} {_either(above, number)}")
    return HeaderGuess(first, counts[first])


def _by_width(head: Sequence[Row]) -> HeaderGuess:
    """Find the first row that fills every column that is in use."""
    places = [filled_places(fields) for _, fields in head]
    counts = Counter(position for each in places for position in each)
    used = sorted([position for position, count in counts.items() if count > 1] or counts)
    # The first column may have no name, as when pandas writes its index.
    needed = used[1:] if len(used) > 1 else used
    place = next((i for i, each in enumerate(places) if each.issuperset(needed)), 0)
    number, names = head[place]
    like = likeness(names, [row for row in head[place + 1 :] if row[1] != names])
    for (above, _), each in zip(head[:place], places, strict=False):
        after_empty_row = number - head[place - 1][0] > 1
        if len(each) > max(len(used) / 2, 1) and not after_empty_row and not like.odd:
            doubt = f"row {above} leaves a column unnamed, so it may be a title or the header"
            return HeaderGuess(place, 0, f"{doubt}: say which {_either(number, above)}")
    if like.alike > like.unlike / 2 and not _has_years(names):
        doubt = f"row {number} ({listing(names, 4)}) looks like a case, and not like the header"
        fix = f"say that there is none (--header none), or that it is one (--header {number})"
        if place and len(names) > len(head[place - 1][1]) and all(map(numerals.parse, names)):
            fix += ". If its commas are decimal marks, name another separator (--separator ';')"
        return HeaderGuess(place, 0, f"{doubt}: {fix}")
    return HeaderGuess(place, 0)


def _either(row: int, other: int) -> str:
    return f"(--header {row}, or --header {other})"


def _has_years(names: Sequence[str]) -> bool:
    """Return whether a row's numbers are three or more years in order, one for each column."""
    years = [name.strip() for name in names if numerals.parse(name)]
    plausible = all(len(year) == 4 and "1800" <= year <= "2200" for year in years)
    return plausible and len(years) > 2 and years == sorted(set(years))


def default_names(width: int, known: Known) -> list[str]:
    """Return names for a file with no header: the model's variables in order, or else numbers."""
    if not known.model:
        return [f"column {position + 1}" for position in range(width)]
    count = len(known.model.reported)
    if width != count:
        raise DataError(
            f"with no header, the columns are the model's {count:,} variables "
            f"in order, and the file has {width:,}: add a row that names them"
        )
    return list(known.model.variables)[:count]
