"""Checking a graph against data, by testing the independences that it implies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.causal.columns import Data
from bnet.causal.graph import CausalGraph, GraphLike
from bnet.causal.independence import Tester
from bnet.causal.separators import Separators
from bnet.errors import QueryError, TooLarge
from bnet.model.kinds.families import special
from bnet.network import VariableNames
from bnet.support import arguments, limits
from bnet.support.data_frames import Frame
from bnet.support.progress import progress


def check_graph(
    graph: GraphLike,
    data: Frame,
    *,
    significance: float = 0.05,
    blanks: Literal["raise", "drop"] = "raise",
    weights: Any = None,
    hidden: VariableNames = (),
    ignore: frames.Columns = (),
) -> pd.DataFrame:
    """Test each independence that a graph implies against data, and list the worst first.

    Two nodes with no arrow between them are independent given some others, unless latent nodes
    join them. A violation shows that an arrow or a common cause is missing, or that an arrow is
    wrong. To pass does not prove a graph, since others imply the same independences.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The graph, which needs no tables.
    data : DataFrame of pandas, polars or Arrow
        The cases. A node with no column is latent.
    significance : float, default 0.05
        The chance of any false alarm, in all the tests together.
    blanks : {"raise", "drop"}, default "raise"
        With "drop", each test leaves out the rows that are blank in its own columns.
    weights : column label or array-like, optional
        How many cases each row stands for, in whole numbers.
    hidden : str or iterable of str, optional
        Nodes to take as latent, as for `effect`.
    ignore : column label or iterable of them, optional
        Columns to leave out.

    Returns
    -------
    pandas.DataFrame
        A row for each pair that the graph says is independent: "a" and "b", and a tuple of the
        nodes that are "given". The "p_value" is corrected for the number of tests, by Holm's
        method. It is "violated" if that is below the significance.

    Raises
    ------
    ModelError
        If the graph is not valid.
    QueryError
        If an argument is not valid, or the data has blanks or a value that cannot be read.
    TooLarge
        If the graph has too many observed nodes.

    Examples
    --------
    This graph leaves out that smoking causes bronchitis.

    >>> import bnet
    >>> cases = bnet.example("asia").sample(2000, seed=0)[["smoke", "lung", "bronc", "dysp"]]
    >>> graph = [("smoke", "lung"), ("lung", "dysp"), ("bronc", "dysp")]
    >>> bnet.causal.check_graph(graph, cases).round(2).head(1)
           a      b given  p_value  violated
    0  smoke  bronc    ()      0.0      True
    """
    if not 0 < (significance := arguments.finite("significance", significance)) < 1:
        raise QueryError(f"significance must be between 0 and 1, and is {significance:g}")
    arguments.check_choice("value", blanks, ("raise", "drop"), " of blanks")
    rows = Data(causal := CausalGraph(graph, hidden), data, weights, ignore)
    claims = sorted(_independences(causal), key=lambda claim: claim[2])
    tester, found = Tester(), []
    with progress("Testing independence", len(claims)) as advance:
        for one, other, given in claims:
            first, second, *rest = rows.complete([one, other, *given], blanks == "drop")
            found.append(tester.test(first, second, rest))
            advance(1)
    values, degrees = np.array(found, float).reshape(-1, 2).T
    raw = np.where(degrees > 0, special.chdtrc(degrees.clip(1), values), 1.0)
    order = np.lexsort([degrees - values, raw])  # the first key ranks those too small for a float
    corrected = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    named = [(causal.names[a], causal.names[b], tuple(causal.named(z))) for a, b, z in claims]
    table = pd.DataFrame([named[place] for place in order], columns=["a", "b", "given"])
    return table.assign(p_value=corrected, violated=corrected < significance)


def _independences(graph: CausalGraph) -> Iterator[tuple[int, int, list[int]]]:
    """Yield each pair of observed variables that others separate, with a minimal set of those."""
    observed = [v for v in range(len(graph.names)) if v not in graph.latent]
    if len(observed) > limits.CHECKED_NODES:
        raise TooLarge(
            f"the graph has {len(observed):,} observed nodes, and the limit is "
            f"{limits.CHECKED_NODES:,}: check a part, and name the other nodes as hidden"
        )
    for one, other in combinations(observed, 2):
        if (
            given := next(iter(Separators(graph.links, other, one, graph.latent)), None)
        ) is not None:
            yield one, other, sorted(given)
