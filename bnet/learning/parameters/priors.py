"""What a node starts from, before any row is counted: pseudocounts, and its typed table."""

from __future__ import annotations

import numpy as np

from bnet.model.training.counts import Counts
from bnet.spec.structure import Structure
from bnet.support.arrays import Array

_UNSEEN = 1e-12  # in place of a 0 that only says that no case has been seen yet


def no_cases(given: Structure, name: str, pseudocount: float | None, weight: float = 0) -> Counts:
    """The counts that a node starts from, if each row of any table of its own has this weight.

    With no weight, a row's pseudocounts are shared out as its typed row is, so that it stays as
    typed where the data says nothing. `Counts.shown` evens them out in the rows that have cases.
    """
    values, free = _rows(given, name), possible(given, name)
    cases, trust = np.zeros(values.shape), 0 if name in given.bare else weight
    extra = (0 if trust else 1) if pseudocount is None else pseudocount
    if trust or not extra or name in given.bare:
        return Counts(cases, trust * values + extra * free)
    kind, counts = given.model.nodes[name].kind, given.model.training.counts.get(name)
    if counts and counts.give(kind.parts):  # it was fitted, so only its prior can have been typed
        values = np.where(counts.prior.any(axis=1, keepdims=True), counts.prior, free)
        values = values / values.sum(axis=1, keepdims=True)
    shares = np.where(free & (values == 0), _UNSEEN, values)
    return Counts(cases, extra * free.sum(axis=1, keepdims=True) * shares, pseudocount=extra)


def possible(given: Structure, name: str) -> Array:
    """Which entries may be above 0 without a case that shows them: all but the typed zeros."""
    kind, values = given.model.nodes[name].kind, _rows(given, name)
    if name in given.bare:
        return np.ones(values.shape, bool)
    free, counts = values > 0, given.model.training.counts.get(name)
    if kind.counted and counts and counts.give(kind.parts):
        free |= ~counts.prior.any(axis=1, keepdims=True)  # those zeros were counted, not typed
    return np.asarray(free)


def _rows(given: Structure, name: str) -> Array:
    return np.concatenate([part.values for part in given.model.nodes[name].kind.parts])
