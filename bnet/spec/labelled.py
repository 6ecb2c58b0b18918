"""A model as Python data, in which a table may be a DataFrame or an array."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bnet.errors import mistake
from bnet.model.copies import copy_of
from bnet.model.tables import TOLERANCE
from bnet.spec.document import Map, Seq, Text, Value, as_map, from_python, is_frame
from bnet.spec.tables import Grid
from bnet.support.text import listing, quote


def from_data(data: Any) -> Value:
    document = from_python(_with_plain_tables(data))
    nodes = document.get(Text("nodes")) if isinstance(document, Map) else None
    if isinstance(nodes, Map):
        for name, node in nodes.items():
            for key in map(Text, ("first", "table")):
                table = node.get(key) if isinstance(node, Map) else None
                if isinstance(table, Seq) and any(isinstance(row, Seq) for row in table):
                    node = nodes[name] = Map({**as_map(node, "a node"), key: Grid(table)})
    return document


def _with_plain_tables(data: Any) -> Any:
    """With each DataFrame that is a node's table as nested mappings, read by its labels."""
    nodes = data.get("nodes") if isinstance(data, Mapping) else None
    if not isinstance(nodes, Mapping):
        return data
    changed = {
        name: _plain(str(name), node, nodes)
        for name, node in nodes.items()
        if isinstance(node, Mapping) and is_frame(node.get("table"))
    }
    return {**data, "nodes": {**nodes, **changed}} if changed else data


def _plain(name: str, node: Mapping[str, Any], nodes: Mapping[Any, Any]) -> dict[str, Any]:
    def named(axis: Any) -> list[str]:
        """The nodes that its levels are named for, themselves or by a copy."""
        labels = [str(label) for label in axis.names if label is not None]
        return [label if label in nodes else copy_of(label)[0] or label for label in labels]

    frame, given = node["table"], node.get("parents")
    listed = None if given is None else [given] if isinstance(given, str) else list(map(str, given))
    if _on_its_side(name, frame, named(frame.index), named(frame.columns), listed, node):
        frame = frame.T
    levels = named(frame.index)
    parents = levels if listed is None else listed
    if levels and sorted(levels) != sorted(parents):
        cause = f"its table's rows are by {listing(levels)}, and its parents are"
        raise mistake(f"{cause} {listing(parents) or 'none'}", node=name)
    if frame.index.nlevels != len(parents) and (parents or len(frame) != 1):
        cause = "its table needs a level of the index for each parent, or one row if it has none"
        raise mistake(cause, node=name)
    if frame.columns.nlevels > 1 or not (frame.index.is_unique and frame.columns.is_unique):
        raise mistake("its table needs one column for each state, and no row twice", node=name)
    order = list(map(levels.index, parents)) if levels else range(len(parents))
    nest: dict[Any, Any] = {}
    for label, row in zip(frame.index, frame.to_numpy(), strict=True):
        path, level = label if frame.index.nlevels > 1 else (label,), nest
        for position in order:
            level = level.setdefault(path[position], {})
        level.update(zip(frame.columns, row, strict=True))
    return {**node, "parents": parents, "table": nest}


def _on_its_side(
    name: str,
    frame: Any,
    rows: list[str],
    columns: list[str],
    parents: list[str] | None,
    node: Mapping[str, Any],
) -> bool:
    """Whether the node's own states run down the index: by names, then labels, then sums."""
    states = set(map(str, node.get("states") or ()))
    numbers = frame.select_dtypes("number")
    signs = [
        [own == [name] for own in (columns, rows)],
        [bool(own) and set(own) == set(parents or own) for own in (rows, columns)],
        [axis.nlevels > 1 for axis in (frame.index, frame.columns)],
        [set(map(str, axis)) <= states for axis in (frame.columns, frame.index)],
        [((numbers.sum(axis=axis) - 1).abs() <= TOLERANCE).all() for axis in (1, 0)],
    ]
    for upright, sideways in signs:
        if upright != sideways:
            return bool(sideways)
    if upright and not frame.equals(frame.T):
        cause = "its table could be read by rows or by columns: name the axis that has its states"
        raise mistake(f"{cause}, as in table.rename_axis(columns={quote(name)})", node=name)
    return False
