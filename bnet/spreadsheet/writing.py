"""Writing the workbook. A user's text is always written as a string, and never as a formula."""

from __future__ import annotations

import io
import textwrap
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from bnet.errors import BnetError, ModelError, TooLarge
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import TOLERANCE
from bnet.spec.editing import editable
from bnet.spec.nests import is_literal
from bnet.spec.spec import Spec
from bnet.spreadsheet import sheets
from bnet.spreadsheet.reading import read_tables
from bnet.spreadsheet.sheets import Row, Sheet
from bnet.support import files, limits
from bnet.support.text import decimal, printable, quote, shorten

_COLUMNS = 16_000  # a little under the most that a sheet has
_LONGEST = 32_767  # characters in a cell
_LEAST_WIDTH, _MOST_WIDTH = 11, 40  # of a column, in characters
_NOTE_WIDTH = 100  # characters, at which a description is wrapped
_MOST_FROZEN = 12  # rows. Any more would leave little of the screen to scroll.
_WORKED_OUT_HELP = "A number in italics is worked out, and stays so unless you change it."
# The comment on the zip archive. No spreadsheet keeps it, so it shows that none has saved the file.
_UNTOUCHED = b"bnet tables"

# What is typed in a column that is never read would be lost, so the spreadsheet refuses it.
# Protecting the sheet would do that too, but would also stop its rows from being sorted.
_NOT_READ = {
    "validate": "custom",
    "value": "=0=1",
    "error_message": "This column is not read back. Type in the yellow cells.",
}

_TO_FILL = {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D0D5DB"}
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#E9EDF1", "num_format": "@"}
_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True, "font_size": 14},
    "note": {"font_color": "#5F6B78"},
    "header": _HEADER,
    "number header": _HEADER | {"align": "right"},
    "aside header": _HEADER | {"indent": 1},
    "label": {"num_format": "@"},
    "aside": {"font_color": "#5F6B78", "indent": 1},
    "number": _TO_FILL,
    "worked out": _TO_FILL | {"italic": True},
    "percent": _TO_FILL | {"num_format": "0.0########%"},
    "off": {"bg_color": "#C62828", "font_color": "#FFFFFF", "bold": True},
}


def write_tables(model: Model, path: Path) -> None:
    if files.suffix_of(path) != "xlsx" or files.is_gzip(path):
        raise BnetError(f"cannot write {quote(path)}: the tables go in a file that ends in .xlsx")
    model.check_settled()
    tables = [part.values for node in model.nodes.values() for part in node.kind.parts]
    is_too_wide = any(table.shape[1] > _COLUMNS for table in tables)
    if is_too_wide or sum(table.size for table in tables) > limits.SHEET_ENTRIES:
        raise TooLarge(
            f"the tables pass the limits for a workbook: {limits.SHEET_ENTRIES:,} entries in all, "
            f"and {_COLUMNS:,} columns on a sheet"
        )
    if _holds_work(model, path):
        raise BnetError(
            f"someone has saved {quote(path)} with what the model lacks, and that would be lost: "
            "take it back first (--from, or read_tables), delete it, or name another file"
        )
    spec, stream = editable(model), io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        writer = _Writer(book, model, spec)
        for sheet in sheets.sheets_of(model, spec):
            writer.write(sheet)
    with zipfile.ZipFile(stream, "a") as archive:
        archive.comment = _UNTOUCHED
    with files.replacing(path) as target:
        target.write(stream.getvalue())


def _holds_work(model: Model, path: Path) -> bool:
    """Whether a file is a workbook that has been saved since it was written, and has changes."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        try:
            return archive.comment != _UNTOUCHED and read_tables(model, path) is not model
        except ModelError:
            return True
    return False


class _Writer:
    """Writes one sheet after another. `_tab` is the one that is being written."""

    def __init__(self, book: Any, model: Model, spec: Spec) -> None:
        self.book, self.model, self.spec = book, model, spec
        self._styles = {name: book.add_format(style) for name, style in _STYLES.items()}

    def write(self, sheet: Sheet) -> None:
        self._tab = self.book.add_worksheet(sheet.title)
        self._tab.fit_to_pages(1, 0)  # in print, it is one page wide
        if sheet.node is None:
            self._params(self._notes(sheet, [self.model.name, sheets.PARAM_HELP]))
        elif sheet.rows:
            self._table(sheet, sheet.node)
        else:
            top = self._notes(sheet, [*self._about(sheet.node), sheets.NO_TABLE_HELP])
            for row, line in enumerate(sheet.definition.splitlines(), top):
                self._text(row, 0, line, "label")

    def _text(self, row: int, column: int, text: str, style: str) -> None:
        if text:
            shown = shorten(printable(text), _LONGEST)
            self._tab.write_string(row, column, shown, self._styles[style])

    def _about(self, node: Node) -> list[str]:
        """Return what the model says of a node, its states and its parents."""
        labels = zip(node.states, node.state_labels, strict=False)
        parents = map(self.model.nodes.__getitem__, dict.fromkeys(node.sources))
        pairs = [*labels, *((each.name, each.description or each.label) for each in parents)]
        return [node.label, node.description, *(f"{name}: {text}" for name, text in pairs if text)]

    def _notes(self, sheet: Sheet, notes: Sequence[str]) -> int:
        """Write the heading and the notes below it, and return the row for what follows them."""
        lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_WIDTH)]
        self._text(0, 0, sheet.heading, "heading")
        for row, line in enumerate(lines, 1):
            self._text(row, 0, line, "note")
        return len(lines) + 2

    def _header(self, row: int, columns: Sequence[Sequence[str]], numbers: range) -> None:
        """Write the header. Each column comes with its other texts, which it is made to fit."""
        for column, texts in enumerate(columns):
            style = "number header" if column in numbers else "header"
            self._text(row, column, texts[0], style if column < numbers.stop else "aside header")
            width = max(_LEAST_WIDTH, max(map(len, texts)) + 3)
            self._tab.set_column(column, column, min(width, _MOST_WIDTH))
        if row < _MOST_FROZEN:
            self._tab.freeze_panes(row + 1, 0)

    def _params(self, top: int) -> None:
        names, (name_column, value_column) = sheets.used_params(self.model), sheets.PARAM_COLUMNS
        columns = [[name_column, *names], [value_column], [sheets.SENT], [sheets.TYPED]]
        self._header(top, columns, range(1, 3))
        self._tab.data_validation(top + 1, 2, top + len(names), 3, _NOT_READ)
        for row, name in enumerate(names, top + 1):
            typed, value = self.spec.definition("params", name), float(self.model.params[name])
            style = "percent" if typed.endswith("%") else "number"
            self._text(row, 0, name, "label")
            self._number(row, 1, value, style if is_literal(typed) else "worked out")
            self._number(row, 2, value, "note")
            self._text(row, 3, typed, "aside")

    def _number(self, row: int, column: int, value: float, style: str) -> None:
        self._tab.write_number(row, column, value, self._styles[style])

    def _table(self, sheet: Sheet, node: Node) -> None:
        rows = [row for row in sheet.rows if row.is_shown]
        asides = [_aside(row, node.states) for row in rows]
        notes = [sheets.CAUSE_HELP if sheet.key == "noisy_max" else sheets.ROW_HELP]
        notes += [_WORKED_OUT_HELP] if any(asides) else []
        top = self._notes(sheet, [*self._about(node), *notes])
        left, right = len(sheet.columns), len(sheet.header)
        columns = [[name, *{row.labels[i] for row in rows}] for i, name in enumerate(sheet.columns)]
        columns += [[name] for name in (*node.states, sheets.SUM)]
        columns += [[sheets.TYPED, *asides]] if any(asides) else []
        self._header(top, columns, range(left, right + 1))
        if any(asides):
            self._tab.data_validation(top + 1, right + 1, top + len(rows), right + 1, _NOT_READ)
        for place, (row, aside) in enumerate(zip(rows, asides, strict=True), top + 1):
            for column, label in enumerate(row.labels):
                self._text(place, column, label, "label")
            self._text(place, right + 1, aside, "aside")
            total = f"SUM({xl_range(place, left, place, right - 1)})"
            if row.typed == "solve":  # it is left blank, since its numbers move with all the others
                self._tab.write_row(place, left, [None] * (right - left), self._styles["number"])
                self._tab.write_formula(place, right, f"=IF({total}=0,1,{total})", None, 1)
                continue
            for column, (value, cell) in enumerate(zip(row.values, row.cells, strict=True), left):
                is_plain = not aside or (cell is not None and is_literal(cell))
                self._number(place, column, value, "number" if is_plain else "worked out")
            self._tab.write_formula(place, right, f"={total}", None, 1)
        is_off = f"=ROUND(ABS({xl_rowcol_to_cell(top + 1, right)}-1),9)>{TOLERANCE}"
        rule = {"type": "formula", "criteria": is_off, "format": self._styles["off"]}
        self._tab.conditional_format(top + 1, right, top + len(rows), right, rule)


def _aside(row: Row, states: Sequence[str]) -> str:
    """Say how a row's numbers are worked out, if they are."""
    if row.typed == "solve":
        return f"if left blank, solved as {', '.join(decimal(value, 4) for value in row.values)}"
    pairs = zip(states, row.cells, strict=True)
    return "; ".join(f"{state}: {cell}" for state, cell in pairs if not is_literal(cell))
