"""The covariance of quantities: its mean within the cases, plus that of the cases' means."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.gaussian.blocks import Blocks
from bnet.inference.gaussian.conditioned import Conditioned
from bnet.model.linear import is_in_logs
from bnet.model.tables import flat_index
from bnet.support.arrays import Array


@quietly
def covariance(found: Conditioned, variables: Sequence[int], budget: Budget) -> Array:
    """Return the covariance matrix of some different quantities, which were asked."""
    blocks, groups = found.blocks, dict[tuple[int, ...], list[int]]()
    for position, variable in enumerate(variables):
        groups.setdefault(blocks.block_of[variable].free, []).append(position)
    result, deviations = np.zeros((len(variables), len(variables))), {}
    for free, positions in groups.items():
        means, within = _by_case(found, [variables[position] for position in positions], budget)
        weights = found.case_weights(free)[0]
        deviations[free] = means - weights @ means
        result[np.ix_(positions, positions)] = np.tensordot(weights, within, 1)
    for first, second in combinations_with_replacement(groups, 2):
        if first and second:
            both = tuple(sorted({*first, *second}))
            weights = found.case_weights(both)[0]
            one, other = (
                deviations[free][cases_among(blocks, free, both)] for free in (first, second)
            )
            between = one.T @ (weights[:, None] * other)
            result[np.ix_(groups[first], groups[second])] += between
            if first != second:
                result[np.ix_(groups[second], groups[first])] += between.T
    return result


def _by_case(found: Conditioned, variables: list[int], budget: Budget) -> tuple[Array, Array]:
    """Return the means and the covariance matrix in each case, of quantities of one system."""
    (equations, _), count = found.prepared.columns[variables[0]], len(variables)
    if (memory := 32 * equations.cases * count**2) > budget.memory:
        raise budget.refusal(memory / 32, memory, "Ask for fewer quantities at a time")
    places = np.array([equations.places[variable] for variable in variables])
    pairs = np.indices((count, count)).reshape(2, -1).T
    moments = equations.solve(found.known, places, budget, pairs=pairs).moments
    means, within = moments.means[0], moments.covariances[0].reshape(-1, count, count)
    # For normals x and y, cov(exp(x), y) is cov(x, y) times the mean of exp(x).
    in_logs = np.array([is_in_logs(found.blocks.model.node_of[each]) for each in variables])
    means = np.where(in_logs, np.exp(means + moments.sds[0] ** 2 / 2), means)
    factors = np.where(in_logs, means, 1)
    within = np.where(np.outer(in_logs, in_logs), np.expm1(within), within)
    return means, within * factors[:, :, None] * factors[:, None]


def cases_among(blocks: Blocks, some: Sequence[int], more: Sequence[int]) -> Array:
    """Return the case of some discrete variables, in each case of more of them."""
    states, count = blocks.states_by_case(more), math.prod(blocks.sizes(more))
    return flat_index(zip(map(states.__getitem__, some), blocks.sizes(some), strict=True), count)
