"""Soft interventions, which set a node at random and not to one state.

No method of inference needs to know of them. The node becomes a root with the distribution that is
given, and the question is asked of that model.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bnet.errors import QueryError
from bnet.model.evidence.lookup import find_node, find_state
from bnet.model.evidence.values import Given, pairs_of, read_number
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model, SoftIntervention
from bnet.model.node import Node
from bnet.model.tables import Table, derived_table, row_fault
from bnet.support.text import quote


def softened(model: Model, do: Given) -> tuple[Model, dict[Any, Any]]:
    """Return the model under the soft interventions in `do`, and the rest of `do`."""
    pairs, tables, rest = list(pairs_of(do, "do")), {}, {}
    for name, value in pairs:
        # On a repeated node, a mapping is counts.
        if hasattr(value, "items") and not isinstance(found := find_node(model, name), Node):
            if sum(found in model.names.candidates(other) for other, _ in pairs) > 1:
                raise QueryError(f"the do gives {quote(name)} twice")
            tables[model.variables[found]] = _distribution(model, found, value)
        else:
            rest[name] = value
    return with_soft(model, tables), rest


def with_soft(model: Model, tables: Mapping[str, Table]) -> Model:
    """Return the model in which these nodes are roots with these tables."""
    if not tables:
        return model
    if earlier := model.soft:
        model, tables = earlier.before, {**earlier.tables, **tables}
    nodes = dict(model.nodes)
    for name, table in tables.items():
        nodes[name] = replace(nodes[name], parents=(), kind=Tabular(table), doubts=())
    counts = {name: own for name, own in model.training.counts.items() if name not in tables}
    changed = replace(model, nodes=nodes, soft=SoftIntervention(model, tables))
    return changed.with_training(counts=counts, from_data=model.training.from_data - tables.keys())


def _distribution(model: Model, variable: int, given: Any) -> Table:
    """Read the probability of each state. As in a table, one that is left out takes the rest."""
    node, name = model.node_of[variable], quote(model.variables[variable])
    if node.repeat or not node.kind.has_prior:
        raise QueryError(f"do sets {name} to one state: it is repeated, given, or a decision")
    if node.bins and (node.has_numbers or not set(given.keys()) <= set(node.states)):
        raise QueryError(f"do sets {name} to one number: to draw it at random, edit its law")
    row, what = {}, f"the probability that do gives a state of {name}"
    for state, value in given.items():
        if (position := find_state(model, variable, state)) in row:
            raise QueryError(f"do gives the state {quote(state)} of {name} twice")
        row[position] = read_number(model, value, what)
    remainder = max(1 - sum(row.values()), 0) if len(row) == len(node.states) - 1 else 0
    entries = [row.get(state, remainder) for state in range(len(node.states))]
    if fault := row_fault(entries, node.states):
        raise QueryError(f"the distribution that do gives {name} {fault}")
    return derived_table(np.array([entries], object))
