"""Finding a network's links, by each method."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bnet.inference import BLANK, NetworkEngine
from bnet.learning.parameters.em import EMSettings
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.dataset import Dataset, Edge, fit_dataset
from bnet.learning.structure.direction import by_rank
from bnet.learning.structure.variables import Variables
from bnet.model.model import Model
from bnet.model.training.recipe import Recipe
from bnet.support.arrays import Array

# The default limits on a node's parents. Scores other than BIC do too little to keep tables small,
# while a regression grows only by a slope.
_BIC_PARENTS, _OTHER_PARENTS, _REGRESSION_PARENTS = 8, 4, 20
# Until the blanks are drawn, a regression's score needs those of all the subsets of its parents.
_PARENTS_WITH_BLANKS = 4
_MAX_ROUNDS = 3  # of drawing the blanks and searching again. Each costs a search and a run of EM.
_MAX_REPEATED_FIELDS = 2**22  # bounds the memory spent on repeating rows in place of their weights


def find_links(
    variables: Variables, dataset: Dataset, recipe: Recipe, constraints: Constraints
) -> list[Edge]:
    """Return the links that the recipe's method finds, sorted, with the target's own first.

    `dataset` is the variables' rows, or a resample of them.
    """
    target = None if recipe.target is None else variables.find(recipe.target)
    if recipe.method == "pc":
        from bnet.learning.structure import pc  # which imports the readers of other tools

        edges = pc.links(dataset, constraints)
    elif recipe.method == "hill-climb":
        score, (allowed, required, order) = recipe.score, constraints

        def climb(rows: Dataset) -> set[Edge]:
            most = _most_parents(rows, recipe)
            return rows.search(score, allowed, required, order, most, recipe.seed)

        edges = _structural_em(climb, variables, _unweighted(dataset), recipe)
        if score != "k2":  # K2 alone scores equivalent graphs differently
            blanks = [dataset.weights[states == BLANK].sum() for states in dataset.states]
            # Prefer links from the column with fewer blanks, as in a leaf they need no guessing;
            # then from the target; then from the earlier column.
            ranks = [(count, v != target, v) for v, count in enumerate(blanks)]
            edges = by_rank(edges, ranks, constraints)
    else:
        assert target is not None
        edges = {(target, other) for other in range(len(dataset.sizes)) if other != target}
        if recipe.method == "tan":
            edges |= _spanning_tree(dataset, target)
    return sorted(edges, key=lambda edge: (edge[0] != target, edge))


def _most_parents(dataset: Dataset, recipe: Recipe) -> Array:
    """Return the most parents that one search may give each variable."""
    most = np.full(len(dataset.sizes), _BIC_PARENTS if recipe.score == "bic" else _OTHER_PARENTS)
    most[is_gaussian := dataset.is_gaussian] = _REGRESSION_PARENTS
    if recipe.max_parents is not None:
        most[:] = min(recipe.max_parents, len(most))
    if dataset.states.min() == BLANK:
        most[is_gaussian] = most[is_gaussian].clip(max=_PARENTS_WITH_BLANKS)
    return most


def _unweighted(dataset: Dataset) -> Dataset:
    """Repeat each row as often as its weight says, if the weights are whole and there is room.

    Repeated rows are counted faster than weighted ones, and each has its own blanks drawn.
    """
    weights = dataset.weights
    room = max(_MAX_REPEATED_FIELDS / len(dataset.sizes), 2 * len(weights))
    if (weights == 1).all() or (weights % 1).any() or weights.sum() > room:
        return dataset
    rows = np.arange(len(weights)).repeat(weights.astype(int))
    return dataset.take(rows, np.ones(len(rows)))


def _structural_em(
    search: Callable[[Dataset], set[Edge]], variables: Variables, dataset: Dataset, recipe: Recipe
) -> set[Edge]:
    """Search, and if there are blanks, improve the result by structural EM.

    The first search judges each link on the rows that show it, so that blanks hide none. That
    leaves few rows for a large family. So the blanks are then drawn from the network so far, and
    the search is made again, for as long as the observed fields score higher.
    """
    edges = search(dataset)
    if dataset.states.min() != BLANK:
        return edges
    # A stream of its own: data sampled with the same seed would be correlated with these draws.
    rng = np.random.default_rng(recipe.seed).spawn(1)[0]
    # A rough fit is enough to compare graphs.
    settings = EMSettings(rng, max_iterations=100, tolerance=1e-4, intervals=False)
    judge = partial(_score_with_blanks, variables, dataset, recipe, settings)
    best, model = judge(edges)
    for _ in range(_MAX_ROUNDS):
        drawn = NetworkEngine(model, variables.structure.budget).impute(dataset.cases, rng)
        if (other := search(dataset.filled(drawn))) == edges:
            break
        score, model = judge(other)
        if score <= best:
            break
        best, edges = score, other
    return edges


def _score_with_blanks(
    variables: Variables, dataset: Dataset, recipe: Recipe, settings: EMSettings, edges: set[Edge]
) -> tuple[float, Model]:
    """Fit a graph, and return the BIC or AIC of the observed fields, and the fitted model."""
    found = fit_dataset(variables.linked(sorted(edges)), dataset, 1, settings)
    model, penalty = found.model, 0.0
    for variable, (node, states) in enumerate(zip(model.node_of, dataset.states, strict=True)):
        seen = max(float(dataset.weights @ (states != BLANK)), 1)  # the cases that show it
        cost = 1 if recipe.score == "aic" else max(math.log(seen) / 2, 1)
        rows, columns = node.kind.parameters.shape
        is_gaussian = variable in dataset.numbers  # a row of a table sums to 1, so has one less
        penalty += rows * (columns if is_gaussian else columns - 1) * (cost + dataset.extra_cost)
    return found.statistics.log_likelihood - penalty, model


def _spanning_tree(dataset: Dataset, target: int) -> set[Edge]:
    """Return the tree over the other variables that gains most likelihood, given the target.

    This is tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997), by Prim's algorithm.
    """
    gains = dataset._replace(extra_cost=0).gains("likelihood", [target]).clip(0)
    is_gaussian, edges = dataset.is_gaussian, set()
    gains = np.where(is_gaussian[:, None] == is_gaussian, (gains + gains.T) / 2, gains)
    outside = np.arange(len(gains)) != target
    # For each variable, its best link from the tree so far. -1 is none, as no gain is negative.
    best, parents = np.full(len(gains), -1.0), np.full(len(gains), -1)
    while outside.any():
        tables = outside & ~is_gaussian  # these go first, as they can have no Gaussian parent
        child = int(np.where(tables if tables.any() else outside, best, -np.inf).argmax())
        if parents[child] >= 0:
            edges.add((int(parents[child]), child))
        outside[child] = False
        parents[gains[child] > best] = child
        best = np.maximum(best, gains[child])
    return edges
