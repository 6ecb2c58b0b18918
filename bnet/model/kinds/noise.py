"""The table of a quantity that has a named distribution, or is a line in one that has."""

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
from bnet.model.kinds.law import Fault, Law, log_mean
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_NARROW = 2.5  # sds: if the mean moves this far across a box, two points leave gaps between them
# Gauss's points and weights for each half of a normal. Being right about the mean distance from the
# middle, they are right about how often noise carries a value over an edge.
_HALVES = ((-1.77119, 0.138396), (-0.424538, 0.361604), (0.424538, 0.361604), (1.77119, 0.138396))
_KEPT = 1e-6  # the weight that the points keep there, so that what is possible stays so
_UNDERFLOW = 1e-290


@dataclass(frozen=True)
class Noise(Law):
    @abstractmethod
    def masses(self, inputs: Values, edges: Array) -> Array:
        """The probability between each two edges, along a last axis that the inputs have too."""

    @abstractmethod
    def moments(self, inputs: Values) -> tuple[Array, Array]:
        """The mean and sd, or NaN if they are not known."""

    def table_over(self, box: Box, cells: Cells) -> Table:
        edges = np.concatenate([[-np.inf], cells.low[1:], [np.inf]])
        points = [{i: values[..., None] for i, values in point.items()} for point in box.points()]
        masses = np.zeros((*box.shape, len(cells)))
        for point in points:
            masses += np.fmax(self.masses(point, edges), 0.0) / len(points)
        if len(box.smooth) <= 2:
            self._fill_gaps(masses.reshape(-1, len(cells)), box, cells)

        def logs() -> Array:
            far = np.minimum(
                log_mean([self._far(point, cells) for point in points]), np.log(_UNDERFLOW)
            )
            return np.where(masses > _UNDERFLOW, np.log(masses), far)

        return computed_table(masses, logs)

    def _far(self, point: Values, cells: Cells) -> Array:
        """The logarithm of a cell's mass far in a tail, where that of the density is a line."""
        step = np.ones(len(cells)) if cells.whole else cells.widths * 1e-6
        low, high = cells.low + step / 2, cells.high - step / 2
        first, second, last, before = (
            self.log_likelihood(point, x) for x in (low, low + step, high, high - step)
        )
        slope = np.fmin(np.where(first > last, second - first, before - last), -1e-15)
        count = np.expm1(slope * cells.widths / step) / np.expm1(slope)
        return np.asarray(np.maximum(first, last) + np.log(step * count))

    def within(self, low: float, high: float) -> Law:
        return Within(self.terms, self, (low, high))

    def _corner_moments(self, box: Box) -> Array:
        moments = [list(map(box.flat, self.moments(corner))) for corner in box.corners()]
        return np.moveaxis(np.array(moments), 1, 0)

    def _fill_gaps(self, rows: Array, box: Box, cells: Cells) -> None:
        """Where the noise is narrow beside its box, take all of the box and four points of it.

        The box's own points still give the tails.
        """
        means, sds = self._corner_moments(box)
        reach, noise = np.ptp(means, axis=0), sds.max(axis=0)
        narrow = np.flatnonzero((reach > _NARROW * noise) | (reach + noise == 0))
        if not len(narrow):
            return
        means, sds, margin = means[:, narrow], sds[:, narrow], np.maximum(reach, 4 * noise)[narrow]
        low, high = (means.min(axis=0) - margin)[:, None], (means.max(axis=0) + margin)[:, None]
        near = (np.append(cells.high[:-1], np.inf) >= low) & (
            np.append(-np.inf, cells.low[1:]) <= high
        )
        kept = rows[narrow] * np.where(near, _KEPT, 1.0) * (noise[narrow, None] > 0)
        spread = sum(weight * cells.spread(list(means + z * sds)) for z, weight in _HALVES)
        rows[narrow] = kept + (1 - kept.sum(axis=1, keepdims=True)).clip(0) * spread

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        line = line_in(term, index)
        return line and Line((*line, *self.terms), self)


@dataclass(frozen=True)
class Line(Noise):
    """shift + scale × noise, where nothing else needs that noise. Its terms follow these two.

    So a long sum of parts needs cells only for its running total.
    """

    noise: Noise | None = None

    key = "value"

    @cached_property
    def _noise(self) -> Noise:
        assert self.noise
        return self.noise.with_terms(self.terms[2:])

    def _at(self, inputs: Values) -> tuple[Array, Array]:
        return evaluate(self.terms[0], inputs), evaluate(self.terms[1], inputs)

    def corners(self) -> list[Term]:
        shift, scale = self.terms[:2]
        return [call("+", shift, call("*", scale, corner)) for corner in self._noise.corners()]

    def masses(self, inputs: Values, edges: Array) -> Array:
        shift, scale = self._at(inputs)
        edges, falling = (edges - shift) / scale, scale < 0
        found = self._noise.masses(inputs, np.where(falling, edges[..., ::-1], edges))
        return np.where(falling, found[..., ::-1], found)

    def moments(self, inputs: Values) -> tuple[Array, Array]:
        (shift, scale), (mean, sd) = self._at(inputs), self._noise.moments(inputs)
        return np.where(scale == 0, shift, shift + scale * mean), np.where(
            scale == 0, 0, np.abs(scale) * sd
        )

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        shift, scale = self.terms[:2]
        noise = call("*", minus(variable(-1), shift), call("inv", scale))
        least, most = bounds(scale, inputs)
        needed = bounds(noise, {**inputs, -1: (low, high)})
        flat = (least == 0) & (most == 0)
        on_shift = overlaps(bounds(shift, inputs), low, high)
        return np.where(
            flat, on_shift, self._noise.allows(inputs, *needed) | (on_shift & (least * most <= 0))
        )

    def atoms(self, box: Box) -> tuple[Array, bool]:
        means, sds = self._corner_moments(box)
        flat = (sds == 0).all(axis=0) & is_flat(means.min(axis=0), means.max(axis=0))
        return np.unique(snapped(means.min(axis=0)[flat])), False

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        shift, scale = self._at(inputs)
        logs = self._noise.log_likelihood(inputs, (observed - shift) / scale)
        return np.asarray(logs - np.log(np.abs(scale)))

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        shift, scale = self._at(parents)
        return np.asarray(shift + scale * self._noise.draw(parents, sizes, uniforms))


@dataclass(frozen=True)
class Within(Law):
    """That a noise is between two ends: the likelihood of many findings that say just that."""

    noise: Noise
    ends: tuple[float, float]

    key = "distribution"

    @cached_property
    def _noise(self) -> Noise:
        return self.noise.with_terms(self.terms)

    def split(self, splitter: Splitter) -> Self:
        return self.with_terms(self._noise.split(splitter).terms)

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        return (
            t for end in self.ends if math.isfinite(end) for t in self._noise.kinks(number(end))
        )

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        return self._noise.allows(inputs, *map(np.asarray, self.ends))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        return self._noise.faults(inputs)

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        spaced = {index: np.asarray(values)[..., None] for index, values in inputs.items()}
        return np.asarray(np.log(self._noise.masses(spaced, np.array(self.ends))[..., 0].clip(0)))
