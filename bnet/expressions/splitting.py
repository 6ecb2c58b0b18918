"""Splitting a wide term into hidden steps of few inputs each, so that no table is large."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from bnet.expressions.terms import ASSOCIATIVE, COMPARISONS, ZERO, Term, call, minus

_ROWS = (64, 8, 2)  # the most combinations of states in a step, beside 0, 1 or 2 quantities


class Splitter(ABC):
    """A step is `guarded` inside a condition that may rule out the cases where it has no value."""

    @abstractmethod
    def states(self, index: int) -> int | None:
        """About how many values an input takes, or None for a continuum."""

    def has_cells(self, index: int) -> bool:
        """Whether an input is a number itself, and not the position of a state."""
        return False

    def is_count(self, index: int) -> bool:
        """Whether an input is a whole number, or a value of whole numbers."""
        return False

    @abstractmethod
    def step(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        """A term in one new input, which stands for this one."""

    def known(self, term: Term, sign_only: bool = False) -> Term | None:
        """The step that has been made for a term already, if it is worth using."""
        return None

    def narrow(self, term: Term, guarded: bool = False) -> Term:
        """The same value in few inputs. A comparison is left with at most one that has cells."""
        if not term.inputs or term.op in ("input", "lookup"):
            return term
        if term.op in COMPARISONS and sum(map(self.has_cells, term.inputs)) > 1:
            difference = minus(*term.args)
            sign = self.known(difference, sign_only=True)
            sign = sign or self.step(self.narrow(difference, guarded), guarded, sign_only=True)
            return call(term.op, sign, ZERO)
        if term.op == "+" and (known := self.known(term)):
            return known
        inner = guarded or term.op in ("if", "and", "or")
        args = [self.narrow(arg, inner) for arg in term.args]
        if term.op in ("exp", "inv"):
            args = [self._without_ridges(args[0], inner)]
        # A kink along a line would cross boxes. In one quantity, it falls on an edge.
        holding = [i for i, arg in enumerate(args) if any(map(self.has_cells, arg.inputs))]
        if term.op in ("abs", "min", "max") and len(holding) == 1:
            (index,) = holding
            if sum(map(self.has_cells, args[index].inputs)) > 1:
                args[index] = self.step(args[index], guarded)
        if term.op not in ASSOCIATIVE:
            return term.with_args(self.together(args, inner))
        if term.op == "+":  # so that no step spreads noise over a value that has gaps
            args.sort(key=lambda arg: not any(map(self.is_count, arg.inputs)))
        group, inputs = args[:1], args[0].inputs
        for arg in args[1:]:
            group.append(arg)
            if not self._fits(inputs := inputs | arg.inputs):
                before = term.with_args(group[:-1]) if group[2:] else group[0]
                group = self.together([before, arg], inner)
                inputs = group[0].inputs | group[1].inputs
        return term.with_args(group)

    def _without_ridges(self, term: Term, guarded: bool) -> Term:
        """In exp(-(X - Y)^2), a ridge crosses the boxes. As a step, X - Y has edges along it."""
        if sum(map(self.has_cells, term.inputs)) < 2:
            return term
        if term.op == "^" and not term.args[1].inputs:
            return term.with_args([self.step(term.args[0], guarded), term.args[1]])
        return term.with_args([self._without_ridges(arg, guarded) for arg in term.args])

    def together(self, terms: Sequence[Term], guarded: bool = False) -> list[Term]:
        """Narrow terms, with the widest made into steps until they fit in one table."""
        result = list(terms)
        for index in sorted(range(len(terms)), key=lambda i: -self._breadth(terms[i].inputs)):
            if self._fits(frozenset().union(*[term.inputs for term in result])):
                break
            inputs = result[index].inputs
            if len(inputs) > 1 or (self._breadth(inputs) > 2 and result[index].is_condition):
                result[index] = self.step(result[index], guarded)
        return result

    def _breadth(self, inputs: Collection[int]) -> int:
        return math.prod([self.states(index) or 1000 for index in inputs])

    def _fits(self, inputs: Collection[int]) -> bool:
        if len(inputs) <= 2:
            return True
        sizes = [self.states(index) for index in inputs]
        quantities = sizes.count(None)
        return quantities <= 2 and math.prod(filter(None, sizes)) <= _ROWS[quantities]
