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
    # The quotient rule weighs the derivative of each state's joint probability by -p, and that of
    # the state itself by 1 - p. The other states are summed for 1 - p, to keep its digits.
    weights = np.full(len(posterior), -posterior[state])
    weights[state] = np.delete(posterior, state).sum()
    found: dict[Table, Array] = {}
    for variable, derivative in zip(variables, gradient, strict=True):
        table, axes = graph.tables[variable], graph.axes(variable)
        if target in axes:
            along = weights.reshape([-1 if axis == target else 1 for axis in axes])
            own = (derivative.reshape(tables.sizes(axes)) * along).reshape(table.values.shape)
        else:
            own = without_noise(derivative @ weights, derivative @ np.abs(weights))
        found[table] = found.get(table, 0) + own
    return found
