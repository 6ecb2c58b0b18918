"""What observing a variable is worth to a decision."""

from __future__ import annotations

import pandas as pd

from bnet import methods
from bnet.analysis.candidates import rank_variables, unobserved
from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.lookup import find_decision
from bnet.model.evidence.values import Given
from bnet.network import Network, VariableNames


def value_of_information(
    net: Network,
    decision: str,
    evidence: Given = None,
    candidates: VariableNames | None = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.Series[float]:
    """Rank the variables by the expected utility to be gained by observing each before deciding.

    Each is seen beside all that the decision already knows. Its value is 0 unless one of its states
    would change a choice, then or later.

    Parameters
    ----------
    net : Network
        A network with decisions.
    decision : str
        The name of the decision.
    evidence : mapping, optional
        What is known now, in any form that `Network.query` takes. Naming an option of a decision
        makes that choice.
    candidates : str or list of str, optional
        The variables to rank. By default, all that could be observed before the decision. Any that
        are already observed or set are left out.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.

    Returns
    -------
    pandas.Series
        The gain from each variable, the greatest first. If a candidate is a quantity, or
        ``attrs["method"]`` is "cells", then ``attrs["error"]`` is what the gains are accurate to.

    Raises
    ------
    QueryError
        If an argument is not valid, the evidence already makes this decision, or a candidate cannot
        be observed before it.
    ImpossibleEvidence
        If the evidence has probability 0.
    TooLarge
        If the answer cannot be found within the network's limits.

    See Also
    --------
    bnet.charts.ranking : Draws the result.

    Examples
    --------
    >>> import bnet
    >>> bnet.analysis.value_of_information(bnet.example("oil"), "Test").round(1).to_dict()
    {'Oil': 32.5}
    """
    found, known = find_decision(net.model, decision), resolve(net.model, evidence, likelihood, do)
    solver, variables = solver_of(net.engine), unobserved(known, candidates)
    if candidates is None:
        variables = solver.observable(found.name, variables, known)
    gains, error, used = solver.value_of_information(found.name, variables, known)
    result = rank_variables(known, {v: gains[v] for v in variables}, "value of information", error)
    return methods.record(result, methods.of_several(used))
