"""Values of whole numbers, such as 10 * A + 20 * B, take some numbers and skip those between.

Their tables list every combination of their inputs, where those are few enough. Otherwise they are
spread over the gaps, which is sound for a wide interval but not for a few exact values.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.expressions.arrays import evaluate
from bnet.expressions.terms import line_in
from bnet.inference.cells.adapt import Focus
from bnet.inference.cells.discrete import Discrete, log_total
from bnet.inference.cells.mesh import Mesh
from bnet.inference.cells.slots import Slots
from bnet.inference.logarithms import normalised
from bnet.model.accuracy import RAREST
from bnet.model.domains.combinations import listed_counts
from bnet.model.kinds.value import Value
from bnet.support.arrays import Array

_SHARP = 0.1  # probability within one gap, from which the gaps matter
_SPREAD = 0.6  # of a gap: a part with this sd fills it evenly, to about a part in a thousand


class _Event(NamedTuple):
    slots: Sequence[int]
    columns: Array  # as in a `Focus`
    exact: int | None = None  # a slot that it gives one value, however wide that value's cell is


class _Coarse(NamedTuple):
    """Some cells of an input, which may hide a value's gaps."""

    parent: int
    cells: Array
    unless_even: int | None  # they hide nothing if this slot is an even sum


def check_lattices(mesh: Mesh, discrete: Discrete, focus: Iterable[Focus]) -> None:
    """Refuse a question that pins a value to a few numbers, if the cells cannot tell which."""
    slots = discrete.layout.slots.quantities
    coarse = {index: found for index in slots if (found := list(_coarse_cells(discrete, index)))}
    if not coarse:
        return
    first = next(iter(coarse))
    events = [_Event([first], np.ones((len(discrete.cells[first]), 1)))]  # the evidence alone
    events += [_Event(each.slots, each.columns) for each in focus if not each.bounded]
    for index, slot in slots.items():
        if len(points := np.unique(np.concatenate([[], *slot.equalities]))) and slot.countable:
            cells = discrete.cells[index]
            holding = np.searchsorted(points, cells.low) < np.searchsorted(
                points, cells.high, "right"
            )
            events.append(_Event([index], 1.0 * holding[:, None], exact=index))
    asked = [index for index, slot in slots.items() if slot.countable]
    gaps = {index: _within_a_gap(discrete, index) for index in coarse}
    totals = log_total(discrete.joint())
    for event in events:
        given = _posteriors(discrete, event, asked, totals)
        for index, found in coarse.items():
            shares = gaps[index] > 0 if event.exact == index else gaps[index]
            is_sharp = (given[index] * shares).max(axis=1) > _SHARP
            hidden = sum(
                (given[parent] @ cells) * ~_is_even(discrete, unless_even, given)
                for parent, cells, unless_even in found
            )
            if (is_sharp & (hidden > discrete.budget.accuracy)).any():
                raise mesh.refusal(
                    "it may skip some numbers, and takes too many others to tell the chance of "
                    "one or a few. Ask about a wider interval.",
                    slots[index].owner,
                )


def _coarse_cells(discrete: Discrete, index: int) -> Iterator[_Coarse]:
    """Those that are not listed in full, and those of another value with gaps.

    The numbers in such a cell may not be equally likely, which matters beside another input.
    """
    slots, box = discrete.layout.slots, discrete.box(index)
    law = slots.all[index].law
    if not (slots.all[index].countable and isinstance(law, Value) and law.has_gaps(box)):
        return
    listed = listed_counts(box)
    takes_all = not listed and slots.all[index].whole and _stride(slots, index) == 1
    for parent in box.smooth:
        cells = box.cells[parent]
        if (unlisted := cells.counts > listed.get(parent, 1)).any():
            yield _Coarse(parent, unlisted, index if takes_all else None)
        if cells.members is not None and len(box.cells) > 1 and (cells.counts > 1).any():
            yield _Coarse(parent, cells.counts > 1, parent)


def _steps(slots: Slots, index: int) -> dict[int, Fraction]:
    """For a weighted sum of counts, how far each moves it at the least. Otherwise it is empty."""
    slot, steps = slots.all[index], {}
    for parent in slot.parents if isinstance(slot.law, Value) else ():
        line = slot.law and parent in slot.smooth and line_in(slot.law.terms[0], parent)
        if not line or line[1].inputs or not (stride := _stride(slots, parent)):
            return {}
        steps[parent] = stride * Fraction(f"{abs(float(evaluate(line[1], {}))):.12g}")
    return steps


def _stride(slots: Slots, index: int) -> Fraction:
    """The distance between the values of a count or a weighted sum of them. Otherwise 0."""
    if not isinstance(slots.all[index].law, Value):
        return Fraction(slots.all[index].whole)
    steps = _steps(slots, index).values()
    unit = math.lcm(*(step.denominator for step in steps))
    return Fraction(math.gcd(*(int(step * unit) for step in steps)), unit)


def _is_even(discrete: Discrete, index: int | None, given: Mapping[int, Array]) -> Array:
    """Whether in a weighted sum, each part is spread widely enough to fill the others' steps.

    The chances of the sum's values then change smoothly from one to the next.
    """
    slots = discrete.layout.slots
    if index is None or not (stride := _stride(slots, index)):
        return np.asarray(False)
    steps, result = _steps(slots, index), np.asarray(True)
    for parent in steps:
        cells, masses = discrete.cells[parent], given[parent]
        mean = masses @ cells.middles
        sd = np.sqrt((masses * (cells.middles - mean[:, None]) ** 2).sum(axis=1))
        widest = max((step for other, step in steps.items() if other != parent), default=0)
        needed = _SPREAD * float(widest / stride * _stride(slots, parent)) * (widest > stride)
        result = result & (sd >= needed) & _is_even(discrete, parent, given)
    return np.asarray(result)


def _posteriors(
    discrete: Discrete, event: _Event, asked: Sequence[int], totals: Array
) -> dict[int, Array]:
    """Of each slot that is asked, with a row for each case and event that is not too rare.

    `totals` has the log-probability of each case's evidence.
    """
    extended, child = discrete.with_child(event.slots, event.columns)
    joint, found = extended.each(asked, [child])
    matters = (joint - totals[:, None] > np.log(RAREST)).ravel()
    return {i: normalised(logs.reshape(len(logs), -1).T)[matters] for i, logs in found.items()}


def _within_a_gap(discrete: Discrete, index: int) -> Array:
    """The share of each cell that one gap covers. A value that whole boxes have is no such case."""
    slot, box, cells = discrete.layout.slots.all[index], discrete.box(index), discrete.cells[index]
    assert slot.law
    corners, shares = np.array(box.at_corners(slot.law.terms[0])), np.ones(len(cells))
    shares[cells.wide] = (slot.gaps[0] / cells.widths[cells.wide]).clip(None, 1)
    wide = sum(box.flat(box.along(i, box.cells[i].wide)) for i in box.smooth)
    shares[cells.locate(corners[0, (np.ptp(corners, axis=0) == 0) & (wide > 0)])] = 0
    return shares
