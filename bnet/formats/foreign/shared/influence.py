"""The decisions and utility nodes of other tools' files, from a reader's drafts to the model.

They are assembled as nodes, which checks their names, links and sizes, and then taken out.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bnet.errors import mistake
from bnet.formats.foreign.shared.precedence import in_order
from bnet.formats.foreign.shared.table_draft import TableDraft, case_label
from bnet.model.assemble import Draft, assemble
from bnet.model.decisions import Decision, Utility
from bnet.model.diagram import admit_payoffs, decision_node, namesakes
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.text import counted, quote

_LARGEST_PAYOFF = 1e300  # which leaves room to add payoffs up without overflow


class DecisionDraft(Draft):
    """A decision. Its parents are what it knows, and any table is a saved policy."""


@dataclass(eq=False)
class UtilityDraft(Draft):
    """A utility node. Its table is a `TableDraft` with a number for each case of its parents."""

    weight: float = 1.0  # by which it is multiplied in the total utility
    kept: bool = True  # False if it only adds up others, whose weights then stand for it


def assemble_diagram(drafts: Sequence[Draft], problems: Problems) -> Model:
    """Build the model from drafts of every kind, or raise all their problems together."""
    by_name: dict[str, Draft] = {}
    for draft in drafts:
        by_name.setdefault(draft.name, draft)  # a second is refused below
    choices = [draft for draft in by_name.values() if isinstance(draft, DecisionDraft)]
    payoffs = {name: draft for name, draft in by_name.items() if isinstance(draft, UtilityDraft)}
    if choices or payoffs:
        _check_roles(list(by_name.values()), choices, payoffs, problems)
    for choice in choices:
        choice.table, choice.compact = partial(_options, choice), True
    for payoff in payoffs.values():
        payoff.states = ["payoff"]
        if isinstance(payoff.table, TableDraft):
            payoff.table = partial(_values, payoff, payoff.table)
    nodes = assemble(drafts, problems)
    problems.raise_any()
    if not (choices or payoffs):
        return Model(nodes)

    names = [choice.name for choice in choices]
    return in_order(nodes, names, payoffs, partial(_model, nodes, payoffs))


def _model(
    made: Mapping[str, Node], payoffs: Mapping[str, UtilityDraft], order: Sequence[str]
) -> Model:
    """Return the model whose decisions are made in this order, from nodes that stand for all."""
    nodes, decisions, utilities, known = dict(made), {}, [], set[str]()
    for node in map(nodes.pop, order):
        new = tuple([name for name in node.parents if name not in known])
        decisions[node.name] = Decision(node.name, new, node.line)
        known.update(new, [node.name])
        nodes[node.name] = decision_node(
            node.name, node.states, node.line, node.description, node.label
        )
    for node in map(nodes.pop, payoffs):
        if payoffs[node.name].kept:
            values, description = node.table.values.T, node.description
            utilities.append(
                Utility(node.name, node.parents, values, description=description, label=node.label)
            )
    return Model(nodes, decisions=decisions, utilities=tuple(utilities))


def _check_roles(
    drafts: Sequence[Draft],
    choices: Sequence[DecisionDraft],
    payoffs: Mapping[str, UtilityDraft],
    problems: Problems,
) -> None:
    """Note what is wrong with the number, the links or the names of decisions and payoffs."""
    chance = [draft for draft in drafts if not isinstance(draft, DecisionDraft | UtilityDraft)]
    if not (chance or choices):
        problems.add("the network has only utility nodes", drafts[0].line)
    if len(choices) > limits.DECISIONS:
        extra = choices[limits.DECISIONS]
        cause = f"the network passes the limit of {limits.DECISIONS:,} decisions"
        problems.add(cause, extra.line, extra.name)
    for draft in [draft for draft in drafts if not draft.broken]:
        for name in filter(payoffs.__contains__, draft.parents):
            cause = f"it depends on the utility node {quote(name)}, and payoffs can only be added"
            problems.add(cause, draft.parents_line or draft.line, draft.name)
            draft.broken = True
    lines = {choice.name: choice.line for choice in choices}
    for name, other in namesakes(lines, chance).items():
        cause = f"the decision could be taken for the node {quote(other)}: rename one"
        problems.add(cause, lines[name], name)


def _options(choice: DecisionDraft, _: Sequence[Draft], __: Mapping[str, Node]) -> UniformRoot:
    """Make a decision's table, which is even until a policy is found."""
    return UniformRoot(len(choice.states))


def _values(
    payoff: UtilityDraft, rows: TableDraft, parents: Sequence[Draft], _: Mapping[str, Node]
) -> Table:
    """Make a utility node's table: one column of payoffs, multiplied by its weight."""
    admit_payoffs(count := math.prod(len(parent.states) for parent in parents))
    assert rows.flat is not None
    if len(rows.flat) != count:
        cause = f"the table has {counted(len(rows.flat), 'payoff')}, and needs {count:,}"
        raise mistake(cause, rows.line)
    with np.errstate(all="ignore"):
        values = (rows.flat * payoff.weight + 0.0)[:, None]  # adding 0 turns -0.0 into 0.0
    if not (in_range := np.abs(values) <= _LARGEST_PAYOFF).all():
        row = int(in_range.argmin())
        cause = f"{case_label(parents, row)} has the payoff {values[row, 0]}"
        raise mistake(f"{cause}, which must be a number within ±1e300", rows.line)
    return Table(values, values)
