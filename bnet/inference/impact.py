"""What each finding does to a target's posterior."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bnet.inference.logarithms import log_sum, normalised
from bnet.support.arrays import Array


class Impact(NamedTuple):
    """The target's prior, and four arrays with a row or an entry for each finding."""

    prior: Array
    alone: Array  # the target's posterior, given only that finding
    without: Array  # the target's posterior, given all the other findings
    beforehand: Array  # the finding's own probability, given nothing
    given_others: Array  # the finding's own probability, given all the other findings

    @classmethod
    def of(cls, nothing: Array, everything: Array, alone: Array, without: Array) -> Impact:
        """Work it out from log P(state, evidence), for each of these choices of evidence."""
        return cls(
            normalised(nothing[None])[0],
            normalised(alone),
            normalised(without),
            np.exp(log_sum(alone.T)),
            np.exp(log_sum(everything) - log_sum(without.T)),
        )
