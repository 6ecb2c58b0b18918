"""Quantities where features meet: ties, rounding, several peaks, and means that are infinite."""

import contextlib
import math

import numpy as np
import pandas as pd
import pytest
from laws import assert_summary, chance, network
from scipy import integrate, optimize, special, stats

import bnet
from bnet import analysis

NORMAL = stats.norm()
UNIT = {"range": {"from": 0, "to": 1, "bins": 2}}


def near(truth, within=0.001):
    return pytest.approx(truth, abs=within)


@pytest.mark.parametrize("sd", [0.03, 1e-4])
@pytest.mark.parametrize(
    ("text", "curve", "seen", "brackets"),
    [
        ("X^2", lambda x: x**2, 5, [(-3, 0), (0, 3)]),
        ("abs(X - 1.6)", lambda x: abs(x - 1.6), 0.3, [(0, 1.6), (1.6, 3)]),
        (
            "50 * (X + 2) * (X - 1.3) * (X - 1.5)",
            lambda x: 50 * (x + 2) * (x - 1.3) * (x - 1.5),
            0,
            [(-3, 0), (0, 1.4), (1.4, 3)],
        ),
    ],
)
def test_a_precise_reading_with_several_explanations(text, curve, seen, brackets, sd):
    def mass(low, high):
        root = optimize.brentq(lambda x: curve(x) - seen, low, high)
        reach = 9 * sd * 1e-6 / abs(curve(root + 1e-6) - curve(root))
        ends = max(low, root - reach), min(high, root + reach)
        return integrate.quad(
            lambda x: stats.norm.pdf(x, 1, 2) * stats.norm.pdf(seen, curve(x), sd),
            *ends,
            points=[root],
        )[0]

    masses = [mass(*bracket) for bracket in brackets]
    net = network(X="normal(1, 2)", Y=f"normal({text}, {sd})", Q=f"?X < {brackets[0][1]}")
    assert net.query("Q", {"Y": seen})["yes"] == near(masses[0] / sum(masses))
    assert net.predict(pd.DataFrame({"Y": [seen, 1]}), "Q")["yes"][0] == near(
        masses[0] / sum(masses)
    )


RACE = {"A": "exponential(1)", "B": "exponential(2)", "M": "=min(A, B)"}


@pytest.mark.parametrize(
    ("nodes", "evidence", "truth"),
    [
        ({"C": "normal(20, 5)", "F": "=C * 9/5 + 32", "Q": "?C >= 25"}, {"F": 77}, 1),
        ({"C": "normal(20, 5)", "F": "=C^3", "Q": "?C > 25"}, {"F": 25**3}, 0),
        ({**RACE, "Q": "?M == A"}, {"M": 0.7}, 1 / 3),
        ({**RACE, "Q": "?A <= M"}, {"M": 0.7}, 1 / 3),
        ({**RACE, "Q": "?M < B"}, {"M": 0.7}, 1 / 3),
        (
            {"X": "normal(0, 1)", "Y": "=max(X, 0)", "Q": "?X < -1"},
            {"Y": "<=0"},
            2 * NORMAL.cdf(-1),
        ),
        ({"K": "binomial(3, 0.5)", "V": "=K * 0.7", "Q": "?K == 3"}, {"V": ">=2.1"}, 1),
        (
            {
                "K": {"distribution": "poisson(3)", "range": {"edges": [0, 2, 5, "inf"]}},
                "Q": "?K == '3'",
            },
            {},
            stats.poisson(3).pmf(3),
        ),
        (
            {
                "K": {
                    "distribution": "poisson(3)",
                    "range": {"from": 0, "to": 5, "outside": "nearest"},
                },
                "Q": "?K > 6",
            },
            {"K": "5"},
            0,
        ),
        (
            {
                "A": {"table": {0: 0.5, 0.5: 0.5}},
                "B": {"table": {"0": 0.5, "0.50": 0.5}},
                "Q": "?A == B",
            },
            {},
            0.5,
        ),
        (
            {"A": "normal(0, 1)", "B": "normal(0, 1)", "S": "=A + B", "Q": "?A + B >= 1"},
            {"S": 1},
            1,
        ),
        (
            {"X": {**UNIT, "density": "(X * (1 - X))^-0.99"}, "Q": "?X < 0.9"},
            {},
            stats.beta(0.01, 0.01).cdf(0.9),
        ),
        (
            {"A": UNIT, "B": UNIT, "Q": "?A / (A + B)"},
            {"A": ">0.5"},
            integrate.dblquad(lambda a, b: 2 * a / (a + b), 0, 1, 0.5, 1)[0],
        ),
        (
            {**dict.fromkeys("ABCD", "normal(0.5, 1)"), "Q": "?1 / (1 + exp(-(A + B + C + D)))"},
            {},
            stats.norm(2, 2).expect(special.expit),
        ),
        (
            {
                **dict.fromkeys("ABC", "beta(3, 1)"),
                "Q": {
                    "states": ["yes", "no"],
                    "formula": ["min(A * B * C, 0.9)", "max(1 - C * B * A, 0.1)"],
                },
            },
            {},
            stats.gamma(3, scale=1 / 3).expect(lambda g: min(math.exp(-g), 0.9)),
        ),
        ({"Q": "?0.3"}, {}, 0.3),
        (
            {
                "G": chance(0.5),
                "X": UNIT,
                "Q": {
                    "states": ["yes", "no"],
                    "parents": ["G"],
                    "formula": {"yes": {"yes": "X"}, "no": {"yes": 0.1}},
                },
            },
            {},
            0.3,
        ),
        (
            {
                "X": {
                    "range": {"from": 0, "to": 1000, "bins": 4},
                    "density": "X^121 / (1 + X^121)",
                },
                "Q": "?X > 500",
            },
            {},
            500 / 999,
        ),
        (
            {"A": "lognormal(0, 1)", "X": {**UNIT, "density": "X^(A - 1)"}, "Q": "?X < 0.5"},
            {},
            stats.lognorm(1).expect(lambda a: 0.5**a),
        ),
        (
            {
                "A": UNIT,
                "B": UNIT,
                "C": UNIT,
                "D": UNIT,
                "Y": {
                    "range": {"from": -5, "to": 9, "bins": 2},
                    "density": "exp(-(Y - (A + B + C + D))^2)",
                },
                "Q": "?Y > 2",
            },
            {},
            0.5,
        ),
        (
            {"G": chance(0.5), "X": "normal(0.02 * (G == 'no'), 1)", "Q": "?G == 'yes'"},
            {"X": ">40"},
            1 / (1 + math.exp(NORMAL.logsf(39.98) - NORMAL.logsf(40))),
        ),
        (
            {
                "L": "uniform(0.5, 0.95)",
                "M": "uniform(0.9, 1.5)",
                "W": "=if(L < M, min(1 / (M - L), 100), 100)",
                "Q": "?W == 100",
            },
            {},
            0.06**2 / 2 / 0.27,
        ),
    ],
)
def test_chances(nodes, evidence, truth):
    assert abs(network(**nodes).query("Q", evidence)["yes"] - truth) <= min(
        0.001, 0.02 * truth + 1e-9
    )


def test_values_on_an_edge_are_in_the_bin_above_it():
    thirds = {"range": {"from": 0, "to": 1, "bins": 3}}
    net = network(
        K="binomial(3, 0.5)",
        V={"value": "K / 3", **thirds},
        W={"value": "K * 0.7", "range": {"edges": [0, 2.1, 5]}},
    )
    truth = [1 / 8, 3 / 8, 1 / 2]
    assert net.query("V").tolist() == near(truth)
    assert net.sample(40_000, seed=0, bins=True)["V"].value_counts(
        normalize=True, sort=False
    ).tolist() == near(truth, 0.01)
    assert [net.query("W").iloc[1], net.probability({"W": 2.1})] == near([1 / 8, 1 / 8])
    left = network(**RACE, Left={"value": "A - M", "range": {"edges": ["-inf", 0, "inf"]}})
    assert left.query("Left", {"M": 0.7}).tolist() == [0, 1]
    exactly = analysis.summary(network(C="normal(20, 5)", F="=C * 9/5 + 32"), "C", {"F": 77})
    assert exactly.tolist() == near([25, 0, 25, 25, 25], 1e-11)


@pytest.mark.parametrize(
    ("nodes", "evidence", "truth"),
    [
        (
            {"X": {"range": {"from": 1, "to": 1000, "whole": True}}, "Y": "=X"},
            {},
            stats.randint(1, 1001),
        ),
        ({"P": "beta(2, 5)", "X": "binomial(200, P)"}, {}, stats.betabinom(200, 2, 5)),
        ({"X": "poisson(1e5)"}, {}, stats.poisson(1e5)),
        (
            {"A": "normal(0, 1)", "B": "normal(0, 1)", "S": "=A + B", "X": "=A - B"},
            {"S": 1},
            stats.norm(0, 2**0.5),
        ),
        (
            {"X": "gamma(2, 0.01)", "Life": {"repeat": 10**6, "distribution": "exponential(X)"}},
            {"Life": {">10": 999_990, 4: 10}},
            stats.gamma(12, scale=1 / (100 + 9_999_900 + 40)),
        ),
    ],
)
def test_summaries(nodes, evidence, truth):
    assert_summary(network(**nodes), "X", truth, evidence)


@pytest.mark.parametrize(
    ("distribution", "payoff", "truth"),
    [
        ("exponential(0.001)", "-exp(X / 2000)", -2),
        ("gamma(3, 1000)", "-exp(X / 3000)", -3.375),
        ("exponential(1)", "exp(X / 1.5)", 3),
        ("normal(0, 1)", "exp(X^2 / 4)", 2**0.5),
        ("beta(1, 1)", "1 / sqrt(X)", 2),
        ("normal(100, 10)", "1 / X", 0.0101031),
        ("exponential(1)", "exp(X)", None),
        ("lognormal(0, 1)", "exp(X / 100)", None),
        ("beta(1, 1)", "1 / X", None),
        ("beta(1, 1)", "1 / (1 - X)", None),
        ("normal(0, 1)", "1 / abs(X)", None),
    ],
)
def test_a_payoff_that_grows_fast_has_its_mean_or_is_refused(distribution, payoff, truth):
    def decide():
        return analysis.decide(network({"D": {"utility": {"a": payoff}}}, X=distribution), "D")["a"]

    if truth:
        assert decide() == pytest.approx(truth, rel=0.001)
    else:
        with pytest.raises((bnet.TooLarge, bnet.ModelError), match=r"infinite|worked out|can be 0"):
            decide()


def test_every_way_in_refuses_a_law_where_it_fails():
    net = network(X="normal(10, 1)", R="normal(X, 0.5)", F="?X / 20")
    for ask in (
        lambda: net.query("F", {"R": 25}),
        lambda: net.query("X", {"R": 25, "F": "yes"}),
        lambda: net.sample(5, do={"X": 30}),
        lambda: net.likelihood_weighting("R", {"F": "yes"}, do={"X": 30}),
    ):
        with pytest.raises(bnet.ModelError, match="node 'F'"):
            ask()
    digits = {name: {"states": [0, 1, 2, 3], "table": [0.25] * 4} for name in "ABCD"}
    with pytest.raises(bnet.ModelError, match=r"divides by zero.*C=0"):
        network(**digits, Q="?B / C + D > 3 or A == 3")
    assert network(**digits, Q="?C > 0 and B / C + D > 5 or A == 9").query("Q")["yes"] == near(
        1 / 64
    )


def test_draws_in_a_far_tail_and_at_an_atom():
    edges = [7, 7.1, 7.2, 8]
    net = network(X={"distribution": "normal(0, 1)", "range": {"edges": edges, "outside": "drop"}})
    shares = net.sample(20_000, seed=0, bins=True)["X"].value_counts(normalize=True, sort=False)
    assert shares.tolist() == near(np.diff(stats.truncnorm(7, 8).cdf(edges)), 0.015)
    net = network(X="normal(0, 1)", Y="=max(X, 0)", Q="?X < -1")
    assert net.likelihood_weighting("Q", {"Y": 0})["probability"]["yes"] == near(
        2 * NORMAL.cdf(-1), 0.01
    )


def test_a_truncated_value_ties_its_parents():
    net = network(X=UNIT, Y=UNIT, V={"value": "X + Y", "range": {"to": 1, "outside": "drop"}})
    assert net.query("X").tolist() == near([0.75, 0.25])
    assert not net.independent("X", "Y")
    with pytest.raises(bnet.ModelError, match="tables cannot hold"):
        net.dumps("bif")


def test_two_findings_on_one_number():
    net = network(T={"range": {"edges": [0, 10, 20]}, "table": [0.3, 0.7]}, F="?T / 20")
    with pytest.raises(bnet.ImpossibleEvidence):
        net.predict(pd.DataFrame({"T": [3]}), "F", {"T": "8..12"})
    assert (
        net.probability({"T": "8..15"}, do={"T": 7}) == net.probability({"T": 8}, do={"T": 7}) == 0
    )
    assert net.likelihood_weighting("F", {"T": 8}, do={"T": "0..10"})["probability"]["yes"] == near(
        0.4, 0.01
    )


def test_a_solved_row_below_a_formula():
    def solved(overall):
        row = {"states": ["yes", "no"], "parents": ["A"], "overall": {"yes": overall}}
        return network(X=UNIT, A="?X / 3", B={**row, "table": {"yes": {"yes": 1}, "no": "solve"}})

    assert [solved(p).query("B")["yes"] for p in ("1/6", 0.5)] == near([1 / 6, 0.5])
    with pytest.raises(bnet.ModelError, match="no row can give this 'overall'"):
        solved(0.1).query("B")


def test_a_structure_whose_names_are_parts_of_others():
    rows = {"0..0.5": [0.5, 0.5], "0.5..1": [0.2, 0.8]}
    nodes = {
        "A": {},
        "Age": {**UNIT, "density": "Age + 1"},
        "G": {"states": ["a", "b"], "parents": ["Age"], "table": rows},
        "Q": {"states": ["yes", "no"], "formula": {"yes": "A == 'x'"}},
    }
    frame = pd.DataFrame({"A": list("xxy"), "Age": [0.1, 0.2, 0.9], "G": list("aab")})
    assert bnet.fit({"nodes": nodes}, frame, 0).query("Q")["yes"] == near(2 / 3)


def test_fit_keeps_to_the_limits_of_its_network():
    net = network(
        A=chance(0.5), X={"parents": ["A"], "distribution": "normal(0, 1)"}, Y="normal(X, 1)"
    )
    with pytest.raises(bnet.TooLarge):
        bnet.fit(net.with_limits(work=10), pd.DataFrame({"Y": [0.5, 2.0]}))


@pytest.mark.parametrize(("spread", "refusals"), [(0.05, [bnet.TooLarge]), (1, [])])
def test_a_table_of_related_quantities_is_right_or_refused(spread, refusals):
    halves = {"range": {"edges": ["-inf", 0.5, "inf"]}}
    near_a = {"distribution": f"normal(A, {spread})", **halves}
    net = network(
        A=UNIT,
        B=near_a,
        C=near_a,
        Y={"states": ["no", "yes"], "formula": {"yes": "B + C - 2 * A > 0.1"}},
    )
    rng = np.random.default_rng(0)
    a = rng.random(2_000_000) / 2
    b, c = rng.normal(a, spread, (2, len(a)))
    truth = (b + c - 2 * a > 0.1)[(b < 0.5) & (c < 0.5)].mean()
    with contextlib.suppress(*refusals):
        assert net.with_limits(accuracy=0.01).table("Y")["yes"].iloc[0] == near(truth, 0.01)
    with pytest.raises(bnet.TooLarge, match="the table of 'Y'"):
        net.with_limits(work=1e6).table("Y")


def test_do_on_a_bin_of_one_value_beside_a_quantity():
    levels = {"states": ["hi", "zero", "lo"], "range": {"edges": [5, 0, 0, -5]}}
    net = network(F=levels | {"table": [0.3, 0.3, 0.4]}, X="normal(0, 1)")
    assert net.marginals(do={"F": "zero"})["F"].tolist() == [0, 1, 0]
