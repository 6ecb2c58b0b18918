"""A question's blocks once their numbers are put in, and the tables that then stand for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.backend import Impossible
from bnet.inference.cases import BLANK, Cases
from bnet.inference.gaussian.blocks import Block
from bnet.inference.gaussian.equations import Equations, Known, Prepared, Solution
from bnet.inference.gaussian.grid import Grid
from bnet.inference.gaussian.normals import Mixtures, Normals, scaled
from bnet.inference.gaussian.quadrature import Weight
from bnet.inference.gaussian.weighted import Skewed, WeightedBlock, in_states
from bnet.inference.logarithms import log_of
from bnet.inference.tables import rows
from bnet.inference.tables.backend import TablesBackend
from bnet.inference.tables.elimination import Elimination, split
from bnet.inference.tables.factor_graph import Family
from bnet.model.accuracy import check_inside
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import is_in_logs
from bnet.model.tables import computed_table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.caching import cached_property


class _Tables(Elimination):
    """An elimination that leaves it to the engine to say why evidence is impossible."""

    def impossible(self, evidence: Evidence) -> NoReturn:
        raise Impossible


class Conditioned:
    """Some blocks under one set of evidence, together with each of some rows if there are any.

    In the tables, the number of the row is one more variable, which each row observes. The density
    of a part's findings is the table of an observed child of that variable and the free parents.
    """

    def __init__(
        self,
        prepared: Prepared,
        plain: TablesBackend,
        evidence: Evidence,
        cases: Cases | None = None,
    ) -> None:
        self.prepared, self.blocks, self._plain = prepared, prepared.blocks, plain
        self._given, self._cases, self.known = evidence, cases, Known.of(evidence, cases)
        self.log_scales = np.zeros(self.known.rows)  # what each row's tables are divided by
        self.solutions: dict[Equations, Solution] = {}
        self._likelihoods: dict[tuple[int, ...], Array] = {}  # in logarithms, by row and case
        self._weights: dict[tuple[int, ...], Array] = {}
        for equations, readings in prepared.readings.items():
            solution = equations.solve(self.known, readings.places, plain.budget)
            self.solutions[equations], (logs, certain, *_) = solution, solution.moments
            if equations.cases > 1 and certain.any():
                _check_comparable(logs, certain)
            for part, free in enumerate(equations.parts):
                self._likelihoods[free] = self._as_seen(free, logs[..., part])
        self.weighted = {block: self._weighted(block) for block in self.blocks.all if block.active}
        for block, weighted in self.weighted.items():
            logs = self._log_active(block, weighted).reshape(self.known.rows, -1)
            self._likelihoods[block.free] = self._likelihoods[block.free] + logs
        for free, logs in self._likelihoods.items():
            self.log_scales += (top := logs.max(axis=1))
            if free:
                self._likelihoods[free] = logs - np.where(top > -np.inf, top, 0)[:, None]
        if cases is None and self.log_scales[0] == -np.inf:
            raise Impossible

    def _as_seen(self, free: tuple[int, ...], logs: Array) -> Array:
        """Rule out the cases that disagree with a free parent's state, in the rows that show it."""
        if self.known.states.keys().isdisjoint(free):
            return logs
        for parent, states in self.blocks.states_by_case(free).items():
            codes = np.reshape(self.known.states.get(parent, BLANK), (-1, 1))
            logs = np.where((codes == BLANK) | (codes == states), logs, -np.inf)
        return logs

    @property
    def row(self) -> int:
        """The variable of the tables that numbers the rows. Those of the likelihoods follow it."""
        return len(self._plain.elimination.graph.states)

    @property
    def free_parents(self) -> list[tuple[int, ...]]:
        """Those of each likelihood that has a table, in the order of the tables' variables."""
        return [free for free in self._likelihoods if free]

    @property
    def has_density(self) -> bool:
        """Whether any observed number counts by its density, and does not follow from others."""
        numbers = len(self._given.numbers.keys() & self.blocks.families.keys())
        return numbers > sum(
            each.moments.certain[0].max(0).sum() for each in self.solutions.values()
        )

    def normals(self, reader: int) -> Normals:
        """Return a reader's posterior given its block's numbers, by row and case."""
        equations, column = self.prepared.columns[reader]
        moments = self.solutions[equations].moments
        return Normals(moments.means[..., column], moments.sds[..., column])

    def _weight(self, reader: int, items: Array, states: Array) -> Weight:
        """Return the probability of a reader's states, each in one row and case."""
        (equations, _), blocks = self.prepared.columns[reader], self.blocks
        cases = equations.own_cases(reader, self.solutions[equations]).ravel()[items]
        node, law = blocks.model.node_of[reader], blocks.families[reader].law
        return in_states(node, law, states, cases, self._given.intervals.get(reader))

    def _weighted(self, block: Block) -> WeightedBlock:
        known, listed, weights = self.known, self.blocks.states_by_case(block.free), []
        items = np.arange(self._likelihoods[block.free].size)
        for reader in block.active:
            states = listed.get(reader, np.reshape(known.states.get(reader, BLANK), (-1, 1)))
            # A number has its density, and its bin adds nothing to that.
            is_measured = np.reshape(~np.isnan(known.numbers.get(reader, np.nan)), (-1, 1))
            states = np.broadcast_to(
                np.where(is_measured, BLANK, states.astype(int)),
                self._likelihoods[block.free].shape,
            )
            weights.append(self._weight(reader, items, states.ravel()))
        method = Grid if self.blocks.pattern.on_grid else WeightedBlock
        return method(self.blocks, block, weights, known, self._plain.budget)

    @quietly
    def _log_active(self, block: Block, weighted: WeightedBlock) -> Array:
        """Return the log-probability of the states of a block's active readers."""
        weight, *others = weighted.weights
        if others or not weight.steps.size:
            return weighted.logs
        normals = Normals(*(each.reshape(-1, 1) for each in self.normals(block.active[0])))
        return weight.log_mean(normals, weight.given)

    def log_tables(self) -> dict[int, Array]:
        """Return the log-probability of each reader's states, by row and case."""
        found, blocks = dict[int, Array](), self.blocks
        for equations, readings in self.prepared.readings.items():
            if readings.quantities:
                logs = readings.log_masses(self.solutions[equations].moments)
                found.update(zip(readings.quantities, logs, strict=True))
        for reader in blocks.tabled.keys() - self._roots.keys():
            law, block = blocks.families[reader].law, blocks.block_of[reader]
            if block.active or law.log_odds:
                found[reader] = self._integrated(reader, block)
            elif law.thresholds:
                equations, _ = self.prepared.columns[reader]
                case = equations.own_cases(reader, self.solutions[equations])
                found[reader] = law.thresholds.log_table(self.normals(reader), case)
        return found | self._roots

    @cached_property
    def _roots(self) -> dict[int, Array]:
        """The tables of the readers whose states are known, or are listed in the cases."""
        found, blocks = {}, self.blocks
        for reader in blocks.readers:
            states = np.arange(len(blocks.model.node_of[reader].states))
            if reader in blocks.block_of[reader].free:
                found[reader] = np.zeros((self.known.rows, 1, len(states)))
            elif reader in blocks.pattern.known or reader in self._given.observed:
                known = np.broadcast_to(self.known.states[reader], self.known.rows)
                found[reader] = log_of(known[:, None, None] == states)
        return found

    def _integrated(self, reader: int, block: Block) -> Array:
        """Return a reader's table, given the active readers of its block."""
        is_possible = self._likelihoods[block.free] > -np.inf
        count = len(self.blocks.model.node_of[reader].states)
        items, states = np.nonzero(is_possible.reshape(-1, 1).repeat(count, axis=1))
        weighted = self.weighted.get(block) or self._weighted(block)
        logs = np.full((*is_possible.shape, count), -np.log(count))
        logs[is_possible] = weighted.log_table(reader, items, self._weight(reader, items, states))
        return logs

    def check_ranges(self, variables: Sequence[int]) -> None:
        """Refuse to give the bins of a quantity that the evidence has moved past them."""
        for variable in self.prepared.may_overflow.intersection(variables):
            node = self.blocks.model.node_of[variable]
            assert node.bins
            low, high = scaled(node.bins.bounds[[0, -1]], is_in_logs(node))
            outside = 1 - self.mixtures(variable).within(low, high)
            check_inside(node, np.fmax.reduce(outside, initial=0), self._plain.budget.accuracy)

    # The network of tables.

    @cached_property
    def tables(self) -> Elimination:
        """The tables, with those of every reader."""
        return self._with_tables(self.log_tables())

    @cached_property
    def weighing(self) -> Elimination:
        """Tables that are enough for the findings and the free parents."""
        return self._with_tables(self._roots)

    def _with_tables(self, readers: dict[int, Array]) -> Elimination:
        graph, row = self._plain.elimination.graph, self.row
        changes: dict[int, Family] = {row: ((), computed_table(np.ones((1, self.known.rows))))}
        for free, logs in self._likelihoods.items():
            if free:
                both = np.stack([logs, np.full(logs.shape, -np.inf)], axis=-1)
                changes[row + len(changes)] = (row, *free), table_of_logs(both.reshape(-1, 2))
        for reader, logs in readers.items():
            table = table_of_logs(np.ascontiguousarray(logs).reshape(-1, logs.shape[-1]))
            free = () if reader in self._roots else self.blocks.block_of[reader].free
            changes[reader] = (row, *free), table
        return _Tables(graph.with_tables(changes), self._plain.budget)

    @cached_property
    def evidence(self) -> Evidence:
        """The findings as the tables take them. Those on equations are in the likelihoods."""
        given, families = self._given, self.blocks.families
        observed = {v: state for v, state in given.observed.items() if v not in families}
        first = self.row + 1
        observed |= dict.fromkeys(range(first, first + len(self.free_parents)), 0)
        intervals = {v: each for v, each in given.intervals.items() if v not in families}
        return replace(given, observed=observed, intervals=intervals).for_tables()

    @cached_property
    def cases(self) -> Cases:
        """The rows as the tables take them. Equations and free parents are in the likelihoods."""
        codes = {self.row: np.arange(self.known.rows)}
        for variable, own in self._cases.codes.items() if self._cases else ():
            if variable not in self.blocks.families:
                codes[variable] = own
        free = {parent for parents in self._likelihoods for parent in parents}
        return Cases({v: own for v, own in codes.items() if v not in free}, self.known.rows)

    # Answers, each with an axis for the rows. An impossible row is NaN, or -inf in a logarithm.

    def log_probabilities(self) -> Array:
        if not self.blocks.needs_tables:
            return self.log_scales
        if self._cases is None:
            return self.log_scales + self.weighing.log_probability(self.evidence)
        return self.log_scales + rows.score(self.weighing, (), self.cases, self.evidence)[:, 0]

    def posterior(self, targets: Sequence[int]) -> Array:
        """Return the joint distribution of some variables that are asked, flat."""
        if len(targets) == 1 and not self.blocks.needs_tables:
            return self._if_possible(np.exp(self.log_tables()[targets[0]][:, 0]))
        return self._posterior(self.tables, targets)

    def marginals(self, variables: Sequence[int]) -> list[Array]:
        """Return the posterior of each of some variables that are asked, in the only row."""
        if not self.blocks.needs_tables:
            logs = self.log_tables()
            return [np.exp(logs[variable][0, 0]) for variable in variables]
        return split(self.tables.marginals(variables, self.evidence), self.tables.sizes(variables))

    def weights(self, variable: int) -> Array:
        """Return the posterior of the cases of a variable's block."""
        return self.case_weights(self.blocks.block_of[variable].free)

    def case_weights(self, free: tuple[int, ...]) -> Array:
        """Return the posterior of the cases of some free parents."""
        if free not in self._weights and free:
            self._weights[free] = self._posterior(self.weighing, free)
        elif free not in self._weights:
            logs = self.log_probabilities()
            if self._cases is None and logs[0] == -np.inf:
                raise Impossible
            self._weights[free] = np.where(logs > -np.inf, 1.0, np.nan)[:, None]
        return self._weights[free]

    def mixtures(self, reader: int) -> Mixtures:
        """Return a quantity's posterior."""
        in_logs = is_in_logs(self.blocks.model.node_of[reader])
        found = Mixtures(self.weights(reader), self.matched(reader, in_logs), in_logs)
        if weighted := self.weighted.get(self.blocks.block_of[reader]):
            found = Skewed(*found)
            found.block, found.reader = weighted, reader
        return found

    def matched(self, reader: int, in_logs: bool) -> Normals:
        """Return the normals, or those of lognormals, with a quantity's moments by row and case."""
        if not (weighted := self.weighted.get(self.blocks.block_of[reader])):
            return self.normals(reader)
        return Normals(*np.reshape(weighted.matched(reader, in_logs), (2, self.known.rows, -1)))

    def _posterior(self, tables: Elimination, targets: Sequence[int]) -> Array:
        if self._cases is None:
            return tables.posterior(targets, self.evidence)[None]
        return self._if_possible(rows.score(tables, targets, self.cases, self.evidence))

    def _if_possible(self, posteriors: Array) -> Array:
        posteriors[self.log_scales == -np.inf] = np.nan
        return posteriors


def _check_comparable(logs: Array, certain: Array) -> None:
    """Refuse findings that have a density in one case, and follow from each other in another."""
    is_possible = logs > -np.inf
    most = certain.max(axis=1, keepdims=True, where=is_possible, initial=0)
    if (is_possible & (certain < most)).any():
        raise TooLarge(
            "some of the observed values follow exactly from the others, but only for certain "
            "states of their parents: observe those parents, or leave out one of the values"
        )
