"""What the edits that work tables out have in common: finding names, and reading what was typed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bnet.errors import mistake
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.spec.editing import Keeps, edit, editable
from bnet.spec.reading.rows import nest_depth
from bnet.spec.spec import DEFINING_SECTIONS
from bnet.support.text import quote

Keys = dict[str, Any]  # those of one definition, as plain data
PLACEHOLDER: Keys = {"placeholder": "true"}


class Reshaping:
    """A model that is about to be edited."""

    def __init__(self, model: Model) -> None:
        self.spec = editable(model)
        self.model = model

    def find(self, name: object, payoffs: bool = False) -> str:
        """Return the node or decision, or perhaps the payoff, that a user's name means."""
        names = [*self.model.nodes, *(self.spec.utilities if payoffs else ())]
        return str(names[Names(names).find(name, "node")])

    def typed(self, name: str) -> Keys:
        section = next(key for key in DEFINING_SECTIONS if name in self.spec.section(key))
        return dict(self.spec.definition(section, name))

    def listed(self, name: str, key: str = "parents") -> list[str]:
        """Return the names that a definition lists under a key, where one may stand alone."""
        found = self.typed(name).get(key) or []
        return [found] if isinstance(found, str) else list(found)

    def with_table(self, name: str, verb: str) -> Node:
        """Return a node that has a table, or could be written as one, and refuse any other."""
        node = self.model.nodes[name]
        if node.kind.law or not node.kind.has_prior:
            what = "a decision" if name in self.model.decisions else f"a {quote(node.kind.key)}"
            raise mistake(f"it is {what}, and has no table to {verb}: use edit", node=name)
        if len(self.model.inputs(node)) > len(node.sources):
            cause = "it reads all the copies of a repeated node"
            raise mistake(f"{cause}, so it has no table to {verb}: use edit", node=name)
        return node

    def nested_by(self, name: str, key: str) -> list[str]:
        """Return the parents whose states are the keys of a section, from the outermost in.

        This follows `LawReader`, by which a law is nested by as many of its discrete parents as it
        has levels.
        """
        typed, nodes = self.typed(name), self.model.nodes
        listed = self.listed(name) + ([] if key == "first" else self.listed(name, "previous"))
        if key == "utility":
            return [name, *listed] if name in nodes else listed
        if "table" in typed:
            return listed
        depth = nest_depth(typed[key], is_row if key == "formula" else _never)
        listed = [each for each in listed if nodes[each].repeat in (None, nodes[name].repeat)]
        discrete = [each for each in listed if not nodes[each].domain.is_numeric]
        if depth > len(discrete):
            read = self.model.source.mentions.get(name, ())
            discrete = [n for n in listed if n in discrete or not (n in read or nodes[n].kind.law)]
        return discrete[:depth]

    def apply(self, changes: Mapping[str, Keys | None], keeps: Keeps = "nothing") -> Model:
        """Make the edit.

        A table that was worked out from fitted ones keeps `do` in doubt, and one that may have been
        worked out from a placeholder is a placeholder too.
        """
        model, marked = self.model, dict(changes)
        fitted = model.training.estimated if model.has_causal_doubts else ()
        is_passed_on = any(keys is None and name in fitted for name, keys in changes.items())
        for name, keys in changes.items():
            if keys and (name in fitted or is_passed_on) and not keys.get("counts"):
                keys = marked[name] = {**keys, "from_data": "true"}
            if keys and model.placeholders and name in model.nodes and name not in model.decisions:
                read = [name] if keeps == "answers" else model.graph.ancestors([name])
                if any(model.nodes[each].placeholder for each in read):
                    marked[name] = {**keys, **PLACEHOLDER}
        return edit(model, marked, keeps=keeps)


def is_row(part: Any) -> bool:
    """Whether a part of a formula is a row, and not one more level of its nest."""
    return all(isinstance(entry, str) for entry in part.values())


def _never(part: Any) -> bool:
    return False
