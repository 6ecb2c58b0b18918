"""Which columns of numbers become Gaussian nodes, and which are cut into bins."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, get_args

import pandas as pd

from bnet.errors import QueryError
from bnet.learning.logarithms import mended_families
from bnet.learning.measurements import Distribution, choose_distribution
from bnet.model.linear import is_in_logs
from bnet.model.node import Node
from bnet.model.training.recipe import Binning, Recipe
from bnet.support.arrays import Array
from bnet.support.text import quote

DISTRIBUTIONS = get_args(Distribution)


def distribution_of(node: Node) -> Distribution | None:
    """Return the distribution of a node that `learn` made, or None if it has a table."""
    return ("lognormal" if is_in_logs(node) else "normal") if node.kind.law else None


def settle_binnings(
    binnings: Mapping[str, Binning],
    columns: Mapping[str, pd.Series[Any]],
    numbers: Mapping[str, Array],
    weights: Array,
    recipe: Recipe,
) -> dict[str, Binning]:
    """Return each column's binning, with a distribution or "cut" in place of "auto".

    The recipe must have the columns' exact names.
    """
    settled = dict(binnings)
    if automatic := [name for name, binning in binnings.items() if binning == "auto"]:
        discrete = [pd.factorize(columns[name])[0] for name in binnings if name not in numbers]
        for name in automatic:
            settled[name] = choose_distribution(numbers[name], weights, discrete) or "cut"
    # A column that is cut is discrete, so those above it must be cut in their turn.
    while above := _above_discrete(settled, recipe):
        if asked := [name for name in above if name not in automatic]:
            raise QueryError(
                f"the column {quote(asked[0])} cannot be {binnings[asked[0]]}, since the links, "
                "tiers or method put it above a discrete one: give it bins"
            )
        settled |= dict.fromkeys(above, "cut")
    settled |= mended_families(numbers, settled, binnings.keys() - automatic, weights)
    return settled


def _above_discrete(binnings: Mapping[str, Binning], recipe: Recipe) -> list[str]:
    """Return the Gaussian columns that the recipe makes parents of a discrete one, or earlier."""
    discrete = {name for name, binning in binnings.items() if binning not in DISTRIBUTIONS}
    above = {parent for parent, child in recipe.required if child in discrete}
    tiers: Collection[Collection[str]] = recipe.tiers
    if recipe.method in ("tan", "naive"):
        tiers = [str(recipe.target)], binnings.keys() - {recipe.target}
    earlier = set[str]()
    for tier in tiers:
        if not discrete.isdisjoint(tier):
            above |= earlier
        earlier.update(tier)
    return [name for name in binnings if name in above and name not in discrete]
