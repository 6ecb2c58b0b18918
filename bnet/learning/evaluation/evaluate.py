"""How well a network predicts a target: as it is, or learned again for each fold."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference import BLANK
from bnet.learning.data import case_by_case, recorded_weights, split_weights
from bnet.learning.evaluation.retraining import Trainer, retrainer
from bnet.learning.evaluation.scores import Evaluation, scores
from bnet.model.evidence.beyond import BeyondRange, warn_beyond
from bnet.model.evidence.lookup import find_variable, find_variables
from bnet.model.model import Model
from bnet.network import Names, Network
from bnet.support import arguments
from bnet.support.progress import progress
from bnet.support.text import quote

_CROWDED = 4  # rows squared, for each combination of states: two pairs alike are then expected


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
    counted = weights is None  # by NumCases, if at all
    frame, weights = split_weights(model, frame, weights)
    absent = find_variables(model, () if hidden is None else hidden)
    variable = find_variable(model, target)
    name, states = model.variables[variable], list(model.owners[variable].states)
    columns = frames.match_columns(model, frame.columns, hidden=absent)
    if (position := columns.get(variable)) is None:
        raise QueryError(f"the data has no column for the target {quote(name)}")
    given = len(frame)
    if counted or _is_tally(model, frame.iloc[:, list(columns.values())], columns):
        frame, weights = case_by_case(frame, weights)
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
    unseen = [model.variables[each] for each in absent]
    if refit:
        if (weights != 1).any():
            raise QueryError("refit is given no weights, so it takes only a table of counts")
        trainer = Trainer(frame, lambda rows, _: refit(rows), (), "Each fold's network is refit's.")
    else:
        trainer = retrainer(net, frame, columns, variable, unseen, pseudocount, seed)
    shuffled, fold = rng.permutation(known), np.full(len(frame), -1)
    fold[shuffled[np.argsort(actual[shuffled], kind="stable")]] = np.arange(len(known)) % folds
    predicted = np.zeros((len(frame), len(states)))
    if "bins" not in trainer.relearned:
        warn_beyond(model, frames.beyond(model, columns, frame))
    # Some rows are beyond each fold's own range, which is part of what is being tested.
    quiet = warnings.catch_warnings(action="ignore", category=BeyondRange)
    with quiet, progress("Cross-validating", folds) as advance:
        for held in (fold == index for index in range(folds)):
            other = trainer.train(trainer.frame[~held], weights[~held])
            if not set(other.states(name)) <= set(states):
                raise QueryError(f"a refitted network has other states for {quote(name)}")
            lacking = [v for each in unseen for v in other.model.names.candidates(each)]
            own = frames.match_columns(other.model, trainer.frame.columns, hidden=lacking)
            # A value that only this fold has is news to that network, and counts as unobserved.
            rows = trainer.frame[held].iloc[:, sorted(own.values())]
            try:
                found = other.predict(rows, name, unknown="blank")
            except ImpossibleEvidence as error:
                advice = (
                    "No row of the other folds shows that case: give a pseudocount above 0 or, "
                    "if the 0 was typed, raise it."
                )
                raise ImpossibleEvidence(f"{error} {advice}", error.findings) from None
            predicted[held] = found.reindex(columns=states, fill_value=0.0)
            advance(1)
    result = scores(predicted[known], actual[known], weights[known], states)
    note = trainer.note
    if (weights != 1).any():
        note += " Each row stayed in one fold, with all its weight."
    elif len(frame) > given:
        note += " The rows were taken as a table of counts, and dealt to the folds case by case."
    return replace(result, relearned=trainer.relearned, note=note)


def _is_tally(model: Model, rows: pd.DataFrame, columns: Iterable[int]) -> bool:
    """Whether weighted rows are a table of counts, each of different cases.

    Otherwise a row may be one person in a survey, who must not be on both sides of a fold. That no
    two rows are alike tells them apart only if so many people would have had some alike.
    """
    nodes = [model.owners[variable] for variable in columns]
    crowded = len(rows) ** 2 >= _CROWDED * math.prod(len(node.states) for node in nodes)
    measured = any(node.bins for node in nodes)
    return crowded and not measured and not rows.astype(str).duplicated().any()
