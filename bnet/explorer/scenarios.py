"""A model's saved queries, as the page's scenarios."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet.cases.saved import saved_evidence
from bnet.errors import BnetError, QueryError
from bnet.explorer.evidence_json import evidence_to_json
from bnet.inference import Budget, Engine, make_engine
from bnet.model.accuracy import RAREST
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_decision, find_targets
from bnet.model.evidence.values import Given
from bnet.model.model import Model, SavedQuery
from bnet.spec.variants import with_params

_SHOWN_COMBINATIONS = 4  # of the states of a saved query's targets


def scenario(model: Model, budget: Budget, query: SavedQuery) -> dict[str, Any]:
    """Return a saved query, which the page calls a scenario."""
    try:
        own = with_params(model, query.params)
        evidence = resolve(own, _evidence(own, query), query.likelihood, query.do)
        case = {"findings": evidence_to_json(evidence), "params": list(query.params.items())}
        if query.decision is not None:
            return {
                "name": query.name,
                "target": find_decision(own, query.decision).name,
                "case": case,
            }
        targets = find_targets(own, query.targets)
    except BnetError as error:
        return {"name": query.name, "refused": str(error)}
    found = {"name": query.name, "target": own.variables[targets[0]], "case": case}
    if len(targets) > 1:
        found["targets"] = [own.variables[target] for target in targets]
        found["joint"] = _joint(make_engine(own, budget), evidence, targets, query)
    return found


def _joint(
    engine: Engine, evidence: Evidence, targets: Sequence[int], query: SavedQuery
) -> dict[str, Any]:
    """Answer a query on several variables together, which no card does.

    It has the combinations of states that the query expects something of, or else the likeliest.
    """
    nodes = [engine.model.node_of[target] for target in targets]
    try:
        values = engine.posterior(targets, evidence).reshape([len(node.states) for node in nodes])
    except BnetError as error:
        return {"refused": str(error)}
    likeliest = np.argsort(-values, axis=None, kind="stable")[:_SHOWN_COMBINATIONS]
    shown = [
        [node.state_names.find(state, "state") for node, state in zip(nodes, states, strict=True)]
        for states in query.expect
    ] or np.transpose(np.unravel_index(likeliest, values.shape)).tolist()
    names = [engine.model.variables[target] for target in targets]
    labels = [
        " and ".join(
            f"{name} = {n.states[i]}" for name, n, i in zip(names, nodes, own, strict=True)
        )
        for own in shown
    ]
    chances = [float(values[tuple(own)]) for own in shown]
    # The last value, which has no label, is that of all the other combinations.
    rest = max(float(values.sum()) - sum(chances), 0.0)
    least = engine.accuracy(targets, evidence) or RAREST
    return {"states": labels, "values": [*chances, rest], "least": least}


def _evidence(model: Model, query: SavedQuery) -> Given:
    """Return a saved query's evidence, with any rows. The page cannot add or remove copies."""
    if not query.data:
        return query.evidence
    from bnet.cases.time_series import read_rows  # which imports pandas

    frame, others = saved_evidence(model, query)
    rows = read_rows(model, frame, None, as_steps=False)
    if any(model.nodes[name].repeat != rows.longest for name in rows.repeated(model)):
        raise QueryError("its data has another number of rows: open the page with that as --data")
    return rows.evidence(model, others)
