"""Finding a network's links, by each method."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bnet.inference import BLANK, Engine
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import from_sample
from bnet.learning.structure import pc
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.direction import by_rank
from bnet.learning.structure.variables import Variables
from bnet.model.model import Model
from bnet.model.training.recipe import Recipe

_ROUNDS = 3  # of drawing the blanks and searching again, at most
_SPELLED_OUT = 2**22  # cells, up to which a row is repeated in place of its weight


def find_links(
    variables: Variables, sample: Dataset, recipe: Recipe, rules: Constraints
) -> list[Edge]:
    """In these rows of the variables. Sorted, but with those from the target first."""
    hub = None if recipe.target is None else variables.find(recipe.target)
    if recipe.method == "pc":
        edges = pc.links(sample, rules)
    elif recipe.method == "hill-climb":
        options = rules.allowed, rules.required, rules.order, recipe.max_parents, recipe.seed

        def climb(rows: Dataset) -> set[Edge]:
            return rows.search(recipe.score, *options)

        edges = _around_blanks(climb, variables, _unweighted(sample), recipe)
        if recipe.score != "k2":  # which alone scores equivalent graphs differently
            blanks = [sample.weights[states == BLANK].sum() for states in sample.states]
            # Blanks go last, as in a leaf they need no guessing.
            edges = by_rank(edges, [(n, v != hub, v) for v, n in enumerate(blanks)], rules)
    else:
        assert hub is not None
        edges = {(hub, other) for other in range(len(sample.sizes)) if other != hub}
        edges |= _tree(sample, hub) if recipe.method == "tan" else set()
    return sorted(edges, key=lambda edge: (edge[0] != hub, edge))


def _unweighted(sample: Dataset) -> Dataset:
    """Repeated rows are counted faster than weighted ones, and have their blanks drawn apart."""
    weights = sample.weights
    room = max(_SPELLED_OUT / len(sample.sizes), 2 * len(weights))
    if (weights == 1).all() or (weights % 1).any() or weights.sum() > room:
        return sample
    states = sample.states.repeat(weights.astype(int), axis=1)
    return sample._replace(states=states, weights=np.ones(states.shape[1]))


def _around_blanks(
    search: Callable[[Dataset], set[Edge]], variables: Variables, sample: Dataset, recipe: Recipe
) -> set[Edge]:
    """The first search judges each link on the rows that show it, so that blanks hide none.

    That leaves few rows for a large family. So the blanks are then drawn from the network so far,
    and the search made again (structural EM), for as long as the observed cells score higher.
    """
    edges = search(sample)
    if sample.states.min() != BLANK:
        return edges
    # A stream of its own: data sampled with the same seed would be correlated with these draws.
    rng = np.random.default_rng(recipe.seed).spawn(1)[0]
    judge = partial(_judged, variables, sample, recipe, EMSettings(rng, 100, 1e-4, intervals=False))
    best, model = judge(edges)
    for _ in range(_ROUNDS):
        codes = Engine(model, variables.structure.budget).impute(sample.cases, rng)
        if (other := search(sample._replace(states=np.array([*codes.values()])))) == edges:
            break
        score, model = judge(other)
        if score <= best:
            break
        best, edges = score, other
    return edges


def _judged(
    variables: Variables, sample: Dataset, recipe: Recipe, settings: EMSettings, edges: set[Edge]
) -> tuple[float, Model]:
    """The BIC or AIC of the observed cells, and the fitted model."""
    found = from_sample(variables.linked(sorted(edges)), sample, 1, settings)
    model, penalty = found.model, 0.0
    for node, states in zip(model.owners, sample.states, strict=True):
        seen = max(float(sample.weights @ (states != BLANK)), 1)
        cost = 1 if recipe.score == "aic" else max(math.log(seen) / 2, 1)
        penalty += len(node.table.values) * (len(node.states) - 1) * (cost + sample.extra_cost)
    return found.tally.log_likelihood - penalty, model


def _tree(sample: Dataset, hub: int) -> set[Edge]:
    """The spanning tree that gains most, given the hub (Friedman, Geiger and Goldszmidt, 1997)."""
    gains = sample._replace(extra_cost=0).gains("likelihood", [hub]).clip(0)
    gains, edges = gains + gains.T, set()
    outside = np.arange(len(gains)) != hub
    best, parents = np.full(len(gains), -1.0), np.full(len(gains), -1)
    while outside.any():
        child = int(np.where(outside, best, -2).argmax())
        edges |= {(int(parents[child]), child)} if parents[child] >= 0 else set()
        outside[child] = False
        parents[gains[child] > best] = child
        best = np.maximum(best, gains[child])
    return edges
