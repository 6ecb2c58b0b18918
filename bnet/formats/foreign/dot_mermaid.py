"""The graph alone, as Graphviz DOT and Mermaid. A repeated node is one box."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from bnet.formats.foreign.shared.naming import Namer
from bnet.model.model import Model
from bnet.support.text import printable


class _Spelling(NamedTuple):
    """How a kind of box or link is written in each format."""

    dot: str
    mermaid: str


_BOXES = {
    "chance": _Spelling("", '("{}")'),
    "repeated": _Spelling("peripheries=2", '[["{}"]]'),
    "decision": _Spelling("style=solid", '["{}"]'),
    "payoff": _Spelling("shape=diamond, style=solid", '{{"{}"}}'),
}
_LINKS = {
    "parent": _Spelling("", "-->"),
    "known": _Spelling(" [style=dashed]", "-.->"),
    "previous": _Spelling(' [style=dashed, label="previous"]', "-.->|previous|"),
}


def _boxes_and_links(model: Model) -> tuple[dict[str, tuple[str, str]], list[tuple[str, str, str]]]:
    """Return each box's title and kind, by its name, and each link's start, end and kind."""
    boxes, links = {}, []
    # A link from the decision before stands for all that a decision remembers. The decisions of
    # plain payoff tables have no order.
    ordered = len(model.reported) == len(model.variables)
    before = {later: [earlier] for earlier, later in pairwise(model.decisions) if ordered}
    for name, node in model.nodes.items():
        boxes[name] = (node.title, "repeated" if node.repeat else "chance")
        links += [(parent, name, "parent") for parent in node.parents]
        links += [(parent, name, "previous") for parent in node.kind.previous]
    for name, decision in model.decisions.items():
        boxes[name] = (model.nodes[name].title, "decision")
        known = dict.fromkeys([*before.get(name, ()), *decision.knows])
        links += [(each, name, "known") for each in known]
    namer = Namer([*model.nodes, *(utility.name for utility in model.utilities)])
    for utility in model.utilities:
        name = namer.fresh(f"{utility.name} payoff") if utility.name in boxes else utility.name
        boxes[name] = (utility.title, "payoff")
        links += [(source, name, "parent") for source in utility.sources]
    return boxes, links


def dot(model: Model) -> str:
    def quoted(text: str) -> str:
        return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    boxes, links = _boxes_and_links(model)
    # Spelling out a control character could make two names one.
    ids = {
        name: quoted(name if printable(name) == name else f"{name} #{i}")
        for i, name in enumerate(boxes)
    }
    lines = [f"digraph {quoted(model.name)} {{", "    node [shape=box, style=rounded];"]
    for name, (title, kind) in boxes.items():
        label = quoted(title.replace("&", "&amp;"))
        labelling = f"label={label}" if label != ids[name] else ""
        options = ", ".join(filter(None, [labelling, _BOXES[kind].dot]))
        lines.append(f"    {ids[name]} [{options}];" if options else f"    {ids[name]};")
    lines += [f"    {ids[start]} -> {ids[end]}{_LINKS[kind].dot};" for start, end, kind in links]
    return "\n".join([*lines, "}", ""])


def mermaid(model: Model) -> str:
    boxes, links = _boxes_and_links(model)
    ids = {name: f"n{index}" for index, name in enumerate(boxes)}
    lines = ["flowchart TD"]
    for name, (title, kind) in boxes.items():
        # Anything that could be markup, in Mermaid, Markdown or HTML, goes as a character code.
        text = "".join(c if c.isalnum() or c in " ×," else f"#{ord(c)};" for c in printable(title))
        lines.append(f"    {ids[name]}{_BOXES[kind].mermaid.format(text)}")
    lines += [f"    {ids[start]} {_LINKS[kind].mermaid} {ids[end]}" for start, end, kind in links]
    return "\n".join([*lines, ""])
