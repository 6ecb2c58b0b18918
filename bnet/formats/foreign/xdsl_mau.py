"""GeNIe's multi-attribute utility nodes, as a weight for each of the utility nodes under them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from bnet.errors import ModelError, mistake
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.formats.foreign.shared.influence import UtilityDraft
from bnet.formats.foreign.shared.markup import Element
from bnet.formats.foreign.shared.reading import ContinuousDraft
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
    from bnet.formats.foreign.shared.gaussian import regression

    found = [e for e in element.walk() if e.text and e.tag not in ("parents", "property")]
    if len(found) != 1:
        raise mistake(f"it needs one expression, and has {len(found)}")
    left, equals, right = found[0].text.partition("=")
    text = right if equals and left.strip() == name else found[0].text
    try:
        payoffs = [ContinuousDraft(parent) for parent in weights]
        constant, _, *slopes = regression(Expression(text).term, payoffs)
        return dict(zip(weights, slopes, strict=True)) | {_CONSTANT: constant}
    except (ExpressionError, ModelError):
        cause = f"{quote(text.strip())} is not a weighted sum of its parents"
        raise mistake(f"{cause}, and payoffs can only be added", found[0].line) from None
