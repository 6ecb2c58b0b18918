"""The Kalman filter and smoother: sequences whose hidden quantities are all linear Gaussian.

The equations of every step are written as one sparse system, without unrolling the model. Each
sequence has its nodes that are not repeated first, and then its steps in turn.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bnet.inference import checks
from bnet.inference.backend import Gradient
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK
from bnet.inference.gaussian.normals import Mixtures, Normals, bin_edges, scaled
from bnet.inference.gaussian.system import NO_EQUATION, Items, Moments, System
from bnet.inference.tables.elimination import split
from bnet.inference.temporal.findings import FindingColumns
from bnet.inference.temporal.sequences import Sequences
from bnet.inference.temporal.slices import NotStepwise
from bnet.inference.temporal.stepwise import Stepwise
from bnet.model.accuracy import check_inside
from bnet.model.evidence.findings import Evidence
from bnet.model.linear import LinearGaussian, is_in_logs, linear_gaussian
from bnet.model.tables import flat_index
from bnet.support.arrays import Array

_LEVEL = 0.95  # of a summary's interval


class StepEquations(NamedTuple):
    """The equations that one law gives: at the first steps, at the later ones, or outside time."""

    law: LinearGaussian
    variables: Array  # in the system
    parents: list[Array]  # for each numeric parent, its variable in each equation
    cases: Array  # each equation's row of the law's parameters


class Kalman(Stepwise):
    """A question about some sequences, and perhaps a `target` that is a linear Gaussian quantity.

    Every discrete parent of a quantity must be known at every step, or it raises NotStepwise. The
    discrete nodes then have no other bearing on the quantities, so the base class takes them alone.
    """

    def __init__(
        self,
        findings: FindingColumns,
        evidence: Evidence,
        budget: Budget,
        target: str | None,
        counted: Mapping[str, Array] = {},
    ) -> None:
        model, timed = evidence.model, findings.timed
        needed = model.graph.ancestors([*findings.nodes, *([target] if target else [])])
        nodes = [model.nodes[name] for name in sorted(needed, key=model.depths.__getitem__)]
        gathers = any(
            model.nodes[parent].repeat not in (None, node.repeat)
            for node in nodes
            for parent in node.parents
        )
        self.names = [node.name for node in nodes if node.name in model.quantities]
        is_outside = any(model.nodes[name].repeat for name in self.names if name not in timed)
        is_truncated = any(node.limits for node in model.nodes.values())
        is_discrete = target not in (None, *self.names)
        if gathers or is_outside or is_truncated or is_discrete or model.doubts:
            raise NotStepwise
        self._model = model.with_repeat(timed, 2)  # which has both of each law
        self._all, self._budget, self._quantity = findings, budget, target
        self._counted = counted
        self._number_variables()
        self.equations = {name: list(self._equations(name)) for name in self.names}
        self.system, self.items = self._system()

        discrete = copy.copy(findings)
        discrete.states = {k: own for k, own in findings.states.items() if k[0] not in self.names}
        super().__init__(discrete, evidence, budget, counted=counted)

    def _number_variables(self) -> None:
        """Give each quantity a variable for each row or, if it is not timed, each sequence."""
        starts = self._all.starts
        in_step = [name for name in self.names if name in self._all.timed]
        outside = [name for name in self.names if name not in self._all.timed]
        sequences = np.arange(len(starts) - 1)
        self._sequence_of_row = sequences.repeat(np.diff(starts))
        firsts = len(outside) * sequences + len(in_step) * starts[:-1]
        steps = len(outside) * (self._sequence_of_row + 1) + len(in_step) * np.arange(starts[-1])
        self.variables = {name: firsts + place for place, name in enumerate(outside)}
        self.variables |= {name: steps + place for place, name in enumerate(in_step)}
        self._step_ends = steps + len(in_step)
        self._sequence_of = sequences.repeat(len(outside) + len(in_step) * np.diff(starts))
        if not len(self._sequence_of):
            raise NotStepwise

    def _equations(self, name: str) -> Iterator[StepEquations]:
        model, findings, node = self._model, self._all, self._model.nodes[name]
        groups = [np.arange(len(self.variables[name]))]
        if node.kind.previous:
            groups = [findings.starts[:-1], np.flatnonzero(Sequences(findings.starts).steps())]
        for variable, rows in zip(model.copies[name], groups, strict=False):
            if not (law := linear_gaussian(model, variable)):
                raise NotStepwise
            sources = model.node_of[variable].sources
            # Where each parent is in its own column: in the same row, the row before, or outside.
            places = [
                self._rows(source, name, rows - (position >= len(node.parents)))
                for position, source in enumerate(sources)
            ]
            parents = [self.variables[sources[i]][places[i]] for i in law.numeric]
            states = [self._states(sources[i], places[i]) for i in law.discrete]
            own = self.variables[name][rows]
            yield StepEquations(law, own, parents, flat_index(states, len(rows)))

    def _rows(self, name: str, timed_as: str, rows: Array) -> Array:
        """Return the places in a node's column that go with some places in another's."""
        timed = self._all.timed
        return self._sequence_of_row[rows] if timed_as in timed and name not in timed else rows

    def _states(self, name: str, rows: Array) -> tuple[Array, int]:
        """Return the states of a discrete parent in some rows, and how many states it has."""
        observed, forced = (
            known.get((name, 0), BLANK) for known in (self._all.states, self._all.forced)
        )
        states = np.where(forced != BLANK, forced, observed)
        if not states.ndim or (states[rows] == BLANK).any():
            raise NotStepwise
        return states[rows], len(self._model.nodes[name].states)

    def _system(self) -> tuple[System, Items]:
        size, length = len(self._sequence_of), 0
        every = [each for own in self.equations.values() for each in own]
        counts, offsets = np.zeros(size, np.int64), np.zeros(size, np.int64)
        for law, variables, _, cases in every:
            counts[variables] = len(law.numeric)
            offsets[variables] = length + cases * law.parameters.shape[1]
            length += law.parameters.size
        starts = np.concatenate([[0], counts.cumsum()])
        parents = np.zeros(starts[-1], np.int32)
        for each in every:
            for place, parent in enumerate(each.parents):
                parents[starts[each.variables] + place] = parent

        numbers, self._log_slopes = np.full(size, np.nan), np.zeros(len(self._all.starts) - 1)
        for name, variables in self.variables.items():
            observed, forced = self._numbers(name)
            numbers[variables] = np.fmax(observed, forced)
            offsets[variables[~np.isnan(forced)]] = NO_EQUATION
            if is_in_logs(self._model.nodes[name]):  # its density is that of its logarithm, over it
                self._log_slopes -= np.bincount(
                    self._sequence_of[variables], np.nan_to_num(observed)
                )
        parameters = np.concatenate([each.law.parameters for each in every], axis=None)
        return System(starts, parents, parameters), Items(offsets[None], numbers[None])

    def _numbers(self, name: str) -> Array:
        """Return a quantity's observed numbers and its forced ones, on the scale of its normal."""
        findings, node, key = self._all, self._model.nodes[name], (name, 0)
        given = np.full((2, len(self.variables[name])), np.nan)
        given[0], given[1] = findings.numbers.get(key, np.nan), findings.settings.get(key, np.nan)
        for numbers, codes in zip(given, (findings.states, findings.forced), strict=True):
            if (np.isnan(numbers) & (codes.get(key, BLANK) != BLANK)).any():
                raise NotStepwise  # only its bin is known
        given = scaled(node.domain.nearest(given), is_in_logs(node))
        changes_scale = is_in_logs(node) != is_in_logs(node.at_first)
        is_twice = np.isfinite(given).all(axis=0).any()
        if changes_scale or is_twice or key in findings.weighted or np.isinf(given).any():
            raise NotStepwise
        return given

    def solve(self, asked: Array, **options: Any) -> Moments:
        """Return some variables' posterior, and the log-density of each sequence's numbers."""
        found = self.system.solve(
            self.items, asked, self._budget, part_of=self._sequence_of, **options
        )
        return found._replace(logs=found.logs + self._log_slopes)

    def _normals(self, filtered: bool) -> Normals:
        """Return the target's posterior at each step, as a column."""
        assert self._quantity
        asked = self.variables[self._quantity]
        if self._quantity not in self._all.timed:
            asked = asked[self._sequence_of_row]
        found = self.solve(asked, after=self._step_ends if filtered else None)
        if (found.logs + super().log_probabilities()).min() == -np.inf:
            raise NotStepwise  # the unrolled network can say which findings conflict
        return Normals(checks.finite(found.means.T), checks.finite(found.sds.T))

    def posteriors(self, filtered: bool) -> Array:
        node, normals = self._model.nodes[self._quantity or ""], self._normals(filtered)
        assert node.bins
        if node.bins.can_overflow:
            low, high = scaled(node.bins.bounds[[0, -1]], is_in_logs(node))
            inside = np.exp(normals.log_within(low, high, (True, True)))
            check_inside(node, 1 - inside.min(), self._budget.accuracy)
        edges = bin_edges(node)
        return np.exp(normals.log_within(edges[:-1], edges[1:]))

    def summaries(self, filtered: bool) -> Array:
        node, normals = self._model.nodes[self._quantity or ""], self._normals(filtered)
        mixtures = Mixtures(np.ones(normals.means.shape), normals, is_in_logs(node))
        return checks.finite(mixtures.summaries(_LEVEL))

    def gradient(self, weights: Array) -> tuple[Array, Gradient]:
        logs, gradient = super().gradient(weights)
        fitted = [(n, e) for n in self.names if n in gradient for e in self.equations[n]]
        families = [np.column_stack([*each.parents, each.variables]) for _, each in fitted]
        pairs = [
            own[:, np.transpose(np.triu_indices(own.shape[1]))].swapaxes(0, 1) for own in families
        ]
        listed = np.concatenate([np.zeros(0, int), *pairs], axis=None).reshape(-1, 2)
        found = self.solve(np.arange(len(self._sequence_of)), pairs=listed)
        covariances = split(found.covariances[0], [own.size // 2 for own in pairs])
        by_variable = weights[self._sequence_of]
        for name in self._counted.keys() & self.names:
            by_variable[self.variables[name]] *= self._counted[name]
        for (name, each), family, own, flat in zip(
            fitted, families, pairs, covariances, strict=True
        ):
            gradient[name] += self._model.nodes[name].kind.scatter_of(  # type: ignore[attr-defined]
                each.cases,
                found.means[0, family],
                by_variable[each.variables],
                each is self.equations[name][0],
                list(flat.reshape(own.shape[:2])),
            )
        return logs + found.logs[0], gradient

    def log_probabilities(self) -> Array:
        logs = checks.logarithms(self.solve(np.zeros(0, int)).logs[0])
        return np.asarray(logs + super().log_probabilities())
