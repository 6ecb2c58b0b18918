"""A system of linear equations with normal noise, and the core's answers about it."""

from __future__ import annotations

import struct
from ctypes import byref
from typing import NamedTuple

import numpy as np

from bnet import core
from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.support.arrays import Array
from bnet.support.text import amount

NO_EQUATION = -1  # the offset of a variable whose number is simply given, as by `do`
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
        system = [(self.starts, np.int64), (self.parents, np.int32), (self.parameters, float)]
        system += zip(items, (np.int64, float, np.int64, np.int64), strict=True)
        wanted = [
            (asked, np.int32),
            (np.full(len(asked), size) if after is None else after, np.int32),
            (pairs, np.int32),
            (np.zeros(size, np.int32) if part_of is None else part_of, np.int32),
            (noise, float),
            *[(output, float) for output in found],
        ]
        kept = core.Addresses()
        sizes = size, len(self.parameters), len(items.offsets), len(items.numbers), count
        arguments = (
            struct.pack("5qd7P", *sizes, budget.work, *[kept.of(*each) for each in system]),
            struct.pack(
                "3q10P", len(asked), len(pairs), parts, *[kept.of(*each) for each in wanted]
            ),
        )
        # Most questions take less time than making a progress monitor does.
        status = core.library.bnet_condition(*arguments, None)
        if status == core.NEEDS_MONITOR:
            status, _ = core.monitored(
                "Conditioning",
                lambda monitor: core.library.bnet_condition(*arguments, byref(monitor)),
            )
        if status == core.TOO_LARGE:
            raise TooLarge(
                f"the quantities are linked so densely that this would pass the limit of "
                f"{amount(budget.work)} multiplications: raise it (with_limits, or --max-work)"
            )
        if status == core.NO_MEMORY:
            raise core.out_of_memory()
        if status != core.DONE:
            raise ValueError("the core was given a system that makes no sense")
        return found
