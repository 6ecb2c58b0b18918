"""Bayes' rule for one variable, written out."""

from __future__ import annotations

import decimal
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_variable
from bnet.network import Network
from bnet.support.arrays import Array
from bnet.support.text import quote

_ROUNDING = 1e-9  # by which two ways to an exact answer may differ
_WIDE = decimal.Context(prec=15, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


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
    column that would leave the range of floats holds Decimals. With a number on a continuous law,
    the likelihoods, products and P(evidence) are densities, and "density" is True.
    """
    model, engine = net.model, net.engine
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    posterior = engine.posterior([variable], known, exact)
    prior = engine.posterior([variable], known.only([]), exact)
    _check_policies(engine, variable, known, posterior)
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
    if engine.is_density(known):
        table.attrs["density"] = True
    if accuracy := engine.accuracy([variable], known):
        table.attrs["accuracy"] = accuracy
    return table


def _check_policies(engine: Engine, variable: int, known: Evidence, posterior: Array) -> None:
    """Bayes' rule links a prior and a posterior only if the same policies lie behind both."""
    before, _ = engine.following([variable], known.only([]))
    if before is engine:
        return
    by_rule = before.posterior([variable], replace(known, model=before.model))
    allowed = 2 * (engine.accuracy([variable], known) or _ROUNDING)
    if np.abs(by_rule - posterior.astype(float)).max() > allowed:
        raise QueryError(
            "the evidence changes the best policies, on which "
            f"{quote(engine.model.variables[variable])} depends, so Bayes' rule does not lead from "
            "its prior to its posterior: name the choices in the evidence, or query it with and "
            "without the evidence"
        )


def _exp(logs: Array) -> Array:
    if np.abs(logs[np.isfinite(logs)]).max(initial=0) < 700:
        return np.asarray(np.exp(logs))
    return np.array([_WIDE.exp(decimal.Decimal(log)) for log in logs.tolist()])
