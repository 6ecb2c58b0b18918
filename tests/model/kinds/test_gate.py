"""Gates against closed forms and enumeration."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from laws import chance, network
from scipy import stats
from worked import GATE

import bnet


@pytest.mark.parametrize(("n", "k"), [(1, 1), (3, 2), (100, 3), (60, 45), (3000, 4)])
def test_k_of_n_is_exact(n, k):
    net, p = bnet.loads(GATE, {"n": n, "k": k, "p": "1/50"}), Fraction(1, 50)
    truth = 1 - sum(math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k))
    assert net.query("Trip")["fails"] == pytest.approx(float(truth), rel=1e-11)
    assert n > 100 or net.query("Trip", exact=True)["fails"] == truth
    assert len(net.parents("Trip")) == n


def random_condition(rng, depth):
    """The same condition for bnet and for Python."""
    if not depth:
        name = "ABCDEFGH"[rng.integers(8)]
        return f"{name} {rng.choice(['==', '!='])} '{rng.choice(list('xyz'))}'", None
    parts = [random_condition(rng, rng.integers(depth)) for _ in range(rng.integers(2, 5))]
    ours, theirs = [p[0] for p in parts], [p[1] or p[0] for p in parts]
    k = rng.integers(len(parts) + 1)
    forms = [
        lambda t, _: "(" + " and ".join(t) + ")",
        lambda t, _: "(" + " or not ".join(t) + ")",
        lambda t, py: f"any([{', '.join(t)}])" if py else f"any({', '.join(t)})",
        lambda t, py: f"all([{', '.join(t)}])" if py else f"all({', '.join(t)})",
        lambda t, py: (
            f"(sum([{', '.join(t)}]) == {k})" if py else f"(count({', '.join(t)}) == {k})"
        ),
        lambda t, py: f"({t[1]} if {t[0]} else {t[-1]})" if py else f"if({t[0]}, {t[1]}, {t[-1]})",
    ]
    form = forms[rng.integers(len(forms))]
    return form(ours, False), form(theirs, True)


@pytest.mark.parametrize("seed", range(12))
def test_random_logic_against_python(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = random_condition(rng, 3)
    priors = rng.dirichlet([1, 1, 1], 8)
    roots = {
        n: {"states": list("xyz"), "table": p} for n, p in zip("ABCDEFGH", priors, strict=True)
    }
    net, code, truth = network(**roots, Q=f"?0.9 * {ours}"), compile(theirs, "", "eval"), 0.0
    for states in itertools.product(range(3), repeat=8):
        if eval(code, {n: "xyz"[s] for n, s in zip("ABCDEFGH", states, strict=True)}):
            truth += 0.9 * priors[range(8), states].prod()
    assert net.query("Q")["yes"] == pytest.approx(truth, abs=1e-12)
    spelled_out = bnet.loads(net.dumps("bif"), format="bif")
    assert spelled_out.query("Q")["yes"] == pytest.approx(truth, abs=1e-12)


def test_nearly_all_of_many():
    net = bnet.loads(GATE, {"n": 1000, "k": 990, "p": 0.995})
    assert net.query("Trip")["fails"] == pytest.approx(stats.binom(1000, 0.995).sf(989))


def test_states_that_are_numbers_have_those_values():
    die = {"repeat": 10, "states": [1, 2, 3, 4, 5, 6], "table": ["1/6"] * 6}
    net = network(Die=die, Q="?sum(Die) >= 58", Total="=sum(Die)")
    assert net.query("Q", exact=True)["yes"] == Fraction(66, 6**10)
    assert net.probability({"Total": 59}) == pytest.approx(10 / 6**10)
    tenths = {"states": [0.1, 0.2], "table": [0.5, 0.5]}
    net = network(A=tenths, B=tenths, Sum="=A + B", Q="?Sum == 0.3")
    assert net.query("Q")["yes"] == 0.5


def test_nests_params_and_names():
    net = network(
        params={"count": 0.25, "Other": 0.5},
        Mode=chance(0.5, "on", "off"),
        Other=chance(0.1, "on", "off"),
        Twin=chance(0.3, "off", "on"),
        Q={
            "states": ["yes", "no"],
            "parents": ["Mode"],
            "formula": {"on": {"yes": "count * (Mode == Twin)"}, "else": ["Other", "1 - Other"]},
        },
    )
    assert net.parents("Q") == ["Mode", "Twin"]  # the param wins over a node that is not listed
    assert net.query("Q", exact=True)["yes"] == Fraction(1, 2) * (Fraction(7, 40) + Fraction(1, 2))


def test_a_wide_gate_in_every_task():
    net = bnet.loads(GATE, {"n": 40, "k": 3, "p": 0.01})
    failed = {"Trip": "fails"}
    share = 0.01 * stats.binom(39, 0.01).sf(1) / stats.binom(40, 0.01).sf(2)
    assert net.marginals(failed)["Sensor_40"]["failed"] == pytest.approx(share)
    assert list(net.mpe(failed).states.values()).count("failed") == 3
    assert (net.sample(200, failed, seed=0) == "failed").sum(axis=1).min() == 3
    slope = bnet.analysis.sensitivity(net, "Trip", "fails").set_index("state")["derivative"]
    assert slope["failed"] == pytest.approx(40 * stats.binom(39, 0.01).pmf(2))
    with pytest.raises(bnet.TooLarge, match="'Trip'"):
        net.table("Trip")
