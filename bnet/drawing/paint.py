"""Painting a scene with matplotlib. The axes' data units are its points, with y running down."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PolyCollection
from matplotlib.colors import to_hex, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.transforms import TransformedPatchPath

from bnet.drawing import canvas, cards
from bnet.drawing.canvas import Label, Style
from bnet.drawing.captions import Caption, Mark
from bnet.drawing.cards import ASIDE, GAP, NOTE, PAD, STATE, TITLE, Card
from bnet.drawing.curves import Curve
from bnet.drawing.frames import Frame
from bnet.drawing.layout import Point, Route
from bnet.support.arrays import Array
from bnet.support.text import decimal, printable


class Colours(NamedTuple):
    strong: str  # for the bars and the outline
    fill: str
    meaning: str  # for the legend


COLOURS: dict[Mark, Colours] = {
    "plain": Colours(canvas.BLUE, "#ffffff", "posterior"),
    "observed": Colours(canvas.ORANGE, "#fff3df", "observed"),
    "weighed": Colours("#1d8a78", "#e7f7f3", "soft evidence"),
    "forced": Colours("#8250b8", "#f3ebfc", "set by do()"),
    "chosen": Colours(canvas.ORANGE, "#fff3df", "chosen"),
    "cause": Colours("#1d8a78", "#e7f7f3", "cause"),
    "outcome": Colours(canvas.BLUE, "#e8f0fa", "outcome"),
    "adjusted": Colours(canvas.ORANGE, "#fff3df", "adjust for"),
    "latent": Colours(canvas.MUTED, "#ffffff", "latent"),
}
_DOTTED, _DASHED = (0, (2, 3)), (0, (5, 2.5))  # as matplotlib writes the styles of lines
_OUTLINES = {"forced": (0, (4, 1.5)), "latent": (0, (2.5, 2))}  # the dashes round such cards
# Lengths are in points. A "drop" is how far below the top of its row a part begins.
_THIN_OUTLINE, _THICK_OUTLINE, _ARROW_LINE = 0.9, 1.5, 1.1  # widths of lines
_LEAST_HALF_HEAD = 3.2  # half the width of an arrowhead, unless its line is too wide for that
_BAR_DROP, _PRIOR_DROP, _ASIDE_DROP = 1.8, 8.9, 1.5
_LONE_BAR, _POSTERIOR_BAR, _PRIOR_BAR = 8.5, 6.5, 2.2  # thicknesses; the last two share a row
_FRAME_DROP = 4
_HAIRLINE = 0.6  # the thinnest shape that still shows: a curve's axis, or the shortest bar
_TEXT_CLEARANCE = 3  # between a row's figure and the column to its left
_LEGEND_HEIGHT, _ABOVE_LEGEND = 24.0, 13  # all its room, and the part of that above its text
_SWATCH_WIDTH, _SWATCH_MIDDLE = 15, 5.5  # a sample's width, and the drop to its centre
_SWATCH_GAP, _ENTRY_GAP = 5, 12  # between a sample and its text, and from that to the next sample


class Painter:
    """Adds shapes and text to axes.

    Bars and arrows are gathered into collections, which draw much faster than separate patches.
    `finish` adds them.
    """

    def __init__(self, ax: Axes, scale: float) -> None:
        self.ax, self.scale = ax, scale  # lines are thinner in a smaller picture
        self._polygons: list[tuple[list[Point], str]] = []
        self._lines: list[PathPatch] = []
        self._frame = TransformedPatchPath(ax.patch)  # or else the axes make one for each label

    def text(
        self,
        x: float,
        top: float,
        lines: Sequence[str],
        style: Style,
        colour: str,
        align: str = "left",
        max_width: float = math.inf,
        max_height: float = math.inf,
    ) -> float:
        """Paint lines of text down from `top`, shrunk if need be, and return the y below them."""
        room = max_width, max_height
        needed = canvas.width(lines, style), len(lines) * style.leading
        scale = min([1, *(has / needs for has, needs in zip(room, needed, strict=True) if needs)])
        if len(lines) == 1:  # a line that shrinks stays centred on its row
            top += (1 - scale) * style.leading / 2
        style = style._replace(size=style.size * scale)
        for line in lines:
            baseline = top + style.size
            label = Label(x, baseline, line, style, color=colour, ha=align, zorder=4, clip_on=False)
            label.set_clip_path(self._frame)
            self.ax.add_artist(label)
            label.fit()
            top += style.leading
        return top

    def bar(self, x: float, top: float, length: float, height: float, colour: str) -> None:
        corners = [(x, top), (x + length, top), (x + length, top + height), (x, top + height)]
        self._polygons.append((corners, colour))

    def curve(self, xs: Array, ys: Array, base: float, colour: str, alpha: float) -> None:
        """Fill the area between a curve and the horizontal line at `base`."""
        outline = [(xs[0], base), *zip(xs, ys, strict=True), (xs[-1], base)]
        self._polygons.append((outline, to_hex(to_rgba(colour, alpha), keep_alpha=True)))

    def box(
        self, x: float, top: float, width: float, height: float, mark: Mark, radius: float
    ) -> None:
        """Paint a card's outline. A radius of 0 is a decision, which has a heavier line."""
        plain, line = mark == "plain", "#8494a5" if radius else canvas.INK
        patch = FancyBboxPatch(
            (x, top),
            width,
            height,
            boxstyle=f"round,pad=0,rounding_size={min(radius, height / 2.5)}",
            facecolor=COLOURS[mark].fill,
            edgecolor=line if plain else COLOURS[mark].strong,
            linewidth=(_THIN_OUTLINE if plain and radius else _THICK_OUTLINE) * self.scale,
            linestyle=_OUTLINES.get(mark, "-"),
            zorder=2,
        )
        self.ax.add_artist(patch)

    def frame(self, frame: Frame) -> None:
        """Paint the box round an instance, behind all else, with its title at the top left."""
        patch = FancyBboxPatch(
            frame.corner,
            frame.width,
            frame.height,
            boxstyle="round,pad=0,rounding_size=8",
            facecolor=to_rgba(canvas.GREY, 0.12),
            edgecolor=canvas.GREY,
            linewidth=_THIN_OUTLINE * self.scale,
            zorder=0,
        )
        self.ax.add_artist(patch)
        (left, top), room = frame.corner, frame.width - 2 * PAD
        self.text(left + PAD, top + _FRAME_DROP, [frame.title], TITLE, canvas.MUTED, "left", room)

    def diamond(self, x: float, top: float, width: float, height: float) -> None:
        corners = np.array([(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]) * (width, height) + (x, top)
        colours = {"facecolor": "#e8f0fa", "edgecolor": canvas.BLUE}
        self.ax.add_artist(Polygon(corners, linewidth=1.1 * self.scale, zorder=2, **colours))  # type: ignore[arg-type]

    def arrow(self, route: Route, is_cut: bool, is_dashed: bool, strength: float | None) -> None:
        """Paint an arrow. It `is_cut` if it leads to a node that is set by do(), and is dotted."""
        width = _ARROW_LINE if strength is None else arrow_width(strength)
        colour = "#b4bcc5" if is_cut else canvas.MUTED
        uncut_style = _DASHED if is_dashed else "-"
        style = _DOTTED if is_cut else uncut_style
        path = Path(route.curve, [Path.MOVETO] + [Path.CURVE4] * (len(route.curve) - 1))
        self._lines.append(PathPatch(path, fill=False, ec=colour, lw=width * self.scale, ls=style))
        # The arrowhead is a triangle, with its base across the end of the curve.
        (x, y), tip = route.curve[-1], route.tip
        dx, dy = tip[0] - x, tip[1] - y
        half = max(_LEAST_HALF_HEAD, 1.3 * width) / (math.hypot(dx, dy) or 1)
        head = [tip, (x - dy * half, y + dx * half), (x + dy * half, y - dx * half)]
        self._polygons.append((head, colour))

    def finish(self) -> None:
        if self._lines:
            lines = PatchCollection(self._lines, match_original=True, zorder=1, gid="edges")
            self.ax.add_collection(lines, autolim=False)
        shapes = PolyCollection(
            [corners for corners, _ in self._polygons],
            facecolors=[colour for _, colour in self._polygons],
            linewidths=0,
            zorder=3,
        )
        self.ax.add_collection(shapes, autolim=False)


def arrow_width(strength: float) -> float:
    """Return the width of the line for a link whose strength is from 0 to 1."""
    return 0.3 + 3.7 * strength


def paint_payoff(painter: Painter, card: Card, corner: Point, notes: Sequence[str]) -> None:
    """Paint a payoff's diamond, with its title and notes."""
    (left, top), middle = corner, corner[0] + card.width / 2
    painter.diamond(left, top, card.width, card.height)
    text_top = top + (card.height - card.header) / 2
    below = painter.text(middle, text_top, card.title, TITLE, canvas.INK, "center")
    # Below its middle, the diamond leaves a note little more than half of its width.
    painter.text(middle, below, notes, NOTE, canvas.INK, "center", 0.55 * card.width)


def paint_card(painter: Painter, card: Card, corner: Point, caption: Caption) -> None:
    """Paint a card's outline, its header, and its bars or curve. `strips` paints a chain's rows."""
    (left, top), strong = corner, COLOURS[caption.mark].strong
    for shift in (2 * cards.SHEET_OFFSET, cards.SHEET_OFFSET, 0) if card.stack else (0,):
        painter.box(left + shift, top + shift, card.width, card.height, caption.mark, card.radius)

    aside = canvas.INK if card.shape == "square" else canvas.MUTED  # a decision's notes matter more
    middle, inside = left + card.width / 2, card.width - 2 * PAD
    room = card.header - cards.HEADER_PAD - len(card.title) * TITLE.leading
    room -= len(card.name) * NOTE.leading  # what is left is for the notes
    spare = max(room - len(caption.notes) * NOTE.leading, 0)
    title_top = top + cards.ABOVE_TITLE + spare / 2
    below = painter.text(middle, title_top, card.title, TITLE, canvas.INK, "center")
    below = painter.text(middle, below, card.name, NOTE, canvas.MUTED, "center")
    notes = list(map(printable, caption.notes))
    painter.text(middle, below, notes, NOTE, aside, "center", inside, room)

    top += card.header
    if caption.curve:
        _paint_curve(painter, caption.curve, left + PAD, left + card.width - PAD, top, strong)
    # The track takes the room of any column that this picture leaves empty.
    with_prior = any(bar.prior is not None for bar in caption.bars)
    with_aside = any(bar.aside for bar in caption.bars)
    columns, right = card.columns, left + card.width - PAD
    prior_room, reading_room = columns.prior - columns.reading, columns.reading - columns.track
    end = right - prior_room if with_aside else right
    start = left + columns.label + GAP
    track = end - reading_room - start
    thickness = _POSTERIOR_BAR if with_prior else _LONE_BAR
    empty = canvas.FAINT if caption.mark == "plain" else "white"
    reading_width, aside_width = reading_room - _TEXT_CLEARANCE, prior_room - _TEXT_CLEARANCE
    for bar, height in zip(caption.bars, card.rows, strict=False):
        painter.bar(start, top + _BAR_DROP, track, thickness, empty)
        painter.bar(start, top + _BAR_DROP, _bar_length(bar.value, track), thickness, strong)
        painter.text(end, top, [bar.reading], STATE, canvas.INK, "right", reading_width, height)
        if bar.prior is not None:
            length = _bar_length(bar.prior, track)
            painter.bar(start, top + _PRIOR_DROP, length, _PRIOR_BAR, canvas.GREY)
        if bar.aside:
            painter.text(right, top + _ASIDE_DROP, [bar.aside], ASIDE, aside, "right", aside_width)
        lines = canvas.wrap(bar.label, cards.LABEL_COLUMNS)
        painter.text(left + PAD, top, lines, STATE, canvas.INK, "left", columns.label - PAD, height)
        top += height


def _paint_curve(
    painter: Painter, curve: Curve, left: float, right: float, top: float, colour: str
) -> None:
    """Paint a density, darker inside the credible interval, with the prior as a line."""
    edges, base = curve.edges, top + cards.PLOT_HEIGHT
    tallest = max(curve.heights.max(), 0 if curve.prior is None else curve.prior.max())
    if curve.stepped:
        places = np.repeat(edges, 2)[1:-1]
    else:
        places = np.r_[edges[0], (edges[1:] + edges[:-1]) / 2, edges[-1]]

    def ys(heights: Array) -> Array:
        at_places = heights.repeat(2) if curve.stepped else np.pad(heights, 1, "edge")
        return np.asarray(base - cards.PLOT_HEIGHT / tallest * at_places)

    xs = np.asarray(np.interp(places, edges[[0, -1]], [left, right]))
    interval = np.interp(curve.interval, edges[[0, -1]], [left, right])
    painter.curve(xs, ys(curve.heights), base, colour, alpha=0.35)
    painter.curve(xs.clip(*interval), ys(curve.heights), base, colour, alpha=0.9)
    if curve.prior is not None:
        line = Line2D(xs, ys(curve.prior), color=canvas.GREY, lw=1.6 * painter.scale, zorder=4)
        painter.ax.add_artist(line)
    painter.bar(left, base, right - left, _HAIRLINE, canvas.MUTED)
    for x, end, align in zip((left, right), curve.ends, ("left", "right"), strict=True):
        painter.text(x, base + 2, [decimal(end, 12)], ASIDE, canvas.MUTED, align)


def _bar_length(value: float, track: float) -> float:
    """Return the length of a bar. Any state that is possible gets at least a sliver."""
    return max(value * track, _HAIRLINE) if value else 0.0


class _Swatch(NamedTuple):
    """One entry of the legend: a sample of a bar, an arrow or a card, and what it means."""

    text: str
    height: float
    colour: str = ""  # for a sample of a bar
    mark: Mark | None = None  # for a sample of a card

    @property
    def width(self) -> float:
        return _SWATCH_WIDTH + _SWATCH_GAP + _ENTRY_GAP + canvas.width([self.text], NOTE)


class Legend:
    """A key to the colours that these cards use and, with `strengths`, to the widths of arrows."""

    def __init__(self, captions: Sequence[Caption], strengths: bool) -> None:
        marks = {caption.mark for caption in captions} - {"plain"}
        self.swatches: list[_Swatch] = []
        shown = [part for each in captions for part in (each.curve, *each.bars) if part]
        if any(part.prior is not None for part in shown):
            self.swatches.append(_Swatch("posterior", _POSTERIOR_BAR, canvas.BLUE))
            self.swatches.append(_Swatch("prior", _PRIOR_BAR, canvas.GREY))
        self.swatches += [_Swatch(COLOURS[m].meaning, 9, mark=m) for m in COLOURS if m in marks]
        if strengths:
            shares = {"in every resample": 1, "in half": 0.5, "in none": 0}
            self.swatches += [_Swatch(t, arrow_width(s), canvas.MUTED) for t, s in shares.items()]
        self.width = sum(swatch.width for swatch in self.swatches)
        self.height = _LEGEND_HEIGHT if self.swatches else 0.0

    def paint(self, painter: Painter, middle: float, top: float) -> None:
        x, top = middle - self.width / 2 + _ENTRY_GAP / 2, top + _ABOVE_LEGEND
        for swatch in self.swatches:
            y = top + _SWATCH_MIDDLE - swatch.height / 2
            if swatch.mark:
                radius = 0.0 if swatch.mark == "chosen" else swatch.height / 4
                painter.box(x, y, _SWATCH_WIDTH, swatch.height, swatch.mark, radius)
            else:
                painter.bar(x, y, _SWATCH_WIDTH, swatch.height, swatch.colour)
            painter.text(x + _SWATCH_WIDTH + _SWATCH_GAP, top, [swatch.text], NOTE, canvas.MUTED)
            x += swatch.width
