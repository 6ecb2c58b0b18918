"""A target's joint probability with evidence that changes one finding at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_int64
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bnet import core
from bnet.errors import QueryError, TooLarge
from bnet.inference.impact import Impact
from bnet.inference.logarithms import normalised
from bnet.inference.tables.elimination import Elimination, log_scale
from bnet.model.evidence.findings import Evidence, times
from bnet.model.evidence.values import Weights
from bnet.support.arrays import Array
from bnet.support.progress import progress
from bnet.support.text import quote

Change = tuple[int, Weights | None]  # a variable's new weights, or that it has none


def impact(tables: Elimination, target: int, evidence: Evidence) -> Impact:
    weights = {finding: evidence.as_weights(finding) for finding in evidence.findings}
    base = evidence.only([])
    present: list[Change] = list(weights.items())
    absent: list[Change] = [(finding, None) for finding in weights]
    alone = _revise(tables, target, base, {}, _one_at_a_time(present, absent))
    without = _revise(tables, target, base, weights, _one_at_a_time(absent, present))
    return Impact.of(alone[0], without[0], alone[1:], without[1:])


def _one_at_a_time(changes: Sequence[Change], undoings: Sequence[Change]) -> list[list[Change]]:
    """Return a stage for each change, which first undoes the change before it."""
    return [[undoings[i - 1], change] if i else [change] for i, change in enumerate(changes)]


def trace(tables: Elimination, target: int, base: Evidence, stages: Sequence[Evidence]) -> Array:
    """Return the posterior before the first stage and after each. It is NaN once impossible."""
    _check_intervals([base, *stages])
    weights: dict[int, Weights] = {}
    changes: list[list[Change]] = []
    for stage in stages:
        new = {v: times(stage.as_weights(v), weights.get(v)) for v in stage.findings}
        weights |= new
        changes.append(list(new.items()))
    with np.errstate(invalid="ignore"):
        return normalised(_revise(tables, target, base.for_tables(), {}, changes))


def _check_intervals(stages: Iterable[Evidence]) -> None:
    """Refuse two intervals that end in one bin: their shares of it cannot just be multiplied."""
    cut: set[tuple[int, int]] = set()
    for stage in stages:
        for variable, interval in stage.intervals.items():
            bins, name = stage.model.node_of[variable].bins, stage.model.variables[variable]
            assert bins
            shares = enumerate(bins.shares(interval, name))
            here = {(variable, index) for index, share in shares if 0 < share < 1}
            if twice := here & cut:
                _, index = next(iter(twice))
                raise QueryError(
                    f"two intervals of {quote(name)} end inside its bin "
                    f"{bins.names[index]}: give one of them, or add an edge to the range"
                )
            cut |= here


def _revise(
    tables: Elimination,
    target: int,
    base: Evidence,
    start: Mapping[int, Weights],
    stages: Sequence[Sequence[Change]],
) -> Array:
    """Return log P(state, evidence) at the start and after each stage. `base` always holds.

    One plan serves them all, unless leaving the findings' variables open makes it too large.
    """
    try:
        return _by_one_plan(tables, target, base, start, stages)
    except TooLarge:
        pass
    weights, rows = dict[int, Weights | None](start), []
    with progress("Weighing findings", len(stages) + 1) as advance:
        for changes in [(), *stages]:
            weights.update(changes)
            rows.append(tables.log_joints([target], (), _observing(base, weights))[0])
            advance(1)
    return np.array(rows)


def _by_one_plan(
    tables: Elimination,
    target: int,
    base: Evidence,
    start: Mapping[int, Weights],
    stages: Sequence[Sequence[Change]],
) -> Array:
    """Do the same in the core, which redoes only the steps of the plan that a change reaches."""
    states = tables.graph.states
    changes = [change for stage in stages for change in stage]
    scales: dict[int, float] = {}  # the logarithm of what each variable's weights were divided by

    def scaled(variable: int, weights: Weights | None) -> list[float]:
        weights = times(weights or [Fraction(1)] * states[variable], base.weights.get(variable))
        top = max(weights) or 1
        scales[variable] = math.log(top)
        return [float(weight if top == 1 else weight / top) for weight in weights]

    first = {v: np.array(scaled(v, start.get(v))) for v in dict(changes).keys() | start.keys()}
    rest = replace(base, weights={v: own for v, own in base.weights.items() if v not in first})
    findings = tables.findings(rest)
    if not findings.weights.keys().isdisjoint(first):  # a finding contradicts an intervention
        return np.full((len(stages) + 1, states[target]), -np.inf)
    offsets, values = [log_scale(rest) + sum(scales.values())], list[float]()
    for variable, weights in changes:
        before = scales[variable]
        values += scaled(variable, weights)
        offsets.append(offsets[-1] + (scales[variable] - before))

    findings = findings._replace(weights={**findings.weights, **first})
    logs = core.allocate((len(changes) + 1, states[target]))
    tables.core.call(
        core.library.bnet_revise,
        "Weighing findings",
        core.question(core.REVISION, findings, [target]),
        c_int64(len(changes)),
        np.array([variable for variable, _ in changes], np.int32).tobytes(),
        np.array(values).tobytes(),
        core.pointer(logs),
    )
    ends = np.cumsum([0, *map(len, stages)])
    return np.asarray(logs[ends] + np.array(offsets)[ends, None])


def _observing(base: Evidence, weights: Mapping[int, Weights | None]) -> Evidence:
    """Add the weights to the evidence. Those that leave only one state become observations."""
    observed, soft = dict(base.observed), dict(base.weights)
    for variable, new in weights.items():
        if new is None:
            continue
        if variable not in observed and sum(new) == max(new) == 1:
            observed[variable] = new.index(1)
        else:
            soft[variable] = times(new, soft.get(variable))
    return replace(base, observed=observed, weights=soft)
