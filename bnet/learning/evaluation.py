"""How well a network predicts a target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import QueryError
from bnet.inference import BLANK
from bnet.learning.data import case_by_case
from bnet.learning.fitting import fit
from bnet.model.lookup import find_variable, find_variables
from bnet.model.tables import Array
from bnet.network import Names, Network
from bnet.support import arguments
from bnet.support.progress import progress
from bnet.support.text import printable, quote

_BANDS = 10  # of predicted probability, in the calibration table


@dataclass(frozen=True)
class Evaluation:
    rows: int  # those whose target is not blank
    accuracy: float
    log_loss: float  # in nats
    brier: float  # 0 to 1 for two states; summed over the states, and so 0 to 2, for more
    confusion: pd.DataFrame  # a row for each actual state, and a column for each predicted
    calibration: pd.DataFrame  # predicted, observed and count, for each state and band

    def __repr__(self) -> str:
        figures = f"accuracy {self.accuracy:.4f}, log loss {self.log_loss:.4f}"
        matrix = self.confusion.rename(index=printable, columns=printable).to_string()
        return f"{self.rows:,} rows: {figures}, Brier score {self.brier:.4f}\n{matrix}"


def evaluate(
    net: Network,
    frame: pd.DataFrame,
    target: str,
    *,
    folds: int | None = None,
    refit: Callable[[pd.DataFrame], Network] | None = None,
    hidden: Names = (),
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Evaluation:
    """Score the network's predictions of the target's column from the other columns.

    With `folds`, each row is predicted by a network that has not seen it: `refit` of the other
    folds, which by default fits this one's tables again. The folds are stratified and seeded.
    `hidden` and `ignore` are as for `fit`.
    """
    if not isinstance(net, Network):
        raise QueryError(f"net must be a Network, and is {quote(net)}")
    if not (refit is None or callable(refit)):
        raise QueryError(f"refit must be a function of a frame, and is {quote(refit)}")
    rng, frame = arguments.generator(seed), frames.without(frames.checked(frame), ignore)
    frame = case_by_case(net.model, frame)
    absent = find_variables(net.model, () if hidden is None else hidden)
    model, variable = net.model, find_variable(net.model, target)
    name, states = model.variables[variable], list(model.owners[variable].states)
    columns = frames.match_columns(model, frame.columns, hidden=absent)
    position = columns.get(variable)
    if position is None:
        raise QueryError(f"the data has no column for the target {quote(name)}")
    actual = frames.encode(model, frame, {variable: position})[0].codes[variable].astype(np.intp)
    known = np.flatnonzero(actual != BLANK)
    if not len(known):
        raise QueryError(f"the column for the target {quote(name)} is blank in every row")
    if folds is None and refit:
        raise QueryError("refit is for cross-validation: give folds too")
    used = frame.iloc[:, sorted(columns.values())]
    if folds is None:
        return _scores(net.predict(used.iloc[known], name).to_numpy(), actual[known], states)
    if (folds := arguments.whole("folds", folds, 2)) > len(known):
        raise QueryError(f"folds must be from 2 to the number of rows, {len(known):,}")

    frames.encode(model, frame, columns)  # refuses bad cells
    shuffled = rng.permutation(known)
    fold = np.full(len(frame), -1)
    fold[shuffled[np.argsort(actual[shuffled], kind="stable")]] = np.arange(len(known)) % folds
    predicted = np.zeros((len(frame), len(states)))
    with progress("Cross-validating", folds) as advance:
        for index in range(folds):
            rest = frame[fold != index]
            other = (
                refit(rest)
                if refit
                else fit(net, rest, hidden=[model.variables[v] for v in absent], seed=seed)
            )
            if not set(other.states(name)) <= set(states):
                raise QueryError(f"a refitted network has other states for {quote(name)}")
            # A value that only this fold has is news to that network, and counts as unobserved.
            found = other.predict(
                frames.without_unknown(other.model, frame[fold == index], absent), name
            )
            predicted[fold == index] = found.reindex(columns=states, fill_value=0.0)
            advance(1)
    return _scores(predicted[known], actual[known], states)


def _scores(predicted: Array, actual: Array, states: list[str]) -> Evaluation:
    size, guesses = len(states), predicted.argmax(axis=1)
    happened = actual[:, None] == np.arange(size)
    confusion = np.bincount(actual * size + guesses, minlength=size**2).reshape(size, size)
    bands = np.minimum((predicted * _BANDS).astype(int), _BANDS - 1) + np.arange(size) * _BANDS
    counts = np.bincount(bands.ravel())
    used = np.flatnonzero(counts)
    calibration = {
        "state": [states[band // _BANDS] for band in used],
        "predicted": np.bincount(bands.ravel(), predicted.ravel())[used] / counts[used],
        "observed": np.bincount(bands.ravel(), happened.ravel())[used] / counts[used],
        "count": counts[used],
    }
    with np.errstate(divide="ignore"):
        log_loss = -np.log(predicted[happened]).mean()
    return Evaluation(
        len(actual),
        float((guesses == actual).mean()),
        float(log_loss),
        float(((predicted - happened) ** 2).sum(axis=1).mean()) / (2 if size == 2 else 1),
        pd.DataFrame(
            confusion, pd.Index(states, name="actual"), pd.Index(states, name="predicted")
        ),
        pd.DataFrame(calibration),
    )
