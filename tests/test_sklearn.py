"""The classifier and the regressor, in scikit-learn's own checks and tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bnet
from bnet.sklearn import BayesNetClassifier, BayesNetRegressor

ASIA = bnet.example("asia")
CASES = ASIA.sample(2000, seed=0).astype(str)
X, Y = CASES.drop(columns="bronc"), CASES["bronc"]
CODES = (X == "yes").to_numpy(int)


# Some rows of a test fold are beyond the others' range.
BEYOND = pytest.mark.filterwarnings("ignore:.*beyond the range")


@BEYOND
@parametrize_with_checks([BayesNetClassifier(), BayesNetClassifier("tan"), BayesNetRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_naive_bayes_is_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.choice([30, 4, 100], 300)
    features = (rng.integers(3, size=(300, 4)) + (y[:, None] > 10)).clip(0, 2)
    prior = (np.unique(y, return_counts=True)[1] + 1) / 303
    expected = CategoricalNB(class_prior=prior).fit(features, y).predict_proba(features)
    assert BayesNetClassifier("naive").fit(features, y).predict_proba(features) == pytest.approx(
        expected
    )


@BEYOND
def test_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(SelectKBest(k=6), BayesNetClassifier())
    grid = {"bayesnetclassifier__max_parents": [0, 2], "bayesnetclassifier__bins": [3, "auto"]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*datasets.load_wine(return_X_y=True))
    assert search.best_params_["bayesnetclassifier__max_parents"] == 2
    assert search.best_score_ > 0.9


def test_text_blanks_and_new_values():
    model = BayesNetClassifier().fit(X.mask(np.random.default_rng(0).random(X.shape) < 0.1), Y)
    rows = X[:3].assign(dysp=["sometimes", None, "yes"])
    expected = model.network_.predict(rows.replace("sometimes", None), "bronc")[model.classes_]
    with pytest.warns(bnet.BnetWarning, match="'dysp' lacks the value in 1 row"):
        assert model.predict_proba(rows) == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("classes", [Y, Y.to_numpy(), Y == "yes"])
def test_a_structure_keeps_its_own_order_of_states(classes):
    model = BayesNetClassifier(structure=ASIA).fit(X, classes)
    expected = bnet.fit(ASIA, CASES).predict(X, "bronc")[["no", "yes"]]
    assert model.predict_proba(X) == pytest.approx(expected.to_numpy())


def test_a_structure_of_edges_and_a_feature_with_the_targets_name():
    model = BayesNetClassifier(structure=[("smoke", "class"), ("class", "dysp")]).fit(X, Y)
    assert (model.target_, model.network_.parents("dysp")) == ("class", ["class"])
    named = BayesNetClassifier().fit(pd.DataFrame({"target": X["dysp"]}), Y.to_numpy())
    assert named.network_.variables == ["target", "target_"]
    with pytest.raises(ValueError, match="which node"):
        BayesNetClassifier(structure=[("one", "dysp"), ("other", "dysp")]).fit(X, Y)


def test_a_structure_of_links_has_its_measurements_binned():
    features, classes = datasets.load_iris(return_X_y=True, as_frame=True)
    given = BayesNetClassifier(structure=[("target", name) for name in features], bins=3)
    expected = BayesNetClassifier("naive", bins=3).fit(features, classes).predict_proba(features)
    assert given.fit(features, classes).predict_proba(features) == pytest.approx(expected)
    with pytest.raises(ValueError, match="only links"):
        BayesNetClassifier(structure=ASIA, bins=3).fit(X, Y)


def test_boosting_passes_weights_that_sum_to_one():
    boosted = AdaBoostClassifier(BayesNetClassifier(), n_estimators=3).fit(CODES, Y)
    alone = BayesNetClassifier().fit(CODES, Y.to_numpy())
    assert boosted.estimators_[0].network_.dumps() == alone.network_.dumps()
    assert boosted.score(CODES, Y) > 0.8


@pytest.mark.parametrize("total", [1, 0.8, 100, 1000])
def test_relative_weights_count_as_the_rows_or_their_effective_number(total):
    weights = np.random.default_rng(0).random(len(X))
    unit = weights.mean() if total <= 1 else weights @ weights / weights.sum()
    expected = BayesNetClassifier().fit(X, Y, weights / unit).predict_proba(X)
    model = BayesNetClassifier().fit(X, Y, weights / weights.sum() * total)
    assert model.predict_proba(X) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"bins": None}, {"structure": [("x0", "y")]}])
def test_a_new_number_counts_as_the_nearest_that_was_seen(options):
    k = np.repeat([0, 1, 2, 4, 5, 6, 8], 50)[:, None]
    model = BayesNetClassifier(**options).fit(k, k[:, 0] > 3)
    low, high = model.predict_proba([[2], [8]])[:, 1]
    assert low < 0.05 < 0.95 < high
    found = model.predict_proba([[7], [2.4], [3], [np.nan]])[:, 1]
    assert found == pytest.approx([high, low, 0.5, 4 / 7], abs=0.005)
    with pytest.warns(bnet.BnetWarning, match="'x0' has 2 numbers beyond the range.* 0 to 8"):
        assert model.predict([[80], [-1]]).tolist() == [True, False]


def test_numbers_that_are_categories_have_no_order():
    codes = pd.DataFrame({"code": pd.Categorical([1, 2, 9] * 50)})
    model = BayesNetClassifier().fit(codes, codes["code"].to_numpy() == 9)
    with pytest.warns(bnet.BnetWarning, match="lacks the value"):
        assert model.predict_proba(pd.DataFrame({"code": [8]}))[0, 1] == pytest.approx(1 / 3, 0.02)


def test_gaussian_naive_bayes_is_scikit_learns_but_for_its_temperature():
    features, classes = datasets.make_classification(3000, 6, n_informative=3, random_state=0)
    model = BayesNetClassifier("naive", bins="normal").fit(features, classes)
    plain = GaussianNB().fit(features, classes).predict_proba(features)
    tempered = plain ** (1 / model.temperature_)
    found = model.predict_proba(features)
    assert found == pytest.approx(tempered / tempered.sum(axis=1, keepdims=True), abs=0.005)
    assert log_loss(classes, found) < log_loss(classes, plain)


@BEYOND
def test_the_temperature_helps_on_rows_that_were_not_seen():
    features, classes = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    model = BayesNetClassifier().fit(features[::2], classes[::2])
    own = model.network_.predict(features[1::2], "target", unknown="blank")
    loss = log_loss(classes[1::2], model.predict_proba(features[1::2]))
    assert loss < log_loss(classes[1::2], own)
    assert BayesNetClassifier().fit(X, Y).temperature_ == 1


def flags():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.random((400, 12)) < 0.5).add_prefix("f")
    return features.assign(constant=1), features @ np.arange(12) + rng.normal(size=400)


@pytest.mark.parametrize(
    "table",
    [
        datasets.load_diabetes(return_X_y=True),
        datasets.make_regression(300, 30, n_informative=28, noise=30, random_state=0),
        flags(),
    ],
    ids=["diabetes", "many causes", "flags"],
)
def test_the_regressor_is_about_as_good_as_least_squares(table):
    ours, theirs = (cross_val_score(m(), *table) for m in (BayesNetRegressor, LinearRegression))
    assert ours.mean() > theirs.mean() - 0.02


def test_the_regressor_has_a_line_for_each_group_and_takes_blanks():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"x": rng.normal(size=2000), "side": rng.choice(["up", "down"], 2000)})
    y = np.where(features["side"] == "up", 1, -1) * features["x"] + rng.normal(0, 0.1, 2000)
    model = BayesNetRegressor(structure=[("x", "y"), ("side", "y")]).fit(features, y)
    rows = pd.DataFrame({"x": [2, 2, 2, None], "side": ["up", "down", None, "up"]})
    means, sds = model.predict(rows, return_std=True)
    assert means == pytest.approx([2, -2, 0, 0], abs=0.1)
    assert sds == pytest.approx([0.1, 0.1, 2, 1], rel=0.06)
