"""GeNIe's multi-attribute utility nodes, as a weight for each of the utility nodes under them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

import numpy as np

from bnet.errors import mistake
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.expressions.terms import Term
from bnet.formats.foreign.shared.influence import UtilityDraft
from bnet.formats.foreign.shared.markup import Element
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.model.assemble import Draft
from bnet.model.ordering import dependency_order
from bnet.model.problems import Problems
from bnet.support.text import counted, quote, unknown

TAGS = ("mau", "maux")
_CONSTANT = ""  # the key of the constant term, among the names in a weighted sum


def weigh(elements: Mapping[Draft, Element], problems: Problems) -> None:
    """Set each utility node's weight in the total.

    As in GeNIe's engine, SMILE, the total is the sum of the nodes that no other adds up. A
    multi-attribute node keeps only its constant term.
    """
    by_name = {draft.name: draft for draft in elements}
    payoffs = {draft.name: draft for draft in elements if isinstance(draft, UtilityDraft)}
    sums: dict[str, dict[str, float]] = {}
    for draft in [each for each in payoffs.values() if elements[each].tag in TAGS]:
        with problems.catch(draft.line, draft.name):
            parents, draft.parents = draft.parents, ()
            if draft.broken:
                continue
            draft.broken = True  # until it has been read without error
            if others := [name for name in parents if name not in payoffs]:
                if others[0] not in by_name:
                    raise mistake(unknown("parent", others[0], by_name))
                cause = f"its way of adding utilities depends on {quote(others[0])}"
                raise mistake(f"{cause}: make that a parent of the utility nodes instead")
            weights = sums[draft.name] = _weights(elements[draft], draft.name, parents)
            constant = weights.pop(_CONSTANT, 0.0)
            draft.table = TableDraft(draft, draft.line, np.array([constant]))
            draft.kept, draft.broken = bool(constant), False
    order, cycles = dependency_order(sums)
    for cycle in cycles:
        cause = f"the parents form a cycle: {' -> '.join(cycle)}. Remove one of these links."
        problems.add(cause, payoffs[cycle[0]].line, cycle[0])
    # A node that others add up counts only through them, so weights pass down from the totals.
    for weights in sums.values():
        for name in weights:
            payoffs[name].weight = 0.0
    for total in reversed(order):
        for name, weight in sums[total].items():
            payoffs[name].weight += weight * payoffs[total].weight


def _weights(element: Element, name: str, parents: Sequence[str]) -> dict[str, float]:
    """Return each parent's weight, from the node's list of weights or from its expression."""
    weights = dict.fromkeys(parents, 0.0)
    if element.tag == "mau":
        numbers = element.one("weights").numbers()
        if len(numbers) != len(parents) or not np.isfinite(numbers).all():
            cause = f"it needs {counted(len(parents), 'finite weight')}, one for each parent"
            raise mistake(cause, element.one("weights").line)
        for parent, number in zip(parents, numbers.tolist(), strict=True):
            weights[parent] += number
        return weights
    found = [e for e in element.walk() if e.text and e.tag not in ("parents", "property")]
    if len(found) != 1:
        raise mistake(f"it needs one expression, and has {len(found)}")
    left, equals, right = found[0].text.partition("=")
    text = right if equals and left.strip() == name else found[0].text
    try:
        sum_ = _linear(Expression(text).term, weights)
        return weights | {key: float(weight) for key, weight in sum_.items()}
    except (ExpressionError, ArithmeticError):
        cause = f"{quote(text.strip())} is not a weighted sum of its parents"
        raise mistake(f"{cause}, and payoffs can only be added", found[0].line) from None


def _linear(term: Term, names: Collection[str]) -> dict[str, Fraction]:
    """Return each name's weight in a term. Raises an ExpressionError if it is not linear."""
    if term.op == "number":
        return {_CONSTANT: term.value}
    if term.op == "name" and term.value in names:
        return {term.value: Fraction(1)}
    parts = [_linear(arg, names) for arg in term.args]
    varying = [part for part in parts if part.keys() != {_CONSTANT}]
    if term.op in ("+", "sum"):
        total: defaultdict[str, Fraction] = defaultdict(Fraction)
        for key, weight in [item for part in parts for item in part.items()]:
            total[key] += weight
        return total
    if term.op == "inv" and not varying:
        return {_CONSTANT: 1 / parts[0][_CONSTANT]}
    if term.op not in ("*", "neg") or len(varying) > 1:
        raise ExpressionError
    factor = math.prod(part[_CONSTANT] for part in parts if part not in varying)
    scaled = varying[0] if varying else {_CONSTANT: Fraction(1)}
    return {key: w * (-factor if term.op == "neg" else factor) for key, w in scaled.items()}
