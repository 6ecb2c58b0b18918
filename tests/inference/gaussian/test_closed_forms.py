"""Questions on Gaussian networks whose answers are known, and those at the edges of the method."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gaussians import RandomNetwork
from laws import chance, network
from scipy import special, stats

import bnet
from bnet.analysis import summary
from bnet.inference.gaussian.normals import log_masses
from bnet.model.evidence.findings import Evidence


def exactly(result):
    assert result.attrs == {"method": "gaussian"}
    return result


def by_switch(name, yes, no):
    return {"parents": [name], "distribution": {"yes": yes, "no": no}}


def test_twelve_nodes_with_three_parents_each():
    rng, slopes = np.random.default_rng(0), np.zeros((12, 12))
    laws = {}
    for own in range(12):
        parents = rng.permutation(own)[:3]
        slopes[own, parents] = rng.uniform(-1, 1, len(parents)).round(2)
        laws[f"X{own}"] = f"normal(1{''.join(f' + {slopes[own, p]} * X{p}' for p in parents)}, 1)"
    inverse = np.linalg.inv(np.eye(12) - slopes)
    mean, cov = inverse.sum(axis=1), inverse @ inverse.T
    gain = cov[0, 11] / cov[11, 11]
    truth = stats.norm(mean[0] + gain * (2 - mean[11]), (cov[0, 0] - gain * cov[0, 11]) ** 0.5)
    net = network(**laws)
    figures = [truth.mean(), truth.std(), *truth.ppf([0.05, 0.5, 0.95])]
    assert list(exactly(summary(net, "X0", {"X11": 2}, level=0.9))) == pytest.approx(figures, 1e-12)
    bins = np.diff(truth.cdf(net.model.nodes["X0"].bins.bounds))
    assert list(exactly(net.query("X0", {"X11": 2}))) == pytest.approx(bins, abs=1e-14)


def test_a_narrow_difference_of_two_wide_quantities():
    net = network(
        L="normal(100, 10)", A="normal(L, 0.01)", B="normal(L + 0.03, 0.01)", More="?A > B"
    )
    found = exactly(net.query("More"))["yes"]
    assert found == pytest.approx(stats.norm.cdf(-3 / 2**0.5), rel=1e-10)
    assert round(found, 5) == 0.01695


def test_scales_a_billion_apart():
    net = network(L="normal(0, 1e3)", A="normal(L, 1e-6)", B="normal(L, 1e-6)", Gap="=A - B")
    assert exactly(summary(net, "Gap"))["sd"] == pytest.approx(2**0.5 * 1e-6, rel=1e-12)
    found = exactly(summary(net, "L", {"A": 500, "B": 500.000002}))
    assert found["mean"] == pytest.approx(500.000001, abs=1e-12)
    assert found["sd"] == pytest.approx(2**-0.5 * 1e-6, rel=1e-12)


def test_timestamps_under_a_vague_prior():
    net = network(T="normal(0, 1e10)", A="normal(T, 0.001)", B="normal(T, 0.001)", Late="=A - T")
    seen = {"A": 1_700_000_000.002, "B": 1_700_000_000}
    assert list(summary(net, "Late", seen))[:2] == pytest.approx([0.001, 0.001 / 2**0.5], rel=1e-3)


def test_the_masses_of_the_standard_normal():
    ends = np.array(
        [-np.inf, -1e4, -50, -35.1, -34.9, -8, -1.2, -1e-9, 2e-9, 0.9, 7, 36, 40, np.inf]
    )
    low, high = ends[:-1], ends[1:]
    start, end = np.where(low + high > 0, [-high, -low], [low, high])
    expected = special.log_ndtr(end) + np.log(
        -np.expm1(special.log_ndtr(start) - special.log_ndtr(end))
    )
    expected[7] = math.log(3e-9 * stats.norm.pdf(0))
    assert log_masses(np.array([low, high])) == pytest.approx(expected, rel=1e-13)


def test_findings_far_in_the_tails():
    net = network(
        G=chance(0.5), X=by_switch("G", "normal(0, 1)", "normal(0.001, 1)"), Far="?X > 60"
    )
    odds = math.exp(0.001 * 1000 - 0.001**2 / 2)
    assert exactly(net.query("G", {"X": 1000}))["no"] == pytest.approx(odds / (1 + odds), rel=1e-9)
    tails = stats.norm.logsf([60, 59.999]) + math.log(0.5)
    for evidence in {"X": ">60"}, {"Far": "yes"}:
        assert net.log_probability(evidence) == pytest.approx(special.logsumexp(tails), rel=1e-12)
        assert list(exactly(net.query("G", evidence))) == pytest.approx(special.softmax(tails))


def test_a_likelihood_that_underflows_in_the_only_possible_case():
    net = network(G=chance(1), X=by_switch("G", "normal(0, 1)", "normal(100, 1)"), Y="normal(X, 1)")
    assert exactly(net.query("G", {"X": 100}))["yes"] == 1
    assert exactly(summary(net, "X", {"Y": 100}))["mean"] == pytest.approx(50)
    logs = net.log_probabilities(pd.DataFrame({"X": [100, 0]}))
    assert list(logs) == pytest.approx(stats.norm.logpdf([100, 0]))


def test_observed_values():
    net = network(X="normal(0, 1)", Y="normal(0, 2)", S="=X + Y", T="=0.1 * X + 0.1 * Y + 1")
    assert list(exactly(summary(net, "X", {"S": 5})))[:2] == pytest.approx([1, 0.8**0.5])
    assert list(exactly(summary(net, "T", {"S": 5}))) == pytest.approx([1.5, 0, 1.5, 1.5, 1.5])
    assert net.log_probability({"S": 5, "T": 1.5}) == pytest.approx(stats.norm.logpdf(5, 0, 5**0.5))
    assert net.probability({"S": 5, "T": 1.6}) == 0
    with pytest.raises(bnet.ImpossibleEvidence, match=r"S=5 and T=1\.6 cannot happen together"):
        net.query("Y", {"S": 5, "T": 1.6, "X": 0})
    rows = pd.DataFrame({"S": [5, 5], "T": [1.5, 1.6]})
    found = net.predict(rows, "X", summary=True, errors="coerce")
    assert found.isna().to_numpy().tolist() == [[False] * 5, [True] * 5]


def test_values_that_are_tied_in_only_some_cases_are_refused():
    net = network(
        G=chance(0.5),
        X="normal(0, 1)",
        Y="normal(0, 1)",
        S="=X + Y",
        T="=X + if(G == 'yes', 1, 2) * Y",
    )
    assert exactly(net.query("G", {"S": 1, "T": 2}))["no"] == 1
    with pytest.raises(bnet.TooLarge, match="only for certain states"):
        net.query("G", {"S": 1, "T": 1})


def test_a_mixture_with_an_atom():
    net = network(
        Fire=chance(0.3),
        Cost="normal(100, 10)",
        Loss="=if(Fire == 'yes', Cost, 0)",
        Any="?Loss >= 0",
    )
    upper = stats.norm.isf(0.025 / 0.3, 100, 10)
    figures = [30, (0.3 * 10_100 - 900) ** 0.5, 0, 0, upper]
    assert list(exactly(summary(net, "Loss"))) == pytest.approx(figures, rel=1e-12, abs=0)
    assert exactly(net.query("Any"))["no"] == pytest.approx(0.3 * stats.norm.cdf(-10), rel=1e-10)
    assert net.probability({"Loss": "<=0"}) == pytest.approx(0.7)
    assert net.probability({"Loss": ">0"}) == pytest.approx(0.3)
    found = net.query("Fire", {"Loss": 0})  # a probability outweighs any density
    assert (found["no"], found.attrs["method"]) == (pytest.approx(1), "cells")


def test_the_median_between_two_far_modes():
    net = network(G=chance(0.5), X=by_switch("G", "normal(0, 1)", "normal(40, 1)"))
    assert exactly(summary(net, "X"))["median"] == pytest.approx(20)


def test_lognormals():
    net = network(
        A="lognormal(1, 0.5)", B="lognormal(2 * log(A), 1)", C="normal(log(B), 1)", Big="?A > 4"
    )
    truth = stats.lognorm(0.125**0.5, scale=math.exp(1 + (math.log(20) - 2) / 4))
    figures = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975])]
    assert list(exactly(summary(net, "A", {"B": 20}))) == pytest.approx(figures, rel=1e-12)
    assert exactly(net.query("Big", {"B": 20}))["yes"] == pytest.approx(truth.sf(4), rel=1e-12)
    bins = np.diff(truth.cdf(net.model.nodes["A"].bins.bounds))
    assert list(exactly(net.query("A", {"B": 20}))) == pytest.approx(bins, abs=1e-14)
    assert net.probability({"B": 20}) == pytest.approx(
        stats.lognorm.pdf(20, 2**0.5, scale=math.e**2)
    )
    assert exactly(summary(net, "C", do={"B": 20}))["mean"] == pytest.approx(math.log(20))
    assert net.sample(20_000, {"B": 20}, seed=0)["A"].mean() == pytest.approx(
        truth.mean(), rel=0.01
    )
    assert net.probability({"B": 0}) == 0
    assert list(net.log_probabilities(pd.DataFrame({"B": [0.0]}))) == [-math.inf]


@pytest.mark.parametrize("law", ["lognormal(200, 30)", "lognormal(50, 10)"])
def test_a_lognormal_that_was_given_its_own_mean_and_sd(law):
    with pytest.raises(bnet.TooLarge, match="logarithm"):
        summary(network(Cost=law), "Cost")


def test_a_table_below_a_quantity_and_findings_on_its_bins():
    edges = {"edges": ["-inf", 0, 1, "inf"]}
    rows = {"-inf..0": [0.1, 0.9], "0..1": [0.5, 0.5], "1..inf": [0.8, 0.2]}
    child = {"states": ["yes", "no"], "parents": ["X"], "table": rows}
    net = network(X={"distribution": "normal(0, 1)", "range": edges}, Y="normal(X, 1)", Z=child)
    joint = np.diff(stats.norm.cdf([-np.inf, 0, 1, np.inf], 1, 0.5**0.5)) * [0.1, 0.5, 0.8]
    assert exactly(net.query("Z", {"Y": 2}))["yes"] == pytest.approx(joint.sum())
    assert list(exactly(net.query("X", {"Y": 2, "Z": "yes"}))) == pytest.approx(joint / joint.sum())
    assert exactly(net.query("Z", {"X": 0.0, "Y": 2}))["yes"] == 0.5
    assert exactly(net.query("Z", {"Y": 2}, do={"X": 3}))["yes"] == 0.8
    cases = pd.DataFrame({"Y": [2, 2, 2], "X": [None, 0.5, "1..inf"]})
    assert list(exactly(net.predict(cases, "Z"))["yes"]) == pytest.approx([joint.sum(), 0.5, 0.8])


def test_evidence_that_moves_a_quantity_past_its_bins_is_refused():
    net = network(
        X={"distribution": "normal(0, 1)", "range": {"from": -6, "to": 6}}, Y="normal(X, 1)"
    )
    assert exactly(summary(net, "X", {"Y": 20}))["mean"] == pytest.approx(10)
    for ask in (
        lambda: net.query("X", {"Y": 20}),
        lambda: net.predict(pd.DataFrame({"Y": [0, 20]}), "X"),
    ):
        with pytest.raises(bnet.QueryError, match="outside its range"):
            ask()


def test_many_readings_of_one_quantity():
    net = network(
        Mean="normal(0, 10)", Reading={"repeat": 1_000_000, "distribution": "normal(Mean, 2)"}
    )
    readings = np.random.default_rng(0).normal(3, 2, 2000).tolist()
    for evidence, total, count in (readings, sum(readings), 2000), ({3: 600, 4: 400}, 3400, 1000):
        precision, found = 0.01 + count / 4, exactly(summary(net, "Mean", {"Reading": evidence}))
        assert list(found)[:2] == pytest.approx([total / 4 / precision, precision**-0.5], rel=1e-12)


def test_naive_bayes_with_a_hundred_measurements_and_switches():
    laws = {f"M{i}": by_switch("G", "normal(0, 1)", "normal(0.1, 1)") for i in range(100)}
    switches = {f"S{i}": chance(0.5) for i in range(100)}
    apart = {f"N{i}": by_switch(f"S{i}", "normal(M0, 1)", "normal(M0, 2)") for i in range(100)}
    evidence = dict.fromkeys([*laws, *apart], 0.0)
    found = network(G=chance(0.5), **laws, **switches, **apart).marginals(evidence)
    assert exactly(found["G"])["yes"] == pytest.approx(special.expit(0.5))
    assert found["S7"]["yes"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("count", "method"), [(12, "gaussian"), (30, "cells")])
def test_a_mixture_with_too_many_cases_goes_to_cells_whole(count, method):
    switches = {f"S{i}": chance(0.5) for i in range(count)}
    parts = {f"X{i}": by_switch(f"S{i}", "normal(0, 1)", "normal(2, 1)") for i in range(count)}
    net = network(**switches, **parts, Total="=" + " + ".join(parts))
    found = summary(net, "Total")
    shape = net.engine.summarize(2 * count, Evidence(net.model)).shape  # which pictures draw
    assert list(shape.summary()) == pytest.approx(list(found), rel=0.02)
    assert found.attrs["method"] == method
    assert list(found)[:2] == pytest.approx([count, (2 * count) ** 0.5], rel=0.01)


@pytest.mark.parametrize(
    ("evidence", "do"), [({"Y": 1}, {"X": 2}), ({"Heard": "yes"}, {"Alarm": "no"})]
)
def test_what_an_intervention_cuts_off_is_drawn_from_its_prior(evidence, do):
    heard = {
        "states": ["yes", "no"],
        "parents": ["Alarm"],
        "table": {"yes": [1, 0], "no": [0.5, 0.5]},
    }
    net = network(A="normal(3, 1)", X="normal(A, 1)", Y="normal(X, 1)", Alarm="?A > 3", Heard=heard)
    drawn = exactly(net.sample(5000, evidence, do=do, seed=0))["A"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((3, 1), abs=0.05)


def test_a_network_that_has_answered_can_be_pickled():
    model = RandomNetwork(0)
    first = (net := model.network()).query("X3", {"X5": 1})
    assert pickle.loads(pickle.dumps(net)).query("X3", {"X5": 1}).equals(first)


def test_the_shell_answers_without_scipy(tmp_path):
    network(G=chance(0.5), X=by_switch("G", "normal(0, 1)", "normal(2, 1)")).save(
        tmp_path / "m.yaml"
    )
    command = [sys.executable, "-X", "importtime", "-m", "bnet", "query", tmp_path / "m.yaml", "X"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "mean 1" in ran.stdout
    assert "scipy" not in ran.stderr
