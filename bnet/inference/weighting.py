"""Likelihood weighting (Fung and Chang, 1990; Shachter and Peot, 1990): an estimate, not an answer.

Cases are drawn from the tables with the findings held fixed, and each is weighted by how probable
its findings were.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.inference.engine import Engine
from bnet.inference.numbers import LOGS
from bnet.inference.sample import Generator, forward, table_rows
from bnet.model.accuracy import check_inside
from bnet.model.evidence import Evidence
from bnet.model.tables import Array
from bnet.progress import progress

TRUSTED = 100  # the least effective sample size
_CELLS = 2**25  # states held at a time
_DRAW = 20  # the multiplications that could be done while one state is drawn


class Estimate(NamedTuple):
    probabilities: Array
    standard_errors: Array
    effective_samples: float


class Draws(NamedTuple):
    variables: int  # that are drawn for each case
    # The target's state, and the log of each weight. A value outside the target's range is its
    # end bin plus the number of bins.
    draw: Callable[[int], tuple[Array, Array]]


def from_tables(engine: Engine, target: int, evidence: Evidence, rng: Generator) -> Draws:
    graph, (states, weights, forced, *_) = engine.graph, engine.inputs(evidence)
    needed = set(graph.ancestors([target, *states, *weights], forced))
    order = [variable for variable in graph.parents_first if variable in needed]

    def draw(rows: int) -> tuple[Array, Array]:
        fixed = {variable: np.broadcast_to(state, rows) for variable, state in states.items()}
        codes, logs = forward(graph, fixed, rows, rng, order), np.zeros(rows)
        for variable, state in states.items():
            if variable in forced:
                logs += 0 if forced[variable] == state else -np.inf
            else:
                column = LOGS.convert(graph.tables[variable].values[:, state])
                logs += column[table_rows(graph, variable, codes, rows)]
        for variable, weight in weights.items():
            logs += LOGS.convert(weight)[codes[variable]]
        return codes[target], logs

    return Draws(len(order), draw)


def estimate(draws: Draws, target: int, evidence: Evidence, count: int, budget: Budget) -> Estimate:
    if (work := _DRAW * count * draws.variables) > budget.work:
        raise budget.refusal(work, _CELLS, "Draw fewer samples")
    node = evidence.model.owners[target]
    # The sums of the weights and of their squares for each state, over e to the `scale`.
    sums, scale = np.zeros((2, 2 * len(node.states))), -np.inf
    stride = min(max(_CELLS // draws.variables, 256), 65_536)
    with progress("Sampling", count) as advance:
        for start in range(0, count, stride):
            states, logs = draws.draw(rows := min(stride, count - start))
            if logs.max() > -np.inf:
                shrink, scale = np.exp(scale - max(scale, logs.max())), max(scale, logs.max())
                for power, row in enumerate(sums, 1):
                    row *= shrink**power
                    row += np.bincount(states, np.exp(power * (logs - scale)), len(row))
            advance(rows)
    inside, outside = np.split(sums, 2, axis=1)
    sums = inside + outside
    total, squares = sums.sum(axis=1)
    effective = total**2 / squares if total else 0.0
    if effective < TRUSTED:
        raise TooLarge(
            f"the effective sample size is {effective:.3g} of {count:,}, too small to trust "
            f"(the least is {TRUSTED}): draw more samples. If that does not raise it, the evidence "
            "is too rare, or impossible."
        )
    check_inside(node, outside[0].sum() / total, budget.accuracy)
    shares = sums[0] / total
    errors = (
        np.sqrt(sums[1] * (1 - shares) ** 2 + np.maximum(squares - sums[1], 0) * shares**2) / total
    )
    # A state that was never drawn is not thereby known to be impossible.
    known = target in evidence.spelled().observed or target in evidence.forced
    least = 0 if known or len(shares) == 1 else 1 / effective
    return Estimate(shares, np.maximum(errors, least), float(effective))
