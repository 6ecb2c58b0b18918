"""Learning structure, and evaluating predictions."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import bnet
from bnet.learning.columns import quantile_edges

TRUTH = bnet.loads("""
    nodes:
      A: {table: {y: 0.5, n: 0.5}}
      B: {table: {y: 0.4, n: 0.6}}
      C: {states: [y, n], parents: [A], table: {y: {y: 0.9}, n: {y: 0.2}}}
      D: {states: [y, n], parents: [C], table: {y: {y: 0.8}, n: {y: 0.1}}}
""")
CASES = TRUTH.sample(3000, seed=2)


def links(net):
    return {"".join(sorted(edge)) for edge in net.to_networkx().edges}


def test_the_true_links_are_found_with_or_without_blanks():
    assert links(bnet.learn(CASES)) == {"AC", "CD"}
    gaps = np.random.default_rng(1).random(CASES.shape) < [0.2, 0.7, 0.2, 0.2]
    assert links(bnet.learn(CASES.mask(gaps))) == {"AC", "CD"}


def test_two_causes_of_one_effect_are_found():
    frame = CASES[["A", "B"]].astype(str)
    frame.insert(0, "Either", (frame["A"] == "y") | (frame["B"] == "y"))
    assert bnet.learn(frame, required=[("A", "Either")]).parents("Either") == ["A", "B"]


def test_required_and_forbidden_edges():
    net = bnet.learn(CASES, required=[("B", "a")], forbidden=[("C", "D"), ("D", "C")])
    assert "B" in net.parents("A")
    assert "CD" not in links(net)


def test_classifiers():
    assert links(bnet.learn(CASES, "B", method="naive")) == {"AB", "BC", "BD"}
    assert links(bnet.learn(CASES, "B", method="tan")) == {"AB", "BC", "BD", "AC", "CD"}
    assert bnet.learn(CASES, "A", method="tan").parents("A") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tan"}, "needs a target"),
        ({"required": [("A", "B"), ("B", "A")]}, "cycle"),
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "both required and forbidden"),
        ({"required": [("A", "Z")]}, "unknown column 'Z'"),
        ({"score": "bik"}, "Did you mean 'bic'"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.learn(CASES, **options)


def test_numbers_are_binned_and_identifiers_reported():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "row": np.arange(400),
            "customer_id": rng.permutation(10**6)[:400],
            "comment": [f"text {i}" for i in range(400)],
            "when": pd.Timestamp("2020-01-01"),
            "nothing": np.nan,
            "height": rng.normal(170, 10, 400),
            "children": rng.integers(3, size=400),
        }
    )
    with pytest.warns(bnet.BnetWarning, match="left out"):
        net = bnet.learn(frame, pseudocount=0)
    assert list(net.report.skipped) == list(frame.columns[:5])
    assert (net.variables, net.states("children")) == (["height", "children"], ["0", "1", "2"])
    assert net.query("height").tolist() == pytest.approx([0.25] * 4)
    assert bnet.loads(net.dumps()).probability({"height": 999}) == pytest.approx(0.25)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_no_bin_is_empty_when_values_tie(scale):
    for values in ([0] * 90 + list(range(20)), [-5] * 90 + list(range(-25, -5)), np.arange(50) / 7):
        column = pd.Series(values) * scale
        edges = list(map(float, quantile_edges(column, 4)))
        counts = np.histogram(column, edges)[0]
        assert (counts.sum(), counts.min() > 0, np.diff(edges).min() > 0) == (
            len(column),
            True,
            True,
        )


def test_the_command_is_quiet_and_the_same_on_every_run(tmp_path):
    bnet.example("asia").sample(1500, seed=0).to_csv(tmp_path / "cases.csv", index=False)
    command = [sys.executable, "-m", "bnet", "learn", tmp_path / "cases.csv"]
    runs = [
        subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    ]
    assert runs[0].stdout == runs[1].stdout
    assert len(bnet.loads(runs[0].stdout).variables) == 8
    assert {line.split()[0] for line in runs[0].stderr.splitlines()} <= {"Fitted", "No"}


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer])
def test_scores_are_scikit_learns(load):
    frame = load(as_frame=True).frame.iloc[:, -5:]
    net = bnet.learn(frame, "target", method="naive")
    result, predicted = bnet.evaluate(net, frame, "target"), net.predict(frame, "target").to_numpy()
    actual, guesses = frame["target"], predicted.argmax(axis=1)
    assert result.accuracy == metrics.accuracy_score(actual, guesses)
    assert result.log_loss == pytest.approx(metrics.log_loss(actual, predicted))
    assert result.brier == pytest.approx(metrics.brier_score_loss(actual, predicted))
    assert (
        result.confusion.to_numpy().tolist() == metrics.confusion_matrix(actual, guesses).tolist()
    )
    for state, rows in result.calibration.groupby("state"):
        assert rows["observed"] @ rows["count"] == pytest.approx((actual == int(state)).sum())


def test_cross_validation_does_not_see_the_rows_it_scores():
    frame = pd.DataFrame(
        {"Key": np.arange(60), "T": np.random.default_rng(0).choice(["a", "b"], 60)}
    )
    net = bnet.fit({"nodes": {"Key": {}, "T": {"parents": ["Key"]}}}, frame)
    assert bnet.evaluate(net, frame, "T").accuracy == 1
    assert bnet.evaluate(net, frame, "T", folds=5).log_loss == pytest.approx(np.log(2))
    assert bnet.evaluate(net, frame.mask(frame == "a"), "T").rows == (frame["T"] == "b").sum()


def test_a_value_that_only_one_fold_has():
    frame = CASES.iloc[:90].astype(str)
    frame.loc[0, "B"] = "rare"
    assert bnet.evaluate(bnet.learn(frame), frame, "C", folds=3, refit=bnet.learn).rows == 90
