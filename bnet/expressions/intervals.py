"""Interval arithmetic: bounds on a term, from bounds on its inputs. They may be too wide.

Bounds find what trying points would miss: a narrow peak, or where a condition turns.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from bnet.expressions.arrays import ROUNDING, to_float
from bnet.expressions.terms import COMPARISONS, Term
from bnet.support.arrays import Array

Bounds = tuple[Any, Any]

_RISING: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "min": np.minimum,
    "and": np.minimum,
    "max": np.maximum,
    "or": np.maximum,
    "logaddexp": np.logaddexp,
}
_RISING_ALONE: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "positive": lambda x: np.maximum(x, 0),
    "log": lambda x: np.log(np.maximum(x, 0)),
    "sqrt": lambda x: np.sqrt(np.maximum(x, 0)),
}


def bounds(term: Term, inputs: Mapping[int, Bounds]) -> Bounds:
    op = term.op
    if op == "number":
        return (np.float64(to_float(term.value)),) * 2
    if op == "input":
        return inputs[term.value]
    args = [bounds(arg, inputs) for arg in term.args]
    lows, highs = zip(*args, strict=True)
    if op in _RISING:
        low, high = reduce(_RISING[op], lows), reduce(_RISING[op], highs)
        if term.value is not None:
            low, high = np.minimum(low, term.value), np.minimum(high, term.value)
        return _widest(low, high)
    if op in _RISING_ALONE:
        return _RISING_ALONE[op](lows[0]), _RISING_ALONE[op](highs[0])
    if op == "lookup":
        if all(map(np.array_equal, lows, highs)):
            return (term.array[tuple([np.asarray(low).astype(np.intp) for low in lows])],) * 2
        return term.array.min(), term.array.max()
    if op in COMPARISONS:
        return _compare(op, *args)
    if op == "if":
        (surely, maybe), a, b = args
        low = np.where(surely, a[0], np.where(maybe, np.minimum(a[0], b[0]), b[0]))
        return low, np.where(surely, a[1], np.where(maybe, np.maximum(a[1], b[1]), b[1]))
    if op == "*":
        return reduce(_times, args)
    return _power(*args) if op == "^" else _UNARY[op](*args[0])


def overlaps(ends: Bounds, low: Any, high: Any) -> Array:
    """Whether some bounds reach into an interval, allowing for rounding. In doubt, they do."""
    least, most = (
        end + side * ROUNDING * np.abs(end) for end, side in zip(ends, (-1, 1), strict=True)
    )
    return np.asarray(~((most < low) | (least > high)))


def _widest(low: Any, high: Any) -> Bounds:
    return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


def _times(a: Bounds, b: Bounds) -> Bounds:
    products = [np.where((x == 0) | (y == 0), 0.0, x * y) for x in a for y in b]
    return reduce(np.minimum, products), reduce(np.maximum, products)


def _inverse(low: Any, high: Any) -> Bounds:
    least = np.where((low < 0) & (high >= 0), -np.inf, np.divide(1.0, high))
    return least, np.where((low <= 0) & (high > 0), np.inf, np.divide(1.0, low))


def _size(low: Any, high: Any) -> Bounds:
    return np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high)


def _power(base: Bounds, exponent: Bounds) -> Bounds:
    ends = [np.power(x, y) for x in _size(*base) for y in exponent]
    low, high = reduce(np.minimum, ends), reduce(np.maximum, ends)
    fixed = exponent[0] == exponent[1]
    signed = (base[0] < 0) & ~(fixed & (exponent[0] % 2 != 1))
    return np.where(signed, -high, low), np.where(signed & fixed & (base[1] < 0), -low, high)


def _compare(op: str, a: Bounds, b: Bounds) -> Bounds:
    if op in ("==", "!="):
        surely = (a[0] == b[1]) & (a[1] == b[0])
        maybe = (a[0] <= b[1]) & (b[0] <= a[1])
        return (1.0 * surely, 1.0 * maybe) if op == "==" else (1.0 - maybe, 1.0 - surely)
    a, b = (b, a) if ">" in op else (a, b)
    less = np.less_equal if "=" in op else np.less
    return 1.0 * less(a[1], b[0]), 1.0 * less(a[0], b[1])


_UNARY: dict[str, Callable[[Any, Any], Bounds]] = {
    "neg": lambda low, high: (-high, -low),
    "not": lambda low, high: (1 - high, 1 - low),
    "inv": _inverse,
    "abs": _size,
}
