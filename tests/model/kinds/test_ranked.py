"""Ranked nodes against simulation."""

import numpy as np
import pytest
from laws import network
from scipy import stats
from worked import QUALITY

import bnet


@pytest.mark.parametrize("combine", ["mean", "min", "max"])
@pytest.mark.parametrize("sd", [0.01, 0.2])
def test_ranked_nodes_against_simulation(combine, sd):
    sizes, weights = {"A": 3, "B": 5, "C": 2}, np.array([3, -1.5, 1])
    roots = {n: {"states": list("vwxyz"[:k]), "table": [f"1/{k}"] * k} for n, k in sizes.items()}
    ranked = {"weights": dict(zip(sizes, weights, strict=True)), "sd": sd, "combine": combine}
    table = network(**roots, R={"states": list("abcd"), "ranked": ranked}).table("R").to_numpy()
    points, strengths = stats.qmc.Sobol(3, seed=0).random(2**13), np.abs(weights)
    for row, states in zip(table, np.ndindex(3, 5, 2), strict=True):
        values = (states + points) / list(sizes.values())
        values = np.where(weights < 0, 1 - values, values)
        forms = ((strengths - 1) * values + values.sum(axis=1, keepdims=True)) / (strengths + 2)
        means = values @ strengths / 5.5 if combine == "mean" else getattr(forms, combine)(axis=1)
        masses = np.diff(stats.norm.cdf(np.linspace(0, 1, 5), means[:, None], sd))
        assert row == pytest.approx((masses.T / masses.sum(axis=1)).mean(axis=1), abs=0.001)


def test_a_ranked_node_is_a_table_to_fit():
    net = bnet.loads(QUALITY)
    assert sum(net.query("Quality", exact=True)) == 1
    fitted = bnet.loads(bnet.fit(net, net.sample(20_000, seed=0)).dumps())
    assert fitted.table("Quality").to_numpy() == pytest.approx(
        net.table("Quality").to_numpy(), abs=0.04
    )
