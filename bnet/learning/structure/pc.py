"""pgmpy's PC algorithm, with tests of independence that allow for blanks and weights."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bnet.formats.foreign.objects import pgmpy
from bnet.inference import BLANK
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.direction import acyclic
from bnet.support.progress import progress

_SIGNIFICANCE = 0.01  # of each test. A higher level keeps more weak links, and more false ones.


def links(dataset: Dataset, constraints: Constraints) -> set[Edge]:
    """Return the links that no test of independence removes, each with a direction."""
    count = len(dataset.sizes)
    with progress("Testing independence", None) as advance, pgmpy("causal_discovery") as discovery:

        def independent(one: int, other: int, given: Sequence[int], **_: float) -> bool:
            advance(1)
            if not constraints.required.isdisjoint([(one, other), (other, one)]):
                return False
            is_gaussian = one in dataset.numbers or other in dataset.numbers
            test = regression_p_value if is_gaussian else p_value
            return test(dataset, one, other, given) > _SIGNIFICANCE

        search = discovery.PC("stable", independent, return_type="pdag", show_progress=False)
        # It reads the data through the test alone. Numbers for names keep its sets in one order.
        graph = search.fit(pd.DataFrame(np.zeros((2, count), int))).causal_graph_
    directed, undirected = (
        sorted((int(a), int(b)) for a, b in edges)
        for edges in (graph.directed_edges, graph.undirected_edges)
    )
    return acyclic([*directed, *undirected], directed, constraints)


def p_value(dataset: Dataset, one: int, other: int, given: Sequence[int]) -> float:
    """Test whether two variables are independent given others, by Pearson's chi-squared test.

    It uses the rows that show them all. A stratum is one combination of the given states, and a
    state that does not occur in it adds no degree of freedom.
    """
    from scipy.special import chdtrc

    states, weights = dataset.states[[one, other, *given]], dataset.weights
    if states.min() == BLANK:
        seen = (states != BLANK).all(axis=0)
        states, weights = states[:, seen], weights[seen]
    strata = np.zeros(len(weights), np.int64)
    for variable, codes in zip(given, states[2:], strict=True):
        strata = pd.factorize(strata * dataset.sizes[variable] + codes)[0]
    # Number each case's row, column and cell in its stratum's contingency table. Only those that
    # occur are held, as the whole table may be far larger than the data.
    rows, columns = (
        pd.factorize(strata * dataset.sizes[v] + codes)[0]
        for v, codes in zip((one, other), states, strict=False)
    )
    cells = pd.factorize(rows * dataset.sizes[other] + states[1])[0]
    in_cell, in_row, in_column, in_stratum = (
        np.bincount(each, weights)[each] for each in (cells, rows, columns, strata)
    )
    statistic = weights @ (in_cell * in_stratum / (in_row * in_column) - 1)
    # In each stratum, the number of rows that occur, and of columns, less one.
    down, across = (np.bincount(strata, weights / each).round() - 1 for each in (in_row, in_column))
    return float(chdtrc(down @ across, max(statistic, 0))) if down @ across else 1.0


def regression_p_value(dataset: Dataset, one: int, other: int, given: Sequence[int]) -> float:
    """Test the same where either is Gaussian, by the likelihood ratio of its two regressions."""
    from scipy.special import chdtrc

    child, parent = (one, other) if one in dataset.numbers else (other, one)
    family = dataset.among([parent, child, *given])
    gain = family.gains("likelihood", range(2, len(family.sizes)))[0, 1]
    cases, terms = math.prod(family.sizes[2:]), 2 + family.is_gaussian[2:].sum()
    added = cases if parent in dataset.numbers else cases * terms * (family.sizes[0] - 1)
    return float(chdtrc(added, 2 * gain)) if gain > 0 else 1.0
