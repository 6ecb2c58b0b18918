"""What a fitted node's counts say of its numbers: a regression, or a Dirichlet posterior."""

from __future__ import annotations

import numpy as np

from bnet.model.kinds.design import Design
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.training.counts import Counts
from bnet.support.arrays import Array


def as_regression(model: Model, name: str) -> Regression | Logistic | None:
    """Return a node's law as the regression that can be fitted in its place, if there is one."""
    node = model.nodes[name]
    if len(model.inputs(node)) > len(node.sources):  # it reads all the copies of a parent
        return None
    if node.kind.key == "formula" and not node.bins:
        return Logistic.of(design) if (design := Design.of(model, node)).numeric else None
    return Regression.as_typed(model, name)


def fitted_regression(model: Model, name: str) -> Regression | Logistic | None:
    """Return the estimate from a node's counts, or None if it has none or its law was changed."""
    counts = model.training.counts.get(name)
    kind = counts and counts.regression and as_regression(model, name)
    return kind.restored(counts) if counts and kind else None


def dirichlet(node: Node, counts: Counts) -> Array:
    """Return the parameters of the Dirichlet posterior of each row of a node's tables."""
    alpha = counts.posterior
    if counts.effective_sample_size is not None:  # after EM, a row has less weight than its counts
        totals = alpha.sum(axis=1).clip(1e-300)  # so that an empty row is not divided by 0
        alpha *= (counts.effective_sample_size / totals)[:, None]
    # With no prior at all, a state that was never seen would be ruled out. Such a row gets
    # Jeffreys's prior, which is half a case for each entry that may be above 0.
    jeffreys = np.concatenate(
        [np.where(node.kind.adjustable(p), 0.5, np.zeros(p.values.shape)) for p in node.kind.parts]
    )
    needs_prior = (counts.prior.sum(axis=1) == 0) & (alpha < jeffreys).any(axis=1)
    return np.where(needs_prior[:, None], alpha + jeffreys, alpha)
