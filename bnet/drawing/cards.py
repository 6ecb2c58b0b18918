"""What each node's card says. Sizes and colours are decided elsewhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from bnet.inference.engine import Engine
from bnet.model.bins import Bins, Interval
from bnet.model.evidence import Evidence
from bnet.model.nodes import Node
from bnet.model.tables import Array
from bnet.text import counted, fold, percent

MOST_BARS = 8  # past this, the least probable states share one bar

Mark = Literal["plain", "observed", "weighed", "forced"]


class Bar(NamedTuple):
    label: str
    value: float
    reading: str
    prior: float | None


class Curve(NamedTuple):
    """A numeric node's density in each bin."""

    edges: Array
    heights: Array
    prior: Array | None
    interval: tuple[float, float]


class Card(NamedTuple):
    title: str
    notes: list[str]
    bars: list[Bar]
    mark: Mark
    plate: bool
    curve: Curve | None = None  # in place of bars


def make_cards(
    engine: Engine, evidence: Evidence, nodes: Sequence[Node], names_only: bool
) -> list[Card]:
    if names_only:
        return [_card(node, evidence, []) for node in nodes]
    model = evidence.model
    shown = [_representatives(node, evidence) for node in nodes]
    variables = [variable for copies in shown for variable in copies]
    posterior = dict(zip(variables, engine.marginals(variables, evidence), strict=True))
    priors: Sequence[Array | None] = [None] * len(nodes)
    if evidence.findings or evidence.forced:
        priors = engine.marginals([model.copies[node.name][0] for node in nodes], Evidence(model))
    cards = []
    for node, copies, prior in zip(nodes, shown, priors, strict=True):
        values = np.average([posterior[v] for v in copies], axis=0, weights=list(copies.values()))
        card = _card(node, evidence, _bars(node.states, values, prior))
        within = None if node.repeat else evidence.intervals.get(next(iter(copies)))
        cards.append(_numeric(card, node.bins, values, prior, within) if node.bins else card)
    return cards


def _numeric(
    card: Card, bins: Bins, values: Array, prior: Array | None, within: Interval | None
) -> Card:
    figures = bins.summarise(values, within)
    notes = [*card.notes, *figures.phrases()]
    if card.mark in ("observed", "forced") or bins.nearest:  # the mean would be only a bin's
        notes = card.notes
    if len(values) <= MOST_BARS:
        return card._replace(notes=notes)
    widths = np.diff(bins.bounds)
    curve = Curve(
        bins.bounds,
        values / widths,
        None if prior is None else prior / widths,
        (figures.lower, figures.upper),
    )
    return card._replace(notes=notes, bars=[], curve=curve)


def _representatives(node: Node, evidence: Evidence) -> dict[int, int]:
    """The copies whose mean a card shows, each with how many copies it stands for.

    They are the unobserved ones, if there are any. Copies with the same findings at the same
    place in every node of that repeat have the same posterior, so one serves for all.
    """
    model = evidence.model
    span = model.copies[node.name]
    if not node.repeat:
        return {span[0]: 1}
    starts = [model.copies[n.name][0] for n in model.nodes.values() if n.repeat == node.repeat]
    free = [v for v in span if v not in evidence.observed and v not in evidence.forced]
    parts = (evidence.observed, evidence.weights, evidence.forced)
    first: dict[object, int] = {}
    return Counter(
        first.setdefault(tuple(part.get(s + v - span[0]) for s in starts for part in parts), v)
        for v in free or span
    )


def _bars(states: Sequence[str], values: Array, prior: Array | None) -> list[Bar]:
    groups = [(state, [index]) for index, state in enumerate(states)]
    if len(states) > MOST_BARS:
        ranked = np.argsort(-values, kind="stable").tolist()
        rest = ranked[MOST_BARS - 1 :]
        groups = [groups[index] for index in sorted(ranked[: MOST_BARS - 1])]
        groups.append((f"… {len(rest):,} more", rest))
    return [
        Bar(
            label,
            float(values[members].sum()),
            _reading(values, members),
            None if prior is None else float(prior[members].sum()),
        )
        for label, members in groups
    ]


def _reading(values: Array, members: list[int]) -> str:
    """A probability that rounds to 1 as a float is still not certain, if another state is left."""
    share = float(values[members].sum())
    return percent(min(share, 1 - 1e-12) if np.delete(values, members).any() else 1.0)


def _card(node: Node, evidence: Evidence, bars: list[Bar]) -> Card:
    span = evidence.model.copies[node.name]
    forced = Counter(evidence.forced[v] for v in span if v in evidence.forced)
    observed = Counter(evidence.observed[v] for v in span if v in evidence.observed)
    weighed = [v for v in span if v in evidence.weights]
    mark: Mark = (
        "forced" if forced else "observed" if observed else "weighed" if weighed else "plain"
    )

    def summary(counts: Counter[int]) -> str:
        if not node.repeat:
            return node.states[next(iter(counts))]
        parts = [
            f"{count:,} {node.states[state]}" for state, count in counts.most_common(MOST_BARS)
        ]
        return ", ".join(parts + ["…"] * (len(counts) > MOST_BARS))

    notes = [f"{verb}: {summary(c)}" for verb, c in (("set", forced), ("observed", observed)) if c]
    if weighed and node.repeat:
        notes.append(f"soft evidence on {counted(len(weighed), 'copy', 'copies')}")
    elif weighed:
        value = evidence.value(weighed[0])
        few = isinstance(value, list) and len(value) <= MOST_BARS
        some = f"one of: {', '.join(value)}" if few else "soft evidence"
        notes.append(f"within {value}" if isinstance(value, str) else some)
    if node.repeat and bars and (forced or observed):
        free = sum(v not in evidence.observed and v not in evidence.forced for v in span)
        notes += [f"the other {free:,}:"] * bool(free)
    # Evidence goes by the name, so it shows too, unless the label all but spells it.
    alike = fold(node.label).replace(" ", "_") in ("", fold(node.name))
    return Card(node.title, notes if alike else [node.name, *notes], bars, mark, bool(node.repeat))
