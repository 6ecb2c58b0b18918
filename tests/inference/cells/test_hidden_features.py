"""What coarse cells would miss is found, or the question is refused. Closed forms are the truth."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from laws import assert_summary, chance, network
from scipy import integrate, signal, stats

import bnet
from bnet import analysis

pytestmark = pytest.mark.slow

HALVES = {"edges": ["-inf", 0, "inf"]}


def truncated(law, low=None, high=None):
    ends = {key: end for key, end in (("from", low), ("to", high)) if end is not None}
    return {"distribution": law, "range": {**ends, "outside": "drop"}}


def mean_and_sd(net, name, evidence=None):
    return analysis.summary(net, name, evidence)[["mean", "sd"]].tolist()


@pytest.mark.parametrize(("centre", "spread"), [(6, 3), (0, 10)])
def test_truncation_far_from_a_parents_value(centre, spread):
    net = network(M=f"normal({centre}, {spread})", X=truncated("normal(M, 1)", 0), High="?M > 1")
    m = np.linspace(-60, 30, 90_001)
    logs = stats.norm.logpdf(m, centre, spread) + stats.norm.logpdf(1, m) - stats.norm.logcdf(m)
    weights = np.exp(logs) / np.exp(logs).sum()
    mean = weights @ m
    expected = [mean, np.sqrt(weights @ (m - mean) ** 2)]
    assert mean_and_sd(net, "M", {"X": 1}) == pytest.approx(expected, abs=0.005)
    high = pytest.approx(weights[m > 1].sum(), abs=0.001)
    assert net.query("High", {"X": 1})["yes"] == high
    assert net.predict(pd.DataFrame({"X": [1]}), "High")["yes"][0] == high


def test_a_range_that_is_all_far_in_a_tail():
    assert_summary(network(X=truncated("normal(0, 1)", 50)), "X", stats.truncnorm(50, np.inf))
    assert_summary(network(X=truncated("normal(0, 1)", -61, -60)), "X", stats.truncnorm(-61, -60))
    logs = stats.poisson.logpmf(np.arange(11), 2000)
    found = network(X=truncated("poisson(2000)", high=10)).probability({"X": 9})
    assert found == pytest.approx(np.exp(logs[9] - np.logaddexp.reduce(logs)), rel=0.01)


def counts(value, mean=2000, **more):
    return network(A=f"poisson({mean})", B=f"poisson({mean})", W=f"={value}", **more)


def test_a_value_that_skips_numbers():
    numbers = np.arange(1500, 2500)
    each = stats.poisson.pmf(numbers, 2000)
    a, b, both = numbers[:, None], numbers, np.outer(each, each)
    exactly = pytest.approx(both[a + 2 * b == 6000].sum(), rel=0.01)
    net = counts("10*A + 20*B", On="?W == 60000", Off="?W == 60003", Above="?W >= 60000")
    assert net.probability({"W": 60000}) == exactly
    assert net.query("On")["yes"] == exactly
    assert net.query("Off")["yes"] == 0
    assert net.query("Above")["yes"] == pytest.approx(both[a + 2 * b >= 6000].sum(), abs=0.001)
    assert counts("0.5*A + 0.25*B").probability({"W": 1500}) == exactly
    assert counts("U + 10*A + 20*B", U="uniform(0, 1)").probability({"W": 60000.5}) == exactly
    product = counts("A * B").probability({"W": 4_000_000})
    assert product == pytest.approx(both[a * b == 4_000_000].sum(), rel=0.02)
    odd = counts("2*A + 2*B + (Odd == 'yes')", Odd=chance(0.5))
    assert odd.query("Odd", {"W": 8001})["yes"] == 1


@pytest.mark.parametrize(
    ("net", "evidence"),
    [
        (counts("10*A + 20*B"), {"W": 60003}),
        (counts("10*A + 20*B"), {"W": (60001, 60009)}),
        (counts("10*A + 20*B", 10**6), {"W": 3 * 10**7}),
        (counts("A/2 + B/2", 10**6, On="?W == 1e6"), {"On": "yes"}),
        (counts("C + 1000*A + B", 200, C="poisson(200)"), {"W": 200_400}),
    ],
)
def test_one_number_among_too_many_is_refused(net, evidence):
    with pytest.raises(bnet.TooLarge):
        net.probability(evidence)


@pytest.mark.parametrize(
    ("peak", "area"),
    [
        ("exp(-((X - 317.3) / 0.01)^2)", 0.01 * np.pi**0.5),
        ("exp(-(X - 317.3) * (X - 317.3) / 1e-4)", 0.01 * np.pi**0.5),
        ("exp(-abs(X - 317.3) / 0.01)", 0.02),
        ("1 / (1 + ((X - 317.3) / 0.001)^2)", 0.001 * np.pi),
        ("2^(-((X - 317.3) / 0.01)^2)", 0.01 * (np.pi / np.log(2)) ** 0.5),
        ("1 / (1 + exp(1000 * (317.3 - X))) / (1 + exp(1000 * (X - 317.4)))", 0.1),
        ("exp(-((X - Y) / 0.01)^2)", 0.01 * np.pi**0.5),
        ("exp(-(X - 317.3)^2 - (Y - 20)^2)", np.pi / 1000),
    ],
)
def test_a_narrow_peak(peak, area):
    net = network(X="uniform(0, 1000)", Y="uniform(0, 1000)", Hit=f"?{peak}", Height=f"={peak}")
    assert net.query("Hit")["yes"] == pytest.approx(area / 1000, rel=0.01)
    with suppress(bnet.TooLarge):  # its quantiles may lie too near 0 for floats
        mean, sd = mean_and_sd(net, "Height")
        assert mean == pytest.approx(area / 1000, abs=0.02 * sd)


@pytest.mark.parametrize(
    ("means", "weights", "total"),
    [
        ((60, 60, 60), (1, 2, 3), 370),
        ((900, 900, 900), (10, 20, 30), 54_000),
        ((5e4, 8e4), (1, 2), 210_500),
    ],
)
def test_a_weighted_sum_that_fills_its_range_evenly(means, weights, total):
    chances = [1.0]
    for mean, weight in zip(means, weights, strict=True):
        numbers = np.arange(total + 1)
        own = stats.poisson.pmf(numbers // weight, mean) * (numbers % weight == 0)
        chances = signal.fftconvolve(chances, own)[: total + 1]
    nodes = {f"N{i}": f"poisson({mean})" for i, mean in enumerate(means)}
    net = network(**nodes, W="=" + " + ".join(f"{w} * N{i}" for i, w in enumerate(weights)))
    assert net.probability({"W": total}) == pytest.approx(chances[total], rel=0.02)


FIVE = network(**dict.fromkeys("ABCDE", "uniform(0, 10)"), Sum="=A + B + C + D + E")


@pytest.mark.parametrize("total", [0.1, 1e-4])
def test_evidence_in_a_corner_that_the_first_cells_miss(total):
    assert_summary(FIVE, "A", stats.beta(1, 4, scale=total), {"Sum": total})
    assert FIVE.probability({"Sum": total}) == pytest.approx(total**4 / 24e5, rel=0.02)
    rows = FIVE.log_probabilities(pd.DataFrame({"Sum": [total, 5]}))
    assert rows.tolist() == pytest.approx(np.log([total**4 / 24e5, 5**4 / 24e5]), abs=0.02)


def test_impossible_is_said_where_it_can_be_proved():
    with pytest.raises(bnet.ImpossibleEvidence, match=r"Sum=5 and B=6\.\.7"):
        FIVE.query("A", {"Sum": 5, "B": (6, 7), "C": "<9"})
    assert FIVE.probability({"Sum": "<5", "B": (3, 7), "C": (2.1, 3)}) == 0
    assert counts("2*A + 4*B", 3).probability({"W": 3}) == 0
    with pytest.raises(bnet.TooLarge, match="cannot be proved impossible"):
        counts("2*A - 2*B", 3).query("A", {"W": 3})


@pytest.mark.parametrize(
    "nodes",
    [
        {"Loss": "=Usual + if(Fire == 'yes', 1e7, 0)"},
        {"Loss": "normal(100 + if(Fire == 'yes', 1e7, 0), 10)"},
        {"Loss": "normal(100, if(Fire == 'yes', 1e7, 10))"},
        {"Heat": "normal(0, 1)", "Loss": f"=Usual + if(Heat > {stats.norm.isf(1e-11)}, 1e7, 0)"},
        {"Fires": "binomial(1, 1e-11)", "Loss": "=Usual + 1e7 * Fires"},
    ],
)
def test_a_rare_large_term(nodes):
    net = network(Fire=chance(1e-11), Usual="normal(100, 10)", **nodes)
    assert mean_and_sd(net, "Loss") == pytest.approx([100, (100 + 1e14 * 1e-11) ** 0.5], abs=0.05)


def test_a_large_jump_is_not_taken_for_a_pole():
    net = network(X="normal(0, 1)", Cost="=X + if(X > 4, 1e8, 0)")
    share = stats.norm.sf(4)
    assert mean_and_sd(net, "Cost") == pytest.approx([1e8 * share, 1e8 * share**0.5], rel=0.01)


@pytest.mark.parametrize("law", ["lognormal(200, 30)", "lognormal(50, 10)", "lognormal(1000, 200)"])
def test_a_lognormal_given_its_own_mean_and_sd(law):
    with pytest.raises(bnet.BnetError, match="logarithm"):
        analysis.summary(network(Cost=law), "Cost")


def gauge(noise, share=0.5):
    laws = {"yes": noise, "no": "normal(0, 1)"}
    return network(X="normal(0, 1)", Ok=chance(share), Y={"parents": ["Ok"], "distribution": laws})


@pytest.mark.parametrize("noise", ["normal(X, 1e-5)", "uniform(X, X + 1e-7)"])
@pytest.mark.parametrize("share", [0.5, 0.05])
def test_likelihood_weighting_refuses_a_peak_that_it_misses(noise, share):
    with pytest.raises(bnet.TooLarge, match=r"too narrow|too small to trust"):
        gauge(noise, share).likelihood_weighting("Ok", {"Y": 0.7})


@pytest.mark.parametrize(("copies", "sd"), [(3, 0.01), (20, 0.2)])
def test_likelihood_weighting_refuses_a_peak_that_many_readings_make(copies, sd):
    laws = {"yes": f"normal(X, {sd})", "no": f"normal(0, {np.hypot(1, sd)})"}
    net = network(
        Ok=chance(0.5),
        X={"repeat": copies, "distribution": "normal(0, 1)"},
        Y={"repeat": copies, "parents": ["Ok"], "distribution": laws},
    )
    with pytest.raises(bnet.TooLarge, match="too narrow"):
        net.likelihood_weighting("Ok", {"Y": np.cos(np.arange(copies)).tolist()})


def test_likelihood_weighting_refuses_a_narrow_formula():
    peak = "?if(Ok == 'yes', exp(-((X - 317.3) / 0.0001)^2), 2e-7)"
    with pytest.raises(bnet.TooLarge, match="too rare to have been drawn"):
        network(Ok=chance(0.5), X="uniform(0, 1000)", Y=peak).likelihood_weighting(
            "Ok", {"Y": "yes"}
        )


def test_likelihood_weighting_answers_where_it_meets_the_peak_or_there_is_none():
    found = gauge("normal(X, 0.01)").likelihood_weighting("Ok", {"Y": 0.7}).loc["yes"]
    assert abs(found["probability"] - 0.5) < 4 * found["standard_error"]
    elsewhere = gauge("normal(0.701 + 1e-6 * X, 1e-5)").likelihood_weighting("Ok", {"Y": 0.7})
    assert elsewhere["probability"]["yes"] == pytest.approx(0)


def test_samples_cross_an_edge_as_often_as_they_should():
    net = network(
        X={"distribution": "normal(0, 1)", "range": HALVES},
        Y={"distribution": "normal(X, 0.01)", "range": HALVES},
        Z="normal(Y, 1)",
    )
    cases = net.sample(2_000_000, {"Z": 0}, seed=0, bins=True)
    crossed = (cases["X"].cat.codes != cases["Y"].cat.codes).mean()
    # Given Z, X and Y are normal about 0, and differ in sign as often as their correlation says.
    covariance = np.array([[1, 1], [1, 1.0001]]) - np.outer([1, 1.0001], [1, 1.0001]) / 2.0001
    correlation = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    assert crossed == pytest.approx(np.arccos(correlation) / np.pi, rel=0.05)


@pytest.mark.parametrize("sd", [1, 2])
def test_a_number_counts_as_its_density(sd):
    numbers = [0.3, -0.8, 1.1, -0.2, 0.6, -1.3, 0.1, 0.9]
    net = network(X={"repeat": 8, "distribution": f"normal(0, {sd})"})
    expected = stats.norm.logpdf(numbers, 0, sd)
    assert net.log_probability({"X": numbers}) == pytest.approx(expected.sum())
    rows = net.log_probabilities(pd.DataFrame({"X_1": numbers}))
    assert rows.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("node", "expected", "is_density"),
    [
        ({"range": {"from": 0, "to": 8, "bins": 2}}, 1 / 8, True),
        ({"range": {"from": 0, "to": 8, "bins": 2}, "density": 1}, 1 / 8, True),
        ({"range": {"from": 0, "to": 8, "bins": 2}, "density": "X"}, 1 / 32, True),
        ({"range": {"from": 0, "to": 8, "bins": 2}, "table": [0.3, 0.7]}, 0.3, False),
        ("=8 * U", 1 / 8, True),
        ("=max(1, 8 * U)", 1 / 8, False),
        ("poisson(1)", np.exp(-1), False),
    ],
)
def test_what_a_number_counts_as_for_each_kind_of_node(node, expected, is_density):
    net = network(U="uniform(0, 1)", Other=chance(0.5), X=node)
    assert net.probability({"X": 1}) == pytest.approx(expected, rel=0.01)
    rows = net.log_probabilities(pd.DataFrame({"X": [1]}))
    assert np.exp(rows[0]) == pytest.approx(expected, rel=0.01)
    table = analysis.bayes_table(net, "Other", {"X": 1})
    assert table.attrs["probability"] == pytest.approx(expected, rel=0.01)
    assert table.attrs.get("density", False) == is_density
    impact = analysis.impact(net, "Other", {"X": 1})
    assert impact["beforehand"]["X"] == pytest.approx(expected, rel=0.01)


def test_a_density_is_shown_as_one(cli):
    gauge("normal(0, 0.01)").save("gauge.yaml")
    shown = cli("explain", "gauge.yaml", "Ok", "-e", "Y=0").out
    assert "39.9" in shown
    assert "Density of the evidence = 20.1" in shown
    assert "such cases" not in shown


@pytest.mark.parametrize("format", ["xmlbif", "xdsl", "uai"])
def test_an_export_names_the_edge_that_it_needs(format):
    net = network(X={"distribution": "normal(0, 1)", "range": HALVES}, F="?X > 2", G="?X > 2")
    with pytest.raises(bnet.ModelError, match=r"node 'X': .* an edge at 2,"):
        net.dumps(format)
    mended = net.edit({"X": {"range": {"edges": ["-inf", 0, 2, "inf"]}}})
    saved = bnet.loads(mended.dumps("xmlbif"), format="xmlbif")
    assert saved.query("F", {"G": "yes"})["yes"] == pytest.approx(1)


def test_an_export_is_refused_for_a_threshold_further_off_or_a_payoff():
    x = {"distribution": "normal(0, 1)", "range": HALVES}
    far = network(X=x, Y={**x, "distribution": "normal(X, 0.1)"}, F="?X > 2", G="?Y > 2")
    with pytest.raises(bnet.ModelError, match="an edge at 2,"):
        far.dumps("xmlbif")
    act = {"Act": {"knows": ["F"], "utility": {"go": "if(X > 133, 1000, -1000)", "stop": 0}}}
    with pytest.raises(bnet.ModelError, match="an edge at 133,"):
        network(act, X="normal(100, 15)", F="?X > 133").dumps("xmlbif")
    laws = {"go": "normal(5, 0.1)", "stop": "normal(1, 0.1)"}
    act = {"Act": {"utility": {"go": "X - 1", "stop": "X"}}}
    with pytest.raises(bnet.ModelError, match="not 4: give more bins"):
        network(act, X={**x, "parents": ["Act"], "distribution": laws}).dumps("xmlbif")


@pytest.mark.parametrize("ends", [(4, 5), (0, 0.1), (9.9, 11)])
def test_a_uniform_whose_ends_share_a_quantity(ends):
    net = network(
        Start="uniform(0, 10)", Width="weibull(2, 0.3)", X="uniform(Start, Start + Width)"
    )

    def inside(start, width):
        return max(min(ends[1], start + width) - max(ends[0], start), 0) / width

    def given(width):
        low, high = max(ends[0] - width, 0), min(ends[1], 10)
        return integrate.quad(inside, low, high, (width,))[0] / 10

    expected = integrate.quad(lambda w: given(w) * stats.weibull_min.pdf(w, 2, 0, 0.3), 0, 2)[0]
    assert net.probability({"X": ends}) == pytest.approx(expected, rel=0.01)
