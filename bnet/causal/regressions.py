"""Flexible regressions on some columns, for confounding whose form is not known."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from bnet.causal.columns import Column, strata
from bnet.errors import TooLarge
from bnet.support import limits
from bnet.support.arrays import Array, Generator

_ROWS_PER_TERM = 10  # at the least, for products of columns to be added to the terms
_ROWS_PER_VALUE = 5  # on average, for the values of a number to recur
_MOST_TERMS = 400  # for the same. The work grows with their square.
_FOLDS, _MANY_ROWS = 5, 20_000  # with more rows than this, two folds lose nothing
_PENALTIES = np.logspace(-2, 4, 13)
_TREES = {"max_leaf_nodes": 4, "max_iter": 120, "early_stopping": False, "random_state": 0}
_STEPS = 8  # regions, that are added to splines which may have missed a threshold
_MOST_PAIRED = 8  # measurements, for the trees to be given the combinations of each two


def standardised(numbers: Array) -> Array:
    return np.asarray(
        (numbers - numbers.mean(axis=0)) / np.where(np.ptp(numbers, axis=0), numbers.std(axis=0), 1)
    )


def linear_terms(column: Column) -> Array:
    """Return a measurement in standard units, or else an indicator of each state but the first."""
    if not column.states and column.numbers is not None:
        return standardised(column.numbers[:, None])
    _check_size(len(column.codes), len(column.states))
    return np.asarray(column.codes[:, None] == np.unique(column.codes)[1:], float)


def splines(numbers: Array, at: Array | None = None) -> Array:
    """Return cubic splines whose knots are quantiles of some numbers, at those or at others.

    More rows get more knots, so that the bias falls as fast as the standard error does.
    """
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, round(len(numbers) ** 0.25))))
    knots = knots if len(knots) > 1 else knots + np.arange(2)
    basis = SplineTransformer(knots=knots[:, None], include_bias=False).fit(numbers[:, None])
    return np.asarray(basis.transform((numbers if at is None else at)[:, None]))


def curved_terms(columns: Sequence[Column]) -> Array:
    """Return terms whose sums can follow curves and interactions, as far as the rows allow.

    A number whose values recur gets a term for each, as it may be a mere code.
    """
    length, lines = len(columns[0].codes), list(map(linear_terms, columns))
    curves = [splines(c.numbers) for c in columns if not c.states and c.numbers is not None]
    terms = np.hstack([*lines, *curves])
    room = min(length // _ROWS_PER_TERM, _MOST_TERMS)
    if terms.shape[1] + sum(a.shape[1] * b.shape[1] for a, b in combinations(lines, 2)) <= room:
        terms = np.hstack([terms, *(products(a, b) for a, b in combinations(lines, 2))])
    for column in columns:
        if not column.states and column.numbers is not None:
            values = np.unique(column.numbers)
            if len(values) <= min(length // _ROWS_PER_VALUE, _MOST_TERMS - terms.shape[1]):
                terms = np.hstack([terms, column.numbers[:, None] == values])
    discrete = [column for column in columns if column.states]
    index, size = strata(discrete, length)
    if len(discrete) > 2 and terms.shape[1] + size <= room:
        terms = np.hstack([terms, index[:, None] == np.arange(1, size)])
    return terms


def products(one: Array, other: Array) -> Array:
    """Return each term of one set times each of another."""
    _check_size(len(one), one.shape[1] * other.shape[1])
    return np.asarray((one[:, :, None] * other[:, None]).reshape(len(one), -1))


def steps(columns: Sequence[Column], target: Array) -> Array:
    """Return indicators of the regions in which a small tree finds a target to have one level."""
    lines = np.hstack(list(map(linear_terms, columns)))
    tree = DecisionTreeRegressor(
        max_leaf_nodes=_STEPS, min_samples_leaf=_ROWS_PER_TERM, random_state=0
    )
    leaves = tree.fit(lines, target).apply(lines)
    return np.asarray(leaves[:, None] == np.unique(leaves))


def _check_size(rows: int, terms: int) -> None:
    if rows * terms > limits.TABLE_ENTRIES:
        raise TooLarge(
            f"a regression of {rows:,} rows on {terms:,} terms would pass the limit of "
            f"{limits.TABLE_ENTRIES:,} entries: join some states, or use fewer rows"
        )


class LeastSquares:
    """Regressions on the curved terms of some columns, of which there may be none."""

    def __init__(self, columns: Sequence[Column], more: Sequence[Array] = ()) -> None:
        terms = np.hstack([curved_terms(columns), *more]) if columns else np.zeros((1, 0))
        self._terms = terms - terms.mean(axis=0)
        self._inverse = np.linalg.pinv(self._terms.T @ self._terms, 1e-10, hermitian=True)

    def residuals(self, targets: Array) -> Array:
        targets = targets - targets.mean(axis=0)
        if not self._terms.size:
            return np.asarray(targets)
        return np.asarray(targets - self._terms @ (self._inverse @ (self._terms.T @ targets)))


class CrossFitter:
    """Predicts each row from models that were fitted to other rows (Chernozhukov et al., 2018).

    A line, splines and boosted trees are each tried. Their predictions are blended by the weights
    that fit best, so that a simple relation costs no more than it should.
    """

    def __init__(self, columns: Sequence[Column], rng: Generator) -> None:
        lines = np.hstack(list(map(linear_terms, columns)))
        # A tree splits on one term at a time, so it is slow to find a slanting or curved boundary.
        measured = [linear_terms(column) for column in columns if not column.states]
        pairs = combinations(measured if len(measured) <= _MOST_PAIRED else [], 2)
        paired = [each for a, b in pairs for each in (a + b, a - b, a * b)]
        self._terms = [lines, curved_terms(columns), np.hstack([lines, *paired])]
        folds = _FOLDS if len(lines) <= _MANY_ROWS else 2
        self._folds = rng.permutation(len(lines)) % folds

    def means(self, target: Array, among: Array | None = None) -> Array:
        """Return the expected target in every row, as it is `among` some of them."""
        among = np.ones(len(target), bool) if among is None else among
        centre, ridge = target[among].mean(), RidgeCV(_PENALTIES)
        models = [ridge, ridge, HistGradientBoostingRegressor(**_TREES)]
        return self._blend(models, target - centre, among) + float(centre)

    def chances(self, event: Array) -> Array:
        """Return the probability of an event in every row."""
        logistic = LogisticRegression(solver="newton-cholesky")
        models = [logistic, logistic, HistGradientBoostingClassifier(**_TREES)]
        return self._blend(models, event.astype(float), np.ones(len(event), bool))

    def _blend(self, models: Sequence[Any], target: Array, among: Array) -> Array:
        # Threads gain little on models this small, and on a busy machine they wait for each other.
        with threadpool_limits(1):
            found = self._each_prediction(models, target, among)
        weights, _ = nnls(found[among], target[among])
        return np.asarray(found @ weights / weights.sum() if weights.any() else found[:, 0])

    def _each_prediction(self, models: Sequence[Any], target: Array, among: Array) -> Array:
        found = np.empty((len(target), len(models)))
        for fold in np.unique(self._folds):
            held, used = self._folds == fold, among & (self._folds != fold)
            (line, curve, trees), (lines, curves, splits) = models, self._terms
            by_line = _predictions(line.fit(lines[used], target[used]), lines)
            splits = np.column_stack([splits, by_line])
            found[held, 0] = by_line[held]
            found[held, 1] = _predictions(curve.fit(curves[used], target[used]), curves[held])
            found[held, 2] = _predictions(trees.fit(splits[used], target[used]), splits[held])
        return found


def _predictions(model: Any, terms: Array) -> Array:
    is_classifier = hasattr(model, "predict_proba")
    return np.asarray(model.predict_proba(terms)[:, 1] if is_classifier else model.predict(terms))
