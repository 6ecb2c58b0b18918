"""Evidence as a layout takes it: copies that are alike as counts, and findings that vary by row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bnet.inference.evidence import number_of
from bnet.model.domains.bins import Interval
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array

Tally = tuple[
    str, int, float | Interval | None
]  # a repeated leaf, a state, and what was seen of it

_MANY = 8  # findings of one interval. Fewer get cells, which can follow them into any tail.


class Rows(NamedTuple):
    """What differs between cases that are answered together."""

    length: int = 1
    codes: Mapping[int, Array] = {}  # each row's state or bin, or BLANK
    numbers: Mapping[int, Array] = {}  # of the variables that have one in every row
    tallies: Mapping[Tally, Array] = {}

    def take(self, rows: Array) -> Rows:
        return Rows(
            len(rows),
            {variable: codes[rows] for variable, codes in self.codes.items()},
            {variable: numbers[rows] for variable, numbers in self.numbers.items()},
            {tally: counts[rows] for tally, counts in self.tallies.items()},
        )


ONE_ROW = Rows()


def tallied(evidence: Evidence, asked: Collection[int]) -> tuple[Evidence, Counter[Tally]]:
    """The evidence without the findings that can be counted, and their counts.

    Those are on repeated leaves, where a finding is a likelihood for the parents and no more.
    """
    if any(v <= other < v + n for v, n in evidence.counts.items() for other in asked):
        evidence = evidence.expanded()
    keys = {v: key for v in evidence.findings if v not in asked and (key := _tally(evidence, v))}
    tallies = Counter[Tally]()
    for variable, key in keys.items():
        tallies[key] += evidence.counts.get(variable, 1)
    for key in [
        key for key, count in tallies.items() if isinstance(key[2], Interval) and count < _MANY
    ]:
        del tallies[key]
    rest = [variable for variable in evidence.findings if keys.get(variable) not in tallies]
    return (evidence.only(rest) if tallies else evidence).expanded(), tallies


def _tally(evidence: Evidence, variable: int) -> Tally | None:
    node, state = evidence.model.owners[variable], evidence.observed.get(variable)
    if (
        node.name not in evidence.model.tallied
        or variable in evidence.weights
        or variable in evidence.forced
    ):
        return None
    law, number = node.kind.law, number_of(evidence, variable)
    if law and node.bins and number is None:
        interval = evidence.intervals[variable] if state is None else node.bins.of_bin(state)
        return (node.name, 0, interval) if law.within(0, 1) else None
    countable = law.has_density if law else node.kind.factors[0].inputs is None
    return (node.name, state, number) if countable and state is not None else None
