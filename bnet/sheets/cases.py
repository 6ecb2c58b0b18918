"""A file of cases, read for a model: whole, or a block at a time."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from bnet.model.nodes import Model, Node
from bnet.progress import progress
from bnet.sheets.cells import meanings
from bnet.sheets.read import open_sheet
from bnet.sheets.table import IsKnown, Sheet


def knows(model: Model | None) -> IsKnown:
    return lambda cell: bool(model and model.names.candidates(cell))


def nodes_by_column(
    sheet: Sheet, model: Model, undeclared: Collection[str] = ()
) -> dict[int, Node | None]:
    """The node that each column belongs to, if it is a variable's; None if it has no states yet."""
    result: dict[int, Node | None] = {}
    for position, name in enumerate(sheet.header):
        found = model.names.candidates(name)
        if len(found) == 1 and found[0] < len(model.owners):
            node = model.owners[found[0]]
            result[position] = None if node.name in undeclared else node
    return result


def read_frame(
    path: Path,
    model: Model | None = None,
    undeclared: Collection[str] = (),
    tab: str | None = None,
    numbers: str | None = None,
) -> pd.DataFrame:
    """The whole file, indexed by row number. With no model, each column is read as it seems.

    So are those of `undeclared` nodes, and the one called `numbers`.
    """
    with open_sheet(path, knows(model), tab) as sheet, progress("Reading", 1) as advance:
        blocks, done = [], 0.0
        for block in sheet.blocks:
            blocks.append(_compact(block))
            advance(sheet.done() - done)
            done = sheet.done()
        whole = pd.concat(blocks)
        nodes = (
            dict.fromkeys(range(whole.shape[1]))
            if model is None
            else nodes_by_column(sheet, model, undeclared)
        )
        nodes |= {
            position: None for position, name in enumerate(sheet.header) if name.strip() == numbers
        }
        frame = meanings(whole, nodes, sheet.delimiter)
    for position, order in sheet.orders.items():
        texts = whole.iloc[:, position]
        if nodes.get(position, "unused") is None and texts.isin([*order, ""]).all():
            frame.isetitem(position, pd.Categorical(texts.mask(texts == ""), order, ordered=True))
    return frame


def _compact(block: pd.DataFrame) -> pd.DataFrame:
    """With one string for all the cells that spell it, a cell takes only a pointer."""
    which, distinct = pd.factorize(block.to_numpy(object).ravel())
    return pd.DataFrame(
        distinct[which].reshape(block.shape), block.index, block.columns, dtype=object
    )
