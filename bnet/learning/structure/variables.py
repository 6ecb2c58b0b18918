"""Turning a frame that has no model into variables: a node for each usable column."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import BnetWarning, DataError, QueryError, TooLarge
from bnet.expressions.terms import ONE, ZERO
from bnet.learning.binning import IN_PERCENT, choose_edges, range_of
from bnet.learning.columns import (
    distinct,
    is_measured,
    is_plainly_measured,
    states_of,
    why_unusable,
)
from bnet.learning.parameters.regressions import nested_by
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.gaussians import DISTRIBUTIONS, settle_binnings
from bnet.learning.weights import split_weights, weights_label
from bnet.model.domains.bins import Bins
from bnet.model.kinds.base import Kind
from bnet.model.kinds.distribution import Distribution
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.model.training.recipe import OTHERS, Binning, Recipe
from bnet.spec.python_data import from_data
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
        """Return the structure with these links, and nothing fitted. Parents keep this order."""
        names, sizes = self.names, self.dataset.sizes
        parents, entries = [list[int]() for _ in names], list(sizes)
        for parent, child in edges:
            parents[child].append(parent)
            entries[child] *= sizes[parent]
        if sum(entries) > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the tables would pass the limit of {limits.TABLE_ENTRIES:,} entries: give "
                f"{quote(names[entries.index(max(entries))])} fewer parents"
            )
        model, nodes = self.structure.model, {}
        for node, own, size, count in zip(model.node_of, parents, sizes, entries, strict=True):
            if law := node.kind.law:
                tables = {i: sizes[v] for i, v in enumerate(own) if v not in self.dataset.numbers}
                kind: Kind = nested_by(law, tables)
            else:
                kind = Tabular(computed_table(np.full((count // size, size), 1 / size)))
            nodes[node.name] = replace(node, parents=tuple(names[v] for v in own), kind=kind)
        return self.structure._replace(model=replace(model, nodes=nodes))

    def warn_of_skipped(self) -> None:
        for name, reason in self.skipped.items():
            message = f"the column {quote(name)} is left out: {reason}"
            warnings.warn(message, BnetWarning, stacklevel=3)


def read_variables(frame: pd.DataFrame, weights: Any, recipe: Recipe) -> Variables:
    """Give each column its states, bins or distribution, or else a reason to leave it out."""
    if frame.shape[1] > limits.LEARNED_COLUMNS:
        raise TooLarge(f"{frame.shape[1]:,} columns pass the limit of {limits.LEARNED_COLUMNS:,}")
    label = weights_label(None, frame.columns, weights)
    frame, weights = split_weights(None, frame, weights)
    if not len(frame) or (len(frame) < 2 and weights.sum() < 2):
        raise QueryError("it takes two rows or more to learn anything")
    columns = _named_columns(frame)
    names, skipped = Names(list(columns)), dict[str, str]()
    recipe = recipe.renamed(lambda name: names.names[names.find(name, "column")])
    values, binnings = {}, dict[str, Binning]()  # of the columns that can be nodes
    for name, column in columns.items():
        is_named, is_target = name in recipe.bins and name != OTHERS, name == recipe.target
        binning = recipe.bins.get(name, recipe.bins[OTHERS])
        if isinstance(binning, str) and is_plainly_measured(column):
            binnings[name] = binning
        elif reason := why_unusable(column, own := distinct(column), is_named, is_target):
            skipped[name] = reason
        elif is_named or is_measured(column, own, binning, is_target):
            binnings[name] = binning
        else:
            binnings[name], values[name] = None, own
    if not binnings:
        reasons = [f"{quote(name)}: {reason}" for name, reason in skipped.items()]
        raise QueryError(f"no column can be a node ({'; '.join(reasons[:5]) or 'there are none'})")
    numbers = {name: _numbers(name, columns[name], how) for name, how in binnings.items() if how}
    binnings = settle_binnings(binnings, columns, numbers, weights, recipe)
    percentages = set(map(str, frame.attrs.get(frames.PERCENTAGES, ())))

    def definition(name: str, binning: Binning, classes: Array | None = None) -> dict[str, Any]:
        column, percent = columns[name], str(columns[name].name) in percentages
        if binning in DISTRIBUTIONS:
            return {"distribution": binning} | ({"range": IN_PERCENT} if percent else {})
        if binning and (edges := _bin_edges(numbers[name], binning, weights, classes)):
            return {"range": range_of(column, edges, percent, numbers[name], weights)}
        ordered = isinstance(column.dtype, pd.CategoricalDtype)
        own = values.get(name) or distinct(column)  # the latter for a measurement that is constant
        return {"states": states_of(name, own, ordered, are_states=True)}

    classes = None  # the target's states, or bins, which guide the other columns' bins
    if (target := recipe.target) in binnings and target:
        cut = definition(target, "cut" if binnings[target] in DISTRIBUTIONS else binnings[target])
        classes = _encoded(Structure.from_data({"nodes": {target: cut}}, None).model, columns)[0]
    nodes = {n: definition(n, how, None if n == target else classes) for n, how in binnings.items()}
    laws = {name: str(how) for name, how in binnings.items() if how in DISTRIBUTIONS}
    structure = _structure(nodes, laws)
    structure = structure._replace(model=structure.model.with_training(weighted_by=label))
    dataset = Dataset(
        _encoded(structure.model, columns),
        [len(node.states) for node in structure.model.node_of],
        weights,
        numbers={v: numbers[name] for v, name in enumerate(nodes) if name in laws},
        lognormal={v for v, name in enumerate(nodes) if laws.get(name) == "lognormal"},
    )
    return Variables(structure, dataset, skipped)


def _structure(definitions: dict[str, Any], laws: dict[str, str]) -> Structure:
    """Return the structure of these nodes. Each law is a standard one, with a single bin.

    Reading the laws from their definitions would take about as long as the search does.
    """
    tables = {name: own for name, own in definitions.items() if name not in laws}
    if not laws:
        return Structure.from_data({"nodes": tables}, None)
    nodes = {**Structure.from_data({"nodes": tables}, None).model.nodes} if tables else {}
    bins = Bins([-math.inf, math.inf], confined=False)
    for name, family in laws.items():
        law = Distribution((ONE, ZERO, ONE), (family,))
        nodes[name] = Node(name, tuple(bins.names), (), law, bins=bins)
    model = Model({name: nodes[name] for name in definitions})
    spec = replace(from_data({"nodes": definitions}), to_fit=True)
    return Structure(model.with_source(spec=spec), frozenset(nodes))


def _named_columns(frame: pd.DataFrame) -> dict[str, pd.Series[Any]]:
    """Return each column under the name that its node would have."""
    columns = {}
    for position, (label, column) in enumerate(frame.items(), 1):
        if (name := str(label).strip() or f"column {position}") in columns:
            raise QueryError(f"two columns are called {quote(name)}: rename one")
        typed = column.infer_objects() if column.dtype == object else column
        columns[name] = frames.as_printed(typed)
    return columns


def _numbers(name: str, column: pd.Series[Any], binning: Binning) -> Array:
    """Return a column's numbers, with NaN for a blank, if its binning can take them all."""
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
    if binning == "lognormal" and (values <= 0).any():
        row = int((values <= 0).argmax())
        cause = f"{decimal(values[row])} is not above 0, as a lognormal must be"
        raise frames.field_error(column.rename(name), row, cause)
    return values


def _bin_edges(
    values: Array, binning: Binning, weights: Array, classes: Array | None
) -> list[float]:
    """Return the edges of a column's bins, or no edges if its values are to be its states."""
    if isinstance(binning, tuple):
        return list(binning)
    filled = ~np.isnan(values)
    if not np.ptp(values[filled]):
        return []
    count = binning if isinstance(binning, int) else None
    classes = None if classes is None else classes[filled]
    return choose_edges(values[filled], weights[filled], count, classes)


def _encoded(model: Model, columns: dict[str, pd.Series[Any]]) -> Array:
    """Return the state of each variable in each row."""
    codes = [frames.codes(model, v, columns[name]) for v, name in enumerate(model.nodes)]
    return np.array(codes, np.int32)
