"""What to do, by expected utility."""

from __future__ import annotations

from typing import Any

import pandas as pd

from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_decision
from bnet.network import Network


def decide(
    net: Network,
    decision: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    exact: bool = False,
) -> pd.Series[Any]:
    """The expected utility of each option, were it chosen now, descending.

    It counts the payoffs that the decision can affect, with the other decisions made at their best.
    """
    found, known = find_decision(net.model, decision), resolve(net.model, evidence, likelihood, do)
    values, errors = solver_of(net.engine).expected_utility(found.name, known, exact)
    utilities = pd.Series(values, pd.Index(found.states, name=found.name), name="expected utility")
    if errors is not None:
        utilities.attrs["error"] = float(errors.max())
    return utilities.sort_values(ascending=False, kind="stable")
