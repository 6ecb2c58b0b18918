"""What a card says in a picture, from its node's findings and beliefs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bnet.drawing import canvas
from bnet.drawing.advice import Options
from bnet.drawing.beliefs import Belief
from bnet.drawing.cards import MOST_BARS, is_curved
from bnet.drawing.curves import Curve
from bnet.model.accuracy import RAREST
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.model.policy import Policy
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, percent, rounded, shorten, to_within

_NOTE_COLUMNS = 48  # past which a note gives way to a shorter one, since the bars tell the rest
_RULE_COLUMNS = 38

Mark = Literal["plain", "observed", "weighed", "forced", "chosen"]


class Bar(NamedTuple):
    label: str
    value: float
    reading: str
    prior: float | None
    aside: str  # what it was, or an option's expected utility


class Course(NamedTuple):
    """A chain, step by step."""

    values: Array  # a column for each strip
    marks: list[Mark]


class Caption(NamedTuple):
    mark: Mark
    notes: list[str]
    bars: list[Bar]
    curve: Curve | None = None
    course: Course | None = None


def make_caption(
    node: Node, evidence: Evidence, belief: Belief | None, prior: Belief | None, accuracy: float
) -> Caption:
    if node.name in evidence.model.chained:
        return _of_chain(node, evidence, belief)
    mark, notes = _findings(node, evidence, belief is not None)
    if belief is None:
        return Caption(mark, notes, [])
    if belief.summary:
        notes += belief.summary.phrases(accuracy)
    if belief.atom:
        notes.append(f"{percent(belief.atom[1])} at exactly {decimal(belief.atom[0])}")
    if is_curved(node):
        return Caption(mark, notes, [], belief.curve)
    return Caption(mark, notes, _bars(node.titles, belief, prior))


def decision_caption(
    node: Node,
    evidence: Evidence,
    belief: Belief | None,
    policy: Policy | None,
    options: Options | None,
) -> Caption:
    """Its bars are how often each option is taken."""
    (own,) = evidence.model.copies[node.name]
    bars = _bars(node.titles, belief, None) if belief else []
    if options:
        by_title = dict(zip(node.titles, options.utilities.tolist(), strict=True))
        bars = [
            bar._replace(aside=f"EU {amount(by_title[bar.label], options.error)}")
            if bar.label in by_title
            else bar
            for bar in bars
        ]
    if own in evidence.forced:
        return Caption("chosen", [f"chosen: {node.states[evidence.forced[own]]}"], bars)
    if policy is None:
        return Caption("plain", [], bars)
    rule = policy.words() if policy.axes else f"best: {node.states[policy.choices]}"
    return Caption("plain", canvas.wrap(shorten(rule, 200), _RULE_COLUMNS), bars)


def amount(value: float, error: float) -> str:
    """An expected utility, in few digits."""
    if error and error >= 1e-4 * abs(value):
        return to_within(value, error)
    if 1e3 <= abs(rounded(value, 1)) < 1e12:
        return f"{rounded(value, 0):,.0f}"
    return decimal(value, 4)


def _of_chain(node: Node, evidence: Evidence, belief: Belief | None) -> Caption:
    span = evidence.model.copies[node.name]
    marks: list[Mark] = ["plain"] * len(span)
    soft = evidence.weights | evidence.intervals
    parts: dict[Mark, Collection[int]] = {
        "weighed": soft,
        "observed": evidence.observed,
        "forced": evidence.forced,
    }
    for mark, variables in parts.items():
        for variable in filter(span.__contains__, variables):
            marks[variable - span[0]] = mark
    counts, verbs = Counter(marks), {"forced": "set", "observed": "observed", "weighed": "weighed"}
    said = [mark for mark in reversed(parts) if counts[mark]]
    notes = [
        ", ".join(f"{verbs[mark]} at {counted(counts[mark], 'step')}" for mark in said)
    ] * bool(said)
    mark = said[0] if said else "plain"
    if belief is None or belief.steps is None:
        return Caption(mark, notes, [])
    if node.kind.previous:
        notes.insert(0, f"follows {', '.join(node.kind.previous)} of the step before")
    return Caption(mark, notes, [], course=Course(belief.steps, marks))


def _bars(states: Sequence[str], belief: Belief, prior: Belief | None) -> list[Bar]:
    groups = [(state, [index]) for index, state in enumerate(states)]
    if len(states) > MOST_BARS:
        ranked = np.argsort(-belief.values, kind="stable").tolist()
        rest = ranked[MOST_BARS - 1 :]
        groups = [groups[index] for index in sorted(ranked[: MOST_BARS - 1])]
        groups.append((f"… {len(rest):,} more", rest))
    return [
        Bar(
            label,
            float(belief.values[members].sum()),
            _reading(belief, members),
            None if prior is None else float(prior.values[members].sum()),
            "" if prior is None else f"was {_reading(prior, members)}",
        )
        for label, members in groups
    ]


def _reading(belief: Belief, members: list[int]) -> str:
    """A probability that rounds to 1 as a float is still not certain, if another state is left."""
    share, least = float(belief.values[members].sum()), belief.least
    if not np.delete(belief.values, members).any():
        return percent(1.0)
    if 0 < share < least:
        return f"<{percent(least)}"
    if least <= RAREST:
        return percent(min(share, 1 - 1e-12))
    if 1 - share < least:
        return f">{percent(1 - least).lstrip('>')}"
    return percent(rounded(share / least, 0) * least)


def _findings(node: Node, evidence: Evidence, has_bars: bool) -> tuple[Mark, list[str]]:
    span, counts = evidence.model.copies[node.name], evidence.counts
    forced, observed = Counter[float | str](), Counter[float | str]()
    for seen, states, numbers in (
        (forced, evidence.forced, evidence.settings),
        (observed, evidence.observed, evidence.numbers),
    ):
        for v in filter(span.__contains__, states):
            seen[numbers.get(v, node.titles[states[v]])] += counts.get(v, 1)
    weighed = [v for v in evidence.weights | evidence.intervals if v in span]
    mark: Mark = (
        "forced" if forced else "observed" if observed else "weighed" if weighed else "plain"
    )

    def summary(verb: str, seen: Counter[float | str]) -> str:
        parts = [
            (f"{count:,} {value}" if node.repeat else value)
            if isinstance(value, str)
            else decimal(value, 15) + f" ({count:,} times)" * (count > 1)
            for value, count in seen.most_common(MOST_BARS)
        ]
        while len(", ".join(parts)) > _NOTE_COLUMNS and (has_bars or parts[1:]):
            parts.pop()
        return f"{verb}: {', '.join(parts + ['…'] * (len(parts) < len(seen)))}" if parts else verb

    notes = [
        summary(verb, seen) for verb, seen in (("set", forced), ("observed", observed)) if seen
    ]
    if weighed and node.repeat:
        total = sum(counts.get(v, 1) for v in weighed)
        notes.append(f"soft evidence on {counted(total, 'copy', 'copies')}")
    elif weighed:
        notes.append(_soft(evidence.value(weighed[0])))
    if node.repeat and has_bars and (forced or observed):
        known = evidence.observed | evidence.forced
        free = len(span) - sum(counts.get(v, 1) for v in known if v in span)
        notes += [f"the other {free:,}:"] * bool(free)
    return mark, notes


def _soft(value: str | list[str] | dict[str, float]) -> str:
    if isinstance(value, str):
        return f"{'within' if '..' in value else 'known:'} {value}"
    if isinstance(value, dict):
        return "soft evidence"
    listed = ", ".join(value)
    return f"one of: {listed}" if len(listed) <= _NOTE_COLUMNS else f"one of {len(value):,} states"
