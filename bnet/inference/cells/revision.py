"""Findings added one at a time, or left out one at a time, where there are quantities."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.cells.cases import Scenario, scenarios
from bnet.inference.cells.findings import tallied
from bnet.inference.impact import Impact
from bnet.model.domains.shape import Summary
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array


def trace(
    target: int, base: Evidence, stages: Sequence[Evidence], budget: Budget, summarise: bool
) -> tuple[Array, list[Summary | None]]:
    """The posterior before the first stage and after each, which is NaN once it is impossible."""
    uses = Counter(v for stage in (base, *stages) for v in stage.findings)
    apart = {target, *(variable for variable, count in uses.items() if count > 1)}
    given = [tallied(base, apart)]
    for stage in stages:
        (before, counts), (rest, more) = given[-1], tallied(stage, apart)
        given.append((before.merged(rest) if rest.findings else before, counts + more))
    posteriors, _, summaries = scenarios(target, given, budget, summarise, total=False)
    return posteriors, summaries


@quietly
def impact(target: int, evidence: Evidence, budget: Budget) -> Impact:
    (rest, counts), nothing = tallied(evidence, [target]), evidence.only([])
    given: list[Scenario] = [(nothing, Counter()), (rest, counts)]
    places: dict[object, int] = {}  # findings that are alike are worked out once
    rows = []
    for finding in evidence.findings:
        alone, own = tallied(evidence.only([finding]), [target])
        if (key := next(iter(own), finding)) not in places:
            places[key] = len(given)
            others = rest if own else rest.only([v for v in rest.findings if v != finding])
            given += [(nothing if own else alone, own), (others, counts - own)]
        rows.append(places[key])
    posteriors, totals, _ = scenarios(target, given, budget, summarise=False, total=True)
    logs, chosen = np.log(posteriors) + totals[:, None], np.array(rows, dtype=int)
    return Impact.of(logs[0], logs[1], logs[chosen], logs[chosen + 1])
