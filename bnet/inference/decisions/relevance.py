"""From the graph alone: which payoffs a decision can affect, and what it needs to know for them.

It works on nodes, not variables, so a million copies cost no more than one.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bnet.errors import QueryError
from bnet.model.decisions import information_sets
from bnet.model.evidence.findings import Evidence
from bnet.support.text import listing, quote

Knowledge = Mapping[str, Sequence[int]]  # the variables that each open decision knows, in order


class Stage(NamedTuple):
    """One open decision, as backward induction takes it."""

    decision: int  # a variable, as are the parents
    parents: tuple[int, ...]  # the part of what it knows that bears on it
    payoffs: frozenset[int]  # places in the model's utilities


class Situation:
    """A diagram under some evidence. Raises if a finding would have to wait for a choice."""

    def __init__(self, evidence: Evidence) -> None:
        model = self.model = evidence.model
        self.evidence, copies, owners = evidence, model.copies, model.node_of
        self.open = [name for name in model.decisions if copies[name][0] not in evidence.forced]
        fully_set = {
            name
            for name in {owners[variable].name for variable in evidence.forced}
            if all(copy in evidence.forced for copy in copies[name])
        }
        # The links under the evidence: a node that `do` sets has no parents.
        self.graph = model.graph.with_parents(dict.fromkeys(fully_set, ()))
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
        if not self._seen:  # then no finding can be waiting for a choice
            return
        for decision in model.parent_decisions:
            if decision not in self.open:
                continue
            if early := self._seen.intersection(self.graph.descendants([decision])):
                first = next(v for v in evidence.findings if owners[v].name in early)
                raise QueryError(
                    f"{quote(model.variables[first])} depends on the decision {quote(decision)}, "
                    "which is not made yet, so it cannot be known now: name the choice in the "
                    f"evidence too. The options are {listing(model.nodes[decision].states)}."
                )

    def knowledge(self) -> dict[str, list[int]]:
        """Return what each open decision will know, leaving out what the evidence has settled."""
        copies, known = self.model.copies, information_sets(self.model.decisions)
        return {
            name: [copies[each][0] for each in known[name] if each not in self._settled]
            for name in self.open
        }

    def stages(self, knowledge: Knowledge) -> list[Stage]:
        """Return a stage for each decision, in order, with only its requisite observations.

        An observation is requisite if it is d-connected to a payoff that the decision can affect,
        given all else that the decision knows (Lauritzen and Nilsson, 2001).
        """
        model, found = self.model, list[Stage]()
        later: dict[str, Sequence[str]] = {}  # the requisite parents of the later decisions
        for decision, variables in reversed(list(knowledge.items())):
            graph = self.graph.with_parents(dict(later))
            reach = graph.descendants([decision]).keys()
            payoffs = [i for i, u in enumerate(model.utilities) if not reach.isdisjoint(u.sources)]
            known = {model.node_of[variable].name: variable for variable in variables}
            # One copy of a repeated node tells of the others, and settles none of them.
            partly = {name for name in known if model.nodes[name].repeat}
            blocking = (self._settled | known.keys() | {decision}) - partly
            starts = [name for i in payoffs for name in model.utilities[i].sources] if known else []
            connected = graph.d_connected(starts, blocking, partly | self._seen)
            later[decision] = [name for name in known if name in connected]
            requisite = tuple([known[name] for name in later[decision]])
            found.append(Stage(model.copies[decision][0], requisite, frozenset(payoffs)))
        return found[::-1]


def linked_payoffs(decision: int, stages: Collection[Stage]) -> frozenset[int]:
    """Return the payoffs of a decision, of the decisions that share one of those, and so on."""
    found = frozenset[int]().union(*(s.payoffs for s in stages if s.decision == decision))
    while more := [s.payoffs for s in stages if s.payoffs & found and s.payoffs - found]:
        found = found.union(*more)
    return found
