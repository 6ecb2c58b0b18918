"""A posterior in the terminal: a line for each state, with only the digits that are sure."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import typer

from bnet.cli import output
from bnet.inference import Engine
from bnet.model.accuracy import RAREST, is_relative, reading
from bnet.model.domains.bins import Bins, bin_names
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array
from bnet.support.text import counted, decimal, probability

_MOST_BARS = 20  # of a numeric node; past this, neighbouring bins share one


class _Line(NamedTuple):
    names: Sequence[str]
    value: float | Fraction
    bins: int = 1
    note: str = ""


def print_distribution(
    engine: Engine,
    known: Evidence,
    targets: Sequence[int],
    values: Array,
    notes: Mapping[int, str] | None = None,
) -> None:
    nodes, notes = [known.model.owners[target] for target in targets], notes or {}
    accuracy, relative = engine.accuracy(targets, known), all(map(is_relative, nodes))
    # Below this a bin is empty: its probability would read as 0.
    least = 0.0 if values.dtype == object else accuracy / 2 if accuracy and not relative else RAREST
    bins = nodes[0].bins if len(nodes) == 1 else None
    if bins and (profile := engine.profile_if_any(targets[0], known)):
        typer.echo(f"  {', '.join(profile.summary.phrases(engine.budget.accuracy))}")
    elif bins:
        typer.echo("  no mean and sd: bnet summary says why")
    if bins and not (notes or bins.labels or bins.named):
        lines = _merged(bins, values, least)
    else:
        states = output.combinations(output.axes_of(known.model, targets))
        if bins and bins.labels and not bins.named:
            states = [(label, name) for label, (name,) in zip(bins.labels, states, strict=True)]
        pairs = enumerate(zip(states, values.tolist(), strict=True))
        lines = [_Line(names, value, 1, notes.get(index, "")) for index, (names, value) in pairs]
    if any(node.bins and not node.bins.named for node in nodes):
        least = min(least, float(max(line.value for line in lines)) / 100)
        lines = [line for line in lines if line.value > least or line.note]

    rows, sure = [], np.count_nonzero(values) == 1  # a float can round to 1 while others are left
    for names, value, _, note in lines:
        exact = [str(value)] if isinstance(value, Fraction) else []
        value = value if sure else min(value, 1 - 1e-12)
        shown = reading(float(value), accuracy, relative) if accuracy else probability(value)
        rows.append([*names, *exact, shown, output.bar(float(value)), note])
    output.print_rows(rows)
    if left := len(values) - sum(line.bins for line in lines):
        below = f", below {decimal(least, 1)}" if least else ""
        typer.echo(f"  ({counted(left, 'empty bin')} left out{below})")


def _merged(bins: Bins, values: Array, least: float) -> list[_Line]:
    """The bins from the first that is not empty to the last, in few enough groups."""
    masses = values.astype(float)
    held = np.flatnonzero((masses.cumsum() > least) & (masses[::-1].cumsum()[::-1] > least))
    count = held[-1] - held[0] + 1
    power = 10 ** max(math.floor(math.log10(count / _MOST_BARS)), 0)
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power * _MOST_BARS >= count)
    starts = range(held[0] // step * step, held[-1] + 1, step)
    ends = [min(start + step, len(values)) for start in starts]
    names: Sequence[str] = bins.names[starts[0] : ends[-1]]
    if step > 1:
        names = bin_names([bins.edges[index] for index in (starts[0], *ends)], bins.whole)
    return [
        _Line([name], sum(values[start:end].tolist()), end - start)
        for name, start, end in zip(names, starts, ends, strict=True)
    ]
