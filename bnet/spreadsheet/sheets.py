"""What the workbook of a model holds. Writing it and reading it back both go by this."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bnet.formats.yaml.emit import entries
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.kinds.registry import KINDS
from bnet.spec.nests import Cells, branch, cells_of, nests_of, rows_of, with_rows
from bnet.spec.spec import Spec
from bnet.support.text import printable

PARAMS = "Params"  # the title of their sheet
PARAM_COLUMNS = ["Param", "Value"]
SUM, SENT, TYPED = "Sum", "As sent", "In the model"  # the columns that are not to be filled in
CAUSE_COLUMNS = ["Cause", "Its state"]
LEAK = ("(no cause)", "")
FIRST_STEP = " at the first step"

ROW_HELP = "Each row is for one case, and its probabilities must add up to 1."
CAUSE_HELP = "Each row is the effect of one cause acting alone, and must add up to 1."
NO_TABLE_HELP = "This node has no table to fill in. The model defines it as below."
PARAM_HELP = "Change only the column Value. The tables that use a param will follow it."
HELP = {ROW_HELP, CAUSE_HELP, NO_TABLE_HELP, PARAM_HELP}  # each sheet has one of these

_TITLE_LENGTH = 31  # the most that Excel allows
_NOT_IN_TITLE = re.compile(r"[\[\]:*?/\\]|^'|'$|[^\x00-\uffff]")


class Row(NamedTuple):
    """One row of probabilities."""

    labels: tuple[str, ...]
    values: list[float]
    typed: Any  # the row as it is written in the model
    cells: Cells
    is_shown: bool = True  # a cause's state that has no effect is not, though it may be added


class Sheet(NamedTuple):
    """The sheet of one table. A node that has no table gets one with no rows, to say what it is."""

    title: str
    heading: str  # in its first cell, by which it is known if its tab is renamed
    node: Node | None  # None for the params
    key: str  # of the node's definition
    columns: list[str]  # those before the states
    rows: list[Row]
    definition: str = ""

    @property
    def header(self) -> list[str]:
        """The columns that must come back."""
        return [*self.columns, *(self.node.states if self.node and self.rows else ())]


def sheets_of(model: Model, spec: Spec) -> list[Sheet]:
    """Return the sheet of the params, if any are used, and then those of the nodes."""
    found = [Sheet(PARAMS, PARAMS, None, "", PARAM_COLUMNS, [])] if used_params(model) else []
    titles = {"history", *(sheet.title.casefold() for sheet in found)}  # Excel keeps the first
    for name in spec.section("nodes"):
        for sheet in node_sheets(model, model.nodes[name], spec.definition("nodes", name)):
            stem = _NOT_IN_TITLE.sub("_", printable(sheet.heading).strip()[:_TITLE_LENGTH])
            numbered = (f"{stem[:24]} ({number})" for number in itertools.count(2))
            title = next(t for t in itertools.chain([stem], numbered) if t.casefold() not in titles)
            titles.add(title.casefold())
            found.append(sheet._replace(title=title))
    return found


def node_sheets(model: Model, node: Node, typed: dict[str, Any]) -> Iterator[Sheet]:
    """Yield the sheets of one node, with no titles yet."""
    if isinstance(node.kind, NoisyMax):
        rows = list(_causes(model, node, typed["noisy_max"] or {}))
        yield Sheet("", node.name, node, "noisy_max", CAUSE_COLUMNS, rows)
    elif "table" in typed:
        for nest in nests_of(model, node):
            given = rows_of(typed[nest.key], nest.axes)
            each = zip(
                itertools.product(*nest.axes), nest.table.values.tolist(), given, strict=True
            )
            rows = [
                Row(case, values, own, cells_of(own, node.states)) for case, values, own in each
            ]
            heading = node.name + (FIRST_STEP if nest.key == "first" else "")
            yield Sheet("", heading, node, nest.key, nest.parents, rows)
    else:
        keys = ("parents", "previous", "range", "first", *KINDS)
        definition = entries({key: part for key, part in typed.items() if key in keys})
        yield Sheet("", node.name, node, "", [], [], definition)


def _causes(model: Model, node: Node, section: dict[str, Any]) -> Iterator[Row]:
    weakest, (leak, *causes) = node.kind.weakest, node.kind.parts
    assert weakest is not None
    typed = section.get("leak", {})
    yield Row(LEAK, leak.values[0].tolist(), typed, cells_of(typed, node.states, weakest))
    for parent, table in zip(node.parents, causes, strict=True):
        states, effects = model.nodes[parent].states, section["causes"][parent] or {}
        for state, values in zip(states, table.values.tolist(), strict=True):
            typed = (effects.get(state) if "else" in states else branch(effects, state)) or {}
            cells = cells_of(typed, node.states, weakest)
            yield Row((parent, state), values, typed, cells, is_shown=bool(typed) or not effects)


def with_new_rows(
    model: Model, spec: Spec, sheet: Sheet, rows: Mapping[int, Any]
) -> dict[str, Any]:
    """Return the keys that put new rows at some places of a sheet into its node's definition."""
    assert sheet.node
    typed = spec.definition("nodes", sheet.node.name)
    if sheet.key == "noisy_max":
        section = typed["noisy_max"] or {}
        for place, row in rows.items():
            cause, state = sheet.rows[place].labels
            if place:
                section["causes"][cause] = {**(section["causes"][cause] or {}), state: row}
            else:
                section["leak"] = row
        return {"noisy_max": section}
    (nest,) = (each for each in nests_of(model, sheet.node) if each.key == sheet.key)
    keys = {sheet.key: with_rows(typed[sheet.key], nest.axes, rows)}
    if "overall" in typed and all(sheet.rows[place].typed != "solve" for place in rows):
        keys["overall"] = typed["overall"]
    return keys


def used_params(model: Model) -> list[str]:
    return [name for name in model.params if name not in model.source.unused]
