"""Which columns of numbers are taken as normal, as lognormal, or as needing bins."""

import numpy as np
import pytest
from sklearn import datasets

from bnet.learning.measurements import choose_distribution


def choose(values, *discrete):
    return choose_distribution(np.asarray(values, float), np.ones(len(values)), discrete)


@pytest.mark.parametrize("rows", [11, 20, 50, 200, 5000])
def test_normal_data_is_always_normal(rows):
    rng = np.random.default_rng(rows)
    for _ in range(200):
        scale = 10 ** rng.uniform(-9, 9)
        assert choose(rng.normal(rng.uniform(0, 5), 1, rows) * scale) == "normal"


ROWS = 2000
SHAPES = {
    "uniform": (lambda rng: rng.uniform(0, 1, ROWS), "normal"),
    "rounded": (lambda rng: rng.normal(20, 2, ROWS).round(), "normal"),
    "a little skewed": (lambda rng: rng.lognormal(3, 0.2, ROWS), "normal"),
    "counts from one": (lambda rng: 1 + rng.negative_binomial(2, 0.2, ROWS), "normal"),
    "skewed": (lambda rng: rng.lognormal(3, 0.5, ROWS), "lognormal"),
    "very skewed": (lambda rng: rng.lognormal(-20, 4, ROWS), "lognormal"),
    "exponential": (lambda rng: rng.exponential(10, ROWS), "normal"),
    "rainfall": (lambda rng: rng.gamma(0.5, 10, ROWS), "normal"),
    "even over four decades": (lambda rng: 10 ** rng.uniform(0, 4, ROWS), "normal"),
    "mostly zeros": (lambda rng: rng.lognormal(0, 1, ROWS) * (rng.random(ROWS) < 0.3), None),
    "a third zeros": (lambda rng: rng.normal(5, 1, ROWS) * (rng.random(ROWS) < 0.67), None),
    "zeros amid": (lambda rng: rng.normal(0, 1, ROWS) * (rng.random(ROWS) < 0.4), None),
    "heaps": (lambda rng: [*rng.choice([20, 40, 60], ROWS), *rng.uniform(15, 65, 50)], None),
    "a code for blanks": (lambda rng: [*rng.normal(0, 1, ROWS), *[-999] * 20], None),
    "no variance": (lambda rng: rng.standard_cauchy(ROWS), None),
    "constant": (lambda rng: np.ones(ROWS), None),
    "rounding alone": (lambda rng: rng.normal(1, 1e-15, ROWS), None),
    "infinite": (lambda rng: [*rng.normal(0, 1, ROWS), np.inf], None),
    "too large to square": (lambda rng: rng.normal(0, 1e200, ROWS), None),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape):
    draw, expected = SHAPES[shape]
    assert choose(draw(np.random.default_rng(0))) == expected


def test_a_mixture_is_judged_within_its_groups():
    rng = np.random.default_rng(0)
    rare, common, noise = (rng.choice(2, ROWS, p=[1 - p, p]) for p in (0.1, 0.3, 0.5))
    values = rng.normal(10 + 200 * rare + 30 * common, 1)
    assert choose(values) is choose(values, noise) is None
    assert choose(values, noise, rare, common) == "normal"
    assert choose(rng.lognormal(5 * rare, 1), noise, rare) == "lognormal"


def test_weights_stand_for_repeated_rows_and_blanks_for_none():
    values = np.array([0, *np.linspace(1, 2, 50), np.nan])
    assert choose_distribution(values, np.ones(52)) == "normal"
    assert choose_distribution(values, np.array([50, *np.ones(51)])) is None


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes", "breast_cancer"])
def test_real_measurements_need_no_bins(name):
    columns = getattr(datasets, f"load_{name}")().data.T
    assert all(choose(column) for column in columns if len(set(column)) > 10)
