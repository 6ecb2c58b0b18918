"""A Bayesian network as a scikit-learn classifier or regressor."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_any_real_numeric_dtype
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bnet import analysis
from bnet.cases import frames
from bnet.errors import BnetWarning, QueryError
from bnet.learning.parameters.fitting import fit
from bnet.learning.structure.learner import learn
from bnet.learning.structure_argument import read_structure
from bnet.learning.weights import in_cases, relative_unit, row_weights
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.model.evidence.out_of_range import warn_of_range
from bnet.model.linear import is_in_logs
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.training.recipe import OTHERS
from bnet.network import Network
from bnet.spec.structure import Structure
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.data_frames import as_pandas
from bnet.support.text import counted, quote

# The regressor's default limit. With `learn`'s own, a target that depends on many features would
# lose some of them, and with none a search among thousands would take too long.
_MOST_PARENTS = 100


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share: learning a network, and reading rows for it."""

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
        """Learn the network from features and their targets.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The features. The columns of an array are called x0, x1 and so on.
        y : array-like of shape (n_samples,)
            The class of each row or, for the regressor, its number.
        sample_weight : array-like of shape (n_samples,), optional
            How many cases each row stands for. Light weights, such as those that sum to 1, are
            taken as relative, and are scaled up.

        Returns
        -------
        self
            This estimator, fitted.

        Raises
        ------
        ValueError
            If the data or a parameter is not valid, which `bnet.learn` reports as a `QueryError`.

        Examples
        --------
        >>> import bnet.sklearn
        >>> import pandas as pd
        >>> X = pd.DataFrame({"sky": ["grey"] * 4 + ["blue"] * 4})
        >>> y = pd.Series(["rain"] * 4 + ["dry"] * 4, name="weather")
        >>> classifier = bnet.sklearn.BayesNetClassifier("naive").fit(X, y)
        >>> classifier.target_, classifier.network_.parents("sky")
        ('weather', ['weather'])
        """
        name = self.target or getattr(y, "name", None)
        labels = self._target_column(validate_data(self, y=y))
        frame = self._frame(X, reset=True)
        if len(labels) != len(frame) or len(frame) < 2:
            raise ValueError(
                f"it takes two rows or more, and a target for each: X has {len(frame)} sample(s), "
                f"and y {len(labels)}"
            )
        given = None if self.structure is None else read_structure(self.structure)
        self.target_ = self._target(name, frame, given)
        frame = frame.copy()  # which joins its blocks, or pandas would warn of one more
        frame[self.target_] = labels
        weights = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight)
        with _as_value_errors():
            weights = _weights_in_cases(frame, weights)
            self.network_ = self._network(frame, weights, given)
        self._numeric_states = _numeric_states(self.network_.model, frame)
        self._calibrate(frame, weights)
        return self

    def _target_column(self, y: Array) -> Any:
        """Check the values of the target, and return them as a column to learn from."""
        raise NotImplementedError

    def _options(self, frame: pd.DataFrame) -> dict[str, Any]:
        """Return the options of `learn` whose defaults depend on the estimator and the frame."""
        return {"bins": self.bins, "max_parents": self.max_parents}

    def _calibrate(self, frame: pd.DataFrame, weights: Array) -> None:
        """Make any last adjustment, from the rows that the network was fitted to."""

    def _answers(self, frame: pd.DataFrame, summary: bool) -> Array:
        """Return the target's posterior or summary, by reading of the rows and then by row."""
        net, known = self.network_, self.network_.model.names
        used = frame.loc[:, [bool(known.candidates(label)) for label in frame.columns]]
        with _as_value_errors():
            if not used.shape[1]:
                prior = analysis.summary(net, self.target_) if summary else net.query(self.target_)
                return np.tile(prior, (1, len(frame), 1))
            readings = _at_nearest_states(_without_zeros(net.model, used), self._numeric_states)
            _warn_of_unknown(net.model, readings[0])
            predict = partial(net.predict, target=self.target_, summary=summary, unknown="blank")
            return np.array([predict(rows) for rows in readings])

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Check the features, and return them as a frame, in which each keeps its own type."""
        is_frame = isinstance(X := as_pandas(X), pd.DataFrame)
        array_checks = {"dtype": None, "ensure_all_finite": "allow-nan"}
        checked = validate_data(self, X, reset=reset, skip_check_array=is_frame, **array_checks)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(checked).infer_objects().set_axis(pd.Index(names, dtype=str), axis=1)

    def _target(self, name: object, frame: pd.DataFrame, given: Structure | None) -> str:
        """Return the name of the target's node, which must differ from every feature's."""
        columns = Names(list(frame.columns))
        if self.target is not None and columns.candidates(self.target):
            raise ValueError(f"the target {self.target!r} is also a column of X")
        if given and self.target is None:
            spare = [node for node in given.model.nodes if not columns.candidates(node)]
            found = Names(spare).candidates(name) or range(len(spare))
            if len(found) != 1:
                raise ValueError("say which node of the structure is the target, with target=")
            return spare[found[0]]
        text = "target" if name is None else str(name).strip() or "target"
        while columns.candidates(text):
            text += "_"
        return text

    def _network(self, frame: pd.DataFrame, weights: Array, given: Structure | None) -> Network:
        """Learn the network, or fit the given structure, to a frame that includes the target."""
        shared: dict[str, Any] = {
            "weights": weights,
            "pseudocount": self.pseudocount,
            "seed": self.seed,
        }
        frame = frames.without(frame, self.ignore)
        if given:
            nodes, columns = given.model.nodes, Names(list(frame.columns))
            if given.open == nodes.keys() and all(map(columns.candidates, nodes)):
                # It has only links between columns. Learning with just those links gives it bins.
                used = pd.DataFrame({n: frame.iloc[:, columns.find(n, "column")] for n in nodes})
                links = [(parent, name) for name, node in nodes.items() for parent in node.parents]
                bins = self._options(used)["bins"]
                return learn(used, self.target_, required=links, max_parents=0, bins=bins, **shared)
            if not (isinstance(self.bins, str) and self.bins == "auto"):
                raise ValueError("bins go with a structure that has only links between columns")
            return fit(given, frame, **shared)
        names = ("method", "required", "forbidden", "tiers")
        options = {name: getattr(self, name) for name in names} | shared
        options |= {"score": self.criterion, **self._options(frame)}
        return learn(frame, self.target_, **options)


class BayesNetClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A classifier that learns a network of the features and the class, and gives its posterior.

    Features may be numbers, text or categories, and may be blank. They need no scaling or encoding.
    In a column with few numbers, a new one counts as the nearest that `fit` saw. Any other new
    state counts as blank, with a warning.

    Parameters
    ----------
    method : {"hill-climb", "tan", "naive", "pc"}, default "hill-climb"
        How the links are found, as for `bnet.learn`.
    structure : Network, path, dict, list of (str, str) or networkx.DiGraph, optional
        The links to use in place of learning them, in any form that `bnet.fit` takes.
    target : str, optional
        The name of the class's node. By default it is the name of `y`, or the structure's one node
        with no column, or "target".
    criterion : {"bic", "aic", "bdeu", "k2"}, default "bic"
        The `score` of `bnet.learn`, a name that in a classifier belongs to a method.
    required : iterable of (str, str), optional
        The (parent, child) links that the network must have.
    forbidden : iterable of (str, str), optional
        The (parent, child) links that it must not have.
    tiers : sequence of iterables of str, optional
        Groups of columns, in order. No link runs from a later tier to an earlier one.
    max_parents : int, optional
        The most parents that hill climbing gives a node, as for `bnet.learn`.
    bins : str, int, sequence of float, None or dict, default "auto"
        What becomes of a numeric feature, as for `bnet.learn`. With a `structure`, it applies
        only if that has nothing but links between columns.
    pseudocount : float, default 1
        Added to every count when the tables are fitted.
    ignore : column label or iterable of them, optional
        Features to leave out.
    seed : int, default 0
        For the search's random moves, and for blanks.

    Attributes
    ----------
    network_ : Network
        The fitted network, to query, draw or save.
    target_ : str
        The name of the class's node in it.
    classes_ : numpy.ndarray
        The classes, sorted.
    temperature_ : float
        What the logarithms of the network's posterior are divided by. A normal node is too sure
        about a number far in its tails, so with quantities this is the temperature, 1 or more, that
        gives the fitted rows the least log loss. Otherwise it is 1.
    n_features_in_ : int
        The number of features that `fit` saw.
    feature_names_in_ : numpy.ndarray
        Their names, if they were the columns of a frame and were all strings.

    Examples
    --------
    >>> import bnet.sklearn
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> classifier = bnet.sklearn.BayesNetClassifier("tan").fit(X, y)
    >>> round(classifier.score(X, y), 2)
    0.97
    """

    def _target_column(self, y: Array) -> Any:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return pd.Categorical.from_codes(codes, pd.Index(self.classes_))

    def _posteriors(self, frame: pd.DataFrame) -> Array:
        """Return the network's probability of each class. A structure may have other states too."""
        variable = find_variable(model := self.network_.model, self.target_)
        states = [find_state(model, variable, each) for each in self.classes_.tolist()]
        return np.asarray(self._answers(frame, summary=False).mean(axis=0)[:, states])

    def _calibrate(self, frame: pd.DataFrame, weights: Array) -> None:
        self.temperature_ = 1.0
        if not self.network_.model.quantities:
            return
        frame, weights = frame[weights > 0], weights[weights > 0]
        classes = frame.pop(self.target_).cat.codes.to_numpy()
        logs = np.log(self._posteriors(frame).clip(np.finfo(float).tiny))

        def log_loss(power: float) -> float:
            tempered = log_softmax(power * logs, axis=1)
            return -float(weights @ tempered[np.arange(len(logs)), classes])

        power = minimize_scalar(log_loss, bounds=(0, 1), method="bounded").x
        self.temperature_ = 1 / power if log_loss(power) < log_loss(1) else 1.0

    def predict_proba(self, X: Any) -> Array:
        """Return the posterior probability of each class, for each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The same features as `fit` had. A blank cell is unobserved.

        Returns
        -------
        numpy.ndarray of shape (n_samples, n_classes)
            The probabilities, with the classes in the order of `classes_`.

        Raises
        ------
        sklearn.exceptions.NotFittedError
            If `fit` has not been called.
        ValueError
            If the features are not those that `fit` had.

        Examples
        --------
        >>> import bnet.sklearn
        >>> import pandas as pd
        >>> X = pd.DataFrame({"sky": ["grey"] * 4 + ["blue"] * 4})
        >>> y = pd.Series(["rain"] * 4 + ["dry"] * 4, name="weather")
        >>> classifier = bnet.sklearn.BayesNetClassifier("naive").fit(X, y)
        >>> classifier.predict_proba(pd.DataFrame({"sky": ["grey", None]})).round(2).tolist()
        [[0.17, 0.83], [0.5, 0.5]]
        """
        check_is_fitted(self)
        found = self._posteriors(self._frame(X, reset=False)) ** (1 / self.temperature_)
        return np.asarray(found / found.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Return the most probable class for each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The same features as `fit` had. A blank cell is unobserved.

        Returns
        -------
        numpy.ndarray of shape (n_samples,)
            One of `classes_` for each row.

        Raises
        ------
        sklearn.exceptions.NotFittedError
            If `fit` has not been called.
        ValueError
            If the features are not those that `fit` had.

        Examples
        --------
        >>> import bnet.sklearn
        >>> import pandas as pd
        >>> X = pd.DataFrame({"sky": ["grey"] * 4 + ["blue"] * 4})
        >>> y = pd.Series(["rain"] * 4 + ["dry"] * 4, name="weather")
        >>> classifier = bnet.sklearn.BayesNetClassifier("naive").fit(X, y)
        >>> classifier.predict(pd.DataFrame({"sky": ["blue", "grey"]})).tolist()
        ['dry', 'rain']
        """
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class BayesNetRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A regressor that learns a network of the features and the target, and gives its mean.

    Features may be numbers, text or categories, and may be blank. They need no scaling or encoding.

    Parameters
    ----------
    method, structure, target, criterion, required, forbidden, tiers : optional
        How the links are found, and the name of the target's node, as for `BayesNetClassifier`.
    max_parents : int, optional
        The most parents that hill climbing gives a node. By default it is 100.
    bins : str, int, sequence of float, None or dict, default "auto"
        As for `bnet.learn`, but "auto" makes every numeric or Boolean column a normal node. The
        target is always one, unless a dict names it.
    pseudocount, ignore, seed : optional
        As for `BayesNetClassifier`.

    Attributes
    ----------
    network_, target_, n_features_in_, feature_names_in_
        As for `BayesNetClassifier`.

    Examples
    --------
    >>> import bnet.sklearn
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> round(bnet.sklearn.BayesNetRegressor().fit(X, y).score(X, y), 1)
    0.5
    """

    def _target_column(self, y: Array) -> Any:
        return y.astype(float)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        frame = super()._frame(X, reset)
        flags = [name for name, column in frame.items() if infer_dtype(column) == "boolean"]
        return frame.astype(dict.fromkeys(flags, "Float64")) if self.structure is None else frame

    def _options(self, frame: pd.DataFrame) -> dict[str, Any]:
        given = self.bins if isinstance(self.bins, Mapping) else {OTHERS: self.bins}
        normal: list[Any] = [self.target_]
        if str(given.get(OTHERS, "auto")) == "auto":
            # As states, columns with few numbers would each multiply the target's regressions.
            numeric = (name for name in frame if is_any_real_numeric_dtype(frame[name]))
            normal += [name for name in numeric if frame[name].nunique() > 1]
        most = _MOST_PARENTS if self.max_parents is None else self.max_parents
        return {"bins": dict.fromkeys(normal, "normal") | dict(given), "max_parents": most}

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Return the target's posterior mean for each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The same features as `fit` had. A blank cell is unobserved.
        return_std : bool, default False
            Whether to return the posterior's sd too, as scikit-learn's Bayesian regressors do.

        Returns
        -------
        numpy.ndarray of shape (n_samples,), or a pair of them
            The means and, if they are asked for, the sds.

        Examples
        --------
        >>> import bnet.sklearn
        >>> cases = bnet.example("race").sample(2000, do={"Course": "full"}, seed=0)
        >>> regressor = bnet.sklearn.BayesNetRegressor().fit(cases[["Gain"]], cases["You"])
        >>> means, sds = regressor.predict(cases[["Gain"]], return_std=True)
        >>> round(float(sds[0]), 1)
        1.0
        """
        check_is_fitted(self)
        found = self._answers(self._frame(X, reset=False), summary=True)
        means, sds = found[..., 0], found[..., 1]
        sd = np.sqrt((sds**2).mean(axis=0) + means.var(axis=0))  # of the mixture of the readings
        return (means.mean(axis=0), sd) if return_std else means.mean(axis=0)


def _weights_in_cases(frame: pd.DataFrame, weights: Array) -> Array:
    """Return the weights as numbers of cases. Light ones are taken as relative, and scaled up."""
    if weights.ndim == 0:
        weights = np.full(len(frame), weights)
    values = row_weights(frame, weights)
    return in_cases(values, min(relative_unit(values[values > 0]), 1)) if values.any() else values


def _numeric_states(model: Model, frame: pd.DataFrame) -> dict[str, Array]:
    """Return the sorted numbers of each numeric column whose node has a state for each number."""
    levels = {}
    for label, column in frame.items():
        if model.names.candidates(label) and is_any_real_numeric_dtype(frames.as_printed(column)):
            node = model.node_of[find_variable(model, label)]
            numbers = [numerals.plain(state) for state in node.states]
            if not node.domain.is_numeric and None not in numbers:
                levels[str(label)] = np.sort(np.array(numbers, float))
    return levels


def _at_nearest_states(frame: pd.DataFrame, levels: dict[str, Array]) -> list[pd.DataFrame]:
    """Move each number to its nearest state. If any is halfway, return a frame for each side."""
    lower, upper, halfway = frame.copy(deep=False), frame.copy(deep=False), False
    for name, own in levels.items():
        if not is_any_real_numeric_dtype(column := frames.as_printed(frame[name])):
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


def _without_zeros(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with a blank for each 0 in a lognormal column, which cannot have one."""
    frame = frame.copy(deep=False)
    for variable, position in frames.match_columns(model, frame.columns).items():
        column = frame.iloc[:, position]
        if is_in_logs(model.node_of[variable]) and (count := int((column == 0).sum())):
            _warn_of_unobserved(model.variables[variable], count)
            frame[column.name] = column.mask(column == 0)
    return frame


def _warn_of_unknown(model: Model, frame: pd.DataFrame) -> None:
    columns = frames.match_columns(model, frame.columns)
    for name, count in frames.count_unknown(model, frame, columns).items():
        _warn_of_unobserved(name, count)


def _warn_of_unobserved(name: str, count: int) -> None:
    message = f"{quote(name)} lacks the value in {counted(count, 'row')}, taken as unobserved"
    warnings.warn(message, BnetWarning, stacklevel=5)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    """Turn a QueryError into the ValueError that scikit-learn's callers expect of bad data."""
    try:
        yield
    except QueryError as error:
        raise ValueError(str(error)) from error
