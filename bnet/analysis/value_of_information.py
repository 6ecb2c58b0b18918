"""What observing a variable is worth to a decision."""

from __future__ import annotations

import pandas as pd

from bnet.analysis.candidates import ranking, unobserved
from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_decision
from bnet.network import Names, Network


def value_of_information(
    net: Network,
    decision: str,
    evidence: Given = None,
    candidates: Names | None = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.Series[float]:
    """The expected utility to be gained by observing each variable before deciding, descending."""
    found, known = find_decision(net.model, decision), resolve(net.model, evidence, likelihood, do)
    solver, variables = solver_of(net.engine), unobserved(known, candidates)
    if candidates is None:
        variables = solver.observable(found.name, variables, known)
    worth, error = solver.value_of_information(found.name, variables, known)
    return ranking(known, {v: worth[v] for v in variables}, "value of information", error)
