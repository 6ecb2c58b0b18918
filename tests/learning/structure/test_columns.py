"""Which columns `learn` takes, and their states and bins."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.learning.binning import choose_edges


def test_numbers_are_binned_and_identifiers_reported():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "number": np.arange(400),
            "customer_id": rng.permutation(10**6)[:400],
            "comment": [f"text {i}" for i in range(400)],
            "when": pd.Timestamp("2020-01-01"),
            "nothing": np.nan,
            "height": rng.normal(170, 10, 400),
            "children": rng.integers(3, size=400),
        }
    )
    with pytest.warns(bnet.BnetWarning, match="left out"):
        net = bnet.learn(frame, pseudocount=0, bins="cut")
    assert list(net.report.skipped) == list(frame.columns[:5])
    assert (net.variables, net.states("children")) == (["height", "children"], ["0", "1", "2"])
    assert net.query("height").tolist() == pytest.approx([0.25] * 4)
    with pytest.warns(bnet.BnetWarning, match="'height' has 1 number beyond"):
        assert bnet.loads(net.dumps()).probability({"height": 999}) == pytest.approx(0.25)
    assert bnet.learn(frame[["number"]], bins={"number": 2}).states("number") == [
        "0..200",
        "200..400",
    ]


@pytest.mark.parametrize(
    "name", ["Unnamed: 0", "Unnamed: 0.1", "", "...1", "index", "level_0", "Row"]
)
@pytest.mark.parametrize("replace", [False, True])
def test_the_index_of_a_shuffled_subset_is_left_out(name, replace):
    whole = pd.DataFrame({"y": np.repeat(["a", "b", "c"], 300)})
    with pytest.warns(bnet.BnetWarning, match="left out"):
        net = bnet.learn(whole.sample(200, replace=replace, random_state=0).reset_index(names=name))
    assert net.variables == ["y"]


def test_a_saved_index_is_left_out_in_the_shell(cli):
    pd.DataFrame({"y": np.repeat(["a", "b"], 300)}).sample(200, random_state=0).to_csv("part.csv")
    assert bnet.loads(cli("learn", "part.csv").out).variables == ["y"]


@pytest.mark.parametrize(("classes", "each"), [(11, 3), (11, 100), (60, 20)])
def test_a_targets_classes_are_kept(classes, each):
    y = np.arange(classes).repeat(each)
    net = bnet.learn(pd.DataFrame({"x": y + 0.5, "y": y.astype(float)}), "y")
    assert net.states("y") == list(map(str, range(classes)))
    assert len(bnet.learn(pd.DataFrame({"y": y + 0.5}), "y", bins="cut").states("y")) == 4


@pytest.mark.parametrize("count", [51, 300])
def test_categories_that_recur_are_kept(count):
    frame = pd.DataFrame({"place": [f"p{i}" for i in range(count)] * 100})
    assert len(bnet.learn(frame).states("place")) == count


@pytest.mark.parametrize(("gaps", "reason"), [(0, "numbers as text"), (300, "row 800 has '\\?'")])
def test_measurements_as_text_do_not_become_states(gaps, reason):
    frame = pd.DataFrame({"age": [str(n / 2) for n in range(80)] * 10 + ["?"] * gaps, "k": "a"})
    with pytest.warns(bnet.BnetWarning, match=reason):
        assert bnet.learn(frame).variables == ["k"]


@pytest.mark.parametrize("others", [range(1, 21), range(-20, 0), [*range(-10, 0), *range(1, 21)]])
def test_a_common_value_has_a_bin_of_its_own(others):
    x = np.array([0] * 80 + [*others])
    net = bnet.learn(pd.DataFrame({"x": x, "y": abs(x) > 10}), pseudocount=0)
    assert len(net.states("x")) == 4
    assert net.probability({"x": 0}) == pytest.approx(80 / len(x))
    near, far = (net.query("y", {"x": value})["True"] for value in sorted(x[-20:], key=abs)[::19])
    assert (near, far) == (0, 1)


@pytest.mark.parametrize("seed", range(40))
def test_there_are_as_many_bins_as_asked_and_none_is_empty(seed):
    rng = np.random.default_rng(seed)
    levels = rng.normal(size=rng.integers(2, 60)) * 10.0 ** rng.integers(-9, 12)
    values = np.r_[levels, rng.choice(levels, 200, p=rng.dirichlet(np.full(len(levels), 0.1)))]
    classes = None if seed % 2 else (values > np.median(levels)) + rng.integers(2, size=len(values))
    count = int(rng.integers(2, 9))
    edges = choose_edges(values, np.ones(len(values)), count, classes)
    counts = np.histogram(values, edges)[0]
    assert (len(counts), counts.sum()) == (min(count, len(levels)), len(values))
    assert counts.min() > 0


@pytest.mark.parametrize("cuts", [[0.93], [0.05, 0.4], [0.1, 0.2, 0.35, 0.5, 0.72, 0.9]])
def test_bins_are_cut_where_the_target_changes(cuts):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(2000), "noise": rng.random(2000)})
    frame["y"] = np.searchsorted(cuts, frame["x"]) % 2
    net = bnet.learn(frame, "y", bins="cut")
    assert bnet.evaluate(net, frame, "y").accuracy == 1
    assert net.states("noise") == bnet.learn(frame, bins="cut").states("noise")


def test_edges_for_percentages(cli):
    Path("p.csv").write_text("share\n" + "".join(f"{n}%\n" for n in range(5, 100, 5)))
    net = bnet.loads(cli("learn", "p.csv", "--bins", "0,25%,100%", "--pseudocount", "0").out)
    assert net.probability({"share": "10%"}) == pytest.approx(4 / 19)
    assert "50% is 0.5" in cli("learn", "p.csv", "--bins", "0,25,100").err


TRIAL = pd.DataFrame(
    {"age": np.arange(100) / 2, "dose": np.arange(100) % 50, "code": np.arange(100) % 25}
)


def test_bins_by_column():
    net = bnet.learn(TRIAL, bins={"AGE": 5, "dose": [0, 1, 10, math.inf], "code": None})
    assert net.states("age") == ["0..10", "10..20", "20..30", "30..40", "40..50"]
    assert net.states("dose") == ["0..1", "1..10", "10..inf"]
    assert net.states("code") == list(map(str, range(25)))
    assert bnet.loads(net.dumps()).model.training.recipe == net.model.training.recipe
    for bins, sizes in (({"age": 2, "else": 3}, [2, 3, 3]), (None, [100, 50, 25])):
        net = bnet.learn(TRIAL, bins=bins)
        assert [len(net.states(name)) for name in TRIAL] == sizes


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        ({"agee": 3}, "Did you mean 'age'"),
        ({"age": 1}, "bins for 'age' must be a whole number, 2 or more"),
        ({"age": [0, 5, 5, 90]}, "edges that rise"),
        ({"age": [18, 65]}, "with both ends"),
        ({"age": [0, 18, 30]}, "row 61, column 'age': 30.5 is past the ends"),
        ({"word": 3}, "does not hold numbers"),
        (5000, "limit of 1,000"),
    ],
)
def test_mistakes_in_bins(bins, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.learn(TRIAL.assign(word="a"), bins=bins)
