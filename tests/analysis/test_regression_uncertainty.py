"""Intervals on networks with fitted normal and logistic nodes."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import bnet
from bnet.analysis import uncertainty

NORMAL = {"distribution": "normal"}
LINE = {"nodes": {"X": NORMAL, "Y": {**NORMAL, "parents": ["X"]}}}


def line(rows, rng):
    x = rng.normal(3, 2, rows)
    return pd.DataFrame({"X": x, "Y": 1 + 0.5 * x + rng.normal(0, 1, rows)})


def test_a_mean_has_the_confidence_interval_of_least_squares():
    frame = line(20, np.random.default_rng(0))
    found = uncertainty(bnet.fit(LINE, frame), "Y", {"X": 8}, summary=True, draws=20_000)
    x, point = np.column_stack([np.ones(20), frame.X]), np.array([1, 8])
    coefficients, (squares,), *_ = np.linalg.lstsq(x, frame.Y)
    error = np.sqrt(squares / 18 * point @ np.linalg.solve(x.T @ x, point))
    expected = stats.t.ppf([0.5, 0.025, 0.975], 18, point @ coefficients, error)
    assert found.loc["mean"].tolist() == pytest.approx(expected, abs=0.07 * error)
    sds = np.sqrt(squares / stats.chi2.isf([0.025, 0.975], 18))
    assert found.loc["sd"].tolist()[1:] == pytest.approx(sds, rel=0.02)
    assert found.attrs == {"exact": [], "method": "gaussian"}


def test_intervals_cover_a_posterior_that_goes_against_the_links():
    rng, misses = np.random.default_rng(0), 0
    nodes = {"G": {}, "X": {**NORMAL, "parents": ["G"]}, "Y": LINE["nodes"]["Y"]}
    # Given G, Y is normal about 0 or 2, with a variance of 2.
    truth = special.expit(np.diff(stats.norm.logpdf(1.5, [0, 2], np.sqrt(2))))[0]
    for _ in range(60):
        group = rng.random(60) < 0.5
        x = rng.normal(2 * group)
        frame = pd.DataFrame({"G": np.where(group, "b", "a"), "X": x, "Y": rng.normal(x)})
        found = uncertainty(bnet.fit({"nodes": nodes}, frame), "G", {"Y": 1.5}, 0.8, draws=200)
        misses += not found.loc["b", "lower"] < truth < found.loc["b", "upper"]
    assert stats.binomtest(misses, 60, 0.2).pvalue > 0.01


def test_a_logistic_node_has_its_standard_error():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    frame = pd.DataFrame({"X": x, "C": np.where(rng.random(400) < special.expit(x), "b", "a")})
    net = bnet.fit([("X", "C")], frame)
    found = special.logit(uncertainty(net, "C", {"X": 1}, draws=2000).loc["b"])
    chances, inputs = net.predict(frame[["X"]], "C")["b"].to_numpy(), np.array([np.ones(400), x])
    error = np.sqrt(np.linalg.inv(inputs * chances * (1 - chances) @ inputs.T).sum())
    assert found["upper"] - found["lower"] == pytest.approx(2 * 1.96 * error, rel=0.08)


@pytest.mark.parametrize("more", [{}, {"decisions": {"Act": {"utility": {"a": "X", "b": 0}}}}])
def test_a_typed_law_is_named_and_cannot_be_the_whole_answer(more):
    nodes = {"X": NORMAL, "Y": {"distribution": "normal(X, 1)"}}
    frame = line(50, np.random.default_rng(0))[["X"]]
    net = bnet.fit({"nodes": nodes, **more}, frame)
    found = uncertainty(net, "Y", level=0.5, summary=True, draws=400)
    assert found.attrs["exact"] == ["Y"]
    width = found.loc["mean", "upper"] - found.loc["mean", "lower"]
    assert width == pytest.approx(1.36 * frame.X.sem(), rel=0.2)
    with pytest.raises(bnet.QueryError, match="no counts, among 'Y'"):
        uncertainty(net, "Y", {"X": 1}, 0.5, draws=80)


def test_a_chain_draws_its_first_step_apart_from_the_others():
    paths = np.random.default_rng(0).normal(size=(40, 30)).cumsum(axis=1)
    frame = pd.DataFrame({"id": np.arange(40).repeat(30), "X": paths.ravel()})
    chain = {"nodes": {"X": {**NORMAL, "repeat": 3, "previous": ["X"]}}}
    net = bnet.fit(chain, frame, sequence="id")
    for target, evidence, rows in (("X_1", {}, 40), ("X_3", {"X_2": 0}, 40 * 29)):
        found = uncertainty(net, target, evidence, summary=True).loc["mean"]
        assert found["upper"] - found["lower"] == pytest.approx(4 / np.sqrt(rows), rel=0.25)
