"""Sequences of steps, as the engine takes them."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np

from bnet.inference.cases import BLANK
from bnet.support.arrays import Array


class Sequences(NamedTuple):
    """Sequences that lie end to end, with a column for each node that is observed in them.

    The column of a timed node has a row for each step. Any other has one for each sequence.
    """

    starts: Array  # each sequence's first row, and then the number of rows
    codes: Mapping[str, Array] = {}  # each row's state, or BLANK
    numbers: Mapping[str, Array] = {}  # for the quantities, each row's number or NaN

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    def steps(self) -> Array:
        """Return each row's step within its sequence, from 0."""
        return np.asarray(np.arange(self.starts[-1]) - self.starts[:-1].repeat(self.lengths))

    def take(self, which: Array, timed: Container[str], length: int | None = None) -> Sequences:
        """Return some of the sequences. With a `length`, blank steps make them all that long."""
        lengths = self.lengths[which]
        sizes = lengths if length is None else np.full(len(which), length)
        taken = Sequences(np.concatenate([[0], sizes.cumsum()]))
        steps = taken.steps()
        is_real = steps < lengths.repeat(sizes)
        rows = (self.starts[which].repeat(sizes) + steps)[is_real]

        def column(name: str, values: Array, blank: float) -> Array:
            if name not in timed:
                return np.asarray(values[which])
            result = np.full(len(steps), blank, values.dtype)
            result[is_real] = values[rows]
            return result

        return taken._replace(
            codes={name: column(name, own, BLANK) for name, own in self.codes.items()},
            numbers={name: column(name, own, np.nan) for name, own in self.numbers.items()},
        )
