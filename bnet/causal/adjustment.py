"""What to adjust for, so that an association in the data is the effect of a cause.

A set will do if it closes every path but the causal ones, and holds nothing that lies on or below a
causal path (Shpitser, VanderWeele and Robins, 2010).
"""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Set
from itertools import islice

from bnet.causal.graph import CausalGraph, GraphLike
from bnet.causal.separators import Separators
from bnet.errors import BnetWarning
from bnet.model.causal.identification import LatentGraph
from bnet.network import VariableNames
from bnet.support import arguments
from bnet.support.text import printable, shorten

_LISTING_WORK = (
    30_000  # sets, times the ancestors that each is chosen from: about a 50th of a second
)
_FEWEST_LISTED = 10
_NAMED = 8  # nodes in one sentence


class Paths:
    """The paths between a cause and an outcome, and what adjusting does to them."""

    def __init__(self, graph: CausalGraph, cause: str, outcome: str) -> None:
        self.graph, links = graph, graph.links
        self.cause, self.outcome = graph.ends(cause, outcome)
        self.ancestors = links.ancestors([self.outcome]).keys()
        # The mediators, and the outcome. It is empty if the cause cannot affect the outcome.
        self.causal = (links.descendants([self.cause]).keys() & self.ancestors) - {self.cause}
        self.forbidden = links.descendants(self.causal).keys()
        cut = self.causal.intersection(links.children(self.cause))
        self.back_door = links.with_parents(
            {child: [p for p in links.parents(child) if p != self.cause] for child in cut}
        )

    def sets(self, limit: int | None, avoided: Iterable[int] = ()) -> tuple[list[set[int]], bool]:
        """Return the minimal sets, smallest first, and whether those are all.

        Of sets of one size, the nearest to the outcome is first, as it gives the surest estimate.
        """
        excluded = {*self.forbidden, *self.graph.latent, *avoided}
        separators = Separators(self.back_door, self.outcome, self.cause, excluded)
        limit = limit or max(_LISTING_WORK // len(separators.variables), _FEWEST_LISTED)
        found = list(islice(separators, limit + 1))
        if len(found) <= limit:
            return sorted(found, key=len), True
        smallest = separators.smallest()
        others = sorted((each for each in found if each != smallest), key=len)
        return [smallest, *others][:limit], False

    def best_set(self, avoided: Iterable[int] = ()) -> set[int] | None:
        found, _ = self.sets(_FEWEST_LISTED, avoided)
        return found[0] if found else None

    def will_do(self, adjusted: Set[int]) -> bool:
        is_allowed = adjusted.isdisjoint({self.cause, self.outcome, *self.forbidden})
        return is_allowed and self.outcome not in self.back_door.d_connected([self.cause], adjusted)

    def formula_graph(self, avoided: Collection[int] = ()) -> LatentGraph | None:
        """Return the graph with as few observed variables as identify the effect, if any do.

        The others are taken as latent. Each one less makes for fewer combinations, with more rows.
        """
        links, latent = self.graph.with_latent
        if not self._identified(latent):
            return None
        furthest_first = list(self.ancestors)[::-1]
        for variable in sorted(furthest_first, key=lambda v: v not in avoided):
            if variable not in (self.cause, self.outcome) and self._identified(latent | {variable}):
                latent = latent | {variable}
        return LatentGraph(links, latent)

    def _identified(self, latent: Set[int]) -> bool:
        return bool(LatentGraph(self.graph.links, latent).identify({self.cause}, [self.outcome]))

    def others(self, formula: LatentGraph) -> set[int]:
        """Return the variables that a formula needs, beside the cause and the outcome."""
        return self.ancestors - formula.latent - {self.cause, self.outcome}

    def is_front_door(self, formula: LatentGraph) -> bool:
        """Whether a formula needs only mediators that no latent cause joins to either end."""
        others, ends = self.others(formula), {self.cause, self.outcome}
        return others <= self.causal and ends in formula.districts(others | ends)

    # In words

    def names(self, variables: Iterable[int]) -> str:
        names = [printable(shorten(name)) for name in self.graph.named(variables)]
        if len(names) > _NAMED:
            names[_NAMED - 1 :] = [f"{len(names) - _NAMED + 1:,} more"]
        return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    @property
    def no_effect(self) -> str:
        cause, outcome = self.names([self.cause]), self.names([self.outcome])
        return f"No path of arrows leads from {cause} to {outcome}, so the effect is 0."

    @property
    def not_identified(self) -> str:
        cause, outcome = self.names([self.cause]), self.names([self.outcome])
        why = self.graph.with_latent.why_not({self.cause}, {self.outcome}, self.graph.names)
        return f"effect of {cause} on {outcome} is not identified: {why}. Measure a node on it."

    def describe_formula(self, formula: LatentGraph) -> str:
        way = "front door, through" if self.is_front_door(formula) else "ID algorithm, from"
        names = self.names(self.others(formula))
        return f"No adjustment set works, but the effect is identified by the {way} {names}."

    def describe_set(self, adjusted: Set[int]) -> str:
        """Say what to adjust for, and what would spoil the estimate if it were added."""
        links, ends = self.graph.links, (self.cause, self.outcome)
        usable = set(range(len(self.graph.names))).difference(self.graph.latent, ends, adjusted)
        # To adjust for a variable opens a path if it is connected to both ends.
        one, other = (self.back_door.d_connected([end], adjusted) for end in ends)
        joining, below = one & other, self.forbidden - self.causal
        colliders = {v for v in joining - self.causal if joining.isdisjoint(links.parents(v))}
        effect = f"the effect of {self.names([self.cause])} on {self.names([self.outcome])}"
        reasons: list[tuple[Set[int], str, str]] = [
            (self.causal, "is a mediator", "are mediators"),
            (colliders, "is a collider", "are colliders"),
            (joining, "lies below a collider", "lie below a collider"),
            (below, f"follows from {effect}", f"follow from {effect}"),
        ]
        words = [f"Adjust for {self.names(adjusted)}." if adjusted else "No adjustment is needed."]
        for variables, singular, plural in reasons:
            if own := usable & variables:
                reason = singular if len(own) == 1 else plural
                words.append(f"Do not adjust for {self.names(own)}, which {reason}.")
                usable -= own
        return " ".join(words)


def adjustment_sets(
    graph: GraphLike,
    cause: str,
    outcome: str,
    *,
    hidden: VariableNames = (),
    limit: int | None = None,
) -> list[set[str]]:
    """Return the minimal sets of nodes to adjust for, to find the effect of a cause on an outcome.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The causal graph, which needs no tables. A node that is `latent` cannot be adjusted for.
    cause, outcome : str
        The two nodes.
    hidden : str or iterable of str, optional
        More nodes to take as latent.
    limit : int, optional
        The most sets to give. By default it is all of them, unless they pass about 1,000 in a graph
        of 30 nodes, or 30 in one of 1,000. In any case, no set is smaller than the first.

    Returns
    -------
    list of set of str
        The sets, smallest first. It is ``[]`` if none works, and ``[set()]`` if none is needed.

    Raises
    ------
    ModelError
        If the graph is not valid.
    QueryError
        If a name is unknown, or the answer depends on a learned arrow whose direction is not known.

    Warns
    -----
    BnetWarning
        If there is no `limit`, and the sets are too many to list.

    See Also
    --------
    explain : Say it in words.

    Examples
    --------
    >>> import bnet
    >>> graph = [("Age", "Drug"), ("Age", "Cure"), ("Drug", "Cure")]
    >>> bnet.causal.adjustment_sets(graph, "Drug", "Cure")
    [{'Age'}]
    >>> bnet.causal.adjustment_sets(graph, "Drug", "Cure", hidden="Age")
    []
    """
    paths = Paths(CausalGraph(graph, hidden), cause, outcome)
    found, are_all = paths.sets(None if limit is None else arguments.whole("limit", limit, 1))
    if not are_all and limit is None:
        message = f"there are more adjustment sets than these {len(found):,}: raise the limit"
        warnings.warn(message, BnetWarning, stacklevel=2)
    return [set(paths.graph.named(each)) for each in found]


def explain(graph: GraphLike, cause: str, outcome: str, *, hidden: VariableNames = ()) -> str:
    """Say in words how data can give the effect of a cause on an outcome, or why it cannot.

    Parameters
    ----------
    graph : Network, path, dict, list of (str, str) or networkx.DiGraph
        The causal graph, which needs no tables.
    cause, outcome : str
        The two nodes.
    hidden : str or iterable of str, optional
        More nodes to take as latent.

    Returns
    -------
    str
        The smallest adjustment set, and the nodes that must not be added to it. If there is none,
        the nodes from which a formula gives the effect, or else the path that stays open.

    Raises
    ------
    ModelError
        If the graph is not valid.
    QueryError
        If a name is unknown, or the answer depends on a learned arrow whose direction is not known.

    Examples
    --------
    >>> import bnet
    >>> graph = [("Age", "Drug"), ("Age", "Cure"), ("Drug", "Cure")]
    >>> bnet.causal.explain([*graph, ("Drug", "Weight"), ("Cure", "Weight")], "Drug", "Cure")
    'Adjust for Age. Do not adjust for Weight, which is a collider.'
    """
    paths = Paths(CausalGraph(graph, hidden), cause, outcome)
    if not paths.causal:
        return paths.no_effect
    if (adjusted := paths.best_set()) is not None:
        return paths.describe_set(adjusted)
    formula = paths.formula_graph()
    return paths.describe_formula(formula) if formula else f"The {paths.not_identified}"
