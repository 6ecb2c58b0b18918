"""The kind `table`: a row of probabilities for each combination of the parents' states."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from bnet.errors import ModelError, mistake
from bnet.model.assemble import Draft, Maker
from bnet.model.kinds.table import nest_by
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported
from bnet.model.tables import Table, typed_table
from bnet.spec.document import Map, Seq, Text, Value, from_python
from bnet.spec.kinds.base import KindSpec, NodeSpec, read_states
from bnet.spec.kinds.schema_parts import PROBABILITIES, Schema, about
from bnet.spec.patches import Patch
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import PRIOR
from bnet.spec.reading.rows import UNIFORM, Leaf, read_row, read_rows, unnest
from bnet.support.text import quote

TABLE = "table"


class ArrayTable(Seq):
    """A table from Python that is an array, with a row for each combination of parents' states.

    The last parent is fastest. In place of one axis for the rows, it may have one for each parent.
    """

    def nested(self, parents: Sequence[Draft], node: Draft) -> Value:
        """Return the same table as mappings by state."""
        sizes, entries = [len(parent.states) for parent in parents], np.array(self, object)
        width = len(node.states)
        shapes = dict.fromkeys([(math.prod(sizes), width), (*sizes, width)])
        if entries.shape not in shapes:
            raise mistake(
                f"its table has the shape {entries.shape}, and needs "
                f"{' or '.join(map(str, shapes))}: a row for each combination of the parents' "
                "states, and a column for each state"
            )
        rows = [dict(zip(node.states, row, strict=True)) for row in entries.reshape(-1, width)]
        return from_python(nest_by(rows, [parent.states for parent in parents]))


def _read(node: NodeSpec, draft: Draft, context: Context) -> Maker:
    read_states(node, draft, context, missing=None)
    if "states" not in node.given and not draft.bins:
        depth = len(draft.parents) + len(draft.previous)
        draft.states = _states_in_first_row(node.given[TABLE], depth)
    if draft.previous:
        draft.first = partial(_make, "first", node.given, draft, context)
    return partial(_make, TABLE, node.given, draft, context)


def _states_in_first_row(table: Value, depth: int) -> list[Text]:
    if isinstance(table, ArrayTable):
        raise mistake("its table is an array, so the node needs 'states'")
    first = next(_typed_rows(table, depth), None)
    if not isinstance(first, Map):
        raise mistake("give the node 'states', or name them all in its first row")
    if not all(isinstance(entry, Text) for entry in first.values()):
        raise mistake("the table nests deeper than the node has 'parents'", first.line)
    for key, entry in first.items():
        if ":" in key and entry == "":
            raise mistake(f"the colon in {quote(key)} needs a space after it", key.line)
    return list(first)


def _typed_rows(table: Value, depth: int) -> Iterator[Value]:
    """Yield the rows of a nest in the order written, leaving out any that is only a word."""
    if depth and isinstance(table, Map):
        for part in table.values():
            yield from _typed_rows(part, depth - 1)
    elif table not in ("solve", UNIFORM):
        yield table


def _make(
    key: str,
    given: Mapping[str, Value],
    node: Draft,
    context: Context,
    parents: Sequence[Draft],
    finished: Mapping[str, Node],
) -> Table:
    """Make the table under `key`, reporting every bad row and not only the first."""
    params, problems, nest = context.params, context.problems, given[key]
    misnested: list[str] = []

    def report(cause: str, line: int | None) -> None:
        misnested.append(cause)
        problems.add(cause, line, node.name)

    if isinstance(nest, ArrayTable):  # it is saved with its labels
        nest = nest.nested(parents, node)
        context.patches.append(Patch(("nodes", node.name, key), nest))
    leaves, which = unnest(nest, parents, report)
    rows = read_rows([leaf for leaf in leaves if leaf.value != "solve"], node, context)
    if misnested:
        raise AlreadyReported
    if len(rows) < len(leaves) or "overall" in given:
        from bnet.spec.reading.overall import solve_row, solved_in_format_1  # few tables need it

        to_solve = [index for index, leaf in enumerate(leaves) if leaf.value == "solve"]
        if len(to_solve) != 1 or "overall" not in given or not parents:
            line = leaves[to_solve[-1]].value.line if to_solve else given["overall"].line
            raise mistake("'overall' goes with parents and exactly one row that says 'solve'", line)
        params.notes.params.add(PRIOR)
        overall = read_row(Leaf(given["overall"], title="'overall'"), node, params)
        with problems.catch(given["overall"].line, node.name):
            try:
                solved = solve_row(
                    node, overall, rows, to_solve[0], which, finished, given["overall"]
                )
            except ModelError as error:
                if not (params.lenient and solved_in_format_1(node, finished)):
                    raise
                solved, problem = overall, error.problems[0]
                params.doubt(problem.cause, problem.line or given["overall"].line)
            rows.insert(to_solve[0], solved)
        if len(rows) < len(leaves):
            raise AlreadyReported
    return typed_table(rows, which)


def _schema() -> dict[str, Schema]:
    table = "A row, or one mapping for each parent with rows at the bottom. A row may be uniform."
    overall = "The node's marginal, which decides the row that says solve."
    return {TABLE: about(table, PROBABILITIES), "overall": about(overall, PROBABILITIES)}


KINDS = [
    KindSpec(
        TABLE,
        _read,
        _schema,
        companions=("overall",),
        tabular=True,
        lists_by_state=True,
        schema_rank=1,
    )
]
