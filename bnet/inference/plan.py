"""A plan as users see it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bnet.inference.budget import HOPELESS
from bnet.support.text import amount, counted, printable, size_in_bytes

# Names in the printed report, so that a list takes about one line, and the order a few.
_NAMES_SHOWN, _ORDER_SHOWN = 12, 40


@dataclass(frozen=True)
class Plan:
    """How a query would be answered, and what that would take, as `Network.plan` returns it.

    Printing it gives a short report.

    Attributes
    ----------
    order : list of str
        The variables, in the order in which they are eliminated.
    cost : float
        The number of multiplications, over all slices. It is infinite if planning was given up.
    largest_table : int
        The number of entries in the largest table of one slice.
    largest_scope : list of str
        The variables of that table.
    memory : float
        The bytes that the tables take. It is infinite if planning was given up.
    sliced : list of str
        The variables that are fixed at each state in turn, to keep within the memory limit.
    slices : int
        The number of runs that this takes.
    feasible : bool
        Whether the query keeps within the limits. If not, it raises `TooLarge`.
    refined : list of str
        The quantities that the query divides into cells. The plan is for their first, coarse
        cells, and finer ones will cost more.

    Examples
    --------
    >>> import bnet
    >>> plan = bnet.example("asia").plan("lung", {"xray": "yes"})
    >>> plan.feasible, plan.slices
    (True, 1)
    """

    order: list[str]
    cost: float
    largest_table: int
    largest_scope: list[str]
    memory: float
    sliced: list[str]
    slices: int
    feasible: bool
    refined: list[str]

    def __str__(self) -> str:
        def some(names: list[str], most: int = _NAMES_SHOWN) -> str:
            more = f" and {len(names) - most:,} more" if len(names) > most else ""
            return printable(", ".join(names[:most])) + more

        over = f", over {some(self.largest_scope)}" if self.largest_scope else ""
        lines = {
            "Elimination order": some(self.order, _ORDER_SHOWN) or "nothing to eliminate",
            "Cost": f"{amount(self.cost)} multiplications",
            "Largest table": f"{amount(self.largest_table)} entries{over}",
            "Memory": f"at most {size_in_bytes(self.memory)}",
        }
        if self.cost == math.inf:  # planning was given up, so the other figures mean nothing
            lines = {"Cost": f"more than {HOPELESS:.0e} multiplications"}
        if self.slices > 1:
            lines["Sliced"] = (
                f"{counted(self.slices, 'run')}, fixing {some(self.sliced) or 'inner terms'}"
            )
        if self.refined:
            lines["To refine"] = f"{some(self.refined)}. Finer cells will cost more than these."
        if not self.feasible:
            lines["Too large"] = "this is past the limits, and the query would be refused"
        return "\n".join(f"{label + ':':<19}{text}" for label, text in lines.items())

    __repr__ = __str__
