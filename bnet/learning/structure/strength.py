"""How sure the data is of each link, by the bootstrap (Friedman, Goldszmidt and Wyner, 1999)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.learning.structure.constraints import read_constraints
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.direction import compelled
from bnet.learning.structure.search import find_links
from bnet.learning.structure.variables import read_variables
from bnet.model.causal.directions import colliders
from bnet.model.training.recipe import Recipe
from bnet.support import arguments
from bnet.support.data_frames import Frame
from bnet.support.progress import progress

# Rows that are drawn twice make any link look better, by about this much for each of its
# parameters (Steck and Jaakkola, 2003).
_BOOTSTRAP_BIAS = 0.5


def link_strength(
    frame: Frame,
    target: Hashable | None = None,
    *,
    resamples: int = 100,
    weights: Any = None,
    ignore: frames.Columns = (),
    **options: Any,
) -> pd.DataFrame:
    """Say how sure the data is of each link, by learning the links from resamples of the rows.

    The bins and distributions are chosen once, from all the rows.

    Parameters
    ----------
    frame : DataFrame of pandas, polars or Arrow
        The cases, with a column for each variable.
    target : column label, optional
        The column to be predicted, as for `learn`.
    resamples : int, default 100
        How many bootstrap resamples to draw. Each takes one search for links.
    weights : column label or array-like, optional
        How many cases each row stands for. Shares, such as weights that sum to 1, are scaled up to
        the number of rows. By default it is the column `NumCases`, if there is one.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    **options : any
        The other options of `learn`, such as `method`, `tiers` and `seed`.

    Returns
    -------
    pandas.DataFrame
        A row for each link that any resample has, the strongest first. `parent` and `child` give
        its more common direction. `strength` is the share of resamples that have it, either way
        round. `direction` is the share of those in which it runs from parent to child, where a
        resample that cannot tell counts a half.

    Raises
    ------
    QueryError
        If an option is not valid, the constraints conflict, or no column can be a node.
    DataError
        If a column or a weight cannot be read as asked.
    TooLarge
        If there are too many columns.

    Warns
    -----
    BnetWarning
        For each column that cannot be a node, and is left out.

    See Also
    --------
    learn : Find one network.

    Examples
    --------
    Smoking and bronchitis are surely linked, but these two columns cannot say which is the cause.

    >>> import bnet
    >>> cases = bnet.example("asia").sample(1000, seed=0)[["smoke", "bronc"]]
    >>> bnet.link_strength(cases, resamples=10)
      parent  child  strength  direction
    0  smoke  bronc       1.0        0.5
    """
    recipe, resamples = Recipe.of(target, **options), arguments.whole("resamples", resamples, 1)
    frame = frames.without(frames.checked(frame), ignore)
    variables = read_variables(frame, weights, recipe)
    constraints = read_constraints(variables, recipe)
    rng = np.random.default_rng(recipe.seed).spawn(2)[1]  # the search has the first stream
    # A resample gives a link two votes: both to its direction if that is sure, or else one to each.
    votes = Counter[Edge]()
    with progress("Resampling", resamples) as advance:
        for _ in range(resamples):
            edges = find_links(variables, _resampled(variables.dataset, rng), recipe, constraints)
            known = colliders(edges)
            if recipe.method in ("tan", "naive"):
                known |= {edge for edge in edges if edge[0] == variables.find(str(target))}
            sure = compelled(edges, known, constraints)
            votes.update(edges)
            votes.update((a, b) if (a, b) in sure else (b, a) for a, b in edges)
            advance(1)
    variables.warn_of_skipped()
    names, rows = variables.names, []
    for (a, b), forward in sorted(votes.items()):
        backward = votes[b, a]
        if forward > backward or (forward == backward and a < b):
            both = forward + backward
            rows.append((names[a], names[b], both / (2 * resamples), forward / both))
    table = pd.DataFrame(rows, columns=["parent", "child", "strength", "direction"])
    table = table.astype({"strength": float, "direction": float})
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def _resampled(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw, with replacement, as many cases as the rows stand for."""
    total = float(dataset.weights.sum())
    count = min(max(round(total), 1), 10**15)  # numpy takes the count as a 64-bit integer
    drawn = rng.multinomial(count, dataset.weights / total)
    kept = np.flatnonzero(drawn)
    weights = drawn[kept] * (total / count)
    return dataset.take(kept, weights)._replace(extra_cost=_BOOTSTRAP_BIAS)
