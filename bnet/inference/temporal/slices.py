"""A dynamic network as two slices of time, its first step and any later one (Murphy, 2002).

The core plans each slice once, so whatever differs from step to step must be the state of a
variable that every step observes. A finding that only some steps have is therefore an observed
child (virtual evidence), whose state says which likelihood applies. State 0 is a blank.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bnet.core import FIRST, LATER, TIMELESS
from bnet.expressions.arrays import quietly
from bnet.inference.cases import BLANK
from bnet.inference.tables.factor_graph import Family
from bnet.inference.temporal.findings import FindingColumns, Key
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table, computed_table, table_of_logs
from bnet.support.arrays import Array

_MOST_PARENTS = 8  # of a measurement, whose likelihood is listed for all their combinations
_MOST_STATES = 4096  # of a node that some steps observe, which takes a square table
_MOST_COPIES = 10_000  # of a node outside the chain
_LEAST_LOG = -700  # below this, a float has lost digits
_UNREAD = computed_table(np.ones((1, 1)))  # the table of a variable that only marks a message
_SWITCH = computed_table(np.ones((1, 2)))


class NotStepwise(Exception):
    """The question is not one that can be answered a step at a time."""


class TwoSlices:
    """The tables and columns that `bnet_follow` takes, for a question about the `asked` nodes.

    If there is one `target`, its posterior is wanted. `counted` is for EM: it marks, for some
    nodes, the rows that add to their counts.
    """

    def __init__(
        self,
        model: Model,
        findings: FindingColumns,
        asked: Collection[str] = (),
        target: str | None = None,
        counted: Mapping[str, Array] = {},
    ) -> None:
        self._model, self._findings, self._target, self._counted = model, findings, target, counted
        self.families: list[Family] = []
        self.slices: list[int] = []  # by variable
        self.observed: dict[int, Array] = {}  # the column of each variable that every row observes
        self.switches: dict[int, Array] = {}  # likewise, for those that pick one of two tables
        self.sources: dict[int, Table] = {}  # the model's table, of which a variable's is made
        self.numbered: dict[tuple[Key, int], int] = {}  # each copy of a node, by its slice
        self.log_scales = np.zeros(len(findings.starts) - 1)  # taken out of each sequence's tables
        self.measured: dict[Key, Table] = {}  # each law's likelihood, by its case and the row

        needed = model.graph.ancestors([*asked, *findings.nodes])
        nodes = [model.nodes[name] for name in sorted(needed, key=model.depths.__getitem__)]
        self._leaves = needed.keys() - asked - {name for node in nodes for name in node.sources}
        for node in nodes:
            self._check(node)
        for node in nodes:
            if node.name in findings.timed:
                self._add_node(node.at_first, 0, FIRST)
                continue
            for copy in range(node.repeat or 1):
                self._add_node(node, copy, TIMELESS)
        self.first_later = len(self.families)
        for node in nodes:
            if node.name in findings.timed:
                self._add_node(node, 0, LATER)
        self.crossing = self._add_messages()

    def variable(self, name: str, copy: int, time: int) -> int:
        """Return a node's variable in a slice or, if it is not timed, that of one of its copies."""
        is_timed = name in self._findings.timed
        return self.numbered[((name, 0), time) if is_timed else ((name, copy), TIMELESS)]

    def _check(self, node: Node) -> None:
        model, timed = self._model, self._findings.timed
        gathers = any(p in timed and model.nodes[p].repeat != node.repeat for p in node.parents)
        is_open = node.name in model.decisions and (node.name, 0) not in self._findings.forced
        # All the copies of a node outside the chain go into the first step.
        is_unfit = node.name not in timed and (
            node.kind.previous or (node.repeat or 1) > _MOST_COPIES
        )
        needs_cells = node.name in model.involving_quantities and not self._is_measurement(node)
        if gathers or is_open or is_unfit or needs_cells or model.doubts:
            raise NotStepwise

    def _is_measurement(self, node: Node) -> bool:
        """Whether a node is a law of discrete parents, so that its number is their likelihood."""
        model, law = self._model, node.kind.law
        if not (law and law.has_density and node.name in self._leaves):
            return False
        is_discrete = model.involving_quantities.isdisjoint(node.parents)
        return is_discrete and len(law.inputs) <= _MOST_PARENTS

    def _add(self, parents: Sequence[int], table: Table, time: int) -> int:
        self.families.append((parents, table))
        self.slices.append(time)
        return len(self.families) - 1

    def _add_node(self, node: Node, copy: int, time: int) -> None:
        """Add one copy of a node, with its helpers and its findings."""
        key, findings, parents = (node.name, copy), self._findings, self._parents(node, copy, time)
        states, forced = findings.states.get(key), findings.forced.get(key)
        weighted = findings.weighted.get(key)
        is_plain = forced is None and weighted is None
        if node.kind.law:
            if not is_plain:
                raise NotStepwise
            if states is not None:
                self._add_measurement(node, key, parents, time)
            return

        inputs = list(parents)
        for factor in node.kind.factors:
            own = parents if factor.inputs is None else [inputs[i] for i, _ in factor.inputs]
            inputs.append(variable := self._add(own, factor.table, time))
            self.sources[variable] = factor.table
        self.numbered[key, time] = variable

        size = len(node.states)
        if states is not None and states.min() != BLANK and node.name != self._target:
            self.observed[variable] = states
        elif states is not None and node.name in self._leaves and is_plain:
            self.families[variable] = own, _with_blank(factor.table)
            self.observed[variable] = states + 1
        elif states is not None:
            self._add_finding(variable, _identity(size), states)
        if weighted is not None:
            rows = np.array(list(findings.likelihoods[node.name]))
            rows /= np.where(rows.any(axis=1), rows.max(axis=1), 1)[:, None]
            self._add_finding(variable, rows.T.astype(float), weighted)
        if forced is not None:  # it loses its table, and is then observed in that state
            self._add_switch(variable, forced != BLANK, loses_table=True)
            self._add_finding(variable, _identity(size), forced)
        if node.name in self._counted:
            for each in inputs[len(parents) :]:
                self._add_switch(each, ~self._counted[node.name], loses_table=False)

    def _parents(self, node: Node, copy: int, time: int) -> list[int]:
        parents = []
        for name in node.parents:
            repeat = self._model.nodes[name].repeat
            copies = [copy] if repeat == node.repeat else range(repeat or 1)
            parents += [self.variable(name, each, time) for each in copies]
        return parents + [self.variable(name, 0, FIRST) for name in node.kind.previous]

    def _add_finding(self, variable: int, likelihoods: Array, codes: Array) -> None:
        """Add an observed child. `likelihoods` has a column for each code other than BLANK."""
        child = self._add(
            [variable], _with_blank(computed_table(likelihoods)), self.slices[variable]
        )
        self.observed[child] = codes + 1

    def _add_switch(self, variable: int, is_on: Array, loses_table: bool) -> None:
        """Give a variable a second table, of ones or else like the first, for some of the rows."""
        switch = self._add((), _SWITCH, self.slices[variable])
        self.switches[switch] = is_on
        parents, table = self.families[variable]
        other = computed_table(np.ones(table.values.shape)) if loses_table else table
        self.families[variable] = [switch, *parents], _joined([table, other], axis=0)

    def _add_measurement(self, node: Node, key: Key, parents: Sequence[int], time: int) -> None:
        """Add an observed variable with a state for each row, whose table is their likelihoods."""
        assert node.kind.law
        read = [parents[i] for i in sorted(node.kind.law.inputs)]
        if key not in self.measured:
            self.measured[key] = self._likelihoods(node, key, read)
        table = self.measured[key]
        self.observed[variable := self._add(read, table, time)] = np.arange(table.values.shape[1])
        if node.kind.fitted:
            self.sources[variable] = table

    @quietly
    def _likelihoods(self, node: Node, key: Key, read: Sequence[int]) -> Table:
        """Return the likelihood of each row's number, for each case of the parents it reads."""
        assert node.kind.law
        assert node.bins
        findings, law = self._findings, node.kind.law
        states, numbers = findings.states[key], findings.numbers.get(key, np.nan)
        # A bin that holds only one whole number counts as that number.
        numbers = np.where(np.isnan(numbers), node.bins.single[states], numbers)
        is_blank = states == BLANK
        numbers[is_blank] = numbers[is_blank.argmin()]  # any that is valid
        sizes = [self.families[parent][1].values.shape[1] for parent in read]
        cases = np.array(list(itertools.product(*map(range, sizes))), dtype=int)
        inputs = dict(zip(sorted(law.inputs), cases.T[..., None], strict=True))
        logs = law.log_likelihood(inputs, node.domain.nearest(numbers))
        logs = np.where(is_blank, 0.0, np.broadcast_to(logs, (len(cases), len(numbers))))
        if np.isnan(numbers).any() or not np.isfinite(top := logs.max(axis=0)).all():
            raise NotStepwise
        logs -= top
        is_timed = node.name in findings.timed
        self.log_scales += np.add.reduceat(top, findings.starts[:-1]) if is_timed else top
        if logs.min(where=logs > -np.inf, initial=0) < _LEAST_LOG:
            return table_of_logs(logs)
        return computed_table(np.exp(logs, out=logs))

    def _add_messages(self) -> list[int]:
        """Mark the variables that cross to the next step, and return those in the first slice."""
        wanted = {p for parents, _ in self.families[self.first_later :] for p in parents}
        before, after = [], []
        for ((name, copy), time), variable in self.numbered.items():
            is_kept = variable in wanted or (time == TIMELESS and name == self._target)
            if is_kept and time != LATER and variable not in self.observed:
                before.append(variable)
                after.append(self.variable(name, copy, LATER))
        self._add(before, _UNREAD, FIRST)
        self._add(after, _UNREAD, LATER)
        return before


def _identity(size: int) -> Array:
    if size > _MOST_STATES:
        raise NotStepwise
    return np.eye(size)


def _with_blank(table: Table) -> Table:
    """Return a table with a new first column of ones, which is the likelihood of a blank."""
    return _joined([computed_table(np.ones((len(table.values), 1))), table], axis=1)


def _joined(tables: Sequence[Table], axis: int) -> Table:
    if any(table.logs for table in tables):
        return table_of_logs(np.concatenate([table.logarithms() for table in tables], axis))
    return computed_table(np.concatenate([table.values for table in tables], axis))
