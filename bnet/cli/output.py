"""Results for the terminal, and as JSON. Users' text passes through `printable`, and stays text."""

from __future__ import annotations

import io
import itertools
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import typer
from rich.cells import cell_len

import bnet
from bnet.errors import BnetError
from bnet.model.model import Model
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, listing, printable, quote, to_within

if TYPE_CHECKING:
    import pandas as pd

_BAR = 30  # characters at probability 1
_EIGHTHS = " ▏▎▍▌▋▊▉"


def complain(error: BnetError) -> None:
    for line in str(error).splitlines():
        typer.echo(f"{typer.style('error:', fg='red', bold=True)} {printable(line)}", err=True)


def note(message: str) -> None:
    typer.echo(f"{typer.style('note:', bold=True)} {printable(message)}", err=True)


def data_stream() -> IO[str]:
    """stdout, for what a file would hold: in UTF-8 whatever the locale, with its own line ends."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    return sys.stdout


def wrote(path: object) -> None:
    typer.echo(f"Wrote {printable(str(path))}", err=True)


def draw(chart: str, result: Any, path: Path | None) -> None:
    if path is not None:
        getattr(bnet.charts, chart)(result, path)
        wrote(path)


def say_columns(header: Iterable[Any], used: Iterable[int | None]) -> None:
    names, positions = list(header), set(used)
    for verb, wanted in (("Using", True), ("Not using", False)):
        if chosen := [name for i, name in enumerate(names) if (i in positions) == wanted]:
            typer.echo(f"{verb} the columns {listing(chosen, 40)}", err=True)


def say_blanked(counts: Mapping[str, int]) -> None:
    for name, count in counts.items():
        note(f"{quote(name)} lacks the value in {counted(count, 'row')}, taken as unobserved")


def print_json(data: object) -> None:
    """A fraction is written as a string, such as "1/3", and what is no finite number as null."""
    text = json.dumps(data, indent=2, default=str)
    if "NaN" in text or "Infinity" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)
    typer.echo(text)


def print_json_list(items: Iterable[dict[str, Any]]) -> None:
    """One item to a line, as they come."""
    opening = "["
    for item in items:
        finite = {
            k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in item.items()
        }
        sys.stdout.write(f"{opening}\n  {json.dumps(finite)}")
        opening = ","
    typer.echo("[]" if opening == "[" else "\n]")


def number(value: Any) -> str:
    return str(value) if isinstance(value, str | Fraction | int) else decimal(value, 6)


def print_frame(
    frame: pd.DataFrame, most: int | None = None, show: Callable[[float], str] | None = None
) -> None:
    """`show` spells the numbers that are not exact."""
    shown = frame.iloc[:most]
    header = [str(frame.index.name or ""), *map(str, frame.columns)]
    lines = (
        [number(label), *(show(v) if show and not isinstance(v, str) else number(v) for v in row)]
        for label, *row in shown.itertuples(name=None)
    )
    print_rows([header, *lines], indent="")
    if len(shown) < len(frame):
        typer.echo(f"… and {len(frame) - len(shown):,} more")


def print_series(values: pd.Series[Any], most: int | None = None) -> None:
    print_frame(values.to_frame(), most, within(values.attrs.get("error")))


def within(error: float | None) -> Callable[[float], str] | None:
    return partial(to_within, error=error) if error else None


def heading(text: str) -> None:
    typer.secho(printable(text), bold=True)


def print_rows(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    """Rows of text in columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in cells
    )
    typer.echo("\n".join((indent + line).rstrip() for line in lines))


def bar(share: float) -> str:
    whole, part = divmod(max(round(share * _BAR * 8), share > 0), 8)
    if "utf" not in (sys.stdout.encoding or "").lower():
        return "#" * (whole + (part >= 4))
    return ("█" * whole + _EIGHTHS[part]).rstrip()


Axes = Mapping[str, Sequence[str]]  # the states of each variable of a flat distribution


def axes_of(model: Model, targets: Sequence[int]) -> Axes:
    return {model.variables[target]: model.owners[target].states for target in targets}


def combinations(axes: Axes) -> list[tuple[str, ...]]:
    return list(itertools.product(*axes.values()))


def nested(axes: Axes, values: Array) -> dict[str, Any]:
    """A distribution for JSON, with one level for each variable."""
    result: dict[str, Any] = {}
    for (*path, last), value in zip(combinations(axes), values.tolist(), strict=True):
        level = result
        for state in path:
            level = level.setdefault(state, {})
        level[last] = value
    return result


def joint_name(model: Model, targets: Sequence[int]) -> str:
    return ", ".join(model.variables[target] for target in targets)
