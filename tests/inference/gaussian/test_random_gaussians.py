"""Every task on seeded random networks, against dense linear algebra and against cells."""

import numpy as np
import pandas as pd
import pytest
from gaussians import RandomNetwork

import bnet
from bnet.analysis import summary
from bnet.inference import selection

KINDS = {
    "plain": {"discrete": 0},
    "mixed": {},
    "values": {"values": 0.4},
    "scales": {"spread": 4.5},
}
SEEDS = range(6)


def edges_of(net, name):
    return net.model.nodes[name].bins.bounds[1:-1]


def check_marginal(found, name, truth, model, net):
    own = int(name[1:])
    if name[0] == "D":
        expected = np.bincount(truth.states[:, own], truth.weights)
    else:
        below = truth.below(edges_of(net, name), np.eye(model.count)[own])
        expected = np.diff([0, *below, 1])
    assert np.asarray(found) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("reach", [1, 40])
@pytest.mark.parametrize("kind", KINDS)
def test_posteriors_summaries_and_densities(kind, reach):
    for seed in SEEDS:
        model = RandomNetwork(seed, **KINDS[kind])
        net, do = model.network(), {"X1": 0.5 * model.units[1]} if seed % 3 == 1 else {}
        do = {} if kind == "values" else do
        evidence = model.evidence(reach=reach, apart=do)
        truth, marginals = model.posterior(evidence, do), net.marginals(evidence, do=do)
        sds = np.sqrt(truth.covariance().diagonal().clip(0))
        log = net.log_probability(evidence, do=do)
        assert log == pytest.approx(truth.log_evidence, rel=1e-9, abs=1e-9)
        for name in sorted(model.nodes.keys() - evidence.keys() - do.keys()):
            own = int(name[1:])
            if (
                name[0] == "X"
                and truth.covariances[:, own, own].min() < 1e-9 * model.units[own] ** 2
            ):
                continue  # an atom, of which dense algebra leaves only rounding
            check_marginal(marginals[name], name, truth, model, net)
            check_marginal(net.query(name, evidence, do=do), name, truth, model, net)
            if name[0] == "X":
                found = summary(net, name, evidence, do=do)
                assert found.attrs["method"] == "gaussian"
                assert found["mean"] == pytest.approx(truth.mean()[own], abs=1e-8 * sds[own])
                assert found["sd"] == pytest.approx(sds[own], rel=1e-8)
                below = truth.below(found.iloc[2:], np.eye(model.count)[own])
                assert below == pytest.approx([0.025, 0.5, 0.975], abs=1e-8)


@pytest.mark.parametrize("kind", ["plain", "mixed", "scales"])
def test_rows_with_blanks(kind):
    for seed in SEEDS[:3]:
        model = RandomNetwork(seed, **KINDS[kind])
        net, rows = model.network(), [model.evidence(0.6, apart=["X2"]) for _ in range(8)]
        frame, truths = pd.DataFrame(rows), list(map(model.posterior, rows))
        logs, bins = net.log_probabilities(frame), net.predict(frame, "X2")
        figures, filled = net.predict(frame, "X2", summary=True), bnet.impute(net, frame)
        assert {each.attrs["method"] for each in (logs, bins, figures, filled)} == {"gaussian"}
        assert list(logs) == pytest.approx([truth.log_evidence for truth in truths])
        for row, truth in enumerate(truths):
            check_marginal(bins.iloc[row], "X2", truth, model, net)
            expected = truth.mean()[2], truth.covariance()[2, 2] ** 0.5
            assert list(figures.iloc[row, :2]) == pytest.approx(expected, rel=1e-8, abs=0)
            for name in frame.filter(like="X"):
                assert filled[name][row] == pytest.approx(truth.mean()[int(name[1:])], rel=1e-8)


def test_rows_are_split_by_their_blanks_where_they_would_share_too_many_cases():
    switches = {f"D{i}": {"table": {"a": 0.5, "b": 0.5}} for i in range(30)}
    steps = {
        f"X{i}": {
            "parents": [f"D{i}"],
            "distribution": {
                s: f"normal({m}{f' + X{i - 1}' if i else ''}, 1)" for s, m in ("a0", "b2")
            },
        }
        for i in range(30)
    }
    net = bnet.from_dict({"nodes": switches | steps})
    frame = net.sample(40, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)
    logs = net.log_probabilities(frame)
    assert logs.attrs["method"] == "gaussian"
    assert list(logs) == pytest.approx(
        [net.log_probability(r.dropna()) for _, r in frame.iterrows()]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_draws_have_the_posterior_moments(kind):
    model, count = RandomNetwork(2, **KINDS[kind]), 20_000
    net, evidence = model.network(), model.evidence(0.3) | {"X5": model.units[5]}
    evidence = {"X5": 1.0} if kind == "values" else evidence
    truth, names = model.posterior(evidence), [f"X{own}" for own in range(6)]
    blank = pd.DataFrame([dict.fromkeys(model.nodes, np.nan) | evidence] * count)
    for frame in net.sample(count, evidence, seed=0), bnet.impute(net, blank, seed=0):
        assert frame.attrs["method"] == "gaussian"
        sds = np.sqrt(truth.covariance().diagonal().clip(0)) + 1e-6 * model.units
        assert (abs(frame[names].mean() - truth.mean()) < 0.03 * sds).all()
        assert (abs(frame[names].cov() - truth.covariance()) < 0.1 * np.outer(sds, sds)).all(
            axis=None
        )
        for own in range(len(model.sizes)):
            share = truth.weights @ (truth.states[:, own] == 0)
            assert (frame[f"D{own}"] == "a").mean() == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize("kind", KINDS)
def test_a_formula_with_thresholds(kind):
    for seed in SEEDS:
        model = RandomNetwork(seed, **KINDS[kind])
        line = np.array([0, 0, 0, 1, 0, -2]) / model.units
        value = f"{line[3]:.17g} * X3 + ({line[5]:.17g}) * X5"
        formula = {"low": f"{value} < -1", "high": f"1 < ({value}) / 2"}
        net = model.network(F={"states": ["low", "middle", "high"], "formula": formula})
        evidence = {"X0": 0.3 * model.units[0]}
        truth, found = model.posterior(evidence), net.query("F", evidence)
        if (truth.covariances @ line @ line).min() > 1e-9:
            expected = np.diff([0, *truth.below([-1, 2], line), 1])
            assert found.attrs["method"] == "gaussian"
            assert list(found) == pytest.approx(expected, abs=1e-10)
            joint = net.probability(evidence | {"F": "middle"}) / net.probability(evidence)
            assert joint == pytest.approx(expected[1], abs=1e-10)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_cells_agree(seed, monkeypatch):
    model = RandomNetwork(seed, quantities=3, discrete=2)
    alarm = {"states": ["on", "off"], "formula": {"on": "0.1 + 0.8 * (X2 > 0.5)"}}
    heard = {"parents": ["A"], "table": {"on": {"y": 0.9, "n": 0.1}, "off": {"y": 0.2, "n": 0.8}}}
    questions = [
        ("X1", {"X2": 0.4}, {}),
        (["D0", "X0"], {"X2": 0.4}, {}),
        ("X2", {"X2": ">0.2", "X0": 1}, {}),
        ("D0", {"X1": "-1..1"}, {"D1": "a"}),
        ("D1", {"H": "y", "X0": -0.5}, {}),
        ("H", {"D0": "b"}, {"X1": 2}),
    ]

    def answers():
        net = model.network(A=alarm, H=heard)
        found = [net.query(target, evidence, do=do) for target, evidence, do in questions]
        return found, [net.log_probability(evidence, do=do) for _, evidence, do in questions]

    exact, logs = answers()
    monkeypatch.setattr(selection, "BACKENDS", selection.BACKENDS[1:])
    by_cells, rough_logs = answers()
    assert logs == pytest.approx(rough_logs, abs=0.02)
    for own, other in zip(exact, by_cells, strict=True):
        assert (own.attrs["method"], other.attrs["method"]) == ("gaussian", "cells")
        assert list(own) == pytest.approx(list(other), abs=1e-3)
