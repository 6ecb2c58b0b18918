"""The gaps between the values of a countable quantity, and whether an answer can show them.

10 * A, for a whole A, takes only every tenth number. A table can respect that by listing all the
combinations of its inputs, but that is slow, so it is done only where the gaps matter.
"""

from __future__ import annotations

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.terms import Term
from bnet.inference.cells.question.slots import Slot, Slots
from bnet.model.kinds.law import Law
from bnet.model.kinds.parametric import ParametricLaw


def note_gaps(slots: Slots, draws: Values) -> None:
    """Set each slot's `gaps` and `gaps_matter`, given draws from the prior.

    Gaps show at a breakpoint or in a finding. They then matter in all that slot's ancestors, except
    beyond a law whose noise is wide enough to fill them.
    """
    countable = {index: slot for index, slot in slots.quantities.items() if slot.countable}
    if not countable:
        return
    for slot in countable.values():
        if slot.value and slot.smooth:
            slot.gaps = _measure_gaps(slots, slot, slot.value, draws)
    for slot in reversed(slots.all):
        slot.gaps_matter |= slot.likelihood is not None or any(map(len, slot.breakpoints))
        if not slot.gaps_matter:
            continue
        for parent in slot.parents:
            can_fill = parent in countable and slot.laws
            if not (can_fill and all(_fills_gaps(slots, law, parent, draws) for law in slot.laws)):
                slots[parent].gaps_matter = True


def _measure_gaps(slots: Slots, slot: Slot, value: Term, draws: Values) -> tuple[float, float]:
    """Return the least and most by which a value typically moves when one input moves by a gap."""
    moves = []
    for parent in slot.smooth:
        for gap in slots[parent].gaps:
            moved = evaluate(value, {**draws, parent: draws[parent] + gap})
            changes = np.abs(moved - evaluate(value, draws))
            if (changes > 0).any():
                moves.append(float(np.median(changes[changes > 0])))
    return min(moves, default=0), max(moves, default=0)


def _fills_gaps(slots: Slots, law: Law, index: int, draws: Values) -> bool:
    """Whether a law's sd is over half of what the widest gap of one input moves its mean by."""
    if not (isinstance(law, ParametricLaw) and law.inputs <= draws.keys()):
        return False
    _, widest_gap = slots[index].gaps
    mean, sd = law.moments(draws)
    moved, _ = law.moments({**draws, index: draws[index] + widest_gap})
    return bool((2 * sd > np.abs(moved - mean)).all())
