"""A form of a law that does not depend on how it was spelled, or on the order of its parents.

Laws with the same form are the same. Two with different forms may yet be the same, as `2 * X` and
`X + X` are. Those are listed as different, which is the safe way to be wrong.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from bnet.expressions.terms import ASSOCIATIVE, Term
from bnet.model.kinds.formula import Formula
from bnet.model.node import Node

Input = tuple[str, Sequence[str]]  # a parent's name, and its states

_UNORDERED = (*ASSOCIATIVE, "==", "!=", "logaddexp")


def form_of_node(node: Node, inputs: Sequence[Input]) -> Any:
    """Return the form of a node's kind, in which what belongs to a state has that state's name."""
    kind = node.kind
    if isinstance(kind, Formula) and not node.bins:
        return dict(zip(node.states, form_of(kind.terms, inputs), strict=True))
    if kind.law:
        return form_of(kind, inputs)
    # A gate or the like is the tables that it runs on. The last has a column for each state.
    *helpers, last = kind.factors
    columns = dict(zip(node.states, last.table.values.T.tolist(), strict=True))
    steps = [(each.inputs, each.table.values.tobytes()) for each in helpers]
    return list(inputs), steps, last.inputs, columns


def form_of(item: Any, inputs: Sequence[Input]) -> Any:
    """Return the form of a law or a term, or of anything that one holds."""
    if isinstance(item, Term):
        return _of_term(item, inputs)
    if dataclasses.is_dataclass(item):
        own = [getattr(item, field.name) for field in dataclasses.fields(item) if field.compare]
        return type(item).__name__, form_of(own, inputs)
    if isinstance(item, tuple | list):
        return [form_of(part, inputs) for part in item]
    return f"{float(item):.12g}" if isinstance(item, Fraction | float | int) else item


def _of_term(term: Term, inputs: Sequence[Input]) -> Any:
    if term.op == "input":
        return inputs[term.value][0] if term.value >= 0 else term.value
    args = [_of_term(arg, inputs) for arg in term.args]
    if term.op == "lookup" and all(arg.op == "input" for arg in term.args):
        cases = itertools.product(*(inputs[arg.value][1] for arg in term.args))
        labels = (sorted(zip(args, case, strict=True)) for case in cases)
        return sorted(zip(labels, form_of(term.constants, inputs), strict=True))
    return (
        term.op,
        form_of(term.value, inputs),
        sorted(args, key=repr) if term.op in _UNORDERED else args,
    )
