"""The `decisions` section: payoff tables."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from bnet import limits
from bnet.errors import mistake
from bnet.formats.native.document import Map, Text, Value, as_map, as_names, as_text, fields
from bnet.formats.native.numeric import evaluate
from bnet.formats.native.params import Params
from bnet.formats.native.tables import unnest
from bnet.model.assemble import Draft
from bnet.model.nodes import Decision
from bnet.model.problems import AlreadyReported, Problems
from bnet.text import quote, unknown

KEYS = ("description", "parents", "utility")


def read_decision(
    name: Text, definition: Value, drafts: Mapping[str, Draft], params: Params, problems: Problems
) -> Decision:
    given = fields(definition, f"decision {quote(name)}", KEYS, problems)
    names = as_names(given.get("parents", Text()), "'parents'")
    for parent in names:
        if parent not in drafts:
            raise mistake(unknown("parent", parent, drafts), parent.line)
        if drafts[parent].broken:
            raise AlreadyReported
        if drafts[parent].repeat or names.count(parent) > 1:
            raise mistake(
                f"the parent {quote(parent)} is a repeated node, or listed twice", parent.line
            )
    parents = [drafts[parent] for parent in names]
    options = as_map(given.get("utility", Map()), "'utility'")
    if not options:
        raise mistake("it needs 'utility', with an entry for each option")
    cases = math.prod(len(parent.states) for parent in parents)
    if len(options) * cases > limits.FORMULA_ENTRIES:
        raise mistake(f"its payoffs pass the limit of {limits.FORMULA_ENTRIES:,} entries")

    utility = np.empty((len(options), cases), dtype=object)
    for payoffs, nest in zip(utility, options.values(), strict=True):
        leaves, which = unnest(nest, parents)
        constants = np.empty(len(leaves), dtype=object)
        varying = {}
        for index, (_, value) in enumerate(leaves):
            if set(params.parse(value).names).isdisjoint(names):
                constants[index] = params.number(value)
            else:
                varying[index] = value
        payoffs[:] = constants[which]
        for index, value in varying.items():
            payoffs[which == index] = evaluate(value, parents, params)[which == index]
        if max(map(abs, payoffs)) > 1e300:
            raise mistake("a payoff passes the limit of 1e300", nest.line)
    description = as_text(given.get("description", Text()), "'description'").strip()
    return Decision(
        str(name), tuple(map(str, names)), tuple(map(str, options)), utility, description
    )
