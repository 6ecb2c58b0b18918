"""A question's blocks once their numbers are put in, and the tables that then stand for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NoReturn

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.backend import Impossible
from bnet.inference.cases import BLANK, Cases
from bnet.inference.gaussian.equations import Equations, Known, Prepared, Solution
from bnet.inference.gaussian.normals import Mixtures, Normals, scaled
from bnet.inference.logarithms import log_of
from bnet.inference.tables import rows
from bnet.inference.tables.backend import TablesBackend
from bnet.inference.tables.elimination import Elimination, split
from bnet.inference.tables.factor_graph import Family
from bnet.model.accuracy import check_inside
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import is_in_logs
from bnet.model.tables import certainty, computed_table, table_of_logs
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
        for variable in evidence.intervals.keys() & self.blocks.families.keys():
            free = self.blocks.block_of[variable].free
            self._likelihoods[free] = self._likelihoods[free] + self._log_inside(variable)
        for free, logs in self._likelihoods.items():
            self.log_scales += (top := logs.max(axis=1))
            if free:
                self._likelihoods[free] = logs - np.where(top > -np.inf, top, 0)[:, None]
        if cases is None and self.log_scales[0] == -np.inf:
            raise Impossible

    def _as_seen(self, free: tuple[int, ...], logs: Array) -> Array:
        """Rule out the cases that disagree with a free parent's state, in the rows that show it."""
        if self._cases is None or self._cases.codes.keys().isdisjoint(free):
            return logs
        for parent, states in self.blocks.states_by_case(free).items():
            if (codes := self._cases.codes.get(parent)) is not None:
                logs = np.where(
                    (codes[:, None] == BLANK) | (codes[:, None] == states), logs, -np.inf
                )
        return logs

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

    def _scaled(self, reader: int, *numbers: float | Fraction) -> Array:
        return scaled(np.array(numbers, float), is_in_logs(self.blocks.model.node_of[reader]))

    def _log_inside(self, reader: int) -> Array:
        interval = self._given.intervals[reader]
        low, high = self._scaled(reader, interval.low, interval.high)
        return self.normals(reader).log_within(low, high, interval.closed)

    def log_tables(self) -> dict[int, Array]:
        """Return the log-probability of each reader's states, by row and case."""
        found, blocks, given = dict[int, Array](), self.blocks, self._given
        for equations, readings in self.prepared.readings.items():
            if readings.quantities:
                logs = readings.log_masses(self.solutions[equations].moments)
                found.update(zip(readings.quantities, logs, strict=True))
        for reader in blocks.readers:
            if thresholds := blocks.families[reader].law.thresholds:
                equations, _ = self.prepared.columns[reader]
                case = equations.own_cases(reader, self.solutions[equations])
                found[reader] = thresholds.log_table(self.normals(reader), case)
            elif reader in given.numbers:
                sure = certainty(found[reader].shape[-1], given.observed[reader])
                found[reader] = np.broadcast_to(log_of(sure), found[reader].shape)
            elif reader in given.intervals:
                found[reader] = self._within_interval(reader, found[reader])
        return found

    def _within_interval(self, reader: int, whole: Array) -> Array:
        """Return a quantity's log-probability of each bin, given that it is in its interval."""
        interval, bins = self._given.intervals[reader], self.blocks.model.node_of[reader].bins
        assert bins
        ends = self._scaled(reader, interval.low, interval.high)
        edges = np.r_[-np.inf, self._scaled(reader, *bins.bounds[1:-1]), np.inf].clip(*ends)
        normals = Normals(*(each[..., None] for each in self.normals(reader)))
        logs = normals.log_within(edges[:-1], edges[1:])
        total = np.logaddexp.reduce(logs, axis=-1, keepdims=True)
        is_cut = (normals.sds > 0) & (total > -np.inf)
        return np.where(is_cut, logs - np.where(is_cut, total, 0), whole)

    def check_ranges(self, variables: Sequence[int]) -> None:
        """Refuse to give the bins of a quantity that the evidence has moved past them."""
        for variable in self.prepared.may_overflow.intersection(variables):
            node = self.blocks.model.node_of[variable]
            assert node.bins
            low, high = self._scaled(variable, *node.bins.bounds[[0, -1]])
            inside = np.exp(self.normals(variable).log_within(low, high, (True, True)))
            outside = 1 - (self.weights(variable) * inside).sum(axis=1)
            check_inside(node, np.fmax.reduce(outside, initial=0), self._plain.budget.accuracy)

    # The network of tables.

    @cached_property
    def tables(self) -> Elimination:
        """The tables, with those of every reader."""
        return self._with_tables(self.log_tables())

    @cached_property
    def _weighing(self) -> Elimination:
        """Tables that are enough for the findings and the free parents."""
        return self.tables if self.blocks.active else self._with_tables({})

    def _with_tables(self, readers: dict[int, Array]) -> Elimination:
        graph = self._plain.elimination.graph
        row = len(graph.states)
        changes: dict[int, Family] = {row: ((), computed_table(np.ones((1, self.known.rows))))}
        for free, logs in self._likelihoods.items():
            if free:
                both = np.stack([logs, np.full(logs.shape, -np.inf)], axis=-1)
                changes[row + len(changes)] = (row, *free), table_of_logs(both.reshape(-1, 2))
        for reader, logs in readers.items():
            table = table_of_logs(np.ascontiguousarray(logs).reshape(-1, logs.shape[-1]))
            changes[reader] = (row, *self.blocks.block_of[reader].free), table
        return _Tables(graph.with_tables(changes), self._plain.budget)

    @cached_property
    def evidence(self) -> Evidence:
        """The findings as the tables take them. Numbers and intervals are in the likelihoods."""
        given, families = self._given, self.blocks.families
        measured = given.numbers.keys() & families.keys()
        observed = {v: state for v, state in given.observed.items() if v not in measured}
        first = len(self._plain.elimination.graph.states) + 1
        observed |= dict.fromkeys(range(first, first + len(self.free_parents)), 0)
        intervals = {v: each for v, each in given.intervals.items() if v not in families}
        return replace(given, observed=observed, intervals=intervals).for_tables()

    @cached_property
    def cases(self) -> Cases:
        """The rows as the tables take them. Numbers and free parents are in the likelihoods."""
        codes = {len(self._plain.elimination.graph.states): np.arange(self.known.rows)}
        for variable, own in self._cases.codes.items() if self._cases else ():
            if variable not in self.blocks.families or variable not in self.known.numbers:
                codes[variable] = own
            elif variable in self.blocks.pattern.binned:
                codes[variable] = np.where(np.isnan(self.known.numbers[variable]), own, BLANK)
        free = {parent for parents in self._likelihoods for parent in parents}
        return Cases({v: own for v, own in codes.items() if v not in free}, self.known.rows)

    # Answers, each with an axis for the rows. An impossible row is NaN, or -inf in a logarithm.

    def log_probabilities(self) -> Array:
        if not self.blocks.needs_tables:
            return self.log_scales
        if self._cases is None:
            return self.log_scales + self._weighing.log_probability(self.evidence)
        return self.log_scales + rows.score(self._weighing, (), self.cases, self.evidence)[:, 0]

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
            self._weights[free] = self._posterior(self._weighing, free)
        elif free not in self._weights:
            logs = self.log_probabilities()
            if self._cases is None and logs[0] == -np.inf:
                raise Impossible
            self._weights[free] = np.where(logs > -np.inf, 1.0, np.nan)[:, None]
        return self._weights[free]

    def mixtures(self, reader: int) -> Mixtures:
        """Return a quantity's posterior. No other reader of its block may be active."""
        in_logs = is_in_logs(self.blocks.model.node_of[reader])
        return Mixtures(self.weights(reader), self.normals(reader), in_logs)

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
