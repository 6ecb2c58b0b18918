"""A node that is a quantity, or depends on one. It has a law, given by terms in its parents."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import Bounds, overlaps
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import COMPARISONS, Term, minus
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Factor, Kind, Uniforms
from bnet.model.tables import Table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import decimal

NO_CELLS = Cells.between(np.zeros(1))


class Fault(NamedTuple):
    """The cases in which a law makes no sense. `cause` may have a {} for the value in one."""

    where: Array
    cause: str
    values: Array | float = 0.0

    def cause_in(self, cases: Array, digits: int = 7) -> str:
        """With the value in the first of these cases."""
        value = np.broadcast_to(self.values, cases.shape).flat[cases.argmax()]
        return self.cause.replace("{}", decimal(value, digits))


@dataclass(frozen=True)
class Law(Kind):
    """Two laws are equal if they are spelled the same. Rows with a fault get no probability."""

    terms: tuple[Term, ...]
    estimate: bool = field(default=False, kw_only=True)  # which `fit` replaces with a table

    work: ClassVar[int] = 150  # multiplications that take as long as one of its entries, at a point
    has_density: ClassVar[bool] = True  # so that a number, observed, is a likelihood

    @property
    def fitted(self) -> bool:
        return self.estimate

    @property
    def law(self) -> Law:
        return self

    @property
    def factors(self) -> Sequence[Factor]:
        raise TypeError("a law has no table until its quantities have cells")

    @cached_property
    def inputs(self) -> frozenset[int]:
        return frozenset(i for term in self.terms for i in term.inputs if i >= 0)

    def with_terms(self, terms: Sequence[Term]) -> Self:
        return replace(self, terms=tuple(terms))

    def substitute(self, inputs: Mapping[int, Term]) -> Self:
        return self.with_terms([term.substitute(inputs) for term in self.terms])

    def split(self, splitter: Splitter) -> Self:
        """The same law in few enough inputs for a table."""
        return self.with_terms(splitter.together([splitter.narrow(t) for t in self.terms]))

    def smooth(self, quantities: Collection[int]) -> set[int]:
        """The quantities that it reads for more than which side of some points they are on."""
        found, pending = set[int](), list(self.terms)
        while pending:
            term = pending.pop()
            if term.op == "input":
                found.add(term.value)
            elif (
                term.op not in COMPARISONS or sum(i < 0 or i in quantities for i in term.inputs) > 1
            ):
                pending.extend(term.args)
        return {index for index in found if index in quantities}

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        """Terms that are 0 where the law jumps or turns, so that a cell should end there."""
        for term in (part for whole in self.terms for part in whole.walk() if part.inputs):
            if term.op in COMPARISONS or (term.op in ("min", "max") and len(term.args) == 2):
                yield minus(*term.args)
            elif term.op in ("abs", "^", "inv", "sqrt"):
                yield term.args[0]

    def peaks(self, observed: Term, index: int, edges: Array, others: Values) -> Array:
        """Points of one input that outline a peak of the likelihood which points would miss."""
        return np.zeros(0)

    def corners(self) -> list[Term]:
        """The node's own values at which its density starts, turns or ends."""
        return []

    def atoms(self, box: Box) -> tuple[Array, bool]:
        """The values that it takes over a whole box, and whether it takes no others."""
        return np.zeros(0), False

    def members(self, box: Box) -> Array | None:
        """The values that it takes, if it skips others between them and they can be listed."""
        return None

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        """Whether it takes whole numbers only, given which inputs do."""
        return False

    def absorbing(self, part: Law, index: int) -> Law | None:
        """This law with an input integrated out, given that input's law, if that can be done."""
        return None

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        """The law of a term in which this node is an input, with that input integrated out."""
        return None

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        """On the node's own value."""
        return -np.inf, np.inf

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        """Whether its value, or its state's number, may be in an interval. False is a proof."""
        return overlaps(self.bounds(inputs), low, high)

    def within(self, low: float, high: float) -> Law | None:
        """A law whose likelihood is that of this one's value being in an interval, if any."""
        return None

    def table_over(self, box: Box, cells: Cells) -> Table:
        """The probability of each cell, or each state, in each box."""
        raise TypeError("it is only a likelihood")

    @abstractmethod
    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        """The density of numbers, or the probability of states. NaN where there is a fault."""

    def faults(self, inputs: Values) -> Iterator[Fault]:
        for term in self.terms:
            yield Fault(~np.isfinite(evaluate(term, inputs)), "it has no finite, real value")

    def log_chance(
        self, parents: Values, sizes: Sequence[int], uniforms: Uniforms, state: int
    ) -> Array:
        return self.log_likelihood(parents, np.asarray(state))


def log_mean(logs: Sequence[Array]) -> Array:
    """Of what may underflow. NaN counts as the logarithm of 0."""
    total = np.asarray(-np.inf)
    for part in logs:
        total = np.logaddexp(total, np.where(np.isnan(part), -np.inf, part))
    return np.asarray(total - np.log(len(logs)))
