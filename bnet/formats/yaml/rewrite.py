"""Changing YAML text so that it holds a new document, and differs only where the two differ.

The text is copied from start to end. A scalar is replaced where it stands. A mapping or list is
copied entry by entry, each with its comments, so that entries can come, go and move. Only a value
that has become another kind of thing is written afresh.
"""

from __future__ import annotations

import json
import re
from itertools import pairwise
from typing import Any

from yaml import YAMLError

from bnet.errors import mistake
from bnet.formats.yaml import emit
from bnet.formats.yaml.emit import Path
from bnet.formats.yaml.matching import Step, is_nested_anew, steps
from bnet.formats.yaml.parse import as_parsed
from bnet.formats.yaml.pieces import ALIAS, BLOCK, FLOW, Entry, Piece, read_pieces
from bnet.spec.document import is_same
from bnet.spec.reading.rows import nest_depth
from bnet.spec.spec import Typed

_BREAK = re.compile(r"\r\n|\r|\n|\Z")
_COMMENT_LINE = re.compile(r"(?:\r\n|\r|\n)( *)#[^\r\n]*")
_COMMA = re.compile(r"\s*,")
_AFTER_KEY = re.compile(r"[ \t]*:(?:[ \t]+[&!]\S*)*")  # up to any comment on the key's line


def rewritten(typed: Typed, document: dict[str, Any]) -> str:
    """Return the text with the changes that make it hold the document."""
    writer = _Writer(typed)
    old = read_pieces(writer.text)
    if writer.change(old, document, (), in_flow=False):
        writer.copy_to(len(writer.text))
        text = "".join(writer.out)
        if text == writer.raw and old.data == document:
            return typed.text
        if _holds(text, document):
            return text
    raise mistake(
        "the changes cannot be made in this file's own layout. To save the network without its "
        "comments, save it as JSON, or use bnet.from_dict(net.to_dict())"
    )


def _holds(text: str, document: dict[str, Any]) -> bool:
    """Read the text back, since YAML has more layouts than any writer can be sure of."""
    try:
        return bool(read_pieces(as_parsed(text)).data == document)
    except (YAMLError, KeyError):
        return False


class _Writer:
    """Copies a text to `out`, with changes. `at` is how far the text has been copied or skipped."""

    def __init__(self, typed: Typed) -> None:
        self.text, self.is_json = as_parsed(typed.text), typed.is_json
        # The parser sees plain spaces in place of non-breaking ones, which are copied as they are.
        self.raw = typed.text if len(typed.text) == len(self.text) else self.text
        self.newline = self._break(0)[0] or "\n"
        self.out, self.at = list[str](), 0
        self._anchors: dict[str, Any] = {}  # what each anchor stands for in the new text, so far
        self._unused: dict[str, int] = {}  # where in `out` each anchor is, until an alias needs it

    def copy_to(self, place: int) -> None:
        if place > self.at:
            self.out.append(self.raw[self.at : place])
            self.at = place

    def _replace(self, start: int, end: int, text: str) -> None:
        self.copy_to(start)
        self.out.append(text)
        self.at = end

    def _break(self, place: int) -> re.Match[str]:
        """Return the end of the line that a place is on."""
        found = _BREAK.search(self.text, place)
        assert found
        return found

    def _line_start(self, place: int) -> int:
        return self.text.rfind(self.newline[-1], 0, place) + 1

    # Values

    def change(self, piece: Piece, new: Any, path: Path, in_flow: bool) -> bool:
        """Make a piece hold a new value in its own layout. Return False if that cannot be done."""
        if piece.style == ALIAS:
            assert piece.anchor
            if is_right := is_same(self._anchors.get(piece.anchor), new):
                self._unused.pop(piece.anchor, None)
            return is_right
        is_unchanged = is_same(piece.data, new)
        if not (is_unchanged or self._can_hold(piece, new, in_flow)):
            return False
        if piece.anchor:
            self._replace(piece.start, piece.body, self.raw[piece.start : piece.body])
            place = len(self.out) - 1
        if isinstance(new, str):
            if not is_unchanged:
                self._replace(piece.body, piece.end, self._scalar(new, piece.style, in_flow))
        elif piece.entries and (piece.has_anchors or not is_unchanged):
            merges = {i: self._now(e.value) for i, e in enumerate(piece.entries) if e.is_merge}
            copy = self._flow if piece.style == FLOW else self._block
            if self._is_regular(piece):
                copy(piece, new, path, steps(piece, new, path, merges))
        if piece.anchor:
            self._anchors[piece.anchor], self._unused[piece.anchor] = new, place
        return True

    def _can_hold(self, piece: Piece, new: Any, in_flow: bool) -> bool:
        if isinstance(piece.data, str):
            return isinstance(new, str) and piece.body < piece.end and piece.style not in ("|", ">")
        if not (isinstance(new, type(piece.data)) and new and piece.entries):
            return False
        # A row that has become a table reads better with a line for each of its rows.
        is_one_line = piece.style == FLOW and self._break(piece.start).start() >= piece.end
        has_grown = nest_depth(new) > nest_depth(piece.data) and nest_depth(new) > 1
        return self._is_regular(piece) and (in_flow or not (is_one_line and has_grown))

    def _is_regular(self, piece: Piece) -> bool:
        """Whether it is in brackets, or each of its entries starts a line of its own."""
        if piece.style == FLOW:
            return self.text[piece.body] in "[{"
        for entry in piece.entries:
            before = self.text[self._line_start(entry.start) : entry.start].strip()
            if before != ("" if entry.key else "-") or (entry.value.style == BLOCK and before):
                return False
        return True

    def _now(self, piece: Piece) -> Any:
        """Return what a merge key would give, now that the anchors above it may have changed."""
        if piece.style == ALIAS:
            return self._anchors.get(piece.anchor or "", piece.data)
        return (
            [self._now(e.value) for e in piece.entries] if type(piece.data) is list else piece.data
        )

    def _scalar(self, text: str, style: str, in_flow: bool) -> str:
        return emit.scalar(text, in_flow, '"' if self.is_json else style)

    def _in_brackets(self, key: str | None, value: Any) -> str:
        typed = json.dumps(value) if self.is_json else emit.flow(value)
        return typed if key is None else f"{self._scalar(key, '', in_flow=True)}: {typed}"

    def _moved_anchor(self, piece: Piece, new: Any) -> str:
        """Take the anchor from a value that has changed, for the first alias that has not.

        The later aliases then stand for the old value still, and stay as they are.
        """
        name = piece.anchor
        if not (name and piece.style == ALIAS and is_same(piece.data, new)):
            return ""
        if (place := self._unused.pop(name, None)) is not None:
            self.out[place] = re.sub(rf"&{re.escape(name)}[ \t]*", "", self.out[place], count=1)
            if not self.out[place] and self.out[place + 1][:1] in "\r\n":
                self.out[place - 1] = self.out[place - 1].rstrip(" ")
        elif name in self._anchors:  # other aliases have followed the change
            return ""
        self._anchors[name] = new
        return f" &{name}"

    # Entries

    def _key(self, entry: Entry, step: Step, in_flow: bool) -> None:
        if (key := entry.key) and not self.change(key, step.key, (), in_flow):
            self._replace(key.start, key.end, self._scalar(step.key, "", in_flow))

    def _flow(self, piece: Piece, new: Any, path: Path, planned: list[Step]) -> None:
        """Copy a mapping or list that is in brackets. An entry keeps the gap that follows it."""
        entries, is_map = piece.entries, isinstance(new, dict)
        gaps = [self.raw[a.value.end : b.start] for a, b in pairwise(entries)]
        usual = next((gap for gap in reversed(gaps) if "#" not in gap), ", ")
        self.copy_to(entries[0].start)
        for count, step in enumerate(planned, 1):
            gap = usual
            if step.old is None:
                self.out.append(self._in_brackets(step.key if is_map else None, step.value))
            else:
                entry, self.at = entries[step.old], entries[step.old].start
                self._key(entry, step, in_flow=True)
                if not self.change(entry.value, step.value, (*path, step.key), in_flow=True):
                    anchor = self._moved_anchor(entry.value, step.value)
                    typed = f"{anchor} {self._in_brackets(None, step.value)}"
                    start = entry.key.end if entry.key else entry.start
                    self._replace(start, entry.value.end, f":{typed}" if is_map else typed[1:])
                self.copy_to(entry.value.end)
                gap = gaps[step.old] if step.old < len(gaps) else usual
            self.out.append(gap if count < len(planned) or "#" in gap else "")
        self.at = entries[-1].value.end
        # A gap that was kept for its comment has the comma that may have followed the last entry.
        if "#" in gap and (comma := _COMMA.match(self.text, self.at)):
            self.at = comma.end()

    def _block(self, piece: Piece, new: Any, path: Path, planned: list[Step]) -> None:
        """Copy a mapping or list that has a line for each entry."""
        spans, newline = self._spans(piece, is_top=not path), self.newline
        gaps = ["", *(self.raw[a[1] : b[0]] for a, b in pairwise(spans))]
        is_spaced = bool(path) and any(gap.count(newline) > 1 for gap in gaps)
        line = self.text[self._line_start(piece.entries[0].start) : piece.entries[0].start]
        indent = " " * (len(line) - len(line.lstrip(" ")))
        # Comments that stand apart stay, even if the entry that follows them goes.
        kept = {step.old for step in planned}
        strays = [i for i, gap in enumerate(gaps) if "#" in gap and i not in kept][::-1]
        self.copy_to(spans[0][0])
        for count, step in enumerate(planned):
            gap = gaps[step.old] if step.old else newline * (2 if is_spaced else 1)
            if step.old is None and not path and isinstance(step.value, dict):
                gap = newline * 2
            before = []
            while strays and step.old is not None and strays[-1] < step.old:
                before.append(gaps[strays.pop()].rstrip())
            gap = "".join([*before, gap])
            self.out.append(gap if count else gap.lstrip("\r\n"))
            if step.old is not None:
                self.at = spans[step.old][0]
                self._block_entry(piece, step, (*path, step.key), new, indent)
                self.copy_to(spans[step.old][1])
            elif isinstance(new, list):
                self.out.append(f"{indent}- {emit.flow(step.value)}")
            else:
                self.out.append(newline.join(emit.entry((*path, step.key), new, indent)))
        self.out += [gaps[index].rstrip() for index in reversed(strays)]
        self.at = spans[-1][1]

    def _spans(self, piece: Piece, is_top: bool) -> list[tuple[int, int]]:
        """Return each entry's lines, with the comments just above it and those indented below."""
        spans: list[tuple[int, int]] = []
        for entry in piece.entries:
            start, end = self._line_start(entry.start), self._break(entry.value.end).start()
            column = len(line := self.text[start : entry.start]) - len(line.lstrip(" "))
            while (below := _COMMENT_LINE.match(self.text, end)) and len(below[1]) > column:
                end = below.end()
            floor = spans[-1][1] if spans else piece.start if piece.body > piece.start else 0
            while (spans or not is_top) and (above := self._line_start(max(start - 1, 0))) > floor:
                if not self.text[above:start].lstrip().startswith("#"):
                    break
                start = above
            spans.append((start, end))
        return spans

    def _block_entry(self, piece: Piece, step: Step, path: Path, new: Any, indent: str) -> None:
        assert step.old is not None
        entry = piece.entries[step.old]
        key, value = entry.key, entry.value
        self._key(entry, step, in_flow=False)
        if not key:
            if not self.change(value, step.value, path, in_flow=False):
                typed = f"{self._moved_anchor(value, step.value)} {emit.flow(step.value)}"
                self._replace(value.start, value.end, typed[1:])
            return
        line_end, colon = self._break(key.end).start(), _AFTER_KEY.match(self.text, key.end)
        assert colon
        start = value.end if value.end <= line_end else colon.end()
        comment = self.raw[start:line_end] if self.text[start:line_end].lstrip()[:1] == "#" else ""
        # The comment that says what a table is nested by must not outlast the truth.
        is_ours = bool(comment) and comment == emit.nesting(step.key, piece.data)
        is_field = len(emit.within_part(path)) == 3
        if not (is_field and is_nested_anew(step.key, piece.data, new)):
            is_bare_block = value.style == BLOCK and not value.anchor
            if is_ours and is_bare_block and self._can_hold(value, step.value, in_flow=False):
                self._replace(start, line_end, emit.nesting(step.key, new))
            if self.change(value, step.value, path, in_flow=False):
                return
        # A merge key is the one entry that the new mapping does not have.
        mapping = {**new, step.key: step.value} if entry.is_merge else new
        first, *rest = emit.entry(path, mapping, indent)
        first = first.removeprefix(indent + emit.scalar(step.key) + ":")
        remark = emit.nesting(step.key, new) if rest else ""
        first = self._moved_anchor(value, step.value) + first.removesuffix(remark)
        lines = [f":{first}{remark if is_ours or not comment else comment}", *rest]
        self._replace(key.end, self._break(value.end).start(), self.newline.join(lines))
