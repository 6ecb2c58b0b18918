"""A file of cases as one frame."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from bnet.cases import frames
from bnet.cases.groups import as_objects
from bnet.cases.interpreter import Interpreter
from bnet.cases.io.readers import open_sheet
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect, Known
from bnet.cases.values import as_arrow, as_texts, is_arrow
from bnet.model.node import Node
from bnet.support.garbage import collector_paused
from bnet.support.progress import progress
from bnet.support.text import fold


def read_frame(
    path: Path,
    known: Known,
    dialect: Dialect,
    weights: str | None = None,
    ignore: frames.Columns = (),
) -> pd.DataFrame:
    """Return a whole file as a frame that is indexed by row number.

    A node's column is read as its values. With no model, each column is read as numbers or as
    words, whichever it seems to hold. So are the column of `weights` and those of nodes that have
    no states yet. Row names and the columns to `ignore` are left out.
    """
    with open_sheet(path, known, dialect) as sheet:
        return to_frame(sheet, known, dialect, weights, ignore)


def to_frame(
    sheet: Sheet, known: Known, dialect: Dialect, weights: str | None, ignore: frames.Columns
) -> pd.DataFrame:
    """Read all the blocks of an open file, as `read_frame` describes."""
    with progress("Reading", 1) as advance, collector_paused():
        blocks, done = [], 0.0
        for block in sheet.blocks:
            blocks.append(block)
            advance(sheet.done() - done)
            done = sheet.done()
        whole, ignored = pd.concat(blocks), frames.find_columns(sheet.header, ignore)
        recorded = known.model and known.model.training.weighted_by
        weight_names = {fold(label) for label in (weights, recorded, frames.NUM_CASES) if label}
        nodes: dict[int, Node | None] = {
            position: known.declared(name)
            for position, name in enumerate(sheet.header)
            if position not in ignored
            and (not known.model or known.owner(name) or fold(name) in weight_names)
        }
        interpreter = Interpreter(sheet, dialect)
        frame = interpreter.read(whole, nodes)
        interpreter.blanks.announce()
    # A column with no declared states keeps the order of categories that its file declares.
    for position, (_, column) in enumerate(whole.items()):
        order = sheet.orders.get(position)
        if order and position in nodes and nodes[position] is None:
            texts = as_texts(column).astype(str)
            if texts.isin([*order, ""]).all():
                states = list(dict.fromkeys(map(str, order)))
                frame.isetitem(position, pd.Categorical(texts.mask(texts == ""), states, True))
        elif position not in nodes and is_arrow(column):
            frame.isetitem(position, as_arrow(column).to_pandas().array)
        elif position not in nodes and position not in ignored:
            frame.isetitem(position, as_objects(column))  # type: ignore[arg-type]
    left_out = {*sheet.row_names, *ignored}
    if left_out:
        frame = frame.iloc[:, [p for p in range(frame.shape[1]) if p not in left_out]]
    if interpreter.percentages:
        frame.attrs[frames.PERCENTAGES] = sorted(interpreter.percentages)
    return frame
