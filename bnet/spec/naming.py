"""The places in a definition that name nodes and params, and putting other names there."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

from bnet.expressions import renaming
from bnet.spec.document import Map, Text, Value, respelled, with_entries, with_texts
from bnet.spec.kinds.registry import KINDS, defining_keys

_LISTS = ("parents", "previous", "knows", "bind")  # the keys whose texts are the names of nodes
# The keys whose texts are expressions. `given` is true or false, and `params` is an instance's.
_EXPRESSIONS = {*defining_keys(), "first", "range", "repeat", "utility", "params"} - {"given"}
# Within a key, the settings whose values are words and not expressions.
_SETTINGS = {"range": ("outside", "whole"), **{key: kind.settings for key, kind in KINDS.items()}}
# The words that stand for a whole row, or for a distribution that is to be fitted.
_ROWS = ("solve", "uniform", "normal", "lognormal")


class Renaming(NamedTuple):
    """New names for nodes and params. Each function returns a name that is to stay as it is."""

    node: Callable[[str], str]
    param: Callable[[str], str]
    params: Container[str]  # by their old names. In an expression, a param hides a node.

    def expression(self, typed: Text) -> Text:
        return respelled(typed, renaming.with_names(typed, self._name))

    def _name(self, name: str) -> str:
        return self.param(name) if name in self.params else self.node(name)

    def _node(self, name: Text) -> Text:
        return respelled(name, self.node(name)) if name else name

    def definition(self, definition: Value) -> Value:
        """Return a definition with the new names, or the same one if none of its names change."""
        if not isinstance(definition, Map):
            return with_texts(definition, self.expression)
        return with_entries(definition, ((k, self._part(k, v)) for k, v in definition.items()))

    def _part(self, key: str, part: Value) -> Value:
        if key in _LISTS:
            return with_texts(part, self._node)
        if key not in _EXPRESSIONS:
            return part
        if not (isinstance(part, Map) and _SETTINGS.get(key)):
            return self._nest(part, has_rows=key not in ("value", "density", "repeat", "params"))
        entries = []
        for name, inner in part.items():
            if key in KINDS and name == KINDS[key].by_parent and isinstance(inner, Map):
                inner = with_entries(inner, ((self._node(p), own) for p, own in inner.items()))
            is_word = name in _SETTINGS[key]
            entries.append((name, inner if is_word else with_texts(inner, self.expression)))
        return with_entries(part, entries)

    def _nest(self, nest: Value, has_rows: bool) -> Value:
        def entry(typed: Text) -> Text:
            is_row = has_rows and typed in _ROWS and typed not in self.params
            return typed if is_row else self.expression(typed)

        return with_texts(nest, entry)


def with_compared_states(definition: Value, new_state: Callable[[str, str], str]) -> Value:
    """Return a definition with other states in its tests, such as `Rain == 'yes'`."""

    def expression(typed: Text) -> Text:
        return respelled(typed, renaming.with_states(typed, new_state))

    if not isinstance(definition, Map):
        return definition
    parts = (
        (key, with_texts(part, expression) if key in _EXPRESSIONS else part)
        for key, part in definition.items()
    )
    return with_entries(definition, parts)
