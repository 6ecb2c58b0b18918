"""What to observe next, and what to do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.inference.joints import pairs
from bnet.model.evidence import Evidence, Given, resolve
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
    model, engine = net.model, net.engine
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    prices = {v: cost for name, cost in (costs or {}).items() for v in find_variables(model, name)}
    named = list(costs) if candidates is None and costs else candidates
    bits = {v: 0.0 for v in _unobserved(known, named) if v != variable}
    for other in bits if costs else ():
        price = prices.get(other)
        if not isinstance(price, int | float | np.number) or not 0 < price < math.inf:
            raise QueryError(
                f"{quote(model.variables[other])} needs a cost, which is a number above 0"
            )
    for other, joint in pairs(
        engine, list(bits), engine.free([variable], engine.inputs(known)), known
    ):
        rows, columns = np.nonzero(joint)
        seen = joint[rows, columns]
        ratios = np.log2(seen / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns])
        bits[other] = _cleaned(seen @ ratios, 1) / float(prices.get(other, 1))
    return _ranked(known, bits, "bits per cost" if costs else "bits")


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
    values = net.engine.expected_utility(found, known, exact)
    utilities = pd.Series(values, pd.Index(found.options, name=found.name), name="expected utility")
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
    model, engine = net.model, net.engine
    found, known = find_decision(model, decision), resolve(model, evidence, likelihood, do)
    inputs, parents = engine.inputs(known), find_variables(model, found.parents)
    varied = [parent for parent in parents if engine.graph.states[parent] > 1]
    utility = found.utility.astype(float).reshape(-1, *(engine.graph.states[p] for p in varied))
    open_cases = (slice(None), *(inputs.states.get(parent, slice(None)) for parent in varied))
    utility = utility[open_cases].reshape(len(found.options), -1)
    best = engine.expected_utility(found, known).argmax()
    worth = dict.fromkeys(_unobserved(known, candidates), 0.0)
    for variable, joint in pairs(engine, list(worth), engine.free(parents, inputs), known):
        # Information is worth something only in the states where it changes the choice.
        gains = joint @ (utility - utility[best]).T
        worth[variable] = _cleaned(gains.max(axis=1).sum(), np.abs(gains).max())
    return _ranked(known, worth, "value of information")


def _unobserved(known: Evidence, candidates: Names | None) -> list[int]:
    model = known.model
    named = range(len(model.variables)) if candidates is None else find_variables(model, candidates)
    return [v for v in named if v not in known.observed and v not in known.forced]


def _cleaned(value: float, scale: float) -> float:
    """What is only rounding counts as nothing."""
    return float(value) if value > 1e-15 * scale else 0.0


def _ranked(known: Evidence, values: Mapping[int, float], name: str) -> pd.Series[float]:
    """Descending, with variables that tie in the order declared."""
    order = sorted(values, key=lambda variable: -float(f"{values[variable]:.11e}"))
    index = pd.Index([known.model.variables[variable] for variable in order], name="variable")
    return pd.Series(sorted(values.values(), reverse=True), index, dtype=float, name=name)
