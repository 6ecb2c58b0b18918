"""What every kind of node can do. No other layer asks which kind a node is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import Values
from bnet.model.tables import Table, choose
from bnet.support import limits
from bnet.support.arrays import Array

if TYPE_CHECKING:
    from bnet.model.kinds.law import Law

ParentStates = Mapping[str, Sequence[str]]


class Uniforms:
    """The random numbers behind drawn cases. Each call gives one from 0 to 1 for each case."""

    def __init__(self, source: Callable[[], Array]) -> None:
        self._source = source

    def __call__(self) -> Array:
        return self._source()

    def shares(self) -> Array:
        """Those at which to take a distribution's quantiles."""
        return self()

    def choose(self, weights: Array, rows: Array) -> Array:
        """A column for each case, by the weights in its row."""
        return choose(weights, rows, self())


class Factor(NamedTuple):
    """A table for the node itself, or for a hidden step on the way to it."""

    table: Table
    # Positions among the parents, followed by the factors before. None is all of the parents.
    inputs: tuple[tuple[int, int], ...] | None = None  # each with its number of states
    certain: bool = False  # whether its inputs decide it


class Kind(ABC):
    """A node's distribution given its parents, which it knows by position."""

    key: ClassVar[str]  # in the YAML format
    counted: ClassVar[bool] = False  # whether complete rows can be counted straight into its part
    stepwise: ClassVar[bool] = True  # whether its factors can be more than a table on its parents
    has_prior: ClassVar[bool] = True

    @property
    def previous(self) -> tuple[str, ...]:
        """The nodes whose copies before its own are parents too, after the others."""
        return ()

    @property
    def at_first(self) -> Kind:
        """That of a repeated node's first copy."""
        return self

    @property
    def fitted(self) -> bool:
        """Whether `fit` estimates it. A law of the model is not an estimate."""
        return True

    @property
    def law(self) -> Law | None:
        """What involves a quantity has a law, and has tables only once there are cells."""
        return None

    @property
    def weakest(self) -> int | None:
        """A state that the node is in only if each of its hidden steps is too."""
        return None

    @property
    @abstractmethod
    def factors(self) -> Sequence[Factor]:
        """For inference. The last is the node's own."""

    @property
    def own_table(self) -> Table:
        """That of its last factor."""
        return self.factors[-1].table

    @property
    def entries(self) -> int:
        """Of the full table."""
        return self.own_table.entries

    def table(self, name: str) -> Table:
        """The full table, for those who must have one."""
        if self.entries > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the full table of the {self.key} node {name} would pass the limit of "
                f"{limits.TABLE_ENTRIES:,} entries"
            )
        return self._full_table()

    def _full_table(self) -> Table:
        return self.own_table

    @property
    def parts(self) -> list[Table]:
        """The tables whose entries are its parameters, which can be fitted or varied."""
        return []

    def with_parts(self, parts: Sequence[Table]) -> Kind:
        return self

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        """What each row of each part is for."""
        return []

    def adjustable(self, part: Table) -> Array | int:
        """Which entries of a part may be fitted above 0."""
        return 1

    def gradient(self, by_factor: Mapping[Table, Array]) -> Mapping[Table, Array]:
        """Derivatives by the parts that are not factors, from those by the factors."""
        return {}

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        """The keys that save its parts in the YAML format. Without parts it is saved as typed."""
        return {}

    def attributes(self) -> dict[str, Any]:
        """What a networkx graph holds beside the table."""
        return {}

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        """A state or number for each case, from those of its parents."""
        *_, own = self._through_factors(parents, sizes, uniforms)
        return uniforms.choose(*own)

    def log_chance(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms, state: int
    ) -> Array:
        """Of a state in each case, with any hidden steps drawn."""
        *_, (weights, rows) = self._through_factors(parents, sizes, uniforms)
        return np.asarray(np.log(weights[rows, state]))

    def _through_factors(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms
    ) -> list[tuple[Array, Array]]:
        """Each factor's values, and its row in each case."""
        states, result = dict(parents), list[tuple[Array, Array]]()
        for index, (table, inputs, _) in enumerate(self.factors, len(sizes)):
            if result:
                states[index - 1] = uniforms.choose(*result[-1])
            rows = np.zeros(1, dtype=np.intp)
            for position, size in enumerate(sizes) if inputs is None else inputs:
                rows = rows * size + states[position]
            result.append((table.values, rows))
        return result
