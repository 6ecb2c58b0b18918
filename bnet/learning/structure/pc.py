"""pgmpy's PC algorithm, with a test of independence that allows for blanks and weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bnet.formats.foreign.objects import pgmpy
from bnet.inference import BLANK
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.direction import acyclic
from bnet.support.progress import progress

_LEVEL = 0.01  # of each test


def links(sample: Dataset, rules: Constraints) -> set[Edge]:
    count = len(sample.sizes)
    with progress("Testing independence", None) as advance, pgmpy("causal_discovery") as discovery:

        def independent(one: int, other: int, given: Sequence[int], **_: float) -> bool:
            advance(1)
            if not rules.required.isdisjoint([(one, other), (other, one)]):
                return False
            return p_value(sample, one, other, given) > _LEVEL

        search = discovery.PC("stable", independent, return_type="pdag", show_progress=False)
        # It reads the data through the test alone. Numbers for names keep its sets in one order.
        graph = search.fit(pd.DataFrame(np.zeros((2, count), int))).causal_graph_
    directed, either = (
        sorted((int(a), int(b)) for a, b in edges)
        for edges in (graph.directed_edges, graph.undirected_edges)
    )
    return acyclic([*directed, *either], directed, rules)


def p_value(sample: Dataset, one: int, other: int, given: Sequence[int]) -> float:
    """Pearson's chi-squared test, on the rows that have all these columns.

    A state that does not occur in a stratum gives it no degree of freedom.
    """
    from scipy.special import chdtrc

    states, weights = sample.states[[one, other, *given]], sample.weights
    if states.min() == BLANK:
        seen = (states != BLANK).all(axis=0)
        states, weights = states[:, seen], weights[seen]
    strata = np.zeros(len(weights), np.int64)
    for variable, codes in zip(given, states[2:], strict=True):
        strata = pd.factorize(strata * sample.sizes[variable] + codes)[0]
    # Only the cells that occur are held, as the whole table may be far larger than the data.
    rows, columns = (
        pd.factorize(strata * sample.sizes[v] + codes)[0]
        for v, codes in zip((one, other), states, strict=False)
    )
    cells = pd.factorize(rows * sample.sizes[other] + states[1])[0]
    in_cell, in_row, in_column, in_stratum = (
        np.bincount(each, weights)[each] for each in (cells, rows, columns, strata)
    )
    statistic = weights @ (in_cell * in_stratum / (in_row * in_column) - 1)
    down, across = (np.bincount(strata, weights / each).round() - 1 for each in (in_row, in_column))
    return float(chdtrc(down @ across, max(statistic, 0))) if down @ across else 1.0
