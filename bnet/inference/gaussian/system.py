"""A system of linear equations with normal noise, and the core's answers about it."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Mapping
from ctypes import byref
from typing import NamedTuple

import numpy as np

from bnet import core
from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.support.arrays import Array
from bnet.support.text import amount, size_in_bytes

NO_EQUATION = -1  # the offset of a variable whose number is simply given, as by `do`
_SYSTEM, _MOMENTS = struct.Struct("5q2d7P"), struct.Struct("3q10P")  # as `bnet.h` has them
_NO_PAIRS = np.zeros((0, 2), np.int32)


class Moments(NamedTuple):
    """The answer for some items. Each array has a row for each."""

    logs: Array  # the log-density of the known numbers, with a column for each part
    certain: Array  # likewise: how many of those followed exactly from others, so had no density
    means: Array  # with a column for each variable that was asked for
    sds: Array
    covariances: Array  # with a column for each pair


class Items(NamedTuple):
    """Some questions about one system. Each item is a row of numbers under a case of equations."""

    # By case and variable: where the variable's intercept, sd and slopes start in the parameters.
    offsets: Array
    numbers: Array  # by row and variable: its number, or NaN if it is unknown
    case_of: Array = np.zeros(1, np.int64)  # by item
    row_of: Array = np.zeros(1, np.int64)


class System(NamedTuple):
    """Variables that are each a linear function of earlier ones, plus noise whose sd may be 0."""

    starts: Array  # where each variable's parents start, and then where the last one's end
    parents: Array  # all different, and all before their child
    parameters: Array  # flat

    def solve(
        self,
        items: Items,
        asked: Array,
        budget: Budget,
        *,
        pairs: Array = _NO_PAIRS,
        after: Array | None = None,
        part_of: Array | None = None,
        noise: Array | None = None,
    ) -> Moments:
        """Return the posterior of the `asked` variables, and the density of the known ones.

        Neighbouring items with the same case and the same unknowns share most of their work.

        - `pairs` has rows of two positions in `asked`, whose covariance is wanted.
        - `after` must not fall. It makes each answer use only that many variables, as in filtering.
        - `part_of` numbers each variable's part, such as its sequence, to get a density for each.
        - `noise` has a standard normal number by item and variable. It turns the means into a draw.
        """
        size, count = len(self.starts) - 1, len(items.case_of)
        parts = 1 if part_of is None else int(part_of.max()) + 1
        widths = (parts, parts, len(asked), len(asked), len(pairs))
        found = Moments(*[core.allocate((count, width)) for width in widths])
        wanted = [
            (asked, np.int32),
            (np.full(len(asked), size) if after is None else after, np.int32),
            (pairs, np.int32),
            (np.zeros(size, np.int32) if part_of is None else part_of, np.int32),
            (noise, float),
            *[(output, float) for output in found],
        ]
        kept = core.Addresses()
        moments = _MOMENTS.pack(len(asked), len(pairs), parts, *[kept.of(*each) for each in wanted])
        _condition(_SYSTEM.pack(*self.fields(items, budget, kept)), moments, budget)
        return found

    def fields(self, items: Items, budget: Budget, kept: core.Addresses) -> list[float]:
        """Return the fields of a `bnet_system`, of which the last is the address of its numbers."""
        offsets, numbers, case_of, row_of = items
        sizes = len(self.starts) - 1, len(self.parameters), len(offsets), len(numbers), len(case_of)
        arrays = [(self.starts, np.int64), (self.parents, np.int32), (self.parameters, float)]
        arrays += [(offsets, np.int64), (case_of, np.int64), (row_of, np.int64), (numbers, float)]
        return [*sizes, budget.work, budget.memory, *[kept.of(*each) for each in arrays]]


class OneVariable:
    """Gives one variable's mean and sd, for one row. It packs all that it can beforehand."""

    def __init__(self, system: System, offsets: Array, budget: Budget) -> None:
        size, self._budget, self._kept = len(offsets), budget, core.Addresses()
        self._blanks = array("d", [math.nan]) * size
        items = Items(offsets[None], np.zeros((1, size)))
        self._fields = system.fields(items, budget, self._kept)[:-1]
        self._after = self._kept.of(np.array([size]), np.int32)
        self._part_of = self._kept.of(np.zeros(size), np.int32)

    def __call__(self, numbers: Mapping[int, float], asked: int) -> tuple[float, float]:
        row, variable, found = self._blanks[:], array("i", [asked]), array("d", [0, 0, 0, 0])
        for known, number in numbers.items():
            row[known] = number
        inputs = variable.buffer_info()[0], self._after, 0, self._part_of, 0
        start = found.buffer_info()[0]
        outputs = range(start, start + len(found) * found.itemsize, found.itemsize)
        system = _SYSTEM.pack(*self._fields, row.buffer_info()[0])
        _condition(system, _MOMENTS.pack(1, 0, 1, *inputs, *outputs, 0), self._budget)
        _, _, mean, sd = found
        return mean, sd


def _condition(system: bytes, moments: bytes, budget: Budget) -> None:
    # Most questions take less time than making a progress monitor does.
    status = core.library.bnet_condition(system, moments, None)
    if status == core.NEEDS_MONITOR:
        status, _ = core.monitored(
            "Conditioning",
            lambda monitor: core.library.bnet_condition(system, moments, byref(monitor)),
        )
    if status == core.TOO_LARGE:
        raise TooLarge(
            "the quantities are linked so densely that this would pass the limits of "
            f"{amount(budget.work)} multiplications and {size_in_bytes(budget.memory)}: "
            "raise them (with_limits, or --memory and --max-work)"
        )
    if status == core.IMPRECISE:
        raise TooLarge(
            "the answer would be lost in rounding, as when a value grows many billionfold with no "
            "noise of its own: give such a value an sd, however small, or leave out the far steps"
        )
    if status == core.NO_MEMORY:
        raise core.out_of_memory()
    if status != core.DONE:
        raise ValueError("the core was given a system that makes no sense")
