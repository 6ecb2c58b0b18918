"""Fitting a logistic node to the rows that show its whole family, with a pass for each step."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bnet.errors import DataError
from bnet.learning.parameters.statistics import Statistics
from bnet.model.kinds.logistic import Logistic, statistics_from
from bnet.model.model import Model
from bnet.model.training.counts import Counts
from bnet.support.text import quote

_MOST_STEPS = 500  # most fits take under twenty
_SETTLED = 1e-5  # of a standard error: a step that is shorter than this is not taken
_ROUNDING = 1e-12  # the share by which rounding may lower a sum of logarithms


def fit_logistic(
    model: Model, name: str, old: Counts, observe: Callable[[Model, list[str]], Statistics]
) -> tuple[Model, Counts, float]:
    """Return the model with a node at the mode of its posterior, and the node's counts.

    The number is what it adds to the new rows' log-likelihood, over that of an even table.
    `observe` gives some nodes' statistics from all the new rows, under a model.
    """
    best = tried = model.nodes[name].kind
    assert isinstance(tried, Logistic)
    prior, least = statistics_from(old), -np.inf
    for _ in range(_MOST_STEPS):
        model = model.with_kinds({name: tried})
        found = observe(model, [name]).by_node[name]
        weight, log_likelihood = found[:, :2].sum(axis=0)
        if (score := log_likelihood + tried.log_prior(prior)) < least:  # the step overshot
            tried = Logistic.of(tried.design, (best.parameters + tried.parameters) / 2)
            continue
        after = tried.estimate_from(found, prior)
        errors = after.change_from(tried) * np.sqrt(tried.counts_in(found + prior).clip(1))
        if np.linalg.norm(errors) < _SETTLED:
            gain = log_likelihood + weight * np.log(len(tried.states))
            return model, tried.to_counts(found + prior), float(gain)
        best, tried, least = tried, after, score - _ROUNDING * abs(score)
    raise DataError(f"the logistic regression of {quote(name)} does not converge")
