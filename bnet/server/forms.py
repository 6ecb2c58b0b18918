"""A node as the editor shows it, and the grids of its table as they come back.

A grid is a sheet of the model's workbook, with each cell as text. A blank cell takes the remainder,
and a blank row has not been filled in.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from bnet.errors import ModelError, mistake
from bnet.formats.yaml.emit import entries
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.model.tables import TOLERANCE
from bnet.spec.document import text
from bnet.spec.editing import editable
from bnet.spec.kinds.registry import KINDS
from bnet.spec.nests import as_row, spell
from bnet.spec.reading.params import Params
from bnet.spec.reading.rows import UNIFORM
from bnet.spec.reshaping.base import PLACEHOLDER, Keys, Reshaping
from bnet.spreadsheet.sheets import Row, Sheet, node_sheets, with_new_rows
from bnet.support import numerals
from bnet.support.text import decimal, quote

_MOST_CELLS = 5_000  # in a node's grids. A larger table is better filled in as a workbook.


def form(model: Model, name: str) -> dict[str, Any]:
    """Return the `Form` of `explorer/web/types.d.ts`."""
    node, typed = model.nodes[name], Reshaping(model).typed(name)
    kind = next((key for key in KINDS if key in typed), "density")
    sheets = _sheets(model, name)
    definition = typed.get(kind, "") if not (sheets or kind in ("table", "noisy_max")) else ""
    return {
        "kind": "decision" if name in model.decisions else kind,
        "label": node.label,
        "description": node.description,
        "weakest": None if node.kind.weakest is None else node.states[node.kind.weakest],
        "text": definition if isinstance(definition, str) else _yaml(definition),
        "grids": [
            {
                "title": sheet.heading,
                "columns": sheet.columns,
                "labels": list(map(_labels, sheet.rows)),
                "cells": [_cells(sheet, row) for row in sheet.rows],
            }
            for sheet in sheets
        ],
    }


def _yaml(definition: Any) -> str:
    return entries(definition) if isinstance(definition, dict) else f"[{', '.join(definition)}]"


def _sheets(model: Model, name: str) -> list[Sheet]:
    node = model.nodes[name]
    if name in model.decisions or sum(part.entries for part in node.kind.parts) > _MOST_CELLS:
        return []
    typed = editable(model).definition("nodes", name)
    return [sheet for sheet in node_sheets(model, node, typed) if sheet.rows]


def _labels(row: Row) -> list[str]:
    if row.typed != "solve":
        return list(row.labels)
    return [*row.labels[:-1], f"{row.labels[-1]} (worked out, while it is blank)"]


def _cells(sheet: Sheet, row: Row) -> list[str]:
    assert sheet.node
    is_blank = not row.typed or (row.typed == UNIFORM and sheet.node.placeholder)
    return ["" if is_blank or cell is None else cell for cell in row.cells]


def sums(model: Model, rows: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """Return the `RowSum` of each of some rows as they have been typed."""
    params, found = Params(editable(model).params, Problems()), list[dict[str, Any]]()
    for row in rows:
        try:
            cells, total = _read(params, row)
        except ModelError as error:
            found.append({"sum": "?", "rest": "", "fault": error.problems[0].cause})
            continue
        blanks, rest = cells.count(None), 1 - total
        is_whole = abs(rest) <= TOLERANCE or (blanks == 1 and rest > 0)
        fault = "" if is_whole or blanks == len(row) else "it does not add up to 100%."
        in_percent = any("%" in cell for cell in cells if cell)
        found.append(
            {
                "sum": "" if blanks == len(row) else f"{decimal(100 * total)}%",
                "rest": spell(float(rest), in_percent)
                if rest > 0 and 0 < blanks < len(row)
                else "",
                "fault": fault,
            }
        )
    return found


def _read(params: Params, row: Sequence[str]) -> tuple[list[str | None], Fraction]:
    """Return a row's entries as the file is to spell them, with None for a blank, and their sum."""
    cells = list(map(_entry, row))
    values = [params.number(text(cell)) for cell in cells if cell]
    if any(value < 0 for value in values):
        raise mistake("a probability cannot be negative")
    total = sum(values, Fraction(0))
    is_plain = all(numerals.plain(cell) is not None for cell in cells if cell)
    if is_plain and abs(total / 100 - 1) <= TOLERANCE:  # as other tools show a row
        return [cell and f"{cell}%" for cell in cells], total / 100
    if is_plain and any(value > 1 for value in values):
        raise mistake(f"a probability is at most 1: for per cent, write {decimal(max(values))}%")
    return cells, total


def _entry(typed: str) -> str | None:
    """Return a cell's text, with a number such as 0,25 spelt as the file needs it."""
    typed = typed.strip()
    found = [] if numerals.literal(typed) else numerals.readings(typed)
    if len(found) > 1:
        raise mistake(f"{quote(typed)} could be {' or '.join(map(decimal, found))}")
    return spell(float(found[0]), "%" in typed) if found else typed or None


def filled_in(
    model: Model, name: str, grids: Sequence[Sequence[Sequence[str]]], is_final: bool
) -> Keys:
    """Return the keys that give a node these grids. A row that has not changed stays as typed.

    A placeholder's rows may be copies. So it stays one, unless every row is new or it `is_final`.
    """
    spec, keys, node = editable(model), Keys(), model.nodes[name]
    params, is_noisy = Params(spec.params, Problems()), node.kind.weakest is not None
    has_blank_row = has_old_row = False
    for sheet, grid in zip(_sheets(model, name), grids, strict=True):
        changed = {}
        for place, (old, row) in enumerate(zip(sheet.rows, grid, strict=True)):
            cells, _ = _read(params, row)
            # In a noisy-MAX, a blank row is a cause that has no effect.
            has_blank_row |= not (any(cells) or is_noisy or old.typed == "solve")
            if list(row) != _cells(sheet, old):
                blank = {} if is_noisy else UNIFORM
                changed[place] = as_row(cells, node.states, old.typed) if any(cells) else blank
        has_old_row |= len(changed) < len(grid)
        if changed:  # otherwise it keeps its counts, and what its saved queries expect
            keys |= with_new_rows(model, spec, sheet, changed)
    if is_final and has_blank_row:
        raise mistake("a row is still blank: fill it in first", node=name)
    is_marked = has_blank_row or (node.placeholder and has_old_row and not is_final)
    return keys | (PLACEHOLDER if is_marked else {"placeholder": None})
