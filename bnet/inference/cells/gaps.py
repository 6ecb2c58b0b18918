"""How far apart the values of a count are, and whether an answer can show that."""

from __future__ import annotations

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.inference.cells.slots import Slots
from bnet.model.kinds.law import Law
from bnet.model.kinds.noise import Noise


def note_gaps(slots: Slots, draws: Values) -> None:
    """Measure the gaps between the values of each count, and note where an answer can show them.

    They show at a mark or in a finding, unless noise on the way there is wide enough to fill them.
    """
    counts = {index: slot for index, slot in slots.quantities.items() if slot.countable}
    for slot in counts.values():
        if slot.law and slot.smooth and not slot.law.has_density:
            term, found = slot.law.terms[0], []
            for parent in slot.smooth:
                for gap in slots.all[parent].gaps:
                    moved = evaluate(term, {**draws, parent: draws[parent] + gap})
                    changes = np.abs(moved - evaluate(term, draws))
                    found += [float(np.median(changes[changes > 0]))] if (changes > 0).any() else []
            slot.gaps = min(found, default=0), max(found, default=0)
    for slot in reversed(slots.all) if counts else ():
        slot.sharp |= slot.likelihood is not None or any(map(len, slot.marks))
        for parent in slot.parents if slot.sharp else ():
            filled = parent in counts and all(
                _fills(law, parent, slots, draws) for law in slot.laws
            )
            slots.all[parent].sharp |= not (slot.laws and filled)


def _fills(law: Law, index: int, slots: Slots, draws: Values) -> bool:
    """Whether a law's noise is wider than half of what a gap in one input moves it by."""
    if not (isinstance(law, Noise) and law.inputs <= draws.keys()):
        return False
    mean, sd = law.moments(draws)
    moved, _ = law.moments({**draws, index: draws[index] + slots.all[index].gaps[1]})
    return bool((2 * sd > np.abs(moved - mean)).all())
