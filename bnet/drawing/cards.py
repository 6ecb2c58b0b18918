"""A node's card: its fixed text, and room for whatever evidence will put on it.

Lengths are in points, from the card's top left corner. Text too long for its room is set smaller.
"""

from __future__ import annotations

import heapq
from typing import NamedTuple

from bnet.drawing import canvas
from bnet.drawing.canvas import Style
from bnet.model.nodes import Node
from bnet.support.text import fold

TITLE, NOTE, STATE, PRIOR = Style(11, bold=True), Style(8.5), Style(9.5), Style(8)
MOST_BARS = 8  # past this, the least probable states share one bar
PAD = 8.0
GAP = 7.0
STACK = 3.5  # between the sheets of a plate
PLOT = 44.0  # the height of a curve
LABEL_COLUMNS = 22
_TRACK = 47.0  # the least length of a bar at 100%
_PLOT_WIDTH = 150.0
_COUNTER = 46.0  # on a plate, where the explorer has its buttons for one more and one fewer


class Columns(NamedTuple):
    """Where each part of a state's row ends."""

    label: float
    track: float
    reading: float
    prior: float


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


def is_curved(node: Node) -> bool:
    """Bins that have labels are drawn as bars, however many they are."""
    return bool(
        node.bins and len(node.states) > MOST_BARS and not (node.state_labels or node.bins.named)
    )


def has_summary(node: Node) -> bool:
    """Where a table's end bins stand for all beyond them, a mean would be only the bins'."""
    return bool(node.bins and (node.kind.law or node.bins.outside != "nearest"))


def make_card(node: Node, names_only: bool = False) -> Card:
    title = canvas.wrap(node.title, 26)
    # Evidence goes by the name, so it shows too, unless the label all but spells it.
    alike = fold(node.label).replace(" ", "_") in ("", fold(node.name))
    name = [] if alike else canvas.wrap(node.name, 36)
    curved = is_curved(node) and not names_only
    # One line for a finding, one for the other copies, and two for a summary.
    notes = 1 if names_only else 1 + bool(node.repeat) + 2 * has_summary(node)
    header = 9 + len(title) * TITLE.leading + (len(name) + notes) * NOTE.leading

    longest = heapq.nlargest(2 * MOST_BARS, node.titles, key=len)
    crowded = len(node.states) > MOST_BARS
    texts = [*longest, f"… {len(node.states):,} more"] if crowded else node.titles
    labels = [] if names_only or curved else [canvas.wrap(text, LABEL_COLUMNS) for text in texts]
    lines = list(map(len, labels))
    if crowded and labels:  # which states show depends on the evidence
        lines = [min(max(lines), 2)] * MOST_BARS
    rows = [count * STATE.leading + 2 for count in lines]

    label = PAD + canvas.width((line for lines in labels for line in lines), STATE)
    reading, prior = canvas.width(["99.99%"], STATE), canvas.width(["was 99.9%"], PRIOR)
    right = PAD + _COUNTER * bool(node.repeat)
    body = label + _TRACK + reading + prior + 3 * GAP + right if rows else 0.0
    text = max(canvas.width(title, TITLE), canvas.width(name, NOTE), _PLOT_WIDTH * curved)
    if names_only:
        text = max(text, canvas.width([f"observed: {longest[0][:12]}"], NOTE))
    width = max(body, text + 2 * PAD)
    end = width - right
    columns = Columns(label, end - prior - reading - 2 * GAP, end - prior - GAP, end)
    height = header + sum(rows) + 2 * bool(rows) + (PLOT + 5 + PRIOR.leading) * curved + 3
    stack = 2 * STACK * bool(node.repeat)
    return Card(
        title, name, header, [] if crowded else labels, rows, columns, curved, width, height, stack
    )
