"""A whole network from data: its variables, their links, and their tables or laws."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bnet.cases import frames
from bnet.inference import BLANK
from bnet.learning.parameters.em import EMSettings
from bnet.learning.structure.constraints import read_constraints
from bnet.learning.structure.dataset import fit_dataset
from bnet.learning.structure.gaussians import distribution_of
from bnet.learning.structure.search import find_links
from bnet.learning.structure.variables import Variables, read_variables
from bnet.model.training.recipe import BinningWord, Method, Recipe, Score, checksum
from bnet.network import Network
from bnet.support import arguments
from bnet.support.data_frames import Frame

Bins = int | Sequence[float] | BinningWord | None


def learn(
    frame: Frame,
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
    """Learn a network's links, tables and laws from data.

    A column of measurements becomes a normal or lognormal node, which is linear in its numeric
    parents. It is cut into bins if it is far from both, or if the options put it above a discrete
    column.

    The result is the same on every run. A link that was learned shows dependence, and not cause:
    data alone often cannot tell its direction.

    Parameters
    ----------
    frame : DataFrame of pandas, polars or Arrow
        The cases, with a column for each variable. Cells may be blank.
    target : column label, optional
        The column to be predicted. The other columns' bins are chosen to tell about it.
    method : {"hill-climb", "tan", "naive", "pc"}, default "hill-climb"
        "hill-climb" searches for a graph with a high score. "naive" makes the target the one parent
        of every other node, and "tan" (tree-augmented naive Bayes) lets each have one more. Those
        two need a target, and take no links or tiers. "pc" is pgmpy's PC algorithm, which tests
        for independence.
    score : {"bic", "aic", "bdeu", "k2"}, default "bic"
        What hill climbing maximises. For a normal or lognormal node, the last two mean "bic".
    required : iterable of (str, str), optional
        The (parent, child) links that the network must have.
    forbidden : iterable of (str, str), optional
        The (parent, child) links that it must not have.
    tiers : sequence of iterables of str, optional
        Groups of columns, in order. No link runs from a later tier to an earlier one.
    max_parents : int, optional
        The most parents that hill climbing gives a node, though required links may pass it. By
        default it is 8 with BIC, and 4 with another score, or 20 for a normal or lognormal node.
    bins : str, int, sequence of float, None or dict, default "auto"
        What becomes of a numeric column with more than ten values. "auto" chooses among "normal",
        "lognormal" and "cut", which gives four bins, or up to twelve if the target calls for them.
        Otherwise give a number of bins, their edges, or None for a state for each value. A dict
        gives these by column, however few values it has, with the key "else" for the other columns.
    weights : column label or array-like, optional
        How many cases each row stands for. Shares, such as weights that sum to 1, are scaled up to
        the number of rows. By default it is the column `NumCases`, if there is one.
    pseudocount : float, default 1
        Added to every count when the tables are fitted.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    seed : int, numpy.random.Generator or None, default 0
        For the search's random moves, and for blanks.

    Returns
    -------
    Network
        The network. Its `report` says what became of each column.

    Raises
    ------
    QueryError
        If an option is not valid, the constraints conflict, or no column can be a node.
    DataError
        If a column or a weight cannot be read as asked.
    TooLarge
        If there are too many columns, or the tables would be too large.

    Warns
    -----
    BnetWarning
        For each column that is left out because it cannot be a node, such as an identifier.

    See Also
    --------
    fit : Fit the tables for links that are known.
    link_strength : Say how sure each link is.

    Examples
    --------
    >>> import bnet
    >>> cases = bnet.example("asia").sample(2000, seed=0)[["smoke", "lung", "bronc"]]
    >>> net = bnet.learn(cases, tiers=[["smoke"], ["lung", "bronc"]])
    >>> net.parents("lung"), net.parents("bronc")
    (['smoke'], ['smoke'])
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
    net = learn_by_recipe(recipe, variables)
    variables.warn_of_skipped()
    return net


def learn_by_recipe(recipe: Recipe, variables: Variables, intervals: bool = True) -> Network:
    """Find the links and fit the tables. Without `intervals`, skip the effective sample sizes."""
    edges = find_links(variables, variables.dataset, recipe, read_constraints(variables, recipe))
    given = variables.linked(edges)
    record = recipe.renamed(lambda name: variables.names[variables.find(name)])
    record = replace(record, checksum=checksum(given.model))
    given = given._replace(model=given.model.with_training(recipe=record))
    settings = EMSettings(np.random.default_rng(recipe.seed), intervals=intervals)
    found = fit_dataset(given, variables.dataset, recipe.pseudocount, settings)
    counts = (variables.dataset.states == BLANK).sum(axis=1).tolist()
    blanks = {name: count for name, count in zip(variables.names, counts, strict=True) if count}
    net = found.network(variables.names, [], variables.skipped, blanks)
    assert net.report
    measured = (node for node in given.model.node_of if node.bins)
    forms: dict[str, str] = {node.name: distribution_of(node) or "bins" for node in measured}
    return Network(net.model, given.budget, replace(net.report, measurements=forms))
