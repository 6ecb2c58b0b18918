"""The cases behind a fitted node's table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.model.tables import Array, Table


class Counts(NamedTuple):
    """The rows of all the node's parts, end to end, with a column for each state."""

    cases: Array  # after EM, those expected
    prior: Array
    worth: Array | None = None  # after EM: the complete cases that would tell as much of each row

    @property
    def posterior(self) -> Array:
        """The parameters of each row's Dirichlet distribution, if the cases were complete."""
        return np.asarray(self.cases + self.prior)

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
