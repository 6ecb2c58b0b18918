"""GeNIe's temporal plate: the nodes that are repeated in time, and their later steps' tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from bnet.errors import mistake
from bnet.formats.foreign.shared.influence import DecisionDraft, UtilityDraft
from bnet.formats.foreign.shared.markup import Element
from bnet.formats.foreign.shared.reading import read_count, unsupported
from bnet.model.assemble import Draft, Maker
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.text import quote, unknown

_DEFAULT_STEPS = "10"  # where the file gives no number
_OUTSIDE = {"init": "an anchor", "anchor": "an anchor", "terminal": "a terminal"}


def read_plate(
    dynamic: Element,
    elements: Mapping[Draft, Element],
    table: Callable[[Draft, Element], Maker],
    problems: Problems,
) -> None:
    """Make the plate's drafts repeated, and make a chain of each that has a table in `dynamic`."""
    given = dynamic.attributes.get("numslices", _DEFAULT_STEPS).strip()
    steps = read_count(given, "numslices", 1, limits.VARIABLES, dynamic.line)
    by_name = {draft.name: draft for draft in elements}
    plate = {d.name for d, own in elements.items() if own.attributes.get("dynamic") == "plate"}
    for draft, own in elements.items():
        draft.repeat = steps if draft.name in plate else None
        broken, draft.broken = draft.broken, True  # and it stays so if the check raises
        with problems.catch(draft.line, draft.name):
            _check_place(draft, own.attributes.get("dynamic"), plate)
            draft.broken = broken
    for element in dynamic.children:
        name, order = (element.attributes.get(key, "").strip() for key in ("id", "order"))
        if name not in by_name:
            problems.add(f"a table for an {unknown('variable', name, by_name)}", element.line)
            continue
        draft = by_name[name]
        broken, draft.broken = draft.broken, True
        with problems.catch(element.line, name):
            if order != "1":
                cause = f"it has a temporal link of order {quote(order)}"
                raise mistake(f"{cause}, and bnet can represent only a lag of one step")
            if not broken:
                draft.previous = _previous(draft, element, plate)
                draft.first, draft.table, draft.broken = draft.table, table(draft, element), False


def _check_place(draft: Draft, place: str | None, plate: set[str]) -> None:
    """Refuse a node whose place, in the plate or out of it, cannot be represented."""
    if place is None:
        if inside := [name for name in draft.parents if name in plate]:
            cause = f"it is outside the temporal plate, and its parent {quote(inside[0])} is inside"
            raise mistake(f"{cause}, so the link has no one step to come from")
    elif place != "plate":
        kind = _OUTSIDE.get(place, f"a {quote(place)}")
        raise unsupported(f"{kind} node of a temporal network", draft.line, draft.name)
    elif isinstance(draft, DecisionDraft | UtilityDraft):
        kind = "decision" if isinstance(draft, DecisionDraft) else "utility node"
        raise unsupported(f"a {kind} inside a temporal plate", draft.line, draft.name)


def _previous(draft: Draft, element: Element, plate: set[str]) -> list[str]:
    """Return a node's parents in the step before, from the element of its later steps' table."""
    names = element.one("parents").text.split()
    if draft.previous:
        raise mistake("the node has two tables of order 1")
    if not names:
        raise mistake("its table of order 1 lists no temporal parents")
    if outside := [name for name in (draft.name, *names) if name not in plate]:
        raise mistake(f"a temporal link joins {quote(outside[0])}, which is no node of the plate")
    return names


def plate_of(model: Model) -> frozenset[str]:
    """Return the nodes to write as the plate, or none if the model has no chain.

    A plate has one length, and no link leads out of it. Of the lengths that could serve, the one
    that saves spelling out the most steps of chains is taken.
    """
    if not model.chained:
        return frozenset()
    fitting, seen = [], set[str]()
    for node in model.repeated:
        if node.name not in seen:
            group = [node, *model.paired(node)]
            seen.update(each.name for each in group)
            children = (child for each in group for child in model.graph.children(each.name))
            if all(model.nodes[child].repeat == node.repeat for child in children):
                fitting += group
    lengths = Counter(node.repeat for node in fitting if node.name in model.chained)
    best = max(lengths, key=lambda steps: lengths[steps] * (steps or 0), default=None)
    return frozenset(node.name for node in fitting if node.repeat == best)
