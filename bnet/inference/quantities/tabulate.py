"""A law as a table over the bins, for `table` and for other tools, which have no quantities.

A row is the probability of each bin or state, given that the parents are in their bins. So within
a bin, a parent's values count by their prior.
"""

from __future__ import annotations

import math
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from bnet import limits
from bnet.errors import ModelError, Problem, TooLarge
from bnet.inference.budget import Budget
from bnet.inference.numbers import normalised
from bnet.inference.quantities.discrete import Discrete, log_total
from bnet.inference.quantities.layout import Layout
from bnet.inference.quantities.refine import Reading, as_distributions, refine
from bnet.model.arithmetic import quietly, snapped
from bnet.model.bins import Bins
from bnet.model.evidence import Evidence
from bnet.model.kinds.table import Tabular
from bnet.model.nodes import Model, Node
from bnet.model.tables import Array, Table, derived_table
from bnet.text import quote

_RAREST = math.log(1e-9)  # a row with less prior than this takes its parents as even in their bins


def tabulated(model: Model, budget: Budget, lenient: bool) -> Model:
    nodes = dict(model.nodes)
    for node in () if lenient else model.nodes.values():
        if node.limits:
            cause = "tables cannot hold a value with 'outside: drop', which bears on its parents"
            raise ModelError(Problem(cause, node.line, node.name, model.file))
    for node in model.nodes.values():
        with suppress(TooLarge, ModelError) if lenient else nullcontext():
            if node.kind.law or node.fault:
                nodes[node.name] = replace(node, kind=Tabular(table_of(model, node, budget)))
    return replace(model, nodes=nodes, document=None)


@quietly
def table_of(model: Model, node: Node, budget: Budget) -> Table:
    law = node.kind.law
    if node.fault:
        raise ModelError(node.fault._replace(file=model.file))
    if not law:
        return node.table
    sizes = [len(model.nodes[name].states) for name in model.inputs(node)]
    if math.prod(sizes) * len(node.states) > limits.TABLE_ENTRIES:
        raise TooLarge(
            f"the table of {quote(node.name)} over its parents' bins would pass the limit of "
            f"{limits.TABLE_ENTRIES:,} entries"
        )
    rows, rare = np.empty(0), np.ones(1, dtype=bool)
    if any(model.nodes[name].bins and model.nodes[name].kind.law for name in node.parents):
        rows, rare = _rows(model, node, budget)
    if rare.any():
        parents = {name: _even(model.nodes[name]) for name in node.parents}
        even, _ = _rows(Model({**parents, node.name: node}, file=model.file), node, budget, rare)
        # Where the law has no value, the parents cannot be, and any row will do.
        even = np.nan_to_num(even, nan=1 / len(node.states))
        rows = np.where(rare[:, None], even, rows) if rows.size else even
    shape = [size if index in law.inputs else 1 for index, size in enumerate(sizes)]
    rows = np.broadcast_to(rows.reshape(*shape, -1), (*sizes, len(node.states)))
    return derived_table(rows.reshape(-1, len(node.states)))


def _even(node: Node) -> Node:
    """A root with these states, all equally likely. A bin with no end is cut off."""
    bins = node.bins
    if bins:
        edges = list(bins.edges)
        finite = [edge for edge in edges if math.isfinite(edge)] or [bins.whole / 2]
        width = (finite[-1] - finite[0]) / max(len(finite) - 1, 1) or 1
        width = math.ceil(width) if bins.whole else width
        edges[0], edges[-1] = max(edges[0], finite[0] - width), min(edges[-1], finite[-1] + width)
        bins = Bins(edges, bins.whole)
    table = derived_table(np.full((1, len(node.states)), 1 / len(node.states)))
    return Node(node.name, node.states, (), Tabular(table), node.repeat, bins=bins)


def _rows(
    model: Model, node: Node, budget: Budget, wanted: Array | None = None
) -> tuple[Array, Array]:
    """A row for each combination of the parents that the law reads, and which of them are rare."""
    assert node.kind.law
    own = model.copies[node.name][0]
    parents = [model.parents[own][index] for index in sorted(node.kind.law.inputs)]
    layout = Layout(Evidence(model), [*parents, own], tied=[*parents, own])
    slots = [*map(layout.state, parents), layout.report(own)]
    if node.bins:
        layout.slots.all[slots[-1]].marks.append(node.bins.bounds)

    def read(discrete: Discrete) -> Reading[tuple[Array, Array]]:
        logs = discrete.joint(slots)[0]
        logs = logs.reshape(-1, logs.shape[-1])
        rows, totals = normalised(logs), log_total(logs)
        if node.bins:
            rows = discrete.cells[slots[-1]].rebin(rows, snapped(node.bins.bounds))
        rare = ~(totals - log_total(totals[None]) > _RAREST)
        checked = ~rare if wanted is None else wanted
        allowed = np.where(checked[:, None], budget.accuracy, np.inf) + np.zeros(rows.shape)
        return Reading((rows, rare), rows, allowed)

    (rows, rare), values, _, _ = refine(layout, budget, read, everywhere=True)
    return as_distributions(values, rows), rare
