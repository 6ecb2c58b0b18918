"""The BAYES kind of UAI file, as the inference competitions use it. It has numbers and no names."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator

from bnet.errors import mistake
from bnet.formats.foreign.shared.flat_model import FlatModel, chance_only, flatten
from bnet.formats.foreign.shared.naming import ANYTHING
from bnet.formats.foreign.shared.reading import finish, read_count
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.formats.foreign.shared.tokens import parse_numbers
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.support import limits
from bnet.support.files import joined
from bnet.support.text import quote

_COMMENT = re.compile(r"#.*|^c\b.*")
_NAMED_SCOPE = re.compile(r"^[0-9 ]+[0-9]   # ", re.MULTILINE)  # a scope's line, from pyAgrum


class _Words:
    """A cursor over the words of a file, which knows their lines."""

    def __init__(self, source: str) -> None:
        lines = [_COMMENT.sub("", line).split() for line in source.split("\n")]
        self._words = list(itertools.chain.from_iterable(lines))
        self._ends, self._taken = list(itertools.accumulate(map(len, lines))), 0

    @property
    def line(self) -> int:
        """The line of the next word."""
        return bisect.bisect_right(self._ends, min(self._taken, len(self._words) - 1)) + 1

    @property
    def left(self) -> int:
        return len(self._words) - self._taken

    def take(self, count: int, what: str) -> list[str]:
        if count > self.left:
            raise mistake(f"the file ends where {what} should be: is it complete?", self.line)
        self._taken += count
        return self._words[self._taken - count : self._taken]

    def whole(self, what: str, least: int, most: int) -> int:
        line, (word,) = self.line, self.take(1, what)
        return read_count(word, what, least, most, line)


def read(source: str) -> Model:
    """Read a UAI file. The variables are X0, X1 and so on, and their states 0, 1 and so on."""
    words = _Words(source)
    line, (kind,) = words.line, words.take(1, "BAYES")
    if kind.upper() != "BAYES":
        markov = ": a Markov network has no conditional tables" if kind.upper() == "MARKOV" else ""
        raise mistake(f"expected BAYES, and found {quote(kind)}{markov}", line)
    count = words.whole("the number of variables", 1, limits.VARIABLES)
    room, drafts = words.left, []
    for number in range(count):
        # Every state has an entry further on, so the states cannot outnumber the words.
        line, size = words.line, words.whole(f"the number of states of X{number}", 1, max(room, 1))
        drafts.append(Draft(f"X{number}", line, list(map(str, range(size)))))
        room -= size
    headers = []
    for _ in range(words.whole("the number of tables", 1, limits.VARIABLES)):
        line, size = words.line, words.whole("the size of a scope", 1, count)
        *parents, child = (f"X{words.whole('a variable', 0, count - 1)}" for _ in range(size))
        headers.append(Draft(child, line, parents=parents))
    affected = next((header for header in headers if len(header.parents) > 1), None)
    if affected and len(_NAMED_SCOPE.findall(source)) == len(headers):
        raise mistake(
            "this is laid out as by pyAgrum, whose rows have the first parent fastest, where the "
            "format has the last: save it from there as XMLBIF. If the last is fastest here, "
            "remove the comments.",
            affected.line,
            affected.name,
        )
    tables = []
    for header in headers:
        what = f"the table of {header.name}"
        line, size = words.line, words.whole(f"the size of {what}", 1, limits.TABLE_ENTRIES)
        numbers = parse_numbers(" ".join(words.take(size, what)), line, header.name)
        tables.append(TableDraft(header, line, numbers))
    if words.left:
        raise mistake("the file goes on after its last table", words.line)
    return finish(drafts, tables)


def write(model: Model, rename: bool) -> str:
    """Write a UAI file. Variables and states keep their order, which stands for their names."""
    return joined(_lines(flatten(chance_only(model, "UAI"), "UAI", ANYTHING, ANYTHING, rename)))


def _lines(flat: FlatModel) -> Iterator[str]:
    count = len(flat.variables)
    yield f"BAYES\n{count}\n{' '.join(str(len(each.states)) for each in flat.variables)}\n{count}"
    for number, variable in enumerate(flat.variables):
        yield " ".join(map(str, (len(variable.parents) + 1, *variable.parents, number)))
    for variable in flat.variables:
        rows = flat.rows(variable)  # first, since it refuses a table that is too large to make
        yield f"\n{variable.node.table.entries}"
        yield from (" ".join(row) for _, row in rows)
