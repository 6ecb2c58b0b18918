"""Drawing cases forward through the laws themselves, with no cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnet.errors import QueryError
from bnet.expressions.arrays import quietly, snapped
from bnet.inference.cells.conditions import Conditions
from bnet.inference.cells.findings import Tally, tallied
from bnet.inference.cells.layout import ancestors, truncated
from bnet.inference.cells.misses import NearMisses
from bnet.inference.evidence import number_of
from bnet.inference.sampling.weighting import Draw, Draws, Mixture
from bnet.model.domains.bins import Interval
from bnet.model.domains.cells import Cells
from bnet.model.draws import Drawn, draw, inputs_of, within
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Uniforms
from bnet.support.arrays import Array
from bnet.support.text import quote


@quietly
def _family(
    evidence: Evidence, variable: int, drawn: Mapping[int, Drawn]
) -> tuple[list[Drawn], list[int]]:
    """A variable's parents as drawn, and their sizes. Raises if its law fails in any case."""
    model = evidence.model
    node, parents = model.owners[variable], model.parents[variable]
    family = [drawn[parent] for parent in parents]
    law = node.kind.law
    for fault in law.faults(inputs_of(node, family)) if law and law.inputs else ():
        if fault.where.any():
            raise model.mistake(node, f"in a drawn case, {fault.cause_in(fault.where)}")
    return family, [len(model.owners[parent].states) for parent in parents]


def forward(
    evidence: Evidence, variables: Iterable[int], drawn: dict[int, Drawn], uniforms: Uniforms
) -> None:
    """Draw the variables that are not yet drawn, parents first, under any interventions."""
    model = evidence.model
    for variable in sorted(variables, key=model.parents_first):
        if variable in drawn:
            continue
        if variable in evidence.forced:
            drawn[variable] = held(evidence, variable, True, uniforms())
        else:
            drawn[variable] = draw(
                model.owners[variable], *_family(evidence, variable, drawn), uniforms
            )


def held(evidence: Evidence, variable: int, forced: bool, points: Array) -> Drawn:
    state = (evidence.forced if forced else evidence.observed)[variable]
    states, bins = np.full(len(points), state), evidence.model.owners[variable].bins
    if not bins:
        return Drawn(states)
    number = number_of(evidence, variable, forced)
    if number is None:
        return Drawn(states, within(bins.cells, states, points))
    return Drawn(states, bins.domain.nearest(np.full(len(points), number)))


def weighted_draws(target: int, evidence: Evidence) -> Draws:
    """For likelihood weighting."""
    model, (evidence, tallies) = evidence.model, tallied(evidence, [target])
    leaves = [model.copies[name][0] for name, _, _ in tallies]
    needed = [target, *evidence.findings, *truncated(model)]
    needed += [parent for leaf in leaves for parent in model.parents[leaf]]
    order = ancestors(model, needed, lambda v: () if v in evidence.forced else model.parents[v])
    conditions, misses = Conditions(model), NearMisses()
    draw = partial(_weighted, target, tallies, order)

    def doubts() -> Iterator[tuple[str, Draw]]:
        misses.check()
        for name, other in conditions.unmet():
            yield name, partial(draw, replace(evidence, model=other), Conditions(other), misses)

    return Draws(len(order), partial(draw, evidence, conditions, misses), doubts)


@quietly
def _weighted(
    target: int,
    tallies: Mapping[Tally, int],
    order: Sequence[int],
    evidence: Evidence,
    conditions: Conditions,
    misses: NearMisses,
    uniforms: Mixture,
) -> tuple[Array, Array]:
    model = evidence.model
    drawn: dict[int, Drawn] = {}
    logs = np.zeros(len(uniforms()))

    def chance(variable: int, state: int, number: float | Interval | None) -> Array:
        node, (parents, sizes) = model.owners[variable], _family(evidence, variable, drawn)
        if node.kind.law and isinstance(number, Interval):
            law = node.kind.law.within(float(number.low), float(number.high))
            assert law
            found = law.log_likelihood(inputs_of(node, parents), np.zeros(()))
        elif node.kind.law and node.bins:
            inputs, seen = inputs_of(node, parents), node.domain.nearest(np.array(number))
            found = node.kind.law.log_likelihood(inputs, seen)
            misses.note(node, inputs, float(seen), len(logs))
        else:
            found = node.kind.log_chance(inputs_of(node, parents), sizes, uniforms, state)
        return np.nan_to_num(found, nan=-np.inf, neginf=-np.inf)

    for variable in order:
        node, number = model.owners[variable], number_of(evidence, variable)
        law, state = node.kind.law, evidence.observed.get(variable)
        if variable in evidence.forced and number is not None:  # within the bin that is forced
            logs = logs + np.log(1.0 * (state == evidence.forced[variable]))
            drawn[variable] = held(evidence, variable, False, uniforms())
        elif state is None or variable in evidence.forced or (law and node.bins and number is None):
            forward(evidence, [variable], drawn, uniforms)
        else:
            logs = logs + (found := chance(variable, state, number))
            drawn[variable] = held(evidence, variable, False, uniforms())
            if law and not law.has_density and found.max() == -np.inf:
                raise QueryError(
                    f"no drawn case gave {quote(node.name)} exactly this value: give an interval"
                )
        logs = logs + np.log(_allowed(evidence, variable, drawn[variable]))
    for (name, state, seen), times in tallies.items():
        logs = logs + times * chance(model.copies[name][0], state, seen)
    leaves = [model.copies[name][0] for name, _, _ in tallies]
    for variable in (v for v in (*order, *leaves) if v not in evidence.forced):
        node = model.owners[variable]
        conditions.note(node, inputs_of(node, [drawn[p] for p in model.parents[variable]]))
    discrete = {
        model.variables[v]: each.states for v, each in drawn.items() if each.numbers is None
    }
    corrections = uniforms.log_weights()
    misses.end_batch(logs + corrections, discrete)
    conditions.weigh(np.exp(corrections))
    (states, numbers), bins = drawn[target], model.owners[target].bins
    if bins and bins.can_overflow and numbers is not None:
        low, high = snapped(bins.bounds[[0, -1]])
        states = states + len(bins.names) * ((snapped(numbers) < low) | (snapped(numbers) > high))
    return states, logs


def _allowed(evidence: Evidence, variable: int, drawn: Drawn) -> Array:
    """The weight that the findings on a variable give to what was drawn for it."""
    weights, node = np.ones(len(drawn.states)), evidence.model.owners[variable]
    if variable in evidence.observed:
        weights *= drawn.states == evidence.observed[variable]
    if variable in evidence.weights:
        weights *= np.array(evidence.weights[variable], dtype=float)[drawn.states]
    limits = Interval(*node.limits) if node.limits and variable not in evidence.forced else None
    for interval in filter(None, (evidence.intervals.get(variable), limits)):
        assert drawn.numbers is not None
        points = Cells(drawn.numbers, drawn.numbers)
        weights *= points.shares(
            np.array(float(interval.low)), np.array(float(interval.high)), interval.closed
        )
    return weights
