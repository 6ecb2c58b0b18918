"""How a posterior varies with one of the model's params."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bnet.analysis.aligned import with_common_bins
from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given, reusable
from bnet.model.evidence.lookup import find_variable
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
    """The posterior at each value of a param or, of a decision, each option's expected utility.

    It is NaN where the evidence is impossible.
    """
    if str(param) not in net.model.params:
        raise QueryError(unknown("param", param, net.model.params))
    if not is_several(values):
        raise QueryError(f"values must be a list of numbers, and is {quote(values)}")
    given = reusable(evidence, likelihood, do)
    nets = [net.with_params({param: value}) for value in values]
    node, rows, figures = net.model.owners[find_variable(net.model, target)], [], {}
    engines, errors = with_common_bins(nets, node.name), [0.0]
    is_decision = node.name in net.model.decisions
    with progress("Sweeping", len(nets)) as advance:
        for engine in engines:
            model, value = engine.model, float(engine.model.params[param])
            variable = find_variable(model, target)
            known, states = resolve(model, **given), model.owners[variable].states
            try:
                if is_decision:
                    found, error = solver_of(engine).expected_utility(node.name, known)
                    errors.append(0.0 if error is None else float(error.max()))
                else:
                    found = engine.posterior([variable], known)
                rows.append(dict(zip(states, found, strict=True)))
                profile = engine.profile_if_any(variable, known) if wants_summaries(node) else None
            except ImpossibleEvidence:
                rows.append(dict.fromkeys(states, np.nan))
                profile = None
            figures[value] = profile and profile.summary
            advance(1)
    frame = pd.DataFrame(rows, pd.Index([float(each.params[param]) for each in nets], name=param))
    frame.attrs = {"summaries": figures} if wants_summaries(node) else {}
    if is_decision:
        frame.attrs = {"measure": "expected utility", "error": max(errors)}
    return frame.rename_axis(columns=net.model.variables[find_variable(net.model, target)])
