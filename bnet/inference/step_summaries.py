"""A numeric node's summary at each step, in a network that is not followed step by step."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bnet.inference.decisions.engine import DiagramEngine
from bnet.inference.engine import NetworkEngine
from bnet.inference.summaries import histogram, known_shape
from bnet.inference.temporal.filtering import by_queries
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array


def summaries_by_step(
    engine: NetworkEngine | DiagramEngine,
    targets: Sequence[int],
    evidence: Evidence,
    filtered: bool,
) -> Array:
    """Return the figures of each step's `Summary`. A quantity takes a query for each of them."""
    node = evidence.model.node_of[targets[0]]
    if node.name not in evidence.model.quantities:
        each = zip(targets, engine.track(targets, evidence, filtered), strict=True)
        shapes = (
            known_shape(node, v, evidence) or histogram(node, v, evidence, p) for v, p in each
        )
        return np.array([shape.summary() for shape in shapes])

    def figures(asked: Sequence[int], known: Evidence) -> Array:
        point = known_shape(node, asked[0], known)
        return np.array(point.summary() if point else engine.summarize(asked[0], known).summary)

    last = engine.summarize(targets[-1], evidence).summary  # which finds any evidence impossible
    if filtered:
        return by_queries(figures, targets, evidence)
    return np.array([last if v == targets[-1] else figures([v], evidence) for v in targets])
