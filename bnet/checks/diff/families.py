"""Comparing one node of two models: its links, its states, and its numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.checks.diff.entries import Difference, Labelled, States, of_entries, of_sets
from bnet.checks.diff.forms import form_of_node
from bnet.formats.yaml.emit import flow
from bnet.model.kinds.chain import previous_name
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.kinds.table import Tabular
from bnet.model.linear import linear_gaussian
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.kinds.registry import KINDS
from bnet.spec.spec import spec_of
from bnet.support import limits
from bnet.support.text import decimal

_MOST_SPELLED_OUT = 2**16  # entries of a noisy-MAX or a gate that is compared as a full table


class Family(NamedTuple):
    """A variable, or the one that stands for the copies of a node, with its parents' states."""

    model: Model
    variable: int
    node: Node
    parents: States


def families(model: Model, other: Model) -> dict[str, list[Family]]:
    """Return each node's first copy and, if it is a chain, its second.

    Another tool's file has each copy as a node of its own. Beside one of those, so has this.
    """
    names = (node.name for node in model.repeated if node.name not in other.nodes)
    apart = {name for name in names if f"{name}_1" in other.nodes}

    def family(variable: int, node: Node) -> Family:
        labels, parents = [], [model.node_of[parent] for parent in model.parents[variable]]
        for parent, own in zip(model.parents[variable], parents, strict=True):
            is_paired = own.repeat == node.repeat and own.name not in apart
            labels.append(own.name if is_paired else model.variables[parent])
        if node.name not in apart and (count := len(node.kind.previous)):
            labels[-count:] = map(previous_name, labels[-count:])
        return Family(
            model, variable, node, {n: p.states for n, p in zip(labels, parents, strict=True)}
        )

    found: dict[str, list[Family]] = {}
    for name, node in model.nodes.items():
        copies = model.copies[name]
        if name in apart:
            found |= {model.variables[v]: [family(v, model.node_of[v])] for v in copies}
        else:
            steps = [node.at_first, node] if node.kind.previous else [node]
            found[name] = list(map(family, copies, steps))
    return found


def of_node(name: str, was: list[Family], now: list[Family]) -> Iterator[Difference]:
    old, new = was[-1].node, now[-1].node
    yield from of_sets(name, "link from", list(was[-1].parents), list(now[-1].parents))
    if not (old.bins and new.bins) or old.bins.named or new.bins.named:
        yield from of_sets(name, "state", old.states, new.states)
    settings = [{"latent": node.latent, **_of_values(node)} for node in (old, new)]
    if old.name == new.name:
        settings[0]["repeat"], settings[1]["repeat"] = old.repeat, new.repeat
    for what, before in settings[0].items():
        if (after := settings[1].get(what, before)) != before:
            yield Difference(name, what, before, after)
    if len(was) + len(now) > 2:
        first = _of_numbers(name, was[0], now[0])
        yield from (each._replace(what=f"{each.what} at the first step") for each in first)
    yield from _of_numbers(name, was[-1], now[-1])


def _of_values(node: Node) -> dict[str, Any]:
    """Describe which numbers a numeric node takes, and what its bins stand for."""
    if not (bins := node.bins):
        return {}

    def listed(numbers: Iterable[float]) -> str:
        return flow([f"{number:.9g}" for number in numbers])

    found = {"whole": bins.whole, "outside": bins.outside, "limits": listed(node.limits or ())}
    if not bins.chosen:  # or else they are only for reports
        found["edges"] = listed(bins.bounds.tolist())
        found["bins"] = flow(list(node.states)) if bins.named else None
        pieces = (
            (bins.pieces.cells.low, bins.pieces.cells.high, bins.pieces.shares)
            if bins.pieces
            else ()
        )
        found["pieces"] = " ".join(map(listed, zip(*pieces, strict=True))) or None
    if node.state_labels:  # evidence may name a bin by its label
        found["labels"] = flow(list(node.state_labels))
    return found


def _of_numbers(name: str, old: Family, new: Family) -> Sequence[Difference]:
    """Compare the entries of two tables or the numbers of two lines, or else their definitions."""
    pair = old, new
    # Beside a plain table, which already takes the room, anything may be spelled out.
    plain = (each.node.kind for each in pair if isinstance(each.node.kind, Tabular))
    most = max([_MOST_SPELLED_OUT, *(kind.entries for kind in plain)])
    tables = [table for each in pair if (table := _table(each, most))]
    rows = math.prod(map(len, {**old.parents, **new.parents}.values()))
    found = None
    if len(tables) == 2 and rows <= limits.TABLE_ENTRIES:
        found = list(of_entries(name, tables[0], tables[1]))
    if found != [] and all(isinstance(each.node.kind, NoisyMax) for each in pair):
        return list(_of_causes(name, old, new))
    if found is None and (lines := _lines(pair)):
        found = list(of_entries(name, lines[0], lines[1], "{}"))
    if found is not None:
        return found
    forms = [form_of_node(each.node, list(each.parents.items())) for each in pair]
    if old.node.kind.key == new.node.kind.key and (forms[0] == forms[1] or _is_open(old, new)):
        return []
    return [Difference(name, "definition", *map(_definition, pair))]


def _is_open(*pair: Family) -> bool:
    """Whether both are decisions, or states that are given, and so have no numbers."""
    return not any(each.node.kind.has_prior or each.node.kind.law for each in pair)


def _table(family: Family, most: int) -> Labelled | None:
    kind = family.node.kind
    if kind.law or not kind.has_prior or (kind.may_have_helpers and kind.entries > most):
        return None
    return Labelled(family.parents, family.node.states, family.node.table.values)


def _of_causes(name: str, old: Family, new: Family) -> Iterator[Difference]:
    """Compare two noisy-MAX nodes by their own rows, since each of those moves much of a table."""
    leaks, causes, orders = [], [], []
    for family in (old, new):
        states, (leak, *rows) = family.node.states, family.node.kind.parts
        leaks.append(Labelled({}, states, leak.values))
        each = zip(family.parents.items(), rows, strict=True)
        causes.append({n: Labelled({n: own}, states, table.values) for (n, own), table in each})
        orders.append(list(states[:: -1 if family.node.kind.weakest else 1]))
    if orders[0] != orders[1]:
        yield Difference(name, "order", *map(flow, orders))
    yield from of_entries(name, leaks[0], leaks[1], "P({}) by the leak")
    for cause in [cause for cause in causes[1] if cause in causes[0]]:
        yield from of_entries(name, causes[0][cause], causes[1][cause], "P({}) by that cause")


def _lines(pair: Sequence[Family]) -> list[Labelled] | None:
    """Return the numbers of two linear Gaussian laws, with 0 for a slope that one of them lacks."""
    laws, found = [], []
    for family in pair:
        is_plain = family.node.kind.law and not family.node.kind.reads_index
        if not (is_plain and (law := linear_gaussian(family.model, family.variable, family.node))):
            return None
        names = list(family.parents)
        laws.append((law, [names[i] for i in law.discrete], [names[i] for i in law.numeric]))
    if laws[0][0].in_logs != laws[1][0].in_logs:
        return None
    for family, (law, discrete, numeric), (_, _, others) in zip(
        pair, laws, laws[::-1], strict=True
    ):
        lacking = [name for name in others if name not in numeric]
        columns = ["intercept", "sd", *(f"slope on {name}" for name in (*numeric, *lacking))]
        values = np.pad(law.parameters, [(0, 0), (0, len(lacking))])
        found.append(Labelled({name: family.parents[name] for name in discrete}, columns, values))
    return found


def _definition(family: Family) -> str:
    """Return what defines a node, as it was typed if that is known."""
    spec, node = spec_of(family.model), family.node
    typed = spec.definition("nodes", node.name) if spec else {}
    keys = {key: part for key, part in typed.items() if key in (*KINDS, "states", "first", "range")}
    used = family.model.source.uses.get(node.name, ())
    values = [f"{n} = {decimal(v, 12)}" for n, v in family.model.params.items() if n in used]
    return ", ".join([flow(keys)[1:-1] or node.kind.key, *values])
