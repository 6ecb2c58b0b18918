"""Bounds on a counterfactual, over all the ways in which a table's rows could be coupled.

A table gives the distribution of a node in each row, and says nothing of how its state in one row
goes with its state in another. A *response function* gives a state for every row. Any distribution
over those that agrees with the table may be the true one, and the answer is linear in it. So for
one table, the sharp bounds are those of a linear program (Balke and Pearl, 1994).

With several tables, each in turn is let to choose its coupling anew for each case of those before
it. That is more freedom than it really has, so the bounds hold, though they may not be sharp.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from bnet.causal.twin import Doubt
from bnet.errors import TooLarge
from bnet.model.ordering import reachable
from bnet.model.tables import every_combination
from bnet.support.arrays import Array

_MOST_UNKNOWNS = 300_000  # in one linear program, which then takes a few seconds
_TOLERANCE = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def greatest(
    payoffs: Array,
    axes: Sequence[str],
    fixed: Mapping[str, int],
    doubts: Sequence[Doubt],
    sizes: Mapping[str, int],
) -> tuple[Array, bool]:
    """Return the most that each of some expectations can be, and whether that can be reached.

    `payoffs` has each case's part in each expectation, if every twin in doubt were sure to take its
    state in that case. Its `axes` are the families of the `doubts`, but for any `fixed` parents,
    and its last axis is for the expectations.
    """
    grids = np.indices(payoffs.shape[:-1], sparse=True)
    states = {**fixed, **dict(zip(axes, grids, strict=True))}
    for place in reversed(range(len(doubts))):
        node, twin, twin_parents, *_ = doubts[place]
        needed = {name for doubt in doubts[: place + 1] for name in family(doubt)}
        payoffs = payoffs.sum(
            tuple(i for i, n in enumerate(axes) if n not in needed), keepdims=True
        )
        own = axes.index(node.name), axes.index(twin)
        shape = [1 if axis in own else size for axis, size in enumerate(payoffs.shape[:-1])]
        rows = np.zeros((2, *shape), int)  # of the table, in each case of the two worlds
        for world, parents in zip(rows, (node.parents, twin_parents), strict=True):
            for parent in parents:
                world[...] = world * sizes[parent] + states[parent]
        table, rows = node.table.values, rows.reshape(2, -1).T
        gains = np.moveaxis(payoffs, own, (-2, -1)).reshape(len(rows), -1, *[len(node.states)] * 2)
        # Each gain is now to be for a unit of the joint probability of the node and its twin.
        chances = table[rows[:, 0], None, :, None]
        gains = np.divide(gains, chances, out=np.zeros(gains.shape), where=chances > 0)
        if place:
            payoffs = _pair_by_pair(table, rows, gains).reshape(*shape, -1)
    found, is_sharp = _all_together(table, rows, gains)
    return found, is_sharp and len(doubts) == 1


def family(doubt: Doubt) -> tuple[str, ...]:
    return (*doubt.node.parents, *doubt.twin_parents, doubt.node.name, doubt.twin)


def _pair_by_pair(table: Array, rows: Array, gains: Array) -> Array:
    """Return the most of each expectation, for each pair of rows with a coupling of its own."""
    found = np.einsum("cmvv,cv->cm", gains, table[rows[:, 0]])  # a row goes with itself in one way
    cases, columns = np.nonzero(gains.any(axis=(2, 3)) & (rows[:, :1] != rows[:, 1:]))
    by_response = gains[cases, columns].reshape(len(cases), table.shape[1] ** 2)
    found[cases, columns] = _maximum(table[rows[cases]], by_response)
    return np.asarray(found)


def _all_together(table: Array, rows: Array, gains: Array) -> tuple[Array, bool]:
    """Return the most of each expectation under one coupling of all the rows, if that is found.

    Couplings of pairs of rows fit together unless the pairs form a cycle. Only rows that are linked
    to a cycle need the response functions, which may be too many.
    """
    is_turned = rows[:, 0] > rows[:, 1]
    pairs, which = np.unique(np.sort(rows), axis=0, return_inverse=True)
    summed = np.zeros((len(pairs), *gains.shape[1:]))
    np.add.at(summed, which, np.where(is_turned[:, None, None, None], gains.swapaxes(2, 3), gains))
    is_random = np.count_nonzero(table, axis=1) > 1
    is_open = (
        is_random[pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1]) & summed.any(axis=(1, 2, 3))
    )
    linked: dict[int, list[int]] = {}
    for one, other in pairs[is_open].tolist():
        linked.setdefault(one, []).append(other)
        linked.setdefault(other, []).append(one)

    size, columns = table.shape[1], gains.shape[1]
    total, is_left, is_sharp = np.zeros(columns), np.ones(len(pairs), bool), True
    while linked:
        group = list(reachable([next(iter(linked))], linked.__getitem__))
        has_cycle = sum([len(linked.pop(row)) for row in group]) >= 2 * len(group)
        if has_cycle and size ** len(group) * columns * len(group) > _MOST_UNKNOWNS:
            is_sharp = False
        elif has_cycle:
            own = is_open & np.isin(pairs[:, 0], group)
            responses = dict(zip(group, every_combination([size] * len(group)), strict=True))
            each = zip(pairs[own].tolist(), summed[own], strict=True)
            by_response = np.sum([gain[:, responses[a], responses[b]] for (a, b), gain in each], 0)
            total += _maximum(np.tile(table[group], (columns, 1, 1)), by_response)
            is_left &= ~own
    return total + _pair_by_pair(table, pairs[is_left], summed[is_left]).sum(axis=0), is_sharp


def _maximum(marginals: Array, gains: Array) -> Array:
    """Return, for each of some problems, the most expected gain of any joint distribution.

    `marginals` is by problem, row and state. `gains` is by problem and response function.
    """
    problems, count, size = marginals.shape
    if not problems:
        return np.zeros(0)
    if count == size == 2:  # the chance of the first state in both rows decides the other three
        p, q = marginals[:, 0, 0], marginals[:, 1, 0]
        not_p, not_q = marginals[:, 0, 1], marginals[:, 1, 1]
        least = (
            np.minimum(p, q),
            np.minimum(not_p, not_q),
            np.minimum(p, not_q),
            np.minimum(not_p, q),
        )
        gap = np.where(
            p + q < 1, p - q, not_q - not_p
        )  # each from the small numbers, for its digits
        excess = np.where(p < q, p - not_q, q - not_p)
        alike = least[0], gap.clip(0), (-gap).clip(0), least[1]
        unlike = excess.clip(0), least[2], least[3], (-excess).clip(0)
        return np.asarray(
            np.maximum(*((np.transpose(ends) * gains).sum(axis=1) for ends in (alike, unlike)))
        )
    if gains.size > _MOST_UNKNOWNS:
        raise TooLarge("the tables can be coupled in too many ways")
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    # The unknowns are shares of the most that each response could have, and each equation is in
    # shares of its own probability. So a rare state is solved for as accurately as a common one.
    responses = np.array(every_combination([size] * count))
    places = np.arange(marginals.size).reshape(marginals.shape)[
        :, np.arange(count)[:, None], responses
    ]
    chances = marginals.ravel()[places]
    most = chances.min(axis=1, keepdims=True)
    shares = np.divide(most, chances, out=np.zeros(chances.shape), where=chances > 0)
    unknowns = np.broadcast_to(np.arange(gains.size).reshape(most.shape), places.shape)
    equations = csr_array(
        (shares.ravel(), (places.ravel(), unknowns.ravel())), (marginals.size, gains.size)
    )
    gains = gains * most[:, 0]
    costs = -gains / abs(gains).max(axis=1, keepdims=True).clip(1e-300)
    found = linprog(
        costs.ravel(), A_eq=equations, b_eq=marginals.ravel() > 0, bounds=(0, 1), options=_TOLERANCE
    )
    if not found.success:
        raise TooLarge("the couplings of the tables could not be searched")
    return np.asarray((gains * found.x.reshape(gains.shape)).sum(axis=1))
