"""A node's `range`, `density` and `formula`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from bnet import limits
from bnet.errors import mistake
from bnet.formats.native.document import Map, Seq, Text, Value, fields
from bnet.formats.native.params import Params
from bnet.model.assemble import Draft
from bnet.model.bins import Bins
from bnet.model.expressions import ExpressionError
from bnet.model.nodes import Node
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Array, Table, combination, derived_table, make_table, row_label
from bnet.text import decimal, quote, unknown

RANGE_KEYS = ("from", "to", "bins", "edges", "outside")
_OUTSIDE = ("refuse", "nearest")


def read_range(section: Value, node: str, params: Params, problems: Problems) -> Bins:
    given = dict(fields(section, "'range'", RANGE_KEYS, problems, node))
    outside = given.pop("outside", Text(_OUTSIDE[0]))
    if outside not in _OUTSIDE:
        raise mistake(unknown("value", outside, _OUTSIDE, " of 'outside'"), outside.line)
    listed = given.get("edges")
    if given.keys() == {"edges"} and isinstance(listed, Seq):
        count = len(listed) - 1
    elif given.keys() == {"from", "to", "bins"}:
        count = params.count(given["bins"], "'bins'")
    else:
        raise mistake("'range' takes either from, to and bins, or a list of edges", section.line)
    if count > limits.BINS:
        raise mistake(f"the range passes the limit of {limits.BINS:,} bins", section.line)
    if isinstance(listed, Seq):
        edges = list(map(params.number, listed))
    else:
        low, high = params.number(given["from"]), params.number(given["to"])
        edges = [low + (high - low) * index / count for index in range(count + 1)]
    if count < 1 or max(map(abs, edges)) > 1e150 or (np.diff(np.array(edges, float)) <= 0).any():
        raise mistake("a range needs two or more edges that rise, none past 1e150", section.line)
    return Bins(edges, nearest=outside == "nearest")


def evaluate(value: Value, nodes: Sequence[Draft], params: Params) -> Array:
    """An expression in the numeric nodes' midpoints, for each combination of the nodes' states."""
    expression = params.parse(value)
    used = {n.name: n.bins for n in nodes if n.bins and n.name in expression.names}
    for name in expression.names:
        if name in used and name in params.declared:
            raise mistake(f"{quote(name)} is both a node and a param: rename one", value.line)
        if name not in used and name not in params.declared:
            choices = [*(node.name for node in nodes if node.bins), *params.declared]
            raise mistake(unknown("numeric parent or param", name, choices), value.line)
        if name not in used and name not in params.values:
            raise AlreadyReported
    sizes = [len(node.states) for node in nodes]
    if math.prod(sizes) > limits.FORMULA_ENTRIES:
        cause = f"the expression has more cases than the limit of {limits.FORMULA_ENTRIES:,}"
        raise mistake(f"{cause}: use fewer bins", value.line)
    results, names = [], dict(params.values)
    try:
        for point in itertools.product(*(bins.midpoints for bins in used.values())):
            names.update(zip(used, point, strict=True))
            results.append(expression.evaluate(names))
    except ExpressionError as error:
        where = combination(len(results), [len(bins.names) for bins in used.values()])
        pairs = (
            f"{name}={bins.names[i]}" for (name, bins), i in zip(used.items(), where, strict=True)
        )
        raise mistake(f"{error}{' at ' * bool(used)}{', '.join(pairs)}", value.line) from None
    shape = [
        (size if node.name in used else 1, size)
        for node, size in zip(nodes, sizes, strict=True)
        if size > 1
    ]
    grid = np.array(results).reshape([length for length, _ in shape])
    return np.broadcast_to(grid, [size for _, size in shape]).ravel()


def _label(row: int, nodes: Sequence[Draft]) -> str:
    states = combination(row, [len(node.states) for node in nodes])
    return row_label(
        [n.name for n in nodes], [n.states[s] for n, s in zip(nodes, states, strict=True)]
    )


def density_table(
    node: Draft, density: Value, params: Params, parents: Sequence[Draft], _: Mapping[str, Node]
) -> Table:
    """A bin's weight is the density at its midpoint, times its width."""
    assert node.bins
    heights = evaluate(density, [*parents, node], params)
    if (negative := np.flatnonzero(heights < 0)).size:
        place = _label(int(negative[0]), [*parents, node]).removeprefix("the row for ")
        raise mistake(f"the density is negative at {place}", density.line)
    rows = heights.reshape(-1, len(node.states)) * np.diff(np.array(node.bins.edges))
    totals = rows.sum(axis=1, keepdims=True)
    if (empty := np.flatnonzero(totals == 0)).size:
        raise mistake(
            f"the density is 0 in every bin of {_label(int(empty[0]), parents)}", density.line
        )
    return derived_table(rows / totals)


def formula_table(
    node: Draft, formula: Value, params: Params, parents: Sequence[Draft], _: Mapping[str, Node]
) -> Table:
    """One row, whose entries are expressions in the parents' midpoints."""
    if isinstance(formula, Text) or (isinstance(formula, Seq) and len(formula) != len(node.states)):
        example = f"{{{node.states[0]}: {parents[0].name if parents else '1/2'}}}"
        hint = "; a numeric node takes a 'density'" if node.bins else f", such as {example}"
        raise mistake(f"'formula' must be one row{hint}", formula.line)
    entries = formula if isinstance(formula, Map) else dict(zip(node.states, formula, strict=True))
    rows = np.full(
        (math.prod(len(parent.states) for parent in parents), len(node.states)), Fraction(0)
    )
    for state, entry in entries.items():
        if state not in node.positions:
            raise mistake(unknown("state", state, node.states, " in 'formula'"), entry.line)
        column = rows[:, node.positions[state]] = evaluate(entry, parents, params)
        if (outside := np.flatnonzero((column < 0) | (column > 1))).size:
            row = int(outside[0])
            cause = f"the formula leaves 0 to 1: {_label(row, parents)} gives {quote(state)}"
            raise mistake(f"{cause} {decimal(column[row])}", entry.line)
    if len(entries) == len(node.states) - 1:
        rest = next(index for index, state in enumerate(node.states) if state not in entries)
        rows[:, rest] = [max(1 - total, Fraction(0)) for total in rows.sum(axis=1)]
    return make_table(rows, node.states, lambda row: (_label(row, parents), formula.line))
