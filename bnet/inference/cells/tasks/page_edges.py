"""Edges for the evidence that an offline page can expect, which the prior's cells may not suit."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from statistics import NormalDist

import numpy as np

from bnet.errors import BnetError
from bnet.inference.backend import Impossible
from bnet.inference.cells.question.discrete import conditionals
from bnet.inference.cells.refinement.discretiser import Discretiser
from bnet.inference.cells.tasks.posterior_query import PosteriorRequest, compute
from bnet.model.evidence.findings import Evidence

_ROUGH_ACCURACY = 0.01  # is enough to see where a posterior lies
# A posterior needs an edge at about each of these shares, which are 0.8 sd apart in a normal.
_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-4, 4, 11)])
_LEAST_MASS = 1e-6  # of a cell in which someone may well try a number
_EVEN_CELLS = 24  # so many would span all such cells of a quantity
_SWING = 0.1  # in the share of a cause, from one cell to the next
_WIDEST_CELL = 2  # in sds of the narrowest likelihood that a node's copies can give


def add_evidence_edges(discretiser: Discretiser, evidence: Evidence) -> None:
    """Add edges at the quantiles of each posterior that has too few edges across it."""
    known = evidence.observed | evidence.forced
    slots = {
        variable: slot
        for variable, slot in discretiser.reduced.cell_slots.items()
        if slot in discretiser.refined and variable not in known
    }
    if not (slots and (evidence.findings or evidence.forced)):
        return
    request = PosteriorRequest(summarised=list(slots))
    with suppress(BnetError, Impossible):  # the page will say why this evidence has no answer
        found = compute(request, evidence, discretiser.budget._replace(accuracy=_ROUGH_ACCURACY))
        for slot, profile in zip(slots.values(), found.profiles, strict=True):
            points, partition = profile.shape.quantiles(_SHARES), discretiser.partitions[slot]
            if profile.summary.sd and np.ptp(partition.edges.searchsorted(points)) < len(points):
                partition.add(points)


def add_number_edges(discretiser: Discretiser) -> None:
    """Halve the cells in which a number that is tried would be placed too roughly.

    Those are the wide ones in the prior's tails, and those where one state of its parents takes
    over from another as the likelier cause.
    """
    discrete = discretiser.build()
    drawn = [index for index in discretiser.refined if not discretiser.slots[index].value]
    for index, logs in discrete.log_joints(drawn)[1].items():
        cells, is_tried = discrete.cells[index], conditionals(logs)[0] > _LEAST_MASS
        is_wide = cells.widths > cells.widths[is_tried].sum() / _EVEN_CELLS
        table = discrete.nodes[index].table.values
        if not discretiser.slots[index].smooth and len(cells) > 1:
            is_wide |= np.abs(np.gradient(table / table.sum(axis=0), axis=1)).max(axis=0) > _SWING
        discretiser.partitions[index].split(cells, np.where(is_tried & is_wide, 2, 1))


def add_count_edges(discretiser: Discretiser, counted: Mapping[int, int]) -> None:
    """Halve each cell that is wide beside the likelihood of all of some node's copies.

    `counted` has the number of copies that each of some slots stands for. The Hellinger distance
    between two rows of its table says how many sds apart that many copies would put them.
    """
    discrete = discretiser.build()
    for index, copies in counted.items():
        slot, table = discretiser.slots[index], discrete.nodes[index].table.values
        for parent in set(slot.parents).intersection(discretiser.refined):
            cells, roots = discrete.cells[parent], np.sqrt(table)
            rows = roots.reshape(*discrete.box(index).shape, -1)
            steps = np.diff(np.moveaxis(rows, slot.parents.index(parent), 0), axis=0)
            if len(cells) > 1:
                gaps = np.linalg.norm(steps, axis=-1).reshape(len(steps), -1).max(axis=1)
                sds = 2 * np.sqrt(copies) * np.maximum(np.append(gaps, 0), np.append(0, gaps))
                discretiser.partitions[parent].split(cells, np.where(sds > _WIDEST_CELL, 2, 1))
