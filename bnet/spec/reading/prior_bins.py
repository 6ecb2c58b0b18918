"""The bins of a `value` or a `distribution`: chosen from its prior, or checked against it."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from bnet.errors import TooLarge, mistake
from bnet.expressions.arrays import Values, quietly, snapped
from bnet.inference import Budget, NetworkEngine
from bnet.model.assemble import Draft, ancestors_of
from bnet.model.domains.bins import Bins
from bnet.model.domains.interval import Interval
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.law import Law
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.priors import PLAIN, Priors
from bnet.spec.reading.ranges import Range, round_edges
from bnet.support.arrays import Array
from bnet.support.text import decimal

_NEGLIGIBLE = 1e-6  # the most of the prior that may lie outside a range that has no `outside`
_ROUNDING = 1e-14  # the share by which rounding may put a bound past the end of a range
_MEMORY = 2**28  # bytes for checking a range by inference. Past this, the draws are used.


@quietly
def settle_bins(
    node: Draft,
    law: Law,
    given: Range,
    inputs: Values,
    priors: Priors,
    finished: Mapping[str, Node],
) -> None:
    """Set a draft's bins and states. `inputs` are cases of its parents, drawn from their prior."""
    parents = [name for name, _ in priors.parents(node.parents, node.repeat, 0, finished)]
    low, high = law.bounds({index: priors.bounds(parents[index], finished) for index in law.inputs})
    draws = snapped(law.draw(inputs, (), priors.uniforms(node.name))[:PLAIN])
    if given.whole and (stray := draws[draws % 1 > 0]).size:
        raise mistake(f"it is to be a whole number, and can be {decimal(stray[0])}", given.line)
    if given == Range():
        whole = law.is_whole(lambda i: finished[parents[i]].domain.whole)
        given = given._replace(whole=whole)
    start, end = given.limits
    fits = start <= low + _ROUNDING * abs(low) and high - _ROUNDING * abs(high) <= end
    confined = fits or given.limits == (-math.inf, math.inf)
    inside = draws[(draws >= start) & (draws <= end)]
    if not confined and given.outside == "drop":
        node.limits, confined = given.limits, True
        if not _probability(node, law, [Interval(given.low, given.high)], given, draws, finished):
            raise mistake("it has no probability within its range", given.line)
    elif not confined and given.outside == "refuse":
        tails = []
        if low < given.low:
            tails.append(Interval(-math.inf, given.low, (True, False)))
        if high > given.high:
            tails.append(Interval(given.high, math.inf, (False, True)))
        if (share := _probability(node, law, tails, given, draws, finished)) > _NEGLIGIBLE:
            raise mistake(
                f"it is outside its range with probability {decimal(share, 2)}: widen the range "
                "(an edge may be inf), or add 'outside: nearest' to report such values in the end "
                "bins, or 'outside: drop' to rule them out",
                given.line,
            )
    edges = given.edges or round_edges(given, inside if len(inside) else draws, (low, high))
    node.bins = given.bins(edges, confined)
    node.states, distinct = node.bins.names, np.unique(draws[np.isfinite(draws)])
    # The spread is the interquartile range of the distinct draws, or failing that their size.
    quarter = len(distinct) // 4
    spread = np.ptp(distinct[[quarter, -1 - quarter]]) if len(distinct) else 0
    node.bins.spread = float(spread or np.abs(distinct).max(initial=0) or 1)


def _probability(
    node: Draft,
    law: Law,
    intervals: list[Interval],
    given: Range,
    draws: Array,
    finished: Mapping[str, Node],
) -> float:
    """Return the prior of some intervals or, if that is too much work, their share of the draws."""
    bins = Bins([-math.inf, math.inf], given.whole, confined=False)
    parents = tuple(map(str, node.parents))
    own = Node(str(node.name), tuple(bins.names), parents, law, node.repeat, bins=bins)
    model = Model({**ancestors_of(node.parents, finished), own.name: own})
    engine, variable = NetworkEngine(model, Budget(memory=_MEMORY)), model.copies[own.name][0]
    try:
        return sum(
            float(engine.probability(Evidence(model, intervals={variable: each})))
            for each in intervals
        )
    except TooLarge:
        return float(np.mean([any(each.holds(x) for each in intervals) for x in draws.tolist()]))
