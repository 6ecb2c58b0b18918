"""Putting names on the engine's arrays, as pandas objects."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.model.domains.shape import Summary
from bnet.model.evidence.lookup import find_variable, steps_of
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import quote

_TEXT = pd.Index([""]).dtype  # which depends on the version of pandas


@lru_cache(256)
def states_index(states: tuple[str, ...]) -> pd.Index[str]:
    """Many variables have the same states, as do all the networks that differ in a param."""
    return pd.Index(states, dtype=_TEXT)


class Labels:
    def __init__(self, model: Model) -> None:
        self.model = model
        # Making an Index takes longer than a query, so each is made once and handed out as views.
        self._indexes: dict[int, pd.Index[str]] = {}

    @cached_property
    def starts(self) -> list[int]:
        """Where each variable's states begin, when they all lie end to end."""
        return list(accumulate([len(node.states) for node in self.model.owners], initial=0))

    def index(self, variable: int) -> pd.Index[str]:
        if variable not in self._indexes:
            states, name = self.model.owners[variable].states, self.model.variables[variable]
            index = states_index(states).view()
            index.name = name
            self._indexes[variable] = index  # only now, as another thread may take it at once
        return self._indexes[variable].view()

    def product(self, variables: Sequence[int]) -> pd.Index[Any]:
        """Every combination of the variables' states, with the last one's fastest."""
        if len(variables) == 1:
            return self.index(variables[0])
        levels: list[Any] = [self.index(variable) for variable in variables]
        rows = math.prod(map(len, levels))
        # Not from_product, which would sort the states of each level.
        strides = (rows // size for size in accumulate(map(len, levels), operator.mul))
        codes = [
            np.arange(rows) // stride % len(level)
            for level, stride in zip(levels, strides, strict=True)
        ]
        return pd.MultiIndex(levels, codes, names=[level.name for level in levels])

    def series(self, variable: int, values: Array) -> pd.Series[Any]:
        return pd.Series(
            values, self.index(variable), name=self.model.variables[variable], copy=False
        )

    def posterior(
        self, variables: Sequence[int], values: Array, errors: Array | None
    ) -> pd.Series[Any]:
        if len(variables) == 1:
            result = self.series(variables[0], values)
        else:
            result = pd.Series(values, self.product(variables), name="probability", copy=False)
        if errors is not None:
            result.attrs["error"] = float(errors.max())
        return result

    def rows(self, values: Array, index: pd.Index[Any], variable: int) -> pd.DataFrame:
        return pd.DataFrame(values, index, self.index(variable), copy=False)

    def cases(self, codes: Mapping[int, Array]) -> pd.DataFrame:
        kinds = {name: _categories(node) for name, node in self.model.nodes.items()}
        columns = zip(self.model.listed, self.model.variables, self.model.owners, strict=False)
        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(codes[v], dtype=kinds[node.name])
                for v, name, node in columns
            }
        )

    def steps(self, codes: Mapping[int, Array], sequence: str) -> pd.DataFrame:
        """The same cases with a row for each step, and a column that numbers them from 1."""
        model, steps, count = self.model, steps_of(self.model), len(codes[0])
        if sequence in model.nodes:
            raise QueryError(
                f"{quote(sequence)} is a node: give the sequences' column another name"
            )
        columns: dict[str, Any] = {sequence: np.arange(1, count + 1).repeat(steps)}
        for name, node in model.nodes.items():
            if (span := model.copies[name])[0] in model.listed:
                own = np.stack([codes[variable] for variable in span], axis=1)
                flat = np.broadcast_to(own, (count, steps)).ravel()
                columns[name] = pd.Categorical.from_codes(flat, dtype=_categories(node))
        return pd.DataFrame(columns)

    def estimate(
        self, variable: int, values: Array, errors: Array, effective: float
    ) -> pd.DataFrame:
        table = pd.DataFrame(
            {"probability": values, "standard_error": errors}, self.index(variable)
        )
        table.attrs["effective_samples"] = effective
        return table

    def marginals(self, values: Array) -> Marginals:
        return Marginals(self, values)

    def table(self, variable: int, table: Table) -> pd.DataFrame:
        parents = self.model.parents[variable]
        index = self.product(parents) if parents else None
        return pd.DataFrame(table.values, index, self.index(variable), copy=True)


def _categories(node: Node) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(node.states), ordered=bool(node.bins))


def wants_summaries(node: Node) -> bool:
    """Whether it has too many bins to follow each through a trace or a sweep."""
    return node.bins is not None and not node.bins.named and len(node.states) > 8


def summaries(frame: pd.DataFrame) -> pd.DataFrame | None:
    """The mean and interval of each row's posterior, if the frame has them."""
    if "summaries" not in frame.attrs:
        return None
    rows = [frame.attrs["summaries"][label] or [np.nan] * 5 for label in frame.index]
    return pd.DataFrame(rows, frame.index, list(Summary._fields))


class Marginals(Mapping[str, "pd.Series[Any]"]):
    """Every variable's posterior. A Series is made when it is read, as that is the dearer part."""

    def __init__(self, labels: Labels, values: Array) -> None:
        self._labels, self._values = labels, values

    def __getitem__(self, name: str) -> pd.Series[Any]:
        try:
            variable = find_variable(self._labels.model, name)
        except QueryError as error:
            raise UnknownVariable(*error.args) from None
        if variable not in self._labels.model.listed:
            raise UnknownVariable(f"{quote(name)} is a decision: ask for it with query or decide")
        start, end = self._labels.starts[variable : variable + 2]
        return self._labels.series(variable, self._values[start:end].copy())

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each variable's probability of each state, with no Series made."""
        model, values = self._labels.model, iter(self._values.tolist())
        return {
            name: dict(zip(node.states, values, strict=False))
            for name, node in zip(self, model.owners, strict=False)
        }

    def __iter__(self) -> Iterator[str]:
        return islice(self._labels.model.variables, len(self))

    def __len__(self) -> int:
        return len(self._labels.model.listed)

    def __repr__(self) -> str:
        shown = list(islice(self, 60))
        lines = [f"{name}: {self[name].to_dict()}" for name in shown]
        return "\n".join(lines + ["…"] * (len(self) > len(shown)))


class UnknownVariable(QueryError, KeyError):
    """A mapping must raise KeyError, for `in` and `get` to work."""

    __str__ = QueryError.__str__
