"""From a reader's decisions to nodes, and the check that they can be made in their order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.copies import copy_of
from bnet.model.decisions import Decision
from bnet.model.kinds.even import Even
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.text import quote


def decision_node(
    name: str, options: Sequence[str], line: int | None, description: str = "", label: str = ""
) -> Node:
    """A model lists these after its other nodes, in the order in which they are made."""
    states, kind = tuple(map(str, options)), Even(len(options))
    return Node(str(name), states, (), kind, None, description.strip(), label.strip(), line=line)


def namesakes(decisions: Iterable[str], nodes: Sequence[Draft]) -> dict[str, str]:
    """The decisions that evidence could take for a node or one of its copies, with that node."""
    names, found = Names([node.name for node in nodes]), {}
    for name in decisions:
        stem, copy = copy_of(name)
        copied = [i for i in names.candidates(stem) if 0 < copy <= (nodes[i].repeat or 0)]
        for place in names.candidates(name) + copied:
            found[name] = nodes[place].name
    return found


def admit_payoffs(entries: int) -> None:
    if entries > limits.FORMULA_ENTRIES:
        raise mistake(f"its payoffs pass the limit of {limits.FORMULA_ENTRIES:,} entries")


def why_unusable(name: str, drafts: Mapping[str, Draft]) -> str | None:
    """Why a decision cannot know a node, or a payoff depend on it, if it is repeated or a copy."""
    stem, copy = (name, 1) if name in drafts else copy_of(name)
    if not (copy and stem in drafts and drafts[stem].repeat):
        return None
    return (
        f"decisions and payoffs cannot use the repeated node {quote(stem)}, or one of its copies: "
        "sum it up in a node of its own, such as a 'value' with count, and use that"
    )


def check_diagram(model: Model, problems: Problems) -> None:
    """Nodes that are missing, for mistakes of their own, are passed over."""
    decisions = model.decisions
    if len(decisions) > limits.DECISIONS:
        last = list(decisions.values())[-1]
        problems.add(f"the network passes the limit of {limits.DECISIONS:,} decisions", last.line)
    _check_order(model.nodes, decisions, problems)
    for name in model.graph.descendants(decisions):
        if model.nodes[name].limits:
            cause = "'outside: drop' on a value would rule out choices of a decision above it"
            problems.add(f"{cause}: use 'outside: nearest'", model.nodes[name].line, name)


def _check_order(
    nodes: Mapping[str, Node], decisions: Mapping[str, Decision], problems: Problems
) -> None:
    places = {name: place for place, name in enumerate(decisions)}
    for name, decision in decisions.items():
        for known in decision.knows:
            paths = _paths(nodes, known) if known in nodes else {}
            for late in [each for each in paths if places.get(each, -1) >= places[name]][:1]:
                route = [late]
                while route[-1] != known:
                    route.append(paths[route[-1]])
                cycle = " -> ".join([*list(decisions)[places[name] : places[late]], *route, name])
                cause = (
                    "this very decision" if late == name else f"the later decision {quote(late)}"
                )
                what = cause if late == known else f"{quote(known)}, which depends on {cause}"
                problems.add(
                    f"decision {quote(name)}: it knows {what}. That is a cycle: {cycle}. "
                    "Decisions are made in the order listed: change that, or what this one knows.",
                    decision.line,
                )


def _paths(nodes: Mapping[str, Node], name: str) -> dict[str, str]:
    """A node and its ancestors, each with the next on a shortest way down to it."""
    found, pending = {name: name}, [name]
    for each in pending:
        for source in nodes[each].sources:
            if source in nodes and source not in found:
                found[source] = each
                pending.append(source)
    return found
