"""The one path from a reader's drafts to valid nodes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bnet.errors import mistake
from bnet.model.copies import copy_of
from bnet.model.domains.bins import Bins
from bnet.model.doubts import Doubt, placed
from bnet.model.kinds.base import Kind
from bnet.model.kinds.chain import Chain, earlier
from bnet.model.kinds.even import Even
from bnet.model.kinds.table import Tabular
from bnet.model.node import Node
from bnet.model.ordering import dependency_order
from bnet.model.problems import AlreadyReported, Problems
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.caching import cached_property
from bnet.support.text import decimal, quote, unknown


@dataclass(eq=False)
class Draft:
    """A node as a reader found it, not yet checked.

    `table` is called once the parents are known and the size is admitted, with the parents'
    drafts and the nodes finished so far. Ancestors are finished first. It gives a plain table or
    another kind, and may settle the states of a node that leaves its bins to be chosen.

    A node with `previous` has `first` called so. Its `table` waits until all the others are done.
    """

    name: str
    line: int | None = None
    states: Sequence[str] = ()
    parents: Sequence[str] = ()
    parents_line: int | None = None
    table: Maker | None = None
    previous: Sequence[str] = ()
    first: Maker | None = None
    noisy: bool = False  # whether that will be a NoisyMax, which takes far less room
    compact: bool = False  # whether it will be a formula or the like, which limits itself
    gathered: Collection[str] = ()  # the parents that stand for all their copies
    weakest: int = 0  # its state that means no effect: the first, or -1 for the last
    repeat: int | None = None
    bins: Bins | None = None
    label: str = ""
    state_labels: Sequence[str] = ()
    state_numbers: tuple[float, ...] = ()
    description: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    limits: tuple[float, float] | None = None
    broken: bool = False  # a mistake is on the list, so skip what depends on it

    @cached_property
    def positions(self) -> dict[str, int]:
        return {state: position for position, state in enumerate(self.states)}


Maker = Callable[[Sequence[Draft], Mapping[str, Node]], Table | Kind]


def ancestors_of(names: Iterable[str], finished: Mapping[str, Node]) -> dict[str, Node]:
    """These nodes and their ancestors, which must all be sound."""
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
    """The nodes that are sound, in the order given. The others' mistakes go on the list.

    Those that are `ready` are taken as they are.
    """
    by_name: dict[str, Draft] = {}
    for draft in drafts:
        if by_name.setdefault(draft.name, draft) is not draft:
            problems.add("the node is declared twice", draft.line, draft.name)
        elif not draft.broken and draft.name not in (ready or ()):
            draft.broken = True
            with problems.catch(draft.line, draft.name):
                _check_names(draft)
                draft.broken = False
    if not by_name:
        problems.add("the network has no nodes")
    _check_copies(by_name, problems)

    order, cycles = dependency_order({name: draft.parents for name, draft in by_name.items()})
    for cycle in cycles:
        start = by_name[cycle[0]]
        cause = f"the parents form a cycle: {' -> '.join(cycle)}. Remove one of these links."
        cause += " A parent in the step before goes in 'previous'." * bool(start.repeat)
        problems.add(cause, start.parents_line or start.line, start.name)

    if not cycles:
        _check_steps(by_name, problems)

    nodes = dict(ready or {})
    finished = {name: _as_ancestor(node) for name, node in nodes.items()}
    room = limits.TABLE_ENTRIES - sum(p.entries for n in nodes.values() for p in n.kind.parts)
    pending = [by_name[name] for name in order if name not in nodes]
    for draft in pending:
        with problems.catch(draft.line, draft.name):
            parents = _parents(draft, by_name, problems)
            if (make := draft.first or draft.table) is None:
                raise mistake("the node has no table")
            room -= _admit(draft, parents, room)
            node = nodes[draft.name] = _node(draft, make(parents, finished))
            finished[draft.name] = _as_ancestor(node, bool(draft.previous))
    for draft in [draft for draft in pending if draft.previous]:
        first = nodes.pop(draft.name, None)
        with problems.catch(draft.line, draft.name):
            parents = [*_parents(draft, by_name, problems), *_previous(draft, by_name)]
            assert draft.table
            room -= _admit(replace(draft, noisy=False), parents, room)
            later = _node(draft, draft.table(parents, finished))
            if first:
                kind = Chain(later.table, first.table, tuple(map(str, draft.previous)))
                nodes[draft.name] = replace(later, kind=kind)
    return {nodes[name].name: nodes[name] for name in by_name if name in nodes}


def _node(draft: Draft, made: Table | Kind) -> Node:
    labels = tuple(map(_note, draft.state_labels, draft.states))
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
    )


def _as_ancestor(node: Node, in_time: bool = False) -> Node:
    """A step in time has no one prior, so the nodes below it must allow for any of its states."""
    if in_time or node.kind.previous:
        return replace(node, parents=(), kind=Even(len(node.states)))
    return node


def _note(text: str, name: str) -> str:
    """Many tools repeat a name as its own label, which says nothing."""
    return "" if text.strip() == name else str(text.strip())


def _check_names(draft: Draft) -> None:
    if not draft.name.strip():
        raise mistake("a node needs a name")
    if not draft.states:
        raise mistake("the node has no states")
    if not all(state.strip() for state in draft.states):
        raise mistake("one of the states has no name")
    listed = {"state": draft.states, "parent": draft.parents, "previous node": draft.previous}
    for kind, names in listed.items():
        if len(set(names)) < len(names):
            raise mistake(
                f"the {kind} {quote(Counter(names).most_common(1)[0][0])} is listed twice"
            )


def _check_copies(drafts: Mapping[str, Draft], problems: Problems) -> None:
    variables = links = 0
    inner = {parent for draft in drafts.values() for parent in (*draft.parents, *draft.previous)}
    for draft in drafts.values():
        stem, copy = copy_of(draft.name)
        if stem in drafts and 0 < copy <= (drafts[stem].repeat or 0):
            cause = f"a copy of the repeated node {quote(stem)} has the same name: rename one"
            problems.add(cause, draft.line, draft.name)
        copies, leaves = draft.repeat or 1, 0
        repeats = [drafts[name].repeat for name in draft.parents if name in drafts]
        if draft.name not in inner and not (any(repeats) or draft.noisy or draft.previous):
            copies, leaves = 1, copies
        variables += copies * max(1, draft.noisy * len(draft.parents))  # and helpers
        links += copies * (len(draft.parents) + len(draft.previous))
        for count, most, what in (
            (variables, limits.VARIABLES, "variables"),
            (leaves, limits.COPIES, "variables"),
            (links, limits.LINKS, "links"),
        ):
            if count > most:
                cause = f"the network passes the limit of {most:,} {what}, counting each repeat"
                problems.add(cause, draft.line, draft.name)
                problems.raise_any()


def _check_steps(drafts: Mapping[str, Draft], problems: Problems) -> None:
    """A node that gathers all the steps of a chain cannot also lead to it. Two steps show that."""
    if not any(draft.previous and draft.repeat for draft in drafts.values()):
        return
    needs: dict[tuple[str, int], list[tuple[str, int]]] = {}
    for name, draft in drafts.items():
        for step in (1, 2):
            needs[name, step] = [(parent, 1) for parent in draft.previous if step == 2]
            for parent in filter(drafts.__contains__, draft.parents):
                paired = drafts[parent].repeat == draft.repeat
                needs[name, step] += [(parent, each) for each in ([step] if paired else (1, 2))]
    for cycle in dependency_order(needs)[1][:1]:
        names = (f"{name}_{step}" if drafts[name].repeat else name for name, step in cycle)
        cause = f"the steps form a cycle: {' -> '.join(names)}. Remove one of these links."
        problems.add(cause, drafts[cycle[0][0]].line, cycle[0][0])


def _previous(draft: Draft, drafts: Mapping[str, Draft]) -> list[Draft]:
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
    return [replace(drafts[name], name=earlier(name)) for name in draft.previous]


def _parents(draft: Draft, drafts: Mapping[str, Draft], problems: Problems) -> list[Draft]:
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
            parents.append(parent)
            continue
        problems.add(cause, draft.parents_line or draft.line, draft.name)
    if draft.broken or len(parents) < len(draft.parents) or any(p.broken for p in parents):
        raise AlreadyReported
    return parents


def _admit(draft: Draft, parents: Sequence[Draft], room: int) -> int:
    if draft.compact:
        return 0
    sizes = [len(parent.states) for parent in parents]
    entries = len(draft.states) * (
        len(draft.states) * sum(sizes) if draft.noisy else math.prod(sizes)
    )
    if entries > room:
        count = f"{entries:,}" if entries < 10**15 else f"over {decimal(1e15)}"
        raise mistake(
            f"its table would have {count} entries, which takes the network past "
            f"the limit of {limits.TABLE_ENTRIES:,}"
        )
    return entries
