"""The average effect of a cause on an outcome, from data or from a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bnet.cases import frames
from bnet.causal.adjustment import Paths
from bnet.causal.columns import Data
from bnet.causal.from_data import Options, from_data
from bnet.causal.graph import CausalGraph, GraphLike
from bnet.errors import QueryError
from bnet.learning.structure_argument import read_structure
from bnet.network import Network, VariableNames
from bnet.support import arguments
from bnet.support.data_frames import Frame
from bnet.support.text import decimal, listing, to_within


@dataclass(frozen=True)
class Effect:
    """How much setting a cause changes an outcome, on average. Print it to have it in words.

    Attributes
    ----------
    estimate : float
        The outcome's mean or probability when treated, less that under control. For a numeric
        cause with no values, it is the change for each unit.
    lower, upper : float
        The ends of its interval. Both equal the estimate if no data is behind it.
    method : str
        From data: "stratified", "doubly robust", "partially linear", "front door", "ID algorithm",
        or "graph" if no path leads from the cause to the outcome. From a network's tables, it is
        the method of inference, such as "tables".
    adjusted : set of str
        The nodes that were adjusted for.
    level : float
        The probability of the interval.
    question : str
        What was compared, in words.
    explanation : str
        How it was found, in words.

    Examples
    --------
    >>> import bnet
    >>> found = bnet.causal.effect(bnet.example("asia"), "smoke", "lung")
    >>> round(found.estimate, 2), found.method
    (0.09, 'tables')
    """

    estimate: float
    lower: float
    upper: float
    method: str
    adjusted: set[str] = field(default_factory=set)
    level: float = 0.95
    question: str = ""
    explanation: str = ""

    def __str__(self) -> str:
        figure = decimal(self.estimate, 4)
        if width := self.upper - self.lower:
            each = (self.estimate, self.lower, self.upper)
            estimate, lower, upper = (to_within(value, width / 20) for value in each)
            figure = f"{estimate} ({decimal(100 * self.level)}% interval {lower} to {upper})"
        return f"{self.question}: {figure}\nMethod: {self.method}. {self.explanation}"

    __repr__ = __str__


def effect(
    graph: GraphLike,
    cause: str,
    outcome: str,
    data: Frame | None = None,
    *,
    values: Sequence[Any] | None = None,
    state: object = None,
    level: float = 0.95,
    adjust: VariableNames | None = None,
    smooth: bool = False,
    blanks: Literal["raise", "drop"] = "raise",
    weights: Any = None,
    hidden: VariableNames = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Effect:
    """Return the average effect of setting a cause, from data or from a network's own tables.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The causal graph. With `data`, it needs no tables, and any that it has are not used.
    cause, outcome : str
        The two nodes.
    data : DataFrame of pandas, polars or Arrow, optional
        The cases. A node with no column is latent, and the column of a latent node is not used.
    values : pair, optional
        The cause's control value and its treated value. It may be left out for yes and no, true
        and false, or 0 and 1. For any other numeric cause, the effect is then for each unit. Of a
        cause with two states, one may be None.
    state : str, optional
        The outcome's state whose probability is meant. By default it is yes, true or 1, or the mean
        of a numeric outcome.
    level : float, default 0.95
        The probability of the interval.
    adjust : str or iterable of str, optional
        The nodes to adjust for, in place of the smallest set. They are checked against the graph.
    smooth : bool, default False
        Whether to use models even for discrete confounders, some of whose combinations are rare.
    blanks : {"raise", "drop"}, default "raise"
        With "drop", rows that are blank in a column that is needed are left out.
    weights : column label or array-like, optional
        How many cases each row stands for, in whole numbers. By default it is the column
        `NumCases`, if there is one.
    hidden : str or iterable of str, optional
        Nodes to take as latent. One with no column must be named, or be marked `latent`, if the
        data also has a column with no node.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    seed : int, numpy.random.Generator or None, default 0
        For splitting the rows, and for any draws behind the interval.

    Returns
    -------
    Effect
        The estimate, its interval, the method, and the nodes that were adjusted for.

    Raises
    ------
    ModelError
        If the graph is not valid.
    QueryError
        If an argument is not valid, the graph does not identify the effect, or the data has blanks
        or lacks the cases to compare. The message shows the open path, or where the cases lack.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("simpson")
    >>> bnet.causal.effect(net, "Drug", "Recovered")
    The effect on P(Recovered=yes) of Drug=yes in place of no: 0.1
    Method: tables. The network's own tables are taken to be causal.
    >>> found = bnet.causal.effect(net, "Drug", "Recovered", net.sample(5000, seed=0))
    >>> found.lower < 0.1 < found.upper, found.adjusted
    (True, {'Severity'})
    """
    level, rng = arguments.level(level), arguments.generator(seed)
    arguments.check_choice("value", blanks, ("raise", "drop"), " of blanks")
    if data is not None:
        rows = Data(causal := CausalGraph(graph, hidden), data, weights, ignore)
        options = Options(adjust, smooth, blanks == "drop", level, rng)
        found = from_data(Paths(causal, cause, outcome), rows, values, state, options)
    elif adjust is not None or smooth or weights is not None or hidden:
        raise QueryError("adjust, smooth, weights and hidden are for an effect from data")
    else:
        from bnet.causal.from_tables import from_tables  # which imports every analysis

        found = from_tables(_with_tables(graph), cause, outcome, values, state, level, rng)
    lower, upper = map(float, found.interval)
    adjusted, estimate = set(found.adjusted), float(found.estimate)
    return Effect(
        estimate, lower, upper, found.method, adjusted, level, found.question, found.words
    )


def _with_tables(graph: GraphLike) -> Network:
    if isinstance(graph, Network):
        return graph
    if bare := (structure := read_structure(graph)).bare:
        raise QueryError(f"{listing(sorted(bare))} has no table, so the effect needs data")
    return Network(structure.model, structure.budget)
