"""The kind `noisy_max`: causes that each act on their own, of which the strongest effect wins."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.kinds.base import Kind
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported
from bnet.model.tables import Table, typed_table
from bnet.spec.document import Map, Value, as_map, as_text, fields, lookup, text
from bnet.spec.kinds.base import KindSpec, NodeSpec, read_states
from bnet.spec.kinds.schema_parts import PROBABILITIES, Schema, about, each, record
from bnet.spec.reading.context import Context
from bnet.spec.reading.rows import Leaf, read_rows, unnest
from bnet.support.text import quote, unknown

_KEYS = ("order", "leak", "causes")
_ORDERS = ("weakest first", "strongest first")
# First and last states which suggest that the states were listed strongest first.
_BACKWARDS = (("yes", "no"), ("true", "false"), ("present", "absent"), ("on", "off"))


class _Reader:
    """Sets a draft's states and parents at once, and makes its distribution when called."""

    def __init__(self, node: NodeSpec, draft: Draft, context: Context) -> None:
        missing = "a noisy-MAX node needs 'states', from weakest to strongest"
        read_states(node, draft, context, missing)
        if "parents" in node.given:
            raise mistake("'noisy_max' takes the place of 'parents' and 'table'")
        given = fields(node.given["noisy_max"], "'noisy_max'", _KEYS, context.problems, node.name)
        self.draft, self.context = draft, context
        self.leak = given.get("leak", Map())
        self.causes = as_map(given.get("causes", Map()), "'causes'")
        order = as_text(given.get("order", text(_ORDERS[0])), "'order'")
        if order not in _ORDERS:
            raise mistake(unknown("order", order, _ORDERS), order.line)
        ends = (draft.states[0].lower(), draft.states[-1].lower()) if draft.states else None
        if "order" not in given and ends in _BACKWARDS:
            raise mistake(
                f"the states run from weakest to strongest, so {quote(draft.states[0])} would mean "
                "no effect: turn them round, or add 'order: strongest first'"
            )
        draft.weakest = -1 if order == "strongest first" else 0
        draft.parents, draft.parents_line, draft.noisy = list(self.causes), self.causes.line, True

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> Kind:
        from bnet.model.kinds.noisy import NoisyMax  # tables alone start sooner without

        problems, tables = self.context.problems, []
        with problems.catch(self.leak.line, self.draft.name):
            tables.append(self._table([Leaf(self.leak, title="the leak")]))
        for parent, effects in zip(parents, self.causes.values(), strict=True):
            try:
                tables.append(self._cause(parent, effects))
            except Exception as error:
                problems.note(error, effects.line, self.draft.name)
        if len(tables) < 1 + len(parents):
            raise AlreadyReported
        return NoisyMax(tables[0], tuple(tables[1:]), descending=self.draft.weakest < 0)

    def _cause(self, parent: Draft, effects: Value) -> Table:
        """Make a row for each state of a cause. A state that is left out has no effect."""
        if not isinstance(effects, Map):
            what = f"the cause {quote(parent.name)}, with a row for each of its states,"
            effects = as_map(effects, what)
        if "else" not in effects or "else" in parent.positions:
            effects = Map(dict.fromkeys(map(text, parent.states), Map()) | effects)
        leaves, which = unnest(effects, [parent])
        return self._table([leaves[index] for index in which.tolist()])

    def _table(self, leaves: Sequence[Leaf]) -> Table:
        return typed_table(read_rows(leaves, self.draft, self.context))


def _schema() -> dict[str, Schema]:
    causes = "For each parent, a row for each state that has an effect."
    keys = record(
        order=about("How the states run.", {"enum": list(_ORDERS)}),
        leak=about("The effect with no cause.", PROBABILITIES),
        causes=about(causes, each(each(PROBABILITIES))),
    )
    summary = "In place of parents and table: causes that act on their own."
    return {"noisy_max": about(summary, keys)}


KINDS = [
    KindSpec(
        "noisy_max",
        _Reader,
        _schema,
        named_nodes=lambda section: lookup(lookup(section).get("causes")),
        by_parent="causes",
        settings=("order",),
        replaces=("parents",),
        ordered_states=True,
        aligned=False,
        schema_rank=2,
    )
]
