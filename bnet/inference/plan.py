"""A plan as users see it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bnet.inference.budget import HOPELESS
from bnet.inference.tables import core_plan
from bnet.support.text import amount, counted, printable, size_in_bytes


@dataclass(frozen=True)
class Plan:
    """How a query would be answered, and what that would take."""

    order: list[str]  # in which the variables are eliminated
    cost: float  # multiplications, over all slices
    largest_table: int  # entries, in one slice
    largest_scope: list[str]  # its variables
    memory: float  # bytes; infinite, as the cost is, if planning was given up
    sliced: list[str]  # the variables that are fixed in turn, to keep within the memory limit
    slices: int
    feasible: bool  # if not, the query raises TooLarge
    refined: list[str]  # the quantities whose first cells this is for. Finer ones will cost more.

    @classmethod
    def of(
        cls,
        parts: Sequence[core_plan.CorePlan],
        states: Sequence[int],
        names: Sequence[str],
        refined: list[str],
    ) -> Plan:
        """The plan of a query in one or more parts, with the details of the largest."""

        def named(variables: Iterable[int]) -> list[str]:
            return list(dict.fromkeys(names[v] for v in variables if v < len(names)))

        def size(scope: Iterable[int]) -> int:
            return math.prod(map(states.__getitem__, scope))

        part = max(parts, key=lambda each: (not each.feasible, each.memory))
        largest, cost = max(part.scopes, key=size), sum(each.cost * each.runs for each in parts)
        return cls(
            named(part.order),
            int(cost) if cost < math.inf else cost,
            size(largest),
            named(largest),
            int(part.memory) if cost < math.inf else math.inf,
            named(part.sliced),
            int(part.runs),
            part.feasible,
            refined,
        )

    def __str__(self) -> str:
        def some(names: list[str], most: int) -> str:
            more = f" and {len(names) - most:,} more" if len(names) > most else ""
            return printable(", ".join(names[:most])) + more

        over = f", over {some(self.largest_scope, 12)}" if self.largest_scope else ""
        lines = {
            "Elimination order": some(self.order, 40) or "nothing to eliminate",
            "Cost": f"{amount(self.cost)} multiplications",
            "Largest table": f"{amount(self.largest_table)} entries{over}",
            "Memory": f"at most {size_in_bytes(self.memory)}",
        }
        if self.cost == math.inf:  # planning was given up, so the other figures mean nothing
            lines = {"Cost": f"more than {HOPELESS:.0e} multiplications"}
        if self.slices > 1:
            lines["Sliced"] = (
                f"{counted(self.slices, 'run')}, fixing {some(self.sliced, 12) or 'inner terms'}"
            )
        if self.refined:
            lines["To refine"] = f"{some(self.refined, 12)}. Finer cells will cost more than these."
        if not self.feasible:
            lines["Too large"] = "this is past the limits, and the query would be refused"
        return "\n".join(f"{label + ':':<19}{text}" for label, text in lines.items())

    __repr__ = __str__
