"""How a posterior varies with one of the model's params."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bnet import methods
from bnet.analysis.aligned import with_common_bins
from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference import solver_of, summarize_if_possible
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import find_variable
from bnet.model.evidence.values import Given, reusable
from bnet.model.labels import wants_summaries
from bnet.network import Network
from bnet.support.arguments import is_several
from bnet.support.progress import progress
from bnet.support.text import quote, unknown


def sweep(
    net: Network,
    target: str,
    param: str,
    values: Iterable[object],
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """Return a posterior, or a decision's expected utilities, at each value of a param.

    The network is built again for each value, so everything that depends on the param follows.

    Parameters
    ----------
    net : Network
        The network to ask.
    target : str
        The variable or decision to ask about.
    param : str
        The name of one of the model's params.
    values : iterable
        The values to give it, as numbers or as text such as ``"60%"``.
    evidence : mapping, optional
        What is observed, such as ``{"xray": "yes"}``, in any form that `Network.query` takes.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.

    Returns
    -------
    pandas.DataFrame
        A row for each value, and a column for each state or option. A row is NaN if the evidence is
        impossible at that value. ``attrs["method"]`` is "tables" only if no row involves a
        quantity. For a decision, ``attrs["error"]`` is the largest error. For a numeric target with
        many bins, ``attrs["summaries"]`` has each row's mean, sd and interval.

    Raises
    ------
    QueryError
        If a name, a state or another argument is not valid.
    ModelError
        If the model is not valid at one of the values.
    TooLarge
        If the answer cannot be found within the network's limits.

    See Also
    --------
    bnet.charts.lines : Draws the result.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("cab")
    >>> seen = {"Witness_1": "blue"}
    >>> bnet.analysis.sweep(net, "Culprit", "reliability", [0.5, 0.6, 0.9], seen).round(3)
    Culprit        red   blue
    reliability
    0.5          0.750  0.250
    0.6          0.667  0.333
    0.9          0.250  0.750
    """
    if str(param) not in net.model.params:
        raise QueryError(unknown("param", param, net.model.params))
    if not is_several(values):
        raise QueryError(f"values must be a list of numbers, and is {quote(values)}")
    given = reusable(evidence, likelihood, do)
    nets = [net.with_params({param: value}) for value in values]
    asked = find_variable(net.model, target)
    node = net.model.node_of[asked]
    is_decision, summarise = node.name in net.model.decisions, wants_summaries(node)
    rows, summaries, errors, used = [], {}, [0.0], []
    with progress("Sweeping", len(nets)) as advance:
        for engine in with_common_bins(nets, node.name):
            model = engine.model
            variable = find_variable(model, target)  # its number may change with a repeat
            known, states = resolve(model, **given), model.node_of[variable].states
            try:
                if is_decision:
                    found, error, method = solver_of(engine).expected_utility(node.name, known)
                    errors.append(0.0 if error is None else float(error.max()))
                    used.append(method)
                else:
                    used.append(methods.of_question(engine, [variable], known))
                    found = engine.posterior([variable], known)
                rows.append(dict(zip(states, found, strict=True)))
                profile = summarize_if_possible(engine, variable, known) if summarise else None
            except ImpossibleEvidence:
                rows.append(dict.fromkeys(states, np.nan))
                profile = None
            summaries[float(model.params[param])] = profile.summary if profile else None
            advance(1)
    index = pd.Index([float(each.params[param]) for each in nets], name=param)
    frame = pd.DataFrame(rows, index).rename_axis(columns=net.model.variables[asked])
    if is_decision:
        frame.attrs = {"measure": "expected utility", "error": max(errors)}
    elif summarise:
        frame.attrs = {"summaries": summaries}
    return methods.record(frame, methods.of_several(used))
