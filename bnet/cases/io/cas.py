"""The fields of Netica's .cas files, which have several ways to give a state."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from bnet.cases.groups import by_value
from bnet.cases.io.header import Row
from bnet.cases.request import Known
from bnet.cases.values import TEXT
from bnet.model.node import Node
from bnet.support import numerals

MARK = "~->[CASE-1]->~"  # in a comment at the top of a file

_COMMENT = re.compile(r"//.*|/\*.*?\*/|(?<! ) ++(?=\t)")
_SET = re.compile(r"(?P<negated>~?)\{(?P<members>.*)\}")
_MEMBER = re.compile(r"(?:\[[^\]]*\]|[^,])+")
_INTERVAL = re.compile(r"\[(?P<low>[^,]+),(?P<high>[^,]+)\]|>(?P<above>.+)|<(?P<below>.+)")


def uncommented(line: str) -> str:
    """Return a line without its comments, or the spaces before a tab or at its end."""
    return _COMMENT.sub("", line).rstrip(" \r\n") + "\n"


def quote_brackets(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Put quotes round each field such as [0, 10] or {a, b}, which may hold the separator."""
    between = r"\s" if separator == " " else re.escape(separator)
    brackets = r'~?\{[^{}"]*\}|\[[^][()"]*\]'
    field = re.compile(rf'"[^"]*"|(?<![^{between}]) *({brackets}) *?(?![^{between}\n])')
    for line in lines:
        if "[" in line or "{" in line:
            line = field.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], line)
        yield line


def without_stars(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows with each * as the blank that it stands for."""
    for number, fields in rows:
        yield number, ["" if field.strip() == "*" else field for field in fields]


def with_state_names(block: pd.DataFrame, known: Known) -> pd.DataFrame:
    """Return the block with each state given by its name."""
    for position, name in enumerate(block.columns):
        if known.model and (node := known.declared(name)):
            reader = _FieldReader(node, node.name in known.model.quantities)
            which, fields, _ = by_value(block.iloc[:, position])
            block.isetitem(position, pd.array(list(map(reader.read, fields)), TEXT)[which])
    return block


@dataclass
class _FieldReader:
    """Turns Netica's spellings of a finding on one node into the names of its states."""

    node: Node
    is_quantity: bool  # if so, a part of a bin cannot be widened to the whole bin

    def read(self, field: str) -> str:
        """Return the name of the one state that a field allows, or a blank if it allows all.

        A case has one state or none, so any other finding is left as it is, to be refused later.
        """
        text = field.strip()
        allowed = self._allowed(text) if text else None
        if not allowed or self.node.state_names.candidates(text):
            return field
        if len(allowed) == len(self.node.states) > 1 and all(allowed.values()):
            return ""  # it allows every state, and so says nothing
        if len(allowed) == 1 and (all(allowed.values()) or not self.is_quantity):
            return self.node.states[min(allowed)]
        return field

    def _allowed(self, text: str) -> dict[int, bool] | None:
        """Return the states that a finding allows, each with whether it allows the whole of it."""
        if (state := self._state(text)) is not None:
            return {state: True}
        if found := _INTERVAL.fullmatch(text):
            return self._between(found["low"] or found["above"], found["high"] or found["below"])
        if not (found := _SET.fullmatch(text)) or "{" in found["members"]:
            return None
        allowed: dict[int, bool] = {}
        for member in _MEMBER.findall(found["members"]):
            if not (member.strip() and (own := self._allowed(member.strip()))):
                return None
            allowed |= {state: whole or allowed.get(state, False) for state, whole in own.items()}
        if not found["negated"]:
            return allowed
        return {s: s not in allowed for s in range(len(self.node.states)) if not allowed.get(s)}

    def _state(self, text: str) -> int | None:
        """Return the one state that has this name, #index, title or number."""
        node, number = self.node, numerals.plain(text)
        if node.domain.is_numeric and number is not None:
            return None  # it is a value, and not the whole of its bin
        indices = [f"#{index}" for index in range(len(node.states))]
        for spellings, key in (
            (node.states, text),
            (indices, text),
            (node.state_labels, text),
            (node.state_numbers, None if number is None else float(number)),
        ):
            if found := [state for state, each in enumerate(spellings) if each == key]:
                return found[0] if len(found) == 1 else None
        return None

    def _between(self, first: str | None, last: str | None) -> dict[int, bool] | None:
        """Return the states in an interval, as `_allowed` does. An end that is None is unbounded.

        Between states, both ends are included. Between numbers, only the lower is.
        """
        ends, bins = [end.strip() for end in (first, last) if end], self.node.bins
        numbers = [float(number) for number in map(numerals.plain, ends) if number is not None]
        if not numbers and all(ends):
            states = [state for state in map(self._state, ends) if state is not None]
            if len(states) != len(ends):
                return None
            start = states[0] if first else 0
            stop = states[-1] + 1 if last else None
            return dict.fromkeys(range(len(self.node.states))[start:stop], True)
        if not bins or len(numbers) != len(ends) or not all(map(math.isfinite, numbers)):
            return None
        if self.node.domain.whole:  # the edges of its bins lie halfway between whole numbers
            numbers = [math.ceil(number) - 0.5 for number in numbers]
        low = numbers[0] if first else -math.inf
        high = numbers[-1] if last else math.inf
        allowed = {}
        for state in range(len(self.node.states)):
            bottom, top = sorted(map(float, bins.of_bin(state)[:2]))
            if max(low, bottom) < min(high, top) or low <= bottom == top < high:
                allowed[state] = low <= bottom and top <= high
        return allowed
