"""The warning for a number outside the range of the data that a model was learned from.

Such a number is taken as the nearest one in the range, which its user may not expect.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping

import numpy as np

from bnet.errors import BnetWarning
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, quote


class BeyondRange(BnetWarning):
    """A class of its own, so that work done in pieces can hold it back and give one total."""


def learned_range(model: Model, variable: int) -> tuple[float, float] | None:
    """Return the ends of a variable's range, if `learn` made it take numbers beyond them."""
    domain = model.node_of[variable].domain
    return domain.limits if model.training.recipe and domain.outside == "nearest" else None


def count_beyond(model: Model, variable: int, numbers: Array | float) -> int:
    """Return how many of the numbers are outside the learned range. Only finite ones count."""
    if (ends := learned_range(model, variable)) is None:
        return 0
    return int(np.count_nonzero(np.isfinite(numbers) & ((numbers < ends[0]) | (numbers > ends[1]))))


def warn_beyond(model: Model, counts: Mapping[int, int]) -> None:
    """Warn of each variable whose count of such numbers is not 0."""
    for variable, count in counts.items():
        if count and (ends := learned_range(model, variable)):
            warn_of_range(model.variables[variable], count, *ends)


def warn_of_range(name: str, count: int, low: float, high: float) -> None:
    message = (
        f"{quote(name)} has {counted(count, 'number')} beyond the range that it was learned from, "
        f"{decimal(low)} to {decimal(high)}, taken as the nearest in it"
    )
    warnings.warn(message, BeyondRange, stacklevel=2)
