"""The analyses on linear Gaussian networks, against dense linear algebra and closed forms."""

import numpy as np
import pytest
from gaussians import RandomNetwork
from scipy import integrate, special, stats

import bnet
from bnet import analysis
from bnet.checks.saved_queries import answer
from bnet.drawing.beliefs import beliefs
from bnet.model.evidence.findings import resolve

NAMES = [f"X{own}" for own in range(6)]


def network(**laws):
    nodes = {k: {"distribution": law} if isinstance(law, str) else law for k, law in laws.items()}
    return bnet.from_dict({"nodes": nodes})


def entropy(probabilities):
    return special.entr(probabilities).sum(axis=-1) / np.log(2)


def edges_of(net, name):
    return net.model.nodes[name].bins.bounds


@pytest.mark.parametrize("seed", range(12))
def test_covariance_of_mixtures(seed):
    random = RandomNetwork(seed, spread=4)
    do = {"X2": random.units[2]} if seed % 2 else {}
    evidence = random.evidence(apart=list(do))
    found = analysis.covariance(random.network(), NAMES, evidence, do=do)
    units = np.outer(random.units, random.units)
    expected = random.posterior(evidence, do).covariance()
    assert found.to_numpy() / units == pytest.approx(expected / units, rel=1e-8, abs=1e-9)
    assert found.attrs["method"] == "gaussian"


def test_covariance_of_lognormals_and_copies():
    copies = {"repeat": 2, "distribution": "normal(X, 1)"}
    net = network(X="normal(0, 0.5)", Y="lognormal(X, 0.5)", Z="lognormal(log(Y), 0.1)", R=copies)
    found = analysis.covariance(net, ["Y", "Z", "R", "Y"])
    assert list(found) == list(found.index) == ["Y", "Z", "R_1", "R_2"]
    assert found.loc["Y", "Z"] == pytest.approx(np.exp(0.25 + 0.255) * np.expm1(0.5))
    assert found.loc["R_2", "Y"] == pytest.approx(0.25 * np.exp(0.25))
    assert found.loc["R_1"].tolist()[2:] == pytest.approx([1.25, 0.25])
    assert not analysis.covariance(net, "R", {"R": [1.0, 1.0]}).any(axis=None)


def test_covariance_refuses_what_it_cannot_answer():
    net = network(X="gamma(2, 1)", Y="normal(0, 1)", Z={"value": "2 * Y"}, D={"table": {"a": 1}})
    with pytest.raises(bnet.QueryError, match="needs linear Gaussian"):
        analysis.covariance(net, ["X", "Y"])
    with pytest.raises(bnet.QueryError, match="'D'"):
        analysis.covariance(net, ["Y", "D"])
    with pytest.raises(bnet.ImpossibleEvidence):
        analysis.covariance(net, ["Y", "Z"], {"Y": 1, "Z": 1})


@pytest.mark.parametrize("seed", range(6))
def test_trace_and_impact(seed):
    random = RandomNetwork(seed, quantities=12)
    net, evidence = random.network(), random.evidence(0.5, apart=["X3", "D0"])
    items = list(evidence.items())
    found = analysis.trace(net, "X3", evidence)
    for step in range(len(items) + 1):
        posterior = random.posterior(dict(items[:step]))
        below = posterior.below(edges_of(net, "X3"), np.eye(12)[3])
        assert found.loc[step].to_numpy() == pytest.approx(np.diff(below), abs=1e-10)
        if "summaries" in found.attrs:
            assert found.attrs["summaries"][step].mean == pytest.approx(posterior.mean()[3])
    table, whole = analysis.impact(net, "D0", evidence, state="a"), random.posterior(evidence)
    for name, value in items:
        alone = random.posterior({name: value})
        rest = random.posterior({k: v for k, v in items if k != name})
        expected = [each.weights @ (each.states[:, 0] == 0) for each in (alone, rest)]
        expected += [*np.exp([alone.log_evidence, whole.log_evidence - rest.log_evidence])]
        assert table.loc[name].tolist()[2:] == pytest.approx(expected, rel=1e-8)
    assert found.attrs["method"] == table.attrs["method"] == "gaussian"


def test_trace_takes_intervals_and_the_target_itself():
    net = network(X="normal(0, 1)", Y="normal(X, 1)", Z={"value": "2 * X"}, W="normal(X, 1)")
    steps = [{"Y": 1}, {"X": ">0"}, {"W": 2}, {"X": 0.5}]
    found, known = analysis.trace(net, "X", steps), {}
    for step, more in enumerate(steps, 1):
        known |= more
        assert found.loc[step].tolist() == pytest.approx(net.query("X", known).tolist(), abs=1e-3)
    assert found.attrs["summaries"][4][:2] == (0.5, 0)
    with pytest.raises(bnet.ImpossibleEvidence, match="Z=3 and X=1"):
        analysis.trace(net, "Y", {"X": 1, "W": 0, "Z": 3})


@pytest.mark.parametrize("noise", [10, 1, 0.03, 0.001])
def test_information_about_bins(noise):
    net = network(
        X="normal(0, 1)", Y=f"normal(X, {noise})", L="lognormal(Y, 1e-6)", Z="normal(0, 1)"
    )
    edges, slope = edges_of(net, "Y"), np.hypot(1, noise)
    x = np.linspace(-8, 8, 40_001)
    left = entropy(np.diff(stats.norm.cdf(edges, x[:, None], noise))) @ stats.norm.pdf(x) * 4e-4
    whole = entropy(np.diff(stats.norm.cdf(edges / slope)))
    found = analysis.next_test(net, "Y")
    expected = {"L": whole, "X": whole - left, "Z": 0}
    assert found.to_dict() == pytest.approx(expected, abs=found.attrs["error"] / 4)
    assert found.attrs["method"] == "gaussian"


@pytest.mark.parametrize("seed", range(4))
def test_information_about_a_state(seed):
    random = RandomNetwork(seed)
    evidence = random.evidence(0.2, apart=["D0"])
    found, posterior = (
        analysis.next_test(random.network(), "D0", evidence),
        random.posterior(evidence),
    )
    weights = posterior.weights[:, None] * (posterior.states[:, :1] == range(3))
    for own in [own for own in range(6) if f"X{own}" not in evidence]:
        normal = stats.norm(posterior.means[:, own], np.sqrt(posterior.covariances[:, own, own]))
        x = np.linspace(normal.ppf(1e-9).min(), normal.isf(1e-9).max(), 5000)
        joint = normal.pdf(x[:, None]) @ weights
        left = integrate.trapezoid(entropy(joint) - entropy(joint.sum(axis=1, keepdims=True)), x)
        assert found[f"X{own}"] == pytest.approx(entropy(weights.sum(axis=0)) - left, abs=1e-3)


def test_information_from_steps_atoms_and_narrow_components():
    mixed = {"parents": ["D"], "distribution": {"a": "normal(0, 1000)", "b": "normal(5, 1e-6)"}}
    high = {"states": ["yes", "no"], "formula": {"yes": "X > 0.37"}}
    flag = {"parents": ["D"], "value": {"a": 0.5, "b": 1.5}}
    net = network(D={"table": {"a": 0.3, "b": 0.7}}, M=mixed, X="normal(0, 1)", High=high, F=flag)
    found = analysis.next_test(net, "D", candidates=["M", "F"])
    assert found.tolist() == pytest.approx([entropy([0.3, 0.7])] * 2, abs=1e-3)
    found = analysis.next_test(net, "High", candidates="X")
    assert found["X"] == pytest.approx(entropy(stats.norm.cdf([0.37, -0.37])), abs=2e-3)


def test_information_from_a_candidate_that_is_known_to_be_in_an_interval():
    high = {"states": ["yes", "no"], "formula": {"yes": "X > 21.03"}}
    found = analysis.next_test(network(X="normal(0, 1)", High=high), "High", {"X": ">21"})
    chance = stats.norm.sf(21.03) / stats.norm.sf(21)
    assert found["X"] == pytest.approx(entropy([chance, 1 - chance]), abs=2e-3)


def test_a_curve_has_round_ends_and_its_last_atom():
    flag = {"parents": ["D"], "value": {"a": 0.5, "b": 7}}
    net = network(D={"table": {"a": 0.5, "b": 0.5}}, F=flag, X="normal(0, 1)", L="lognormal(0, 1)")
    known = resolve(net.model, {"X": ">0.31"})
    atoms, cut, skewed = (
        each.curve for each in beliefs(net.engine, known, [{1: 1}, {2: 1}, {3: 1}])
    )
    assert atoms.heights[-1] == pytest.approx(atoms.heights[0])
    assert (cut.ends[0], skewed.ends[0]) == (0.31, 0)


@pytest.mark.parametrize(
    ("chance", "mean", "passes"), [(0.84, 0.332, False), (0.841, 0.3333, True)]
)
def test_a_saved_query_is_allowed_the_accuracy(chance, mean, passes):
    nodes = {"X": {"distribution": "normal(0, 1)", "range": {"edges": ["-inf", 1, "inf"]}}}
    queries = {
        "low": {"target": "X", "expect": {"-inf..1": chance}},
        "act": {"decision": "Act", "expect": {"go": mean}},
    }
    decisions = {"Act": {"utility": {"go": "X + 1/3", "stay": 0}}}
    net = bnet.from_dict({"nodes": nodes, "decisions": decisions, "queries": queries})
    assert [not answer(net, query).misses for query in net.model.queries] == [passes] * 2


def test_a_candidate_that_a_finding_fixes_in_each_case():
    """Given Y, the number of X tells which state D is in."""
    scaled = {"parents": ["D"], "value": {"a": "X", "b": "4 * X"}}
    nodes = {
        "D": {"table": {"a": 0.5, "b": 0.5}},
        "X": {"distribution": "normal(0, 1)"},
        "Y": scaled,
    }
    decisions = {"Act": {"parents": ["D"], "utility": {"go": {"a": 1, "b": -1}, "stay": 0}}}
    net = bnet.from_dict({"nodes": nodes, "decisions": decisions})
    chances = special.softmax(stats.norm.logpdf(1, 0, [1, 4]))
    assert analysis.next_test(net, "D", {"Y": 1})["X"] == pytest.approx(entropy(chances))
    assert analysis.value_of_information(net, "Act", {"Y": 1})["X"] == pytest.approx(chances[1])
