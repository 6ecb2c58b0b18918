"""One row of a sheet that has come back, as a row for the model that keeps what has not changed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from bnet.errors import ModelError
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import TOLERANCE, row_fault
from bnet.spec.document import Map, text
from bnet.spec.nests import Cells, as_row, is_literal, spell
from bnet.spec.reading.params import Params
from bnet.spreadsheet.cells import Tab, is_unchanged
from bnet.spreadsheet.sheets import Row, Sheet
from bnet.support import numerals

_EXACT = 1e-12  # how nearly a row must add up, for a blank or a remainder to be beyond doubt
_BLANK = "it is blank, or is a formula with no saved value, and the rest do not add up to 1"


class RowReader:
    """Reads rows under the workbook's params.

    An expression is unchanged if its cell has the value that it has in the model, or under the
    `new` params, or under those that were `sent`. The last are not the model's own if it has
    already taken other params from this very workbook.
    """

    def __init__(self, params: Map, sent: Mapping[str, str], new: Mapping[str, str]) -> None:
        def under(values: Mapping[str, str], problems: Problems) -> Params:
            return Params(Map(params | {text(n): text(v) for n, v in values.items()}), problems)

        problems = Problems(cites_lines=False)
        self._sent, self._new = under(sent, Problems()), under(new, problems)
        problems.raise_any()

    def value(self, tab: Tab, row: int, column: int) -> float:
        """Return the number in a cell, which may be an expression in params."""
        try:
            return float(self._new.number(text(tab.number(row, column))))
        except ModelError as error:
            raise tab.mistake(error.problems[0].cause, row, column) from None

    def read(self, tab: Tab, number: int, columns: list[int], sheet: Sheet, place: int) -> Any:
        """Return a row to type in place of the old one, or None if it has not changed."""
        old, cells, ends = sheet.rows[place], tab.rows[number], (min(columns), max(columns))
        pairs = zip(columns, old.values, strict=True)
        if old.typed == "solve":  # which went out blank
            if not any(tab.number(number, column) for column in columns):
                return None
        elif all(type(cells[c]) is float and is_unchanged(cells[c], was) for c, was in pairs):
            return None
        typed, values = self._numbers(tab, number, columns)
        known = [old.values, *filter(None, (_under(p, old.cells) for p in (self._sent, self._new)))]
        # An expression that has been typed is a change, even if it has the old value.
        is_kept = [
            any(is_unchanged(values[i], own[i]) for own in known)
            if is_literal(new)
            else new == cell
            for i, (new, cell) in enumerate(zip(typed, old.cells, strict=True))
        ]
        if all(is_kept) and any(all(map(is_unchanged, values, own)) for own in known):
            return None
        assert sheet.node
        states = sheet.node.states
        if fault := row_fault(values, states):
            bad = [c for c, v in zip(columns, values, strict=True) if not 0 <= v <= 1 + TOLERANCE]
            raise tab.mistake(f"the row {fault}", number, *(bad[:1] or ends))
        new = self._merged(old, typed, values, is_kept)
        if fault := row_fault(_under(self._new, new) or values, states):
            cause = f"once its worked-out cells follow the new params, the row {fault}"
            raise tab.mistake(f"{cause}: type the numbers that they will have", number, *ends)
        row = as_row(new, states, old.typed)
        if sheet.key == "noisy_max" and None in new:  # in which the states that are left out get 0
            return {state: cell for state, cell in row.items() if cell != "0" or state in old.typed}
        return row

    def _numbers(self, tab: Tab, row: int, columns: list[int]) -> tuple[list[str], list[float]]:
        """Return a row's cells as text and as probabilities, though they may add up to 100."""
        given = {column: tab.number(row, column) for column in columns}
        typed = [cell or "0" for cell in given.values()]
        values = [self.value(tab, row, column) if cell else 0.0 for column, cell in given.items()]
        if abs(math.fsum(values) / 100 - 1) <= TOLERANCE and all(map(is_literal, typed)):
            values = [value / 100 for value in values]
            typed = [spell(value, in_percent=True) for value in values]
        blanks = [column for column, cell in given.items() if not cell]
        if blanks and abs(math.fsum(values) - 1) > _EXACT:
            raise tab.mistake(_BLANK, row, blanks[0])
        return typed, values

    def _merged(
        self, old: Row, typed: list[str], values: list[float], is_kept: list[bool]
    ) -> Cells:
        """Return the old cells that are kept, with the new ones in the same style."""
        given = list(map(as_percent, typed)) if "%" in repr(old.typed) else typed
        new: Cells = [
            cell if kept and cell is not None else own
            for cell, kept, own in zip(old.cells, is_kept, given, strict=True)
        ]
        # A remainder stays one, so that a row which has a param in it still follows the param.
        if old.cells.count(None) == 1:
            rest = old.cells.index(None)
            short = _under(self._new, [None if i == rest else cell for i, cell in enumerate(new)])
            if short and (is_kept[rest] or abs(short[rest] - values[rest]) < _EXACT):
                new[rest] = None
        return new


def as_percent(typed: str) -> str:
    """Return a decimal as a percentage, and any other text as it is."""
    return spell(float(typed), in_percent=True) if numerals.plain(typed) else typed


def _under(params: Params, cells: Cells) -> list[float] | None:
    """Return a typed row's numbers under some params, or None if it has none of its own."""
    if cells.count(None) > 1:
        return None
    try:
        numbers = [0 if cell is None else params.number(text(cell)) for cell in cells]
    except (ModelError, AlreadyReported):
        return None
    rest = max(1 - sum(numbers), 0)
    return [float(rest if cell is None else own) for cell, own in zip(cells, numbers, strict=True)]
