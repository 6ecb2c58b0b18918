"""The number systems. Floats and fractions use a step's own kernel, and logarithms the one here."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bnet.inference.plan import Contraction
from bnet.inference.scopes import Scope
from bnet.model.tables import Array, Table

_BLOCK = 2**17  # the most entries of a product of logarithms that exist at once


def log_sum(logs: Array) -> Array:
    """The logarithm of the sum along the first axis."""
    if logs.size < 200:
        return np.asarray(np.logaddexp.reduce(logs))
    top = np.maximum(logs.max(axis=0), -1e300)  # finite, even where every entry is log 0
    return np.asarray(top + _logs(np.exp(logs - top).sum(axis=0)))


def normalised(logs: Array) -> Array:
    """Probabilities that sum to 1 for each entry of the first axis, or NaN if it is impossible."""
    weights = np.exp(logs - logs.max(axis=(others := tuple(range(1, logs.ndim))), keepdims=True))
    return np.asarray(weights / weights.sum(axis=others, keepdims=True))


def log_contract(step: Contraction, arrays: Iterable[Array], maximise: bool) -> Array:
    """A step on logarithms, a block at a time so that the whole product never exists."""
    add: Callable[[Array], Array] = np.maximum.reduce if maximise else log_sum
    union = dict.fromkeys("".join(step.scopes))
    summed = "".join([name for name in union if name not in step.result])
    axes = summed + step.result
    views = [aligned(array, scope, axes) for array, scope in zip(arrays, step.scopes, strict=True)]

    def block(parts: list[Array], size: float) -> Array:
        shape = np.broadcast_shapes(*(part.shape for part in parts)) if size > _BLOCK else ()
        if math.prod(shape) <= _BLOCK:
            total: Array = reduce(np.add, parts)
            if not summed:
                return total
            return add(total.reshape(-1, *total.shape[len(summed) :]))
        axis = next(axis for axis, length in enumerate(shape) if length > 1)
        first, second = (
            block(
                [p if p.shape[axis] == 1 else np.array_split(p, 2, axis)[half] for p in parts], size
            )
            for half in (0, 1)
        )
        if axis < len(summed):
            return add(np.stack([first, second]))
        return np.concatenate([first, second], axis - len(summed))

    return block(views, step.size)


def aligned(array: Array, scope: Scope, axes: Scope) -> Array:
    """A view with these axes in this order, of length 1 where the scope lacks them."""
    array = np.asarray(array)
    if scope == axes:
        return array
    ordered = array.transpose([scope.index(name) for name in axes if name in scope])
    return ordered[tuple([slice(None) if name in scope else None for name in axes])]


def _logs(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.asarray(values, dtype=float)))


class Numbers(NamedTuple):
    """A number system: how to get into it, and its arithmetic."""

    convert: Callable[[Array], Array]  # from floats or fractions
    times: np.ufunc
    plus: np.ufunc
    zero: Any
    exact: bool = False

    def of_table(self, table: Table) -> Array:
        if table.logs and self is not FLOATS:
            return table.logs() if self is LOGS else self.convert(table.logs() > -math.inf)
        return self.convert(table.exact() if self.exact else table.values)


FLOATS = Numbers(lambda values: np.asarray(values, dtype=float), np.multiply, np.add, 0.0)
LOGS = Numbers(_logs, np.add, np.logaddexp, -math.inf)
FRACTIONS = Numbers(np.asarray, np.multiply, np.add, Fraction(0), exact=True)
# 1 for what can happen and 0 for what cannot, which tells a true 0 from one that underflowed.
SUPPORT = Numbers(lambda values: np.asarray(values > 0, dtype=float), np.multiply, np.add, 0.0)
