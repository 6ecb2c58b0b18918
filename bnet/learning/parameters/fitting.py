"""Fitting a structure to a frame: which columns are its nodes, and how their rows are counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bnet.cases import frames
from bnet.cases.order import check_order
from bnet.cases.time_series import check_columns, repeated_columns, split_sequence_column
from bnet.errors import DataError, QueryError
from bnet.inference import BLANK, NetworkEngine
from bnet.learning.parameters.batches import Batch, Partitions, to_batch, with_weights_in_cases
from bnet.learning.parameters.em import EMSettings
from bnet.learning.parameters.estimation import FitResult, fit_batches
from bnet.learning.parameters.newton import fit_logistic
from bnet.learning.parameters.open_nodes import completed
from bnet.learning.parameters.pools import Pools
from bnet.learning.parameters.pseudocounts import prior_counts
from bnet.learning.parameters.regressions import (
    blank_that_matters,
    with_regressions,
    with_typical_numbers,
)
from bnet.learning.parameters.sequences import StepRows, weighted_ids
from bnet.learning.parameters.starts import with_starts
from bnet.learning.parameters.statistics import Statistics, observed_in_batch, total
from bnet.learning.structure_argument import StructureLike, columns_of_nodes, read_structure
from bnet.learning.weights import recorded_weights, row_weights, weights_column, weights_label
from bnet.model.evidence.lookup import find_variables
from bnet.model.evidence.out_of_range import warn_beyond
from bnet.model.kinds.logistic import Logistic
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.model.training.counts import Counts
from bnet.network import Network, VariableNames
from bnet.spec.structure import Structure
from bnet.support import arguments
from bnet.support.text import listing, quote

# A node that shows in no more rows than either of these is as good as hidden.
_FEWEST_SHOWN, _LEAST_SHARE_SHOWN = 20, 0.01


def fit(
    structure: StructureLike | Structure,
    frame: Any,
    pseudocount: float | None = None,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    fixed: VariableNames = (),
    free: VariableNames = (),
    hidden: VariableNames = (),
    ignore: frames.Columns = (),
    prior_weight: float = 0,
    seed: arguments.Seed = 0,
    max_iterations: int = 500,
    tolerance: float = 1e-8,
) -> Network:
    """Fit the tables and laws of a network whose links are known to data.

    Complete rows are counted, and give tables in exact fractions. If a cell is blank or a node has
    no column, EM uses every row. It assumes that whether a cell is blank does not depend on its
    own value. A table row that no data reaches stays as typed, and a typed 0 stays 0 unless a row
    of the data shows that state with those parents.

    A node with `distribution: normal` or `lognormal` is a regression on its numeric parents, for
    each case of the discrete ones. So is a measurement whose node says nothing of its values. A
    discrete node below one is a logistic regression.

    The copies of a repeated node share one table, which is fitted to the columns of them all. So do
    the instances of a part, unless their params differ.

    Parameters
    ----------
    structure : Network, path, dict, list of (str, str) or networkx.DiGraph
        The nodes and their links. In a file or a dict, a node may lack its table and its states.
        A list has (parent, child) pairs. States that are not declared come from the data.
    frame : DataFrame of pandas, polars, Arrow or Dask
        The cases, with a column for each variable that was observed.
    pseudocount : float, optional
        Added to every count. By default it is 1, or 0 in a table that gets a `prior_weight`.
    weights : column label or array-like, optional
        How many cases each row stands for. Shares, such as weights that sum to 1, are scaled up to
        the number of rows. By default it is the column `NumCases`, if there is one.
    sequence : column label, optional
        With this, each row is a step, in order, of the sequence that this column names.
    fixed : str or iterable of str, optional
        Nodes that keep their tables. A typed `formula`, `value` or `distribution` always does.
    free : str or iterable of str, optional
        Nodes whose typed normal, lognormal or `formula` is fitted too. EM starts from its numbers.
    hidden : str or iterable of str, optional
        Nodes that have no column. They must be named if the frame also has a column with no node.
    ignore : column label or iterable of them, optional
        Columns to leave out.
    prior_weight : float, default 0
        How many cases each row of the structure's own tables, or each case of a free normal, counts
        as.
    seed : int, numpy.random.Generator or None, default 0
        For the point at which EM starts.
    max_iterations : int, default 500
        The most iterations of EM.
    tolerance : float, default 1e-8
        EM stops when the mean log-likelihood of a row gains less than this, and the tables have
        settled.

    Returns
    -------
    Network
        A new network. Its `report` says what was used, and how EM went. A node that no row shows is
        marked `latent`, and `do` then refuses an effect that the other nodes do not identify.

    Raises
    ------
    ModelError
        If the structure is not valid.
    DataError
        If a cell or a weight cannot be read, a column seems to be misnamed, or a regression lacks
        the numbers that it needs.
    QueryError
        If an option is not valid, or there are no rows.
    ImpossibleEvidence
        If EM meets a row that a typed 0 rules out.
    TooLarge
        If EM would pass the network's limits.

    Warns
    -----
    BnetWarning
        If EM does not converge.

    See Also
    --------
    learn : Find the links too.
    update : Add more rows to a fitted network.

    Examples
    --------
    >>> import bnet
    >>> import pandas as pd
    >>> frame = pd.DataFrame(
    ...     {"Rain": ["yes", "yes", "no", "no"], "Grass": ["wet", "wet", "wet", "dry"]}
    ... )
    >>> net = bnet.fit([("Rain", "Grass")], frame)
    >>> net.query("Grass", {"Rain": "yes"}).round(2).to_dict()
    {'dry': 0.25, 'wet': 0.75}

    With no pseudocount, the tables are the plain frequencies.

    >>> net = bnet.fit([("Rain", "Grass")], frame, pseudocount=0)
    >>> net.query("Grass", {"Rain": "yes"}).round(2).to_dict()
    {'dry': 0.0, 'wet': 1.0}

    A normal node gets a line and an sd.

    >>> frame = pd.DataFrame({"X": [1, 2, 3, 4, 5], "Y": [3.1, 4.8, 7.0, 9.2, 10.9]})
    >>> nodes = {"X": {"distribution": "normal"}, "Y": {"distribution": "normal", "parents": ["X"]}}
    >>> bnet.fit({"nodes": nodes}, frame).to_dict()["nodes"]["Y"]["distribution"]
    'normal(1 + 2 * X, 0.1825742)'
    """
    if pseudocount is not None:
        pseudocount = arguments.finite("pseudocount", pseudocount, 0)
    prior_weight = arguments.finite("prior_weight", prior_weight, 0)
    settings = EMSettings.of(seed, max_iterations, tolerance)
    return fit_frame(
        read_structure(structure),
        frames.without(frame, ignore),
        partial(prior_counts, pseudocount=pseudocount, prior_weight=prior_weight),
        settings,
        weights=weights,
        sequence=sequence,
        fixed=fixed,
        free=free,
        hidden=hidden,
        marks_latent=True,
    )


def fit_frame(
    given: Structure,
    frame: Any,
    earlier_counts: Callable[[Structure, str], Counts],
    settings: EMSettings,
    *,
    weights: Any = None,
    sequence: Hashable | None = None,
    fixed: VariableNames = (),
    free: VariableNames = (),
    hidden: VariableNames = (),
    marks_latent: bool = False,
) -> Network:
    """Fit a structure to a frame, for `fit`, `update` and cross-validation.

    `earlier_counts` gives the counts that a node starts from, once its states are known.
    `marks_latent` is for rows that are all the data, so that a node is latent if they never show
    it. The other keyword arguments are those of `fit`.
    """
    sequence_ids = None
    if sequence is not None:
        frame, sequence_ids, _ = split_sequence_column(frame, sequence)
    _check_steps(given.model, frame, sequence is not None)
    rows, fixed, free = Partitions.of(frame), _named(given.model, fixed), _named(given.model, free)
    if fixed & free:
        raise QueryError(f"{listing(sorted(fixed & free))} cannot be both fixed and free")

    # Find the column of the weights, and those of the variables.
    weights = list(weights) if isinstance(weights, Iterator) else weights
    weights_at = weights_column(given.model, frame.columns, weights)
    label = weights_label(given.model, frame.columns, weights)
    if not (label or recorded_weights(given.model, frame.columns, None)):
        label = given.model.training.weighted_by  # these rows lack it, and later ones may not
    if weights_at is not None:
        weights = weights_at
    elif rows.is_dask and weights is not None:
        raise QueryError("with a Dask frame, the weights must be one of its columns")
    # `row_model` has the variables that one row holds. In a sequence, that is one step.
    row_model = given.model if sequence is None else given.model.one_step
    held = _held_fixed(given, fixed) - free
    columns = columns_of_nodes(row_model, list(frame.columns), weights_at, hidden, held)
    if sequence_ids is not None:
        check_order(frame, columns.values(), sequence_ids)

    # Complete the structure with what the data has.
    given = with_regressions(completed(given, row_model, columns, frame, weights), free, fixed)
    held = _held_fixed(given, fixed)  # again, as a kind may have waited for its parents' states
    names = [name for name in given.model.nodes if name not in held]
    model = _with_densities_as_tables(given, names).with_training(weighted_by=label)
    row_model = model if sequence is None else model.one_step

    # Encode the rows, check them, and count those that are complete.
    batches = rows.transform(partial(to_batch, row_model, columns, weights))
    if weights is not None:
        batches = with_weights_in_cases(batches)
    if model.training.recipe:
        beyond = rows.collect(partial(frames.count_beyond_range, row_model, columns))
        warn_beyond(row_model, sum(beyond, Counter()))
    blanks = sum(batches.collect(Batch.blanks), Counter[int]())
    for name in model.parent_decisions:
        batches.collect(partial(_check_decision_recorded, name, row_model.copies[name][0]))
    chance = [name for name in model.nodes if name not in model.decisions]
    unseen = [name for name in chance if columns.keys().isdisjoint(row_model.copies[name])]
    pools = Pools.of(model, names, unseen)
    if marks_latent and (unseen or blanks or model.latent):
        length = sum(batches.collect(lambda batch: batch.cases.length))
        enough = min(_FEWEST_SHOWN, length * _LEAST_SHARE_SHOWN)
        shown = {row_model.node_of[v].name for v in columns if length - blanks[v] > enough}
        model = _with_latent(model, set(chance) - shown)
    given = given._replace(model=with_typical_numbers(model, row_model, batches, pools))
    model = with_starts(given, unseen, row_model, batches, settings.rng)
    given, sequences = given._replace(model=model), None
    if sequence_ids is not None:
        if weights is not None:
            sequence_ids = weighted_ids(sequence_ids, row_weights(frame, weights), frame.index)
        (sequences,) = batches.collect(partial(StepRows, model, ids=sequence_ids, fitted=names))

    # With no column to replace it, a table that was fitted before counts as typed.
    as_typed = given._replace(model=model.with_training(counts={}))
    firsts = [name for name in names if name not in pools.first]
    earlier = {name: earlier_counts(as_typed if name in unseen else given, name) for name in firsts}
    return _fit_rows(given, batches, sequences, unseen, earlier, settings, pools).network(
        columns=[str(frame.columns[position]) for position in columns.values()],
        hidden=unseen,
        skipped={},
        blanks={row_model.variables[variable]: count for variable, count in blanks.items()},
    )


def _fit_rows(
    given: Structure,
    batches: Partitions,
    sequences: StepRows | None,
    unseen: list[str],
    earlier: dict[str, Counts],
    settings: EMSettings,
    pools: Pools,
) -> FitResult:
    """Fit the logistic nodes that no blank bears on, and then the rest by counting or by EM."""
    model = given.model
    row_model = model.one_step if sequences else model

    def observe(model: Model, names: list[str]) -> Statistics:
        model, names = pools.tied(model), pools.members(names)
        if sequences:
            return pools.added(sequences.observed(model, names))
        count = partial(observed_in_batch, model=model, names=names)
        return pools.added(total(batches.collect(count)))

    for name, old in earlier.items():
        if isinstance(kind := model.nodes[name].kind, Logistic):
            model = model.with_kinds({name: kind.as_in(old)})
    observed, blanks = observe(model, list(earlier)), {}
    # A regression needs no EM if all its blanks are in rows that tell nothing of it.
    for name in observed.incomplete:
        if earlier[name].regression and not model.nodes[name].kind.previous:
            finders = (
                partial(blank_that_matters, row_model, n, unseen) for n in pools.members([name])
            )
            blanks[name] = max(blank for find in finders for blank in batches.collect(find))
    settled = {name for name, blank in blanks.items() if not blank}
    observed = observed._replace(incomplete=observed.incomplete - settled)

    counts, gains, others = {}, {}, dict(model.nodes)
    for name in [name for name in earlier if isinstance(model.nodes[name].kind, Logistic)]:
        if name in observed.incomplete:
            _check_logistic(others[name], blanks[name], bool(sequences), earlier.keys() & unseen)
            continue
        model, counts[name], gains[name] = fit_logistic(model, name, earlier.pop(name), observe)
        # It has no bearing on any blank, so EM has an even table with no parents in its place.
        even = np.full((1, size := len(others[name].states)), 1 / size)
        for member in pools.members([name]):
            others[member] = replace(others[member], parents=(), kind=Tabular(computed_table(even)))

    rest = replace(model, nodes=others)
    if sequences and observed.incomplete:
        batches = Partitions(list(sequences.batches(rest, given.budget)))
    result = fit_batches(given._replace(model=rest), batches, observed, earlier, settings, pools)
    logistic = {name: model.nodes[name] for name in pools.members(counts)}
    counts = result.counts | counts
    return result._replace(
        given=given,
        model=pools.tied(Model({**result.model.nodes, **logistic})),
        counts={name: counts[pools.first.get(name, name)] for name in pools.members(counts)},
        log_likelihoods=[each + sum(gains.values()) for each in result.log_likelihoods],
    )


def _check_logistic(node: Node, blank: str, is_sequence: bool, guessed: set[str]) -> None:
    """Refuse a logistic node that EM cannot fit. The `guessed` nodes are both hidden and fitted."""
    assert isinstance(node.kind, Logistic)
    if is_sequence:
        raise DataError(
            f"{blank}, which the logistic regression of {quote(node.name)} needs in a sequence: "
            "fill it, or give the numeric parents a 'range' and no 'distribution', to fit tables "
            "over their bins"
        )
    # The prior would shrink the slopes, and widen such a parent to match, for ever.
    if unscaled := guessed & {parent.node.name for parent in node.kind.design.numeric}:
        raise DataError(
            f"{quote(min(unscaled))} is hidden, so the logistic regression of {quote(node.name)} "
            "has no scale: type a law for it, such as normal(0, 1)"
        )


def _check_steps(model: Model, frame: Any, is_sequence: bool) -> None:
    """Check that the frame has a row for each step if, and only if, `sequence` says so."""
    if is_sequence and not model.repeated:
        raise QueryError("the structure has no repeated node, so there are no steps to fit")
    if is_sequence:
        check_columns(model, frame.columns)
    elif chained := model.chained.intersection(repeated_columns(model, frame)):
        raise DataError(
            f"the column {quote(min(chained))} has a row for each step: name the column that says "
            "which sequence a row is in (sequence=, or --sequence), even if there is only one"
        )


def _check_decision_recorded(decision: str, variable: int, batch: Batch) -> None:
    """Refuse a choice that is not recorded, which EM would take to have been made at random."""
    if (codes := batch.cases.codes.get(variable)) is None:
        fault = "there is no column"
    elif len(blank := batch.labels[codes == BLANK]):
        fault = f"row {frames.quote_row(blank[0])} is blank"
    else:
        return
    raise DataError(f"{fault} for the decision {quote(decision)}, on which a node depends")


def _with_latent(model: Model, unseen: Collection[str]) -> Model:
    """Mark as latent the nodes that no row shows, unless they follow surely from those shown."""
    nodes = dict(model.nodes)
    for name in sorted(nodes, key=model.depths.__getitem__):
        node = nodes[name]
        is_latent = name in unseen and (
            bool(node.kind.previous)
            or not node.kind.is_deterministic
            or any(nodes[parent].latent for parent in node.parents)
        )
        if is_latent != node.latent:
            nodes[name] = replace(node, latent=is_latent)
    return replace(model, nodes=nodes)


def _with_densities_as_tables(given: Structure, names: list[str]) -> Model:
    """Return the model in which each density that is to be fitted is a table over its bins."""
    model, kinds = given.model, {}
    for name in names:
        if (law := model.nodes[name].kind.law) and law.is_estimate:
            kinds[name] = Tabular(NetworkEngine(model, given.budget).table(model.copies[name][0]))
    return model.with_kinds(kinds)


def _named(model: Model, names: VariableNames) -> set[str]:
    """Return the nodes that a user's argument names."""
    return {model.node_of[v].name for v in find_variables(model, arguments.as_several(names))}


def _held_fixed(given: Structure, fixed: set[str]) -> set[str]:
    """Return the nodes that are not to be fitted: those named, and those whose kind never is."""
    model = given.model
    if lacking := [name for name in fixed & given.bare if not model.nodes[name].domain.is_numeric]:
        raise QueryError(f"{listing(sorted(lacking))} cannot be held fixed without a table")
    return fixed | {name for name, node in model.nodes.items() if not node.kind.fitted}
