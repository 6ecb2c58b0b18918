"""Chains of linear Gaussian quantities, against a dense covariance matrix in fractions."""

import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from laws import chain, network
from scipy import stats

import bnet
from bnet.analysis import track
from bnet.over_time.timeline import Timeline

FIGURES = ["mean", "sd", "lower", "median", "upper"]
MODE = {
    "repeat": 2,
    "states": ["off", "on"],
    "previous": ["Mode"],
    "first": {"on": 0.5},
    "table": {"off": {"on": 0.25}, "on": {"on": 0.75}},
}


@pytest.fixture
def never_unrolled(monkeypatch):
    monkeypatch.setattr(Timeline, "unrolled", lambda *_: pytest.fail("the model was unrolled"))


class Dense:
    """A joint normal distribution, grown and conditioned one variable at a time."""

    def __init__(self):
        self.means, self.covariances, self.log_density = {}, {}, 0.0

    def add(self, name, intercept, slopes, sd):
        slopes = {parent: Fraction(slope) for parent, slope in slopes.items()}
        row = {v: sum(s * self.covariances[p][v] for p, s in slopes.items()) for v in self.means}
        for other, covariance in row.items():
            self.covariances[other][name] = covariance
        row[name] = Fraction(sd) ** 2 + sum(s * row[p] for p, s in slopes.items())
        self.means[name] = Fraction(intercept) + sum(s * self.means[p] for p, s in slopes.items())
        self.covariances[name] = row

    def observe(self, name, number):
        row, miss = dict(self.covariances[name]), Fraction(number) - self.means[name]
        self.log_density -= (miss**2 / row[name] + math.log(2 * math.pi * row[name])) / 2
        for v in row:
            self.means[v] += row[v] / row[name] * miss
            for w in row:
                self.covariances[v][w] -= row[v] * row[w] / row[name]

    def moments(self, name):
        return float(self.means[name]), math.sqrt(self.covariances[name][name])


def tracker(scale):
    """A position that follows exactly from its velocity, with a drift, a mode and two sensors."""
    moves = {"off": f"normal(previous(V), {scale})", "on": "normal(previous(V) / 2 + Drift, 2)"}
    return network(
        X=chain("X", 2, "normal(5, 1024)", "=previous(X) + previous(V)", ["X", "V"]),
        V=chain("V", 2, "normal(0, 1)", moves, parents=["Mode"]),
        Far={"repeat": 2, "distribution": "normal(X + Drift, 8)"},
        Near={"repeat": 2, "distribution": f"normal(2 * X - V, {scale})"},
        Drift="normal(1, 4)",
        Mode=MODE,
    )


def rows_for(scale, steps, seed):
    rng = np.random.default_rng(seed)
    numbers = rng.integers(-64, 64, (steps, 2)) * np.array([1, scale]) + [0, 10]
    frame = pd.DataFrame(np.where(rng.random((steps, 2)) < 0.3, np.nan, numbers))
    return frame.set_axis(["Far", "Near"], axis=1).assign(Mode=rng.choice(["off", "on"], steps))


def expected(scale, rows, target, filtered, forced=()):
    """Return the target's mean and sd at each step, and the log-density of the rows."""
    dense, found, forced = Dense(), [], dict(forced)
    dense.add("Drift", 1, {}, 4)
    names = [target if target == "Drift" else (target, t) for t in range(len(rows))]
    for t, row in enumerate(rows.to_dict("records")):
        x, v = ("X", t), ("V", t)
        dense.add(x, *((0, {("X", t - 1): 1, ("V", t - 1): 1}, 0) if t else (5, {}, 1024)))
        if t in forced or not t:
            dense.add(v, forced.get(t, 0), {}, t not in forced)
        elif row["Mode"] == "on":
            dense.add(v, 0, {("V", t - 1): 0.5, "Drift": 1}, 2)
        else:
            dense.add(v, 0, {("V", t - 1): 1}, scale)
        dense.add(("Far", t), 0, {x: 1, "Drift": 1}, 8)
        dense.add(("Near", t), 0, {x: 2, v: -1}, scale)
        for name in ("Far", "Near"):
            if not math.isnan(row[name]):
                dense.observe((name, t), row[name])
        found.append(dense.moments(names[t]))
    stays = rows["Mode"].to_numpy()[1:] == rows["Mode"].to_numpy()[:-1]
    log = dense.log_density + np.log(0.5) + np.log(np.where(stays, 0.75, 0.25)).sum()
    return np.array(found if filtered else list(map(dense.moments, names))), log


def assert_moments(table, truth):
    np.testing.assert_allclose(table["sd"], truth[:, 1], rtol=1e-7)
    allowed = 1e-6 * truth[:, 1] + 1e-13 * np.abs(truth[:, 0])
    assert (np.abs(table["mean"] - truth[:, 0]) <= allowed).all()


@pytest.mark.usefixtures("never_unrolled")
@pytest.mark.parametrize("scale", [1, 2**-20])
@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("target", ["X", "V", "Far", "Drift"])
def test_many_sequences_agree_with_dense_algebra(target, filtered, scale):
    net, parts = tracker(scale), [rows_for(scale, n, seed=n) for n in (5, 1, 4)]
    frame = pd.concat(
        [part.assign(unit=f"u{i}") for i, part in enumerate(parts)], ignore_index=True
    )
    table = track(net, target, frame, filtered, sequence="unit", summary=True)
    truths, logs = zip(*(expected(scale, part, target, filtered) for part in parts), strict=True)
    assert_moments(table, np.concatenate(truths))
    scores = net.log_probabilities(frame, sequence="unit")
    np.testing.assert_allclose(scores, logs, rtol=1e-9)
    assert table.attrs["method"] == scores.attrs["method"] == "gaussian"
    assert "accuracy" not in table.attrs


@pytest.mark.usefixtures("never_unrolled")
def test_an_intervention_cuts_the_chain():
    rows = rows_for(1, 5, seed=0)
    table = track(tracker(1), "X", rows, do={"V_3": 7}, summary=True)
    assert_moments(table, expected(1, rows, "X", False, {2: 7})[0])


@pytest.mark.parametrize("steps", [40, 300, 3000])
def test_an_exact_decay_is_not_run_backwards(steps):
    cooling = chain("T", steps, "normal(90, 10)", "=Room + 0.25 * (previous(T) - Room)")
    reading = {"repeat": steps, "distribution": "normal(T, 1)"}
    net = network(Room="normal(20, 5)", T=cooling, Y=reading)
    design = np.column_stack([left := 0.25 ** np.arange(steps), 1 - left])
    seen = np.random.default_rng(0).normal(design @ [80, 23])
    covariance = np.linalg.inv(np.diag([1 / 100, 1 / 25]) + design.T @ design)
    mean = covariance @ (design.T @ seen + [90 / 100, 20 / 25])
    truth = np.column_stack([design @ mean, np.sqrt(((design @ covariance) * design).sum(axis=1))])
    assert_moments(track(net, "T", pd.DataFrame({"Y": seen}), summary=True), truth)
    first = bnet.analysis.summary(net, "T_1", {"Y": seen.tolist()})
    assert_moments(first.to_frame().T, truth[:1])


def level(steps=3, **keys):
    reading = {"repeat": steps, "distribution": "normal(Level, 2)"}
    walk = chain("Level", steps, "normal(0, 2)", "normal(previous(Level), 1)", **keys)
    return network(Level=walk, Reading=reading)


@pytest.mark.usefixtures("never_unrolled")
def test_forecasts_as_summaries_and_as_bins():
    net, seen = level(), {"Reading": [4]}
    truth = stats.norm(2, np.sqrt(2 + np.arange(50))[:, None])
    table = track(net, "Level", seen, steps=50, summary=True)
    assert list(table) == FIGURES
    np.testing.assert_allclose(table.iloc[:, 2:], truth.ppf([0.025, 0.5, 0.975]), rtol=1e-12)
    bins = track(net, "Level", seen, steps=50)
    np.testing.assert_allclose(
        bins, np.diff(truth.cdf(net.model.nodes["Level"].bins.bounds)), atol=1e-14
    )


@pytest.mark.usefixtures("never_unrolled")
def test_a_chain_of_lognormals():
    net = network(
        Price=chain("Price", 2, "lognormal(0, 1)", "lognormal(log(previous(Price)), 0.5)")
    )
    frame = pd.DataFrame({"Price": [2, None, 8], "shop": "a"})
    table = track(net, "Price", frame, sequence="shop", summary=True)
    assert table["mean"].tolist() == pytest.approx([2, stats.lognorm(0.125**0.5, 0, 4).mean(), 8])
    density = stats.lognorm(1).logpdf(2) + stats.lognorm(0.5**0.5, 0, 2).logpdf(8)
    assert net.log_probabilities(frame, sequence="shop").item() == pytest.approx(density)


def test_a_reading_that_is_only_an_interval_is_not_taken_for_a_number():
    table = track(level(1), "Level", {"Reading": [">0"]}, summary=True)
    assert table["mean"].item() == pytest.approx(stats.halfnorm(0, 8**0.5).mean() / 2, abs=0.01)
    beyond = track(level(1), "Reading", {"Reading": [">20"]})  # which is within its last bin
    assert beyond.iloc[0, -1] == pytest.approx(1)


def test_impossible_and_overflowing_evidence():
    still = network(X=chain("X", 3, "normal(0, 1)", "=previous(X)"))
    assert track(still, "X", {"X": [1, None, 1]}, summary=True)["mean"].tolist() == [1, 1, 1]
    with pytest.raises(bnet.ImpossibleEvidence, match="X_1=1 and X_3=2"):
        track(still, "X", {"X": [1, None, 2]}, summary=True)
    with pytest.raises(bnet.QueryError, match="outside its range"):
        track(level(range={"from": -20, "to": 20}), "Level", {"Reading": [100]})


def switching(steps):
    moves = {"off": "normal(previous(X), 1)", "on": "normal(previous(X) + 4, 1)"}
    return network(X=chain("X", steps, "0", moves, parents=["Mode"]), Mode=MODE | {"repeat": steps})


@pytest.mark.parametrize("filtered", [False, True])
def test_a_hidden_regime_makes_a_mixture(filtered):
    table = track(switching(3), "X", {"Mode_1": "on"}, filtered, summary=True)
    assert table["mean"].tolist() == pytest.approx([0, 3, 3 + 4 * 0.625])
    assert table.attrs["method"] == "gaussian"


@pytest.mark.parametrize("filtered", [False, True])
def test_a_long_switching_chain_is_refused(filtered):
    with pytest.raises(bnet.TooLarge, match="'X' has too many hidden steps"):
        track(switching(200), "Mode", {"X_200": 500}, filtered)


def test_a_gaussian_hidden_markov_model_is_exact():
    laws = {"off": "normal(0, 1)", "on": "normal(2, 1)"}
    net = network(Mode=MODE, Y={"repeat": 2, "parents": ["Mode"], "distribution": laws})
    assert track(net, "Mode", {"Y": [1]}).attrs == {
        "observed": 1,
        "filtered": False,
        "method": "gaussian",
    }
    assert track(net, "Y", {"Y": [1]}, summary=True)["mean"].tolist() == pytest.approx([1, 1])
    other = net.edit({"Y": {"distribution": {"off": "exponential(1)", "on": "exponential(2)"}}})
    assert track(other, "Mode", {"Y": [1]}).attrs["method"] == "cells"
    with pytest.raises(bnet.QueryError, match="no mean"):
        track(net, "Mode", summary=True)


def test_the_summary_of_a_table_over_bins():
    table = {"0..2": [0.5, 0.5], "2..4": [0, 1]}
    depth = {"range": {"edges": [0, 2, 4]}, "previous": ["D"], "first": [1, 0], "table": table}
    found = track(
        network(D=depth | {"repeat": 3}), "D", {"D": [0.5]}, summary=True, most_likely=True
    )
    assert found["mean"].tolist() == pytest.approx([0.5, 2, 2.5])
    assert found["most likely path"].iloc[-1] == "2..4"


def test_a_total_is_never_labelled_with_the_bins_of_fewer_steps():
    net = level().edit({"Total": {"value": "sum(Level)"}})
    with pytest.raises(bnet.QueryError, match="change with the number of steps"):
        track(net, "Total", steps=6)
    variance = 6**2 * 4 + sum(k**2 for k in range(6))
    assert track(net, "Total", steps=6, summary=True)["sd"][6] == pytest.approx(variance**0.5)


def test_a_long_frame_may_number_its_steps():
    frame = pd.DataFrame({"step": range(200), "Reading": 1.0})
    assert track(level(), "Level", frame, summary=True)["mean"].iloc[-1] == pytest.approx(1)


def test_the_command_and_the_chart(cli, tmp_path):
    level().save(model := tmp_path / "level.yaml")
    command = ["track", str(model), "Level", "-e", "Reading=4", "--summary"]
    printed = cli(*command, "-o", "level.png").out
    assert printed.splitlines()[1].split() == ["1", "2.000", "1.414", "-0.772", "2.000", "4.772"]
    assert (tmp_path / "level.png").stat().st_size
    first = json.loads(cli(*command, "--json").out)[0]
    assert list(first["summary"]) == FIGURES
    table = track(level(), "Level", {"Reading": [4]}, summary=True)
    mean, dots = bnet.charts.track(table, readings=pd.Series([4.0])).axes[0].lines
    assert mean.get_ydata().tolist() == pytest.approx([2, 2, 2])
    assert dots.get_xydata().tolist() == [[1, 4]]
