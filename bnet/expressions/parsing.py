"""Parsing expressions as people type them: `60%`, `1 - reliability`, `count(Pump == 'up') >= 2`.

The result is a tree of terms (see `terms`). Nothing reaches `eval`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TypeVar

from bnet.expressions.exact import TOO_MANY_DIGITS, ExpressionError, exact
from bnet.expressions.terms import COMPARISONS, Term, logistic, neg, number
from bnet.support import limits, numerals
from bnet.support.text import counted, quote, unknown

Parsed = TypeVar("Parsed")

AGGREGATES = ("count", "any", "all", "sum")  # in these, a repeated node stands for all its copies
COMPOUND = "compound"  # the one distribution whose arguments may be distributions
QUOTE_IT = "Inside YAML's brackets, put an expression that has a comma in quotes."
_OWN_NODE = "If you meant a distribution, it cannot be part of an expression: give it a node."

NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"  # a dot joins an instance to one of its own names
STEP_BEFORE = re.compile(r"previous\((.*)\)")  # matches what `step_before` gives

_NUMBER = rf"(?P<digits>{numerals.UNSIGNED})\s*(?P<percent>%)?"
_STATE = "(?P<state>'[^']*'|\"[^\"]*\"|\u2018[^\u2019]*\u2019|\u201c[^\u201d]*\u201d)"
_TOKEN = re.compile(
    rf"\s*(?:{_NUMBER}|(?P<name>{NAME}|`[^`]+`)|{_STATE}|(?P<sign>\*\*|[<>=!]=|\S))"
)

# Precedences: the higher the number, the more tightly an operator binds.
_NOT, _COMPARISON, _NEGATION, _POWER = 3, 4, 7, 8
_BINARY = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    **dict.fromkeys("+-", 5),
    **dict.fromkeys("*/", 6),
    **dict.fromkeys(("^", "**"), _POWER),
}
# The least and the most arguments that each function takes.
FUNCTIONS: dict[str, tuple[int, float]] = {
    **dict.fromkeys(("abs", "exp", "log", "sqrt"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, math.inf)),
    "logistic": (1, math.inf),
    "previous": (1, 1),
    "if": (3, 3),
    **dict.fromkeys(AGGREGATES, (1, math.inf)),
}
# Advice to add to the error for an unexpected sign.
_HINTS = {
    ",": " (write a decimal point for a decimal comma)",
    "=": " (to compare, write ==)",
    "&": " (write and)",
    "|": " (write or)",
    "[": " (for an effect of each group, nest by a parent that has the groups as its states)",
    "'": " (its closing quote is missing)",
}


class Expression:
    """A parsed expression. `names` are the params and nodes that it uses."""

    def __init__(self, text: str, dialect: type[Parser] | None = None) -> None:
        self.text = text
        self.term = _parse(text, Parser.expression, dialect)
        self.names = names_in(self.term)

    def evaluate(self, params: Mapping[str, Fraction]) -> Fraction:
        """Return the exact value of an expression that may use params, but no nodes."""
        if missing := [name for name in self.names if name not in params]:
            name = missing[0]
            if name.lower() in ("nan", "inf", "infinity"):
                raise ExpressionError(f"{quote(self.text)} is not a finite number")
            cause = unknown("param", name, params)
            raise ExpressionError(f"{quote(self.text)} is not a number: {cause}")
        try:
            return exact(self.term, params)
        except ExpressionError as error:
            raise ExpressionError(f"{quote(self.text)} {error}") from None


def parse_call(text: str) -> tuple[str, list[tuple[str | None, Term]]]:
    """Return the name in `normal(10, sd=2)`, and each argument with its keyword, if it has one."""
    return _parse(text, Parser.named_call)


def step_before(name: str) -> str:
    """Return the name that `previous(name)` parses to, which is just as it is typed."""
    return f"previous({name})"


def names_in(term: Term) -> list[str]:
    """Return the names in a term, each once, in the order in which they were typed."""
    if term.op == "number":
        return []
    return list(dict.fromkeys(part.value for part in term.walk() if part.op == "name"))


def _parse(
    text: str, rule: Callable[[Parser], Parsed], dialect: type[Parser] | None = None
) -> Parsed:
    """Apply one rule of the grammar to the whole text, and put the text in front of any error."""
    try:
        parser = (dialect or Parser)(text)
        result = rule(parser)
        if parser.tokens:
            raise _unexpected(parser.tokens[-1])
    except ExpressionError as error:
        raise ExpressionError(f"{quote(text)} {error}") from None
    return result


class Parser:
    """A precedence-climbing parser. Its errors complete a sentence that starts with the text.

    No word is reserved, so a param may be called `count` or `or`. A subclass can read another
    tool's dialect.
    """

    longest: float = limits.EXPRESSION_LENGTH
    tightest = _NEGATION  # operators above this stay within the operand of a sign or a power

    def __init__(self, text: str) -> None:
        if len(text) > self.longest:
            raise ExpressionError(f"is longer than the limit of {self.longest:,} characters")
        if "," in text and (found := numerals.parse(text)):
            unit = "%" if found.percent else ""
            if not found.comma:
                raise ExpressionError(f"has commas for thousands: write {found.point}{unit}")
            other = f", or {found.point}{unit} if it marks thousands" if found.point else ""
            raise ExpressionError(f"has a decimal comma: write {found.comma}{unit}{other}")
        if text.strip().lower().lstrip("+-") in (".nan", ".inf"):
            raise ExpressionError("is not a finite number")
        # The tokens are kept in reverse, so that the next one is popped off the end.
        self.tokens = list(_TOKEN.finditer(text.strip().replace("\u2212", "-")))[::-1]

    def expression(self) -> Term:
        if not self.tokens:
            raise ExpressionError("is empty, where a number should be")
        return self._expression(0, 0)

    def named_call(self) -> tuple[str, list[tuple[str | None, Term]]]:
        name = self.tokens.pop()["name"] if self.tokens else None
        if name in ("normal", "lognormal") and not self.tokens:
            raise ExpressionError(
                f"has no numbers: type them, as in {name}(10, 2), or fit the model"
            )
        if not name or self._peek() != "(":
            raise ExpressionError(
                "is not a distribution, such as normal(10, 2). For a number, use 'value'."
            )
        return name, self._arguments(name, 0, named=True)

    def _peek(self) -> str:
        """Return the next token if it is a sign or a word, and otherwise ""."""
        if not self.tokens:
            return ""
        return self.tokens[-1]["sign"] or (self.tokens[-1]["name"] or "").lower()

    def _expression(self, floor: int, depth: int) -> Term:
        """Parse an operand and the operators after it whose precedence is above `floor`."""
        if depth > limits.EXPRESSION_NESTING:
            raise ExpressionError(f"nests deeper than the limit of {limits.EXPRESSION_NESTING}")
        op, args = "", [self._operand(depth)]
        while (precedence := _BINARY.get(sign := self._peek(), 0)) > floor:
            self.tokens.pop()
            if precedence == _POWER:  # groups to the right
                sign, right = "^", self._expression(self.tightest, depth + 1)
            else:
                right = self._expression(precedence, depth)
            if sign == "-":
                sign, right = "+", neg(right)
            elif sign == "/":
                sign, right = "*", Term("inv", (right,))
            if op and (sign != op or sign == "^"):
                args = [Term(op, tuple(args))]
            op = sign
            args.append(right)  # a long sum is one wide term, and not a deep one
            if precedence == _COMPARISON and self._peek() in COMPARISONS:
                raise ExpressionError("chains two comparisons: write a < b and b < c")
        return Term(op, tuple(args)) if op else args[0]

    def _operand(self, depth: int) -> Term:
        """Parse a number, state, name, call, prefix operator or expression in brackets."""
        if not self.tokens:
            raise ExpressionError("is not a number: it ends too soon")
        token = self.tokens.pop()
        if token["digits"]:
            if (value := numerals.exact(token["digits"], bool(token["percent"]))) is None:
                raise ExpressionError(TOO_MANY_DIGITS)
            return number(value)
        if token["state"]:
            return Term("state", (), token["state"][1:-1])
        if name := token["name"]:
            if name.lower() == "not" and self.tokens and self._peek() not in (*_BINARY, ")", ","):
                return Term("not", (self._expression(_NOT, depth + 1),))
            if self._peek() == "(":
                return self._call(name, depth)
            return Term("name", (), name.strip("`"))
        if token["sign"] in ("+", "-"):
            term = self._expression(self.tightest, depth + 1)
            return neg(term) if token["sign"] == "-" else term
        if token["sign"] != "(":
            raise _unexpected(token)
        term = self._expression(0, depth + 1)
        if self._peek() != ")":
            raise ExpressionError("is not a number: a ')' is missing")
        self.tokens.pop()
        return term

    def _call(self, name: str, depth: int) -> Term:
        if (op := name.lower()) not in FUNCTIONS:
            cause = unknown("function", name, FUNCTIONS)
            raise ExpressionError(f"is not a number: {cause} {_OWN_NODE}")
        args = [term for _, term in self._arguments(name, depth)]
        least, most = FUNCTIONS[op]
        if not least <= len(args) <= most:
            wanted = counted(least, "argument") + (" or more" if most > least else "")
            raise ExpressionError(f"is not a number: {name} takes {wanted}, and has {len(args)}")
        if op == "logistic":
            return logistic(*args)
        if op != "previous":
            return Term(op, tuple(args))
        if args[0].op != "name":
            raise ExpressionError(f"is not a number: {name} takes the name of a node")
        return Term("name", (), step_before(args[0].value))

    def _arguments(
        self, name: str, depth: int, named: bool = False
    ) -> list[tuple[str | None, Term]]:
        """Parse a list of arguments in brackets. A distribution's may be `named` by keywords."""
        args: list[tuple[str | None, Term]] = []
        while self.tokens.pop()["sign"] != ")":  # takes the "(" first, and then each ","
            key = self._keyword() if named else None
            inner = self._inner_call() if name.lower() == COMPOUND and not depth else None
            args.append((key, inner or self._expression(0, depth + 1)))
            if not self.tokens:
                raise ExpressionError(f"ends too soon: {name} is missing a ')'. {QUOTE_IT}")
            if self._peek() not in (",", ")"):
                raise _unexpected(self.tokens[-1])
        if named and self._peek() in _BINARY:
            raise ExpressionError(f"has an unexpected {quote(self._peek())}. {_OWN_NODE}")
        return args

    def _keyword(self) -> str | None:
        """Take the keyword of an argument and its "=", if there is one. `p2.5` is two tokens."""
        for length in (1, 2):
            if len(self.tokens) > length and self.tokens[-1 - length]["sign"] == "=":
                if length == 2 and not (self.tokens[-1]["name"] and self.tokens[-2]["digits"]):
                    break
                return "".join(self.tokens.pop()[0] for _ in range(length + 1))[:-1].strip()
        return None

    def _inner_call(self) -> Term | None:
        """Parse a distribution, if one is next, as a "call" that holds its name and keywords."""
        is_call = len(self.tokens) > 1 and self.tokens[-2]["sign"] == "("
        if not (is_call and self.tokens[-1]["name"]) or self._peek() in (*FUNCTIONS, "not"):
            return None
        name = self.tokens.pop()["name"]
        keys, args = zip(*self._arguments(name, 1, named=True), strict=True)
        return Term("call", args, (name, keys))


def _unexpected(token: re.Match[str]) -> ExpressionError:
    hint = _HINTS.get(token["sign"], "")
    return ExpressionError(f"is not a number: unexpected {quote(token[0].strip())}{hint}")
