"""Figures for predictions, given what came true."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bnet.support.arrays import Array
from bnet.support.text import printable

_BANDS = 10  # of predicted probability, in the calibration table


@dataclass(frozen=True)
class Evaluation:
    rows: int  # those whose target is not blank
    accuracy: float
    log_loss: float  # in nats
    brier: float  # 0 to 1 for two states; summed over the states, and so 0 to 2, for more
    confusion: pd.DataFrame  # a row for each actual state, and a column for each predicted
    calibration: pd.DataFrame  # predicted, observed and count, for each state and band
    auc: float  # the mean of each state's against the rest; NaN if only one occurs
    relearned: tuple[str, ...] = ()  # in each fold: any of "bins", "links" and "tables"
    note: str = ""  # the same in words, with what was not

    def __repr__(self) -> str:
        figures = (
            f"{self.rows:,} rows: accuracy {self.accuracy:.4f}, log loss {self.log_loss:.4f}, "
            f"Brier score {self.brier:.4f}, AUC {self.auc:.4f}"
        )
        matrix = self.confusion.rename(index=printable, columns=printable).to_string()
        return "\n".join(filter(None, [figures, matrix, self.note]))


def scores(predicted: Array, actual: Array, weights: Array, states: list[str]) -> Evaluation:
    size, guesses = len(states), predicted.argmax(axis=1)
    happened, each = actual[:, None] == np.arange(size), weights.repeat(size)
    confusion = np.bincount(actual * size + guesses, weights, size**2).reshape(size, size)
    bands = np.minimum((predicted * _BANDS).astype(int), _BANDS - 1) + np.arange(size) * _BANDS
    counts = np.bincount(bands.ravel(), each)
    used, number = np.flatnonzero(counts), int if (weights == 1).all() else float
    calibration = {
        "state": [states[band // _BANDS] for band in used],
        "predicted": np.bincount(bands.ravel(), each * predicted.ravel())[used] / counts[used],
        "observed": np.bincount(bands.ravel(), each * happened.ravel())[used] / counts[used],
        "count": counts[used].astype(number),
    }
    with np.errstate(divide="ignore"):
        losses = -np.log(predicted[happened])
    squares = ((predicted - happened) ** 2).sum(axis=1) / (2 if size == 2 else 1)
    areas = [_auc(predicted[:, s], happened[:, s], weights) for s in np.unique(actual)]
    return Evaluation(
        len(actual),
        accuracy=float(np.average(guesses == actual, weights=weights)),
        log_loss=float(np.average(losses, weights=weights)),
        brier=float(np.average(squares, weights=weights)),
        confusion=pd.DataFrame(
            confusion.astype(number),
            pd.Index(states, name="actual"),
            pd.Index(states, name="predicted"),
        ),
        calibration=pd.DataFrame(calibration),
        auc=float(np.mean(areas)),
    )


def _auc(predicted: Array, happened: Array, weights: Array) -> float:
    """The chance that a case where it happened is ranked above one where it did not."""
    _, ranks = np.unique(predicted, return_inverse=True)
    hits, misses = (np.bincount(ranks, weights * each) for each in (happened, ~happened))
    pairs = hits.sum() * misses.sum()
    return float(hits @ (misses.cumsum() - misses / 2) / pairs) if pairs else math.nan
