"""A model as a document: the one it was typed as, or one made from its tables."""

from __future__ import annotations

from typing import Any

from bnet.formats.foreign.writing import check_size
from bnet.model.decisions import Decision, Utility
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.document import Map, to_python
from bnet.spec.learned import describe_counts
from bnet.spec.versions import VERSION, as_newest


def describe(model: Model) -> dict[str, Any]:
    """Plain strings, lists and dicts, in the shape of the YAML format."""
    if isinstance(model.source.document, Map):
        return to_python(as_newest(model.source.document))  # type: ignore[no-any-return]
    texts = {
        "name": model.name,
        "description": model.description,
        "weighted_by": model.training.weighted_by,
    }
    nodes = {
        name: describe_node(model, node)
        for name, node in model.nodes.items()
        if name not in model.decisions
    }
    params = {}
    if model.chained and len({node.repeat for node in model.repeated}) == 1:
        params["steps"] = str(model.repeated[0].repeat)  # to be changed in one place
        for node in model.repeated:
            nodes[node.name]["repeat"] = "steps"
    sections = {
        "params": params,
        "nodes": nodes,
        "decisions": {name: _decision(model, each) for name, each in model.decisions.items()},
        "utilities": {each.name: _utility(model, each) for each in model.utilities},
    }
    return {"bnet": str(VERSION), **_filled(texts | sections)}


def _filled(parts: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in parts.items() if value}


def _decision(model: Model, decision: Decision) -> dict[str, Any]:
    node = model.nodes[decision.name]
    notes = {"label": node.label, "description": node.description}
    return _filled(notes | {"options": list(node.states), "knows": list(decision.knows)})


def _utility(model: Model, utility: Utility) -> dict[str, Any]:
    """Only a document has payoffs that are terms, or a decision's own."""
    assert utility.values is not None
    check_size(4 * utility.values.size)
    entries = [str(value).removesuffix(".0") for value in utility.values.ravel().tolist()]
    nest = nest_by(entries, [model.nodes[name].states for name in utility.parents])
    notes = {"label": utility.label, "description": utility.description}
    return _filled(notes | {"parents": list(utility.parents), "utility": nest})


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
        "counts": describe_counts(model.training.counts[node.name])
        if node.name in model.training.counts
        else None,
    }
    return _filled(result)
