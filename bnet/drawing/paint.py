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

from bnet.drawing import canvas
from bnet.drawing.canvas import Label, Style
from bnet.drawing.captions import Caption, Mark
from bnet.drawing.cards import GAP, LABEL_COLUMNS, NOTE, PAD, PLOT, PRIOR, STACK, STATE, TITLE, Card
from bnet.drawing.curves import Curve
from bnet.drawing.layout import Point, Route
from bnet.support.arrays import Array
from bnet.support.text import decimal, printable


class Colours(NamedTuple):
    strong: str
    fill: str
    meaning: str


COLOURS: dict[Mark, Colours] = {
    "plain": Colours(canvas.BLUE, "#ffffff", "posterior"),
    "observed": Colours(canvas.ORANGE, "#fff3df", "observed"),
    "weighed": Colours("#1d8a78", "#e7f7f3", "soft evidence"),
    "forced": Colours("#8250b8", "#f3ebfc", "set by do()"),
    "chosen": Colours(canvas.ORANGE, "#fff3df", "chosen"),
}


class Painter:
    """Adds marks to axes. Bars and arrowheads go in one collection, which draws much faster."""

    def __init__(self, ax: Axes, scale: float) -> None:
        self.ax, self.scale = ax, scale  # lines are thinner in a smaller picture
        self._polygons: list[tuple[list[Point], str]] = []

    def text(
        self,
        x: float,
        top: float,
        lines: Sequence[str],
        style: Style,
        colour: str,
        align: str = "left",
        room: tuple[float, float] = (math.inf, math.inf),
    ) -> float:
        """Paint lines down from `top`, smaller if they need more room, and return their end."""
        needed = canvas.width(lines, style), len(lines) * style.leading
        scale = min([1, *(has / needs for has, needs in zip(room, needed, strict=True) if needs)])
        top += (1 - scale) * style.leading / 2 * (len(lines) == 1)
        style = style._replace(size=style.size * scale)
        for line in lines:
            label = Label(
                x, top + style.size, line, style, color=colour, ha=align, zorder=4, clip_on=False
            )
            self.ax.add_artist(label)
            label.fit()
            top += style.leading
        return top

    def bar(self, x: float, top: float, length: float, height: float, colour: str) -> None:
        corners = [(x, top), (x + length, top), (x + length, top + height), (x, top + height)]
        self._polygons.append((corners, colour))

    def curve(self, xs: Array, ys: Array, base: float, colour: str, alpha: float) -> None:
        outline = [(xs[0], base), *zip(xs, ys, strict=True), (xs[-1], base)]
        self._polygons.append((outline, to_hex(to_rgba(colour, alpha), keep_alpha=True)))

    def box(
        self, x: float, top: float, wide: float, high: float, mark: Mark, radius: float
    ) -> None:
        """One with square corners is a decision's, and has a heavier line."""
        plain, line = mark == "plain", "#8494a5" if radius else canvas.INK
        patch = FancyBboxPatch(
            (x, top),
            wide,
            high,
            boxstyle=f"round,pad=0,rounding_size={min(radius, high / 2.5)}",
            facecolor=COLOURS[mark].fill,
            edgecolor=line if plain else COLOURS[mark].strong,
            linewidth=(0.9 if plain and radius else 1.5) * self.scale,
            linestyle=(0, (4, 1.5)) if mark == "forced" else "-",
            zorder=2,
        )
        self.ax.add_artist(patch)

    def diamond(self, x: float, top: float, wide: float, high: float) -> None:
        corners = np.array([(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]) * (wide, high) + (x, top)
        colours = {"facecolor": "#e8f0fa", "edgecolor": canvas.BLUE}
        self.ax.add_artist(Polygon(corners, linewidth=1.1 * self.scale, zorder=2, **colours))  # type: ignore[arg-type]

    def edges(
        self,
        routes: Sequence[Route],
        cut: Sequence[bool],
        dashed: Sequence[bool],
        strengths: Sequence[float | None],
    ) -> None:
        curves = []
        for route, is_cut, is_dashed, strength in zip(routes, cut, dashed, strengths, strict=True):
            width = 1.1 if strength is None else arrow_width(strength)
            colour = "#b4bcc5" if is_cut else canvas.MUTED
            codes = [Path.MOVETO] + [Path.CURVE4] * (len(route.curve) - 1)
            style = (0, (2, 3)) if is_cut else (0, (5, 2.5)) if is_dashed else "-"
            path = Path(route.curve, codes)
            curves.append(PathPatch(path, fill=False, ec=colour, lw=width * self.scale, ls=style))
            (x, y), tip = route.curve[-1], route.tip
            dx, dy = tip[0] - x, tip[1] - y
            half = max(3.2, 1.3 * width) / (math.hypot(dx, dy) or 1)
            head = [tip, (x - dy * half, y + dx * half), (x + dy * half, y - dx * half)]
            self._polygons.append((head, colour))
        if curves:
            lines = PatchCollection(curves, match_original=True, zorder=1, gid="edges")
            self.ax.add_collection(lines, autolim=False)

    def finish(self) -> None:
        shapes = PolyCollection(
            [corners for corners, _ in self._polygons],
            facecolors=[colour for _, colour in self._polygons],
            linewidths=0,
            zorder=3,
        )
        self.ax.add_collection(shapes, autolim=False)


def arrow_width(strength: float) -> float:
    return 0.3 + 3.7 * strength


def paint_payoff(painter: Painter, card: Card, corner: Point, notes: Sequence[str]) -> None:
    (left, top), middle = corner, corner[0] + card.width / 2
    painter.diamond(left, top, card.width, card.height)
    below = painter.text(
        middle, top + (card.height - card.header) / 2, card.title, TITLE, canvas.INK, "center"
    )
    painter.text(middle, below, notes, NOTE, canvas.INK, "center", (0.55 * card.width, 99))


def paint_card(painter: Painter, card: Card, corner: Point, caption: Caption) -> None:
    (left, top), strong = corner, COLOURS[caption.mark].strong
    for shift in (2 * STACK, STACK, 0) if card.stack else (0,):
        painter.box(left + shift, top + shift, card.width, card.height, caption.mark, card.radius)

    aside = canvas.INK if card.shape == "square" else canvas.MUTED  # a policy is no side note
    middle, inside = left + card.width / 2, card.width - 2 * PAD
    room = card.header - 9 - len(card.title) * TITLE.leading - len(card.name) * NOTE.leading
    spare = max(room - len(caption.notes) * NOTE.leading, 0)
    below = painter.text(middle, top + 6 + spare / 2, card.title, TITLE, canvas.INK, "center")
    below = painter.text(middle, below, card.name, NOTE, canvas.MUTED, "center")
    notes = list(map(printable, caption.notes))
    painter.text(middle, below, notes, NOTE, aside, "center", (inside, room))

    top += card.header
    if caption.curve:
        _paint_curve(painter, caption.curve, left + PAD, left + card.width - PAD, top, strong)
    # The track takes the room of any column that this picture leaves empty.
    with_prior = any(bar.prior is not None for bar in caption.bars)
    with_aside = any(bar.aside for bar in caption.bars)
    columns, right = card.columns, left + card.width - PAD
    prior_room, reading_room = columns.prior - columns.reading, columns.reading - columns.track
    end = right - prior_room * with_aside
    start = left + columns.label + GAP
    track = end - reading_room - start
    for bar, height in zip(caption.bars, card.rows, strict=False):
        thick = 6.5 if with_prior else 8.5
        empty = canvas.FAINT if caption.mark == "plain" else "white"
        painter.bar(start, top + 1.8, track, thick, empty)
        painter.bar(start, top + 1.8, _length(bar.value, track), thick, strong)
        painter.text(
            end, top, [bar.reading], STATE, canvas.INK, "right", (reading_room - 3, height)
        )
        if bar.prior is not None:
            painter.bar(start, top + 8.9, _length(bar.prior, track), 2.2, canvas.GREY)
        if bar.aside:
            painter.text(right, top + 1.5, [bar.aside], PRIOR, aside, "right", (prior_room - 3, 99))
        lines = canvas.wrap(bar.label, LABEL_COLUMNS)
        painter.text(left + PAD, top, lines, STATE, canvas.INK, room=(columns.label - PAD, height))
        top += height


def _paint_curve(
    painter: Painter, curve: Curve, left: float, right: float, top: float, colour: str
) -> None:
    """The density, darker inside the credible interval, with the prior as a line."""
    edges, base = curve.edges, top + PLOT
    tallest = max(curve.heights.max(), 0 if curve.prior is None else curve.prior.max())
    steps = curve.stepped
    places = (
        np.repeat(edges, 2)[1:-1]
        if steps
        else np.r_[edges[0], (edges[1:] + edges[:-1]) / 2, edges[-1]]
    )

    def ys(heights: Array) -> Array:
        return np.asarray(
            base - PLOT / tallest * (heights.repeat(2) if steps else np.pad(heights, 1, "edge"))
        )

    xs = np.asarray(np.interp(places, edges[[0, -1]], [left, right]))
    painter.curve(xs, ys(curve.heights), base, colour, 0.35)
    painter.curve(
        xs.clip(*np.interp(curve.interval, edges[[0, -1]], [left, right])),
        ys(curve.heights),
        base,
        colour,
        0.9,
    )
    if curve.prior is not None:
        painter.ax.add_artist(
            Line2D(xs, ys(curve.prior), color=canvas.GREY, lw=1.6 * painter.scale, zorder=4)
        )
    painter.bar(left, base, right - left, 0.6, canvas.MUTED)
    for x, end, align in zip((left, right), curve.ends, ("left", "right"), strict=True):
        painter.text(x, base + 2, [decimal(end, 12)], PRIOR, canvas.MUTED, align)


def _length(value: float, track: float) -> float:
    """Anything that can happen gets a sliver."""
    return max(value * track, 0.6) if value else 0.0


class _Key(NamedTuple):
    text: str
    high: float
    colour: str = ""  # of a bar
    mark: Mark | None = None  # of a card

    @property
    def width(self) -> float:
        return 32 + canvas.width([self.text], NOTE)


class Legend:
    """A key to the colours that these cards use, and perhaps to the widths of the arrows."""

    def __init__(self, captions: Sequence[Caption], strengths: bool) -> None:
        marks, self.keys = {caption.mark for caption in captions} - {"plain"}, list[_Key]()
        shown = [part for each in captions for part in (each.curve, *each.bars) if part]
        if any(part.prior is not None for part in shown):
            self.keys += [_Key("posterior", 6.5, canvas.BLUE), _Key("prior", 2.2, canvas.GREY)]
        self.keys += [_Key(COLOURS[m].meaning, 9, mark=m) for m in COLOURS if m in marks]
        if strengths:
            shares = {"in every resample": 1, "in half": 0.5, "in none": 0}
            self.keys += [_Key(text, arrow_width(s), canvas.MUTED) for text, s in shares.items()]
        self.width = sum(key.width for key in self.keys)
        self.height = 24.0 if self.keys else 0.0

    def paint(self, painter: Painter, middle: float, top: float) -> None:
        x, top = middle - self.width / 2 + 6, top + 13
        for key in self.keys:
            if key.mark:
                painter.box(x, top + 1, 15, key.high, key.mark, 2.25 * (key.mark != "chosen"))
            else:
                painter.bar(x, top + 5.5 - key.high / 2, 15, key.high, key.colour)
            painter.text(x + 20, top, [key.text], NOTE, canvas.MUTED)
            x += key.width
