"""An effect from a network's own tables and laws, by asking it with `do` twice."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from bnet import methods
from bnet.analysis.uncertainty import answers_by_draw, relevant_nodes
from bnet.causal import contrasts
from bnet.errors import QueryError
from bnet.inference import Provenance
from bnet.model.domains.histogram import SPREAD
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.lookup import find_state, find_variable
from bnet.network import Network
from bnet.support import numerals
from bnet.support.arguments import is_pair
from bnet.support.arrays import Array, Generator
from bnet.support.text import decimal, quote

_TAIL_DRAWS = 50  # of the tables, that fall beyond each end of the interval
_ROUNDING = 1e-9  # the relative difference within which two exact slopes are the same
# Where an effect is tried for being linear, as shares of the way across the cause's usual range.
_TRIED = (0.02, 0.13, 0.31, 0.46, 0.58, 0.79, 0.98)
_BEND = 0.01  # of the whole change, by which a figure may lie off the line


class TableEffect(NamedTuple):
    estimate: float
    interval: tuple[float, float]
    method: str
    error: float  # that the method of inference may have made
    values: tuple[str, str]  # control and treated, or the ends of the range that was tried
    is_per_unit: bool
    state: str | None  # of the outcome, unless its mean is meant


def from_tables(
    net: Network, cause: str, outcome: str, values: Any, state: object, level: float, rng: Generator
) -> TableEffect:
    model = net.model
    source, target = find_variable(model, cause), find_variable(model, outcome)
    if source == target:
        raise QueryError(f"{quote(cause)} is both the cause and the outcome: name two nodes")
    end, name = model.node_of[target], model.variables[source]
    if end.bins:
        chosen = None if state is None else find_state(model, target, state)
    else:
        chosen = contrasts.counted_state(model.variables[target], end.states, state)
    is_mean = bool(end.bins) and chosen is None

    def measure(rows: Array) -> Array:
        """Return the outcome's figure from each of some posteriors, or of some summaries."""
        if is_mean or chosen is not None:
            return rows[..., chosen or 0]
        return np.asarray(rows @ np.array(list(map(numerals.plain, end.states)), float))

    def ask(known: Evidence) -> tuple[float, float]:
        """Return the figure, and the spread of the outcome, which its error is in proportion to."""
        if is_mean:
            summary = net.engine.summarize(target, known).summary
            return summary.mean, SPREAD * summary.sd
        return float(measure(net.engine.posterior([target], known))), 1.0

    settings, is_per_unit = _settings(net, source, values)
    cases = [resolve(model, do={name: each}) for each in settings]
    with Provenance() as how:
        figures, spreads = np.transpose(list(map(ask, cases)))
    method = methods.of_several(how.methods)
    accuracy = net.engine.accuracy([target], cases[0]) or 0.0
    error, span = 2 * accuracy * spreads.max(), 1.0
    if is_per_unit:
        points = np.array(settings, float)
        span, line = points[-1] - points[0], np.interp(points, points[[0, -1]], figures[[0, -1]])
        if abs(figures - line).max() > _BEND * np.ptp(figures) + _ROUNDING * abs(figures).max():
            raise QueryError(
                f"the effect of {quote(name)} is not the same for each unit: compare two values, "
                "with values=(control, treated), or --control and --treated"
            )
    estimate = float(figures[-1] - figures[0]) / span
    lower = upper = estimate
    if not model.training.counts.keys().isdisjoint(relevant_nodes(target, cases[0])):
        draws, seed = round(2 * _TAIL_DRAWS / (1 - level)), rng.integers(2**63)
        control, treated = (
            measure(
                answers_by_draw(
                    net, target, each, is_mean, draws, np.random.default_rng(seed), True
                )
            )
            for each in (cases[0], cases[-1])
        )
        lower, upper = np.quantile((treated - control) / span, [(1 - level) / 2, (1 + level) / 2])
    shown = [
        each if isinstance(each, str) else decimal(each, 3 if is_per_unit else 7)
        for each in settings
    ]
    counted = None if chosen is None else end.states[chosen]
    return TableEffect(
        estimate,
        (float(lower), float(upper)),
        method,
        error / span,
        (shown[0], shown[-1]),
        is_per_unit,
        counted,
    )


def _settings(net: Network, source: int, values: Any) -> tuple[list[Any], bool]:
    """Return the values to set the cause to, in order, and whether the effect is for each unit."""
    node, name = net.model.node_of[source], net.model.variables[source]
    if not node.bins:
        if arms := contrasts.two_states(name, node.states, values):
            return [node.states[arm] for arm in arms], False
        return sorted(node.states, key=float), True
    if is_pair(values) and all(isinstance(each, str) and each in node.states for each in values):
        return list(values), False  # they name two bins
    if pair := contrasts.two_numbers(values):
        return list(pair), False
    edges = node.bins.bounds[np.isfinite(node.bins.bounds)]
    if len(edges) < 2:  # it is given, and nothing says how large it is
        edges = np.array([1.0, 100.0]) + edges.sum()
    inset = 0.5 * node.bins.whole  # edges lie halfway between whole numbers
    points = np.interp(_TRIED, [0, 1], [edges[0] + inset, edges[-1] - inset])
    return np.unique(points.round() if node.bins.whole else points).tolist(), True
