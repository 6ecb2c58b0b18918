"""What makes a network an influence diagram (Howard and Matheson, 1984): decisions and payoffs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from bnet.expressions.terms import Term
from bnet.model.doubts import Doubt
from bnet.support.arrays import Array
from bnet.support.caching import cached_property


@dataclass(frozen=True, eq=False)
class Decision:
    """Its options are the states of the node of the same name, which has no parents."""

    name: str
    knows: tuple[str, ...] = ()  # beside all that the earlier decisions knew and chose
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Utility:
    """A payoff. A decision's own has that decision's name, and a row or a term for each option."""

    name: str
    parents: tuple[str, ...]  # nodes that are not repeated
    values: (
        Array | None
    )  # fractions or floats, with a column per combination of the parents' states
    terms: tuple[Term, ...] = ()  # in their place, if it depends on a quantity
    decision: str | None = None  # whose own it is
    description: str = ""
    label: str = ""
    doubts: tuple[Doubt, ...] = ()

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """All that it depends on, with any decision of its own first."""
        return self.parents if self.decision is None else (self.decision, *self.parents)

    @property
    def title(self) -> str:
        shown = " ".join(self.label.split()) or self.name
        return shown if self.decision is None else f"{shown} payoff"


def information(decisions: Mapping[str, Decision]) -> dict[str, tuple[str, ...]]:
    """All that each decision knows, oldest first. Decisions remember."""
    known: dict[str, None] = {}
    found = {}
    for name, decision in decisions.items():
        known |= dict.fromkeys(decision.knows)
        found[name] = tuple(known)
        known[name] = None
    return found
