"""A question's plan, ready to run on any evidence about the same variables."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from bnet.inference import budget, plan
from bnet.inference.backward import Backward
from bnet.inference.budget import Budget
from bnet.inference.graph import Graph
from bnet.inference.plan import Goal, Tape
from bnet.inference.scopes import ROW, Scope, symbol
from bnet.inference.shortcut import Shortcut

_TRIVIAL = 2**21  # a plan of this cost is not worth trimming or watching
MANY_ROWS = 1024  # the most that an order is chosen for
_FEWEST_ROWS, _MOST_ROWS = 64, 4096  # in one run, memory allowing
_CACHE = 2**19  # entries: the rows of one run should take about this many


class Question(NamedTuple):
    """All that a plan depends on: which variables play which part, but not their states."""

    observed: frozenset[int]
    weighted: frozenset[int]
    cut: frozenset[int]  # from their parents, by do()
    joint: tuple[int, ...] = ()  # the first output is P(these, evidence)
    each: tuple[int, ...] = ()  # then P(variable, the joint ones, evidence) for each of these
    best: tuple[int, ...] = ()  # maximised out. The outputs end with what a traceback needs.
    drawn: bool = False  # the outputs end with what a traceback of every step needs
    slopes: bool = False  # then the derivative of the first output by each table
    columns: tuple[int, ...] | None = None  # observed in each of many rows
    gappy: tuple[int, ...] = ()  # observed in some of the rows
    rows: int = 0  # about how many of them there are
    scaled: bool = True  # whether the outputs may all be off by one positive factor
    exact: bool = False


class Program:
    """Planning stops early for a question beyond the budget, and leaves `feasible` false."""

    def __init__(self, graph: Graph, limits: Budget, question: Question) -> None:
        self.question = question
        self.used = False
        self.shortcut: Shortcut | None = None  # made when it is used again
        tape = self._forward(graph)
        # A fraction takes about this much more time and room than a float, and a logarithm time.
        slower, entry_bytes = (
            (5_000, 200) if question.exact else (10 if question.best or question.drawn else 1, 8)
        )
        self._room = limits.memory // entry_bytes
        self._finish(tape)
        self.rows = 1
        if 0 < question.rows < _FEWEST_ROWS and self.entries <= self._room:
            self.rows = question.rows
        elif question.columns is not None:
            per_row = self.entries // tape.sizes[ROW] + 1
            rows = min(max(_CACHE // per_row, _FEWEST_ROWS), _MOST_ROWS, self._room // per_row // 2)
            self.rows = max(rows, 1)
            self._finish(tape.resized({ROW: self.rows}))

        # Past the memory limit, fix one variable after another, and run once for each state.
        self.sliced: dict[str, int] = {}
        whole, outputs, sizes = self.tape, self.outputs, self.tape.sizes
        while True:
            self.runs = math.prod(self.sliced.values())
            self.work = self.runs * (
                self.tape.cost * slower + len(self.tape.steps) * budget.STEP_WORK
            )
            summing = self.sliced and not (question.best or question.drawn)
            gathered = sum(whole.size(whole.scopes[slot]) for slot in outputs) if summing else 0
            self.memory = (self.entries + gathered) * entry_bytes
            if not self.sliced:
                self.unsliced = (self.work, self.memory)  # what to tell the user, if nothing fits
            self.feasible = self.work <= limits.work and self.memory <= limits.memory
            if self.feasible or self.work > limits.work or gathered * entry_bytes > limits.memory:
                break
            # A maximum of sums is not a sum of maxima, so a maximising tape fixes only its own.
            allowed = set(graph.scope(question.best)) or sizes.keys() - {ROW}
            name = budget.best_slice(self.tape, self._crowd, allowed)
            if name is None:
                break
            self.sliced[name] = sizes[name]
            self._finish(self.tape.resized({name: 1}))

    @cached_property
    def roomy(self) -> bool:
        """Whether every slot can be kept to the end of a run, as a shortcut does."""
        if self.sliced or not self.releases:
            return not self.sliced
        return sum(map(self.tape.size, self.tape.scopes)) + self.entries <= min(
            2 * _TRIVIAL, self._room
        )

    def _forward(self, graph: Graph) -> Tape:
        observed, weighted, cut, joint, each, best, _, slopes, columns, gappy, rows, scaled, _ = (
            self.question
        )
        # Barren variables, with nothing asked or known at or below them, sum to 1 and are left out.
        asked = [*joint, *each, *best]
        variables = graph.ancestors([*asked, *observed, *weighted, *(columns or ()), *gappy], cut)
        factors = dict(zip(variables, map(graph.scopes.__getitem__, variables), strict=True))
        for variable in cut:
            factors[variable] = graph.scope([variable])
        whole: dict[int, Scope] = {}  # the scopes that evidence shortens, as they were
        for variable in (*observed, *(columns or ())):
            name, row = symbol(variable), "" if variable in observed else ROW
            for holder in graph.holders[variable]:
                if name in (scope := factors.get(holder, "")):
                    whole.setdefault(holder, scope)
                    rest = scope.replace(name, "")
                    factors[holder] = rest if ROW in rest else rest + row
        keep, contractions, extra = graph.scope(joint), graph.contractions, []
        if columns is not None:
            keep, contractions = (
                keep + ROW,
                graph.row_contractions(rows),
            )
            extra = [symbol(variable) + ROW for variable in gappy]

        def planned() -> Tape:
            # Factors of ones give the answer its row axis, and each derivative all its axes.
            self.ones = [ROW] if columns is not None else [keep] if slopes else []
            if slopes:
                uses = Counter("".join([*factors.values(), *extra, *self.ones]))
                self.ones += [name for name, count in uses.items() if count == 1]
            goal = Goal([*factors.values(), *extra, *self.ones], keep, graph.scope(best))
            # The backward pass, logarithms and further chunks all make a good order worth more.
            runs = 10 if each or slopes or best or rows == MANY_ROWS else 1
            return plan.choose_order(goal, contractions, graph.standing, runs)

        tape = planned()
        if scaled and columns is None and tape.cost > _TRIVIAL and tape.effort > _TRIVIAL:
            needed = graph.needed(factors, graph.scope(asked), cut | weighted)
            if len(needed) < len(factors):
                factors = {variable: factors[variable] for variable in needed}
                tape = planned()
        self.variables = list(factors)  # whose tables fill the first slots
        self.slots = slots = dict(zip(factors, range(len(factors)), strict=True))
        # The slots that evidence indexes, each with the variables of its table's axes.
        self.touched = [
            (slots[v], graph.axes[v][-len(s) :]) for v, s in whole.items() if v in slots
        ]
        return tape

    def _finish(self, tape: Tape) -> None:
        """Add the backward steps, and work out the memory."""
        self.tape, self.outputs = tape, [tape.answer]
        if self.question.each and tape.cost < math.inf:
            backward = Backward(tape)
            wanted: Scope = "".join(map(symbol, self.question.each))
            # From the root down, so that a large adjoint is used up before the next is made.
            names = sorted(wanted, key=backward.holder, reverse=True)
            slots = {name: backward.marginal(name) for name in names}
            self.outputs += [slots[name] for name in wanted]
        if self.question.slopes and tape.cost < math.inf:
            backward = Backward(tape)
            self.outputs += [backward.slope(slot) for slot in range(len(self.variables))]
        if self.question.best or self.question.drawn:
            steps = (
                tape.steps if self.question.drawn else tape.steps[tape.first_max - tape.factors :]
            )
            self.outputs += [slot for inputs, _ in steps for slot in inputs]
        # A step has at most 8 operands to copy, none larger than its product.
        self.entries = int(min(10 * tape.cost, 1e61))
        self.releases: dict[int, list[int]] = {}
        self._crowd: set[int] = set()
        if tape.cost > _TRIVIAL or ROW in tape.goal.keep or self.entries > self._room:
            self.releases = budget.last_uses(tape, self.outputs)
            self.entries, self._crowd = budget.peak(tape, self.releases)
