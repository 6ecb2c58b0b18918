"""Many cases at once. The rows of a chunk share their cells, and are the states of one variable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.backend import Impossible
from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.inference.cells.beliefs import Inquiry, Wanted, beliefs
from bnet.inference.cells.discrete import Discrete
from bnet.inference.cells.findings import Rows, Tally
from bnet.inference.cells.slots import ROW
from bnet.model.domains.shape import Summary
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.tables import Table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.progress import progress

Result = TypeVar("Result")
Scenario = tuple[Evidence, Counter[Tally]]

_CHUNK = 256  # rows
_CHUNK_MEMORY = 2**28  # past this, rows that need different cells are cheaper apart


def _chunks(
    rows: Rows, order: Array, budget: Budget, job: Callable[[Budget, Rows], Result]
) -> Iterator[tuple[Array, Result | None]]:
    """None for a chunk whose rows are all impossible."""
    start, size = 0, _CHUNK
    while start < len(order):
        members = order[start : start + size]
        memory = min(budget.memory, _CHUNK_MEMORY) if len(members) > 1 else budget.memory
        try:
            yield members, job(budget._replace(memory=memory), rows.take(members))
        except Impossible:
            yield members, None
        except TooLarge:
            if len(members) == 1:
                raise
            size = max(len(members) // 4, 1)
            continue
        start += len(members)


def _groups(cases: Cases) -> Iterator[tuple[Rows, Array]]:
    """The rows that have numbers for the same variables, with similar ones next to each other."""
    columns = list(cases.numbers)
    given = np.isfinite([np.zeros(cases.length), *cases.numbers.values()]).T
    patterns, which = np.unique(given, axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        numbers = {v: cases.numbers[v] for v, has in zip(columns, pattern[1:], strict=True) if has}
        members = np.flatnonzero(which.ravel() == index)
        codes = {v: code for v, code in cases.codes.items() if code[members].max() >= 0}
        keys = [column[members] for column in (*codes.values(), *numbers.values())]
        yield Rows(cases.length, codes, numbers), members[np.lexsort(keys or [members])]


def score(target: int | None, cases: Cases, evidence: Evidence, budget: Budget) -> Array:
    """Each row's posterior, NaN if it is impossible. With no target, its log-probability."""
    first, which = cases.distinct()
    cases, size = (
        cases.take(first),
        1 if target is None else len(evidence.model.owners[target].states),
    )
    wanted = Wanted(total=0.0) if target is None else Wanted([target])
    posteriors, logs = np.full((cases.length, size), np.nan), np.full(cases.length, -np.inf)
    with progress("Scoring", cases.length) as advance:
        for rows, order in _groups(cases):
            for members, found in _chunks(rows, order, budget, partial(beliefs, wanted, evidence)):
                if found:
                    logs[members] = found.logs
                    posteriors[members] = found.probabilities[0] if found.probabilities else 1
                advance(len(members))
    return logs[which, None] if target is None else posteriors[which]


def scenarios(
    target: int, given: Sequence[Scenario], budget: Budget, summarise: bool, total: bool
) -> tuple[Array, Array, list[Summary | None]]:
    """The posterior, log-probability and summary in each. Those of one Evidence go together."""
    size = len(given[0][0].model.owners[target].states)
    posteriors, logs = np.full((len(given), size), np.nan), np.full(len(given), -np.inf)
    summaries: list[Summary | None] = [None] * len(given)
    groups: dict[int, list[int]] = {}
    for index, (evidence, _) in enumerate(given):
        groups.setdefault(id(evidence), []).append(index)
    with progress("Weighing findings", len(given)) as advance:
        for group in map(np.array, groups.values()):
            evidence, tallies = given[group[0]][0], [given[index][1] for index in group]
            keys = dict.fromkeys(key for tally in tallies for key in tally)
            rows = Rows(len(group), tallies={k: np.array([t[k] for t in tallies]) for k in keys})
            measured = [target] * (summarise and target not in evidence.numbers)
            wanted = Wanted([target], summarised=measured, total=0.0 if total else None)
            job = partial(beliefs, wanted, evidence)
            for members, found in _chunks(rows, np.arange(len(group)), budget, job):
                if found:
                    posteriors[group[members]], logs[group[members]] = (
                        found.probabilities[0],
                        found.logs,
                    )
                    for index, profile in zip(
                        group[members], *found.profiles or [[]], strict=False
                    ):
                        summaries[index] = profile.summary if logs[index] > -np.inf else None
                advance(len(members))
    return posteriors, logs, summaries


class Expectation:
    """The E step of EM. The cells are settled once, and serve for each later set of tables."""

    def __init__(self, model: Model, cases: Cases, budget: Budget) -> None:
        def settled(limits: Budget, rows: Rows) -> Discrete:
            return Inquiry(Wanted(total=0.0), Evidence(model), limits, rows).answer(False).discrete

        self._chunks = [
            chunk
            for rows, order in _groups(cases)
            for chunk in _chunks(rows, order, budget, settled)
        ]
        self._length = cases.length

    @quietly
    def gradient(self, model: Model, weights: Array) -> tuple[Array, dict[Table, Array]]:
        """Each row's log-probability, and the derivative of their weighted sum by each table."""
        logs, gradient = np.full(self._length, -np.inf), dict[Table, Array]()
        for members, old in self._chunks:
            if old is None:
                continue
            kinds = {slot: model.owners[each].kind for slot, each in old.layout.tables.items()}
            discrete = old.with_kinds(kinds)
            logs[members] = found = discrete.joint()
            if found.min() == -np.inf:
                continue
            # With each row weighted by its inverse probability, one derivative is the sum of all.
            shares = np.log(weights[members]) - (found - discrete.offsets)
            discrete = discrete.with_kinds({ROW: Tabular(table_of_logs(shares - shares.max()))})
            tables = discrete.tables
            own = {factor.table for kind in kinds.values() for factor in kind.factors}
            needed = tables.ancestors((), tables.findings(discrete.evidence))
            slots = [slot for slot in needed if tables.graph.tables[slot] in own]
            for slot, slope in zip(
                slots, tables.gradient((), slots, discrete.evidence), strict=True
            ):
                table = tables.graph.tables[slot]
                gradient[table] = gradient.get(table, 0) + slope[..., 0] * weights[members].sum()
        return logs, gradient
