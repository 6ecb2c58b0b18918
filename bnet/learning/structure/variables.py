"""Turning a frame that has no model into variables: a node for each usable column."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import BnetWarning, DataError, QueryError, TooLarge
from bnet.learning.binning import choose_edges
from bnet.learning.columns import distinct, is_measured, states_of, why_unusable
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.weights import split_weights, weights_label
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.tables import computed_table
from bnet.model.training.recipe import OTHERS, Binning, Recipe
from bnet.spec.structure import Structure
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote


@dataclass(frozen=True)
class Variables:
    """The nodes made from a frame's columns, and its rows encoded as their states."""

    structure: Structure  # with no links
    dataset: Dataset
    skipped: dict[str, str]  # why each other column is left out

    @property
    def names(self) -> list[str]:
        return list(self.structure.model.nodes)

    def find(self, name: str) -> int:
        """Return the number of a column's variable. If it was left out, the error says why."""
        names = self.structure.model.names
        if not names.candidates(name) and (found := Names(list(self.skipped)).candidates(name)):
            reason = list(self.skipped.values())[found[0]]
            raise QueryError(f"the column {quote(name)} cannot be a node: {reason}")
        return names.find(name, "column")

    def linked(self, edges: Iterable[Edge]) -> Structure:
        """Return the structure with these links and uniform tables. Parents keep this order."""
        names, sizes = self.names, self.dataset.sizes
        parents, entries = [list[str]() for _ in names], list(sizes)
        for parent, child in edges:
            parents[child].append(names[parent])
            entries[child] *= sizes[parent]
        if sum(entries) > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the tables would pass the limit of {limits.TABLE_ENTRIES:,} entries: give "
                f"{quote(names[entries.index(max(entries))])} fewer parents"
            )
        model, nodes = self.structure.model, {}
        for node, own, size, count in zip(model.node_of, parents, sizes, entries, strict=True):
            table = computed_table(np.full((count // size, size), 1 / size))
            nodes[node.name] = replace(node, parents=tuple(own), kind=Tabular(table))
        return self.structure._replace(model=replace(model, nodes=nodes))

    def warn_of_skipped(self) -> None:
        for name, reason in self.skipped.items():
            message = f"the column {quote(name)} is left out: {reason}"
            warnings.warn(message, BnetWarning, stacklevel=3)


def read_variables(frame: pd.DataFrame, weights: Any, recipe: Recipe) -> Variables:
    """Give each column its states or bins, or else a reason to leave it out."""
    if frame.shape[1] > limits.LEARNED_COLUMNS:
        raise TooLarge(f"{frame.shape[1]:,} columns pass the limit of {limits.LEARNED_COLUMNS:,}")
    label = weights_label(None, frame.columns, weights)
    frame, weights = split_weights(None, frame, weights)
    if not len(frame) or (len(frame) < 2 and weights.sum() < 2):
        raise QueryError("it takes two rows or more to learn anything")
    columns = _named_columns(frame)
    names, skipped = Names(list(columns)), dict[str, str]()
    target = recipe.target and names.names[names.find(recipe.target, "column")]
    asked = {
        names.names[names.find(name, "column")]: binning
        for name, binning in recipe.bins.items()
        if name != OTHERS
    }
    percentages = set(map(str, frame.attrs.get(frames.PERCENTAGES, ())))
    nodes: dict[str, Any] = {}
    classes = None  # the target's states. It goes first, as they guide the other columns' bins.
    for name in sorted(columns, key=lambda name: name != target):
        column, binning = columns[name], asked.get(name, recipe.bins[OTHERS])
        values = distinct(column)
        if reason := why_unusable(column, values, name in asked, name == target):
            skipped[name] = reason
            continue
        is_binned = name in asked or is_measured(column, values, binning, name == target)
        if is_binned and (edges := _bin_edges(name, column, binning, weights, classes)):
            typed = _edges_as_text(column, edges, str(column.name) in percentages)
            nodes[name] = {"range": {"edges": typed, "outside": "nearest"}}
        else:
            ordered = isinstance(column.dtype, pd.CategoricalDtype)
            nodes[name] = {"states": states_of(name, values, ordered, are_states=True)}
        if name == target:
            classes = _encoded(Structure.from_data({"nodes": nodes}, None).model, columns)[0]
    if not nodes:
        reasons = [f"{quote(name)}: {reason}" for name, reason in skipped.items()]
        raise QueryError(f"no column can be a node ({'; '.join(reasons[:5]) or 'there are none'})")
    structure = Structure.from_data({"nodes": {n: nodes[n] for n in columns if n in nodes}}, None)
    structure = structure._replace(model=structure.model.with_training(weighted_by=label))
    sizes = [len(node.states) for node in structure.model.node_of]
    dataset = Dataset(_encoded(structure.model, columns), sizes, weights)
    return Variables(structure, dataset, skipped)


def _named_columns(frame: pd.DataFrame) -> dict[str, pd.Series[Any]]:
    """Return each column under the name that its node would have."""
    columns = {}
    for position, (label, column) in enumerate(frame.items(), 1):
        if (name := str(label).strip() or f"column {position}") in columns:
            raise QueryError(f"two columns are called {quote(name)}: rename one")
        typed = column.infer_objects() if column.dtype == object else column
        columns[name] = frames.as_printed(typed)
    return columns


def _bin_edges(
    name: str, column: pd.Series[Any], binning: Binning, weights: Array, classes: Array | None
) -> list[float]:
    """Return the edges of a column's bins, or no edges if its values are to be its states."""
    if binning is None:
        return []
    if not pd.api.types.is_any_real_numeric_dtype(column):
        raise DataError(
            f"the column {quote(name)} is given bins, but does not hold numbers alone: mend its "
            "cells or, if they are numbers as text, use pandas.to_numeric"
        )
    values = column.to_numpy(float, na_value=np.nan)
    low, high = (binning[0], binning[-1]) if isinstance(binning, tuple) else (-np.inf, np.inf)
    if (outside := np.isinf(values) | (values < low) | (values > high)).any():
        row = int(outside.argmax())
        past = "is past the ends of its bins: add an edge, such as inf or -inf"
        cause = "is an infinite number" if np.isinf(values[row]) else past
        raise frames.field_error(column.rename(name), row, f"{decimal(values[row])} {cause}")
    if isinstance(binning, tuple):
        return list(binning)
    filled = ~np.isnan(values)
    if not np.ptp(values[filled]):
        return []
    count = None if binning == "auto" else binning
    classes = None if classes is None else classes[filled]
    return choose_edges(values[filled], weights[filled], count, classes)


def _edges_as_text(column: pd.Series[Any], edges: list[float], percent: bool) -> list[str]:
    """Return the edges as a file would have them: with %, if the column was typed so."""
    if not percent:
        return [decimal(edge, 15) for edge in edges]
    if column.max() <= 1 < edges[1]:
        raise DataError(
            f"the column {quote(column.name)} holds percentages, so 50% is 0.5: give the edges of "
            "its bins as such"
        )
    return [decimal(edge * 100, 15) + ("%" if np.isfinite(edge) else "") for edge in edges]


def _encoded(model: Model, columns: dict[str, pd.Series[Any]]) -> Array:
    """Return the state of each variable in each row."""
    codes = [frames.codes(model, v, columns[name]) for v, name in enumerate(model.nodes)]
    return np.array(codes, np.int32)
