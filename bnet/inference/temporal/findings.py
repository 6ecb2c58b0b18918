"""All that is known in some sequences, as columns: from their rows, and from shared evidence."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bnet.errors import QueryError
from bnet.inference.cases import BLANK
from bnet.inference.temporal.sequences import Sequences
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.values import Weights
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import quote

Key = tuple[str, int]  # a node and one of its copies. All the steps of a timed node are its copy 0.


class FindingColumns:
    """Columns of findings, by `Key`. The evidence on a step holds at that step of each sequence."""

    def __init__(self, sequences: Sequences, evidence: Evidence, timed: Collection[str]) -> None:
        self.starts, self.timed = sequences.starts, timed
        model, intervals = evidence.model, evidence.intervals
        # A law cuts its own bins at an interval, so for it the column only marks the finding.
        marks: dict[int, Weights] = {v: () for v in intervals if model.node_of[v].kind.law}
        intervals = {v: intervals[v] for v in intervals.keys() - marks.keys()}
        evidence = replace(evidence, weights=evidence.weights | marks, intervals=intervals)
        evidence = evidence.for_tables()
        self.states = self._columns(model, evidence.observed, BLANK)
        self.numbers = self._columns(model, evidence.numbers, np.nan)
        for name, codes in sequences.codes.items():
            if codes.max(initial=BLANK) != BLANK:
                self._add_rows(name, codes, sequences.numbers.get(name))
        self.forced = self._columns(model, evidence.forced, BLANK)
        self.settings = self._columns(model, evidence.settings, np.nan)

        # A likelihood is an observation too: of which among the node's likelihoods applies.
        self.likelihoods: dict[str, dict[Weights, int]] = {}
        chosen = {}
        for variable, weights in evidence.weights.items():
            listed = self.likelihoods.setdefault(model.node_of[variable].name, {})
            chosen[variable] = listed.setdefault(weights, len(listed))
        self.weighted = self._columns(model, chosen, BLANK)

    @property
    def nodes(self) -> list[str]:
        """The nodes that have a finding. To be forced is not to have one."""
        return [name for name, _ in (*self.states, *self.weighted)]

    def last_step(self) -> int:
        """Return the last step, from 1, at which any sequence has a finding, or else 0."""
        last = 0
        for (name, _), codes in (*self.states.items(), *self.weighted.items()):
            if name not in self.timed:
                continue
            if codes[self.starts[1:] - 1].min() != BLANK:  # which spares a look at every row
                return int(np.diff(self.starts).max())
            last = max(last, 1 + int(Sequences(self.starts).steps()[codes != BLANK].max()))
        return last

    def _add_rows(self, name: str, codes: Array, numbers: Array | None) -> None:
        """Add a column of the sequences, whose blanks the shared evidence may fill."""
        key = name, 0
        if key in self.states:
            if ((self.states[key] != BLANK) & (codes != BLANK)).any():
                raise QueryError(f"{quote(name)} is given twice: by a row, and by other evidence")
            codes = np.maximum(self.states[key], codes)
        self.states[key] = codes
        if numbers is not None:
            self.numbers[key] = np.fmax(self.numbers.get(key, np.nan), numbers)

    def _columns(self, model: Model, values: Mapping[int, float], blank: float) -> dict[Key, Array]:
        """Turn a value for some of the model's variables into columns."""
        if not values:
            return {}
        dtype = np.int32 if blank == BLANK else float
        variables, given = np.fromiter(values, int), np.fromiter(values.values(), dtype)
        columns, first_rows = {}, self.starts[:-1]
        for name, span in model.copies.items():
            own = (span.start <= variables) & (variables < span.stop)
            copies = variables[own] - span.start
            if name not in self.timed:
                for copy, value in zip(copies.tolist(), given[own], strict=True):
                    columns[name, copy] = np.full(len(first_rows), value)
            elif len(copies):
                column = columns[name, 0] = np.full(self.starts[-1], blank, dtype)
                column[first_rows[:, None] + copies] = given[own]
        return columns
