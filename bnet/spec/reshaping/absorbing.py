"""Summing a node out of the network, by turning round its link to each child (Shachter, 1986)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bnet.errors import TooLarge, mistake
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.nests import spelled_rows
from bnet.spec.reshaping.base import Keys, Reshaping
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import quote


def absorb(model: Model, name: object) -> Model:
    work = Reshaping(model)
    name = work.find(name)
    children = sorted(model.graph.children(name), key=model.depths.__getitem__)
    _check(work, name, children)
    changes: dict[str, Keys | None] = {name: None}
    # Before each child's turn, this is the node's distribution given the variables in `known`.
    known = list(model.nodes[name].parents)
    belief = model.nodes[name].table.values if children else np.ones(0)
    for child in map(model.nodes.__getitem__, children):
        parents = _new_parents(child, name, known)
        order = [*parents, child.name, name]
        _admit(model, child, order)
        prior = _spread(model, belief, [*known, name], order)
        joint = prior * _spread(model, child.table.values, [*child.parents, child.name], order)
        table = joint.sum(axis=-1, keepdims=True)
        # A case that cannot occur needs some distribution, and any will do.
        belief = np.where(table > 0, joint / np.where(table > 0, table, 1), prior)
        known = [*parents, child.name]
        typed = work.typed(child.name)
        rows = list(spelled_rows(table, child.states, typed.get("table", typed)))
        nest = nest_by(rows, [model.nodes[parent].states for parent in parents])
        changes[child.name] = {"parents": parents or None, "table": nest}
    return work.apply(changes, keeps="joint")


def _check(work: Reshaping, name: str, children: Sequence[str]) -> None:
    """Refuse a node whose effects no tables could take over."""
    model, node = work.model, work.model.nodes[name]
    users = [each.name for each in model.utilities if name in each.sources]
    users += [each.name for each in model.decisions.values() if name in each.knows]
    if name in model.decisions:
        raise mistake("a decision has no probabilities to sum over: use edit", node=name)
    if users:
        raise mistake(f"it cannot be absorbed while {quote(users[0])} depends on it", node=name)
    if node.limits:
        raise mistake("its 'outside: drop' weighs the other nodes, so it must stay", node=name)
    is_unsure = node.latent or bool(node.bins and node.bins.pieces)
    if is_unsure and len(children) > 1 and not model.training.estimated.isdisjoint(children):
        cause = "it is a common cause that the data did not show, or showed only by bins"
        raise mistake(
            f"{cause}. Without it, do would take its effects for its children's.", node=name
        )
    for each in [name, *children] if children else ():
        member = work.with_table(each, "sum over" if each == name else f"take in {quote(name)}")
        if member.kind.previous or member.repeat != node.repeat:
            cause = f"it ties the copies of {quote(each)} together, which one table for all cannot"
            raise mistake(cause, node=name)


def _new_parents(child: Node, name: str, known: Sequence[str]) -> list[str]:
    """Return a child's parents, with those that take the absorbed node's place."""
    added, place = [each for each in known if each not in child.parents], child.parents.index(name)
    return [*child.parents[:place], *added, *child.parents[place + 1 :]]


def _admit(model: Model, child: Node, order: Sequence[str]) -> None:
    entries = math.prod(len(model.nodes[each].states) for each in order[:-1])
    if 2 * entries > limits.VALUES:  # a file has a key and a value for each
        raise TooLarge(
            f"without {quote(order[-1])}, {quote(child.name)} would have {len(order) - 2} parents, "
            f"and its table would pass the limit of {limits.VALUES // 2:,} entries"
        )


def _spread(model: Model, values: Array, names: Sequence[str], order: Sequence[str]) -> Array:
    """Return a table over some variables with an axis for each in `order`, to be broadcast."""
    sizes = {name: len(model.nodes[name].states) for name in names}
    axes = sorted(range(len(names)), key=lambda axis: order.index(names[axis]))
    arranged = values.reshape(list(sizes.values())).transpose(axes)
    return arranged.reshape([sizes.get(name, 1) for name in order])
