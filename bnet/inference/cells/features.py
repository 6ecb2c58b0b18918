"""What the points of coarse cells would never meet: narrow peaks, and rare far values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from bnet.expressions.arrays import Values
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.terms import Term, line_in
from bnet.inference.cells.breakpoints import combinations
from bnet.inference.cells.grid import Grid
from bnet.inference.cells.slots import Slots
from bnet.model.draws import even_uniforms
from bnet.model.kinds.density import OWN
from bnet.support.arrays import Array

_SIZES = (1e-6, 1e6)  # of a factor, between which its changes are followed
_HIDDEN = 8  # times its size at an end of a panel, from which the panel is split
_DEPTH, _PANELS = 24, 20_000  # of that search
_STEEP = 8  # a power above this can make a peak
_DRAWS = 1024
_FAR = 3  # times the span of a quantity's edges, past which a value gets an edge of its own


def add_peaks(slots: Slots, grids: Mapping[int, Grid]) -> None:
    """Outline each narrow peak or step of a law. Only `exp`, a division or a power can make one."""
    found = {
        (term, index): None
        for slot in slots.all
        for law in slot.laws
        for whole in law.terms
        for term in whole.walk()
        for index in (
            slot.smooth & term.inputs if _can_peak(term) and OWN not in term.inputs else ()
        )
    }
    for term, index in found:
        quantities = slots.cells_in(term.inputs)
        is_pole = term.op == "inv" and line_in(term.args[0], index)  # which has a mark already
        for states in () if is_pole else combinations(slots, term.inputs - quantities):
            others = {other: slots.bounds(other) for other in quantities}
            for edges in _outline(term, index, grids[index].edges, states, others):
                grids[index].add(edges)


def _can_peak(term: Term) -> bool:
    if term.op == "^":
        return term.args[1].op != "number" or not 0 <= term.args[1].value <= _STEEP
    return term.op in ("exp", "inv")


def _outline(
    term: Term, index: int, edges: Array, states: Values, others: Mapping[int, Bounds]
) -> Iterator[Array]:
    """Split each panel in which the term's bounds are far from its size at either end."""

    def sizes(low: Array, high: Array) -> Array:
        given = {other: (values[row], values[row]) for other, values in states.items()}
        ends = bounds(term, {**others, **given, index: (low, high)})
        return np.sort(np.abs([end + np.zeros(len(row)) for end in ends]).clip(*_SIZES), axis=0)

    count = max(map(len, states.values()), default=1)
    row, place = np.divmod(np.arange(count * (len(edges) - 1)), max(len(edges) - 1, 1))
    low, high = edges[place], edges[place + 1]
    for depth in range(_DEPTH):
        least, most = sizes(low, high)
        lower, upper = np.stack([sizes(low, low), sizes(high, high)], axis=1)
        hidden = (most > _HIDDEN * upper.min(axis=0)) | (least * _HIDDEN < lower.max(axis=0))
        if depth:
            yield np.array([low, high])[:, ~hidden & (least < most)].ravel()
        if not 0 < hidden.sum() <= _PANELS:  # past that, the bounds are too loose to be of use
            return
        cuts = np.linspace(low[hidden], high[hidden], 5, axis=1)
        row, low, high = row[hidden].repeat(4), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()


def add_far_values(slots: Slots, grids: Mapping[int, Grid]) -> bool:
    """Reach as far as each quantity goes, however rarely, and say whether that is further.

    An outer cell holds what is beyond it as if it were near. That is harmless to a probability,
    but a mean or sd may owe much to a rare value that is large. So each law is drawn from with
    every state and edge of its parents made equally likely.
    """
    changed = False
    for index, grid in grids.items():
        slot, uniforms, inputs = grid.slot, even_uniforms(index, _DRAWS), {}
        if not (slot.law and slot.parents):
            continue
        for parent in slot.parents:
            states = slots.all[parent].states
            values = np.arange(states) if states else grids[parent].values()
            inputs[parent] = values[(uniforms() * len(values)).astype(int)]
        drawn = slot.law.draw(inputs, (), uniforms)
        drawn, (low, high) = drawn[np.abs(drawn) < 1e140], grid.edges[[0, -1]]
        far = drawn[np.abs(drawn - drawn.clip(low, high)) > _FAR * (high - low)]
        if len(far):
            changed |= grid.add(np.array([far.min(), far.max()]))
    return changed
