"""`learn` on tables with measurements, which become normal and lognormal nodes."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import bnet


def clinic(rows=1500, seed=0):
    """Made-up cases: two causes of Pressure are discrete, one of them mostly zeros."""
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(["f", "m"], rows), rng.normal(50, 10, rows)
    smoked = rng.lognormal(2, 1, rows) * (rng.random(rows) < 0.4)
    pressure = rng.normal(90 + 0.6 * age + 8 * (sex == "m") + 10 * (smoked > 0), 4)
    cost = rng.lognormal(pressure / 10 - 8, 0.4)
    return pd.DataFrame(
        {"Sex": sex, "Smoked": smoked, "Age": age, "Pressure": pressure, "Cost": cost}
    )


CLINIC = clinic()
LINKS = {("Sex", "Pressure"), ("Smoked", "Pressure"), ("Age", "Pressure"), ("Pressure", "Cost")}
FORMS = {"Smoked": "bins", "Age": "normal", "Pressure": "normal", "Cost": "lognormal"}


def links(net):
    return {(parent, child) for child in net.variables for parent in net.parents(child)}


def with_blanks(frame, share=0.15):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


@pytest.mark.parametrize("blanks", [0, 0.15])
@pytest.mark.parametrize(
    "options", [{}, {"method": "pc"}, {"score": "bdeu"}, {"score": "k2"}, {"target": "Cost"}]
)
def test_a_mixed_table_gives_its_own_network(options, blanks):
    net = bnet.learn(with_blanks(CLINIC, blanks), **options)
    assert (links(net), net.report.measurements) == (LINKS, FORMS)
    found = bnet.analysis.summary(net, "Pressure", {"Age": 70, "Sex": "m", "Smoked": 0})
    assert (found["mean"], found["sd"]) == pytest.approx((140, 4), abs=1)
    assert net.query("Smoked", {"Cost": 300}).attrs["method"] == "gaussian"


def test_neither_units_nor_the_order_of_rows_change_the_graph():
    other = CLINIC.assign(Age=CLINIC["Age"] * 3e7 - 1e12, Cost=CLINIC["Cost"] / 1e9)[::-1]
    assert links(bnet.learn(other)) == LINKS


def test_tan_gives_a_discrete_column_no_gaussian_parent():
    net = bnet.learn(CLINIC, "Sex", method="tan")
    tree = {link for link in links(net) if link[0] != "Sex"}
    assert tree == {("Smoked", "Pressure"), ("Pressure", "Age"), ("Pressure", "Cost")}


@pytest.mark.parametrize(
    ("options", "cut"),
    [
        ({"required": [("age", "sex")]}, {"Age"}),
        ({"required": [("Cost", "Age"), ("Age", "Smoked")]}, {"Age", "Cost"}),
        ({"required": [("Cost", "Age")], "tiers": [["Sex", "Pressure"], ["Age"]]}, set()),
        ({"tiers": [["Age"], ["Pressure", "Sex"], ["Cost"]]}, {"Age"}),
        (
            {"tiers": [["Age"], ["Pressure"]], "required": [("Pressure", "Sex")]},
            {"Age", "Pressure"},
        ),
        ({"target": "Cost", "method": "naive"}, {"Cost"}),
        ({"target": "Cost", "method": "naive", "ignore": ["Sex", "Smoked"]}, set()),
        ({"bins": {"Age": 3, "Cost": [0, 100, np.inf]}}, {"Age", "Cost"}),
        ({"bins": "cut"}, {"Age", "Pressure", "Cost"}),
    ],
)
def test_which_measurements_are_cut(options, cut):
    forms = bnet.learn(CLINIC, **options).report.measurements
    assert {name for name in forms if forms[name] == "bins"} - {"Smoked"} == cut


def test_a_distribution_can_be_asked_for():
    frame = CLINIC.assign(Sex=(CLINIC["Sex"] == "m") * 1)
    net = bnet.learn(frame, bins={"Sex": "normal", "Age": "lognormal", "else": "Normal"})
    assert net.report.measurements == dict.fromkeys(frame, "normal") | {"Age": "lognormal"}
    with pytest.raises(bnet.QueryError, match=r"row \d+, column 'Smoked': 0 is not above 0"):
        bnet.learn(CLINIC, bins="lognormal")
    with pytest.raises(bnet.QueryError, match=r"'Age' cannot be normal.*above a discrete"):
        bnet.learn(CLINIC, bins={"Age": "normal"}, required=[("Age", "Sex")])
    with pytest.raises(bnet.QueryError, match=r"unknown value.*'gaussian'.*'normal'"):
        bnet.learn(CLINIC, bins="gaussian")


def test_a_measurement_may_have_more_parents_than_a_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 12))).add_prefix("x")
    frame["y"] = rng.normal(frame.sum(axis=1))
    assert len(bnet.learn(frame).parents("y")) == 12
    assert (
        len(bnet.learn(with_blanks(frame, 0.02), tiers=[frame.columns[:12], ["y"]]).parents("y"))
        == 12
    )
    assert (
        len(bnet.learn(frame, max_parents=3, tiers=[frame.columns[:12], ["y"]]).parents("y")) == 3
    )


@pytest.mark.parametrize("method", ["hill-climb", "tan", "naive", "pc"])
def test_constant_copied_and_collinear_columns(method):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    frame = pd.DataFrame({"a": a, "b": b, "copy": a, "twice": 2 * a, "sum": a + b, "flat": 1.5})
    frame["group"] = ["lone", *rng.choice(["p", "q"], 299)]
    net = bnet.loads(bnet.learn(frame, "group", method=method).dumps())
    assert np.isfinite(net.log_probabilities(frame)).all()
    assert net.states("flat") == ["1.5"]
    if method == "hill-climb":
        found = bnet.analysis.summary(net, "sum", {"twice": 2, "b": 0.5})
        assert (found["mean"], found["sd"]) == pytest.approx((1.5, 0), abs=0.01)
        assert net.parents("copy") == net.parents("twice") == ["a"]


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(30, 100))
    net = bnet.learn(pd.DataFrame(np.c_[causes, rng.normal(causes, 0.3)]))
    found = {frozenset(map(int, link)) for link in links(net)}
    pairs = {frozenset((column, column + 100)) for column in range(100)}
    assert pairs <= found
    assert len(found - pairs) < 20


def test_a_state_with_too_few_rows_does_not_hide_a_link_or_invent_one():
    rng = np.random.default_rng(0)
    group = np.array([*rng.choice(2, 300), 2, 3, 3])
    x, noise = rng.normal(size=(2, 303))
    frame = pd.DataFrame({"group": group, "x": x, "y": rng.normal(x + 5 * group), "noise": noise})
    assert links(bnet.learn(frame)) == {("group", "y"), ("x", "y")}


def test_a_number_beyond_the_data_is_taken_as_it_is():
    net = bnet.learn(CLINIC[["Age", "Pressure"]])
    line = np.polyfit(CLINIC["Age"], CLINIC["Pressure"], 1)
    with pytest.warns(bnet.BnetWarning, match="taken as given"):
        found = net.predict(pd.DataFrame({"Age": [500]}), "Pressure", summary=True)["mean"][0]
    assert found == pytest.approx(np.polyval(line, 500), rel=1e-5)


@pytest.mark.parametrize("target", ["Sex", "Pressure", "Cost"])
def test_a_file_is_learned_again_as_it_was(target):
    net = bnet.loads(bnet.learn(CLINIC).dumps())
    found = bnet.evaluate(net, CLINIC, target, folds=3)
    by_hand = bnet.evaluate(net, CLINIC, target, folds=3, refit=bnet.learn)
    assert (found.log_loss, found.rmse) == pytest.approx((by_hand.log_loss, by_hand.rmse))
    assert "links" in found.relearned


@pytest.mark.filterwarnings("ignore:.*beyond the range")
def test_no_fold_becomes_lognormal_for_want_of_the_one_zero():
    frame = CLINIC[["Sex", "Cost"]].copy()
    frame.loc[0, "Cost"] = 0
    assert bnet.evaluate(bnet.learn(frame), frame, "Sex", folds=3).rows == len(frame)


@pytest.mark.parametrize("bins", ["cut", {"Age": 3, "Cost": "cut", "else": "cut"}])
def test_auto_in_a_recipe_of_format_1_means_bins(bins):
    text = bnet.learn(CLINIC, bins=bins).dumps()
    old = bnet.loads(text.replace("bnet: 2", "bnet: 1").replace("cut", "auto"))
    assert old.dumps() == text


def test_link_strength():
    found = bnet.link_strength(CLINIC, resamples=20)
    sure = found[found["strength"] > 0.5]
    assert set(zip(sure["parent"], sure["child"], strict=True)) == LINKS


def test_the_shell_says_what_each_column_became(cli):
    CLINIC.to_csv("clinic.csv", index=False)
    said = cli("learn", "clinic.csv").err
    assert "Normal: 'Age', 'Pressure'\nLognormal: 'Cost'\nCut into bins: 'Smoked'" in said
    ran = cli("learn", "clinic.csv", "--bins", "Cost=normal", "-o", "m.yaml", "--json")
    assert json.loads(ran.out)["measurements"] == FORMS | {"Cost": "normal"}


def test_diabetes_is_predicted_checked_and_imitated():
    frame = datasets.load_diabetes(as_frame=True, scaled=False).frame
    net = bnet.learn(frame, "target")
    assert bnet.evaluate(net, frame, "target", folds=5).r2 > 0.47  # least squares has 0.49
    typos, rng = frame.copy(), np.random.default_rng(0)
    for row, name in enumerate(rng.choice(frame.columns.drop("sex"), len(frame))):
        typos.loc[row, name] *= 10
    with pytest.warns(bnet.BnetWarning, match="beyond the range"):
        surprise = -net.log_probabilities(pd.concat([frame, typos], ignore_index=True))
    assert metrics.roc_auc_score(np.repeat([0, 1], len(frame)), surprise) > 0.995
    cases = net.sample(5000, seed=0)
    assert cases["s1"].corr(cases["s2"]) == pytest.approx(frame["s1"].corr(frame["s2"]), abs=0.02)
