"""Conditional probability tables, and what makes a row a distribution."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from bnet.errors import ModelError, Problem
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import decimal, quote

TOLERANCE = 0.001  # a row that sums to within this of 1 is rescaled
_SLACK = 1e-12  # so that rounding cannot push 0.333 three times past the tolerance
_CANCELLED = 1e-12  # a difference that is this share of its terms is only their rounding
FLOAT_ROUNDING = 1e-14  # a row this close is left as it is, so saving and loading changes nothing


class Rounded(float):
    """A float that remembers the ratio that it was rounded from. `rounded` makes one.

    Few questions need fractions, which take several times as long to make as these do.
    """

    __slots__ = ("denominator", "numerator")
    numerator: int
    denominator: int

    @property
    def fraction(self) -> Fraction:
        return Fraction(self.numerator, self.denominator)


def rounded(numerator: int, denominator: int) -> Rounded:
    """Return a ratio as an entry of a row. It is NaN if no float can hold it as a probability."""
    value = numerator / denominator if 0 <= numerator < 2 * denominator else math.nan
    entry = Rounded(value if value or not numerator else math.nan)
    entry.numerator, entry.denominator = numerator, denominator
    return entry


@dataclass(frozen=True, eq=False)
class Table:
    """A row per combination of parent states, last parent fastest, and a column per state.

    Two axes serve any number of parents, where numpy allows an array only 64.
    """

    values: Array  # floats, each row summing to 1
    given: Array | Sequence[Sequence[Rounded]]  # the rows before they were rescaled
    which: Array | None = None  # the given row for each row of `values`, if rows are shared
    logs: Callable[[], Array] | None = None  # gives the logarithms, if `values` may underflow
    address: int = field(init=False, repr=False)  # of the values, which the core reads in place

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(self.values, float)
        vars(self).update(values=values, address=values.ctypes.data)

    @cached_property
    def typed(self) -> Array:
        """The given rows, in fractions or floats."""
        if isinstance(self.given, np.ndarray):
            return self.given
        return np.array([[entry.fraction for entry in row] for row in self.given], object)

    @property
    def entries(self) -> int:
        return self.values.size

    def logarithms(self) -> Array:
        """Return the logarithms of the values, which may be finite even where those underflow."""
        with np.errstate(divide="ignore"):
            return self.logs() if self.logs else np.log(self.values)

    def exact(self, chosen: Array | None = None) -> Array:
        """Return the values as fractions, in all the rows or in those chosen."""
        typed, which = self.typed, self.which
        if chosen is not None:
            typed, which = typed[chosen if which is None else which[chosen]], None
        rows = as_fractions(typed)
        rows = rows / rows.sum(axis=1, keepdims=True)
        return rows if which is None else np.take(rows, which, axis=0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in self.__dataclass_fields__})
        self.__post_init__()
        self.values.flags.writeable = False


def as_fractions(values: Array) -> Array:
    """Convert values to fractions. A float stands for the shortest decimal that spells it."""
    if values.dtype == object:
        return values
    return np.asarray(np.frompyfunc(lambda value: Fraction(str(value)), 1, 1)(values))


def make_table(
    typed: Array,
    states: Sequence[str],
    place: Callable[[int], tuple[str, int | None]],
    which: Array | None = None,
) -> Table:
    """Check and rescale rows. `place` gives a typed row's label and line, for the errors."""
    values = typed.astype(float, order="C")
    miss = np.abs(np.add.reduce(values, 1) - 1)
    worst = np.maximum.reduce(miss)
    if not (worst <= TOLERANCE + _SLACK and np.minimum.reduce(values, None) >= 0):
        bad = ~((miss <= TOLERANCE + _SLACK) & (values >= 0).all(axis=1))
        problems = []
        for row in np.flatnonzero(bad)[: limits.PROBLEMS].tolist():
            label, line = place(row)
            problems.append(Problem(f"{label} {row_fault(typed[row].tolist(), states)}", line))
        raise ModelError(*problems)
    return _finished(values, typed, which, worst)


def typed_table(rows: Sequence[Sequence[Rounded]], which: Array | None = None) -> Table:
    """Return the table of rows that were read from text, and have been checked."""
    worst = max([abs(math.fsum(row) - 1) for row in rows])
    return _finished(np.array(rows, float), rows, which, worst)


def _finished(
    values: Array, given: Array | Sequence[Sequence[Rounded]], which: Array | None, miss: float
) -> Table:
    """Rescale the given rows' values, and make their table. No row's sum is over `miss` from 1."""
    if miss > FLOAT_ROUNDING / 2:  # the half allows for adding up in another order
        sums = np.add.reduce(values, 1)
        values /= np.where(np.abs(sums - 1) > FLOAT_ROUNDING, sums, 1.0)[:, None]
    if which is not None:
        values = values.take(which, 0)
    values.setflags(write=False)
    return Table(values, given, which)


def derived_table(rows: Array) -> Table:
    """Return the table of rows that are known to be distributions."""
    return make_table(rows, [""] * rows.shape[1], lambda _: ("a row", None))


def row_fault(row: Sequence[float | Fraction], states: Sequence[str]) -> str | None:
    """Return why a row is not a distribution, as the end of a sentence about it, or None."""
    for value, state in zip(row, states, strict=True):
        if 0 <= value <= 1 + TOLERANCE:
            continue
        entry = f"gives {quote(state)} {decimal(value)}"
        if value < 0:
            return f"{entry}, and a probability cannot be negative"
        if value != value:
            return f"{entry}, which is not a number"
        hint = f" (for a percentage, write {decimal(value)}%)" if value <= 100 else ""
        return f"{entry}, and a probability cannot be above 1{hint}"
    total = sum(map(float, row))
    return None if abs(total - 1) <= TOLERANCE + _SLACK else f"sums to {decimal(total)}, not 1"


def computed_table(values: Array, logs: Callable[[], Array] | None = None) -> Table:
    """Return the table of an array that has an axis for each input, with no checks."""
    rows = values.reshape(-1, values.shape[-1])
    return Table(rows, rows, logs=logs)


def table_of_logs(logs: Array) -> Table:
    """Return the table of an array of logarithms, which it keeps in case of underflow."""
    return computed_table(np.exp(logs), lambda: logs)


def choose(weights: Array, rows: Array, points: Array) -> Array:
    """Draw a column for each case, from its row of `weights` and its point from 0 to 1.

    A column whose weight is 0 is never chosen.
    """
    bounds = weights.cumsum(axis=1)
    bounds /= bounds[:, -1:]  # so that the last is exactly 1, and above any point
    size, points = bounds.shape[1], np.minimum(points, 1 - 2**-53)
    low = rows * size + np.zeros(len(points), dtype=np.intp)
    last, flat = low + size - 1, bounds.ravel()
    for power in reversed(range((size - 1).bit_length())):  # a binary search in every row at once
        # Move up by 2^power where the point is past that many bounds. A shift is the fastest way.
        low += (flat[np.minimum(low + (2**power - 1), last)] <= points) << power
    return np.asarray(low - rows * size).astype(np.min_scalar_type(-size))


def flat_index(digits: Iterable[tuple[Array, int]], count: int) -> Array:
    """Return each of `count` cases' place in a table, from the states and size of each axis."""
    index = np.zeros(count, dtype=np.intp)
    for code, size in digits:
        index *= size
        index += code
    return index


def every_combination(sizes: Sequence[int]) -> list[Array]:
    """Return the state on each axis at every place of a table. This undoes `flat_index`."""
    places = np.arange(math.prod(sizes))
    return [places // math.prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes)]


def certainty(size: int, state: int) -> Array:
    """Return the distribution that is sure of one state."""
    return np.asarray(np.arange(size) == state, float)


def without_noise(difference: Array, size: Array) -> Array:
    """Return a difference, with 0 where it is only the rounding in terms of this total size.

    Rare evidence would magnify that rounding.
    """
    return np.where(np.abs(difference) <= _CANCELLED * size, 0.0, difference)


def row_label(parents: Sequence[str], states: Sequence[str]) -> str:
    """Return the words by which errors name the row for these parents' states."""
    given = ", ".join(f"{parent}={state}" for parent, state in zip(parents, states, strict=False))
    return f"the row for {given}" if given else "the row"


def combination(row: int, sizes: Sequence[int]) -> list[int]:
    """Return the parents' states in a row. Unlike `np.unravel_index`, it takes over 64."""
    states = []
    for size in reversed(sizes):
        row, state = divmod(row, size)
        states.append(state)
    return states[::-1]
