"""Tables from data: by counting or, where cells are blank or nodes hidden, by EM.

EM (Dempster, Laird and Rubin, 1977; Lauritzen, 1995) counts each row by its expected states under
the tables so far, and makes new tables from those counts, until the fit stops improving.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bnet import frames
from bnet.errors import BnetWarning, QueryError
from bnet.formats.native.structure import Structure, with_nodes
from bnet.inference.budget import Budget
from bnet.inference.solver import Solver
from bnet.learning import tally
from bnet.learning.columns import distinct, states_of
from bnet.learning.data import Pieces, to_batch
from bnet.learning.structure import Source, read_structure
from bnet.learning.tally import Batch, Key, Tally
from bnet.model.kinds.table import Tabular
from bnet.model.lookup import find_variables
from bnet.model.nodes import Model, Node
from bnet.model.tables import Array, derived_table
from bnet.network import Names, Network
from bnet.progress import progress
from bnet.results import FitReport
from bnet.text import listing, unknown

_NOISE = 0.05  # the share of EM's starting tables that is random, to break ties
_FRACTIONS = 20_000  # entries; a larger table is kept in floats, which are quicker to make
_UNREACHED = 1e-9  # of a row's mean weight


def fit(
    structure: Source | Structure,
    frame: Any,
    pseudocount: float | None = None,
    *,
    weights: Any = None,
    fixed: Names = (),
    prior_weight: float = 0,
    seed: int = 0,
    max_iterations: int = 500,
    tolerance: float = 1e-8,
) -> Network:
    """A new network with its tables from a pandas or Dask frame. Its `report` says how it went.

    `structure` is a Network, a path or a dict, whose nodes may lack tables and states.
    `pseudocount` is added to every count, and is 1 by default. With `prior_weight`, each row of a
    table that the structure has counts as so many cases, and the default pseudocount there is 0.
    `weights` is a column's label or a number for each row. The `fixed` nodes keep their tables.
    EM stops when the mean log-likelihood of a row gains less than `tolerance`.
    """
    for name, value in (("pseudocount", pseudocount or 0), ("prior_weight", prior_weight)):
        if not 0 <= value < math.inf:
            raise QueryError(f"{name} must be a number, 0 or more, and is {value}")
    if max_iterations < 1:
        raise QueryError("max_iterations must be 1 or more")
    given, data = read_structure(structure), Pieces.of(frame)
    labelled = weights is not None and np.ndim(weights) == 0
    if labelled and weights not in frame.columns:
        raise QueryError(
            unknown("column", weights, list(map(str, frame.columns)), " for the weights")
        )
    if data.lazy and weights is not None and not labelled:
        raise QueryError("with a Dask frame, the weights must be one of its columns")
    columns = frames.match_columns(given.model, frame.columns, ignore=[weights] * labelled)
    given = given.with_states(_states(given, columns, frame, data))
    budget = structure.solver.budget if isinstance(structure, Network) else Budget()
    held = _held(given, fixed)
    names = [name for name in given.model.nodes if name not in held]
    given = _with_tables(given, names, budget)
    model = given.model
    priors = _priors(given, names, pseudocount, prior_weight)

    data = data.transform(partial(to_batch, model, columns, weights))
    seen = counts = tally.total(data.each(partial(tally.count, model=model, names=names)))
    if not seen.rows:
        raise QueryError("there are no rows to fit to")
    history: list[float] = []
    converged = seen.complete
    if not seen.complete:
        start = _start(given, names, seen, np.random.default_rng(seed))
        em = partial(_em, data.transform(Batch.merged), priors, max_iterations, tolerance, budget)
        counts, history, converged = em(start)
        if model.quantities and converged:  # again, on cells that suit the tables that were found
            start = Model({**model.nodes, **_maximise(model, counts.counts, priors)})
            counts, more, converged = em(start)
            history += more
    fitted = with_nodes(given, _maximise(model, counts.counts, priors, exact=seen.complete))

    least = _UNREACHED * seen.weight / seen.rows
    empty = {key: np.flatnonzero(counts.counts[key].sum(axis=1) < least) for key in priors}
    report = FitReport(
        rows=seen.rows,
        columns=[str(frame.columns[position]) for position in columns.values()],
        hidden=[name for name in model.nodes if columns.keys().isdisjoint(model.copies[name])],
        fixed=[name for name in model.nodes if name in held],
        log_likelihoods=history,
        converged=converged,
        unreached=[
            (name, labels[row])
            for (name, part), rows in empty.items()
            if len(rows) and (labels := model.row_labels(model.nodes[name])[part])
            for row in rows
        ],
    )
    if not converged:
        message = f"EM did not converge in {max_iterations} iterations: raise max_iterations"
        warnings.warn(message, BnetWarning, stacklevel=2)
    return Network(fitted, budget, report)


def _with_tables(given: Structure, names: list[str], budget: Budget) -> Structure:
    """A density that is to be fitted becomes a table over its bins."""
    model = given.model
    nodes = {
        name: replace(node, kind=Tabular(Solver(model, budget).table(model.copies[name][0])))
        for name in names
        if (node := model.nodes[name]).kind.law
    }
    return given._replace(model=replace(model, nodes={**model.nodes, **nodes})) if nodes else given


def _states(
    given: Structure, columns: Mapping[int, int], frame: Any, data: Pieces
) -> dict[str, list[str]]:
    """The states that the data gives to the nodes that have none."""
    model, states = given.model, {}
    places = {name: [columns[v] for v in model.copies[name] if v in columns] for name in given.open}
    wanted = list(chain.from_iterable(places.values()))
    found = data.each(partial(_distinct, wanted)) if wanted else []
    for name, positions in places.items():
        ordered = all(isinstance(frame.dtypes.iloc[p], pd.CategoricalDtype) for p in positions)
        values = (value for piece in found for position in positions for value in piece[position])
        states[name] = states_of(name, values, ordered)
    return states


def _distinct(positions: list[int], frame: pd.DataFrame) -> dict[int, list[Any]]:
    return {position: distinct(frame.iloc[:, position]) for position in positions}


def _held(given: Structure, fixed: Names) -> set[str]:
    """The nodes named, and those whose kind is a law of the model and not an estimate."""
    model = given.model
    held = {model.owners[variable].name for variable in find_variables(model, fixed)}
    if lacking := [name for name in held & given.bare if not model.nodes[name].bins]:
        raise QueryError(f"{listing(sorted(lacking))} cannot be held fixed without a table")
    return held | {name for name, node in model.nodes.items() if not node.kind.fitted}


def _priors(
    given: Structure, names: list[str], pseudocount: float | None, weight: float
) -> dict[Key, Array]:
    """The counts that each table starts from."""
    priors = {}
    for name in names:
        node, trust = given.model.nodes[name], 0 if name in given.bare else weight
        extra = (0 if trust else 1) if pseudocount is None else pseudocount
        for index, part in enumerate(node.kind.parts):
            priors[name, index] = trust * part.values + extra * node.kind.adjustable(part)
    return priors


def _maximise(
    model: Model, counts: Mapping[Key, Array], priors: Mapping[Key, Array], exact: bool = False
) -> dict[str, Node]:
    """The M step. A row with no counts at all stays as it was."""
    nodes = {}
    for name in dict.fromkeys(name for name, _ in priors):
        parts = []
        for index, old in enumerate(model.nodes[name].kind.parts):
            rows = counts[name, index] + priors[name, index]
            sums = rows.sum(axis=1, keepdims=True)
            if (
                exact
                and rows.size <= _FRACTIONS
                and sums.min() > 0
                and sums.max() < 2**53
                and not (rows % 1).any()
            ):
                rows = np.frompyfunc(Fraction, 2, 1)(rows.astype(int), sums.astype(int))
            else:
                rows = np.divide(rows, sums, out=old.values.copy(), where=sums > 0)
            parts.append(derived_table(rows))
        nodes[name] = model.nodes[name].with_parts(parts)
    return nodes


def _start(given: Structure, names: list[str], seen: Tally, rng: np.random.Generator) -> Model:
    """The rows that could be counted; where there were none, the table given or a random one."""
    model, counts = given.model, {}
    for name in names:
        node = model.nodes[name]
        for index, part in enumerate(node.kind.parts):
            random = rng.dirichlet(np.ones(len(node.states)), len(part.values))
            random *= node.kind.adjustable(part)
            guess = random if name in given.bare else (1 - _NOISE) * part.values + _NOISE * random
            counts[name, index] = guess + seen.counts.get((name, index), 0) * (
                seen.rows / seen.weight
            )
    nodes = _maximise(model, counts, dict.fromkeys(counts, np.zeros(1)))
    return Model({**model.nodes, **nodes})


def _em(
    data: Pieces,
    priors: Mapping[Key, Array],
    iterations: int,
    tolerance: float,
    budget: Budget,
    model: Model,
) -> tuple[Tally, list[float], bool]:
    """The last expected counts, each iteration's log-likelihood, and whether it converged."""
    expect = partial(tally.expect, budget=budget) if data.lazy else tally.Expecter(budget)
    history, best = [], -math.inf
    with progress("Fitting by EM", None) as advance:
        for _ in range(iterations):
            counts = tally.total(data.each(partial(expect, model=model)))
            history.append(counts.log_likelihood)
            # What EM never lowers is the likelihood of the data and the prior counts together.
            score = counts.log_likelihood + sum(
                float(
                    np.sum(prior * np.log(model.nodes[name].kind.parts[index].values.clip(1e-300)))
                )
                for (name, index), prior in priors.items()
            )
            if score - best < tolerance * counts.weight:
                return counts, history, True
            model, best = Model({**model.nodes, **_maximise(model, counts.counts, priors)}), score
            advance(1)
    return counts, history, False
