"""A document as YAML text, laid out as a careful person would type it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bnet.errors import mistake
from bnet.model.kinds.chain import previous_name
from bnet.spec.kinds.registry import KINDS
from bnet.spec.spec import SECTIONS
from bnet.support.text import quote

Path = tuple[str, ...]  # the keys that lead to a value

_LONGEST_KEY = 1000  # YAML allows little more
_ALIGNED = 24  # rows line up after keys no longer than this

# The characters that are invisible, or that YAML refuses or reads as something else.
_ESCAPED = re.compile("[\x7f-\xa0\u2028-\u202f\u2066-\u2069\ufeff\ufffe\uffff]")
# Text that YAML would read as something else without quotes, anywhere or within brackets.
_NOT_PLAIN = re.compile(
    r"""^(?:$|[\s?:,\[\]{}#&*!|>'"%@`]|-(?![0-9.])|(?:~|null|Null|NULL|<<|=)$)"""
    r"|[\s:]$|:\s|\s#|[\x00-\x1f]"
)
_NOT_IN_FLOW = re.compile(r"[,\[\]{}?:]")


def lines(document: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines of a file, with a blank one before each section."""
    for key, section in document.items():
        if key not in SECTIONS:
            yield from entry((key,), document, "")
        elif section:
            yield from ("", *entry((key,), document, ""))


def within_part(path: Path) -> Path:
    """Return a path from the top of the part that it leads into, or from the model's."""
    return path[2:] if len(path) > 1 and path[0] == "parts" else path


def entry(path: Path, mapping: Mapping[str, Any], indent: str) -> Iterator[str]:
    """Yield the lines of the key at the end of a path. `mapping` is the one that has that key."""
    key, value, inner = path[-1], mapping[path[-1]], within_part(path)
    has_definitions = not inner or inner[0] not in ("learned", "params")
    # A part, a section and a definition each have a line for each of their keys.
    if isinstance(value, dict) and value and len(inner) < (3 if has_definitions else 2):
        yield f"{indent}{_key(key)}"
        for index, name in enumerate(value):
            if index and has_definitions and len(inner) == 1:
                yield ""
            yield from entry((*path, name), value, indent + "  ")
    elif len(inner) > 3:
        yield from _entry(key, value, indent, _width(path[-2], mapping))
    else:
        first, *rest = _entry(key, value, indent)
        yield from (first + (nesting(key, mapping) if len(inner) == 3 else ""), *rest)


def _width(key: str, mapping: Mapping[str, Any]) -> int:
    """Return the width to which the keys under this one are padded, so that their rows line up."""
    lengths = [len(_key(name)) for name in mapping if key not in KINDS or KINDS[key].aligned]
    return max([length for length in lengths if length <= _ALIGNED], default=0)


def nesting(field: str, definition: Mapping[str, Any]) -> str:
    """Return a comment that says what a table of several levels is nested by."""
    parents, previous = definition.get("parents", []), definition.get("previous", [])
    is_table = field in KINDS and KINDS[field].tabular
    has_lone_name = isinstance(parents, str) or isinstance(previous, str)  # with no brackets
    is_first_table = field == "first" and "table" in definition
    if has_lone_name or not (is_table or is_first_table or field == "utility"):
        return ""
    names = [*map(scalar, parents), *(previous_name(scalar(p)) for p in previous if is_table)]
    return f"  # by {', then '.join(names)}" if len(names) > 1 else ""


def entries(definition: Mapping[str, Any]) -> str:
    """Return some keys of one node or decision as YAML, to be shown on their own."""
    return "\n".join(line for key, part in definition.items() for line in _entry(key, part, ""))


def _entry(key: str, value: Any, indent: str, width: int = 0) -> Iterator[str]:
    """Yield the lines of one key. A list or a mapping of scalars, such as a row, takes one line."""
    if isinstance(value, str):
        yield f"{indent}{_key(key):<{width}} {scalar(value)}"
    elif isinstance(value, list) or all(map(_is_short, value.values())):
        yield f"{indent}{_key(key):<{width}} {flow(value)}"
    else:
        yield f"{indent}{_key(key)}"
        width = _width(key, value)
        for name, part in value.items():
            yield from _entry(name, part, indent + "  ", width)


def _is_short(value: Any) -> bool:
    """Whether a value is a scalar, and not a call so long that it reads better on its own line."""
    return isinstance(value, str) and (len(value) <= _ALIGNED or not value.endswith(")"))


def flow(value: Any) -> str:
    """Return a value on one line, in YAML's flow style."""
    if isinstance(value, str):
        return scalar(value, in_flow=True)
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    return "{" + ", ".join([f"{_key(k, True)} {flow(v)}" for k, v in value.items()]) + "}"


def _key(text: str, in_flow: bool = False) -> str:
    written = scalar(text, in_flow)
    if len(written) > _LONGEST_KEY:
        raise mistake(
            f"YAML cannot hold {quote(text)} as a key: it is over {_LONGEST_KEY:,} characters"
        )
    return f"{written}:"


@lru_cache(4096)
def _spelled(text: str, in_flow: bool, quotes: str) -> str:
    if quotes == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    is_odd = _NOT_PLAIN.search(text) or _ESCAPED.search(text)
    if quotes or is_odd or (in_flow and _NOT_IN_FLOW.search(text)):
        quoted = json.dumps(text, ensure_ascii=False)
        return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
    return text


def scalar(text: str, in_flow: bool = False, quotes: str = "") -> str:
    """Return text as YAML: within these quotation marks if any are given, or else if it must be."""
    return _spelled(str(text), in_flow, quotes)  # the cache must not hold on to a value's origin
