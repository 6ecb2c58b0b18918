"""A posterior at each step in time: filtering, smoothing and forecasts."""

from __future__ import annotations

import os
from typing import Any

import pandas as pd

from bnet.cases.request import Dialect, Known
from bnet.cases.steps import one_step, read_steps, stepped
from bnet.errors import QueryError
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_node, steps_of
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.ordering import reachable
from bnet.network import Network
from bnet.spec.document import is_frame
from bnet.support import arguments
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote

PATH = "most likely path"


def track(
    net: Network,
    target: str,
    evidence: Given | pd.DataFrame | PathLike = None,
    filtered: bool = False,
    *,
    steps: int | None = None,
    most_likely: bool = False,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """A row for each step, from 1, and a column for each state.

    Each is given all the evidence or, if `filtered`, only that up to its step. The evidence may
    be a frame or a file with a row for each step, which adds steps if it has more. `steps` sets
    their number. `attrs["observed"]` is the last with a finding: those after it are forecasts.
    `most_likely` adds a last column: the target's part in the `mpe` of all that it is tied to.
    """
    given: Any = evidence
    if isinstance(evidence, str | os.PathLike):
        given = read_steps(as_path(evidence), Known(one_step(net.model)), Dialect())
    node, columns = _node(net.model, target), stepped(net.model, given) if is_frame(given) else []
    names, rows = [node.name] if node.repeat else _in_time(net.model), len(given) if columns else 1
    count = max(rows, *(net.model.nodes[name].repeat or 0 for name in names))
    if steps is not None:
        count = arguments.whole("steps", steps, max(rows, 1))
    net, known = net.with_steps([*names, *columns], count, fewer=True).by_step(
        given, likelihood, do
    )
    model, known = net.model, known.expanded()
    span = model.copies[node.name]
    values = net.engine.track(span if node.repeat else [span[0]] * count, known, bool(filtered))
    frame = pd.DataFrame(
        values, pd.RangeIndex(1, count + 1, name="step"), pd.Index(node.states, name=node.name)
    )
    spans = [model.copies[each.name] for each in model.repeated if each.repeat == count]
    findings = known.findings
    last = max((v - own[0] + 1 for own in spans for v in findings if v in own), default=0)
    frame.attrs = {"observed": last, "filtered": bool(filtered)}
    if most_likely:
        frame.insert(frame.shape[1], PATH, _path(net, node, known, count), allow_duplicates=True)
    if accuracy := net.engine.accuracy(span, known):
        frame.attrs["accuracy"] = accuracy
    return frame


def _path(net: Network, node: Node, known: Evidence, steps: int) -> list[str]:
    """With its ancestors, and the hidden steps that carry the past: summing them is exponential."""
    model, settled = net.model, known.observed | known.forced
    starts = [node.name, *(each.name for each in model.paired(node) if each.kind.previous)]
    starts += [] if node.repeat else model.chained
    names = reachable(starts, lambda name: model.nodes[name].sources)
    hidden = [v for name in names for v in model.copies[name] if v not in settled]
    best = net.engine.most_probable(hidden, known).states
    path = [
        node.states[settled[v]] if v in settled else best[model.variables[v]]
        for v in model.copies[node.name]
    ]
    return path if node.repeat else path * steps


def _node(model: Model, target: str) -> Node:
    found = find_node(model, target)
    node = found if isinstance(found, Node) else model.owners[found]
    if node.repeat and node is not found:
        raise QueryError(
            f"{quote(target)} is one step: track {quote(node.name)}, or query that step"
        )
    return node


def _in_time(model: Model) -> list[str]:
    """The nodes whose steps a node that is not repeated is followed through."""
    chains = [node for node in model.repeated if node.name in model.chained] or model.repeated
    steps_of(Model({node.name: node for node in chains}))
    return [node.name for node in chains]
