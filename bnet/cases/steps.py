"""Frames and files with a row for each step in time, and a column for each node."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.cases.io.readers import naming_file
from bnet.cases.loading import read_whole
from bnet.cases.order import check_order
from bnet.cases.request import Dialect, Known
from bnet.errors import DataError
from bnet.inference import BLANK, Cases
from bnet.model.evidence.lookup import find_node
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import quote


def stepped(model: Model, frame: Any) -> list[str]:
    """The repeated nodes that have a column of their own name."""
    found = (find_node(model, label) for label in frame.columns if model.names.candidates(label))
    return [node.name for node in found if isinstance(node, Node)]


def one_step(model: Model) -> Model:
    """With a variable for each node, by which to read such a frame's columns."""
    nodes = {name: replace(node, repeat=None) for name, node in model.nodes.items()}
    flat = replace(model, nodes=nodes)
    vars(flat)["quantities"] = model.quantities  # which its laws, with fewer inputs, could not tell
    return flat


def check_columns(model: Model, labels: Collection[Hashable]) -> None:
    for label in labels:
        found = find_node(model, label) if model.names.candidates(label) else None
        if isinstance(found, int) and (node := model.owners[found]).repeat:
            raise DataError(
                f"the column {quote(label)} is one step, and here each row is one: "
                f"give a column {quote(node.name)}"
            )


def constant(cases: Cases, place: int, groups: Array, labels: Any, name: str) -> Array:
    """For a node that is not repeated: the row of each sequence that has its value, if any does."""
    codes = cases.codes[place]
    filled = np.flatnonzero(codes != BLANK)
    _, rows = np.unique(groups, return_index=True)
    rows[groups[filled][::-1]] = filled[::-1]
    values = np.nan_to_num(cases.numbers.get(place, codes))
    differs = (codes != codes[rows][groups]) | (values != values[rows][groups])
    for row in filled[differs[filled]][:1]:
        first, other = (frames.quote_row(labels[each]) for each in (rows[groups[row]], row))
        raise DataError(
            f"{quote(name)} is not repeated, so it has one value for a whole sequence, and rows "
            f"{first} and {other} differ: mend one, or give the node a 'repeat'"
        )
    return rows


def as_evidence(model: Model, frame: Any) -> dict[str, Any]:
    """One sequence. A blank is unobserved."""
    check_columns(model, frames.checked(frame).columns)
    flat, given = one_step(model), dict[str, Any]()
    columns, groups = frames.match_columns(flat, frame.columns), np.zeros(len(frame), dtype=int)
    check_order(frame, columns.values(), groups)
    cases, _ = frames.encode(flat, frame, columns)
    for place, codes in cases.codes.items() if len(frame) else ():
        node = model.nodes[flat.variables[place]]
        values = np.array([*node.states, None], dtype=object)[codes]
        if place in cases.numbers:
            values = np.where(np.isnan(cases.numbers[place]), values, cases.numbers[place])
        if node.repeat:
            given[node.name] = values.tolist()
        else:
            (row,) = constant(cases, place, groups, frame.index, node.name)
            given |= {} if values[row] is None else {node.name: values[row]}
    return given


def read_steps(
    path: Path, known: Known, dialect: Dialect, ignore: Collection[str] = ()
) -> pd.DataFrame:
    """An empty row is left out, as in any file, if another column shows that it is no step."""
    frame, header = read_whole(path, known, dialect)
    rows = np.array([header] * bool(header) + frame.index.tolist())
    if all(known.owner(str(label)) for label in frame.columns):
        for place in np.flatnonzero(np.diff(rows) > 1):
            for row in range(rows[place] + 1, rows[place + 1]):
                if row not in dialect.skip:
                    with naming_file(path):
                        raise DataError(
                            f"row {row} is empty, and could be a step with nothing observed or no "
                            f"step at all: write NA in it, or leave it out (--skip {row})"
                        )
    return frames.without(frame, ignore)
