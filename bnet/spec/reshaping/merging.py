"""Merging a node's states: its own entries are added up, and its children's rows averaged."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bnet.errors import QueryError, mistake
from bnet.inference import Budget
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.nests import (
    Cells,
    as_row,
    cells_of,
    each_row,
    is_literal,
    nests_of,
    spell,
    spelled_rows,
)
from bnet.spec.reading.rows import UNIFORM
from bnet.spec.reshaping.averaging import averaged
from bnet.spec.reshaping.base import Keys, Reshaping
from bnet.spec.reshaping.links import is_unread
from bnet.spec.sections.learned import describe_counts
from bnet.support import numerals
from bnet.support.arguments import is_several
from bnet.support.text import quote

Groups = dict[str, list[int]]  # the positions of the old states behind each new one


def merge_states(model: Model, budget: Budget, name: object, merges: Any) -> Model:
    work = Reshaping(model)
    node = work.with_table(name := work.find(name), "add up")
    if node.bins:
        raise mistake("its states are bins: to join them, edit its 'range'", node=name)
    if any(name in each.kind.previous for each in model.repeated):
        cause = "its states have other probabilities at each step, so the next has no one average"
        raise mistake(f"{cause}: use edit", node=name)
    for payoff in model.utilities:
        if name in payoff.parents:
            cause = f"the payoff {quote(payoff.name)} depends on its states"
            raise mistake(f"{cause}: use edit, to change the two together", node=name)
    groups = _groups(node, merges)
    children = [child for child in model.graph.children(name) if not is_unread(work, name, child)]
    changes = {child: averaged(work, budget, child, name, groups) for child in children}
    return work.apply({name: _merged(work, node, groups), **changes})


def _groups(node: Node, merges: Any) -> Groups:
    """Return all the new states, each in the place of its first old one."""
    if not isinstance(merges, Mapping) or not all(map(is_several, merges.values())):
        raise QueryError(
            "give each new state with a list of old ones: {'dull': ['cloudy', 'rainy']}"
        )
    new_names: dict[int, str] = {}
    for new, members in merges.items():
        if not (places := [node.state_names.find(each, "state", node.name) for each in members]):
            raise QueryError(f"the new state {quote(new)} has no old ones")
        for place in places:
            if new_names.setdefault(place, str(new)) != str(new):
                raise QueryError(f"the state {quote(node.states[place])} is in two of the new ones")
    groups: Groups = {}
    for place, state in enumerate(node.states):
        if place not in new_names and state in new_names.values():
            raise QueryError(f"{quote(state)} is a state already: list it too, or use another name")
        groups.setdefault(new_names.get(place, state), []).append(place)
    return groups


def _merged(work: Reshaping, node: Node, groups: Groups) -> Keys:
    typed, states = work.typed(node.name), list(groups)
    adding = np.array(
        [[i in own for own in groups.values()] for i in range(len(node.states))], float
    )
    old_labels = node.state_labels or [""] * len(node.states)
    labels = {s: old_labels[own[0]] for s, own in groups.items() if len(own) == 1}
    keys: Keys = {"states": states, "state_labels": {s: t for s, t in labels.items() if t} or None}

    def row(old: Any) -> Any:
        if old == "solve":
            return old
        cells = cells_of(old, node.states)
        like = [] if old == UNIFORM else old  # a list, like that word, may stand at any level
        return as_row([_added([cells[i] for i in own]) for own in groups.values()], states, like)

    for nest in nests_of(work.model, node):
        if nest.key in typed:
            keys[nest.key] = each_row(typed[nest.key], len(nest.axes), row)
        else:
            rows = spelled_rows(nest.table.values @ adding, states, typed)
            keys |= {"parents": list(node.parents) or None, "table": nest_by(list(rows), nest.axes)}
    if "overall" in typed:
        keys["overall"] = row(typed["overall"])
    counts = work.model.training.counts.get(node.name)
    if counts and "table" in typed and node.kind.follows_from(counts):
        recent = None if counts.recent is None else counts.recent @ adding
        added = counts._replace(
            cases=counts.cases @ adding, prior=counts.prior @ adding, recent=recent
        )
        keys["counts"] = describe_counts(added)
    return keys


def _added(cells: Cells) -> str | None:
    """Return the sum of some entries. It is an expression if one is, and a remainder if one is."""
    typed: Sequence[str] = [cell for cell in cells if cell is not None]
    if len(typed) < len(cells):
        return None
    if len(typed := [cell for cell in typed if cell != "0"] or ["0"]) == 1:
        return typed[0]
    if all(map(is_literal, typed)):
        total = math.fsum(numerals.readings(cell)[0] for cell in typed)
        return spell(total, in_percent="%" in typed[0])
    # A condition binds less tightly than the sum does.
    return " + ".join(
        cell if is_literal(cell) or cell.isidentifier() else f"({cell})" for cell in typed
    )
