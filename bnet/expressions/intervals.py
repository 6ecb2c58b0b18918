"""Interval arithmetic: bounds on a term, from bounds on its inputs.

The bounds may be wider than they need be. They find what evaluating at a few points would miss,
such as a narrow peak, or the place where a condition changes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from bnet.expressions.arrays import ROUNDING, to_float
from bnet.expressions.terms import COMPARISONS, Term
from bnet.support.arrays import Array

Bounds = tuple[Any, Any]  # the lower and the upper, as numbers or arrays

# Functions that never fall when an argument rises, so that they map bounds to bounds.
_MONOTONE: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "min": np.minimum,
    "and": np.minimum,
    "max": np.maximum,
    "or": np.maximum,
    "logaddexp": np.logaddexp,
}
_MONOTONE_UNARY: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "positive": lambda x: np.maximum(x, 0),
    "log": lambda x: np.log(np.maximum(x, 0)),
    "sqrt": lambda x: np.sqrt(np.maximum(x, 0)),
}


def bounds(term: Term, inputs: Mapping[int, Bounds]) -> Bounds:
    """Return a lower and an upper bound on a term, given those on each of its inputs."""
    op = term.op
    if op == "number":
        value = np.float64(to_float(term.value))
        return value, value
    if op == "input":
        return inputs[term.value]
    args = [bounds(arg, inputs) for arg in term.args]
    lows, highs = zip(*args, strict=True)
    if op in _MONOTONE:
        low, high = reduce(_MONOTONE[op], lows), reduce(_MONOTONE[op], highs)
        if term.value is not None:  # a capped sum
            low, high = np.minimum(low, term.value), np.minimum(high, term.value)
        return _widest(low, high)
    if op in _MONOTONE_UNARY:
        return _MONOTONE_UNARY[op](lows[0]), _MONOTONE_UNARY[op](highs[0])
    if op == "lookup":
        if all(map(np.array_equal, lows, highs)):
            entries = term.array[tuple([np.asarray(low).astype(np.intp) for low in lows])]
            return entries, entries
        return term.array.min(), term.array.max()
    if op in COMPARISONS:
        return _compare(op, *args)
    if op == "if":
        (surely, maybe), a, b = args  # the bounds of a condition say if it must and if it may hold
        low = np.where(surely, a[0], np.where(maybe, np.minimum(a[0], b[0]), b[0]))
        return low, np.where(surely, a[1], np.where(maybe, np.maximum(a[1], b[1]), b[1]))
    if op == "*":
        return reduce(_times, args)
    return _power(*args) if op == "^" else _UNARY[op](*args[0])


def overlaps(ends: Bounds, low: Any, high: Any) -> Array:
    """Return whether bounds reach into an interval, allowing for rounding. NaN bounds do."""
    least, most = ends[0] - ROUNDING * np.abs(ends[0]), ends[1] + ROUNDING * np.abs(ends[1])
    return np.asarray(~((most < low) | (least > high)))


def _widest(low: Any, high: Any) -> Bounds:
    """Replace each NaN bound, such as inf - inf gives, with an infinite one."""
    return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


def _times(a: Bounds, b: Bounds) -> Bounds:
    """Return the bounds of a product, in which 0 times infinity is 0."""
    products = [np.where((x == 0) | (y == 0), 0.0, x * y) for x in a for y in b]
    return reduce(np.minimum, products), reduce(np.maximum, products)


def _inverse(low: Any, high: Any) -> Bounds:
    least = np.where((low < 0) & (high >= 0), -np.inf, np.divide(1.0, high))
    return least, np.where((low <= 0) & (high > 0), np.inf, np.divide(1.0, low))


def _absolute(low: Any, high: Any) -> Bounds:
    return np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high)


def _power(base: Bounds, exponent: Bounds) -> Bounds:
    ends = [np.power(x, y) for x in _absolute(*base) for y in exponent]
    low, high = reduce(np.minimum, ends), reduce(np.maximum, ends)
    fixed = exponent[0] == exponent[1]
    # A negative base can give a negative power, unless the exponent is known and is not odd.
    signed = (base[0] < 0) & ~(fixed & (exponent[0] % 2 != 1))
    return np.where(signed, -high, low), np.where(signed & fixed & (base[1] < 0), -low, high)


def _compare(op: str, a: Bounds, b: Bounds) -> Bounds:
    if op in ("==", "!="):
        surely = (a[0] == b[1]) & (a[1] == b[0])
        maybe = (a[0] <= b[1]) & (b[0] <= a[1])
        return _truth(surely, maybe) if op == "==" else _UNARY["not"](*_truth(surely, maybe))
    a, b = (b, a) if ">" in op else (a, b)
    less = np.less_equal if "=" in op else np.less
    return _truth(less(a[1], b[0]), less(a[0], b[1]))


def _truth(surely: Any, maybe: Any) -> Bounds:
    """Return the bounds of a condition, from whether it must hold and whether it may."""
    return np.float64(surely), np.float64(maybe)


_UNARY: dict[str, Callable[[Any, Any], Bounds]] = {
    "neg": lambda low, high: (-high, -low),
    "not": lambda low, high: (1 - high, 1 - low),
    "inv": _inverse,
    "abs": _absolute,
}
