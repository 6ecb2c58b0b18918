"""What each node's card says. Sizes and colours are decided elsewhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bnet.drawing.curves import Curve, largest_atom, make_curve, mixture
from bnet.inference import Engine
from bnet.model.accuracy import RAREST, is_relative
from bnet.model.evidence import Evidence
from bnet.model.nodes import Node
from bnet.model.shape import Profile
from bnet.model.tables import Array
from bnet.support.text import counted, decimal, fold, percent

MOST_BARS = 8  # past this, the least probable states share one bar
_MOST_MIXED = 30  # copies of a numeric node, with different posteriors, in one curve

Mark = Literal["plain", "observed", "weighed", "forced"]


class Bar(NamedTuple):
    label: str
    value: float
    reading: str
    prior: float | None
    prior_reading: str


class Card(NamedTuple):
    title: str
    notes: list[str]
    bars: list[Bar]
    mark: Mark
    plate: bool
    curve: Curve | None = None  # in place of bars


def make_cards(
    engine: Engine, given: Evidence, nodes: Sequence[Node], names_only: bool
) -> list[Card]:
    evidence, model = given.spelled(), given.model
    if names_only:
        return [_card(node, evidence, []) for node in nodes]
    shown = [_representatives(node, evidence) for node in nodes]
    variables = [variable for copies in shown for variable in copies]
    posterior = dict(zip(variables, engine.marginals(variables, given), strict=True))
    priors: Sequence[Array | None] = [None] * len(nodes)
    if evidence.findings or evidence.forced:
        priors = engine.marginals([model.copies[node.name][0] for node in nodes], Evidence(model))
    cards = []
    for node, copies, prior in zip(nodes, shown, priors, strict=True):
        values = np.average([posterior[v] for v in copies], axis=0, weights=list(copies.values()))
        accuracy = engine.accuracy(copies, given)
        least = 0.0 if not accuracy else RAREST if is_relative(node) else accuracy
        card = _card(node, evidence, _bars(node.titles, values, prior, least))
        cards.append(_numeric(engine, given, node, copies, card) if node.bins else card)
    return cards


def _numeric(
    engine: Engine, given: Evidence, node: Node, copies: Mapping[int, int], card: Card
) -> Card:
    """With a summary and, in place of many bars that have no labels, a curve."""
    assert node.bins
    model, named = given.model, node.state_labels or node.bins.named
    curved = len(node.states) > MOST_BARS and not named
    known = given.spelled() if node.repeat else given
    if all(v in known.numbers or v in known.settings for v in copies):
        return card._replace(bars=[]) if curved else card
    found = [engine.profile_if_any(v, given) for v in copies] if len(copies) <= _MOST_MIXED else []
    profiles = [profile for profile in found if profile]
    if len(profiles) < len(copies):
        return card
    profile = mixture(profiles, list(copies.values()))
    # Past the ends of a table's range, or in an observed bin, a mean would be only the bins'.
    binned = node.bins.outside == "nearest" and not node.kind.law
    if not (binned or (card.mark in ("observed", "forced") and not node.repeat)):
        card = card._replace(notes=[*card.notes, *_phrases(profile, engine.budget.accuracy)])
    if not curved:
        return card
    prior = None
    if card.bars[0].prior is not None:
        prior = engine.profile_if_any(model.copies[node.name][0], Evidence(model))
    curve = make_curve(profile, prior and prior.shape, node.name not in model.quantities)
    return card._replace(bars=[], curve=curve)


def _phrases(profile: Profile, accuracy: float) -> list[str]:
    atom = largest_atom(profile.shape)
    exactly = [f"{percent(atom[1])} at exactly {decimal(atom[0])}"] if atom else []
    return [*profile.summary.phrases(accuracy), *exactly]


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
    parts: list[Mapping[int, object]] = [evidence.observed, evidence.weights, evidence.forced]
    parts += filter(None, [evidence.intervals, evidence.numbers, evidence.settings])
    starts = [span[0]] if node.name in model.tallied else starts
    first: dict[object, int] = {}
    return Counter(
        first.setdefault(tuple(part.get(s + v - span[0]) for s in starts for part in parts), v)
        for v in free or span
    )


def _bars(states: Sequence[str], values: Array, prior: Array | None, least: float) -> list[Bar]:
    """A probability below `least` has no digits that are sure."""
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
            _reading(values, members, least),
            None if prior is None else float(prior[members].sum()),
            "" if prior is None else f"was {_reading(prior, members, least)}",
        )
        for label, members in groups
    ]


def _reading(values: Array, members: list[int], least: float) -> str:
    """A probability that rounds to 1 as a float is still not certain, if another state is left."""
    share = float(values[members].sum())
    if not np.delete(values, members).any():
        return percent(1.0)
    if 0 < min(share, 1 - share) < least:
        return f"<{percent(least)}" if share < 0.5 else f">{percent(1 - least).lstrip('>')}"
    return percent(min(share, 1 - 1e-12) if least <= RAREST else round(share / least) * least)


def _card(node: Node, evidence: Evidence, bars: list[Bar]) -> Card:
    span = evidence.model.copies[node.name]
    forced, observed = (
        Counter(numbers.get(v, node.titles[states[v]]) for v in span if v in states)
        for states, numbers in (
            (evidence.forced, evidence.settings),
            (evidence.observed, evidence.numbers),
        )
    )
    weighed = [v for v in span if v in evidence.weights or v in evidence.intervals]
    mark: Mark = (
        "forced" if forced else "observed" if observed else "weighed" if weighed else "plain"
    )

    def summary(counts: Counter[float | str]) -> str:
        parts = [
            (f"{count:,} {seen}" if node.repeat else seen)
            if isinstance(seen, str)
            else decimal(seen, 15) + f" ({count:,} times)" * (count > 1)
            for seen, count in counts.most_common(MOST_BARS)
        ]
        return ", ".join(parts + ["…"] * (len(counts) > MOST_BARS))

    notes = [f"{verb}: {summary(c)}" for verb, c in (("set", forced), ("observed", observed)) if c]
    if weighed and node.repeat:
        notes.append(f"soft evidence on {counted(len(weighed), 'copy', 'copies')}")
    elif weighed:
        value = evidence.value(weighed[0])
        few = isinstance(value, list) and len(value) <= MOST_BARS
        some = f"one of: {', '.join(value)}" if few else "soft evidence"
        notes.append(
            f"{'within' if '..' in value else 'known:'} {value}" if isinstance(value, str) else some
        )
    if node.repeat and bars and (forced or observed):
        free = sum(v not in evidence.observed and v not in evidence.forced for v in span)
        notes += [f"the other {free:,}:"] * bool(free)
    # Evidence goes by the name, so it shows too, unless the label all but spells it.
    alike = fold(node.label).replace(" ", "_") in ("", fold(node.name))
    return Card(node.title, notes if alike else [node.name, *notes], bars, mark, bool(node.repeat))
