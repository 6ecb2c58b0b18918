"""A node's `noisy_max` section."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.node import Node
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Table, derived_table
from bnet.spec.document import Map, Text, Value, as_map, as_text, fields, text
from bnet.spec.params import Params
from bnet.spec.tables import Leaf, read_rows, unnest
from bnet.support.text import quote, unknown

KEYS = ("order", "leak", "causes")
_ORDERS = ("weakest first", "strongest first")
_BACKWARDS = (("yes", "no"), ("true", "false"), ("present", "absent"), ("on", "off"))


class NoisyReader:
    """Sets a draft's parents at once, and makes its distribution when called."""

    def __init__(self, node: Draft, section: Value, params: Params, problems: Problems) -> None:
        given = fields(section, "'noisy_max'", KEYS, problems, node.name)
        self.node, self.params, self.problems = node, params, problems
        self.leak = given.get("leak", Map())
        self.causes = as_map(given.get("causes", Map()), "'causes'")
        order = as_text(given.get("order", text(_ORDERS[0])), "'order'")
        if order not in _ORDERS:
            raise mistake(unknown("order", order, _ORDERS), order.line)
        ends = (node.states[0].lower(), node.states[-1].lower()) if node.states else None
        if "order" not in given and ends in _BACKWARDS:
            raise mistake(
                f"the states run from weakest to strongest, so {quote(node.states[0])} would mean "
                "no effect: turn them round, or add 'order: strongest first'"
            )
        node.weakest = -_ORDERS.index(order)
        node.parents, node.parents_line, node.noisy = list(self.causes), self.causes.line, True

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> NoisyMax:
        tables = []
        with self.problems.catch(self.leak.line, self.node.name):
            tables.append(self._table([Leaf("the leak", self.leak)]))
        for parent, effects in zip(parents, self.causes.values(), strict=True):
            with self.problems.catch(effects.line, self.node.name):
                tables.append(self._cause(parent, effects))
        if len(tables) <= len(parents):
            raise AlreadyReported
        return NoisyMax(tables[0], tuple(tables[1:]), descending=self.node.weakest < 0)

    def _cause(self, parent: Draft, effects: Value) -> Table:
        named = as_map(
            effects, f"the cause {quote(parent.name)}, with a row for each of its states,"
        )
        no_effect: dict[Text, Value] = {Text(state): Map() for state in parent.states}
        if "else" not in named or "else" in parent.positions:
            named = Map(no_effect | named)
        leaves, which = unnest(named, [parent])
        return self._table([leaves[index] for index in which])

    def _table(self, leaves: Sequence[Leaf]) -> Table:
        rows = read_rows(leaves, self.node, self.params, self.problems)
        return derived_table(np.array(rows, dtype=object))
