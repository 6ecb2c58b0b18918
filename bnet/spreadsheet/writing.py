"""Writing the workbook. A user's text is always written as a string, and never as a formula."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from bnet.errors import BnetError, TooLarge
from bnet.model.model import Model
from bnet.model.tables import TOLERANCE
from bnet.spec.editing import editable
from bnet.spec.nests import is_literal
from bnet.spec.spec import Spec
from bnet.spreadsheet import sheets
from bnet.spreadsheet.sheets import Row, Sheet
from bnet.support import files, limits
from bnet.support.text import printable, quote, shorten

_COLUMNS = 16_000  # a little under the most that a sheet has
_LONGEST = 32_767  # characters in a cell
_LEAST_WIDTH, _MOST_WIDTH = 11, 40  # of a column, in characters
_ROW_HELP = "Each row is for one case, and its probabilities must add up to 1."
_CAUSE_HELP = "Each row is the effect of one cause acting alone, and must add up to 1."
_WORKED_OUT_HELP = "A number in italics is worked out, and stays so unless you change it."
_NO_TABLE_HELP = "This node has no table to fill in. The model defines it as below."
_PARAM_HELP = "Change only the column Value. The tables that use a param will follow it."


def write_tables(model: Model, path: Path) -> None:
    if files.suffix_of(path) != "xlsx" or files.is_gzip(path):
        raise BnetError(f"cannot write {quote(path)}: the tables go in a file that ends in .xlsx")
    model.check_settled()
    entries = sum(part.entries for node in model.nodes.values() for part in node.kind.parts)
    widest = max([len(node.states) for node in model.nodes.values() if node.kind.parts], default=0)
    if entries > limits.SHEET_ENTRIES or widest > _COLUMNS:
        raise TooLarge(
            f"the tables pass the limits for a workbook: {limits.SHEET_ENTRIES:,} entries in all, "
            f"and {_COLUMNS:,} columns on a sheet"
        )
    spec, stream = editable(model), io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        writer = _Writer(book, model)
        if sheets.used_params(model):
            writer.params(spec)
        for sheet in sheets.sheets_of(model, spec):
            writer.table(sheet)
    with files.replacing(path) as target:
        target.write(stream.getvalue())


class _Writer:
    def __init__(self, book: Any, model: Model) -> None:
        self.book, self.model = book, model
        style, to_fill = (
            book.add_format,
            {"bg_color": "#FFFBE6", "border": 1, "border_color": "#D0D5DB"},
        )
        self.heading, self.note = (
            style({"bold": True, "font_size": 14}),
            style({"font_color": "#5F6B78"}),
        )
        header = {"bold": True, "bottom": 1, "bg_color": "#E9EDF1", "num_format": "@"}
        self.header, self.number_header = style(header), style(header | {"align": "right"})
        self.label, self.aside = (
            style({"num_format": "@"}),
            style({"font_color": "#5F6B78", "indent": 1}),
        )
        self.number, self.worked_out = style(to_fill), style(to_fill | {"italic": True})
        self.percent = style(to_fill | {"num_format": "0.0########%"})
        self.red = style({"bg_color": "#C62828", "font_color": "#FFFFFF", "bold": True})

    def _text(self, tab: Any, row: int, column: int, text: str, style: Any) -> None:
        if text:
            tab.write_string(row, column, shorten(printable(text), _LONGEST), style)

    def _start(self, title: str, heading: str, notes: Sequence[str]) -> tuple[Any, int]:
        """Add a sheet with its heading and notes. Return it, and the row for what follows them."""
        tab, lines = self.book.add_worksheet(title), [" ".join(n.split()) for n in notes if n]
        self._text(tab, 0, 0, heading, self.heading)
        for row, line in enumerate(lines, 1):
            self._text(tab, row, 0, line, self.note)
        return tab, len(lines) + 2

    def _header(self, tab: Any, row: int, texts: Sequence[Sequence[str]], numbers: range) -> None:
        """Write the header. Each column comes with its other texts, which it is made to fit."""
        for column, (name, *others) in enumerate(texts):
            self._text(
                tab, row, column, name, self.number_header if column in numbers else self.header
            )
            width = max(_LEAST_WIDTH, *(len(each) + 2 for each in (name, *others)))
            tab.set_column(column, column, min(width, _MOST_WIDTH))
        if row < 12:  # any more would leave little of the screen to scroll
            tab.freeze_panes(row + 1, 0)

    def params(self, spec: Spec) -> None:
        tab, top = self._start(sheets.PARAMS, sheets.PARAMS, [self.model.name, _PARAM_HELP])
        names = sheets.used_params(self.model)
        first, *others = sheets.PARAM_COLUMNS
        self._header(tab, top, [[first, *names], *([each] for each in others)], range(1, 3))
        for row, name in enumerate(names, top + 1):
            typed, value = spec.definition("params", name), float(self.model.params[name])
            style = self.percent if typed.endswith("%") else self.number
            self._text(tab, row, 0, name, self.label)
            tab.write_number(row, 1, value, style if is_literal(typed) else self.worked_out)
            tab.write_number(row, 2, value, self.note)
            self._text(tab, row, 3, typed, self.aside)

    def table(self, sheet: Sheet) -> None:
        node, rows = sheet.node, [row for row in sheet.rows if row.is_shown]
        notes = [node.label, node.description]
        notes += [
            f"{s}: {label}"
            for s, label in zip(node.states, node.state_labels, strict=False)
            if label
        ]
        for parent in map(self.model.nodes.__getitem__, dict.fromkeys(node.sources)):
            if about := parent.description or parent.label:
                notes.append(f"{parent.name}: {about}")
        if not rows:
            tab, top = self._start(sheet.title, sheet.heading, [*notes, _NO_TABLE_HELP])
            for place, line in enumerate(sheet.definition.splitlines(), top):
                self._text(tab, place, 0, line, self.label)
            return
        asides = [_aside(row, node.states) for row in rows]
        notes += [
            _CAUSE_HELP if sheet.key == "noisy_max" else _ROW_HELP,
            _WORKED_OUT_HELP * any(asides),
        ]
        tab, top = self._start(sheet.title, sheet.heading, notes)
        left, right = len(sheet.columns), len(sheet.columns) + len(node.states)
        labels = [[name, *{row.labels[i] for row in rows}] for i, name in enumerate(sheet.columns)]
        header = [*labels, *([name] for name in (*node.states, sheets.SUM))]
        header += [[sheets.TYPED, *asides]] if any(asides) else []
        self._header(tab, top, header, range(left, right + 1))
        for place, (row, aside) in enumerate(zip(rows, asides, strict=True), top + 1):
            for column, label in enumerate(row.labels):
                self._text(tab, place, column, label, self.label)
            for column, (value, cell) in enumerate(zip(row.values, row.cells, strict=True), left):
                is_plain = not aside or (cell is not None and is_literal(cell))
                tab.write_number(place, column, value, self.number if is_plain else self.worked_out)
            tab.write_formula(
                place, right, f"=SUM({xl_range(place, left, place, right - 1)})", None, 1
            )
            self._text(tab, place, right + 1, aside, self.aside)
        total = xl_rowcol_to_cell(top + 1, right)
        rule = {
            "type": "formula",
            "criteria": f"=ROUND(ABS({total}-1),9)>{TOLERANCE}",
            "format": self.red,
        }
        tab.conditional_format(top + 1, right, top + len(rows), right, rule)


def _aside(row: Row, states: Sequence[str]) -> str:
    """Say how a row's numbers are worked out, if they are."""
    if row.typed == "solve":
        return "solved from 'overall'"
    pairs = zip(states, row.cells, strict=True)
    return "; ".join(f"{state}: {cell}" for state, cell in pairs if not is_literal(cell))
