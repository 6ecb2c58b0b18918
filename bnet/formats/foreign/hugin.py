"""Hugin's NET language, as Hugin, SamIam, UnBBayes, bnlearn and pyAgrum write it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bnet.errors import mistake
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.formats.foreign.shared.escaping import protect, restore
from bnet.formats.foreign.shared.flat_model import NODE_SIZE, FlatModel, Variable, flatten
from bnet.formats.foreign.shared.influence import DecisionDraft, UtilityDraft
from bnet.formats.foreign.shared.naming import IDENTIFIER, TEXT, NameRule
from bnet.formats.foreign.shared.reading import (
    ContinuousDraft,
    finish,
    state_names,
    unsupported,
    with_edges,
)
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.formats.foreign.shared.tokens import Fields, Syntax, Tokens, parse_numbers, string
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.support.files import joined
from bnet.support.text import listing, quote, unknown

_SYNTAX = Syntax(r"%[^\n]*", "{}(),;|=")
# pgmpy looks for these everywhere, even in strings.
_MISLEADS_PGMPY = re.compile(r"node |potential|[{};=]|/\*")
_SYNTAX_IN_TEXT = r'"|(?<=\*)/'  # pyAgrum has no \", and */ would end what is hidden from pgmpy
# Other readers keep the backslash of an escape, and so would rename the state.
_STATE = NameRule(
    re.compile(rf'(?!.*["\\]){TEXT.pattern.pattern}'), f'{TEXT.meaning}, and no " or \\'
)
# SamIam takes these for keywords wherever they stand.
_RESERVED = "class|decision|utility|node|net|potential|discrete|continuous|NaN"
_NAME = NameRule(
    re.compile(rf"(?!({_RESERVED})\Z){IDENTIFIER.pattern.pattern}"),
    f"{IDENTIFIER.meaning}, and none of the words {listing(_RESERVED.split('|'))}",
)
_KINDS = {"node": Draft, "decision": DecisionDraft, "utility": UtilityDraft}
_REFUSED = ("function", "instance", "temporal")
_NORMAL = re.compile(r"\bnormal\s*\(([^(),]*),([^(),]*)\)", re.IGNORECASE)  # a mean and a variance


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    drafts: list[Draft] = []
    potentials: list[tuple[Draft, Fields]] = []
    header, name, in_class = Fields(), "", False
    while tokens.next.kind or in_class:
        tokens.node = None
        if in_class and tokens.accept("}"):
            in_class = False
            continue
        line, keyword = tokens.line(), tokens.keyword()
        if keyword == "discrete":
            keyword = tokens.keyword()
        if in_class and tokens.next.kind == "=":
            header[keyword] = tokens.value(line)
        elif keyword == "net":
            header = tokens.fields()
        elif keyword == "class":
            if name:
                what = "a second class of an object-oriented network"
                raise unsupported(what, line, tokens.name())
            name, in_class = tokens.name(), True
            tokens.expect("{")
        elif keyword in _KINDS:
            tokens.node = tokens.name()
            drafts.append(_node(_KINDS[keyword](tokens.node, line), tokens.fields()))
        elif keyword == "continuous" and tokens.next.text.lower() == "node":
            tokens.take()
            tokens.node = tokens.name()
            drafts.append(_with_notes(ContinuousDraft(tokens.node, line), tokens.fields()))
        elif keyword == "potential":
            potentials.append(_potential(tokens, line))
        elif keyword in _REFUSED:
            word = tokens.name()  # its name, or else another keyword, as in "function node X"
            node = tokens.name() if word in _KINDS else word
            raise unsupported(f"a node of the kind '{keyword}'", line, node)
        else:
            raise mistake(unknown("keyword", keyword, ("net", *_KINDS, "potential")), line)
    by_name, tables = {draft.name: draft for draft in drafts}, []
    for head, fields in potentials:
        if isinstance(draft := by_name.get(head.name), ContinuousDraft) and not draft.table:
            _with_normals(draft, head, fields)
        elif isinstance(draft, DecisionDraft | ContinuousDraft):  # a second one is refused later
            tables.append(TableDraft(head, head.line))
        else:
            tables.append(_table(head, fields))
    name = restore(header.text("name") or name)
    return finish(drafts, tables, name, restore(header.text("hr_desc")))


def _node(draft: Draft, fields: Fields) -> Draft:
    subtype, values = fields.text("subtype"), fields.words("state_values")
    # Hugin leaves a label empty where the value says it all.
    if subtype == "interval":
        spare = [f"{low} - {high}" for low, high in pairwise(values)]
    else:
        spare = ["false", "true"] if subtype == "boolean" else values
    draft.states = state_names(fields.words("states"), spare)
    if subtype == "interval":
        with_edges(draft, values)
    return _with_notes(draft, fields)


def _with_notes(draft: Draft, fields: Fields) -> Draft:
    draft.label = restore(fields.text("label"))
    draft.description = restore(fields.text("hr_desc"))
    return draft


def _potential(tokens: Tokens, line: int) -> tuple[Draft, Fields]:
    tokens.expect("(")
    tokens.node = tokens.name()
    if not tokens.accept("|") and tokens.next.kind != ")":
        raise tokens.unexpected("'|' or ')', as a potential is read for one node")
    return Draft(tokens.node, line, parents=tokens.names(")")), tokens.fields(numeric="data")


def _table(header: Draft, fields: Fields) -> TableDraft:
    if any(fields.words("model_data")):
        if "data" not in fields:
            raise unsupported("a node whose table is an expression", header.line, header.name)
        raise mistake(
            "its table is an expression, which bnet cannot evaluate, and the 'data' beside it may "
            "be a placeholder or out of date: generate the table in Hugin and save it, and then "
            "delete this 'model_data'",
            fields["model_data"].line,
            header.name,
        )
    if "data" not in fields:
        raise mistake("the potential has no data", header.line, header.name)
    line = fields["data"].line
    numbers = parse_numbers(fields.text("data"), line, header.name)
    return TableDraft(header, line, numbers, weights=True)


def _with_normals(draft: ContinuousDraft, header: Draft, fields: Fields) -> None:
    """Give a continuous node its potential: a normal for each case of its discrete parents."""
    from bnet.formats.foreign.shared.gaussian import Regressions, regression

    def rows(_: Sequence[Draft], numeric: Sequence[ContinuousDraft]) -> list[list[float]]:
        found = []
        for mean, variance in _NORMAL.findall(data):
            try:
                intercept, _sd, *slopes = regression(Expression(mean.strip()).term, numeric)
            except ExpressionError as error:
                raise mistake(f"the mean {error}", header.line) from None
            if len(numbers := parse_numbers(variance, header.line)) != 1 or numbers[0] < 0:
                raise mistake(f"{quote(variance.strip())} is not a variance", header.line)
            found.append([intercept, math.sqrt(numbers[0]), *slopes])
        return found

    data = fields.text("data")
    if not re.fullmatch(r"[\s(),]*", _NORMAL.sub("", data)) or not data:
        cause = "a continuous node needs data such as normal (1 + 2 * X, 0.5)"
        raise mistake(cause, header.line, draft.name)
    draft.parents, draft.parents_line = header.parents, header.line
    draft.table = Regressions(draft, rows)


def write(model: Model, rename: bool) -> str:
    return joined(_lines(flatten(model, "NET", _NAME, _STATE, rename)))


def _notes(**texts: str) -> Iterator[str]:
    """Yield a line for each label or description, hiding from pgmpy any that would mislead it.

    pgmpy skips all between /* and */. To other readers, each of those marks is only a % comment.
    """
    for key, text in texts.items():
        line = f"    {key} = {string(protect(text, _SYNTAX_IN_TEXT))};"
        if _MISLEADS_PGMPY.search(text):
            yield f"    % /*\n{line}\n    % */"
        elif text:
            yield line


def _lines(flat: FlatModel) -> Iterator[str]:
    width, height = NODE_SIZE
    yield f"net\n{{\n    node_size = ({width} {height});"
    yield from _notes(name=flat.name, HR_Desc=flat.description)
    yield "}"
    positions = flat.positions()
    bottom = max(y for _, y in positions.values())  # Hugin's y runs up
    for variable in flat.variables:
        x, y = positions[variable.name]
        keyword = "node" if variable.role == "chance" else variable.role
        yield f"\n{'continuous ' if variable.regressions else ''}{keyword} {variable.name}\n{{"
        if variable.role != "utility" and not variable.regressions:
            yield f"    states = ({' '.join(map(string, variable.states))});"
        yield from _notes(label=variable.label, HR_Desc=variable.node.description)
        yield f"    position = ({x} {bottom - y});\n}}"
    for variable in flat.variables:
        discrete, numeric = flat.by_kind(variable)
        parents = discrete + numeric
        given = f" | {' '.join(parent.name for parent in parents)}" if parents else ""
        yield f"\npotential ({variable.name}{given})\n{{"
        if variable.role != "decision":
            yield f"    data = {_data(flat, variable)};"
        yield "}"


def _data(flat: FlatModel, variable: Variable) -> str:
    """Return a table, with brackets for each parent, and for a chance node's own states."""
    parents, numeric = flat.by_kind(variable)
    if variable.regressions:
        rows = [_normal(row, [parent.name for parent in numeric]) for row in variable.regressions]
    else:
        brackets = "({})" if variable.role == "chance" or not parents else "{}"
        rows = [brackets.format(" ".join(row)) for _, row in flat.rows(variable)]
    for parent in reversed(parents):
        size = len(parent.states)
        gap = "\n            " if rows[0].endswith(")") else " "
        rows = [f"({gap.join(rows[i : i + size])})" for i in range(0, len(rows), size)]
    return rows[0]


def _normal(regression: Sequence[float], parents: Sequence[str]) -> str:
    from bnet.model.spelling import spell_line

    intercept, sd, *slopes = regression
    short = float(f"{sd * sd:.15g}")  # such as 0.04, where the square is 0.04000000000000001
    variance = short if math.sqrt(short) == sd else sd * sd
    return f"normal ({spell_line(intercept, slopes, parents)}, {variance!r})"
