"""A program that answers any evidence with no Python: tables on fixed cells, and one plan.

Every variable takes weights in that plan, so evidence changes only its inputs. With quantities
there are three levels of cells, each halving the last, so that whoever runs it can tell the error.
`Program` in the explorer's `types.d.ts` lists the fields.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from bnet import core
from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly, to_float
from bnet.expressions.terms import Term
from bnet.inference.budget import Budget
from bnet.inference.cells.adapt import Adaptation
from bnet.inference.cells.beliefs import Inquiry, Wanted
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.features import add_far_values
from bnet.inference.cells.information import payoff_slots
from bnet.inference.cells.lattices import check_lattices
from bnet.inference.cells.layout import Layout, truncated
from bnet.inference.cells.mesh import ENTRY_BYTES, Mesh
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.value import Value
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import amount, quote

_FINER = 1.25  # the cells are made finer by this factor at a time,
_TIMES = 14  # up to so many times,
_ENTRIES = 5_000_000  # while the last level would have no more entries than this,
_FILLED = 120_000  # and no more of them above 0, which are what makes a file large


@quietly
def program(model: Model, budget: Budget) -> dict[str, Any]:
    """Raises TooLarge past the limits for a page."""
    copies = {n: model.copies[n][: 1 if _counted(model, n) else None] for n in model.nodes}
    _check(sum(map(len, copies.values())), limits.PAGE_VARIABLES, "variables")
    for each in model.decisions.values():
        for name in model.quantities.intersection(each.knows):
            raise TooLarge(
                f"{quote(each.name)} knows the quantity {quote(name)}, and its cells are fixed"
            )
    asked = [variable for each in copies.values() for variable in each]
    inquiry = Inquiry(Wanted(asked, tied=True), Evidence(model), budget)
    layout = inquiry.layout
    nodes = [_node(layout, model.nodes[name], each) for name, each in copies.items()]
    payoffs = [payoff_slots(layout, utility) for utility in model.utilities]

    budget = budget._replace(memory=min(budget.memory, limits.PAGE_ENTRIES * ENTRY_BYTES))
    mesh = Mesh(layout, budget)
    try:
        levels = _levels(mesh, inquiry)
    except TooLarge:
        most = max(mesh.grids.values(), key=lambda grid: len(grid.edges), default=None)
        cause = f"the cells of {quote(most.slot.owner.name)}" if most else "its tables"
        raise TooLarge(f"{cause} would pass the limits") from None
    kept = [slot for options in payoffs for slot in options]
    slots = enumerate(mesh.slots)
    return {
        "levels": [_level(mesh, _with_losses(level, kept)) for level in levels],
        "nodes": nodes,
        "payoffs": payoffs,
        "refined": mesh.refined,
        "values": [i for i, slot in slots if slot.law and not slot.law.has_density],
        "related": [index for index in mesh.refined if mesh.slots[index].watched],
        "formulas": _formulas(model),
        "truncated": bool(truncated(model)),
        "accuracy": budget.accuracy,
    }


def _check(count: float, limit: float, what: str) -> None:
    if count > limit:
        size = amount(count) if count < np.inf else "far too many"
        raise TooLarge(f"it needs {size} {what}, and the limit is {amount(limit)}")


def _counted(model: Model, name: str) -> bool:
    """Whether one copy can stand for all, with the findings on the others as a likelihood."""
    node = model.nodes[name]
    if name not in model.tallied or node.limits:
        return False
    return node.kind.law.has_density if node.kind.law else node.kind.factors[0].inputs is None


def _node(layout: Layout, node: Node, copies: Sequence[int]) -> dict[str, Any]:
    bins, has_cells = node.bins, bool(node.bins) and node.name in layout.model.quantities
    slots = list(map(layout.cells if has_cells else layout.state, copies))
    for slot in slots if has_cells else ():
        layout.slots.all[slot].refined = layout.slots.all[slot].sharp = True
    return {
        "slots": slots,
        "binSlots": [layout.state_if_any(copy) for copy in copies],
        "counted": _counted(layout.model, node.name),
        "hasCells": has_cells,
        "hasTable": not node.kind.law,
        "bins": bins
        and {
            "low": bins.cells.low,
            "high": bins.cells.high,
            "whole": bins.whole,
            "canOverflow": bins.can_overflow,
        },
    }


def _formulas(model: Model) -> list[dict[str, Any]]:
    """The term of each plain value, parents first, with the nodes' places as its inputs."""
    places = {name: place for place, name in enumerate(model.nodes)}

    def plain(term: Term, inputs: Sequence[str]) -> dict[str, Any]:
        value = term.value
        if term.op == "input":
            value = places[inputs[value]]
        elif term.op == "lookup":
            value = [term.array.ravel(), term.array.shape]
        elif value is not None:
            value = str(to_float(value))  # JSON has no infinity
        return {"op": term.op, "value": value, "args": [plain(arg, inputs) for arg in term.args]}

    return [
        {"place": places[node.name], "term": plain(law.terms[0], node.parents)}
        for node in map(model.nodes.__getitem__, model.depths)
        if (law := node.kind.law) and node.bins and not (law.has_density or node.limits)
        if not any(model.nodes[name].repeat for name in (node.name, *node.parents))
    ]


def _levels(mesh: Mesh, inquiry: Inquiry) -> list[Discrete]:
    """The first cells suit the prior. Evidence may go anywhere, so all of them are halved."""
    if not mesh.refined:
        return [mesh.build()]
    adaptation, grids = Adaptation(mesh, inquiry.focus), [mesh.grids[i] for i in mesh.refined]
    adaptation.settle()
    add_far_values(mesh.layout.slots, mesh.grids)
    first = adaptation.settle()
    check_lattices(mesh, first, adaptation.foci)
    for _ in range(_TIMES if _is_modest(first) else 0):
        edges = [grid.edges for grid in grids]
        for grid in grids:
            grid.size /= _FINER
        if not _is_modest(adaptation.settle()):
            for grid, before in zip(grids, edges, strict=True):
                grid.edges = before
            break
    levels = [mesh.build()]
    for _ in range(2):
        for index in mesh.refined:
            cells = levels[-1].cells[index]
            mesh.grids[index].split(cells, np.full(len(cells), 2))
        levels.append(mesh.build())
    return levels


def _is_modest(discrete: Discrete) -> bool:
    """Whether it stays small with its cells halved twice. A value fills few cells of each row."""
    entries = filled = 0
    for index, slot in enumerate(discrete.layout.slots.all):
        table = discrete.nodes[index].kind.own_table
        split = [i for i in (*slot.parents, index) if i in discrete.cells]
        growth = 4 ** sum(bool(discrete.cells[i].wide.any()) for i in split)
        entries += table.entries * growth
        if slot.law and not slot.law.has_density:
            filled += np.count_nonzero(table.values) * growth // 4
        else:
            filled += table.entries * growth
    return entries <= _ENTRIES and filled <= _FILLED


def _with_losses(discrete: Discrete, payoffs: Sequence[int]) -> Discrete:
    """Where a law has no value, its rows are filled, and a new last variable says that it is so.

    Left short, they would weigh on every answer, even those that do not involve the law.
    """
    for index, slot in enumerate(discrete.layout.slots.all):
        if slot.law and index not in payoffs:
            rows = discrete.nodes[index].table.values
            if (lost := (1 - rows.sum(axis=1, keepdims=True)).clip(0)).max() > 1e-9:
                filled = Tabular(computed_table(rows + lost / rows.shape[1]))
                discrete = discrete.with_kinds({index: filled})
                discrete, _ = discrete.with_child(slot.parents, np.hstack([lost, 1 - lost]))
    return discrete


def _level(mesh: Mesh, discrete: Discrete) -> dict[str, Any]:
    discrete = replace(discrete, budget=Budget(memory=2**60, work=np.inf))  # so as not to slice
    graph, slots = discrete.tables.graph, list(range(len(discrete.nodes)))
    _check(sum(table.entries for table in graph.tables), limits.PAGE_ENTRIES, "table entries")
    weights = {slot: np.full(graph.states[slot], Fraction(1)) for slot in slots}
    plans = discrete.tables.plans(
        core.question(core.JOINT, core.Findings({}, {}, weights), (), slots)
    )
    _check(sum(p.cost * p.runs for p in plans), limits.PAGE_WORK, "multiplications for each click")
    (plan,) = plans
    outputs = dict(plan.outputs)
    return {
        "states": graph.states,
        "parents": graph.parents,
        "tables": [table.logarithms() for table in graph.tables],
        "inputs": plan.inputs,
        "steps": plan.steps,
        "total": outputs[-1],
        "marginals": [outputs[slot] for slot in slots],
        "losses": slots[len(mesh.slots) :],
        "cells": {
            index: {
                "low": cells.low,
                "high": cells.high,
                "whole": cells.whole,
                "open": [mesh.grids[index].is_open(side) for side in (0, 1)],
                "skipped": _skipped(discrete, index).tolist(),
            }
            for index, cells in discrete.cells.items()
        },
    }


def _skipped(discrete: Discrete, index: int) -> Array:
    """The cells whose likelihood the table gets wrong, and would at every level.

    A narrow density jumps over some, from one of a parent's cells to the next. An atom of a value
    of two quantities, as of their maximum, begins inside their cells and not at an edge. A value
    with gaps, such as 2 * A, does not take every number in a cell.
    """
    slot, states = discrete.layout.slots.all[index], discrete.tables.graph.states
    skipped = np.zeros(states[index], dtype=bool)
    if slot.law and slot.law.has_density:
        table = discrete.nodes[index].table.values
        table = table.reshape(*[states[parent] for parent in slot.parents], -1)
        for parent in slot.smooth:
            rows = np.moveaxis(table, slot.parents.index(parent), 0)
            rows = rows[discrete.cells[parent].wide]
            passed = np.abs(np.diff(rows.cumsum(axis=-1), axis=0))
            jumps = (passed > 0.2) & (rows[1:] + rows[:-1] < 0.02 * passed)
            skipped |= jumps.reshape(-1, len(skipped)).any(axis=0)
    elif isinstance(slot.law, Value) and slot.law.has_gaps(discrete.box(index)):
        skipped = discrete.cells[index].wide
    elif len(slot.smooth) > 1 and discrete.cells[index].wide.any():
        skipped = discrete.cells[index].single
    return np.flatnonzero(skipped)
