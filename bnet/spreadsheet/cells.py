"""The cells of a workbook that has come back: finding a header, and reading names and numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_rowcol_to_cell

from bnet.errors import ModelError, mistake
from bnet.model.names import Names
from bnet.spec.nests import spell
from bnet.spreadsheet.sheets import SUM, TYPED
from bnet.support import numerals
from bnet.support.text import decimal, fold, printable, quote

_DIGITS = 1e-14  # the relative rounding of a number that a spreadsheet has saved


def is_unchanged(value: float, old: float) -> bool:
    return math.isclose(value, old, rel_tol=_DIGITS * 2)


def shown(cell: Any) -> str:
    """Return a cell as text. A name that is typed again may have become a number or a truth."""
    if isinstance(cell, float):
        return decimal(cell, 15)
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def is_number(cell: Any) -> bool:
    return type(cell) in (int, float) or (isinstance(cell, str) and bool(numerals.readings(cell)))


class Choices:
    """Names as the workbook shows them. They match as they do in a file of cases."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = Names([printable(name) for name in names])

    def find(self, cell: Any) -> int | None:
        found = self._names.candidates(cell if isinstance(cell, bool) else shown(cell))
        return found[0] if len(found) == 1 else None


class Tab(NamedTuple):
    """One sheet, with its rows from the first, each from its first column."""

    name: str
    rows: list[list[Any]]

    def texts(self) -> Iterator[str]:
        """Yield the text of each cell that has any, leaving out numbers."""
        cells = (cell for row in self.rows for cell in row if isinstance(cell, str))
        return filter(None, map(str.strip, cells))

    def mistake(self, cause: str, row: int | None = None, *columns: int) -> ModelError:
        """Return the error for the sheet, a row, or the cells from one column to another."""
        place = f"sheet {quote(self.name)}"
        if row is not None:
            cells = ":".join(dict.fromkeys(xl_rowcol_to_cell(row, column) for column in columns))
            place += f", cell{'s' * (':' in cells)} {cells}" if cells else f", row {row + 1}"
        return mistake(f"{place}: {cause}")

    def header(self, names: Sequence[str]) -> tuple[int, list[int]]:
        """Return the first row that has all these names, and the column of each."""
        nearest: list[str] = list(names)
        for number, row in enumerate(self.rows):
            free = {column: shown(cell) for column, cell in enumerate(row) if cell != ""}
            if len(free) <= len(names) - len(nearest):
                continue
            columns: dict[int, int] = {}
            for key in (str, fold):  # exact matches go first
                places: dict[str, list[int]] = {}
                for column, cell in free.items():
                    places.setdefault(key(cell), []).append(column)
                for index, name in enumerate(names):
                    if index not in columns and (own := places.get(key(printable(name)))):
                        columns[index] = own.pop(0)
                        del free[columns[index]]
            if len(columns) == len(names):
                wanted = {fold(printable(name)) for name in names} - {fold(SUM), fold(TYPED)}
                if twice := [column for column, cell in free.items() if fold(cell) in wanted]:
                    raise self.mistake("an earlier column has this name too", number, twice[0])
                return number, [columns[index] for index in range(len(names))]
            nearest = min(nearest, [n for i, n in enumerate(names) if i not in columns], key=len)
        raise self.mistake(f"no row names all its columns: {quote(nearest[0])} is missing")

    def number(self, row: int, column: int) -> str:
        """Return a cell as a model would have it: a number, or any other text as it is."""
        cell = self.rows[row][column]
        if isinstance(cell, date | time | timedelta):
            cause = "this is a date or a time. For a fraction, type a decimal, or =1/3"
            raise self.mistake(cause, row, column)
        if type(cell) in (int, float):
            return spell(cell)
        if not isinstance(cell, str):  # a truth, or an error such as #DIV/0!
            raise self.mistake(f"{quote(getattr(cell, 'value', cell))} is no number", row, column)
        found = numerals.readings(cell)
        if len(set(found)) > 1:
            choices = " or ".join(map(decimal, found))
            raise self.mistake(
                f"{quote(cell)} could be {choices}: type it as a number", row, column
            )
        return spell(float(found[0]), "%" in cell) if found else cell.strip()
