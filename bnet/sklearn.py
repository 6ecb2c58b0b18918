"""A Bayesian network as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from bnet.cases import frames
from bnet.errors import BnetWarning, QueryError
from bnet.learning import fit, learn
from bnet.learning.data import relative_unit, row_weights, scaled
from bnet.learning.parameters.structure import read_structure
from bnet.model.evidence.beyond import warn_of_range
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.network import Network
from bnet.spec.structure import Structure
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.text import counted, quote

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'bnet.sklearn needs scikit-learn 1.6 or later: install it, or the extra "sklearn"'
    ) from error


class BayesNetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a network of the features and the class, and predicts by its posterior.

    The parameters are those of `bnet.learn`, whose `score` is `criterion` here. With a `structure`,
    as `bnet.fit` takes it, the links are its own. `target` names the class's node. By default
    that is the name of `y`, or the structure's one node with no column, or "target".

    Features may be numbers, text or categories, and may be blank. A number that was never seen
    counts as the nearest that was. Any other such value counts as blank, with a warning.
    After `fit`, `network_` is the network, and `target_` the class's node in it.
    """

    def __init__(
        self,
        method: str = "hill-climb",
        *,
        structure: Any = None,
        target: str | None = None,
        criterion: str = "bic",
        required: Any = (),
        forbidden: Any = (),
        tiers: Any = (),
        max_parents: int | None = None,
        bins: Any = "auto",
        pseudocount: float = 1,
        ignore: Any = (),
        seed: int = 0,
    ) -> None:
        self.method, self.criterion = method, criterion
        self.structure, self.target = structure, target
        self.required, self.forbidden, self.tiers = required, forbidden, tiers
        self.max_parents, self.bins, self.pseudocount = max_parents, bins, pseudocount
        self.ignore, self.seed = ignore, seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = self.target or getattr(y, "name", None)
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        frame = self._frame(X, reset=True)
        if len(labels) != len(frame) or len(frame) < 2:
            raise ValueError(
                f"it takes two rows or more, and a class for each: X has {len(frame)} sample(s), "
                f"and y {len(labels)}"
            )
        self.classes_, codes = np.unique(labels, return_inverse=True)
        given = None if self.structure is None else read_structure(self.structure)
        self.target_ = self._target(name, frame, given)
        frame[self.target_] = pd.Categorical.from_codes(codes, pd.Index(self.classes_))
        weights = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight)
        with _as_value_errors():
            self.network_ = self._network(frame, _as_cases(frame, weights), given)
            model = self.network_.model
            variable = find_variable(model, self.target_)
            self._states = [find_state(model, variable, each) for each in self.classes_.tolist()]
        self._levels = _levels(model, frame)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        frame, net = self._frame(X, reset=False), self.network_
        known = net.model.names
        used = frame.loc[:, [bool(known.candidates(label)) for label in frame.columns]]
        with _as_value_errors():
            if used.shape[1]:
                readings = _at_levels(used, self._levels)
                _warn_of_unknown(net.model, readings[0])
                each = [net.predict(rows, self.target_, unknown="blank") for rows in readings]
                found = np.mean(each, axis=0)
            else:
                found = np.tile(net.query(self.target_), (len(frame), 1))
        found = found[:, self._states]  # a structure may have states that no row had
        return np.asarray(found / found.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """A frame keeps its columns' types, which one array could not."""
        is_frame = isinstance(X, pd.DataFrame)
        checked = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_frame,
            dtype=None,
            ensure_all_finite="allow-nan",
        )
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(checked).infer_objects().set_axis(pd.Index(names, dtype=str), axis=1)

    def _target(self, name: object, frame: pd.DataFrame, given: Structure | None) -> str:
        columns = Names(list(frame.columns))
        if self.target is not None and columns.candidates(self.target):
            raise ValueError(f"the target {self.target!r} is also a column of X")
        if given and self.target is None:
            spare = [node for node in given.model.nodes if not columns.candidates(node)]
            found = Names(spare).candidates(name) or range(len(spare))
            if len(found) != 1:
                raise ValueError("say which node of the structure is the class, with target=")
            return spare[found[0]]
        text = "target" if name is None else str(name).strip() or "target"
        while columns.candidates(text):
            text += "_"
        return text

    def _network(self, frame: pd.DataFrame, weights: Array, given: Structure | None) -> Network:
        shared: dict[str, Any] = {
            "weights": weights,
            "pseudocount": self.pseudocount,
            "seed": self.seed,
        }
        frame = frames.without(frame, self.ignore)
        if given:
            nodes, columns = given.model.nodes, Names(list(frame.columns))
            if given.open == nodes.keys() and all(map(columns.candidates, nodes)):
                used = pd.DataFrame({n: frame.iloc[:, columns.find(n, "column")] for n in nodes})
                links = [(parent, name) for name, node in nodes.items() for parent in node.parents]
                return learn(
                    used, self.target_, required=links, max_parents=0, bins=self.bins, **shared
                )
            if not (isinstance(self.bins, str) and self.bins == "auto"):
                raise ValueError("bins go with a structure that has only links between columns")
            return fit(given, frame, **shared)
        names = ("method", "required", "forbidden", "tiers", "max_parents", "bins")
        options: dict[str, Any] = {name: getattr(self, name) for name in names} | {
            "score": self.criterion
        }
        return learn(frame, self.target_, **options, **shared)


def _as_cases(frame: pd.DataFrame, weights: Array) -> Array:
    """scikit-learn's weights are often relative, so they are scaled up if they are light."""
    if not weights.ndim:
        weights = np.full(len(frame), weights)
    values = row_weights(frame, weights)
    return scaled(values, min(relative_unit(values[values > 0]), 1)) if values.any() else values


def _levels(model: Model, frame: pd.DataFrame) -> dict[str, Array]:
    """For each column of numbers whose node has a state for each, those numbers in order."""
    levels = {}
    for label, column in frame.items():
        if model.names.candidates(label) and is_any_real_numeric_dtype(frames.plain(column)):
            node = model.owners[find_variable(model, label)]
            numbers = [numerals.plain(state) for state in node.states]
            if not node.bins and None not in numbers:
                levels[str(label)] = np.sort(np.array(numbers, float))
    return levels


def _at_levels(frame: pd.DataFrame, levels: dict[str, Array]) -> list[pd.DataFrame]:
    """With each number at its nearest level. If any is halfway, there is a frame for each side."""
    lower, upper, halfway = frame.copy(deep=False), frame.copy(deep=False), False
    for name, own in levels.items():
        if not is_any_real_numeric_dtype(column := frames.plain(frame[name])):
            continue
        values = column.to_numpy(float, na_value=np.nan)
        if not (unseen := np.isfinite(values) & ~np.isin(values, own)).any():
            continue
        if count := int((unseen & ((values < own[0]) | (values > own[-1]))).sum()):
            warn_of_range(name, count, own[0], own[-1])
        middles = (own[:-1] + own[1:]) / 2
        lower[name] = np.where(unseen, own[np.searchsorted(middles, values, "left")], values)
        upper[name] = np.where(unseen, own[np.searchsorted(middles, values, "right")], values)
        halfway |= not lower[name].equals(upper[name])
    return [lower, upper] if halfway else [lower]


def _warn_of_unknown(model: Model, frame: pd.DataFrame) -> None:
    columns = frames.match_columns(model, frame.columns)
    for name, count in frames.count_unknown(model, frame, columns).items():
        message = f"{quote(name)} lacks the value in {counted(count, 'row')}, taken as unobserved"
        warnings.warn(message, BnetWarning, stacklevel=3)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    """As scikit-learn's callers expect of bad data."""
    try:
        yield
    except QueryError as error:
        raise ValueError(str(error)) from error
