"""The one way in which a document is changed: by setting or removing the value at a path."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from bnet.spec.document import Map, Text, Value, text


class Patch(NamedTuple):
    """One change. A key that is set keeps its place if it has one, and otherwise goes last."""

    path: tuple[str, ...]  # the keys that lead to the value, such as ("nodes", "Rain", "table")
    value: Value | None  # None removes the key, if it is there
    first: bool = False  # whether the key goes before all the others of its mapping


def apply(document: Map, patches: Iterable[Patch]) -> Map:
    """Return a document with the patches applied in order, leaving the given one as it is.

    Each mapping on a patch's path is copied, or made if it is missing. A copy has no line or span,
    since it is not what the text says. All other values are shared, and keep theirs.
    """
    root = Map(document)
    copies: dict[int, Map] = {}  # by id, so that many patches copy a large section only once
    for patch in patches:
        *way, key = (each if isinstance(each, Text) else text(each) for each in patch.path)
        mapping = root
        for step in way:
            inner = mapping.get(step)
            if id(inner) not in copies:
                inner = mapping[step] = Map(inner) if isinstance(inner, Map) else Map()
                copies[id(inner)] = inner
            mapping = copies[id(inner)]
        if patch.value is None:
            mapping.pop(key, None)
            continue
        mapping[key] = patch.value
        if patch.first:
            for other in [other for other in mapping if other != key]:
                mapping[other] = mapping.pop(other)
    return root
