"""The most probable explanation: eliminate with max for sum, then trace the choices back."""

from __future__ import annotations

from collections.abc import Container, Sequence

from bnet.errors import TooLarge
from bnet.inference.tables.elimination import Elimination, log_scale
from bnet.model.evidence.findings import Evidence
from bnet.support.text import listing


def most_probable(
    tables: Elimination, variables: Sequence[int], evidence: Evidence
) -> tuple[list[int], float]:
    """Return the variables' likeliest states together, and the log of their posterior.

    Every other variable is summed out first, the helpers of noisy-MAX nodes among them.
    """
    graph, findings = tables.graph, tables.findings(evidence)
    known = findings.states
    # Once a gate's helper has all its parents chosen, it has only one possible state. Maximising
    # over it then gives the same as summing it out, and allows a much cheaper order.
    best, settled = list(variables), {*variables, *known}
    needed = set(tables.ancestors(variables, findings)) if graph.certain else set()
    for helper in graph.certain:
        if helper in needed and settled.issuperset(graph.parents[helper]):
            settled.add(helper)
            best.append(helper)
    try:
        chosen, log = tables.explain(best, evidence)
    except TooLarge:
        _check_path(tables, variables, settled, evidence)
        raise
    total = tables.log_probability(evidence) - log_scale(evidence)
    return [known.get(v, max(chosen[v], 0)) for v in variables], min(log - total, 0.0)


def _check_path(
    tables: Elimination, variables: Sequence[int], settled: Container[int], evidence: Evidence
) -> None:
    """Explain a refusal on a chain: summing out what its steps share joins them in one table."""
    model, count = evidence.model, len(evidence.model.variables)
    if any(model.node_of[variable].name in model.chained for variable in variables):
        needed = tables.ancestors(variables, tables.findings(evidence))
        summed = {model.node_of[v].name: None for v in needed if v < count and v not in settled}
        if summed:
            raise TooLarge(
                f"with {listing(summed)} summed out, the work of the most likely path grows "
                "exponentially with its steps: explain that too (over=, or --over), or observe it"
            ) from None
