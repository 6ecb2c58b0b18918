"""The slots that one question needs: its variables and their ancestors, with the evidence put in.

An observed quantity needs no cells. It is a number to its children and a likelihood to its parents.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from bnet.errors import QueryError
from bnet.expressions.arrays import evaluate, quietly, snapped
from bnet.expressions.terms import Term, call, line_in, lookup, minus, number, variable
from bnet.inference.cases import BLANK
from bnet.inference.cells.findings import ONE_ROW, Rows, Tally, tallied
from bnet.inference.cells.slots import ROW, Observation, Slot, Slots
from bnet.inference.evidence import number_of
from bnet.model.domains.bins import Bins, Interval
from bnet.model.domains.cells import Box, Cells
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.given import Weights
from bnet.model.kinds.base import Kind
from bnet.model.kinds.distribution import Distribution
from bnet.model.kinds.formula import Formula, with_remainder
from bnet.model.kinds.law import Law
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.value import Value
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array
from bnet.support.text import quote

_INLINED = 200  # the most terms in a value that its children work out for themselves
_SHARED = 3  # observations of the same quantities, which then make a peak and not a ridge


class Layout:
    """`asked` variables are reported. `tied` ones are reported together with their children."""

    @quietly
    def __init__(
        self,
        evidence: Evidence,
        asked: Collection[int],
        rows: Rows = ONE_ROW,
        tied: Collection[int] = (),
    ) -> None:
        self.model, self.rows = evidence.model, rows
        self._asked, self.tied = frozenset(asked), frozenset(tied)
        self.evidence, tallies = tallied(evidence, self._asked)
        self.slots = Slots(rows.length, next(iter(self.model.nodes.values())))
        self.observed: dict[int, int] = {}  # by slot, as the core takes them
        self.weights: dict[int, Weights] = {}
        self.offsets = np.zeros(rows.length)  # to add to the logarithm of P(evidence)
        self.has_density = False  # whether a number is seen through a density
        self.observed_values: dict[int, Array] = {}  # by slot, where they need not be whole
        self.tables: dict[int, int] = {}  # the slots that have a variable's own tables
        self.reported: dict[int, Bins] = {}  # the quantities to give by bin
        self._states: dict[int, int] = {}  # by variable: the slot of its state,
        self._cells: dict[int, int] = {}  # that of its cells,
        self._fixed: dict[int, Term] = {}  # the state or number that it is known to have,
        self._values: dict[int, Value] = {}  # and its law, if that is a value with no slot yet
        self._solved: dict[int, Term] = {}  # by slot: what an observed sum leaves it equal to
        self._observations: list[tuple[Node, Law, Observation]] = []

        counts: dict[Tally, Array | int] = {**tallies, **rows.tallies}
        leaves = {name: self.model.copies[name][0] for name, _, _ in counts}
        needed = [*asked, *self.evidence.findings, *rows.codes, *truncated(self.model)]
        needed += [p for leaf in leaves.values() for p in self._parents(leaf, counted=True)]
        # Numbers go first, so that the other laws can use what an observed sum says of its parts.
        first = ancestors(self.model, [*self.evidence.numbers, *rows.numbers], self._parents)
        for each in dict.fromkeys([*first, *ancestors(self.model, needed, self._parents)]):
            self._lay(each)
        laws: dict[str, Law] = {}
        for (name, state, value), count in counts.items():
            self._tally(leaves[name], state, value, count, laws)
        self._add_likelihoods()

    def _parents(self, each: int, counted: bool = False) -> Sequence[int]:
        parents, law = self.model.parents[each], self.model.owners[each].kind.law
        if each in self.evidence.forced and not counted:
            return ()
        return [parents[index] for index in sorted(law.inputs)] if law else parents

    def _lay(self, each: int) -> None:
        node = self.slots.owner = self.model.owners[each]
        forced = each in self.evidence.forced
        kind = self._forced(each, node) if forced else node.kind
        seen = self._seen(each, node)
        if not kind.law:
            parents = tuple(map(self.state, self._parents(each)))
            self.slots.owner = node
            self._states[each] = self.slots.add(Slot(node, parents, len(node.states), kind))
            if not forced:
                self.tables[self._states[each]] = each
        elif seen is not None and kind.law.has_density:
            self._observe(node, self._bound(each, kind.law), seen, 1)
        else:
            law = self._bound(each, kind.law)
            if not node.bins:
                self._states[each] = self.slots.add_law(law.split(self.slots), len(node.states))
            elif law.has_density or law.terms[0].size > _INLINED:
                self._add_cells(each, law)
            else:
                self._values[each] = Value(law.terms)
            if seen is not None:
                self._observe_value(each, seen)
                self._solve(law.terms[0], seen)
        if seen is not None:
            self._fixed[each] = seen
        self._weigh(each, node, bool(kind.law), forced)

    def _forced(self, each: int, node: Node) -> Kind:
        state, value = self.evidence.forced[each], number_of(self.evidence, each, forced=True)
        if not node.bins or node.name not in self.model.quantities:
            return Tabular(computed_table(1.0 * (np.arange(len(node.states)) == state)))
        if value is not None:
            return Value((number(float(node.domain.nearest(np.array(value)))),))
        low, high = node.bins.bounds[state : state + 2]
        return Distribution.uniform(number(low), number(high), node.domain.whole)

    def _seen(self, each: int, node: Node) -> Term | None:
        """The state or number of a variable, if it has one in every row."""
        if not node.bins:
            state = self.evidence.observed.get(each)
            return None if state is None else number(float(state))
        if each in self.rows.numbers:
            values = node.domain.nearest(self.rows.numbers[each]).tolist()
            return lookup(values, [variable(ROW)], [len(values)])
        value = number_of(self.evidence, each)
        return None if value is None else number(float(node.domain.nearest(np.array(value))))

    def _bound(self, each: int, law: Law) -> Law:
        bound = self.bind(law, self.model.parents[each])
        self.slots.owner = self.model.owners[each]
        return bound

    def bind(self, law: Law, parents: Sequence[int]) -> Law:
        """A law in slots. It works out a parent's value itself, if that takes no more cells.

        An input past the parents is the state of one of them, which a payoff may be nested by.
        """
        used = {index: parents[index] for index in sorted(law.inputs) if index < len(parents)}
        free = {
            index: self._values[parent].terms[0]
            for index, parent in used.items()
            if parent in self._values
            and not (parent in self.tied or parent in self._fixed or self._weighed(parent))
        }
        terms = {index: self.term(parent) for index, parent in used.items() if index not in free}
        terms |= {
            i: variable(self.state(parents[i - len(parents)])) for i in law.inputs - used.keys()
        }
        others = frozenset().union(*[term.inputs for term in terms.values()])
        for index, term in free.items():
            new = term.inputs - others - {ROW}
            terms[index] = term if len(new) <= 1 else self.term(used[index])
        return law.substitute({i: term.substitute(self._solved) for i, term in terms.items()})

    def _weighed(self, each: int) -> bool:
        parts = (self.evidence.observed, self.evidence.weights, self.evidence.intervals)
        truncated = self.model.owners[each].limits
        return bool(truncated) or each in self.rows.codes or any(each in part for part in parts)

    def term(self, each: int) -> Term:
        """What a law sees of a variable."""
        if each in self._fixed:
            return self._fixed[each]
        return variable(self.cells(each) if self.model.owners[each].bins else self._states[each])

    def cells(self, each: int) -> int:
        """The slot of a numeric variable's cells."""
        if each not in self._cells:
            node = self.slots.owner = self.model.owners[each]
            law = self._values[each] if each in self._values else self._uniform(each, node)
            self._add_cells(each, law)
        return self._cells[each]

    def _add_cells(self, each: int, law: Law) -> None:
        self._cells[each] = self.slots.add_law(law.split(self.slots))
        bins = self.model.owners[each].bins
        self.slots.all[-1].whole = bool(bins and bins.whole)  # so that its cells fit its bins

    def asked_cells(self) -> set[int]:
        return {self._cells[each] for each in self._asked if each in self._cells}

    def has_cells(self, each: int) -> bool:
        return each not in self._fixed and (each in self._cells or each in self._values)

    def _uniform(self, each: int, node: Node) -> Law:
        """A node with a table is uniform within its bin, or the part of it in an interval."""
        assert node.bins
        if not node.bins.finite:
            raise QueryError(f"{quote(node.name)} has a table and a bin with no end, so no value")
        low, high = node.bins.bounds[:-1], node.bins.bounds[1:]
        if interval := self.evidence.intervals.get(each):
            start, end = low.clip(float(interval.low)), high.clip(None, float(interval.high))
            low, high = np.where(start < end, start, low), np.where(start < end, end, high)
        state = [variable(self._states[each])]
        first, last = (lookup(end.tolist(), state, [len(end)]) for end in (low, high))
        return Distribution.uniform(first, last, node.domain.whole)

    def state(self, each: int) -> int:
        """The slot of a variable's state or bin."""
        if each not in self._states:
            node = self.model.owners[each]
            if each in self._fixed:
                codes = self.rows.codes.get(each, self.evidence.observed.get(each))
                sure = np.full(self.rows.length, codes)[:, None] == np.arange(len(node.states))
                slot = Slot(node, (ROW,), len(node.states), Tabular(computed_table(1.0 * sure)))
            else:
                assert node.bins
                self.slots.all[cells := self.cells(each)].marks.append(node.bins.bounds)
                slot = Slot(node, (cells,), len(node.states), make=partial(_by_bin, node.bins))
            self._states[each] = self.slots.add(slot)
        return self._states[each]

    def state_if_any(self, each: int) -> int | None:
        return self._states.get(each)

    def report(self, each: int) -> int:
        """The slot to ask about a variable. It is in `reported` if it has cells to put in bins."""
        bins = self.model.owners[each].bins
        if each in self._states or not bins or not self.has_cells(each):
            return self.state(each)
        self.reported[self.cells(each)] = bins
        return self.cells(each)

    def _observe(self, node: Node, law: Law, seen: Term, count: Array | int) -> None:
        self._observations.append((node, law, (seen, count)))
        self.has_density |= node.is_continuous

    def _observe_value(self, each: int, seen: Term) -> None:
        """As an interval too narrow to matter, which holds an atom whole or a density's sliver."""
        bins, values = self.model.owners[each].bins, _numbers(seen)
        assert bins
        index = self.cells(each)
        half = np.maximum(1e-8 * bins.spread, 4e-12 * np.abs(values))
        half = np.full_like(half, 0.5) if self.slots.all[index].whole else half
        ends = snapped(values - half), snapped(values + half)
        self.slots.all[index].marks += [*ends, values]
        self.slots.all[index].spots.append(snapped(values))
        if not self.slots.all[index].whole:
            self.observed_values[index] = values

        def weights(cells: Cells | int) -> Array:
            assert isinstance(cells, Cells)
            if self.slots.all[index].whole:
                return np.asarray(cells.shares(*ends) * (values % 1 == 0)[:, None])
            atom = cells.are_atoms(values)
            return np.asarray(cells.shares(*ends) / np.where(atom, 1, ends[1] - ends[0])[:, None])

        self.slots.add_weights(index, weights)

    def _solve(self, term: Term, seen: Term) -> None:
        for index in sorted(self.slots.cells_in(term.inputs), reverse=True):
            shift, scale = line_in(term, index) or (term, term)
            if not scale.inputs and evaluate(scale, {}) != 0 and len(shift.inputs - {ROW}) <= 1:
                solved = {index: call("*", minus(seen, shift), call("inv", scale))}
                self._solved = {i: t.substitute(solved) for i, t in self._solved.items()} | solved
                return

    def _weigh(self, each: int, node: Node, by_law: bool, forced: bool) -> None:
        """The findings that are not a number or a state seen through a law."""
        evidence = self.evidence
        weights = evidence.weights.get(each)
        intervals = [evidence.intervals[each]] if each in evidence.intervals else []
        if node.bins and each in self.rows.numbers:  # an interval for all rows, beside numbers
            points = Cells(numbers := _numbers(self._fixed[each]), numbers)
            for low, high, closed, _ in intervals:
                self.offsets += np.log(_shares(np.array([low, high], dtype=float), closed, points))
        elif not by_law and (intervals or each in evidence.observed):
            if weights or intervals or each in self._asked:
                weights = evidence.as_weights(each)
            else:
                self.observed[self._states[each]] = evidence.observed[each]
        elif node.bins and by_law and each not in self._fixed:
            if each in evidence.observed:
                intervals.append(node.bins.of_bin(evidence.observed[each]))
            if node.limits and not forced:
                intervals.append(Interval(*node.limits))
            for low, high, closed, _ in intervals:
                ends = snapped(np.array([low, high], dtype=float))
                self.slots.all[self.cells(each)].marks.append(ends)
                self.slots.add_weights(self.cells(each), partial(_shares, ends, closed))
        if weights:
            self.weights[self.state(each)] = weights
        if each in self.rows.codes and not (by_law and each in self._fixed):
            codes = self.rows.codes[each][:, None]
            allowed = (codes == np.arange(len(node.states))) | (codes == BLANK)
            self.slots.add_weights(self.state(each), lambda _: allowed)

    def _tally(
        self,
        leaf: int,
        state: int,
        value: float | Interval | None,
        count: Array | int,
        laws: dict[str, Law],
    ) -> None:
        node = self.model.owners[leaf]
        if node.kind.law:
            if node.name not in laws:
                laws[node.name] = self._bound(leaf, node.kind.law)
            if isinstance(value, Interval):
                within = laws[node.name].within(float(value.low), float(value.high))
                assert within
                self._observations.append((node, within, (number(0.0), count)))
                return
            seen = state if value is None or not node.bins else node.domain.nearest(np.array(value))
            self._observe(node, laws[node.name], number(float(seen)), count)
            return
        parents = [self.state(parent) for parent in self.model.parents[leaf]]
        sizes = [self.slots.all[parent].states or 1 for parent in parents]
        chance = lookup(node.table.values[:, state].tolist(), list(map(variable, parents)), sizes)
        seen_or_not = Formula(tuple(with_remainder([chance, None])), (node.states[state], "else"))
        self._observe(node, seen_or_not, number(0.0), count)

    def _add_likelihoods(self) -> None:
        cells_in = self.slots.cells_in
        sharing = Counter(cells_in(law.inputs) for _, law, _ in self._observations)
        groups: dict[frozenset[int], dict[Law, list[Observation]]] = {}
        owners: dict[Law, Node] = {}
        split: dict[Law, Law] = {}
        for node, law, observation in self._observations:
            if law not in split:
                self.slots.owner, inputs = node, cells_in(law.inputs)
                direct = sharing[inputs] >= _SHARED and len(law.inputs - {ROW}) <= 3
                direct = (
                    direct
                    and law.smooth(inputs) == inputs
                    and bool(node.bins)
                    and law.work <= Law.work
                )
                split[law] = law if direct else law.split(self.slots)
                owners[split[law]] = node
            group = groups.setdefault(split[law].inputs - {ROW}, {})
            group.setdefault(split[law], []).append(observation)
        for observations in groups.values():
            self.slots.add_observations(observations, owners)


def ancestors(
    model: Model, variables: Sequence[int], parents: Callable[[int], Sequence[int]]
) -> list[int]:
    """The variables and their ancestors, parents first."""
    found, seen = list(dict.fromkeys(variables)), set(variables)
    for each in found:
        for parent in parents(each):
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return sorted(found, key=model.parents_first)


def truncated(model: Model) -> list[int]:
    """The values that are known to lie in their range. That is a finding in every question."""
    return [v for name, node in model.nodes.items() if node.limits for v in model.copies[name]]


def _numbers(seen: Term) -> Array:
    return seen.array if seen.args else np.array([seen.value])


def _shares(ends: Array, closed: tuple[bool, bool], cells: Cells | int) -> Array:
    assert isinstance(cells, Cells)
    return cells.shares(ends[0], ends[1], closed)


def _by_bin(bins: Bins, box: Box) -> Table:
    (cells,) = box.cells.values()
    edges = np.concatenate([[-np.inf], snapped(bins.bounds[1:-1]), [np.inf]])
    return computed_table(cells.shares(edges[:-1], edges[1:], (True, False)).T.copy())
