"""A network as the page shows it, before any evidence: its nodes, scene and params."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnet.drawing import cards
from bnet.drawing.captions import sampling_note
from bnet.drawing.scene import Options, Scene, link_strengths, make_scene
from bnet.errors import TooLarge
from bnet.formats.examples import is_example
from bnet.formats.yaml.emit import entries
from bnet.inference import Engine
from bnet.model.accuracy import is_relative
from bnet.model.kinds.chain import previous_name
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import combination
from bnet.spec.spec import spec_of
from bnet.support.text import shorten

_SHOWN_ROWS, _SHOWN_COLUMNS = 200, 40  # the page shows only this much of a table
# If the full table of a gate or a noisy-MAX node is larger, the page shows its definition instead.
_MAX_EXPANDED_ENTRIES = 100_000
_DEFINITION_LENGTH = 4000  # the most characters of a definition that the page shows
# A graph of up to so many cards runs to the right, if that lets them be this much larger.
_MOST_TURNED, _TURNING_GAIN = 30, 1.15
_STAGE, _AMPLE_SCALE = (890, 540), 1.6  # the pixels for the graph, and a scale that is large enough


def describe(engine: Engine, strength: Any = None, is_edited: bool = False) -> dict[str, Any]:
    """Return the `Network` of `web/types.d.ts`, but for what is the same under any params."""
    model = engine.model
    places = {name: place for place, name in enumerate(model.nodes)}
    spec = spec_of(model)
    return {
        "name": title(model),
        "description": model.description,
        "accuracy": engine.budget.accuracy,
        "sampling": sampling_note(engine),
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
        "fitted": bool(model.training.counts),
        "target": model.training.recipe and model.training.recipe.target,
        "separate": model.independent_decisions,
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
            {"name": name, "text": spec.definition("params", name) if spec else str(value)}
            for name, value in model.params.items()
            if name not in model.source.unused
        ],
        "scene": _scene(model, strength, is_edited),
    }


def title(model: Model) -> str:
    """Return the page's title: the model's name, or else its file's."""
    return model.name or Path(model.source.file or "Bayesian network").name.partition(".")[0]


def source(model: Model, served: bool) -> dict[str, Any]:
    """Return what a command needs to open this model, for the page's snippets of code.

    An offline page may be passed on to others, so it names the file without its folder.
    """
    path = Path(model.source.file or "")
    example = is_example(path)
    file = model.source.file if served else path.name
    name = path.stem if example else file
    return {
        "file": name or None,
        "example": example,
        "params": list(model.source.overrides.items()),
    }


def _node(model: Model, node: Node, places: Mapping[str, int]) -> dict[str, Any]:
    bins, is_decision = node.bins, node.name in model.decisions
    table = None if is_decision else _table(model, node)
    section = "decisions" if is_decision else "nodes"
    groups = cards.strip_groups(node) if node.name in model.chained else ()
    inset = 0.5 if bins and bins.whole else 0.0  # edges lie halfway between whole numbers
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
        "placeholder": node.placeholder,
        "repeat": node.repeat or 0,
        "groups": [group._asdict() for group in groups] or None,
        "paired": [other.name for other in model.paired(node)],
        "curved": cards.is_curved(node),
        "approximate": node.name in model.involving_quantities,
        "relative": is_relative(node),
        "range": bins
        and {
            "low": _finite(bins.domain.ends[0] + inset),
            "high": _finite(bins.domain.ends[1] - inset),
            "whole": bins.whole,
            "nearest": bins.outside == "nearest",
            "confined": bool(bins.confined),
            "named": bins.named,
            "continuous": node.observed_as_density,
        },
        "table": table,
        "first": _table(model, node.at_first) if node.kind.previous else None,
        "definition": "" if table else _definition(model, section, node.name),
    }


def _finite(value: float) -> float | None:
    """Return None in place of an infinity, which JSON cannot hold."""
    return float(value) if math.isfinite(value) else None


def _table(model: Model, node: Node) -> dict[str, Any] | None:
    """Return the first rows of a node's table, or None if its definition is shown instead."""
    if node.kind.law or (node.kind.may_have_helpers and node.kind.entries > _MAX_EXPANDED_ENTRIES):
        return None
    parents, values = model.parents[model.copies[node.name][0]], node.table.values
    names = [
        model.variables[p] if model.node_of[p].repeat != node.repeat else model.node_of[p].name
        for p in parents
    ]
    states = [model.node_of[parent].titles for parent in parents]
    states += [model.nodes[name].titles for name in node.kind.previous]
    shown = values[:_SHOWN_ROWS, :_SHOWN_COLUMNS].tolist()
    combinations = (combination(row, list(map(len, states))) for row in range(len(shown)))
    return {
        "parents": [*names, *map(previous_name, node.kind.previous)],
        "given": [[own[i] for own, i in zip(states, row, strict=True)] for row in combinations],
        "rows": shown,
        "length": len(values),
    }


def _definition(model: Model, section: str, name: str) -> str:
    """Return a node's YAML as it was typed, without its counts, label and description."""
    typed = spec.definition(section, name) if (spec := spec_of(model)) else {}
    kept = {k: v for k, v in typed.items() if k not in ("description", "label", "counts")}
    return shorten(entries(kept), _DEFINITION_LENGTH)


def _scene(model: Model, strength: Any, is_edited: bool) -> dict[str, Any] | None:
    """Return the layout of the graph, or None if the network is empty or too large to draw."""
    if not model.nodes:
        return None
    try:
        scene = make_scene(model, Options())
    except TooLarge:
        return None
    # A graph that is being edited keeps its direction, so that a new link does not turn it round.
    if len(scene.cards) <= _MOST_TURNED and not is_edited:
        turned = make_scene(model, Options(direction="right"))
        scene = turned if _scale(turned) > _TURNING_GAIN * _scale(scene) else scene
    strengths = link_strengths(model, scene, strength)
    styles = {
        "title": cards.TITLE,
        "note": cards.NOTE,
        "state": cards.STATE,
        "prior": cards.ASIDE,
        "cell": cards.CELL,
    }
    lengths = {"pad": cards.PAD, "gap": cards.GAP, "plot": cards.PLOT_HEIGHT}
    described = {
        "width": scene.width,
        "height": scene.height,
        "sizes": {name: style.size for name, style in styles.items()} | lengths,
        "cards": [
            {key: part for key, part in card._asdict().items() if key != "groups"}
            | {"columns": card.columns._asdict(), "corner": corner}
            for card, corner in zip(scene.cards, scene.corners, strict=True)
        ],
        "frames": [frame._asdict() for frame in scene.frames],
        "routes": [
            {"link": link, "dashed": link in scene.dashed, "strength": share, **route._asdict()}
            for (link, route), share in zip(scene.routes.items(), strengths, strict=True)
        ],
    }
    return dict(_rounded(described))


def _scale(scene: Scene) -> float:
    """Return the pixels to a point at which a scene fits a laptop's screen."""
    return min(_STAGE[0] / scene.width, _STAGE[1] / scene.height, _AMPLE_SCALE)


def _rounded(data: Any) -> Any:
    """Round every float in some nested data to two places, to keep the page small."""
    if isinstance(data, dict):
        return {key: _rounded(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_rounded, data))
    return round(float(data), 2) if isinstance(data, float) else data
