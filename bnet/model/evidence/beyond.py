"""Numbers past the ends of bins that were learned, which count as the nearest that were seen."""

from __future__ import annotations

import warnings
from collections.abc import Mapping

import numpy as np

from bnet.errors import BnetWarning
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, quote


class BeyondRange(BnetWarning):
    """A kind of its own, so that work done in pieces can hold it back and give one total."""


def learned_range(model: Model, variable: int) -> tuple[float, float] | None:
    """The ends of a variable's bins, if `learn` made them take the numbers beyond."""
    bins = model.owners[variable].bins
    if model.training.recipe and bins and bins.outside == "nearest":
        return float(bins.ends[0]), float(bins.ends[1])
    return None


def count_beyond(model: Model, variable: int, numbers: Array | float) -> int:
    """A blank or an infinite number is not counted, as no bin takes it."""
    if (ends := learned_range(model, variable)) is None:
        return 0
    return int(np.count_nonzero(np.isfinite(numbers) & ((numbers < ends[0]) | (numbers > ends[1]))))


def warn_beyond(model: Model, counts: Mapping[int, int]) -> None:
    for variable, count in counts.items():
        if count and (ends := learned_range(model, variable)):
            warn_of_range(model.variables[variable], count, *ends)


def warn_of_range(name: str, count: int, low: float, high: float) -> None:
    message = (
        f"{quote(name)} has {counted(count, 'number')} beyond the range that it was learned from, "
        f"{decimal(low)} to {decimal(high)}, taken as the nearest in it"
    )
    warnings.warn(message, BeyondRange, stacklevel=2)
