"""What to observe next, and what to do."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bnet import arguments
from bnet.errors import QueryError
from bnet.model.accuracy import BITS
from bnet.model.evidence import Evidence, resolve
from bnet.model.given import Given, pairs_of
from bnet.model.lookup import find_decision, find_variable, find_variables
from bnet.network import Names, Network
from bnet.text import quote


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
    bits = {v: 0.0 for v in _unobserved(known, named) if v != variable}
    for other in bits if costs else ():
        if prices.get(other, 0) <= 0:
            raise QueryError(
                f"{quote(model.variables[other])} needs a cost, which is a number above 0"
            )
    found = net.engine.bits(variable, list(bits), known)
    bits = {other: found[other] / float(prices.get(other, 1)) for other in bits}
    error = (
        BITS
        * (net.engine.accuracy([variable, *bits], known) or 0)
        / min(prices.values(), default=1)
    )
    return _ranked(known, bits, "bits per cost" if costs else "bits", error)


def decide(
    net: Network,
    decision: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    exact: bool = False,
) -> pd.Series[Any]:
    """The expected utility of each option, descending."""
    found, known = find_decision(net.model, decision), resolve(net.model, evidence, likelihood, do)
    values, errors = net.engine.expected_utility(found, known, exact)
    utilities = pd.Series(values, pd.Index(found.options, name=found.name), name="expected utility")
    if errors is not None:
        utilities.attrs["error"] = float(errors.max())
    return utilities.sort_values(ascending=False, kind="stable")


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
    variables = _unobserved(known, candidates)
    worth, error = net.engine.worth(found, variables, known)
    return _ranked(known, {v: worth[v] for v in variables}, "value of information", error)


def _unobserved(known: Evidence, candidates: Names | None) -> list[int]:
    model, known = known.model, known.spelled()
    named = range(len(model.variables)) if candidates is None else find_variables(model, candidates)
    return [v for v in named if v not in known.observed and v not in known.forced]


def _ranked(
    known: Evidence, values: Mapping[int, float], name: str, error: float | None
) -> pd.Series[float]:
    """Descending, with variables that tie in the order declared."""
    order = sorted(values, key=lambda variable: -float(f"{values[variable]:.11e}"))
    index = pd.Index([known.model.variables[variable] for variable in order], name="variable")
    result = pd.Series(sorted(values.values(), reverse=True), index, dtype=float, name=name)
    result.attrs = {"error": error} if error else {}
    return result
