"""The one path from a reader's drafts to valid nodes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bnet.errors import mistake
from bnet.model.copies import copy_of
from bnet.model.domains.bins import Bins
from bnet.model.domains.domain import CATEGORICAL, Domain
from bnet.model.kinds.base import Kind
from bnet.model.kinds.chain import Chain, previous_name
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.node import Node
from bnet.model.ordering import dependency_order
from bnet.model.problems import AlreadyReported, Doubt, Problems, placed
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.caching import cached_property
from bnet.support.text import decimal, quote, unknown

UNSETTLED = ("unsettled",)  # the states of a quantity's draft, until its bins have been chosen


@dataclass(eq=False)
class Draft:
    """A node as a reader found it, not yet checked.

    `table` is called once the parents are known and the size is admitted, with the parents'
    drafts and the nodes finished so far. Ancestors are finished first. It gives a plain table or
    another kind, and may settle the states of a node that leaves its bins to be chosen.

    For a node with `previous`, `first` is called in that way, and `table` waits until all the other
    nodes are finished, since those in the step before may come later in the order.
    """

    name: str
    line: int | None = None
    states: Sequence[str] = ()
    parents: Sequence[str] = ()
    parents_line: int | None = None
    table: Maker | None = None
    previous: Sequence[str] = ()
    first: Maker | None = None
    noisy: bool = False  # whether it will be a NoisyMax, which takes far less room than a table
    compact: bool = False  # whether it needs no full table, and so checks its own size
    gathered: Collection[str] = ()  # the parents that stand for all their copies
    weakest: int = 0  # the state of a NoisyMax that means no effect: 0, or -1 for the last
    repeat: int | None = None
    bins: Bins | None = None
    label: str = ""
    state_labels: Sequence[str] = ()
    state_numbers: tuple[float, ...] = ()
    description: str = ""
    latent: bool = False
    placeholder: bool = False
    doubts: list[Doubt] = field(default_factory=list)
    limits: tuple[float, float] | None = None  # the range that its number is truncated to
    awaits_states: bool = False  # whether it has no states yet, because data is to give them
    # Whether it is a chain of quantities, reads `index` or descends from such a node, and so is
    # checked over the steps. That takes them all, so any bins left to be chosen are settled last.
    over_steps: bool = False
    broken: bool = False  # a mistake is on the list, so skip what depends on it

    @cached_property
    def positions(self) -> dict[str, int]:
        return {state: position for position, state in enumerate(self.states)}

    @property
    def domain(self) -> Domain:
        """The values that it can take. If it chooses its own bins, read this only after it has."""
        return self.bins.domain if self.bins else CATEGORICAL


# Makes a node's distribution, from its parents' drafts and the nodes that are finished.
Maker = Callable[[Sequence[Draft], Mapping[str, Node]], Table | Kind]


def ancestors_of(names: Iterable[str], finished: Mapping[str, Node]) -> dict[str, Node]:
    """Return these nodes and their ancestors, which must all be sound."""
    found: dict[str, Node] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in finished:
            raise AlreadyReported
        if name not in found:
            found[str(name)] = finished[name]
            pending.extend(finished[name].parents)
    return found


def assemble(
    drafts: Iterable[Draft], problems: Problems, ready: Mapping[str, Node] | None = None
) -> dict[str, Node]:
    """Return the nodes that are sound, in the order given. The others' mistakes go on the list.

    The nodes that are `ready` are taken as they are. They need drafts only as others' parents.
    """
    by_name: dict[str, Draft] = {}
    for draft in drafts:
        if by_name.setdefault(draft.name, draft) is not draft:
            problems.add("the node is declared twice", draft.line, draft.name)
        elif not (draft.broken or draft.name in (ready or ())) and (cause := _name_fault(draft)):
            problems.add(cause, draft.line, draft.name)
            draft.broken = True
    if not (by_name or ready):
        problems.add("the network has no nodes")
    _check_copies(by_name, problems)

    order, cycles = dependency_order({name: draft.parents for name, draft in by_name.items()})
    for cycle in cycles:
        start = by_name[cycle[0]]
        cause = f"the parents form a cycle: {' -> '.join(cycle)}. Remove one of these links."
        if start.repeat:
            cause += " A parent in the step before goes in 'previous'."
        problems.add(cause, start.parents_line or start.line, start.name)

    if not cycles:
        _check_steps(by_name, problems)

    nodes = dict(ready or {})
    finished = {name: _as_ancestor(node) for name, node in nodes.items()}
    room = limits.TABLE_ENTRIES - sum(p.entries for n in nodes.values() for p in n.kind.parts)
    pending = [by_name[name] for name in order if name not in nodes]
    for draft in pending:
        try:
            parents = _parents(draft, by_name, problems)
            if (make := draft.first or draft.table) is None:
                raise mistake("the node has no table")
            room -= _admit(draft, parents, room)
            node = nodes[draft.name] = _node(draft, make(parents, finished))
            # Descendants are checked on the prior of what is finished, and a cycle has no prior.
            if not cycles or finished.keys() >= set(draft.parents):
                finished[draft.name] = _as_ancestor(node, bool(draft.previous))
        except Exception as error:
            problems.note(error, draft.line, draft.name)
    for draft in [draft for draft in pending if draft.previous]:
        first = nodes.pop(draft.name, None)
        with problems.catch(draft.line, draft.name):
            parents = [*_parents(draft, by_name, problems), *_previous(draft, by_name)]
            assert draft.table
            room -= _admit(replace(draft, noisy=False), parents, room)
            later = _node(draft, draft.table(parents, finished))
            if first:
                nodes[draft.name] = _chain(first, later, tuple(map(str, draft.previous)))
    return {nodes[name].name: nodes[name] for name in by_name if name in nodes}


def _chain(first: Node, later: Node, previous: tuple[str, ...]) -> Node:
    """Join a node's first step and its later ones."""
    if law := later.kind.law:
        return replace(later, kind=replace(law, first=first.kind.law, before=previous))
    return replace(later, kind=Chain(later.table, first.table, previous))


def check_bins_settled(parents: Sequence[Draft]) -> None:
    """Refuse to make a table over bins that have yet to be chosen."""
    for parent in parents:
        if parent.over_steps and parent.bins and parent.bins.chosen:
            raise mistake(
                f"it needs the bins of {quote(parent.name)}, which are chosen to suit all its "
                "copies: give that node a 'range' with its own bins, or read it in an expression"
            )


def _node(draft: Draft, made: Table | Kind) -> Node:
    labels = tuple(map(_note, draft.state_labels, draft.states)) if draft.state_labels else ()
    return Node(
        str(draft.name),
        tuple(map(str, draft.states)),
        tuple(map(str, draft.parents)),
        Tabular(made) if isinstance(made, Table) else made,
        draft.repeat,
        _note(draft.description, draft.name),
        _note(draft.label, draft.name),
        labels if any(labels) else (),
        draft.bins,
        draft.line,
        placed(draft.doubts, str(draft.name)) if draft.doubts else (),
        draft.limits,
        draft.state_numbers,
        draft.latent,
        draft.placeholder,
    )


def _as_ancestor(node: Node, in_time: bool = False) -> Node:
    """Return a node as the checks of its descendants see it.

    A step in time has no one prior, so they must allow for any of its states.
    """
    if in_time or node.kind.previous:
        return replace(node, parents=(), kind=UniformRoot(len(node.states)))
    return node


def _note(text: str, name: str) -> str:
    """Return a label or description, or "" if it only repeats the name, as many tools' do."""
    return "" if not text or text.strip() == name else str(text.strip())


def _name_fault(draft: Draft) -> str | None:
    """Return what is wrong with the names in a draft, or None."""
    if not draft.name.strip():
        return "a node needs a name"
    if not draft.states and not draft.awaits_states:
        return "the node has no states"
    if not all(map(str.strip, draft.states)):
        return "one of the states has no name"
    listed = (("state", draft.states), ("parent", draft.parents), ("previous node", draft.previous))
    for what, names in listed:
        if len(names) > 1 and len(set(names)) < len(names):
            return f"the {what} {quote(Counter(names).most_common(1)[0][0])} is listed twice"
    return None


def _check_copies(drafts: Mapping[str, Draft], problems: Problems) -> None:
    """Check that no node is named like a copy of another, and that the copies are not too many."""
    variables = links = 0
    repeats = {name: draft.repeat for name, draft in drafts.items() if draft.repeat}
    inner = {parent for draft in drafts.values() for parent in (*draft.parents, *draft.previous)}
    for name, draft in drafts.items():
        stem, copy = copy_of(name) if repeats else ("", 0)
        if 0 < copy <= repeats.get(stem, 0):
            cause = f"a copy of the repeated node {quote(stem)} has the same name: rename one"
            problems.add(cause, draft.line, name)
        copies, leaves = draft.repeat or 1, 0
        is_leaf = name not in inner and not (draft.noisy or draft.previous)
        if is_leaf and repeats.keys().isdisjoint(draft.parents):
            copies, leaves = 1, copies  # a leaf's findings are counts, so it has a higher limit
        variables += copies * (len(draft.parents) or 1) if draft.noisy else copies  # with helpers
        links += copies * (len(draft.parents) + len(draft.previous))
        if variables > limits.VARIABLES or leaves > limits.COPIES:
            passed = (
                f"{limits.VARIABLES if variables > limits.VARIABLES else limits.COPIES:,} variables"
            )
        elif links > limits.LINKS:
            passed = f"{limits.LINKS:,} links"
        else:
            continue
        cause = f"the network passes the limit of {passed}, counting each repeat"
        problems.add(cause, draft.line, name)
        problems.raise_any()


def _check_steps(drafts: Mapping[str, Draft], problems: Problems) -> None:
    """Refuse a node that gathers all the steps of a chain and also leads to it.

    Unrolling two steps is enough to show any such cycle.
    """
    if not any(draft.previous and draft.repeat for draft in drafts.values()):
        return
    needs: dict[tuple[str, int], list[tuple[str, int]]] = {}
    for name, draft in drafts.items():
        for step in (1, 2):
            needs[name, step] = [(parent, 1) for parent in draft.previous if step == 2]
            for parent in filter(drafts.__contains__, draft.parents):
                paired = drafts[parent].repeat == draft.repeat
                needs[name, step] += [(parent, each) for each in ([step] if paired else (1, 2))]
    if cycles := dependency_order(needs)[1]:
        cycle = cycles[0]
        names = (f"{name}_{step}" if drafts[name].repeat else name for name, step in cycle)
        cause = f"the steps form a cycle: {' -> '.join(names)}. Remove one of these links."
        problems.add(cause, drafts[cycle[0][0]].line, cycle[0][0])


def _previous(draft: Draft, drafts: Mapping[str, Draft]) -> list[Draft]:
    """Return the drafts of a node's parents in the step before, under the names they have there."""
    for name in draft.previous:
        if name not in drafts:
            raise mistake(unknown("node", name, drafts, " in 'previous'"))
        if drafts[name].broken:
            raise AlreadyReported
        if not draft.repeat or drafts[name].repeat != draft.repeat:
            raise mistake(
                f"{quote(name)} has no copy before this node's: 'previous' takes nodes with the "
                "same 'repeat', and the others go in 'parents'"
            )
    return [replace(drafts[name], name=previous_name(name)) for name in draft.previous]


def _parents(draft: Draft, drafts: Mapping[str, Draft], problems: Problems) -> list[Draft]:
    """Return the drafts of a node's parents, reporting each that it cannot have."""
    rule = "can be the parent only of a node with the same repeat"
    parents = []
    for name in draft.parents:
        parent = drafts.get(name)
        stem, copy = copy_of(name) if parent is None else ("", 0)
        if copy and stem in drafts and drafts[stem].repeat:
            cause = f"{quote(name)} is a copy of {quote(stem)}, which {rule}"
        elif parent is None:
            cause = unknown("parent", name, drafts)
        elif not (parent.repeat in (None, draft.repeat) or name in draft.gathered or draft.broken):
            cause = f"{quote(name)} has repeat {parent.repeat:,}, so it {rule}"
            cause += ", or be named inside count, any, all or sum"
        else:
            if not parent.broken:
                parents.append(parent)
            continue
        problems.add(cause, draft.parents_line or draft.line, draft.name)
    if draft.broken or len(parents) < len(draft.parents):
        raise AlreadyReported
    return parents


def _admit(draft: Draft, parents: Sequence[Draft], room: int) -> int:
    """Return the entries that a node's tables will take, or refuse it if there is no `room`."""
    if draft.compact:
        return 0
    check_bins_settled(parents)
    sizes = [len(parent.states) for parent in parents]
    rows = len(draft.states) * sum(sizes) if draft.noisy else math.prod(sizes)
    entries = rows * len(draft.states)
    if entries > room:
        count = f"{entries:,}" if entries < 10**15 else f"over {decimal(1e15)}"
        raise mistake(
            f"its table would have {count} entries, which takes the network past "
            f"the limit of {limits.TABLE_ENTRIES:,}"
        )
    return entries
