"""A node's `ranked` section."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.kinds.ranked import COMBINATIONS, ranked_table
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.model.tables import Table
from bnet.spec.document import Map, Value, as_map, as_text, fields, text
from bnet.spec.params import Params
from bnet.support.text import decimal, listing, quote, unknown

KEYS = ("weights", "sd", "combine")
_SDS = (0.001, 1000)
_MOST_STATES = 100


class RankedReader:
    """Sets a draft's parents at once, and makes its table when called."""

    def __init__(self, node: Draft, section: Value, params: Params, problems: Problems) -> None:
        given = fields(section, "'ranked'", KEYS, problems, node.name)
        weights = as_map(given.get("weights", Map()), "'weights'")
        if not weights or "sd" not in given:
            raise mistake("'ranked' needs 'weights', by parent, and an 'sd'", section.line)
        if node.parents and set(node.parents) != weights.keys():
            cause = f"'parents' has {listing(node.parents)}, and 'weights' has {listing(weights)}"
            raise mistake(f"{cause}: leave 'parents' out", node.parents_line)
        if len(node.states) > _MOST_STATES:
            raise mistake(f"a ranked node passes the limit of {_MOST_STATES} states")
        self.combine = as_text(given.get("combine", text(COMBINATIONS[0])), "'combine'")
        if self.combine not in COMBINATIONS:
            cause = unknown("value", self.combine, COMBINATIONS, " of 'combine'")
            raise mistake(cause, self.combine.line)
        self.sd = params.number(given["sd"])
        if not _SDS[0] <= self.sd + 1e-12 <= _SDS[1] + 1:
            cause = f"the sd must be from {_SDS[0]} to {_SDS[1]}, on the scale of 0 to 1"
            raise mistake(f"{cause}, and is {decimal(self.sd)}", given["sd"].line)
        self.weights = {name: params.number(weight) for name, weight in weights.items()}
        for name, weight in self.weights.items():
            if not 1e-100 < abs(weight) < 1e100:
                cause = f"the weight of {quote(name)} is {decimal(weight)}: give one that is not 0"
                raise mistake(f"{cause}, or leave the parent out", name.line)
        node.parents, node.parents_line = node.parents or list(weights), weights.line
        self.node = node

    def __call__(self, parents: Sequence[Draft], _: Mapping[str, Node]) -> Table:
        sizes = [len(parent.states) for parent in parents]
        weights = [float(self.weights[name]) for name in map(text, self.node.parents)]
        return ranked_table(len(self.node.states), sizes, weights, float(self.sd), self.combine)
