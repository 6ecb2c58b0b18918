"""What each finding does to a posterior."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.inference.numbers import log_sum
from bnet.inference.whatif import WhatIf
from bnet.model.evidence import Evidence, Given, resolve, times
from bnet.model.lookup import find_state, find_variable, is_several
from bnet.model.nodes import Model
from bnet.model.tables import Array
from bnet.network import Network
from bnet.progress import progress
from bnet.text import quote


def trace(
    net: Network,
    target: str,
    steps: Iterable[Mapping[Any, Any]] | Mapping[Any, Any],
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """The posterior after each step, with a column per state. Row 0 is before the first.

    A step is evidence, and adds to those before. On a repeated node it goes on from the last
    step's copy. One mapping in place of a list makes a step of each of its findings. Any
    `evidence` holds from row 0. `attrs["steps"]` describes the steps.
    """
    model = net.model
    variable, base = find_variable(model, target), resolve(model, evidence, likelihood, do)
    stages = list(_stages(model, steps, base))
    _check_intervals([base, *stages])
    variables = {finding for stage in stages for finding in stage.findings}
    state = WhatIf(net.engine, variable, base, variables, {})
    rows = [state.now()]
    with progress("Tracing", len(stages)) as advance:
        for stage in stages:
            if rows[-1].max() == -np.inf:
                break
            for finding in stage.findings:
                state.set(finding, times(stage.as_weights(finding), state.weights.get(finding)))
            rows.append(state.now())
            advance(1)
    if rows[-1].max() == -np.inf:
        raise net.engine.impossible(state.evidence({}))
    frame = pd.DataFrame(
        _normalised(rows), pd.RangeIndex(len(rows), name="step"), net.labels.index(variable)
    )
    frame.attrs["steps"] = tuple(", ".join(map(stage.describe, stage.findings)) for stage in stages)
    return net.labels.with_edges(frame, variable)


def _check_intervals(stages: Iterable[Evidence]) -> None:
    """The shares of a bin in two intervals do not multiply to its share in both."""
    cut: set[tuple[int, int]] = set()
    for stage in stages:
        for variable, interval in stage.intervals.items():
            bins = stage.model.owners[variable].bins
            assert bins
            here = {(variable, i) for i, share in enumerate(bins.shares(interval)) if 0 < share < 1}
            for _, index in here & cut:
                raise QueryError(
                    f"two intervals of {quote(stage.model.variables[variable])} end inside its bin "
                    f"{bins.names[index]}: give one of them, or add an edge to the range"
                )
            cut |= here


def _stages(model: Model, steps: Any, base: Evidence) -> Iterator[Evidence]:
    used: Counter[str] = Counter()
    for variable in base.findings:
        _note_copy(model, variable, used)
    split = isinstance(steps, Mapping)
    if not is_several(steps):
        raise QueryError("the steps must be a list of evidence, such as [{'A': 'x'}, {'B': 'y'}]")
    for step in [dict([item]) for item in steps.items()] if split else steps:
        stage = resolve(model, step, after=used)
        for variable in stage.findings:
            _note_copy(model, variable, used)
        yield from (stage.only([v]) for v in sorted(stage.findings)) if split else [stage]


def _note_copy(model: Model, variable: int, used: Counter[str]) -> None:
    name = model.owners[variable].name
    used[name] = max(used[name], variable - model.copies[name][0] + 1)


def _normalised(logs: Any) -> Array:
    weights = np.exp(logs - np.max(logs, axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def impact(
    net: Network,
    target: str,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    state: object = None,
) -> pd.DataFrame:
    """A row for each finding, the most influential first.

    influence: how far the posterior moves when it is left out (total variation, 0 to 1).
    alone, without: the probability of `state` given it alone, and given all the others.
    beforehand, given_others: its own probability. One that the others make rarer conflicts.

    `state` is the most probable one by default. `attrs` has "state", "prior" and "posterior".
    """
    model, engine = net.model, net.engine
    variable, known = find_variable(model, target), resolve(model, evidence, likelihood, do)
    posterior = engine.posterior([variable], known)
    chosen = int(posterior.argmax()) if state is None else find_state(model, variable, state)
    weights = {finding: known.as_weights(finding) for finding in known.findings}
    nothing = WhatIf(engine, variable, known.only([]), weights, {})
    everything = WhatIf(engine, variable, known.only([]), weights, weights)
    alone, without = np.empty((2, len(weights), len(posterior)))
    with progress("Weighing findings", len(weights)) as advance:
        for row, (finding, weight) in enumerate(weights.items()):
            alone[row], without[row] = nothing.peek(finding, weight), everything.peek(finding, None)
            advance(1)
    columns = {
        "finding": list(map(known.describe, weights)),
        "influence": np.abs(_normalised(without) - posterior).sum(axis=1) / 2,
        "alone": _normalised(alone)[:, chosen],
        "without": _normalised(without)[:, chosen],
        "beforehand": np.exp(log_sum(alone.T)),
        "given_others": np.exp(log_sum(everything.now()) - log_sum(without.T)),
    }
    index = pd.Index([model.variables[finding] for finding in weights], name="variable")
    # Rounded, so that findings with the same influence stay in the order given.
    frame = pd.DataFrame(columns, index).iloc[
        np.argsort(-np.round(columns["influence"], 12), kind="stable")
    ]
    frame.attrs = {
        "target": model.variables[variable],
        "state": model.owners[variable].states[chosen],
        "prior": float(_normalised(nothing.now())[chosen]),
        "posterior": float(posterior[chosen]),
    }
    return frame
