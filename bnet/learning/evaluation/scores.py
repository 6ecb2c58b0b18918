"""Scores for predicted probabilities and numbers, given what came true."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bnet.support.arrays import Array
from bnet.support.text import printable

_BANDS = 10  # of predicted probability, in the calibration table
_MOST_BINS = 8  # of a numeric target, past which its table of confusion is too wide to print


@dataclass(frozen=True)
class Evaluation:
    """How well a network predicts a target, as `evaluate` measures it. Print it for a summary.

    If the rows have weights, every figure but `rows` is weighted. The states of a numeric target
    are its bins. The last four attributes are None unless the target has a mean, and has a number
    in every row that is scored.

    Attributes
    ----------
    rows : int
        The number of rows that were scored, which are those whose target is not blank.
    accuracy : float
        The share of rows whose most probable state is the true one.
    log_loss : float
        The mean of minus the natural logarithm of the true state's probability.
    brier : float
        The mean squared error of the probabilities. It is from 0 to 1 for two states. For more it
        is summed over the states, and so is from 0 to 2.
    confusion : pandas.DataFrame
        Counts, with a row for each actual state and a column for each predicted one.
    calibration : pandas.DataFrame
        A row for each `state` and each tenth of probability that was predicted for it. It has the
        mean `predicted` probability, the `observed` share that came true, and the `count` of rows.
    auc : float
        The area under the ROC curve, as the mean of each state's against the rest. It is NaN if
        only one state occurs.
    relearned : tuple of str
        Which of "bins", "links" and "tables" were learned again in each fold.
    note : str
        The same in words, with what was not learned again. It is empty without folds.
    rmse : float or None
        The root of the mean squared error of the predicted means.
    r2 : float or None
        The share of the target's variance that they explain. It is NaN if there is none to explain.
    coverage : float or None
        The share of the numbers that lie in their predicted 95% interval.
    predictions : pandas.DataFrame or None
        Each row's `actual` number, beside the summary that `Network.predict` gave for it.

    Examples
    --------
    >>> import bnet
    >>> asia = bnet.example("asia")
    >>> result = bnet.evaluate(asia, asia.sample(500, seed=0), "bronc")
    >>> result.rows, round(result.auc, 2)
    (500, 0.85)
    >>> result.confusion
    predicted  yes   no
    actual
    yes        178   54
    no          37  231
    """

    rows: int
    accuracy: float
    log_loss: float
    brier: float
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    auc: float
    relearned: tuple[str, ...] = ()
    note: str = ""
    rmse: float | None = None
    r2: float | None = None
    coverage: float | None = None
    predictions: pd.DataFrame | None = None

    def __repr__(self) -> str:
        heading = f"{self.rows:,} rows: "
        if self.rmse is not None:
            heading += f"RMSE {self.rmse:.4g}, R² {self.r2:.4f}, coverage {self.coverage:.4f}\n"
            heading += f"Over {len(self.confusion)} bins: "
        figures = (
            f"accuracy {self.accuracy:.4f}, log loss {self.log_loss:.4f}, "
            f"Brier score {self.brier:.4f}, AUC {self.auc:.4f}"
        )
        matrix = self.confusion.rename(index=printable, columns=printable).to_string()
        lines = [heading + figures, matrix if shows_confusion(self) else "", self.note]
        return "\n".join(filter(None, lines))


def shows_confusion(result: Evaluation) -> bool:
    """Whether a printed result has its table of confusion."""
    return result.rmse is None or len(result.confusion) <= _MOST_BINS


def with_numbers(result: Evaluation, predictions: pd.DataFrame, weights: Array) -> Evaluation:
    """Return a result with the scores of some summaries, which have the `actual` numbers too."""
    actual = predictions["actual"]
    squared_error = np.average((actual - predictions["mean"]) ** 2, weights=weights)
    variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
    is_covered = actual.between(predictions["lower"], predictions["upper"])
    return replace(
        result,
        rmse=math.sqrt(squared_error),
        r2=float(1 - squared_error / variance) if actual.nunique() > 1 else math.nan,
        coverage=float(np.average(is_covered, weights=weights)),
        predictions=predictions,
    )


def scores(predicted: Array, actual: Array, weights: Array, states: list[str]) -> Evaluation:
    """Score probabilities, by row and state, against the number of each row's actual state."""
    size, guesses = len(states), predicted.argmax(axis=1)
    happened, entry_weights = actual[:, None] == np.arange(size), weights.repeat(size)
    confusion = np.bincount(actual * size + guesses, weights, size**2).reshape(size, size)
    bands = np.minimum((predicted * _BANDS).astype(int), _BANDS - 1) + np.arange(size) * _BANDS
    bands = bands.ravel()  # each state has bands of its own
    counts = np.bincount(bands, entry_weights)
    used, count_type = np.flatnonzero(counts), int if (weights == 1).all() else float
    calibration = {
        "state": [states[band // _BANDS] for band in used],
        "predicted": np.bincount(bands, entry_weights * predicted.ravel())[used] / counts[used],
        "observed": np.bincount(bands, entry_weights * happened.ravel())[used] / counts[used],
        "count": counts[used].astype(count_type),
    }
    with np.errstate(divide="ignore"):
        losses = -np.log(predicted[happened])
    squares = ((predicted - happened) ** 2).sum(axis=1) / (2 if size == 2 else 1)
    areas = [_auc(predicted[:, s], happened[:, s], weights) for s in np.unique(actual)]
    axes = pd.Index(states, name="actual"), pd.Index(states, name="predicted")
    return Evaluation(
        rows=len(actual),
        accuracy=float(np.average(guesses == actual, weights=weights)),
        log_loss=float(np.average(losses, weights=weights)),
        brier=float(np.average(squares, weights=weights)),
        confusion=pd.DataFrame(confusion.astype(count_type), *axes),
        calibration=pd.DataFrame(calibration),
        auc=float(np.mean(areas)),
    )


def _auc(predicted: Array, happened: Array, weights: Array) -> float:
    """Return the probability that a positive case is ranked above a negative. A tie is a half."""
    _, ranks = np.unique(predicted, return_inverse=True)
    positives, negatives = (np.bincount(ranks, weights * mask) for mask in (happened, ~happened))
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (negatives.cumsum() - negatives / 2) / pairs) if pairs else math.nan
