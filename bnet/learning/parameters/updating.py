"""More rows for a network that was fitted."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from bnet.cases import frames
from bnet.errors import QueryError
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.fitting import fit_frame
from bnet.learning.structure_argument import read_structure
from bnet.learning.weights import recorded_weights
from bnet.model.evidence.lookup import counts_of
from bnet.network import Network, VariableNames
from bnet.support import arguments
from bnet.support.text import quote


def update(
    net: Network,
    frame: Any,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    hidden: VariableNames = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
    max_iterations: int = 500,
    tolerance: float = 1e-8,
) -> Network:
    """Add more rows to a fitted network, without needing the old rows again.

    The result is as if it had been fitted to the old and new rows together. That is exact if both
    are complete, and nearly so for a logistic node. With blanks it is an estimate, which is refused
    if a node was guessed too much for it to hold. The links, states and typed bins stay, and a node
    with no counts stays as it is.

    Parameters
    ----------
    net : Network
        A network from `fit`, `learn` or `update`, or from a file that one was saved to.
    frame : DataFrame of pandas, polars, Arrow or Dask
        The new cases.
    weights : column label or array-like, optional
        How many cases each row stands for. By default it is the column that weighted the old rows,
        or else `NumCases`, if the frame has either.
    sequence : column label, optional
        With this, each row is a step, in order, of the sequence that this column names.
    hidden : str or iterable of str, optional
        Nodes that have no column. They must be named if the frame also has a column with no node.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    seed : int, numpy.random.Generator or None, default 0
        For the point at which EM starts.
    max_iterations : int, default 500
        The most iterations of EM.
    tolerance : float, default 1e-8
        When EM stops, as for `fit`.

    Returns
    -------
    Network
        A new network. Its `report` describes the new rows.

    Raises
    ------
    QueryError
        If the network has no counts, a table no longer follows from its counts, or an option is
        not valid.
    DataError
        If a cell has a value that the network lacks, or the counts cannot stand for the old rows.
    ImpossibleEvidence
        If EM meets a row that a typed 0 rules out.

    Warns
    -----
    BnetWarning
        If EM does not converge, or a number is beyond the range that its bins were learned from.

    See Also
    --------
    fit : Fit the tables for the first time.

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> net = bnet.fit({"nodes": {"Coin": {}}}, pd.DataFrame({"Coin": ["heads", "tails"]}))
    >>> net.query("Coin").round(2).to_dict()
    {'heads': 0.5, 'tails': 0.5}
    >>> net = bnet.update(net, pd.DataFrame({"Coin": ["heads"] * 6}))
    >>> net.query("Coin").round(2).to_dict()
    {'heads': 0.8, 'tails': 0.2}
    """
    if not isinstance(net, Network):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    counts = counts_of(net.model, net.model.nodes)
    settings, frame = EMSettings.of(seed, max_iterations, tolerance), frames.without(frame, ignore)
    return fit_frame(
        read_structure(net),
        frame,
        lambda _, name: counts[name],
        settings,
        weights=recorded_weights(net.model, frame.columns, weights),
        sequence=sequence,
        fixed=[name for name in net.model.nodes if name not in (counts.keys() | net.decisions)],
        hidden=hidden,
    )
