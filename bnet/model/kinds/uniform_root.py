"""A root with no distribution of its own, such as a decision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bnet.model.kinds.base import Factor, Kind
from bnet.model.tables import Table


@dataclass(frozen=True, eq=False)
class UniformRoot(Kind):
    """A placeholder that gives every state the same probability."""

    size: int  # the number of states

    key = "options"
    may_have_helpers = False
    has_prior = False

    @property
    def factors(self) -> Sequence[Factor]:
        return _factors(self.size)


@lru_cache(64)
def _factors(size: int) -> Sequence[Factor]:
    """Return the one factor, which all the nodes of this size share."""
    return (Factor(Table(np.full((1, size), 1 / size), np.ones((1, size)))),)
