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
from bnet.errors import ImpossibleEvidence, QueryError, TooLarge
from bnet.inference import BLANK
from bnet.learning.evaluation.retraining import Trainer, retrainer
from bnet.learning.evaluation.scores import Evaluation, scores, with_numbers
from bnet.learning.weights import case_by_case, recorded_weights, split_weights
from bnet.model.domains.histogram import Summary
from bnet.model.evidence.lookup import find_variable, find_variables
from bnet.model.evidence.out_of_range import BeyondRange, warn_beyond
from bnet.model.model import Model
from bnet.network import Network, VariableNames
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.data_frames import Frame
from bnet.support.progress import progress
from bnet.support.text import quote

# Among n rows drawn from m combinations of states, about n**2 / (2 m) pairs are alike. So once
# n**2 is this many times m, two such pairs are expected.
_CROWDED = 4


def evaluate(
    net: Network,
    frame: Frame,
    target: str,
    *,
    folds: int | None = None,
    refit: Callable[[pd.DataFrame], Network] | None = None,
    pseudocount: float | None = None,
    weights: Any = None,
    unknown: frames.Unknown = "raise",
    hidden: VariableNames = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Evaluation:
    """Score a network's predictions of one column from the other columns.

    Without `folds` the network is scored as it is, which flatters it on the rows that it was
    fitted to. With `folds`, each row is predicted by a network that has not seen it. A network
    from `learn` is then learned again for each fold, with the same options, unless it has been
    changed since. Any other has its tables fitted again.

    Parameters
    ----------
    net : Network
        The network to score.
    frame : DataFrame of pandas, polars or Arrow
        The cases. Rows whose target is blank are not scored.
    target : str
        The variable to predict, which must have a column.
    folds : int, optional
        The number of folds for cross-validation, 2 or more. They are stratified by the target.
    refit : callable, optional
        With `folds`, a function that makes a network from a frame of the other folds' rows.
    pseudocount : float, optional
        With `folds`, the pseudocount for each fold's tables, in place of the prior that they had.
    weights : column label or array-like, optional
        How many cases each row stands for. By default it is the column that weighted the rows to
        which the network was fitted, or else `NumCases`, if the frame has either.
    unknown : {"raise", "blank"}, default "raise"
        Whether a value that the network lacks is refused, or counts as unobserved.
    hidden : str or iterable of str, optional
        Nodes that have no column.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    seed : int, numpy.random.Generator or None, default 0
        For dealing the rows to the folds, and for EM when tables are fitted again.

    Returns
    -------
    Evaluation
        The accuracy, log loss, Brier score and AUC, with tables of confusion and calibration. A
        numeric target has those for its bins, and also the RMSE, R² and coverage.

    Raises
    ------
    QueryError
        If the target has no column or is always blank, or an option is not valid.
    DataError
        If a cell or a weight cannot be read.
    ImpossibleEvidence
        If a row has probability 0 under the network that predicts it.

    Examples
    --------
    >>> import bnet
    >>> cases = bnet.example("asia").sample(500, seed=0)[["smoke", "bronc", "dysp"]]
    >>> result = bnet.evaluate(bnet.learn(cases), cases, "bronc", folds=3)
    >>> round(result.accuracy, 2)
    0.81
    >>> result.note
    'In each fold the links and tables were learned again.'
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
    are_counts = weights is None  # then any weights come from NumCases, which counts cases
    frame, weights = split_weights(model, frame, weights)
    absent = find_variables(model, arguments.as_several(hidden))
    variable = find_variable(model, target)
    name = model.variables[variable]
    columns = frames.match_columns(model, frame.columns, hidden=absent)
    if (position := columns.get(variable)) is None:
        raise QueryError(f"the data has no column for the target {quote(name)}")
    rows_given = len(frame)
    if are_counts or _is_table_of_counts(model, frame.iloc[:, list(columns.values())], columns):
        frame, weights = case_by_case(frame, weights)
    actual = frames.encode(model, frame, {variable: position})[0].codes[variable].astype(np.intp)
    if not len(known := np.flatnonzero(actual != BLANK)):
        raise QueryError(f"the column for the target {quote(name)} is blank in every row")
    predictions = _Predictions(model, variable, frame.iloc[:, position], actual)
    if folds is None:
        predictions.add(known, net, frame.iloc[known, sorted(columns.values())], unknown)
        return predictions.scores(weights)
    if (folds := arguments.whole("folds", folds, 2)) > len(known):
        raise QueryError(f"folds must be from 2 to the number of rows, {len(known):,}")

    frame = frames.known_fields(model, frame, columns, unknown)
    if pseudocount is not None:
        pseudocount = arguments.finite("pseudocount", pseudocount, 0)
    unseen = [model.variables[each] for each in absent]
    if refit:
        if (weights != 1).any():
            raise QueryError("refit is given no weights, so it takes only a table of counts")
        trainer = Trainer(frame, lambda rows, _: refit(rows), (), "Each fold's network is refit's.")
    else:
        trainer = retrainer(net, frame, columns, variable, unseen, pseudocount, seed)
    # Deal the shuffled rows to the folds in turn, state by state. A row with no target is in none.
    shuffled, fold = rng.permutation(known), np.full(len(frame), -1)
    fold[shuffled[np.argsort(actual[shuffled], kind="stable")]] = np.arange(len(known)) % folds
    if "bins" not in trainer.relearned:
        warn_beyond(model, frames.count_beyond_range(model, columns, frame))
    # Some rows are beyond each fold's own range, which is part of what is being tested.
    quiet = warnings.catch_warnings(action="ignore", category=BeyondRange)
    with quiet, progress("Cross-validating", folds) as advance:
        for held_out in (fold == index for index in range(folds)):
            other = trainer.train(trainer.frame[~held_out], weights[~held_out])
            _add_held_out(predictions, held_out, other, trainer.frame[held_out], unseen)
            advance(1)
    note = trainer.note
    if (weights != 1).any():
        note += " Each row stayed in one fold, with all its weight."
    elif len(frame) > rows_given:
        note += " The rows were taken as a table of counts, and dealt to the folds case by case."
    return replace(predictions.scores(weights), relearned=trainer.relearned, note=note)


class _Predictions:
    """What has been predicted of a target so far, row by row, beside what came true."""

    def __init__(self, model: Model, target: int, column: pd.Series[Any], actual: Array) -> None:
        self._name, self._node = model.variables[target], model.node_of[target]
        self._actual, self._known = actual, actual != BLANK
        self._probabilities = np.zeros((len(actual), len(self._node.states)))
        self._numbers: pd.DataFrame | None = None  # unless they can be scored
        if bins := self._node.bins:
            numbers = frames.numbers(bins, column, actual)
            if np.isfinite(numbers[self._known]).all():
                figures = dict.fromkeys(Summary._fields, np.nan)
                self._numbers = pd.DataFrame({"actual": numbers, **figures}, column.index)

    def add(self, rows: Array, net: Network, cases: pd.DataFrame, unknown: frames.Unknown) -> None:
        """Have a network predict some of the rows, whose fields are in `cases`."""
        name, states, bins = self._name, list(self._node.states), self._node.bins
        own = net.model.node_of[find_variable(net.model, name)]
        # Bins that are chosen from the prior move with each fit, and a table that is learned again
        # has only their names. Either is given the bins that are scored.
        is_chosen = own.bins and own.bins.chosen and own.domain.whole == self._node.domain.whole
        is_movable = is_chosen or (not own.bins and list(own.states) == states)
        if bins and own is not self._node and is_movable:
            nodes = {**net.model.nodes, own.name: replace(own, states=tuple(states), bins=bins)}
            net = Network(replace(net.model, nodes=nodes), net.engine.budget)
        elif not set(own.states) <= set(states):
            raise QueryError(f"a refitted network has other states for {quote(name)}")
        found = net.predict(cases, name, unknown=unknown)
        self._probabilities[rows] = found.reindex(columns=states, fill_value=0.0)
        if self._numbers is not None:
            try:
                with warnings.catch_warnings(action="ignore", category=BeyondRange):  # said above
                    found = net.predict(cases, name, summary=True, unknown=unknown)
                self._numbers.iloc[rows, 1:] = found.to_numpy()
            except (QueryError, TooLarge):  # it has no mean, but its bins can still be scored
                self._numbers = None

    def scores(self, weights: Array) -> Evaluation:
        known, states = self._known, list(self._node.states)
        result = scores(self._probabilities[known], self._actual[known], weights[known], states)
        if self._numbers is None:
            return result
        return with_numbers(result, self._numbers[known], weights[known])


def _add_held_out(
    predictions: _Predictions, fold: Array, net: Network, rows: pd.DataFrame, hidden: list[str]
) -> None:
    """Predict one fold. A value that only this fold has is new to the network, and so is blank."""
    absent = [variable for name in hidden for variable in net.model.names.candidates(name)]
    columns = frames.match_columns(net.model, rows.columns, hidden=absent)
    try:
        predictions.add(fold, net, rows.iloc[:, sorted(columns.values())], "blank")
    except ImpossibleEvidence as error:
        raise ImpossibleEvidence(
            f"{error} No row of the other folds shows that case: give a pseudocount above 0 or, "
            "if the 0 was typed, raise it.",
            error.findings,
        ) from None


def _is_table_of_counts(model: Model, rows: pd.DataFrame, columns: Iterable[int]) -> bool:
    """Whether weighted rows are a table of counts, whose cases may go to different folds.

    Otherwise a row may be one person in a survey, who must not be on both sides of a fold. That no
    two rows are alike tells them apart only if so many people would have had some alike.
    """
    nodes = [model.node_of[variable] for variable in columns]
    crowded = len(rows) ** 2 >= _CROWDED * math.prod(len(node.states) for node in nodes)
    measured = any(node.domain.is_numeric for node in nodes)
    return crowded and not measured and not rows.astype(str).duplicated().any()
