"""The minimal sets of variables that d-separate two others.

Such a set has only their ancestors, and is a set of vertices that cuts the two apart in the moral
graph of those ancestors (Tian, Paz and Pearl, 1998). networkx finds one of them. This lists them
all, and holds each set as the bits of an integer, which is many times quicker.
"""

from __future__ import annotations

import heapq
from collections.abc import Container, Iterator

import numpy as np

from bnet.model.graph import Graph

_FIRST, _SECOND = 1, 2  # the bits of the two variables that are to be separated


class Separators:
    """The minimal separators of two variables that have none of the `excluded` ones."""

    def __init__(self, graph: Graph[int], one: int, other: int, excluded: Container[int]) -> None:
        self.variables = list(graph.ancestors([one, other]))
        place = {variable: index for index, variable in enumerate(self.variables)}
        self._families = [[place[v], *(place[p] for p in graph.parents(v))] for v in self.variables]
        self._neighbours = [0] * len(place)
        for family in self._families:
            members = sum([1 << member for member in set(family)])
            for member in family:
                self._neighbours[member] |= members
        allowed = sum([1 << index for v, index in place.items() if v not in excluded])
        self._allowed = allowed & ~(_FIRST | _SECOND)

    def __iter__(self) -> Iterator[set[int]]:
        """Yield each one, starting with the nearest to the first variable.

        Any other is found by pushing one member of an earlier one a step further off (Kloks and
        Kratsch, 1998). Small ones are pushed first, as they lead to small ones.
        """
        if (nearest := self._pushed(_FIRST, 0)) is None:
            return
        yield self._members(nearest)
        seen, pending = {nearest}, [(0, nearest)]
        while pending:
            _, separator = heapq.heappop(pending)
            for member in _bits(separator):
                found = self._pushed(1 << member, separator)
                if found is not None and found not in seen:
                    yield self._members(found)
                    seen.add(found)
                    heapq.heappush(pending, (found.bit_count(), found))

    def _pushed(self, member: int, separator: int) -> int | None:
        """Return the minimal separator that has a member's neighbours in its place, if any does."""
        reached = self._reached(member, self._allowed)
        if reached & _SECOND:
            return None
        wall = (separator | reached) & self._allowed & ~member
        return self._reached(_SECOND, wall) & wall

    def _reached(self, start: int, wall: int) -> int:
        """Return the vertices that paths from one reach, where a path ends if it meets the wall."""
        reached = frontier = start
        while frontier:
            around = 0
            for vertex in _bits(frontier):
                around |= self._neighbours[vertex]
            frontier = around & ~reached & ~wall
            reached |= around
        return reached

    def _members(self, separator: int) -> set[int]:
        return {self.variables[vertex] for vertex in _bits(separator)}

    def smallest(self) -> set[int]:
        """Return the smallest that is nearest to the first variable, by a minimum cut.

        There must be one. Each vertex is an entry and an exit, with room for one unit between them
        if it may be cut. Each family is a hub, which joins the exits of all to the entries of all.
        """
        from scipy.sparse import csgraph, csr_array

        count = len(self.variables)
        entries = np.arange(count)
        members = np.concatenate(self._families)
        hubs = 2 * count + entries.repeat(list(map(len, self._families)))
        starts, ends = np.r_[entries, count + members, hubs], np.r_[count + entries, hubs, members]
        room = np.full(len(starts), count, np.int32)
        room[list(_bits(self._allowed))] = 1
        pipes = csr_array(
            (room, (starts.astype(np.int32), ends.astype(np.int32))), (3 * count,) * 2
        )
        spare = pipes - csgraph.maximum_flow(pipes, count, 1).flow
        near = set(
            csgraph.breadth_first_order(spare > 0, count, return_predecessors=False).tolist()
        )
        return {v for i, v in enumerate(self.variables) if i in near and count + i not in near}


def _bits(number: int) -> Iterator[int]:
    """Yield the position of each bit that is set."""
    while number:
        yield (position := number.bit_length() - 1)
        number ^= 1 << position
