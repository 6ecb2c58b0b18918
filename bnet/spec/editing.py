"""A model with some of its definitions changed, and the rest as they were typed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bnet.errors import mistake
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.spec.build import build
from bnet.spec.describe import describe
from bnet.spec.document import as_map, is_frame
from bnet.spec.labelled import from_data
from bnet.spec.learned import describe_counts
from bnet.spec.nodes import KINDS
from bnet.spec.queries import with_queries, without_expectations
from bnet.spec.reordering import has_moved, in_new_order, moved_counts, relisted
from bnet.support.text import listing, quote, unknown

_WORDS = {"label", "description", "state_labels", "counts"}  # keys that change no answer
_NUMERIC = {"value", "distribution", "density"}
_SECTIONS = ("nodes", "decisions", "utilities")


def edit(model: Model, changes: Mapping[Any, Any]) -> Model:
    if not isinstance(changes, Mapping):
        raise mistake(f"the changes must be a mapping by node, and are {quote(changes)}")
    data = describe(model)
    homes = {name: key for key in reversed(_SECTIONS) for name in data.get(key) or ()}
    names, matters = Names(list(homes)), False
    for given, keys in changes.items():
        if (name := str(given)) not in homes and names.candidates(name):  # new, or misspelt?
            raise mistake(unknown("node", name, homes))
        home = homes.get(name, "nodes")
        section = data[home] = dict(data.get(home) or {})
        if not (keys is None or isinstance(keys, Mapping)):
            cause = "a change is a mapping of keys, such as {'table': ...}, or None to remove it"
            raise mistake(cause, node=name)
        if name not in section and not (keys and keys.keys() & {*KINDS, "range"}):
            new = "" if keys is None else " A new node needs a table, or the like."
            raise mistake(unknown("node", name, homes) + new)
        if keys is None:
            del section[name]
        else:
            section[name] = _merged(model, name, section.get(name, {}), keys)
        matters |= keys is None or (name in homes and not keys.keys() <= _WORDS)
    _check_removals(model, data, changes)
    saved = data.pop("queries", "")
    result = build(from_data(data))
    for name, node in result.nodes.items():
        if name in model.nodes and has_moved(model.nodes[name].states, node.states):
            _follow_states(model, node, data, saved or {}, changes)
    if counts := moved_counts(model, result):
        for name, own in counts.items():
            data["nodes"][name]["counts"] = describe_counts(own)
        result = build(from_data(data))
    queries = as_map(from_data(saved), "'queries'")
    return with_queries(result, without_expectations(queries) if matters else queries)


def _merged(
    model: Model, name: str, old: Mapping[str, Any], keys: Mapping[str, Any]
) -> dict[str, Any]:
    node, outdated = model.nodes.get(name), set[str]()
    if kinds := keys.keys() & {kind for kind in KINDS if keys.get(kind) is not None}:
        outdated = {*KINDS, "overall", "counts"} - kinds
        outdated |= {"parents"} if kinds & {"noisy_max", "ranked"} else set()
        outdated |= {"states"} if kinds & _NUMERIC else set()
    elif "first" in keys:
        outdated = {"counts"}
    new = {key: part for key, part in old.items() if key not in outdated}
    new |= in_new_order(model, name, new, keys)
    if node and "table" in kinds:  # it may rely on parents that a formula only named
        named = is_frame(keys["table"]) and "parents" not in new and any(keys["table"].index.names)
        new |= {} if named else {"parents": new.get("parents", list(node.parents)) or None}
    if node and kinds - _NUMERIC and not {*new, *keys} & {"states", "range"}:
        parents = keys.get("parents", new.get("parents")) or ()
        depth = len(node.kind.previous) + (1 if isinstance(parents, str) else len(parents))
        if _states_named(keys.get("table"), depth, node.states) <= set(node.states):
            new = {"states": list(node.states), **new}  # which the old table's first row named
    return {key: part for key, part in {**new, **keys}.items() if part is not None}


def _follow_states(
    model: Model, node: Node, data: Mapping[str, Any], queries: Any, changes: Mapping[Any, Any]
) -> None:
    """Outside a node whose states have moved, what went by their old order."""
    name = node.name
    for child in model.graph.children(name):
        if "ranked" in data["nodes"].get(child, ()) and "ranked" not in (changes.get(child) or ()):
            cause = f"its 'ranked' goes by the order of the states of {quote(name)}"
            raise mistake(f"{cause}, which this edit changes: give 'ranked' again", node=child)
    for weights in filter(None, (query.get("likelihood") for query in queries.values())):
        for typed in weights:
            if any(v in model.copies[name] for v in model.names.candidates(typed)):
                weights[typed] = relisted(weights[typed], model.nodes[name].states, node.states)


def _states_named(table: Any, depth: int, old: tuple[str, ...]) -> set[str]:
    """By a table's first row. A frame may have them on either axis."""
    if is_frame(table):
        return min(({*map(str, axis)} for axis in table.axes[::-1]), key=lambda own: own != {*old})
    while depth and isinstance(table, Mapping) and table:
        table, depth = next(iter(table.values())), depth - 1
    return set(map(str, table.keys())) if hasattr(table, "keys") else set()


def _check_removals(model: Model, data: Mapping[str, Any], changes: Mapping[Any, Any]) -> None:
    """Building would only say that a parent is unknown."""
    left = {name for key in _SECTIONS for name in data.get(key) or ()}
    untouched = left - set(map(str, changes))
    for name in model.nodes.keys() - left:
        if children := [child for child in model.graph.children(name) if child in untouched]:
            raise mistake(
                f"it cannot be removed while it is a parent of {listing(children)}: remove those "
                "too, or give them other parents and tables",
                node=name,
            )
