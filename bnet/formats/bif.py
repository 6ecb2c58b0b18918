"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

from __future__ import annotations

import re

from bnet.errors import mistake
from bnet.formats.rows import Rows
from bnet.formats.tokens import C_COMMENTS, STRING, Syntax, Tokens
from bnet.model.assemble import Draft, assemble
from bnet.model.nodes import Model
from bnet.model.problems import Problems
from bnet.text import quote, unknown

_SYNTAX = Syntax(C_COMMENTS, "{}(),;|")
# Free text up to a semicolon. Some writers leave that out before the closing brace.
_PROPERTY = re.compile(rf'(?:\n\s*+(?!\}})|[^;"\n]++|{STRING}|")*+;?')
_TYPE = re.compile(r"discrete\[([0-9]{1,9})\]=?")


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    drafts: list[Draft] = []
    tables: list[Rows] = []
    name, inside = "", False
    while tokens.next.kind or inside:
        tokens.node = None
        if inside and tokens.accept("}"):
            inside = False
            continue
        start = tokens.next.start
        keyword = tokens.keyword() if not _skip_property(tokens) else None
        if keyword == "network":  # its brace may close at once, or at the end of the file
            name, inside = " ".join(tokens.names("{")), True
        elif keyword == "variable":
            drafts.append(_variable(tokens))
        elif keyword == "probability":
            tables.append(_probability(tokens))
        elif keyword is not None:
            raise tokens.error(
                unknown("keyword", keyword, ("network", "variable", "probability")), start
            )

    problems = Problems()
    by_name = {draft.name: draft for draft in drafts}
    for rows in tables:
        header = rows.node
        draft = by_name.get(header.name)
        if draft is None:
            problems.add(f"a table for an {unknown('variable', header.name, by_name)}", rows.line)
        elif draft.table is not None:
            problems.add("the node has two tables", rows.line, draft.name)
        else:
            draft.parents, draft.parents_line, draft.table = header.parents, rows.line, rows
            rows.node = draft
    nodes = assemble(drafts, problems)
    problems.raise_any()
    return Model(nodes, name="" if name == "unknown" else name)


def _skip_property(tokens: Tokens) -> bool:
    if tokens.next.text.lower() != "property":
        return False
    found = _PROPERTY.match(tokens.source, tokens.next.start)
    assert found  # it can be empty
    tokens.jump(found.end())
    return True


def _variable(tokens: Tokens) -> Draft:
    draft = Draft(line=tokens.line(), name=tokens.name())
    tokens.node = draft.name
    tokens.expect("{")
    while not tokens.accept("}"):
        if _skip_property(tokens):
            continue
        if tokens.next.text.lower() != "type" or draft.states:
            raise tokens.unexpected("one 'type', a 'property' or '}'")
        tokens.take()
        line, kind = tokens.line(), "".join(tokens.names("{")).lower()
        declared = _TYPE.fullmatch(kind)
        if not declared:
            raise mistake(f"the type {quote(kind)} is not 'discrete [ n ]'", line, draft.name)
        draft.states = tokens.names("}")
        tokens.accept(";")
        if len(draft.states) != int(declared[1]):
            cause = f"{declared[1]} states are declared, and {len(draft.states)} listed"
            raise mistake(cause, line, draft.name)
    return draft


def _probability(tokens: Tokens) -> Rows:
    line = tokens.line()
    tokens.expect("(")
    tokens.node = tokens.name()
    tokens.accept("|")
    rows = Rows(Draft(tokens.node, parents=tokens.names(")")), line, child_slowest=True)
    tokens.expect("{")
    while not tokens.accept("}"):
        keyword = tokens.next.text.lower()
        if tokens.accept("("):
            rows.lines.append(tokens.line())
            rows.labels.append(tokens.names(")"))
            rows.rows.append(tokens.numbers())
        elif keyword == "table" and rows.flat is None:
            tokens.take()
            rows.flat = tokens.numbers()
        elif keyword == "default" and rows.default is None:
            tokens.take()
            rows.default = tokens.numbers()
        elif not _skip_property(tokens):
            raise tokens.unexpected("a row, one 'table', one 'default' or '}'")
    return rows
