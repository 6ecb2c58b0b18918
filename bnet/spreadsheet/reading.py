"""Taking a workbook back: the model with the cells that have changed, and all else as it was."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bnet.cases.io.sheet import as_data_errors
from bnet.cases.io.workbook import open_book
from bnet.errors import DataError, ModelError, Problem, mistake
from bnet.model.model import Model
from bnet.model.problems import AlreadyReported, Problems, in_file
from bnet.model.tables import row_fault
from bnet.spec.document import Map, from_python, text
from bnet.spec.editing import edit, editable
from bnet.spec.nests import Cells, as_row, is_literal, nests_of, spell, with_rows
from bnet.spec.reading.params import Params
from bnet.spec.spec import Spec
from bnet.spreadsheet import sheets
from bnet.spreadsheet.cells import Choices, Tab, is_unchanged, shown
from bnet.spreadsheet.sheets import Row, Sheet
from bnet.support import numerals
from bnet.support.text import fold, listing, printable, quote, unknown


def read_tables(model: Model, path: Path) -> Model:
    model.check_settled()
    spec = editable(model)
    with in_file(str(path)):
        reader = _Reader(model, spec)
        params, tables = _sorted_tabs(_tabs(path), sheets.sheets_of(model, spec), reader.problems)
        for tab in params:
            with reader.problems.catch():
                reader.read_params(tab)
        reader.problems.raise_any()
        for tab, sheet in tables:
            with reader.problems.catch():
                reader.read_sheet(tab, sheet)
        reader.problems.raise_any()
        if not (reader.changes or reader.new_params):
            return model
        try:
            return edit(model, reader.changes, reader.new_params)
        except ModelError as error:
            raise ModelError(*map(reader.placed, error.problems)) from None


def _tabs(path: Path) -> list[Tab]:
    try:
        with as_data_errors(), ExitStack() as stack:
            book, _ = open_book(stack, path)
            found = (
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            )
            return [
                Tab(s.name, s.to_python(skip_empty_area=False, preserve_errors=True)) for s in found
            ]
    except DataError as error:
        raise mistake(f"{error}. The tables must be in a workbook: xlsx, xls or ods.") from None


def _sorted_tabs(
    tabs: Sequence[Tab], expected: Sequence[Sheet], problems: Problems
) -> tuple[list[Tab], list[tuple[Tab, Sheet]]]:
    """Return any sheet of params, and each other sheet with the table that it is for."""
    headings = Choices([sheet.heading for sheet in expected])
    titles = Choices([sheet.title for sheet in expected])
    params, tables = list[Tab](), dict[int, Tab]()
    for tab in tabs:
        texts = list(tab.texts())
        found = (
            [
                place
                for place in (headings.find(texts[0]), titles.find(tab.name))
                if place is not None
            ]
            if texts
            else []
        )
        with problems.catch():
            if set(sheets.PARAM_COLUMNS[:3]) <= set(texts) or fold(tab.name) == fold(sheets.PARAMS):
                if params:
                    raise tab.mistake(f"the params are on {quote(params[0].name)} too: delete one")
                params.append(tab)
            elif found and tables.setdefault(found[0], tab) is not tab:
                heading, other = expected[found[0]].heading, tables[found[0]].name
                raise tab.mistake(f"{quote(heading)} is on {quote(other)} too: delete one")
            elif not found and sheets.SUM in texts:  # any other sheet is someone's notes
                raise tab.mistake(unknown("node", texts[0], [sheet.heading for sheet in expected]))
    if not (params or tables or problems.found):
        raise mistake("no sheet is for one of the model's nodes: start from its own workbook")
    return params, [(tab, expected[place]) for place, tab in tables.items()]


class _Reader:
    """Finds what has changed. A cell is unchanged if it has the number that the model gives it."""

    def __init__(self, model: Model, spec: Spec) -> None:
        self.model, self.spec, self.problems = model, spec, Problems()
        self.changes: dict[str, dict[str, Any]] = {}
        self.new_params: dict[str, str] = {}
        self._param_cells: dict[str, tuple[Tab, int, int]] = {}  # of those that have changed
        # An expression is also unchanged if it has its value under the params as they were sent,
        # which the model may since have taken from this very workbook, or as they now are.
        self._params = self._sent = self._new = Params(spec.params, Problems())

    def read_params(self, tab: Tab) -> None:
        names, sent, places = list(self.model.params), dict[str, str](), dict[str, int]()
        top, (name_at, value_at) = tab.header(sheets.PARAM_COLUMNS[:2])
        header, choices = list(map(shown, tab.rows[top])), Choices(names)
        for number, row in list(enumerate(tab.rows))[top + 1 :]:
            if not shown(row[value_at]).strip() and choices.find(row[name_at]) is None:
                continue
            with self.problems.catch():
                if (place := choices.find(row[name_at])) is None:
                    raise tab.mistake(unknown("param", shown(row[name_at]), names), number, name_at)
                if places.setdefault(name := names[place], number) != number:
                    raise tab.mistake(
                        f"{quote(name)} is in row {places[name] + 1} too", number, name_at
                    )
                value = _value(self._params, tab, number, value_at)
                typed, old = self.spec.definition("params", name), [float(self.model.params[name])]
                if sheets.PARAM_COLUMNS[2] in header:
                    as_sent = row[header.index(sheets.PARAM_COLUMNS[2])]
                    if isinstance(as_sent, float) and is_literal(typed):
                        sent[name] = spell(as_sent)
                    elif isinstance(as_sent, float):
                        old.append(as_sent)
                if not any(is_unchanged(value, each) for each in old):
                    self._param_cells[name] = tab, number, value_at
                    self.new_params[name] = _like(tab.number(number, value_at), typed.endswith("%"))
        self._sent, problems = self._with_params(sent, Problems()), Problems()
        self._new = self._with_params(self.new_params, problems)
        if problems.found:
            raise tab.mistake(problems.found[0].cause)

    def placed(self, problem: Problem) -> Problem:
        """Return a mistake in the new model at the cell of a changed param that it rests on."""
        used = self.model.source.uses.get(problem.node or "", self._param_cells)
        for name, (tab, row, column) in self._param_cells.items():
            if name in used:
                return tab.mistake(f"with this {quote(name)}, {problem}", row, column).problems[0]
        return problem

    def _with_params(self, values: Mapping[str, str], problems: Problems) -> Params:
        return Params(
            Map(self.spec.params | {text(n): text(v) for n, v in values.items()}), problems
        )

    def read_sheet(self, tab: Tab, sheet: Sheet) -> None:
        if not sheet.rows:
            if not {printable(line).strip() for line in sheet.definition.splitlines()} <= set(
                tab.texts()
            ):
                cause = "its definition is not the model's, and can be changed only in the model"
                raise tab.mistake(f"{cause}: change it there, or delete this sheet")
            return
        top, columns = tab.header([*sheet.columns, *sheet.node.states])
        label_at, state_at = columns[: len(sheet.columns)], columns[len(sheet.columns) :]
        axes = [
            list(dict.fromkeys(own)) for own in zip(*(r.labels for r in sheet.rows), strict=True)
        ]
        choices, places = list(map(Choices, axes)), {r.labels: i for i, r in enumerate(sheet.rows)}
        seen, changed, before = dict[int, int](), dict[int, Any](), len(self.problems.found)
        for number, row in list(enumerate(tab.rows))[top + 1 :]:
            found = [own.find(row[column]) for own, column in zip(choices, label_at, strict=True)]
            is_named = any(i is not None and axis[i] for i, axis in zip(found, axes, strict=True))
            if not is_named and not any(_has_digits(row[column]) for column in state_at):
                continue  # it is empty, or a note
            with self.problems.catch():
                for index, name, axis, column in zip(
                    found, sheet.columns, axes, label_at, strict=True
                ):
                    if index is None:
                        cause = unknown("state", shown(row[column]), axis, f" of {quote(name)}")
                        raise tab.mistake(cause, number, column)
                labels = tuple(axis[index or 0] for index, axis in zip(found, axes, strict=True))
                if (place := places.get(labels)) is None:
                    raise tab.mistake(f"{quote(labels[0])} has no such state", number, label_at[-1])
                if seen.setdefault(place, number) != number:
                    raise tab.mistake(f"this case is in row {seen[place] + 1} too", number)
                if (new := self._row(tab, number, state_at, sheet, sheet.rows[place])) is not None:
                    changed[place] = new
        missing = [row for i, row in enumerate(sheet.rows) if row.is_shown and i not in seen]
        if missing and len(self.problems.found) == before:
            case = listing(list(filter(None, missing[0].labels))) or "the probabilities"
            raise tab.mistake(f"the row for {case} is missing")
        if changed:
            self._note(sheet, changed)

    def _row(self, tab: Tab, number: int, columns: list[int], sheet: Sheet, old: Row) -> Any:
        """Return a row to type in place of the old one, or None if it has not changed."""
        states, cells = sheet.node.states, tab.rows[number]
        typed = [tab.number(number, column) or "0" for column in columns]
        values = [
            _value(self._new, tab, number, c) if shown(cells[c]).strip() else 0.0 for c in columns
        ]
        is_in_hundreds = abs(math.fsum(values) - 100) <= 0.1 and all(map(is_literal, typed))
        if is_in_hundreds:
            values = [value / 100 for value in values]
            typed = [spell(value, in_percent=True) for value in values]
        known = [old.values, *filter(None, (_under(p, old.cells) for p in (self._sent, self._new)))]
        is_kept = [any(is_unchanged(v, own[i]) for own in known) for i, v in enumerate(values)]
        ends = min(columns), max(columns)
        if all(is_kept) and (
            old.typed == "solve" or any(all(map(is_unchanged, values, k)) for k in known)
        ):
            return None
        if fault := row_fault(values, states):
            bad = [c for c, value in zip(columns, values, strict=True) if not 0 <= value <= 1.001]
            raise tab.mistake(f"the row {fault}", number, *(bad[:1] or ends))
        in_percent = "%" in repr(old.typed)
        new: Cells = [
            cell
            if kept and cell is not None and old.typed != "uniform"
            else _like(given, in_percent)
            for cell, kept, given in zip(old.cells, is_kept, typed, strict=True)
        ]
        # A remainder stays one, so that a row which has a param in it still follows the param.
        if old.cells.count(None) == 1:
            rest = old.cells.index(None)
            short = _under(self._new, [None if i == rest else cell for i, cell in enumerate(new)])
            if short and (is_kept[rest] or abs(short[rest] - values[rest]) < 1e-12):
                new[rest] = None
        if fault := row_fault(_under(self._new, new) or values, states):
            raise tab.mistake(f"with the new params, the row {fault}", number, *ends)
        row = as_row(new, states, old.typed)
        if sheet.key == "noisy_max" and None in new:  # in which the states that are left out get 0
            return {state: cell for state, cell in row.items() if cell != "0" or state in old.typed}
        return row

    def _note(self, sheet: Sheet, changed: Mapping[int, Any]) -> None:
        """Add the keys that put some new rows into a node's definition."""
        typed = self.spec.definition("nodes", sheet.node.name)
        keys = self.changes.setdefault(sheet.node.name, {})
        if sheet.key == "noisy_max":
            section = keys["noisy_max"] = typed["noisy_max"] or {}
            for place, row in changed.items():
                cause, state = sheet.rows[place].labels
                if place:
                    section["causes"][cause] = {**(section["causes"][cause] or {}), state: row}
                else:
                    section["leak"] = row
            return
        (nest,) = (each for each in nests_of(self.model, sheet.node) if each.key == sheet.key)
        keys[sheet.key] = with_rows(typed[sheet.key], nest.axes, changed)
        if "overall" in typed and all(sheet.rows[place].typed != "solve" for place in changed):
            keys["overall"] = typed["overall"]


def _has_digits(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(numerals.readings(cell))


def _value(params: Params, tab: Tab, row: int, column: int) -> float:
    """Return the number in a cell, which may be an expression in params."""
    typed = text(tab.number(row, column))
    try:
        return float(params.number(typed))
    except ModelError as error:
        raise tab.mistake(error.problems[0].cause, row, column) from None


def _under(params: Params, cells: Cells) -> list[float] | None:
    """Return a typed row's numbers under some params, or None if it has none of its own."""
    if cells.count(None) > 1:
        return None
    try:
        numbers = [0 if cell is None else params.number(from_python(cell)) for cell in cells]
    except (ModelError, AlreadyReported):
        return None
    rest = max(1 - sum(numbers), 0)
    return [float(rest if cell is None else own) for cell, own in zip(cells, numbers, strict=True)]


def _like(typed: str, in_percent: bool) -> str:
    """Return a decimal as a percentage, if the number that it replaces was typed as one."""
    return spell(float(typed), in_percent=True) if in_percent and numerals.plain(typed) else typed
