"""How well a network predicts a target: as it is, or learned again for each fold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import QueryError
from bnet.inference import BLANK
from bnet.learning.data import case_by_case, recorded_weights, split_weights
from bnet.learning.em import Effort
from bnet.learning.estimation import no_cases
from bnet.learning.fitting import fit_frame
from bnet.learning.learner import checksum, follow
from bnet.learning.scores import Evaluation, scores
from bnet.learning.structure import read_structure
from bnet.learning.variables import read_variables
from bnet.model.lookup import find_variable, find_variables
from bnet.model.recipe import OTHERS, Binning, Recipe
from bnet.model.tables import Array
from bnet.network import Names, Network
from bnet.support import arguments
from bnet.support.progress import progress
from bnet.support.text import listing, quote

_FLATTERS = "If they were learned from these rows, the figures flatter the network."


class _Trainer(NamedTuple):
    frame: pd.DataFrame  # the rows, as it takes them
    train: Callable[[pd.DataFrame, Array], Network]  # from some of them, and their weights
    relearned: tuple[str, ...]
    note: str


def evaluate(
    net: Network,
    frame: pd.DataFrame,
    target: str,
    *,
    folds: int | None = None,
    refit: Callable[[pd.DataFrame], Network] | None = None,
    pseudocount: float | None = None,
    weights: Any = None,
    unknown: frames.Unknown = "raise",
    hidden: Names = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Evaluation:
    """Score the network's predictions of the target's column from the other columns.

    With `folds`, each row is predicted by a network that has not seen it. That is `refit` of the
    other folds, if given. Otherwise a network from `learn` is learned again as it was, and any
    other has its tables fitted again. The folds are stratified and seeded.
    `unknown` is as for `predict`, and the other options as for `fit`.
    """
    if not isinstance(net, Network):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    if not (refit is None or callable(refit)):
        raise QueryError(f"refit must be a function of a frame, and is {quote(refit)}")
    if folds is None and (refit or pseudocount is not None):
        raise QueryError(
            f"{'refit' if refit else 'pseudocount'} is for cross-validation: give folds, "
            "or in the shell give --folds too"
        )
    model, rng = net.model, arguments.generator(seed)
    frame = frames.without(frames.checked(frame), ignore)
    weights = recorded_weights(model, frame.columns, weights)
    frame, weights = case_by_case(*split_weights(model, frame, weights))
    absent, variable = find_variables(model, hidden or ()), find_variable(model, target)
    name, states = model.variables[variable], list(model.owners[variable].states)
    columns = frames.match_columns(model, frame.columns, hidden=absent)
    if (position := columns.get(variable)) is None:
        raise QueryError(f"the data has no column for the target {quote(name)}")
    actual = frames.encode(model, frame, {variable: position})[0].codes[variable].astype(np.intp)
    if not len(known := np.flatnonzero(actual != BLANK)):
        raise QueryError(f"the column for the target {quote(name)} is blank in every row")
    if folds is None:
        used = frame.iloc[known, sorted(columns.values())]
        predicted = net.predict(used, name, unknown=unknown).to_numpy()
        return scores(predicted, actual[known], weights[known], states)
    if (folds := arguments.whole("folds", folds, 2)) > len(known):
        raise QueryError(f"folds must be from 2 to the number of rows, {len(known):,}")

    frame = frames.known_cells(model, frame, columns, unknown)
    if pseudocount is not None:
        pseudocount = arguments.finite("pseudocount", pseudocount, 0)
    if refit:
        if (weights != 1).any():
            raise QueryError("refit is given no weights, so they must be small whole numbers")
        trainer = _Trainer(
            frame, lambda rows, _: refit(rows), (), "Each fold's network is refit's."
        )
    elif model.recipe and model.recipe.checksum == checksum(model):
        trainer = _learning_again(net, model.recipe, frame, columns, variable, pseudocount)
    else:
        trainer = _fitting_again(
            net, frame, [model.variables[v] for v in absent], pseudocount, seed
        )
    shuffled, fold = rng.permutation(known), np.full(len(frame), -1)
    fold[shuffled[np.argsort(actual[shuffled], kind="stable")]] = np.arange(len(known)) % folds
    predicted = np.zeros((len(frame), len(states)))
    with progress("Cross-validating", folds) as advance:
        for held in (fold == index for index in range(folds)):
            other = trainer.train(trainer.frame[~held], weights[~held])
            if not set(other.states(name)) <= set(states):
                raise QueryError(f"a refitted network has other states for {quote(name)}")
            own = frames.match_columns(other.model, trainer.frame.columns, hidden=absent)
            # A value that only this fold has is news to that network, and counts as unobserved.
            rows = trainer.frame[held].iloc[:, sorted(own.values())]
            found = other.predict(rows, name, unknown="blank")
            predicted[held] = found.reindex(columns=states, fill_value=0.0)
            advance(1)
    result = scores(predicted[known], actual[known], weights[known], states)
    return replace(result, relearned=trainer.relearned, note=trainer.note)


def _fitting_again(
    net: Network,
    frame: pd.DataFrame,
    hidden: list[str],
    pseudocount: float | None,
    seed: arguments.Seed,
) -> _Trainer:
    def train(rows: pd.DataFrame, weights: Array) -> Network:
        return fit_frame(
            read_structure(net),
            rows,
            lambda given, name: no_cases(given, name, pseudocount),
            Effort(arguments.generator(seed), intervals=False),
            weights=weights,
            hidden=hidden,
        )

    kept = "links and bins" if any(node.bins for node in net.model.nodes.values()) else "links"
    cause = (
        "the network has been changed since it was learned"
        if net.model.recipe
        else "the network does not say how they were found"
    )
    note = f"In each fold the tables were fitted again, but not the {kept}: {cause}. {_FLATTERS}"
    return _Trainer(frame, train, ("tables",), note)


def _learning_again(
    net: Network,
    recipe: Recipe,
    frame: pd.DataFrame,
    columns: Mapping[int, int],
    target: int,
    pseudocount: float | None,
) -> _Trainer:
    """The target keeps its bins, as they are the question."""
    model, (cases, _) = net.model, frames.encode(net.model, frame, dict(columns))
    cells: dict[str, Any] = {}
    bins: dict[str, Binning] = {}
    kept = []
    for variable in sorted(columns):
        node, codes = model.owners[variable], cases.codes[variable]
        if node.bins and variable != target:
            numbers = frames.numbers(node.bins, frame.iloc[:, columns[variable]], codes)
            if (np.isnan(numbers) == (codes == BLANK)).all():
                cells[node.name] = numbers
                bins[node.name] = recipe.bins.get(node.name, recipe.bins[OTHERS])
                continue
            kept.append(node.name)
        cells[node.name] = pd.Categorical.from_codes(codes, pd.Index(node.states))
        bins[node.name] = None
    if recipe.target and recipe.target not in cells:
        raise QueryError(f"to learn the network again takes its target, {quote(recipe.target)}")
    count = recipe.pseudocount if pseudocount is None else pseudocount
    again = replace(recipe.among(cells), bins={OTHERS: "auto", **bins}, pseudocount=count)

    def train(rows: pd.DataFrame, weights: Array) -> Network:
        found = follow(again, read_variables(rows, weights, again), intervals=False)
        return Network(found.model, net.engine.budget)

    relearned = ("bins", "links", "tables")[not any(bins.values()) :]
    note = f"In each fold the {', '.join(relearned[:-1])} and tables were learned again."
    if kept:
        note += f" The bins of {listing(kept)} were not, for want of numbers. {_FLATTERS}"
    return _Trainer(pd.DataFrame(cells, frame.index), train, relearned, note)
