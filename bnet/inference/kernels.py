"""The arithmetic of one step, in floats, logarithms or fractions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bnet.inference.plan import Step
from bnet.inference.scopes import Scope
from bnet.model.tables import Array

_MATMUL = 4096  # a pair with more entries in its product is faster through matmul
_BLOCK = 2**17  # the most entries of a product of logarithms that exist at once


def sum_product(step: Step, arrays: Sequence[Array]) -> Array:
    if step.size > _MATMUL and len(arrays) == 2:
        return _by_matmul(arrays[0], step.scopes[0], arrays[1], step.scopes[1], step.result)
    return np.einsum(step.subscripts, *arrays)  # type: ignore[no-any-return]


def _by_matmul(
    left: Array, left_scope: Scope, right: Array, right_scope: Scope, result: Scope
) -> Array:
    sizes = dict(zip(left_scope + right_scope, np.shape(left) + np.shape(right), strict=True))
    left, left_scope = _sum_to(left, left_scope, right_scope + result)
    right, right_scope = _sum_to(right, right_scope, left_scope + result)
    shared = [name for name in left_scope if name in right_scope]
    batch = [name for name in shared if name in result]
    inner = [name for name in shared if name not in result]
    rows = [name for name in left_scope if name not in right_scope]
    columns = [name for name in right_scope if name not in left_scope]

    def grouped(array: Array, scope: Scope, *groups: list[str]) -> Array:
        axes = [scope.index(name) for group in groups for name in group]
        shape = [math.prod(sizes[name] for name in group) for group in groups]
        return np.transpose(array, axes).reshape(shape)

    a = grouped(left, left_scope, batch, rows, inner)
    b = grouped(right, right_scope, batch, inner, columns)
    product = a @ b if inner else a * b
    names = batch + rows + columns
    return product.reshape([sizes[name] for name in names]).transpose(
        list(map(names.index, result))
    )


def _sum_to(array: Array, scope: Scope, keep: Scope) -> tuple[Array, Scope]:
    axes = tuple(axis for axis, name in enumerate(scope) if name not in keep)
    kept = "".join(name for name in scope if name in keep)
    return (array.sum(axis=axes) if axes else array), kept


def log_sum_product(step: Step, arrays: Sequence[Array]) -> Array:
    return _in_blocks(step, arrays, np.logaddexp)


def _in_blocks(step: Step, arrays: Sequence[Array], add: np.ufunc) -> Array:
    """Add logarithms over the step's variables and reduce with `add`, a block at a time."""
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
            return np.asarray(add.reduce(total.reshape(-1, *total.shape[len(summed) :])))
        axis = next(axis for axis, length in enumerate(shape) if length > 1)
        first, second = (
            block(
                [p if p.shape[axis] == 1 else np.array_split(p, 2, axis)[half] for p in parts], size
            )
            for half in (0, 1)
        )
        if axis < len(summed):
            return np.asarray(add(first, second))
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
    contract: Callable[[Step, Sequence[Array]], Array]
    times: np.ufunc
    plus: np.ufunc
    zero: Any
    exact: bool = False


FLOATS = Numbers(
    lambda values: np.asarray(values, dtype=float), sum_product, np.multiply, np.add, 0.0
)
LOGS = Numbers(_logs, log_sum_product, np.add, np.logaddexp, -math.inf)
FRACTIONS = Numbers(np.asarray, sum_product, np.multiply, np.add, Fraction(0), exact=True)
