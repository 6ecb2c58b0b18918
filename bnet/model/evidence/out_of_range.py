"""The warning for a number outside the range of the data that a model was learned from.

With bins, such a number is taken as the nearest one in the range, which its user may not expect. A
normal or lognormal node takes it as it is, so a slip such as -999 would decide the whole answer.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping

import numpy as np

from bnet.errors import BnetWarning
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, quote

_LOGNORMAL_REACH = 10  # times the last edge. Its tail is long, and a slip of one digit is this.


class BeyondRange(BnetWarning):
    """A class of its own, so that work done in pieces can hold it back and give one total."""


def learned_range(model: Model, variable: int) -> tuple[float, float] | None:
    """Return the range past which a variable that `learn` made is given a warning, if any."""
    node = model.node_of[variable]
    if not (model.training.recipe and node.bins):
        return None
    if node.bins.chosen and len(node.states) > 2 and node.name in model.training.counts:
        low, high = node.bins.bounds[[1, -2]].tolist()  # which are about 3 sds from the mean
        is_lognormal = node.bins.bounds[0] == 0
        return (0, _LOGNORMAL_REACH * high) if is_lognormal else (2 * low - high, 2 * high - low)
    return node.domain.limits if node.domain.outside == "nearest" else None


def count_beyond(model: Model, variable: int, numbers: Array | float) -> int:
    """Return how many of the numbers are outside the learned range. Only finite ones count."""
    if (ends := learned_range(model, variable)) is None:
        return 0
    return int(np.count_nonzero(np.isfinite(numbers) & ((numbers < ends[0]) | (numbers > ends[1]))))


def warn_beyond(model: Model, counts: Mapping[int, int]) -> None:
    """Warn of each variable whose count of such numbers is not 0."""
    for variable, count in counts.items():
        if count and (ends := learned_range(model, variable)):
            is_law = model.node_of[variable].kind.law is not None
            warn_of_range(model.variables[variable], count, *ends, is_law)


def warn_of_range(name: str, count: int, low: float, high: float, as_given: bool = False) -> None:
    numbers, ends = counted(count, "number"), f"{decimal(low)} to {decimal(high)}"
    cause = f"beyond the range that it was learned from, {ends}, taken as the nearest in it"
    if as_given:
        cause = f"beyond the range that its data makes plausible, {ends}, taken as given"
    warnings.warn(f"{quote(name)} has {numbers} {cause}", BeyondRange, stacklevel=2)
