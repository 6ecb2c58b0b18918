"""Predictions beside logistic regression's, on the tables that come with scikit-learn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bnet.sklearn import BayesNetClassifier

_CONTENDERS = {
    "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    **{f"`{method}`": BayesNetClassifier(method) for method in ("tan", "hill-climb", "naive")},
}

HEADER = ("Table", *_CONTENDERS)


def rows() -> Iterator[Sequence[str]]:
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    for name in ("iris", "wine", "breast_cancer", "digits"):
        features, classes = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        results = [
            cross_validate(each, features, classes, cv=folds, scoring=["accuracy", "neg_log_loss"])
            for each in _CONTENDERS.values()
        ]
        accuracies = [each["test_accuracy"].mean() for each in results]
        losses = [-each["test_neg_log_loss"].mean() for each in results]
        cells = (
            f"{_marked(accuracy, max(accuracies))}, {_marked(loss, min(losses))}"
            for accuracy, loss in zip(accuracies, losses, strict=True)
        )
        yield (name.replace("_", " "), *cells)


def _marked(figure: float, best: float) -> str:
    return f"**{figure:.3f}**" if f"{figure:.3f}" == f"{best:.3f}" else f"{figure:.3f}"
