"""The saved queries of a model whose nodes, params or states have been renamed."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence

from bnet.model.copies import copy_of
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.spec.document import Map, Value, lookup, respelled, texts_in, with_entries, with_texts
from bnet.spec.naming import Renaming
from bnet.support.text import quote

NewStates = Mapping[str, Mapping[str, str]]  # by node, and then by old state


def with_keys(value: Value, new_key: Callable[[str], str]) -> Value:
    """Return a mapping with other keys, or any other value as it is."""
    if not isinstance(value, Map):
        return value
    return with_entries(value, ((respelled(key, new_key(key)), v) for key, v in value.items()))


def meant_state(states: Sequence[str], typed: str) -> str:
    """Return the state that a loose spelling means, or the text itself if it means none."""
    found = Names(states).candidates(typed)
    return states[found[0]] if found else typed


def renamed_queries(model: Model, queries: Map, renaming: Renaming, states: NewStates) -> Map:
    """Return the queries with the new names. One whose `data` may have the old ones is left out."""
    rewriter, found = _Rewriter(model, renaming, states), Map()
    columns = [
        n.name for n in model.repeated if n.name in states or renaming.node(n.name) != n.name
    ]
    for name, query in queries.items():
        if columns and "data" in lookup(query):
            logging.getLogger("bnet").warning(
                f"the saved query {quote(name)} is left out, since its data may have the old names "
                f"of {quote(columns[0])}"
            )
        elif isinstance(query, Map):
            found[name] = rewriter.query(query)
    return found


class _Rewriter:
    """A query may spell a name loosely, so each is first found as the query would find it."""

    def __init__(self, model: Model, renaming: Renaming, states: NewStates) -> None:
        self.model, self.renaming, self.states = model, renaming, states
        self.expression = renaming._replace(node=str).expression  # which can name only params
        self._nodes = Names(list(model.nodes))

    def query(self, query: Map) -> Map:
        given = lookup(query)
        axes = list(texts_in(given.get("target", given.get("decision", Map()))))
        return with_entries(query, ((key, self._part(key, v, axes)) for key, v in query.items()))

    def _part(self, key: str, part: Value, axes: Sequence[str]) -> Value:
        if key in ("target", "decision"):
            return with_texts(part, lambda name: respelled(name, self._variable(name)))
        if key == "expect":
            return self._by_state(part, axes)
        if key in ("evidence", "likelihood", "do") and isinstance(part, Map):
            entries = ((name, self._finding(key, name, value)) for name, value in part.items())
            return with_keys(with_entries(part, entries), self._variable)
        if key in ("params", "tolerance"):
            return with_keys(with_texts(part, self.expression), self.renaming.param)
        return part

    def _finding(self, key: str, name: str, value: Value) -> Value:
        if key == "likelihood" or isinstance(value, Map):
            return self._by_state(value, [name])
        return with_texts(value, lambda state: respelled(state, self._state(name, state)))

    def _by_state(self, value: Value, axes: Sequence[str]) -> Value:
        """Return expressions that are nested by the states of some variables."""
        if not (axes and isinstance(value, Map)):
            return with_texts(value, self.expression)
        inner = with_entries(value, ((s, self._by_state(v, axes[1:])) for s, v in value.items()))
        return with_keys(inner, lambda state: self._state(axes[0], state))

    def _node(self, typed: str) -> tuple[str, str]:
        """Return the node that a variable belongs to, and the suffix of its copy if it has one."""
        stem, copy = copy_of(typed.strip())
        for name, suffix in ((typed, ""), (stem, f"_{copy}")):
            if found := self._nodes.candidates(name):
                return self._nodes.names[found[0]], suffix
        return typed, ""

    def _variable(self, typed: str) -> str:
        name, suffix = self._node(typed)
        return typed if (new := self.renaming.node(name)) == name else new + suffix

    def _state(self, variable: str, typed: str) -> str:
        if (name := self._node(variable)[0]) not in self.states:
            return typed
        old = meant_state(self.model.nodes[name].states, typed)
        return self.states[name].get(old, old)
