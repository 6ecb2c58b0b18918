"""A law as a table over the bins, for `table` and for other tools, which have no quantities.

A row is the probability of each bin or state, given that the parents are in their bins. So within
a bin, a parent's values count by their prior.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from bnet.errors import ModelError, TooLarge
from bnet.expressions.arrays import quietly, snapped
from bnet.inference.budget import Budget
from bnet.inference.cells.beliefs import Wanted, beliefs
from bnet.inference.cells.discrete import Discrete, log_total
from bnet.inference.cells.information import payoff_slots
from bnet.inference.cells.layout import Layout, ancestors, truncated
from bnet.inference.cells.refine import Reading, as_distributions, refine
from bnet.inference.checks import check_question
from bnet.inference.logarithms import normalised
from bnet.model.decisions import Utility
from bnet.model.domains.bins import Bins
from bnet.model.draws import of_numbers, within
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.source import Source
from bnet.model.tables import Table, derived_table
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.progress import progress
from bnet.support.text import quote

_POINTS = 2**12  # in each row, at a time
_LEAST = 50  # points in a share of a row as small as the accuracy
_QUICK = 5e9  # work, for a table that is not asked for itself
_POINT_WORK = 100  # multiplications that take as long as one of them
_RAREST = math.log(1e-9)  # a row with less prior than this takes its parents as even in their bins


def tabulated(model: Model, budget: Budget, lenient: bool) -> Model:
    nodes = dict(model.nodes)
    if lenient:
        budget = budget._replace(work=min(budget.work, _QUICK))
    for node in () if lenient else model.nodes.values():
        if node.limits:
            cause = "tables cannot hold a value with 'outside: drop', which bears on its parents"
            raise model.mistake(node, cause)
    for node in model.nodes.values():
        with suppress(TooLarge, ModelError) if lenient else nullcontext():
            check_question(model.copies[node.name][:1], Evidence(model))
            if node.kind.law:
                nodes[node.name] = replace(node, kind=Tabular(table_of(model, node, budget)))
    return replace(model, nodes=nodes).with_source(document=None)


@quietly
def payoff_table(model: Model, utility: Utility, budget: Budget) -> Utility:
    """With its mean in each combination of its parents' bins, in place of its terms."""
    values, rare = _mean_payoffs(model, utility, budget)
    if rare.any():
        apart = Model(
            {name: _even(model.nodes[name]) for name in utility.parents},
            source=Source(file=model.source.file),
        )
        even, _ = _mean_payoffs(replace(apart, utilities=(utility,)), utility, budget)
        values = np.where(rare, even, values)
    return replace(utility, values=values, terms=())


def _mean_payoffs(model: Model, utility: Utility, budget: Budget) -> tuple[Array, Array]:
    """A row for each term, and which of the columns are rare."""
    parents = [model.copies[name][0] for name in utility.parents]
    layout = Layout(Evidence(model), parents, tied=parents)
    slots, payoffs = list(map(layout.state, parents)), payoff_slots(layout, utility)

    def read(discrete: Discrete) -> Reading[Array]:
        logs = np.array([discrete.joint([*slots, each]).reshape(-1, 5) for each in payoffs])
        gains, losses, _, _, _ = np.moveaxis(np.exp(logs - logs[..., 3:4]), -1, 0)
        chances = np.nan_to_num(normalised(logs[:1, :, 3]))
        rare, sizes = ~(np.log(chances[0]) > _RAREST), np.nan_to_num(gains + losses)
        # A bin's error counts by its probability.
        allowed = budget.accuracy * np.maximum(sizes, sizes @ chances.T / chances / chances.size)
        return Reading(rare, np.nan_to_num(gains - losses), np.where(rare, np.inf, allowed))

    rare, values, _, _ = refine(layout, budget, read, everywhere=True)
    return values.reshape(len(payoffs), -1), rare


@quietly
def table_of(model: Model, node: Node, budget: Budget) -> Table:
    law = node.kind.law
    assert law
    sizes = [len(model.nodes[name].states) for name in model.inputs(node)]
    if math.prod(sizes) * len(node.states) > limits.TABLE_ENTRIES:
        raise TooLarge(
            f"the table of {quote(node.name)} over its parents' bins would pass the limit of "
            f"{limits.TABLE_ENTRIES:,} entries"
        )
    parents = _read_by(model, node)
    numeric = sum(bool(model.owners[parent].bins) for parent in parents)
    if numeric > 2 and _independent(model, parents):
        rows = _by_points(model, node, parents, budget)
    else:
        rows, rare = np.empty(0), np.ones(1, dtype=bool)
        if any(model.owners[parent].name in model.approximate for parent in parents):
            rows, rare = _by_cells(model, node, budget)
        if rare.any():
            apart = {name: _even(model.nodes[name]) for name in node.parents}
            even, _ = _by_cells(
                Model({**apart, node.name: node}, source=Source(file=model.source.file)),
                node,
                budget,
                rare,
            )
            rows = np.where(rare[:, None], even, rows) if rows.size else even
    # Where the law has no value, the parents cannot be, and any row will do.
    rows = np.nan_to_num(rows, nan=1 / len(node.states))
    shape = [size if index in law.inputs else 1 for index, size in enumerate(sizes)]
    rows = np.broadcast_to(rows.reshape(*shape, -1), (*sizes, len(node.states)))
    return derived_table(rows.reshape(-1, len(node.states)))


def _read_by(model: Model, node: Node) -> list[int]:
    """The parents that its law reads."""
    assert node.kind.law
    parents = model.parents[model.copies[node.name][0]]
    return [parents[index] for index in sorted(node.kind.law.inputs)]


def _independent(model: Model, parents: list[int]) -> bool:
    """Whether, given their bins, the value of one says nothing of another."""
    groups = [[parent] for parent in parents] + [truncated(model)]
    lines = [ancestors(model, group, model.parents.__getitem__) for group in groups]
    uses = Counter(chain(*lines))
    # Where there are only tables, a value is uniform in its bin whatever else is known.
    return all(
        all(uses[each] == 1 for each in line)
        for line in lines
        if any(model.owners[each].kind.law for each in line)
    )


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


def _by_cells(
    model: Model, node: Node, budget: Budget, wanted: Array | None = None
) -> tuple[Array, Array]:
    """A row for each combination of the parents that the law reads, and which of them are rare."""
    own, parents = model.copies[node.name][0], _read_by(model, node)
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

    try:
        (rows, rare), values, _, _ = refine(layout, budget, read, everywhere=True)
    except TooLarge:
        raise _out_of_reach(node, budget) from None
    return as_distributions(values, rows), rare


def _by_points(model: Model, node: Node, parents: list[int], budget: Budget) -> Array:
    """For independent parents, too many for cells: Sobol's points, doubled until rows settle."""
    from scipy.stats import qmc

    law, sizes = node.kind.law, [len(model.owners[parent].states) for parent in parents]
    assert law
    places = [_in_bins(model, parent, budget) for parent in parents]
    sobol, count = qmc.Sobol(len(parents) + 1, seed=0), math.prod(sizes)
    totals, before, drawn = np.zeros((count, len(node.states))), np.zeros(1), 0
    with progress("Tabulating", None) as advance:
        while count * 2 * max(drawn, 4 * _POINTS) * _POINT_WORK <= budget.work:
            for _ in range(max(drawn // _POINTS, 1)):
                noise, *points = sobol.random(_POINTS).T
                values = [place(own) for place, own in zip(places, points, strict=True)]
                for row, states in enumerate(np.ndindex(*sizes)):
                    given = zip(sorted(law.inputs), values, states, strict=True)
                    inputs = {i: each[state] for i, each, state in given}
                    found = law.draw(inputs, (), Uniforms(noise.copy))
                    if node.bins:
                        found = of_numbers(node.bins, found[found == found]).states
                    totals[row] += np.bincount(found, minlength=len(node.states))
                drawn += _POINTS
                advance(1)
            rows = totals / totals.sum(axis=1, keepdims=True)
            enough = drawn * budget.accuracy > _LEAST  # or a few rows could agree by chance
            if enough and np.nanmax(np.abs(rows - before)) <= budget.accuracy:
                return np.asarray(rows)
            before = rows
    raise _out_of_reach(node, budget)


def _out_of_reach(node: Node, budget: Budget) -> TooLarge:
    return TooLarge(
        f"the table of {quote(node.name)} over its parents' bins cannot be worked out to an "
        f"accuracy of {budget.accuracy} within the limits: try fewer bins for them, less "
        "accuracy, or a 'value' node that combines two of them"
    )


def _in_bins(model: Model, parent: int, budget: Budget) -> Callable[[Array], Array]:
    """From points in 0 to 1, a row of values for each of a parent's states."""
    node = model.owners[parent]
    states, bins = np.arange(len(node.states))[:, None], _even(node).bins
    if not bins:
        return lambda points: states + 0 * points.astype(int)
    (prior,) = beliefs(Wanted([parent]), Evidence(model), budget).probabilities[0]
    # With its bins weighted to be equally likely, each gets its share of the cells.
    likely = prior > math.exp(_RAREST)
    weights = {parent: tuple(map(Fraction, np.where(likely, 1 / prior, 0).tolist()))}
    found = beliefs(Wanted(summarised=[parent]), Evidence(model, weights=weights), budget)
    shape = found.profiles[0][0].shape
    masses = shape.cells.rebin(shape.masses, snapped(bins.bounds))[:, None]
    starts = masses.cumsum(axis=0) - masses
    return lambda points: np.where(
        likely[:, None],
        shape.quantiles(starts + masses * points),
        within(bins.cells, states, points),
    )
