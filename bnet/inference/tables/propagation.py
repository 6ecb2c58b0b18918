"""Loopy belief propagation (Pearl, 1988), which guides sampling and never gives an answer itself.

Its messages from a variable's children say how well each state explains the findings below it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

import numpy as np

from bnet.inference.tables.factor_graph import FactorGraph
from bnet.support.arrays import Array

_SWEEPS = 4  # down and up the graph. A rough guide is enough, since the weights correct for it.
_FLOOR = 1e-300  # keeps the logarithms finite, so that one message can be taken out of a sum


def likelihoods_below(
    graph: FactorGraph, order: Sequence[int], findings: Mapping[int, Array], forced: Collection[int]
) -> dict[int, Array]:
    """Return how well each variable's states explain the findings on and below it, up to 1."""
    parents = {v: () if v in forced else graph.parents[v] for v in order}
    below = {v: _logs(findings.get(v, np.ones(graph.states[v]))) for v in order}
    sent = {(v, parent): np.zeros(graph.states[parent]) for v in order for parent in parents[v]}
    above: dict[int, Array] = {}  # Pearl's pi, as `below` is his lambda. All are logarithms.

    def incoming(v: int) -> list[Array]:
        weights = [_weights(above[p] + below[p] - sent[v, p]) for p in parents[v]]
        return [each / each.sum() for each in weights]

    for _ in range(_SWEEPS):
        for v in order:
            rows = _outer(incoming(v))
            above[v] = (
                np.zeros_like(below[v]) if v in forced else _logs(rows @ graph.tables[v].values)
            )
        for v in (v for v in reversed(order) if parents[v]):
            by_row, given = graph.tables[v].values @ _weights(below[v]), incoming(v)
            for place, parent in enumerate(parents[v]):
                before, after = _outer(given[:place]), _outer(given[place + 1 :])
                message = _logs(
                    before @ (by_row.reshape(-1, len(after)) @ after).reshape(len(before), -1)
                )
                below[parent] = below[parent] + message - sent[v, parent]
                sent[v, parent] = message
    return {v: _weights(logs).clip(_FLOOR) for v, logs in below.items()}


def _outer(vectors: Sequence[Array]) -> Array:
    return reduce(lambda so_far, each: np.outer(so_far, each).ravel(), vectors, np.ones(1))


def _logs(weights: Array) -> Array:
    return np.asarray(np.log(weights.clip(_FLOOR)))


def _weights(logs: Array) -> Array:
    return np.asarray(np.exp(logs - logs.max()))
