"""Laws with a known cumulative distribution: a named one, or a linear function of a named one.

The mass in a cell is then a difference of that function, averaged over two points of each input's
cell. That fails where the distribution is narrow beside those cells, as in `normal(X, 0.001)`,
since each point then lands in one cell and misses those in between. Such rows are filled in from
the mean and sd instead.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate, snapped
from bnet.expressions.intervals import Bounds, bounds, overlaps
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import Term, call, line_in, minus, number, variable
from bnet.model.domains.cells import Box, Cells, is_flat
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import OWN, Fault, Law, log_mean
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_NARROW = 2.5  # sds: if the mean moves this far across a box, two points leave gaps between them
# Gauss's points and weights for each half of a standard normal. They have the right mean distance
# from the middle, and so are right about how often noise carries a value over an edge.
_HALVES = ((-1.77119, 0.138396), (-0.424538, 0.361604), (0.424538, 0.361604), (1.77119, 0.138396))
_KEPT = 1e-6  # the weight that a box's own points keep near it, so that what is possible stays so
_UNDERFLOW = 1e-290  # a smaller mass is worked out in logarithms instead
_SHORT_STEP = 1e-6  # of a cell's width: too short for a log-density to bend within it
_GENTLEST_SLOPE = -1e-15  # just below 0, so that a flat density does not give 0 / 0


@dataclass(frozen=True)
class ParametricLaw(Law):
    """A law that can give the probability of any interval, and makes its table from those."""

    @abstractmethod
    def masses(self, inputs: Values, edges: Array) -> Array:
        """Return the probability between each two neighbouring edges, along a last axis.

        The inputs have that axis too, with a length of 1.
        """

    @abstractmethod
    def moments(self, inputs: Values) -> tuple[Array, Array]:
        """Return the mean and sd in each case, or NaN where they are not known."""

    def table_over(self, box: Box, cells: Cells) -> Table:
        edges = np.concatenate([[-np.inf], cells.low[1:], [np.inf]])
        points = [{i: values[..., None] for i, values in point.items()} for point in box.points()]
        masses = np.zeros((*box.shape, len(cells)))
        for point in points:
            masses += np.fmax(self.masses(point, edges), 0.0) / len(points)
        if len(box.smooth) <= 2:  # the most axes that `Cells.spread` can take
            self._fill_gaps(masses.reshape(-1, len(cells)), box, cells)

        def logs() -> Array:
            far = log_mean([self._log_far_masses(point, cells) for point in points])
            far = np.minimum(far, np.log(_UNDERFLOW))
            return np.where(masses > _UNDERFLOW, np.log(masses), far)

        return computed_table(masses, logs)

    def _log_far_masses(self, point: Values, cells: Cells) -> Array:
        """Return the logarithm of each cell's mass, as in a far tail: for a log-linear density."""
        # The slope is taken over one whole number, or a step too short for the curve to bend.
        step = np.ones(len(cells)) if cells.whole else cells.widths * _SHORT_STEP
        low, high = cells.low + step / 2, cells.high - step / 2
        first, last = self.log_likelihood(point, low), self.log_likelihood(point, high)
        peak = np.maximum(first, last)
        # The mass is a geometric series, which falls away from the higher end of the cell.
        inwards = self.log_likelihood(point, np.where(first > last, low + step, high - step))
        slope = np.fmin(inwards - peak, _GENTLEST_SLOPE)
        count = np.expm1(slope * cells.widths / step) / np.expm1(slope)
        return np.asarray(peak + np.log(step * count))

    def within(self, low: float, high: float) -> Law:
        return Censored(self.terms, self, (low, high))

    def _corner_moments(self, box: Box) -> Array:
        """Return the means and the sds, each with a row per corner and a column per box."""
        moments = [list(map(box.flat, self.moments(corner))) for corner in box.corners()]
        return np.moveaxis(np.array(moments), 1, 0)

    def _fill_gaps(self, rows: Array, box: Box, cells: Cells) -> None:
        """Rewrite the rows whose distribution is narrow beside the movement of its mean.

        Each becomes the even spread of the mean over the whole box, shifted by four points of the
        noise. The box's own points still give the tails.
        """
        means, sds = self._corner_moments(box)
        reach, widest_sd = np.ptp(means, axis=0), sds.max(axis=0)
        is_constant = (reach == 0) & (widest_sd == 0)
        narrow = np.flatnonzero((reach > _NARROW * widest_sd) | is_constant)
        if not len(narrow):
            return
        means, sds = means[:, narrow], sds[:, narrow]
        margin = np.maximum(reach, 4 * widest_sd)[narrow]  # beyond it, a cell is in the tails
        low, high = (means.min(axis=0) - margin)[:, None], (means.max(axis=0) + margin)[:, None]
        tops, bottoms = np.append(cells.high[:-1], np.inf), np.append(-np.inf, cells.low[1:])
        near = (tops >= low) & (bottoms <= high)
        kept = np.where(widest_sd[narrow, None] > 0, rows[narrow] * np.where(near, _KEPT, 1.0), 0.0)
        spread = sum(weight * cells.spread(list(means + z * sds)) for z, weight in _HALVES)
        rows[narrow] = kept + (1 - kept.sum(axis=1, keepdims=True)).clip(0) * spread

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        line = line_in(term, index)
        return Affine((*line, *self.terms), self) if line else None


@dataclass(frozen=True)
class Affine(ParametricLaw):
    """The law of `shift + scale * base`, where nothing else needs the quantity `base`.

    The terms are the shift, the scale, and then those of the base. Since the base needs no cells, a
    long sum of parts needs cells only for its running total.
    """

    base: ParametricLaw

    key = "value"

    @cached_property
    def _base(self) -> ParametricLaw:
        """The base with its current terms, in which inputs may have been substituted."""
        return self.base.with_terms(self.terms[2:])

    def _shift_and_scale(self, inputs: Values) -> tuple[Array, Array]:
        return evaluate(self.terms[0], inputs), evaluate(self.terms[1], inputs)

    def corners(self) -> list[Term]:
        shift, scale = self.terms[:2]
        return [call("+", shift, call("*", scale, corner)) for corner in self._base.corners()]

    def masses(self, inputs: Values, edges: Array) -> Array:
        shift, scale = self._shift_and_scale(inputs)
        edges, falling = (edges - shift) / scale, scale < 0
        found = self._base.masses(inputs, np.where(falling, edges[..., ::-1], edges))
        return np.where(falling, found[..., ::-1], found)

    def moments(self, inputs: Values) -> tuple[Array, Array]:
        (shift, scale), (mean, sd) = self._shift_and_scale(inputs), self._base.moments(inputs)
        mean = np.where(scale == 0, shift, shift + scale * mean)
        return mean, np.where(scale == 0, 0, np.abs(scale) * sd)

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        shift, scale = self.terms[:2]
        base = call("*", minus(variable(OWN), shift), call("inv", scale))
        least, most = bounds(scale, inputs)
        needed = bounds(base, {**inputs, OWN: (low, high)})
        flat = (least == 0) & (most == 0)
        on_shift = overlaps(bounds(shift, inputs), low, high)
        may_be_flat = least * most <= 0
        allowed = self._base.allows(inputs, *needed) | (on_shift & may_be_flat)
        return np.where(flat, on_shift, allowed)

    def atoms(self, box: Box) -> tuple[Array, bool]:
        means, sds = self._corner_moments(box)
        flat = (sds == 0).all(axis=0) & is_flat(means.min(axis=0), means.max(axis=0))
        return np.unique(snapped(means.min(axis=0)[flat])), False

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        shift, scale = self._shift_and_scale(inputs)
        logs = self._base.log_likelihood(inputs, (observed - shift) / scale)
        return np.asarray(logs - np.log(np.abs(scale)))

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        shift, scale = self._shift_and_scale(parents)
        return np.asarray(shift + scale * self._base.draw(parents, sizes, uniforms))


@dataclass(frozen=True)
class Censored(Law):
    """The likelihood that a quantity is between two ends: an interval-censored observation.

    It lets many findings of one interval be weighed together, with no cells for any of them.
    """

    base: ParametricLaw
    ends: tuple[float, float]

    key = "distribution"

    @cached_property
    def _base(self) -> ParametricLaw:
        return self.base.with_terms(self.terms)

    def split(self, splitter: Splitter) -> Self:
        return self.with_terms(self._base.split(splitter).terms)

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        for end in filter(math.isfinite, self.ends):
            yield from self._base.kinks(number(end))

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        return self._base.allows(inputs, *map(np.asarray, self.ends))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        return self._base.faults(inputs)

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        spaced = {index: np.asarray(values)[..., None] for index, values in inputs.items()}
        return np.asarray(np.log(self._base.masses(spaced, np.array(self.ends))[..., 0].clip(0)))
