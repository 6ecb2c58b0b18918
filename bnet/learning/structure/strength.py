"""How sure the data is of each link, by the bootstrap (Friedman, Goldszmidt and Wyner, 1999)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.learning.structure.constraints import constraints
from bnet.learning.structure.dataset import Dataset, Edge
from bnet.learning.structure.direction import colliders, compelled
from bnet.learning.structure.search import find_links
from bnet.learning.structure.variables import read_variables
from bnet.model.training.recipe import Recipe
from bnet.support import arguments
from bnet.support.progress import progress

# Rows that are drawn twice make any link look better, by about this much for each of its
# parameters (Steck and Jaakkola, 2003).
_BIAS = 0.5


def link_strength(
    frame: pd.DataFrame,
    target: Hashable | None = None,
    *,
    resamples: int = 100,
    weights: Any = None,
    ignore: frames.Columns = (),
    **options: Any,
) -> pd.DataFrame:
    """Each link that `learn` finds in any resample of the rows, the strongest first.

    `strength` is the share of resamples that have it, either way round. `direction` is the share of
    those in which it runs from parent to child, and counts a half where the data cannot tell.
    It takes the options of `learn`. The bins are chosen once, from all the rows.
    """
    recipe, resamples = Recipe.of(target, **options), arguments.whole("resamples", resamples, 1)
    frame = frames.without(frames.checked(frame), ignore)
    variables = read_variables(frame, weights, recipe)
    rules, rng = constraints(variables, recipe), np.random.default_rng(recipe.seed).spawn(2)[1]
    halves = Counter[Edge]()  # two for each resample that has the link
    with progress("Resampling", resamples) as advance:
        for _ in range(resamples):
            edges = find_links(variables, _resampled(variables.sample, rng), recipe, rules)
            known = colliders(edges)
            if recipe.method in ("tan", "naive"):
                known |= {edge for edge in edges if edge[0] == variables.find(str(target))}
            sure = compelled(edges, known, rules)
            halves.update([*edges, *(e if e in sure else (e[1], e[0]) for e in edges)])
            advance(1)
    variables.warn()
    names = variables.names
    rows = [
        (names[a], names[b], (own + halves[b, a]) / (2 * resamples), own / (own + halves[b, a]))
        for (a, b), own in sorted(halves.items())
        if (own, b) > (halves[b, a], a)
    ]
    table = pd.DataFrame(rows, columns=["parent", "child", "strength", "direction"])
    table = table.astype({"strength": float, "direction": float})
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def _resampled(sample: Dataset, rng: np.random.Generator) -> Dataset:
    """As many cases as the rows stand for."""
    total = float(sample.weights.sum())
    count = min(max(round(total), 1), 10**15)
    drawn = rng.multinomial(count, sample.weights / total)
    kept = np.flatnonzero(drawn)
    return Dataset(sample.states[:, kept], sample.sizes, drawn[kept] * (total / count), _BIAS)
