"""Whether the observed variables determine the effect of an intervention, and by what formula.

This is the ID algorithm (Shpitser and Pearl, 2006), in the form that Tian and Pearl (2002) gave it.
A *district* is a set of observed variables that latent causes join to one another. A distribution
is a product with one factor for each district, and so is a distribution after an intervention. The
effect is identified if each factor of the second can be got from the first.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from bnet.model.graph import Graph
from bnet.model.ordering import reachable
from bnet.support.text import printable, shorten


class Step(NamedTuple):
    """One step towards a factor: sum out all but `kept`, and take the factor of a district."""

    kept: Set[int]
    district: Set[int]


class LatentGraph(NamedTuple):
    """A graph of which some variables are never observed."""

    graph: Graph[int]
    latent: Set[int]

    def ancestors(self, starts: Iterable[int], among: Container[int]) -> set[int]:
        """Return the observed ancestors by paths whose observed variables are all `among` these."""
        graph, latent = self
        found = reachable(
            starts, lambda v: [p for p in graph.parents(v) if p in among or p in latent]
        )
        return found.keys() - latent

    def with_parents(self, variables: Set[int]) -> set[int]:
        """Return some observed variables, and those that lead to them through latent ones alone."""
        graph, latent = self
        found = reachable(
            variables, lambda v: graph.parents(v) if v in variables or v in latent else ()
        )
        return found.keys() - latent

    def districts(self, variables: Set[int]) -> list[set[int]]:
        """Split some observed variables into districts, as if the others were not there."""
        graph, latent = self
        members = reachable(variables, lambda v: [p for p in graph.parents(v) if p in latent])

        def joined(v: int) -> list[int]:
            children = [c for c in graph.children(v) if c in members] if v in latent else []
            return [*children, *(p for p in graph.parents(v) if p in latent)]

        found, seen = [], set[int]()
        for variable in sorted(variables):
            if variable not in seen:
                found.append(reachable([variable], joined).keys() - latent)
                seen |= found[-1]
        return found

    def identify(self, causes: Set[int], outcomes: Collection[int]) -> list[list[Step]] | None:
        """Return the steps to each factor of P(outcomes | do(causes)), or None if it is unknown."""
        observed = self.graph.ancestors(outcomes).keys() - self.latent
        district_of = {v: district for district in self.districts(observed) for v in district}
        factors = []
        for wanted in self.districts(self.ancestors(outcomes, observed - causes)):
            steps = [Step(observed, district_of[min(wanted)])]
            while (district := steps[-1].district) != wanted:
                if (kept := self.ancestors(wanted, district)) == district:
                    return None  # this district is a hedge
                steps += [Step(kept, each) for each in self.districts(kept) if wanted <= each]
            factors.append(steps)
        return factors

    def identifies(self, causes: Set[int], outcomes: Set[int], given: Set[int]) -> bool:
        """Whether P(outcomes | do(causes), given) is identified, by the IDC algorithm."""
        graph, causes, given = self.graph, set(causes), set(given)
        if self.identify(causes, outcomes | given) is not None:
            return True
        for variable in sorted(given):
            # If it has no back door to the outcomes, to see it is the same as to set it.
            cut = {
                c: [p for p in graph.parents(c) if p != variable] for c in graph.children(variable)
            }
            rest = graph.with_parents(cut | dict.fromkeys(causes, ()))
            if rest.d_connected([variable], (causes | given) - {variable}).isdisjoint(outcomes):
                causes.add(variable)
                given.remove(variable)
        return self.identify(causes, outcomes | given) is not None

    def open_path(self, causes: Set[int], outcomes: Set[int]) -> list[int]:
        """Return a back-door path that adjusting cannot close, or [] if none is found."""
        graph = self.graph
        known = graph.ancestors(causes | outcomes).keys() - self.latent - outcomes
        known -= graph.descendants(causes).keys()
        # A visit is a variable, and whether the path enters it from a child, as in Bayes-ball.
        paths = {(p, True): [cause, p] for cause in sorted(causes) for p in graph.parents(cause)}
        for variable, from_child in (pending := list(paths)):
            path = paths[variable, from_child]
            if variable in outcomes:
                return path
            visits = [] if variable in known else [(c, False) for c in graph.children(variable)]
            if from_child != (variable in known):
                visits += [(parent, True) for parent in graph.parents(variable)]
            for visit in visits:
                if visit not in paths and visit[0] not in causes:
                    paths[visit] = [*path, visit[0]]
                    pending.append(visit)
        return []

    def why_not(self, causes: Set[int], outcomes: Set[int], names: Sequence[str]) -> str:
        """Return the end of a sentence that says why an effect is not identified."""
        if not (path := self.open_path(causes, outcomes)):
            return "a latent node confounds it"
        text = shorten(names[path[0]])
        for before, variable in pairwise(path):
            arrow = "->" if before in self.graph.parents(variable) else "<-"
            text += f" {arrow} {shorten(names[variable])}{' (latent)' * (variable in self.latent)}"
        return f"no observed node can close the path {printable(shorten(text, 1000))}"
