"""The cases behind a fitted node's table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.model.tables import Table
from bnet.support.arrays import Array


class Counts(NamedTuple):
    """The rows of all the node's parts, end to end, with a column for each state."""

    cases: Array  # after EM, those expected
    prior: Array
    effective_sample_size: Array | None = (
        None  # after EM: the complete cases that would tell as much of each row
    )
    pseudocount: float | None = None  # if some of the prior still follows a typed table
    recent: Array | None = None  # after updates with blanks: the rows that fill in the next ones
    largest: float | None = None  # and the most cases that were fitted at once

    @property
    def posterior(self) -> Array:
        """The parameters of each row's Dirichlet distribution, if the cases were complete."""
        return np.asarray(self.cases + self.prior)

    def shown(self, counted: Array) -> Counts:
        """With the prior that holds once these cases have been counted.

        A row's prior has the proportions of its typed row only until a case is counted in it.
        Then each state gets the pseudocount, except a typed 0 that no case has shown.
        """
        if self.pseudocount is None:
            return self
        even = self.pseudocount * ((self.prior > 0) | (counted > 0))
        prior = np.where(counted.any(axis=1, keepdims=True), even, self.prior)
        settled = (prior == self.pseudocount).all()
        return self._replace(prior=prior, pseudocount=None if settled else self.pseudocount)

    def give(self, parts: Sequence[Table]) -> bool:
        """Whether these are the tables that follow from them. A file's may have been corrected."""
        values = np.concatenate([part.values for part in parts] or [np.zeros(0)])
        if values.shape != self.cases.shape:
            return False
        counts = self.posterior
        return np.allclose(values * counts.sum(axis=1, keepdims=True), counts, 1e-6, 1e-200)


def by_part(rows: Array, parts: Sequence[Table]) -> list[Array]:
    if len(parts) == 1:
        return [rows]
    return np.split(rows, np.cumsum([len(part.values) for part in parts[:-1]]))
