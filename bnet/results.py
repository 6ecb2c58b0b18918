"""Answers that are not tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bnet.inference.program import Program
from bnet.inference.scopes import variable_of
from bnet.model.nodes import Model
from bnet.text import amount, counted, listing, printable, quote, size_in_bytes


@dataclass(frozen=True)
class Explanation:
    """The most probable states of some variables together."""

    states: dict[str, str]
    log_probability: float  # given the evidence

    @classmethod
    def of(
        cls, model: Model, variables: Sequence[int], states: Sequence[int], log: float
    ) -> Explanation:
        pairs = zip(variables, states, strict=True)
        return cls({model.variables[v]: model.owners[v].states[s] for v, s in pairs}, log)

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)


@dataclass(frozen=True)
class Plan:
    """How a query would be answered, and what that would take."""

    order: list[str]  # in which the variables are eliminated
    cost: float  # multiplications, over all slices
    largest_table: int  # entries, in one slice
    largest_scope: list[str]  # its variables
    memory: int  # bytes
    sliced: list[str]  # the variables that are fixed in turn, to keep within the memory limit
    slices: int
    feasible: bool  # if not, the query raises TooLarge
    refined: list[str]  # the quantities whose first cells this is for. Finer ones will cost more.

    @classmethod
    def of(cls, programs: Sequence[Program], variables: Sequence[str], refined: list[str]) -> Plan:
        """The plan of a query in one or more parts, with the details of the largest."""

        def named(names: Iterable[str]) -> list[str]:
            found = (variables[v] for v in map(variable_of, names) if v < len(variables))
            return list(dict.fromkeys(found))

        program = max(programs, key=lambda part: part.memory)
        tape = program.tape
        largest = max(tape.scopes, key=tape.size)
        return cls(
            named(tape.order),
            sum(part.tape.cost * part.runs for part in programs),
            tape.size(largest),
            named(name for name in largest if name not in program.sliced),
            program.memory,
            named(program.sliced),
            program.runs,
            program.feasible,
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


@dataclass(frozen=True)
class FitReport:
    """What `fit` or `learn` used, and what the data could not tell it."""

    rows: int
    columns: list[str]
    hidden: list[str]  # nodes with no column
    fixed: list[str]
    log_likelihoods: list[float]  # of the data, at each iteration of EM; none after counting
    converged: bool
    unreached: list[tuple[str, str]]  # the node and row of each table row that no data reached
    skipped: dict[str, str] = field(default_factory=dict)  # why `learn` left each column out

    @property
    def iterations(self) -> int:
        return len(self.log_likelihoods)

    def __str__(self) -> str:
        lines = [
            f"Fitted to {counted(self.rows, 'row')}, with the columns {listing(self.columns, 40)}"
        ]
        lines += [f"Left out {quote(name)}: {reason}" for name, reason in self.skipped.items()]
        for label, names in (("Hidden, with no column", self.hidden), ("Held fixed", self.fixed)):
            lines += [f"{label}: {listing(names)}"] * bool(names)
        if self.log_likelihoods:
            outcome = "converged" if self.converged else "did NOT converge"
            steps, last = counted(self.iterations, "iteration"), self.log_likelihoods[-1]
            lines.append(f"EM {outcome} in {steps}, at log-likelihood {last:,.2f}")
        if self.unreached:
            rows = [f"{node} given {row}" if row else node for node, row in self.unreached]
            lines.append(f"No data reached {counted(len(rows), 'table row')}: {listing(rows, 5)}")
        return "\n".join(lines)

    __repr__ = __str__
