"""A model as plain data to be saved: its spec if it has one, and otherwise its tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bnet.model.decisions import Decision, Utility
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.document import Map, to_python
from bnet.spec.sections.learned import describe_counts
from bnet.spec.spec import VERSION, Spec, spec_of
from bnet.spec.versions import as_newest
from bnet.support.files import check_size

_ENTRY_LENGTH = 4  # the fewest characters that an entry of a table takes in a file


def document_of(spec: Spec, folder: Path | None = None) -> Map:
    """Return what to save in a folder. Except in the model's own, it has all the parts in it."""
    spec = as_newest(spec)
    if not (spec.parts and spec.written):
        return spec.document
    from bnet.spec.parts.gathering import gathered  # most models start sooner without

    is_home = folder and spec.parts.file and folder.resolve() == spec.parts.file.parent.resolve()
    return gathered(spec.written, set(spec.parts.reached()) if is_home else ())


def describe(model: Model) -> dict[str, Any]:
    """Return a model as plain strings, lists and dicts, in the shape of the YAML format."""
    if spec := spec_of(model):
        return dict(to_python(document_of(spec)))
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
    """Return the parts that are not empty."""
    return {key: value for key, value in parts.items() if value}


def _decision(model: Model, decision: Decision) -> dict[str, Any]:
    node = model.nodes[decision.name]
    notes = {"label": node.label, "description": node.description}
    return _filled(notes | {"options": list(node.states), "knows": list(decision.knows)})


def _utility(model: Model, utility: Utility) -> dict[str, Any]:
    """Describe a table of payoffs. Only a spec has payoffs that are terms or a decision's."""
    assert utility.values is not None
    check_size(_ENTRY_LENGTH * utility.values.size)
    entries = [str(value).removesuffix(".0") for value in utility.values.ravel().tolist()]
    nest = nest_by(entries, [model.nodes[name].states for name in utility.parents])
    notes = {"label": utility.label, "description": utility.description}
    return _filled(notes | {"parents": list(utility.parents), "utility": nest})


def describe_node(model: Model, node: Node) -> dict[str, Any]:
    """Return a node's definition, made from its numbers and not from how it was written."""
    counts = model.training.counts.get(node.name)
    check_size(_ENTRY_LENGTH * sum(part.entries for part in node.kind.parts))
    labels = {s: label for s, label in zip(node.states, node.state_labels, strict=False) if label}
    edges = node.bins.bounds.tolist() if node.bins and node.bins.named else []
    result: dict[str, Any] = {
        "label": node.label,
        "description": node.description,
        "latent": "true" if node.latent else None,
        "placeholder": "true" if node.placeholder else None,
        "repeat": str(node.repeat or ""),
        "states": list(node.states),
        "range": {"edges": [repr(e).removesuffix(".0") for e in edges]} if edges else None,
        "state_labels": labels,
        **node.kind.describe(node.states, model.parent_states(node)),
        "counts": describe_counts(counts) if counts else None,
    }
    return _filled(result)
