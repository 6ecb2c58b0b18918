"""The text of dagitty, which holds a causal graph and no tables.

A bidirected arrow stands for a latent common cause, and is read as one. The layout and the marks
`exposure`, `outcome` and `adjusted` are passed over, since each question names its own.
"""

from __future__ import annotations

import re
from itertools import product

from bnet.errors import mistake
from bnet.formats.foreign.shared.tokens import C_COMMENTS, Syntax, Tokens, string
from bnet.model.decisions import information_sets
from bnet.model.model import Model
from bnet.spec.document import Map, Seq, text
from bnet.support import limits
from bnet.support.text import quote

_ARROW_MARKS = ("<", "-", ">", "@")
_SYNTAX = Syntax(C_COMMENTS, "{}[]=,;" + "".join(_ARROW_MARKS))
_HEADING = re.compile(r"(?i)(strict\s+)?(dag|digraph|graph|pdag|mag|pag)\b[^{}<>\[\]]*\{")
_PLAIN_NAME = re.compile(r"[0-9a-zA-Z_.]+")
_LATENT = {"latent", "l", "unobserved", "u"}
_SELECTED = {"selected", "s"}


def read(source: str) -> Map:
    """Return the document of a structure to fit."""
    return _Reader(source).document()


class _Reader:
    def __init__(self, source: str) -> None:
        self.tokens = Tokens(source, _SYNTAX)
        self.nodes: dict[str, Map] = {}
        self.arrows = 0  # as written, where a link may be given twice
        self.links: set[tuple[str, str]] = set()

    def document(self) -> Map:
        tokens = self.tokens
        if heading := _HEADING.match(tokens.source, tokens.next.start):
            if heading[2].lower() not in ("dag", "digraph"):
                raise tokens.error(
                    f"the graph is a {quote(heading[2])}, and only a dag can be read"
                )
            tokens.jump(heading.end())
            self._statements("}", 1)
            if tokens.next.kind:
                raise tokens.unexpected("the end of the file")
        else:
            self._statements("", 1)
        if not (heading or self.links):
            raise mistake("expected a graph as dagitty writes it, such as: dag { X -> Y }", 1)
        return Map({text("nodes"): Map(self.nodes)})

    def _statements(self, closing: str, depth: int) -> list[str]:
        """Read up to a closing mark, and return the nodes that were named on the way."""
        tokens, named = self.tokens, list[str]()
        if depth > limits.NESTING:
            raise tokens.error(f"the nesting passes the limit of {limits.NESTING} levels")
        while tokens.next.kind != closing:
            if not (tokens.accept(";") or tokens.accept(",")):
                named += self._statement(depth)
        if closing:
            tokens.take()
        return list(dict.fromkeys(named))

    def _statement(self, depth: int) -> list[str]:
        """Read an option of the graph, a node, or a run of arrows between nodes or groups."""
        tokens, start = self.tokens, self.tokens.next.start
        if tokens.next.kind == "name":
            is_graph = tokens.take().text == "graph" and tokens.next.kind == "["
            if is_graph or tokens.accept("="):
                _ = self._attributes() if is_graph else tokens.name("a value")
                return []
            tokens.jump(start)
        is_node, ends = tokens.next.kind == "name", self._end(depth)
        named = list(ends)
        while tokens.next.kind in _ARROW_MARKS:
            arrow, line, is_node = "", tokens.line(), False
            while tokens.next.kind in _ARROW_MARKS:
                arrow += tokens.take().text
            starts, ends = ends, self._end(depth)
            self.arrows += len(starts) * len(ends)
            if self.arrows > limits.LINKS:
                raise mistake(f"the graph passes the limit of {limits.LINKS:,} links", line)
            for pair in product(starts, ends):
                self._link(arrow, *pair, line)
            named += ends
        line, attributes = tokens.line(), self._attributes()
        if is_node:
            self._describe(named[0], attributes, line)
        return named

    def _end(self, depth: int) -> list[str]:
        """Read one node, or a group of them in braces."""
        if self.tokens.accept("{"):
            return self._statements("}", depth + 1)
        line, name = self.tokens.line(), self.tokens.name()
        self.nodes.setdefault(text(name, line), Map())
        return [name]

    def _attributes(self) -> dict[str, str]:
        tokens, found = self.tokens, dict[str, str]()
        if tokens.accept("["):
            while not tokens.accept("]"):
                if not (tokens.accept(",") or tokens.accept(";")):
                    found[key := tokens.name("an attribute or ']'").lower()] = ""
                    if tokens.accept("="):
                        found[key] = "-" * tokens.accept("-") + tokens.name("a value")
        return found

    def _describe(self, name: str, attributes: dict[str, str], line: int) -> None:
        if _SELECTED & attributes.keys():
            raise mistake("it is 'selected', and bnet cannot allow for selection bias", line, name)
        if _LATENT & attributes.keys():
            self.nodes[name][text("latent")] = text("true")
        if attributes.get("label"):
            self.nodes[name][text("label")] = text(attributes["label"])

    def _link(self, arrow: str, first: str, second: str, line: int) -> None:
        if arrow == "<->":
            common = f"U({', '.join(sorted([first, second]))})"
            self.nodes.setdefault(text(common, line), Map({text("latent"): text("true")}))
            pairs = [(common, first), (common, second)]
        elif arrow in ("->", "<-"):
            pairs = [(first, second) if arrow == "->" else (second, first)]
        else:
            raise mistake(f"{quote(arrow)} is not an arrow of a dag: write ->, <- or <->", line)
        for parent, child in pairs:
            parents = self.nodes[child].setdefault(text("parents"), Seq())
            assert isinstance(parents, Seq)
            if (parent, child) not in self.links:
                self.links.add((parent, child))
                parents.append(text(parent, line))


def write(model: Model) -> str:
    """Return the graph of the variables, in which a decision's parents are what it knows.

    A learned arrow whose direction is not known is written with none, which makes it a `pdag`.
    """
    if reserved := {"graph", "node"}.intersection(model.variables):
        raise mistake("dagitty keeps this word for itself: rename it", node=min(reserved))

    def spelled(name: str) -> str:
        return name if _PLAIN_NAME.fullmatch(name) else string(name)

    nodes, links = [], []
    known = information_sets(model.decisions)
    for variable in model.reported:
        name, node = model.variables[variable], model.node_of[variable]
        marks = ["latent"] * node.latent + [f"label={string(node.label)}"] * bool(node.label)
        nodes.append(f"{spelled(name)} [{','.join(marks)}]" if marks else spelled(name))
        parents = known.get(name) or [model.variables[p] for p in model.parents[variable]]
        unsure = {model.variables[other] for other in model.open_arrows.get(variable, ())}
        links += [f"{spelled(p)} {'--' if p in unsure else '->'} {spelled(name)}" for p in parents]
    return "\n".join(["pdag {" if model.open_arrows else "dag {", *nodes, *links, "}", ""])
