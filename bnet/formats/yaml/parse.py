"""YAML text to a document. It works from the parser's events, so every scalar stays as typed."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from bnet.errors import ModelError, mistake
from bnet.model.problems import Problems
from bnet.spec.document import (
    DEFINITION_DEPTH,
    TOO_DEEP,
    TOO_MANY,
    Map,
    Origin,
    Seq,
    Text,
    Value,
    is_unspaced,
    text,
)
from bnet.support import limits
from bnet.support.text import quote

_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_SURROGATES = re.compile(r"(?i)(?<!\\)((?:\\\\)*+)(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})")
_BLOCK_START = re.compile(r": *[#&\r\n]")


class _Map(Map):
    """With its place in slots, a parsed mapping needs no second dict to hold that."""

    __slots__ = Text.__slots__


class _Seq(Seq):
    __slots__ = Text.__slots__


class _Anchored(NamedTuple):
    """What an alias stands for, and how much that counts towards the limits."""

    value: Value
    size: int
    height: int


def as_parsed(source: str) -> str:
    """Return a text as the parser is to see it."""
    # Pasted text often has non-breaking spaces, which look like indentation and are not.
    source = source.removeprefix("\ufeff").replace("\xa0", " ").replace("\u202f", " ")
    # JSON escapes an emoji as two halves, which YAML refuses.
    if "\\" in source and source.lstrip().startswith("{"):
        source = _SURROGATES.sub(lambda found: found[1] + json.loads(f'"{found[2]}"'), source)
    return source


def parse(source: str, problems: Problems, file: str | None = None) -> Value:
    """Return the document in a text. A key that is given twice goes on the list of problems."""
    source = as_parsed(source)
    composer = _Composer(Origin(source, file), problems)
    try:
        _check_count(source)
        root = composer.root()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, source, composer.node) from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(source)
        place = found.start() if found else 0
        cause = f"the character {quote(source[place])} cannot be in a YAML file"
        raise mistake(cause, source.count("\n", 0, place) + 1) from None
    if root is None or root == "":
        raise mistake("the file is empty: a network needs 'nodes:', with at least one node", 1)
    return root


def _check_count(source: str) -> None:
    """Count a long text's values in the parser alone, which is far quicker than building them."""
    if len(source) > limits.VALUES:
        events = yaml.CBaseLoader(source).raw_parse()
        # The stream and the document each start and end, and so does a list or mapping.
        ends = 5 + source.count("[") + source.count("{") + len(_BLOCK_START.findall(source))
        if events - ends > limits.VALUES:
            raise mistake(f"the model passes the limit of {limits.VALUES:,} values")


class _Composer:
    """Builds a document from the parser's events, within the limits on its size and depth.

    A method's `depth` is the number of lists and mappings that are open.
    """

    def __init__(self, origin: Origin, problems: Problems) -> None:
        self.origin, self.problems = origin, problems
        self.anchors: dict[str, _Anchored] = {}
        # At each depth, the key that is waiting for its value.
        self.keys: list[Text | None] = [None] * (limits.NESTING + 1)
        self.count = 0  # of the values so far, with aliases expanded
        self.deepest = 0  # the greatest depth within the anchored value that is being read
        self.end = 0  # where the last value ended

    @property
    def node(self) -> str | None:
        """The node whose definition is being read."""
        return self.keys[2] if self.keys[1] == "nodes" else None

    def root(self) -> Value | None:
        """Read the whole text. An empty document before or after the real one is passed over."""
        self.next_event = yaml.CBaseLoader(self.origin.text).get_event
        root: Value | None = None
        while event := self.next_event():
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, 0)
                if root and value != "":
                    cause = "a second YAML document starts here: keep one to a file"
                    raise mistake(cause, value.line)
                root = root or value
        return root

    def _value(self, event: Any, depth: int) -> Value:
        """Read the value that starts with this event."""
        kind = type(event)
        value: Value
        if kind is ScalarEvent and not (event.tag or event.anchor):
            value, mark = Text(event.value), event.start_mark
            value.line, value.origin = mark.line + 1, self.origin
            value.start = mark.index
            value.end = self.end = event.end_mark.index
        elif kind is AliasEvent:
            return self._alias(event, depth)
        elif event.tag or event.anchor:
            return self._annotated(event, depth)
        else:
            mark = event.start_mark
            if depth >= self.deepest:
                self._reach(depth + 1, mark.line + 1)
            value = self._map(depth + 1) if kind is MappingStartEvent else self._seq(depth + 1)
            value.line, value.origin = mark.line + 1, self.origin
            value.start, value.end = mark.index, self.end
        self.count += 1
        if self.count > limits.VALUES:
            raise mistake(TOO_MANY, value.line, self.node)
        return value

    def _reach(self, depth: int, line: int) -> None:
        """Note that the nesting gets this deep, or refuse it."""
        if depth > limits.NESTING:
            raise mistake(TOO_DEEP, line, self.node)
        self.deepest = max(self.deepest, depth)

    def _annotated(self, event: Any, depth: int) -> Value:
        """Read a value that has a tag or an anchor, and measure it for any aliases."""
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            cause = f"the tag {quote(event.tag)} means nothing here: put text that starts with !"
            raise mistake(f"{cause} in quotes", event.start_mark.line + 1, self.node)
        name, count, deepest = event.anchor, self.count, self.deepest
        event.tag, event.anchor, self.deepest = None, None, depth
        value = self._value(event, depth)
        if name:
            self.anchors[name] = _Anchored(value, self.count - count, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Value:
        name, line = event.anchor, event.start_mark.line + 1
        if name not in self.anchors:
            cause = f"the alias *{name} needs a finished anchor &{name} above it"
            raise mistake(cause, line, self.node)
        value, size, height = self.anchors[name]
        self.count, self.end = self.count + size, event.end_mark.index
        if self.count > limits.VALUES:
            raise mistake(TOO_MANY, line, self.node)
        self._reach(depth + height, line)
        return value

    def _seq(self, depth: int) -> Seq:
        items, next_event = _Seq(), self.next_event
        while type(event := next_event()) is not SequenceEndEvent:
            items.append(self._value(event, depth))
        self._close(event)
        return items

    def _map(self, depth: int) -> Map:
        mapping, count, next_event = _Map(), self.count, self.next_event
        merged: list[Any] = []  # the mappings that << has named
        while type(event := next_event()) is not MappingEndEvent:
            key = self._value(event, depth)
            if not isinstance(key, Text):
                raise mistake("a key must be text: put it in quotes", key.line, self.node)
            self.keys[depth] = key
            value = self._value(next_event(), depth)
            if not value and _joined(mapping, key, value):
                pass
            elif key == "<<" and type(event) is ScalarEvent and not event.style:
                others = value if isinstance(value, Seq) else [value]
                if not all(isinstance(other, Map) for other in others):
                    raise mistake("<< merges only mappings", key.line, self.node)
                merged += others
            elif key in mapping:
                self.problems.add(f"the key {quote(key)} is given twice", key.line, self.node)
            else:
                mapping[key] = value
            self.keys[depth] = None
        self._close(event)
        for other in merged:
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        if depth == DEFINITION_DEPTH:
            mapping.size = self.count - count + 1
        return mapping

    def _close(self, event: Any) -> None:
        """Take the end of a bracket. A block ends with its last value, before any comments."""
        if (end := event.end_mark.index) > event.start_mark.index:
            self.end = end


def _joined(mapping: Map, key: Text, value: Value) -> bool:
    """Put a key onto the end of the value before it, if they are one number with a decimal comma.

    YAML reads {yes: 0,6} as two keys. Joined again, it is refused for what it is.
    """
    last = next(reversed(mapping), None)
    if last is None or value != "" or not is_unspaced(whole := mapping[last], key):
        return False
    mapping[last] = text(f"{whole},{key}", key.line, key.origin, whole.start, key.end)
    return True


def _syntax_error(error: yaml.MarkedYAMLError, source: str, node: str | None) -> ModelError:
    """Put the parser's error in a user's words, with a hint at the usual cause."""
    lines = re.split(r"\r\n|[\r\n\x85\u2028\u2029]", source)
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    read = lines[line][: (error.problem_mark.column if error.problem_mark else 0) + 1]
    if "\t" in read and re.search("tab|any token", str(error.problem)):
        return mistake("the line has a tab, and YAML is indented with spaces", line + 1, node)
    if "any token" in str(error.problem):
        cause = f"YAML text cannot start with {quote(read[-1:])}"
        return mistake(f"{cause}: remove it, or put the text in quotes", line + 1, node)
    if "nesting depth" in str(error.problem):  # the parser looks ahead, and can get there first
        return mistake(TOO_DEEP, line + 1, node)
    cause = f"this is not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    if "mapping values" in cause:
        cause += ". Check the indentation here and above, and put text that holds ': ' in quotes."
    elif "expected key" in cause or "expected ':'" in cause:
        cause += ". Check the indentation, and that each key ends with a colon and a space."
    return mistake(cause, line + 1, node)
