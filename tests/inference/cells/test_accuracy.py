"""Answers about quantities against closed forms and quadrature, and their error estimates."""

import math

import numpy as np
import pytest
from laws import assert_summary, chance, network
from scipy import integrate, special, stats
from worked import CASES

import bnet
from bnet import analysis

NORMAL = stats.norm()


@pytest.mark.parametrize("name", CASES)
def test_worked_cases(name):
    answer, expected, within = CASES[name]
    assert (np.abs(np.subtract(answer(), expected)) <= within).all()


def test_the_command_gives_the_ab_test_its_true_answer(cli):
    seen = ["-e", "VisitorA=buys:210,leaves:9790", "-e", "VisitorB=buys:270,leaves:9730"]
    lines = cli("query", "ab_test", "Better", "--set", "visitors=10000", *seen).out.splitlines()
    assert lines[2].split()[:2] == ["B", "0.997"]


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gaussian(rng):
    """A random linear network, with findings, and a threshold as far as 5.5 sds out."""
    count = int(rng.integers(2, 5))
    means, noise, nodes = np.zeros(count), np.zeros((count, count)), {}
    for i in range(count):
        parents = rng.permutation(i)[: rng.integers(1, 3)] if i else []
        slopes, start = rng.normal(0, 1, len(parents)).round(2), round(rng.normal(0, 5), 2)
        sd = round(log_uniform(rng, 0.2, 3), 2)
        means[i], noise[i] = start + slopes @ means[parents], slopes @ noise[parents]
        noise[i, i] = sd
        line = "".join(f" + {slope} * X{p}" for slope, p in zip(slopes, parents, strict=True))
        nodes[f"X{i}"] = f"normal({start}{line}, {sd})"
    target, *others = rng.permutation(count)
    seen, cov = others[: rng.integers(0, 3)], noise @ noise.T
    values = (means + noise @ rng.normal(0, 2, count))[seen].round(2)
    pull = np.linalg.solve(cov[np.ix_(seen, seen)], cov[seen, target])
    mean = means[target] + pull @ (values - means[seen])
    sd = math.sqrt(cov[target, target] - pull @ cov[seen, target])
    threshold = round(mean + sd * rng.uniform(-2, 5.5), 4)
    evidence = {f"X{i}": value for i, value in zip(seen, values, strict=True)}
    return (
        network(**nodes, Q=f"?X{target} > {threshold}"),
        evidence,
        stats.norm.sf(threshold, mean, sd),
    )


def two_rates(rng):
    """Counts of up to ten million."""
    n, rate = int(log_uniform(rng, 10, 1e7)), log_uniform(rng, 0.002, 0.8)
    a = round(n * rate)
    b = int(np.clip(a + rng.uniform(-7, 3) * math.sqrt(a * (1 - rate) + 1), 0, n))
    first, second = stats.beta(a + 1, n - a + 1), stats.beta(b + 1, n - b + 1)
    places = np.linspace(
        *np.sort([*first.ppf([1e-14, 1 - 1e-14]), *second.ppf([1e-14, 1 - 1e-14])])[[0, -1]], 20_001
    )
    leaves = {
        k: {"repeat": n, "states": ["yes", "no"], "formula": {"yes": f"Rate{k}"}} for k in "AB"
    }
    net = network(RateA="beta(1, 1)", RateB="uniform(0, 1)", **leaves, Q="?RateB > RateA")
    evidence = {"A": {"yes": a, "no": n - a}, "B": {"yes": b, "no": n - b}}
    return net, evidence, integrate.simpson(second.pdf(places) * first.cdf(places), x=places)


def lognormal_product(rng):
    mus, sigmas = rng.normal(0, 3, 3).round(2), rng.uniform(0.1, 1.2, 3).round(2)
    score = rng.uniform(-1, 5.5)
    threshold = math.exp(mus @ [1, 1, -1] + score * math.hypot(*sigmas))
    nodes = {k: f"lognormal({mu}, {s})" for k, mu, s in zip("ABC", mus, sigmas, strict=True)}
    return network(**nodes, V="=A * B / C", Q=f"?V > {threshold}"), {}, NORMAL.sf(score)


def gamma_poisson(rng):
    shape, scale = round(log_uniform(rng, 0.3, 30), 2), round(log_uniform(rng, 0.1, 1e4), 2)
    seen = rng.poisson(rng.gamma(shape, scale), 2).tolist()
    ahead = stats.nbinom(shape + sum(seen), 1 - 1 / (1 / scale + 3))
    limit = int(ahead.isf(log_uniform(rng, 1e-8, 0.5)))
    counts = {"repeat": 2, "distribution": "poisson(Rate)"}
    net = network(
        Rate=f"gamma({shape}, {scale})", N=counts, Next="poisson(Rate)", Q=f"?Next > {limit}"
    )
    return net, {"N": seen}, ahead.sf(limit)


def sum_of_exponentials(rng):
    count, truth = int(rng.integers(2, 9)), log_uniform(rng, 1e-8, 0.8)
    parts = {"repeat": count, "distribution": "exponential(2)"}
    threshold = stats.gamma(count, scale=0.5).isf(truth)
    return network(Part=parts, Q=f"?sum(Part) > {threshold}"), {}, truth


FAMILIES = {
    "normal(3, 2)": stats.norm(3, 2),
    "lognormal(1, 0.7)": stats.lognorm(0.7, scale=math.e),
    "uniform(1, 6)": stats.uniform(1, 5),
    "triangular(0, 1, 8)": stats.triang(1 / 8, 0, 8),
    "beta(0.6, 3)": stats.beta(0.6, 3),
    "gamma(2.5, 2)": stats.gamma(2.5, scale=2),
    "exponential(0.4)": stats.expon(scale=2.5),
    "weibull(1.7, 4)": stats.weibull_min(1.7, scale=4),
}


def faulty_gauge(rng):
    """Any family, read through noise of any width by a gauge that may be stuck. By quadrature."""
    text, prior = list(FAMILIES.items())[rng.integers(len(FAMILIES))]
    sd, stuck = round(log_uniform(rng, 0.002, 2), 4), round(log_uniform(rng, 1e-6, 0.1), 7)
    reading = round(prior.ppf(rng.uniform(0.02, 0.98)) + sd * rng.normal(), 3)
    threshold = round(reading + sd * rng.uniform(-1, 4), 4)

    def mass(start):
        low = max(start, reading - 9 * sd, prior.support()[0])
        high = max(low, min(reading + 9 * sd, prior.support()[1]))
        seen = integrate.quad(lambda x: prior.pdf(x) * stats.norm.pdf(reading, x, sd), low, high)
        return (1 - stuck) * seen[0] + stuck * prior.sf(start) / 100

    gauge = {
        "parents": ["Gauge"],
        "distribution": {"ok": f"normal(X, {sd})", "stuck": "uniform(-50, 50)"},
    }
    net = network(X=text, Gauge=chance(stuck, "stuck", "ok"), Reading=gauge, Q=f"?X > {threshold}")
    return net, {"Reading": reading}, mass(threshold) / mass(-np.inf)


def larger_of_two(rng):
    """Neither can be integrated out of a maximum."""
    (a, first), (b, second) = (
        list(FAMILIES.items())[i] for i in rng.integers(len(FAMILIES), size=2)
    )
    threshold = round(max(first.isf(tail := log_uniform(rng, 1e-7, 0.5)), second.isf(tail)), 6)
    truth = first.sf(threshold) + second.sf(threshold) * first.cdf(threshold)
    return network(A=a, B=b, M="=max(A, B)", Q=f"?M > {threshold}"), {}, truth


MODELS = [
    gaussian,
    two_rates,
    lognormal_product,
    gamma_poisson,
    sum_of_exponentials,
    faulty_gauge,
    larger_of_two,
]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("model", MODELS)
def test_the_error_is_within_its_estimate_and_that_within_the_accuracy(model, seed):
    net, evidence, truth = model(np.random.default_rng(seed))
    found = net.query("Q", evidence)
    assert abs(found["yes"] - truth) <= found.attrs["error"] + 1e-11
    assert found.attrs["error"] <= 0.001
    assert truth < 1e-9 or found["yes"] == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize("accuracy", [1e-4, 1e-6])
@pytest.mark.parametrize("model", [two_rates, gamma_poisson, faulty_gauge])
def test_more_accuracy_can_be_asked_for(model, accuracy):
    net, evidence, truth = model(np.random.default_rng(3))
    found = net.with_limits(accuracy=accuracy).query("Q", evidence)
    assert abs(found["yes"] - truth) <= found.attrs["error"] <= 1.2 * accuracy


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        *FAMILIES.items(),
        ("binomial(p=0.3, n=40)", stats.binom(40, 0.3)),
        ("poisson(2500)", stats.poisson(2500)),
    ],
)
def test_each_family_is_scipys(text, truth):
    net, point = network(X=text), float(truth.ppf(0.7))
    assert_summary(net, "X", truth)
    assert net.probability({"X": f">{point}"}) == pytest.approx(truth.sf(point), rel=1e-6)
    height = truth.pmf(point) if hasattr(truth, "pmf") else truth.pdf(point)
    assert net.probability({"X": point}) == pytest.approx(height)


SPIKE = "exp(-(X - {})^2 / 2e-8) / 1e-4 / sqrt(2 * 3.141592653589793) + 0.01"


@pytest.mark.parametrize(
    ("nodes", "evidence", "truth"),
    [
        ({"X": "normal(0, 1)", "Y": "normal(X, 0.1)"}, {"Y": 50}, stats.norm(50 / 1.01, 101**-0.5)),
        ({"X": "normal(0, 100)", "Y": "normal(X, 1e-4)"}, {"Y": 3.3}, stats.norm(3.3, 1e-4)),
        (
            {"X": "normal(1e9, 1)", "Y": "normal(X, 1)"},
            {"Y": 1e9 + 2},
            stats.norm(1e9 + 1, 0.5**0.5),
        ),
        (
            {"X": "normal(0, 100)", "Y": "normal(X, 3e-3)", "Z": "normal(Y, 4e-3)"},
            {"Z": 7},
            stats.norm(7, 5e-3),
        ),
        (
            {"X": "normal(0, 9)", "Y": "uniform(X - 1e-3, X + 1e-3)"},
            {"Y": 3},
            stats.uniform(2.999, 0.002),
        ),
        ({"X": "normal(0, 1)"}, {"X": ">50"}, stats.truncnorm(50, np.inf)),
        (
            {"X": "normal(0, 1)", "B": "normal(0, 2)", "S": "=X + B"},
            {"S": 2},
            stats.norm(0.4, 0.8**0.5),
        ),
        ({"A": "lognormal(0, 4)", "X": "=log(A)"}, {}, stats.norm(0, 4)),
        ({"X": "lognormal(0, 2)"}, {}, stats.lognorm(2)),
        ({"A": "normal(0, 1)", "B": "normal(A, 1)", "X": "=A + B"}, {}, stats.norm(0, 5**0.5)),
        (
            {"X": "beta(2, 2)", "K": "binomial(1e6, X)"},
            {"K": 300_000},
            stats.beta(300_002, 700_002),
        ),
        ({"X": "poisson(200)", "K": "binomial(X, 0.3)"}, {"K": 50}, stats.poisson(140, loc=50)),
        ({"X": "gamma(0.05, 1)", "K": "poisson(X)"}, {"K": 0}, stats.gamma(0.05, scale=0.5)),
        (
            {"X": {"range": {"from": 0, "to": 1, "bins": 4}, "density": "1 / sqrt(X * (1 - X))"}},
            {},
            stats.arcsine(),
        ),
        (
            {"X": {"range": {"edges": [0, 1, "inf"]}, "density": "exp(-X / 1e3)"}},
            {},
            stats.expon(0, 1e3),
        ),
        (
            {"X": {"range": {"from": 0, "to": 60, "whole": True}, "density": "0.5^X"}},
            {"X": ">=1"},
            stats.geom(0.5),
        ),
        (
            {"X": {"distribution": "normal(0, 1)", "range": {"from": 0, "outside": "drop"}}},
            {},
            stats.halfnorm(),
        ),
        (
            {"A": "normal(0, 1)", "X": {"value": "2 * A", "range": {"from": 0, "outside": "drop"}}},
            {},
            stats.halfnorm(0, 2),
        ),
        (
            {
                "X": {
                    "distribution": "normal(0, 1)",
                    "range": {"edges": [-1, 1], "outside": "nearest"},
                }
            },
            {},
            NORMAL,
        ),
    ],
)
def test_hard_posteriors(nodes, evidence, truth):
    assert_summary(network(**nodes), "X", truth, evidence)


@pytest.mark.parametrize(
    ("nodes", "evidence", "truth"),
    [
        ({"X": "normal(0, 1)", "Q": "?(X - 1)^2 < 1e-8"}, {}, 2e-4 * NORMAL.pdf(1)),
        (
            {"A": "normal(0, 1)", "B": "normal(0, 1)", "Q": "?A^2 + B^2 < 1e-4"},
            {},
            -math.expm1(-5e-5),
        ),
        ({"X": "normal(0, 9)", "Y": "normal(X, 1e-3)", "Q": "?Y - X > 1e-3"}, {}, NORMAL.sf(1)),
        (
            {"A": "normal(10, 2)", "B": "normal(9, 1)", "M": "=max(A, B)", "Q": "?M == A"},
            {},
            NORMAL.cdf(5**-0.5),
        ),
        ({"X": "normal(1, 1)", "Y": "=max(X, 0)", "Q": "?Y == 0"}, {}, NORMAL.cdf(-1)),
        ({"X": "normal(1, 1)", "Y": "=X^2", "Q": "?X > 0"}, {"Y": 4}, 1 / (1 + math.exp(-4))),
        (
            {"A": "poisson(30)", "B": "poisson(33)", "Q": "?A == B"},
            {},
            stats.skellam(30, 33).pmf(0),
        ),
        (
            {"A": "poisson(1e3)", "B": "=2 * A", "Q": "?B == 2000 or B == 2001"},
            {},
            stats.poisson(1e3).pmf(1e3),
        ),
        ({"L": "lognormal(log(1e-9), 1)", "Q": "?1 - exp(-100 * L)"}, {}, 1e-7 * math.exp(0.5)),
        (
            {"N": "poisson(1)", "Q": "?if(N > 0, 1 / N, 0)"},
            {},
            (special.expi(1) - np.euler_gamma) / math.e,
        ),
        (
            {
                "X": {"range": {"from": 0, "to": 100, "bins": 2}, "density": SPIKE.format(53.3)},
                "Q": "?X > 50",
            },
            {},
            0.75,
        ),
        (
            {
                "Y": "uniform(1, 99)",
                "X": {"range": {"from": 0, "to": 100, "bins": 2}, "density": SPIKE.format("Y")},
                "Q": "?Y > 50",
            },
            {"X": 33.3},
            0.49 / 1.98,
        ),
        (
            {
                "P": "beta(1, 99)",
                "S": {"repeat": 50, "states": ["up", "down"], "formula": {"down": "P"}},
                "Q": "?count(S == 'down') >= 5",
            },
            {},
            stats.betabinom(50, 1, 99).sf(4),
        ),
    ],
)
def test_hard_chances(nodes, evidence, truth):
    found = network(**nodes).query("Q", evidence)["yes"]
    assert abs(found - truth) <= min(0.001, 0.02 * truth)


def test_a_narrow_peak_is_found_beside_another_explanation():
    flips = {
        "repeat": 10**6,
        "states": ["heads", "tails"],
        "formula": {"heads": "if(Bent == 'yes', Bias, 1/2)"},
    }
    net = network(Bent=chance(0.5), Bias="uniform(0, 1)", Flip=flips, Q="?Bias > 1/2")
    odds = math.exp(special.betaln(502_001, 498_001) + 1e6 * math.log(2))
    truth = (odds * stats.beta(502_001, 498_001).sf(0.5) + 0.5) / (odds + 1)
    found = net.query("Q", {"Flip": {"heads": 502_000, "tails": 498_000}})["yes"]
    assert found == pytest.approx(truth, abs=0.001)


def test_a_line_through_twenty_points():
    xs = np.linspace(0, 10, 20)
    ys, design = 1 + 2 * xs + np.random.default_rng(0).normal(0, 1, 20), np.c_[np.ones(20), xs]
    cov = np.linalg.inv(design.T @ design + np.eye(2) / 100)
    net = network(
        A="normal(0, 10)",
        B="normal(0, 10)",
        X={"repeat": 20, "distribution": "normal(5, 5)"},
        Y={"repeat": 20, "distribution": "normal(A + B * X, 1)"},
    )
    truth = stats.norm((cov @ design.T @ ys)[1], cov[1, 1] ** 0.5)
    assert_summary(net, "B", truth, {"X": xs.tolist(), "Y": ys.tolist()})


def test_listed_bins_keep_their_digits_far_into_the_tail():
    edges = [-np.inf, 0, 4, 6, 7, 8, np.inf]
    net = network(X="normal(0, 1)", Y={"distribution": "normal(X, 1)", "range": {"edges": edges}})
    truth = -np.diff(stats.norm(0, 2**0.5).sf(edges))
    assert net.query("Y").tolist() == pytest.approx(truth, rel=0.02)


def test_what_cannot_be_had_is_refused_by_name():
    with pytest.raises(bnet.TooLarge, match=r"'X' cannot be worked out.*tail is too heavy"):
        analysis.summary(
            network(X={"range": {"edges": ["-inf", "inf"]}, "density": "1 / (1 + X^2)"}), "X"
        )
    net = network(A="normal(0, 1)", B="normal(0, 1)", X="=max(A, B)", Y="normal(X, 1)")
    for limits in ({"memory": "100kB"}, {"work": 1e5}, {"accuracy": 1e-9}):
        with pytest.raises(bnet.TooLarge, match=r"'[ABXY]' cannot be worked out"):
            net.with_limits(**limits).query("Y")
    # Their difference is far narrower than any cells of theirs, which all agree that it is 1/2.
    related = network(X="normal(0, 9)", Y="normal(X, 1e-6)", Z="normal(Y, 1)", Q="?Y - X > 1e-6")
    with pytest.raises(bnet.TooLarge, match="cannot be worked out"):
        related.with_limits(memory="50MB").query("Q", {"Z": 0})
