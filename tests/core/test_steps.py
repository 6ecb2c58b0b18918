"""Large steps against numpy's einsum, in each instruction set and number system."""

import math
import random

import numpy as np
import pytest
from conftest import in_mode, random_tables

from bnet.inference.budget import Mode

VECTORS = {"widest": Mode.BY_COST, "AVX2": Mode.NO_AVX512, "plain": Mode.NO_AVX512 | Mode.NO_AVX2}


def tangle(seed):
    """Six variables, with sizes on both sides of those of a vector and of a tile."""
    rng = random.Random(seed)
    while True:
        sizes = {name: rng.choice([2, 2, 3, 5, 8, 9, 17, 33, 70, 131, 300]) for name in "abcdef"}
        if 2e4 < math.prod(sizes.values()) < 1.5e6:
            break
    parents = {
        n: rng.sample("abcdef"[:i], rng.randint(min(i, 1), min(i, 3))) for i, n in enumerate(sizes)
    }
    net, tables = random_tables(parents, sizes, seed)
    weights = {name: [rng.random() for _ in range(sizes[name])] for name in rng.sample("abcdef", 3)}
    scopes = ["".join(own) + name for name, own in parents.items()] + list(weights)
    joint = np.einsum(f"{','.join(scopes)}->abcdef", *tables.values(), *weights.values())
    return rng, net, weights, joint


@pytest.mark.parametrize("numbers", [Mode.BY_COST, Mode.IN_LOGS], ids=["floats", "logs"])
@pytest.mark.parametrize("seed", range(30))
def test_large_steps_match_einsum(seed, numbers):
    rng, net, weights, joint = tangle(seed)
    targets = "".join(rng.sample("abcdef", rng.randint(1, 4)))
    for vectors in VECTORS.values():
        net = in_mode(net, vectors | numbers)

        def expected(axes):
            return np.einsum(f"abcdef->{axes}", joint).ravel() / joint.sum()

        found = net.query(list(targets), likelihood=weights).to_numpy()
        np.testing.assert_allclose(found, expected(targets), rtol=1e-10)
        for name, marginal in net.marginals(likelihood=weights).items():
            np.testing.assert_allclose(marginal, expected(name), rtol=1e-10)
        assert net.mpe(likelihood=weights).probability == pytest.approx(joint.max() / joint.sum())
        best = net.mpe(over=list(targets), likelihood=weights)
        states = tuple(best.states.values())
        place = np.ravel_multi_index(
            [int(s[1:]) for s in states], [len(net.states(t)) for t in targets]
        )
        assert [best.probability, found[place]] == pytest.approx([found.max()] * 2)


@pytest.mark.parametrize("vectors", VECTORS)
def test_a_matrix_product_larger_than_a_tile(vectors):
    net, tables = random_tables({"a": "", "b": "a", "c": "b"}, {"a": 150, "b": 203, "c": 611})
    found = in_mode(net, VECTORS[vectors]).query(["a", "c"]).to_numpy()
    expected = tables["a"][:, None] * (tables["b"] @ tables["c"])
    np.testing.assert_allclose(found, expected.ravel(), rtol=1e-12)
