"""The fastest numpy call for one contraction, chosen once from its scopes and sizes.

The thresholds were measured on the contractions that the bnlearn networks give rise to.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from string import ascii_letters

import numpy as np

from bnet.inference.scopes import ROW, Scope, Sizes
from bnet.model.tables import Array

Kernel = Callable[..., Array]

SMALL = 256  # a product with no more entries is cheaper to compute than to rearrange
_MATRIX = 128  # multiplications: a stack of smaller matrices is slow in matmul
_einsum = inspect.unwrap(np.einsum)  # without the search for other array types, a fifth of a call


def recipe(
    scopes: Sequence[Scope], union: Scope, result: Scope, size: int, sizes: Sizes
) -> tuple[Scope, Kernel]:
    """A kernel, and its result's variables in whichever order it makes them fastest."""
    if size > SMALL and len(scopes) == 2 and all(scopes):
        pair = _Pair(scopes, result, sizes)
        # With rows on both sides, einsum runs along them and needs no copy.
        if ROW not in pair.batch or (min(map(pair.length, pair.sides)) >= 6):
            return pair.result, pair.kernel()
    if ROW in result:
        result = result.replace(ROW, "") + ROW
    return result, direct(scopes, union, result)


def direct(scopes: Sequence[Scope], union: Scope, result: Scope) -> Kernel:
    """The kernel that takes its operands as they are, and gives the result in this order."""
    # einsum knows 52 letters. A product with more variables is far too large to be run.
    letters = str.maketrans(union[:52], ascii_letters[: len(union)])
    return _by_subscripts(f"{','.join(scopes)}->{result}".translate(letters))


@lru_cache(4096)
def _by_subscripts(subscripts: str) -> Kernel:
    """A plain product or a dot product starts in a fifth of the time that einsum takes."""
    operands, result = subscripts.split("->")
    if operands.count(",") == 1:
        a, b = operands.split(",")
        if result in (a, b) and result.endswith(a) and result.endswith(b):
            return np.multiply
        if _is_dot(a, b, result):
            return np.dot
        if _is_dot(b, a, result):
            return lambda first, second: np.dot(second, first)
    return partial(_einsum, subscripts)


def _is_dot(a: str, b: str, result: str) -> bool:
    return 0 < len(a) <= 4 and 0 < len(b) <= 2 and a[-1] == b[0] and result == a[:-1] + b[1:]


class _Pair:
    """Two operands as stacks of matrices. The wide one is the larger, or the one with rows."""

    def __init__(self, scopes: Sequence[Scope], result: Scope, sizes: Sizes) -> None:
        self.sizes = sizes
        first, second = ((ROW in scope, self.length(scope)) for scope in scopes)
        self.swapped = first < second
        self.wide, self.narrow = wide, narrow = scopes[::-1] if self.swapped else scopes
        self.batch = "".join([name for name in wide if name in narrow and name in result])
        inner = "".join([name for name in wide if name in narrow and name not in result])
        columns = "".join([name for name in wide if name not in narrow and name in result])
        rows = "".join([name for name in narrow if name not in wide and name in result])
        self.sides = rows, inner, columns
        small = self.length(rows + inner + columns) < _MATRIX or not inner
        self.batch_last = small and self.length(self.batch) > self.length(columns)
        self.result = (
            rows + columns + self.batch if self.batch_last else self.batch + rows + columns
        )

    def length(self, scope: Scope) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def kernel(self) -> Kernel:
        rows, inner, columns = self.sides
        multiply: Kernel
        if self.batch_last:
            left = self._grouping(self.narrow, inner, rows, self.batch)
            right = self._grouping(self.wide, inner, columns, self.batch)
            multiply = partial(np.einsum, "irb,icb->rcb", order="C")
        else:
            left = self._grouping(self.narrow, self.batch, rows, inner)
            right = self._grouping(self.wide, self.batch, inner, columns)
            multiply = partial(np.matmul if inner else np.multiply, order="C")
        shape = self._shape(self.result)
        if self.swapped:
            return lambda a, b: multiply(left(a), right(b)).reshape(shape)
        return lambda a, b: multiply(left(b), right(a)).reshape(shape)

    def _shape(self, groups: Sequence[Scope]) -> list[int]:
        """The number of rows is left open, as the last chunk has fewer."""
        return [-1 if ROW in group else self.length(group) for group in groups]

    def _grouping(self, scope: Scope, *groups: Scope) -> Callable[[Array], Array]:
        """A function that gives an operand one axis for each group, and sums out the rest."""
        alone = "".join([name for name in scope if name not in "".join(groups)])
        axes = list(map(scope.index, alone + "".join(groups)))
        shape = self._shape([alone, *groups] if alone else groups)
        if alone:
            return lambda array: array.transpose(axes).reshape(shape).sum(axis=0)
        return lambda array: array.transpose(axes).reshape(shape)
