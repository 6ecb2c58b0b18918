"""Taking a workbook back: the model with the cells that have changed, and all else as it was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bnet.errors import ModelError, Problem
from bnet.model.model import Model
from bnet.model.problems import Problems, in_file
from bnet.spec.editing import edit, editable
from bnet.spec.nests import is_literal, spell
from bnet.spec.spec import Spec
from bnet.spreadsheet import sheets
from bnet.spreadsheet.cells import Choices, Tab, is_number, is_unchanged, shown
from bnet.spreadsheet.rows import RowReader, as_percent
from bnet.spreadsheet.sheets import Sheet
from bnet.spreadsheet.tabs import matched, read_tabs
from bnet.support.text import listing, printable, quote, unknown


def read_tables(model: Model, path: Path) -> Model:
    model.check_settled()
    spec = editable(model)
    with in_file(str(path)):
        reader = _Reader(model, spec)
        for tab, sheet in matched(read_tabs(path), sheets.sheets_of(model, spec), reader.problems):
            with reader.problems.catch():
                reader.read(tab, sheet)
        reader.problems.raise_any()
        if not (reader.changes or reader.new_params):
            return model
        try:
            return edit(model, reader.changes, reader.new_params)
        except ModelError as error:
            raise ModelError(*map(reader.placed, error.problems)) from None


class _Reader:
    """Finds what has changed. It must be given the sheet of params before the others."""

    def __init__(self, model: Model, spec: Spec) -> None:
        self.model, self.spec, self.problems = model, spec, Problems()
        self.changes: dict[str, dict[str, Any]] = {}
        self.new_params: dict[str, str] = {}
        self._param_cells: dict[str, tuple[Tab, int, int]] = {}  # of those that have changed
        self._tabs: dict[str, Tab] = {}  # by node
        self._rows = RowReader(spec.params, {}, {})

    def read(self, tab: Tab, sheet: Sheet) -> None:
        if sheet.node is None:
            return self._read_params(tab, sheet)
        self._tabs[sheet.node.name] = tab
        if sheet.rows:
            return self._add_rows(sheet, dict(self._changed_rows(tab, sheet)))
        texts, lines = list(tab.texts()), sheet.definition.splitlines()
        start = texts.index(sheets.NO_TABLE_HELP) + 1 if sheets.NO_TABLE_HELP in texts else 0
        if texts[start:] != [printable(line).strip() for line in lines]:
            cause = "its definition is not the model's, and can be changed only in the model"
            raise tab.mistake(f"{cause}: change it there, or delete this sheet")

    def placed(self, problem: Problem) -> Problem:
        """Place a mistake in the new model at a changed param that it rests on, or at its sheet."""
        used = self.model.source.uses.get(problem.node or "", self._param_cells)
        for name, (tab, row, column) in self._param_cells.items():
            if name in used:
                return tab.mistake(f"with this {quote(name)}, {problem}", row, column).problems[0]
        own = self._tabs.get(problem.node or "")
        return own.mistake(problem.cause).problems[0] if own else problem

    def _read_params(self, tab: Tab, sheet: Sheet) -> None:
        names, sent, seen = list(self.model.params), dict[str, str](), dict[str, int]()
        top, (name_at, value_at) = tab.header(sheet.header)
        sent_at = [
            i for i, cell in enumerate(tab.rows[top]) if Choices([sheets.SENT]).find(cell) == 0
        ]
        choices = Choices(names)
        for number, row in enumerate(tab.rows[top + 1 :], top + 1):
            if (place := choices.find(row[name_at])) is None and not is_number(row[value_at]):
                continue  # it is empty, or a note
            with self.problems.catch():
                if place is None:
                    raise tab.mistake(unknown("param", shown(row[name_at]), names), number, name_at)
                if seen.setdefault(name := names[place], number) != number:
                    raise tab.mistake(f"{quote(name)} is in row {seen[name] + 1} too", number)
                typed, old = self.spec.definition("params", name), [float(self.model.params[name])]
                for as_sent in (row[at] for at in sent_at if isinstance(row[at], float)):
                    if is_literal(typed):
                        sent[name] = spell(as_sent)
                    else:  # it follows other params, which may have changed since
                        old.append(as_sent)
                given, value = tab.number(number, value_at), self._rows.value(tab, number, value_at)
                is_same = any(is_unchanged(value, each) for each in old)
                if not (is_same if is_literal(given) else given == typed):
                    self._param_cells[name] = tab, number, value_at
                    self.new_params[name] = as_percent(given) if typed.endswith("%") else given
        try:
            self._rows = RowReader(self.spec.params, sent, self.new_params)
        except ModelError as error:
            raise ModelError(*map(self.placed, error.problems)) from None

    def _changed_rows(self, tab: Tab, sheet: Sheet) -> Iterator[tuple[int, Any]]:
        """Yield the place and the new text of each row that has changed."""
        top, columns = tab.header(sheet.header)
        label_at, state_at = columns[: len(sheet.columns)], columns[len(sheet.columns) :]
        cases, seen, mistakes = _Cases(sheet), dict[int, int](), len(self.problems.found)
        for number, row in enumerate(tab.rows[top + 1 :], top + 1):
            filled = [row[column] for column in state_at if shown(row[column]).strip()]
            # A root has no labels to know its row by, so that is the first with anything in it.
            is_named = (
                cases.names_any([row[c] for c in label_at]) if label_at else filled and not seen
            )
            if not (is_named or (filled and all(map(is_number, filled)))):
                continue  # it is empty, or a note
            with self.problems.catch():
                if seen.setdefault(place := cases.find(tab, number, label_at), number) != number:
                    raise tab.mistake(f"this case is in row {seen[place] + 1} too", number)
                if (new := self._rows.read(tab, number, state_at, sheet, place)) is not None:
                    yield place, new
        missing = [row for i, row in enumerate(sheet.rows) if row.is_shown and i not in seen]
        if missing and len(self.problems.found) == mistakes:
            case = listing(list(filter(None, missing[0].labels)))
            raise tab.mistake(f"the row {f'for {case}' if case else 'of numbers'} is missing")

    def _add_rows(self, sheet: Sheet, changed: Mapping[int, Any]) -> None:
        """Add the keys that put some new rows into a node's definition."""
        if changed and sheet.node:
            keys = sheets.with_new_rows(self.model, self.spec, sheet, changed)
            self.changes.setdefault(sheet.node.name, {}).update(keys)


class _Cases:
    """Finds which of a sheet's rows some labels mean, in whatever order the rows have come back."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._places = sheet, {row.labels: i for i, row in enumerate(sheet.rows)}
        self._axes = [list(dict.fromkeys(labels)) for labels in zip(*self._places, strict=True)]
        self._choices = list(map(Choices, self._axes))

    def names_any(self, cells: list[Any]) -> bool:
        pairs = zip(self._choices, cells, strict=True)
        return any(cell != "" and own.find(cell) is not None for own, cell in pairs)

    def find(self, tab: Tab, row: int, columns: list[int]) -> int:
        labels = []
        for index, column in enumerate(columns):
            axis, cell, name = self._axes[index], tab.rows[row][column], self._sheet.columns[index]
            if (found := self._choices[index].find(cell)) is None:
                cause = unknown(
                    "value", shown(cell), list(filter(None, axis)), f" of {quote(name)}"
                )
                blank = f"it is blank, or merged: give each row its own {quote(name)}"
                raise tab.mistake(cause if shown(cell).strip() else blank, row, column)
            labels.append(axis[found])
        if (place := self._places.get(tuple(labels))) is None:
            raise tab.mistake(f"{quote(labels[0])} has no such state", row, columns[-1])
        return place
