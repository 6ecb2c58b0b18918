"""Payoffs that are linear in Gaussian quantities, against closed forms."""

import numpy as np
import pytest
from gaussians import RandomNetwork
from scipy import stats

import bnet
from bnet.analysis import decide, solve, value_of_information

CHOICE = {
    "parents": ["D1"],
    "utility": {"x": "2 * X11 - X3 + 1", "y": {"a": "X7", "b": "3 - X7", "c": 0.5}},
}


def diagram(seed, **more):
    random = RandomNetwork(seed, quantities=12)
    nest = dict(list(CHOICE["utility"]["y"].items())[: random.sizes[1]])
    choice = {**CHOICE, "utility": {**CHOICE["utility"], "y": nest}, **more}
    return random, bnet.from_dict({"nodes": random.nodes, "decisions": {"Act": choice}})


def weighted_utilities(posterior):
    """Each component's probability times each option's mean payoff."""
    x = posterior.means.T
    options = 2 * x[11] - x[3] + 1, np.choose(posterior.states[:, 1], [x[7], 3 - x[7], 0.5])
    return posterior.weights[:, None] * np.transpose(options)


@pytest.mark.parametrize("seed", range(8))
def test_random_diagrams(seed):
    random, net = diagram(seed)
    evidence = random.evidence(apart=["D0"])
    posterior = random.posterior(evidence)
    each = weighted_utilities(posterior)
    found = decide(net, "Act", evidence)
    assert found[["x", "y"]].tolist() == pytest.approx(each.sum(axis=0), rel=1e-9)
    informed = sum(each[posterior.states[:, 0] == state].sum(axis=0).max() for state in range(3))
    gain = value_of_information(net, "Act", evidence, "D0")
    assert gain["D0"] == pytest.approx(informed - found.max(), abs=1e-9)
    best = solve(diagram(seed, knows=["D0"])[1], evidence)
    assert (best.expected_utility, best.error) == (pytest.approx(informed, rel=1e-9), 0)
    assert found.attrs == gain.attrs == best.payoffs.attrs == {"method": "gaussian"}


def test_a_decision_that_moves_a_lognormal():
    nodes = {
        "Market": {"distribution": "normal(0, 1)"},
        "Poll": {"distribution": "normal(Market, 1)"},
        "Sales": {
            "parents": ["Price"],
            "distribution": {"low": "lognormal(1 + Market, 1)", "high": "lognormal(Market, 2)"},
        },
    }
    decisions = {"Price": {"utility": {"low": "Sales", "high": "3 * Sales - Poll ^ 2"}}}
    utilities = {"Fame": {"utility": "log(Sales)"}}
    net = bnet.from_dict({"nodes": nodes, "decisions": decisions, "utilities": utilities})
    best = solve(net, {"Poll": 2})
    assert best.payoffs.tolist() == pytest.approx([3 * np.exp(3.25) - 4, 1], rel=1e-12)
    assert decide(net, "Price", {"Poll": 2})["low"] == pytest.approx(np.exp(2.75) + 2, rel=1e-12)
    assert best.payoffs.attrs["method"] == "gaussian"


@pytest.mark.parametrize("cost", [0, 1, 5])
def test_the_value_of_a_measurement(cost):
    laws = {"X": "normal(0, 2)", "Y": "normal(X, 3)", "Z": "normal(0, 1)"}
    nodes = {name: {"distribution": law} for name, law in laws.items()}
    decisions = {"Act": {"utility": {"go": f"X - {cost}", "stay": 0}}}
    found = value_of_information(bnet.from_dict({"nodes": nodes, "decisions": decisions}), "Act")
    sds = np.array([2, 4 / np.sqrt(13)])  # of the posterior mean of X
    gains = sds * stats.norm.pdf(cost / sds) - cost * stats.norm.sf(cost / sds)
    assert found.tolist() == pytest.approx([*gains, 0], abs=found.attrs["error"])
    assert found.attrs["method"] == "gaussian"
    assert found.attrs["error"] < 1e-3


def test_a_payoff_on_a_threshold_is_exact_and_one_that_bends_goes_to_cells():
    nodes = {
        "X": {"distribution": "normal(0, 1)"},
        "High": {"states": ["yes", "no"], "formula": {"yes": "X > 1"}},
    }
    bet = {"parents": ["High"], "utility": {"bet": {"yes": 5, "no": -1}, "pass": 0}}
    net, chance = bnet.from_dict({"nodes": nodes, "decisions": {"Act": bet}}), stats.norm.sf(1)
    assert decide(net, "Act")["bet"] == pytest.approx(6 * chance - 1, rel=1e-12)
    gains = value_of_information(net, "Act")
    assert gains.tolist() == pytest.approx([5 * chance] * 2, abs=gains.attrs["error"])
    for payoff in ("max(X, 1)", "if(High == 'yes', X, 1)"):
        decisions = {"Act": {"utility": {"go": payoff, "stay": 0}}}
        found = decide(bnet.from_dict({"nodes": nodes, "decisions": decisions}), "Act")
        expected = 1 - chance + stats.norm.pdf(1)
        assert found["go"] == pytest.approx(expected, abs=found.attrs["error"])
        assert found.attrs["method"] == "cells"


def test_the_value_of_a_measurement_for_a_discrete_payoff():
    laws = {"yes": "normal(2, 1)", "no": "normal(0, 1)"}
    nodes = {"Ill": {"table": {"yes": 0.5, "no": 0.5}}}
    nodes |= {name: {"parents": ["Ill"], "distribution": laws} for name in "AB"}
    treat = {"parents": ["Ill"], "utility": {"treat": {"yes": 1, "no": -1}, "wait": 0}}
    found = value_of_information(bnet.from_dict({"nodes": nodes, "decisions": {"Do": treat}}), "Do")
    gain = stats.norm.cdf(1) - 0.5
    assert found.tolist() == pytest.approx([0.5, gain, gain], abs=found.attrs["error"])
    assert found.attrs["method"] == "gaussian"
