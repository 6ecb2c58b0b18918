"""Finding the row that names the columns. Where two rows could be it, the file is refused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bnet.cases.request import Known
from bnet.cases.values import is_placeholder
from bnet.errors import DataError
from bnet.support import numerals
from bnet.support.text import fold, listing

Row = tuple[int, Sequence[str]]  # its number, as a spreadsheet shows it, and its cells

HEAD_ROWS = 100  # filled rows in which to look for the header


class HeaderGuess(NamedTuple):
    place: int  # among the rows
    variables: int  # that it names
    doubt: str = ""


class Likeness(NamedTuple):
    """The evidence from a row's cells that it is one of the cases, and that it is not."""

    alike: int
    unlike: int

    @property
    def odd(self) -> bool:
        return not self.alike and self.unlike >= 2


def likeness(cells: Sequence[str], cases: Sequence[Row]) -> Likeness:
    """A word among numbers counts twice, and a new word among a few that recur counts once."""
    alike = unlike = 0
    for position, cell in enumerate(cells):
        if is_placeholder(cell):
            continue
        column = Counter([row[position] for _, row in cases if position < len(row)])
        values = {fold(value) for value in column if not is_placeholder(value)}
        count = sum(times for value, times in column.items() if not is_placeholder(value))
        if not values:
            continue
        numeric = all(map(numerals.parse, values))
        if fold(cell) in values or (numeric and numerals.parse(cell)):
            alike += 1
        elif numeric:
            unlike += min(count, 2)
        else:
            wordy = len(cell.split()) > max(len(value.split()) for value in values)
            unlike += 1 < len(values) < count and (wordy or count >= max(3 * len(values), 10))
    return Likeness(alike, unlike)


def filled_places(cells: Sequence[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip()}


def find_header(head: Sequence[Row], known: Known) -> HeaderGuess:
    """The first row that names a variable or, if none does, the first that names every column."""
    counts = [sum(1 for cell in set(cells) if known.owner(cell)) for _, cells in head]
    return _by_variables(head, counts, known) if any(counts) else _by_width(head)


def _by_variables(head: Sequence[Row], counts: Sequence[int], known: Known) -> HeaderGuess:
    first, *others = (place for place, count in enumerate(counts) if count)
    for later in others:
        (number, names), (other, cells) = head[first], head[later]
        pairs = [pair for pair in zip(names, cells, strict=False) if known.owner(pair[0])]
        if pairs and all(known.takes(*pair) for pair in pairs):
            continue  # a case, whose values happen to be variables' names
        if len(filled_places(names)) == 1 < len(filled_places(cells)):
            first = later  # a title, which happens to be one
        elif counts[later] > counts[first]:
            doubt = f"rows {number} and {other} both name variables: say which is the header"
            return HeaderGuess(
                first, counts[first], f"{doubt} (--header {number}, or --header {other})"
            )
    number, names = head[first]
    plain = _by_width(head)
    if plain.place < first and not plain.doubt:
        below = likeness(names, head[first + 1 :])
        cases = [zip(names, cells, strict=False) for _, cells in head[first + 1 :]]
        fits = any(
            known.takes(*pair) for case in cases for pair in case if not is_placeholder(pair[1])
        )
        apart = number - head[first - 1][0] > 1
        if below.alike > below.unlike or not (fits or apart or below.odd):
            above = head[plain.place][0]
            doubt = f"row {number} names a variable, but may be a case: say which is the header"
            return HeaderGuess(
                first, counts[first], f"{doubt} (--header {above}, or --header {number})"
            )
    return HeaderGuess(first, counts[first])


def _by_width(head: Sequence[Row]) -> HeaderGuess:
    places = [filled_places(cells) for _, cells in head]
    counts = Counter(position for each in places for position in each)
    used = sorted([position for position, count in counts.items() if count > 1] or counts)
    # The first column may have no name, as when pandas writes its index.
    place = next((i for i, each in enumerate(places) if each.issuperset(used[1:] or used)), 0)
    number, names = head[place]
    like = likeness(names, [row for row in head[place + 1 :] if row[1] != names])
    for (above, _), each in zip(head[:place], places, strict=False):
        apart = number - head[place - 1][0] > 1
        if len(each) > max(len(used) / 2, 1) and not apart and not like.odd:
            doubt = f"row {above} leaves a column unnamed, so it may be a title or the header"
            return HeaderGuess(
                place, 0, f"{doubt}: say which (--header {number}, or --header {above})"
            )
    if like.alike > like.unlike / 2 and not _has_years(names):
        doubt = f"row {number} ({listing(names, 4)}) looks like a case, and not like the header"
        fix = f"say that there is none (--header none), or that it is one (--header {number})"
        if place and len(names) > len(head[place - 1][1]) and all(map(numerals.parse, names)):
            fix += ". If its commas are decimal marks, name another separator (--separator ';')"
        return HeaderGuess(place, 0, f"{doubt}: {fix}")
    return HeaderGuess(place, 0)


def _has_years(names: Sequence[str]) -> bool:
    """Whether its numbers are three or more years in order, as over a column for each."""
    years = [name.strip() for name in names if numerals.parse(name)]
    plausible = all(len(year) == 4 and "1800" <= year <= "2200" for year in years)
    return plausible and len(years) > 2 and years == sorted(set(years))


def numbered(width: int, known: Known) -> list[str]:
    """Names for columns that have none: the model's variables in order, or else numbers."""
    if not known.model:
        return [f"column {position + 1}" for position in range(width)]
    count = len(known.model.listed)
    if width != count:
        raise DataError(
            f"with no header, the columns are the model's {count:,} variables "
            f"in order, and the file has {width:,}: add a row that names them"
        )
    return list(known.model.variables)[:count]
