"""The draws behind `uncertainty`, against tables that are drawn whole and multiplied out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnet
from bnet.analysis import uncertainty
from bnet.analysis.uncertainty import _draw_rows

PARENTS = {"a": "", "b": "a", "c": "ab", "d": "c", "e": "bd", "f": "e"}
SIZES = {"a": 2, "b": 3, "c": 4, "d": 2, "e": 3, "f": 5}
DRAWS = 8000


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.binomial(size - 1, 0.4, 40) for name, size in SIZES.items()})


@pytest.fixture(scope="module")
def net(cases):
    nodes = {n: {"states": list(range(SIZES[n])), "parents": list(PARENTS[n])} for n in SIZES}
    return bnet.fit({"nodes": nodes}, cases)


def drawn_table(cases, name, rng):
    family = [*PARENTS[name], name]
    alpha = np.ones([SIZES[each] for each in family])
    np.add.at(alpha, tuple(cases[family].to_numpy().T), 1)
    rows = [rng.dirichlet(row, DRAWS) for row in alpha.reshape(-1, SIZES[name])]
    return np.stack(rows, axis=1).reshape(DRAWS, *alpha.shape)


def assert_same_intervals(found, joints):
    posteriors = joints / joints.sum(axis=1, keepdims=True)
    expected = np.array([posteriors.mean(axis=0), *np.quantile(posteriors, [0.1, 0.9], axis=0)])
    assert (abs(found.to_numpy().T - expected) <= 0.12 * posteriors.std(axis=0) + 1e-12).all()


@pytest.mark.parametrize(
    ("target", "evidence", "likelihood", "do"),
    [
        ("f", {}, {}, {}),
        ("a", {"f": 3}, {}, {}),
        ("c", {"b": 1, "d": 0}, {}, {}),
        ("d", {"a": 1, "b": 2, "c": 0, "e": 1, "f": 0}, {}, {}),
        ("b", {"d": 1}, {"f": [1, 0, 0.1, 0.5, 0]}, {}),
        ("a", {"f": 1}, {}, {"d": 1}),
        ("c", {"c": 2, "f": 0}, {}, {}),
    ],
)
def test_intervals_are_those_of_whole_tables(net, cases, target, evidence, likelihood, do):
    rng = np.random.default_rng(1)
    factors = {f"z{PARENTS[n]}{n}": drawn_table(cases, n, rng) for n in SIZES if n not in do}
    factors |= {name: np.eye(SIZES[name])[state] for name, state in (evidence | do).items()}
    factors |= {name: np.array(weights) for name, weights in likelihood.items()}
    joints = np.einsum(f"{','.join(factors)}->z{target}", *factors.values(), optimize=True)
    found = uncertainty(net, target, evidence, 0.8, likelihood=likelihood, do=do, draws=DRAWS)
    assert_same_intervals(found, joints)


def test_the_copies_of_a_node_share_each_draw():
    nodes = {"Coin": {"states": ["p", "q"]}, "Flip": {"states": ["h", "t"], "parents": ["Coin"]}}
    nodes["Flip"]["repeat"] = 3
    rows = pd.DataFrame([[*"phht"], [*"qtth"], [*"phhh"]], columns=["Coin", *flips(3)])
    rng = np.random.default_rng(0)
    p, heads_p, heads_q = (rng.beta(*pair, DRAWS) for pair in ((3, 2), (6, 2), (2, 3)))
    joints = np.stack([p * heads_p**3, (1 - p) * heads_q**3], axis=1)
    net = bnet.fit({"nodes": nodes}, rows)
    for evidence in (dict.fromkeys(flips(3), "h"), {"Flip": {"h": 3}}):
        assert_same_intervals(uncertainty(net, "Coin", evidence, 0.8, draws=DRAWS), joints)


def flips(count):
    return [f"Flip_{copy + 1}" for copy in range(count)]


def test_the_seed_alone_decides_the_draws(net):
    one, other = (uncertainty(net.with_limits(threads=n), "a", {"f": 3}, seed=5) for n in (1, 3))
    assert one.equals(other)
    assert not one.equals(uncertainty(net, "a", {"f": 3}, seed=6))


@pytest.mark.parametrize("reading", [-4, 1, 2.5])
@pytest.mark.parametrize(("mean", "method"), [("max(Level, -99)", "cells"), ("Level", "gaussian")])
def test_draws_with_quantities_agree_with_the_same_draws_on_tables(reading, mean, method):
    """The reading is a likelihood for the group, which is known in closed form."""
    group = {"Group": {"states": ["a", "b"]}}
    level = {"parents": ["Group"], "distribution": {"a": "normal(0, 1)", "b": "normal(2, 1)"}}
    quantities = {"Level": level, "Reading": {"distribution": f"normal({mean}, 1)"}}
    cases = pd.DataFrame({"Group": list("aaaab")})
    net, plain = (bnet.fit({"nodes": nodes}, cases) for nodes in (group | quantities, group))
    weights = np.exp(-((reading - np.array([0, 2])) ** 2) / 4)
    found = uncertainty(net, "Group", {"Reading": reading}, draws=800)
    expected = uncertainty(plain, "Group", likelihood={"Group": weights.tolist()}, draws=800)
    assert found.attrs["method"] == method
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), rel=0.002)


@pytest.mark.parametrize("alpha", [(0.05, 0.3), (0.5, 0.5), (1, 1), (1, 7), (3, 40), (1e4, 1e9)])
def test_an_entry_is_drawn_from_its_beta_distribution(alpha):
    rows = _draw_rows(np.array([[alpha[0], 0, alpha[1]]], float), 200_000, seed=0)[:, 0]
    assert stats.kstest(rows[:, 0], stats.beta(*alpha).cdf).pvalue > 0.001
    assert not rows[:, 1].any()
