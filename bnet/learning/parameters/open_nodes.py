"""What the data makes of the nodes that a structure leaves open: states, bins or a normal law."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bnet.learning.binning import choose_edges
from bnet.learning.columns import distinct, is_code, is_measured, states_of
from bnet.learning.measurements import choose_distribution
from bnet.learning.parameters.batches import Partitions
from bnet.learning.weights import row_weights
from bnet.model.model import Model
from bnet.spec.structure import Structure
from bnet.support.arrays import Array
from bnet.support.text import decimal

_SAMPLE_ROWS = 100_000  # enough to judge what a column is, and few enough to bring from Dask


def completed(
    given: Structure, model: Model, columns: Mapping[int, int], rows: Partitions, weights: Any
) -> Structure:
    """Return the structure built in full. `model` has the variables that one row holds."""
    if not given.open:
        return given
    places = {n: [columns[v] for v in model.copies[n] if v in columns] for n in model.nodes}
    pieces = rows.collect(partial(_sample, _SAMPLE_ROWS // len(rows.pieces) + 1, weights))
    sample, cases = (
        pd.concat([own for own, _ in pieces]),
        np.concatenate([own for _, own in pieces]),
    )
    cases /= min(cases.mean(), 1) if len(cases) else 1  # they may be shares
    measured = {}
    for name in filter(places.get, given.open):
        column = pd.concat([sample.iloc[:, position].infer_objects() for position in places[name]])
        values = [] if name in given.families else distinct(column)
        if name in given.families or (
            is_measured(column, values, "auto", False) and not is_code(values)
        ):
            numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
            measured[name] = np.where(np.isfinite(numbers), numbers, np.nan)

    keys: dict[str, dict[str, Any]] = {}
    for name in sorted(measured, key=model.depths.__getitem__, reverse=True):
        numbers, copies = measured[name], len(places[name])
        own, filled = np.tile(cases, copies), ~np.isnan(numbers)
        family = given.families.get(name)
        # A table over bins needs bins for its parents too.
        if not family and not any("range" in keys.get(c, ()) for c in model.graph.children(name)):
            groups = [p for n in model.nodes[name].parents if n not in measured for p in places[n]]
            states = [np.tile(pd.factorize(sample.iloc[:, p])[0], copies) for p in groups]
            family = choose_distribution(numbers, own, states)
        if family:
            keys[name] = _stand_in(
                family, numbers[numbers > 0 if family == "lognormal" else filled]
            )
        else:
            edges = [decimal(edge, 15) for edge in choose_edges(numbers[filled], own[filled], None)]
            keys[name] = {"range": {"edges": edges, "outside": "nearest"}}

    places = {name: places[name] for name in given.open - keys.keys() - given.families.keys()}
    wanted = list(chain.from_iterable(places.values()))
    found = rows.collect(partial(_distinct_by_column, wanted)) if wanted else []
    for name, positions in places.items():
        ordered = all(isinstance(sample.dtypes.iloc[p], pd.CategoricalDtype) for p in positions)
        values = [value for piece in found for position in positions for value in piece[position]]
        if states_found := states_of(name, values, ordered):
            keys[name] = {"states": states_found}
    return given.with_keys(keys)


def _sample(most: int, weights: Any, frame: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    """Return some rows, and their weights. Each column's least number is among them."""
    cases = np.ones(len(frame)) if weights is None else row_weights(frame, weights)
    kept = np.flatnonzero(cases)
    if len(kept) > most:  # a lognormal must not be chosen for a column that has a 0
        numbers = frame.iloc[kept].select_dtypes("number").astype(float).fillna(np.inf).to_numpy()
        drawn = np.random.default_rng(0).choice(len(kept), most, replace=False)
        kept = kept[np.union1d(drawn, numbers.argmin(axis=0))]
    return frame.iloc[kept], cases[kept]


def _stand_in(family: str, numbers: Array) -> dict[str, Any]:
    """Return a law at the middle of some numbers, on which the node's children are checked."""
    numbers = np.log(numbers) if family == "lognormal" else numbers
    low, middle, high = np.percentile(numbers, [45, 50, 55]) if len(numbers) else (0, 0, 0)
    return {"distribution": f"{family}({middle}, {high - low or 1})"}


def _distinct_by_column(positions: list[int], frame: pd.DataFrame) -> dict[int, list[Any]]:
    return {position: distinct(frame.iloc[:, position]) for position in positions}
