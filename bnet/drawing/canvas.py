"""What every picture shares: colours, measured text, the figure, and saving it."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from bnet.drawing import png
from bnet.errors import BnetError
from bnet.support import files
from bnet.support.text import printable, unknown

INK = "#1c2733"
MUTED = "#5f6b78"
FAINT = "#e9edf1"
GREY = "#98a3ae"
BLUE = "#2f6fb7"
ORANGE = "#d97a14"

FORMATS = ("png", "svg", "pdf")
_DPI = 200
# A large picture is saved at a lower resolution, to bound its memory and the length of its sides.
_MAX_PIXELS = 40_000_000
_LONGEST_SIDE = 30_000  # pixels
_FAMILY = "DejaVu Sans"  # comes with matplotlib, so a picture is the same everywhere


class Style(NamedTuple):
    """The size of some text, in points, and its weight."""

    size: float
    bold: bool = False

    @property
    def leading(self) -> float:
        """The distance from one line to the next."""
        return self.size * 1.3

    def font(self, text: str) -> font_manager.FontProperties:
        weight = "bold" if self.bold else "normal"
        return font_manager.FontProperties(
            family=families(text), style="normal", weight=weight, size=self.size
        )


def families(text: str) -> list[str]:
    """Return the default font family, then installed ones with the characters that it lacks."""
    found = [] if text.isascii() else [_family_with(character) for character in set(text)]
    return list(dict.fromkeys([_FAMILY, *sorted(found)]))


@cache
def _family_with(character: str) -> str:
    """Return a font family that has this character, or else the default one."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != _FAMILY, f.name))
    for font in fonts:
        is_regular = font.style == "normal" and font.weight in (400, "normal")
        usable = is_regular and "Last Resort" not in font.name  # which has only placeholders
        if usable and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return _FAMILY


@lru_cache(4096)
def _width(text: str, style: Style) -> float:
    measured = text_to_path.get_text_width_height_descent(text, style.font(text), ismath=False)
    return measured[0] * 1.04  # hinting widens text a little


def width(lines: Iterable[str], style: Style) -> float:
    """Return the width of the longest line, in points."""
    return max((_width(line, style) for line in lines), default=0.0)


def wrap(text: str, columns: int) -> list[str]:
    """Split a user's text into printable lines of about `columns` characters.

    Very long text gets longer lines, so that the block stays roughly square.
    """
    text = printable(text)
    return textwrap.wrap(text, max(columns, int(math.sqrt(2 * len(text))))) or [""]


class Label(Text):
    """Plain text whose size is in data units, so that it fits its card at any scale."""

    def __init__(self, x: float, y: float, text: str, style: Style, **options: Any) -> None:
        super().__init__(
            x, y, text, fontproperties=style.font(text), parse_math=False, usetex=False, **options
        )
        self._data_size = style.size

    def fit(self) -> None:
        """Set the font's size in points from its size in data units, at the axes' current scale."""
        (_, low), (_, high) = self.get_transform().transform([(0, 0), (0, self._data_size)])
        assert self.figure is not None
        self.get_fontproperties().set_size(abs(high - low) * 72 / self.figure.dpi)

    def draw(self, renderer: RendererBase) -> None:
        self.fit()
        super().draw(renderer)


class Picture(Figure):
    """A figure that needs no display, and shows itself in a notebook without pyplot."""

    def __init__(self, inches: tuple[float, float], layout: Any = "none") -> None:
        super().__init__(figsize=inches, dpi=100, facecolor="white", layout=layout)
        FigureCanvasAgg(self)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return png.encode(self, _resolution(self)), {"width": round(self.get_figwidth() * 96)}


def file_format(path: files.PathLike) -> str:
    """Return the format that a path's suffix names, or raise if no picture can be saved in it."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        cause = unknown("suffix", suffix, FORMATS)
        raise BnetError(f"cannot draw to {printable(str(path))}: {cause}")
    return suffix


def save(figure: Figure, path: files.PathLike) -> None:
    """Save a figure atomically."""
    suffix = file_format(path)
    with files.replacing(path) as stream:
        if suffix == "png":
            stream.write(png.encode(figure, _resolution(figure)))
        else:
            figure.savefig(stream, format=suffix, dpi=_resolution(figure))


def _resolution(figure: Figure) -> float:
    """Return the dots per inch at which to save a figure."""
    inches = figure.get_size_inches()
    return float(min(_DPI, math.sqrt(_MAX_PIXELS / inches.prod()), _LONGEST_SIDE / inches.max()))
