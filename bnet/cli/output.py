"""Results for the terminal, and as JSON. Users' text passes through `printable`, and stays text."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import typer
from rich.cells import cell_len

from bnet.errors import BnetError
from bnet.model.nodes import Model
from bnet.model.tables import Array
from bnet.text import printable, probability

_BAR = 30  # characters at probability 1
_EIGHTHS = " ▏▎▍▌▋▊▉"


def complain(error: BnetError) -> None:
    for line in str(error).splitlines():
        typer.echo(f"{typer.style('error:', fg='red', bold=True)} {printable(line)}", err=True)


def print_json(data: object) -> None:
    """A fraction is written as a string, such as "1/3"."""
    typer.echo(json.dumps(data, indent=2, default=str))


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


def combinations(model: Model, targets: Sequence[int]) -> list[tuple[str, ...]]:
    """The targets' states, in the order of a flat joint distribution."""
    return list(itertools.product(*(model.owners[target].states for target in targets)))


def print_distribution(
    model: Model, targets: Sequence[int], values: Array, notes: Mapping[int, str] | None = None
) -> None:
    rows = []
    numbers = values.tolist()
    sure = sum(map(bool, numbers)) == 1  # a float can round to 1 while other states are left
    for i, (states, value) in enumerate(zip(combinations(model, targets), numbers, strict=True)):
        exact = [str(value)] if isinstance(value, Fraction) else []
        reading = probability(value if sure else min(value, 1 - 1e-12))
        rows.append([*states, *exact, reading, bar(float(value)), (notes or {}).get(i, "")])
    print_rows(rows)


def nested(model: Model, targets: Sequence[int], values: Array) -> dict[str, Any]:
    """A distribution for JSON, with one level for each target."""
    result: dict[str, Any] = {}
    for (*path, last), value in zip(combinations(model, targets), values.tolist(), strict=True):
        level = result
        for state in path:
            level = level.setdefault(state, {})
        level[last] = value
    return result


def joint_name(model: Model, targets: Sequence[int]) -> str:
    return ", ".join(model.variables[target] for target in targets)
