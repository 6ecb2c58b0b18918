"""The variables of the discrete model, and the steps that keep their tables small."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from bnet.expressions.intervals import Bounds
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import Term, neg, variable
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Kind
from bnet.model.kinds.law import Law, log_mean
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.value import Value
from bnet.model.node import Node
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array

ROW = 0  # the slot whose states are the cases that are answered together

_STATES = 64  # combinations of discrete parents, in a value that has absorbed a part
_BLOCK = 2**20  # entries of a likelihood that are worked out at once

Observation = tuple[Term, Array | int]  # what was seen, and how many times in each row


@dataclass(eq=False)
class Slot:
    """It has one of `kind`, `law`, `make` and `likelihood`."""

    owner: Node  # for the errors
    parents: tuple[int, ...]
    states: int | None  # none for a quantity, which has cells
    kind: Kind | None = None  # whose tables stand as they are
    law: Law | None = None
    make: Callable[[Box], Table] | None = None
    likelihood: Callable[[Box], Array] | None = None  # in logarithms, or NaN at a fault
    observations: Mapping[Law, list[Observation]] = field(default_factory=dict)
    owners: Mapping[Law, Node] = field(default_factory=dict)  # of those
    smooth: frozenset[int] = frozenset()  # the parents that it varies with inside their cells

    # Of a quantity.
    bounds: Bounds = (-np.inf, np.inf)
    whole: bool = False
    countable: bool = False  # whether it is whole, or a value of such quantities alone
    gaps: tuple[float, float] = (1.0, 1.0)  # if so, about the least and most between its values
    few: int | None = None  # the most cells that it needs, if that is few
    marks: list[Array] = field(default_factory=list)  # points at which a cell must end
    spots: list[Array] = field(default_factory=list)  # values that are observed, through a value
    equalities: list[Array] = field(default_factory=list)  # values that a law tests it for
    sharp: bool = False  # whether anything depends on exactly which numbers it takes
    refined: bool = False  # whether cells between the marks matter
    sampled: bool = False  # whether a table sees its cells only at a few points
    sources: int = 0  # a bit for each quantity that it derives from
    watched: bool = False  # its parents are related, which their cells can hide

    @property
    def laws(self) -> list[Law]:
        """Its own law, or those of the observations that make its likelihood."""
        return [self.law] if self.law else list(self.observations)


class Slots(Splitter):
    """In order, parents first. A law's inputs are slots."""

    def __init__(self, rows: int, owner: Node) -> None:
        self.owner = owner  # the node being laid out
        self.all = [Slot(owner, (), rows)]
        self.quantities: dict[int, Slot] = {}
        self._steps: dict[object, int] = {}

    def add(self, slot: Slot) -> int:
        for parent in slot.smooth:
            self.all[parent].refined = True
            self.all[parent].sampled |= not slot.law or slot.law.has_density
        if slot.states is None:
            self.quantities[len(self.all)] = slot
        self.all.append(slot)
        return len(self.all) - 1

    def add_law(self, law: Law, states: int | None = None) -> int:
        parents, smooth = tuple(sorted(law.inputs)), frozenset(law.smooth(self.quantities))
        slot = Slot(self.owner, parents, states, law=law, smooth=smooth)
        if states is None:
            low, high = law.bounds({index: self.bounds(index) for index in parents})
            if low <= high and low < np.inf and high > -np.inf:
                slot.bounds = float(low), float(high)
            slot.whole = law.is_whole(lambda index: self.all[index].whole)
            of_counts = all(self.all[parent].countable for parent in smooth)
            slot.countable = slot.whole or (of_counts and not law.has_density)
            slot.few = 2 if not law.has_density and law.terms[0].is_condition else None
            slot.sources = 1 << len(self.all)
            for source in (self.all[parent].sources for parent in smooth):
                slot.watched |= bool(slot.sources & source) and not law.has_density
                slot.sources |= source
            slot.refined = slot.watched
        return self.add(slot)

    def absorb(self, asked: Collection[int]) -> None:
        """Integrate out each quantity that only one value needs, where its law can do so."""
        uses = Counter(parent for slot in self.all for parent in slot.parents)
        for slot in self.quantities.copy().values():
            for index in reversed(slot.parents):
                part = self.all[index]
                if (
                    not (slot.law and part.law and index in slot.smooth)
                    or uses[index] > 1
                    or index in asked
                ):
                    continue
                law = slot.law.absorbing(part.law, index)
                others = [self.states(i) or 1 for i in law.inputs] if law else []
                if (
                    law
                    and len(self.cells_in(law.inputs)) < len(self.cells_in(slot.parents))
                    and math.prod(others) <= _STATES
                ):
                    slot.law, slot.parents = law, tuple(sorted(law.inputs))
                    slot.smooth = frozenset(law.smooth(self.quantities))
                    for parent in slot.smooth:
                        self.all[parent].sampled = True
                    slot.watched &= len(slot.smooth) > 1
                    self.all[index] = Slot(part.owner, (), 1, Tabular(computed_table(np.ones(1))))
                    del self.quantities[index]

    def add_observations(
        self, observations: Mapping[Law, list[Observation]], owners: Mapping[Law, Node]
    ) -> None:
        """One factor for them all, since the mean of a product is not the product of the means."""
        inputs, smooth = {ROW}, set[int]()
        for law in observations:
            inputs |= law.inputs
            smooth |= law.smooth(self.quantities)

        def likelihood(box: Box) -> Array:
            totals = [_total(box, point, observations) for point in box.points()]
            return np.where(np.isnan(totals).all(axis=0), np.nan, log_mean(totals))

        slot = Slot(
            owners[next(iter(observations))], tuple(sorted(inputs)), 1, likelihood=likelihood
        )
        slot.observations, slot.owners, slot.smooth = observations, owners, frozenset(smooth)
        self.add(slot)

    def add_weights(self, index: int, weights: Callable[[Cells | int], Array]) -> None:
        """A likelihood for each state or cell of a slot, in all rows or with an axis for them."""

        def likelihood(box: Box) -> Array:
            return np.log(weights(box.axes[index]) * 1.0)

        self.add(Slot(self.owner, (ROW, index), 1, likelihood=likelihood))

    def box(self, index: int, cells: Mapping[int, Cells]) -> Box:
        """The combinations of a slot's parents, with these cells for the quantities."""
        slot = self.all[index]
        axes = {parent: self.all[parent].states or cells[parent] for parent in slot.parents}
        return Box(axes, slot.smooth, slivers=bool(slot.spots), sharp=slot.sharp)

    def bounds(self, index: int) -> Bounds:
        slot = self.all[index]
        return slot.bounds if slot.states is None else (0.0, slot.states - 1.0)

    def states(self, index: int) -> int | None:
        return 1 if index == ROW else self.all[index].states or self.all[index].few

    def has_cells(self, index: int) -> bool:
        return index in self.quantities

    def is_count(self, index: int) -> bool:
        return self.all[index].countable

    def step(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        if term.op == "input" or (term.op == "neg" and term.args[0].op == "input"):
            return term
        if known := self.known(term, sign_only):
            return known
        self._steps[_form(term)] = index = self.add_law(Value((term,), guarded))
        if sign_only:
            self.all[index].few = 3
        return variable(index)

    def known(self, term: Term, sign_only: bool = False) -> Term | None:
        for sign in (1, -1):
            if (index := self._steps.get(_form(term, sign))) is not None:
                if self.all[index].few == 3 and not sign_only:
                    self.all[index].few = None
                return variable(index) if sign > 0 else neg(variable(index))
        return None

    def cells_in(self, inputs: Iterable[int]) -> frozenset[int]:
        return frozenset(filter(self.has_cells, inputs))


def _form(term: Term, sign: int = 1) -> object:
    """The same for sums that differ only in their order."""
    if term.op != "+" or term.value is not None:
        return term, sign
    parts = ((a.args[0], -sign) if a.op == "neg" else (a, sign) for a in term.args)
    return frozenset(Counter(parts).items())


def _total(
    box: Box, point: Mapping[int, Array], observations: Mapping[Law, list[Observation]]
) -> Array:
    """The sum of the log-likelihoods at one point of each box."""
    total, step = np.zeros(box.shape), max(_BLOCK // box.size, 1)
    shape = (-1, box.shape[0], *[1] * (len(box.shape) - 1))
    for law, seen in observations.items():
        for start in range(0, len(seen), step):
            block = seen[start : start + step]
            values, counts = np.empty((2, len(block), box.shape[0]))
            for index, (term, count) in enumerate(block):
                values[index], counts[index] = term.array if term.args else term.value, count
            same = (values == values[:, :1]).all()
            logs = law.log_likelihood(point, values.reshape(shape)[:, : 1 if same else None])
            counts = counts.reshape(shape)
            total += np.where(counts > 0, counts * logs, 0.0).sum(axis=0)
    return total
