"""YAML text to a document. It works from the parser's events, so every scalar stays as typed."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from bnet.errors import ModelError, mistake
from bnet.model.problems import Problems
from bnet.spec.document import TOO_DEEP, TOO_MANY, Map, Origin, Seq, Text, Value, text
from bnet.support import limits
from bnet.support.text import quote

_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_SURROGATES = re.compile(r"(?i)(?<!\\)((?:\\\\)*+)(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})")
_BLOCK_START = re.compile(r": *[#&\r\n]")
_AFTER_COMMA = re.compile(r"[0-9]+\s*%?")


@dataclass
class _Open:
    """A mapping or list whose end has not come yet."""

    value: Map | Seq
    anchor: str | None
    before: int  # the values that were counted before it began
    height: int = 1  # its levels of nesting so far
    key: Text | None = None  # the key that is waiting for its value
    merging: bool = False  # whether that key is <<
    merged: tuple[Map, ...] = ()  # the mappings that << has named
    unspaced: bool = False  # whether that key follows a digit and a comma, with no space
    places: list[int] = field(default_factory=list)  # becomes a list's `Seq.unspaced`


class _Anchored(NamedTuple):
    """What an alias stands for, and how much that counts towards the limits."""

    value: Value
    size: int
    height: int


def parse(source: str, problems: Problems, file: str | None = None) -> Value:
    """Return the document in a text. A key that is given twice goes on the list of problems."""
    # Pasted text often has non-breaking spaces, which look like indentation and are not.
    source = source.removeprefix("\ufeff").replace("\xa0", " ").replace("\u202f", " ")
    if source.lstrip().startswith("{"):  # JSON escapes an emoji as two halves, which YAML refuses
        source = _SURROGATES.sub(lambda found: found[1] + json.loads(f'"{found[2]}"'), source)
    composer = _Composer(Origin(source, file), problems)
    try:
        _check_count(source)
        for event in iter(yaml.CBaseLoader(source).get_event, None):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, source, composer.node) from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(source)
        place = found.start() if found else 0
        cause = f"the character {quote(source[place])} cannot be in a YAML file"
        raise mistake(cause, source.count("\n", 0, place) + 1) from None
    if composer.root is None or composer.root == "":
        raise mistake("the file is empty: a network needs 'nodes:', with at least one node", 1)
    return composer.root


def _check_count(source: str) -> None:
    """Count a long text's values in the parser alone, which is far quicker than building them."""
    if len(source) > limits.VALUES:
        events = yaml.CBaseLoader(source).raw_parse()
        # The stream and the document each start and end, and so does a list or mapping.
        ends = 5 + source.count("[") + source.count("{") + len(_BLOCK_START.findall(source))
        if events - ends > limits.VALUES:
            raise mistake(f"the model passes the limit of {limits.VALUES:,} values")


class _Composer:
    """Builds a document from the parser's events, within the limits on its size and depth."""

    def __init__(self, origin: Origin, problems: Problems) -> None:
        self.origin, self.problems = origin, problems
        self.root: Value | None = None
        self.stack: list[_Open] = []
        self.anchors: dict[str, _Anchored] = {}
        self.count = 0  # of the values so far, with aliases expanded
        self.end = 0  # where the last value ended
        # If the last scalar ended in a digit: where the next would start, after only a comma.
        self.past_comma: int | None = None

    @property
    def node(self) -> str | None:
        """The node whose definition is being read."""
        return self.stack[1].key if len(self.stack) > 1 and self.stack[0].key == "nodes" else None

    def take(self, event: Any) -> None:
        """Add the parser's next event to the document."""
        mark = event.start_mark
        line, start, end = mark.line + 1, mark.index, event.end_mark.index
        tag = getattr(event, "tag", None)
        if tag and not _STANDARD_TAG.fullmatch(tag):
            cause = f"the tag {quote(tag)} means nothing here"
            raise mistake(f"{cause}: put text that starts with ! in quotes", line, self.node)
        if isinstance(event, yaml.ScalarEvent):
            value = text(event.value, line, self.origin, start, end)
            if event.anchor:
                self.anchors[event.anchor] = _Anchored(value, 1, 0)
            unspaced = start == self.past_comma and _AFTER_COMMA.fullmatch(value) is not None
            self.end, self.past_comma = end, end + 1 if value[-1:].isdigit() else None
            self._add(value, 1, 0, unspaced, merge=value == "<<" and not event.style)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened: Map | Seq = Map() if isinstance(event, yaml.MappingStartEvent) else Seq()
            opened.line, opened.origin, opened.start = line, self.origin, start
            self.stack.append(_Open(opened, event.anchor, self.count))
            if len(self.stack) > limits.NESTING:
                raise mistake(TOO_DEEP, line, self.node)
        elif isinstance(event, yaml.CollectionEndEvent):
            if end > start:  # a bracket. A block ends with its last value, before any comments.
                self.end = end
            self._close()
        elif isinstance(event, yaml.AliasEvent):
            if (name := str(event.anchor)) not in self.anchors:
                cause = f"the alias *{name} needs a finished anchor &{name} above it"
                raise mistake(cause, line, self.node)
            self.end, alias = end, self.anchors[name]
            self._add(alias.value, alias.size, alias.height, line=line)

    def _close(self) -> None:
        done = self.stack.pop()
        done.value.end = self.end
        if isinstance(done.value, Map):
            for other in done.merged:
                done.value.update({k: v for k, v in other.items() if k not in done.value})
        if done.anchor:
            size = self.count - done.before + 1
            self.anchors[done.anchor] = _Anchored(done.value, size, done.height)
        self._add(done.value, 1, done.height)

    def _add(
        self,
        value: Value,
        count: int,
        height: int,
        unspaced: bool = False,
        merge: bool = False,
        line: int | None = None,
    ) -> None:
        """Put a finished value in the list or mapping that is open, as a key or as a value."""
        self.count += count
        if self.count > limits.VALUES or len(self.stack) + height > limits.NESTING:
            cause = TOO_MANY if self.count > limits.VALUES else TOO_DEEP
            raise mistake(cause, line or value.line, self.node)
        if not self.stack:
            if self.root and value != "":
                raise mistake("a second YAML document starts here: keep one to a file", value.line)
            self.root = self.root or value
            return
        top = self.stack[-1]
        if height >= top.height:
            top.height = height + 1
        if isinstance(top.value, Seq):
            if unspaced:
                if top.value and not top.value.decimal_comma:
                    top.value.decimal_comma = f"{top.value[-1]},{value}"
                top.places.append(len(top.value))
                top.value.unspaced = top.places
            top.value.append(value)
        elif top.key is not None:
            self._set(top, top.value, top.key, value)
            top.key = None
        elif isinstance(value, Text):
            top.key, top.unspaced, top.merging = value, unspaced, merge
        else:
            raise mistake("a key must be text: put it in quotes", value.line, self.node)

    def _set(self, top: _Open, mapping: Map, key: Text, value: Value) -> None:
        last = next(reversed(mapping), None)
        if top.unspaced and value == "" and last is not None and isinstance(mapping[last], Text):
            # YAML reads {yes: 0,6} as two keys. Joined again, it is refused for what it is.
            start = mapping[last].start
            mapping[last] = text(f"{mapping[last]},{key}", key.line, self.origin, start, key.end)
        elif top.merging:
            others = value if isinstance(value, Seq) else [value]
            maps = tuple(other for other in others if isinstance(other, Map))
            if len(maps) < len(others):
                raise mistake("<< merges only mappings", key.line, self.node)
            top.merged += maps
        elif key in mapping:
            self.problems.add(f"the key {quote(key)} is given twice", key.line, self.node)
        else:
            mapping[key] = value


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
