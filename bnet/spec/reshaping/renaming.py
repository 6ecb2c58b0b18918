"""Giving other names to nodes, instances, params and states, wherever a model has them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bnet.errors import QueryError, mistake
from bnet.model.kinds.base import Kind
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.problems import Problems
from bnet.model.training.recipe import OTHERS, checksum
from bnet.spec.build import build
from bnet.spec.document import Map, Text, Value, lookup, respelled, text, with_entries, with_texts
from bnet.spec.kinds.registry import KINDS
from bnet.spec.naming import Renaming, with_compared_states
from bnet.spec.patches import Patch, apply
from bnet.spec.reshaping.base import Reshaping, is_row
from bnet.spec.reshaping.renamed_queries import NewStates, meant_state, renamed_queries, with_keys
from bnet.spec.sections.queries import NO_QUERIES, with_queries
from bnet.spec.spec import DEFINING_SECTIONS, Spec, spec_of
from bnet.support.text import quote


def rename(model: Model, names: Any, states: Any) -> Model:
    work = Reshaping(model)
    spec, new_states = work.spec, _new_states(work, _as_mapping(states, "states"))
    renaming = _renaming(work, _as_mapping(names, "names"))
    queries = renamed_queries(model, spec.queries, renaming, new_states)
    spec = _with_states(work, new_states)
    parts = spec.parts
    if parts:  # its instances must be bound to the new names, or it would have to write them out
        uses = {respelled(name, renaming.node(name)): part for name, part in parts.uses.items()}
        parts = replace(parts, document=_with_names(parts.document, renaming), uses=uses)
    spec = replace(spec, document=_with_names(spec.document, renaming), parts=parts)
    spec = spec.patch(NO_QUERIES, *_in_recipe(spec.learned, renaming.node))
    result = build(spec, problems=Problems(cites_lines=False))
    _check_meaning(model, result, renaming.node)
    # A model that has just been fitted has more digits in its counts than its spec does.
    counts = {renaming.node(name): own for name, own in model.training.counts.items()}
    result, recipe = result.with_training(counts=counts), result.training.recipe
    if recipe and recipe.checksum == checksum(model):
        built, new = spec_of(result), checksum(result)
        assert built
        result = result.with_source(spec=built.patch(Patch(("learned", "checksum"), text(new))))
        result = result.with_training(recipe=replace(recipe, checksum=new))
    return with_queries(result, queries) if queries else result


def _as_mapping(given: Any, what: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise QueryError(f"{what} must be a mapping by the old names, and is {quote(given)}")
    return given or {}


def _renaming(work: Reshaping, given: Mapping[Any, Any]) -> Renaming:
    """Check the new names. An instance takes its nodes and params along."""
    spec = work.spec
    nodes = dict.fromkeys(str(name) for key in DEFINING_SECTIONS for name in spec.section(key))
    instances = spec.parts.instances if spec.parts else {}
    inner = {name for each in instances.values() for name in each.flat.params}
    known = list(dict.fromkeys(map(str, [*nodes, *instances, *spec.params])))
    finder, new_nodes, new_params = Names(known), dict[str, str](), dict[str, str]()
    for old, new in given.items():
        old, new = known[finder.find(old, "name")], _as_name(new)
        if instance := instances.get(text(old)):
            new_nodes[old] = new
            new_params |= {n: new + n.removeprefix(old) for n in instance.flat.params}
            new_nodes = {n: new + n.removeprefix(old) for n in instance.flat.nodes} | new_nodes
        elif old in nodes:
            new_nodes[old] = new
        elif old in inner:
            raise mistake(f"{quote(old)} is a param of a part: rename it there")
        else:
            new_params[old] = new
    after = Counter(new_nodes.get(name, name) for name in [*nodes, *instances])
    after.update(new_params.get(name, name) for name in spec.params)
    reads_index = any(node.kind.reads_index for node in work.model.repeated)
    for old, new in (*new_nodes.items(), *new_params.items()):
        if new != old and (after[new] > 1 or (new == "index" and reads_index)):
            raise mistake(f"{quote(old)} cannot be called {quote(new)}: that name is taken")
    return Renaming(lambda n: new_nodes.get(n, n), lambda n: new_params.get(n, n), spec.params)


def _as_name(new: object) -> str:
    if not isinstance(new, str | int | float) or not str(new).strip():
        raise QueryError(f"a new name must be text, and is {quote(new)}")
    return str(new)


def _new_states(work: Reshaping, given: Mapping[Any, Any]) -> NewStates:
    found: dict[str, dict[str, str]] = {}
    for name, states in given.items():
        node = work.model.nodes[work.find(name)]
        if node.bins and not node.bins.named:
            raise mistake("its bins name themselves: give them 'state_labels'", node=node.name)
        old = Names(node.states)
        found[node.name] = {
            node.states[old.find(state, "state", node.name)]: _as_name(new)
            for state, new in _as_mapping(states, f"the states of {quote(name)}").items()
        }
        counts = Counter(found[node.name].get(state, state) for state in node.states)
        if twice := [state for state, count in counts.items() if count > 1]:
            cause = f"two states would be called {quote(twice[0])}: use merge_states"
            raise mistake(cause, node=node.name)
    return found


def _with_names(document: Map, renaming: Renaming) -> Map:
    patches = []
    for key, section in document.items():
        if key in (*DEFINING_SECTIONS, "params") and isinstance(section, Map):
            new_name = renaming.param if key == "params" else renaming.node
            entries = (
                (respelled(n, new_name(n)), renaming.definition(v)) for n, v in section.items()
            )
            patches.append(Patch((key,), with_entries(section, entries)))
    return apply(document, patches)


def _in_recipe(learned: Map, new_name: Callable[[str], str]) -> list[Patch]:
    patches = []
    for key, part in learned.items():
        if key in ("target", "required", "forbidden", "tiers"):
            renamed = with_texts(part, lambda name: respelled(name, new_name(name)))
            patches.append(Patch(("learned", key), renamed))
        elif key == "bins":
            renamed = with_keys(part, lambda name: name if name == OTHERS else new_name(name))
            patches.append(Patch(("learned", key), renamed))
    return patches


def _with_states(work: Reshaping, states: NewStates) -> Spec:
    """Return the spec with new states, in their own nodes and in all that depends on those."""
    model, patches = work.model, []
    users = {*states, *(child for name in states for child in model.graph.children(name))}
    users.update(each.name for each in model.utilities if states.keys() & each.sources)

    def compared(name: str, state: str) -> str:
        if name not in states or name in work.spec.params:
            return state
        return states[name].get(meant_state(model.nodes[name].states, state), state)

    for key in DEFINING_SECTIONS:
        for name, old in work.spec.section(key).items():
            if name in users and isinstance(old, Map):
                parts = ((k, _in_part(work, name, k, part, states)) for k, part in old.items())
                new = with_compared_states(with_entries(old, parts), compared)
                patches.append(Patch((key, name), new))
    return work.spec.patch(*patches)


def _in_part(work: Reshaping, name: str, key: Text, part: Value, states: NewStates) -> Value:
    """Return one key of a definition with the new states in its lists and as its keys."""

    def nest(value: Value, by: Sequence[str]) -> Value:
        if not isinstance(value, Map):
            return value
        # A formula's row may stand at any level of its nest.
        by = [name] if key == "formula" and is_row(value) else by
        new = states.get(by[0], {}) if by else {}
        entries = ((respelled(s, new.get(s, s)), nest(inner, by[1:])) for s, inner in value.items())
        return with_entries(value, entries)

    if key in ("states", "options"):
        return with_texts(part, lambda old: respelled(old, states.get(name, {}).get(old, old)))
    if key in ("state_labels", "overall"):
        return nest(part, [name])
    if key == "noisy_max" and isinstance(part, Map):
        patches = [Patch(("leak",), nest(row, [name])) for k, row in part.items() if k == "leak"]
        for cause, rows in lookup(lookup(part).get("causes")).items():
            patches.append(Patch(("causes", cause), nest(rows, [cause, name])))
        return apply(part, patches)
    is_nest = key in KINDS and (KINDS[key].tabular or KINDS[key].leaf_depth is not None)
    if is_nest or key in ("first", "utility"):
        return nest(part, [*work.nested_by(name, key), name])
    return part


def _check_meaning(old: Model, new: Model, new_name: Callable[[str], str]) -> None:
    """Refuse if a definition has changed its meaning, as one does that reads states as numbers."""
    changed = [
        n for n in old.nodes if not _is_alike(old.nodes[n].kind, new.nodes[new_name(n)].kind)
    ]
    for before, after in zip(old.utilities, new.utilities, strict=True):
        if before.terms != after.terms or not _is_close(before.values, after.values):
            changed.append(before.name)
    if changed:
        cause = "it goes by the old names, as in a comparison of two nodes, and would change"
        raise mistake(f"{cause}: rename both alike, or use edit", node=changed[0])


def _is_alike(old: Kind, new: Kind) -> bool:
    if old.law and new.law:
        return (old.law.terms, old.law.at_first.terms) == (new.law.terms, new.law.at_first.terms)
    if old.law or new.law:
        return False
    tables = [kind.parts or [factor.table for factor in kind.factors] for kind in (old, new)]
    pairs = zip(*tables, strict=False)
    return len(tables[0]) == len(tables[1]) and all(_is_close(a.values, b.values) for a, b in pairs)


def _is_close(old: Any, new: Any) -> bool:
    if old is None or new is None:
        return old is new
    return old.shape == new.shape and np.allclose(old.astype(float), new.astype(float), 1e-12, 0)
