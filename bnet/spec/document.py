"""A document: mappings, lists and text as typed, each of which knows its line."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import Any

from bnet.errors import mistake
from bnet.expressions.parsing import QUOTE_IT
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.text import quote, unknown


class Text(str):
    __slots__ = ("line",)
    line: int | None


class Map(dict[Text, "Value"]):
    line: int | None = None


class Seq(list["Value"]):
    line: int | None = None
    decimal_comma: str | None = None  # two neighbours that may be one number, such as 0,6
    glued: Collection[int] = ()  # the whole numbers that follow a digit and a comma, with no space


Value = Text | Map | Seq

TOO_DEEP = f"the nesting is deeper than the limit of {limits.NESTING} levels"
TOO_MANY = f"with its aliases expanded, the model passes the limit of {limits.VALUES:,} values"


def text(value: str, line: int | None = None) -> Text:
    result = Text(value)
    result.line = line
    return result


def is_frame(item: object) -> bool:
    return hasattr(item, "columns") and hasattr(item, "index")


def from_python(data: object) -> Value:
    """The document that the same data would give as YAML."""
    done: dict[int, tuple[object, Value, int]] = {}  # shared parts are converted once
    texts: dict[str, Text] = {}  # a table spells few texts many times

    def convert(item: Any, depth: int) -> tuple[Value, int]:
        if type(item) is str:
            return texts.get(item) or texts.setdefault(item, text(item)), 1
        if item is None or isinstance(item, str | numbers.Number) or getattr(item, "ndim", 1) == 0:
            return text("" if item is None else str(item)), 1
        if id(item) in done:
            return done[id(item)][1:]
        if depth > limits.NESTING:
            raise mistake(TOO_DEEP)
        if is_frame(item):
            raise mistake("a DataFrame can only be a node's 'table': give this one as a mapping")
        is_map = hasattr(item, "items")
        if not is_map and (isinstance(item, Set | bytes) or not isinstance(item, Iterable)):
            raise mistake(f"{quote(item)} is not text, a number, a list or a mapping")
        result: Map | Seq = Map() if is_map else Seq()
        count = 1
        for key, part in item.items() if is_map else enumerate(item):
            value, size = convert(part, depth + 1)
            if isinstance(result, Seq):
                result.append(value)
            elif (name := as_text(convert(key, depth + 1)[0], "a key")) in result:
                raise mistake(f"the key {quote(name)} is given twice")
            else:
                result[name] = value
            count += size
            if count > limits.VALUES:
                raise mistake(TOO_MANY)
        done[id(item)] = (item, result, count)
        return result, count

    return convert(data, 1)[0]


def to_python(value: Value) -> Any:
    """Plain strings, lists and dicts."""
    if isinstance(value, Map):
        return {str(key): to_python(part) for key, part in value.items()}
    return str(value) if isinstance(value, Text) else [to_python(part) for part in value]


def texts_in(value: Value) -> Iterator[Text]:
    """Those that are values, and not keys."""
    if isinstance(value, Text):
        yield value
    else:
        for part in value.values() if isinstance(value, Map) else value:
            yield from texts_in(part)


def _kind(value: Value) -> str:
    if isinstance(value, Text):
        return quote(value) if value else "empty"
    return "a mapping" if isinstance(value, Map) else "a list"


def as_text(value: Value, what: str) -> Text:
    if not isinstance(value, Text):
        raise mistake(f"{what} must be text, and is {_kind(value)}: put it in quotes", value.line)
    return value


def as_map(value: Value, what: str) -> Map:
    """The mapping, where nothing at all counts as an empty one."""
    if isinstance(value, Map):
        return value
    if value != "":
        glued = isinstance(value, Text) and ":" in value
        hint = " (a colon needs a space after it)" if glued else ""
        raise mistake(f"{what} must be a mapping, and is {_kind(value)}{hint}", value.line)
    empty = Map()
    empty.line = value.line
    return empty


def as_names(value: Value, what: str) -> list[Text]:
    """A list of names, where one name alone counts as a list of one."""
    if isinstance(value, Map) or (isinstance(value, Text) and "," in value):
        raise mistake(f"{what} must be a list in brackets, such as [a, b]", value.line)
    if isinstance(value, Text):
        return [value] if value else []
    return [as_text(item, f"each of {what}") for item in value]


def fields(
    value: Value, what: str, keys: Collection[str], problems: Problems, node: str | None = None
) -> Mapping[str, Value]:
    """A mapping with fixed keys. Any other key goes on the list of problems."""
    mapping = as_map(value, what)
    for key in mapping:
        if key not in keys:
            if key.count(")") > key.count("("):  # the rest of an expression that a comma cut
                raise mistake(f"{quote(key)} is cut off from an expression. {QUOTE_IT}", key.line)
            hint = " A colon needs a space after it." if ":" in key else ""
            problems.add(unknown("key", key, keys, f" in {what}") + hint, key.line, node)
    return mapping  # type: ignore[return-value]
