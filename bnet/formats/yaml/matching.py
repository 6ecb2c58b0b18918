"""Matching the entries of a new mapping or list with those that were typed for the old one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bnet.formats.yaml.emit import Path, within_part
from bnet.formats.yaml.pieces import Piece, merged
from bnet.spec.document import is_same
from bnet.spec.nests import is_literal
from bnet.spec.reordering import has_moved


class Step(NamedTuple):
    """An entry to be written."""

    old: int | None  # the entry that was typed for it, if any was
    key: str  # empty in a list
    value: Any


def steps(piece: Piece, new: Any, path: Path, sources: dict[int, Any]) -> list[Step]:
    """Return the entries to write, in order. `sources` has what each merge key would now give."""
    if isinstance(new, list):
        old, items = [repr(entry.value.data) for entry in piece.entries], list(map(repr, new))
        # A name takes its comment along if it moves. A number belongs to its place.
        is_row = len(new) == len(old) and not all(map(_is_name, new))
        places = range(len(new)) if is_row else _by_name(old, items)
        return [Step(i, "", item) for i, item in zip(_in_gaps(places, len(old)), new, strict=True)]
    depth = len(within_part(path))
    # In a model, a part or a definition, the order of the keys means nothing, so it stays as typed.
    is_free = depth == 0 or (depth == 2 and path[-2] != "learned")
    typed = [e.key.data if e.key and not e.is_merge else None for e in piece.entries]
    inherited, names = merged({}, list(sources.values())), set(typed)
    own = {k: v for k, v in new.items() if k in names or not is_same(inherited.get(k), v)}
    given = merged(own, [inherited])
    if given.keys() != new.keys() or not (is_free or list(given) == list(new)):
        own, sources = new, {}  # a merge cannot take a key away, or move one
    # A key that has been renamed still knows where it was typed.
    starts = {entry.start: index for index, entry in enumerate(piece.entries)}
    known = [starts.get(key.start) if getattr(key, "origin", None) else None for key in own]
    places = _by_name(typed, list(own), known)
    if depth > 2 and not sources:  # a state may be renamed by an edit that gives the table again
        places = _in_gaps(places, len(typed))
    found = [Step(place, *entry) for place, entry in zip(places, own.items(), strict=True)]
    if is_free:
        ranks = [-1]  # a new key follows the one that comes before it
        for step in found:
            ranks.append(ranks[-1] if step.old is None else step.old)
        found = [found[i] for i in sorted(range(len(found)), key=lambda i: ranks[i + 1])]
    for index, value in sources.items():
        later = (i for i, step in enumerate(found) if step.old is not None and step.old > index)
        found.insert(next(later, len(found) if index else 0), Step(index, "<<", value))
    return found


def is_nested_anew(key: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether a node's parents have gone or moved, so that no old row of a table is a new one."""
    was, now = ([p] if isinstance(p := own.get("parents", []), str) else p for own in (old, new))
    is_table = key in ("table", "first") and old.get(key) != new.get(key)
    return is_table and (len(now) < len(was) or has_moved(was, now))


def _is_name(item: Any) -> bool:
    return isinstance(item, str) and not is_literal(item)


def _by_name(
    old: Sequence[str | None], new: Sequence[str], known: Sequence[int | None] = ()
) -> list[int | None]:
    """Return the place of each new name among the old, unless it is `known`. None is used twice."""
    taken, found = set(known), list[int | None]()
    free = {name: place for place, name in enumerate(old) if place not in taken}
    for name, place in zip(new, known or [None] * len(new), strict=True):
        found.append(place if place is not None and place in taken else free.pop(name, None))
        taken.discard(place)
    return found


def _in_gaps(places: Sequence[int | None], count: int) -> list[int | None]:
    """Give each new entry the place after that of the one before it, if that has fallen vacant."""
    vacant, found, last = set(range(count)).difference(places), [], -1
    for place in places:
        if place is None and last + 1 in vacant:
            vacant.remove(place := last + 1)
        found.append(place)
        last = last if place is None else place
    return found
