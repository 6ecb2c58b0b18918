"""The evaluators of terms agree: in fractions, on arrays, on intervals and under an integral."""

import math
from fractions import Fraction

import numpy as np
import pytest

from bnet.expressions.arrays import evaluate, logarithm, quietly
from bnet.expressions.exact import exact
from bnet.expressions.integration import Unresolved, integrate
from bnet.expressions.intervals import bounds
from bnet.expressions.parsing import Expression
from bnet.expressions.terms import line_in, variable

TEXTS = [
    "x - 2 * y + 1",
    "x * y / (1 + y^2)",
    "x^3 - abs(y)",
    "min(x, y, 1) + max(x, 0)",
    "1 - exp(-(x * y)^2)",
    "sqrt(abs(x)) + log(1 + y^2)",
    "logistic(x - y) + logistic(x, 2 * y, 1)",
    "logistic(1000 * x * y)",
    "if(x > y, x, -y)",
    "(x <= 0 and y != 1) or not x == y",
]


def bound(term):
    """Return a parsed term with x as input 0 and y as input 1."""
    if term.op == "name":
        return variable("xy".index(term.value))
    return term.with_args([bound(arg) for arg in term.args])


def term_of(text):
    return bound(Expression(text).term)


@pytest.mark.parametrize("text", TEXTS)
def test_arrays_agree_with_fractions(text):
    term, halves = term_of(text), [Fraction(n, 2) for n in range(-4, 5)]
    expected = [[float(exact(term, {0: x, 1: y})) for y in halves] for x in halves]
    grid = np.array(halves, dtype=float)
    assert evaluate(term, {0: grid[:, None], 1: grid}) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("text", TEXTS)
@quietly
def test_bounds_hold_every_value(text):
    term, rng = term_of(text), np.random.default_rng(0)
    low, inside, high = np.sort(rng.uniform(-3, 3, (3, 2, 500)), axis=0)
    least, most = bounds(term, {index: (low[index], high[index]) for index in (0, 1)})
    values = evaluate(term, dict(enumerate(inside)))
    assert (least - 1e-12 <= values).all()
    assert (values <= most + 1e-12).all()


def test_logistic_keeps_its_tails():
    assert Expression("logistic(0)").evaluate({}) == Fraction(1, 2)
    assert Expression("logistic(log(2), log(4))").evaluate({}) == pytest.approx(4 / 7)
    for text in ("logistic(-x)", "1 - logistic(x)"):
        for tail in (exact(term_of(text), {0: Fraction(100)}), evaluate(term_of(text), {0: 100})):
            assert float(tail) == pytest.approx(math.exp(-100), rel=1e-9, abs=0)


def test_a_line_has_a_shift_and_a_scale():
    shift, scale = line_in(term_of("y * (2 * x + 1) - 3"), 0)
    assert (exact(shift, {1: Fraction(5)}), exact(scale, {1: Fraction(5)})) == (2, 10)
    assert line_in(term_of("x * x"), 0) is None


@quietly
def integral(text, low, high):
    panels = integrate(logarithm(term_of(text)), 0, {}, 1, np.array([low, high], dtype=float))
    return np.exp(panels.logs).sum()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^2", 1 / 3),
        ("if(x < 0.3, 1, 2)", 1.7),
        ("1 / sqrt(x)", 2),
        ("exp(-((x - 0.123) * 10000)^2)", math.sqrt(math.pi) / 10_000),
    ],
)
def test_an_integral_follows_jumps_poles_and_narrow_peaks(text, expected):
    assert integral(text, 0, 1) == pytest.approx(expected, rel=1e-6)


def test_an_infinite_integral_is_unresolved():
    with pytest.raises(Unresolved):
        integral("1 / x", 0, 1)
