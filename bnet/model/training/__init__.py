"""What a model keeps from the data that it was fitted to or learned from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bnet.model.training.counts import Counts
from bnet.support.caching import cached_property

if TYPE_CHECKING:
    from bnet.model.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Training:
    """The history of fitting. It is empty for a model that was only typed."""

    counts: Mapping[str, Counts] = field(default_factory=dict)  # for each node that was fitted
    recipe: Recipe | None = None  # the options of `learn`, if the links were learned
    weighted_by: str = ""  # the column of weights in the rows that it was fitted to
    # The nodes whose tables an edit worked out from fitted ones, and whose counts did not follow.
    from_data: frozenset[str] = frozenset()

    @cached_property
    def estimated(self) -> frozenset[str]:
        """The nodes whose numbers came from data, and not from someone who knew the causes."""
        return self.from_data.union(self.counts)
