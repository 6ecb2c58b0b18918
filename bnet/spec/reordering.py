"""Keeping the meaning of a definition when an edit puts its parents or states in another order.

Tables are nested in the order of `parents`, and lists and counts follow the order of `states`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bnet.errors import mistake
from bnet.model.kinds.table import nest_by
from bnet.model.model import Model
from bnet.model.training.counts import Counts
from bnet.spec.kinds.registry import KINDS, kind_keys
from bnet.spec.nests import branch
from bnet.spec.reading.rows import nest_depth
from bnet.support.arguments import is_several
from bnet.support.text import quote


def in_new_order(
    model: Model, name: str, old: Mapping[str, Any], keys: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the keys that an edit leaves, rewritten so that they mean what they meant before it.

    Where that cannot be done, it raises a ModelError that asks for the key to be given again.
    """
    kept = {key: part for key, part in old.items() if key not in keys}
    if name in model.nodes and has_moved(states := model.nodes[name].states, keys.get("states")):
        ordered = ["range", *kind_keys(lambda kind: kind.ordered_states)]
        lists = ["first", "overall", "state_labels", *kind_keys(lambda kind: kind.lists_by_state)]
        new = _names(keys["states"])
        for key, part in kept.items():
            if key in ordered or (key in lists and set(new) != set(states) and _has_list(part)):
                raise _unclear(key, "states", name)
        kept |= {key: relisted(kept[key], states, new) for key in kept.keys() & lists}
    moved = [key for key in ("parents", "previous") if has_moved(old.get(key), keys.get(key))]
    if not moved:
        return kept
    # A decision's own payoffs have one more level than its parents make, for its options.
    leaf_depths = {key: kind.leaf_depth for key, kind in KINDS.items()}
    leaf_depths["utility"] = 1 if name in model.decisions else 0
    is_quantity = name in model.nodes and model.nodes[name].kind.law
    leaf_depths["first"] = 0 if is_quantity else None
    for key, part in kept.items():
        if (depth := leaf_depths.get(key)) is not None and nest_depth(part) > depth:
            raise _unclear(key, moved[0], name)
    tables = dict.fromkeys(kind_keys(lambda kind: kind.tabular), ("parents", "previous"))
    for key, nested_by in {"first": ("parents",), **tables}.items():
        if key in kept and not is_quantity and set(moved).intersection(nested_by):
            before, after = (
                [(each, parent) for each in nested_by for parent in _names(given.get(each))]
                for given in (old, {**old, **keys})
            )
            if sorted(before) != sorted(after):
                raise _unclear(key, moved[0], name)
            kept[key] = _nested_again(model, kept[key], before, after)
    return kept


def has_moved(old: Any, new: Any) -> bool:
    """Whether a name that is in both lists has changed its place. Renaming is not moving."""
    places = {name: place for place, name in enumerate(_names(old))}
    return any(places.get(name, place) != place for place, name in enumerate(_names(new)))


def relisted(part: Any, old: Sequence[str], new: Sequence[str]) -> Any:
    """Return a part with each list that follows the old states put in the order of the new ones."""
    if isinstance(part, Mapping):
        return {key: relisted(each, old, new) for key, each in part.items()}
    follows = isinstance(part, list) and len(part) == len(old) == len(new)
    return [part[place] for place in _places(old, new)] if follows else part


def _has_list(part: Any) -> bool:
    return any(map(_has_list, part.values())) if isinstance(part, Mapping) else is_several(part)


def moved_counts(before: Model, after: Model, names: Iterable[str]) -> dict[str, Counts]:
    """Return those nodes' counts whose rows or columns the edit has moved, in their new order."""
    found = {}
    for name in before.training.counts.keys() & names & after.training.counts.keys():
        rows = _places(_rows(before, name), _rows(after, name))
        columns = _places(before.nodes[name].states, after.nodes[name].states)
        counts = after.training.counts[name]
        same = rows == sorted(rows) and columns == sorted(columns)
        if not same and counts.cases.shape == (len(rows), len(columns)):
            entries, sizes = np.ix_(rows, columns), counts.effective_sample_size
            found[name] = counts._replace(
                cases=counts.cases[entries],
                prior=counts.prior[entries],
                effective_sample_size=None if sizes is None else sizes[rows],
                recent=None if counts.recent is None else counts.recent[entries],
            )
    return found


def _rows(model: Model, name: str) -> list[frozenset[str]]:
    """Return the parents' states in each row of a node's counts, as a set of labels."""
    return [frozenset(label.split(", ")) for label in model.count_labels(name)]


def _places(old: Sequence[object], new: Sequence[object]) -> list[int]:
    """Return where each new item was. If any has been renamed, they all stay where they are."""
    places = {item: place for place, item in enumerate(old)}
    return [places[item] for item in new] if places.keys() == set(new) else list(range(len(new)))


def _nested_again(
    model: Model, nest: Any, before: list[tuple[str, str]], after: list[tuple[str, str]]
) -> Any:
    """Return a table nested in another order. Each level is a key and a parent that it lists."""
    axes = [model.nodes[parent].states for _, parent in after]
    rows, order = [], list(map(after.index, before))
    for states in itertools.product(*axes):
        row = nest
        for state in (states[place] for place in order):
            row = branch(row, state)
        rows.append(row)
    return nest_by(rows, axes)


def _names(given: Any) -> list[str]:
    if is_several(given):
        return list(map(str, given))
    return [str(given)] if given else []


def _unclear(key: str, moved: str, name: str) -> Exception:
    cause = f"its {quote(key)} goes by the order of its {quote(moved)}, which this edit changes"
    return mistake(f"{cause}: give {quote(key)} again, in the same edit", node=name)
