"""The counts of cases behind a fitted node, and the tables that follow from them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.model.tables import Table, derived_table
from bnet.support.arrays import Array

_MAX_EXACT_ENTRIES = 20_000  # a larger table is kept in floats, which are quicker to make
_ROUNDING = 1e-12  # by which a row may change when it is only scaled up and down again


class Counts(NamedTuple):
    """What a node was fitted from, which is enough to add more cases or to give intervals.

    `cases`, `prior` and `recent` have the shape of the kind's `parameters`.
    """

    cases: Array  # after EM, the expected counts
    prior: Array  # the pseudocounts
    # After EM, for each row: how many complete cases would tell as much, the prior's included.
    effective_sample_size: Array | None = None
    # While some rows of the prior still follow a typed table: what each state gets in their place.
    pseudocount: float | None = None
    recent: Array | None = None  # after updates with blanks: the rows that fill in the next blanks
    largest: float | None = None  # after updates with blanks: the most cases fitted at once
    # For a regression, whose `cases` have one column: the rest of its statistics, by name.
    regression: Mapping[str, Array] = {}

    @property
    def posterior(self) -> Array:
        """The parameters of each row's Dirichlet distribution, if the cases were complete."""
        return np.asarray(self.cases + self.prior)

    def with_prior_after(self, counted: Array) -> Counts:
        """Return these counts with the prior that holds once some complete cases are counted.

        A row's prior has the proportions of its typed row only until a case is counted in it.
        Then each state gets the pseudocount, except a typed 0 that no case has shown.
        """
        if self.pseudocount is None:
            return self
        even = np.where((self.prior > 0) | (counted > 0), self.pseudocount, 0)
        prior = np.where(counted.any(axis=1, keepdims=True), even, self.prior)
        settled = (prior == self.pseudocount).all()
        return self._replace(prior=prior, pseudocount=None if settled else self.pseudocount)


def pack(matrices: Array) -> Array:
    """Return the upper triangle of each of some square matrices, as one row."""
    return np.asarray(matrices[:, *np.triu_indices(matrices.shape[1])])


def unpack(rows: Array) -> Array:
    """Return the upper triangular matrices that `pack` gave these rows for."""
    size = math.isqrt(2 * rows.shape[1])
    matrices = np.zeros((len(rows), size, size))
    matrices[:, *np.triu_indices(size)] = rows
    return matrices


def end_to_end(parts: Sequence[Array]) -> Array:
    """Join an array for each of a kind's parts into one. A lone array is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def by_part(rows: Array, parts: Sequence[Table]) -> list[Array]:
    """Split rows that are end to end into an array for each part."""
    if len(parts) == 1:
        return [rows]
    return np.split(rows, np.cumsum([len(part.values) for part in parts[:-1]]))


def estimate_table(old: Table, cases: Array, prior: Array, exact: bool) -> Table:
    """Return the table in proportion to the counts. A row that has none stays as in `old`.

    With `exact` it is in fractions, if each row either has whole counts or is unchanged.
    """
    counts = cases + prior
    totals = counts.sum(axis=1, keepdims=True)
    values = np.divide(counts, totals, out=old.values.copy(), where=totals > 0)
    if not exact:
        return derived_table(values)
    # A row with no cases, whose prior follows the old row, differs from it by rounding alone.
    kept: Array = np.all(
        (cases == 0) & (abs(values - old.values) <= _ROUNDING * old.values), axis=1
    )
    counts, totals = counts[~kept], totals[~kept]
    if values.size > _MAX_EXACT_ENTRIES or (counts % 1).any() or (totals >= 2**53).any():
        return derived_table(np.where(kept[:, None], old.values, values))
    fractions = np.empty(values.shape, object)
    if kept.any():
        fractions[kept] = old.exact(np.flatnonzero(kept))
    fractions[~kept] = np.frompyfunc(Fraction, 2, 1)(counts.astype(int), totals.astype(int))
    return derived_table(fractions)
