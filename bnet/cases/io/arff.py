"""Weka's ARFF files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bnet.cases.io.delimited import open_text, read_lines
from bnet.cases.io.header import Row
from bnet.cases.io.sheet import Sheet, as_data_errors, batched, in_blocks, wanted_rows
from bnet.cases.request import Dialect, Known
from bnet.errors import DataError
from bnet.support.text import quote

_WORD = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}]|%.*|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read(stack: ExitStack, path: Path, known: Known, dialect: Dialect) -> Sheet:
    header: list[str] = []
    orders: dict[int, list[str]] = {}
    with as_data_errors():
        text, done = open_text(stack, path, dialect.encoding)
        rows = ((number, _words(line)) for number, line in enumerate(read_lines(text), 1))
        for number, words in wanted_rows(rows, Dialect()):
            keyword, *rest = words
            if keyword.lower() == "@data":
                break
            has_plain_type = len(rest) > 1 and rest[1].lower() != "relational"
            if keyword.lower() == "@attribute" and has_plain_type:
                if rest[1] == "{":
                    orders[len(header)] = list(map(_text, rest[2:-1]))
                header.append(_text(rest[0]))
            elif keyword.lower() != "@relation":
                raise DataError(f"row {number}: {quote(' '.join(words))} is not a plain @attribute")
        else:
            raise DataError("there is no @data line: is the file ARFF, and complete?")
    # What a sparse row leaves out is 0, or the first of a column's categories.
    zeros = [(orders.get(position) or ["0"])[0] for position in range(len(header))]
    cases = _cases(wanted_rows(rows, Dialect(skip=dialect.skip)), zeros)
    blocks = in_blocks(batched(cases, len(header)), header, padded=False)
    return Sheet(header, blocks, done, ",", orders=orders)


def _words(line: str) -> list[str]:
    """Split a line into words, quoted strings and braces, without its comment."""
    return [word for word in _WORD.findall(line) if word[0] != "%"]


def _text(word: str) -> str:
    """Return a word without its quotes and escapes. A bare ? is a blank."""
    if word[0] not in "'\"" or word[-1] != word[0]:
        return "" if word == "?" else word
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])


def _cases(rows: Iterator[Row], zeros: list[str]) -> Iterator[Row]:
    """Yield each row's fields. A sparse row, in braces, pairs column numbers with values."""
    for number, words in rows:
        if "{" in words[1:]:
            raise DataError(f"row {number} ends with a weight: give the weights a column instead")
        if words[0] != "{":
            yield number, list(map(_text, words))
            continue
        fields, places, values = zeros.copy(), words[1:-1:2], words[2:-1:2]
        are_columns = all(place.isdecimal() and int(place) < len(fields) for place in places)
        if len(places) != len(values) or not are_columns:
            raise DataError(f"row {number} should have a column's number before each value")
        for place, value in zip(places, values, strict=True):
            fields[int(place)] = _text(value)
        yield number, fields
