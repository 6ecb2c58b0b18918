"""Estimates, fits and derivatives where what matters is very rare."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from conftest import grid
from scipy import stats

import bnet
from bnet import analysis


def chance(p):
    return {"table": {"yes": p, "no": f"1 - {p}"}}


def sign(cause, hit, miss, **more):
    table = {"yes": {"yes": hit}, "no": {"yes": miss}}
    return {"states": ["yes", "no"], "parents": [cause], "table": table, **more}


def gate(text):
    return {"states": ["yes", "no"], "formula": {"yes": text}}


CAUSES = {name: chance(1e-4) for name in "ABC"}
ALL = gate("A == 'yes' and B == 'yes' and C == 'yes'")


@pytest.mark.parametrize(
    ("nodes", "prior", "flags"),
    [
        ({"Fraud": chance(2e-6)}, 2e-6, 5),
        ({**CAUSES, "Fraud": ALL}, 1e-12, 7),
        ({"X": {"distribution": "normal(0, 1)"}, "Fraud": gate("X > 5")}, stats.norm.sf(5), 4),
    ],
)
def test_likelihood_weighting_finds_a_rare_cause(nodes, prior, flags):
    net = bnet.from_dict({"nodes": {**nodes, "Flag": sign("Fraud", 0.95, 0.02, repeat=flags)}})
    odds = prior / (1 - prior) * (0.95 / 0.02) ** flags
    estimate, error = net.likelihood_weighting("Fraud", {"Flag": {"yes": flags}}).loc["yes"]
    assert abs(estimate - odds / (1 + odds)) < 4 * error < 0.05


def test_likelihood_weighting_finds_rare_causes_among_many_variables():
    nodes = json.loads(grid(12).dumps("json"))["nodes"]
    nodes |= {**CAUSES, "Fraud": ALL, "Flag": sign("Fraud", 0.95, 0.02, repeat=9)}
    evidence = {"Flag": {"yes": 9}, "11,11": "a"}
    found = bnet.from_dict({"nodes": nodes}).likelihood_weighting("Fraud", evidence, samples=20_000)
    assert found.iloc[0, 0] == pytest.approx(1 - 1 / (1 + 1e-12 * 47.5**9), abs=1e-3)


def signs_seen(prior, labelled, hit, miss, cases=1e7):
    """Each pattern of four signs, with the number of cases to expect."""
    rows = []
    for signs in itertools.product(["yes", "no"], repeat=4):
        ill, well = (
            cases * share * math.prod(p if seen == "yes" else 1 - p for seen in signs)
            for share, p in ((prior, hit), (1 - prior, miss))
        )
        counts = {"yes": labelled * ill, "no": labelled * well, None: (1 - labelled) * (ill + well)}
        rows += [(label, *signs, count) for label, count in counts.items()]
    return pd.DataFrame(rows, columns=["Cause", *"PQRS", "n"])


@pytest.mark.parametrize("start", [{"states": ["yes", "no"]}, chance(0.01)])
@pytest.mark.parametrize(
    ("labelled", "hit", "miss"),
    [(0.01, 0.9, 0.1), (0.01, 0.7, 0.2), (0.001, 0.8, 0.05), (0, 0.8, 0.05)],
)
def test_em_finds_a_rare_cause(start, labelled, hit, miss):
    nodes = {"Cause": start, **dict.fromkeys("PQRS", sign("Cause", 0.7, 0.1))}
    net = bnet.fit({"nodes": nodes}, signs_seen(1e-4, labelled, hit, miss), 0, weights="n")
    assert net.report.converged
    assert net.query("Cause").min() == pytest.approx(1e-4, rel=0.03)
    assert np.diff(net.report.log_likelihoods).min() > -1e-6


def test_em_keeps_to_the_limits():
    net = bnet.example("asia")
    with pytest.raises(bnet.TooLarge):
        bnet.fit(net.with_limits(work=1), net.sample(50, seed=0).drop(columns="lung"))


@pytest.mark.parametrize("rarity", [1e-20, 1e-200])
def test_an_independent_node_has_no_derivative_however_rare_the_evidence(rarity):
    nodes = {"A": chance(0.3), "B": sign("A", 0.9, 0.2), "Far": chance(rarity)}
    net = bnet.from_dict({"nodes": {**nodes, "Near": sign("Far", 0.7, rarity)}})
    for evidence in ({"Far": "yes"}, {"Near": "yes"}):
        frame = analysis.sensitivity(net, "A", "yes", {"B": "yes", **evidence})
        assert not frame[frame["node"].isin(["Far", "Near"])]["derivative"].any()
        assert frame["derivative"].abs().max() == pytest.approx(0.27 * 0.7 / 0.41**2)


TREE = {
    "params": {"pump": 1e-4, "valve": 1e-5, "uptime": "1 - 5e-10", "unused": 3},
    "nodes": {
        "Pump": chance("pump"),
        "Valve": chance("valve"),
        "Power": chance("uptime"),
        "Both": {
            "states": ["yes", "no"],
            "parents": ["Pump", "Valve"],
            "table": {"yes": {"yes": [1, 0], "no": [0, 1]}, "no": [0, 1]},
        },
        "Top": gate("Both == 'yes' or Power == 'no'"),
    },
}


def test_a_fault_tree_ranks_by_elasticity_and_swings_in_proportion():
    net = bnet.from_dict(TREE)
    swings = analysis.swings(net, "Top", "yes")
    assert swings["node"].tolist() == ["Valve", "Pump", "Power"]
    assert swings["elasticity"].tolist() == pytest.approx([2 / 3, 2 / 3, 1 / 3])
    assert swings["raised"].tolist() == pytest.approx([1.6e-9, 1.6e-9, 1.55e-9], rel=1e-6, abs=0)
    assert analysis.swings(net, "Top", "yes", by=0.05)["raised"].max() == pytest.approx(
        0.05, rel=1e-3
    )

    params = analysis.param_sensitivity(net, "Top", "yes").set_index("param")
    expected = {"pump": 2 / 3, "valve": 2 / 3, "uptime": -1 / 3, "unused": 0}
    assert params["elasticity"].to_dict() == pytest.approx(expected, abs=1e-6)
    assert params.loc["uptime", "lowered"] == pytest.approx(1.55e-9, rel=1e-6, abs=0)


def test_a_trace_spreads_counts_evenly():
    frame = analysis.trace(bnet.example("cab"), "Culprit", {"Witness": {"blue": 14, "red": 6}})
    blues = np.cumsum([step.endswith("blue") for step in frame.attrs["steps"]])
    assert np.abs(blues - 0.7 * np.arange(1, 21)).max() <= 0.5
    assert frame["blue"].iloc[-1] == pytest.approx(1.5**8 / (3 + 1.5**8))


@pytest.mark.parametrize(
    ("nodes", "condition"),
    [
        ({"X": {"repeat": 20, "distribution": "normal(0, 1)"}}, "sum(X) > 25"),
        ({name: {"distribution": "normal(0, 1)"} for name in "XY"}, "abs(X - Y) < 1e-5"),
        ({"X": {"distribution": "uniform(0, 1000000)", "whole": True}}, "X == 123456"),
    ],
)
def test_likelihood_weighting_refuses_where_a_condition_that_matters_was_not_met(nodes, condition):
    inline = gate(f"if({condition}, 0.9, 1e-3)") | {"repeat": 4}
    for flag in (sign("Fraud", 0.9, 1e-3, repeat=4), inline):
        net = bnet.from_dict({"nodes": {**nodes, "Fraud": gate(condition), "Flag": flag}})
        for seed in range(3):
            with pytest.raises(bnet.TooLarge):
                net.likelihood_weighting("Fraud", {"Flag": {"yes": 4}}, samples=20_000, seed=seed)
        assert net.likelihood_weighting("Fraud", {"Flag": {"no": 4}}).iloc[0, 0] < 0.01


@pytest.mark.parametrize(("mean", "sd", "edge"), [(1e6, 1, 1e6 + 1), (20, 0.5, 20.5), (1, 1, 6)])
def test_a_params_derivative_through_a_quantity(mean, sd, edge):
    nodes = {"X": {"distribution": f"normal(m, {sd})"}, "High": gate(f"X > {edge}")}
    net = bnet.from_dict({"params": {"m": mean}, "nodes": nodes})
    slope = analysis.param_sensitivity(net, "High", "yes")["derivative"].item()
    assert slope == pytest.approx(stats.norm.pdf(edge, mean, sd), rel=0.02)


@pytest.mark.parametrize("p", [0, 1e-17, 0.5, 1])
def test_a_params_derivative_near_certainty(p):
    net = bnet.from_dict({"params": {"p": p}, "nodes": {"A": chance("p")}})
    assert analysis.param_sensitivity(net, "A", "no")["derivative"].item() == pytest.approx(-1)


def test_a_repeated_finding_beside_a_reading():
    nodes = {
        "Q": {"distribution": "normal(0, 1)"},
        "G": gate("Q > 1"),
        "R": {"distribution": "normal(Q, 1)"},
    }
    net = bnet.from_dict({"nodes": {**nodes, "S": sign("G", 0.9, 0.1, repeat=2)}})
    high = stats.norm.sf(1, 0, 0.5**0.5)
    expected = 0.9 * high / (0.1 + 0.8 * high)
    assert net.query("G", {"S": ["yes"], "R": 0})["yes"] == pytest.approx(expected, abs=1e-3)
