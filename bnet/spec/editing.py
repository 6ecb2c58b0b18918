"""A model with some of its definitions changed, and the rest as they were written."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from bnet.errors import mistake
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.spec.build import build
from bnet.spec.describe import describe
from bnet.spec.document import DEFINITION_DEPTH, TOO_MANY, from_python, is_frame, lookup, size_of
from bnet.spec.kinds.registry import KINDS, defining_keys, kind_keys
from bnet.spec.kinds.table import TABLE
from bnet.spec.nests import first_row, typed_rows_kept
from bnet.spec.patches import Patch
from bnet.spec.python_data import with_arrays, with_pandas_table, with_plain_table
from bnet.spec.reordering import has_moved, in_new_order, moved_counts, relisted
from bnet.spec.sections.learned import describe_counts
from bnet.spec.sections.nodes import in_usual_order
from bnet.spec.sections.queries import NO_QUERIES, may_depend, with_queries, without_expectations
from bnet.spec.spec import DEFINING_SECTIONS, Spec, spec_of
from bnet.spec.versions import as_newest
from bnet.support import limits, numerals
from bnet.support.text import listing, quote, unknown

# The keys that change no answer.
_COSMETIC = {"label", "description", "latent", "state_labels", "counts", "from_data", "placeholder"}


# What an edit is known to leave as it was: nothing, the joint distribution, or every answer.
Keeps = Literal["nothing", "joint", "answers"]


def editable(model: Model) -> Spec:
    """Return a model's spec in the newest format. Another tool's model gets one from its tables."""
    # That may pass the limit on values, until an edit has made it smaller.
    return as_newest(spec_of(model) or Spec.of(from_python(describe(model), limited=False)))


def edit(
    model: Model,
    changes: Mapping[Any, Any],
    params: Mapping[str, str] | None = None,
    keeps: Keeps = "nothing",
) -> Model:
    """Return the model with new keys for some nodes, decisions or payoffs. None removes one."""
    if not isinstance(changes, Mapping):
        raise mistake(f"the changes must be a mapping by node, and are {quote(changes)}")
    spec = old_spec = editable(model)
    changes, gone = _by_node(spec, changes)
    sections: dict[str, str] = {
        name: key for key in reversed(DEFINING_SECTIONS) for name in spec.section(key)
    }
    definitions = _definitions(model, spec, sections, changes)
    removed = {name for name, definition in definitions.items() if definition is None}
    _check_removals(model, removed, definitions)
    nodes = {*spec.section("nodes"), *(definitions.keys() - sections.keys())} - removed
    # Converting the saved queries drops their lines, which are those of the old text.
    patches = [Patch(("queries",), from_python(spec.queries))] if spec.queries else []
    patches += [Patch(("params", name), None) for name in gone]
    patches += [Patch(("params", name), from_python(new)) for name, new in (params or {}).items()]
    for name, definition in definitions.items():
        plain = with_plain_table(name, definition, nodes) if name in nodes else definition
        value = None if plain is None else from_python(plain, DEFINITION_DEPTH)
        patches.append(Patch((sections.get(name, "nodes"), name), value))
    spec = with_arrays(spec.patch(*patches), definitions)
    if size_of(spec.document) > limits.VALUES:
        raise mistake(TOO_MANY)

    # A model that has just been fitted has more digits in its counts than its spec does.
    kept = model.training.counts.keys() - definitions.keys() if model.source.uses else ()
    before = model.with_training(counts={name: model.training.counts[name] for name in kept})
    before = before.with_source(overrides={}, cites_lines=False)
    result = build(spec.patch(NO_QUERIES), before=before)
    rebuilt = [name for name, old in model.nodes.items() if result.nodes.get(name, old) is not old]
    for name in rebuilt:
        if has_moved(model.nodes[name].states, result.nodes[name].states):
            _check_children(model, name, spec, changes)
            spec = spec.patch(*_relisted_likelihoods(model, result.nodes[name], spec))
    patches = [
        Patch(("nodes", name, "counts"), from_python(describe_counts(own)))
        for name, own in moved_counts(model, result, rebuilt).items()
    ]
    before = result.with_training(counts={}) if patches else result
    for name in [name for name in rebuilt if name in changes and _gives_numbers(changes[name])]:
        patches += typed_rows_kept(model, old_spec, result, editable(result), name)
    if patches:
        result = build(spec.patch(NO_QUERIES, *patches), before=before)
    if not spec.queries:
        return result
    moved = {str(name) for name, keys in changes.items() if keys is None or keys.keys() - _COSMETIC}
    moved &= sections.keys()  # no query can depend on a new node, but through one that has changed
    queries = [
        q for q in model.queries if keeps == "nothing" or (keeps == "joint" and (q.do or q.params))
    ]
    stale = [query.name for query in queries if moved and may_depend(model, query, moved)]
    return with_queries(result, without_expectations(spec, stale).queries)


def _by_node(spec: Spec, changes: Mapping[Any, Any]) -> tuple[dict[Any, Any], list[str]]:
    """Return the changes by plain node, and the params of any instances that they remove."""
    instances = spec.parts.instances if spec.parts else {}
    found, params = dict[Any, Any](), list[str]()
    for name, keys in changes.items():
        instance = None if name in spec.section("nodes") else instances.get(name)
        if instance and keys is None:
            found |= {node: None for node in instance.flat.nodes if node in spec.section("nodes")}
            params += instance.flat.params
        elif instance or (isinstance(keys, Mapping) and "use" in keys):
            raise mistake(
                f"{quote(name)} is an instance. Edit one of its nodes, set its params by "
                "with_params, or change its 'use' or 'bind' by to_dict and from_dict."
            )
        elif isinstance(keys, str | float) and numerals.readings(str(keys)):  # it is written short
            found[name] = {"states": ["yes", "no"], "parents": None, TABLE: {"yes": keys}}
        else:
            found[name] = keys
    return found, params


def _gives_numbers(keys: Mapping[str, Any]) -> bool:
    """Whether a change gives a table in numbers alone, and so says nothing of how to spell it."""

    def has_text(part: Any) -> bool:
        inner = part.values() if isinstance(part, Mapping) else part if type(part) is list else ()
        return isinstance(part, str) or any(map(has_text, inner))

    return keys.get(TABLE) is not None and not has_text(keys[TABLE])


def _definitions(
    model: Model, spec: Spec, sections: Mapping[str, str], changes: Mapping[Any, Any]
) -> dict[str, dict[str, Any] | None]:
    """Return the whole new definition of each name that is changed, or None if it is removed."""
    names, known = Names(list(sections)), {*sections, *changes}
    found: dict[str, dict[str, Any] | None] = {}
    for given, keys in changes.items():
        name = str(given)
        if name not in sections and names.candidates(name):  # it is misspelt, and not new
            raise mistake(unknown("node", name, sections))
        if not (keys is None or isinstance(keys, Mapping)):
            cause = "a change is a mapping of keys, such as {'table': ...}, or None to remove it"
            raise mistake(cause, node=name)
        if name not in sections and not (keys and keys.keys() & {*KINDS, "range"}):
            hint = "" if keys is None else " A new node needs a table, or the like."
            raise mistake(unknown("node", name, sections) + hint)
        old = found.get(name) or spec.definition(sections.get(name, "nodes"), name)
        keys = with_pandas_table(keys, known)
        found[name] = None if keys is None else _merged(model, name, old, keys)
    return found


def _merged(
    model: Model, name: str, old: Mapping[str, Any], keys: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a definition with new keys, less the old keys that those make out of date."""
    node, outdated = model.nodes.get(name), set[str]()
    kinds = {key: kind for key, kind in KINDS.items() if keys.get(key) is not None}
    if kinds:
        outdated = {*defining_keys(), "counts", "from_data", "placeholder"} - kinds.keys()
        outdated.update(*(kind.replaces for kind in kinds.values()))
    elif "first" in keys:
        outdated = {"counts"}
    new = {key: part for key, part in old.items() if key not in outdated}
    new |= in_new_order(model, name, new, keys)
    table = keys.get(TABLE)
    if node and table is not None:  # it may rely on parents that the old kind's section named
        names_parents = is_frame(table) and "parents" not in new and any(table.index.names)
        if not names_parents:
            new["parents"] = new.get("parents", list(node.parents)) or None
    needs_states = any("states" not in kind.replaces for kind in kinds.values())
    if node and needs_states and not {*new, *keys} & {"states", "range"}:
        parents = keys.get("parents", new.get("parents")) or ()
        depth = len(node.kind.previous) + (1 if isinstance(parents, str) else len(parents))
        named = _states_named(table, depth, node.states)
        if set(named) <= set(node.states) and named != list(node.states):
            new["states"] = list(node.states)  # which the old table's first row named
    merged = {key: part for key, part in {**new, **keys}.items() if part is not None}
    return merged if merged.keys() <= old.keys() else in_usual_order(merged)


def _states_named(table: Any, depth: int, old: tuple[str, ...]) -> list[str]:
    """Return the states that a table's first row names."""
    if is_frame(table):  # they are its columns, unless only its index has the old states
        columns, index = list(map(str, table.columns)), list(map(str, table.index))
        return columns if set(index) != set(old) or index == columns else []
    row = first_row(table, depth)
    return list(map(str, row.keys())) if hasattr(row, "keys") else []


def _check_removals(model: Model, removed: Collection[str], changed: Collection[str]) -> None:
    """Refuse to remove a node that is still needed. Building would only call it unknown."""
    for name in [name for name in model.nodes if name in removed]:
        if children := [child for child in model.graph.children(name) if child not in changed]:
            raise mistake(
                f"it cannot be removed while it is a parent of {listing(children)}: remove those "
                "too, or give them other parents and tables",
                node=name,
            )


def _check_children(model: Model, name: str, spec: Spec, changes: Mapping[Any, Any]) -> None:
    """Refuse to reorder a node's states if that would change what a child's section means."""
    for child in model.graph.children(name):
        for key in kind_keys(lambda kind: kind.ordered_parent_states):
            given_again: Collection[str] = changes.get(child) or ()
            if key in spec.definition("nodes", child) and key not in given_again:
                cause = f"its {quote(key)} goes by the order of the states of {quote(name)}"
                remedy = f"give {quote(key)} again"
                raise mistake(f"{cause}, which this edit changes: {remedy}", node=child)


def _relisted_likelihoods(model: Model, node: Node, spec: Spec) -> Iterator[Patch]:
    """Yield the patches that put saved queries' weights for a node in its states' new order."""
    old_states, variables = model.nodes[node.name].states, model.copies[node.name]
    for name, query in spec.queries.items():
        for typed, weights in lookup(lookup(query).get("likelihood")).items():
            if any(variable in variables for variable in model.names.candidates(typed)):
                moved = from_python(relisted(weights, old_states, node.states))
                yield Patch(("queries", name, "likelihood", typed), moved)
