"""What is believed of each node, given some evidence: the numbers behind its card."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from bnet.drawing.cards import groups_of, has_summary, is_curved
from bnet.drawing.curves import Curve, binned_curve, largest_atom, make_curve, mixture
from bnet.inference import Engine
from bnet.model.accuracy import RAREST, is_relative
from bnet.model.domains.cells import Cells
from bnet.model.domains.shape import Profile, Shape, Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.model.tables import certainty
from bnet.support.arrays import Array

_MOST_MIXED = 30  # copies of a numeric node, with different posteriors, in one curve
_LEAST = 1e-252  # of an exact answer, well above where floats lose digits

Copies = Mapping[int, int]  # variables of one node, each with how many copies it stands for


class Belief(NamedTuple):
    values: Array  # 0 only for a state that is impossible
    least: float  # a probability below this has no digits that are sure
    summary: Summary | None = None
    atom: tuple[float, float] | None = None  # a value, and the probability of exactly that
    curve: Curve | None = None
    shape: Shape | None = None
    steps: Array | None = None  # of a chain: a row for each, and a column for each group of states


def beliefs(
    engine: Engine,
    evidence: Evidence,
    shown: Sequence[Copies],
    priors: Sequence[Belief | None] | None = None,
) -> list[Belief]:
    """The mean over each set of copies, but for a whole chain, which keeps its steps apart.

    A curve has its prior's on the same scale.
    """
    model, found = evidence.model, []
    nodes = [model.nodes[model.owners[next(iter(copies))].name] for copies in shown]
    whole = [
        n.name in model.chained and len(c) == n.repeat for n, c in zip(nodes, shown, strict=True)
    ]
    asked = [
        v for copies, is_chain in zip(shown, whole, strict=True) if not is_chain for v in copies
    ]
    posterior = _posteriors(engine, evidence, asked) if asked else {}
    for copies, node, is_chain, prior in zip(
        shown, nodes, whole, priors or repeat(None), strict=False
    ):
        if is_chain:
            found.append(_course(engine, evidence, node))
            continue
        rows = [posterior[variable] for variable in copies]
        values = np.average(rows, axis=0, weights=list(copies.values())) if rows[1:] else rows[0]
        accuracy = engine.accuracy(copies, evidence)
        belief = Belief(values, _least(node, accuracy))
        found.append(_numeric(engine, evidence, copies, belief, prior) if node.bins else belief)
    return found


def _least(node: Node, accuracy: float | None) -> float:
    return _LEAST if not accuracy else RAREST if is_relative(node) else accuracy


def _course(engine: Engine, evidence: Evidence, node: Node) -> Belief:
    """Its values are those of the last step."""
    span = evidence.model.copies[node.name]
    rows = engine.track(span, evidence, False)
    steps = np.stack([rows[:, states].sum(axis=1) for _, states in groups_of(node)], axis=1)
    # A float can be 1 while another state is left.
    steps = np.minimum(steps, 1 - 1e-12 * (np.count_nonzero(steps, axis=1, keepdims=True) > 1))
    return Belief(rows[-1], _least(node, engine.accuracy(span, evidence)), steps=steps)


def _posteriors(engine: Engine, evidence: Evidence, variables: Sequence[int]) -> dict[int, Array]:
    owners, known = evidence.model.owners, evidence.observed | evidence.forced
    if not evidence.model.has_many_copies:
        found = dict(zip(variables, engine.marginals(variables, evidence), strict=True))
    elif engine.log_probability(evidence) == -math.inf:
        raise engine.impossible(evidence)
    else:  # one at a time, counts need not be spelled out
        found = {
            v: certainty(len(owners[v].states), known[v])
            if v in known
            else engine.posterior([v], evidence)
            for v in variables
        }
    doubtful = [v for v, values in found.items() if v not in known and not values.all()]
    for variable, possible in engine.possible(doubtful, evidence).items():
        found[variable] = np.maximum(found[variable], possible * sys.float_info.min)
    return found


def _numeric(
    engine: Engine, evidence: Evidence, copies: Copies, belief: Belief, prior: Belief | None
) -> Belief:
    """With a summary and, in place of many bars that have no labels, a curve."""
    model = evidence.model
    node = model.owners[next(iter(copies))]
    assert node.bins
    numbers = evidence.numbers | evidence.settings
    if all(v in numbers for v in copies):
        profile = _of_numbers(node.domain.nearest(np.array([numbers[v] for v in copies])), copies)
    else:
        few = len(copies) <= _MOST_MIXED
        profiles = list(filter(None, (engine.profile_if_any(v, evidence) for v in copies if few)))
        if len(profiles) < len(copies):
            return belief._replace(curve=binned_curve(node.bins, belief.values))
        profile = mixture(profiles, list(copies.values()))
    belief = belief._replace(shape=profile.shape)
    # In an observed bin, a mean would be only that bin's.
    given = all(v in evidence.observed or v in evidence.forced for v in copies)
    if has_summary(node) and not given:
        belief = belief._replace(summary=profile.summary, atom=largest_atom(profile.shape))
    if not is_curved(node):
        return belief
    stepped = node.name not in model.quantities
    return belief._replace(curve=make_curve(profile, prior and prior.shape, stepped))


def _of_numbers(numbers: Array, copies: Copies) -> Profile:
    values, places = np.unique(numbers, return_inverse=True)
    masses = np.bincount(places, list(copies.values()))
    return Profile.of(Shape(Cells(values, values), masses / masses.sum()))


def representatives(node: Node, evidence: Evidence) -> Copies:
    """The copies whose mean a card shows: the unobserved ones, if there are any. A chain shows all.

    Copies with the same findings at the same place in every node of that repeat have the same
    posterior, so one serves for all.
    """
    model = evidence.model
    span = model.copies[node.name]
    if not node.repeat or node.name in model.chained:
        return dict.fromkeys(span, 1)
    alike = [n for n in model.repeated if n.repeat == node.repeat and n.name not in model.tallied]
    spans = [span] if node.name in model.tallied else [model.copies[n.name] for n in alike]
    parts: list[Mapping[int, object]] = [evidence.observed, evidence.weights, evidence.forced]
    parts += [evidence.intervals, evidence.numbers, evidence.settings]
    places = {v - each[0] for each in spans for part in parts for v in part if v in each}
    first, found = dict[object, int](), Counter[int]()
    for place in sorted(places):
        findings = tuple(part.get(each[place]) for each in spans for part in parts)
        found[first.setdefault(findings, span[place])] += evidence.counts.get(span[place], 1)
    if rest := len(span) - found.total():
        found[next(v for v in reversed(span) if v - span[0] not in places)] = rest
    free = {
        v: n for v, n in found.items() if v not in evidence.observed and v not in evidence.forced
    }
    return free or found
