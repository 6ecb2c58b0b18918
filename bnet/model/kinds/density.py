"""A quantity whose density is an expression in its own name, such as `exp(-abs(X - Mean))`.

The expression need not integrate to 1. It is normalised over the node's range by quadrature, again
for each case of the parents, which makes this the slowest of the laws.
"""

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
from bnet.model.kinds.law import MAX_LOG, OWN, Fault, Law, log_mean
from bnet.model.tables import Table, table_of_logs
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

_LADDER = 8.0 ** np.arange(-4, 34)  # distances of the edges on the way to an infinite end
_DIVERGES = 20  # an integral is infinite if its farthest panels hold over e^-20 of it
_BLOCK = 200_000  # the panels that are started at once, which bounds the memory
_DRAW_PANELS = 64  # that a range is cut into for drawing, so that each is close to exponential
_CONTOUR_GAP, _CONTOUR_DEPTH = 3, 15  # a peak is outlined at each fall by e^3, down to e^-15
_NEAR_END = 1e-9  # an edge this close to an end of the range, for its size, counts as that end
_TOO_LIGHT = 1e-14  # a panel with a smaller share would not show in a cumulative sum
_FLAT = 1e-9  # a panel whose log-density rises by less than this is drawn from as uniform


@dataclass(frozen=True)
class Density(Law):
    """The one term is the unnormalised density, in which input `OWN` is the node's value."""

    limits: tuple[float, float] = (0.0, 1.0)  # for whole numbers, halfway between two
    whole: bool = False  # then it is summed over the whole numbers, and not integrated

    key = "density"
    work = 3000

    @cached_property
    def _log_term(self) -> Term:
        return logarithm(self.terms[0])

    def split(self, splitter: Splitter) -> Self:
        def lifted(term: Term) -> Term:
            """Make a helper of each part that has several quantities, and not the node itself."""
            if OWN not in term.inputs:
                term = splitter.narrow(term, guarded=True)
                is_wide = splitter.count_cells(term) > 1
                return splitter.make_helper(term, guarded=True) if is_wide else term
            others = [arg for arg in term.args if OWN not in arg.inputs]
            if term.is_plain_sum and len(others) > 1:
                own = [arg for arg in term.args if OWN in arg.inputs]
                if not any(part.op == "exp" for arg in others for part in arg.walk()):
                    return call("+", *map(lifted, own), lifted(call("+", *others)))
            return term.with_args(list(map(lifted, term.args))) if term.args else term

        return self.with_terms([lifted(self.terms[0])])

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        return self.whole

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        low, high = self.limits
        return (low + 0.5, high - 0.5) if self.whole else (low, high)

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        _, highest = bounds(self._log_term, {**inputs, OWN: (low, high)})
        return np.asarray(super().allows(inputs, low, high) & (highest != -np.inf))

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        for term in super().kinks(observed):
            yield term if observed is None else term.substitute({OWN: observed})

    def peaks(self, observed: Term, index: int, edges: Array, others: Values) -> Array:
        """Return the contours of the likelihood, which may be a narrow peak on a broad base."""
        rows = max(map(len, others.values()), default=1)
        log_likelihood = self._log_term.substitute({OWN: observed})
        try:
            found = integrate(log_likelihood, index, others, rows, edges)
        except Unresolved:  # a likelihood need not have a finite integral
            return np.zeros(0)
        order = np.lexsort((found.low, found.row))
        row, low = found.row[order], found.low[order]
        heights = (found.logs - np.log(found.high - found.low))[order]
        top = np.full(rows, -np.inf)
        np.maximum.at(top, row, heights)
        level = np.floor((top[row] - heights).clip(0, _CONTOUR_DEPTH) / _CONTOUR_GAP)
        return np.asarray(low[1:][(np.diff(level) != 0) & (np.diff(row) == 0)])

    def span(self, parts: int) -> Array:
        """Return finite edges that cover the range: `parts` equal parts, if the range is finite."""
        low, high = self.limits
        if math.isfinite(high - low):
            return np.linspace(low, high, parts + 1)
        centre = min(max(0.0, low), high)
        edges = np.concatenate([centre - _LADDER, [centre], centre + _LADDER])
        return np.unique(edges.clip(low, high))

    def _panels(self, inputs: Values, edges: Array) -> Iterator[tuple[slice, Panels]]:
        """Integrate between the edges, and yield each block of rows with its panels.

        `inputs` has a flat array for each input. Whole numbers get a panel of no width each.
        """
        rows = max(map(len, inputs.values()), default=1)
        numbers = np.arange(self.limits[0] + 0.5, self.limits[1]) if self.whole else edges
        step = max(_BLOCK // len(numbers), 1)
        for start in range(0, rows, step):
            count = min(step, rows - start)
            part = {index: values[start : start + count] for index, values in inputs.items()}
            if self.whole:
                row, x = np.arange(count).repeat(len(numbers)), np.tile(numbers, count)
                logs = evaluate(self._log_term, {i: v[row] for i, v in part.items()} | {OWN: x})
                logs = np.broadcast_to(logs, x.shape)
                cell = np.searchsorted(edges, x) - 1
                found = Panels(row, cell, x, x, np.where(np.isnan(logs), -np.inf, logs))
            else:
                found = integrate(self._log_term, OWN, part, count, edges)
                # On an endless range, the integral diverges if much of it is at the far end.
                far = np.abs(found.high + found.low) > _LADDER[-2]
                if any(map(math.isinf, self.limits)) and far.any():
                    totals = log_sums(found.row, found.logs, count)[found.row]
                    if (found.logs[far] > totals[far] - _DIVERGES).any():
                        raise Unresolved
            yield slice(start, start + count), found

    def _log_masses(self, inputs: Values, inner: Array) -> Array:
        """Return the logarithm of each cell's unnormalised mass, along a last axis.

        The cells are those into which the `inner` edges divide the range.
        """
        shape = np.broadcast_shapes(*[np.shape(inputs[index]) for index in self.inputs])
        flat = {index: np.broadcast_to(inputs[index], shape).ravel() for index in self.inputs}
        # An edge very near an end is dropped, since floats could not follow a pole between the two.
        apart = ~np.isclose(inner[:, None], self.limits, rtol=_NEAR_END, atol=0).any(axis=1)
        apart |= self.whole
        edges, size = np.union1d(inner[apart], self.span(4)), len(inner) + 1
        # Go one more step of `_LADDER` each way.
        outer = edges[[0, -1]] + np.abs(edges[[0, -1]]) * [-8, 8]
        edges = np.union1d(edges, outer.clip(*self.limits))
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
        logs = evaluate(self._log_term, {**inputs, OWN: np.clip(observed, *self.bounds({}))})
        return np.where(total > -np.inf, np.minimum(logs - total, MAX_LOG), np.nan)

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        """Draw by inverting the cumulative distribution: choose a panel, and then a point in it."""
        points = uniforms.shares()
        columns = [np.broadcast_to(parents[index], points.shape) for index in self.inputs]
        # Each distinct case is integrated once. The row of zeros serves a law with no inputs.
        cases, which = np.unique([np.zeros_like(points), *columns], axis=1, return_inverse=True)
        which, result = which.ravel(), np.full(points.shape, np.nan)
        inputs = dict(zip(self.inputs, cases[1:], strict=True))
        for rows, found in self._panels(inputs, self.span(_DRAW_PANELS)):
            shares = np.exp(found.logs - log_sums(found.row, found.logs, rows.stop)[found.row])
            # Lay all the rows' panels end to end, without those too light to show in the sum.
            order = np.lexsort((found.low, found.row))
            order = order[shares[order] > _TOO_LIGHT]
            row_of, cumulative = found.row[order], shares[order].cumsum()
            drawn = np.flatnonzero(np.isin(which - rows.start, row_of))
            own_row = which[drawn] - rows.start
            first, stop = (np.searchsorted(row_of, own_row, side) for side in ("left", "right"))
            aims = cumulative[first] - shares[order][first] + points[drawn]
            place = np.searchsorted(cumulative, aims).clip(first, stop - 1)
            panel = order[place]
            within = (1 - (cumulative[place] - aims) / shares[panel]).clip(0, 1)
            given = {index: values[which[drawn]] for index, values in inputs.items()}
            result[drawn] = self._point_in(found, panel, within, given)
        return result

    def _point_in(self, found: Panels, panel: Array, shares: Array, inputs: Values) -> Array:
        """Return the point with this share of its panel below it, for a log-linear density."""
        low, width = found.low[panel], (found.high - found.low)[panel]
        first = evaluate(self._log_term, {**inputs, OWN: low + width * 0.25})
        second = evaluate(self._log_term, {**inputs, OWN: low + width * 0.75})
        slope = np.nan_to_num(2 * (second - first)).clip(-30, 30)  # per panel, and kept finite
        bent = np.log1p(shares * np.expm1(slope)) / slope
        return np.asarray(low + width * np.where(np.abs(slope) > _FLAT, bent, shares))

    def faults(self, inputs: Values) -> Iterator[Fault]:
        """Check the density at the node's values, if `inputs` has any, or else its integral."""
        if OWN in inputs:
            heights = evaluate(self.terms[0], inputs)
            yield Fault(heights < 0, "the density is negative")
            undefined = np.isnan(heights) & np.isnan(evaluate(self._log_term, inputs))
            yield Fault(undefined, "the density has no real value")
        else:
            empty = self._log_masses(inputs, np.zeros(0))[..., 0] == -np.inf
            yield Fault(empty, "the density is 0 all over the range")
