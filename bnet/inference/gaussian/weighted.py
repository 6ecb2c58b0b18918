"""A block whose numbers are weighted by the states of its active readers, and so are not normal.

Those readers depend on only a few linear values. Given those, the rest of the block is normal
again, so every answer is an integral over them alone. Each row and case is an item of the integral.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK
from bnet.inference.gaussian.blocks import Block, Blocks
from bnet.inference.gaussian.equations import Equations, Known
from bnet.inference.gaussian.laws import GaussianLaw
from bnet.inference.gaussian.normals import GRID, Mixtures, Normals, bin_edges, scaled
from bnet.inference.gaussian.quadrature import TOO_SHARP, Integrals, Weight
from bnet.inference.logarithms import log_sum
from bnet.model.domains.cells import Cells
from bnet.model.domains.histogram import Histogram
from bnet.model.domains.interval import Interval
from bnet.model.linear import is_in_logs
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

# Errors below these logarithms are let stand: in a bin's probability, and in a picture's cell.
_NEGLIGIBLE, _INVISIBLE = -40, -9
_FURTHEST = -1e7  # below this, a logarithm has too few digits after the point to be divided by
_MOST_MISSED = 1e-7  # by which the integrals for a reader's states may miss a sum of 1
_QUANTILE_ERROR = 1e-10  # in sds
_MOST_STEPS = 200  # towards a quantile. A smooth distribution takes about ten, and an atom fifty.


def _log_between(normals: Normals, ends: Array, closed: tuple[bool, bool] = (True, False)) -> Array:
    return normals.log_within(ends[:, :1], ends[:, 1:], closed)[:, 0]


def in_states(
    node: Node, law: GaussianLaw, states: Array, cases: Array, interval: Interval | None
) -> Weight:
    """Return the probability of a reader's state in each item, which is 1 where that is blank."""
    if node.bins:
        edges = bin_edges(node)
        ends = edges[np.where(states[:, None] == BLANK, [0, -1], states[:, None] + [0, 1])]
        if not interval:
            return Weight(1, _log_between, ends, ends)
        limits = scaled(np.array([[interval.low, interval.high]], float), is_in_logs(node))

        def in_both(normals: Normals, own: Array) -> Array:
            at_atom = _log_between(normals, own) + _log_between(normals, limits, interval.closed)
            spread = _log_between(normals, own.clip(*limits[0]))
            return np.where(normals.sds[:, 0] > 0, spread, at_atom)

        return Weight(1, in_both, ends, ends.clip(*limits[0]))

    def log_mean(normals: Normals, given: Array) -> Array:
        state, case = given.T
        if law.thresholds:
            logs = law.thresholds.log_table(Normals(normals.means[:, 0], normals.sds[:, 0]), case).T
        else:
            logs = np.vstack([np.zeros(len(state)), normals.means.T])
            logs -= log_sum(logs)
        return np.where(state == BLANK, 0, logs[state, np.arange(len(state))])

    steps = law.thresholds.cuts()[cases] if law.thresholds else np.zeros((len(cases), 0))
    return Weight(len(law.values), log_mean, np.column_stack([states, cases]), steps)


class WeightedBlock:
    """The posterior of one block, given a weight for each of its active readers."""

    def __init__(
        self, blocks: Blocks, block: Block, weights: Sequence[Weight], known: Known, budget: Budget
    ) -> None:
        self.weights, self._known, self._budget = weights, known, budget
        self._blocks, self._block, self._node_of = blocks, block, blocks.model.node_of

    @cached_property
    def _equations(self) -> Equations:
        return Equations(self._blocks, [self._block])

    @cached_property
    def _active(self) -> list[int]:
        return self._equations.places_of(self._block.active)

    @quietly
    def _joint(self, places: list[int], others: Sequence[int] = ()) -> tuple[Array, Array]:
        """Return the means and the root of some values, and then of others that each follow them.

        The last column has the sd that each value keeps, given those at `places`. The core fixes
        them in turn, since taking a root of their covariances would lose the digits of a small sd.
        """
        asked, means, columns = np.array([*places, *others]), [], []
        for index in range(len(places) + 1):
            # A covariance depends on which values are known, but not on what they are.
            known = self._known._replace(values=dict.fromkeys(places[:index], 0.0))
            pairs = np.array([(i, index) for i in range(len(asked)) if index < len(places)], int)
            found = self._equations.solve(known, asked, self._budget, pairs=pairs).moments
            sds = found.sds[..., index : index + 1]
            means.append(found.means)
            columns += [np.where(sds > 0, found.covariances / sds, 0) if len(pairs) else found.sds]
        return np.concatenate(means[0]), np.concatenate(np.stack(columns, axis=-1))

    @cached_property
    def _all(self) -> tuple[Array, Array]:
        return self._joint(
            self._active, [self._equations.places[each] for each in self._block.readers]
        )

    @cached_property
    def integrals(self) -> Integrals:
        (means, root), count = self._all, len(self._active)
        return Integrals(means[:, :count], root[:, :count, :count], self.weights)

    def _with(self, reader: int) -> tuple[Array, Array]:
        """Return the means and the root of the active values, followed by a reader's own."""
        if len(places := self._equations.places_of([reader])) > 1:
            means, root = self._joint(self._active + places)
            return means, root[..., :-1]
        chosen = [*range(len(self._active)), len(self._active) + self._block.readers.index(reader)]
        return self._all[0][:, chosen], self._all[1][:, chosen]

    @cached_property
    def logs(self) -> Array:
        """The log-probability of the active readers' states."""
        if not self.weights:
            return np.zeros(self._known.rows * self._equations.cases)
        logs = self.integrals.logs()
        likeliest = logs.reshape(self._known.rows, -1).max(axis=1)
        if likeliest.min(where=likeliest > -np.inf, initial=0) < _FURTHEST:
            raise TooLarge(TOO_SHARP)
        return logs

    def log_given(self, reader: int, items: Array, weight: Weight, floor: float) -> Array:
        """Return the posterior log-probability of a weight on a reader, for each of these items."""
        joint, totals = Integrals(*self._with(reader), self.weights).take(items), self.logs[items]
        logs = joint._replace(weights=[*joint.weights, weight]).logs(totals + floor)
        return np.asarray(logs - totals)

    @quietly
    def log_table(self, reader: int, items: Array, weight: Weight) -> Array:
        """Return the same for a weight that has all the reader's states in turn, for each item."""
        count = len((node := self._node_of[reader]).states)
        logs = self.log_given(reader, items, weight, _NEGLIGIBLE if node.bins else -np.inf)
        logs = logs.reshape(-1, count)
        totals, is_sound = log_sum(logs.T)[:, None], self.logs[items[::count], None] > _FURTHEST
        if not (abs(totals[is_sound]) < _MOST_MISSED).all():
            raise TooLarge(TOO_SHARP)
        return np.where(is_sound, logs - totals, -np.log(count))

    @cached_property
    def _noise_moments(self) -> tuple[Array, Array]:
        return self.integrals.noise_moments()

    @quietly
    def matched(self, reader: int, in_logs: bool) -> Normals:
        """Return the normals, or those of the lognormals, that have a quantity's mean and sd."""
        means, root = self._with(reader)
        mean, slopes, sd = means[:, -1], root[:, -1, :-1], root[:, -1, -1]
        if not in_logs:
            shift, spread = self._noise_moments
            variance = np.einsum("ni,nij,nj->n", slopes, spread, slopes).clip(0)
            return Normals(mean + (slopes * shift).sum(axis=1), np.sqrt(sd**2 + variance))
        # Weighting normals by exp(k x) only moves them, by k times their covariances with x.
        variance = (root[:, -1] ** 2).sum(axis=1)
        held = np.flatnonzero((variance > 0) & (self.logs > -np.inf))
        own = self.integrals.take(held)
        moves = np.einsum("nij,nj->ni", own.root, slopes[held])
        once, twice = (
            own._replace(means=own.means + k * moves).logs() - self.logs[held] for k in (1, 2)
        )
        mean[held] += 2 * once - twice / 2
        variance[held] += twice - 2 * once
        return Normals(mean, np.sqrt(variance.clip(0)))


class Skewed(Mixtures):
    """Mixtures whose components are not normal. Their `normals` give only the right mean and sd."""

    block: WeightedBlock
    reader: int

    def within(
        self, low: Array, high: Array, rows: Array | None = None, floor: float = _NEGLIGIBLE
    ) -> Array:
        weights = self.weights[rows := np.arange(len(self.weights)) if rows is None else rows]
        each, cases = np.nonzero(weights > 0)
        ends = np.column_stack(np.broadcast_arrays(low, high, rows)[:2])[each]
        weight = Weight(1, partial(_log_between, closed=(True, True)), ends, ends)
        items = rows[each] * weights.shape[1] + cases
        logs = self.block.log_given(self.reader, items, weight, floor)
        found = np.bincount(each, weights[each, cases] * np.exp(logs), len(rows))
        return np.where(np.isnan(weights[:, 0]), np.nan, found)

    def _quantiles(self, shares: Array) -> Array:
        """Find them by false position (the Illinois method), on the scale of log-odds."""
        mean, sd = self._replace(in_logs=False).moments()
        # By Chebyshev's inequality, the quantile is between these two points.
        old, new = mean - sd / np.sqrt(shares), mean + sd / np.sqrt(1 - shares)
        old_gap, gap = np.full(old.shape, -np.inf), np.full(old.shape, np.inf)
        for _ in range(_MOST_STEPS):
            own = (abs(new - old) > _QUANTILE_ERROR * sd) & (abs(gap) > _QUANTILE_ERROR)
            if not own.any():
                break
            part, (which, rows) = gap[own] / (gap[own] - old_gap[own]), np.nonzero(own)
            point = new[own] + np.where((part > 0) & (part < 1), part, 0.5) * (old - new)[own]
            below, share = self.within(np.array(-np.inf), point, rows).clip(0, 1), shares[which, 0]
            found = np.log(below / (1 - below) * (1 - share) / share)
            has_crossed = (found < 0) != (gap[own] < 0)
            old[own] = np.where(has_crossed, new[own], old[own])
            old_gap[own] = np.where(has_crossed, gap[own], old_gap[own] / 2)
            new[own], gap[own] = point, found
        return np.asarray(new)

    @quietly
    def histogram(self) -> Histogram:
        (mean,), (sd,) = self._replace(in_logs=False).moments()
        if not sd:
            return super().histogram()
        # A finding may cut the curve off, and its end is then shown. So the edges are round
        # numbers, and have the findings' own ends among them.
        steps = np.concatenate([each.steps for each in self.block.weights], axis=None)
        steps, grid = steps[abs(steps - mean) < sd * GRID[-1]], mean + sd * GRID[::2]
        steps, grid = (np.exp(steps), np.exp(grid)) if self.in_logs else (steps, grid)
        grains = 10 ** np.floor(np.log10(np.gradient(grid)))
        edges = np.unique([*steps, *np.round(grid / grains) * grains])
        ends = scaled(edges, self.in_logs)
        highs = ends[1:] - _QUANTILE_ERROR * np.diff(ends)  # so that no atom is in two cells
        masses = self.within(ends[:-1], highs, np.zeros(len(highs), int), _INVISIBLE)
        held = np.flatnonzero(masses)
        return Histogram(Cells(edges[held], edges[held + 1]), masses[held] / masses.sum())
