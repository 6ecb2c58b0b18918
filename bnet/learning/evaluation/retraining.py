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
from bnet.learning.parameters.priors import no_cases, possible
from bnet.learning.parameters.structure import read_structure
from bnet.learning.structure.learner import checksum, follow
from bnet.learning.structure.variables import read_variables
from bnet.model.training.counts import Counts
from bnet.model.training.recipe import OTHERS, Binning, Recipe
from bnet.network import Network
from bnet.spec.structure import Structure
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.text import listing, quote

_FLATTERS = "If they were learned from these rows, the figures flatter the network."


class Trainer(NamedTuple):
    frame: pd.DataFrame  # the rows, as it takes them
    train: Callable[[pd.DataFrame, Array], Network]  # from some of them, and their weights
    relearned: tuple[str, ...]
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
    """It learns all again only if the network is still what its recipe and one pseudocount gave."""
    model = net.model
    counts = {
        n: own for n, own in model.training.counts.items() if own.give(model.nodes[n].kind.parts)
    }
    priors = np.unique(np.concatenate([[], *(own.prior for own in counts.values())], None))
    untouched = len(priors) == 1 and counts.keys() == model.nodes.keys()
    if model.training.recipe and model.training.recipe.checksum == checksum(model) and untouched:
        recipe = replace(
            model.training.recipe, pseudocount=priors[0] if pseudocount is None else pseudocount
        )
        return _learning_again(net, recipe, frame, columns, target)
    tables = [name for name, node in model.nodes.items() if node.kind.parts and node.kind.fitted]
    given = [name for name in tables if model.training.counts and name not in model.training.counts]

    def earlier(structure: Structure, name: str) -> Counts:
        # A table may have seen the rows that are held out, so no row of it may be kept.
        if name not in counts:
            is_seen = structure.model.nodes[name].kind.counted and model.copies[name][0] in columns
            bare = structure.bare | {name} if is_seen else structure.bare
            return no_cases(structure._replace(bare=bare), name, pseudocount)
        old, nothing = counts[name], np.zeros(counts[name].cases.shape)
        if pseudocount is None:
            return Counts(nothing, old.prior, pseudocount=old.pseudocount)
        return Counts(nothing, pseudocount * possible(structure, name))

    def train(rows: pd.DataFrame, weights: Array) -> Network:
        settings = EMSettings(arguments.generator(seed), intervals=False)
        return fit_frame(
            read_structure(net),
            rows,
            earlier,
            settings,
            weights=weights,
            fixed=given,
            hidden=hidden,
        )

    kept = "links and bins" if any(node.bins for node in model.nodes.values()) else "links"
    cause = (
        "has been changed since it was learned"
        if model.training.recipe
        else "does not say how they were found"
    )
    note = f"In each fold the tables were fitted again, but not the {kept}: the network {cause}. "
    note += f"Nor were the tables of {listing(given)}, which have no counts. " * bool(given)
    return Trainer(frame, train, ("tables",), note + _FLATTERS)


def _learning_again(
    net: Network,
    recipe: Recipe,
    frame: pd.DataFrame,
    columns: Mapping[int, int],
    target: int,
) -> Trainer:
    """The target keeps its bins, as they are the question."""
    model, (cases, _) = net.model, frames.encode(net.model, frame, dict(columns))
    cells: dict[str, Any] = {}
    bins: dict[str, Binning] = {}
    kept = []
    for variable in sorted(columns):
        node, codes = model.owners[variable], cases.codes[variable]
        if node.bins and variable != target:
            numbers = frames.numbers(node.bins, frame.iloc[:, columns[variable]], codes)
            if (np.isnan(numbers) == (codes == BLANK)).all():
                cells[node.name] = numbers
                bins[node.name] = recipe.bins.get(node.name, recipe.bins[OTHERS])
                continue
            kept.append(node.name)
        cells[node.name] = pd.Categorical.from_codes(codes, pd.Index(node.states))
        bins[node.name] = None
    if recipe.target and recipe.target not in cells:
        raise QueryError(f"to learn the network again takes its target, {quote(recipe.target)}")
    again = replace(recipe.among(cells), bins={OTHERS: "auto", **bins})

    def train(rows: pd.DataFrame, weights: Array) -> Network:
        found = follow(again, read_variables(rows, weights, again), intervals=False)
        return Network(found.model, net.engine.budget)

    relearned = ("bins", "links", "tables")[not any(bins.values()) :]
    note = f"In each fold the {', '.join(relearned[:-1])} and tables were learned again."
    if kept:
        note += f" The bins of {listing(kept)} were not, for want of numbers. {_FLATTERS}"
    return Trainer(pd.DataFrame(cells, frame.index), train, relearned, note)
