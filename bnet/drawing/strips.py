"""Painting a chain's card: a strip for each state, with a column for each step."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_hex, to_rgba

from bnet.drawing import canvas
from bnet.drawing.captions import Timeline
from bnet.drawing.cards import ASIDE, CELL, GAP, LABEL_COLUMNS, MAX_STRIP_COLUMNS, PAD, STATE, Card
from bnet.drawing.layout import Point
from bnet.drawing.paint import COLOURS, Painter
from bnet.support.text import rounded

# The least widths at which a column has room for its percentage, and for its step's number.
_FITS_PERCENT, _FITS_STEP = 19.0, 12.0


def paint_strips(painter: Painter, card: Card, corner: Point, timeline: Timeline) -> None:
    """Paint a chain's strips, and the numbers of its steps.

    A column that stands for several steps is solid up to their lowest probability, and pale from
    there to their highest.
    """
    (left, top), steps = corner, len(timeline.marks)
    count = min(steps, MAX_STRIP_COLUMNS)
    starts = np.arange(count) * steps // count
    lows, highs = (each.reduceat(timeline.values, starts) for each in (np.minimum, np.maximum))
    runs = map(set, np.split(np.array(timeline.marks), starts[1:]))
    colours = [COLOURS[marks.pop() if len(marks) == 1 else "plain"].strong for marks in runs]
    start, top = left + card.columns.label + GAP, top + card.header
    pitch = (card.width - PAD - card.columns.label - GAP) / count
    inner = pitch - 1.2 if pitch > 5 else pitch  # narrow columns have no gaps between them
    solid = 0.5 if pitch >= _FITS_PERCENT else 0.9  # the opacity, which is lower behind text
    for row, height in enumerate(card.rows):
        lines, full = canvas.wrap(card.groups[row].label, LABEL_COLUMNS), height - 2
        down = (full - len(lines) * STATE.leading) / 2
        painter.text(left + PAD, top + down, lines, STATE, canvas.INK)
        for column, colour in enumerate(colours):
            x, low, high = start + column * pitch, lows[column, row], highs[column, row]
            painter.bar(x, top, inner, full, canvas.FAINT)
            for below, above, alpha in ((0, low, solid), (low, high, 0.3)):
                shade = to_hex(to_rgba(colour, alpha), keep_alpha=True)
                painter.bar(x, top + full * (1 - above), inner, full * (above - below), shade)
            if pitch >= _FITS_PERCENT:
                middle = top + (full - CELL.leading) / 2
                text = [whole_percent(low)]
                painter.text(x + inner / 2, middle, text, CELL, canvas.INK, "center", inner)
        top += height
    painter.text(left + PAD, top, ["step"], ASIDE, canvas.MUTED)
    if pitch >= _FITS_STEP:
        for step in range(steps):
            x = start + step * pitch + inner / 2
            painter.text(x, top, [str(step + 1)], ASIDE, canvas.MUTED, "center")
    else:
        painter.text(start, top, ["1"], ASIDE, canvas.MUTED)
        painter.text(start + pitch * count, top, [f"{steps:,}"], ASIDE, canvas.MUTED, "right")


def whole_percent(value: float) -> str:
    """Return a percentage with no decimals, which reads as 0% or 100% only if it is exact."""
    if 0 < value < 1 and not 0.01 <= rounded(value, 10) <= 0.99:
        return "<1%" if value < 0.5 else ">99%"
    return f"{rounded(100 * value, 0):.0f}%"
