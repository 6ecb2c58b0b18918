"""A document as YAML text, laid out as a careful person would type it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bnet.errors import mistake
from bnet.model.kinds.chain import previous_name
from bnet.model.model import Model
from bnet.spec.describe import describe
from bnet.spec.kinds.registry import KINDS
from bnet.spec.spec import SECTIONS, VERSION, spec_of
from bnet.support import limits
from bnet.support.files import joined
from bnet.support.text import quote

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


def write(model: Model) -> str:
    document = _document(model)
    return _readable(joined(lines(document)), document)


def write_json(model: Model) -> str:
    document = _document(model)
    return _readable(json.dumps(document, indent=2) + "\n", document)


def _document(model: Model) -> dict[str, Any]:
    """Return the model as data. Nothing may be in doubt, but for the tables that a graph lacks."""
    if not ((spec := spec_of(model)) and spec.to_fit and spec.version == VERSION):
        model.check_settled()
    return describe(model)


def _readable(text: str, document: Mapping[str, Any]) -> str:
    """Return the text, unless it has too many values for bnet to open it again."""
    if len(text) > limits.VALUES and _values(document) > limits.VALUES:
        raise mistake(
            f"the file would pass the limit of {limits.VALUES:,} values: write BIF or XDSL, which "
            "keep the tables alone"
        )
    return text


def _values(item: Any) -> int:
    """Count values as the parser does, keys included."""
    if isinstance(item, dict):
        return 1 + len(item) + sum(map(_values, item.values()))
    return 1 if isinstance(item, str) else 1 + sum(map(_values, item))


def lines(document: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines of a file: the texts at its top, and then its sections in a fixed order."""
    for key in sorted(document, key=lambda key: SECTIONS.index(key) if key in SECTIONS else -1):
        section = document[key]
        if key not in SECTIONS:
            yield f"{key}: {_scalar(section)}"
        elif section:
            yield f"\n{key}:"
            for index, (name, value) in enumerate(section.items()):
                if key in ("learned", "params"):
                    yield from _entry(name, value, "  ")
                    continue
                yield f"\n  {_key(name)}" if index else f"  {_key(name)}"
                for field, part in value.items():
                    first, *rest = _entry(field, part, "    ")
                    yield from (first + _nesting(field, value), *rest)


def _nesting(field: str, definition: Mapping[str, Any]) -> str:
    """Return a comment that says what a table of several levels is nested by."""
    parents, previous = definition.get("parents", []), definition.get("previous", [])
    is_table = field in KINDS and KINDS[field].tabular
    has_lone_name = isinstance(parents, str) or isinstance(previous, str)  # with no brackets
    is_first_table = field == "first" and "table" in definition
    if has_lone_name or not (is_table or is_first_table or field == "utility"):
        return ""
    names = [*map(_scalar, parents), *(previous_name(_scalar(p)) for p in previous if is_table)]
    return f"  # by {', then '.join(names)}" if len(names) > 1 else ""


def entries(definition: Mapping[str, Any]) -> str:
    """Return some keys of one node or decision as YAML, to be shown on their own."""
    return "\n".join(line for key, part in definition.items() for line in _entry(key, part, ""))


def _entry(key: str, value: Any, indent: str, width: int = 0) -> Iterator[str]:
    """Yield the lines of one key. A list or a mapping of scalars, such as a row, takes one line."""
    if isinstance(value, str):
        yield f"{indent}{_key(key):<{width}} {_scalar(value)}"
    elif isinstance(value, list) or all(map(_is_short, value.values())):
        yield f"{indent}{_key(key):<{width}} {_flow(value)}"
    else:
        yield f"{indent}{_key(key)}"
        is_aligned = key not in KINDS or KINDS[key].aligned
        lengths = [len(_key(name)) for name in value if is_aligned]
        width = max([length for length in lengths if length <= _ALIGNED], default=0)
        for name, part in value.items():
            yield from _entry(name, part, indent + "  ", width)


def _is_short(value: Any) -> bool:
    """Whether a value is a scalar, and not a call so long that it reads better on its own line."""
    return isinstance(value, str) and (len(value) <= _ALIGNED or not value.endswith(")"))


def _flow(value: Any) -> str:
    """Return a value on one line, in YAML's flow style."""
    if isinstance(value, str):
        return _scalar(value, in_flow=True)
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return "{" + ", ".join([f"{_key(k, True)} {_flow(v)}" for k, v in value.items()]) + "}"


def _key(text: str, in_flow: bool = False) -> str:
    written = _scalar(text, in_flow)
    if len(written) > _LONGEST_KEY:
        raise mistake(
            f"YAML cannot hold {quote(text)} as a key: it is over {_LONGEST_KEY:,} characters"
        )
    return f"{written}:"


@lru_cache(4096)
def _scalar(text: str, in_flow: bool = False) -> str:
    if _NOT_PLAIN.search(text) or _ESCAPED.search(text) or (in_flow and _NOT_IN_FLOW.search(text)):
        quoted = json.dumps(text, ensure_ascii=False)
        return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
    return text
