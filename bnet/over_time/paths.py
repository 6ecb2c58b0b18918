"""The most probable explanation, which over a chain is the most likely path."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bnet.errors import MissingCopy
from bnet.inference import BLANK, Engine, Explanation, Stepwise
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_node, find_variables
from bnet.model.evidence.values import reusable
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.over_time.timeline import Timeline, rows_in
from bnet.support.arguments import as_several
from bnet.support.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


class Best(NamedTuple):
    """The best states, in two forms, and their posterior. Each is made only if it is read."""

    states: Callable[[], dict[Any, str]]  # as `Explanation.states` has them
    columns: Callable[[], dict[str, Array]]  # by node: its state at each step, or BLANK
    log_probability: Callable[[], float]


def most_probable(
    engine: Engine, over: Any, sequence: Hashable | None, evidence: Any, likelihood: Any, do: Any
) -> Explanation:
    """Answer `Network.mpe`, whose arguments these are."""
    model, over = engine.model, None if over is None else list(as_several(over))
    rows, evidence = rows_in(model, evidence, sequence)
    if not (rows or model.chained):
        best = _unrolled(engine, resolve(model, evidence, likelihood, do), over)
        return Explanation(best.states, partial(_path, model, best, None), best.log_probability)
    if rows:
        names = rows.repeated(model)
        repeats = {max(model.nodes[name].repeat or 0, rows.longest) for name in names}
    else:
        repeats = {max(model.nodes[name].repeat or 0 for name in model.chained)}
        names = [name for name in model.chained if model.nodes[name].repeat in repeats]
    steps = min(repeats) if sequence is None else None
    given = reusable(evidence, likelihood, do)
    timeline = Timeline(engine, names, rows, given, steps, fewer=steps is None)
    # Chains of different lengths cannot take their steps together.
    whole = _whole_nodes(model, over) if steps is None or len(repeats) == 1 else None
    best = explain(timeline, over, whole)
    return Explanation(best.states, partial(_path, model, best, timeline), best.log_probability)


def explain(timeline: Timeline, over: Any, whole: Collection[str] | None) -> Best:
    """Explain the variables of `over`, which are all the copies of the `whole` nodes, if any."""
    unrolled = partial(_each_unrolled, timeline, over, whole or ())
    if whole is None:
        return timeline.answer(None, unrolled)
    return timeline.answer(partial(_stepwise, timeline, whole), unrolled, whole)


def _whole_nodes(model: Model, over: list[Any] | None) -> list[str] | None:
    """Return the nodes that `over` names, or None if it names a single copy of one."""
    if over is None:
        return [name for name, copies in model.copies.items() if copies[0] in model.reported]
    try:
        found = [find_node(model, name) for name in over]
    except MissingCopy:  # which the unrolled model may have
        return None
    if any(isinstance(each, int) and model.node_of[each].repeat for each in found):
        return None
    nodes = [each if isinstance(each, Node) else model.node_of[each] for each in found]
    return list(dict.fromkeys(node.name for node in nodes))


def _stepwise(timeline: Timeline, whole: Collection[str], stepwise: Stepwise) -> Best:
    chosen, log = stepwise.most_probable()
    nodes, findings, sequences = timeline.engine.model.nodes, timeline.findings, timeline.sequences

    def columns() -> dict[str, Array]:
        found = {}
        for name in whole:
            codes = (findings.states | chosen)[name, 0]
            if name in timeline.timed:
                found[name] = codes
            elif not nodes[name].repeat:
                found[name] = np.repeat(codes, sequences.lengths)
        return found

    def states() -> dict[Any, str]:
        found: list[dict[str, str]] = [{} for _ in sequences.lengths]
        for name, copy in sorted(chosen, key=lambda key: list(whole).index(key[0])):
            node, codes = nodes[name], chosen[name, copy]
            is_open = np.ones(len(codes), bool)
            for known in (findings.states, findings.forced):
                is_open &= known.get((name, copy), BLANK) == BLANK
            owners, copies = np.arange(len(found)), np.full(len(found), copy)
            if name in timeline.timed:
                owners, copies = owners.repeat(sequences.lengths), sequences.steps()
            each = (column[is_open].tolist() for column in (owners, copies, codes))
            for owner, own_copy, code in zip(*each, strict=True):
                found[owner][f"{name}_{own_copy + 1}" if node.repeat else name] = node.states[code]
        return _by_sequence(timeline, found)

    return Best(states, columns, log)


def _unrolled(
    engine: Engine, known: Evidence, over: Any, timed: Collection[str] | None = None
) -> Best:
    """Explain one case. By default, the `timed` nodes are those named that have the most copies."""
    model, known = engine.model, known.expanded()
    named = dict.fromkeys(model.reported if over is None else find_variables(model, over))
    settled = known.observed | known.forced
    hidden = [variable for variable in named if variable not in settled]
    chosen, log = engine.most_probable(hidden, known)

    def states() -> dict[str, str]:
        pairs = zip(hidden, chosen, strict=True)
        return {model.variables[v]: model.node_of[v].states[state] for v, state in pairs}

    def columns() -> dict[str, Array]:
        found = settled | dict(zip(hidden, chosen, strict=True))
        nodes = {model.node_of[v].name: model.node_of[v].repeat for v in named}
        steps = max([model.nodes[name].repeat or 1 for name in timed or nodes], default=1)
        return {
            name: np.resize([found.get(v, BLANK) for v in model.copies[name]], steps)
            for name, repeat in nodes.items()
            if not repeat or (name in timed if timed else repeat == steps)
        }

    return Best(states, columns, lambda: log)


def _each_unrolled(
    timeline: Timeline, over: Any, whole: Collection[str], each: Iterator[tuple[Engine, Evidence]]
) -> Best:
    parts = [_unrolled(engine, known, over, timeline.timed) for engine, known in each]

    def columns() -> dict[str, Array]:
        found = [part.columns() for part in parts] or [dict.fromkeys(whole, np.zeros(0, int))]
        return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

    def states() -> dict[Any, str]:
        return _by_sequence(timeline, [part.states() for part in parts])

    return Best(states, columns, lambda: math.fsum(part.log_probability() for part in parts))


def _by_sequence(timeline: Timeline, states: list[dict[str, str]]) -> dict[Any, str]:
    if timeline.labels is None:
        return states[0]
    pairs = zip(timeline.labels.tolist(), states, strict=True)
    return {(label, name): state for label, own in pairs for name, state in own.items()}


def _path(model: Model, best: Best, timeline: Timeline | None) -> pd.DataFrame:
    import pandas as pd

    from bnet.model.labels import categories, states_index

    found = best.columns()
    columns = {
        place: pd.Categorical.from_codes(codes, dtype=categories(model.nodes[name]), validate=False)
        for place, (name, codes) in enumerate(found.items())
    }
    steps = max(map(len, columns.values()), default=0)
    is_named = timeline is not None and timeline.labels is not None
    index = timeline.index() if timeline and is_named else pd.RangeIndex(1, steps + 1, name="step")
    path = pd.DataFrame(columns, index, copy=False)
    path.columns = states_index(tuple(found)).view()  # an Index of text is slow to make anew
    return path
