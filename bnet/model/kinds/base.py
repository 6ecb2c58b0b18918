"""`Kind`, the base class of every way to define a node. Other layers work through its members."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import Values
from bnet.model.tables import Table, choose, flat_index
from bnet.model.training.counts import Counts, by_part, end_to_end, estimate_table
from bnet.support import limits
from bnet.support.arrays import Array, Generator
from bnet.support.caching import cached_property

if TYPE_CHECKING:
    from bnet.model.kinds.law import Law

ParentStates = Mapping[str, Sequence[str]]  # each parent's name and states, in the parents' order
# A variable's state in each case, and how many states it has. Numbers, for a law, have a 0.
Column = tuple[Array, int]

_SEEDS = 8  # of the cases' own random numbers seed any further ones: enough never to repeat


class Uniforms:
    """The random numbers behind drawn cases. Each call gives one from 0 to 1 for each case."""

    # If it has one, this may draw a family whose quantiles are slow, in place of the `shares`.
    generator: Generator | None = None

    def __init__(self, source: Callable[[], Array]) -> None:
        self._source = source

    def __call__(self) -> Array:
        return self._source()

    def shares(self) -> Array:
        """Return, for each case, the probability at which to take a distribution's quantile."""
        return self()

    def normals(self) -> Array | None:
        """Return standard normal numbers to use in place of the `shares`, if that is quicker."""
        return None

    def choose(self, weights: Array, rows: Array) -> Array:
        """Draw a column of `weights` for each case, in proportion to that case's row."""
        return choose(weights, rows, self())

    def more(self, count: int) -> Uniforms:
        """Return independent random numbers for `count` other cases, such as a sum's terms."""
        return PlainUniforms(self._further, count)

    @cached_property
    def _further(self) -> Generator:
        return self.generator or np.random.default_rng(self()[:_SEEDS].copy().view(np.uint32))


class PlainUniforms(Uniforms):
    """Independent random numbers, for which every family is drawn in the quickest way."""

    generator: Generator

    def __init__(self, generator: Generator, count: int) -> None:
        super().__init__(lambda: generator.random(count))
        self.generator, self._count = generator, count

    def normals(self) -> Array:
        return self.generator.standard_normal(self._count)


class Factor(NamedTuple):
    """The conditional table of the node itself, or of a helper variable on the way to it.

    A helper is a variable that only inference sees. It lets a node with many parents be a series
    of small tables, in place of one whose size is exponential in their number.
    """

    table: Table
    # The position and the number of states of each input, with the last fastest in the table's
    # rows. Positions count the node's parents, then the earlier factors. None is all the parents.
    inputs: tuple[tuple[int, int], ...] | None = None
    certain: bool = False  # whether every row gives all its probability to one state


class Kind(ABC):
    """A node's distribution given its parents, which it knows by position and not by name.

    A kind is immutable, and is usually a frozen dataclass. A subclass must define two members:

    - `key`, the word that introduces it in a YAML file;
    - `factors`, which is most simply `[Factor(table)]`, for a `Table` with a row for each
      combination of the parents' states and a column for each of the node's own.

    That is enough to query and sample the node, and `fit` leaves it as it is. Every other member
    has a default, and is overridden only for one of these purposes:

    - To have parameters that can be fitted or varied, define `parts`, `with_parts` and
      `row_labels`, and `describe` to save them. If a part is not itself the table of a factor,
      define `gradient` too. `NoisyMax` is an example.
    - To be fitted in its own way, as when parameters are tied, define `estimate_from`. If its
      sufficient statistics are not counts in its parts, define `observed_statistics` and
      `expected_statistics` too. Set `counted` to spare EM where the data is complete.
    - To use several factors, define `entries` and `_full_table` for the table that they amount
      to, and perhaps `weakest`. `Gate` is an example.
    - To depend on the step before in a chain, define `previous` and `at_first`, as `Chain` does.
    - To be a quantity, or to depend on one, subclass `Law` in place of this class.
    """

    key: ClassVar[str]
    # Whether `observed_statistics` applies. If it does not, even complete data is fitted by EM.
    counted: ClassVar[bool] = False
    # Whether its factors may involve helpers. False lets inference read `own_table` alone.
    may_have_helpers: ClassVar[bool] = True
    # False if its probabilities are only placeholders, as a decision's are.
    has_prior: ClassVar[bool] = True

    # Inference

    @property
    @abstractmethod
    def factors(self) -> Sequence[Factor]:
        """The tables that inference multiplies: any helpers' first, and the node's own last.

        Derivatives are keyed by table, so return the same `Table` objects every time.
        """

    @property
    def own_table(self) -> Table:
        """The table of its last factor."""
        return self.factors[-1].table

    @property
    def entries(self) -> int:
        """The size of the full table, which is known without building it."""
        return self.own_table.entries

    def table(self, name: str) -> Table:
        """Return the full table over all the parents. `name` is the node's, for the error."""
        if self.entries > limits.TABLE_ENTRIES:
            raise TooLarge(
                f"the full table of the {self.key} node {name} would pass the limit of "
                f"{limits.TABLE_ENTRIES:,} entries"
            )
        return self._full_table()

    def _full_table(self) -> Table:
        """Build the full table, with any helpers summed out. Its size has been checked."""
        return self.own_table

    @property
    def weakest(self) -> int | None:
        """A state that the node is in only if all its helpers are too, if there is one.

        Observing that state observes the helpers, which makes inference cheaper.
        """
        return None

    @property
    def is_deterministic(self) -> bool:
        """Whether its parents leave it only one value."""
        return all((np.count_nonzero(f.table.values, axis=1) == 1).all() for f in self.factors)

    @property
    def law(self) -> Law | None:
        """The kind itself if it is a `Law`, which has no tables until its quantities have cells."""
        return None

    # Chains

    @property
    def previous(self) -> tuple[str, ...]:
        """The nodes whose copies in the step before are parents too, after the other parents."""
        return ()

    @property
    def at_first(self) -> Kind:
        """The kind of a repeated node's first copy, which has no step before it."""
        return self

    @property
    def reads_index(self) -> bool:
        """Whether an expression in it has the number of the copy."""
        return False

    # Parameters

    @property
    def parts(self) -> list[Table]:
        """The tables that hold its parameters. Each has a column for each of the node's states."""
        return []

    @property
    def parameters(self) -> Array:
        """The rows of all its parts, end to end. Its statistics and prior have this shape too."""
        return end_to_end([part.values for part in self.parts])

    def with_parts(self, parts: Sequence[Table]) -> Kind:
        """Return a kind like this one, with these tables in place of its `parts`."""
        return self

    def like(self, other: Any) -> Kind:
        """Return it with the numbers of another node's kind, of the same class and shape."""
        return self.with_parts([replace(part) for part in other.parts])  # each has its own gradient

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        """Return a label for each row of each part, such as "Rain=yes", for reports."""
        return []

    def adjustable(self, part: Table) -> Array | int:
        """Return a mask of the entries of a part that may be above 0, or 1 if they all may."""
        return 1

    def gradient(self, by_factor: Mapping[Table, Array]) -> Mapping[Table, Array]:
        """Apply the chain rule, from derivatives by its factors to derivatives by its parts.

        A factor that `by_factor` lacks has derivatives of 0. A part that is itself the table of a
        factor is left out of the result.
        """
        return {}

    # Fitting

    @property
    def fitted(self) -> bool:
        """Whether `fit` estimates it from data. If not, it is kept as it was written."""
        return bool(self.parts)

    @property
    def no_statistics(self) -> Any:
        """The sufficient statistics of no cases. They are an array, unless a kind has its own."""
        return np.zeros(self.parameters.shape)

    def observed_statistics(
        self, columns: Sequence[Column], weights: Array, is_first_copy: bool
    ) -> Any:
        """Return the sufficient statistics of cases that show a variable and all its parents.

        `columns` has the parents and then the variable, and `weights` has a number for each case.
        `is_first_copy` matters only to a kind with `previous` parents, which `columns` then lacks.
        Statistics must add up over cases, as they are summed over a node's copies and over the
        partitions of the data.

        This is called only if the kind is `counted`. The default counts the cases into the
        entries of `own_table`, which is right if that table is its one part.
        """
        table, entry_of_case = self.own_table, flat_index(columns, len(weights))
        return np.bincount(entry_of_case, weights, table.entries).reshape(table.values.shape)

    def expected_statistics(self, by_factor: Mapping[Table, Array]) -> Any:
        """Return the expected sufficient statistics of cases with blanks: the E step of EM.

        `by_factor` has the derivatives of the cases' log-likelihood by the entries of the factors.
        The default gives each parameter's expected count, which is its value times its derivative.
        """
        derived = self.gradient(by_factor)
        return end_to_end(
            [part.values * derived.get(part, by_factor.get(part, 0)) for part in self.parts]
        )

    def estimate_from(self, statistics: Any, prior: Any, exact: bool = False) -> Kind:
        """Return the kind that best fits some sufficient statistics: the M step of EM.

        `prior` has the statistics of imaginary cases, such as pseudocounts. `exact` is true for a
        final estimate, which should be in fractions if it can be. The default adds the two arrays
        and scales each row to sum to 1. A row with no counts at all stays as it is.
        """
        parts = self.parts
        each = zip(parts, by_part(statistics, parts), by_part(prior, parts), strict=True)
        return self.with_parts([estimate_table(*arguments, exact) for arguments in each])

    def counts_in(self, statistics: Any) -> Array:
        """Return how many cases some statistics have behind each of the `parameters`."""
        return np.asarray(statistics)

    def log_prior(self, prior: Any) -> float:
        """Return the log-likelihood of the prior's imaginary cases, up to a constant."""
        return float(np.vdot(prior, np.log(self.parameters.clip(1e-300))))

    def change_from(self, before: Kind) -> Array:
        """Return how far each parameter has moved, in units of one case's standard error."""
        return np.asarray(np.log(self.parameters.clip(1e-300) / before.parameters.clip(1e-300)))

    def moved(self, change: Array) -> Kind:
        """Return a valid kind that is about so far from this one. A probability of 0 stays 0."""
        return self.estimate_from(self.parameters * np.exp(change), self.no_statistics)

    def follows_from(self, counts: Counts) -> bool:
        """Whether it is the estimate from these counts. A file's table may have been edited."""
        if not self.parts or self.parameters.shape != counts.cases.shape:
            return False
        estimated = self.estimate_from(counts.cases, counts.prior).parameters
        totals = counts.posterior.sum(axis=1, keepdims=True)
        # The tolerance allows for the few digits in which a file keeps its counts.
        return np.allclose(self.parameters * totals, estimated * totals, rtol=1e-6, atol=1e-200)

    # Saving

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        """Return the YAML keys that define it. A kind with no parts is saved as it was typed."""
        return {}

    def attributes(self) -> dict[str, Any]:
        """Return what its node holds in a networkx graph, beside the table."""
        return {}

    # Sampling. `parents` has each parent's value in each case, by position, and `sizes` has each
    # parent's number of states.

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        """Draw the node's state, or its number, in each case."""
        weights, rows = self._through_factors(parents, sizes, uniforms)[-1]
        return uniforms.choose(weights, rows)

    def log_probability(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms, state: int | Array
    ) -> Array:
        """Return the log-probability of a state in each case, once any helpers have been drawn."""
        weights, rows = self._through_factors(parents, sizes, uniforms)[-1]
        return np.asarray(np.log(weights[rows, state]))

    def _through_factors(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms
    ) -> list[tuple[Array, Array]]:
        """Draw the helpers in turn, and return each factor's values and its row in each case."""
        states, result = dict(parents), list[tuple[Array, Array]]()
        for index, (table, inputs, _) in enumerate(self.factors, len(sizes)):
            if result:
                states[index - 1] = uniforms.choose(*result[-1])
            rows = np.zeros(1, dtype=np.intp)
            for position, size in enumerate(sizes) if inputs is None else inputs:
                rows = rows * size + states[position]
            result.append((table.values, rows))
        return result
