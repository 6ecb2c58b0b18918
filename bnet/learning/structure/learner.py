"""A whole network from data: its variables, their links, and their tables."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.inference import BLANK
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import from_sample
from bnet.learning.structure.constraints import constraints
from bnet.learning.structure.search import find_links
from bnet.learning.structure.variables import Variables, read_variables
from bnet.model.model import Model
from bnet.model.training.recipe import OTHERS, Method, Recipe, Score
from bnet.network import Network
from bnet.support import arguments

Bins = int | Sequence[float] | Literal["auto"] | None


def learn(
    frame: pd.DataFrame,
    target: Hashable | None = None,
    *,
    method: Method = "hill-climb",
    score: Score = "bic",
    required: Iterable[tuple[str, str]] = (),
    forbidden: Iterable[tuple[str, str]] = (),
    tiers: Iterable[Iterable[str]] = (),
    max_parents: int | None = None,
    bins: Bins | Mapping[Any, Bins] = "auto",
    weights: Any = None,
    pseudocount: float = 1,
    ignore: frames.Columns = (),
    seed: arguments.Seed = 0,
) -> Network:
    """A network with its links and tables from the data, the same on every run.

    "tan" (tree-augmented naive Bayes) and "naive" make the `target` a parent of every other node.
    With any method, a target gets bins chosen that tell about it.
    `required` and `forbidden` are (parent, child) pairs. No link runs to an earlier one of `tiers`.
    `bins` is a number, edges, or None for a state for each value; or those by column.
    `weights` is a column's label or a number for each row: how many cases the row stands for.
    Shares, such as weights that sum to 1, are scaled to the number of rows.
    A column that cannot be a node is left out, with a warning.
    """
    recipe = Recipe.of(
        target,
        method=method,
        score=score,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        max_parents=max_parents,
        bins=bins,
        pseudocount=pseudocount,
        seed=seed,
    )
    variables = read_variables(frames.without(frames.checked(frame), ignore), weights, recipe)
    net = follow(recipe, variables)
    variables.warn()
    return net


def follow(recipe: Recipe, variables: Variables, intervals: bool = True) -> Network:
    """Without `intervals`, no time is spent on what incomplete rows are worth."""
    edges = find_links(variables, variables.sample, recipe, constraints(variables, recipe))
    given = variables.linked(edges)
    record = replace(_as_named(recipe, variables), checksum=checksum(given.model))
    given = given._replace(model=given.model.with_training(recipe=record))
    settings = EMSettings(np.random.default_rng(recipe.seed), intervals=intervals)
    found = from_sample(given, variables.sample, recipe.pseudocount, settings)
    counts = (variables.sample.states == BLANK).sum(axis=1).tolist()
    blanks = {name: count for name, count in zip(variables.names, counts, strict=True) if count}
    return found.network(variables.names, [], variables.skipped, blanks)


def _as_named(recipe: Recipe, variables: Variables) -> Recipe:
    """With the nodes' own names, where the user's matched loosely."""
    names = variables.names

    def own(name: str) -> str:
        return names[variables.find(name)]

    return replace(
        recipe,
        target=recipe.target and own(recipe.target),
        required=tuple((own(a), own(b)) for a, b in recipe.required),
        forbidden=tuple((own(a), own(b)) for a, b in recipe.forbidden),
        tiers=tuple(tuple(map(own, tier)) for tier in recipe.tiers),
        bins={name if name == OTHERS else own(name): each for name, each in recipe.bins.items()},
    )


def checksum(model: Model) -> str:
    """Of the nodes, their states and their links, to tell whether any has changed."""
    parts = [
        " ".join([name, *node.states, *sorted(node.parents)]) for name, node in model.nodes.items()
    ]
    return f"{zlib.crc32(ascii(sorted(parts)).encode()):08x}"
