"""Smoothing, which is every step's marginal in one elimination, and findings as likelihoods."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnet import core
from bnet.core import question
from bnet.expressions.arrays import quietly
from bnet.inference.evidence import number_of
from bnet.inference.tables.elimination import Elimination
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.model.tables import Table, table_of_logs
from bnet.support.arrays import Array

_MOST_PARENTS = 8  # of a measurement, whose likelihood is listed for all their combinations


class Likelihoods(NamedTuple):
    """Findings that each weigh the states of some variables."""

    variables: Sequence[int]  # that the findings are on
    parents: Sequence[Sequence[int]]
    logs: Array  # at most 0, with a row for each finding or one for all


@quietly
def measurements(evidence: Evidence) -> tuple[Evidence, list[Likelihoods]]:
    """Take out of the evidence the numbers on laws whose parents are all discrete.

    Each is only a likelihood for those parents, so it needs no cells. Return the rest of the
    evidence, and those likelihoods.
    """
    model, groups = evidence.model, dict[Node, dict[int, float]]()
    other = evidence.weights.keys() | evidence.forced.keys()
    for variable in evidence.observed if model.quantities else ():
        node = model.node_of[variable]
        number = number_of(evidence, variable) if node.kind.law else None
        if number is not None and variable not in other:
            groups.setdefault(node, {})[variable] = number
    found = []
    for node, numbers in groups.items():
        law, inputs = node.kind.law, model.inputs(node)
        assert law
        read = sorted(law.inputs)
        if not law.has_density or len(read) > _MOST_PARENTS:
            continue
        if any(
            inputs[i] in model.involving_quantities or model.nodes[inputs[i]].domain.is_numeric
            for i in read
        ):
            continue
        states = itertools.product(*(range(len(model.nodes[inputs[i]].states)) for i in read))
        cases = np.array(list(states), dtype=int)
        seen = node.domain.nearest(np.array(list(numbers.values())))[:, None]
        logs = law.log_likelihood(dict(zip(read, cases.T, strict=True)), seen)
        logs = np.broadcast_to(logs, (len(numbers), len(cases)))
        if np.isfinite(top := logs.max(axis=1, keepdims=True)).all():
            parents = [[own[i] for i in read] for own in map(model.parents.__getitem__, numbers)]
            found.append(Likelihoods(list(numbers), parents, logs - top))
    taken = {variable for each in found for variable in each.variables}
    rest = evidence.only([v for v in evidence.findings if v not in taken]) if found else evidence
    return rest, found


def smoothed(
    tables: Elimination, targets: Sequence[int], evidence: Evidence, measured: Sequence[Likelihoods]
) -> Array:
    """Return a row for each target, which may all be one variable. It is NaN if impossible."""
    pairs = (zip(each.parents, virtual_children(each.logs), strict=False) for each in measured)
    added = dict(enumerate(itertools.chain.from_iterable(pairs), len(tables.graph.states)))
    known = replace(evidence, observed=evidence.observed | dict.fromkeys(added, 0))
    distinct = list(dict.fromkeys(targets))
    size, measuring = tables.graph.states[targets[0]], tables.with_tables(added)
    asked = question(core.POSTERIOR, measuring.findings(known), (), distinct)
    status, found = measuring.core.solve(asked, 1 + size * len(distinct))
    rows = np.nan if status == core.IMPOSSIBLE else found[1:].reshape(-1, size)
    return np.array(np.broadcast_to(rows, (len(targets), size)))


@quietly
def virtual_children(logs: Array) -> Iterator[Table]:
    """Turn each row of likelihoods into a child to observe in its first state (virtual evidence).

    The tables repeat for ever, so that one row can serve any number of findings.
    """
    both = np.stack([logs, np.log(-np.expm1(logs))], axis=-1)
    return itertools.cycle(list(map(table_of_logs, both)))
