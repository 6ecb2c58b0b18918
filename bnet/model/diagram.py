"""What the readers of influence diagrams share: decisions as nodes, and the checks on them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.copies import copy_of
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.model import Model
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.support import limits
from bnet.support.text import quote


def decision_node(
    name: str, options: Sequence[str], line: int | None, description: str = "", label: str = ""
) -> Node:
    """Return a decision's node. A model lists these last, in the order in which they are made."""
    states, kind = tuple(map(str, options)), UniformRoot(len(options))
    return Node(str(name), states, (), kind, None, description.strip(), label.strip(), line=line)


def namesakes(decisions: Iterable[str], nodes: Sequence[Draft]) -> dict[str, str]:
    """Return each decision that evidence could mistake for a node or its copy, with that node."""
    names, found = Names([node.name for node in nodes]), {}
    for name in decisions:
        stem, copy = copy_of(name)
        copied = [i for i in names.candidates(stem) if 0 < copy <= (nodes[i].repeat or 0)]
        for place in names.candidates(name) + copied:
            found[name] = nodes[place].name
    return found


def admit_payoffs(entries: int) -> None:
    """Raise if a table of payoffs would have too many entries."""
    if entries > limits.FORMULA_ENTRIES:
        raise mistake(f"its payoffs pass the limit of {limits.FORMULA_ENTRIES:,} entries")


def why_unusable(name: str, drafts: Mapping[str, Draft]) -> str | None:
    """Return why a decision cannot know a node, or a payoff depend on it, or None if it can."""
    stem, copy = (name, 1) if name in drafts else copy_of(name)
    if not (copy and stem in drafts and drafts[stem].repeat):
        return None
    return (
        f"decisions and payoffs cannot use the repeated node {quote(stem)}, or one of its copies: "
        "sum it up in a node of its own, such as a 'value' with count, and use that"
    )


def check_diagram(model: Model, problems: Problems) -> None:
    """Report the mistakes in a model's decisions.

    A node that is missing, because of a mistake of its own, is passed over.
    """
    if not (decisions := model.decisions):
        return
    if len(decisions) > limits.DECISIONS:
        last = list(decisions.values())[-1]
        problems.add(f"the network passes the limit of {limits.DECISIONS:,} decisions", last.line)
    _check_order(model, problems)
    for name in model.graph.descendants(decisions):
        if model.nodes[name].limits:
            cause = "'outside: drop' on a value would rule out choices of a decision above it"
            problems.add(f"{cause}: use 'outside: nearest'", model.nodes[name].line, name)


def _check_order(model: Model, problems: Problems) -> None:
    """Report each decision that knows something which depends on it, or on a later decision."""
    nodes, order = model.nodes, list(model.decisions)
    missing = {source for node in nodes.values() for source in node.sources} - nodes.keys()
    graph = model.graph.with_parents(dict.fromkeys(missing, ()))
    places = {name: place for place, name in enumerate(order)}
    for name, decision in model.decisions.items():
        for known in filter(nodes.__contains__, decision.knows):
            rank = {each: nearness for nearness, each in enumerate(graph.ancestors([known]))}
            late = next((each for each in rank if places.get(each, -1) >= places[name]), None)
            if late is None:
                continue
            route = [late]  # a shortest one, since the ancestors are listed nearest first
            while route[-1] != known:
                route.append(min(rank.keys() & graph.children(route[-1]), key=rank.__getitem__))
            cycle = " -> ".join([*order[places[name] : places[late]], *route, name])
            cause = "this very decision" if late == name else f"the later decision {quote(late)}"
            what = cause if late == known else f"{quote(known)}, which depends on {cause}"
            problems.add(
                f"decision {quote(name)}: it knows {what}. That is a cycle: {cycle}. "
                "Decisions are made in the order listed: change that, or what this one knows.",
                decision.line,
            )
