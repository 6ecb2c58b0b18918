"""The `params` section, and the numbers that may use it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from bnet.errors import Problem, mistake
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.model.ordering import dependency_order
from bnet.model.problems import AlreadyReported, Doubt, Problems
from bnet.model.tables import Rounded, rounded
from bnet.spec.document import Map, Text, Value, text
from bnet.support import numerals
from bnet.support.text import decimal, quote

# Among the params that a node uses, this stands for its ancestors' numbers. No param has this name.
PRIOR = "\0prior"


def unclear_commas(listed: str) -> str | None:
    """Say why some numbers with commas between them could be read in two ways, if they could."""
    if found := numerals.hidden_thousands(listed):
        cause = f"{found} could be one number or several"
        return f"{cause}: leave out its commas, or put a space after each"
    return None


@dataclass
class Notes:
    """What one part of a model, such as a node, is found to rest on as it is read."""

    params: set[str] = field(default_factory=set)  # with the params that those use in turn
    doubts: list[Doubt] = field(default_factory=list)


class Params:
    """The values of the params, with which it reads numbers and notes what those rest on.

    If `lenient`, as for format 1, what is in doubt is noted and not refused.
    """

    def __init__(self, section: Map, problems: Problems, lenient: bool = False) -> None:
        self.lenient, self.declared = lenient, section
        self.values: dict[str, Fraction] = {}
        self.behind: dict[str, Notes] = {}  # what each param rests on
        # Each text's number, with the params that it names. Tables spell few numbers many times.
        self._known: dict[str, tuple[Rounded, Sequence[str]]] = {}
        needs: dict[str, Sequence[str]] = {}
        for name, value in section.items():
            try:
                is_literal = isinstance(value, Text) and numerals.literal(value)
                needs[str(name)] = () if is_literal else self.parse(value).names
            except Exception as error:
                problems.note(error, name.line, None, f"param {quote(name)}: ")
        order, cycles = dependency_order(needs)
        for cycle in cycles:
            cause = f"the params form a cycle: {' -> '.join(cycle)}. Give one of them a number."
            problems.add(cause, section[text(cycle[0])].line)
        for key in map(text, order):
            self.notes = self.behind[str(key)] = Notes()
            try:
                self.values[str(key)] = self.number(section[key])
            except Exception as error:
                problems.note(error, section[key].line, None, f"param {quote(key)}: ")
        self.values = {name: self.values[name] for name in needs if name in self.values}
        self.notes = Notes()  # the reader of each node, payoff or query puts that part's here

    def use(self, names: Iterable[str]) -> None:
        """Note that the part being read uses the params among these names."""
        for name in names:
            if name in self.behind and name not in self.notes.params:
                self.notes.params.update([name], self.behind[name].params)
                self.notes.doubts += self.behind[name].doubts

    def doubt(self, cause: str, line: int | None, unless_given: Iterable[str] = ()) -> None:
        """Refuse what format 2 does not allow or, if lenient, note it and go on."""
        if not self.lenient:
            raise mistake(cause, line)
        self.notes.doubts.append(Doubt(Problem(cause, line), tuple(unless_given)))

    @staticmethod
    def parse(value: Value) -> Expression:
        if not isinstance(value, Text):
            raise mistake("a number should be here, not a list or mapping", value.line)
        try:
            return Expression(value)
        except ExpressionError as error:
            raise mistake(str(error), value.line) from None

    def number(self, value: Value) -> Fraction:
        """Return the exact value of an expression in numbers and params."""
        return self.entry(value).fraction

    def entry(self, value: Value) -> Rounded:
        """Return that value as the entry of a row, which is quicker to make than a fraction."""
        known = self._known.get(value) if isinstance(value, Text) else None
        entry, names = known or self._evaluate(value)
        if names:
            self.use(names)
        return entry

    def _evaluate(self, value: Value) -> tuple[Rounded, Sequence[str]]:
        if isinstance(value, Text) and (ratio := numerals.literal(value)):
            return self._known.setdefault(value, (rounded(*ratio), ()))
        expression = self.parse(value)
        if any(name in self.declared and name not in self.values for name in expression.names):
            raise AlreadyReported
        unclear = unclear_commas(expression.text) if "," in expression.text else None
        if unclear:
            self.doubt(unclear, value.line)
        try:
            found = rounded(*expression.evaluate(self.values).as_integer_ratio()), expression.names
        except ExpressionError as error:
            raise mistake(str(error), value.line) from None
        if not unclear:  # so that each place which spells it is in doubt
            self._known[expression.text] = found
        return found

    def count(self, value: Value, what: str) -> int:
        """Return the value of an expression that must be a whole number, 1 or more."""
        number = self.number(value)
        if number < 1 or number.denominator != 1:
            cause = f"{what} must be a whole number, 1 or more, and is {decimal(number)}"
            raise mistake(cause, value.line)
        return int(number)
