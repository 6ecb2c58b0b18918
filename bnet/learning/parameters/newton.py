"""Fitting logistic nodes by Newton's method, with one pass over the data for each step.

The old rows of an update count by the quadratic that matches their log-likelihood at the old
estimate, which is Laplace's approximation.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bnet.errors import DataError
from bnet.learning.parameters.statistics import Statistics
from bnet.model.kinds.logistic import PRIOR_SCALE, Logistic, prior_precision
from bnet.model.model import Model
from bnet.model.training.counts import Counts, pack, unpack
from bnet.support.text import quote

_MOST_STEPS = 500  # most fits take under twenty
_SETTLED = 1e-10  # the gain that a step promises, once it is 1e-5 of a standard error
_ROUNDING = 1e-12  # the share by which rounding may lower a sum of logarithms


def fit_logistic(
    model: Model, name: str, old: Counts, observe: Callable[[Model, list[str]], Statistics]
) -> tuple[Model, Counts, float]:
    """Return the model with a node at the mode of its posterior, and the node's counts.

    The number is what it adds to the new rows' log-likelihood, over that of an even table.
    `observe` gives some nodes' statistics from all the new rows, under a model.
    """
    kind = model.nodes[name].kind
    assert isinstance(kind, Logistic)
    start, (cases, size) = np.zeros(kind.coefficients.shape), kind.coefficients.shape
    design, old_curvature = kind.design, np.zeros((cases, size, size))
    if old.regression:  # whose coefficients are for the parents as the old rows standardised them
        design = design._replace(means=old.regression["means"][0], sds=old.regression["sds"][0])
        start, upper = kind.coefficients, unpack(old.regression["curvature"])
        old_curvature = upper + np.triu(upper, 1).swapaxes(1, 2)
    old_gradient = prior_precision(start) * start  # since the prior's cancelled it at the mode

    best, step, least = start, np.zeros(start.shape), np.full(cases, -np.inf)
    for _ in range(_MOST_STEPS):
        tried = best + step
        model = model.with_kinds({name: Logistic.of(design, tried)})
        found = observe(model, [name]).by_node[name]
        fall = np.einsum("gij,gj->gi", old_curvature, tried - start)
        of_old = (old_gradient - fall / 2) * (tried - start)
        score = found[:, 1] + (of_old - np.log1p((tried / PRIOR_SCALE) ** 2)).sum(axis=1)
        precision = prior_precision(tried)
        gradient = found[:, 2 : 2 + size] + old_gradient - fall - precision * tried
        curvature = found[:, 2 + size :].reshape(old_curvature.shape) + old_curvature
        newton = np.linalg.solve(curvature + precision[:, None] * np.eye(size), gradient[..., None])
        if (gradient * newton[..., 0]).sum(axis=1).max() < _SETTLED:
            kept = {"means": design.means[None], "sds": design.sds[None]}
            kept |= {"coefficients": tried, "curvature": pack(curvature)}
            gain = float(found[:, 1].sum() + found[:, 0].sum() * np.log(len(kind.states)))
            return model, old._replace(cases=old.cases + found[:, :1], regression=kept), gain
        # A step that overshoots is halved.
        is_better = (score >= least)[:, None]
        best, step = np.where(is_better, tried, best), np.where(is_better, newton[..., 0], step / 2)
        least = np.maximum(least, score - _ROUNDING * abs(score))
    raise DataError(f"the logistic regression of {quote(name)} does not converge")
