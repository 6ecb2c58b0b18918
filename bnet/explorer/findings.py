"""Evidence as the page holds it: a list of findings, each with a name, a kind and a value."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from bnet.errors import QueryError
from bnet.model.domains.bins import Interval
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_node
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.text import quote

Finding = dict[str, Any]

_LISTED = 20  # observations of interchangeable copies, past which their order is not kept
_ARGUMENTS = {
    **dict.fromkeys(("is", "any", "counts"), "evidence"),
    "likelihood": "likelihood",
    "do": "do",
}


def from_findings(model: Model, findings: Iterable[Finding]) -> Evidence:
    given: dict[str, dict[str, Any]] = {argument: {} for argument in _ARGUMENTS.values()}
    for finding in findings:
        name, kind, value = finding["name"], finding["kind"], finding["value"]
        if kind == "counts":
            value = dict(value)
        elif kind == "any":  # as a list, it could pass for several observations
            value = set(value)
        elif kind == "do" and isinstance(node := find_node(model, name), Node):
            value = {value: node.repeat}
        if name in (part := given[_ARGUMENTS[kind]]):
            raise QueryError(f"{quote(name)} is given twice: give it once")
        part[name] = value
    return resolve(model, given["evidence"], given["likelihood"], given["do"])


def to_findings(evidence: Evidence) -> list[Finding]:
    model, by_node = evidence.model, dict[Node, list[int]]()
    for variable in dict.fromkeys([*evidence.findings, *evidence.forced]):
        by_node.setdefault(model.nodes[model.owners[variable].name], []).append(variable)
    result: list[Finding] = []
    for node, variables in by_node.items():
        each = {v: list(_of_variable(evidence, v)) for v in sorted(variables)}
        counted = node.repeat and node.name not in model.chained
        if whole := counted and _of_node(evidence, node, each):
            result.append(whole)
            continue
        for first, own in each.items():
            for variable in range(first, first + evidence.counts.get(first, 1)):
                name = evidence.model.variables[variable]
                result += [{"name": name, "kind": kind, "value": value} for kind, value in own]
    return result


def _of_variable(evidence: Evidence, variable: int) -> Iterator[tuple[str, Any]]:
    if variable in evidence.forced:
        is_choice = evidence.model.owners[variable].name in evidence.model.decisions
        yield "is" if is_choice else "do", evidence.reading(variable, forced=True)
    if seen := variable in evidence.observed or variable in evidence.intervals:
        owner, interval = evidence.model.owners[variable], evidence.intervals.get(variable)
        yield "is", _spelled(owner, interval) if interval else evidence.reading(variable)
    if weights := evidence.weights.get(variable):
        states = [] if seen else evidence.value(variable)
        if isinstance(states, list) and states:
            yield ("any", states) if states[1:] else ("is", states[0])
        else:
            yield "likelihood", list(map(float, weights))


def _spelled(node: Node, interval: Interval) -> str:
    """As text that is read back as this interval, and not as a bin or with other ends."""
    assert node.bins
    low, high, closed, whole = interval
    if math.isfinite(low) and math.isfinite(high) and not all(closed):
        if node.bins.confined and closed[1] and high == node.bins.ends[1]:
            high = math.inf
        elif node.bins.confined and closed[0] and low == node.bins.ends[0]:
            low = -math.inf
        else:  # text has no open end between two numbers, so it is moved just past any atom
            step = max(1e-10 * (high - low), 1e-11 * max(-low, high))
            low, high = low + step * (not closed[0]), high - step * (not closed[1])
    text = str(Interval(low, high, closed, whole))
    if text in node.states or (whole and high - low == 1):
        first, _, last = text.partition("..")
        return f"{first} .. {last or first}"
    return text


def _of_node(
    evidence: Evidence, node: Node, each: Mapping[int, list[tuple[str, Any]]]
) -> Finding | None:
    """The one finding that says the same as those on a repeated node's copies, if there is one."""
    span, kinds = evidence.model.copies[node.name], {k for own in each.values() for k, _ in own}
    if kinds not in ({"is"}, {"do"}):
        return None
    counts = Counter[str]()
    for variable, ((_, value),) in each.items():
        counts[value] += evidence.counts.get(variable, 1)
    if max(each) >= span[0] + counts.total():  # counts start from the first copy, with no gaps
        return None
    if kinds == {"do"}:
        value, count = counts.most_common(1)[0]
        return {"name": node.name, "kind": "do", "value": value} if count == len(span) else None
    # They also put the copies in order of state, which matters if other nodes pair with them.
    if evidence.model.paired(node):
        return None
    in_order = len(list(groupby(each.values()))) == len(counts)
    finding = {"name": node.name, "kind": "counts", "value": list(counts.items())}
    if in_order:
        return finding
    return finding | {"reordered": True} if len(each) > _LISTED else None
