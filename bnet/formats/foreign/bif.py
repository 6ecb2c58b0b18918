"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from bnet.errors import mistake
from bnet.formats.foreign.shared.escaping import protect, restore
from bnet.formats.foreign.shared.flat_model import FlatModel, chance_only, flatten
from bnet.formats.foreign.shared.naming import NameRule, identifier
from bnet.formats.foreign.shared.reading import finish
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.formats.foreign.shared.tokens import (
    C_COMMENTS,
    STRING,
    Syntax,
    Tokens,
    to_floats,
    unquote,
)
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.files import joined
from bnet.support.text import printable, quote, unknown

_SYNTAX = Syntax(C_COMMENTS, "{}(),;|")
# Free text up to a semicolon. Some writers leave that out before the closing brace.
_PROPERTY = re.compile(rf'(?:\n\s*+(?!\}})|[^;"\n]++|{STRING}|")*+;?')
_NOTE = re.compile(r"(?is)property\s+(label|description)\s*=(.*);")
_TYPE = re.compile(r"discrete\[([0-9]{1,9})\]=?")


# Nearly every block has no comment, quote or property. Such a block is matched whole, which is
# several times as fast as going token by token. Any doubt about it is left to the tokens.
_WORD = r'[^\s"{}(),;|/]++'
_WORDS = r'[^"{}();|/]*+'
_PLAIN = re.compile(
    rf"\s*+(?:(?P<variable>variable)\s+({_WORD})\s*\{{"
    rf"\s*type\s+discrete\s*\[\s*([0-9]{{1,9}})\s*\]\s*\{{({_WORDS})\}}\s*;\s*\}}"
    rf"|(?P<probability>probability)\s*\(\s*({_WORD})\s*\|?({_WORDS})\)\s*\{{)"
)


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    drafts: list[Draft] = []
    tables: list[TableDraft] = []
    notes: dict[str, str] = {}
    name, in_network = "", False
    while True:
        tokens.node = None
        _plain_blocks(tokens, drafts, tables)
        if not (tokens.next.kind or in_network):
            break
        if in_network and tokens.accept("}"):
            in_network = False
            continue
        start = tokens.next.start
        keyword = tokens.keyword() if not _property(tokens, notes) else None
        if keyword == "network":  # its brace may close at once, or at the end of the file
            name, in_network = " ".join(tokens.names("{")), True
        elif keyword == "variable":
            drafts.append(_variable(tokens))
        elif keyword == "probability":
            tables.append(_probability(tokens))
        elif keyword is not None:
            choices = ("network", "variable", "probability")
            raise tokens.error(unknown("keyword", keyword, choices), start)

    return finish(drafts, tables, notes.get("label", name), notes.get("description", ""))


def _plain_blocks(tokens: Tokens, drafts: list[Draft], tables: list[TableDraft]) -> None:
    """Read blocks whole for as long as they are plain, and move the tokens past them."""
    source, position = tokens.source, tokens.next.start
    while found := _PLAIN.match(source, position):
        is_variable, name, count, listed, _, child, parents = found.groups()
        line = tokens.line(found.start("variable" if is_variable else "probability"))
        if is_variable:
            states = listed.replace(",", " ").split()
            if len(states) != int(count):
                break
            drafts.append(Draft(name, line, states))
            position = found.end()
            continue
        end = source.find("}", found.end())
        header = Draft(child, parents=parents.replace(",", " ").split())
        rows = TableDraft(header, line, child_slowest=True)
        if end < 0 or not _plain_rows(source[found.end() : end], rows, tokens.line(found.end())):
            break
        tables.append(rows)
        position = end + 1
    tokens.jump(position)


def _plain_rows(body: str, rows: TableDraft, line: int) -> bool:
    """Fill in a body that is one `table`, or labelled rows of one length, and nothing else.

    Returns whether it was. If not, the block is left for the tokens.
    """
    if '"' in body or "/" in body or "{" in body or "|" in body:
        return False
    spaced = body.replace(",", " ").replace("(", " ( ").replace(")", " ) ").replace(";", " ; ")
    words = spaced.split()
    try:
        # Every row has `period` words, so each of its parts is a slice with that step.
        period = words.index(";") + 1
        if words[0] == "table" and period == len(words):
            rows.flat = to_floats(words[1:-1])
            return True
        close, count = words.index(")"), len(words) // period
        marks = (words[::period], words[close::period], words[period - 1 :: period])
        if close < 2 or marks != (["("] * count, [")"] * count, [";"] * count):
            return False
        columns = [words[column::period] for column in range(close + 1, period - 1)]
        rows.rows = to_floats(list(chain.from_iterable(columns))).reshape(-1, count).T
    except ValueError:
        return False
    rows.labels = list(zip(*[words[column::period] for column in range(1, close)], strict=True))
    # A row's line is needed only for an error, so it is counted only then.
    rows.line_of = lambda row: line + "(".join(body.split("(", row + 1)[:-1]).count("\n")
    return True


def _property(tokens: Tokens, notes: dict[str, str]) -> bool:
    """Return whether a property is next. If so take it, and note any label or description."""
    if tokens.next.text.lower() != "property":
        return False
    found = _PROPERTY.match(tokens.source, tokens.next.start)
    assert found  # it can be empty
    if note := _NOTE.fullmatch(found[0]):
        text = note[2].strip()
        notes[note[1].lower()] = restore(unquote(text)) if text.startswith('"') else text
    tokens.jump(found.end())
    return True


def _variable(tokens: Tokens) -> Draft:
    draft = Draft(line=tokens.line(), name=tokens.name())
    tokens.node = draft.name
    notes: dict[str, str] = {}
    tokens.expect("{")
    while not tokens.accept("}"):
        if _property(tokens, notes):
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
    draft.label, draft.description = notes.get("label", ""), notes.get("description", "")
    return draft


def _probability(tokens: Tokens) -> TableDraft:
    line = tokens.line()
    tokens.expect("(")
    tokens.node = tokens.name()
    tokens.accept("|")
    rows = TableDraft(Draft(tokens.node, parents=tokens.names(")")), line, child_slowest=True)
    tokens.expect("{")
    lines: list[int] = []
    numbers: list[Array] = []
    rows.rows, rows.line_of = numbers, lines.__getitem__
    while not tokens.accept("}"):
        keyword = tokens.next.text.lower()
        if tokens.accept("("):
            lines.append(tokens.line())
            rows.labels.append(tuple(tokens.names(")")))
            numbers.append(tokens.numbers())
        elif keyword == "table" and rows.flat is None:
            tokens.take()
            rows.flat = tokens.numbers()
        elif keyword == "default" and rows.default is None:
            tokens.take()
            rows.default = tokens.numbers()
        elif not _property(tokens, {}):
            raise tokens.unexpected("a row, one 'table', one 'default' or '}'")
    return rows


# Quoted names are valid BIF, and pgmpy and pyAgrum misread them, so they are not written.
_BARE = NameRule(
    re.compile(r"""(?!.*/[/*])[^\s"{}(),;|\x00-\x1f\x7f-\x9f]+"""),
    'no spaces, and none of " { } ( ) , ; | // /*',
)
# What those readers would take for syntax inside a property.
_SYNTAX_IN_TEXT = r'[{};"\\=\t\n\r]|/(?=[/*])'
# In the network's own properties, pgmpy also takes these two words for the start of a block.
_SYNTAX_IN_HEADER = rf"{_SYNTAX_IN_TEXT}|v(?=ariable)|p(?=robability)"


def write(model: Model, rename: bool) -> str:
    return joined(_lines(flatten(chance_only(model, "BIF"), "BIF", _BARE, _BARE, rename)))


def _lines(flat: FlatModel) -> Iterator[str]:
    def properties(syntax: str, **notes: str) -> Iterator[str]:
        for key, text in notes.items():
            if safe := printable(protect(text, syntax)):
                yield f'  property {key} = "{safe}" ;'

    name = identifier(flat.name or "unknown")
    yield f"network {name} {{"
    label = flat.name if flat.name != name else ""
    yield from properties(_SYNTAX_IN_HEADER, label=label, description=flat.description)
    yield "}"
    for variable in flat.variables:
        yield f"variable {variable.name} {{"
        yield f"  type discrete [ {len(variable.states)} ] {{ {', '.join(variable.states)} }};"
        yield from properties(
            _SYNTAX_IN_TEXT, label=variable.label, description=variable.node.description
        )
        yield "}"
    for variable in flat.variables:
        parents = ", ".join(parent.name for parent in flat.parents(variable))
        scope = f"{variable.name} | {parents}" if parents else variable.name
        yield f"probability ( {scope} ) {{"
        for states, row in flat.rows(variable):
            label = f"({', '.join(states)})" if parents else "table"
            yield f"  {label} {', '.join(row)};"
        yield "}"
