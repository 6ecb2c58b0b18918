"""Fitting a structure to a frame: which columns are its nodes, and how their rows are counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pandas as pd

from bnet.cases import frames
from bnet.cases.order import check_order
from bnet.cases.steps import check_columns, one_step, stepped
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK, Engine
from bnet.learning.columns import distinct, states_of
from bnet.learning.data import (
    Pieces,
    recorded_weights,
    row_weights,
    scaled_batches,
    to_batch,
    weights_column,
    weights_label,
)
from bnet.learning.parameters import tally
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import estimate
from bnet.learning.parameters.priors import no_cases
from bnet.learning.parameters.sequences import Sequences, kept, split_off
from bnet.learning.parameters.structure import Source, read_structure
from bnet.learning.parameters.tally import Batch
from bnet.model.evidence.beyond import warn_beyond
from bnet.model.evidence.lookup import find_variables
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.training.counts import Counts
from bnet.network import Names, Network
from bnet.spec.structure import Structure
from bnet.support import arguments
from bnet.support.text import listing, quote


def fit(
    structure: Source | Structure,
    frame: Any,
    pseudocount: float | None = None,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    fixed: Names = (),
    hidden: Names = (),
    ignore: frames.Columns = (),
    prior_weight: float = 0,
    seed: arguments.Seed = 0,
    max_iterations: int = 500,
    tolerance: float = 1e-8,
) -> Network:
    """A new network with its tables from a pandas or Dask frame. Its `report` says how it went.

    `structure` is a Network, a path or a dict, whose nodes may lack tables and states; or a list
    of (parent, child) pairs, or a networkx DiGraph.
    `pseudocount` is added to every count, and is 1 by default. With `prior_weight`, each row of a
    table that the structure has counts as so many cases, and the default pseudocount there is 0.
    `weights` is a column's label or a number for each row. The `fixed` nodes keep their tables,
    and so do the rows of a table that no data reaches. A typed 0 stays unless a row shows it.
    With `sequence`, each row is a step, in order, of the sequence that this column names.
    The `hidden` nodes have no column, and the columns to `ignore` have no node.
    EM stops when a row's mean log-likelihood gains less than `tolerance`, and the tables settle.
    """
    if pseudocount is not None:
        pseudocount = arguments.finite("pseudocount", pseudocount, 0)
    prior_weight = arguments.finite("prior_weight", prior_weight, 0)
    settings = EMSettings.of(seed, max_iterations, tolerance)
    return fit_frame(
        read_structure(structure),
        frames.without(frame, ignore),
        partial(no_cases, pseudocount=pseudocount, weight=prior_weight),
        settings,
        weights=weights,
        sequence=sequence,
        fixed=fixed,
        hidden=hidden,
    )


def fit_frame(
    given: Structure,
    frame: Any,
    earlier: Callable[[Structure, str], Counts],
    settings: EMSettings,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    fixed: Names = (),
    hidden: Names = (),
) -> Network:
    """`earlier` gives the counts that each node starts from, once its states are known."""
    view, groups = _as_it_is, None
    if sequence is not None:
        view, (frame, groups) = one_step, split_off(frame, sequence)
    _check_steps(given.model, frame, sequence is not None)
    data, fixed = Pieces.of(frame), list(fixed) if isinstance(fixed, Iterator) else fixed
    weights = list(weights) if isinstance(weights, Iterator) else weights
    weighing = weights_column(given.model, frame.columns, weights)
    label = weights_label(given.model, frame.columns, weights)
    if not (label or recorded_weights(given.model, frame.columns, None)):
        label = given.model.training.weighted_by  # these rows lack it, and later ones may not
    if weighing is not None:
        weights = weighing
    elif data.lazy and weights is not None:
        raise QueryError("with a Dask frame, the weights must be one of its columns")
    columns = _columns(
        view(given.model), list(frame.columns), weighing, hidden, _held(given, fixed)
    )
    if groups is not None:
        check_order(frame, columns.values(), groups)
    states = _states(given._replace(model=view(given.model)), columns, frame, data)
    given = given.with_states(states)
    held = _held(given, fixed)  # again, as a node's kind may have waited for its parents' states
    names = [name for name in given.model.nodes if name not in held]
    given = _with_tables(given, names)
    given = given._replace(model=(model := given.model.with_training(weighted_by=label)))

    rows, data = data, data.transform(partial(to_batch, view(model), columns, weights))
    if weights is not None:
        data = scaled_batches(data)
    if model.training.recipe:
        warn_beyond(
            view(model), sum(rows.each(partial(frames.beyond, view(model), columns)), Counter())
        )
    blanks = sum(data.each(Batch.blanks), Counter[int]())
    for name in model.governing:
        data.each(partial(_check_chosen, name, view(model).copies[name][0]))
    if groups is None:
        seen = tally.total(data.each(partial(tally.count, model=model, names=names)))
    else:
        groups = (
            groups if weights is None else kept(groups, row_weights(frame, weights), frame.index)
        )
        (sequences,) = data.each(partial(Sequences, model, groups=groups, fitted=names))
        seen = sequences.count(names)
        data = data if seen.complete else Pieces(list(sequences.batches()), lazy=False)
    chance, spans = [n for n in model.nodes if n not in model.decisions], view(model).copies
    unseen = [name for name in chance if columns.keys().isdisjoint(spans[name])]
    # With no column to replace it, a table that was fitted before counts as typed.
    as_typed = given._replace(model=model.with_training(counts={}))
    starts = {name: earlier(as_typed if name in unseen else given, name) for name in names}
    found = estimate(given, data, seen, starts, settings)
    return found.network(
        columns=[str(frame.columns[position]) for position in columns.values()],
        hidden=unseen,
        skipped={},
        blanks={view(model).variables[variable]: count for variable, count in blanks.items()},
    )


def _as_it_is(model: Model) -> Model:
    return model


def _check_steps(model: Model, frame: Any, is_sequence: bool) -> None:
    if is_sequence and not model.repeated:
        raise QueryError("the structure has no repeated node, so there are no steps to fit")
    if is_sequence:
        check_columns(model, frame.columns)
    elif chained := model.chained.intersection(stepped(model, frame)):
        raise DataError(
            f"the column {quote(min(chained))} has a row for each step: name the column that says "
            "which sequence a row is in (sequence=, or --sequence), even if there is only one"
        )


def _check_chosen(decision: str, variable: int, batch: Batch) -> None:
    """EM would take a choice that is not recorded to have been made at random."""
    codes = batch.cases.codes.get(variable)
    blank = [] if codes is None else batch.labels[codes == BLANK]
    if codes is None or len(blank):
        place = (
            "there is no column" if codes is None else f"row {frames.quote_row(blank[0])} is blank"
        )
        raise DataError(f"{place} for the decision {quote(decision)}, on which a node depends")


def _columns(
    model: Model, labels: list[Hashable], weighing: int | None, hidden: Names, held: Collection[str]
) -> dict[int, int]:
    """A column that is misnamed would leave its node hidden, to be filled with a guess."""
    absent = set(find_variables(model, () if hidden is None else hidden))
    excused = absent.union(*(model.copies[name] for name in held))
    aside = [] if weighing is None else [weighing]
    found = frames.match_columns(model, labels, ignore=aside, hidden=absent)
    used = {*found.values(), *aside}
    spare = [label for position, label in enumerate(labels) if position not in used]
    lacking = [
        n
        for n, span in model.copies.items()
        if found.keys().isdisjoint(span) and span[0] not in excused
    ]
    if spare and lacking:
        raise DataError(
            f"there is no column for {listing(lacking)}, and no node for {listing(spare)}: rename "
            "the column if they are the same, or else say that the node is hidden "
            "(hidden=, or --hidden)"
        )
    return found


def _with_tables(given: Structure, names: list[str]) -> Structure:
    """A density that is to be fitted becomes a table over its bins."""
    model = given.model
    nodes = {
        name: replace(node, kind=Tabular(Engine(model, given.budget).table(model.copies[name][0])))
        for name in names
        if (node := model.nodes[name]).kind.law
    }
    return given._replace(model=replace(model, nodes={**model.nodes, **nodes})) if nodes else given


def _states(
    given: Structure, columns: Mapping[int, int], frame: Any, data: Pieces
) -> dict[str, list[str]]:
    """The states that the data gives to the nodes that have none."""
    model, states = given.model, {}
    places = {name: [columns[v] for v in model.copies[name] if v in columns] for name in given.open}
    wanted = list(chain.from_iterable(places.values()))
    found = data.each(partial(_distinct, wanted)) if wanted else []
    for name, positions in places.items():
        ordered = all(isinstance(frame.dtypes.iloc[p], pd.CategoricalDtype) for p in positions)
        values = (value for piece in found for position in positions for value in piece[position])
        states[name] = states_of(name, values, ordered)
    return states


def _distinct(positions: list[int], frame: pd.DataFrame) -> dict[int, list[Any]]:
    return {position: distinct(frame.iloc[:, position]) for position in positions}


def _held(given: Structure, fixed: Names) -> set[str]:
    """The nodes named, and those whose kind is a law of the model and not an estimate."""
    model = given.model
    held = {
        model.owners[variable].name
        for variable in find_variables(model, () if fixed is None else fixed)
    }
    if lacking := [name for name in held & given.bare if not model.nodes[name].bins]:
        raise QueryError(f"{listing(sorted(lacking))} cannot be held fixed without a table")
    return held | {name for name, node in model.nodes.items() if not node.kind.fitted}
