"""Where EM starts for a regression that has no numbers yet, and may have no complete rows."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from bnet.errors import DataError
from bnet.learning.parameters.batches import Batch, Partitions
from bnet.model.kinds.design import Design, as_regressed
from bnet.model.kinds.regression import Regression
from bnet.model.model import Model
from bnet.model.tables import flat_index
from bnet.model.training.scatter import Scatter
from bnet.spec.structure import Structure
from bnet.support.arrays import Array
from bnet.support.text import decimal, quote

_FEWEST_NUMBERS = 6  # with fewer, EM can fit a line through them, and then believes its own guesses
_SAMPLE_ROWS = 1000  # for k-means, which then takes a millisecond or so
_TRIES = 20  # of k-means. One often leaves two of eight clear clusters joined.
_JITTER = 0.01  # of an sd, added to the sample so that ties leave no two clusters alike


def with_starts(
    given: Structure,
    unseen: Collection[str],
    row_model: Model,
    batches: Partitions,
    rng: np.random.Generator,
) -> Model:
    """Return the model with lines for its bare regressions, in which no hidden causes are alike.

    The cases of discrete parents that are `unseen` start at the centres that k-means finds among
    their children's numbers. Slopes are random.
    """
    model, kinds = given.model, {}
    groups: dict[tuple[str, ...], list[Regression]] = {}
    for name, node in model.nodes.items():
        if name in given.bare and isinstance(kind := node.kind, Regression):
            hidden = tuple(p.node.name for p in kind.design.discrete if p.node.name in unseen)
            groups.setdefault(hidden, []).append(kind)
    for hidden, members in groups.items():
        centres, spreads = np.zeros((1, len(members))), np.ones(len(members))
        if hidden:
            count = math.prod(len(model.nodes[name].states) for name in hidden)
            sample = partial(_sample, row_model, [k.design for k in members], len(batches.pieces))
            centres, spreads = _clusters(np.concatenate(batches.collect(sample)), count, rng)
        for kind, centre, spread in zip(members, centres.T, spreads, strict=True):
            kinds[kind.design.node.name] = _through(kind, hidden, centre, spread, rng)
    return model.with_kinds(kinds)


def from_complete_rows(kind: Regression, counted: Scatter) -> Regression:
    """Return a start that is estimated from the complete rows, in the cases that have any."""
    if 0 < (shown := kind.design.shown) < _FEWEST_NUMBERS:
        raise DataError(
            f"the column {quote(kind.design.node.name)} has too few numbers, {decimal(shown)}, for "
            "EM to fill in blanks: type the node's law, or drop the rows with blanks"
        )
    try:
        found = kind.estimate_from(counted, 0)
    except DataError:  # hardly any rows are complete
        return kind
    return found.with_numbers(np.where(counted.cases[:, None] > 0, found.numbers, kind.numbers))


def _through(
    kind: Regression,
    hidden: Collection[str],
    centres: Array,
    spread: float,
    rng: np.random.Generator,
) -> Regression:
    """Return random lines near some standardised centres, one for each case of `hidden` parents."""
    design, states = kind.design, kind.design.case_states
    unseen = [parent for parent in design.discrete if parent.node.name in hidden]
    cluster = flat_index([(states[p.position], len(p.node.states)) for p in unseen], design.cases)
    lines = rng.normal(0, spread / len(design.sds), kind.numbers.shape)
    lines[-design.cases :, 0] += centres[cluster]
    lines[:, 1] = spread
    lines[: -design.cases] = np.arange(lines.shape[1]) == 1  # a chain's first step is standard
    lines *= design.sds[-1] / np.r_[1, 1, design.sds[:-1]]
    lines[:, 0] += design.means[-1] - lines[:, 2:] @ design.means[:-1]
    return kind.with_numbers(lines)


def _sample(model: Model, designs: Sequence[Design], batches: int, batch: Batch) -> Array:
    """Return some nodes' standardised numbers in evenly spaced rows, with 0 for a blank."""
    rows = np.arange(0, batch.cases.length, batch.cases.length * batches // _SAMPLE_ROWS + 1)
    sample = np.zeros((len(rows), len(designs)))
    for column, design in zip(sample.T, designs, strict=True):
        if (numbers := batch.cases.numbers.get(model.copies[design.node.name][0])) is not None:
            column[:] = as_regressed(design.node, numbers[rows]) - design.means[-1]
    sample /= [design.sds[-1] for design in designs]
    return np.nan_to_num(sample)


def _clusters(sample: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the centres of so many clusters of some points, and each column's sd within them."""
    from scipy.cluster.vq import kmeans2

    points = np.resize(sample, (max(len(sample), count), sample.shape[1]))
    points += rng.normal(0, _JITTER, points.shape)
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which keeps its centre
        tries = [kmeans2(points, count, minit="++", seed=rng) for _ in range(_TRIES)]
    centres, labels = min(tries, key=lambda each: np.linalg.norm(points - each[0][each[1]]))
    return centres, np.hypot((points - centres[labels]).std(axis=0), _JITTER)
