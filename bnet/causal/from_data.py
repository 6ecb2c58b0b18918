"""An effect from data: which columns identify it, and which estimator suits those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.causal import contrasts, counting
from bnet.causal.adjustment import Paths
from bnet.causal.columns import Column, Data
from bnet.causal.contrasts import Comparison
from bnet.causal.estimates import Estimate
from bnet.errors import QueryError
from bnet.network import VariableNames
from bnet.support import arguments
from bnet.support.arrays import Array, Generator
from bnet.support.text import counted, decimal, listing, quote


class Options(NamedTuple):
    """How to estimate an effect. `effect` describes each option."""

    adjust: VariableNames | None
    smooth: bool
    may_drop: bool  # rows with blanks
    level: float
    rng: Generator


def from_data(paths: Paths, rows: Data, values: Any, state: object, options: Options) -> Comparison:
    graph, ends = paths.graph, [paths.cause, paths.outcome]
    if not paths.causal:
        question = f"The effect on {paths.names([paths.outcome])} of {paths.names([paths.cause])}"
        return Comparison(0.0, (0.0, 0.0), "graph", question, paths.no_effect)
    adjusted, formula = _adjustment_set(paths, rows, options.adjust), None
    if adjusted is None and not (formula := paths.formula_graph(rows.with_blanks(paths.ancestors))):
        raise QueryError(f"the {paths.not_identified}")

    others = graph.parents_first(paths.others(formula) if formula else adjusted or ())
    cause, outcome, *rest = rows.complete([*ends, *others], options.may_drop)
    chosen = contrasts.counted_state(outcome.name, outcome.states, state)
    numbers = outcome.numbers if chosen is None else (outcome.codes == chosen).astype(float)
    assert numbers is not None
    arms, pair = _compared(cause, values)

    if formula:
        each = dict(zip([paths.cause, *others], [cause, *rest], strict=True))
        columns = {variable: each[variable] for variable in graph.parents_first(each)}
        target = paths.outcome, numbers
        found = counting.by_formula(formula, columns, paths.cause, arms, target, options.rng)
        method = "front door" if paths.is_front_door(formula) else "ID algorithm"
        words = paths.describe_formula(formula)
    else:
        found, method = _by_adjustment(
            cause, arms, pair, numbers, rest, options.smooth, options.rng
        )
        words = paths.describe_set(adjusted or set())
    if dropped := len(rows.frame) - len(numbers):
        words += f" Left out {counted(dropped, 'row')} of {len(rows.frame):,}, for blanks."

    lower, upper = found.interval(options.level)
    compared = [cause.states[arm] for arm in arms] if arms else list(map(decimal, pair or ()))
    if chosen is not None and compared:  # it is a difference of two probabilities
        lower, upper = max(lower, -1.0), min(upper, 1.0)
    event = None if chosen is None else outcome.states[chosen]
    question = contrasts.in_words(cause.name, compared, outcome.name, event)
    return Comparison(
        found.value, (lower, upper), method, question, words, graph.named(adjusted or ())
    )


def _compared(
    cause: Column, values: Any
) -> tuple[tuple[int, int] | None, tuple[float, float] | None]:
    """Return the two states to compare, and the two numbers. With neither, it is for each unit."""
    if not cause.states:
        return None, contrasts.two_numbers(values)
    arms = contrasts.two_states(cause.name, cause.states, values)
    for arm in arms or ():
        if not (cause.codes == arm).any():
            raise QueryError(f"no row has {quote(f'{cause.name}={cause.states[arm]}')}")
    return arms, None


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
