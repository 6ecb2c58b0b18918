"""Integrals of a few jointly normal values, weighted by probabilities that depend on them.

The values are linear in independent standard normals, called noises, which are integrated one
inside the other. Each noise's line is cut into panels wherever a weight jumps, and panels are then
split until a polynomial fits each. The rule includes both ends of a panel, and between jumps every
weight here is log-concave, so no peak can hide between the points. All sums are kept as logarithms,
so they are relatively accurate however far in the tails the weight lies.

An item is one such integral. The arrays have a first axis for the items, which are done together.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from bnet.errors import TooLarge
from bnet.expressions.arrays import quietly
from bnet.expressions.integration import log_sums
from bnet.inference.gaussian.normals import Normals, log_masses
from bnet.model.tables import choose
from bnet.support.arrays import Array, Generator

# The Gauss-Lobatto rule on -1..1. Its points are enough for half a bell curve in one panel.
_DEGREE = 23
_POINTS = np.r_[-1, legendre.Legendre.basis(_DEGREE).deriv().roots(), 1]
_COEFFICIENTS = np.linalg.inv(legendre.legvander(_POINTS, _DEGREE))  # from the points' heights
POINTS_PER_NOISE = 2 * len(_POINTS)  # in an ordinary integral
# A draw is uniform within one of these slices of a panel, which are too thin for a sample to show.
_SLICES = 256
_SLICE_HEIGHTS = legendre.legval((2 * np.arange(_SLICES) + 1) / _SLICES - 1, _COEFFICIENTS)

_EDGES = np.array([-1e15, -40, -15, -7.5, 0, 7.5, 15, 40, 1e15])  # of the first panels
# The share of the total that a panel's last two coefficients may be. Its own error is far less.
_TOLERANCE = 1e-7
_UNTRIED = np.log(1e4)  # times more closely, a panel is judged by the most that it could hold
_ROUNDING = 1e-13  # of a logarithm, or of a point on the line
_SHARP = 0.1  # a step that is blurred over less than this many sds gets an edge of its own
_PUT_OFF = 10  # a panel waits if its error's logarithm is this far below the worst in its item
_MOST_PANELS = 2000  # for each item, of which the steepest weights take about a hundred
_AT_ONCE = 2**17  # points, so that the working arrays stay in the processor's cache

TOO_SHARP = (
    "a finding on an interval or a formula is too narrow, or too many sds from what the model "
    "expects, to be integrated: check its units, or give a number in its place"
)


class Weight(NamedTuple):
    """A probability that depends on the next `size` values."""

    size: int
    log_mean: Callable[[Normals, Array], Array]  # from the values' normals, and rows of `given`
    given: Array
    steps: (
        Array  # where it jumps. If there are any, it has one value, and is constant between them.
    )

    def take(self, items: Array) -> Weight:
        return self._replace(given=self.given[items], steps=self.steps[items])


class Integrals(NamedTuple):
    """Some items, each of which is the mean of the product of the weights."""

    means: Array  # by item and value
    root: Array  # by item, value and noise: a lower triangular root of the covariance matrix
    weights: Sequence[Weight]

    def take(self, items: Array) -> Integrals:
        weights = [weight.take(items) for weight in self.weights]
        return Integrals(self.means[items], self.root[items], weights)

    def _parts(self, floors: Array | None = None) -> Iterator[tuple[Array, _Nested]]:
        """Yield a few items at a time, in all of which the same values have the same noises."""
        reads = self.root != 0
        patterns = np.packbits(reads.reshape(-1, self.root.shape[1] ** 2), axis=1)
        keys = patterns.view(f"V{patterns.shape[1]}").ravel()  # which are quicker to sort than rows
        for key in np.unique(keys):
            alike = np.flatnonzero(keys == key)
            nested = _Nested(self, reads[alike[0]], floors)
            step = max(_AT_ONCE // POINTS_PER_NOISE ** len(nested.noises), 1)
            for start in range(0, len(alike), step):
                yield alike[start : start + step], nested

    @quietly
    def logs(self, floors: Array | float = -np.inf) -> Array:
        """Return the logarithm of each integral. One that is below its floor may be rough."""
        found = np.empty(len(self.means))
        for items, nested in self._parts(np.broadcast_to(floors, found.shape)):
            found[items] = nested.logs(0, items, self.means[items])
        return found

    @quietly
    def noise_moments(self) -> tuple[Array, Array]:
        """Return the means and the covariance matrix of the noises, under the weights."""
        means, covariances = np.zeros(self.means.shape), np.zeros(self.root.shape)
        for items, nested in self._parts():
            owner, centres, noises = np.arange(len(items)), self.means[items], means[items]
            shares = np.ones(len(items))
            for level, noise in enumerate(nested.noises):
                panel, points, heights = nested.settled(level, items[owner], centres)
                shares = (shares[panel, None] * heights * _COEFFICIENTS[0]).ravel()
                each = panel.repeat(len(_POINTS))
                owner, noises = owner[each], noises[each]
                noises[:, noise] = points.ravel()
                centres = nested.moved(level, items[owner], centres[each], points.ravel())
            np.add.at(means, items[owner], shares[:, None] * noises)
            apart = noises - means[items[owner]]
            np.add.at(covariances, items[owner], np.einsum("n,ni,nj->nij", shares, apart, apart))
        return means, covariances

    @quietly
    def draw(self, items: Array, rng: Generator) -> Array:
        """Return the values in one draw from each of these items, under the weights."""
        found = self.means[items]
        for draws, nested in self.take(items)._parts():
            # Draws from one item share its first panels.
            _, first, which = np.unique(items[draws], return_index=True, return_inverse=True)
            for level in range(len(nested.noises)):
                panel, points, heights = nested.settled(level, draws[first], found[draws[first]])
                ends = (heights @ _COEFFICIENTS[0]).cumsum()  # since each item's panels sum to 1
                chosen = np.searchsorted(ends, which + rng.random(len(draws))).clip(
                    np.searchsorted(panel, which), np.searchsorted(panel, which, "right") - 1
                )
                slices = choose((heights @ _SLICE_HEIGHTS).clip(0), chosen, rng.random(len(draws)))
                low, high = points[chosen, 0], points[chosen, -1]
                noises = low + (high - low) * (slices + rng.random(len(draws))) / _SLICES
                found[draws] = nested.moved(level, draws, found[draws], noises)
                first = which = np.arange(len(draws))
        return found


class _Nested:
    """The work on items whose roots have their zeros in the same places.

    Level i integrates over `noises[i]`. There, `centres` has the means of the values given the
    noises before it. Floors are given if only the integrals are wanted. A last value that has steps
    then keeps its own noise, since the mean of its weight has a closed form.
    """

    def __init__(self, integrals: Integrals, reads: Array, floors: Array | None) -> None:
        self._root, self._weights, self._floors = integrals.root, integrals.weights, floors
        self._keeps_last = floors is not None and self._weights[-1].steps.shape[1] > 0
        self.noises = np.flatnonzero(reads.diagonal()[: len(reads) - self._keeps_last]).tolist()
        self._firsts = np.cumsum([0, *(weight.size for weight in self._weights)]).tolist()
        # A weight with steps is constant on each panel of the last noise that its value has.
        self._by_level: list[list[int]] = [[] for _ in range(len(self.noises) + 1)]
        for index, weight in enumerate(self._weights):
            last = max(np.flatnonzero(reads[self._firsts[index]]).tolist(), default=-1)
            is_constant = weight.steps.shape[1] > 0 and last in self.noises
            self._by_level[self.noises.index(last) if is_constant else -1].append(index)

    def moved(self, level: int, items: Array, centres: Array, noises: Array) -> Array:
        return np.asarray(centres + self._root[items, :, self.noises[level]] * noises[..., None])

    def _log_weights(self, level: int, items: Array, centres: Array) -> Array:
        logs = np.zeros(len(items))
        for index in self._by_level[level]:
            weight, own = self._weights[index], slice(*self._firsts[index : index + 2])
            normals = Normals(centres[:, own], self._root[items, own, -1] * self._keeps_last)
            logs += weight.log_mean(normals, weight.given[items])
        return logs

    def logs(self, level: int, items: Array, centres: Array) -> Array:
        """Return the logarithm of the integral over this level's noise, and all those within."""
        if level == len(self.noises):
            return self._log_weights(level, items, centres)
        owner, *_, logs = self._panels(level, items, centres)
        return log_sums(owner, logs, len(items))

    def settled(self, level: int, items: Array, centres: Array) -> tuple[Array, Array, Array]:
        """Return each panel's position in `items`, its points, and the heights of its density."""
        *panels, logs = self._panels(level, items, centres)
        totals = log_sums(panels[0], logs, len(items))[panels[0]]
        held = np.flatnonzero(logs - totals > np.log(np.finfo(float).eps))
        held = held[np.argsort(panels[0][held], kind="stable")]
        owner, *rest = (each[held] for each in panels)
        points, heights = self._heights(level, items[owner], centres[owner], *rest)
        return owner, points, np.exp(heights - totals[held, None])

    def _heights(
        self, level: int, items: Array, centres: Array, low: Array, high: Array, scales: Array
    ) -> tuple[Array, Array]:
        """Return some panels' points, and the logarithm of the integrand there times the width."""
        points = low[:, None] + (high - low)[:, None] * (1 + _POINTS) / 2
        moved = self.moved(level, items[:, None], centres[:, None], points)
        inner = self.logs(level + 1, items.repeat(len(_POINTS)), moved.reshape(-1, moved.shape[2]))
        scales = scales + np.log((high - low) / np.sqrt(2 * np.pi))
        return points, inner.reshape(points.shape) - points**2 / 2 + scales[:, None]

    def _panels(self, level: int, items: Array, centres: Array) -> tuple[Array, ...]:
        """Return the panels' positions in `items`, ends, constant weights and integrals."""
        steps = self._steps(level, items, centres)
        edges = np.sort(np.hstack([np.tile(_EDGES, (len(items), 1)), steps]))
        owner, place = np.nonzero(np.diff(edges) > _ROUNDING)
        low, high = edges[owner, place], edges[owner, place + 1]
        inset = np.minimum((high - low) / 2, 1)  # since a weight may overflow far out
        inside, own = np.clip(0, low + inset, high - inset), items[owner]
        scales = self._log_weights(level, own, self.moved(level, own, centres[owner], inside))
        # No weight is above 1, so a panel that is yet to be tried holds at most its prior share.
        errors = scales + log_masses(np.array([low, high])) + _UNTRIED
        panels = np.array(np.broadcast_arrays(low, high, scales, -np.inf, errors, False))
        owner, panels = owner[errors > -np.inf], panels[:, errors > -np.inf]
        while len(owner) <= _MOST_PANELS * len(items):
            low, high, scales, logs, errors, is_tried = panels
            totals, worst = log_sums(owner, logs, len(items)), np.full(len(items), -np.inf)
            np.maximum.at(worst, owner, errors)
            allowed = totals + np.log(np.clip(_ROUNDING * np.abs(totals), _TOLERANCE, 1))
            is_due = (errors > allowed[owner]) & (errors >= worst[owner] - _PUT_OFF)
            if not is_due.any():
                return owner, low, high, scales, logs
            # A panel that has been tried is halved, on a scale that is logarithmic far from 0.
            is_halved = is_due & (is_tried == 1)
            upper = panels[:, is_halved]
            high[is_halved] = upper[0] = np.sinh(np.arcsinh(upper[:2]).mean(axis=0))
            due = np.r_[owner[is_due], owner[is_halved]]
            pieces = np.hstack([panels[:, is_due], upper])
            tried = self._tried(level, items[due], centres[due], *pieces[:3])
            owner, panels = np.r_[owner[~is_due], due], np.hstack([panels[:, ~is_due], tried])
        raise TooLarge(TOO_SHARP)

    def _tried(
        self, level: int, items: Array, centres: Array, low: Array, high: Array, scales: Array
    ) -> Array:
        """Return some panels with their integrals and errors, as `_panels` keeps them."""
        _, heights = self._heights(level, items, centres, low, high, scales)
        top = heights.max(axis=1).clip(-np.finfo(float).max)
        sums = np.abs(np.exp(heights - top[:, None]) @ _COEFFICIENTS[[0, -2, -1]].T)
        logs, errors = np.log([sums[:, 0], sums[:, 1] + sums[:, 2]]) + top
        is_final = high - low < _ROUNDING * (1 + np.abs(low))
        is_final |= self._floors is not None and errors < self._floors[items]
        errors[is_final] = -np.inf
        return np.array(np.broadcast_arrays(low, high, scales, logs, errors, True))

    def _steps(self, level: int, items: Array, centres: Array) -> Array:
        """Return where the integrand jumps or turns along this level's noise, padded with NaN."""
        # Each step is a plane among the noises, with a slope for each and then a constant.
        found = []
        for weight, first in zip(self._weights, self._firsts, strict=False):
            gaps = weight.steps[items, :, None] - centres[:, first, None, None]
            slopes = self._root[items, first, None].repeat(gaps.shape[1], axis=1)
            found.append(np.concatenate([slopes, gaps], axis=2))
        planes, noise = np.hstack(found), self.noises[level]
        # Integrating out a later noise leaves a turn where two meet (Fourier-Motzkin elimination).
        for later in reversed(self.noises[level + 1 :]):
            one, other = (planes[:, each] for each in np.triu_indices(planes.shape[1], 1))
            planes = np.hstack([planes, one * other[..., [later]] - other * one[..., [later]]])
        blur, slopes = np.linalg.norm(planes[..., noise + 1 : -1], axis=2), planes[..., noise]
        steps = np.where(blur < _SHARP * np.abs(slopes), planes[..., -1] / slopes, np.nan)
        return steps.clip(_EDGES[0], _EDGES[-1])
