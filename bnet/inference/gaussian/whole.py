"""The commonest question, at full speed: one quantity's posterior in a network of nothing else.

Such a network is one system whatever is observed, and the core drops the equations that do not
matter. So nothing need be set up for each question, which would take far longer than its answer.
"""

from __future__ import annotations

from collections.abc import Collection
from statistics import NormalDist

import numpy as np

from bnet.inference.budget import Budget
from bnet.inference.gaussian.blocks import Blocks, NotGaussian, Pattern
from bnet.inference.gaussian.equations import Equations
from bnet.inference.gaussian.laws import Laws
from bnet.inference.gaussian.normals import GRID, log_masses
from bnet.inference.gaussian.system import OneVariable
from bnet.model.domains.cells import Cells
from bnet.model.domains.histogram import Histogram, Summarized, Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.distribution import Distribution
from bnet.support.arrays import Array

_MASSES = np.exp(log_masses(np.array([GRID[:-1], GRID[1:]])))


class WholeNetwork:
    """A network in which every node is a plain normal, whose bins take any number."""

    def __init__(self, blocks: Blocks, budget: Budget) -> None:
        equations = Equations(blocks, blocks.all)
        self._places = equations.places
        self._solve = OneVariable(equations.system, equations.firsts, budget)
        edges = [node.bins.bounds for node in blocks.model.node_of if node.bins]
        self._bins = [np.array([own[:-1], own[1:]]) for own in edges]

    @staticmethod
    def of(laws: Laws, budget: Budget) -> WholeNetwork | None:
        model = laws.model
        for node in model.nodes.values():
            is_normal = isinstance(node.kind, Distribution) and node.kind.families == ("normal",)
            if not is_normal or node.repeat or node.domain.limits != (-np.inf, np.inf):
                return None
        try:
            blocks = Blocks(laws, range(len(model.nodes)), Pattern.of(Evidence(model)))
        except NotGaussian:
            return None
        return WholeNetwork(blocks, budget)

    @staticmethod
    def accepts(variables: Collection[int], evidence: Evidence) -> bool:
        """Whether a question is about one unobserved quantity, and its findings are numbers."""
        if len(variables) != 1 or evidence.weights or evidence.intervals or evidence.forced:
            return False
        observed = evidence.observed
        return len(observed) == len(evidence.numbers) and observed.keys().isdisjoint(variables)

    def _normal(self, evidence: Evidence, target: int) -> tuple[float, float]:
        places = self._places
        return self._solve({places[v]: x for v, x in evidence.numbers.items()}, places[target])

    def posterior(self, evidence: Evidence, target: int) -> Array:
        mean, sd = self._normal(evidence, target)
        return np.exp(log_masses((self._bins[target] - mean) / sd))

    def summarize(self, evidence: Evidence, target: int, level: float) -> Summarized:
        mean, sd = self._normal(evidence, target)
        edges, reach = mean + sd * GRID, -sd * NormalDist().inv_cdf((1 - level) / 2)
        shape = Histogram(Cells.between(edges), _MASSES)
        return Summarized(shape, Summary(mean, sd, mean - reach, mean, mean + reach))
