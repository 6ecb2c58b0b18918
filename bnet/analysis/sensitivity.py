"""How much a posterior depends on the entries of the tables."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnet.errors import QueryError
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table, without_noise
from bnet.network import Network
from bnet.support.arrays import Array

RELATIVE = 0.1  # the share of itself by which a swing moves a number


class Part(NamedTuple):
    """A node's table or, of a noisy-MAX node, its leak or one of its causes."""

    node: Node
    place: int
    table: Table
    labels: list[str]  # of its rows


def sensitivity(
    net: Network,
    target: str,
    state: object,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """The derivative of P(target = state | evidence) by every table entry, the largest first.

    The columns are node, given, state, value, derivative and elasticity. The rest of an entry's
    row varies in proportion, or evenly if it is all 0. The copies of a repeated node share their
    entries. The elasticity is the posterior's relative change over the entry's, where that of an
    entry above 1/2 is relative to its distance from 1.
    """
    known = resolve(net.model, evidence, likelihood, do)
    frame = by_entry(net, target, state, known, list(parts_of(net.model)))
    return frame.drop(columns=["part", "row", "column"])


def ranked(frame: pd.DataFrame) -> pd.DataFrame:
    """By elasticity. It is rounded so that a row's two entries tie, and the rarer is first."""
    size = frame["elasticity"].abs().fillna(-1).to_numpy(np.float32)
    order = np.lexsort((frame["value"] > 0.5, -size))
    return frame.iloc[order].reset_index(drop=True)


def by_entry(
    net: Network, target: str, state: object, known: Evidence, parts: Sequence[Part]
) -> pd.DataFrame:
    model, variable = net.model, find_variable(net.model, target)
    if not parts:
        raise QueryError(
            "the network has no table entries to vary: sweep one of its params instead"
        )
    chosen = find_state(model, variable, state)
    by_table = net.engine.gradient(variable, chosen, known)
    for node in model.nodes.values():
        by_table |= node.kind.gradient(by_table)

    shapes = np.array([part.table.values.shape for part in parts])
    owners = np.repeat(np.arange(len(parts)), shapes.prod(axis=1))
    within = np.arange(len(owners)) - np.searchsorted(owners, owners)
    rows, columns = np.divmod(within, shapes[owners, 1])
    pairs = [_in_proportion(part.table.values, by_table.get(part.table)) for part in parts]
    derivatives, scales = (np.concatenate(each, None) for each in zip(*pairs, strict=True))
    order = np.argsort(-np.abs(derivatives), kind="stable")
    posterior = float(net.engine.posterior([variable], known)[chosen]) or np.nan

    def spelled(names: Iterable[Sequence[str]], lengths: Array, places: Array) -> Array:
        flat = np.array(list(itertools.chain.from_iterable(names)), dtype=object)
        return np.asarray(flat[(lengths.cumsum() - lengths)[owners] + places])

    data = {
        "node": np.array([part.node.name for part in parts], dtype=object)[owners],
        "given": spelled((part.labels for part in parts), shapes[:, 0], rows),
        "state": spelled((part.node.states for part in parts), shapes[:, 1], columns),
        "value": np.concatenate([part.table.values for part in parts], None),
        "derivative": derivatives,
        "elasticity": derivatives * scales / posterior + 0.0,
        "part": owners,
        "row": rows,
        "column": columns,
    }
    return pd.DataFrame({name: values[order] for name, values in data.items()})


def parts_of(model: Model) -> Iterator[Part]:
    for node in model.nodes.values():
        for place, (table, labels) in enumerate(
            zip(node.kind.parts, model.row_labels(node), strict=True)
        ):
            yield Part(node, place, table, labels)


def _in_proportion(values: Array, slope: Array | None) -> tuple[Array, Array]:
    """An entry's own slope, less the mean of the others' in its row, weighted by their values.

    With it comes the scale of its elasticity: the entry or the rest of its row, whichever is less.
    """
    size = values.shape[1]
    if slope is None or size == 1:
        return np.zeros(values.shape), values
    rest, weighted, plain = sum_of_others(np.stack([values, values * slope, slope]))
    mean = np.divide(weighted, rest, out=plain / (size - 1), where=rest > 0)
    return without_noise(slope - mean, np.abs(slope)), np.minimum(values, rest)


def sum_of_others(terms: Array) -> Array:
    """The sum of the rest of each entry's row.

    It is taken from both sides, as the total less an entry near 1 would have no digits left.
    """
    others = np.zeros(terms.shape)
    others[..., 1:] = terms[..., :-1].cumsum(axis=-1)
    others[..., :-1] += terms[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return others
