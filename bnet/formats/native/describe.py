"""A model as a document: the one it was typed as, or one made from its tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from bnet.formats.native.build import VERSION
from bnet.formats.native.document import Map, to_python
from bnet.formats.writing import check_size
from bnet.model.nodes import Model, Node
from bnet.model.noisy import NoisyMax
from bnet.model.tables import Table

_FEW = 6  # with no more states than this, a row shows its zeros


def describe(model: Model) -> dict[str, Any]:
    """Plain strings, lists and dicts, in the shape of the YAML format."""
    if isinstance(model.document, Map):
        return {"bnet": str(VERSION), **to_python(model.document)}
    texts = {"name": model.name, "description": model.description}
    nodes = {name: describe_node(model, node) for name, node in model.nodes.items()}
    return {
        "bnet": str(VERSION),
        **{key: text for key, text in texts.items() if text},
        "nodes": nodes,
    }


def describe_node(model: Model, node: Node) -> dict[str, Any]:
    parents = [model.nodes[parent].states for parent in node.parents]
    labels = {s: label for s, label in zip(node.states, node.state_labels, strict=False) if label}
    result: dict[str, Any] = {
        "label": node.label,
        "description": node.description,
        "repeat": str(node.repeat or ""),
        "states": list(node.states),
        "state_labels": labels,
    }
    noisy = node.distribution
    if isinstance(noisy, NoisyMax):
        weakest = node.states[noisy.weakest]
        causes = {}
        for name, states, cause in zip(node.parents, parents, noisy.causes, strict=True):
            effects = zip(states, _rows(cause, node.states, False), strict=True)
            causes[name] = {state: row for state, row in effects if row != {weakest: "1"}}
        result["noisy_max"] = {
            "order": "strongest first" if noisy.descending else "weakest first",
            "leak": next(_rows(noisy.leak, node.states, False)),
            "causes": causes,
        }
    else:
        result |= {
            "parents": list(node.parents),
            "table": nested_table(noisy, node.states, parents),
        }
    return {key: value for key, value in result.items() if value}


def nested_table(table: Table, states: Sequence[str], parents: Sequence[Sequence[str]]) -> Any:
    check_size(4 * table.values.size)
    level: list[Any] = list(_rows(table, states, len(states) > _FEW))
    for names in reversed(parents):
        size = len(names)
        level = [
            dict(zip(names, level[i : i + size], strict=True)) for i in range(0, len(level), size)
        ]
    return level[0]


def _rows(table: Table, states: Sequence[str], sparse: bool) -> Iterator[dict[str, str]]:
    """The numbers as they were typed, which load to the same table."""
    for row in (table.typed if table.which is None else table.typed[table.which]).tolist():
        entries = {
            state: str(value).removesuffix(".0") for state, value in zip(states, row, strict=True)
        }
        given = {state: text for state, text in entries.items() if text != "0"}
        # One state left out would get the remainder, and that is 0 only in a certain row.
        certain = list(given.values()) == ["1"]
        yield given if certain or (sparse and len(entries) - len(given) > 1) else entries
