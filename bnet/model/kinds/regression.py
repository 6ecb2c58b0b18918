"""A normal or lognormal node while it is fitted: a linear regression for each discrete case.

The fitted network has an ordinary `Distribution`, which is read from what this kind describes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bnet.errors import DataError
from bnet.expressions.terms import ONE
from bnet.model.kinds.base import Column, Kind, ParentStates
from bnet.model.kinds.design import Design, as_regressed, readable
from bnet.model.kinds.distribution import Distribution
from bnet.model.kinds.table import case_labels
from bnet.model.linear import is_in_logs, linear_gaussian
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.spelling import describe_linear
from bnet.model.tables import flat_index
from bnet.model.training.counts import Counts, unpack
from bnet.model.training.scatter import NO_CASES, LeastSquares, Scatter, TooFewRows, least_squares
from bnet.support.arrays import Array
from bnet.support.text import quote

_SAME = 1e-4  # of an sd: a law that is this near its estimate differs only by the file's rounding
_FEWEST_DEGREES = 2  # of freedom in a drawn sd, however much of the data EM had to guess


@dataclass(frozen=True, kw_only=True)
class Regression(Distribution):
    """Its parameters and statistics have a row for each case, with a chain's first step first."""

    design: Design = field(compare=False)
    numbers: Array = field(compare=False)  # as in `LinearGaussian`, with 0 for a parent that lacks
    estimate: LeastSquares | None = field(default=None, compare=False)  # unless they were typed
    is_typed: bool = False  # if so, a case that no data reaches keeps its numbers

    counted = True
    fitted = True

    @staticmethod
    def of(design: Design, numbers: Array, **fields: Any) -> Regression:
        """Return the law with these parameters."""
        families = ("lognormal" if is_in_logs(design.node) else "normal",)
        laws = []
        for own, rows in _steps(design, numbers):
            terms = ONE, own.line(rows[:, 0], rows[:, 2:]), own.by_case(rows[:, 1])
            laws.append(Distribution(terms, families))
        fields |= {"before": design.node.kind.previous, "first": laws[0] if laws[1:] else None}
        return Regression(laws[-1].terms, families, design=design, numbers=numbers, **fields)

    @staticmethod
    def as_typed(model: Model, name: str) -> Regression | None:
        """Return a node's law as a regression on all its parents, or None if it is not one."""
        node = model.nodes[name]
        if not isinstance(node.kind, Distribution) or node.kind.reads_index:
            return None
        design, blocks = Design.of(model, node), []
        steps = [design.at_first, design] if node.kind.previous else [design]
        if node.repeat == 1:  # which would have no copy with a chain's later law
            model = model.with_repeat([each.name for each in model.repeated if each.repeat == 1], 2)
        for step, variable in zip(steps, model.copies[name], strict=False):
            law = linear_gaussian(model, variable)
            if not law or not law.parameters[:, 1].all() or law.in_logs != is_in_logs(node):
                return None
            states, positions = step.case_states, [parent.position for parent in design.numeric]
            read = [(states[i], states[i].max() + 1) for i in law.discrete]
            blocks.append(np.zeros((step.cases, 2 + len(positions))))
            columns = [0, 1, *(2 + positions.index(i) for i in law.numeric)]
            blocks[-1][:, columns] = law.parameters[flat_index(read, step.cases)]
        return Regression.of(design, np.concatenate(blocks), is_typed=True)

    def with_numbers(self, numbers: Array) -> Regression:
        return Regression.of(self.design, numbers, estimate=self.estimate, is_typed=self.is_typed)

    def like(self, other: Regression) -> Regression:
        return replace(other, design=self.design.scaled_as(other.design), before=self.before)

    @property
    def parameters(self) -> Array:
        return self.numbers

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        names, steps = list(parents), [step for step, _ in _steps(self.design, self.numbers)]
        by_step = [[names[parent.position] for parent in step.discrete] for step in steps]
        *first, later = [case_labels({name: parents[name] for name in own}) for own in by_step]
        return [*([f"first step, {x}".removesuffix(", ") for x in own] for own in first), later]

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        laws = [
            describe_linear(
                rows, step.states, [p.label for p in step.numeric], is_in_logs(step.node)
            )
            for step, rows in _steps(self.design, readable(self.numbers, self._units()))
        ]
        first = {"first": laws[0][self.key]} if self.previous else {}
        return {"parents": list(self.design.node.parents), **first, **laws[-1]}

    def _units(self) -> Array:
        """Return the change in each parameter that moves the law by about one sd."""
        assert self.estimate
        sizes = np.hypot(self.estimate.means, np.linalg.norm(self.estimate.roots, axis=1))
        sizes = np.column_stack([np.ones((len(sizes), 2)), sizes.clip(1e-150)])
        return np.asarray(self.numbers[:, [1]] / sizes)

    # Statistics

    @property
    def no_statistics(self) -> Scatter:
        return Scatter.empty(len(self.numbers), self.numbers.shape[1] - 1)

    def observed_statistics(
        self, columns: Sequence[Column], weights: Array, is_first_copy: bool
    ) -> Scatter:
        design = self.design.at_first if is_first_copy else self.design
        return self.scatter_of(*design.rows(columns), weights, is_first_copy)

    def scatter_of(
        self,
        cases: Array,
        rows: Array,
        weights: Array,
        is_first_copy: bool,
        covariances: Sequence[Array | None] = (),
    ) -> Scatter:
        """Return the statistics of rows like those of `Design.rows`, for one step or the others.

        If the rows are posterior means, `covariances` has each pair's in the order of `pack`.
        """
        groups, columns = len(self.numbers), self.numbers.shape[1] - 1
        cases = cases + (0 if is_first_copy else groups - self.design.cases)
        found = Scatter.of(rows, weights, cases, groups)
        if any(own is not None for own in covariances):
            sums = [
                np.bincount(cases, weights * (0 if c is None else c), groups) for c in covariances
            ]
            found = found.widened(unpack(np.transpose(sums)))
        # A first step has zeros for the parents in the step before.
        places = np.eye(columns)[[*range(rows.shape[1] - 1), -1]]
        return Scatter(found.cases, found.means @ places, places.T @ found.roots @ places)

    def scatter_by_case(self, numbers: Array, weights: Array) -> Scatter:
        """Return the statistics of numbers with no numeric parent, from weights by case and row."""
        filled = ~np.isnan(numbers)
        numbers = as_regressed(self.design.node, numbers[filled])
        return Scatter.of_column(numbers, weights if filled.all() else weights[:, filled])

    def expected_statistics(self, by_factor: Mapping[Any, Any]) -> Scatter:
        found: Scatter = by_factor.get(self.design.node.name, self.no_statistics)
        roots, sds, slopes = found.roots.copy(), self.numbers[:, 1], self.numbers.shape[1] - 2
        # The sd of an exact relation only stands in, so the noise that it adds is not counted.
        if self.estimate:
            roots[self.estimate.is_exact & (roots[:, -1, -1] ** 2 < found.cases * sds**2), -1] = 0
        # A hidden node's scale is arbitrary, and allowing for lost degrees would widen it for ever.
        if not self.design.shown:
            roots *= np.sqrt(1 - (slopes + 1) / found.cases.clip(2 * slopes + 2))[:, None, None]
        return replace(found, roots=roots)

    def counts_in(self, statistics: Scatter) -> Array:
        return np.broadcast_to(statistics.cases[:, None], self.numbers.shape)

    # Estimates

    def estimate_from(self, statistics: Scatter, prior: Any, exact: bool = False) -> Regression:
        scatter, design = prior + statistics, self.design
        lacking = len(design.numeric) - len(design.at_first.numeric)
        try:
            found = least_squares(scatter, len(self.numbers) - design.cases, lacking)
        except TooFewRows:
            raise DataError(
                f"the data does not have two different numbers for {quote(design.node.name)}, so "
                "it has no sd: give it a 'value', or type its law and hold it fixed"
            ) from None
        is_kept = (scatter.cases < NO_CASES) & self.is_typed
        numbers = np.where(is_kept[:, None], self.numbers, found.parameters)
        return Regression.of(design, numbers, estimate=found, is_typed=self.is_typed)

    def restored(self, counts: Counts) -> Regression | None:
        """Return the estimate from these counts, or None if this law is not that estimate."""
        kept, empty = counts.regression, self.no_statistics.to_counts()
        shapes = {key: part.shape for key, part in empty.regression.items()}
        if counts.cases.shape != empty.cases.shape or {k: kept[k].shape for k in kept} != shapes:
            return None
        try:
            found = replace(self, is_typed=False).estimate_from(Scatter.from_counts(counts), 0)
        except DataError:
            return None
        slack = _SAME * found._units() + 1e-14 * abs(self.numbers)
        differs = (abs(found.numbers - self.numbers) > slack).any(axis=1)
        if (counts.cases[differs] >= NO_CASES).any():
            return None
        return replace(self, estimate=found.estimate, is_typed=bool(differs.any()))

    def log_prior(self, prior: Scatter) -> float:
        (intercepts, sds), slopes = self.numbers.T[:2], self.numbers[:, 2:]
        residual = np.column_stack([-slopes, np.ones(len(sds))])
        squares = (np.einsum("gij,gj->gi", prior.roots, residual) ** 2).sum(axis=1)
        squares += prior.cases * ((prior.means * residual).sum(axis=1) - intercepts) ** 2
        # To leave out a degree of freedom for each coefficient is to have a prior on the sd.
        cases = prior.cases - (residual.shape[1] if self.design.shown else 0)
        return -float(cases @ np.log(sds) + (squares / sds**2).sum() / 2)

    def change_from(self, before: Kind) -> Array:
        assert self.estimate
        gaps, sds = self.numbers - before.parameters, self.numbers[:, [1]]
        level = gaps[:, [0]] + (gaps[:, 2:] * self.estimate.means).sum(axis=1, keepdims=True)
        tilt = np.einsum("gij,gj->gi", self.estimate.roots, gaps[:, 2:])
        spread = math.sqrt(2) * np.log(sds / before.parameters[:, [1]])
        return np.column_stack([level / sds, spread, tilt / sds])

    def moved(self, change: Array) -> Regression:
        return self.with_numbers(self._numbers_after(change))

    def _numbers_after(self, change: Array) -> Array:
        """Return the parameters after a change, or after each of several."""
        assert self.estimate
        sds = self.numbers[:, [1]]
        slopes = sds * np.einsum("gij,...gj->...gi", self.estimate.inverses, change[..., 2:])
        level = sds * change[..., [0]] - (slopes * self.estimate.means).sum(-1, keepdims=True)
        spread = sds * np.expm1(change[..., [1]] / math.sqrt(2))
        return np.asarray(self.numbers + np.concatenate([level, spread, slopes], axis=-1))

    def drawn(
        self, counts: Counts, rng: np.random.Generator, draw: Node | None = None
    ) -> Regression:
        """Return the law with parameters from their posterior, which is normal-inverse-gamma.

        If there is a `draw`, it is one more parent, and each of its states has its own parameters.
        """
        assert self.estimate
        cases, degrees = counts.cases[:, 0], self.estimate.degrees
        if counts.effective_sample_size is not None:
            cases = counts.effective_sample_size
            degrees = np.minimum(degrees, cases.clip(_FEWEST_DEGREES))
        shape = len(draw.states) if draw else 1, *self.numbers.shape
        ratios = np.sqrt(degrees / rng.chisquare(degrees, shape[:2]))
        change = rng.normal(0, (ratios / np.sqrt(cases.clip(1)))[..., None], shape)
        change[..., 1] = math.sqrt(2) * np.log(ratios)
        steps = np.split(self._numbers_after(change), [-self.design.cases], axis=1)
        numbers = np.concatenate([own.reshape(-1, shape[2]) for own in steps])
        return Regression.of(self.design.with_draws(draw), numbers)


def _steps(design: Design, numbers: Array) -> list[tuple[Design, Array]]:
    """Return the design and the parameters of a chain's first step, and then of the others."""
    if not design.node.kind.previous:
        return [(design, numbers)]
    first = design.at_first
    return [
        (first, numbers[: first.cases, : 2 + len(first.numeric)]),
        (design, numbers[first.cases :]),
    ]
