"""A node's card: its fixed text, and room for whatever evidence will put on it.

Lengths are in points, from the card's top left corner. Text too long for its room is set smaller.
"""

from __future__ import annotations

import heapq
import math
from typing import Literal, NamedTuple

from bnet.drawing import canvas
from bnet.drawing.canvas import Style
from bnet.model.decisions import Utility
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.text import decimal, fold

# The styles of a card's title, its notes, a state's row, and the small text beside or below rows.
TITLE, NOTE, STATE, ASIDE = Style(11, bold=True), Style(8.5), Style(9.5), Style(8)
CELL = Style(7.5)  # the style of a percentage inside a strip
MAX_STRIP_COLUMNS = 240  # in a longer chain, each column of a strip stands for several steps
MAX_BARS = 8  # with more states than this, the least probable share one bar
PAD = 8.0  # between a card's edge and its contents
GAP = 7.0  # between the columns of a row
HEADER_PAD, ABOVE_TITLE = 9, 6  # all the space round a header's text, and the part that is above it
_ROW_GAP, _BOTTOM_PAD = 2, 3  # below each row and again below the last, and at the foot of a card
_AXIS_PAD = 5  # round the numbers on a curve's axis
SHEET_OFFSET = 3.5  # a repeated node is drawn as three stacked sheets, this far apart
PLOT_HEIGHT, _PLOT_WIDTH = 44.0, 150.0  # the height of a curve, and its least width
# The characters in a line of a state's label, of a title, of a name and of a payoff's title.
LABEL_COLUMNS, _TITLE_COLUMNS, _NAME_COLUMNS, _PAYOFF_COLUMNS = 22, 26, 36, 14
_FINDING_COLUMNS = 12  # of an observed state, for which a card with no bars keeps room
_MIN_TRACK = 47.0  # the least length of a track, which is what a bar at 100% fills
_STEP_WIDTH, _STRIP_HEIGHT = 26.0, 20.0  # in a chain, enough for each step to show its percentage
_MIN_STRIP_WIDTH, _MAX_STRIP_WIDTH = 130.0, 312.0  # steps are stretched or squeezed to stay within
_RULE_LINES, _RULE_WIDTH = 3, 190.0  # the room for a policy that may have conditions
_BUTTONS_WIDTH = 46.0  # on a repeated node, the room for the explorer's buttons that change counts


class Columns(NamedTuple):
    """The right edge of each part of a state's row."""

    label: float
    track: float
    reading: float  # the probability, as text
    prior: float


class Group(NamedTuple):
    """The states of a chain that share a strip."""

    label: str
    states: list[int]


class Card(NamedTuple):
    """The fixed text and the measurements of a card."""

    title: list[str]  # its lines
    name: list[str]  # the lines of the node's name, if that differs from the title
    header: float  # the height of the title, the name and the notes
    labels: list[list[str]]  # the lines of each state's label, if each state has its own row
    rows: list[float]  # the height of each row
    columns: Columns
    curved: bool  # whether it has a curve in place of rows
    width: float  # for a repeated node, the width and height are those of the top sheet
    height: float
    stack: float  # how far the lower sheets of a repeated node stick out
    shape: Literal["round", "square", "diamond"] = "round"  # a chance node, decision or payoff
    radius: float = 0.0  # the radius of its corners
    groups: tuple[Group, ...] = ()  # for a chain, the states in each strip


def is_curved(node: Node) -> bool:
    """Return whether a node is drawn as a curve: a quantity with many plain bins, or given."""
    has_plain_bins = node.bins and not (node.state_labels or node.bins.named)
    return bool(has_plain_bins) and (len(node.states) > MAX_BARS or node.kind.key == "given")


def has_summary(node: Node) -> bool:
    """Return whether a node's card shows a mean, an sd and an interval.

    A table whose end bins stand for everything beyond them has none, since its mean is unknown.
    """
    return node.domain.is_numeric and (
        node.kind.law is not None or node.domain.outside != "nearest"
    )


def strip_groups(node: Node) -> tuple[Group, ...]:
    """Return the states in each strip of a chain's card.

    With too many states, neighbouring bins share a strip, highest first. If the node is not drawn
    as a curve, its last states share one strip instead.
    """
    size, bins = len(node.states), node.bins
    if size <= MAX_BARS:
        return tuple([Group(title, [state]) for state, title in enumerate(node.titles)])
    if bins and is_curved(node):
        bins_per_strip, found = math.ceil(size / (MAX_BARS - 2)), []
        inset = 0.5 if bins.whole else 0.0  # edges lie halfway between whole numbers
        for start in reversed(range(0, size, bins_per_strip)):
            end = min(start + bins_per_strip, size)
            label = f"{decimal(bins.bounds[start] + inset)}..{decimal(bins.bounds[end] - inset)}"
            found.append(Group(label, list(range(start, end))))
        return tuple(found)
    rest = list(range(MAX_BARS - 1, size))
    first = (Group(node.titles[state], [state]) for state in range(MAX_BARS - 1))
    return (*first, Group(f"… {len(rest):,} more", rest))


def make_card(model: Model, node: Node, names_only: bool = False) -> Card:
    """Measure the card of a node or decision, with room for whatever evidence may put on it."""
    is_decision, is_chain = node.name in model.decisions, node.name in model.chained
    may_have_rule = is_decision and (len(model.decisions) > 1 or model.decisions[node.name].knows)
    title = canvas.wrap(node.title, _TITLE_COLUMNS)
    # Evidence is given by name, so the name is shown too, unless the label is nearly the same.
    alike = fold(node.label).replace(" ", "_") in ("", fold(node.name))
    name = [] if alike else canvas.wrap(node.name, _NAME_COLUMNS)
    curved = is_curved(node) and not (names_only or is_chain)
    notes = 1 if names_only else _note_lines(node, is_chain, bool(may_have_rule))
    notes += node.placeholder
    header = HEADER_PAD + len(title) * TITLE.leading + (len(name) + notes) * NOTE.leading
    header += CELL.size if is_chain and not names_only else 0  # for the page to label a forecast

    longest = heapq.nlargest(2 * MAX_BARS, node.titles, key=len)
    crowded = len(node.states) > MAX_BARS
    texts = [*longest, f"… {len(node.states):,} more"] if crowded else node.titles
    groups = strip_groups(node) if is_chain and not names_only else ()
    if groups:
        crowded, texts = False, [group.label for group in groups]
    labels = [] if names_only or curved else [canvas.wrap(text, LABEL_COLUMNS) for text in texts]
    line_counts = list(map(len, labels))
    if crowded and labels:  # the evidence decides which states show, so all rows are equally high
        line_counts = [min(max(line_counts), 2)] * MAX_BARS
    least_height = _STRIP_HEIGHT if is_chain else 0.0
    rows = [max(count * STATE.leading + _ROW_GAP, least_height) for count in line_counts]

    label = PAD + canvas.width((line for lines in labels for line in lines), STATE)
    reading, prior = canvas.width(["99.99%"], STATE), canvas.width(["was 99.9%"], ASIDE)
    right = PAD + _BUTTONS_WIDTH if node.repeat else PAD
    body = label + _MIN_TRACK + reading + prior + 3 * GAP + right if rows else 0.0
    if groups:
        strip = min(max(_STEP_WIDTH * (node.repeat or 1), _MIN_STRIP_WIDTH), _MAX_STRIP_WIDTH)
        body = label + GAP + strip + PAD
    elif rows and may_have_rule:
        body = max(body, _RULE_WIDTH)
    text = max(canvas.width(title, TITLE), canvas.width(name, NOTE), _PLOT_WIDTH if curved else 0.0)
    if names_only:
        text = max(text, canvas.width([f"observed: {longest[0][:_FINDING_COLUMNS]}"], NOTE))
    width = max(body, text + 2 * PAD)
    end = width - right
    plot = PLOT_HEIGHT + _AXIS_PAD + ASIDE.leading if curved else 0
    height = header + sum(rows) + (_ROW_GAP if rows else 0) + plot + _BOTTOM_PAD
    # Beside the square corners of decisions, round corners must be plainly round.
    radius = 13.0 if model.decisions else 5.0
    return Card(
        title=title,
        name=name,
        header=header,
        labels=[] if crowded else labels,
        rows=rows,
        columns=Columns(label, end - prior - reading - 2 * GAP, end - prior - GAP, end),
        curved=curved,
        width=width,
        height=height + ASIDE.leading if groups else height,  # with room for the steps' numbers
        stack=2 * SHEET_OFFSET if node.repeat else 0.0,
        shape="square" if is_decision else "round",
        radius=0.0 if is_decision else radius,
        groups=groups,
    )


def _note_lines(node: Node, is_chain: bool, may_have_rule: bool) -> int:
    """Return the number of lines to keep for the notes beneath a card's title."""
    if may_have_rule:
        return _RULE_LINES
    if is_chain:
        return 2 if node.kind.previous else 1
    # One line is for a finding, one for the copies that are left, and two for a summary.
    return 1 + (1 if node.repeat else 0) + (2 if has_summary(node) else 0)


def payoff_card(utility: Utility, names_only: bool = False) -> Card:
    """Measure the card of a payoff: a diamond around its title and one note."""
    title = canvas.wrap(utility.title, _PAYOFF_COLUMNS)
    notes = [] if names_only else ["expected -99,999.9"]
    wide = max(canvas.width(title, TITLE), canvas.width(notes, NOTE))
    high = len(title) * TITLE.leading + len(notes) * NOTE.leading
    # The corners of the text just touch the diamond's sides, since 1/1.7 + 1/2.45 is about 1.
    width, height = 1.7 * wide + PAD, 2.45 * high + PAD
    return Card(title, [], high, [], [], Columns(0, 0, 0, 0), False, width, height, 0, "diamond")
