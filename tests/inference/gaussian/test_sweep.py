"""A long, narrow system is swept. The same system as two items is not, and must agree."""

import numpy as np
import pytest

from bnet.inference import Budget
from bnet.inference.gaussian.system import NO_EQUATION, Items, System


def narrow_system(rng, size=1500):
    """Each variable has some of the five before it for parents, and perhaps the very first."""
    parents = [
        sorted({max(own - back, 0) for back in rng.choice([1, 2, 3, 5, size], 2)}) if own else []
        for own in range(size)
    ]
    numbers = np.where(rng.random(size) < 0.3, rng.normal(size=size), np.nan)
    is_known = ~np.isnan(numbers)
    sds = np.where(~is_known & (rng.random(size) < 0.3), 0, 10 ** rng.uniform(-2, 1, size))
    runs = [
        [rng.normal(), sd, *rng.uniform(-0.7, 0.7, len(own))]
        for sd, own in zip(sds, parents, strict=True)
    ]
    offsets = np.cumsum([0, *map(len, runs)])[:-1]
    offsets[is_known & (rng.random(size) < 0.1)] = NO_EQUATION
    starts = np.cumsum([0, *map(len, parents)])
    system = System(starts, np.concatenate(parents[1:]), np.concatenate(runs))
    return system, offsets[None], numbers[None]


@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_sweep_agrees_with_the_sparse_triangle(seed, filtered):
    rng = np.random.default_rng(seed)
    system, offsets, numbers = narrow_system(rng)
    asked, after = rng.integers(0, numbers.size, 1000), None
    if filtered:
        after = np.sort(asked) + 1
        asked = (after - rng.integers(1, 5, len(after))).clip(0)
    both = np.zeros(2, int)
    swept, sparse = (
        system.solve(items, asked, Budget(), after=after)
        for items in (Items(offsets, numbers), Items(offsets, numbers, both, both))
    )
    for found, expected in zip(swept, sparse, strict=True):
        np.testing.assert_allclose(found[0], expected[0], rtol=1e-7, atol=1e-7)
