"""A model as a document: the one it was typed as, or one made from its tables."""

from __future__ import annotations

from typing import Any

from bnet.formats.foreign.writing import check_size
from bnet.formats.native.build import VERSION
from bnet.formats.native.document import Map, to_python
from bnet.model.nodes import Model, Node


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
    check_size(4 * sum(part.entries for part in node.kind.parts))
    labels = {s: label for s, label in zip(node.states, node.state_labels, strict=False) if label}
    edges = node.bins.bounds.tolist() if node.bins and node.bins.named else []
    result: dict[str, Any] = {
        "label": node.label,
        "description": node.description,
        "repeat": str(node.repeat or ""),
        "states": list(node.states),
        "range": {"edges": [repr(e).removesuffix(".0") for e in edges]} if edges else None,
        "state_labels": labels,
        **node.kind.describe(node.states, model.parent_states(node)),
    }
    return {key: value for key, value in result.items() if value}
