"""The posterior at each step in time, from the findings up to that step.

The network gets a clock that stops at a random step, after which the findings count for nothing.
The posterior at a step, given that the clock stops there, is then the one wanted, so one
elimination gives them all. A long chain goes in blocks, each of which hands on the joint
distribution of the variables that later blocks need: the interface (Murphy, 2002).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import quietly
from bnet.inference.logarithms import normalised
from bnet.inference.tables.elimination import Elimination
from bnet.inference.tables.factor_graph import FactorGraph, Family
from bnet.inference.temporal.smoothing import Likelihoods, virtual_children
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.tables import computed_table
from bnet.support.arrays import Array
from bnet.support.progress import progress

_BLOCK = 250  # steps; more are slower, as their objects reach Python's oldest generation
_INTERFACE_BITS = 20  # past which the chain is taken whole

_RUNS, _STOPS = 0, 1  # the clock's third state is that it has stopped
_START = computed_table(np.array([0.5, 0.5, 0]))
_TICK = computed_table(np.array([[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]]))
_COUNTS = np.array([True, True, False])  # by the clock's state: whether a step's findings count


class _Block(NamedTuple):
    steps: range
    given: list[int]  # the variables that earlier blocks hand on
    own: list[int]
    interface: list[int]  # those of both that it hands on, and whose states are not known


def _step_of(evidence: Evidence, variable: int, steps: int) -> int | None:
    """Return a variable's step, from 0, or None if it is outside the chain and always holds."""
    node = evidence.model.node_of[variable]
    return variable - evidence.model.copies[node.name][0] if node.repeat == steps else None


@quietly
def filtered(
    tables: Elimination, targets: Sequence[int], evidence: Evidence, measured: Sequence[Likelihoods]
) -> Array:
    """Return a row for each target, which is NaN from where the findings are impossible."""
    graph, steps, size = tables.graph, len(targets), tables.graph.states[targets[0]]
    timed = [v for v in evidence.findings if _step_of(evidence, v, steps) is not None]
    known = tables.findings(evidence.only(set(evidence.findings).difference(timed)))
    gated, earlier = _by_step(evidence, [*measured, *_as_likelihoods(evidence, timed)], steps)
    needs = [
        [t, *(p for own, _ in gates for p in own)] for t, gates in zip(targets, gated, strict=True)
    ]
    needs[0] += [*known.observed, *known.weights, *(p for own, _ in earlier for p in own)]
    # A report is the target's state if the clock stops at its step, and one more state if not.
    reported = np.where(np.arange(3) == _STOPS, np.arange(size)[:, None], size)
    report, found = computed_table(np.eye(size + 1)[reported]), np.full((steps, size), np.nan)

    with progress("Filtering", steps) as advance:
        for span, given, own, interface in _blocks(graph, needs, known.states, _BLOCK):
            place = {variable: number for number, variable in enumerate([*given, *own])}
            clocks = range(len(place), len(place) + len(span))
            reports = range(clocks.stop, clocks.stop + len(span))
            families: list[Family] = [((), UniformRoot(graph.states[v]).own_table) for v in given]
            families += [([place[p] for p in graph.parents[v]], graph.tables[v]) for v in own]
            families += [((), _START), *(((clock,), _TICK) for clock in clocks[:-1])]
            ticks = list(zip(span, clocks, strict=True))
            families += [((place[targets[step]], clock), report) for step, clock in ticks]
            families += [([place[p] for p in parents], table) for parents, table in earlier]
            families += [
                ([*(place[p] for p in parents), clock], table)
                for step, clock in ticks
                for parents, table in gated[step]
            ]
            seen = Evidence(
                evidence.model,
                {place[v]: known.observed[v] for v in place if v in known.observed},
                {place[v]: tuple(known.weights[v]) for v in own if v in known.weights},
                {place[v]: known.forced[v] for v in place if v in known.forced},
            )
            seen.observed |= dict.fromkeys(range(reports.stop, len(families)), 0)
            block = Elimination(FactorGraph.of_tables(families), tables.budget)
            _, logs = block.log_joints((), reports, seen, in_logs=True)
            found[span.start : span.stop] = normalised(np.reshape(logs, (len(span), -1))[:, :size])
            if span.stop == steps or np.isnan(found[span[-1]]).any():
                break
            seen.observed[clocks[-1]] = _RUNS
            joint, _ = block.log_joints([place[v] for v in interface], (), seen, in_logs=True)
            earlier = [(interface, next(virtual_children(joint[None] - joint.max())))]
            advance(len(span))
    return found


def by_queries(
    posterior: Callable[[Sequence[int], Evidence], Array],
    targets: Sequence[int],
    evidence: Evidence,
) -> Array:
    """Filter with a query for each step, in a time that grows with the square of their number."""
    times = {v: _step_of(evidence, v, len(targets)) or 0 for v in evidence.findings}
    rows = []
    with progress("Filtering", len(targets)) as advance:
        for step, target in enumerate(targets):
            known = evidence.only([v for v, time in times.items() if time <= step])
            rows.append(posterior([target], known))
            advance(1)
    return np.array(rows)


def _blocks(
    graph: FactorGraph, needs: Sequence[Sequence[int]], settled: Container[int], length: int
) -> list[_Block]:
    """Cut the chain into blocks of `length` steps. `needs` lists the variables of each step.

    A variable belongs to the first block that needs it, or needs a descendant of it.
    """
    spans = [range(len(needs))[start : start + length] for start in range(0, len(needs), length)]
    owned, last = [list[int]() for _ in spans], dict[int, int]()
    for span, own in zip(spans, owned, strict=True):
        pending = list(itertools.chain.from_iterable(needs[span.start : span.stop]))
        for variable in pending:
            if variable not in last:
                own.append(variable)
                pending += graph.parents[variable]
            last[variable] = span.stop
    blocks, given = [], list[int]()
    for span, own in zip(spans, owned, strict=True):
        handed = [variable for variable in (*given, *own) if last[variable] > span.stop]
        interface = [variable for variable in handed if variable not in settled]
        if sum(math.log2(graph.states[variable]) for variable in interface) > _INTERFACE_BITS:
            return _blocks(graph, needs, settled, len(needs))
        blocks.append(_Block(span, given, own, interface))
        given = handed
    return blocks


def _by_step(
    evidence: Evidence, findings: Sequence[Likelihoods], steps: int
) -> tuple[list[list[Family]], list[Family]]:
    """Return each step's findings as tables that also take the clock, and the timeless ones."""
    gated, others = [list[Family]() for _ in range(steps)], list[Family]()
    for variables, parents, logs in findings:
        if (step := _step_of(evidence, variables[0], steps)) is None:
            others += zip(parents, virtual_children(logs), strict=False)
            continue
        tables = virtual_children(np.where(_COUNTS, logs[..., None], 0).reshape(len(logs), -1))
        for variable, own, table in zip(variables, parents, tables, strict=False):
            gated[step + variable - variables[0]].append((own, table))
    return gated, others


def _as_likelihoods(evidence: Evidence, variables: Sequence[int]) -> Iterator[Likelihoods]:
    """Yield findings on states as likelihoods, with the equal ones of a node together."""
    alike: dict[object, list[int]] = {}
    for v in variables:
        key = evidence.model.node_of[v].name, evidence.observed.get(v), evidence.weights.get(v)
        alike.setdefault(key, []).append(v)
    for group in alike.values():
        weights = np.array(evidence.as_weights(group[0]))
        logs = np.log((weights / (weights.max() or 1)).astype(float))
        yield Likelihoods(group, [(variable,) for variable in group], logs[None])
