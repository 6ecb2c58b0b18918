"""Numeric nodes against closed forms, and decisions."""

import pickle

import pandas as pd
import pytest
from scipy import integrate, stats

import bnet
from bnet import analysis

AGES = """
nodes:
  Age: {range: {edges: [0, 18, 65, 120]}}
  Works: {states: [yes, no], parents: [Age], formula: {yes: Age / 200}}
"""


def test_coin():
    flips = {"Flip": {"heads": 7, "tails": 3}}
    figures, beta = analysis.summary(bnet.example("coin"), "Bias", flips), stats.beta(8, 4)
    assert figures.tolist() == pytest.approx(
        [2 / 3, beta.std(), *beta.ppf([0.025, 0.5, 0.975])], abs=1e-4
    )


def test_poll_and_ab_test():
    wins = bnet.example("poll").query("Wins", {"Voter": {"yes": 53, "no": 47}})["yes"]
    assert wins == pytest.approx(stats.beta.sf(0.5, 54, 48), abs=0.001)
    seen = {"VisitorA": {"buys": 30, "leaves": 70}, "VisitorB": {"buys": 21, "leaves": 59}}
    expected = integrate.quad(
        lambda x: stats.beta.pdf(x, 22, 60) * stats.beta.cdf(x, 31, 71), 0, 1
    )[0]
    assert bnet.example("ab_test").query("Better", seen)["B"] == pytest.approx(expected, abs=0.005)


def test_a_measurement_with_normal_noise():
    net = bnet.loads("""
        nodes:
          X: {range: {from: -6, to: 6, bins: 60}, density: exp(-X^2 / 2)}
          Y: {range: {from: -9, to: 9, bins: 45}, parents: [X], density: exp(-(Y - X)^2 / 2)}
    """)
    figures = analysis.summary(net, "X", {"Y": 2})
    assert figures[["mean", "sd"]].tolist() == pytest.approx([1, 0.5**0.5], abs=0.01)


@pytest.mark.parametrize(
    ("value", "years"),
    [
        *[
            (0, 1),
            (17.9, 1),
            (18, 1),
            ("64", 1),
            (120, 1),
            ("18..65", 47),
            (["0..18", "65..120"], 73),
        ],
        *[((10, 20), 10), ("10..20", 10), (">100", 20), ("<=9", 9), ({"from": 60}, 60)],
        *[(pd.Interval(5, 500), 115), ((None, 30), 30)],
    ],
)
def test_numbers_and_intervals_as_evidence(value, years):
    assert bnet.loads(AGES).probability({"Age": value}) == pytest.approx(years / 120)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (121, "from 0 to 120"),
        ("old", "from 0 to 120"),
        ((30, 20), "not an interval"),
        ([10, 20], "10..20"),
    ],
)
def test_bad_numeric_evidence(value, message):
    with pytest.raises(bnet.QueryError, match=message):
        bnet.loads(AGES).probability({"Age": value})


def test_columns_of_numbers():
    net, frame = bnet.loads(AGES), pd.DataFrame({"Age": [18, None, 120, -1]})
    expected = [18 / 200, 60 / 200, 120 / 200, float("nan")]
    for cases in (frame, frame.astype(object)):
        assert net.predict(cases, "Works", errors="coerce")["yes"].tolist() == pytest.approx(
            expected, nan_ok=True
        )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Age / 200", "Age / 80", "line 4.*leaves 0 to 1.* at Age="),
        ("Age / 200", "1 / (Age - 9)", "can be 0 at Age=9"),
        ("Age / 200", "Aeg / 200", "Did you mean 'Age'"),
        ("Age / 200", "0 < Age < 9", "chains two comparisons"),
        ("Age / 200", "Age / 200, no: 0.5", "sums to 0.*, not 1 at Age="),
        ("120]}", "120]}, density: 50 - Age", "negative at Age="),
        ("120]}", "120]}, density: 0", "0 all over the range"),
        ("120]}", "120]}, states: [a]", "takes the place"),
        ("18, 65", "65, 18", "edges that rise"),
        ("edges: [0, 18, 65, 120]", "from: 0, to: 1, bins: 1e9", "limit"),
        ("edges: [0, 18, 65, 120]", "from: 0, to: 1", "from, to and bins"),
        (
            "nodes:",
            "decisions: {D: {parents: [Work], utility: {a: 1}}}\nnodes:",
            "Did you mean 'Works'",
        ),
        (
            "nodes:",
            "decisions: {D: {parents: [Works], utility: {a: {yes: 1}}}}\nnodes:",
            "Works=no is missing",
        ),
        ("nodes:", "queries: {Q: {decision: D}}\nnodes:", "no decision"),
    ],
)
def test_mistakes(old, new, cause):
    with pytest.raises(bnet.ModelError, match=cause):
        bnet.loads(AGES.replace(old, new))


def test_they_save_and_load_like_any_other_node():
    net = bnet.example("coin")
    expected = net.query("Bias", {"Flip_1": "heads"})
    for format in ("yaml", "bif", "net", "xmlbif"):
        found = bnet.loads(net.dumps(format), format=format).query("Bias", {"Flip_1": "heads"})
        assert found.to_dict() == pytest.approx(expected.to_dict())
    assert analysis.summary(pickle.loads(pickle.dumps(net)), "Bias")["mean"] == pytest.approx(0.5)
    assert len(net.dumps().splitlines()) < 30


def test_a_curve_takes_the_place_of_the_bars(cli):
    figure = bnet.example("coin").draw({"Flip": {"heads": 7, "tails": 3}})
    said = [text.get_text() for text in figure.axes[0].texts]
    assert {"mean 0.667, sd 0.131", "95% in 0.390 to 0.891"} <= set(said)
    assert len(said) < 20
    assert len(cli("query", "coin", "Bias", "-e", "Bias=0.4..0.6").out.splitlines()) == 23


def test_a_summary_keeps_inside_an_interval():
    figures = analysis.summary(bnet.loads(AGES), "Age", {"Age": (20, 30)}, level=0.8)
    assert figures.tolist() == pytest.approx([25, 10 / 12**0.5, 21, 25, 29])


def test_intervals_in_a_trace():
    net = bnet.loads(AGES)
    frame = analysis.trace(net, "Age", [{"Age": (0, 100)}, {"Age": (10, 120)}])
    assert frame.iloc[-1].tolist() == pytest.approx(net.query("Age", {"Age": (10, 100)}).tolist())
    steps = [{"Age": (0, 30)}, {"Age": (40, 60)}]
    with pytest.raises(bnet.ImpossibleEvidence):
        analysis.trace(net, "Age", steps)
    with pytest.raises(bnet.QueryError, match=r"inside its bin 18\.\.65"):
        analysis.trace(bnet.loads(AGES.partition("  Works")[0]), "Age", steps)


def test_a_trace_of_a_number_shows_its_mean(cli):
    lines = cli("trace", "coin", "Bias", "-e", "Flip=heads", "-o", "trace.png").out.splitlines()
    assert lines[0].split() == ["Bias", "mean", "sd", "lower", "median", "upper"]
    assert lines[2].split()[1] == "0.667"
