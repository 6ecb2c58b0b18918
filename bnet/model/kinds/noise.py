"""The table of a quantity that has a named distribution, or is a line in one that has."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnet.model.arithmetic import Values, evaluate, snapped
from bnet.model.cells import Box, Cells, is_flat
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import Law, log_mean
from bnet.model.tables import Array, Table, computed_table
from bnet.model.terms import ONE, ZERO, Term, call

_NARROW = 2.5  # sds: if the mean moves this far across a box, two points leave gaps between them
_HERMITE = ((-math.sqrt(3), 1 / 6), (0.0, 2 / 3), (math.sqrt(3), 1 / 6))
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
            heights = [self.log_likelihood(point, x) for point in points for x in cells.points]
            far = np.minimum(log_mean(heights) + np.log(cells.widths), np.log(_UNDERFLOW))
            return np.where(masses > _UNDERFLOW, np.log(masses), far)

        return computed_table(masses, logs)

    def _corner_moments(self, box: Box) -> Array:
        moments = [list(map(box.flat, self.moments(corner))) for corner in box.corners()]
        return np.moveaxis(np.array(moments), 1, 0)

    def _fill_gaps(self, rows: Array, box: Box, cells: Cells) -> None:
        """Where the noise is narrow beside its box, take all of the box and three points of it.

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
        spread = sum(weight * cells.spread(list(means + z * sds)) for z, weight in _HERMITE)
        rows[narrow] = kept + (1 - kept.sum(axis=1, keepdims=True)).clip(0) * spread

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        line = _line(term, index)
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


def _line(term: Term, index: int) -> tuple[Term, Term] | None:
    """The shift and scale of a term in one of its inputs, if it is a line in it."""
    if index not in term.inputs:
        return term, ZERO
    if term.op == "input":
        return ZERO, ONE
    holding = [index in arg.inputs for arg in term.args]
    if not (
        (term.op in ("+", "neg") and term.value is None)
        or (term.op == "*" and sum(holding) == 1)
        or (term.op == "if" and not holding[0])
    ):
        return None
    lines = [line for arg in term.args if (line := _line(arg, index))]
    if len(lines) < len(term.args):
        return None
    shifts, scales = map(list, zip(*lines, strict=True))
    if term.op == "*":
        scales = [
            scale if held else arg
            for scale, arg, held in zip(scales, term.args, holding, strict=True)
        ]
        if shifts[holding.index(True)] == ZERO:
            return ZERO, term.with_args(scales)
    if term.op == "if":
        scales[0] = term.args[0]
    return term.with_args(shifts), term.with_args(scales)
