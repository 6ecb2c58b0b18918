"""Splitting a term of many inputs into helper variables of a few inputs each.

A table for `A + B + C + D` needs a row for each combination of all four. With a helper variable for
`A + B`, and another for that plus C, no table has more than two inputs. This is known as divorcing
the parents. Only inference sees the helpers.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from bnet.expressions.terms import ASSOCIATIVE, COMPARISONS, ZERO, Term, call, minus

# The most combinations of states in one table, by how many quantities it also has as inputs. Larger
# numbers mean fewer helpers, and larger tables.
_ROWS = {0: 64, 1: 8, 2: 2}
_CONTINUUM = 1000  # the states that a continuous input counts as, so that it ranks as a wide one


class Splitter(ABC):
    """Decides where to split a term. A subclass describes the inputs, and makes the helpers.

    A term is `guarded` if it is inside `if`, `and` or `or`, which may rule out the cases in which
    it has no value. A helper for it must not take those cases as mistakes.
    """

    @abstractmethod
    def states(self, index: int) -> int | None:
        """Return about how many values an input takes, or None if it is continuous."""

    def has_cells(self, index: int) -> bool:
        """Return whether an input is a number in cells, and not the position of a state."""
        return False

    def count_cells(self, term: Term) -> int:
        """Return how many of a term's inputs have cells."""
        return sum(map(self.has_cells, term.inputs))

    def is_count(self, index: int) -> bool:
        """Return whether an input is a whole number, or a function of whole numbers."""
        return False

    @abstractmethod
    def make_helper(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        """Make a helper variable for a term, and return a term that reads it.

        With `sign_only`, the variable need only tell whether the term is below, at or above 0.
        """

    def known(self, term: Term, sign_only: bool = False) -> Term | None:
        """Return the helper that has already been made for a term, if it is worth using again."""
        return None

    def narrow(self, term: Term, guarded: bool = False) -> Term:
        """Return a term that has the same value and few inputs, making helpers as needed.

        A comparison is left with at most one input that has cells.
        """
        if not term.inputs or term.op in ("input", "lookup"):
            return term
        if term.op in COMPARISONS and self.count_cells(term) > 1:
            difference = minus(*term.args)
            sign = self.known(difference, sign_only=True)
            sign = sign or self.make_helper(
                self.narrow(difference, guarded), guarded, sign_only=True
            )
            return call(term.op, sign, ZERO)
        if term.op == "+" and (known := self.known(term)):
            return known
        args_guarded = guarded or term.op in ("if", "and", "or")
        args = [self.narrow(arg, args_guarded) for arg in term.args]
        if term.op in ("exp", "inv"):
            args = [self._without_ridges(args[0], args_guarded)]
        # The kink of abs(X - Y) cuts across cells. With X - Y as a helper, it falls on an edge.
        varying = [i for i, arg in enumerate(args) if self.count_cells(arg)]
        if term.op in ("abs", "min", "max") and len(varying) == 1:
            (index,) = varying
            if self.count_cells(args[index]) > 1:
                args[index] = self.make_helper(args[index], guarded)
        if term.op not in ASSOCIATIVE:
            return term.with_args(self.together(args, args_guarded))
        # Counts are added first, so that no helper spreads noise over a value that has gaps.
        if term.op == "+":
            args.sort(key=lambda arg: not any(map(self.is_count, arg.inputs)))
        # Take in one argument at a time, and make a helper of the running result once it is wide.
        group, inputs = args[:1], args[0].inputs
        for arg in args[1:]:
            group.append(arg)
            if not self._fits(inputs := inputs | arg.inputs):
                before = term.with_args(group[:-1]) if len(group) > 2 else group[0]
                group = self.together([before, arg], args_guarded)
                inputs = group[0].inputs | group[1].inputs
        return term.with_args(group)

    def _without_ridges(self, term: Term, guarded: bool) -> Term:
        """Make a helper of each base of a power that has several quantities.

        The ridge of exp(-(X - Y)^2) cuts across the cells of X and Y, but those of X - Y follow it.
        """
        if self.count_cells(term) < 2:
            return term
        if term.op == "^" and not term.args[1].inputs:
            return term.with_args([self.make_helper(term.args[0], guarded), term.args[1]])
        return term.with_args([self._without_ridges(arg, guarded) for arg in term.args])

    def together(self, terms: Sequence[Term], guarded: bool = False) -> list[Term]:
        """Given narrow terms, make helpers of the widest until they all fit in one table."""
        result = list(terms)
        for index in sorted(range(len(terms)), key=lambda i: -self._combinations(terms[i].inputs)):
            if self._fits(frozenset().union(*[term.inputs for term in result])):
                break
            inputs = result[index].inputs
            if len(inputs) > 1 or (self._combinations(inputs) > 2 and result[index].is_condition):
                result[index] = self.make_helper(result[index], guarded)
        return result

    def _combinations(self, inputs: Collection[int]) -> int:
        return math.prod([self.states(index) or _CONTINUUM for index in inputs])

    def _fits(self, inputs: Collection[int]) -> bool:
        """Return whether one table may have all these inputs."""
        if len(inputs) <= 2:
            return True
        sizes = [self.states(index) for index in inputs]
        quantities = sizes.count(None)
        return quantities <= 2 and math.prod(filter(None, sizes)) <= _ROWS[quantities]
