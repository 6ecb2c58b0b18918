"""Converting evidence to and from the page's JSON.

The page holds a list of findings, each with a name, a kind and a value. `Finding` in
`web/types.d.ts` lists the kinds.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from bnet.errors import QueryError
from bnet.model.domains.interval import Interval
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_node
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.text import quote

Finding = dict[str, Any]
Case = Mapping[str, Any]  # some findings, with the params that the user has changed

# Observations on more copies than this become counts, even if that loses their order.
_MAX_LISTED_COPIES = 20
# The argument of a query that takes each kind of finding.
_ARGUMENTS = {"likelihood": "likelihood", "do": "do"}
_ARGUMENTS |= dict.fromkeys(("is", "any", "counts"), "evidence")


def evidence_from_json(model: Model, findings: Iterable[Finding]) -> Evidence:
    """Return the evidence that the page's findings give."""
    return resolve(model, **arguments_from_json(model, findings))


def arguments_from_json(model: Model, findings: Iterable[Finding]) -> dict[str, dict[str, Any]]:
    """Return the page's findings as the `evidence`, `likelihood` and `do` of a query."""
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
    return given


def evidence_to_json(evidence: Evidence) -> list[Finding]:
    """Return evidence as the page's findings, with those on copies combined where possible."""
    model, by_node = evidence.model, dict[Node, list[int]]()
    if model.soft:
        raise QueryError("the explorer can set a node only to one state, and not at random")
    for variable in dict.fromkeys([*evidence.findings, *evidence.forced]):
        by_node.setdefault(model.nodes[model.node_of[variable].name], []).append(variable)
    result: list[Finding] = []
    for node, variables in by_node.items():
        by_variable = {v: list(_variable_findings(evidence, v)) for v in sorted(variables)}
        can_combine = node.repeat and node.name not in model.ordered
        if can_combine and (combined := _combined_finding(evidence, node, by_variable)):
            result.append(combined)
            continue
        for first, own in by_variable.items():
            for variable in range(first, first + evidence.counts.get(first, 1)):
                name = evidence.model.variables[variable]
                result += [{"name": name, "kind": kind, "value": value} for kind, value in own]
    return result


def _variable_findings(evidence: Evidence, variable: int) -> Iterator[tuple[str, Any]]:
    """Yield the kind and the value of each finding on one variable."""
    if variable in evidence.forced:
        has_prior = evidence.model.node_of[variable].kind.has_prior
        yield "do" if has_prior else "is", evidence.reading(variable, forced=True)
    if seen := variable in evidence.observed or variable in evidence.intervals:
        owner, interval = evidence.model.node_of[variable], evidence.intervals.get(variable)
        yield "is", _interval_text(owner, interval) if interval else evidence.reading(variable)
    if weights := evidence.weights.get(variable):
        states = [] if seen else evidence.value(variable)
        if isinstance(states, list) and states:
            yield ("any", states) if len(states) > 1 else ("is", states[0])
        else:
            yield "likelihood", list(map(float, weights))


def _interval_text(node: Node, interval: Interval) -> str:
    """Return text that the page reads back as this interval, and never as the name of a bin."""
    low, high, closed, whole = interval
    if math.isfinite(low) and math.isfinite(high) and not all(closed):
        if node.domain.confined and closed[1] and high == node.domain.ends[1]:
            high = math.inf
        elif node.domain.confined and closed[0] and low == node.domain.ends[0]:
            low = -math.inf
        else:
            # The text `low..high` includes both ends, so an open end is moved slightly inwards.
            step = max(1e-10 * (high - low), 1e-11 * max(-low, high))
            low = low if closed[0] else low + step
            high = high if closed[1] else high - step
    text = str(Interval(low, high, closed, whole))
    if text in node.states or (whole and high - low == 1):
        # Spaces around the dots keep it from being taken for the name of a bin.
        first, _, last = text.partition("..")
        return f"{first} .. {last or first}"
    return text


def _combined_finding(
    evidence: Evidence, node: Node, by_variable: Mapping[int, list[tuple[str, Any]]]
) -> Finding | None:
    """Return one finding that says the same as all those on a node's copies, if there is one."""
    span = evidence.model.copies[node.name]
    kinds = {kind for findings in by_variable.values() for kind, _ in findings}
    if kinds not in ({"is"}, {"do"}):
        return None
    counts = Counter[str]()
    for variable, ((_, value),) in by_variable.items():
        counts[value] += evidence.counts.get(variable, 1)
    if max(by_variable) >= span[0] + counts.total():  # counts cannot skip a copy
        return None
    if kinds == {"do"}:
        value, count = counts.most_common(1)[0]
        return {"name": node.name, "kind": "do", "value": value} if count == len(span) else None
    # Counts also sort the copies by state, which is wrong if other nodes are paired with them.
    if evidence.model.paired(node):
        return None
    in_order = len(list(groupby(by_variable.values()))) == len(counts)
    finding = {"name": node.name, "kind": "counts", "value": list(counts.items())}
    if in_order:
        return finding
    return finding | {"reordered": True} if len(by_variable) > _MAX_LISTED_COPIES else None
