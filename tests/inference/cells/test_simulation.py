"""Cells against plain simulation, on random models of the kinds that cells find hard.

Each kind gives a model with a quantity Y, and the same model as draws by numpy and scipy alone.
"""

import numpy as np
import pytest
from laws import chance, network
from scipy import special, stats

from bnet import analysis

CASES = 300_000


def truncation(rng):
    centre, spread, noise = rng.choice([-3, 0, 6]), rng.choice([1, 3, 10]), rng.choice([0.2, 1])
    x = rng.normal(centre, spread, CASES)
    # By the upper tail in logarithms, which keeps its digits however far out 0 is.
    tails = np.log(rng.random(CASES)) + stats.norm.logsf(-x / noise)
    y = x - noise * special.ndtri_exp(tails)
    law = {"distribution": f"normal(X, {noise})", "range": {"from": 0, "outside": "drop"}}
    return {"X": f"normal({centre}, {spread})", "Y": law}, x, y


def lattice(rng):
    means, (a, b) = rng.choice([3, 40, 900], 2), rng.choice([0.5, 2, 10, 25], 2)
    x, other = rng.poisson(means, (CASES, 2)).T
    value, y = [(f"={a}*X + {b}*B", a * x + b * other), (f"={a}*X*B", a * x * other)][
        rng.integers(2)
    ]
    return {"X": f"poisson({means[0]})", "B": f"poisson({means[1]})", "Y": value}, x, y


def peak(rng):
    centre, width = round(rng.uniform(5, 95), 2), rng.choice([0.05, 0.3])
    x = rng.uniform(0, 100, CASES)
    y = rng.normal(20 * np.exp(-(((x - centre) / width) ** 2)), 1)
    return (
        {"X": "uniform(0, 100)", "Y": f"normal(20 * exp(-((X - {centre}) / {width})^2), 1)"},
        x,
        y,
    )


def rare_term(rng):
    share, size = rng.choice([0.002, 0.01]), rng.choice([100, 10**6])
    x = rng.gamma(3, 2, CASES)
    y = x + (rng.random(CASES) < share) * size * rng.uniform(1, 2, CASES)
    value = f"=X + if(Fire == 'yes', {size} * Cost, 0)"
    return {"X": "gamma(3, 2)", "Fire": chance(share), "Cost": "uniform(1, 2)", "Y": value}, x, y


def shared_ends(rng):
    scale = rng.choice([0.03, 0.3, 3])
    x, width = rng.uniform(0, 10, CASES), scale * rng.weibull(2, CASES)
    nodes = {"X": "uniform(0, 10)", "W": f"weibull(2, {scale})", "Y": "uniform(X, X + W)"}
    return nodes, x, rng.uniform(x, x + width)


def corner(rng):
    parts = rng.uniform(0, 10, (rng.integers(2, 5), CASES))
    names = ["X", *"ABC"[: len(parts) - 1]]
    nodes = dict.fromkeys(names, "uniform(0, 10)")
    return {**nodes, "Y": "=" + " + ".join(names)}, parts[0], parts.sum(axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [truncation, lattice, peak, rare_term, shared_ends, corner])
def test_cells_agree_with_simulation(kind, seed):
    rng = np.random.default_rng(seed)
    nodes, x, y = kind(rng)
    net = network(**nodes)
    for shares in [(0, 0.002), (0.5, 0.52), (0.998, 1)]:
        low, high = np.quantile(y, shares, method="nearest").tolist()
        inside, evidence = (y >= low) & (y <= high), {"Y": (low, high) if low < high else low}
        if inside.sum() < 100 or (low == high and kind is not lattice):
            continue
        noise = 5 / np.sqrt(inside.sum())  # five standard errors, as a share
        assert net.probability(evidence) == pytest.approx(inside.mean(), rel=noise + 0.02)
        found = analysis.summary(net, "X", evidence)
        assert found["mean"] == pytest.approx(
            x[inside].mean(), abs=(noise + 0.02) * found["sd"] + 1e-9
        )
    found = analysis.summary(net, "Y")
    assert found["mean"] == pytest.approx(y.mean(), abs=0.03 * y.std())
    assert found["sd"] == pytest.approx(y.std(), rel=0.1)
