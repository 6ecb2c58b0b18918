"""A model with some of its definitions changed, and the rest as they were typed."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bnet.errors import ModelError, mistake
from bnet.formats.native.build import build
from bnet.formats.native.describe import describe
from bnet.formats.native.document import Map, Text, as_map, is_frame
from bnet.formats.native.labelled import from_data
from bnet.formats.native.nodes import KINDS
from bnet.formats.native.params import Params
from bnet.formats.native.queries import check_query, read_query, without_expectations
from bnet.model.names import Names
from bnet.model.nodes import Model, Node
from bnet.model.problems import Problems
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
            section[name] = _merged(section.get(name, {}), keys, model.nodes.get(name))
        matters |= keys is None or (name in homes and not keys.keys() <= _WORDS)
    _check_removals(model, data, changes)
    queries = as_map(from_data(data.pop("queries", "")), "'queries'")
    result = build(from_data(data), stored=model.stored)
    return _with_queries(result, without_expectations(queries) if matters else queries)


def _merged(old: Mapping[str, Any], keys: Mapping[str, Any], node: Node | None) -> dict[str, Any]:
    outdated = set[str]()
    if kinds := keys.keys() & {kind for kind in KINDS if keys.get(kind) is not None}:
        outdated = {*KINDS, "overall", "counts"} - kinds
        outdated |= {"parents"} if kinds & {"noisy_max", "ranked"} else set()
        outdated |= {"states"} if kinds & _NUMERIC else set()
    elif "first" in keys:
        outdated = {"counts"}
    new = {key: part for key, part in old.items() if key not in outdated}
    if node and "table" in kinds:  # it may rely on parents that a formula only named
        named = is_frame(keys["table"]) and "parents" not in new and any(keys["table"].index.names)
        new |= {} if named else {"parents": new.get("parents", list(node.parents)) or None}
    if node and kinds - _NUMERIC and not {*new, *keys} & {"states", "range"}:
        parents = keys.get("parents", new.get("parents")) or ()
        depth = len(node.kind.previous) + (1 if isinstance(parents, str) else len(parents))
        if _states_named(keys.get("table"), depth, node.states) <= set(node.states):
            new = {"states": list(node.states), **new}  # which the old table's first row named
    return {key: part for key, part in {**new, **keys}.items() if part is not None}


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
        if children := [child for child in model.children[name] if child in untouched]:
            raise mistake(
                f"it cannot be removed while it is a parent of {listing(children)}: remove those "
                "too, or give them other parents and tables",
                node=name,
            )


def _with_queries(model: Model, queries: Map) -> Model:
    """With those that can still be asked."""
    assert isinstance(model.document, Map)
    params = Params(as_map(model.document.get(Text("params"), Map()), "'params'"), Problems())
    kept, read = Map(), []
    for name, definition in queries.items():
        problems = Problems()
        with suppress(ModelError):
            query = read_query(name, definition, params, problems)
            check_query(model, query, as_map(definition, "a query"), problems)
            problems.raise_any()
            kept[name] = definition
            read.append(query)
    if lost := [name for name in queries if name not in kept]:
        logging.getLogger("bnet").warning(
            f"the saved queries {listing(lost)} no longer fit the network, and are left out"
        )
    document = Map({**model.document, Text("queries"): kept} if kept else model.document)
    return replace(model, document=document, queries=tuple(read))
