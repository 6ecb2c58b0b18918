"""The kind `ranked`: ordered states, normal around a weighted mean of the parents' ranks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bnet.errors import mistake
from bnet.model.assemble import Draft, Maker
from bnet.model.node import Node
from bnet.model.tables import Table
from bnet.spec.document import Map, as_map, as_text, fields, lookup, text
from bnet.spec.kinds.base import KindSpec, NodeSpec, read_states
from bnet.spec.kinds.schema_parts import NUMBER, Schema, about, each, record
from bnet.spec.reading.context import Context
from bnet.support.text import decimal, listing, quote, unknown

_KEYS = ("weights", "sd", "combine")
_LEAST_SD, _MOST_SD = 0.001, 1000  # past these, a row is as good as certain, or as good as even
_SD_ROUNDING = 1e-12  # so that the exact 1/1000 is not below the float 0.001
_MOST_WEIGHT = 1e100  # this and its inverse keep sums and ratios of weights within floats
_MOST_STATES = 100  # which bounds the time that its table takes to work out


def _read(node: NodeSpec, draft: Draft, context: Context) -> Maker:
    from bnet.model.kinds.ranked import COMBINATIONS, ranked_table  # so that others start sooner

    read_states(node, draft, context)
    section = node.given["ranked"]
    given = fields(section, "'ranked'", _KEYS, context.problems, node.name)
    weights = as_map(given.get("weights", Map()), "'weights'")
    if not weights or "sd" not in given:
        raise mistake("'ranked' needs 'weights', by parent, and an 'sd'", section.line)
    if draft.parents and set(draft.parents) != weights.keys():
        cause = f"'parents' has {listing(draft.parents)}, and 'weights' has {listing(weights)}"
        raise mistake(f"{cause}: leave 'parents' out", draft.parents_line)
    if len(draft.states) > _MOST_STATES:
        raise mistake(f"a ranked node passes the limit of {_MOST_STATES} states")
    combine = as_text(given.get("combine", text(COMBINATIONS[0])), "'combine'")
    if combine not in COMBINATIONS:
        raise mistake(unknown("value", combine, COMBINATIONS, " of 'combine'"), combine.line)
    sd = context.params.number(given["sd"])
    if not _LEAST_SD <= sd + _SD_ROUNDING <= _MOST_SD + 1:  # the 1 makes room for the rounding
        cause = f"the sd must be from {_LEAST_SD} to {_MOST_SD}, on the scale of 0 to 1"
        raise mistake(f"{cause}, and is {decimal(sd)}", given["sd"].line)
    strengths = {name: context.params.number(weight) for name, weight in weights.items()}
    for name, weight in strengths.items():
        if not 1 / _MOST_WEIGHT < abs(weight) < _MOST_WEIGHT:
            cause = f"the weight of {quote(name)} is {decimal(weight)}: give one that is not 0"
            raise mistake(f"{cause}, or leave the parent out", name.line)
    draft.parents, draft.parents_line = draft.parents or list(weights), weights.line

    def make(parents: Sequence[Draft], _: Mapping[str, Node]) -> Table:
        sizes = [len(parent.states) for parent in parents]
        in_order = [float(strengths[name]) for name in map(text, draft.parents)]
        return ranked_table(len(draft.states), sizes, in_order, float(sd), combine)

    return make


def _schema() -> dict[str, Schema]:
    from bnet.model.kinds.ranked import COMBINATIONS

    keys = record(
        weights=about("By parent. A negative one turns its scale round.", each(NUMBER)),
        sd=about("On the scale of 0 to 1.", NUMBER),
        combine=about("How the parents combine.", {"enum": list(COMBINATIONS)}),
    )
    summary = "In place of table: normal around a weighted mean of its parents."
    return {"ranked": about(summary, keys | {"required": ["weights", "sd"]})}


KINDS = [
    KindSpec(
        "ranked",
        _read,
        _schema,
        named_nodes=lambda section: lookup(lookup(section).get("weights")),
        by_parent="weights",
        settings=("combine",),
        replaces=("parents",),
        ordered_states=True,
        ordered_parent_states=True,
        schema_rank=-1,
    )
]
