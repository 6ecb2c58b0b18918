"""Quantities on an offline page: an answer is within the error that it shows, or is withheld."""

import re

import numpy as np
import pandas as pd
import pytest
from laws import chance, network
from scipy import stats

import bnet
from bnet import analysis

ON_A_THRESHOLD = network(A="uniform(0, 1)", Flip="?A", F="?A > 0.5 and Flip == 'yes'")


def ask(tab, target, **findings):
    listed = [
        {
            "name": name.removeprefix("do_"),
            "kind": "do" if name[:3] == "do_" else "is",
            "value": value,
        }
        if isinstance(value, str)
        else {"name": name, "kind": "counts", "value": list(value.items())}
        for name, value in findings.items()
    ]
    return tab.ask("posteriors", cases=[{"findings": listed, "params": []}], target=target)[0]


def assert_summary(found, truth):
    expected = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975])]
    assert list(found["summary"].values()) == pytest.approx(expected, abs=0.02 * truth.std())


def test_counts_numbers_and_intervals(explore):
    tab = explore(bnet.example("coin", {"flips": 10**6}))
    assert_summary(ask(tab, "Bias", Flip={"heads": 700, "tails": 300}), stats.beta(701, 301))
    assert ask(tab, "Flip_1", Bias="0.7")["values"][0] == pytest.approx(0.7, abs=0.001)
    assert ask(tab, "Flip_1", do_Bias="0.25")["values"][0] == pytest.approx(0.25, abs=0.001)
    assert ask(tab, "Flip_1", Bias="0.41..0.623")["values"][0] == pytest.approx(0.5165, abs=0.001)

    tab = explore(network(Mu="normal(0, 1)", X={"repeat": 3, "distribution": "normal(Mu, 1)"}))
    assert_summary(ask(tab, "Mu", X={"1.3": 2, "-0.2": 1}), stats.norm(0.6, 0.5))


@pytest.mark.parametrize(
    ("net", "target", "findings"),
    [
        # Both rates lie in one cell at every level, where each is as likely to be the larger.
        (
            bnet.example("ab_test", {"visitors": 10**7}),
            "Better",
            {
                "VisitorA": {"buys": 2_001_000, "leaves": 7_999_000},
                "VisitorB": {"buys": 2_004_000, "leaves": 7_996_000},
            },
        ),
        # On a threshold, every level gives a half.
        (ON_A_THRESHOLD, "F", {"A": "0.5"}),
        # A and B are equal, which their cells cannot show.
        (network(A="uniform(1, 2)", B="=max(A, A / 2)", F="?B < A"), "F", {}),
        # The reading is far finer than the cells, and is where a density jumps.
        (
            network(
                Rate="normal(0, 1)",
                Gauge=chance(0.99, "ok", "stuck"),
                Reading={
                    "parents": ["Gauge"],
                    "distribution": {"ok": "normal(Rate, 1e-5)", "stuck": "uniform(2, 4)"},
                },
            ),
            "Gauge",
            {"Reading": "2"},
        ),
        (network(Mu="gamma(2, 1)", X="normal(Mu, 1)"), "Mu", {"X": "1e6"}),
        (network(A="exponential(1)", Ratio="=exp(A)"), "Ratio", {}),
    ],
)
def test_what_the_cells_would_get_wrong_is_refused(explore, net, target, findings):
    assert "bnet explore" in ask(explore(net), target, **findings)["refused"]


def test_a_value_of_known_numbers_is_exact(explore):
    net = network(
        X="normal(0, 1)",
        Kind=chance(0.5, "a", "b"),
        Y={"parents": ["Kind"], "value": {"a": "2 * X + 1", "b": "exp(X) / 2"}},
        Z="=if(Y >= 2, Y^2, 0) - max(X, 0)",
    )
    tab = explore(net, fragment="#is.X=0.5&is.Kind=a")
    assert "exactly 2" in tab.button("Details of Y").text_content()
    assert "exactly 3.5" in tab.button("Details of Z").text_content()
    expected = bnet.example("project").query("Budget", {"Weeks": 22}).tolist()
    assert ask(explore("project"), "Budget", Weeks="22")["values"] == pytest.approx(
        expected, abs=1e-3
    )


def test_a_card_says_that_it_has_no_answer(explore):
    tab = explore(ON_A_THRESHOLD, fragment="#is.A=0.5")
    assert tab.readings()["F: yes"] == "no answer"
    assert tab.readings()["Flip: yes"] == "50.0%"
    assert "too coarse" in tab.click("Details of F.").text("#details")


def test_a_condition_on_known_numbers_is_exact_even_on_its_threshold(explore):
    assert ask(explore("poll"), "Wins", Support="0.5")["values"] == [0, 1]
    net = network(A="uniform(0, 1)", B="uniform(0, 1)", F="?A >= B")
    assert ask(explore(net), "F", A="0.5", B="0.5")["values"] == [1, 0]


def test_a_zero_from_the_cells_is_not_called_impossible(explore):
    parts = dict.fromkeys("ABCDE", "uniform(0, 10)")
    tab = explore(network(**parts, Sum="=A + B + C + D + E"), fragment="#is.Sum=0.1&select=A")
    assert "bnet explore" in tab.text("#details")
    assert not re.search("impossible|cannot happen|NaN", tab.text("main") + tab.text("aside"))

    # A normal draw can be above 100, though no cell reaches so far.
    net = network(Mu="uniform(0, 1)", X="normal(0, 1)", Far="?X * Mu > 1", Never=chance(0))
    tab = explore(net, fragment="#do.Mu=0.01&is.Far=yes&select=X")
    assert "may be too coarse" in tab.text("#failure")
    assert not re.search("impossible|cannot happen|NaN", tab.text("main") + tab.text("aside"))
    # A table's zero is a proof, whatever else is known.
    tab.open(tab.page.url + "&is.Never=yes")
    assert "impossible. Never = yes cannot happen." in tab.text("#failure:has-text('Drop')")


def test_only_a_node_s_own_finding_rules_out_a_state_that_the_cells_miss(explore):
    level = {"states": ["far", "out", "near"], "formula": {"far": "X * Mu > 1", "out": "X < -2"}}
    net = network(Mu="uniform(0, 1)", X="normal(0, 1)", Level=level)
    tab = explore(net, fragment="#do.Mu=0.01&any.Level=far&any.Level=near")
    assert (tab.readings()["Level: far"], tab.readings()["Level: out"]) == ("<1.0e-7%", "0%")
    assert "impossible" not in tab.page.text_content("#display")


def test_a_truncated_law_gives_no_nan(explore):
    kept = {"distribution": "normal(M, 1)", "range": {"from": 0, "outside": "drop"}}
    tab = explore(network(M="normal(6, 3)", X=kept), fragment="#is.X=1&select=M")
    assert not re.search("impossible|NaN", tab.page.inner_html("main") + tab.text("aside"))
    if "refused" not in (found := ask(tab, "M", X="1")):
        assert found["summary"]["mean"] == pytest.approx(1.131, abs=0.02)


def test_a_payoff_of_a_quantity(explore):
    stock = {"Order": {"utility": {"few": "min(Demand, 8)", "many": "min(Demand, 12) - 1.5"}}}
    net = network(stock, Demand="normal(10, 2)", Hint="?1 / (1 + exp(10 - Demand))")
    found = ask(explore(net), "Order", Hint="yes")
    expected = analysis.decide(net, "Order", {"Hint": "yes"})[["few", "many"]]
    assert found["utilities"] == pytest.approx(expected.tolist(), abs=found["error"])
    assert 0 < found["error"] < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
def test_random_evidence_against_the_library(explore, seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(0.5, 1.5, 3).round(1)
    net = network(
        A=str(rng.choice([f"normal(1, {a})", f"gamma(4, {a / 2})", f"triangular(0, {a}, 3)"])),
        B=f"normal({b} * A, {c})",
        Sum=str(rng.choice(["=A + B", "=max(A, B)"])),
        Count="binomial(5, 1 / (1 + exp(-A)))",
        High=f"?Sum > {2 * b}",
    )
    tab, answered = explore(net), 0
    for row in net.sample(6, seed=seed, bins=True).to_dict("records"):
        x = round(float(rng.uniform(0.6, 2)), 2)
        findings = [{"High": row["High"]}, {"Count": row["Count"]}, {"B": f"{x}"}, {"A": f">={x}"}]
        evidence = findings[rng.integers(4)] | findings[rng.integers(2)]
        for target in {"A", "Sum", "High"} - evidence.keys():
            if "refused" in (found := ask(tab, target, **evidence)):
                continue
            answered += 1
            if target == "High":
                errors = np.abs(net.query(target, evidence) - found["values"])
                assert (errors <= found.get("errors", 0.001)).all()
            else:
                expected = analysis.summary(net, target, evidence)
                margins = np.maximum(found["summary"].pop("margins", 0), 0.02 * expected["sd"])
                assert (np.abs(expected - pd.Series(found["summary"])) <= margins).all()
    assert answered >= 3


def test_a_rare_large_term_is_counted_or_no_sd_is_shown(explore):
    net = network(Fire=chance(1e-11), Loss="normal(100 + if(Fire == 'yes', 1e7, 0), 10)")
    summary = ask(explore(net), "Loss").get("summary")
    assert summary is None or summary["sd"] == pytest.approx(33.17, rel=0.02)


def test_a_number_in_a_gap_of_a_value_gets_no_answer(explore):
    net = network(A="poisson(2000)", Odd=chance(0.5), W="=2 * A + (Odd == 'yes')")
    found = ask(explore(net), "Odd", W="4001")
    assert "refused" in found or found["values"] == pytest.approx([1, 0])


@pytest.mark.parametrize(
    "node",
    [
        "normal(0, 2)",
        {"range": {"from": 0, "to": 8, "bins": 2}},
        {"range": {"from": 0, "to": 8, "bins": 2}, "table": [0.3, 0.7]},
    ],
)
def test_a_number_counts_on_the_page_as_it_does_in_python(explore, node):
    net = network(X=node)
    findings = [{"name": "X", "kind": "is", "value": "1.3"}]
    found = explore(net).ask("beliefs", case={"findings": findings, "params": []})
    assert found["log"] == pytest.approx(net.log_probability({"X": 1.3}), abs=0.02)
