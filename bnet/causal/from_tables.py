"""An effect from a network's own tables and laws, by asking it with `do` twice."""

from __future__ import annotations

from typing import Any

import numpy as np

from bnet import methods
from bnet.analysis.uncertainty import answers_by_draw, relevant_nodes
from bnet.causal import contrasts
from bnet.causal.contrasts import Comparison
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


def from_tables(
    net: Network, cause: str, outcome: str, values: Any, state: object, level: float, rng: Generator
) -> Comparison:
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
    words = "The network's own tables are taken to be causal."
    if is_per_unit:
        points = np.array(settings, float)
        span, line = points[-1] - points[0], np.interp(points, points[[0, -1]], figures[[0, -1]])
        if abs(figures - line).max() > _BEND * np.ptp(figures) + _ROUNDING * abs(figures).max():
            raise QueryError(
                f"the effect of {quote(name)} is not the same for each unit: compare two values, "
                "with values=(control, treated), or --control and --treated"
            )
        words += (
            f" The response is a line from {decimal(points[0], 3)} to {decimal(points[-1], 3)}."
        )
    estimate = lower = upper = float(figures[-1] - figures[0]) / span
    if not model.training.counts.keys().isdisjoint(relevant_nodes(target, cases[0])):
        draws, seed = round(2 * _TAIL_DRAWS / (1 - level)), rng.integers(2**63)

        def by_draw(known: Evidence) -> Array:
            same = np.random.default_rng(seed)
            answers = answers_by_draw(net, target, known, is_mean, draws, same, whole_tables=True)
            return measure(answers)

        differences = (by_draw(cases[-1]) - by_draw(cases[0])) / span
        lower, upper = np.quantile(differences, [(1 - level) / 2, (1 + level) / 2])
        words += " The interval is from the counts of cases."
    if error:
        words += f" The method's own error is at most {decimal(error / span, 1)}."
    shown = [each if isinstance(each, str) else decimal(each) for each in settings]
    event = None if chosen is None else end.states[chosen]
    question = contrasts.in_words(
        name, () if is_per_unit else shown, model.variables[target], event
    )
    return Comparison(estimate, (lower, upper), method, question, words)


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
