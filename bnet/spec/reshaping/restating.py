"""Adding and removing a node's states. Every row that still holds stays as it was typed."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

from bnet.errors import QueryError, mistake
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.kinds.registry import KINDS
from bnet.spec.nests import as_row, at_depth, cells_of, each_row
from bnet.spec.reading.rows import UNIFORM
from bnet.spec.reshaping.base import PLACEHOLDER, Keys, Reshaping
from bnet.spec.reshaping.links import is_unread
from bnet.support import numerals
from bnet.support.arguments import is_several
from bnet.support.text import quote


def set_states(model: Model, name: object, given: Any) -> Model:
    work = Reshaping(model)
    node = model.nodes[name := work.find(name)]
    if not is_several(given) or not (states := list(map(str, given))):
        raise QueryError("give the states as a list, such as ['low', 'medium', 'high']")
    if node.bins or name in model.decisions:
        key = "'range'" if node.bins else "options"
        raise mistake(f"it has no list of states to change: edit its {key}", node=name)
    if set(states) == set(node.states):
        return work.apply({name: {"states": states}}, keeps="answers")
    changes = {name: {**_own_rows(work, node, states), **PLACEHOLDER}}
    mark = PLACEHOLDER if set(states) - set(node.states) else {}
    for child in model.nodes.values():
        if name in child.sources and not is_unread(work, name, child.name):
            own = changes.get(child.name, {})  # a chain may be its own child
            typed = work.typed(child.name) | own
            changes[child.name] = own | _child_rows(work, child, typed, node, states) | mark
    return work.apply(changes)


def _own_rows(work: Reshaping, node: Node, states: list[str]) -> Keys:
    """Give each new state 0. A row that had some probability in a lost state is left unfilled."""
    typed, weakest = work.typed(node.name), node.kind.weakest
    labels = dict(zip(node.states, node.state_labels, strict=False))
    kept_labels = {state: labels[state] for state in states if labels.get(state)}
    keys: Keys = {"states": states, "state_labels": kept_labels or None}
    lost_rows: list[Any] = []

    def row(old: Any) -> Any:
        if isinstance(old, str) or not old:
            return old
        cells = dict(zip(node.states, cells_of(old, node.states, weakest), strict=True))
        if any(numerals.readings(cells[lost] or "") != [0] for lost in cells.keys() - set(states)):
            lost_rows.append(old)
            return UNIFORM if weakest is None else {}
        return as_row([cells.get(state, "0") for state in states], states, old)

    if "noisy_max" in typed:
        section = keys["noisy_max"] = typed["noisy_max"] or {}
        for key, depth in (("leak", 0), ("causes", 2)):
            if key in section:
                section[key] = each_row(section[key], depth, row)
    for key in typed.keys() & {"first", "table", "formula"}:
        keys[key] = each_row(typed[key], len(work.nested_by(node.name, key)), row)
    if "overall" in typed:
        keys["overall"] = row(typed["overall"])
    if lost_rows:
        logging.getLogger("bnet").warning(
            "in %s, each row that gave some probability to a state that has gone is now unfilled",
            quote(node.name),
        )
    return keys


def _child_rows(work: Reshaping, child: Node, typed: Keys, parent: Node, states: list[str]) -> Keys:
    """Drop the rows for a parent's lost states, and add unfilled ones for its new states."""

    def level(old: Any) -> Any:
        if not isinstance(old, Mapping):  # it is one row, for all the parent's states
            return old
        # A law has no form that says nothing, so it borrows that of another state.
        unfilled: Any = UNIFORM if "table" in typed else next(iter(old.values()), {})
        unfilled = {} if "noisy_max" in typed else unfilled
        kept = {state: part for state, part in old.items() if state in states}
        added = {state: unfilled for state in states if state not in parent.states}
        is_needed = "else" in old and len(kept | added) < len(states)
        return kept | added | ({"else": old["else"]} if is_needed else {})

    if "noisy_max" in typed:
        causes = typed["noisy_max"]["causes"]
        causes[parent.name] = level(causes[parent.name])
        return {"noisy_max": typed["noisy_max"]}
    nested = [key for key, kind in KINDS.items() if key == "table" or kind.leaf_depth is not None]
    keys: Keys = {key: typed[key] for key in ("first", *nested, "overall") if key in typed}
    for key in keys.keys() - {"overall"}:
        for depth, source in enumerate(work.nested_by(child.name, key)):
            if source == parent.name:
                keys[key] = at_depth(keys[key], depth, level)
    return keys
