"""What observing a variable would be worth: in bits about a target, or in a decision's utility."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bnet.inference.tables.elimination import Elimination, split
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array


def mutual_information(joint: Array) -> float:
    rows, columns = np.nonzero(joint)
    seen = joint[rows, columns]
    ratios = np.log2(seen / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns])
    return _cleaned(seen @ ratios, 1)


def gain(utilities: Array) -> float:
    """From the utility that each state of a variable adds to each option's expected utility."""
    # Information is worth something only in the states where it changes the choice.
    gains = utilities - utilities[:, [utilities.sum(axis=0).argmax()]]
    return _cleaned(gains.max(axis=1).sum(), np.abs(utilities).max())


def _cleaned(value: float, scale: float) -> float:
    """What is only rounding counts as nothing."""
    return float(value) if value > 1e-15 * scale else 0.0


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
    found = _joints(tables, candidates, [target], evidence)
    return {variable: mutual_information(joint) for variable, joint in found}
