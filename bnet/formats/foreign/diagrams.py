"""The graph alone, as Graphviz DOT and Mermaid. A repeated node is one box."""

from __future__ import annotations

from bnet.model.nodes import Model
from bnet.support.text import printable


def dot(model: Model) -> str:
    def quoted(text: str) -> str:
        return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    # Spelling out a control character could make two names one.
    ids = {
        name: quoted(name if printable(name) == name else f"{name} #{i}")
        for i, name in enumerate(model.nodes)
    }
    lines = [f"digraph {quoted(model.name)} {{", "    node [shape=box, style=rounded];"]
    for name, node in model.nodes.items():
        label = quoted(node.title.replace("&", "&amp;"))
        options = [f"label={label}"] * (label != ids[name]) + ["peripheries=2"] * bool(node.repeat)
        listed = f" [{', '.join(options)}]" if options else ""
        lines.append(f"    {ids[name]}{listed};")
    lines += [
        f"    {ids[p]} -> {ids[name]};" for name, node in model.nodes.items() for p in node.parents
    ]
    return "\n".join([*lines, "}", ""])


def mermaid(model: Model) -> str:
    ids = {name: f"n{index}" for index, name in enumerate(model.nodes)}
    lines = ["flowchart TD"]
    for name, node in model.nodes.items():
        # Anything that could be markup, in Mermaid, Markdown or HTML, goes as a character code.
        text = "".join(
            c if c.isalnum() or c in " ×," else f"#{ord(c)};" for c in printable(node.title)
        )
        lines.append(
            f'    {ids[name]}[["{text}"]]' if node.repeat else f'    {ids[name]}("{text}")'
        )
    lines += [
        f"    {ids[p]} --> {ids[name]}" for name, node in model.nodes.items() for p in node.parents
    ]
    return "\n".join([*lines, ""])
