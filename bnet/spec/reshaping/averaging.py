"""Averaging a child's rows over some of a parent's states, or over all of them.

Each state has the weight P(state | the child's other parents). That leaves the child's
distribution, given its other parents and which group the parent is in, just as it was.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from bnet.errors import mistake
from bnet.inference import Budget, NetworkEngine
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.kinds.table import Tabular, nest_by
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.model.training.counts import Counts
from bnet.spec.nests import Nest, at_depth, branch, nests_of, rows_of, spelled_rows, with_rows
from bnet.spec.reshaping.base import Keys, Reshaping
from bnet.spec.sections.learned import describe_counts
from bnet.support.arrays import Array
from bnet.support.text import quote

# The old states behind each of a parent's new ones, by position. None is a parent that is to go.
Groups = Mapping[str, Sequence[int]] | None

_ACCURACY = 1e-5  # of weights that involve a quantity


def averaged(work: Reshaping, budget: Budget, child: str, parent: str, groups: Groups) -> Keys:
    """Return the keys of the child that change."""
    model, node = work.model, work.with_table(child, f"average over {quote(parent)}")
    typed, size = work.typed(child), len(model.nodes[parent].states)
    members = [list(range(size))] if groups is None else list(map(list, groups.values()))
    if isinstance(node.kind, NoisyMax) and (keys := _noisy(work, budget, node, parent, groups)):
        return keys
    others = [name for name in node.parents if name != parent]
    keys = {"parents": (others if groups is None else list(node.parents)) or None}
    weights = cache(lambda: _weights(model, budget, node, parent))
    for nest in nests_of(model, node):
        axis = nest.parents.index(parent)
        shape = math.prod(map(len, nest.axes[:axis])), size, -1
        values = nest.table.values.reshape(*shape, len(node.states))
        blocks = []
        for own in members:
            rows = values[:, own]
            is_even = (rows == rows[:, :1]).all()  # then no weights are needed
            blocks.append(rows[:, 0] if is_even else _mean(rows, weights(), own, shape))
        new = np.stack(blocks, axis=1)
        keys[nest.key] = _written(typed, nest, axis, groups, members, new, node.states)
    counts = model.training.counts.get(child)
    if counts and type(node.kind) is Tabular and counts.cases.size == values.size:
        keys["counts"] = _summed(counts, values.shape, members, new)
    return keys


def _mean(rows: Array, weights: Array, own: list[int], shape: tuple[int, ...]) -> Array:
    """Average some states' rows. In a case that cannot occur, the states count as overall."""
    weights = weights.reshape(shape)[:, own]
    for fallback in (weights.sum(axis=(0, 2), keepdims=True), 1.0):
        weights = np.where(weights.sum(axis=1, keepdims=True) > 0, weights, fallback)
    return np.asarray((rows * weights[..., None]).sum(axis=1) / weights.sum(axis=1)[..., None])


def _weights(model: Model, budget: Budget, node: Node, parent: str) -> Array:
    """Return the joint distribution of a node's parents, or of as many as bear on one of them."""
    bearing = _bearing(model, node, parent)
    if node.kind.previous or not model.ordered.isdisjoint(model.graph.ancestors(bearing)):
        cause = f"the states of {quote(parent)} have other probabilities at each step"
        raise mistake(f"{cause}, so its rows have no one average: use edit", node=node.name)
    others = set(node.parents) - {parent}
    for name in model.graph.d_connected([parent], others) - others:
        if not model.nodes[name].kind.has_prior:
            cause = f"the states of {quote(parent)} have no probabilities without {quote(name)}"
            raise mistake(f"{cause}, so its rows have no one average: use edit", node=node.name)
    # What is left of decisions and given nodes is conditioned on, so any prior serves for them.
    unset = [n for n, own in model.nodes.items() if not (own.kind.has_prior or own.kind.law)]
    roots = {name: UniformRoot(len(model.nodes[name].states)) for name in unset}
    plain = Model(model.nodes).with_kinds(roots)
    engine = NetworkEngine(plain, budget._replace(accuracy=_ACCURACY, method="auto"))
    joint = engine.posterior([plain.copies[name][0] for name in bearing], Evidence(plain))
    if isinstance(node.kind, NoisyMax) and len(bearing) == 1:
        return joint
    sizes = {name: len(model.nodes[name].states) for name in node.parents}
    spread = joint.reshape([size if name in bearing else 1 for name, size in sizes.items()])
    return np.broadcast_to(spread, list(sizes.values()))


def _bearing(model: Model, node: Node, parent: str) -> list[str]:
    """Return a parent, and the others that tell something of it, in the order of the node's."""
    truncated = [name for name, own in model.nodes.items() if own.limits]
    reached = model.graph.d_connected([parent], set(node.parents) - {parent}, truncated)
    return [name for name in node.parents if name in reached]


def _written(
    typed: Keys,
    nest: Nest,
    axis: int,
    groups: Groups,
    members: list[list[int]],
    values: Array,
    states: Sequence[str],
) -> Any:
    """Return the new nest. Where a group's rows were all typed alike, that row stays as typed."""
    old = nest.axes[axis]
    axes = [*nest.axes[:axis], *([list(groups)] if groups else []), *nest.axes[axis + 1 :]]
    rows = list(spelled_rows(values, states, typed.get(nest.key, typed)))
    if nest.key not in typed:
        return nest_by(rows, axes)
    given, after = rows_of(typed[nest.key], nest.axes), values.shape[2]
    changed = {}
    for place, (i, group, j) in enumerate(np.ndindex(values.shape[:3])):
        first, *rest = (given[(i * len(old) + state) * after + j] for state in members[group])
        if first == "solve" or any(row != first for row in rest):
            changed[place] = rows[place]
    new_names = {old[state]: name for name, own in (groups or {}).items() for state in own}

    def regrouped(level: Any) -> Any:
        if not (groups and isinstance(level, Mapping)):
            return branch(level, old[0])
        return {new_names.get(state, state): part for state, part in level.items()}

    return with_rows(at_depth(typed[nest.key], axis, regrouped), axes, changed)


def _summed(counts: Counts, shape: tuple[int, ...], members: list[list[int]], new: Array) -> Any:
    """Return the counts of the new rows, if the new table is just what they give."""
    if counts.effective_sample_size is not None:
        return None
    cases, prior = (
        np.stack([own.reshape(shape)[:, group].sum(axis=1) for group in members], axis=1)
        for own in (counts.cases, counts.prior)
    )
    summed = Counts(cases.reshape(-1, shape[-1]), prior.reshape(-1, shape[-1]))
    return describe_counts(summed) if Tabular(computed_table(new)).follows_from(summed) else None


def _noisy(work: Reshaping, budget: Budget, node: Node, parent: str, groups: Groups) -> Keys | None:
    """Average one cause of a noisy-MAX. If others bear on it, only a full table can do that."""
    kind, section = node.kind, work.typed(node.name)["noisy_max"]
    assert isinstance(kind, NoisyMax)
    effects, states = (
        kind.causes[node.parents.index(parent)].values,
        work.model.nodes[parent].states,
    )
    typed, rows = section["causes"][parent] or {}, {}
    for name, own in (groups or {"": range(len(states))}).items():
        own = list(own)
        given = [branch(typed, states[state]) for state in own]
        if groups and all(row == given[0] for row in given):
            rows[name] = given[0]
        elif (effects[own] == effects[own[0]]).all():
            rows[name] = effects[own[0]]
        elif _bearing(work.model, node, parent) == [parent]:
            weights = _weights(work.model, budget, node, parent)
            rows[name] = _mean(effects[None, own, None], weights, own, (1, -1, 1)).ravel()
        else:
            return None

    def spelled(row: Any) -> Any:
        return next(spelled_rows(row, node.states, section)) if isinstance(row, np.ndarray) else row

    if groups:
        section["causes"][parent] = {s: spelled(row) for s, row in rows.items() if row is not None}
        return {"noisy_max": section}
    del section["causes"][parent]
    if rows[""][kind.weakest] < 1:  # the cause becomes part of the leak
        joined = replace(kind, causes=(computed_table(rows[""]),)).table(quote(node.name))
        section["leak"] = spelled(joined.values)
    return {"noisy_max": section}
