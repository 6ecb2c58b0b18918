"""What each finding does to a posterior."""

from __future__ import annotations

import numpy as np
import pandas as pd

from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.network import Network


def impact(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    state: object = None,
) -> pd.DataFrame:
    """A row for each finding, the most influential first.

    influence: how far the posterior moves when it is left out (total variation, 0 to 1).
    alone, without: the probability of `state` given it alone, and given all the others.
    beforehand, given_others: its own probability or, for a number on a continuous law, its
    density. One that the others make rarer conflicts.

    `state` is the most probable one by default. `attrs` has "state", "prior" and "posterior".
    """
    model = net.model
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    posterior = net.engine.posterior([variable], known)
    chosen = int(posterior.argmax()) if state is None else find_state(model, variable, state)
    known = known.expanded()
    found = net.engine.impact(variable, known)
    columns = {
        "finding": list(map(known.describe, known.findings)),
        "influence": np.abs(found.without - posterior).sum(axis=1) / 2,
        "alone": found.alone[:, chosen],
        "without": found.without[:, chosen],
        "beforehand": found.beforehand,
        "given_others": found.given_others,
    }
    index = pd.Index([model.variables[finding] for finding in known.findings], name="variable")
    # Rounded, so that findings with the same influence stay in the order given.
    frame = pd.DataFrame(columns, index).iloc[
        np.argsort(-np.round(columns["influence"], 12), kind="stable")
    ]
    frame.attrs = {
        "target": model.variables[variable],
        "state": model.owners[variable].states[chosen],
        "prior": float(found.prior[chosen]),
        "posterior": float(posterior[chosen]),
    }
    return frame
