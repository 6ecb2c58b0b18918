"""From the graph alone: which payoffs a decision can affect, and what it needs to know for them.

It works on nodes, not variables, so a million copies cost no more than one.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from bnet.errors import QueryError
from bnet.model.decisions import information
from bnet.model.evidence.findings import Evidence
from bnet.model.ordering import reachable
from bnet.support.text import listing, quote

Knowledge = Mapping[str, Sequence[int]]  # the variables that each open decision knows, in order


class Stage(NamedTuple):
    decision: int  # a variable, as are the parents
    parents: tuple[int, ...]  # the part of what it knows that bears on it
    payoffs: frozenset[int]  # places in the model's utilities


class Situation:
    """A diagram under some evidence. Raises if a finding would have to wait for a choice."""

    def __init__(self, evidence: Evidence) -> None:
        model = self.model = evidence.model
        self.evidence, copies, owners = evidence, model.copies, model.owners
        self.open = [name for name in model.decisions if copies[name][0] not in evidence.forced]
        self._cut = {
            name
            for name in {owners[variable].name for variable in evidence.forced}
            if all(map(evidence.forced.__contains__, copies[name]))
        }
        self._seen = {owners[variable].name for variable in evidence.findings}
        self._seen.update(name for name in model.quantities if model.nodes[name].limits)
        # A quantity that is only known to lie in a bin has more to tell.
        numbers = evidence.numbers.keys() | evidence.settings.keys()
        self._settled = {
            node.name
            for variable in (*evidence.observed, *evidence.forced)
            if not (node := owners[variable]).repeat
            and (node.name not in model.quantities or variable in numbers)
        }
        for decision in model.governing if self._seen else ():
            if decision in self.open and (early := self._seen & self.below([decision])):
                first = next(v for v in evidence.findings if owners[v].name in early)
                raise QueryError(
                    f"{quote(model.variables[first])} depends on the decision {quote(decision)}, "
                    "which is not made yet, so it cannot be known now: name the choice in the "
                    f"evidence too. The options are {listing(model.nodes[decision].states)}."
                )

    def below(self, decisions: Iterable[str]) -> set[str]:
        """These, and the chance nodes that they can affect."""
        return set(reachable(decisions, self._children))

    def _children(self, name: str) -> list[str]:
        return [child for child in self.model.graph.children(name) if child not in self._cut]

    def knowledge(self) -> dict[str, list[int]]:
        """Without what is settled already."""
        copies, known = self.model.copies, information(self.model.decisions)
        return {
            name: [copies[each][0] for each in known[name] if each not in self._settled]
            for name in self.open
        }

    def stages(self, knowledge: Knowledge) -> list[Stage]:
        """In order. A decision is linked to only the requisite part of what it knows."""
        model, found = self.model, list[Stage]()
        parents: dict[str, Sequence[str]] = {}  # of the later decisions
        informs: dict[str, list[str]] = {}

        def children(name: str) -> list[str]:
            return self._children(name) + informs.get(name, [])

        for decision, variables in reversed(list(knowledge.items())):
            reach = reachable([decision], children).keys()
            payoffs = [i for i, u in enumerate(model.utilities) if not reach.isdisjoint(u.sources)]
            known = {model.owners[variable].name: variable for variable in variables}
            # One copy of a repeated node tells of the others, and settles none of them.
            partly = {name for name in known if model.nodes[name].repeat}
            blocking = (self._settled | known.keys() | {decision}) - partly

            # Bayes-ball (Shachter, 1998), from the payoffs. Each visit is from below or above.
            visits = [(name, True) for i in payoffs for name in model.utilities[i].sources]
            visited = set[tuple[str, bool]]()
            while visits and known:
                if (visit := visits.pop()) in visited:
                    continue
                visited.add(visit)
                name, from_below = visit
                observed = name in blocking or name in partly or name in self._seen
                if name not in blocking:
                    visits += [(child, False) for child in children(name)]
                if (name not in blocking if from_below else observed) and name not in self._cut:
                    sources = parents.get(name) or model.nodes[name].sources
                    visits += [(source, True) for source in sources]
            parents[decision] = [n for n in known if (n, True) in visited or (n, False) in visited]
            for name in parents[decision]:
                informs.setdefault(name, []).append(decision)
            requisite = tuple([known[name] for name in parents[decision]])
            found.append(Stage(model.copies[decision][0], requisite, frozenset(payoffs)))
        return found[::-1]


def linked(decision: int, stages: Collection[Stage]) -> frozenset[int]:
    """The payoffs of a decision, of the decisions that share one of those, and so on."""
    found = frozenset[int]().union(*(s.payoffs for s in stages if s.decision == decision))
    while more := [s.payoffs for s in stages if s.payoffs & found and s.payoffs - found]:
        found = found.union(*more)
    return found


def within(payoffs: frozenset[int], stages: Iterable[Stage]) -> list[Stage]:
    return [stage for stage in stages if stage.payoffs & payoffs]
