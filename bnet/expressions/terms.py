"""An expression as a tree of terms.

A term is a leaf or an operation on others. The leaves are numbers and, as typed, names and quoted
states. Once the names are bound, they are numbered inputs. A discrete input is the position of its
state, which a `lookup` turns into a number.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from bnet.support.arrays import Array

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = (*COMPARISONS, "and", "or", "not")
ASSOCIATIVE = ("+", "*", "and", "or", "min", "max")  # these take any number of arguments

_NONE: frozenset[int] = frozenset()


class Term:
    """Immutable, and equal to any term that is spelled the same.

    `value` is a leaf's content, a lookup's entries and sizes, or the most that a sum counts up to.
    """

    __slots__ = ("_array", "_hash", "args", "inputs", "op", "size", "value")

    def __init__(self, op: str, args: tuple[Term, ...] = (), value: Any = None) -> None:
        self.op, self.args, self.value = op, args, value
        self.inputs: frozenset[int] = frozenset([value]) if op == "input" else _NONE
        self.size = 1
        if args:
            self.inputs = _NONE.union(*[arg.inputs for arg in args])
            self.size += sum([arg.size for arg in args])
        self._hash: int | None = None
        self._array: Array | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.value)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.op, self.args, self.value))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Term)
            and (self.op, self.value, self.args) == (other.op, other.value, other.args)
        )

    @property
    def array(self) -> Array:
        """A lookup's entries as floats, with an axis for each argument."""
        if self._array is None:
            entries, sizes = self.value
            self._array = np.array(entries, dtype=float).reshape(sizes)
        return self._array

    def with_args(self, args: Sequence[Term]) -> Term:
        other = Term(self.op, tuple(args), self.value)
        other._array = self._array
        return other

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending.extend(reversed(term.args))

    def substitute(self, inputs: Mapping[int, Term]) -> Term:
        if self.op == "input":
            return inputs.get(self.value, self)
        return self.with_args([a.substitute(inputs) for a in self.args]) if self.inputs else self

    @property
    def is_condition(self) -> bool:
        """Whether it is always 0 or 1."""
        if self.op in ("number", "lookup"):
            return set(self.value[0] if self.args else [self.value]) <= {0, 1}
        if self.op in ("if", "*", "min", "max"):
            return all(arg.is_condition for arg in self.args)
        return self.op in CONDITIONS

    def is_whole(self, whole: Callable[[int], bool]) -> bool:
        """Whether it is a whole number, given which inputs are."""
        if self.op in ("number", "lookup"):
            return all(v % 1 == 0 for v in (self.value[0] if self.args else [self.value]))
        if self.op == "input":
            return whole(self.value)
        if self.op in ("+", "*", "neg", "abs", "min", "max", "if"):
            return all(arg.is_whole(whole) for arg in self.args)
        return self.op in CONDITIONS


def number(value: Fraction | float) -> Term:
    return Term("number", (), value)


def variable(index: int) -> Term:
    return Term("input", (), index)


def call(op: str, *args: Term) -> Term:
    return args[0] if op in ASSOCIATIVE and len(args) == 1 else Term(op, args)


def minus(first: Term, second: Term) -> Term:
    if second == ZERO:
        return first
    return Term(
        "+", (*(first.args if first.op == "+" and not first.value else [first]), neg(second))
    )


def difference(first: Term, second: Term) -> Term:
    """As `minus`, but without the parts that both sums have."""

    def parts(term: Term) -> Counter[Term]:
        is_sum = term.op == "+" and term.value is None
        return sum(map(parts, term.args), Counter()) if is_sum else Counter([term])

    added, taken = parts(first) - parts(second), parts(second) - parts(first)
    return call("+", *added.elements(), *map(neg, taken.elements())) if added or taken else ZERO


def neg(term: Term) -> Term:
    return number(-term.value) if term.op == "number" else Term("neg", (term,))


def lookup(entries: Sequence[Any], args: Sequence[Term], sizes: Sequence[int]) -> Term:
    """The entry for the arguments' states, with the last argument's fastest."""
    if not args:
        return number(entries[0])
    return Term("lookup", tuple(args), (tuple(entries), tuple(sizes)))


def line_in(term: Term, index: int) -> tuple[Term, Term] | None:
    """The shift and scale of a term in one of its inputs, if it is a line in it."""
    if index not in term.inputs:
        return term, ZERO
    if term.op == "input":
        return ZERO, ONE
    holding = [index in arg.inputs for arg in term.args]
    if not (
        (term.op in ("+", "neg") and term.value is None)
        or (term.op == "*" and sum(holding) == 1)
        or (term.op == "if" and not holding[0])
    ):
        return None
    lines = [line for arg in term.args if (line := line_in(arg, index))]
    if len(lines) < len(term.args):
        return None
    shifts, scales = map(list, zip(*lines, strict=True))
    if term.op == "*":
        scales = [
            scale if held else arg
            for scale, arg, held in zip(scales, term.args, holding, strict=True)
        ]
        if shifts[holding.index(True)] == ZERO:
            return ZERO, term.with_args(scales)
    if term.op == "if":
        scales[0] = term.args[0]
    return term.with_args(shifts), term.with_args(scales)


ZERO, ONE = number(Fraction(0)), number(Fraction(1))
