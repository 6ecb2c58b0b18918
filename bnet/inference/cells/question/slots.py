"""The variables of the network that is built for one question. They are called slots.

Slots do not match the model's variables one to one. A quantity may have a slot for its cells and
another for its bin, or none at all if it is observed. Other slots stand for no variable: the
helpers into which a wide expression is split, the likelihoods of the evidence, and `ROW`. A slot is
referred to by its index in `Slots.all`, which is also its number in the discrete network and in the
offline page.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from bnet.expressions.intervals import Bounds
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import Term, neg, variable
from bnet.model.domains.bins import Bins
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Kind
from bnet.model.kinds.law import Law
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.value import Value
from bnet.model.node import Node
from bnet.model.tables import computed_table
from bnet.support.arrays import Array

ROW = 0  # the index of the slot whose states are the rows of a `CaseBatch`

CONDITION_CELLS = 2  # a condition is 0 or 1
_SIGN_CELLS = 3  # a helper that is only compared with 0 is below, at or above it

# A law absorbs a parent only if that leaves it at most this many combinations of discrete inputs.
# With more, its table would grow by more than the lost axis saves.
_MAX_ABSORBED_STATES = 64

# An observed number or state as a term, and how often it was seen: in all rows, or in each.
Observation = tuple[Term, Array | int]


@dataclass(eq=False)
class Slot:
    """One variable of the network for a question.

    Its table comes from one of `kind`, `law`, `bins` and `likelihood`. A likelihood has a
    single state, which is observed. A slot with no `states` is a quantity, and gets cells.
    """

    owner: Node  # the node to name in an error
    parents: tuple[int, ...]
    states: int | None
    kind: Kind | None = None  # tables that do not depend on any cells
    law: Law | None = None
    bins: Bins | None = None  # its states, if it is the bin of the quantity that is its parent
    likelihood: Callable[[Box], Array] | None = None  # logarithms, and NaN where it is undefined
    # What the likelihood is made of, if that is observations through laws, and each law's node.
    observations: Mapping[Law, list[Observation]] = field(default_factory=dict)
    law_owners: Mapping[Law, Node] = field(default_factory=dict)
    # The parents that matter by their exact value, and not only by which cell they are in.
    smooth: frozenset[int] = frozenset()

    # The remaining fields describe a quantity. First, the values that it can take.
    bounds: Bounds = (-np.inf, np.inf)
    whole: bool = False
    countable: bool = False  # whether it is whole, or a function of countable quantities alone
    gaps: tuple[float, float] = (1.0, 1.0)  # if so, about the least and most between its values
    max_cells: int | None = None  # set if it is a condition, or if only its sign is read
    ancestry: int = 0  # a set of bits: its own index, and the ancestry of its smooth parents

    # The points that its cells must respect, in arrays that are joined later. An observed point is
    # a number at which it, or a value of it, is observed with no density.
    breakpoints: list[Array] = field(default_factory=list)  # a cell must end at each
    observed_points: list[Array] = field(default_factory=list)  # the `spots` of its cells
    tested_points: list[Array] = field(default_factory=list)  # a law compares it by == or !=

    # How its cells are to be treated.
    refined: bool = False  # whether the cells between its breakpoints need splitting
    point_sampled: bool = False  # whether some table looks at only a few points of each cell
    gaps_matter: bool = False  # whether an answer depends on exactly which numbers it takes
    # Whether it is a value of quantities with a common ancestor, whose link coarse cells can hide.
    has_related_parents: bool = False

    @property
    def laws(self) -> list[Law]:
        """Its own law, or the laws of the observations that make up its likelihood."""
        return [self.law] if self.law else list(self.observations)

    @property
    def value(self) -> Term | None:
        """The term that gives its value, if it is a function of its parents."""
        return self.law.terms[0] if self.law and not self.law.has_density else None


class Slots(Splitter):
    """All the slots of a question, parents first. The inputs of their laws are slot indices.

    It is also the `Splitter` with which a law breaks a wide expression into helpers. Each helper
    is added as a slot, and one that occurs twice is shared.
    """

    def __init__(self, rows: int, owner: Node) -> None:
        self.owner = owner  # the node that is being added, which owns any new slot
        self.all = [_constant_slot(owner, rows)]  # the first is ROW
        self.quantities: dict[int, Slot] = {}  # the slots that get cells
        self._helpers: dict[object, int] = {}  # the slot of each helper, by its `_helper_key`

    def __getitem__(self, index: int) -> Slot:
        return self.all[index]

    def add(self, slot: Slot) -> int:
        """Append a slot, note what it asks of its parents' cells, and return its index."""
        for parent in slot.smooth:
            self[parent].refined = True
            self[parent].point_sampled |= slot.value is None
        if slot.states is None:
            self.quantities[len(self.all)] = slot
        self.all.append(slot)
        return len(self.all) - 1

    def add_law(self, law: Law, states: int | None = None) -> int:
        """Append a slot with a law, and return its index. With no `states`, it is a quantity."""
        parents, smooth = tuple(sorted(law.inputs)), frozenset(law.smooth(self.quantities))
        slot = Slot(self.owner, parents, states, law=law, smooth=smooth)
        if states is None:
            low, high = law.bounds({index: self.bounds(index) for index in parents})
            if low <= high and low < np.inf and high > -np.inf:
                slot.bounds = float(low), float(high)
            slot.whole = law.is_whole(lambda index: self[index].whole)
            of_countables = all(self[parent].countable for parent in smooth)
            slot.countable = slot.whole or (of_countables and not law.has_density)
            slot.max_cells = CONDITION_CELLS if slot.value and slot.value.is_condition else None
            slot.ancestry = 1 << len(self.all)
            for parent in smooth:
                if slot.value and slot.ancestry & self[parent].ancestry:
                    slot.has_related_parents = slot.refined = True
                slot.ancestry |= self[parent].ancestry
        return self.add(slot)

    def absorb_parents(self, kept: Collection[int]) -> None:
        """Integrate out each quantity that only one value reads, where the laws know how.

        In X + Y with a normal Y, for example, the sum is normal given X, so Y needs no cells. The
        slots in `kept` are left alone.
        """
        children = Counter(parent for slot in self.all for parent in slot.parents)
        for slot in list(self.quantities.values()):
            for parent in reversed(slot.parents):
                if parent in slot.smooth and children[parent] <= 1 and parent not in kept:
                    self._absorb(slot, parent)

    def _absorb(self, slot: Slot, parent: int) -> None:
        """Integrate one parent out of a slot's law, if that leaves a smaller table."""
        parent_law = self[parent].law
        law = slot.law.absorbing(parent_law, parent) if slot.law and parent_law else None
        if law is None or len(self.cells_in(law.inputs)) >= len(self.cells_in(slot.parents)):
            return
        if math.prod([self.states(index) or 1 for index in law.inputs]) > _MAX_ABSORBED_STATES:
            return
        slot.law, slot.parents = law, tuple(sorted(law.inputs))
        slot.smooth = frozenset(law.smooth(self.quantities))
        for index in slot.smooth:
            self[index].point_sampled = True
        slot.has_related_parents &= len(slot.smooth) > 1
        # A slot of one state takes the parent's place, so that no index changes.
        self.all[parent] = _constant_slot(self[parent].owner, 1)
        del self.quantities[parent]

    def box(self, index: int, cells: Mapping[int, Cells]) -> Box:
        """Return the combinations of a slot's parents, with these cells for the quantities."""
        slot = self[index]
        axes = {parent: self[parent].states or cells[parent] for parent in slot.parents}
        return Box(axes, slot.smooth, bool(slot.observed_points), slot.gaps_matter)

    def bounds(self, index: int) -> Bounds:
        """Return the least and greatest value of a quantity, or state number of another slot."""
        slot = self[index]
        return slot.bounds if slot.states is None else (0.0, slot.states - 1.0)

    def cells_in(self, inputs: Iterable[int]) -> frozenset[int]:
        """Return those of these slots that are quantities."""
        return frozenset(filter(self.has_cells, inputs))

    # The methods that a `Splitter` must have. They are described there.

    def states(self, index: int) -> int | None:
        return 1 if index == ROW else self[index].states or self[index].max_cells

    def has_cells(self, index: int) -> bool:
        return index in self.quantities

    def is_count(self, index: int) -> bool:
        return self[index].countable

    def make_helper(self, term: Term, guarded: bool, sign_only: bool = False) -> Term:
        if term.op == "input" or (term.op == "neg" and term.args[0].op == "input"):
            return term
        if known := self.known(term, sign_only):
            return known
        self._helpers[_helper_key(term)] = index = self.add_law(Value((term,), guarded))
        if sign_only:
            self[index].max_cells = _SIGN_CELLS
        return variable(index)

    def known(self, term: Term, sign_only: bool = False) -> Term | None:
        for sign in (1, -1):  # a helper for X - Y also serves for Y - X
            if (index := self._helpers.get(_helper_key(term, sign))) is not None:
                if self[index].max_cells == _SIGN_CELLS and not sign_only:
                    self[index].max_cells = None
                return variable(index) if sign > 0 else neg(variable(index))
        return None


def joined(points: Iterable[Array]) -> Array:
    """Return the entries of any number of flat arrays, end to end."""
    return np.concatenate([[], *points])


def _constant_slot(owner: Node, states: int) -> Slot:
    """Return a slot with no parents, whose table gives each of its states a weight of 1."""
    return Slot(owner, (), states, Tabular(computed_table(np.ones(states))))


def _helper_key(term: Term, sign: int = 1) -> object:
    """Return a key for `sign` times a term, which is the same for a sum in any order."""
    if not term.is_plain_sum:
        return term, sign
    parts = ((arg.args[0], -sign) if arg.op == "neg" else (arg, sign) for arg in term.args)
    return frozenset(Counter(parts).items())
