"""Numbers as people type them: `0.6`, `60%`, `3/8`, `1 - reliability`.

An expression is parsed to postfix form and evaluated in exact fractions. Nothing reaches `eval`.
"""

from __future__ import annotations

import contextlib
import math
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from bnet import limits
from bnet.text import quote, unknown


class ExpressionError(ValueError):
    """A bad expression. The caller knows where it stands, and raises the public error."""


class Operation(NamedTuple):
    function: Callable[..., Fraction]
    arity: int


Term = Fraction | str | Operation  # a number, a name, or what to do with the terms before

_NUMBER = r"(?P<digits>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<power>[+-]?[0-9]+))?\s*(?P<percent>%)?"
_TOKEN = re.compile(rf"\s*(?:{_NUMBER}|(?P<name>[^\W\d]\w*|`[^`]+`)|(?P<sign>\*\*|[<>=!]=|\S))")
_DECIMAL_COMMA = re.compile(r"\s*-?[0-9]+,[0-9]+\s*%?\s*")
_THOUSANDS = re.compile(r"\s*-?[1-9][0-9]{0,2},[0-9]{3}\s*")
_LARGEST = 10**limits.NUMBER_DIGITS
_TOO_MANY_DIGITS = f"needs more than the limit of {limits.NUMBER_DIGITS:,} digits"


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1:
        return Fraction(math.pow(base, exponent))
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if bits * abs(exponent) > _LARGEST.bit_length():
        return _rounded(lambda: math.pow(base, exponent))
    return base**exponent.numerator


def _rounded(compute: Callable[[], float]) -> Fraction:
    """A number with too many digits to keep exact, as a float if one can hold it."""
    with contextlib.suppress(OverflowError):
        if value := compute():
            return Fraction(value)
    raise ExpressionError(_TOO_MANY_DIGITS)


def _counted(test: Callable[[Fraction, Fraction], bool]) -> Callable[..., Fraction]:
    no, yes = Fraction(0), Fraction(1)
    return lambda a, b: yes if test(a, b) else no


_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_COMPARISON, _NEGATION = 1, 4
# Each binary operator, and how tightly it binds.
_BINARY: dict[str, tuple[int, Callable[..., Fraction]]] = {
    **{sign: (_COMPARISON, _counted(test)) for sign, test in _TESTS.items()},
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "/": (3, operator.truediv),
    "^": (5, _power),
    "**": (5, _power),
}
_FUNCTIONS = {
    "abs": Operation(abs, 1),
    "min": Operation(min, 2),
    "max": Operation(max, 2),
    # These have no exact value, and are as close as a float.
    "exp": Operation(lambda x: Fraction(math.exp(x)), 1),
    "log": Operation(lambda x: Fraction(math.log(x)), 1),
    "sqrt": Operation(lambda x: Fraction(math.sqrt(x)), 1),
}


class Expression:
    """A parsed expression. `names` are the params that it uses."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self.terms = _Parser(text).parse()
        except ExpressionError as error:
            raise ExpressionError(f"{quote(text)} {error}") from None
        self.names = list(dict.fromkeys(term for term in self.terms if isinstance(term, str)))

    def evaluate(self, params: Mapping[str, Fraction]) -> Fraction:
        stack: list[Fraction] = []
        for term in self.terms:
            if type(term) is Operation:
                stack[-term.arity :] = [self._apply(term, *stack[-term.arity :])]
            elif not isinstance(term, str):
                stack.append(term)  # type: ignore[arg-type]
            elif term in params:
                stack.append(params[term])
            elif term.lower() in ("nan", "inf", "infinity"):
                raise ExpressionError(f"{quote(self.text)} is not a finite number")
            else:
                cause = unknown("param", term, params)
                raise ExpressionError(f"{quote(self.text)} is not a number: {cause}")
        return stack[0]

    def _apply(self, operation: Operation, *arguments: Fraction) -> Fraction:
        try:
            value = operation.function(*arguments)
            fits = max(abs(value.numerator), value.denominator) <= _LARGEST
            return value if fits else _rounded(value.__float__)
        except ZeroDivisionError:
            cause = "is a division by zero"
        except ExpressionError as error:
            cause = str(error)
        except (ValueError, OverflowError):
            cause = "has no finite, real value"
        raise ExpressionError(f"{quote(self.text)} {cause}")


class _Parser:
    """Precedence climbing. Its errors complete a sentence that starts with the text."""

    def __init__(self, text: str) -> None:
        if len(text) > limits.EXPRESSION_LENGTH:
            raise ExpressionError(
                f"is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters"
            )
        if _DECIMAL_COMMA.fullmatch(text):
            point, whole = (text.strip().replace(",", mark) for mark in (".", ""))
            other = f", or {whole} if it marks thousands" if _THOUSANDS.fullmatch(text) else ""
            raise ExpressionError(f"has a decimal comma: write {point}{other}")
        if text.strip().lower().lstrip("+-") in (".nan", ".inf"):
            raise ExpressionError("is not a finite number")
        self.tokens = list(_TOKEN.finditer(text.strip().replace("\u2212", "-")))[::-1]
        self.terms: list[Term] = []

    def parse(self) -> list[Term]:
        if not self.tokens:
            raise ExpressionError("is empty, where a number should be")
        self._expression(0, 0)
        if self.tokens:
            raise self._unexpected(self.tokens[-1])
        return self.terms

    def _peek(self) -> str | None:
        return self.tokens[-1]["sign"] if self.tokens else None

    def _expression(self, binding: int, depth: int) -> None:
        if depth > limits.EXPRESSION_NESTING:
            raise ExpressionError(f"nests deeper than the limit of {limits.EXPRESSION_NESTING}")
        self._operand(depth)
        while (sign := self._peek()) in _BINARY and _BINARY[sign][0] > binding:
            self.tokens.pop()
            tightness, function = _BINARY[sign]
            if function is _power:  # groups to the right
                self._expression(tightness - 1, depth + 1)
            else:
                self._expression(tightness, depth)
            self.terms.append(Operation(function, 2))
            if tightness == _COMPARISON and self._peek() in _TESTS:
                raise ExpressionError("chains two comparisons: write (a < b) * (b < c)")

    def _operand(self, depth: int) -> None:
        if not self.tokens:
            raise ExpressionError("is not a number: it ends too soon")
        token = self.tokens.pop()
        if token["digits"]:
            self.terms.append(_literal(token))
        elif token["name"] and self._peek() == "(":
            self._call(token["name"], depth)
        elif token["name"]:
            self.terms.append(token["name"].strip("`"))
        elif token["sign"] in ("+", "-"):
            self._expression(_NEGATION, depth + 1)
            if token["sign"] == "-":
                self.terms.append(Operation(operator.neg, 1))
        elif token["sign"] == "(":
            self._expression(0, depth + 1)
            if self._peek() != ")":
                raise ExpressionError("is not a number: a ')' is missing")
            self.tokens.pop()
        else:
            raise self._unexpected(token)

    def _call(self, name: str, depth: int) -> None:
        if name not in _FUNCTIONS:
            raise ExpressionError(f"is not a number: {unknown('function', name, _FUNCTIONS)}")
        operation = _FUNCTIONS[name]
        self.tokens.pop()
        for mark in [","] * (operation.arity - 1) + [")"]:
            self._expression(0, depth + 1)
            if self._peek() != mark:
                raise ExpressionError(
                    f"is not a number: {name} is missing a '{mark}'. Inside YAML's brackets, "
                    "put an expression that has a comma in quotes."
                )
            self.tokens.pop()
        self.terms.append(operation)

    @staticmethod
    def _unexpected(token: re.Match[str]) -> ExpressionError:
        hint = " (write a decimal point for a decimal comma)" if token["sign"] == "," else ""
        return ExpressionError(f"is not a number: unexpected {quote(token[0].strip())}{hint}")


def _literal(token: re.Match[str]) -> Fraction:
    whole, _, decimals = token["digits"].partition(".")
    power = int(token["power"] or 0) - len(decimals) - (2 if token["percent"] else 0)
    if max(len(whole + decimals) + max(power, 0), -power) > limits.NUMBER_DIGITS:
        raise ExpressionError(_TOO_MANY_DIGITS)
    return Fraction(int(whole + decimals) * 10 ** max(power, 0), 10 ** max(-power, 0))
