"""The named distributions, as functions on arrays. scipy is imported when one is first needed."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bnet.expressions.terms import ZERO, Term, call, number

Function = Callable[..., Any]


class _Special:
    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(importlib.import_module("scipy.special"), name))
        return found


special = _Special()


class Rule(NamedTuple):
    parameter: str
    holds: Function  # of all the arguments
    demand: str


class Family(NamedTuple):
    """Each function takes the arguments, after a value or a probability if it needs one."""

    parameters: tuple[str, ...]
    rules: tuple[Rule, ...]
    corners: Callable[..., tuple[Term, ...]]  # where the density starts, turns and ends
    below: Function  # P(X <= x), for x within the corners
    above: Function  # P(X > x), which keeps its digits in the upper tail
    log_density: Function
    moments: Function  # the mean and sd
    centre: Callable[..., Term] | None  # about where it peaks, if that can be far from 0 for its sd
    quantile: Function | None = None  # none for whole numbers, which are searched for

    @property
    def whole(self) -> bool:
        return self.quantile is None


def _positive(parameter: str, position: int) -> Rule:
    return Rule(parameter, lambda *args: args[position] > 0, "above 0")


def _triangle_below(x: Any, low: Any, mode: Any, high: Any) -> Any:
    rising = (x - low) ** 2 / ((high - low) * (mode - low))
    falling = 1 - (high - x) ** 2 / ((high - low) * (high - mode))
    return np.where(x >= high, 1.0, np.where(x < mode, rising, falling))


def _triangle_density(x: Any, low: Any, mode: Any, high: Any) -> Any:
    side = np.where(x < mode, (x - low) / (mode - low), (high - x) / (high - mode))
    return np.log(np.where(x == mode, 1.0, side) * 2 / (high - low))


def _triangle_quantile(u: Any, low: Any, mode: Any, high: Any) -> Any:
    rising = low + np.sqrt(u * (high - low) * (mode - low))
    return np.where(rising < mode, rising, high - np.sqrt((1 - u) * (high - low) * (high - mode)))


def _normal_density(x: Any, mean: Any, sd: Any) -> Any:
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def _weibull_moments(shape: Any, scale: Any) -> tuple[Any, Any]:
    mean = special.gamma(1 + 1 / shape)
    return scale * mean, scale * np.sqrt(special.gamma(1 + 2 / shape) - mean**2)


def _binomial_density(k: Any, n: Any, p: Any) -> Any:
    ways = -np.log(n + 1) - special.betaln(n - k + 1, k + 1)
    return ways + special.xlogy(k, p) + special.xlog1py(n - k, -p)


_INFINITY = number(np.inf)
_BELOW_HIGH = Rule("high", lambda low, *others: others[-1] > low, "above low")

FAMILIES = {
    "normal": Family(
        ("mean", "sd"),
        (_positive("sd", 1),),
        lambda *_: (number(-np.inf), _INFINITY),
        lambda x, mean, sd: special.ndtr((x - mean) / sd),
        lambda x, mean, sd: special.ndtr((mean - x) / sd),
        _normal_density,
        lambda mean, sd: (mean, sd),
        lambda mean, sd: mean,
        lambda u, mean, sd: mean + sd * special.ndtri(u),
    ),
    "lognormal": Family(
        ("mu", "sigma"),
        (_positive("sigma", 1),),
        lambda *_: (ZERO, _INFINITY),
        lambda x, mu, sigma: special.ndtr((np.log(x) - mu) / sigma),
        lambda x, mu, sigma: special.ndtr((mu - np.log(x)) / sigma),
        lambda x, mu, s: np.where(x > 0, _normal_density(np.log(x), mu, s) - np.log(x), -np.inf),
        lambda mu, s: (mean := np.exp(mu + s**2 / 2), mean * np.sqrt(np.expm1(s**2))),
        lambda mu, sigma: call("exp", mu),
        lambda u, mu, sigma: np.exp(mu + sigma * special.ndtri(u)),
    ),
    "uniform": Family(
        ("low", "high"),
        (_BELOW_HIGH,),
        lambda low, high: (low, high),
        lambda x, low, high: (x - low) / (high - low),
        lambda x, low, high: (high - x) / (high - low),
        lambda x, low, high: -np.log(high - low),
        lambda low, high: ((low + high) / 2, (high - low) / np.sqrt(12)),
        None,
        lambda u, low, high: low + u * (high - low),
    ),
    "triangular": Family(
        ("low", "mode", "high"),
        (_BELOW_HIGH, Rule("mode", lambda a, m, b: (a <= m) & (m <= b), "from low to high")),
        lambda low, mode, high: (low, mode, high),
        _triangle_below,
        lambda x, low, mode, high: _triangle_below(-x, -high, -mode, -low),
        _triangle_density,
        lambda a, m, b: ((a + m + b) / 3, np.sqrt((a - m) ** 2 + (m - b) ** 2 + (b - a) ** 2) / 6),
        None,
        _triangle_quantile,
    ),
    "beta": Family(
        ("a", "b"),
        (_positive("a", 0), _positive("b", 1)),
        lambda *_: (ZERO, number(1.0)),
        lambda x, a, b: special.betainc(a, b, x),
        lambda x, a, b: special.betainc(b, a, 1 - x),
        lambda x, a, b: special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b),
        lambda a, b: (a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)),
        lambda a, b: call("*", a, call("inv", call("+", a, b))),
        lambda u, a, b: special.betaincinv(a, b, u).clip(1e-100, 1 - 1e-13),
    ),
    "gamma": Family(
        ("shape", "scale"),
        (_positive("shape", 0), _positive("scale", 1)),
        lambda *_: (ZERO, _INFINITY),
        lambda x, shape, scale: special.gammainc(shape, x / scale),
        lambda x, shape, scale: special.gammaincc(shape, x / scale),
        lambda x, k, s: special.xlogy(k - 1, x / s) - x / s - special.gammaln(k) - np.log(s),
        lambda shape, scale: (shape * scale, np.sqrt(shape) * scale),
        lambda shape, scale: call("*", shape, scale),
        lambda u, shape, scale: scale * special.gammaincinv(shape, u).clip(1e-100),
    ),
    "exponential": Family(
        ("rate",),
        (_positive("rate", 0),),
        lambda *_: (ZERO, _INFINITY),
        lambda x, rate: -np.expm1(-rate * x),
        lambda x, rate: np.exp(-rate * x),
        lambda x, rate: np.log(rate) - rate * x,
        lambda rate: (1 / rate, 1 / rate),
        None,
        lambda u, rate: -np.log1p(-u) / rate,
    ),
    "weibull": Family(
        ("shape", "scale"),
        (_positive("shape", 0), _positive("scale", 1)),
        lambda *_: (ZERO, _INFINITY),
        lambda x, shape, scale: -np.expm1(-((x / scale) ** shape)),
        lambda x, shape, scale: np.exp(-((x / scale) ** shape)),
        lambda x, k, scale: np.log(k / scale) + special.xlogy(k - 1, x / scale) - (x / scale) ** k,
        _weibull_moments,
        lambda shape, scale: scale,
        lambda u, shape, scale: scale * (-np.log1p(-u)) ** (1 / shape),
    ),
    "binomial": Family(
        ("n", "p"),
        (
            Rule("n", lambda n, p: n >= 0, "0 or more"),
            Rule("p", lambda n, p: (p >= 0) & (p <= 1), "from 0 to 1"),
        ),
        lambda n, p: (ZERO, n),
        lambda k, n, p: np.where(k < n, special.betainc(n - k, k + 1, 1 - p), 1.0),
        lambda k, n, p: np.where(k < n, special.betainc(k + 1, n - k, p), 0.0),
        _binomial_density,
        lambda n, p: (n * p, np.sqrt(n * p * (1 - p))),
        lambda n, p: call("*", n, p),
    ),
    "poisson": Family(
        ("mean",),
        (Rule("mean", lambda mean: mean >= 0, "0 or more"),),
        lambda *_: (ZERO, _INFINITY),
        lambda k, mean: special.gammaincc(k + 1, mean),
        lambda k, mean: special.gammainc(k + 1, mean),
        lambda k, mean: special.xlogy(k, mean) - mean - special.gammaln(k + 1),
        lambda mean: (mean, np.sqrt(mean)),
        lambda mean: mean,
    ),
}
