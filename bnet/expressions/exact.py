"""Evaluating terms in exact fractions, for one case at a time.

This is how the numbers in tables are worked out, so that `1 - 0.9` is exactly a tenth. A result
that is irrational, or has too many digits, is the fraction that a float gives for it.
"""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from bnet.expressions.terms import Term
from bnet.support import limits

TOO_MANY_DIGITS = f"needs more than the limit of {limits.NUMBER_DIGITS:,} digits"

_LARGEST = 10**limits.NUMBER_DIGITS
_ZERO, _ONE = Fraction(0), Fraction(1)
# A result this close to 1 is computed as its distance from 1, to keep the digits of a small rate.
_NEAR = Fraction(1, 1000)


class ExpressionError(ValueError):
    """A bad expression. The caller knows where it stands, and raises the public error."""


def _exp(x: Fraction) -> Fraction:
    return 1 + Fraction(math.expm1(x)) if abs(x) < _NEAR else Fraction(math.exp(x))


def _log(x: Fraction) -> Fraction:
    return Fraction(math.log1p(x - 1) if abs(x - 1) < _NEAR else math.log(x))


def _inexact_power(base: Fraction, exponent: Fraction) -> Fraction:
    if base > 0 and (abs(base - 1) < _NEAR or abs(exponent) < _NEAR):
        return _exp(exponent * _log(base))
    return Fraction(math.pow(base, exponent))


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1:
        return _inexact_power(base, exponent)
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if bits * abs(exponent) > _LARGEST.bit_length():
        return _rounded(lambda: _inexact_power(base, exponent))
    return base**exponent.numerator


def _rounded(compute: Callable[[], float | Fraction]) -> Fraction:
    """Return a number that has too many digits to keep exact, rounded to a float.

    Raise if it overflows a float, or underflows to 0.
    """
    with contextlib.suppress(OverflowError):
        if value := compute():
            return Fraction(value)
    raise ExpressionError(TOO_MANY_DIGITS)


def _indicator(test: Callable[..., object]) -> Callable[..., Fraction]:
    """Turn a test into a function that gives 1 or 0."""
    return lambda *values: _ONE if test(*values) else _ZERO


_FUNCTIONS: dict[str, Callable[..., Fraction]] = {
    "<": _indicator(operator.lt),
    "<=": _indicator(operator.le),
    ">": _indicator(operator.gt),
    ">=": _indicator(operator.ge),
    "==": _indicator(operator.eq),
    "!=": _indicator(operator.ne),
    "not": _indicator(operator.not_),
    "+": operator.add,
    "*": operator.mul,
    "neg": operator.neg,
    "inv": lambda x: 1 / x,
    "^": _power,
    "abs": abs,
    "positive": lambda x: max(x, _ZERO),
    "min": min,
    "max": max,
    # These have no exact value, and are as close as a float.
    "exp": _exp,
    "log": _log,
    "sqrt": lambda x: _inexact_power(x, Fraction(1, 2)),
    "logaddexp": lambda a, b: max(a, b) + _log(1 + _exp(-abs(a - b))),
    "sum": operator.add,
    "count": operator.add,
}


def exact(term: Term, values: Mapping[Any, Any]) -> Fraction:
    """Return a term's value, given the `values` of its names and inputs.

    `if`, `and` and `or` evaluate only the arguments that they need. An error's text completes a
    sentence that starts with the expression.
    """
    op, args = term.op, term.args
    if op == "number":
        return term.value  # type: ignore[no-any-return]
    if op == "state":
        raise ExpressionError("is not a number: a quoted state is compared with a node")
    if not args:
        return values[term.value]  # type: ignore[no-any-return]
    if op == "if":
        return exact(args[1] if exact(args[0], values) else args[2], values)
    if op in ("and", "all", "or", "any"):
        gate = all if op in ("and", "all") else any
        return _ONE if gate(exact(arg, values) for arg in args) else _ZERO
    first, *rest = found = [exact(arg, values) for arg in args]
    if op == "lookup":
        row = 0
        for state, size in zip(found, term.value[1], strict=True):
            row = row * size + int(state)
        return Fraction(term.value[0][row])
    if not rest:
        return first if op in ("sum", "count") else _apply(op, first)
    for other in rest:
        first = _apply(op, first, other)
    return first if term.value is None else min(first, Fraction(term.value))  # a capped sum


def _apply(op: str, *arguments: Fraction) -> Fraction:
    """Apply one function, and keep its result within the limit on digits."""
    try:
        value = _FUNCTIONS[op](*arguments)
        fits = max(abs(value.numerator), value.denominator) <= _LARGEST
        return value if fits else _rounded(value.__float__)
    except ZeroDivisionError:
        raise ExpressionError("is a division by zero") from None
    except ExpressionError:
        raise
    except (ValueError, OverflowError):
        raise ExpressionError("has no finite, real value") from None
