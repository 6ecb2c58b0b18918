"""How often `uncertainty`'s 95% intervals hold the truth, by simulation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import bnet

HEADER = ("Data, 400 rows", "Coverage", "Least, of any question", "Width over that needed")

_RUNS = 200
_TRUTH = bnet.loads("""
    nodes:
      A: {table: {y: 0.4, n: 0.6}}
      B: {states: [y, n], parents: [A], table: {y: {y: 0.8}, n: {y: 0.25}}}
      C: {states: [y, n], parents: [A], table: {y: {y: 0.85}, n: {y: 0.2}}}
      D: {states: [y, n], parents: [A], table: {y: {y: 0.7}, n: {y: 0.1}}}
""")
_QUESTIONS: list[tuple[str, dict[str, str]]] = [
    ("A", {}),
    ("A", {"B": "y", "D": "n"}),
    ("B", {"A": "y"}),
    ("C", {"B": "y"}),
]
# Each gives the frame that is seen, from the whole one and a random number for each cell.
_LOSSES: dict[str, Callable[[pd.DataFrame, Any], pd.DataFrame]] = {
    "Complete": lambda frame, _: frame,
    "30% of all cells blank": lambda frame, u: frame.mask(u < 0.3),
    "70% of all cells blank": lambda frame, u: frame.mask(u < 0.7),
    "The cause 90% blank": lambda frame, u: frame.assign(A=frame["A"].mask(u[:, 0] < 0.9)),
    "The cause 95% blank where one effect shows": lambda frame, u: frame.assign(
        A=frame["A"].mask((u[:, 0] < 0.95) & (frame["B"] == "y"))
    ),
    "The cause hidden": lambda frame, _: frame.drop(columns="A"),
}


def rows() -> Iterator[Sequence[str]]:
    truth = np.array([_TRUTH.query(*question).iloc[0] for question in _QUESTIONS])
    for name, lose in _LOSSES.items():
        rng, found = np.random.default_rng(0), []
        for _ in range(_RUNS):
            net = bnet.fit(_TRUTH, lose(_TRUTH.sample(400, seed=rng), rng.random((400, 4))))
            tables = (bnet.analysis.uncertainty(net, *each, draws=800) for each in _QUESTIONS)
            found.append([table.iloc[0] for table in tables])
        mean, lower, upper = np.transpose(found, (2, 0, 1))
        covered = ((lower <= truth) & (truth <= upper)).mean(axis=0)
        widths = (upper - lower).mean(axis=0) / (2 * np.quantile(abs(mean - truth), 0.95, axis=0))
        yield (
            name,
            f"{covered.mean():.1%}",
            f"{covered.min():.1%}",
            f"{widths.min():.1f}× to {widths.max():.1f}×",
        )
