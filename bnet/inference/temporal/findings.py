"""All that is known in some sequences, as columns: from their rows, and from shared evidence."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from bnet.inference.cases import BLANK
from bnet.inference.temporal.sequences import Sequences
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.values import Weights
from bnet.model.model import Model
from bnet.support.arrays import Array

Key = tuple[str, int]  # a node and one of its copies. All the steps of a timed node are its copy 0.


class FindingColumns:
    """Columns of findings, by `Key`. The evidence on a step holds at that step of each sequence."""

    def __init__(self, sequences: Sequences, evidence: Evidence, timed: Collection[str]) -> None:
        self.starts, self.timed = sequences.starts, timed
        model, evidence = evidence.model, evidence.for_tables()
        self.states = {(name, 0): own for name, own in sequences.codes.items()}
        self.states = {key: own for key, own in self.states.items() if own.max(initial=BLANK) >= 0}
        self.states |= self._columns(model, evidence.observed, BLANK)
        self.numbers = {(name, 0): own for name, own in sequences.numbers.items()}
        self.numbers |= self._columns(model, evidence.numbers, np.nan)
        self.forced = self._columns(model, evidence.forced, BLANK)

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
