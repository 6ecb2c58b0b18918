"""What a node starts from, before any row is counted: pseudocounts, and its typed table."""

from __future__ import annotations

import numpy as np

from bnet.learning.parameters.regressions import typed_cases
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.training.counts import Counts
from bnet.spec.structure import Structure
from bnet.support.arrays import Array

_UNSEEN = 1e-12  # stands for a 0 that says only that no case has been seen yet, so EM can raise it


def prior_counts(
    given: Structure, name: str, pseudocount: float | None, prior_weight: float = 0
) -> Counts:
    """Return a node's counts with no cases yet, for the options of `fit` of the same names.

    With a prior weight, each row of a typed table counts as that many cases. With none, a row's
    pseudocounts are shared out in its typed proportions, so that it stays as typed where the data
    says nothing. `Counts.with_prior_after` evens them out in the rows that get cases.
    """
    kind, is_bare = given.model.nodes[name].kind, name in given.bare
    weight = 0 if is_bare else prior_weight
    if isinstance(kind, Regression):
        return (typed_cases(kind, weight) if weight else kind.no_statistics).to_counts()
    if isinstance(kind, Logistic):
        return Logistic.of(kind.design).to_counts(kind.no_statistics)
    values, possible = kind.parameters, possible_entries(given, name)
    cases = np.zeros(values.shape)
    if pseudocount is None:
        pseudocount = 0 if weight else 1
    if weight or not pseudocount or is_bare:
        return Counts(cases, weight * values + np.where(possible, pseudocount, 0))
    counts = given.model.training.counts.get(name)
    if counts and kind.follows_from(counts):  # it was fitted, so only its prior can have been typed
        values = np.where(counts.prior.any(axis=1, keepdims=True), counts.prior, possible)
        values = values / values.sum(axis=1, keepdims=True)
    shares = np.where(possible & (values == 0), _UNSEEN, values)
    row_totals = pseudocount * possible.sum(axis=1, keepdims=True)
    return Counts(cases, row_totals * shares, pseudocount=pseudocount)


def possible_entries(given: Structure, name: str) -> Array:
    """Return a mask of the parameters that may be above 0 with no case: all but the typed zeros."""
    kind = given.model.nodes[name].kind
    if name in given.bare:
        return np.ones(kind.parameters.shape, bool)
    possible, counts = kind.parameters > 0, given.model.training.counts.get(name)
    if kind.counted and counts:
        no_prior = ~counts.prior.any(axis=1, keepdims=True)
        if no_prior.any() and kind.follows_from(counts):
            possible |= no_prior  # the zeros in those rows were counted, and not typed
    return np.asarray(possible)
