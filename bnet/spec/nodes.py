"""One entry of the `nodes` section, as a draft."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bnet.errors import ModelError, mistake
from bnet.model.assemble import Draft, Maker
from bnet.model.kinds.base import Kind
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Table, make_table
from bnet.spec.context import Context
from bnet.spec.document import Map, Seq, Text, Value, as_map, as_names, as_text, fields, text
from bnet.spec.noisy import NoisyReader
from bnet.spec.overall import solve_row, solved_in_format_1
from bnet.spec.params import Notes, Params
from bnet.spec.ranges import Range, read_range, read_truth
from bnet.spec.ranked import RankedReader
from bnet.spec.tables import Grid, Leaf, Row, first_rows, read_row, read_rows, unnest
from bnet.support.text import listing, nearest, quote, unknown

if TYPE_CHECKING:
    from bnet.spec.laws import LawReader

_LAWS = ("formula", "value", "distribution", "density")
KINDS = ("table", "noisy_max", "ranked", *_LAWS)
PRIOR = "\0prior"  # among the params that a node uses: it depends on its ancestors' numbers too
KEYS = (
    "label",
    "description",
    "states",
    "range",
    "whole",
    "state_labels",
    "parents",
    "repeat",
    "previous",
    "first",
    "overall",
    "counts",
    *KINDS,
)


class NodeReader:
    def __init__(self, names: Map, params: Params, problems: Problems) -> None:
        self.params, self.problems, self.context = params, problems, Context(params, names)
        self.notes: dict[str, Notes] = {}  # of each node

    def reuse(self, node: Node, uses: Collection[str]) -> Draft:
        """The draft that a node would give again, as its children need it."""
        self.notes[node.name], law = Notes(set(uses)), bool(node.kind.law)
        self.context.mentioned.update(node.parents if law else ())
        return Draft(
            node.name,
            node.line,
            node.states,
            node.parents,
            previous=node.kind.previous,
            repeat=node.repeat,
            bins=node.bins,
            compact=law,
        )

    def draft(self, name: Text, definition: Value) -> Draft:
        draft = Draft(name, name.line, broken=True)
        self.params.notes = self.notes[str(name)] = Notes(doubts=draft.doubts)
        with self.problems.catch(name.line, name):
            given = fields(definition, "a node", KEYS, self.problems, name)
            if "parents" in given:
                draft.parents = as_names(given["parents"], "'parents'")
                draft.parents_line = given["parents"].line
            draft.description = as_text(given.get("description", Text()), "'description'")
            draft.label = as_text(given.get("label", Text()), "'label'")
            # A misspelt key is the one mistake: what it would have given is not missing as well.
            if any(key not in KEYS and nearest(key, KEYS) for key in given):
                raise AlreadyReported
            if "repeat" in given:
                draft.repeat = self.params.count(given["repeat"], "'repeat'")
            if len(kinds := [key for key in KINDS if key in given]) > 1:
                raise mistake(f"a node takes only one of {listing(kinds)}")
            kind = kinds[0] if kinds else None
            if "overall" in given and kind != "table":
                raise mistake("'overall' goes with a 'table'", given["overall"].line)
            _read_previous(draft, given, kind)
            law = None
            if kind in _LAWS or (kind is None and "range" in given and not draft.parents):
                from bnet.spec.laws import LawReader  # tables alone start sooner without

                law = LawReader(
                    draft, kind or "density", given.get(kind or "", text("1")), self.context
                )
            self._read_states(draft, given, law)
            make = law or self._table_reader(draft, given)
            finish = partial(self._finish, draft, given.get("state_labels", Map()))
            if make:
                draft.table = partial(finish, make)
            if draft.previous:
                draft.first = partial(finish, partial(self._table, draft, given, "first"))
            draft.broken = False
        return draft

    def _read_states(self, draft: Draft, given: Mapping[str, Value], law: LawReader | None) -> None:
        free = law is not None and law.key in ("value", "distribution")
        whole = bool(law and law.counts) or (
            "whole" in given and read_truth(given["whole"], "'whole'")
        )
        if "states" in given and (free or (law and "range" in given)):
            raise mistake(
                f"{quote(law.key if law and free else 'range')} takes the place of 'states'"
            )
        found = Range(whole=whole)
        if "range" in given:
            flags = (whole, free, "states" in given)
            found = read_range(given["range"], draft.name, *flags, self.params, self.problems)
        elif not free and (key := next((k for k in ("density", "whole") if k in given), None)):
            raise mistake(f"{quote(key)} goes with a 'range'", given[key].line)
        if law:
            law.range = found
        if free:  # its bins are settled with its prior
            draft.states = ["unsettled"]
        elif found.edges:
            named = "states" in given
            draft.bins = found.levels(_states(given, 0)) if named else found.bins()
            draft.states = draft.bins.names
        else:
            draft.states = _states(given, len(draft.parents) + len(draft.previous))

    def _table_reader(self, draft: Draft, given: Mapping[str, Value]) -> Maker | None:
        if "table" in given:
            return partial(self._table, draft, given, "table")
        if "ranked" in given:
            return RankedReader(draft, given["ranked"], self.params, self.problems)
        if "noisy_max" in given and "parents" in given:
            raise mistake("'noisy_max' takes the place of 'parents' and 'table'")
        if "noisy_max" in given:
            return NoisyReader(draft, given["noisy_max"], self.params, self.problems)
        return None

    def _finish(
        self,
        draft: Draft,
        labels: Value,
        make: Maker,
        parents: Sequence[Draft],
        finished: Mapping[str, Node],
    ) -> Table | Kind:
        self.params.notes = self.notes[draft.name]
        try:
            made = make(parents, finished)
        finally:  # without its bins, its children cannot be checked
            draft.broken = draft.states == ["unsettled"] and draft.compact
        draft.state_labels = _state_labels(labels, draft)
        if draft.bins:
            draft.bins.labels = list(map(str, draft.state_labels))
        return made

    def _table(
        self,
        node: Draft,
        given: Mapping[str, Value],
        key: str,
        parents: Sequence[Draft],
        finished: Mapping[str, Node],
    ) -> Table:
        faults: list[str] = []

        def report(cause: str, line: int | None) -> None:
            faults.append(cause)
            self.problems.add(cause, line, node.name)

        if isinstance(array := given[key], Grid) and isinstance(given, Map):
            given[Text(key)] = array.nested(parents, node)  # so that it is saved with its labels
        leaves, which = unnest(given[key], parents, report)
        solved = [index for index, leaf in enumerate(leaves) if leaf.value == "solve"]
        typed = [leaf for leaf in leaves if leaf.value != "solve"]
        rows: list[Row | None] = [*read_rows(typed, node, self.params, self.problems)]
        if faults:
            raise AlreadyReported
        if solved or "overall" in given:
            if len(solved) != 1 or "overall" not in given or not parents:
                line = leaves[solved[-1]].value.line if solved else given["overall"].line
                raise mistake(
                    "'overall' goes with parents and exactly one row that says 'solve'", line
                )
            self.params.notes.params.add(PRIOR)
            overall = read_row(Leaf("'overall'", given["overall"]), node, self.params)
            rows.insert(solved[0], None)
            with self.problems.catch(given["overall"].line, node.name):
                try:
                    found = solve_row(node, overall, rows, which, finished, given["overall"])
                except ModelError as error:
                    if not (self.params.lenient and solved_in_format_1(node, finished)):
                        raise
                    found, (cause, line, _, _) = overall, error.problems[0]
                    self.params.doubt(cause, line or given["overall"].line)
                rows[solved[0]] = found
            if None in rows:
                raise AlreadyReported
        return make_table(
            np.array(rows, dtype=object),
            node.states,
            lambda row: (leaves[row].label, leaves[row].value.line),
            which,
        )


def _read_previous(draft: Draft, given: Mapping[str, Value], kind: str | None) -> None:
    previous = as_names(given.get("previous", Text()), "'previous'")
    if not previous:
        if "first" in given:
            raise mistake("'first' goes with 'previous'", given["first"].line)
        return
    line = given["previous"].line
    if not draft.repeat:
        raise mistake("'previous' goes with 'repeat', the number of steps", line)
    if kind != "table" or "overall" in given:
        other = "overall" if "overall" in given else kind
        raise mistake(
            "'previous' goes with a 'table'" + f", not {quote(other)}" * bool(other), line
        )
    if "first" not in given:
        raise mistake("the first step has none before it, so it needs its own table: 'first'", line)
    draft.previous = previous


def _state_labels(section: Value, node: Draft) -> list[str]:
    states = node.states
    if section and node.bins and node.bins.chosen:
        raise mistake("'state_labels' need a 'range' whose bins stay as they are", section.line)
    if isinstance(section, Seq):
        if len(section) != len(states):
            cause = f"'state_labels' must have a label for each of {listing(states)}"
            raise mistake(cause, section.line)
        return [as_text(label, "a label") for label in section]
    labels = as_map(section, "'state_labels'")
    for state in labels.keys() - set(states):
        raise mistake(unknown("state", state, states, " in 'state_labels'"), state.line)
    return [as_text(labels.get(Text(state), Text()), "a label") for state in states if labels]


def _states(given: Mapping[str, Value], parents: int) -> Sequence[str]:
    if "states" in given:
        return as_names(given["states"], "'states'")
    if "noisy_max" in given:
        raise mistake("a noisy-MAX node needs 'states', from weakest to strongest")
    if "table" not in given:
        raise mistake(
            "the node needs 'states'" if given.keys() & KINDS else "the node has no table"
        )
    if isinstance(given["table"], Grid):
        raise mistake("its table is an array, so the node needs 'states'")
    first = next(first_rows(given["table"], parents), None)
    if not isinstance(first, Map):
        raise mistake("give the node 'states', or name them all in its first row")
    if not all(isinstance(entry, Text) for entry in first.values()):
        raise mistake("the table nests deeper than the node has 'parents'", first.line)
    for key, entry in first.items():
        if ":" in key and entry == "":
            raise mistake(f"the colon in {quote(key)} needs a space after it", key.line)
    return list(first)
