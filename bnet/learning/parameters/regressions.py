"""Which nodes are fitted as regressions, what their columns must hold, and their priors."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bnet.cases import frames
from bnet.errors import DataError, QueryError
from bnet.expressions import terms
from bnet.inference import BLANK
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.learning.parameters.pools import NO_POOLS, Pools
from bnet.model.kinds.design import as_regressed
from bnet.model.kinds.law import Law
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.regression import Regression
from bnet.model.linear import is_in_logs
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.training.estimates import as_regression, fitted_regression
from bnet.model.training.scatter import Scatter
from bnet.spec.structure import Structure
from bnet.support.text import decimal, quote

_LARGEST = 1e100  # of a number, so that sums of squares stay finite


def with_regressions(
    given: Structure, free: Collection[str] = (), fixed: Collection[str] = ()
) -> Structure:
    """Return the structure with a regression for each law that is bare, `free` or fitted before."""
    model, kinds = given.model, {}
    for name, node in model.nodes.items():
        is_asked, counts = name in free or name in given.bare, model.training.counts.get(name)
        if node.kind.fitted or name in fixed or not (is_asked or (counts and counts.regression)):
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


def nested_by(stand_in: Law, sizes: Mapping[int, int]) -> Law:
    """Return a stand-in whose regression will take these parents by their bins, and not numbers."""
    inputs, states = list(map(terms.variable, sizes)), list(sizes.values())
    mean = terms.lookup([0] * math.prod(states), inputs, states)
    return stand_in.with_terms([terms.ONE, mean, terms.ONE])


def with_typical_numbers(
    model: Model, row_model: Model, batches: Partitions, pools: Pools = NO_POOLS
) -> Model:
    """Check the numbers that regressions take, and tell each design their means and sds."""
    kinds = [n.kind for n in model.nodes.values() if isinstance(n.kind, Regression | Logistic)]
    members = {member.name: member for kind in kinds for member in kind.design.family}
    if not members:
        return model
    by_batch = batches.collect(
        lambda batch: {n: _own_scatter(row_model, n, batch) for n in members}
    )
    # The nodes of a pool count together, and so do their parents in each place.
    scatters: dict[tuple[str, int], Scatter] = defaultdict(lambda: Scatter.empty(1, 1))
    for kind in kinds:
        first = pools.first.get(kind.design.node.name, kind.design.node.name)
        for place, node in enumerate(kind.design.family):
            scatters[first, place] += sum((own[node.name] for own in by_batch), Scatter.empty(1, 1))
    changed = {}
    for kind in kinds:
        name, family = kind.design.node.name, enumerate(kind.design.family)
        typical = [_typical(node, scatters[pools.first.get(name, name), i]) for i, node in family]
        means, sds, shown = np.transpose(typical)
        changed[name] = replace(
            kind, design=kind.design._replace(means=means, sds=sds, shown=shown[-1])
        )
    return model.with_kinds(changed)


def _typical(node: Node, found: Scatter) -> tuple[float, float, float]:
    """Return the mean and sd of a node's numbers, and how many cases have one."""
    if cases := found.cases[0]:
        return found.means.item(), found.roots.item() / np.sqrt(cases) or 1, cases
    # Its bins show what its law expects.
    edges = as_regressed(node, node.bins.bounds[1:-1] if node.bins else np.zeros(0))
    return (edges.mean(), edges.std() or 1, 0) if len(edges) else (0, 1, 0)


def _own_scatter(model: Model, name: str, batch: Batch) -> Scatter:
    """Return the statistics of a node's numbers on their own. Refuse one that is of no use."""
    node, found = model.nodes[name], Scatter.empty(1, 1)
    least = 0 if is_in_logs(node) else -_LARGEST
    for variable in batch.cases.numbers.keys() & model.copies[name]:
        numbers, filled = batch.cases.numbers[variable], batch.cases.codes[variable] != BLANK
        if (is_bad := filled & ~((numbers > least) & (numbers < _LARGEST))).any():
            row, number = frames.quote_row(batch.labels[is_bad.argmax()]), numbers[is_bad.argmax()]
            raise DataError(
                f"row {row}, column {quote(model.variables[variable])}: a regression needs a "
                f"number above {decimal(least)} and below {decimal(_LARGEST)}, and not "
                f"{'the name of a bin' if np.isnan(number) else decimal(number)}"
            )
        found += Scatter.of_column(as_regressed(node, numbers[filled]), batch.weights[None, filled])
    return found


def blank_that_matters(model: Model, name: str, unseen: Collection[str], batch: Batch) -> str:
    """Describe a blank in a node's family, or return "" if each is in a row that tells nothing.

    A row tells nothing of a node if it shows neither that node nor any descendant.
    """
    if len((node := model.nodes[name]).states) == 1 and not node.bins:
        return ""
    codes, blank = batch.cases.codes, np.full(batch.cases.length, BLANK)
    has_signs = not model.graph.descendants(model.graph.children(name)).keys() <= set(unseen)
    for variable in model.copies[name]:
        tells = (codes.get(variable, blank) != BLANK) | has_signs
        for member in (variable, *model.parents[variable]):
            if (lacks := tells & (codes.get(member, blank) == BLANK)).any():
                row = frames.quote_row(batch.labels[lacks.argmax()])
                return f"row {row} has no value for {quote(model.variables[member])}"
    return ""


def typed_cases(kind: Regression, weight: float) -> Scatter:
    """Return the statistics of so many cases of a law in each group, with typical parents."""
    (intercepts, sds), slopes = kind.numbers.T[:2], kind.numbers[:, 2:]
    found, design = kind.no_statistics, kind.design
    found.means[:], found.roots[:] = design.means, np.diag(design.sds)
    found.means[:, -1] = intercepts + slopes @ design.means[:-1]
    found.roots[:, :, -1] = np.column_stack([slopes * design.sds[:-1], sds])
    found.cases[:] = 1
    return found.scaled(found.cases * weight)
