"""Refusing a question that depends on which numbers a value skips, if its cells cannot tell.

A value of whole numbers, such as 10 * A + 20 * B, lies on a lattice: it takes some numbers and
skips those between. Its table lists every combination of its inputs, where those are few enough.
Otherwise its probability is spread over the gaps, which is sound for a wide interval but not for a
few exact values. So a question is refused if it pins such a value to about one gap, while its
inputs are probably in cells that were not listed in full.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import evaluate
from bnet.expressions.terms import line_in
from bnet.inference.cells.question.conditioning import ConditioningEvents
from bnet.inference.cells.question.discrete import DiscreteNetwork, conditionals, log_total
from bnet.inference.cells.question.slots import Slots, joined
from bnet.model.accuracy import RAREST
from bnet.model.domains.combinations import listed_counts
from bnet.model.node import Node
from bnet.support.arrays import Array

_PINNED = 0.1  # a value is pinned if it has this much probability within one gap
_FILLING_SD = 0.6  # of a gap: a part with this sd fills it evenly, to about a part in a thousand


class _CoarseCells(NamedTuple):
    """The cells of one input that may hide a value's gaps."""

    parent: int
    mask: Array
    unless_smooth: int | None  # they hide nothing if `_is_smooth_sum` holds for this slot


def check_lattices(
    discrete: DiscreteNetwork,
    conditioning: Iterable[ConditioningEvents],
    refusal: Callable[[str, Node], TooLarge],
) -> None:
    """Raise `refusal` if the evidence, or any event with it, pins a value whose gaps are hidden."""
    quantities = discrete.reduced.slots.quantities
    coarse = {i: found for i in quantities if (found := list(_coarse_cells(discrete, i)))}
    if not coarse:
        return
    first = next(iter(coarse))
    evidence_alone = ConditioningEvents([first], np.ones((len(discrete.cells[first]), 1)))
    # Each of these comes with the slot, if any, that it gives one value however wide its cell is.
    checks: list[tuple[ConditioningEvents, int | None]]
    checks = [(each, None) for each in (evidence_alone, *conditioning) if not each.is_mean]
    countable = [index for index, slot in quantities.items() if slot.countable]
    for index in countable:  # and that a quantity is at a value for which some law tests it
        cells, points = discrete.cells[index], np.unique(joined(quantities[index].tested_points))
        if len(points):
            has = np.searchsorted(points, cells.low) < np.searchsorted(points, cells.high, "right")
            checks.append((ConditioningEvents([index], has[:, None].astype(float)), index))
    gap_shares = {index: _share_in_one_gap(discrete, index) for index in coarse}
    log_evidence = log_total(discrete.log_joint())
    for events, pinned in checks:
        posteriors = _posteriors_given(discrete, events, countable, log_evidence)
        for index, found in coarse.items():
            shares = gap_shares[index] > 0 if pinned == index else gap_shares[index]
            is_pinned = (posteriors[index] * shares).max(axis=1) > _PINNED
            hidden = sum(
                np.where(_is_smooth_sum(discrete, total, posteriors), 0, posteriors[parent] @ mask)
                for parent, mask, total in found
            )
            if (is_pinned & (hidden > discrete.budget.accuracy)).any():
                raise refusal(
                    "it may skip some numbers, and takes too many others to tell the chance of "
                    "one or a few. Ask about a wider interval.",
                    quantities[index].owner,
                )


def _coarse_cells(discrete: DiscreteNetwork, index: int) -> Iterator[_CoarseCells]:
    """Yield the cells of a slot's inputs that may hide its gaps, if it is a value that has any.

    Those are the cells whose numbers are not all listed, and the cells that hold several numbers of
    an input with gaps of its own. The latter numbers may not be equally likely, which matters
    beside another input.
    """
    slots, box = discrete.reduced.slots, discrete.box(index)
    slot = slots[index]
    if not (slot.countable and slot.law and slot.law.has_gaps(box)):
        return
    listed = listed_counts(box)
    may_take_all = not listed and slot.whole and _spacing(slots, index) == 1
    for parent in box.smooth:
        cells = box.cells[parent]
        if (unlisted := cells.counts > listed.get(parent, 1)).any():
            yield _CoarseCells(parent, unlisted, index if may_take_all else None)
        if cells.members is not None and len(box.cells) > 1 and (cells.counts > 1).any():
            yield _CoarseCells(parent, cells.counts > 1, parent)


def _steps(slots: Slots, index: int) -> dict[int, Fraction]:
    """Return the least by which each input moves a weighted sum of whole numbers.

    The result is empty if the slot is not such a sum.
    """
    slot, steps = slots[index], {}
    for parent in slot.parents:
        line = line_in(slot.value, parent) if slot.value and parent in slot.smooth else None
        if not line:
            return {}
        (_, weight), spacing = line, _spacing(slots, parent)
        if weight.inputs or not spacing:
            return {}
        # Rounded to 12 digits, the float 0.1 becomes exactly a tenth.
        steps[parent] = spacing * Fraction(f"{abs(float(evaluate(weight, {}))):.12g}")
    return steps


def _spacing(slots: Slots, index: int) -> Fraction:
    """Return the lattice spacing of a whole quantity or a weighted sum of them, or else 0."""
    if not slots[index].value:
        return Fraction(1 if slots[index].whole else 0)
    steps = _steps(slots, index).values()
    denominator = math.lcm(*(step.denominator for step in steps))
    return Fraction(math.gcd(*(int(step * denominator) for step in steps)), denominator)


def _is_smooth_sum(
    discrete: DiscreteNetwork, index: int | None, posteriors: Mapping[int, Array]
) -> Array:
    """Whether each part of a weighted sum is spread widely enough to fill the other parts' steps.

    The probabilities of the sum's values then change smoothly from one to the next. The result has
    an entry for each row of the posteriors, or one for them all.
    """
    slots = discrete.reduced.slots
    if index is None or not (spacing := _spacing(slots, index)):
        return np.asarray(False)
    steps, result = _steps(slots, index), np.asarray(True)
    for parent in steps:
        middles, masses = discrete.cells[parent].middles, posteriors[parent]
        mean = masses @ middles
        sd = np.sqrt((masses * (middles - mean[:, None]) ** 2).sum(axis=1))
        widest = max((step for other, step in steps.items() if other != parent), default=0)
        to_fill = widest / spacing * _spacing(slots, parent) if widest > spacing else 0
        is_wide = sd >= _FILLING_SD * float(to_fill)
        result = result & is_wide & _is_smooth_sum(discrete, parent, posteriors)
    return np.asarray(result)


def _posteriors_given(
    discrete: DiscreteNetwork, events: ConditioningEvents, asked: Sequence[int], log_evidence: Array
) -> dict[int, Array]:
    """Return each asked slot's posterior, with a row for each case and event that is not too rare.

    `log_evidence` has the log-probability of each case's evidence.
    """
    extended, child = discrete.with_child(events.slots, events.likelihoods)
    joint, by_slot = extended.log_joints(asked, [child])
    matters = (joint - log_evidence[:, None] > np.log(RAREST)).ravel()
    return {index: conditionals(logs)[matters] for index, logs in by_slot.items()}


def _share_in_one_gap(discrete: DiscreteNetwork, index: int) -> Array:
    """Return the share of each of a value's cells that its smallest gap covers.

    It is 0 for a number that the value takes throughout a wide box of its inputs, such as the 0 of
    max(A - 10, 0). The probability of such a number does not depend on the gaps.
    """
    slot, box, cells = discrete.reduced.slots[index], discrete.box(index), discrete.cells[index]
    assert slot.value
    shares = np.ones(len(cells))
    shares[cells.wide] = (slot.gaps[0] / cells.widths[cells.wide]).clip(None, 1)
    corners = np.array(box.at_corners(slot.value))  # of shape (corners, boxes)
    is_wide = np.any([box.flat(box.along(i, box.cells[i].wide)) for i in box.smooth], axis=0)
    shares[cells.locate(corners[0, (np.ptp(corners, axis=0) == 0) & is_wide])] = 0
    return shares
