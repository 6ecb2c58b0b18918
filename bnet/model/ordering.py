"""Ordering things that depend on each other, such as nodes or params, and finding their cycles."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


def reachable(starts: Iterable[Name], links: Callable[[Name], Iterable[Name]]) -> dict[Name, None]:
    """Return the starts and all that their links lead to, nearest first."""
    pending = list(found := dict.fromkeys(starts))
    for name in pending:
        for other in links(name):
            if other not in found:
                found[other] = None
                pending.append(other)
    return found


def dependency_order(needs: Mapping[Name, Iterable[Name]]) -> tuple[list[Name], list[list[Name]]]:
    """Return the names in topological order, as far as possible, and cycles that share no name.

    Each name comes after those that it needs. A cycle runs from needed to needing, and ends where
    it began. Unknown names are ignored.
    """
    order: list[Name] = []
    cycles: list[list[Name]] = []
    depth: dict[Name, int | None] = {}  # a name's place on the path; None once it is ordered
    for start in needs:
        if start in depth:
            continue
        path, pending = [start], [iter(needs[start])]
        depth[start] = 0
        clear = 0  # no reported cycle uses the path from here on
        while path:
            name = next(pending[-1], None)
            if name is None:
                order.append(path.pop())
                depth[order[-1]] = None
                pending.pop()
                clear = min(clear, len(path))
            elif name in needs and name not in depth:
                depth[name] = len(path)
                path.append(name)
                pending.append(iter(needs[name]))
            elif (place := depth.get(name)) is not None and place >= clear:
                cycles.append([name, *reversed(path[place:])])
                clear = len(path)
    return order, cycles
