"""The points at which a quantity's cells must end: where a law jumps or turns, and reported edges.

With an edge at each, all that is left within a cell is smooth, so the error falls with the square
of the cells' width. Extrapolation relies on that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bnet.expressions.arrays import evaluate, snapped
from bnet.expressions.terms import Term, minus, variable
from bnet.inference.cells.edges.roots import find_roots, state_combinations
from bnet.inference.cells.question.reduced import ReducedNetwork
from bnet.inference.cells.question.slots import CONDITION_CELLS, Slot, Slots, joined
from bnet.model.kinds.law import OWN, Law
from bnet.support.arrays import Array

# Nothing is known yet of a quantity's scale, so a search starts from edges at every second order
# of magnitude. They stop where a square would overflow.
_MAGNITUDES = 10.0 ** np.arange(-20, 151, 2)
_SEARCH_EDGES = np.concatenate([-_MAGNITUDES[::-1], [0], _MAGNITUDES])

# Each breakpoint adds a cell and may cost a search, so their number is limited in three ways.
_MAX_OBSERVATIONS = 32  # of one law that get breakpoints; they are picked evenly by rank
_MAX_PASSED_UP = 1024  # breakpoints of a value, past which its parent does not inherit them
# The most bins that all get edges, by the quantity's `table_dimensions`. Bins whose edges the user
# listed always get them.
_MAX_BINS = (4096, 4096, 256, 48)


def table_dimensions(slots: Slots) -> dict[int, int]:
    """Return, for each quantity, the most axes with many cells in any table that includes it.

    A table's size is the product of its axes, so the more there are, the fewer cells each can have.
    """
    result = Counter[int]()
    for index, slot in enumerate(slots.all):
        family = [i for i in (*slot.parents, index) if i in slots.quantities]
        fine = [i for i in family if slots[i].refined and slots[i].max_cells != CONDITION_CELLS]
        for member in family:
            result[member] = max(result[member], len({*fine, member}))
    return result


def add_breakpoints(reduced: ReducedNetwork) -> None:
    """Complete every quantity's `breakpoints`, and leave them as one sorted, finite array.

    Children go before their parents, since a value passes its own breakpoints up.
    """
    _add_bin_edges(reduced)
    slots, searched = reduced.slots, set[Term]()
    for index, slot in reversed(list(enumerate(slots.all))):
        if slot.law and slot.states is None:
            _add_corners(slots, slot, slot.law)
        for kink in _kinks(slot, index):
            if kink not in searched:
                searched.add(kink)
                for quantity, roots in _roots(slots, kink):
                    quantity.breakpoints.append(roots)
        for law in slot.laws:
            _add_tested_points(slots, law)
        for law, observed in _some_observations(slot):
            _add_likelihood_peaks(slots, law, observed)
        if slot.states is None:
            points = np.unique(snapped(joined(slot.breakpoints)))
            points = points[np.isfinite(points)]
            slot.breakpoints = [points]
            if slot.value and 0 < len(points) <= _MAX_PASSED_UP:
                _pass_up(slots, slot.value, points, joined(slot.observed_points))


def _add_bin_edges(reduced: ReducedNetwork) -> None:
    """Give each reported quantity the edges of its bins, unless it cannot afford so many cells."""
    dimensions = table_dimensions(reduced.slots)
    # A joint answer is held to the limit for two dimensions at most, so that it keeps more edges.
    most_dimensions = 2 if reduced.jointly else 3
    for index, bins in reduced.reported_bins.items():
        slot = reduced.slots[index]
        if bins.listed or len(bins.names) <= _MAX_BINS[min(dimensions[index], most_dimensions)]:
            slot.breakpoints.append(bins.bounds)
        else:  # the bins within a cell share its probability evenly, so the cells must be fine
            slot.breakpoints.append(bins.bounds[[0, -1]])
            slot.refined = True


def _add_corners(slots: Slots, slot: Slot, law: Law) -> None:
    """Add the values at which a quantity's density starts, turns or ends, where those are fixed."""
    for corner in law.corners():
        if slots.cells_in(corner.inputs):
            continue
        if (states := state_combinations(slots, corner.inputs)) is not None:
            slot.breakpoints.append(np.ravel(evaluate(corner, states)))


def _kinks(slot: Slot, index: int) -> Iterator[Term]:
    """Yield terms in slots that are 0 where a slot's law or likelihood jumps or turns."""
    for law, observed in _some_observations(slot):
        yield from law.kinks(observed)
    if slot.law:
        yield from (kink.substitute({OWN: variable(index)}) for kink in slot.law.kinks(None))


def _add_tested_points(slots: Slots, law: Law) -> None:
    """Give each quantity the values at which one of a law's tests, `==` or `!=`, finds it equal."""
    for part in law.subterms():
        if part.op in ("==", "!=") and OWN not in part.inputs:
            for quantity, roots in _roots(slots, minus(*part.args)):
                quantity.tested_points.append(snapped(roots))


def _add_likelihood_peaks(slots: Slots, law: Law, observed: Term) -> None:
    """Outline the narrow peaks of an observation's likelihood, if it reads only one quantity."""
    quantities = slots.cells_in(law.inputs)
    if len(quantities) != 1:
        return
    (index,) = quantities
    states = state_combinations(slots, (law.inputs - quantities) | observed.inputs)
    if states is not None:
        edges = _search_edges(slots[index])
        slots[index].breakpoints.append(law.peaks(observed, index, edges, states))


def _pass_up(slots: Slots, term: Term, breakpoints: Array, observed_points: Array) -> None:
    """Give a value's special points to the quantity that it is a function of.

    If Y = 2 * X has a breakpoint at 10, X gets one at 5. A value of several quantities passes its
    points only to the arguments that it may be equal to, those of `min`, `max` and `if`.
    """
    if len(slots.cells_in(term.inputs)) > 1:
        for arg in {"min": term.args, "max": term.args, "if": term.args[1:]}.get(term.op, ()):
            _pass_up(slots, arg, breakpoints, observed_points)
        return
    for quantity, roots in _roots(slots, term, breakpoints):
        quantity.breakpoints.append(roots)
    if len(observed_points):
        for quantity, roots in _roots(slots, term, observed_points):
            quantity.observed_points.append(snapped(roots))


def _some_observations(slot: Slot) -> Iterator[tuple[Law, Term]]:
    """Yield each law of a likelihood with its observed values, or an even selection of many."""
    for law, observations in slot.observations.items():
        seen = sorted({term for term, _ in observations}, key=lambda t: 0 if t.args else t.value)
        picks = np.linspace(0, len(seen) - 1, min(len(seen), _MAX_OBSERVATIONS)).astype(int)
        yield from ((law, seen[pick]) for pick in picks)


def _search_edges(slot: Slot) -> Array:
    return np.unique(_SEARCH_EDGES.clip(*slot.bounds))


def _roots(slots: Slots, term: Term, levels: Array | None = None) -> Iterator[tuple[Slot, Array]]:
    """Yield a term's one quantity, and the values of it at which the term is 0 or any of `levels`.

    Nothing is yielded if the term reads no quantity or several, or has too many discrete inputs.
    """
    quantities = slots.cells_in(term.inputs)
    if len(quantities) != 1:
        return
    (index,), others = quantities, state_combinations(slots, term.inputs - quantities)
    if others is None:
        return
    if levels is not None:  # the level becomes one more input, with every combination of the rest
        count = max(map(len, others.values()), default=1)
        others = {other: values.repeat(len(levels)) for other, values in others.items()}
        others[OWN] = np.tile(levels, count)
        term = minus(term, variable(OWN))
    yield slots[index], find_roots(term, index, _search_edges(slots[index]), others)
