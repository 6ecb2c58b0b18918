"""Forward sampling takes the generator's own numbers, in turn, through each row's quantiles."""

import numpy as np
import pytest

import bnet


@pytest.mark.parametrize("size", [1, 2, 7, 9, 30, 200, 33_000])
def test_each_state_is_the_quantile_of_the_next_random_number(size):
    weights = np.random.default_rng(size).integers(0, 4, (3, size))
    weights[:, size // 2] += 1
    rows = weights / weights.sum(axis=1, keepdims=True)
    table = dict(zip("pqr", rows.tolist(), strict=True))
    child = {"states": [f"s{i}" for i in range(size)], "parents": ["A"], "table": table}
    net = bnet.from_dict({"nodes": {"A": {"table": {"p": 0.25, "q": 0.5, "r": 0.25}}, "B": child}})
    ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
    cases = net.sample(500, seed=ours)
    _, first, second = theirs.random((3, 500))  # the first line is for the findings' ancestors
    parents, bounds = np.searchsorted([0.25, 0.75], first, "right"), rows.cumsum(axis=1)
    states = [np.searchsorted(bounds[p], u, "right") for p, u in zip(parents, second, strict=True)]
    assert cases["A"].cat.codes.tolist() == parents.tolist()
    assert cases["B"].cat.codes.tolist() == states
    assert ours.random() == theirs.random()
