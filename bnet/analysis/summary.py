"""The mean, spread and interval of a numeric variable."""

from __future__ import annotations

from typing import Any

import pandas as pd

from bnet.errors import QueryError
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_variable
from bnet.network import Network
from bnet.support import arguments
from bnet.support.text import quote


def summary(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    level: float = 0.95,
) -> pd.Series[Any]:
    """A numeric node's mean, sd, median, and the ends of its central credible interval."""
    variable = find_variable(net.model, target)
    bins = net.model.owners[variable].bins
    if bins is None:
        raise QueryError(f"{quote(target)} has states and no 'range', so it has no mean")
    if not 0 < (level := arguments.real("level", level)) < 1:
        raise QueryError(f"the level must lie between 0 and 1, such as 0.95, and is {level}")
    known = resolve(net.model, evidence, likelihood, do)
    figures = net.engine.profile(variable, known, level).summary
    return pd.Series(figures._asdict(), name=net.model.variables[variable])
