"""The `params` section, and the numbers that may use it."""

from __future__ import annotations

from fractions import Fraction

from bnet.errors import mistake
from bnet.formats.native.document import Map, Text, Value
from bnet.model.expressions import Expression, ExpressionError
from bnet.model.ordering import dependency_order
from bnet.model.problems import AlreadyReported, Problems
from bnet.text import decimal, quote


class Params:
    def __init__(self, section: Map, problems: Problems) -> None:
        self.values: dict[str, Fraction] = {}
        self.declared = section
        self._known: dict[str, Fraction] = {}  # by text: tables spell few numbers many times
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
        if isinstance(value, Text) and value in self._known:
            return self._known[value]
        expression = self.parse(value)
        if any(name in self.declared and name not in self.values for name in expression.names):
            raise AlreadyReported
        try:
            self._known[expression.text] = expression.evaluate(self.values)
        except ExpressionError as error:
            raise mistake(str(error), value.line) from None
        return self._known[expression.text]

    def count(self, value: Value, what: str) -> int:
        number = self.number(value)
        if number < 1 or number.denominator != 1:
            cause = f"{what} must be a whole number, 1 or more, and is {decimal(number)}"
            raise mistake(cause, value.line)
        return int(number)
