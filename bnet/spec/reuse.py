"""Reading only the nodes that a change to a spec can affect, and keeping the others as they are.

A patch shares every definition that it leaves alone, so a changed one is known by its identity.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain

from bnet.model.assemble import Draft
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.spec.reading.params import PRIOR
from bnet.spec.sections.nodes import NodeReader
from bnet.spec.spec import Spec, spec_of


def draft_nodes(
    spec: Spec, reader: NodeReader, before: Model | None
) -> tuple[dict[str, Draft], dict[str, Node]]:
    """Return the drafts to assemble, and the nodes of `before` that would be built just the same.

    Those have drafts too, as far as the checks need them. While no node has another shape, all the
    checks on the network as a whole still hold, so only the direct links of the rest are needed.
    """
    names, context, drafts = spec.section("nodes"), reader.context, dict[str, Draft]()

    def read(stale: Collection[str]) -> None:
        for name in [name for name in names if name in stale and name not in drafts]:
            drafts[str(name)] = reader.draft(spec.node(name))

    if not (before and before.source.uses and (old := spec_of(before))):
        read(names)
        return drafts, {}
    uses, mentions, graph = before.source.uses, before.source.mentions, before.graph
    was, now = (each.utilities | each.decisions | each.section("nodes") for each in (old, spec))
    edited: set[str] = {name for name in was if now.get(name) is not was[name]}
    edited |= now.keys() - was.keys()
    params = {name for name, value in context.params.values.items() if before.params[name] != value}
    params.update(before.params.keys() - context.params.values.keys(), context.ambiguous)
    stale = edited | {name for name, used in uses.items() if not used.isdisjoint(params)}
    stale.update(doubt.node for doubt in before.doubts if doubt.node)
    if not edited <= was.keys() & now.keys():  # a name in an expression may mean something else
        stale.update(mentions)
    context.mentions.update({name: used for name, used in mentions.items() if name in now})
    read(stale)

    # A uniform quantity is of another kind once an expression names it.
    flipped = set().union(*mentions.values()) ^ set().union(*context.mentions.values())
    read({name for name in flipped & uses.keys() if before.nodes[name].bins})
    # Laws are checked on the prior of their ancestors, and rows are solved from it.
    on_prior = {name for name in mentions if before.nodes[name].kind.law}
    on_prior.update(name for name, used in uses.items() if PRIOR in used)
    if on_prior:
        read(on_prior & graph.descendants([*edited, *drafts]).keys())
    reshaped = edited - drafts.keys()  # decisions, payoffs, and nodes that were removed
    for name, draft in drafts.items():
        if name not in before.nodes or _shape(draft) != _shape(_outline(before.nodes[name])):
            reshaped.add(name)
    read({child for name in reshaped for child in graph.children(name)})

    ready = {name: before.nodes[name] for name in uses if name in names and name not in drafts}
    needed: Iterable[str] = names
    if not reshaped:
        order = sorted(drafts, key=before.depths.__getitem__) if len(drafts) > 1 else list(drafts)
        linked = [*map(graph.parents, order), *(each.parents for each in before.utilities)]
        linked += [decision.knows for decision in before.decisions.values()]
        needed = [name for name in chain(order, *linked) if name in names]
    return {str(name): drafts.get(name) or _outline(ready[name]) for name in needed}, ready


def _outline(node: Node) -> Draft:
    """Return as much of a finished node's draft as the checks on other nodes need."""
    return Draft(
        node.name,
        node.line,
        node.states,
        node.parents,
        previous=node.kind.previous,
        noisy=node.kind.key == "noisy_max",
        compact=bool(node.kind.law),
        repeat=node.repeat,
        bins=node.bins,
    )


def _shape(draft: Draft) -> tuple[object, ...]:
    """Return what other nodes depend on. Bins that have been read again always count as new."""
    lists = map(tuple, (draft.states, draft.parents, draft.previous))
    return *lists, draft.repeat, draft.noisy, id(draft.bins), draft.broken
