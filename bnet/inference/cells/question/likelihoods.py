"""Numbers and states that are observed through a law, as likelihoods for the law's inputs.

A table entry is a mean over a box of cells, and the mean of a product is not the product of the
means. So all the observations that have the same inputs become one slot, in which their likelihoods
are multiplied at each point before the mean is taken.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from bnet.expressions.arrays import Values
from bnet.expressions.terms import Term, lookup, number, variable
from bnet.inference.cells.question.bulk_evidence import CountKey
from bnet.inference.cells.question.reduced import ReducedNetwork
from bnet.inference.cells.question.slots import ROW, Observation, Slot
from bnet.model.domains.cells import Box
from bnet.model.domains.interval import Interval
from bnet.model.kinds.formula import Formula, with_remainder
from bnet.model.kinds.law import Law, log_mean
from bnet.model.node import Node
from bnet.support.arrays import Array

# One observation of a function of two quantities has a likelihood like a ridge, which cells follow
# best if the function is a helper of its own. From this many observations of the same quantities,
# the ridges cross in a peak, and one table over those quantities is cheaper than a helper for each.
_MIN_OBSERVATIONS_FOR_PEAK = 3
_MAX_UNSPLIT_INPUTS = 3  # with more inputs, that one table would be too large

_BLOCK_ENTRIES = 2**20  # log-likelihoods that are worked out at once, which bounds the memory

_FIRST_STATE = number(0.0)  # what is observed of a law that only says whether an event happened


class Observations:
    """Collects the observations of a question, and then adds their likelihoods as slots."""

    def __init__(self, reduced: ReducedNetwork) -> None:
        self._reduced = reduced
        self._all: list[tuple[Node, Law, Observation]] = []
        self._counted_laws: dict[str, Law] = {}  # in terms of slots, by the name of the node

    def add(self, node: Node, law: Law, observed: Term, count: Array | int) -> None:
        """Note that a node with this law, in terms of slots, was observed `count` times."""
        self._all.append((node, law, (observed, count)))
        self._reduced.has_density |= node.observed_as_density

    def add_counted(self, key: CountKey, count: Array | int) -> None:
        """Note that `count` copies of a repeated leaf have the same finding."""
        reduced, model = self._reduced, self._reduced.model
        leaf = model.copies[key.node][0]
        node = model.node_of[leaf]
        if not node.kind.law:  # the observed column of its table becomes a law
            parents = [reduced.state_slot(parent) for parent in model.parents[leaf]]
            sizes = [reduced.slots[parent].states or 1 for parent in parents]
            column = node.table.values[:, key.state].tolist()
            terms = with_remainder([lookup(column, list(map(variable, parents)), sizes), None])
            states = node.states[key.state], "else"
            self.add(node, Formula(tuple(terms), states), _FIRST_STATE, count)
            return
        if node.name not in self._counted_laws:
            self._counted_laws[node.name] = reduced.law_in_slots(leaf, node.kind.law)
        law = self._counted_laws[node.name]
        if isinstance(key.value, Interval):  # which has a probability, and not a density
            within = law.within(float(key.value.low), float(key.value.high))
            assert within
            self._all.append((node, within, (_FIRST_STATE, count)))
        elif key.value is None or not node.domain.is_numeric:
            self.add(node, law, number(float(key.state)), count)
        else:
            self.add(node, law, number(float(node.domain.nearest(np.array(key.value)))), count)

    def add_slots(self) -> None:
        """Split the wide laws into helpers, and add one likelihood slot for each set of inputs."""
        slots = self._reduced.slots
        sharing = Counter(slots.cells_in(law.inputs) for _, law, _ in self._all)
        groups: dict[frozenset[int], dict[Law, list[Observation]]] = {}
        owners: dict[Law, Node] = {}
        split: dict[Law, Law] = {}
        for node, law, observation in self._all:
            if law not in split:
                slots.owner, quantities = node, slots.cells_in(law.inputs)
                stays_whole = (
                    sharing[quantities] >= _MIN_OBSERVATIONS_FOR_PEAK
                    and len(law.inputs - {ROW}) <= _MAX_UNSPLIT_INPUTS
                    and law.smooth(quantities) == quantities
                    and node.domain.is_numeric
                    and law.work <= Law.work  # it is no dearer to evaluate than most laws
                )
                split[law] = law if stays_whole else law.split(slots)
                owners[split[law]] = node
            group = groups.setdefault(split[law].inputs - {ROW}, {})
            group.setdefault(split[law], []).append(observation)
        for inputs, group in groups.items():
            smooth = set[int]().union(*[law.smooth(slots.quantities) for law in group])
            slot = Slot(owners[next(iter(group))], (ROW, *sorted(inputs)), 1)
            slot.likelihood, slot.smooth = partial(_log_likelihood, group), frozenset(smooth)
            slot.observations, slot.law_owners = group, owners
            slots.add(slot)


def _log_likelihood(observations: Mapping[Law, list[Observation]], box: Box) -> Array:
    """Return the log of the mean likelihood in each box, or NaN where no point of it has one."""
    at_points = [_at_point(observations, box, point) for point in box.points()]
    return np.where(np.isnan(at_points).all(axis=0), np.nan, log_mean(at_points))


def _at_point(observations: Mapping[Law, list[Observation]], box: Box, point: Values) -> Array:
    """Return the sum of the log-likelihoods at one point of each box, whose first axis is ROW."""
    total, block_size = np.zeros(box.shape), max(_BLOCK_ENTRIES // box.size, 1)
    rows, *other_axes = box.shape
    shape = (-1, rows, *[1] * len(other_axes))  # an axis for the observations, then those of `box`
    for law, observed in observations.items():
        for start in range(0, len(observed), block_size):
            block = observed[start : start + block_size]
            values, counts = np.empty((2, len(block), rows))
            for index, (term, count) in enumerate(block):
                values[index], counts[index] = term.array if term.args else term.value, count
            values, counts = values.reshape(shape), counts.reshape(shape)
            if (values == values[:, :1]).all():  # every row has the same, so one row will do
                values = values[:, :1]
            logs = law.log_likelihood(point, values)
            total += np.where(counts > 0, counts * logs, 0.0).sum(axis=0)
    return total
