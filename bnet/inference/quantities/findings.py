"""Evidence as a layout takes it: copies that are alike as counts, and findings that vary by row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bnet.model.evidence import Evidence
from bnet.model.tables import Array

Tally = tuple[str, int, float | None]  # a repeated leaf, a state, and the number if there is one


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
    model, tallies, rest = evidence.model, Counter[Tally](), []
    if evidence.counts and any(
        v <= other < v + n for v, n in evidence.counts.items() for other in asked
    ):
        evidence = evidence.spelled()
    for variable in evidence.findings:
        node = model.owners[variable]
        if (
            node.name in model.tallied
            and variable in evidence.observed
            and not (
                variable in asked or variable in evidence.weights or variable in evidence.forced
            )
        ):
            law, number = node.kind.law, number_of(evidence, variable)
            exactly = law and law.has_density and (number is not None or not node.bins)
            if exactly or (not law and node.kind.factors[0].inputs is None):
                key = node.name, evidence.observed[variable], number
                tallies[key] += evidence.counts.get(variable, 1)
                continue
        rest.append(variable)
    return (evidence.only(rest) if tallies else evidence).spelled(), tallies


def representatives(
    evidence: Evidence, variables: Iterable[int], apart: Collection[int] = ()
) -> dict[int, int]:
    """For each variable, one with the same posterior: the copies of a leaf with no findings."""
    model, first = evidence.model, dict[str, int]()
    special = {*evidence.spelled().findings, *evidence.forced, *apart}
    return {
        v: v if v in special or name not in model.tallied else first.setdefault(name, v)
        for v in variables
        for name in [model.owners[v].name]
    }
