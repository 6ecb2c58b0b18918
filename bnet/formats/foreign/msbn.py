"""Microsoft's DSC files, as MSBN and bnlearn write them."""

from __future__ import annotations

from bnet.errors import mistake
from bnet.formats.foreign.shared.reading import finish, numbered_states, unsupported
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.formats.foreign.shared.tokens import C_COMMENTS, Fields, Syntax, Tokens
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import unknown

_SYNTAX = Syntax(C_COMMENTS, "{}()[],;|:=")
_BLOCKS = ("network", "properties", "node", "probability")


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    drafts, tables, name = [], [], ""
    while tokens.next.kind:
        tokens.node = None
        line, keyword = tokens.line(), tokens.keyword()
        # A word may come first, as in "belief network" or "diagnostic network".
        if tokens.next.text.lower() == "network" and keyword not in _BLOCKS:
            keyword = tokens.keyword()
        if keyword in ("network", "properties"):
            if tokens.next.kind == "name" and (tokens.quoted or tokens.next.text not in _BLOCKS):
                name = tokens.name()
            if tokens.accept("{"):
                tokens.until("}")
        elif keyword == "node":
            tokens.node = tokens.name()
            drafts.append(_node(tokens.node, line, tokens.fields()))
        elif keyword == "probability":
            tables.append(_probability(tokens, line))
        else:
            raise mistake(unknown("keyword", keyword, _BLOCKS), line)
    return finish(drafts, tables, name)


def _node(name: str, line: int, fields: Fields) -> Draft:
    words = iter(fields.words("type"))
    kind, count, states = next(words, ""), next(words, ""), list(words)
    if kind.lower() != "discrete":
        raise unsupported(f"a node of the type '{kind}'", line, name)
    states = states or numbered_states(count)
    if count != str(len(states)):
        cause = f"{count} states are declared, and {len(states)} listed"
        raise mistake(cause, fields["type"].line, name)
    return Draft(name, line, [state.strip() for state in states], label=fields.text("name"))


def _probability(tokens: Tokens, line: int) -> TableDraft:
    tokens.expect("(")
    tokens.node = tokens.name()
    tokens.accept("|")
    lines: list[int] = []
    numbers: list[Array] = []
    header = Draft(tokens.node, parents=tokens.names(")"))
    rows = TableDraft(header, line, rows=numbers, line_of=lines.__getitem__, by_index=True)
    tokens.expect("{")
    while not tokens.accept("}"):
        start, keyword = tokens.line(), tokens.next.text.lower()
        if keyword == "function":
            raise unsupported("a node whose table is a function of its causes", start, header.name)
        if keyword == "default" and rows.default is None:
            tokens.take()
            tokens.accept(":")
            rows.default = tokens.numbers()
            continue
        lines.append(start)
        rows.labels.append(tuple(tokens.names(")")) if tokens.accept("(") else ())
        tokens.accept(":")
        numbers.append(tokens.numbers())
    return rows
