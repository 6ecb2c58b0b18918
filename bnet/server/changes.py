"""The changes that the editor can ask for. Each takes a network, and returns a new one.

`Change` in `explorer/web/types.d.ts` lists them, with their arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from bnet import editing
from bnet.errors import mistake
from bnet.explorer.evidence_json import Case, arguments_from_json
from bnet.formats.yaml.parse import parse
from bnet.model.graph import Graph
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.network import Network
from bnet.server import forms
from bnet.spec.build import build
from bnet.spec.document import from_python, to_python
from bnet.spec.editing import editable
from bnet.spec.kinds.registry import KINDS
from bnet.spec.patches import Patch
from bnet.spec.reading.rows import UNIFORM
from bnet.spec.reshaping.base import PLACEHOLDER, Keys, Reshaping
from bnet.support.text import quote

_NEW_STATES = ["yes", "no"]


def add(net: Network, name: str) -> Network:
    if name in net.model.nodes:
        raise mistake(f"there is a node called {quote(name)} already")
    return net.edit({name: {"states": _NEW_STATES, "table": UNIFORM, **PLACEHOLDER}})


def remove(net: Network, name: str) -> Network:
    model = net.model
    if len(model.nodes) == 1:
        raise mistake("a model needs at least one node: add another first, or rename this one")
    children = [child for child in model.graph.children(name) if child != name]
    knowing = [each.name for each in model.decisions.values() if name in each.knows]
    for payoff in model.utilities:
        if name in payoff.parents:
            raise mistake(f"the payoff {quote(payoff.title)} depends on it: use edit", node=name)
    for child in dict.fromkeys([*children, *knowing]):
        net = unlink(net, child, name)
    return _unless_locked(net, name).edit({name: None})


def link(net: Network, name: str, parent: str) -> Network:
    """Add a link. The rows that are repeated for it are nobody's judgement yet."""
    # A link from the step before is no part of a cycle, so this graph leaves those out.
    graph = Graph(net.model.nodes, lambda each: net.model.nodes[each].parents)
    if parent == name:
        raise mistake("a node cannot be its own cause")
    if parent in (below := graph.descendants([name])):
        path = [parent]
        while path[0] != name:
            path.insert(0, next(p for p in graph.parents(path[0]) if p in below))
        cause = f"{' → '.join(path)} is there already, so that link would make a cycle"
        raise mistake(f"{cause}: nothing can be among its own causes")
    linked = editing.link(_unless_locked(net, name), parent, name)
    return linked if name in net.model.decisions else linked.edit({name: PLACEHOLDER})


def unlink(net: Network, name: str, parent: str) -> Network:
    return editing.unlink(_unless_locked(net, name), parent, name)


def rename(net: Network, name: str, to: str) -> Network:
    return editing.rename(_unless_locked(net, name), {name: to})


def rename_state(net: Network, name: str, state: str, to: str) -> Network:
    net = _unless_locked(net, name, *net.model.graph.children(name))
    if to != state and to in net.model.nodes[name].states:
        raise mistake(f"it has a state called {quote(to)} already", node=name)
    return editing.rename(net, states={name: {state: to}})


def set_states(net: Network, name: str, states: Sequence[str]) -> Network:
    net = _unless_locked(net, name, *net.model.graph.children(name))
    return editing.set_states(net, name, states)


def annotate(net: Network, name: str, key: str, text: str) -> Network:
    """Set a node's label or description."""
    return _unless_locked(net, name).edit({name: {key: text or None}})


def fill_in(
    net: Network, name: str, grids: Sequence[Sequence[Sequence[str]]], final: bool
) -> Network:
    return _unless_locked(net, name).edit({name: forms.filled_in(net.model, name, grids, final)})


def to_table(net: Network, name: str) -> Network:
    """Write a node out as a table or, if it has no such numbers, give it one to fill in."""
    node = _unless_locked(net, name).model.nodes[name]
    if node.kind.law or node.bins:
        states = _NEW_STATES if node.bins else list(node.states)
        return net.edit({name: {"range": None, "states": states, "table": UNIFORM, **PLACEHOLDER}})
    Reshaping(net.model).with_table(name, "switch to")
    keys = {"table": node.table.values, **(PLACEHOLDER if node.placeholder else {})}
    return net.edit({name: keys})


def to_noisy_max(net: Network, name: str, weakest: str) -> Network:
    """Give a node a noisy-MAX to fill in, in which `weakest`, its first state or last, is none."""
    node = _unless_locked(net, name).model.nodes[name]
    order = "weakest first" if weakest == node.states[0] else "strongest first"
    section = {"order": order, "causes": {parent: {} for parent in node.parents}}
    return net.edit({name: {"states": list(node.states), "noisy_max": section, **PLACEHOLDER}})


def define(net: Network, name: str, kind: str, text: str, final: bool) -> Network:
    """Give a node a distribution, a formula or the like, typed as it would be in the file."""
    node, problems = _unless_locked(net, name).model.nodes[name], Problems(cites_lines=False)
    if not text.strip():
        raise mistake(f"type the {kind} first")
    keys: Keys = {KINDS[kind].key: to_python(parse(text, problems))}
    problems.raise_any()
    if keys[kind] == editable(net.model).definition("nodes", name).get(kind):
        return net.edit({name: {"placeholder": None}}) if final else net
    if kind == "formula" and node.bins:  # the formula names the states in place of the bins
        named = list(keys[kind]) if isinstance(keys[kind], Mapping) else []
        keys |= {"range": None, "states": _NEW_STATES if {*named} <= {*_NEW_STATES} else named}
    return net.edit({name: keys})


def save_scenario(net: Network, name: str, target: str, case: Case) -> Network:
    model, spec = net.model, editable(net.model)
    if not name or name in spec.queries:
        raise mistake("give the scenario a name that no other has")
    query = {"decision" if target in model.decisions else "target": target}
    given = {"params": dict(case["params"]), **arguments_from_json(model, case["findings"])}
    for node, seen in given["evidence"].items():  # a file has lists, and no sets
        given["evidence"][node] = sorted(seen) if isinstance(seen, set) else seen
    value = from_python(query | {key: part for key, part in given.items() if part})
    return Network(build(spec.patch(Patch(("queries", name), value))), net.engine.budget)


CHANGES: dict[str, Callable[..., Network]] = {
    change.__name__: change
    for change in (
        *(add, remove, link, unlink, rename, rename_state, set_states, annotate),
        *(fill_in, to_table, to_noisy_max, define, save_scenario),
    )
}


def locked_nodes(model: Model) -> dict[str, str]:
    """Return why each node that comes from another file cannot be edited here."""
    parts = editable(model).parts if model.source.has_parts else None
    if parts is None:
        return {}
    found: dict[str, str] = {}
    for name, instance in parts.every_instance():
        if (file := instance.part.file) and file != parts.file:
            reason = (
                f"It comes from {file.name}, which is read-only here. Edit that with bnet explore "
                f"{file.name} --edit, or copy the model to another folder with bnet convert, "
                "which puts its parts into one file."
            )
            found |= {node: reason for node in model.nodes if node.startswith(f"{name}.")}
    return found


def _unless_locked(net: Network, *names: str) -> Network:
    """Return the network, if the first of these nodes is in it and none of them is read-only."""
    locked = locked_nodes(net.model)
    if names[0] not in net.model.nodes:
        raise mistake(f"the model no longer has a node called {quote(names[0])}")
    for name in names:
        if name in locked:
            raise mistake(locked[name], node=name)
    return net
