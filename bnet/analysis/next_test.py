"""What to observe next, by mutual information."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from bnet.analysis.candidates import ranking, unobserved
from bnet.errors import QueryError
from bnet.model.accuracy import BITS
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given, pairs_of
from bnet.model.evidence.lookup import find_variable, find_variables
from bnet.network import Names, Network
from bnet.support import arguments
from bnet.support.text import quote


def next_test(
    net: Network,
    target: str,
    evidence: Given = None,
    candidates: Names | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    likelihood: Given = None,
    do: Given = None,
) -> pd.Series[float]:
    """The bits that observing each variable is expected to give about the target, descending.

    With `costs`, the bits per unit of cost, and by default only for the variables that have one.
    """
    model = net.model
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    costs = {
        name: arguments.finite(f"in costs, that of {quote(name)}", cost)
        for name, cost in pairs_of(costs, "costs")
    }
    prices = {v: cost for name, cost in costs.items() for v in find_variables(model, name)}
    named = list(costs) if candidates is None and costs else candidates
    bits = {v: 0.0 for v in unobserved(known, named) if v != variable}
    for other in bits if costs else ():
        if prices.get(other, 0) <= 0:
            raise QueryError(
                f"{quote(model.variables[other])} needs a cost, which is a number above 0"
            )
    found = net.engine.mutual_information(variable, list(bits), known)
    bits = {other: found[other] / float(prices.get(other, 1)) for other in bits}
    error = (
        BITS
        * (net.engine.accuracy([variable, *bits], known) or 0)
        / min(prices.values(), default=1)
    )
    return ranking(known, bits, "bits per cost" if costs else "bits", error)
