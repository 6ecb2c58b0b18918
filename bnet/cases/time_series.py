"""Frames and files with a row for each step in time, and a column for each node."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.cases.io.readers import open_sheet
from bnet.cases.order import check_order
from bnet.cases.request import Dialect, Known
from bnet.cases.whole_file import to_frame
from bnet.errors import DataError
from bnet.inference import BLANK, Cases
from bnet.model.evidence.lookup import find_node
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import quote


def repeated_columns(model: Model, frame: Any) -> list[str]:
    """Return the repeated nodes that have a column of their own name."""
    found = (find_node(model, label) for label in frame.columns if model.names.candidates(label))
    return [node.name for node in found if isinstance(node, Node)]


def one_step(model: Model) -> Model:
    """Return the model with no node repeated, by which to read such a frame's columns."""
    nodes = {name: replace(node, repeat=None) for name, node in model.nodes.items()}
    flat = replace(model, nodes=nodes)
    # This fills the cached property, which the laws could not work out with their inputs changed.
    vars(flat)["quantities"] = model.quantities
    return flat


def check_columns(model: Model, labels: Collection[Hashable]) -> None:
    """Refuse a column that is named for one step of a repeated node."""
    for label in labels:
        found = find_node(model, label) if model.names.candidates(label) else None
        if isinstance(found, int) and (node := model.node_of[found]).repeat:
            raise DataError(
                f"the column {quote(label)} is one step, and here each row is one: "
                f"give a column {quote(node.name)}"
            )


def constant(cases: Cases, variable: int, groups: Array, labels: Any, name: str) -> Array:
    """Check that a node that is not repeated has one value in each sequence.

    `groups` has each row's sequence, and `labels` each row's label. Returns, for each sequence, the
    first row that gives the value, or its first row if none does.
    """
    codes = cases.codes[variable]
    filled = np.flatnonzero(codes != BLANK)
    _, rows = np.unique(groups, return_index=True)
    rows[groups[filled][::-1]] = filled[::-1]  # backwards, so that the first is assigned last
    values = np.nan_to_num(cases.numbers.get(variable, codes))
    differs = (codes != codes[rows][groups]) | (values != values[rows][groups])
    if differs[filled].any():
        row = filled[differs[filled].argmax()]
        first, other = (frames.quote_row(labels[each]) for each in (rows[groups[row]], row))
        raise DataError(
            f"{quote(name)} is not repeated, so it has one value for a whole sequence, and rows "
            f"{first} and {other} differ: mend one, or give the node a 'repeat'"
        )
    return rows


def as_evidence(model: Model, frame: Any) -> dict[str, Any]:
    """Return the rows of one sequence as evidence. A blank is unobserved."""
    check_columns(model, frames.checked(frame).columns)
    flat, given = one_step(model), dict[str, Any]()
    columns, groups = frames.match_columns(flat, frame.columns), np.zeros(len(frame), dtype=int)
    check_order(frame, columns.values(), groups)
    cases, _ = frames.encode(flat, frame, columns)
    if len(frame) == 0:
        return given
    for variable, codes in cases.codes.items():
        node = model.nodes[flat.variables[variable]]
        values = np.array([*node.states, None], dtype=object)[codes]
        if variable in cases.numbers:
            values = np.where(np.isnan(cases.numbers[variable]), values, cases.numbers[variable])
        if node.repeat:
            given[node.name] = values.tolist()
        else:
            (row,) = constant(cases, variable, groups, frame.index, node.name)
            if values[row] is not None:
                given[node.name] = values[row]
    return given


def read_steps(
    path: Path, known: Known, dialect: Dialect, ignore: frames.Columns = ()
) -> pd.DataFrame:
    """Read a file that has a row for each step.

    If every column is a node's, an empty row could be a step with nothing observed, so it is
    refused. Otherwise it is left out, as in any file.
    """
    with open_sheet(path, known, dialect) as sheet:
        frame = to_frame(sheet, known, dialect, weights=None, ignore=())
        if all(known.owner(str(label)) for label in frame.columns):
            rows = np.array([sheet.header_row, *frame.index] if sheet.header_row else frame.index)
            jumps = np.flatnonzero(np.diff(rows) > 1)
            empty = (row for jump in jumps for row in range(rows[jump] + 1, rows[jump + 1]))
            if row := next((row for row in empty if row not in dialect.skip), None):
                raise DataError(
                    f"row {row} is empty, and could be a step with nothing observed or no "
                    f"step at all: write NA in it, or leave it out (--skip {row})"
                )
    return frames.without(frame, ignore)
