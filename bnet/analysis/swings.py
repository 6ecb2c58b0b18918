"""How far a posterior moves when each entry that matters is moved."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from bnet.analysis.sensitivity import RELATIVE, Part, by_entry, parts_of, ranked, sum_of_others
from bnet.errors import ImpossibleEvidence
from bnet.inference import make_engine
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.model.node import Node
from bnet.model.tables import derived_table
from bnet.network import Network
from bnet.support import arguments


def swings(
    net: Network,
    target: str,
    state: object,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    top: int = 10,
    relative: float = RELATIVE,
    by: float | None = None,
) -> pd.DataFrame:
    """The entries of most elasticity, one to a table row, with the posterior worked out again.

    `lowered` and `raised` are the posterior with the entry moved by this `relative` share. With
    `by`, it is moved by that amount instead, within 0 and 1, and the ranking is by derivative.
    """
    model, parts = net.model, list(parts_of(net.model))
    known, variable = resolve(model, evidence, likelihood, do), find_variable(model, target)
    chosen, top = find_state(model, variable, state), arguments.whole("top", top, 1)
    kind, given = ("relative", relative) if by is None else ("by", by)
    amount = arguments.finite(kind, given, 0)
    frame = by_entry(net, target, state, known, parts)
    frame, measure = (ranked(frame), "elasticity") if by is None else (frame, "derivative")
    frame = frame[frame[measure].abs() > 0].drop_duplicates(["part", "row"]).head(top)

    def moved(part: int, row: int, column: int, change: float) -> float:
        values = parts[part].table.values[row]
        scale = min(values[column], sum_of_others(values)[column]) if by is None else 1
        node = _with_entry(parts[part], row, column, change * scale)
        other = replace(model, nodes={**model.nodes, node.name: node}).with_source(document=None)
        try:
            engine = make_engine(other, net.engine.budget)
            return float(engine.posterior([variable], replace(known, model=other))[chosen])
        except ImpossibleEvidence:
            return np.nan

    places = frame[["part", "row", "column"]].to_numpy().tolist()
    frame = frame.drop(columns=["part", "row", "column"]).reset_index(drop=True)
    for name, change in (("lowered", -amount), ("raised", amount)):
        frame[name] = [moved(part, row, column, change) for part, row, column in places]
    frame.attrs = {
        "target": model.variables[variable],
        "state": model.owners[variable].states[chosen],
        "posterior": float(net.engine.posterior([variable], known)[chosen]),
        kind: amount,
    }
    return frame


def _with_entry(part: Part, row: int, column: int, change: float) -> Node:
    values = part.table.values.copy()
    entry, others = min(max(values[row, column] + change, 0), 1), np.delete(values[row], column)
    shares = others / others.sum() if others.any() else np.full(len(others), 1 / len(others))
    values[row] = np.insert(shares * min(max(others.sum() - change, 0), 1), column, entry)
    tables = part.node.kind.parts
    tables[part.place] = derived_table(values)
    return part.node.with_parts(tables)
