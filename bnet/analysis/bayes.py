"""Bayes' rule for one variable, written out."""

from __future__ import annotations

import decimal
import math
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from bnet import arguments
from bnet.errors import QueryError
from bnet.model.evidence import resolve
from bnet.model.given import Given
from bnet.model.lookup import find_variable
from bnet.model.tables import Array
from bnet.network import Network
from bnet.text import quote

_WIDE = decimal.Context(prec=15, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_MOST_CASES = 10**12


def bayes_table(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    exact: bool = False,
) -> pd.DataFrame:
    """For each state: its prior, the likelihood of the evidence, their product and the posterior.

    `attrs` has "probability", which is P(evidence), and for two states "bayes_factor", the first
    state's likelihood over the second's. A state whose prior is 0 has no likelihood: NaN. A
    column that would leave the range of floats holds Decimals.
    """
    model, engine = net.model, net.engine
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    posterior = engine.posterior([variable], known, exact)
    prior = engine.posterior([variable], known.only([]), exact)
    if exact:
        total = engine.probability(known, exact=True)
        joint = posterior * total
        given = np.array(
            [j / p if p else math.nan for j, p in zip(joint, prior, strict=True)], object
        )
        factor = given[0] / given[-1] if given[-1] else math.inf
    else:
        logs = engine.log_joint(variable, known)
        with np.errstate(invalid="ignore"):
            ratios = logs - engine.log_joint(variable, known.only([]))
            factor = _exp(ratios[:1] - ratios[-1:]).item()
        total, joint, given = (
            _exp(np.logaddexp.reduce(logs, keepdims=True)).item(),
            _exp(logs),
            _exp(ratios),
        )
    columns = {"prior": prior, "likelihood": given, "joint": joint, "posterior": posterior}
    table = pd.DataFrame(columns, net.labels.index(variable))
    table.attrs = {"probability": total} | ({"bayes_factor": factor} if len(table) == 2 else {})
    if accuracy := engine.accuracy([variable], known):
        table.attrs["accuracy"] = accuracy
    return table


def _exp(logs: Array) -> Array:
    if np.abs(logs[np.isfinite(logs)]).max(initial=0) < 700:
        return np.asarray(np.exp(logs))
    return np.array([_WIDE.exp(decimal.Decimal(log)) for log in logs.tolist()])


def natural_frequencies(table: pd.DataFrame) -> str:
    """A `bayes_table` as counts of cases, which people find easier than probabilities."""
    total = table.attrs["probability"]
    if max(map(float, table["likelihood"].dropna())) > 1 + 1e-9:
        return "Likelihoods above 1 are not shares of cases, so there is nothing to count."
    if total < Fraction(10, _MOST_CASES):
        return "This evidence is too rare to count in cases."
    # The states that gained most come first.
    gains = (
        (table["posterior"] - table["prior"])
        .astype(float)
        .sort_values(ascending=False, kind="stable")
    )
    shares = table["joint"].astype(float)[gains.index[:4]]
    cases = 1000
    while cases < _MOST_CASES and min(float(total) / 10, shares.iloc[0] / 5) * cases < 1:
        cases *= 10
    counts = {state: round(share * cases) for state, share in shares.items()}
    having = round(float(total) * cases) if len(table) > 4 else sum(counts.values())
    (first, most), *others = counts.items()
    parts = [
        f"{most:,} of those are {first}",
        *(f"{count:,} are {state}" for state, count in others),
    ]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"Of {cases:,} such cases, {having:,} have this evidence; {listed}."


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
