"""The average effect of a cause on an outcome: the question, the choice of method, the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from bnet.cases import frames
from bnet.causal import contrasts, counting
from bnet.causal.adjustment import Paths
from bnet.causal.columns import Column, Data
from bnet.causal.estimates import Estimate
from bnet.causal.graph import CausalGraph, GraphLike
from bnet.errors import QueryError
from bnet.learning.structure_argument import read_structure
from bnet.network import Network, VariableNames
from bnet.support import arguments
from bnet.support.arrays import Array, Generator
from bnet.support.data_frames import Frame
from bnet.support.text import counted, decimal, listing, printable, quote, to_within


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
    level, rng = arguments.finite("level", level), arguments.generator(seed)
    if not 0 < level < 1:
        raise QueryError(f"level must be between 0 and 1, such as 0.95, and is {level:g}")
    arguments.check_choice("value", blanks, ("raise", "drop"), " of blanks")
    if data is None:
        if adjust is not None or smooth or weights is not None or hidden:
            raise QueryError("adjust, smooth, weights and hidden are for an effect from data")
        return _from_network(graph, cause, outcome, values, state, level, rng)

    rows = Data(causal := CausalGraph(graph, hidden), data, weights, ignore)
    paths = Paths(causal, cause, outcome)
    if not paths.causal:
        question = f"The effect on {paths.names([paths.outcome])} of {paths.names([paths.cause])}"
        return Effect(0.0, 0.0, 0.0, "graph", set(), level, question, paths.no_effect)
    adjusted = _adjustment_set(paths, rows, adjust)
    formula = paths.formula_graph(rows.with_blanks(paths.ancestors)) if adjusted is None else None
    if adjusted is None and formula is None:
        raise QueryError(f"the {paths.not_identified}")
    others = causal.parents_first(paths.others(formula) if formula else adjusted or ())
    source, target, *rest = rows.complete([paths.cause, paths.outcome, *others], blanks == "drop")
    chosen = contrasts.counted_state(target.name, target.states, state)
    numbers = target.numbers if chosen is None else (target.codes == chosen).astype(float)
    assert numbers is not None
    arms = contrasts.two_states(source.name, source.states, values) if source.states else None
    pair = None if source.states else contrasts.two_numbers(values)
    for arm in arms or ():
        if not (source.codes == arm).any():
            raise QueryError(f"no row has {quote(f'{source.name}={source.states[arm]}')}")

    if formula:
        if not arms:
            raise QueryError(
                f"no adjustment set works, and the formula that identifies the effect needs "
                f"{quote(source.name)} to have a few states, two of which are given as values"
            )
        each = dict(zip([paths.cause, *others], [source, *rest], strict=True))
        columns = {variable: each[variable] for variable in causal.parents_first(each)}
        found = counting.by_formula(
            formula, columns, paths.cause, arms, (paths.outcome, numbers), rng
        )
        method = "front door" if paths.is_front_door(formula) else "ID algorithm"
        words = paths.describe_formula(formula)
    else:
        found, method = _by_adjustment(source, arms, pair, numbers, rest, smooth, rng)
        words = paths.describe_set(adjusted or set())
    if dropped := len(rows.frame) - len(numbers):
        words += f" Left out {counted(dropped, 'row')} of {len(rows.frame):,}, for blanks."
    compared = [source.states[arm] for arm in arms] if arms else list(map(decimal, pair or ()))
    counted_state = None if chosen is None else target.states[chosen]
    question = _question(source.name, compared, target.name, counted_state)
    names = set(causal.named(adjusted or ()))
    lower, upper = found.interval(level)
    if chosen is not None and compared:  # it is a difference of two probabilities
        lower, upper = max(lower, -1.0), min(upper, 1.0)
    return Effect(float(found.value), lower, upper, method, names, level, question, words)


def _adjustment_set(paths: Paths, rows: Data, given: VariableNames | None) -> set[int] | None:
    """Return the user's set if it will do, or else the best one, which has no blanks if it can."""
    if given is None:
        best = paths.best_set()
        if best and rows.with_blanks(best):
            return paths.best_set(rows.with_blanks(paths.ancestors)) or best
        return best
    adjusted = set(map(paths.graph.find, arguments.as_several(given)))
    if latent := paths.graph.named(adjusted & paths.graph.latent):
        raise QueryError(f"{listing(latent)} is latent or has no column: leave it out of adjust")
    if not paths.will_do(adjusted):
        best = paths.best_set()
        advice = "No set does." if best is None else paths.describe_set(best)
        raise QueryError(
            f"adjusting for {paths.names(adjusted) or 'nothing'} does not work. {advice}"
        )
    return adjusted


def _by_adjustment(
    cause: Column,
    arms: tuple[int, int] | None,
    pair: tuple[float, float] | None,
    outcome: Array,
    adjusted: Sequence[Column],
    smooth: bool,
    rng: Generator,
) -> tuple[Estimate, str]:
    """Return the estimate by the method that suits the columns, and that method's name."""
    adjusted = [c for c in adjusted if np.ptp(c.codes if c.numbers is None else c.numbers)]
    if arms and all(column.states and not smooth for column in adjusted):
        return counting.stratified(cause, arms, outcome, adjusted), "stratified"
    from bnet.causal import modelling  # scikit-learn takes a second to import

    if arms:
        return modelling.doubly_robust(cause, arms, outcome, adjusted, rng), "doubly robust"
    return modelling.partially_linear(cause, pair, outcome, adjusted, rng), "partially linear"


def _from_network(
    graph: GraphLike,
    cause: str,
    outcome: str,
    values: Any,
    state: object,
    level: float,
    rng: Generator,
) -> Effect:
    from bnet.causal.from_tables import from_tables  # which imports every analysis

    if not isinstance(net := graph, Network):
        if (structure := read_structure(graph)).bare:
            raise QueryError(
                f"{listing(sorted(structure.bare))} has no table, so the effect needs data"
            )
        net = Network(structure.model, structure.budget)
    found = from_tables(net, cause, outcome, values, state, level, rng)
    (lower, upper), words = found.interval, "The network's own tables are taken to be causal."
    if found.is_per_unit:
        words += " The response is a line from {} to {}.".format(*map(printable, found.values))
    if lower < upper:
        words += " The interval is from the counts of cases."
    if found.error:
        words += f" The method's own error is at most {decimal(found.error, 1)}."
    question = _question(cause, () if found.is_per_unit else found.values, outcome, found.state)
    return Effect(found.estimate, lower, upper, found.method, set(), level, question, words)


def _question(cause: str, compared: Sequence[str], outcome: str, state: str | None) -> str:
    measure = f"the mean of {outcome}" if state is None else f"P({outcome}={state})"
    change = (
        f"{cause}={compared[1]} in place of {compared[0]}"
        if compared
        else f"one more unit of {cause}"
    )
    return printable(f"The effect on {measure} of {change}")
