"""A posterior at each step in time: filtering, smoothing and forecasts."""

from __future__ import annotations

import os

import pandas as pd

from bnet import methods
from bnet.cases.request import Dialect, Known
from bnet.cases.time_series import one_step, read_steps, repeated_columns
from bnet.errors import QueryError
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import find_node, steps_of
from bnet.model.evidence.values import Given
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.network import Network
from bnet.spec.document import is_frame
from bnet.support import arguments
from bnet.support.data_frames import Frame, as_pandas
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote
from bnet.unrolling import resolve_steps, with_steps

_PATH_COLUMN = "most likely path"


def track(
    net: Network,
    target: str,
    evidence: Given | Frame | PathLike = None,
    filtered: bool = False,
    *,
    steps: int | None = None,
    most_likely: bool = False,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """Return a node's posterior at each step in time: smoothing, filtering and forecasts.

    Parameters
    ----------
    net : Network
        A network with a repeated node.
    target : str
        The node to follow, and not one of its steps. For a node that is not repeated, `filtered`
        shows how belief in it changes.
    evidence : mapping, DataFrame, str or path-like, optional
        What is observed, in any form that `Network.query` takes but counts. Or a frame or a file of
        cases, with a row for each step and a column for each node, which adds steps if it has more
        than the network.
    filtered : bool, default False
        Whether each step is given only the evidence up to it, and that on nodes that are not
        repeated. Otherwise each is given all the evidence.
    steps : int, optional
        The number of steps, in place of the node's repeat. Those past the evidence are forecasts.
    most_likely : bool, default False
        Whether to add a last column, "most likely path". It is the target's part in the most
        probable explanation of the target, its ancestors and the nodes that carry the past.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.

    Returns
    -------
    pandas.DataFrame
        A row for each step, from 1, and a column for each state. ``attrs`` has "observed" (the last
        step with a finding), "filtered", "method" and, if a quantity is involved, "accuracy".

    Raises
    ------
    QueryError
        If an argument or the file is not valid, or the network has no steps.
    ImpossibleEvidence
        If the evidence has probability 0.
    TooLarge
        If the answer cannot be found within the network's limits.

    See Also
    --------
    bnet.charts.track : Draws the result.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("umbrella")
    >>> seen = {"Umbrella": ["yes", "yes"]}
    >>> bnet.analysis.track(net, "Rain", seen, filtered=True, steps=3).round(3)
    Rain    yes     no
    step
    1     0.818  0.182
    2     0.883  0.117
    3     0.653  0.347
    """
    given = as_pandas(evidence)
    if isinstance(evidence, str | os.PathLike):
        given = read_steps(as_path(evidence), Known(one_step(net.model)), Dialect())
    node = _node(net.model, target)
    columns = repeated_columns(net.model, given) if is_frame(given) else []
    names = [node.name] if node.repeat else _in_time(net.model)
    rows = len(given) if columns else 1
    count = max(rows, *(net.model.nodes[name].repeat or 0 for name in names))
    if steps is not None:
        count = arguments.whole("steps", steps, max(rows, 1))
    engine = with_steps(net.engine, [*names, *columns], count, fewer=True)
    engine, known = resolve_steps(engine, given, likelihood, do)
    model, known = engine.model, known.expanded()
    copies = model.copies[node.name]
    values = engine.track(copies if node.repeat else [copies[0]] * count, known, bool(filtered))
    index = pd.RangeIndex(1, count + 1, name="step")
    frame = pd.DataFrame(values, index, pd.Index(node.states, name=node.name))
    if most_likely:
        path = _most_likely_path(engine, node, known, count)
        frame.insert(frame.shape[1], _PATH_COLUMN, path, allow_duplicates=True)
    spans = [model.copies[each.name] for each in model.repeated if each.repeat == count]
    findings = known.findings
    last = max((v - span[0] + 1 for span in spans for v in findings if v in span), default=0)
    frame.attrs = {"observed": last, "filtered": bool(filtered)}
    if accuracy := engine.accuracy(copies, known):
        frame.attrs["accuracy"] = accuracy
    return methods.record(frame, methods.of_question(engine, copies, known))


def _most_likely_path(engine: Engine, node: Node, known: Evidence, steps: int) -> list[str]:
    """Return a node's state at each step, in the most probable explanation.

    Its ancestors are explained with it, as are the hidden nodes that carry the past from step to
    step. To sum those out would take work that is exponential in the number of steps.
    """
    model, settled = engine.model, known.observed | known.forced
    starts = [node.name, *(each.name for each in model.paired(node) if each.kind.previous)]
    if not node.repeat:
        starts += model.chained
    names = model.graph.ancestors(starts)
    hidden = [v for name in names for v in model.copies[name] if v not in settled]
    best = engine.most_probable(hidden, known).states
    path = [
        node.states[settled[v]] if v in settled else best[model.variables[v]]
        for v in model.copies[node.name]
    ]
    return path if node.repeat else path * steps


def _node(model: Model, target: str) -> Node:
    """Return the node to track, and refuse the name of one of its steps."""
    found = find_node(model, target)
    node = found if isinstance(found, Node) else model.node_of[found]
    if node.repeat and node is not found:
        raise QueryError(
            f"{quote(target)} is one step: track {quote(node.name)}, or query that step"
        )
    return node


def _in_time(model: Model) -> list[str]:
    """Return the repeated nodes that give the steps, for a target that is not itself repeated."""
    chains = [node for node in model.repeated if node.name in model.chained] or model.repeated
    steps_of(Model({node.name: node for node in chains}))  # which raises unless they share a repeat
    return [node.name for node in chains]
