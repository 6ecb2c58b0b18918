"""Scoring predictions, and cross-validation."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import bnet


def noise(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((100, 12)).round(4)).add_prefix("x")
    return frame.assign(y=rng.choice(["a", "b"], 100))


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_are_scikit_learns(load, weighted):
    frame = load(as_frame=True).frame.iloc[:, -5:]
    weights = np.random.default_rng(0).random(len(frame)) if weighted else np.ones(len(frame))
    net = bnet.learn(frame, "target", method="naive")
    result = bnet.evaluate(net, frame, "target", weights=weights)
    actual, predicted = frame["target"], net.predict(frame, "target").to_numpy()
    guesses, ranked = predicted.argmax(axis=1), predicted if actual.max() > 1 else predicted[:, 1]
    for ours, theirs, given in (
        (result.accuracy, metrics.accuracy_score, guesses),
        (result.log_loss, metrics.log_loss, predicted),
        (result.brier, metrics.brier_score_loss, predicted),
        (result.confusion.to_numpy(), metrics.confusion_matrix, guesses),
    ):
        assert ours == pytest.approx(theirs(actual, given, sample_weight=weights))
    area = metrics.roc_auc_score(actual, ranked, multi_class="ovr", sample_weight=weights)
    assert result.auc == pytest.approx(area)
    for state, rows in result.calibration.groupby("state"):
        assert rows["observed"] @ rows["count"] == pytest.approx(weights @ (actual == int(state)))


def test_cross_validation_does_not_see_the_rows_it_scores():
    frame = pd.DataFrame({"Key": pd.Categorical(np.arange(60)), "T": noise()["y"][:60]})
    net = bnet.fit([("Key", "T")], frame)
    assert bnet.evaluate(net, frame, "T").accuracy == 1
    assert bnet.evaluate(net, frame, "T", folds=5).log_loss == pytest.approx(np.log(2))
    one_class = bnet.evaluate(net, frame.mask(frame == "a"), "T")
    assert (one_class.rows, np.isnan(one_class.auc)) == ((frame["T"] == "b").sum(), True)


def test_noise_is_predicted_no_better_than_chance():
    learned = [(bnet.learn(f, "y", method="tan", bins="cut"), f) for f in map(noise, range(6))]
    assert np.mean([bnet.evaluate(*each, "y").accuracy for each in learned]) > 0.85
    results = [bnet.evaluate(*each, "y", folds=5) for each in learned]
    assert np.mean([result.accuracy for result in results]) == pytest.approx(0.5, abs=0.06)
    assert results[0].relearned == ("bins", "links", "tables")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "tan", "bins": {"x0": 2, "x1": [0, 0.3, 1], "else": 3}, "pseudocount": 0.5},
        {"score": "aic", "required": [("x0", "y")], "forbidden": [("x1", "y")], "max_parents": 2},
        {"score": "k2", "tiers": [["y"], ["x2", "x3"]], "seed": 7},
    ],
)
def test_a_file_is_learned_again_as_it_was(options):
    frame = noise()
    net = bnet.loads(bnet.learn(frame, "y", **options).dumps())
    by_hand = bnet.evaluate(net, frame, "y", folds=4, refit=lambda f: bnet.learn(f, "y", **options))
    assert bnet.evaluate(net, frame, "y", folds=4).log_loss == pytest.approx(by_hand.log_loss)


def test_the_shell_agrees_and_says_what_was_learned_again(cli):
    noise().to_csv("noise.csv", index=False)
    cli("learn", "noise.csv", "--method", "tan", "--target", "y", "--bins", "cut", "-o", "new.yaml")
    command = ["noise.csv", "y", "--folds", "5"]
    expected = bnet.evaluate(
        bnet.learn(noise(), "y", method="tan", bins="cut"), noise(), "y", folds=5
    )
    found = json.loads(cli("evaluate", "new.yaml", *command, "--json").out)
    assert (found["log_loss"], found["auc"]) == pytest.approx((expected.log_loss, expected.auc))
    assert "bins, links and tables were learned again" in cli("evaluate", "new.yaml", *command).out
    data = bnet.load("new.yaml").to_dict()
    del data["learned"]
    Path("old.json").write_text(json.dumps(data))
    assert "but not the links and bins" in cli("evaluate", "old.json", *command).out


def test_a_network_that_was_changed_is_not_swapped_for_another():
    net = bnet.learn(noise(), "y", method="naive")
    assert (
        "links" in bnet.evaluate(net.edit({"y": {"label": "Y"}}), noise(), "y", folds=2).relearned
    )
    result = bnet.evaluate(net.edit({"x0": None}), noise().drop(columns="x0"), "y", folds=2)
    assert result.relearned == ("tables",)
    assert "has been changed" in repr(result)


def test_a_numeric_target_keeps_its_bins_and_bins_by_name_are_not_chosen_again():
    net = bnet.learn(noise(), bins="cut")
    assert list(bnet.evaluate(net, noise(), "x0", folds=3).confusion) == net.states("x0")
    assert "for want of numbers" in bnet.evaluate(net, net.sample(50, seed=0), "y", folds=3).note


@pytest.mark.parametrize(
    "options", [{"pseudocount": 200}, {"fixed": "Weather", "prior_weight": 30}]
)
def test_a_fitted_network_is_fitted_again_as_it_was(options):
    expert = bnet.example("weather")
    frame = expert.edit({"Weather": {"table": [0.1, 0.1, 0.8]}}).sample(100, seed=0)
    net = bnet.loads(bnet.fit(expert, frame, **options).dumps())
    by_hand = bnet.evaluate(
        net, frame, "Weather", folds=3, refit=lambda f: bnet.fit(expert, f, **options)
    )
    assert bnet.evaluate(net, frame, "Weather", folds=3).log_loss == pytest.approx(by_hand.log_loss)


def test_a_learned_network_takes_the_pseudocount_of_its_last_fit_and_keeps_an_edited_table():
    net, smooth = (
        bnet.learn(noise(), "y", method="tan", bins="cut"),
        bnet.learn(noise(), "y", method="tan", bins="cut", pseudocount=9),
    )
    found = [bnet.evaluate(n, noise(), "y", folds=2) for n in (bnet.fit(net, noise(), 9), smooth)]
    assert found[0].log_loss == found[1].log_loss
    edited = bnet.evaluate(net.edit({"y": {"table": [1, 0]}}), noise(), "y", folds=2)
    assert (edited.confusion["b"].sum(), "tables of 'y'" in edited.note) == (0, True)
    with pytest.raises(bnet.ImpossibleEvidence, match="pseudocount above 0"):
        bnet.evaluate(net, noise(), "y", folds=2, pseudocount=0)


@pytest.mark.parametrize(
    "answers",
    [noise(), noise().apply(lambda c: pd.factorize(c)[0] if c.name == "y" else c // 0.25)],
)
def test_a_surveys_whole_weights_put_no_one_on_both_sides_of_a_fold(answers):
    frame = answers.assign(w=np.arange(100) % 15 + 5)
    result = bnet.evaluate(bnet.learn(frame, "y", weights="w"), frame, "y", folds=5)
    assert result.auc < 0.7
    assert "stayed in one fold" in result.note


@pytest.mark.parametrize("make", [bnet.learn, partial(bnet.fit, bnet.example("weather"))])
def test_recorded_weights_are_used_again(make):
    cases = bnet.example("weather").sample(300, seed=0)
    table = cases.value_counts().reset_index(name="n")
    net, whole = (
        bnet.loads(make(table, weights="n").dumps()),
        table.loc[table.index.repeat(table["n"])],
    )
    expected = bnet.evaluate(net, whole.drop(columns="n"), "Running", folds=3)
    assert bnet.evaluate(net, table, "Running", folds=3).log_loss == expected.log_loss
    assert "case by case" in bnet.evaluate(net, table, "Running", folds=3).note
    assert bnet.update(net, table).model.training.counts["Weather"].cases.sum() == 600
    assert "stand for 300 cases" in str(bnet.update(net, table).report)


def test_a_value_that_only_one_fold_has():
    frame = bnet.example("asia").sample(90, seed=0).astype(str)
    frame.loc[0, ["smoke", "dysp"]] = "rare"
    net = bnet.learn(frame)
    assert bnet.evaluate(net, frame, "bronc", folds=3, refit=bnet.learn).rows == 90
    assert np.isfinite(bnet.evaluate(net, frame, "dysp", folds=3).log_loss)


@pytest.mark.parametrize("folds", [None, 2])
def test_a_value_that_the_network_lacks(folds):
    train = pd.DataFrame({"Parch": [0, 0, 1, 2] * 10, "Lived": [0, 0, 1, 1] * 10})
    net, test = bnet.learn(train), train.assign(Parch=[9, *train["Parch"][1:]])
    with pytest.raises(bnet.QueryError, match=r'row 0, column .Parch.*unknown="blank"'):
        bnet.evaluate(net, test, "Lived", folds=folds)
    expected = bnet.evaluate(net, test.mask(test == 9), "Lived", folds=folds).log_loss
    assert bnet.evaluate(net, test, "Lived", folds=folds, unknown="blank").log_loss == expected
    with pytest.raises(bnet.QueryError, match='unknown="blank"'):
        net.predict(test, "Lived")
    found = net.predict(test, "Lived", unknown="blank").iloc[0]
    assert found.tolist() == pytest.approx(net.query("Lived").tolist())


PAIR = bnet.loads('nodes: {X: {distribution: "normal(0, 1)"}, Y: {distribution: "normal(X, 1)"}}')


def test_numbers_are_scored_as_by_scikit_learn():
    frame, weights = PAIR.sample(100, seed=0), np.random.default_rng(0).random(100)
    frame.loc[0, "X"] = None
    result = bnet.evaluate(PAIR, frame, "X", weights=weights)
    actual, mean, weighted = frame["X"][1:], frame["Y"][1:] / 2, {"sample_weight": weights[1:]}
    rmse = metrics.root_mean_squared_error(actual, mean, **weighted)
    covered = (actual - mean).abs() < 1.96 * 0.5**0.5
    expected = rmse, metrics.r2_score(actual, mean, **weighted), np.average(covered, 0, weights[1:])
    assert (result.rmse, result.r2, result.coverage) == pytest.approx(expected, abs=1e-3)
    assert result.predictions["actual"].equals(actual)
    assert repr(result).startswith("99 rows: RMSE 0.")
    by_bins = bnet.evaluate(PAIR, frame.assign(X=PAIR.sample(100, seed=0, bins=True)["X"])[1:], "X")
    assert by_bins.rmse is None
    assert by_bins.confusion.equals(bnet.evaluate(PAIR, frame, "X").confusion)


@pytest.mark.parametrize(("top", "rmse"), [(30, pytest.approx(2.5)), ("inf", None)])
def test_a_table_over_bins_has_a_mean_if_they_end(top, rmse):
    age = {"range": {"edges": [0, 10, top]}, "table": [0.5, 0.5]}
    net = bnet.from_dict({"nodes": {"Age": age, "Other": {"table": {"a": 1}}}})
    result = bnet.evaluate(net, pd.DataFrame({"Age": [10, 15], "Other": "a"}), "Age")
    assert result.rmse == rmse
    assert result.log_loss == pytest.approx(np.log(2))


def test_the_command_on_numbers(cli):
    PAIR.save("m.yaml")
    (frame := PAIR.sample(20, seed=0)).to_csv("d.csv", index=False)
    result, arguments = bnet.evaluate(PAIR, frame, "Y"), ("evaluate", "m.yaml", "d.csv", "Y")
    assert json.loads(cli(*arguments, "--json").out)["r2"] == pytest.approx(result.r2)
    assert f"{result.rmse:.4}" in cli(*arguments, "-o", "o.svg").out
    assert "Predicted mean" in Path("o.svg").read_text()


@pytest.mark.parametrize("law", ["normal", "lognormal"])
def test_regressions_are_fitted_again_in_each_fold(law):
    frame = datasets.load_diabetes(as_frame=True, scaled=False).frame[["bmi", "bp", "target"]][:12]
    nodes = {name: {"distribution": "normal"} for name in ("bmi", "bp")}
    net = bnet.fit({"nodes": nodes | {"target": {"distribution": law, "parents": [*nodes]}}}, frame)
    result = bnet.evaluate(net, frame, "target", folds=12)
    scale = np.log if law == "lognormal" else np.asarray
    expected = cross_val_predict(LinearRegression(), frame[[*nodes]], scale(frame["target"]), cv=12)
    assert scale(result.predictions["median"]).tolist() == pytest.approx(expected)
    assert list(result.confusion) == net.states("target")
    assert result.log_loss > bnet.evaluate(net, frame, "target").log_loss


def test_a_logistic_node_is_fitted_again_in_each_fold():
    frame = noise()[:40]
    net = bnet.fit([(f"x{index}", "y") for index in range(12)], frame)
    assert bnet.evaluate(net, frame, "y").log_loss < np.log(2)
    assert bnet.evaluate(net, frame, "y", folds=3).log_loss > np.log(2)


def test_a_gaussian_network_is_learned_again_in_each_fold():
    frame = datasets.load_diabetes(as_frame=True, scaled=False).frame
    net = bnet.learn(frame)
    seen, unseen = (bnet.evaluate(net, frame, "target", folds=folds) for folds in (None, 5))
    assert unseen.relearned == ("links", "tables")
    assert 0.46 < unseen.r2 < seen.r2
    assert unseen.coverage == pytest.approx(0.95, abs=0.03)
    assert bnet.evaluate(bnet.loads(net.dumps()), frame, "target", folds=5).r2 == unseen.r2
    binned = bnet.evaluate(bnet.learn(frame, bins="cut"), frame, "target", folds=5)
    assert 0 < binned.r2 < unseen.r2
