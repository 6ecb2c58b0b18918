"""Netica's DNET files."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bnet.errors import BnetWarning, mistake
from bnet.formats.foreign.shared.influence import DecisionDraft, UtilityDraft
from bnet.formats.foreign.shared.reading import (
    finish,
    numbered_states,
    state_names,
    unsupported,
    with_edges,
)
from bnet.formats.foreign.shared.table_draft import TableDraft
from bnet.formats.foreign.shared.tokens import C_COMMENTS, Fields, Syntax, Tokens, parse_numbers
from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.model.tables import Table
from bnet.support import numerals
from bnet.support.arrays import Array
from bnet.support.text import listing, quote, unknown

_SYNTAX = Syntax(C_COMMENTS, "{}(),;=")
_KINDS = {"nature": Draft, "decision": DecisionDraft, "utility": UtilityDraft}
_CONSTANTS = ("constant", "assume")  # the kind of a title or a setting, in new files and in old
_UNSET = "@imposs"  # beside numbers it means 0, and filling a row it means that the row is unset
_WORD = re.compile(r"(?<![^\s(,])[#@A-Za-z][^\s(),]*")
_FIRST_ROW = re.compile(r"\(\s*\(([^()]*)\)")  # where the rows have brackets of their own


def read(source: str) -> Model:
    tokens = Tokens(source, _SYNTAX)
    if tokens.next.text != "bnet":
        raise tokens.unexpected("'bnet' (a binary .neta file must be saved again as .dne)")
    tokens.take()
    name = tokens.name()
    tokens.expect("{")
    header, classes, drafts, problems = Fields(), dict[str, Fields](), [], Problems()
    uniform: list[str] = []  # the nodes with rows that the file leaves unset
    constants: dict[Draft, str] = {}  # the kind of each
    while not tokens.accept("}"):
        tokens.node = None
        line, keyword = tokens.line(), tokens.keyword()
        is_class = keyword == "define" and tokens.keyword() == "node"
        is_node = keyword in ("node", "param") and tokens.next.kind == "name"
        if not (is_node or is_class):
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
        elif fields.text("kind").lower() in _CONSTANTS:
            constants[Draft(node, line, broken=True)] = fields.text("kind").lower()
        else:
            drafts.append(_KINDS.get(fields.text("kind").lower(), Draft)(node, line, broken=True))
            with problems.catch(line, node):
                _fill(drafts[-1], fields, uniform)
    tokens.node = None
    tokens.accept(";")
    if tokens.next.kind:
        raise tokens.unexpected("the end of the file, after one network")
    parents = {name for draft in drafts for name in draft.parents}
    for constant, kind in constants.items():
        if constant.name in parents:  # any other has no part in the answers, and is skipped
            drafts.append(constant)
            cause = f"it is of the kind '{kind}', and has children, which bnet cannot represent"
            problems.add(f"{cause}: make it a nature node in Netica", constant.line, constant.name)
    model = finish(drafts, (), header.text("title") or name, header.text("comment"), problems)
    if uniform:
        message = f"the file has no table, or rows with no numbers, for {listing(uniform, 100)}"
        warnings.warn(f"{message}: those are uniform, as in Netica", BnetWarning, stacklevel=5)
    return model


def _is_continuous(fields: Fields) -> bool:
    return fields.text("discrete").upper() == "FALSE"


def _states(fields: Fields) -> list[str]:
    """Return the names of a node's states, from their titles or levels if they have none.

    A continuous node's levels are the edges of its bins, and a discrete node's are its values.
    """
    levels, titles, count = map(fields.words, ("levels", "statetitles", "numstates"))
    numbered = numbered_states(count[0]) if count else []
    if _is_continuous(fields):
        spare = [[f"{low} to {high}" for low, high in pairwise(levels)], titles]
    else:
        spare = [titles, levels]
    return state_names(fields.words("states"), *spare, numbered)


def _fill(draft: Draft, fields: Fields, uniform: list[str]) -> None:
    """Fill in a draft from its node's statements. It stays `broken` if this raises."""
    kind = fields.text("kind").lower() or "nature"
    draft.states, draft.parents = _states(fields), fields.words("parents")
    if kind == "disconnected" or not all(draft.parents):
        raise mistake(
            "a link is disconnected here, so the file is a fragment of a network: "
            "connect it in Netica, and save the whole"
        )
    if kind not in _KINDS:
        raise unsupported(f"a node of the kind '{kind}'", draft.line, draft.name)
    if any(delay not in ("0", "0.0") for delay in fields.words("delays")):
        raise unsupported("a temporal node", fields["delays"].line, draft.name)
    if _is_continuous(fields) and not draft.states and kind != "utility":
        raise unsupported("a continuous node with no levels", draft.line, draft.name)
    has_table = "probs" in fields or "functable" in fields
    if "equation" in fields and kind != "decision" and not has_table:
        raise unsupported("a node with an equation and no table", draft.line, draft.name)
    draft.label, draft.description = fields.text("title"), fields.text("comment")
    if kind == "utility":
        draft.table = _payoffs(draft, fields)
    elif kind == "nature":
        titles = fields.words("statetitles") + [""] * len(draft.states)
        draft.state_labels = titles[: len(draft.states)]
        if _is_continuous(fields):
            with_edges(draft, fields.words("levels"))
        else:
            draft.state_numbers = _state_numbers(draft, fields.words("levels"))
        draft.table = _TableReader(draft, fields, uniform)
    draft.broken = False


def _state_numbers(draft: Draft, levels: Sequence[str]) -> tuple[float, ...]:
    """Return a discrete node's levels, or else its indices, unless its names are other numbers."""
    numbers = [numerals.plain(word) for word in levels or map(str, range(len(draft.states)))]
    if len(numbers) != len(draft.states) or None in numbers:
        return ()
    for names in (draft.states, draft.state_labels):
        if any(numerals.plain(a) not in (None, b) for a, b in zip(names, numbers, strict=True)):
            return ()
    return tuple(float(number or 0) for number in numbers)


def _payoffs(draft: Draft, fields: Fields) -> TableDraft:
    if "functable" not in fields:
        raise mistake("the utility node has no table of payoffs ('functable')")
    line, words = fields["functable"]
    if any(word[:1] in ("", "@", "*") for word in words):
        raise mistake("some of its payoffs are not set", line)
    # A discrete node's payoff may be given as a state, by name or index, and is then its level.
    levels = [] if _is_continuous(fields) else fields.words("levels")
    states = fields.words("states")
    by_state = dict(zip(states, levels, strict=False))
    by_state |= {f"#{index}": level for index, level in enumerate(levels)}
    for word in words:
        if (word[0] == "#" or word in states) and not by_state.get(word):
            raise mistake(f"the payoff {quote(word)} is a state with no value in 'levels'", line)
    return TableDraft(draft, line, parse_numbers(" ".join(by_state.get(w, w) for w in words), line))


@dataclass
class _TableReader:
    """Makes a chance node's table, once its parents' states are known."""

    node: Draft
    fields: Fields
    uniform: list[str]  # to which the node's name is added if any of its rows is unset

    def __call__(self, parents: Sequence[Draft], finished: Mapping[str, Node]) -> Table:
        count, width = math.prod(len(p.states) for p in parents), len(self.node.states)
        key = next((key for key in ("probs", "functable") if key in self.fields), None)
        line = self.fields[key].line if key else self.node.line
        if key == "probs":
            flat = self._probs(count, width)
        elif key:
            words = self.fields.words(key)
            rows = {word: self._certain(word) for word in dict.fromkeys(words)}
            flat = np.ravel([rows[word] for word in words])
        else:
            flat = np.full(count * width, np.nan)
        if len(flat) == count * width:
            unset = np.isnan(flat).reshape(count, width).all(axis=1).repeat(width)
            if unset.all() and "equation" in self.fields:  # the table is only a placeholder
                raise unsupported("a node with an equation and no table", line, self.node.name)
            if unset.any() and width > 1:
                self.uniform.append(self.node.name)
            flat = np.where(unset, 1 / width, np.where(np.isnan(flat), 0, flat))
        return TableDraft(self.node, line, flat)(parents, finished)

    def _probs(self, count: int, width: int) -> Array:
        """Return the numbers, with NaN for those unset. A state stands for a row certain of it."""

        def replacement(word: re.Match[str]) -> str:
            if word[0][0] == "#" or word[0] in self.node.positions:
                return " ".join(map(str, self._certain(word[0])))
            if word[0] != _UNSET:
                line = self.fields["probs"].line + word.string.count("\n", 0, word.start())
                raise mistake(f"{quote(word[0])} is not a number", line)
            return "nan"

        text = _WORD.sub(replacement, self.fields.text("probs"))
        flat, first = parse_numbers(text, self.fields["probs"].line), _FIRST_ROW.search(text)
        whole_rows = first and len(parse_numbers(first[1])) != width - 1
        if len(flat) != count * (width - 1) or whole_rows:
            return flat
        rows = flat.reshape(count, width - 1)  # old files leave out the last column
        # Rounding drops the noise of the subtraction, so that 1 - 0.9 is 0.1.
        last = (1 - np.nansum(rows, axis=1)).round(15).clip(0)
        return np.column_stack([rows, np.where(np.isnan(rows).all(axis=1), np.nan, last)]).ravel()

    def _certain(self, word: str) -> Array:
        """Return the row that is certain of a state, given by name, by #number or by value."""
        node, found = self.node, list[int]()
        if word == _UNSET:
            return np.full(len(node.states), np.nan)
        if word in node.positions:
            found = [node.positions[word]]
        elif word.startswith("#") and word[1:].isdecimal():
            found = [int(word[1:])]
        elif node.bins:
            found = node.bins.candidates(word)
        elif not _is_continuous(self.fields) and (value := numerals.plain(word)) is not None:
            levels = map(numerals.plain, self.fields.words("levels"))
            found = [index for index, level in enumerate(levels) if level == value]
        if not found or found[0] >= len(node.states):
            line = self.fields["probs" if "probs" in self.fields else "functable"].line
            raise mistake(unknown("state", word, node.states, " in its table"), line)
        return np.asarray(np.arange(len(node.states)) == found[0], float)
