"""A node that is written short, as in `Disease: 1%`, which gives its probability of yes."""

from __future__ import annotations

from collections.abc import Container

from bnet.expressions.renaming import mentions
from bnet.spec.document import Map, Seq, Text, Value, lookup, text

_STATES = ["yes", "no"]


def is_short(definition: Value | None, params: Container[str]) -> bool:
    """Whether a definition is a probability. Other text is left for the reader to refuse."""
    if not isinstance(definition, Text) or not definition:
        return False
    names = [each.name for each in mentions(definition)]
    # A name with a dot is a param of an instance.
    return all(name in params or "." in name for name in names) and ":" not in definition


def in_full(definition: Value, params: Container[str]) -> Value:
    """Return a node's definition as a mapping, if it is written short."""
    if not is_short(definition, params):
        return definition
    yes, no, states, table = (text(word, definition.line) for word in (*_STATES, "states", "table"))
    row = Map({yes: definition})
    full = Map({states: Seq([yes, no]), table: row})
    row.line = full.line = definition.line
    return full


def shortened(definition: Value) -> Value:
    """Return the probability that a definition amounts to, or else the definition itself."""
    given = lookup(definition)
    row = lookup(given.get("table"))
    is_plain = len(given) == 2 and given.get("states") == _STATES and list(row) == ["yes"]
    return row["yes"] if is_plain and isinstance(row["yes"], Text) else definition
