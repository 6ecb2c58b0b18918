"""The mean, spread and interval of a numeric variable."""

from __future__ import annotations

from typing import Any

import pandas as pd

from bnet import methods
from bnet.errors import QueryError
from bnet.inference import Backend
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import check_numeric, find_variable
from bnet.model.evidence.values import Given
from bnet.network import Network
from bnet.support import arguments


def summary(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    level: float = 0.95,
) -> pd.Series[Any]:
    """Return the mean, standard deviation, median and credible interval of a numeric variable.

    Parameters
    ----------
    net : Network
        The network to ask.
    target : str
        A numeric variable.
    evidence : mapping, optional
        What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.
    level : float, default 0.95
        The probability of the credible interval, between 0 and 1.

    Returns
    -------
    pandas.Series
        The "mean", "sd", "lower", "median" and "upper". The interval from "lower" to "upper" is the
        central one, with equal probability on each side of it.

    Raises
    ------
    QueryError
        If an argument is not valid, the target is not numeric, or it has a table with an unbounded
        bin, and so no mean.
    ImpossibleEvidence
        If the evidence has probability 0.
    TooLarge
        If the answer cannot be found within the network's limits.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("coin")
    >>> figures = bnet.analysis.summary(net, "Bias", {"Flip": {"heads": 7, "tails": 3}})
    >>> figures.round(2).to_dict()
    {'mean': 0.67, 'sd': 0.13, 'lower': 0.39, 'median': 0.68, 'upper': 0.89}
    """
    variable = find_variable(net.model, target)
    check_numeric(net.model, variable)
    level = arguments.real("level", level)
    if not 0 < level < 1:
        raise QueryError(f"the level must lie between 0 and 1, such as 0.95, and is {level}")
    known = resolve(net.model, evidence, likelihood, do)
    figures = net.engine.summarize(variable, known, level).summary
    result = net.labels.summary(variable, figures)
    method = methods.of_question(net.engine, [variable], known, Backend.summarize)
    return methods.record(result, method)
