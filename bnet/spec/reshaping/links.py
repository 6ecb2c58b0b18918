"""Adding a link that changes no answer yet, and removing one by averaging over the parent."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from bnet.errors import mistake
from bnet.inference import Budget
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.spec.kinds.registry import KINDS
from bnet.spec.nests import at_depth, nests_of, spelled_rows
from bnet.spec.reading.rows import nest_depth
from bnet.spec.reshaping.averaging import averaged
from bnet.spec.reshaping.base import Keys, Reshaping
from bnet.support.text import quote


def link(model: Model, parent: object, child: object) -> Model:
    work = Reshaping(model)
    parent, child = work.find(parent), work.find(child, payoffs=True)
    if parent in _parents(model, child):
        raise mistake(f"{quote(parent)} is linked to it already", node=child)
    if child in model.decisions:
        return work.apply({child: {"knows": [*work.listed(child, "knows"), parent]}})
    keys: Keys = {"parents": [*work.listed(child), parent]}
    if child in model.nodes:
        keys |= {"counts": None, **_with_parent(work, parent, child)}
    return work.apply({child: keys}, keeps="answers")


def _parents(model: Model, name: str) -> tuple[str, ...]:
    if name in model.decisions:
        return model.decisions[name].knows
    if name in model.nodes:
        return model.nodes[name].parents
    return next(each.parents for each in model.utilities if each.name == name)


def _with_parent(work: Reshaping, parent: str, child: str) -> Keys:
    """Return the keys by which a node ignores a parent that is listed after its others."""
    node, new, typed = work.model.nodes[child], work.model.nodes[parent], work.typed(child)
    if "noisy_max" in typed:
        section = typed["noisy_max"] or {}
        causes = {**(section.get("causes") or {}), parent: {}}
        return {"parents": None, "noisy_max": {**section, "causes": causes}}
    keys: Keys = {}
    if "ranked" in typed:  # which has no weight of 0
        (nest,) = nests_of(work.model, node)
        typed["table"] = nest_by(list(spelled_rows(nest.table.values, node.states, "")), nest.axes)
        keys["parents"] = [*node.parents, parent]
    if "table" in typed:

        def repeated(part: Any) -> Any:
            return part if isinstance(part, str) else dict.fromkeys(new.states, part)

        for key in ("first", "table"):
            if key in typed:
                keys[key] = at_depth(typed[key], len(node.parents), repeated)
        if "overall" in typed:  # an edit that gives a table drops it, unless it is given too
            keys["overall"] = typed["overall"]
        return keys
    if (kind := next((key for key in KINDS if key in typed), None)) is None:
        return {"density": "1"}  # a range alone is uniform only if it has no parents
    if not new.bins and not set(work.nested_by(child, kind)).isdisjoint(node.kind.previous):
        cause = f"its {quote(kind)} is nested by the step before, and so needs a level for "
        raise mistake(f"{cause}{quote(parent)}: use edit", node=child)
    return {}


def unlink(model: Model, budget: Budget, parent: object, child: object) -> Model:
    work = Reshaping(model)
    parent, child = work.find(parent), work.find(child, payoffs=True)
    if parent not in _parents(model, child):
        is_earlier = child in model.nodes and parent in model.nodes[child].kind.previous
        hint = ", but in the step before: use edit" if is_earlier else ""
        raise mistake(f"{quote(parent)} is not one of its parents{hint}", node=child)
    key = "knows" if child in model.decisions else "parents"
    rest = {key: [name for name in work.listed(child, key) if name != parent] or None}
    if child in model.decisions:
        return work.apply({child: rest})
    if child not in model.nodes:
        changed = None
        if parent not in work.listed(child)[: nest_depth(work.typed(child)["utility"])]:
            changed = work.apply({child: rest}, keeps="answers")
        if changed is None or parent in _parents(changed, child):
            raise mistake(f"the payoff {quote(child)} depends on {quote(parent)}: use edit")
        return changed
    if is_unread(work, parent, child):
        return work.apply({child: {**rest, "counts": None}}, keeps="answers")
    keys = averaged(work, budget, child, parent, None)
    return work.apply({child: keys}, "joint" if _has_no_effect(model, parent, child) else "nothing")


def _has_no_effect(model: Model, parent: str, child: str) -> bool:
    """Whether a node's rows are the same for all of a parent's states, as they are after `link`."""
    node = model.nodes[child]
    place = node.parents.index(parent)
    if isinstance(node.kind, NoisyMax):
        return not np.ptp(node.kind.causes[place].values, axis=0).any()
    sizes = [len(model.nodes[name].states) for name in node.parents[: place + 1]]
    shape = math.prod(sizes[:-1]), sizes[-1], -1
    return not any(
        np.ptp(n.table.values.reshape(shape), axis=1).any() for n in nests_of(model, node)
    )


def is_unread(work: Reshaping, parent: str, child: str) -> bool:
    """Whether a node is written in expressions that neither name a parent nor nest by it."""
    typed = work.typed(child)
    keys = [key for key, kind in KINDS.items() if key in typed and kind.leaf_depth is not None]
    if not keys or parent in work.model.source.mentions.get(child, ()):
        return False
    return not any(parent in work.nested_by(child, key) for key in {*keys, "first"} & typed.keys())
