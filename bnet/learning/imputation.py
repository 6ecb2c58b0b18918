"""Filling the blanks of a frame from a network, in each column's own spelling and type."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet import methods
from bnet.cases import frames
from bnet.errors import QueryError
from bnet.inference import BLANK, Backend
from bnet.model.draws import within_bins
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.out_of_range import warn_beyond
from bnet.model.labels import in_domain
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.network import Network
from bnet.support import arguments
from bnet.support.arrays import Array, Generator
from bnet.support.data_frames import Frame
from bnet.support.text import quote


def impute(
    net: Network,
    frame: Frame,
    *,
    seed: arguments.Seed = None,
    errors: frames.Errors = "raise",
    unknown: frames.Unknown = "raise",
    ignore: frames.Columns = (),
) -> pd.DataFrame:
    """Return a copy of a frame with its blanks filled, each from the rest of its row.

    A number is filled by its mean, rounded if it must be whole, and a state by the likeliest. Those
    are the best guesses one by one, but they vary less than real values do, and together may be
    unlikely. With a `seed`, a row's blanks are drawn together from their posterior instead.

    Parameters
    ----------
    net : Network
        The network that relates the columns.
    frame : DataFrame of pandas, polars or Arrow
        The cases. Each column that is named after a variable is used and filled.
    seed : int or numpy.random.Generator, optional
        Asks for random draws, and is their source.
    errors : {"raise", "coerce"}, default "raise"
        With "coerce", a row with an unknown value or impossible evidence keeps its blanks.
    unknown : {"raise", "blank"}, default "raise"
        With "blank", a value that its variable lacks is kept, and is not used as evidence.
    ignore : label or list of labels, optional
        Columns to leave as they are, and not to use.

    Returns
    -------
    pandas.DataFrame
        The same rows, columns and given values. A column keeps its type if that holds the new ones.

    Raises
    ------
    QueryError
        If a value is unknown, or the columns cannot be used, as in `Network.predict`.
    ImpossibleEvidence
        If a row that has a blank has probability 0. The message names the row.
    TooLarge
        If the answer cannot be found within the network's limits.

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"smoke": [True, None], "bronc": [None, "no"]})
    >>> bnet.impute(bnet.example("asia"), cases).to_dict("list")
    {'smoke': [True, False], 'bronc': ['yes', 'no']}
    """
    if not isinstance(net, Network):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    model, frame = net.model, frames.checked(frame)
    ignored = frames.find_columns(frame.columns, ignore)
    columns = frames.match_columns(model, frame.columns, ignore=ignored)
    rng = None if seed is None else arguments.generator(seed)
    filled = [column for _, column in frame.items()]
    found, _, method = fillings(net, frame, columns, rng, errors, unknown)
    for position, filling in found.items():
        column = filling.into(filled[position])
        filled[position] = column.infer_objects() if len(filling.rows) == len(frame) else column
    result = pd.DataFrame(dict(enumerate(filled)), frame.index).set_axis(frame.columns, axis=1)
    result.attrs = frame.attrs
    warn_beyond(model, frames.count_beyond_range(model, columns, frame))
    return methods.record(result, method)


class Filling(NamedTuple):
    """What to put in the blanks of one column."""

    rows: Array  # their positions
    values: Array

    def into(self, column: pd.Series[Any]) -> pd.Series[Any]:
        """Return a copy of a column with the values in it, of the same type if that holds them."""
        fields: Any = column.array.copy()
        if isinstance(fields, pd.Categorical):
            new = pd.Index(pd.unique(self.values))
            fields = fields.add_categories(new[~new.isin(fields.categories)])
        rounds = fields.dtype.kind in "iu" and self.values.dtype.kind == "f"
        values = self.values.round() if rounds else self.values
        try:
            fields[self.rows] = pd.array(values, fields.dtype)
        except (TypeError, ValueError, NotImplementedError):
            fields = column.to_numpy(object, copy=True, na_value=np.nan)
            fields[self.rows] = self.values
            return pd.Series(fields, column.index).infer_objects()
        return pd.Series(fields, column.index, fields.dtype, copy=False)


def fillings(
    net: Network,
    frame: pd.DataFrame,
    columns: dict[int, int],
    rng: Generator | None,
    errors: frames.Errors,
    unknown: frames.Unknown,
) -> tuple[dict[int, Filling], int, str]:
    """Return a filling for each column that needs one, how many rows failed, and the method."""
    model, engine, nothing = net.model, net.engine, Evidence(net.model)
    every, bad = frames.encode_or_advise(model, frame, columns, frames.is_lenient(errors, unknown))
    has_blank = np.any([codes == BLANK for codes in every.codes.values()], axis=0)
    rows = np.flatnonzero(has_blank & ~(bad & (unknown == "raise")))
    possible = engine.score(None, every.take(rows), nothing)[:, 0] > -np.inf
    if errors == "raise" and not possible.all():
        row = int(rows[possible.argmin()])
        raise frames.impossible_row(engine, nothing, every, row, frame.index[row])
    cases = every.take(rows := rows[possible])
    fields = {v: frame.iloc[:, columns[v]] for v, own in cases.codes.items() if BLANK in own}
    numeric = [v for v in fields if _takes_numbers(model.node_of[v], fields[v], every.codes[v])]
    drawn = engine.impute(cases, rng) if rng and fields else {}
    means = {} if rng else dict(zip(numeric, engine.means(numeric, cases), strict=True))
    found = {}
    for variable, column in fields.items():
        node, blank = model.node_of[variable], cases.codes[variable] == BLANK
        if rng:
            states, numbers = drawn[variable]
            if node.bins and variable in numeric and numbers is None:
                numbers = within_bins(node.bins, states, rng.random(len(states)))
            values = (numbers if numbers is not None and variable in numeric else states)[blank]
        elif variable in numeric:
            values = means[variable]
        else:
            values = engine.score(variable, cases.lacking(variable), nothing).argmax(axis=1)
        if variable in numeric:
            values = in_domain(node, values)
        else:
            values = _spellings(model, variable, column)[values]
        # A value that the model lacks was taken as blank, but it stays.
        is_empty = frames.codes(model, variable, column.iloc[rows[blank]]) == BLANK
        found[columns[variable]] = Filling(rows[blank][is_empty], values[is_empty])
    method = engine.method(cases.codes, nothing, Backend.impute, cases)
    return found, int(has_blank.sum()) - len(rows), method


def _takes_numbers(node: Node, column: pd.Series[Any], codes: Array) -> bool:
    """Whether a column is filled with numbers, and not with states or the names of bins."""
    if not node.bins or not (node.has_numbers or node.bins.finite):
        return False
    is_given = codes != BLANK
    numbers = frames.numbers(node.bins, column, codes)[is_given]
    return bool(
        np.isfinite(numbers).any() if is_given.any() else node.has_numbers or node.bins.pieces
    )


def _spellings(model: Model, variable: int, column: pd.Series[Any]) -> Array:
    """Return each state as the column spells it, such as True for yes, or else by its name."""
    spellings = np.array(model.node_of[variable].states, dtype=object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.categories.to_series()
    if pd.api.types.infer_dtype(column) == "boolean":
        column = pd.Series([True, False])
    codes = frames.codes(model, variable, column)
    states, firsts = np.unique(codes, return_index=True)
    if not model.node_of[variable].bins:  # where a number would stand for its whole bin
        spellings[states[states >= 0]] = column.iloc[firsts[states >= 0]].to_numpy(object)
    return spellings
