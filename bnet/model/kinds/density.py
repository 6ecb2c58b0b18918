"""A quantity whose density is an expression in its own name, normalised over its range."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate, logarithm
from bnet.expressions.integration import Panels, Unresolved, integrate, log_sums
from bnet.expressions.intervals import Bounds, bounds
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import Term, call
from bnet.model.domains.cells import Box, Cells
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.law import Fault, Law, log_mean
from bnet.model.tables import Table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

OWN = -1  # the input that is the node itself

_LADDER = 8.0 ** np.arange(-4, 34)  # edges on the way to an infinite end
_BLOCK = 200_000  # panels started at once
_DRAWN = 64  # panels that a range is cut into, to draw from it


@dataclass(frozen=True)
class Density(Law):
    limits: tuple[float, float] = (0.0, 1.0)
    whole: bool = False  # then it is summed over the whole numbers, and not integrated

    key = "density"
    work = 3000

    @cached_property
    def _log(self) -> Term:
        return logarithm(self.terms[0])

    def split(self, splitter: Splitter) -> Self:
        def lifted(term: Term) -> Term:
            """Each part that lacks the node itself, and has several quantities, is a step."""
            if OWN not in term.inputs:
                term = splitter.narrow(term, guarded=True)
                several = sum(map(splitter.has_cells, term.inputs)) > 1
                return splitter.step(term, guarded=True) if several else term
            others = [arg for arg in term.args if OWN not in arg.inputs]
            if term.op == "+" and term.value is None and len(others) > 1:
                own = [arg for arg in term.args if OWN in arg.inputs]
                if not any(part.op == "exp" for arg in others for part in arg.walk()):
                    return call("+", *map(lifted, own), lifted(call("+", *others)))
            return term.with_args(list(map(lifted, term.args))) if term.args else term

        return self.with_terms([lifted(self.terms[0])])

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        return self.whole

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        low, high = self.limits
        return low + self.whole / 2, high - self.whole / 2

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        _, highest = bounds(self._log, {**inputs, OWN: (low, high)})
        return np.asarray(super().allows(inputs, low, high) & (highest != -np.inf))

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        for term in super().kinks(observed):
            yield term if observed is None else term.substitute({OWN: observed})

    def peaks(self, observed: Term, index: int, edges: Array, others: Values) -> Array:
        """The contours of the likelihood, which may be a narrow peak on a broad base."""
        rows = max(map(len, others.values()), default=1)
        try:
            found = integrate(self._log.substitute({OWN: observed}), index, others, rows, edges)
        except Unresolved:  # a likelihood need not have a finite integral
            return np.zeros(0)
        order = np.lexsort((found.low, found.row))
        row, low = found.row[order], found.low[order]
        heights = (found.logs - np.log(found.high - found.low))[order]
        top = np.full(rows, -np.inf)
        np.maximum.at(top, row, heights)
        level = np.floor((top[row] - heights).clip(0, 15) / 3)
        return np.asarray(low[1:][(np.diff(level) != 0) & (np.diff(row) == 0)])

    def span(self, parts: int) -> Array:
        """Finite edges that cover the range."""
        low, high = self.limits
        if math.isfinite(high - low):
            return np.linspace(low, high, parts + 1)
        centre = min(max(0.0, low), high)
        return np.unique(
            np.concatenate([centre - _LADDER, [centre], centre + _LADDER]).clip(low, high)
        )

    def _panels(self, inputs: Values, edges: Array) -> Iterator[tuple[slice, Panels]]:
        """In blocks of rows. `inputs` are flat."""
        rows = max(map(len, inputs.values()), default=1)
        numbers = np.arange(self.limits[0] + 0.5, self.limits[1]) if self.whole else edges
        step = max(_BLOCK // len(numbers), 1)
        for start in range(0, rows, step):
            count = min(step, rows - start)
            part = {index: values[start : start + count] for index, values in inputs.items()}
            if self.whole:
                row, x = np.arange(count).repeat(len(numbers)), np.tile(numbers, count)
                logs = evaluate(self._log, {i: v[row] for i, v in part.items()} | {OWN: x}) + 0 * x
                cell = np.searchsorted(edges, x) - 1
                found = Panels(row, cell, x, x, np.where(np.isnan(logs), -np.inf, logs))
            else:
                found = integrate(self._log, OWN, part, count, edges)
                far = np.abs(found.high + found.low) > _LADDER[-2]
                if math.isinf(edges[-1] - edges[0] + self.limits[1] - self.limits[0]) and far.any():
                    totals = log_sums(found.row, found.logs, count)[found.row]
                    if (found.logs[far] > totals[far] - 20).any():
                        raise Unresolved
            yield slice(start, start + count), found

    def _log_masses(self, inputs: Values, inner: Array) -> Array:
        """Not normalised, along a last axis, for the cells that these inner edges make."""
        shape = np.broadcast_shapes(*[np.shape(inputs[index]) for index in self.inputs])
        flat = {index: np.broadcast_to(inputs[index], shape).ravel() for index in self.inputs}
        # So near an end, floats could not follow a pole.
        apart = ~np.isclose(inner[:, None], self.limits, 1e-9, 0).any(axis=1) | self.whole
        edges, size = np.union1d(inner[apart], self.span(4)), len(inner) + 1
        edges = np.union1d(
            edges, (edges[[0, -1]] + np.abs(edges[[0, -1]]) * [-8, 8]).clip(*self.limits)
        )
        cell_of = np.searchsorted(inner, edges[:-1], side="right")
        logs = np.empty((math.prod(shape), size))
        for rows, found in self._panels(flat, edges):
            places = found.row * size + cell_of[found.cell]
            logs[rows] = log_sums(places, found.logs, logs[rows].size).reshape(-1, size)
        return logs.reshape(*shape, size)

    def table_over(self, box: Box, cells: Cells) -> Table:
        rows = [self._log_masses(point, cells.low[1:]) for point in box.points()]
        logs = log_mean([r - np.logaddexp.reduce(r, axis=-1, keepdims=True) for r in rows])
        return table_of_logs(np.broadcast_to(logs, (*box.shape, len(cells))))

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        total = self._log_masses(inputs, np.zeros(0))[..., 0]
        logs = evaluate(self._log, {**inputs, OWN: np.clip(observed, *self.bounds({}))})
        return np.where(total > -np.inf, np.minimum(logs - total, 700.0), np.nan)

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        points = uniforms.shares()
        columns = [np.broadcast_to(parents[index], points.shape) for index in self.inputs]
        cases, which = np.unique([points * 0, *columns], axis=1, return_inverse=True)
        which, result = which.ravel(), np.full(points.shape, np.nan)
        inputs = dict(zip(self.inputs, cases[1:], strict=True))
        for rows, found in self._panels(inputs, self.span(_DRAWN)):
            shares = np.exp(found.logs - log_sums(found.row, found.logs, rows.stop)[found.row])
            order = np.lexsort((found.low, found.row))
            order = order[shares[order] > 1e-14]
            members = np.flatnonzero(np.isin(which - rows.start, found.row[order]))
            own, ends = which[members] - rows.start, shares[order].cumsum()
            first, last = (
                np.searchsorted(found.row[order], own, side) for side in ("left", "right")
            )
            aims = ends[first] - shares[order][first] + points[members]
            place = np.searchsorted(ends, aims).clip(first, last - 1)
            panel = order[place]
            within = (1 - (ends[place] - aims) / shares[panel]).clip(0, 1)
            result[members] = self._within(
                found, panel, within, {i: v[which[members]] for i, v in inputs.items()}
            )
        return result

    def _within(self, found: Panels, panel: Array, shares: Array, inputs: Values) -> Array:
        """The point with this share of its panel below it, if the logarithm is a line there."""
        low, width = found.low[panel], (found.high - found.low)[panel]
        first, second = (
            evaluate(self._log, {**inputs, OWN: low + width * at}) for at in (0.25, 0.75)
        )
        slope = np.nan_to_num(2 * (second - first)).clip(-30, 30)
        bent = np.log1p(shares * np.expm1(slope)) / slope
        return np.asarray(low + width * np.where(np.abs(slope) > 1e-9, bent, shares))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        """`inputs` has values for the node too, or else the whole range is tried."""
        if OWN in inputs:
            heights = evaluate(self.terms[0], inputs)
            yield Fault(heights < 0, "the density is negative")
            undefined = np.isnan(heights) & np.isnan(evaluate(self._log, inputs))
            yield Fault(undefined, "the density has no real value")
        else:
            empty = self._log_masses(inputs, np.zeros(0))[..., 0] == -np.inf
            yield Fault(empty, "the density is 0 all over the range")
