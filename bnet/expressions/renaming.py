"""Changing the names and states in an expression, and leaving the rest of it as it was typed."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from bnet.errors import mistake
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import FUNCTIONS, NAME, STEP_BEFORE, Parser
from bnet.expressions.terms import Term
from bnet.support import numerals
from bnet.support.text import quote

_PLAIN_NAME = re.compile(rf"(?i)(?!(and|or|not)$){NAME}")
_CALL = re.compile(r"\s*(\w+)\s*\(")


class Mention(NamedTuple):
    """A place where an expression has a name, or has a state that it compares that name with."""

    start: int
    end: int
    name: str
    state: str | None = None


class _Locating(Parser):
    """A parser that notes the token of each name and state. Functions and keywords are neither."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.leaves: list[tuple[re.Match[str], Term]] = []

    def _operand(self, depth: int) -> Term:
        remaining, token = len(self.tokens), self.tokens[-1] if self.tokens else None
        term = super()._operand(depth)
        if token and term.op in ("name", "state") and len(self.tokens) == remaining - 1:
            self.leaves.append((token, term))
        return term


@lru_cache(4096)
def mentions(text: str) -> list[Mention]:
    """Return the names and states in an expression or a distribution, or none if it is neither."""
    if numerals.literal(text):
        return []
    called = _CALL.match(text)
    try:
        parser = _Locating(text)
        if called and called[1].lower() not in (*FUNCTIONS, "not"):
            terms = [term for _, term in parser.named_call()[1]]
        else:
            terms = [parser.expression()]
    except ExpressionError:  # building the model reports it
        return []
    owners = {}  # by the id of a state's term
    for test in (part for term in terms for part in term.walk() if part.op in ("==", "!=")):
        for state, other in (test.args, test.args[::-1]):
            if state.op == "state" and other.op == "name":
                before = STEP_BEFORE.fullmatch(other.value)
                owners[id(state)] = before[1] if before else other.value
    found, offset = [], len(text) - len(text.lstrip())
    for token, term in parser.leaves:
        start, end = (offset + place for place in token.span(term.op))
        if term.op == "name":
            found.append(Mention(start, end, term.value))
        elif id(term) in owners:
            found.append(Mention(start, end, owners[id(term)], term.value))
    return found


def with_names(text: str, new_name: Callable[[str], str]) -> str:
    """Return the text with each name of a node or param replaced."""
    for start, end, name, state in reversed(mentions(text)):
        if state is None and (new := new_name(name)) != name:
            text = text[:start] + spell_name(new) + text[end:]
    return text


def with_states(text: str, new_state: Callable[[str, str], str]) -> str:
    """Return the text with each quoted state replaced. `new_state` takes its node and the state."""
    for start, end, name, state in reversed(mentions(text)):
        if state is not None and (new := new_state(name, state)) != state:
            marks = [mark for mark in (text[start], "'", '"') if mark in "'\"" and mark not in new]
            if not marks:
                raise mistake(f"an expression cannot quote the state {quote(new)}: choose another")
            text = text[:start] + marks[0] + new + marks[0] + text[end:]
    return text


def spell_name(name: str) -> str:
    """Return a name as an expression has it, which is in backticks unless it is plain."""
    if "`" in name:
        raise mistake(f"an expression cannot name {quote(name)}: rename it, without the `")
    return name if _PLAIN_NAME.fullmatch(name) else f"`{name}`"
