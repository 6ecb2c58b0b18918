"""Comparing two tables of numbers by their labels, and not by the order of their rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.model.tables import combination
from bnet.support.arrays import Array

_SAME = 1e-9  # the relative difference between two numbers that rounding alone may explain

States = Mapping[str, Sequence[str]]  # of each of some parents


class Difference(NamedTuple):
    """One thing that differs. `old` or `new` is None where a model lacks it."""

    node: str | None  # None for a param
    what: str
    old: Any
    new: Any

    @property
    def size(self) -> float:
        """What ranks it. Past 1 a change is relative, and one of shape comes before any number."""
        if not (isinstance(self.old, float) and isinstance(self.new, float)):
            return math.inf
        return abs(self.new - self.old) / max(1, abs(self.old), abs(self.new))


def of_sets(node: str, what: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Difference]:
    was, now = set(old), set(new)
    yield from (Difference(node, what, each, None) for each in old if each not in now)
    yield from (Difference(node, what, None, each) for each in new if each not in was)


class Labelled(NamedTuple):
    """Numbers with a row for each combination of some parents' states, the last parent fastest."""

    parents: States
    columns: Sequence[str]
    values: Array

    def aligned(self, parents: States, columns: Sequence[str]) -> Array:
        """Return some rows and columns. It is the same for all the states of a parent it lacks."""
        rows, strides, stride = np.zeros(1, np.intp), {}, 1
        for name in reversed(list(self.parents)):
            strides[name], stride = stride, stride * len(self.parents[name])
        for name, states in parents.items():
            places = {
                state: i * strides[name] for i, state in enumerate(self.parents.get(name, ()))
            }
            rows = np.add.outer(rows, np.array([places.get(s, 0) for s in states], np.intp)).ravel()
        places = {column: place for place, column in enumerate(self.columns)}
        return self.values[rows][:, [places[column] for column in columns]].astype(float)


def of_entries(
    node: str, old: Labelled, new: Labelled, form: str = "P({})"
) -> Iterator[Difference]:
    """Yield the entries that both tables have, and that differ. `form` makes a label of a case."""
    if old[:2] == new[:2] and np.array_equal(old.values, new.values):
        return
    parents = {**old.parents, **new.parents}
    for name in old.parents.keys() & new.parents.keys():
        parents[name] = list(filter(set(old.parents[name]).__contains__, new.parents[name]))
    columns = list(filter(set(old.columns).__contains__, new.columns))
    was, now = old.aligned(parents, columns), new.aligned(parents, columns)
    sizes = [len(states) for states in parents.values()]
    for row, column in np.argwhere(
        abs(now - was) > _SAME * np.maximum(abs(was), abs(now))
    ).tolist():
        case = zip(parents.items(), combination(row, sizes), strict=True)
        given = ", ".join(f"{name}={states[state]}" for (name, states), state in case)
        label = form.format(" | ".join(filter(None, [columns[column], given])))
        yield Difference(node, label, was.item(row, column), now.item(row, column))
