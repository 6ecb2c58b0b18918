"""Evidence as a layout takes it: copies that are alike as counts, and findings that vary by row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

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


def number_of(evidence: Evidence, variable: int, forced: bool = False) -> float | None:
    """The number that a variable is given. A bin of one whole number is that number."""
    numbers, states = (
        (evidence.settings, evidence.forced) if forced else (evidence.numbers, evidence.observed)
    )
    if variable in numbers or variable not in states:
        return numbers.get(variable)
    bins, state = evidence.model.owners[variable].bins, states[variable]
    return float(bins.single[state]) if bins and np.isfinite(bins.single[state]) else None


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


def representatives(
    evidence: Evidence, variables: Iterable[int], apart: Collection[int] = ()
) -> dict[int, int]:
    """For each variable, one with the same posterior: the copies of a leaf with no findings."""
    model, first = evidence.model, dict[str, int]()
    special = {*evidence.expanded().findings, *evidence.forced, *apart}
    return {
        v: v if v in special or name not in model.tallied else first.setdefault(name, v)
        for v in variables
        for name in [model.owners[v].name]
    }
