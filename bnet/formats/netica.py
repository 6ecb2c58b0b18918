"""Netica's DNET files."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from bnet.errors import mistake
from bnet.formats.reading import finish, unsupported
from bnet.formats.rows import Rows
from bnet.formats.tokens import C_COMMENTS, Fields, Syntax, Tokens, parse_numbers
from bnet.model.assemble import Draft
from bnet.model.nodes import Model
from bnet.model.problems import Problems
from bnet.text import unknown

_SYNTAX = Syntax(C_COMMENTS, "{}(),;=", zero="@imposs")


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    if tokens.next.text != "bnet":
        raise tokens.unexpected("'bnet' (a binary .neta file must be saved again as .dne)")
    tokens.take()
    name = tokens.name()
    tokens.expect("{")
    header, classes, drafts, problems = Fields(), dict[str, Fields](), [], Problems()
    while not tokens.accept("}"):
        tokens.node = None
        line, keyword = tokens.line(), tokens.keyword()
        is_class = keyword == "define" and tokens.keyword() == "node"
        if keyword != "node" and not is_class:
            header[keyword] = tokens.value(line)
            continue
        node = tokens.node = tokens.name()
        fields = Fields()
        for parent in reversed(tokens.names(")") if tokens.accept("(") else []):
            if parent not in classes:
                raise mistake(unknown("node class", parent, classes), line, node)
            fields.update(classes[parent])
        fields.update(tokens.fields(numeric="probs"))
        tokens.accept(";")
        if is_class:
            classes[node] = fields
        elif fields.text("kind").upper() != "CONSTANT" or _states(fields):  # else it is a title
            drafts.append(Draft(node, line, broken=True))
            with problems.catch(line, node):
                _fill(drafts[-1], fields)
    tokens.node = None
    tokens.accept(";")
    if tokens.next.kind:
        raise tokens.unexpected("the end of the file, after one network")
    return finish(drafts, (), header.text("title") or name, header.text("comment"), problems)


def _is_continuous(fields: Fields) -> bool:
    return fields.text("discrete").upper() == "FALSE"


def _states(fields: Fields) -> list[str]:
    """A continuous node's levels are the edges of its bins, and a discrete node's its values."""
    levels, count = fields.words("levels"), fields.text("numstates")
    if _is_continuous(fields):
        levels = [f"{low} to {high}" for low, high in pairwise(levels)]
    numbered = map(str, range(int(count) if count.isdecimal() and len(count) < 6 else 0))
    return fields.words("states") or levels or fields.words("statetitles") or list(numbered)


def _fill(draft: Draft, fields: Fields) -> None:
    kind = fields.text("kind").lower() or "nature"
    draft.states = [state.strip() for state in _states(fields)]
    if kind != "nature":
        raise unsupported(f"a node of the kind '{kind}'", draft.line, draft.name)
    if any(delay not in ("0", "0.0") for delay in fields.words("delays")):
        raise unsupported("a temporal node", fields["delays"].line, draft.name)
    if _is_continuous(fields) and not draft.states:
        raise unsupported("a continuous node with no levels", draft.line, draft.name)
    draft.parents, draft.label = fields.words("parents"), fields.text("title")
    draft.description, draft.state_labels = fields.text("comment"), fields.words("statetitles")
    if "probs" in fields:
        draft.table = Rows(draft, fields["probs"].line, fields["probs"].numbers)
    elif "functable" in fields:
        levels = parse_numbers(" ".join(fields.words("levels"))).tolist()
        line, words = fields["functable"].line, fields.words("functable")
        states = {
            word: _outcome(word, draft, levels, _is_continuous(fields)) for word in set(words)
        }
        draft.table = Rows(draft, line, outcomes=[states[word] for word in words])
    elif "equation" in fields:
        raise unsupported("a node with an equation and no table", draft.line, draft.name)
    draft.broken = False


def _outcome(word: str, node: Draft, levels: Sequence[float], continuous: bool) -> str:
    """The state that a name, a #number or a value stands for. Any other word is left to refuse."""
    index = -1
    try:
        if word.startswith("#"):
            index = int(word[1:])
        elif word not in node.positions and continuous:
            rising = [
                level if levels[0] < levels[-1] else -level for level in (*levels, float(word))
            ]
            value = rising.pop()
            index = bisect(rising, value) - 1 - (value == rising[-1])
        elif word not in node.positions:
            index = levels.index(float(word))
    except (ValueError, IndexError):
        pass
    return node.states[index] if 0 <= index < len(node.states) else word
