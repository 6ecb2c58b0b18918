"""A model as Python data, in which a table may be a DataFrame or an array."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from bnet.errors import mistake
from bnet.model.copies import copy_of
from bnet.model.tables import TOLERANCE
from bnet.spec.document import Seq, from_python, is_frame, lookup
from bnet.spec.kinds.table import TABLE, ArrayTable
from bnet.spec.patches import Patch
from bnet.spec.spec import Spec
from bnet.support.data_frames import as_pandas
from bnet.support.text import listing, quote


def from_data(data: Any) -> Spec:
    """Return the spec of Python data that is in the shape of the YAML format."""
    nodes = data.get("nodes") if isinstance(data, Mapping) else None
    if isinstance(nodes, Mapping):
        plain = {name: with_plain_table(str(name), node, nodes) for name, node in nodes.items()}
        data = {**data, "nodes": plain}
    spec = Spec.of(from_python(data))
    return with_arrays(spec, spec.section("nodes"))


def with_arrays(spec: Spec, names: Iterable[str]) -> Spec:
    """Return the spec with these nodes' lists of lists marked as arrays, which YAML cannot have."""
    nodes, patches = lookup(spec.section("nodes")), []
    for name in names:
        for key in ("first", TABLE):
            table = lookup(nodes.get(name)).get(key)
            if isinstance(table, Seq) and any(isinstance(row, Seq) for row in table):
                patches.append(Patch(("nodes", name, key), ArrayTable(table)))
    return spec.patch(*patches)


def with_pandas_table(node: Any, nodes: Collection[Any]) -> Any:
    """Return a node's definition, with its parents in the index of a table that is a frame.

    They may be in columns that are named for them, as they must be in one of polars or Arrow.
    """
    if not isinstance(node, Mapping) or not is_frame(table := as_pandas(node.get(TABLE))):
        return node
    if not any(table.index.names) and table.index.dtype.kind in "iu":
        # A state may have a node's name, and its column then holds probabilities.
        labels = [label for label, column in table.items() if not _has_probabilities(column)]
        parents = [label for label in labels if _node_of(label, nodes) in nodes]
        table = table.set_index(parents) if parents else table
    return {**node, TABLE: table}


def _has_probabilities(column: Any) -> bool:
    return bool(column.dtype.kind == "f" and column.between(0, 1).all())


def _node_of(label: object, nodes: Collection[Any]) -> str:
    """Return the node that a label names, itself or by a copy, or else the label."""
    return str(label) if str(label) in nodes else copy_of(str(label))[0] or str(label)


def with_plain_table(name: str, node: Any, nodes: Collection[Any]) -> Any:
    """Return a node's definition, with nested mappings in place of a table that is a DataFrame."""
    node = with_pandas_table(node, nodes)
    if not (isinstance(node, Mapping) and is_frame(node.get(TABLE))):
        return node
    frame, listed = node[TABLE], node.get("parents")
    if listed is not None:
        listed = [listed] if isinstance(listed, str) else list(map(str, listed))
    if _is_transposed(name, node, listed, nodes):
        frame = frame.T
    levels = _level_names(frame.index, nodes)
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
    return {**node, "parents": parents, TABLE: nest}


def _level_names(axis: Any, nodes: Collection[Any]) -> list[str]:
    """Return the nodes that an axis's levels are named for, themselves or by a copy."""
    return [_node_of(label, nodes) for label in axis.names if label is not None]


def _is_transposed(name: str, node: Any, parents: list[str] | None, nodes: Collection[Any]) -> bool:
    """Whether the node's own states run down the index: by names, then labels, then sums."""
    frame, states = node[TABLE], set(map(str, node.get("states") or ()))
    rows, columns = _level_names(frame.index, nodes), _level_names(frame.columns, nodes)
    # Each pair says whether a sign favours the frame as it is, and then its transpose.
    signs = [
        [own == [name] for own in (columns, rows)],
        [bool(own) and set(own) == set(parents or own) for own in (rows, columns)],
        [axis.nlevels > 1 for axis in (frame.index, frame.columns)],
        [set(map(str, axis)) <= states for axis in (frame.columns, frame.index)],
    ]
    for upright, sideways in signs:
        if upright != sideways:
            return bool(sideways)
    numbers = frame.select_dtypes("number")
    upright, sideways = (((numbers.sum(axis=a) - 1).abs() <= TOLERANCE).all() for a in (1, 0))
    if upright and sideways and not frame.equals(frame.T):
        cause = "its table could be read by rows or by columns: name the axis that has its states"
        raise mistake(f"{cause}, as in table.rename_axis(columns={quote(name)})", node=name)
    return bool(sideways and not upright)
