"""A quantity with a named distribution, which may differ by a discrete parent."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Self

import numpy as np

from bnet.expressions.arrays import Values, evaluate
from bnet.expressions.intervals import Bounds, bounds, overlaps
from bnet.expressions.splitting import Splitter
from bnet.expressions.terms import ONE, Term, call, difference, line_in, minus
from bnet.model.kinds.base import Uniforms
from bnet.model.kinds.families import FAMILIES
from bnet.model.kinds.law import Fault, Law
from bnet.model.kinds.noise import Noise
from bnet.model.kinds.remote import RemoteTail
from bnet.support.arrays import Array
from bnet.support.caching import cached_property

EVERYWHERE = (-math.inf, math.inf)

_UNDERFLOW = 1e-280
_CORNERED = ("uniform", "triangular")  # whose arguments must rise


@dataclass(frozen=True)
class Distribution(Noise):
    """The terms are, for each family in turn, the condition under which it holds and its arguments.

    If `whole`, a continuous family is rounded to the nearest whole number.
    """

    families: tuple[str, ...] = ()
    whole: bool = False
    limits: tuple[float, float] = EVERYWHERE  # that it is truncated to

    key = "distribution"

    @classmethod
    def uniform(cls, low: Term, high: Term, whole: bool) -> Distribution:
        return cls((ONE, low, high), ("uniform",), whole)

    @cached_property
    def _cases(self) -> list[tuple[str, Term, tuple[Term, ...]]]:
        cases, start = [], 0
        for name in self.families:
            end = start + 1 + len(FAMILIES[name].parameters)
            cases.append((name, self.terms[start], self.terms[start + 1 : end]))
            start = end
        return cases

    def _given(self, inputs: Values) -> Iterator[tuple[Array, _Given]]:
        for name, condition, args in self._cases:
            values = [evaluate(arg, inputs) for arg in args]
            corners = FAMILIES[name].corners(*args)
            ends = evaluate(corners[0], inputs), evaluate(corners[-1], inputs)
            yield evaluate(condition, inputs) == 1, _Given(self, name, values, ends)

    def split(self, splitter: Splitter) -> Self:
        """An argument in two quantities is a step, whose cells can follow a narrow ridge."""
        guarded, terms = len(self.families) > 1, list[Term]()

        def single(term: Term) -> Term:
            term = splitter.narrow(term, guarded)
            wide = sum(map(splitter.has_cells, term.inputs)) > 1 or len(term.inputs) > 3
            return splitter.step(term, guarded) if wide else term

        for name, condition, args in self._cases:
            terms += [single(condition), single(args[0])]
            for before, arg in pairwise(args):
                cells = set(filter(splitter.has_cells, arg.inputs))
                # As steps of their own, the corners X and X + W would cross in some cells.
                if name in _CORNERED and len(cells) > 1 and cells & before.inputs:
                    terms.append(call("+", terms[-1], single(difference(arg, before))))
                else:
                    terms.append(single(arg))
        return self.with_terms(terms)

    def corners(self) -> list[Term]:
        return [term for name, _, args in self._cases for term in FAMILIES[name].corners(*args)]

    def kinks(self, observed: Term | None) -> Iterator[Term]:
        yield from super().kinks(observed)
        if observed is not None:
            yield from (minus(corner, observed) for corner in self.corners() if corner.inputs)
            # A centre that turns can meet the observation more than once, with a peak at each.
            for name, _, args in self._cases:
                centre = FAMILIES[name].centre
                if centre and not all(
                    line_in(arg, i) for arg in args for i in arg.inputs - _states(arg)
                ):
                    yield minus(centre(*args), observed)

    def is_whole(self, inputs: Callable[[int], bool]) -> bool:
        return self.whole

    def bounds(self, inputs: Mapping[int, Bounds]) -> Bounds:
        lows, highs = zip(*[bounds(corner, inputs) for corner in self.corners()], strict=True)
        low, high = max(min(lows), self.limits[0]), min(max(highs), self.limits[1])
        return (np.floor(low + 0.5), np.ceil(high - 0.5)) if self.whole else (low, high)

    def allows(self, inputs: Mapping[int, Bounds], low: Array, high: Array) -> Array:
        result = np.asarray(False)
        for name, condition, args in self._cases:
            family = FAMILIES[name]
            corners = family.corners(*args)
            least = np.maximum(bounds(corners[0], inputs)[0], self.limits[0])
            most = np.minimum(bounds(corners[-1], inputs)[1], self.limits[1])
            if family.whole and family.centre:  # a count whose mean is at an end is always there
                lowest, highest = bounds(family.centre(*args), inputs)
                least, most = np.where(lowest >= most, most, least), np.where(highest > 0, most, 0)
            ends = least - self.whole / 2, most + self.whole / 2
            result = result | ((bounds(condition, inputs)[1] > 0) & overlaps(ends, low, high))
        return result

    def masses(self, inputs: Values, edges: Array) -> Array:
        result = np.zeros(1)
        for holds, given in self._given(inputs):
            found = given.masses(edges.clip(*self.limits))
            result = np.where(holds & given.sound, found, result)
        return result

    def moments(self, inputs: Values) -> tuple[Array, Array]:
        mean = sd = np.asarray(np.nan)
        for holds, given in self._given(inputs):
            known = holds & given.sound & (given.inside > 1 - 1e-9)
            own_mean, own_sd = given.family.moments(*given.args)
            mean, sd = np.where(known, own_mean, mean), np.where(known, own_sd, sd)
        return mean, sd

    def absorbed_in(self, term: Term, index: int) -> Law | None:
        return None if self.whole else super().absorbed_in(term, index)

    def log_likelihood(self, inputs: Values, observed: Array) -> Array:
        result = np.asarray(np.nan)
        for holds, given in self._given(inputs):
            result = np.where(holds & given.sound, given.log_density(observed), result)
        return result

    def draw(self, parents: Values, sizes: Sequence[int], uniforms: Uniforms) -> Array:
        points = uniforms.shares()
        result = np.full(points.shape, np.nan)
        for holds, given in self._given(parents):
            result = np.where(holds & given.sound, given.quantile(points), result)
        return result

    def faults(self, inputs: Values) -> Iterator[Fault]:
        for holds, given in self._given(inputs):
            name, values = given.name, dict(zip(given.family.parameters, given.args, strict=True))
            for parameter, value in values.items():
                cause = f"the {parameter} of {name} has no finite, real value"
                yield Fault(holds & ~np.isfinite(value), cause)
            for parameter, rule, demand in given.family.rules:
                cause = f"the {parameter} of {name} must be {demand}, and is {{}}"
                yield Fault(holds & ~rule(*given.args), cause, values[parameter])
            if name == "binomial":
                cause = "the n of binomial must be a whole number, and is {}"
                yield Fault(
                    holds & (np.abs(values["n"] - np.rint(values["n"])) > 1e-9), cause, values["n"]
                )
            empty = ~(given.log_inside > -np.inf)
            yield Fault(holds & empty, f"{name} has no probability within the range")


def _states(term: Term) -> frozenset[int]:
    """The inputs that are discrete."""
    return frozenset().union(*[part.inputs for part in term.walk() if part.op == "lookup"])


class _Given:
    """One family, with values for its arguments."""

    def __init__(
        self, law: Distribution, name: str, args: list[Array], ends: tuple[Array, Array]
    ) -> None:
        self.law, self.name, self.family = law, name, FAMILIES[name]
        if law.whole and name == "uniform":  # each whole number alike, both ends included
            args = [np.ceil(args[0]) - 0.5, np.floor(args[1]) + 0.5]
            ends = args[0], args[1]
        self.args, self.ends = args, ends

    @cached_property
    def sound(self) -> Array:
        checks = [*map(np.isfinite, self.args), *(r.holds(*self.args) for r in self.family.rules)]
        return np.asarray(reduce(np.logical_and, checks))

    @cached_property
    def inside(self) -> Array:
        """The probability that truncation leaves."""
        limits = self.law.limits
        return np.ones(()) if limits == EVERYWHERE else self._between(*map(np.asarray, limits))

    @cached_property
    def _remote(self) -> RemoteTail | None:
        """For the cases in which `inside` is too small for a float, if there are any."""
        if not (self.inside < _UNDERFLOW).any():
            return None
        low, high = self.law.limits
        above = self._tails(np.asarray(low))[0] > 0.5
        start, mean = np.where(above, low, high), self.family.moments(*self.args)[0]
        room = reduce(np.minimum, [np.abs(start - point) for point in (mean, *self.ends)])
        step = np.asarray(1.0 if self.family.whole else 1e-6 * room)
        return RemoteTail.of(self._log_density, start, np.where(above, 1, -1), high - low, step)

    def _or_remote(self, usual: Array, remote: Callable[[RemoteTail], Array]) -> Array:
        if self._remote is None:
            return np.asarray(usual)
        return np.where(self.inside < _UNDERFLOW, remote(self._remote), usual)

    @cached_property
    def log_inside(self) -> Array:
        return self._or_remote(np.log(self.inside), lambda tail: tail.log_probability)

    def _tails(self, x: Array) -> tuple[Array, Array]:
        low, high = self.ends
        x = np.floor(x) if self.family.whole else x
        within = np.clip(x, low, high)
        below, above = self.family.below(within, *self.args), self.family.above(within, *self.args)
        before, after = x < low, x >= high
        return (
            np.where(before, 0.0, np.where(after, 1.0, below)),
            np.where(before, 1.0, np.where(after, 0.0, above)),
        )

    def _between(self, low: Array, high: Array) -> Array:
        (below_low, above_low), (below_high, above_high) = self._tails(low), self._tails(high)
        return np.where(below_low < 0.5, below_high - below_low, above_low - above_high)

    def masses(self, edges: Array) -> Array:
        below, above = self._tails(edges)
        found = np.where(below[..., :-1] < 0.5, np.diff(below), -np.diff(above)) / self.inside
        return self._or_remote(found, lambda tail: np.abs(np.diff(tail.beyond(edges))))

    def _log_density(self, x: Array) -> Array:
        """Before truncation."""
        within = (x >= self.ends[0]) & (x <= self.ends[1])
        return np.where(within, np.minimum(self.family.log_density(x, *self.args), 700.0), -np.inf)

    def log_density(self, x: Array) -> Array:
        if self.law.whole and not self.family.whole:
            mass = self._between(x - 0.5, x + 0.5) / self.inside
            mass = self._or_remote(mass, lambda t: np.abs(t.beyond(x - 0.5) - t.beyond(x + 0.5)))
            return np.asarray(np.log(mass))
        low, high = self.law.limits
        return np.where((x >= low) & (x <= high), self._log_density(x) - self.log_inside, -np.inf)

    def quantile(self, points: Array) -> Array:
        low, high = self.law.limits
        if self.name != "uniform":  # only its ends are values that it can take
            points = points.clip(1e-10, 1 - 1e-10)
        if self.family.quantile and not (self.inside < 1e-3).any():
            points = self._tails(np.asarray(low))[0] + points * self.inside
            values = np.clip(self.family.quantile(points, *self.args), low, high)
        else:
            values = self._or_remote(self._search(points), lambda tail: tail.quantile(points))
        if not self.law.whole:
            return np.asarray(values)
        least, most = np.maximum(self.ends[0], low), np.minimum(self.ends[1], high)
        return np.asarray(np.rint(values).clip(np.floor(least + 0.5), np.ceil(most - 0.5)))

    def _search(self, points: Array) -> Array:
        """By bisection: for whole numbers, and for a range that is far out in a tail."""
        mean, sd = self.family.moments(*self.args)
        start, end = (
            np.maximum(self.ends[0], self.law.limits[0]),
            np.minimum(self.ends[1], self.law.limits[1]),
        )
        whole, reach = (
            self.family.whole,
            16 + 8 * sd
            if self.family.whole
            else 50 * sd + 4 * np.abs(np.clip(mean, start, end) - mean),
        )
        low = np.maximum(start - whole, np.minimum(mean, end) - reach) + np.zeros_like(points)
        high = np.minimum(end, np.maximum(mean, start) + reach) + np.zeros_like(points)
        low, high = (np.floor(low), np.floor(high)) if whole else (low, high)
        aims, first = points * self.inside, np.asarray(self.law.limits[0])
        for _ in range(56):
            middle = np.floor((low + high) / 2) if whole else (low + high) / 2
            if not (unsettled := middle > low).any():
                break
            enough = (
                self._between(first, middle)
                if self.law.limits != EVERYWHERE
                else self.family.below(middle, *self.args)
            ) >= aims
            low, high = (
                np.where(unsettled & ~enough, middle, low),
                np.where(unsettled & enough, middle, high),
            )
        return np.asarray(high)
