"""Whether one of our nodes can be bound in place of a part's root. It goes by what is written."""

from __future__ import annotations

from collections.abc import Mapping

from bnet.expressions.renaming import mentions
from bnet.spec.document import Map, Seq, Text, Value, lookup, texts_in, to_python
from bnet.spec.kinds.registry import KINDS, kind_keys
from bnet.spec.parts.expansion import Flat
from bnet.support.text import listing, quote

_NUMERIC = ("range", *kind_keys(lambda kind: kind.chooses_bins and kind.key != "given"))


def written_states(definition: Value) -> list[Text] | None:
    """Return the states of a node or the options of a decision, if its definition lists them."""
    given = lookup(definition)
    if isinstance(listed := given.get("states", given.get("options")), Seq | Text):
        return list(texts_in(listed))
    if "range" in given:
        return None
    row = given.get("utility")
    if "table" in given:
        row = _first_row(given["table"])
    return list(row) if isinstance(row, Map) else None


def _first_row(nest: Value) -> Map | None:
    """Return the first mapping in a table that holds numbers alone."""
    if not isinstance(nest, Map):
        return None
    if all(isinstance(part, Text) and part not in ("solve", "uniform") for part in nest.values()):
        return nest
    return next(filter(None, map(_first_row, nest.values())), None)


def _is_number(given: Mapping[str, Value]) -> bool:
    return any(key in given for key in _NUMERIC) or ("given" in given and "states" not in given)


def _sources(definition: Value, flat: Flat) -> set[str]:
    """Return the nodes of a part that a definition names."""
    given, found = lookup(definition), set[str]()
    for key, part in given.items():
        if key in ("parents", "previous"):
            found.update(filter(None, texts_in(part)))
        elif key in KINDS:
            named = {each.name for typed in texts_in(part) for each in mentions(typed)}
            found.update(name for name in named if name not in flat.params and name in flat.nodes)
            found.update(lookup(lookup(part).get(KINDS[key].by_parent or "")))
    return found


def misfit(part: Flat, name: str, root: Value, ours: Value) -> str | None:
    """Say why a node cannot take the place of a root, if it cannot.

    A root that says nothing of its values takes any node. So does any root take a node whose states
    are still to come from data.
    """
    if parents := sorted(_sources(root, part) - {name}) or lookup(root).get("previous"):
        return f"only a root can be bound, and this depends on {listing(parents)}"
    theirs, own = written_states(root), written_states(ours)
    numbers = [_is_number(lookup(each)) for each in (root, ours)]
    if theirs is not None and own is not None:
        if set(theirs) != set(own):
            return f"the root has the states {listing(theirs)}, and ours has {listing(own)}"
        if theirs != own and (reader := _order_reader(part, name)):
            cause = f"{quote(reader)} goes by the order of the root's states, {listing(theirs)}"
            return f"{cause}: list ours in that order"
    elif numbers[0] != numbers[1] and (theirs or own):
        return "one is a number, and the other has states"
    ranges = [to_python(lookup(each).get("range", Map())) for each in (root, ours)]
    if ranges[0] and ranges[0] != ranges[1]:
        return "the root's 'range' gives its states, so ours needs the same one"
    return None


def _order_reader(part: Flat, root: str) -> str | None:
    """Return a node of the part whose meaning depends on the order of a root's states."""
    keys = {"counts", *kind_keys(lambda kind: kind.ordered_parent_states)}
    for name, definition in part.nodes.items():
        if not keys.isdisjoint(lookup(definition)) and root in _sources(definition, part):
            return name
    return None
