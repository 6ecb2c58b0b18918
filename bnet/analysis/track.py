"""A posterior at each step in time: filtering, smoothing and forecasts."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bnet import methods
from bnet.cases.request import Dialect, Known
from bnet.cases.time_series import Rows, read_steps
from bnet.errors import QueryError
from bnet.inference import Backend, Engine, summaries_by_step
from bnet.model.domains.histogram import Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import find_node, steps_of
from bnet.model.evidence.values import Given, reusable
from bnet.model.labels import states_index
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.network import Network, with_soft_do
from bnet.over_time.paths import explain
from bnet.over_time.timeline import Timeline, rows_in
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.files import PathLike, as_path
from bnet.support.text import quote

_PATH_COLUMN = "most likely path"


def track(
    net: Network,
    target: str,
    evidence: Given | PathLike = None,
    filtered: bool = False,
    *,
    sequence: Hashable | None = None,
    steps: int | None = None,
    most_likely: bool = False,
    summary: bool = False,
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
    sequence : column label, optional
        The column that names each row's sequence. Each sequence is tracked by itself, and has as
        many steps as it has rows, unless `steps` gives more.
    steps : int, optional
        The number of steps, in place of the node's repeat. Those past the evidence are forecasts.
    most_likely : bool, default False
        Whether to add a last column, "most likely path". It is the target's part in the most
        probable explanation of the target, its ancestors and the nodes that carry the past.
    summary : bool, default False
        Whether to give a numeric target's mean, sd, median and 95% interval, in place of the
        probability of each of its bins.
    likelihood : mapping, optional
        Soft evidence: for a variable, a weight for each of its states.
    do : mapping, optional
        Interventions: for a variable, the state or number that it is set to.

    Returns
    -------
    pandas.DataFrame
        A row for each step, from 1, and a column for each state or, with `summary`, the columns
        "mean", "sd", "lower", "median" and "upper". With `sequence`, the rows are indexed by the
        sequence and the step. ``attrs`` has "observed" (the last step with a finding), "filtered",
        "method" and, unless the answer is exact, "accuracy".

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
    if isinstance(evidence, str | os.PathLike):
        evidence = read_steps(as_path(evidence), Known(net.model.one_step), Dialect())
    net, do = with_soft_do(net, do)
    node = find_tracked(net.model, target)
    rows, others = rows_in(net.model, evidence, sequence)
    given = reusable(others, likelihood, do)
    options = bool(filtered), steps, most_likely, bool(summary)
    return track_rows(net.engine, node, rows, given, *options)[0]


def track_rows(
    engine: Engine,
    node: Node,
    rows: Rows | None,
    given: Mapping[str, Any],
    filtered: bool,
    steps: int | None,
    most_likely: bool,
    summary: bool,
) -> tuple[pd.DataFrame, Timeline]:
    """Do what `track` does, for rows that have been read and for the evidence `given` besides."""
    model = engine.model
    if summary and not node.domain.is_numeric:
        raise QueryError(f"{quote(node.name)} has states and no 'range', so it has no mean")
    names = [node.name] if node.repeat else _in_time(model)
    longest = max(rows.longest, 1) if rows else 1
    if steps is not None:
        steps = arguments.whole("steps", steps, longest)
    elif not rows or rows.names is None:
        steps = max(longest, *(model.nodes[name].repeat or 0 for name in names))
    timeline = Timeline(
        engine, [*names, *(rows.repeated(model) if rows else ())], rows, given, steps
    )
    values, method = timeline.answer(
        lambda stepwise: (
            stepwise.summaries(filtered) if summary else stepwise.posteriors(filtered),
            methods.of_steps(model, [node.name, *timeline.findings.nodes]),
        ),
        partial(_unrolled, node, names[0], filtered, summary),
        [node.name],
        node.name,
        (steps or longest) if filtered else 1,
    )
    columns = states_index(Summary._fields if summary else node.states).rename(node.name)
    frame = pd.DataFrame(values, timeline.index(), columns, copy=False)
    if most_likely:
        path = states_index(node.states).take(_most_likely_path(timeline, node))
        frame.insert(frame.shape[1], _PATH_COLUMN, path, allow_duplicates=True)
    frame.attrs = {"observed": timeline.findings.last_step(), "filtered": filtered}
    if method not in (methods.TABLES, methods.GAUSSIAN):
        frame.attrs["accuracy"] = engine.accuracy((), Evidence(model)) or engine.budget.accuracy
    if method == methods.SAMPLING:
        frame.attrs["error"] = frame.attrs["accuracy"]
    return methods.record(frame, method), timeline


def _unrolled(
    node: Node, timed: str, filtered: bool, summary: bool, each: Iterator[tuple[Engine, Evidence]]
) -> tuple[Array, str]:
    """Track a node in each unrolled sequence, whose steps are those of the `timed` node."""
    parts, used = [], []
    for engine, known in each:
        copies, steps = engine.model.copies[node.name], len(engine.model.copies[timed])
        if not summary and engine.model.nodes[node.name].states != node.states:
            raise QueryError(
                f"the bins of {quote(node.name)} change with the number of steps: give its "
                "'range' some edges, or ask for its summary"
            )
        answer = partial(summaries_by_step, engine) if summary else engine.track
        parts.append(answer(copies if node.repeat else [copies[0]] * steps, known, filtered))
        is_summarised = summary and node.name in engine.model.quantities
        task = Backend.summarize if is_summarised else Backend.marginals
        used.append(methods.of_question(engine, copies, known, task))
    width = len(Summary._fields if summary else node.states)
    return np.concatenate([np.empty((0, width)), *parts]), methods.of_several(used)


def _most_likely_path(timeline: Timeline, node: Node) -> Array:
    """Return a node's state at each step, in the most probable explanation.

    Its ancestors are explained with it, as are the hidden nodes that carry the past from step to
    step. To sum those out would take work that is exponential in the number of steps.
    """
    model = timeline.engine.model
    starts = [node.name, *(each.name for each in model.paired(node) if each.kind.previous)]
    if not node.repeat:
        starts += model.chained
    names = list(model.graph.ancestors(starts))
    return explain(timeline, names, names).columns()[node.name]


def find_tracked(model: Model, target: str) -> Node:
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
