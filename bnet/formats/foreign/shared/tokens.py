"""The tokeniser of the brace-and-semicolon formats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.errors import ModelError, mistake
from bnet.support import limits, numerals
from bnet.support.arrays import Array
from bnet.support.text import printable, quote

C_COMMENTS = r"//[^\n]*|/\*(?s:.*?)\*/"
STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'

_ESCAPE = re.compile(r"\\(\n[ \t]*(?:\\\|)?|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_SEPARATORS = str.maketrans(",()", "   ")
_BRACKETS = {"{": "}", "(": ")"}
_WORD_GROUP, _STRING_GROUP = 1, 3  # in `Syntax.token`
# Tables spell a few numbers many times. Past this many words, each distinct one is converted once.
_MANY_WORDS = 64


class Syntax:
    """How one format spells its comments, and which characters stand alone."""

    def __init__(self, comments: str, marks: str) -> None:
        self.comments = re.compile(comments)
        self.marks = marks
        signs = re.escape(marks)
        space = rf"(?:\s++|{comments})*+"
        word = rf'(?:(?!{comments}|/\*)[^\s"{signs}])++'
        self.token = re.compile(rf"{space}(?:({word})|([{signs}])|({STRING})|(\Z)|(?s:.))")
        self.statement = re.compile(rf"(?:[^;{{}}/%]++|{comments}|%|/(?!\*))*+")


class Token(NamedTuple):
    kind: str  # "name" for a word or a string, else the mark itself, or "" at the end
    text: str
    start: int


class Field(NamedTuple):
    """The value of one `name = value;` statement, as its words."""

    line: int
    words: list[str]


class Fields(dict[str, Field]):
    """A block's statements, by their names in lower case."""

    def words(self, key: str) -> list[str]:
        return self[key].words if key in self else []

    def text(self, key: str) -> str:
        return "".join(self.words(key))


class Tokens:
    """A cursor over a file's tokens. `next` is the one that `take` will give."""

    def __init__(self, source: str, syntax: Syntax) -> None:
        self.source, self.syntax = source, syntax
        self.node: str | None = None  # the node being read, which errors name
        self._counted = (0, 1)  # a position, and its line
        self.jump(0)

    def jump(self, position: int) -> None:
        """Move to the first token at or after this position in the source."""
        found = self.syntax.token.match(self.source, position)
        assert found  # its last choices match anything
        self._end = found.end()
        group = found.lastindex
        if group is None:
            what = "quotation mark" if self.source[self._end - 1] == '"' else "comment"
            raise self.error(f"this {what} is never closed", self._end - 1)
        text = found[group]
        kind = "name" if group in (_WORD_GROUP, _STRING_GROUP) else text
        text = unquote(text) if group == _STRING_GROUP else text
        self.next = Token(kind, text, found.start(group))

    def take(self) -> Token:
        token = self.next
        if not token.kind:
            raise self.error("the file ends too soon: is it complete?")
        self.jump(self._end)
        return token

    def accept(self, mark: str) -> bool:
        """Take the next token if it is this mark."""
        if self.next.kind != mark:
            return False
        self.jump(self._end)
        return True

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(f"'{mark}'")

    def name(self, what: str = "a name") -> str:
        if self.next.kind != "name":
            raise self.unexpected(what)
        return self.take().text

    def keyword(self) -> str:
        return self.name("a keyword").lower()

    def names(self, closing: str) -> list[str]:
        """Take names up to a closing mark, with or without commas between them."""
        names = []
        while not self.accept(closing):
            if not self.accept(","):
                names.append(self.name(f"a name or '{closing}'"))
        return names

    def numbers(self) -> Array:
        """Take the numbers up to a semicolon, however they are bracketed."""
        line = self.line()
        return parse_numbers(self.statement(), line, self.node)

    def statement(self) -> str:
        """Take the text up to a semicolon, without its comments."""
        start = self.next.start
        found = self.syntax.statement.match(self.source, start)
        assert found  # it can be empty
        self.jump(found.end())
        self.expect(";")
        return self.syntax.comments.sub(lambda note: " " + "\n" * note[0].count("\n"), found[0])

    def fields(self, numeric: str = "") -> Fields:
        """Take a block of `name = value;` in braces. The `numeric` one's value is left as text."""
        self.expect("{")
        fields = Fields()
        while not self.accept("}"):
            if self.accept(";"):
                continue
            line, key = self.line(), self.keyword()
            if key in fields and key in (numeric, "states", "parents", "functable", "type"):
                raise mistake(f"{quote(key)} is given twice", line, self.node)
            if key == numeric:
                self.expect("=")
                fields[key] = Field(self.line(), [self.statement()])
            else:
                fields[key] = self.value(line)
        return fields

    def value(self, line: int) -> Field:
        """Take the rest of a statement, which may hold blocks of its own."""
        return Field(line, self.until(";"))

    def until(self, closing: str) -> list[str]:
        """Take the names up to a closing mark outside any brackets, and that mark too.

        An entry that a list leaves empty, as in (, , "c"), is an empty name.
        """
        waiting, names, last = [closing], list[str](), ""
        while waiting:
            kind = self.next.kind
            # A second = means that a semicolon was left out, and would hide the next statement.
            runs_on = kind == "=" and waiting == [";"] and names and ":" not in self.syntax.marks
            if runs_on or (kind in ("}", ")") and kind != waiting[-1]):
                raise self.unexpected(f"'{waiting[-1]}'")
            token = self.take()
            if (last, kind) in (("(", ","), (",", ","), (",", ")")):
                names.append("")
            last = kind
            if kind == "name":
                names.append(token.text)
            elif kind == waiting[-1]:
                waiting.pop()
            elif kind in _BRACKETS:
                waiting.append(_BRACKETS[kind])
                if len(waiting) > limits.NESTING:
                    raise self.error(f"the nesting passes the limit of {limits.NESTING} levels")
        return names

    @property
    def quoted(self) -> bool:
        """Whether the next token is a string."""
        return self.source.startswith('"', self.next.start)

    def line(self, position: int | None = None) -> int:
        """Return the line of a position, or of the next token.

        It is counted from the last position asked for, so that reading takes linear time.
        """
        position = self.next.start if position is None else position
        last, line = self._counted
        count = self.source.count("\n", min(last, position), max(last, position))
        self._counted = (position, line + count if position > last else line - count)
        return self._counted[1]

    def error(self, cause: str, position: int | None = None) -> ModelError:
        return mistake(cause, self.line(position), self.node)

    def unexpected(self, wanted: str) -> ModelError:
        if not self.next.kind:
            return self.error(f"the file ends where {wanted} should be: is it complete?")
        return self.error(f"expected {wanted}, and found {quote(self.next.text)}")


def unquote(string: str) -> str:
    r"""Return a string's text. A backslash before a line end continues the line.

    The next line's indent is dropped, up to the \| with which Netica marks where it ends.
    """
    return _ESCAPE.sub(
        lambda found: "" if found[1][0] == "\n" else _ESCAPES.get(found[1], found[0]), string[1:-1]
    )


def string(text: str) -> str:
    """Return text as a string that `unquote` reads back. Control characters are spelled out."""
    escapes = {character: f"\\{letter}" for letter, character in _ESCAPES.items()}
    return '"' + printable("".join([escapes.get(c, c) for c in text])) + '"'


def to_floats(words: Sequence[str]) -> Array:
    """Convert words to floats. Raises ValueError for a word that is no number."""
    distinct = set(words) if len(words) > _MANY_WORDS else words
    if "_" in "".join(distinct):  # Python would read 1_0 as ten
        raise ValueError
    if len(words) <= _MANY_WORDS:
        return np.fromiter(map(float, words), float, len(words))
    numbers = dict(zip(distinct, map(float, distinct), strict=True))
    return np.fromiter(map(numbers.__getitem__, words), float, len(words))


def parse_numbers(source: str, line: int | None = None, node: str | None = None) -> Array:
    """Read numbers that have spaces, commas or round brackets between them."""
    words = source.translate(_SEPARATORS).split()
    try:
        return to_floats(words)
    except ValueError:
        word = next(word for word in words if numerals.plain(word) is None)
        line = line and line + source.count("\n", 0, source.index(word))
        raise mistake(f"{quote(word)} is not a number", line, node) from None
