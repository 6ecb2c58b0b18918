"""The offline page's program, which answers any evidence with no Python: tables, and one plan.

The page cannot make cells, so they are fixed here, before any evidence is known. Every slot takes
weights in the plan, so evidence changes only its inputs. With quantities there are three levels of
cells, each halving the last, from which the page can estimate its error. `Program` in
`explorer/web/types.d.ts` describes each field.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bnet import core
from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly, to_float
from bnet.expressions.terms import Term
from bnet.inference.budget import Budget
from bnet.inference.bulk_evidence import has_plain_likelihood
from bnet.inference.cells.edges.partition import ENDS, Partition
from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.inference.cells.question.reduced import ReducedNetwork
from bnet.inference.cells.refinement.adaptation import Adaptation, FindEvents
from bnet.inference.cells.refinement.discretiser import ENTRY_BYTES, Discretiser
from bnet.inference.cells.safeguards.extremes import add_far_edges
from bnet.inference.cells.safeguards.lattices import check_lattices
from bnet.inference.cells.safeguards.undefined import missing_probability
from bnet.inference.cells.tasks.page_edges import (
    add_count_edges,
    add_evidence_edges,
    add_number_edges,
)
from bnet.inference.cells.tasks.posterior_query import PosteriorQuery, PosteriorRequest
from bnet.inference.evidence import truncated_values
from bnet.model.domains.cells import Cells
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.formula import Formula
from bnet.model.kinds.value import Value
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import amount, quote

_HALVINGS = 2  # which give the three levels that an estimate of the error needs
# The first level is made finer by this factor at a time, and at most so many times, while the last
# level stays modest. Small steps let it stop near that size.
_FINER, _MAX_STEPS = 1.25, 14


class _Size(NamedTuple):
    """Of the last level."""

    entries: int  # which set the page's speed
    nonzero: int  # the entries between 0 and 1, which are what makes its file large


# The cells are modest for the prior, and may grow to be ample for the evidence that is expected.
_MODEST, _AMPLE = _Size(5_000_000, 120_000), _Size(8_000_000, 600_000)

_NEGLIGIBLE_LOSS = 1e-9  # of a row: less is rounding, and is not worth a slot
# A density has jumped over a cell if, from one of a parent's cells to the next, this much
# probability passes it, and less than this share of that lands in it.
_JUMP_PROBABILITY, _JUMP_LANDING = 0.2, 0.02

_NO_LIMITS = Budget(memory=2**60, work=np.inf)  # so that the core makes one plan, with no slices


@quietly
def program(model: Model, budget: Budget, likely: Sequence[Evidence] = ()) -> dict[str, Any]:
    """Return the program for a model. Raise `TooLarge` past the limits for a page.

    Its cells suit the prior, the `likely` evidence, and any counts of a repeated node's copies.
    """
    copies = {
        name: variables[:1] if _is_counted(model, name) else variables
        for name, variables in model.copies.items()
    }
    _check_limit(sum(map(len, copies.values())), limits.PAGE_VARIABLES, "variables")
    for decision in model.decisions.values():
        if known := model.quantities.intersection(decision.knows):
            raise TooLarge(
                f"{quote(decision.name)} knows the quantity {quote(next(iter(known)))}, "
                "and its cells are fixed"
            )
    asked = [variable for variables in copies.values() for variable in variables]
    query = PosteriorQuery(PosteriorRequest(asked, jointly=True), Evidence(model), budget)
    reduced = query.reduced
    nodes = [_node_record(reduced, model.nodes[name], each) for name, each in copies.items()]
    payoffs = list(map(reduced.add_payoff_slots, model.utilities))

    budget = budget._replace(memory=min(budget.memory, limits.PAGE_ENTRIES * ENTRY_BYTES))
    discretiser = Discretiser(reduced, budget)
    counted = {
        record["slots"][0]: node.repeat or 1
        for record, node in zip(nodes, model.nodes.values(), strict=True)
        if record["counted"]
    }
    try:
        levels = _levels(discretiser, query.find_events, likely, counted)
    except TooLarge:
        name = quote(discretiser.node_with_most_cells().name)
        cause = f"the cells of {name}" if discretiser.partitions else "its tables"
        raise TooLarge(f"{cause} would pass the limits") from None
    payoff_slots = [slot for slots in payoffs for slot in slots]
    return {
        "levels": [_level_record(discretiser, _with_losses(each, payoff_slots)) for each in levels],
        "nodes": nodes,
        "payoffs": payoffs,
        "blocks": [],
        "refined": discretiser.refined,
        "values": [index for index, slot in enumerate(reduced.slots.all) if slot.value],
        "related": [i for i in discretiser.refined if reduced.slots[i].has_related_parents],
        "formulas": _formulas(model),
        "truncated": bool(truncated_values(model)),
        "accuracy": budget.accuracy,
    }


def _check_limit(count: float, limit: float, what: str) -> None:
    if count > limit:
        size = amount(count) if count < np.inf else "far too many"
        raise TooLarge(f"it needs {size} {what}, and the limit is {amount(limit)}")


def _is_counted(model: Model, name: str) -> bool:
    """Whether one copy can stand for all, with the findings on the others as a likelihood."""
    node = model.nodes[name]
    return name in model.iid_leaves and not node.limits and has_plain_likelihood(node)


def _node_record(reduced: ReducedNetwork, node: Node, copies: Sequence[int]) -> dict[str, Any]:
    """Return a node's `ProgramNode`, and ready its slots for any finding that the page may get."""
    bins, has_cells = node.bins, node.domain.is_numeric and node.name in reduced.model.quantities
    slots = list(map(reduced.observable_slot, copies))
    for slot in slots:
        reduced.slots[slot].gaps_matter |= has_cells
    return {
        "slots": slots,
        "binSlots": list(map(reduced.state_slots.get, copies)),
        "counted": _is_counted(reduced.model, node.name),
        "hasCells": has_cells,
        "hasPieces": bool(bins and bins.pieces),
        "hasTable": not node.kind.law,
        "bins": bins_record(node),
    }


def bins_record(node: Node) -> dict[str, Any] | None:
    bins = node.bins
    return {**_cells_record(bins.cells), "canOverflow": bins.can_overflow} if bins else None


def _cells_record(cells: Cells) -> dict[str, Any]:
    return {"low": cells.low, "high": cells.high, "whole": cells.whole}


def _formulas(model: Model) -> list[dict[str, Any]]:
    """Return the terms of each plain value and formula, parents first. Inputs are nodes' places."""
    places, formulas = {name: place for place, name in enumerate(model.nodes)}, []

    def record(term: Term, inputs: Sequence[str]) -> dict[str, Any]:
        value = term.value
        if term.op == "input":
            value = places[inputs[value]]
        elif term.op == "lookup":
            value = [term.array.ravel(), term.array.shape]
        elif value is not None:
            value = str(to_float(value))  # JSON has no infinity
        return {"op": term.op, "value": value, "args": [record(arg, inputs) for arg in term.args]}

    for name in model.depths:
        node, law = model.nodes[name], model.nodes[name].kind.law
        is_repeated = any(model.nodes[each].repeat for each in (name, *node.parents))
        if isinstance(law, Value | Formula) and not (node.limits or is_repeated):
            terms = [record(term, node.parents) for term in law.terms]
            formulas.append({"place": places[name], "terms": terms})
    return formulas


def _levels(
    discretiser: Discretiser,
    find_events: FindEvents,
    likely: Sequence[Evidence],
    counted: Mapping[int, int],
) -> list[DiscreteNetwork]:
    """Return the network on each level of cells.

    Evidence may go anywhere, so every cell is halved from one level to the next.
    """
    if not discretiser.refined:
        return [discretiser.build()]
    partitions = {index: discretiser.partitions[index] for index in discretiser.refined}
    adaptation = Adaptation(discretiser, find_events)
    adaptation.settle()
    add_far_edges(discretiser.slots, discretiser.partitions)
    first = adaptation.settle()
    check_lattices(first, adaptation.events, discretiser.refusal)
    # Each kind of step is taken only while the cells stay within a size.
    finer = partial(_make_finer, adaptation, list(partitions.values()))
    _while_small(discretiser, [finer] * _MAX_STEPS, _MODEST)
    for_evidence = [partial(add_evidence_edges, discretiser, each) for each in likely]
    _while_small(discretiser, for_evidence, _AMPLE)
    _while_small(discretiser, [partial(add_number_edges, discretiser)] * _HALVINGS, _AMPLE)
    for_counts = partial(add_count_edges, discretiser, counted)
    if counted:
        _while_small(discretiser, [for_counts] * _MAX_STEPS, _AMPLE)
    levels = [discretiser.build()]
    for _ in range(_HALVINGS):
        for index, partition in partitions.items():
            cells = levels[-1].cells[index]
            partition.split(cells, np.full(len(cells), 2))
        levels.append(discretiser.build())
    return levels


def _make_finer(adaptation: Adaptation, partitions: Sequence[Partition]) -> None:
    for partition in partitions:
        partition.target_score /= _FINER
    adaptation.settle()


def _while_small(
    discretiser: Discretiser, steps: Sequence[Callable[[], None]], most: _Size
) -> None:
    """Take some steps that add edges, and undo the first one that makes the cells too many."""
    partitions = discretiser.partitions.values()
    for step in steps if _stays_small(discretiser.build(), most) else ():
        before = [partition.edges for partition in partitions]
        step()
        if not _stays_small(discretiser.build(), most):
            for partition, edges in zip(partitions, before, strict=True):
                partition.edges = edges
            return


def _stays_small(discrete: DiscreteNetwork, most: _Size) -> bool:
    """Whether a network would still be small at the last level, with its cells halved twice."""
    entries, nonzero, per_axis = 0, 0, 2**_HALVINGS
    for index, slot in enumerate(discrete.reduced.slots.all):
        table = discrete.nodes[index].kind.own_table
        halved = [i for i in (*slot.parents, index) if discrete.reduced.slots[i].refined]
        growth = per_axis ** len(
            [i for i in halved if i in discrete.cells and discrete.cells[i].wide.any()]
        )
        entries += table.entries * growth
        # A function fills only a few cells of each row, and its 1s take as little room as its 0s.
        if slot.value or (isinstance(slot.law, Formula) and slot.law.is_deterministic):
            nonzero += np.count_nonzero(table.values % 1) * growth // per_axis
        else:
            nonzero += table.entries * growth
    return entries <= most.entries and nonzero <= most.nonzero


def _with_losses(discrete: DiscreteNetwork, payoff_slots: Collection[int]) -> DiscreteNetwork:
    """Fill the rows in which a law is undefined, and add a slot whose first state says that it is.

    Left short of 1, those rows would weigh on every answer, even one that does not involve the law.
    """
    for index, slot in enumerate(discrete.reduced.slots.all):
        if slot.law and index not in payoff_slots:
            rows = discrete.nodes[index].table.values
            if (missing := missing_probability(rows)).max() > _NEGLIGIBLE_LOSS:
                discrete = discrete.with_tables({index: rows + missing / rows.shape[1]})
                discrete, _ = discrete.with_child(slot.parents, np.hstack([missing, 1 - missing]))
    return discrete


def _level_record(discretiser: Discretiser, discrete: DiscreteNetwork) -> dict[str, Any]:
    """Return a `Level`: the tables, the cells, and a plan for every marginal."""
    discrete = replace(discrete, budget=_NO_LIMITS)
    graph, slots = discrete.tables.graph, list(range(len(discrete.nodes)))
    _check_limit(sum(table.entries for table in graph.tables), limits.PAGE_ENTRIES, "table entries")
    weights = {slot: np.full(graph.states[slot], Fraction(1)) for slot in slots}
    question = core.question(core.JOINT, core.Findings({}, {}, weights), (), slots)
    plans = discrete.tables.plans(question)
    work = sum(plan.cost * plan.runs for plan in plans)
    _check_limit(work, limits.PAGE_WORK, "multiplications for each click")
    (plan,) = plans
    outputs = dict(plan.outputs)  # by slot, with the probability of the evidence under -1
    return {
        "states": graph.states,
        "parents": graph.parents,
        "tables": [table.logarithms() for table in graph.tables],
        "inputs": plan.inputs,
        "steps": plan.steps,
        "total": outputs[-1],
        "marginals": [outputs[slot] for slot in slots],
        "losses": slots[len(discretiser.slots.all) :],
        "cells": {
            index: {
                **_cells_record(cells),
                "open": list(map(discretiser.partitions[index].is_open, ENDS)),
                "skipped": np.flatnonzero(_unreliable_cells(discrete, index)).tolist(),
            }
            for index, cells in discrete.cells.items()
        },
    }


def _unreliable_cells(discrete: DiscreteNetwork, index: int) -> Array:
    """Return a mask of a quantity's cells whose likelihood its table gets wrong at every level.

    A narrow density jumps over some, from one of a parent's cells to the next. A value with gaps,
    such as 2 * A, does not take every number in a cell. An atom of a value of two quantities, as of
    their maximum, begins inside their cells and not at an edge.
    """
    slot, cells = discrete.reduced.slots[index], discrete.cells[index]
    unreliable = np.zeros(len(cells), dtype=bool)
    if slot.value is None:
        table = discrete.nodes[index].table.values.reshape(*discrete.box(index).shape, -1)
        # Little lands in a cell that is only a sliver beside its neighbours, and rightly so.
        reach = 2**_HALVINGS  # since halving has cut it into so many
        beside = sliding_window_view(np.pad(cells.widths, reach), 2 * reach + 1).max(axis=1)
        room = np.nan_to_num(cells.widths / beside, nan=1)
        for parent in slot.smooth:
            rows = np.moveaxis(table, slot.parents.index(parent), 0)[discrete.cells[parent].wide]
            passing, landing = np.abs(np.diff(rows.cumsum(axis=-1), axis=0)), rows[1:] + rows[:-1]
            jumps = (passing > _JUMP_PROBABILITY) & (landing < _JUMP_LANDING * room * passing)
            unreliable |= jumps.reshape(-1, len(cells)).any(axis=0)
    elif slot.law and slot.law.has_gaps(discrete.box(index)):
        unreliable = cells.wide
    elif len(slot.smooth) > 1 and cells.wide.any():
        unreliable = cells.single
    return unreliable
