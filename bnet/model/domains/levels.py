"""Bins whose states have names of their own, as other tools' numeric nodes do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnet.model.domains.bins import Bins
from bnet.model.domains.cells import Cells
from bnet.model.domains.interval import Edge
from bnet.model.names import Names
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import quote


@dataclass(eq=False)
class Levels(Bins):
    """The edges rise or fall with the states, and two that are equal make a bin of one value.

    Either way a bin holds its lower edge, unless that value has a bin of its own.
    """

    states: Sequence[str] = ()

    named = True

    def __post_init__(self) -> None:
        self.bounds = np.array(self.edges, dtype=float)
        Names.__init__(self, self.states)

    @cached_property
    def cells(self) -> Cells:
        with np.errstate(invalid="ignore"):
            return Cells(*np.sort([self.bounds[:-1], self.bounds[1:]], axis=0))

    def select(self, values: Array) -> Array:
        order = np.lexsort((self.cells.high, self.cells.low))
        lows, highs = self.cells.low[order], self.cells.high[order]
        inside = values.clip(lows[0], highs[-1]) if self.outside == "nearest" else values
        found = np.searchsorted(lows, inside, side="right") - 1
        has_own_bin = (found > 0) & (lows[found - 1] == inside)
        found = np.where(has_own_bin, found - 1, found)
        return np.where(self.domain.accepts(values), order[found], -1)


def levels_fault(edges: Sequence[Edge], states: Sequence[str]) -> str | None:
    """Return why these cannot be the edges of bins with these names, or None if they can."""
    if len(edges) != len(states) + 1:
        needs = f"{len(states):,} states need {len(states) + 1:,} edges"
        return f"{needs}, and there are {len(edges):,}"
    bounds = np.array(edges, dtype=float)
    rises, falls = bounds[:-1] < bounds[1:], bounds[:-1] > bounds[1:]
    stays = ~(rises | falls)
    if rises.any() == falls.any() or (stays[:-1] & stays[1:]).any():
        return "the edges must all rise or all fall, and none can be there three times"
    levels = Levels(edges, states=states)
    for index, state in enumerate(states):
        number = numerals.plain(state)
        if number is not None and levels.select(np.array([float(number)]))[0] != index:
            return f"the state {quote(state)} is named for a number outside its bin"
    return None
