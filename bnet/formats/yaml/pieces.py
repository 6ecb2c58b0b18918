"""YAML text as pieces: where each value is, how it is written, and which ones are aliases.

A document does not keep this, since only saving needs it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

MERGE = "<<"
ALIAS, FLOW, BLOCK = "alias", "flow", "block"

_PROPERTIES = re.compile(r"(?: *[&!]\S*)*")  # an anchor and a tag
_PROPERTIES_AND_SPACE = re.compile(r"(?:[&!][^\s,\]}]*\s*(?:#.*\s*)*)*")
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_LAST_BREAK = re.compile(r"\r?\n?\Z")


@dataclass(slots=True)
class Piece:
    """A value as it is written, from `start` to `end`. Its `body` follows any anchor or tag."""

    start: int
    body: int
    end: int
    style: str  # ALIAS, FLOW or BLOCK or, for a scalar, its quotation mark, | or >, or nothing
    data: Any  # as plain strings, lists and dicts, with its aliases and merges worked out
    anchor: str | None = None  # its own or, for an alias, the one that it names
    entries: list[Entry] = field(default_factory=list)
    has_anchors: bool = False  # whether there is an anchor or an alias anywhere in it


@dataclass(slots=True)
class Entry:
    """A key and its value, or an item of a list."""

    key: Piece | None
    value: Piece

    @property
    def start(self) -> int:
        return (self.key or self.value).start

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.data == MERGE and not self.key.style


def merged(own: dict[str, Any], sources: list[Any]) -> dict[str, Any]:
    """Return a mapping with the keys that it lacks, from the values of its merge keys."""
    result = dict(own)
    for source in sources:
        for other in source if isinstance(source, list) else [source]:
            result |= {key: value for key, value in other.items() if key not in result}
    return result


def read_pieces(text: str) -> Piece:
    """Return the top of a text that has already been parsed once, within the limits."""
    next_event = yaml.CBaseLoader(text).get_event
    while True:
        if isinstance(event := next_event(), yaml.MappingStartEvent):
            return _piece(event, next_event, text, {})


def _piece(event: Any, next_event: Callable[[], Any], text: str, anchors: dict[str, Any]) -> Piece:
    start, end, anchor = event.start_mark.index, event.end_mark.index, event.anchor
    if type(event) is yaml.AliasEvent:
        return Piece(start, start, end, ALIAS, anchors[anchor], anchor, has_anchors=True)
    is_block = type(event) is not yaml.ScalarEvent and not event.flow_style
    before = _PROPERTIES if is_block else _PROPERTIES_AND_SPACE  # a block's first line is its own
    found = before.match(text, start, end) if anchor or event.tag else None
    piece = Piece(start, found.end() if found else start, end, "", None, anchor)
    if type(event) is yaml.ScalarEvent:
        piece.style, piece.data = event.style or "", event.value
        if piece.style in (
            "|",
            ">",
        ):  # it ends with its last line, and not at the start of the next
            typed = text[start:end]
            keeps_breaks = event.value.endswith("\n\n")
            piece.end = start + len(
                _LAST_BREAK.sub("", typed, 1) if keeps_breaks else typed.rstrip()
            )
    else:
        is_map, entries = type(event) is yaml.MappingStartEvent, piece.entries
        piece.style = BLOCK if is_block else FLOW
        while type(inner := next_event()) not in _ENDS:
            key = _piece(inner, next_event, text, anchors) if is_map else None
            value = _piece(next_event() if is_map else inner, next_event, text, anchors)
            entries.append(Entry(key, value))
            piece.has_anchors |= value.has_anchors or bool(key and key.has_anchors)
        is_closed = inner.end_mark.index > inner.start_mark.index and event.flow_style
        piece.end = inner.end_mark.index if is_closed else entries[-1].value.end
        if is_map:
            own = {e.key.data: e.value.data for e in entries if e.key and not e.is_merge}
            sources = (
                [e.value.data for e in entries if e.is_merge] if len(own) < len(entries) else []
            )
            piece.data = merged(own, sources) if sources else own
        else:
            piece.data = [entry.value.data for entry in entries]
    if anchor:
        anchors[anchor], piece.has_anchors = piece.data, True
    return piece
