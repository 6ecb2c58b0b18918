"""What observing a variable would be worth: in bits about a target, or in a decision's utility."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bnet.inference.engine import Engine
from bnet.inference.joints import pairs
from bnet.model.evidence import Evidence
from bnet.model.lookup import find_variables
from bnet.model.nodes import Decision
from bnet.model.tables import Array


def mutual_information(joint: Array) -> float:
    rows, columns = np.nonzero(joint)
    seen = joint[rows, columns]
    ratios = np.log2(seen / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns])
    return _cleaned(seen @ ratios, 1)


def gain(utilities: Array) -> float:
    """From the utility that each state of a variable adds to each option's expected utility."""
    # Information is worth something only in the states where it changes the choice.
    gains = utilities - utilities[:, [utilities.sum(axis=0).argmax()]]
    return _cleaned(gains.max(axis=1).sum(), np.abs(utilities).max())


def _cleaned(value: float, scale: float) -> float:
    """What is only rounding counts as nothing."""
    return float(value) if value > 1e-15 * scale else 0.0


def bits(
    engine: Engine, target: int, candidates: Sequence[int], evidence: Evidence
) -> dict[int, float]:
    free = engine.free([target], engine.inputs(evidence))
    return {v: mutual_information(joint) for v, joint in pairs(engine, candidates, free, evidence)}


def expected_utility(engine: Engine, decision: Decision, evidence: Evidence, exact: bool) -> Array:
    assert decision.utility is not None
    utility = decision.utility if exact else decision.utility.astype(float)
    parents = find_variables(evidence.model, decision.parents)
    return np.asarray(utility @ engine.posterior(parents, evidence, exact))


def worth(
    engine: Engine, decision: Decision, candidates: Sequence[int], evidence: Evidence
) -> dict[int, float]:
    assert decision.utility is not None
    inputs, sizes = engine.inputs(evidence), engine.graph.states
    parents = find_variables(evidence.model, decision.parents)
    varied = [parent for parent in parents if sizes[parent] > 1]
    utility = decision.utility.astype(float).reshape(-1, *(sizes[p] for p in varied))
    open_cases = (slice(None), *(inputs.states.get(parent, slice(None)) for parent in varied))
    utility = utility[open_cases].reshape(len(decision.options), -1)
    utility = utility - utility[expected_utility(engine, decision, evidence, False).argmax()]
    found = pairs(engine, candidates, engine.free(parents, inputs), evidence)
    return {variable: gain(joint @ utility.T) for variable, joint in found}
