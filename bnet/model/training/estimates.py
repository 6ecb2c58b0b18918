"""The regression behind a normal, lognormal or logistic node of a fitted model."""

from __future__ import annotations

from bnet.model.kinds.design import Design
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model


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
