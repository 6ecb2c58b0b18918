"""XML as a small tree whose elements know their lines, with no entities and nothing fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat
from xml.sax import saxutils

from bnet.errors import mistake
from bnet.formats.foreign.shared.tokens import parse_numbers
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.text import printable

# The declaration is dropped, since the text is decoded already and JavaBayes misspells it.
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>", re.IGNORECASE)


@dataclass
class Element:
    tag: str  # in lower case, like the attributes' names, and without any namespace prefix
    attributes: dict[str, str]
    line: int
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list[Element]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> Element:
        """Return the only child with this tag, or an empty element if there is none."""
        found = self.all(tag) or [Element(tag, {}, self.line)]
        if len(found) > 1:
            raise mistake(f"<{self.tag}> has more than one <{tag}>", found[1].line)
        return found[0]

    def walk(self) -> Iterator[Element]:
        """Yield this element and all that are inside it."""
        pending = [self]
        while pending:
            yield (element := pending.pop())
            pending.extend(element.children)

    def numbers(self) -> Array:
        return parse_numbers("".join(self.pieces), self.line)


def parse(source: str, root: str) -> Element:
    """Return the top element, which must have the tag `root`."""
    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    stack, count = [Element("", {}, 0)], 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if len(stack) > limits.NESTING or count > limits.ELEMENTS:
            most = f"{limits.NESTING} levels or {limits.ELEMENTS:,} elements"
            raise mistake(f"the XML passes the limit of {most}", parser.CurrentLineNumber)
        lower = {name.lower(): value for name, value in attributes.items()}
        stack.append(Element(tag.rpartition(":")[2].lower(), lower, parser.CurrentLineNumber))
        stack[-2].children.append(stack[-1])

    def entity(name: str, *_: object) -> NoReturn:
        cause = f"the XML entity &{name}; is not expanded, as entities can grow without limit"
        raise mistake(f"{cause}: write its text in its place", parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    if found := _DECLARATION.match(source):
        source = "\n" * found[0].count("\n") + source[found.end() :]
    try:
        parser.Parse(source.encode("utf-8", "surrogatepass"), True)
    except expat.ExpatError as error:
        hint = ": is the file complete?" if error.lineno > source.rstrip().count("\n") else ""
        cause = f"this is not well-formed XML ({expat.ErrorString(error.code)}){hint}"
        raise mistake(cause, error.lineno) from None
    (top,) = stack[0].children
    if top.tag != root:
        cause = f"the top element is <{top.tag}>, not <{root}>: is the file's suffix right?"
        raise mistake(cause, top.line)
    return top


def escape(text: str) -> str:
    """Escape text for an element or a quoted attribute, in ASCII, which all tools decode alike."""
    lines = "\n".join(map(printable, text.replace("\t", " ").split("\n")))
    escaped = saxutils.escape(lines, {'"': "&quot;", "\n": "&#10;"})
    return escaped.encode("ascii", "xmlcharrefreplace").decode()
