"""The `params` section, and the numbers that may use it."""

from __future__ import annotations

from fractions import Fraction

from bnet.errors import mistake
from bnet.formats.native.document import Map, Text, Value
from bnet.model.exact import ExpressionError
from bnet.model.expressions import Expression
from bnet.model.ordering import dependency_order
from bnet.model.problems import AlreadyReported, Problems
from bnet.support import numerals
from bnet.support.text import decimal, quote


def check_commas(listed: str, line: int | None) -> None:
    if found := numerals.hidden_thousands(listed):
        cause = f"{found} could be one number or several"
        raise mistake(f"{cause}: leave out its commas, or put a space after each", line)


class Params:
    def __init__(self, section: Map, problems: Problems, stored: bool = False) -> None:
        self.stored = stored  # whether the document is one that bnet saved, to mend as it is read
        self.values: dict[str, Fraction] = {}
        self.declared = section
        self.used: set[str] = set()  # by what is being read, which may put a set of its own here
        # By text, with the params that it names: tables spell few numbers many times.
        self._known: dict[str, tuple[Fraction, list[str]]] = {}
        expressions: dict[str, Expression] = {}
        for name, value in section.items():
            with problems.catch(name.line, prefix=f"param {quote(name)}: "):
                expressions[str(name)] = self.parse(value)
        order, cycles = dependency_order({name: e.names for name, e in expressions.items()})
        for cycle in cycles:
            cause = f"the params form a cycle: {' -> '.join(cycle)}. Give one of them a number."
            problems.add(cause, section[Text(cycle[0])].line)
        for key in map(Text, order):
            with problems.catch(section[key].line, prefix=f"param {quote(key)}: "):
                self.values[str(key)] = self.number(section[key])
        self.values = {name: self.values[name] for name in expressions if name in self.values}

    @staticmethod
    def parse(value: Value) -> Expression:
        if not isinstance(value, Text):
            raise mistake("a number should be here, not a list or mapping", value.line)
        try:
            return Expression(value)
        except ExpressionError as error:
            raise mistake(str(error), value.line) from None

    def number(self, value: Value) -> Fraction:
        known = self._known.get(value) if isinstance(value, Text) else None
        number, names = known or self._evaluate(value)
        if names:
            self.used.update(names)
        return number

    def _evaluate(self, value: Value) -> tuple[Fraction, list[str]]:
        expression = self.parse(value)
        if "," in expression.text and not self.stored:
            check_commas(expression.text, value.line)
        if any(name in self.declared and name not in self.values for name in expression.names):
            raise AlreadyReported
        try:
            self._known[expression.text] = expression.evaluate(self.values), expression.names
        except ExpressionError as error:
            raise mistake(str(error), value.line) from None
        return self._known[expression.text]

    def count(self, value: Value, what: str) -> int:
        number = self.number(value)
        if number < 1 or number.denominator != 1:
            cause = f"{what} must be a whole number, 1 or more, and is {decimal(number)}"
            raise mistake(cause, value.line)
        return int(number)
