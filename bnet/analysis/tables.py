"""How much a posterior depends on the numbers in the model."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnet.errors import ImpossibleEvidence, QueryError
from bnet.inference.solver import Solver
from bnet.labels import wants_summaries
from bnet.model.bins import common_bins
from bnet.model.evidence import Evidence, resolve
from bnet.model.given import Given
from bnet.model.lookup import find_state, find_variable
from bnet.model.nodes import Model, Node
from bnet.model.tables import Array, Table, derived_table
from bnet.network import Network
from bnet.progress import progress
from bnet.text import unknown


class _Part(NamedTuple):
    """A node's table or, of a noisy-MAX node, its leak or one of its causes."""

    node: Node
    place: int
    table: Table
    labels: list[str]  # of its rows


def sensitivity(
    net: Network,
    target: str,
    state: object,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """The derivative of P(target = state | evidence) by every table entry, the largest first.

    The columns are node, given, state, value and derivative. The rest of an entry's row varies
    in proportion, or evenly if it is all 0. The copies of a repeated node share their entries.
    """
    known = resolve(net.model, evidence, likelihood, do)
    frame = _sensitivity(net, target, state, known, list(_parts(net.model)))
    return frame.drop(columns=["part", "row", "column"])


def _sensitivity(
    net: Network, target: str, state: object, known: Evidence, parts: Sequence[_Part]
) -> pd.DataFrame:
    model, variable = net.model, find_variable(net.model, target)
    if not parts:
        raise QueryError(
            "the network has no table entries to vary: sweep one of its params instead"
        )
    by_table = net.solver.slopes(variable, find_state(model, variable, state), known)
    for node in model.nodes.values():
        by_table |= node.kind.slopes(by_table)

    shapes = np.array([part.table.values.shape for part in parts])
    owners = np.repeat(np.arange(len(parts)), shapes.prod(axis=1))
    within = np.arange(len(owners)) - np.searchsorted(owners, owners)
    rows, columns = np.divmod(within, shapes[owners, 1])
    derivatives = np.concatenate(
        [_in_proportion(p.table.values, by_table.get(p.table)) for p in parts], None
    )
    order = np.argsort(-np.abs(derivatives), kind="stable")

    def spelled(names: Iterable[Sequence[str]], lengths: Array, places: Array) -> Array:
        flat = np.array(list(itertools.chain.from_iterable(names)), dtype=object)
        return np.asarray(flat[(lengths.cumsum() - lengths)[owners] + places])

    data = {
        "node": np.array([part.node.name for part in parts], dtype=object)[owners],
        "given": spelled((part.labels for part in parts), shapes[:, 0], rows),
        "state": spelled((part.node.states for part in parts), shapes[:, 1], columns),
        "value": np.concatenate([part.table.values for part in parts], None),
        "derivative": derivatives,
        "part": owners,
        "row": rows,
        "column": columns,
    }
    return pd.DataFrame({name: values[order] for name, values in data.items()})


def _parts(model: Model) -> Iterator[_Part]:
    for node in model.nodes.values():
        for place, (table, labels) in enumerate(
            zip(node.kind.parts, model.row_labels(node), strict=True)
        ):
            yield _Part(node, place, table, labels)


def _in_proportion(values: Array, slope: Array | None) -> Array:
    """An entry's own slope, less the mean of the others' in its row, weighted by their values."""
    size = values.shape[1]
    if slope is None or size == 1:
        return np.zeros(values.shape)
    terms = np.stack([values, values * slope, slope])
    # Summed from both sides, as a row's total less an entry near 1 would have no digits left.
    others = np.zeros(terms.shape)
    others[..., 1:] = terms[..., :-1].cumsum(axis=2)
    others[..., :-1] += terms[..., :0:-1].cumsum(axis=2)[..., ::-1]
    rest, weighted, plain = others
    return np.asarray(slope - np.divide(weighted, rest, out=plain / (size - 1), where=rest > 0))


def swings(
    net: Network,
    target: str,
    state: object,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    top: int = 10,
    by: float = 0.05,
) -> pd.DataFrame:
    """The top rows of `sensitivity`, one to a table row, with the posterior worked out again.

    `lowered` and `raised` are the posterior with the entry moved `by` so much, within 0 and 1.
    """
    model, parts = net.model, list(_parts(net.model))
    known, variable = resolve(model, evidence, likelihood, do), find_variable(model, target)
    chosen = find_state(model, variable, state)
    frame = _sensitivity(net, target, state, known, parts)
    frame = frame[frame["derivative"].abs() > 1e-12].drop_duplicates(["part", "row"]).head(top)

    def moved(part: int, row: int, column: int, change: float) -> float:
        node = _with_entry(parts[part], row, column, change)
        other = replace(model, nodes={**model.nodes, node.name: node}, document=None)
        try:
            solver = Solver(other, net.solver.budget)
            return float(solver.posterior([variable], replace(known, model=other))[chosen])
        except ImpossibleEvidence:
            return np.nan

    places = frame[["part", "row", "column"]].to_numpy().tolist()
    frame = frame.drop(columns=["part", "row", "column"]).reset_index(drop=True)
    for name, change in (("lowered", -by), ("raised", by)):
        frame[name] = [moved(part, row, column, change) for part, row, column in places]
    frame.attrs = {
        "target": model.variables[variable],
        "state": model.owners[variable].states[chosen],
        "posterior": float(net.solver.posterior([variable], known)[chosen]),
        "by": by,
    }
    return frame


def _with_entry(part: _Part, row: int, column: int, change: float) -> Node:
    values = part.table.values.copy()
    entry, others = min(max(values[row, column] + change, 0), 1), np.delete(values[row], column)
    shares = others / others.sum() if others.any() else np.full(len(others), 1 / len(others))
    values[row] = np.insert(shares * (1 - entry), column, entry)
    tables = part.node.kind.parts
    tables[part.place] = derived_table(values)
    return part.node.with_parts(tables)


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
    """The posterior at each value of a param. It is NaN where the evidence is impossible."""
    if param not in net.model.params:
        raise QueryError(unknown("param", param, net.model.params))
    nets = [net.with_params({param: value}) for value in values]
    node, rows, figures = net.model.owners[find_variable(net.model, target)], [], {}
    # Bins that are chosen move with the prior, and the rows must have the same columns.
    chosen = [each.model.nodes[node.name].bins for each in nets if node.bins and node.bins.chosen]
    bins = common_bins([each for each in chosen if each]) if chosen else None
    with progress("Sweeping", len(nets)) as advance:
        for changed in nets:
            model, value = changed.model, float(changed.params[param])
            if bins:
                own = replace(model.nodes[node.name], bins=bins, states=tuple(bins.names))
                model = replace(model, nodes={**model.nodes, node.name: own})
            solver, variable = Solver(model, net.solver.budget), find_variable(model, target)
            known, states = resolve(model, evidence, likelihood, do), model.owners[variable].states
            try:
                rows.append(dict(zip(states, solver.posterior([variable], known), strict=True)))
                profile = solver.profile_if_any(variable, known) if wants_summaries(node) else None
            except ImpossibleEvidence:
                rows.append(dict.fromkeys(states, np.nan))
                profile = None
            figures[value] = profile and profile.summary
            advance(1)
    frame = pd.DataFrame(rows, pd.Index([float(each.params[param]) for each in nets], name=param))
    frame.attrs = {"summaries": figures} if wants_summaries(node) else {}
    return frame.rename_axis(columns=net.model.variables[find_variable(net.model, target)])
