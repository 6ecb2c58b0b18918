"""The variables that could be observed next, and their ranking."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import find_variables
from bnet.network import VariableNames


def unobserved(known: Evidence, candidates: VariableNames | None) -> list[int]:
    """Return the candidates that are neither observed nor set. By default, all but decisions."""
    model, known = known.model, known.expanded()
    chance = range(len(model.variables) - len(model.decisions))
    named = chance if candidates is None else find_variables(model, candidates)
    return [v for v in named if v not in known.observed and v not in known.forced]


def rank_variables(
    known: Evidence, values: Mapping[int, float], name: str, error: float | None
) -> pd.Series[float]:
    """Return a value for each variable, the largest first. Those that tie keep their order."""
    # Twelve digits are compared, so that rounding does not break a tie.
    order = sorted(values, key=lambda variable: -float(f"{values[variable]:.11e}"))
    index = pd.Index([known.model.variables[variable] for variable in order], name="variable")
    result = pd.Series(sorted(values.values(), reverse=True), index, dtype=float, name=name)
    result.attrs = {"error": error} if error else {}
    return result
