"""Many cases at once: their posteriors or probabilities, and the E step of EM.

Cases go in chunks. The rows of a chunk are the states of the slot `ROW`, so they share their cells
and their tables. Similar cases are put in the same chunk, since they need similar cells.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.backend import Impossible
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK, Cases
from bnet.inference.cells.question.bulk_evidence import CaseBatch, count_codes
from bnet.inference.cells.question.discrete import DiscreteNetwork
from bnet.inference.cells.question.slots import ROW
from bnet.inference.cells.tasks.posterior_query import (
    SHARED_MEMORY,
    PosteriorQuery,
    PosteriorRequest,
    compute,
)
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.tables import Table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.progress import progress

Result = TypeVar("Result")

_CHUNK_ROWS = 256  # more rows share more work, but need more cells to suit them all
_SHRINK = 4  # times fewer rows are tried, when a chunk is too large

_EVIDENCE_ONLY = PosteriorRequest(rarest_evidence=0.0)


def in_chunks(
    batch: CaseBatch, order: Array, budget: Budget, job: Callable[[Budget, CaseBatch], Result]
) -> Iterator[tuple[Array, Result | None]]:
    """Run a job on the rows in `order`, a chunk at a time. Yield each chunk's rows and result.

    The result is None if all those rows are impossible. `TooLarge` is raised only for a lone row.
    """
    start, size = 0, _CHUNK_ROWS
    while start < len(order):
        rows = order[start : start + size]
        memory = min(budget.memory, SHARED_MEMORY) if len(rows) > 1 else budget.memory
        try:
            yield rows, job(budget._replace(memory=memory), batch.take(rows))
        except Impossible:
            yield rows, None
        except TooLarge:
            if len(rows) == 1:
                raise
            size = max(len(rows) // _SHRINK, 1)
            continue
        start += len(rows)


def _chunks_of_cases(
    request: PosteriorRequest,
    evidence: Evidence,
    cases: Cases,
    budget: Budget,
    job: Callable[[PosteriorRequest, Evidence, Budget, CaseBatch], Result],
) -> Iterator[tuple[Array, Result | None]]:
    """Run `in_chunks` on each group of cases that have numbers for the same variables.

    Those variables have no cells in that group, so each group has a different network.
    """
    # A first column, which is always finite, gives the array its rows if there are no numbers.
    has_number = np.isfinite([np.zeros(cases.length), *cases.numbers.values()]).T
    patterns, pattern_of = np.unique(has_number, axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        rows = np.flatnonzero(pattern_of.ravel() == index)
        numbers = dict(compress(cases.numbers.items(), pattern[1:]))
        codes = {v: column for v, column in cases.codes.items() if column[rows].max() > BLANK}
        batch = count_codes(CaseBatch(cases.length, codes, numbers), evidence, request.targets)
        # The last keys sort first. Numbers and bins say most about where a case needs its cells.
        by_bins = sorted(batch.codes, key=lambda v: bool(evidence.model.node_of[v].bins))
        columns = *batch.counts.values(), *map(codes.__getitem__, by_bins), *numbers.values()
        keys = [column[rows] for column in columns]
        order = rows[np.lexsort(keys)] if keys else rows
        yield from in_chunks(batch, order, budget, partial(job, request, evidence))


def score(target: int | None, cases: Cases, evidence: Evidence, budget: Budget) -> Array:
    """Return each case's posterior, of shape (cases, states), or NaN for an impossible case.

    With no target, return each case's log-probability, of shape (cases, 1).
    """
    first, distinct_row = cases.distinct()
    cases = cases.take(first)
    if target is None:
        request, scores = _EVIDENCE_ONLY, np.full((cases.length, 1), -np.inf)
    else:
        states = len(evidence.model.node_of[target].states)
        request, scores = PosteriorRequest([target]), np.full((cases.length, states), np.nan)
    with progress("Scoring", cases.length) as advance:
        for rows, found in _chunks_of_cases(request, evidence, cases, budget, compute):
            if found and target is None:
                scores[rows, 0] = found.log_evidence
            elif found:
                scores[rows] = found.probabilities[0]
            advance(len(rows))
    return scores[distinct_row]


def _settled(
    request: PosteriorRequest, evidence: Evidence, budget: Budget, batch: CaseBatch
) -> DiscreteNetwork:
    """Return a network whose own cells are fine enough for a request, with no extrapolation."""
    return PosteriorQuery(request, evidence, budget, batch).refine(extrapolate=False).discrete


class ExpectationStep:
    """The E step of EM. The cells are settled once, and serve for each later set of tables."""

    @quietly
    def __init__(self, model: Model, cases: Cases, budget: Budget) -> None:
        chunks = _chunks_of_cases(_EVIDENCE_ONLY, Evidence(model), cases, budget, _settled)
        self._chunks, self._length = list(chunks), cases.length

    @quietly
    def gradient(self, model: Model, weights: Array) -> tuple[Array, dict[Table, Array]]:
        """Return each case's log-probability, and the gradient of their weighted sum by table."""
        logs, gradient = np.full(self._length, -np.inf), dict[Table, Array]()
        for rows, first in self._chunks:
            if first is None:
                continue
            variables = first.reduced.table_variables
            kinds = {slot: model.node_of[each].kind for slot, each in variables.items()}
            discrete = first.with_kinds(kinds)
            logs[rows] = discrete.log_joint()
            if logs[rows].min() == -np.inf:
                continue
            # If ROW gives each row its weight over its probability, the gradient of the one
            # log P(evidence) is the weighted mean of the rows' gradients.
            prior = np.log(weights[rows]) - (logs[rows] - discrete.log_offsets)
            discrete = discrete.with_kinds({ROW: Tabular(table_of_logs(prior - prior.max()))})
            tables = discrete.tables
            of_model = {factor.table for kind in kinds.values() for factor in kind.factors}
            relevant = tables.ancestors((), tables.findings(discrete.evidence))
            slots = [slot for slot in relevant if tables.graph.tables[slot] in of_model]
            means = tables.gradient((), slots, discrete.evidence)
            for slot, mean in zip(slots, means, strict=True):
                table = tables.graph.tables[slot]
                gradient[table] = gradient.get(table, 0) + mean[..., 0] * weights[rows].sum()
        return logs, gradient
