"""Which nodes are fitted as regressions, what their columns must hold, and their priors."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnet.cases import frames
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.model.kinds.design import as_regressed
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.linear import is_in_logs
from bnet.model.model import Model
from bnet.model.training.estimates import as_regression, fitted_regression
from bnet.model.training.scatter import Scatter
from bnet.spec.structure import Structure
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

_LARGEST = 1e100  # of a number, so that sums of squares stay finite


def with_regressions(
    given: Structure, free: Collection[str] = (), fixed: Collection[str] = ()
) -> Structure:
    """Return the structure with a regression for each law that is bare, `free` or fitted before."""
    model, kinds = given.model, {}
    for name, node in model.nodes.items():
        is_asked = name in free or name in given.bare
        if node.kind.fitted or name in fixed or not (is_asked or name in model.training.counts):
            continue
        if kind := fitted_regression(model, name) or as_regression(model, name):
            if name in given.bare and isinstance(kind, Regression):
                kind = replace(kind, is_typed=False)
            kinds[name] = kind
        elif is_asked and name not in model.decisions:
            raise QueryError(
                f"{quote(name)} cannot be fitted: that takes a table, a 'formula' in numbers, or a "
                "normal or lognormal that is linear in its parents and is not rounded or truncated"
            )
    return given._replace(model=model.with_kinds(kinds))


def with_typical_numbers(model: Model, row_model: Model, batches: Partitions) -> Model:
    """Check the numbers that regressions take, and tell each design their means and sds."""
    kinds = [n.kind for n in model.nodes.values() if isinstance(n.kind, Regression | Logistic)]
    members = {member.name: member for kind in kinds for member in kind.design.family}
    if not members:
        return model
    first, *rest = batches.collect(partial(_scatter_by_node, row_model, list(members)))
    found = sum(rest, first)
    typical, changed = {}, {}
    for node, cases, mean, root in zip(
        members.values(), found.cases, found.means, found.roots, strict=True
    ):
        typical[node.name] = mean[0], root[0, 0] / np.sqrt(cases or 1) or 1, not cases
        if not cases and node.bins and len(edges := as_regressed(node, node.bins.bounds[1:-1])):
            typical[node.name] = edges.mean(), edges.std() or 1, True
    for kind in kinds:
        means, sds, is_hidden = np.transpose([typical[node.name] for node in kind.design.family])
        design = kind.design._replace(means=means, sds=sds, is_hidden=bool(is_hidden[-1]))
        # The coefficients of a logistic that was fitted before are in the old rows' units.
        if isinstance(kind, Regression) or not kind.coefficients.any():
            changed[design.node.name] = replace(kind, design=design)
    return model.with_kinds(changed)


def _scatter_by_node(model: Model, names: Sequence[str], batch: Batch) -> Scatter:
    """Return the statistics of each node's numbers on their own, with a group for each node."""
    numbers, weights, groups = [np.zeros(0)], [np.zeros(0)], [np.zeros(0, int)]
    for group, name in enumerate(names):
        for variable in batch.cases.numbers.keys() & model.copies[name]:
            filled = np.flatnonzero(batch.cases.codes[variable] != BLANK)
            own = batch.cases.numbers[variable][filled]
            _check_numbers(model, variable, own, batch.labels[filled])
            numbers.append(as_regressed(model.nodes[name], own))
            weights.append(batch.weights[filled])
            groups.append(np.full(len(own), group))
    rows, row_weights, group_of = map(np.concatenate, (numbers, weights, groups))
    return Scatter.of(rows[:, None], row_weights, group_of, len(names))


def _check_numbers(model: Model, variable: int, numbers: Array, labels: Array) -> None:
    least = 0 if is_in_logs(model.node_of[variable]) else -_LARGEST
    if (is_bad := ~((numbers > least) & (numbers < _LARGEST))).any():
        row, number = frames.quote_row(labels[is_bad.argmax()]), numbers[is_bad.argmax()]
        raise DataError(
            f"row {row}, column {quote(model.variables[variable])}: a regression needs a number "
            f"above {decimal(least)} and below {decimal(_LARGEST)}, and not "
            f"{'the name of a bin' if np.isnan(number) else decimal(number)}"
        )


def typed_cases(kind: Regression, weight: float) -> Scatter:
    """Return the statistics of so many cases of a law in each group, with typical parents."""
    (intercepts, sds), slopes = kind.numbers.T[:2], kind.numbers[:, 2:]
    found, design = kind.no_statistics, kind.design
    found.means[:], found.roots[:] = design.means, np.diag(design.sds)
    found.means[:, -1] = intercepts + slopes @ design.means[:-1]
    found.roots[:, :, -1] = np.column_stack([slopes * design.sds[:-1], sds])
    found.cases[:] = 1
    return found.scaled(found.cases * weight)
