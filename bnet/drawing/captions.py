"""The text and bars on a node's card, made from its findings and its belief.

The explorer has the same logic in `web/views/caption.js`. Both are checked against
`tests/explorer/shared_vectors.json`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from bnet.drawing import canvas
from bnet.drawing.beliefs import ALMOST_ONE, Belief
from bnet.drawing.cards import MAX_BARS, is_curved
from bnet.drawing.curves import Curve
from bnet.drawing.decisions import OptionUtilities
from bnet.inference import Engine
from bnet.model.accuracy import RAREST
from bnet.model.evidence.findings import Evidence
from bnet.model.node import Node
from bnet.model.policy import Policy
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, percent, rounded, shorten, to_within

_NOTE_COLUMNS = 48  # a longer note is cut short, since the bars show the rest
_PERCENT = 0.01  # a probability that is no surer than this gets no decimal place
_RULE_COLUMNS, _RULE_LENGTH = 38, 200  # the characters in a line of a policy, and in all of it

# How a card is highlighted. "weighed" is soft evidence, and "forced" is a node set by do().
# The last four are for a causal graph.
Mark = Literal[
    "plain", "observed", "weighed", "forced", "chosen", "cause", "outcome", "adjusted", "latent"
]
# The word for each sort of finding. A card that has several takes the mark that is first here.
_VERBS: dict[Mark, str] = {"forced": "set", "observed": "observed", "weighed": "weighed"}


class Bar(NamedTuple):
    """The row of one state, or of several that share it."""

    label: str
    value: float
    reading: str  # the value as text
    prior: float | None
    aside: str  # small text at the right: the prior, or an option's expected utility


class Timeline(NamedTuple):
    """A chain's posteriors and findings, step by step."""

    values: Array  # a row for each step, and a column for each strip
    marks: list[Mark]


class Caption(NamedTuple):
    """Everything on a card that depends on the evidence."""

    mark: Mark
    notes: list[str]  # the lines beneath the title
    bars: list[Bar]
    curve: Curve | None = None
    timeline: Timeline | None = None


def make_caption(
    node: Node, evidence: Evidence, belief: Belief | None, prior: Belief | None, accuracy: float
) -> Caption:
    """Return the caption of a chance node. With no belief, it lists only the findings."""
    if node.name in evidence.model.chained:
        return _chain_caption(node, evidence, belief)
    mark, notes = _finding_notes(node, evidence, belief is not None)
    if belief is None:
        return Caption(mark, notes, [])
    if belief.summary:
        notes += belief.summary.phrases(accuracy, belief.errors)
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
    options: OptionUtilities | None,
) -> Caption:
    """Return the caption of a decision. Its bars show how often each option is chosen."""
    (variable,) = evidence.model.copies[node.name]
    bars = _bars(node.titles, belief, None) if belief else []
    if options:
        texts = [f"EU {format_utility(each, options.error)}" for each in options.utilities.tolist()]
        asides = dict(zip(node.titles, texts, strict=True))
        bars = [bar._replace(aside=asides.get(bar.label, "")) for bar in bars]
    if variable in evidence.forced:
        return Caption("chosen", [f"chosen: {node.states[evidence.forced[variable]]}"], bars)
    if policy is None:
        return Caption("plain", [], bars)
    rule = policy.words() if policy.axes else f"best: {node.states[policy.choices]}"
    return Caption("plain", canvas.wrap(shorten(rule, _RULE_LENGTH), _RULE_COLUMNS), bars)


def sampling_note(engine: Engine) -> str:
    """Return what a picture or a page says of its figures, if they are sampled on request."""
    if engine.budget.method != "sampling":
        return ""
    error = decimal(100 * (engine.accuracy((), Evidence(engine.model)) or 0), 2)
    return f"By sampling: probabilities are within ±{error}%."


def format_utility(value: float, error: float) -> str:
    """Return an expected utility in about four digits, or fewer if its error is large."""
    if error and error >= 1e-4 * abs(value):
        return to_within(value, error)
    if 1e3 <= abs(rounded(value, 1)) < 1e12:
        return f"{rounded(value, 0):,.0f}"
    return decimal(value, 4)


def _chain_caption(node: Node, evidence: Evidence, belief: Belief | None) -> Caption:
    """Return the caption of a chain, which counts the steps that have each sort of finding."""
    span = evidence.model.copies[node.name]
    marks: list[Mark] = ["plain"] * len(span)
    for variable in filter(span.__contains__, evidence.weights | evidence.intervals):
        marks[variable - span[0]] = "weighed"
    for variable in filter(span.__contains__, evidence.observed | evidence.forced):
        is_set = variable in evidence.forced and node.kind.has_prior
        marks[variable - span[0]] = "forced" if is_set else "observed"
    counts = Counter(marks)
    present = [mark for mark in _VERBS if counts[mark]]
    phrases = [f"{_VERBS[mark]} at {counted(counts[mark], 'step')}" for mark in present]
    mark: Mark = present[0] if present else "plain"
    notes = [", ".join(phrases)] if phrases else []
    if belief is None or belief.steps is None:
        return Caption(mark, notes, [])
    if node.kind.previous:
        notes.insert(0, f"follows {', '.join(node.kind.previous)} of the step before")
    return Caption(mark, notes, [], timeline=Timeline(belief.steps, marks))


def _bars(states: Sequence[str], belief: Belief, prior: Belief | None) -> list[Bar]:
    """Return a bar for each state. If there are too many, the least probable share the last bar."""
    groups = [(state, [index]) for index, state in enumerate(states)]
    if len(states) > MAX_BARS:
        ranked = np.argsort(-belief.values, kind="stable").tolist()
        rest = ranked[MAX_BARS - 1 :]
        groups = [groups[index] for index in sorted(ranked[: MAX_BARS - 1])]
        groups.append((f"… {len(rest):,} more", rest))
    return [
        Bar(
            label,
            float(belief.values[members].sum()),
            _format_probability(belief, members),
            None if prior is None else float(prior.values[members].sum()),
            "" if prior is None else f"was {_format_probability(prior, members)}",
        )
        for label, members in groups
    ]


def _format_probability(belief: Belief, members: list[int]) -> str:
    """Return the total probability of some states as a percentage, with only reliable digits.

    It reads as 100% only if every other state is impossible, even when the float is 1.
    """
    share, least = float(belief.values[members].sum()), belief.least
    if not np.delete(belief.values, members).any():
        return percent(1.0)

    def write(value: float) -> str:
        return percent(value).replace(".0%", "%") if least >= _PERCENT else percent(value)

    if 0 < share < least:
        return f"<{write(least)}"
    if least <= RAREST:
        return percent(min(share, ALMOST_ONE))
    if 1 - share < least:
        return f">{write(1 - least).lstrip('>')}"
    return write(rounded(share / least, 0) * least)


def _finding_notes(node: Node, evidence: Evidence, has_bars: bool) -> tuple[Mark, list[str]]:
    """Return the mark of a node that is not a chain, and the notes that list its findings."""
    span, counts = evidence.model.copies[node.name], evidence.counts

    def tally(states: Mapping[int, int], numbers: Mapping[int, float]) -> Counter[float | str]:
        seen = Counter[float | str]()
        for v in filter(span.__contains__, states):
            seen[numbers.get(v, node.titles[states[v]])] += counts.get(v, 1)
        return seen

    hard: dict[Mark, Counter[float | str]] = {
        "forced": tally(evidence.forced, evidence.settings),
        "observed": tally(evidence.observed, evidence.numbers),
    }
    if node.name in evidence.model.given:
        given = hard["forced"]
        return "observed" if given else "plain", [_tally_note(node, "given", given, has_bars)]
    marks = [mark for mark, seen in hard.items() if seen]
    notes = [_tally_note(node, _VERBS[mark], hard[mark], has_bars) for mark in marks]
    if evidence.model.soft and node.name in evidence.model.soft.tables:
        marks, notes = ["forced"], ["set at random", *notes]
    weighed = [v for v in evidence.weights | evidence.intervals if v in span]
    if weighed and node.repeat:
        total = sum(counts.get(v, 1) for v in weighed)
        notes.append(f"soft evidence on {counted(total, 'copy', 'copies')}")
    elif weighed:
        notes.append(_soft_note(evidence.value(weighed[0])))
    if not marks:
        return "weighed" if weighed else "plain", notes
    if node.repeat and has_bars:
        known = evidence.observed | evidence.forced
        if free := len(span) - sum(counts.get(v, 1) for v in known if v in span):
            notes.append(f"{free:,} not counted:")
    return marks[0], notes


def _tally_note(node: Node, verb: str, seen: Counter[float | str], has_bars: bool) -> str:
    """Return a note such as "observed: 12 blue, 8 red", with as many values as fit."""
    if len(seen) > MAX_BARS and not any(isinstance(value, str) for value in seen):
        return f"{verb}: {seen.total():,} numbers"
    parts = []
    for value, count in seen.most_common(MAX_BARS):
        if isinstance(value, str):
            parts.append(f"{count:,} {value}" if node.repeat else value)
        else:
            parts.append(decimal(value, 15) + (f" ({count:,} times)" if count > 1 else ""))
    # With no bars to show what was seen, the first value stays, however long it is.
    while len(", ".join(parts)) > _NOTE_COLUMNS and (has_bars or len(parts) > 1):
        parts.pop()
    ellipsis = ", …" if len(parts) < len(seen) else ""
    return f"{verb}: {', '.join(parts)}{ellipsis}" if parts else verb


def _soft_note(value: str | list[str] | dict[str, float]) -> str:
    """Return the note for soft evidence: an interval, a likelihood or a list of states."""
    if isinstance(value, str):
        return f"{'within' if '..' in value else 'known:'} {value}"
    if isinstance(value, dict):
        return "soft evidence"
    listed = ", ".join(value)
    return f"one of: {listed}" if len(listed) <= _NOTE_COLUMNS else f"one of {len(value):,} states"
