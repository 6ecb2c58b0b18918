"""Laws: the kinds of node that are given by expressions, and involve a quantity.

A law is a node's distribution given its parents, written as terms whose inputs are those parents.
The input `OWN` is the node's own value, and `INDEX` is the number of its copy, which
`model.node_of` has put in already. A law has no table of its own. For each question, inference
divides the quantities into cells, and asks the law three kinds of thing:

- how to keep its table small: `split`, `smooth`, `absorbing`;
- where the edges of cells should be: `bounds`, `allows`, `kinks`, `peaks`, `corners`, `atoms`,
  `has_gaps`, `members`;
- for numbers: `table_over`, `log_likelihood`, `draw`, `faults`.

A new law must define `table_over`, `log_likelihood` and `draw`. The rest have cautious defaults.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import Bounds, overlaps
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import COMPARISONS, Term, minus, state_inputs
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Factor, Kind, Uniforms
from bnet.model.tables import Table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import decimal

NO_CELLS = Cells.between(np.zeros(1))  # what a discrete node passes to `table_over`
OWN = -1  # the input that stands for the node's own value
INDEX = -2  # the input that stands for the number of a repeated node's copy, from 1
MAX_LOG = 700.0  # a logarithm is capped here, since exp overflows a little above 709


class Fault(NamedTuple):
    """The cases in which a law makes no sense, such as those that give it a negative sd.

    `where` marks the cases. `cause` may have a {}, which stands for the entry of `values` in one.
    """

    where: Array
    cause: str
    values: Array | float = 0.0

    def cause_in(self, cases: Array, digits: int = 7) -> str:
        """Return the cause, with the value from the first of the marked cases."""
        value = np.broadcast_to(self.values, cases.shape).flat[cases.argmax()]
        return self.cause.replace("{}", decimal(value, digits))


@dataclass(frozen=True)
class Law(Kind):
    """The base of all laws. Two are equal if they are spelled the same.

    In a law's table, the cases that have a fault get no probability.
    """

    terms: tuple[Term, ...]
    is_estimate: bool = field(default=False, kw_only=True)  # if so, `fit` replaces it with a table
    # In a chain: the nodes in the step before that are its last inputs, and the first step's law.
    before: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    first: Law | None = field(default=None, kw_only=True, compare=False)

    # For the budget: how many multiplications take as long as one entry of its table, at one point.
    work: ClassVar[int] = 150
    # Whether an observed value can be weighed by `log_likelihood`. A function's value cannot be.
    has_density: ClassVar[bool] = True

    @property
    def fitted(self) -> bool:
        return self.is_estimate

    @property
    def is_deterministic(self) -> bool:
        return False

    @property
    def law(self) -> Law:
        return self

    @property
    def previous(self) -> tuple[str, ...]:
        return self.before

    @property
    def at_first(self) -> Law:
        return self.first or self

    @property
    def factors(self) -> Sequence[Factor]:
        raise TypeError("a law has no table until its quantities have cells")

    @cached_property
    def inputs(self) -> frozenset[int]:
        """The positions of the parents that its terms read."""
        return frozenset(i for term in self.terms for i in term.inputs if i >= 0)

    @cached_property
    def reads_index(self) -> bool:
        """Whether it differs from copy to copy."""
        return any(INDEX in term.inputs for term in (*self.terms, *self.at_first.terms))

    @cached_property
    def by_state(self) -> frozenset[int]:
        """The inputs that are states. A numeric parent's is its bin, if the law is nested by it."""
        return frozenset().union(*map(state_inputs, self.terms))

    @property
    def table_work(self) -> int:
        """The `work` of an entry of its table, where that is more than a likelihood's."""
        return self.work

    @property
    def power_law(self) -> Law | None:
        """Itself, or the law of the draws that it sums, if that may have a power law's tail."""
        return None

    def subterms(self) -> Iterator[Term]:
        """Yield each of its terms, and all the terms within those."""
        return (part for term in self.terms for part in term.walk())

    def with_terms(self, terms: Sequence[Term]) -> Self:
        return replace(self, terms=tuple(terms))

    def substitute(self, inputs: Mapping[int, Term]) -> Self:
        """Return the law with some of its inputs replaced by terms."""
        return self.with_terms([term.substitute(inputs) for term in self.terms])

    def split(self, splitter: Splitter) -> Self:
        """Return the same law in few enough inputs for a table, making helpers as needed."""
        return self.with_terms(splitter.together([splitter.narrow(t) for t in self.terms]))

    def smooth(self, quantities: Collection[int]) -> set[int]:
        """Return those of these quantities within whose cells the law varies.

        A quantity that is only compared with constants is not one, as its cells end at those.
        """

        def is_number(index: int) -> bool:
            return index < 0 or index in quantities

        found, pending = set[int](), list(self.terms)
        while pending:
            term = pending.pop()
            if term.op == "input":
                found.add(term.value)
            elif term.op not in COMPARISONS or sum(map(is_number, term.inputs)) > 1:
                pending.extend(term.args)
        return {index for index in found if index in quantities}

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        """Yield terms that are 0 where the law jumps or turns, so that a cell should end there.

        `observed` is the node's own value, if that is known.
        """
        for term in (part for part in self.subterms() if part.inputs):
            if term.op in COMPARISONS or (term.op in ("min", "max") and len(term.args) == 2):
                yield minus(*term.args)
            elif term.op in ("abs", "^", "inv", "sqrt"):
                yield term.args[0]

    def peaks(self, observed: Term, index: int, edges: Array, others: Values) -> Array:
        """Return values of input `index` that outline any narrow peak of the likelihood.

        The search is between the `edges`, for each of the cases of the other inputs in `others`.
        """
        return np.zeros(0)

    def corners(self) -> list[Term]:
        """Return terms for the node's own values at which its density starts, turns or ends."""
        return []

    def atoms(self, box: Box) -> tuple[Array, bool]:
        """Return each value that it takes all over some box, and whether it takes no others."""
        return np.zeros(0), False

    def has_gaps(self, box: Box) -> bool:
        """Return whether it may skip numbers between a box's corners, and that matters."""
        return False

    def members(self, box: Box) -> Array | None:
        """Return all the values that it takes, if they have gaps and are few enough to list."""
        return None

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        """Return whether it takes whole numbers only, given which of its inputs do."""
        return False

    def absorbing(self, part: Law, index: int) -> Law | None:
        """Return this law with input `index`, whose law is `part`, integrated out, or None."""
        return None

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        """Return the law of a term whose input `index` has this law, with that integrated out.

        Return None if there is no closed form.
        """
        return None

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        """Return bounds on the node's own value, given bounds on its inputs."""
        return -np.inf, np.inf

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        """Return whether its value, or its state's position, may be from `low` to `high`.

        False is a proof that it cannot be. True proves nothing.
        """
        return overlaps(self.bounds(inputs), low, high)

    def within(self, low: float, high: float) -> Law | None:
        """Return a law whose likelihood is the chance that this one is in an interval, or None."""
        return None

    def table_over(self, box: Box, cells: Cells) -> Table:
        """Return the table with a row for each box, and a column for each cell or state."""
        raise TypeError("it is only a likelihood")

    @abstractmethod
    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        """Return the logarithm of the density or probability of what is observed, in each case.

        It is NaN where there is a fault.
        """

    def faults(self, inputs: Values) -> Iterator[Fault]:
        """Yield each way in which the law can fail, with the cases in which it does."""
        for term in self.terms:
            yield Fault(~np.isfinite(evaluate(term, inputs)), "it has no finite, real value")

    def log_probability(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms, state: int | Array
    ) -> Array:
        return self.log_likelihood(parents, np.asarray(state))


def log_mean(logs: Sequence[Array]) -> Array:
    """Return the logarithm of the mean of some arrays, from their logarithms. NaN adds nothing."""
    total = reduce(np.logaddexp, (np.fmax(part, -np.inf) for part in logs))
    return np.asarray(total - np.log(len(logs)))
