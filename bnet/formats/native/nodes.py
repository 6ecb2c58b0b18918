"""One entry of the `nodes` section, as a draft."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from bnet.errors import mistake
from bnet.formats.native.document import Map, Text, Value, as_map, as_names, as_text, fields, text
from bnet.formats.native.noisy import NoisyReader
from bnet.formats.native.numeric import density_table, formula_table, read_range
from bnet.formats.native.overall import solve_row
from bnet.formats.native.params import Params
from bnet.formats.native.tables import Leaf, Row, first_rows, read_row, read_rows, unnest
from bnet.model.assemble import Draft
from bnet.model.nodes import Node
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Table, make_table
from bnet.text import listing, nearest, quote, unknown

DISTRIBUTIONS = ("table", "noisy_max", "density", "formula")
KEYS = (
    "label",
    "description",
    "states",
    "range",
    "state_labels",
    "parents",
    "repeat",
    "overall",
    *DISTRIBUTIONS,
)


class NodeReader:
    def __init__(self, params: Params, problems: Problems) -> None:
        self.params, self.problems = params, problems

    def draft(self, name: Text, definition: Value) -> Draft:
        draft = Draft(name, name.line, broken=True)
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
            if "range" in given and "states" not in given:
                draft.bins = read_range(given["range"], name, self.params, self.problems)
            draft.states = draft.bins.names if draft.bins else _states(given, len(draft.parents))
            draft.state_labels = _state_labels(given.get("state_labels", Map()), draft.states)
            if "repeat" in given:
                draft.repeat = self.params.count(given["repeat"], "'repeat'")
            self._choose_table(draft, given)
            draft.broken = False
        return draft

    def _choose_table(self, draft: Draft, given: Mapping[str, Value]) -> None:
        if len(kinds := [key for key in DISTRIBUTIONS if key in given]) > 1:
            raise mistake(f"a node takes only one of {listing(kinds)}")
        if "overall" in given and "table" not in given:
            raise mistake("'overall' goes with a 'table'", given["overall"].line)
        if "table" in given:
            draft.table = partial(self._table, draft, given)
        elif "noisy_max" in given:
            if "parents" in given:
                raise mistake("'noisy_max' takes the place of 'parents' and 'table'")
            draft.table = NoisyReader(draft, given["noisy_max"], self.params, self.problems)
        elif "formula" in given:
            draft.table = partial(formula_table, draft, given["formula"], self.params)
        elif draft.bins and ("density" in given or not draft.parents):
            draft.table = partial(
                density_table, draft, given.get("density", text("1")), self.params
            )
        elif "density" in given:
            raise mistake("'density' goes with a 'range'", given["density"].line)

    def _table(
        self,
        node: Draft,
        given: Mapping[str, Value],
        parents: Sequence[Draft],
        finished: Mapping[str, Node],
    ) -> Table:
        faults: list[str] = []

        def report(cause: str, line: int | None) -> None:
            faults.append(cause)
            self.problems.add(cause, line, node.name)

        leaves, which = unnest(given["table"], parents, report)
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
            overall = read_row(Leaf("'overall'", given["overall"]), node, self.params)
            rows.insert(solved[0], None)
            with self.problems.catch(given["overall"].line, node.name):
                rows[solved[0]] = solve_row(node, overall, rows, which, finished, given["overall"])
            if None in rows:
                raise AlreadyReported
        return make_table(
            np.array(rows, dtype=object),
            node.states,
            lambda row: (leaves[row].label, leaves[row].value.line),
            which,
        )


def _state_labels(section: Value, states: Sequence[str]) -> list[str]:
    labels = as_map(section, "'state_labels'")
    for state in labels.keys() - set(states):
        raise mistake(unknown("state", state, states, " in 'state_labels'"), state.line)
    return [as_text(labels.get(Text(state), Text()), "a label") for state in states if labels]


def _states(given: Mapping[str, Value], parents: int) -> Sequence[str]:
    if "range" in given:
        raise mistake("'range' takes the place of 'states'")
    if "states" in given:
        return as_names(given["states"], "'states'")
    if "noisy_max" in given:
        raise mistake("a noisy-MAX node needs 'states', from weakest to strongest")
    if "table" not in given:
        raise mistake(
            "the node needs 'states'" if given.keys() & DISTRIBUTIONS else "the node has no table"
        )
    first = next(first_rows(given["table"], parents), None)
    if not isinstance(first, Map):
        raise mistake("give the node 'states', or name them all in its first row")
    if not all(isinstance(entry, Text) for entry in first.values()):
        raise mistake("the table nests deeper than the node has 'parents'", first.line)
    for key, entry in first.items():
        if ":" in key and entry == "":
            raise mistake(f"the colon in {quote(key)} needs a space after it", key.line)
    return list(first)
