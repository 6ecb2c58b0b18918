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


class Likelihoods(NamedTuple):
    """Findings that each weigh the states of some variables."""

    variables: Sequence[int]  # that the findings are on
    parents: Sequence[Sequence[int]]
    logs: Array  # at most 0, with a row for each finding or one for all


@quietly
def measurements(evidence: Evidence) -> tuple[Evidence, list[Likelihoods]]:
    """The evidence without the numbers whose parents are all discrete, and those as likelihoods."""
    model, groups = evidence.model, dict[Node, dict[int, float]]()
    other = evidence.weights.keys() | evidence.forced.keys()
    for variable in evidence.observed if model.quantities else ():
        node = model.owners[variable]
        number = number_of(evidence, variable) if node.kind.law else None
        if number is not None and variable not in other:
            groups.setdefault(node, {})[variable] = number
    found = []
    for node, numbers in groups.items():
        law, inputs = node.kind.law, model.inputs(node)
        assert law
        assert node.bins
        read = sorted(law.inputs)
        if not law.has_density or read[8:]:
            continue
        if any(inputs[i] in model.approximate or model.nodes[inputs[i]].bins for i in read):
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
    return evidence.only(
        [v for v in evidence.findings if v not in taken]
    ) if found else evidence, found


def smoothed(
    tables: Elimination, targets: Sequence[int], evidence: Evidence, measured: Sequence[Likelihoods]
) -> Array:
    """A row for each target. They may all be one variable. It is NaN if it is impossible."""
    pairs = (zip(each.parents, children(each.logs), strict=False) for each in measured)
    added = dict(enumerate(itertools.chain.from_iterable(pairs), len(tables.graph.states)))
    known = replace(evidence, observed=evidence.observed | dict.fromkeys(added, 0))
    distinct = list(dict.fromkeys(targets))
    size, measuring = tables.graph.states[targets[0]], tables.with_tables(added)
    asked = question(core.POSTERIOR, measuring.findings(known), (), distinct)
    status, found = measuring.core.solve(asked, 1 + size * len(distinct))
    rows = np.nan if status == core.IMPOSSIBLE else found[1:].reshape(-1, size)
    return np.array(np.broadcast_to(rows, (len(targets), size)))


@quietly
def children(logs: Array) -> Iterator[Table]:
    """For each finding, the table of a child that is in its first state with that likelihood."""
    both = np.stack([logs, np.log(-np.expm1(logs))], axis=-1)
    return itertools.cycle(list(map(table_of_logs, both)))
