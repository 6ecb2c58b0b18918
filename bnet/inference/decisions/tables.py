"""Solving a diagram that involves no quantity, exactly."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from bnet.inference.decisions.induction import GAIN, LOSS, Induction, PayoffNetwork, PayoffPart
from bnet.inference.decisions.relevance import Stage
from bnet.inference.decisions.strategy import DecisionRule, Strategy
from bnet.inference.tables.elimination import Elimination
from bnet.inference.tables.information import gain
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model
from bnet.model.tables import as_fractions
from bnet.support.arrays import Array

_SIGNS = np.array([1, -1])  # of a gain and a loss


def signed_part(payoff: int, parents: Sequence[int], values: Array) -> PayoffPart:
    """Return the part of a payoff that has these values, by case of its parents."""
    return PayoffPart(payoff, parents, np.maximum(values.reshape(-1, 1) * _SIGNS, 0))


class ByTables:
    """Solves diagrams on the model's tables. `ByCells` has the same methods, for quantities.

    Where a method returns an error, it is None here, since the answers are exact.
    """

    method = "tables"

    def __init__(self, model: Model, tables: Elimination, exact: bool) -> None:
        parts = []
        for payoff, utility in enumerate(model.utilities):
            if utility.values is not None:
                values = as_fractions(utility.values) if exact else utility.values.astype(float)
                parents = [model.copies[name][0] for name in utility.sources]
                parts.append(signed_part(payoff, parents, values))
        self._model, self._network = model, PayoffNetwork(tables, parts, exact)

    def _known(self, evidence: Evidence) -> Evidence:
        """Return the evidence as the network of payoffs takes it."""
        return evidence.for_tables()

    def _induction(
        self, stages: Sequence[Stage], payoffs: Collection[int], evidence: Evidence
    ) -> Induction:
        names = [self._model.variables[stage.decision] for stage in stages]
        return Induction(self._network, self._known(evidence), stages, payoffs, names)

    def strategy(self, stages: Sequence[Stage], evidence: Evidence) -> Strategy:
        model = self._model
        found = self._induction(stages, range(len(model.utilities)), evidence)
        rules = {}
        for place, (decision, parents, _) in enumerate(stages):
            choices, arising = found.outlooks[place].choices, partial(found.arising, place)
            rules[model.variables[decision]] = DecisionRule(parents, choices, arising)
        payoffs = np.zeros(len(model.utilities), found.moments.dtype)
        np.add.at(payoffs, self._network.payoffs, found.moments[:, GAIN] - found.moments[:, LOSS])
        return Strategy(model, evidence.forced, rules, payoffs, method=self.method)

    def by_option(
        self, stages: Sequence[Stage], payoffs: Collection[int], evidence: Evidence
    ) -> tuple[Array, Array | None]:
        """Return the expected utility of each option of the first decision, which knows nothing."""
        moments = self._induction(stages, payoffs, evidence).by_option.sum(axis=0)
        return moments[GAIN] - moments[LOSS], None

    def total(
        self, stages: Sequence[Stage], payoffs: Collection[int], evidence: Evidence
    ) -> tuple[float, float, float | None]:
        """Return the greatest expected utility, the sum of its gains and losses, and its error."""
        gains, losses = self._induction(stages, payoffs, evidence).moments.sum(axis=0).tolist()
        return gains - losses, gains + losses, None

    def value_of_information(
        self, stage: Stage, candidates: Sequence[int], evidence: Evidence
    ) -> tuple[list[float], float | None]:
        decision, _, payoffs = stage
        known = evidence.for_tables()
        each = self._network.utilities_by_state(decision, payoffs, candidates, known)
        return list(map(gain, each)), None
