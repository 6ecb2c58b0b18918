"""The points at which a quantity's cells must end: where a law jumps or turns, and reported edges.

With an edge at each, the rest is smooth, and its error falls with the square of the cells' width.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from bnet.expressions.arrays import Values, evaluate, snapped
from bnet.expressions.intervals import bounds
from bnet.expressions.terms import Term, line_in, minus
from bnet.inference.cells.layout import Layout
from bnet.inference.cells.slots import Slot, Slots
from bnet.model.kinds.density import OWN
from bnet.model.kinds.law import Law
from bnet.support.arrays import Array

_LADDER = 10.0 ** np.arange(-20, 151, 2)
_SEARCHED = np.concatenate([-_LADDER[::-1], [0], _LADDER])
_PANELS = 50_000  # in the search for one term's roots
_CASES = 5_000  # combinations of the discrete inputs, in that search
_OBSERVATIONS = 32  # of one law that get marks, spread over their range
_PASSED_UP = 1024  # marks of a value that become marks of its one parent
_FEW_BINS = (4096, 4096, 256, 48)  # that all get edges, by the axes with cells in the widest table


def breadths(slots: Slots) -> dict[int, int]:
    """For each quantity, the most axes with many cells in any table that has it."""
    result = Counter[int]()
    for index, slot in enumerate(slots.all):
        family = [i for i in (*slot.parents, index) if i in slots.quantities]
        wide = [i for i in family if slots.all[i].refined and slots.all[i].few != 2]
        for member in family:
            result[member] = max(result[member], len({*wide, member}))
    return result


def add_marks(layout: Layout) -> None:
    slots, widest = layout.slots, breadths(layout.slots)
    for index, bins in layout.reported.items():
        slot = slots.all[index]
        if bins.listed or len(bins.names) <= _FEW_BINS[min(widest[index], 2 if layout.tied else 3)]:
            slot.marks.append(bins.bounds)
        else:  # bins within a cell share its probability evenly
            slot.marks.append(bins.bounds[[0, -1]])
            slot.refined = True
    done: set[Term] = set()
    for index, slot in reversed(list(enumerate(slots.all))):
        terms = [term for law, seen in _observed(slots, index) for term in law.kinks(seen)]
        if slot.law:
            terms += [
                kink.substitute({OWN: Term("input", (), index)}) for kink in slot.law.kinks(None)
            ]
            for corner in slot.law.corners() if slot.states is None else ():
                if not slots.cells_in(corner.inputs) and (
                    cases := combinations(slots, corner.inputs)
                ):
                    slot.marks.append(np.ravel(evaluate(corner, cases[0])))
        for term in dict.fromkeys(terms):
            if term not in done:
                done.add(term)
                for parent_slot, found in _roots(slots, term):
                    parent_slot.marks.append(found)
        for law in slot.laws:
            _note_equalities(slots, law)
        for law, seen in _observed(slots, index):
            if len(inputs := slots.cells_in(law.inputs)) == 1:
                (parent,), cases = inputs, combinations(slots, law.inputs - inputs | seen.inputs)
                if cases:
                    edges = _domain(slots, parent)
                    slots.all[parent].marks.append(law.peaks(seen, parent, edges, cases[0]))
        if slot.states is None:
            marks = np.unique(snapped(np.concatenate([[], *slot.marks])))
            slot.marks = [marks := marks[np.isfinite(marks)]]
            if slot.law and not slot.law.has_density and 0 < len(marks) <= _PASSED_UP:
                _pass_up(slots, slot.law.terms[0], marks, np.concatenate([[], *slot.spots]))


def _note_equalities(slots: Slots, law: Law) -> None:
    """Give each quantity the values at which one of a law's tests, `==` or `!=`, finds it equal."""
    for part in (part for term in law.terms for part in term.walk()):
        if part.op in ("==", "!=") and OWN not in part.inputs:
            for slot, found in _roots(slots, minus(*part.args)):
                slot.equalities.append(snapped(found))


def _pass_up(slots: Slots, term: Term, marks: Array, spots: Array) -> None:
    """To the one quantity that a value is a function of, or each that it may be equal to."""
    if len(slots.cells_in(term.inputs)) > 1:
        for arg in {"min": term.args, "max": term.args, "if": term.args[1:]}.get(term.op, ()):
            _pass_up(slots, arg, marks, spots)
        return
    for slot, found in _roots(slots, term, marks):
        slot.marks.append(found)
    for slot, found in _roots(slots, term, spots) if len(spots) else ():
        slot.spots.append(snapped(found))


def _observed(slots: Slots, index: int) -> Iterator[tuple[Law, Term]]:
    for law, observations in slots.all[index].observations.items():
        seen = sorted({term for term, _ in observations}, key=lambda t: 0 if t.args else t.value)
        picks = np.linspace(0, len(seen) - 1, min(len(seen), _OBSERVATIONS)).astype(int)
        yield from ((law, seen[pick]) for pick in picks)


def combinations(slots: Slots, inputs: frozenset[int]) -> list[Values]:
    """Flat arrays for every combination of some discrete slots, unless there are too many."""
    sizes = [slots.all[index].states or 1 for index in inputs]
    if math.prod(sizes) > _CASES:
        return []
    return [
        dict(zip(inputs, np.indices(sizes).reshape(len(sizes), -1), strict=True)) if sizes else {}
    ]


def _domain(slots: Slots, index: int) -> Array:
    return np.unique(_SEARCHED.clip(*slots.all[index].bounds))


def _roots(slots: Slots, term: Term, levels: Array | None = None) -> Iterator[tuple[Slot, Array]]:
    """Where a term is 0, or at each of some levels, if it is in one quantity."""
    inputs = slots.cells_in(term.inputs)
    if len(inputs) != 1 or not (cases := combinations(slots, term.inputs - inputs)):
        return
    (index,), others = inputs, dict(cases[0])
    if levels is not None:
        count = max(map(len, others.values()), default=1)
        others = {i: values.repeat(len(levels)) for i, values in others.items()}
        others[OWN] = np.tile(levels, count)
        term = minus(term, Term("input", (), OWN))
    yield slots.all[index], roots(term, index, _domain(slots, index), others)


def roots(term: Term, index: int, edges: Array, others: Values) -> Array:
    """Found by bounds and not by a change of sign, which two close roots would hide."""
    if line := line_in(term, index):
        found = np.ravel(-evaluate(line[0], others) / evaluate(line[1], others))
        return np.asarray(found[(found >= edges[0]) & (found <= edges[-1])])
    count = max(map(len, others.values()), default=1)
    row, place = np.divmod(np.arange(count * (len(edges) - 1)), max(len(edges) - 1, 1))
    low, high = edges[place], edges[place + 1]
    for _ in range(15):
        given = {i: values[row] for i, values in others.items()}
        least, most = bounds(term, {i: (v, v) for i, v in given.items()} | {index: (low, high)})
        keep = np.broadcast_to((least <= 0) & (most >= 0) & (least < most), row.shape)
        if keep.sum() > _PANELS // 16:  # the bounds are too loose to be of use
            ends = [np.sign(evaluate(term, given | {index: end})) for end in (low, high)]
            keep = keep & (ends[0] != ends[1]) & np.isfinite(ends[0] + ends[1])
        if keep.sum() > _PANELS:
            return np.zeros(0)
        cuts = np.linspace(low[keep], high[keep], 17, axis=1)
        row, low, high = row[keep].repeat(16), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    found = np.unique(snapped(np.where(np.abs(low) < 1e-30, 0.0, low)))
    return np.asarray(found[np.diff(found, prepend=-np.inf) > 1e-12 * np.abs(found)])
