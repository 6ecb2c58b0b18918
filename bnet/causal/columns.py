"""A frame's columns as the variables of a graph: states where they are few, or else numbers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.causal.graph import CausalGraph
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK
from bnet.learning.columns import distinct, is_measured, is_plainly_measured, states_of
from bnet.learning.structure_argument import columns_of_nodes
from bnet.learning.weights import case_by_case, split_weights, weights_column
from bnet.model.names import Names
from bnet.support import limits, numerals
from bnet.support.arrays import Array
from bnet.support.data_frames import Frame
from bnet.support.text import counted, printable, quote, shorten

_MOST_TABULATED = 5000  # rows, in a frame that is searched for being a table of counts
_FIRST = 3  # rows, which spare reading the rest of a column of words as numbers
_ROOM = 4  # combinations for each row, past which only those that occur are numbered


class Column(NamedTuple):
    """One variable's value in each row. It has states, numbers, or both, as 0 and 1 are."""

    name: str
    states: Sequence[str]  # empty for a measurement
    codes: Array  # each row's state, which is 0 for a measurement, or else BLANK
    numbers: Array | None

    def take(self, rows: Array) -> Column:
        numbers = None if self.numbers is None else self.numbers[rows]
        return self._replace(codes=self.codes[rows], numbers=numbers)

    def describe(self, row: int) -> str:
        """Return one row's state, such as "Age=old"."""
        return printable(shorten(f"{self.name}={self.states[self.codes[row]]}"))


class Data:
    """The rows of a frame, one for each case. A variable with no column becomes latent."""

    def __init__(
        self, graph: CausalGraph, data: Frame, weights: Any, ignore: frames.Columns
    ) -> None:
        self.graph, model = graph, graph.structure.model
        frame = frames.without(frames.checked(data), ignore)
        if weights_column(model, frame.columns, weights) is not None or weights is not None:
            frame, counts = case_by_case(*split_weights(model, frame, weights))
            if (counts != 1).any():
                raise DataError(
                    "the weights must be whole numbers of cases, whose rows would have at most "
                    f"{limits.TABLE_ENTRIES:,} fields"
                )
        if not len(frame):
            raise DataError("the data has no rows")
        unused = [own for own in frame.columns if graph.latent & {*model.names.candidates(own)}]
        self.frame, hidden = frames.without(frame, unused), graph.named(graph.latent)
        self._places = columns_of_nodes(model, list(self.frame.columns), None, hidden)
        graph.latent |= set(range(len(graph.names))) - self._places.keys()
        self.column = cache(self._read)
        if weights is None:
            self._check_not_counts()

    def _check_not_counts(self) -> None:
        """Refuse a table that lists each combination once, beside a column that may count them."""
        frame, places = self.frame, list(self._places.values())
        if len(frame) > _MOST_TABULATED or len(places) == frame.shape[1]:
            return
        used = frame.iloc[:, places].astype(str)
        if used.duplicated().any() or math.prod(used.nunique().tolist()) > 2 * len(frame):
            return
        for place, (label, column) in enumerate(frame.items()):
            if place not in places and (pd.to_numeric(column, errors="coerce") % 1 == 0).all():
                raise DataError(
                    f"each combination has one row, so {quote(label)} looks like its number of "
                    "cases: give it as the weights (weights=, or --weights), or ignore it"
                )

    def with_blanks(self, variables: Iterable[int]) -> list[int]:
        """Return those of some variables that have a column, and a blank in it."""
        measured = (v for v in variables if v in self._places)
        return [v for v in measured if self.frame.iloc[:, self._places[v]].hasnans]

    def _read(self, variable: int) -> Column:
        node = self.graph.structure.model.node_of[variable]
        name = self.graph.names[variable]
        given = frames.as_printed(self.frame.iloc[:, self._places[variable]].infer_objects())
        has_states = bool(node.states) and not node.bins
        given = given if has_states else _as_numbers_if_spelled(given)
        if not has_states and _is_measurement(given):
            numbers = given.to_numpy(float, na_value=np.nan)
            if len(endless := np.flatnonzero(np.isinf(numbers))):
                raise frames.field_error(given, endless[0], "the number is not finite")
            return Column(name, (), np.where(np.isnan(numbers), BLANK, 0), numbers)
        if isinstance(categories := given.array, pd.Categorical):
            is_used = np.bincount(
                categories.codes + np.intp(1), minlength=len(categories.categories) + 1
            )[1:]
            used = categories if is_used.all() else categories.remove_unused_categories()
            which, values = used.codes, used.categories
        else:
            which, values = pd.factorize(given)
        states = node.states if has_states else states_of(name, values.tolist(), False)
        names, lookup = Names(states), []
        for code, value in enumerate(values.tolist()):
            try:
                is_blank = not str(value).strip()
                lookup.append(BLANK if is_blank else names.find(value, "state", name))
            except QueryError as error:
                raise frames.field_error(given, int((which == code).argmax()), error) from None
        codes = np.array([*lookup, BLANK]).take(which)  # a missing value's -1 picks the BLANK
        spelled = list(map(numerals.plain, states))
        by_state = None if None in spelled else np.array([*spelled, np.nan], float)[codes]
        return Column(name, states, codes, by_state)

    def complete(self, variables: Sequence[int], may_drop: bool) -> list[Column]:
        """Return some columns, without the rows that have a blank in any of them."""
        columns = [self.column(variable) for variable in variables]
        if all(column.codes.min() != BLANK for column in columns):
            return columns
        is_blank = np.array([column.codes == BLANK for column in columns])
        kept = np.flatnonzero(~is_blank.any(axis=0))
        if may_drop and len(kept):
            return [column.take(kept) for column in columns]
        counts = zip(columns, is_blank.sum(axis=1).tolist(), strict=True)
        where = ", ".join(f"{quote(c.name)} has {counted(n, 'blank')}" for c, n in counts if n)
        first = frames.quote_row(self.frame.index[int(is_blank.any(axis=0).argmax())])
        raise DataError(
            f"{where}, first in row {first}. Leaving such rows out is right only if they are like "
            'the others. If so, say blanks="drop", or --blanks drop.'
        )


def _as_numbers_if_spelled(column: pd.Series[Any]) -> pd.Series[Any]:
    """Return times as seconds, and text as numbers if it spells nothing else."""
    if column.dtype.kind in "mM":
        return pd.Series((column - column.min()) / pd.Timedelta(seconds=1))
    is_text = column.dtype == object or isinstance(column.dtype, pd.StringDtype)
    if is_text and all(
        isinstance(each, str) and numerals.plain(each) is not None
        for each in column.head(_FIRST).dropna()
    ):
        with suppress(ValueError, TypeError):
            return pd.to_numeric(column)
    return column


def _is_measurement(column: pd.Series[Any]) -> bool:
    if not pd.api.types.is_any_real_numeric_dtype(column):
        return False
    return is_plainly_measured(column) or is_measured(column, distinct(column), "auto", False)


def strata(columns: Collection[Column], length: int) -> tuple[Array, int]:
    """Number the combinations of some columns' states. Return each row's, and their count."""
    index, size = np.zeros(length, np.intp), 1
    for column in columns:
        index *= len(column.states)
        index += column.codes
        size *= len(column.states)
        if size > _ROOM * length:
            index, found = pd.factorize(index)
            size = len(found)
    occurs = np.bincount(index, minlength=size) > 0
    return index if occurs.all() else (occurs.cumsum() - 1).take(index), int(occurs.sum())
