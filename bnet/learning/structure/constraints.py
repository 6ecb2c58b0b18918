"""The links that a learned network must have, and may have."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.errors import QueryError
from bnet.learning.structure.dataset import Edge
from bnet.learning.structure.variables import Variables
from bnet.model.ordering import dependency_order
from bnet.model.training.recipe import Recipe
from bnet.support.arrays import Array
from bnet.support.text import listing, quote


class Constraints(NamedTuple):
    """A recipe's required links, forbidden links and tiers, by the variables' numbers."""

    allowed: Array  # a mask, by parent and child. No discrete variable may have a Gaussian parent.
    required: set[Edge]
    order: list[int]  # of the variables, by tier, with required parents first


def read_constraints(variables: Variables, recipe: Recipe) -> Constraints:
    """Return the recipe's constraints on these variables, or refuse them if they conflict."""
    names, find = variables.names, variables.find
    required, forbidden = (
        {(find(parent), find(child)) for parent, child in links}
        for links in (recipe.required, recipe.forbidden)
    )
    tiers = np.full(len(names), np.nan)  # a column in no tier is neither before nor after any
    for number, tier in enumerate(recipe.tiers):
        for variable in set(map(find, tier)):
            if not np.isnan(tiers[variable]):
                raise QueryError(f"the column {quote(names[variable])} is in two tiers")
            tiers[variable] = number
    allowed = ~(tiers[:, None] > tiers)
    for edge in forbidden:
        allowed[edge] = False
    for edges, cause in ((forbidden, "forbidden"), (required, "against the order of the tiers")):
        if conflicts := [edge for edge in sorted(required & edges) if not allowed[edge]]:
            both = [f"{names[parent]} -> {names[child]}" for parent, child in conflicts]
            raise QueryError(f"{listing(both)} is both required and {cause}")
    is_gaussian = variables.dataset.is_gaussian
    allowed[np.ix_(is_gaussian, ~is_gaussian)] = False
    parents: dict[int, list[int]] = {v: [] for v in np.argsort(tiers, kind="stable").tolist()}
    for parent, child in sorted(required):
        parents[child].append(parent)
    order, cycles = dependency_order(parents)
    if cycles:
        cycle = " -> ".join(names[variable] for variable in cycles[0])
        raise QueryError(f"the required edges form a cycle: {quote(cycle)}")
    return Constraints(allowed, required, order)
