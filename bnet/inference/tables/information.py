"""What observing a variable would give: mutual information, or a gain in expected utility."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bnet.inference.tables.elimination import Elimination, split
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array

_ROUNDING = 1e-15  # a few units in the last place of a float


def mutual_information(joint: Array) -> float:
    """Return the mutual information, in bits, between the two axes of a joint distribution."""
    rows, columns = np.nonzero(joint)
    seen = joint[rows, columns]
    ratios = np.log2(seen / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns])
    return _cleaned(seen @ ratios, 1)


def gain(utilities: Array) -> float:
    """Return the value of observing a variable before a decision.

    `utilities` has a row for each state of the variable and a column for each option, and holds
    the probability of that state times the option's expected utility in it.
    """
    # Information is worth something only in the states where it changes the choice.
    gains = utilities - utilities[:, [utilities.sum(axis=0).argmax()]]
    return _cleaned(gains.max(axis=1).sum(), np.abs(utilities).max())


def _cleaned(value: float, scale: float) -> float:
    """Return 0 in place of a value that is only the rounding error of numbers of this size."""
    return float(value) if value > _ROUNDING * scale else 0.0


def _joints(
    tables: Elimination, variables: Sequence[int], targets: Sequence[int], evidence: Evidence
) -> Iterator[tuple[int, Array]]:
    """P(variable, targets | evidence) for each: a row per state, and a column per joint state."""
    variables = list(dict.fromkeys(variables))
    values = tables.marginals(variables, evidence, joint=targets)
    values = values.reshape(-1, math.prod(tables.sizes(targets)))
    return zip(variables, split(values, tables.sizes(variables)), strict=True)


def mutual_information_each(
    tables: Elimination, target: int, candidates: Sequence[int], evidence: Evidence
) -> dict[int, float]:
    """Return the mutual information of each candidate with the target, from one elimination."""
    found = _joints(tables, candidates, [target], evidence)
    return {variable: mutual_information(joint) for variable, joint in found}
