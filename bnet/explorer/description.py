"""A network as the page shows it, before any evidence: its nodes, scene, params and scenarios."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnet import formats
from bnet.drawing import cards
from bnet.drawing.scene import Options, make_scene
from bnet.errors import BnetError, TooLarge
from bnet.explorer.findings import to_findings
from bnet.formats.examples import example_path, examples
from bnet.formats.yaml.emit import entries
from bnet.inference import Engine
from bnet.model.accuracy import is_relative
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import find_decision, find_targets
from bnet.model.kinds.chain import earlier
from bnet.model.model import Model, SavedQuery
from bnet.model.node import Node
from bnet.model.tables import combination
from bnet.spec.document import Map, Text, to_python
from bnet.support.text import shorten

_ROWS, _COLUMNS = 200, 40  # of a table, to show
_SPELLED = 100_000  # entries of a gate's or a noisy-MAX's table, past which its definition shows


def describe(engine: Engine, served: bool) -> dict[str, Any]:
    model = engine.model
    places = {name: place for place, name in enumerate(model.nodes)}
    typed = _section(model, "params")
    return {
        "name": title(model),
        "description": model.description,
        "accuracy": engine.budget.accuracy,
        "source": _source(model, served),
        "nodes": [_node(model, node, places) for node in model.nodes.values()],
        "decisions": [
            {
                "name": name,
                "place": places[name],
                "options": model.nodes[name].states,
                "knows": [places[known] for known in each.knows],
            }
            for name, each in model.decisions.items()
        ],
        "separate": model.separate,
        "payoffs": [
            {
                "title": each.title,
                "description": each.description,
                "sources": [places[name] for name in each.sources],
                "isOwn": each.decision is not None,
            }
            for each in model.utilities
        ],
        "params": [
            {"name": name, "text": str(typed.get(Text(name), value))}
            for name, value in model.params.items()
            if name not in model.source.unused
        ],
        "scene": _scene(model),
    }


def title(model: Model) -> str:
    return model.name or Path(model.source.file or "Bayesian network").name.partition(".")[0]


def scenarios(model: Model) -> list[dict[str, Any]]:
    return [_scenario(model, query) for query in model.queries]


def _scenario(model: Model, query: SavedQuery) -> dict[str, Any]:
    try:
        own = formats.with_params(model, query.params)
        findings = to_findings(resolve(own, query.evidence, query.likelihood, query.do))
        target = (
            own.variables[find_targets(own, query.targets)[0]]
            if query.decision is None
            else find_decision(own, query.decision).name
        )
    except BnetError as error:
        return {"name": query.name, "refused": str(error)}
    case = {"findings": findings, "params": list(query.params.items())}
    return {"name": query.name, "target": target, "case": case}


def _source(model: Model, served: bool) -> dict[str, Any]:
    """How a command would open it. A page that is passed on keeps the folders to itself."""
    path = Path(model.source.file or "")
    example = path.stem in examples() and path == example_path(path.stem)
    name = path.stem if example else model.source.file if served else path.name
    return {
        "file": name or None,
        "example": example,
        "params": list(model.source.overrides.items()),
    }


def _node(model: Model, node: Node, places: Mapping[str, int]) -> dict[str, Any]:
    bins, is_decision = node.bins, node.name in model.decisions
    table = None if is_decision else _table(model, node)
    return {
        "name": node.name,
        "label": " ".join(node.label.split()) or node.name,
        "title": node.title,
        "description": node.description,
        "states": node.states,
        "titles": node.titles,
        "parents": [places[parent] for parent in node.parents],
        "previous": [places[parent] for parent in node.kind.previous],
        "isDecision": is_decision,
        "repeat": node.repeat or 0,
        "groups": [each._asdict() for each in cards.groups_of(node)]
        if node.name in model.chained
        else None,
        "paired": [other.name for other in model.paired(node)],
        "curved": cards.is_curved(node),
        "approximate": node.name in model.approximate,
        "relative": is_relative(node),
        "range": bins
        and {
            "low": _finite(bins.ends[0] + bins.whole / 2),
            "high": _finite(bins.ends[1] - bins.whole / 2),
            "whole": bins.whole,
            "nearest": bins.outside == "nearest",
            "confined": bool(bins.confined),
            "named": bins.named,
            "continuous": node.is_continuous,
        },
        "table": table,
        "first": _table(model, node.at_first) if node.kind.previous else None,
        "definition": ""
        if table
        else _definition(model, "decisions" if is_decision else "nodes", node.name),
    }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _table(model: Model, node: Node) -> dict[str, Any] | None:
    if node.kind.law or (node.kind.stepwise and node.kind.entries > _SPELLED):
        return None
    parents, values = model.parents[model.copies[node.name][0]], node.table.values
    names = [
        model.variables[p] if model.owners[p].repeat != node.repeat else model.owners[p].name
        for p in parents
    ]
    states = [model.owners[parent].titles for parent in parents]
    states += [model.nodes[name].titles for name in node.kind.previous]
    shown = values[:_ROWS, :_COLUMNS].tolist()
    picks = (combination(row, list(map(len, states))) for row in range(len(shown)))
    return {
        "parents": [*names, *map(earlier, node.kind.previous)],
        "given": [[own[i] for own, i in zip(states, pick, strict=True)] for pick in picks],
        "rows": shown,
        "length": len(values),
    }


def _section(model: Model, key: str) -> Map:
    found = model.source.document.get(Text(key)) if isinstance(model.source.document, Map) else None
    return found if isinstance(found, Map) else Map()


def _definition(model: Model, section: str, name: str) -> str:
    """As it was typed, without any counts, or the words that the page shows anyway."""
    typed = to_python(_section(model, section).get(Text(name), Map()))
    return shorten(
        entries({k: v for k, v in typed.items() if k not in ("description", "label", "counts")}),
        4000,
    )


def _scene(model: Model) -> dict[str, Any] | None:
    try:
        scene = make_scene(model, Options())
    except TooLarge:
        return None
    styles = {
        "title": cards.TITLE,
        "note": cards.NOTE,
        "state": cards.STATE,
        "prior": cards.PRIOR,
        "cell": cards.CELL,
    }
    lengths = {"pad": cards.PAD, "gap": cards.GAP, "plot": cards.PLOT}
    described = {
        "width": scene.width,
        "height": scene.height,
        "sizes": {name: style.size for name, style in styles.items()} | lengths,
        "cards": [
            {key: part for key, part in card._asdict().items() if key != "groups"}
            | {"columns": card.columns._asdict(), "corner": corner}
            for card, corner in zip(scene.cards, scene.corners, strict=True)
        ],
        "routes": [
            {"link": link, "dashed": link in scene.dashed, **route._asdict()}
            for link, route in scene.routes.items()
        ],
    }
    return dict(_rounded(described))


def _rounded(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _rounded(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_rounded, data))
    return round(float(data), 2) if isinstance(data, float) else data
