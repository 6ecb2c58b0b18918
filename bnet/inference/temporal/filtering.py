"""Filtering in a network that cannot be followed step by step."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array
from bnet.support.progress import progress


def by_queries(
    posterior: Callable[[Sequence[int], Evidence], Array],
    targets: Sequence[int],
    evidence: Evidence,
) -> Array:
    """Filter with a query for each step, in a time that grows with the square of their number."""
    times = {v: _step_of(evidence, v, len(targets)) for v in evidence.findings}
    rows = []
    with progress("Filtering", len(targets)) as advance:
        # The last step is the hardest, so any refusal comes at once.
        for step, target in reversed(list(enumerate(targets))):
            known = evidence.only([v for v, time in times.items() if time <= step])
            rows.append(posterior([target], known))
            advance(1)
    return np.array(rows[::-1])


def _step_of(evidence: Evidence, variable: int, steps: int) -> int:
    """Return a variable's step, from 0. One that is outside the chain is known from the start."""
    node = evidence.model.node_of[variable]
    return variable - evidence.model.copies[node.name][0] if node.repeat == steps else 0
