"""What the data makes of the nodes that a structure leaves open: states, bins or a normal law."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases import frames
from bnet.learning.binning import IN_PERCENT, choose_edges, range_of
from bnet.learning.columns import distinct, is_code, is_measured, states_of
from bnet.learning.logarithms import mended_families
from bnet.learning.measurements import choose_distribution
from bnet.learning.parameters.batches import Partitions
from bnet.learning.parameters.regressions import nested_by
from bnet.learning.weights import row_weights
from bnet.model.linear import is_in_logs
from bnet.model.model import Model
from bnet.spec.instances import pools
from bnet.spec.structure import Structure
from bnet.support.arrays import Array

_SAMPLE_ROWS = 20_000  # enough to judge what a column is, and few enough to bring from Dask
_NARROW = 1e-3  # of a column's range: a stand-in's sd, so that it fails no check that a fit passes

Places = Mapping[str, list[int]]  # the positions of each node's columns


def completed(
    given: Structure, model: Model, columns: Mapping[int, int], frame: Any, weights: Any
) -> Structure:
    """Return the structure built in full. `model` has the variables that one row holds."""
    if not given.open:
        return given
    places = {n: [columns[v] for v in model.copies[n] if v in columns] for n in model.nodes}
    # The instances of a part take their values from the columns of them all.
    shared = [
        own for own in pools(given.model.with_source(spec=given.spec)) if own[0] in given.open
    ]
    for pool in shared:
        together = [place for name in pool for place in places[name]]
        places.update((name, together) for name in pool)
    is_ordered = [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes]
    ordered = {name for name in given.open if all(is_ordered[p] for p in places[name])}
    rows, keys = Partitions.of(frame), {}
    if names := [n for n in given.open if places[n] and (n in given.families or n not in ordered)]:
        pieces = rows.collect(partial(_sample, len(rows.pieces), weights))
        samples, cases = zip(*pieces, strict=True)
        keys = _measurements(given, names, places, pd.concat(samples), np.concatenate(cases))
    keys |= {name: keys[pool[0]] for pool in shared if pool[0] in keys for name in pool}
    cut = {name for name in keys if "distribution" not in keys[name]}

    places = {name: places[name] for name in given.open - keys.keys() - given.families.keys()}
    found = rows.collect(partial(_distinct_by_node, places)) if places else []
    for name in places:
        if states := states_of(name, (v for piece in found for v in piece[name]), name in ordered):
            keys[name] = {"states": states}
    given, kinds = given.with_keys(keys), {}
    for node in (given.model.nodes[name] for name in given.bare):
        sources = map(given.model.nodes.__getitem__, node.sources)
        sizes = {i: len(each.states) for i, each in enumerate(sources) if each.name in cut}
        if sizes and node.kind.law and node.kind.key == "distribution" and not node.kind.fitted:
            kinds[node.name] = nested_by(node.kind.law, sizes)
    return given._replace(model=given.model.with_kinds(kinds))


def _measurements(
    given: Structure, names: list[str], places: Places, sample: pd.DataFrame, weights: Array
) -> dict[str, dict[str, Any]]:
    """Return a `range`, or a `distribution` that stands in, for each node that is measured."""
    model, measured, keys = given.model, {}, dict[str, dict[str, Any]]()
    for name in names:
        column = pd.concat([sample.iloc[:, position].infer_objects() for position in places[name]])
        values = distinct(column)
        is_amount = is_measured(column, values, "auto", is_target=False) and not is_code(values)
        if is_amount or name in given.families:
            measured[name] = _numbers(sample, places[name])
    # A table needs bins for its parents, unless it can be a logistic regression. Children go first.
    others = [model.nodes[name] for name in given.bare - measured.keys() - given.families.keys()]
    binned = {name for node in others if node.bins or node.kind.previous for name in node.sources}
    families: dict[str, str | None] = dict(given.families)
    weights = weights / weights.mean().clip(max=1) if len(weights) else weights
    for name in sorted(measured, key=model.depths.__getitem__, reverse=True):
        if name not in families and name not in binned:
            copies = len(places[name])
            groups = [p for n in model.nodes[name].parents if n not in measured for p in places[n]]
            states = [np.tile(pd.factorize(sample.iloc[:, p])[0], copies) for p in groups]
            families[name] = choose_distribution(measured[name], np.tile(weights, copies), states)
        if not families.get(name):
            binned.update(model.nodes[name].sources)
    typed = [n for n in places if places[n] and n not in given.open and model.nodes[n].kind.law]
    families |= {n: "lognormal" if is_in_logs(model.nodes[n]) else "normal" for n in typed}
    laws = measured | {name: _numbers(sample, places[name]) for name in typed}
    links = {frozenset((name, each)) for name in laws for each in model.nodes[name].sources}
    families |= mended_families(laws, families, [*given.families, *typed], weights, links)
    for name, numbers in measured.items():
        family, cases = families.get(name), np.tile(weights, len(places[name]))
        column = sample.iloc[:, places[name][0]]
        filled = numbers > (0 if family == "lognormal" else -np.inf)
        percent = str(column.name) in map(str, sample.attrs.get(frames.PERCENTAGES, ()))
        if not family:
            edges = choose_edges(numbers[filled], cases[filled], None)
            keys[name] = {"range": range_of(column, edges, percent, numbers, cases)}
        elif len(own := np.log(numbers[filled]) if family == "lognormal" else numbers[filled]):
            law = f"{family}({np.median(own)}, {_NARROW * np.ptp(own) or 1})"
            keys[name] = {"distribution": law} | ({"range": IN_PERCENT} if percent else {})
    return keys


def _numbers(sample: pd.DataFrame, positions: list[int]) -> Array:
    """Return these columns end to end, with NaN for all but finite numbers."""
    column = pd.concat([sample.iloc[:, position] for position in positions])
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _sample(partitions: int, weights: Any, frame: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    """Return one partition's share of the sample, and those rows' weights."""
    most = _SAMPLE_ROWS // partitions + 1
    cases = np.ones(len(frame)) if weights is None else row_weights(frame, weights)
    if len(kept := np.flatnonzero(cases)) <= most:
        return frame.iloc[kept], cases[kept]
    drawn = np.random.default_rng(0).choice(kept, most, replace=False)
    # Each column's least number goes in too, with next to no weight, as a 0 rules out a lognormal.
    columns = (column for _, column in frame.items() if column.dtype.kind in "iuf")
    least = [
        np.where(cases, each.to_numpy(float, na_value=np.inf), np.inf).argmin() for each in columns
    ]
    return frame.iloc[np.array([*drawn, *least])], np.r_[cases[drawn], cases[least] / most]


def _distinct_by_node(places: Places, frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {n: [v for p in own for v in distinct(frame.iloc[:, p])] for n, own in places.items()}
