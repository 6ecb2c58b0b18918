"""Predicting and filling in numbers, beside scikit-learn, on the tables that come with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from races import ROOT, printed_by, release
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

import bnet
from bnet.sklearn import BayesNetRegressor

HEADER = ("Task", "Figure", "bnet", "Beside it", "Its figure")

_BLANK_SHARE = 0.2
_ROUNDS = 3  # of five folds, or of blanks

# A script, since the last release must run it in a process of its own.
_LOG_LOSS = """
import warnings
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from bnet.sklearn import BayesNetClassifier

warnings.filterwarnings("ignore", ".*beyond the range")
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
for name in {names}:
    X, y = getattr(datasets, "load_" + name)(return_X_y=True, as_frame=True)
    print(-cross_val_score({classifier}, X, y, cv=folds, scoring="neg_log_loss").mean())
"""


def rows() -> Iterator[Sequence[str]]:
    diabetes = datasets.load_diabetes(as_frame=True, scaled=False).frame
    learned, regressor, least_squares = np.mean([_r2(diabetes, s) for s in range(_ROUNDS)], axis=0)
    yield _row("diabetes: `learn`", "R²", learned, "least squares", least_squares)
    yield _row("diabetes: `BayesNetRegressor`", "R²", regressor, "least squares", least_squares)
    by_round = [_filling_errors(diabetes, seed) for seed in range(_ROUNDS)]
    errors = [pd.concat(each) for each in zip(*by_round, strict=True)]
    # For a blank sex, bnet gives one of its two codes. Its rival's fraction has the smaller error.
    for columns, left_out in (("the ten measurements", ["sex"]), ("those and sex", [])):
        ours, theirs = (np.sqrt(np.nanmean(each.drop(columns=left_out) ** 2)) for each in errors)
        task = f"diabetes: `learn` and `impute`, on {columns}"
        yield _row(task, "RMSE, in sds", ours, "`IterativeImputer`", theirs)

    names = ["iris", "wine", "breast_cancer"]
    logistic = "make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))"
    runs = (("BayesNetClassifier()", ROOT), ("BayesNetClassifier()", release()), (logistic, ROOT))
    losses = [
        map(float, printed_by(_LOG_LOSS.format(names=names, classifier=each), package).split())
        for each, package in runs
    ]
    for name, own, released, rival in zip(names, *losses, strict=True):
        task = f"{name.replace('_', ' ')}: `BayesNetClassifier`"
        yield _row(task, "log loss", own, "the last release", released)
        yield _row(task, "log loss", own, "logistic regression", rival)


def _r2(frame: pd.DataFrame, seed: int) -> list[float]:
    """Return the R² of `learn`, the regressor and least squares, on the same five folds."""
    folds = list(KFold(5, shuffle=True, random_state=seed).split(frame))
    features, actual = frame.drop(columns="target"), frame["target"]
    learned = pd.concat(
        bnet.learn(frame.iloc[seen]).predict(features.iloc[unseen], "target", summary=True)["mean"]
        for seen, unseen in folds
    )
    others = (
        cross_val_predict(each, features, actual, cv=folds)
        for each in (BayesNetRegressor(), LinearRegression())
    )
    return [r2_score(actual, predicted) for predicted in (learned.sort_index(), *others)]


def _filling_errors(frame: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
    """Return the errors of bnet and of IterativeImputer, in sds. Each sees only a blanked frame."""
    is_blank = np.random.default_rng(seed).random(frame.shape) < _BLANK_SHARE
    blanked = frame.mask(is_blank)
    fillings = (
        bnet.impute(bnet.learn(blanked), blanked),
        IterativeImputer(max_iter=100, random_state=0).fit_transform(blanked),
    )
    return [((frame - filled) / frame.std()).where(is_blank) for filled in fillings]


def _row(task: str, figure: str, ours: float, rival: str, theirs: float) -> Sequence[str]:
    return task, figure, f"{ours:.3f}", rival, f"{theirs:.3f}"
