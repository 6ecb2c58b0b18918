"""How a posterior varies with each entry of each table."""

from __future__ import annotations

from collections.abc import Container

import numpy as np

from bnet.inference.tables.elimination import Elimination
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import Table, without_noise
from bnet.support.arrays import Array


def gradient_by_table(
    tables: Elimination,
    target: int,
    state: int,
    evidence: Evidence,
    wanted: Container[Table] | None = None,
) -> dict[Table, Array]:
    """The derivative of P(target = state | evidence) by each entry of each table that matters.

    Each entry is taken to move alone. The tables are those of the graph, helpers and all. The
    copies of a repeated node share a table, and their derivatives add up.
    """
    graph, findings = tables.graph, tables.findings(evidence)
    posterior = tables.posterior([target], evidence)
    if target in findings.states or graph.states[target] == 1:
        return {}
    variables = [
        variable
        for variable in tables.ancestors([target], findings)
        if graph.states[variable] > 1 and (wanted is None or graph.tables[variable] in wanted)
    ]
    gradient = tables.gradient([target], variables, evidence)
    # By the quotient rule. The others are summed, as 1 minus a near certainty has no digits left.
    pull = np.full(len(posterior), -posterior[state])
    pull[state] = np.delete(posterior, state).sum()
    found: dict[Table, Array] = {}
    for variable, slope in zip(variables, gradient, strict=True):
        table, axes = graph.tables[variable], graph.axes(variable)
        if target in axes:
            along = pull.reshape([-1 if axis == target else 1 for axis in axes])
            own = (slope.reshape(tables.sizes(axes)) * along).reshape(table.values.shape)
        else:
            own = without_noise(slope @ pull, slope @ np.abs(pull))
        found[table] = found.get(table, 0) + own
    return found
