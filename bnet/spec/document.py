"""A document: mappings, lists and text as they were written, each of which knows its place.

Every scalar is kept as text, so `0.10`, `yes` and `null` mean what the reader of that key says.
"""

from __future__ import annotations

import numbers
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from itertools import pairwise
from typing import Any, NamedTuple

from bnet.errors import mistake
from bnet.expressions.parsing import QUOTE_IT
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.data_frames import as_pandas
from bnet.support.text import quote, unknown


class Origin(NamedTuple):
    """The text that a value was parsed from, and the file of that text if it has one.

    The text is as the parser saw it: with no byte-order mark, with plain spaces for non-breaking
    ones, and with JSON's escaped surrogate pairs joined.
    """

    text: str
    file: str | None


class Placed:
    """A value's place: its line, and its span, which is `origin.text[start:end]`.

    A value from Python, or one that a patch has made, has no origin. The span includes any quotes,
    brackets and anchor. An alias is the very value that it stands for, and so has that one's span.
    """

    __slots__ = ()
    line: int | None = None
    origin: Origin | None = None
    start: int = 0
    end: int = 0


class Text(str, Placed):
    """A scalar. Make one with `text`, which fills in the slots."""

    __slots__ = ("end", "line", "origin", "start")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as a call of `text`, which is smaller and quicker than a mapping of slots."""
        return text, (str(self), self.line, self.origin, self.start, self.end)


class Map(dict[Text, "Value"], Placed):
    size = 0  # if it was made as a definition, the count of its values, and otherwise 0


class Seq(list["Value"], Placed):
    @property
    def unspaced(self) -> list[int]:
        """The positions of the whole numbers that follow a digit and a comma, with no space."""
        return [place for place, pair in enumerate(pairwise(self), 1) if is_unspaced(*pair)]


Value = Text | Map | Seq

DEFINITION_DEPTH = 3  # that of a node's definition, which is in a section, which is in the top
TOO_DEEP = f"the nesting is deeper than the limit of {limits.NESTING} levels"
TOO_MANY = f"with its aliases expanded, the model passes the limit of {limits.VALUES:,} values"

_AFTER_COMMA = re.compile(r"[0-9]+\s*%?")


def text(
    value: str, line: int | None = None, origin: Origin | None = None, start: int = 0, end: int = 0
) -> Text:
    result = Text(value)
    result.line, result.origin = line, origin
    result.start, result.end = start, end
    return result


EMPTY = text("")  # what a key that is left out counts as


def is_unspaced(first: Value, second: Value) -> bool:
    """Whether two neighbours were typed as if they were one number with a comma, such as 0,6."""
    if not (isinstance(first, Text) and isinstance(second, Text)):
        return False
    is_next = second.start == first.end + 1
    return is_next and first[-1:].isdigit() and _AFTER_COMMA.fullmatch(second) is not None


def is_frame(item: object) -> bool:
    return hasattr(item, "columns") and hasattr(item, "index")


def _is_scalar(item: object) -> bool:
    return item is None or isinstance(item, str | numbers.Number) or getattr(item, "ndim", 1) == 0


def from_python(data: object, depth: int = 1, limited: bool = True) -> Value:
    """Return the document that the same data would give as YAML, with no lines or spans.

    It will stand at this `depth` in a document. Unless `limited`, it may have any number of values.
    """
    done: dict[int, tuple[object, Value, int]] = {}  # shared parts are converted once
    texts: dict[str, Text] = {}  # a table spells few texts many times

    def convert(item: Any, depth: int) -> tuple[Value, int]:
        """Return the item's value, and the count of the values in it."""
        if type(item) is str or type(item) is Text:
            return texts.get(item) or texts.setdefault(item, text(item)), 1
        if type(item) is not dict and _is_scalar(item):  # the first test is far quicker
            return text("" if item is None else str(item)), 1
        if id(item) in done:
            _, shared, count = done[id(item)]
            return shared, count
        if depth > limits.NESTING:
            raise mistake(TOO_DEEP)
        if is_frame(as_pandas(item)):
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
            if count > limits.VALUES and limited:
                raise mistake(TOO_MANY)
        if depth == DEFINITION_DEPTH and isinstance(result, Map):
            result.size = count
        done[id(item)] = (item, result, count)  # holding the item keeps its id its own
        return result, count

    return convert(data, depth)[0]


def size_of(value: Value) -> int:
    """Count the values in a value, without going through the definitions that know their size."""
    if isinstance(value, Map):
        return value.size or 1 + sum(map(size_of, value.values()))
    return 1 if isinstance(value, Text) else 1 + sum(map(size_of, value))


def to_python(value: Value) -> Any:
    """Return a value as plain strings, lists and dicts."""
    if isinstance(value, Map):
        return {str(key): to_python(part) for key, part in value.items()}
    return str(value) if isinstance(value, Text) else [to_python(part) for part in value]


def texts_in(value: Value) -> Iterator[Text]:
    """Yield every scalar in a value, but for the keys of its mappings."""
    if isinstance(value, Text):
        yield value
    else:
        for part in value.values() if isinstance(value, Map) else value:
            yield from texts_in(part)


def respelled(old: Text, new: str) -> Text:
    """Return other text in the place of a scalar or key, or that one itself if it is the same."""
    return old if new == old else text(new, old.line, old.origin, old.start, old.end)


def with_entries(old: Map, entries: Iterable[tuple[Text, Value]]) -> Map:
    """Return a mapping on the line of an old one, or that one itself if it has these entries."""
    new = Map(entries)
    is_old = all(map(operator.is_, (*new, *new.values()), (*old, *old.values())))
    new.line = old.line
    return old if is_old and len(new) == len(old) else new


def with_texts(value: Value, change: Callable[[Text], Text]) -> Value:
    """Return a value with each scalar changed. What has not changed is shared with the old one."""
    if isinstance(value, Text):
        return change(value)
    if isinstance(value, Map):
        return with_entries(value, [(key, with_texts(part, change)) for key, part in value.items()])
    items = [with_texts(part, change) for part in value]
    if all(map(operator.is_, items, value)):
        return value
    new = type(value)(items)
    new.line, new.origin, new.start, new.end = value.line, None, 0, 0
    return new


def is_same(first: object, second: object) -> bool:
    """Whether two values are equal, with the keys of each mapping in the same order."""
    return first is second or (first == second and repr(first) == repr(second))


def _described(value: Value) -> str:
    if isinstance(value, Text):
        return quote(value) if value else "empty"
    return "a mapping" if isinstance(value, Map) else "a list"


def as_text(value: Value, what: str) -> Text:
    if not isinstance(value, Text):
        cause = f"{what} must be text, and is {_described(value)}: put it in quotes"
        raise mistake(cause, value.line)
    return value


def as_map(value: Value, what: str) -> Map:
    """Return a value that must be a mapping. Nothing at all counts as an empty one."""
    if isinstance(value, Map):
        return value
    if value != "":
        has_colon = isinstance(value, Text) and ":" in value
        hint = " (a colon needs a space after it)" if has_colon else ""
        raise mistake(f"{what} must be a mapping, and is {_described(value)}{hint}", value.line)
    empty = Map()
    empty.line = value.line
    return empty


def as_names(value: Value, what: str) -> list[Text]:
    """Return a value that must be a list of names. One name alone counts as a list of one."""
    if isinstance(value, Seq):
        return [item if type(item) is Text else as_text(item, f"each of {what}") for item in value]
    if isinstance(value, Map) or "," in value:
        raise mistake(f"{what} must be a list in brackets, such as [a, b]", value.line)
    return [value] if value else []


def lookup(value: Value | None) -> Mapping[str, Value]:
    """Return a mapping to be read by plain strings. Any other value counts as an empty one."""
    return value if isinstance(value, Map) else {}  # type: ignore[return-value]


def section_of(document: Map, key: str) -> Map:
    """Return the mapping under a key. One that is missing, or is no mapping, counts as empty."""
    found = lookup(document).get(key)
    return found if isinstance(found, Map) else Map()


def fields(
    value: Value, what: str, keys: Collection[str], problems: Problems, node: str | None = None
) -> Mapping[str, Value]:
    """Return a value that must be a mapping with fixed keys. Any other key is a problem."""
    mapping = as_map(value, what)
    for key in mapping:
        if key not in keys:
            if key.count(")") > key.count("("):  # the rest of an expression that a comma cut
                raise mistake(f"{quote(key)} is cut off from an expression. {QUOTE_IT}", key.line)
            hint = " A colon needs a space after it." if ":" in key else ""
            problems.add(unknown("key", key, keys, f" in {what}") + hint, key.line, node)
    return lookup(mapping)
