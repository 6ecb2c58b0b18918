"""A node's card: its fixed text, and room for whatever evidence will put on it.

Lengths are in points, from the card's top left corner. Text too long for its room is set smaller.
"""

from __future__ import annotations

import heapq
from typing import Literal, NamedTuple

from bnet.drawing import canvas
from bnet.drawing.canvas import Style
from bnet.model.decisions import Utility
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.text import decimal, fold

TITLE, NOTE, STATE, PRIOR = Style(11, bold=True), Style(8.5), Style(9.5), Style(8)
CELL = Style(7.5)
MOST_COLUMNS = 240  # of a chain's strips, past which each stands for several steps
MOST_BARS = 8  # past this, the least probable states share one bar
PAD = 8.0
GAP = 7.0
STACK = 3.5  # between the sheets of a plate
PLOT = 44.0  # the height of a curve
LABEL_COLUMNS = 22
_TRACK = 47.0  # the least length of a bar at 100%
_PLOT_WIDTH = 150.0
_STEP, _STRIP = 26.0, (130.0, 312.0)  # the width of a step, and the least and most of all together
_STRIP_HEIGHT = 20.0
_RULE_LINES, _RULE_WIDTH = 3, 190.0  # the room for a policy that may go by something
_COUNTER = 46.0  # on a plate, where the explorer has its buttons for one more and one fewer


class Columns(NamedTuple):
    """Where each part of a state's row ends."""

    label: float
    track: float
    reading: float
    prior: float


class Group(NamedTuple):
    """The states that share a strip."""

    label: str
    states: list[int]


class Card(NamedTuple):
    title: list[str]
    name: list[str]  # beneath a title that does not spell it
    header: float  # the height of those and of the notes
    labels: list[list[str]]  # of the states, if each has a row of its own
    rows: list[float]  # their heights
    columns: Columns
    curved: bool  # whether it has a curve in place of rows
    width: float  # this and the height are of the top sheet
    height: float
    stack: float  # how far the sheets of a plate stick out
    shape: Literal["round", "square", "diamond"] = "round"  # of chance, a decision, or a payoff
    radius: float = 0.0  # of its corners
    groups: tuple[Group, ...] = ()  # of a chain, whose rows are strips


def is_curved(node: Node) -> bool:
    """Bins that have labels are drawn as bars, however many they are."""
    return bool(
        node.bins and len(node.states) > MOST_BARS and not (node.state_labels or node.bins.named)
    )


def has_summary(node: Node) -> bool:
    """Where a table's end bins stand for all beyond them, a mean would be only the bins'."""
    return bool(node.bins and (node.kind.law or node.bins.outside != "nearest"))


def groups_of(node: Node) -> tuple[Group, ...]:
    """Of many states, runs of bins share a strip, or else the last states do."""
    size, bins = len(node.states), node.bins
    if size <= MOST_BARS:
        return tuple([Group(title, [state]) for state, title in enumerate(node.titles)])
    if bins and is_curved(node):
        run, found = -(-size // (MOST_BARS - 2)), []
        for start in reversed(range(0, size, run)):
            end, half = min(start + run, size), bins.whole / 2
            label = f"{decimal(bins.bounds[start] + half)}..{decimal(bins.bounds[end] - half)}"
            found.append(Group(label, list(range(start, end))))
        return tuple(found)
    rest = list(range(MOST_BARS - 1, size))
    first = (Group(node.titles[state], [state]) for state in range(MOST_BARS - 1))
    return (*first, Group(f"… {len(rest):,} more", rest))


def make_card(model: Model, node: Node, names_only: bool = False) -> Card:
    is_decision, is_chain = node.name in model.decisions, node.name in model.chained
    may_know = is_decision and (len(model.decisions) > 1 or model.decisions[node.name].knows)
    title = canvas.wrap(node.title, 26)
    # Evidence goes by the name, so it shows too, unless the label all but spells it.
    alike = fold(node.label).replace(" ", "_") in ("", fold(node.name))
    name = [] if alike else canvas.wrap(node.name, 36)
    curved = is_curved(node) and not (names_only or is_chain)
    # One line for a finding, one for the other copies, and two for a summary.
    notes = 1 if names_only else 1 + bool(node.repeat) + 2 * has_summary(node)
    if not names_only and (may_know or is_chain):
        notes = _RULE_LINES if may_know else 1 + bool(node.kind.previous)
    header = 9 + len(title) * TITLE.leading + (len(name) + notes) * NOTE.leading

    longest = heapq.nlargest(2 * MOST_BARS, node.titles, key=len)
    crowded = len(node.states) > MOST_BARS
    texts = [*longest, f"… {len(node.states):,} more"] if crowded else node.titles
    groups = groups_of(node) if is_chain and not names_only else ()
    if groups:
        crowded, texts = False, [group.label for group in groups]
    labels = [] if names_only or curved else [canvas.wrap(text, LABEL_COLUMNS) for text in texts]
    lines = list(map(len, labels))
    if crowded and labels:  # which states show depends on the evidence
        lines = [min(max(lines), 2)] * MOST_BARS
    rows = [max(count * STATE.leading + 2, _STRIP_HEIGHT * is_chain) for count in lines]

    label = PAD + canvas.width((line for lines in labels for line in lines), STATE)
    reading, prior = canvas.width(["99.99%"], STATE), canvas.width(["was 99.9%"], PRIOR)
    right = PAD + _COUNTER * bool(node.repeat)
    body = label + _TRACK + reading + prior + 3 * GAP + right if rows else 0.0
    if groups:
        body = label + GAP + min(max(_STEP * (node.repeat or 1), _STRIP[0]), _STRIP[1]) + PAD
    elif rows and may_know:
        body = max(body, _RULE_WIDTH)
    text = max(canvas.width(title, TITLE), canvas.width(name, NOTE), _PLOT_WIDTH * curved)
    if names_only:
        text = max(text, canvas.width([f"observed: {longest[0][:12]}"], NOTE))
    width = max(body, text + 2 * PAD)
    end = width - right
    columns = Columns(label, end - prior - reading - 2 * GAP, end - prior - GAP, end)
    height = header + sum(rows) + 2 * bool(rows) + (PLOT + 5 + PRIOR.leading) * curved + 3
    return Card(
        title,
        name,
        header,
        [] if crowded else labels,
        rows,
        columns,
        curved,
        width,
        height + PRIOR.leading * bool(groups),
        2 * STACK * bool(node.repeat),
        "square" if is_decision else "round",
        # Beside square corners, round ones must be seen to be round.
        0.0 if is_decision else 13.0 if model.decisions else 5.0,
        groups,
    )


def payoff_card(utility: Utility, names_only: bool = False) -> Card:
    """A diamond round its title and one note."""
    title = canvas.wrap(utility.title, 14)
    notes = [] if names_only else ["expected -99,999.9"]
    wide = max(canvas.width(title, TITLE), canvas.width(notes, NOTE))
    high = len(title) * TITLE.leading + len(notes) * NOTE.leading
    width, height = 1.7 * wide + PAD, 2.45 * high + PAD
    return Card(title, [], high, [], [], Columns(0, 0, 0, 0), False, width, height, 0, "diamond")
