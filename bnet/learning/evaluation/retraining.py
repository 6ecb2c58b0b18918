"""Making a network again as it was made, from some of the rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.errors import QueryError
from bnet.inference import BLANK
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.fitting import fit_frame
from bnet.learning.parameters.pseudocounts import possible_entries, prior_counts
from bnet.learning.structure.gaussians import DISTRIBUTIONS, distribution_of
from bnet.learning.structure.learner import learn_by_recipe
from bnet.learning.structure.variables import read_variables
from bnet.learning.structure_argument import read_structure
from bnet.model.evidence.lookup import follows_from_counts
from bnet.model.training.counts import Counts
from bnet.model.training.recipe import OTHERS, Binning, Recipe, checksum
from bnet.network import Network
from bnet.spec.structure import Structure
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.text import listing, quote

_FLATTERS = "If they were learned from these rows, the figures flatter the network."


class Trainer(NamedTuple):
    """A way to make each fold's network."""

    frame: pd.DataFrame  # all the rows, in the form that `train` takes
    train: Callable[[pd.DataFrame, Array], Network]  # from some of those rows, and their weights
    relearned: tuple[str, ...]  # this and `note` go to the fields of the `Evaluation`
    note: str


def retrainer(
    net: Network,
    frame: pd.DataFrame,
    columns: Mapping[int, int],
    target: int,
    hidden: list[str],
    pseudocount: float | None,
    seed: arguments.Seed,
) -> Trainer:
    """Return a trainer that repeats how the network was made.

    It learns the links again only if the network is still what its recipe and one pseudocount
    gave. Otherwise it fits the tables again.
    """
    model, recipe, recorded = net.model, net.model.training.recipe, net.model.training.counts
    current = [name for name in recorded if follows_from_counts(model, name)]
    counts = {name: recorded[name] for name in current if not recorded[name].regression}
    priors = np.unique(np.concatenate([[], *(own.prior for own in counts.values())], None))
    untouched = len(priors) <= 1 and len(current) == len(model.nodes)
    if recipe and recipe.checksum == checksum(model) and untouched:
        if pseudocount is None:  # a network of regressions alone has none
            pseudocount = priors[0] if len(priors) else recipe.pseudocount
        recipe = replace(recipe, pseudocount=pseudocount)
        return _relearner(net, recipe, frame, columns, target)
    tables = [name for name, node in model.nodes.items() if node.kind.parts and node.kind.fitted]
    # In a network that was fitted, a table with no counts was held fixed.
    fixed = [name for name in tables if name not in recorded] if recorded else []

    def prior_of(structure: Structure, name: str) -> Counts:
        # A table may have seen the rows that are held out, so no row of it may be kept.
        if name not in counts:
            is_seen = structure.model.nodes[name].kind.counted and model.copies[name][0] in columns
            bare = structure.bare | {name} if is_seen else structure.bare
            return prior_counts(structure._replace(bare=bare), name, pseudocount)
        old, nothing = counts[name], np.zeros(counts[name].cases.shape)
        if pseudocount is None:
            return Counts(nothing, old.prior, pseudocount=old.pseudocount)
        return Counts(nothing, pseudocount * possible_entries(structure, name))

    def train(rows: pd.DataFrame, weights: Array) -> Network:
        settings = EMSettings(arguments.generator(seed), intervals=False)
        given = read_structure(net)
        return fit_frame(
            given, rows, prior_of, settings, weights=weights, fixed=fixed, hidden=hidden
        )

    kept = "links and bins" if any(node.bins for node in model.nodes.values()) else "links"
    why = "has been changed since it was learned" if recipe else "does not say how they were found"
    note = f"In each fold the tables were fitted again, but not the {kept}: the network {why}. "
    if fixed:
        note += f"Nor were the tables of {listing(fixed)}, which have no counts. "
    return Trainer(frame, train, ("tables",), note + _FLATTERS)


def _relearner(
    net: Network,
    recipe: Recipe,
    frame: pd.DataFrame,
    columns: Mapping[int, int],
    target: int,
) -> Trainer:
    """Return a trainer that learns the bins, links and tables again.

    The target keeps its bins, as they are the question. So does a column in which some field names
    a bin and gives no number. Each measurement stays normal, lognormal or binned, since a fold
    that lacks a column's one 0 might make it lognormal, and then could not be tested on that row.
    """
    model, (cases, _) = net.model, frames.encode(net.model, frame, dict(columns))
    data: dict[str, Any] = {}
    bins: dict[str, Binning] = {}
    kept = []
    for variable in sorted(columns):
        node, codes = model.node_of[variable], cases.codes[variable]
        if node.bins and (variable != target or node.kind.law):
            numbers = frames.numbers(node.bins, frame.iloc[:, columns[variable]], codes)
            if (np.isnan(numbers) == (codes == BLANK)).all():
                data[node.name] = numbers
                asked = recipe.bins.get(node.name, recipe.bins[OTHERS])
                cut = "cut" if asked == "auto" else asked
                bins[node.name] = distribution_of(node) or cut
                continue
            kept.append(node.name)
        data[node.name] = pd.Categorical.from_codes(codes, pd.Index(node.states))
        bins[node.name] = None
    if recipe.target and recipe.target not in data:
        raise QueryError(f"to learn the network again takes its target, {quote(recipe.target)}")
    again = replace(recipe.among(data), bins={OTHERS: "auto", **bins})

    def train(rows: pd.DataFrame, weights: Array) -> Network:
        found = learn_by_recipe(again, read_variables(rows, weights, again), intervals=False)
        return Network(found.model, net.engine.budget)

    has_bins = any(how and how not in DISTRIBUTIONS for how in bins.values())
    relearned = ("bins", "links", "tables") if has_bins else ("links", "tables")
    note = f"In each fold the {', '.join(relearned[:-1])} and tables were learned again."
    if kept:
        note += f" The bins of {listing(kept)} were not, for want of numbers. {_FLATTERS}"
    return Trainer(pd.DataFrame(data, frame.index), train, relearned, note)
