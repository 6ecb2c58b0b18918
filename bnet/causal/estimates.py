"""What every estimate from data has: a standard error, and a need for comparable cases."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.causal.columns import Column
from bnet.errors import QueryError
from bnet.model.kinds.families import special
from bnet.support.arrays import Array
from bnet.support.text import decimal, percent, printable, quote, shorten

# A row is unlike the treated, or the controls, if its chance to be one is under this share of the
# usual chance. With more such rows than the second figure, models and not data give the answer.
RAREST_CHANCE, MOST_UNLIKE = 0.02, 0.05
_SHOWN = 4  # columns by which a refusal describes such rows


class Estimate(NamedTuple):
    value: float
    error: float  # the standard error
    degrees: float = math.inf  # of freedom in that error

    def interval(self, level: float) -> tuple[float, float]:
        half = self.error * special.stdtrit(self.degrees, (1 + level) / 2)
        return float(self.value - half), float(self.value + half)


def no_overlap(value: str, unlike: Array, adjusted: Sequence[Column]) -> QueryError:
    """Return the refusal for rows in which the cause hardly ever has a value, and say where."""
    places = []
    for column in adjusted:
        if column.states or column.numbers is None:
            state = int(np.bincount(column.codes[unlike]).argmax())
            inside, words = column.codes == state, f"is {column.states[state]}"
        else:
            low, high = np.quantile(column.numbers[unlike], [0.02, 0.98])
            inside = (low <= column.numbers) & (column.numbers <= high)
            words = f"is from {decimal(low, 3)} to {decimal(high, 3)}"
        places.append((inside[unlike].mean() - inside.mean(), shorten(f"{column.name} {words}")))
    telling = [words for gain, words in sorted(places, reverse=True) if gain >= max(places)[0] / 2]
    rows = f"{percent(unlike.mean())} of the rows, mostly where {' and '.join(telling[:_SHOWN])}"
    return QueryError(
        f"the cases hardly overlap: {quote(value)} is all but unknown in {printable(rows)}. The "
        "data cannot show its effect there: ask about the other rows alone."
    )
