"""A discrete node with numeric parents while it is fitted: a softmax regression for each case.

The fitted network has an ordinary `Formula`, which is read from what this kind describes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from bnet.expressions.arrays import quietly
from bnet.expressions.terms import logistic
from bnet.model.kinds.base import Column, Kind, ParentStates
from bnet.model.kinds.design import Design, readable
from bnet.model.kinds.formula import Formula
from bnet.model.kinds.table import case_labels, nest_by
from bnet.model.linear import is_in_logs
from bnet.model.node import Node
from bnet.model.spelling import spell_line
from bnet.model.training.counts import Counts, pack, unpack
from bnet.model.training.scatter import by_group
from bnet.support.arrays import Array

# Each coefficient of the standardised parents has a Cauchy prior of this scale (Gelman and others,
# 2008). It keeps the fit to separable data finite, and hardly pulls at a steep slope that is real.
_PRIOR_SCALE = 2.5
_SAME = 1e-3  # a log-probability this near the estimate's differs only by the file's rounding


def _with_prior(curvature: Array, coefficients: Array) -> Array:
    """Add the precision of the normal whose logarithm has the prior's slope at the coefficients."""
    precisions = 2 / (_PRIOR_SCALE**2 + coefficients**2)
    return np.asarray(curvature + precisions[:, None] * np.eye(coefficients.shape[1]))


def statistics_from(counts: Counts) -> Array:
    """Return the statistics that stand for the cases behind a fitted node's counts."""
    coefficients, upper = counts.regression["coefficients"], unpack(counts.regression["curvature"])
    curvature, cases = upper + np.triu(upper, 1).swapaxes(1, 2), counts.cases[:, 0]
    if counts.effective_sample_size is not None:
        curvature *= (counts.effective_sample_size / cases.clip(1e-300))[:, None, None]
        cases = counts.effective_sample_size
    # At the estimate, the cases' gradient cancelled the prior's.
    gradient = np.einsum("gij,gj->gi", _with_prior(curvature, coefficients), coefficients)
    return np.column_stack([cases, 0 * cases, gradient, curvature.reshape(len(cases), -1)])


@dataclass(frozen=True, kw_only=True)
class Logistic(Formula):
    """Each state but the first has a line, which gives its log-odds against the first.

    Its statistics are the quadratic that matches the log-likelihood at its coefficients (Laplace's
    approximation). Each case has a row: the weight, the log-likelihood, and then the quadratic's
    gradient at 0 and its curvature. An estimate from them is one step of Newton's method.
    """

    design: Design = field(compare=False)
    # By case: the lines end to end, each an intercept and a slope for each standardised parent.
    coefficients: Array = field(compare=False)
    # For an estimate, by case: an upper triangular root of the mean curvature of one row.
    root: Array | None = field(default=None, compare=False)

    counted = True
    fitted = True

    @staticmethod
    def of(design: Design, coefficients: Array | float = 0.0) -> Logistic:
        states = design.node.states
        zeros = np.zeros((design.cases, (len(states) - 1) * (1 + len(design.numeric))))
        terms = [
            logistic(*[design.line(line[:, 0], line[:, 1:]) for line in own])
            for own in _log_odds(_lines(design, zeros + coefficients))
        ]
        return Logistic(tuple(terms), states, design=design, coefficients=zeros + coefficients)

    def like(self, other: Logistic) -> Logistic:
        return replace(other, design=self.design.scaled_as(other.design))

    @property
    def parameters(self) -> Array:
        return self.coefficients

    def row_labels(self, parents: ParentStates) -> list[list[str]]:
        return [case_labels({p.node.name: p.node.states for p in self.design.discrete})]

    def describe(self, states: Sequence[str], parents: ParentStates) -> dict[str, Any]:
        design, labels = self.design, [parent.label for parent in self.design.numeric]
        units = 1 / np.r_[1, np.hypot(design.means, design.sds)[:-1]]
        # Rounding before the lines are subtracted keeps each row's sum at 1.
        odds = readable(_log_odds(readable(_lines(design, self.coefficients), units)), units)
        rows = []
        for case in range(design.cases):
            lines = [[spell_line(x[0], x[1:], labels) for x in own] for own in odds[:, :, case]]
            row = [f"logistic({', '.join(own)})" if own else "1" for own in lines]
            rows.append(dict(list(zip(states, row, strict=True))[len(states) == 2 :]))
        return {"parents": list(parents), "formula": nest_by(rows, design.states)}

    # Statistics

    @property
    def no_statistics(self) -> Array:
        cases, size = self.coefficients.shape
        return np.zeros((cases, 2 + size + size**2))

    def observed_statistics(
        self, columns: Sequence[Column], weights: Array, is_first_copy: bool
    ) -> Array:
        return self.statistics_of(*self.design.rows(columns), weights)

    def statistics_of(self, cases: Array, rows: Array, weights: Array) -> Array:
        """Return the statistics of rows like those of `Design.rows`."""
        design, found = self.design, []
        # The rows are along the last axis, where numpy is quickest.
        standard = (np.ascontiguousarray(rows.T) - design.means[:, None]) / design.sds[:, None]
        inputs = np.vstack([np.ones(len(rows)), standard[:-1]])
        is_in = rows[:, -1] == np.arange(len(self.states))[:, None]
        for lines, own in zip(self.coefficients, by_group(cases, design.cases), strict=True):
            x, weight, seen = np.ascontiguousarray(inputs[:, own]), weights[own], is_in[:, own]
            logs = np.vstack([np.zeros(len(weight)), lines.reshape(-1, len(x)) @ x])
            logs = log_softmax(logs, axis=0)
            chances = np.exp(logs[1:])
            spread = (chances[:, None] * x).reshape(len(lines), len(weight))
            blocks = block_diag(*[x * (weight * own) @ x.T for own in chances], np.zeros((0, 0)))
            curvature = blocks - spread * weight @ spread.T
            gradient = ((seen[1:] - chances) * weight @ x.T).ravel() + curvature @ lines
            log_likelihood = (logs * seen).sum(axis=0) @ weight
            found.append(np.r_[weight.sum(), log_likelihood, gradient, curvature.ravel()])
        return np.array(found)

    def expected_statistics(self, by_factor: Mapping[Any, Any]) -> Any:
        return by_factor.get(self.design.node.name, self.no_statistics)

    def counts_in(self, statistics: Array) -> Array:
        return np.broadcast_to(statistics[:, :1], self.coefficients.shape)

    def _quadratic(self, statistics: Array) -> tuple[Array, Array]:
        """Return the gradient at 0 and the curvature."""
        cases, size = self.coefficients.shape
        return statistics[:, 2 : 2 + size], statistics[:, 2 + size :].reshape(cases, size, size)

    # Estimates

    def estimate_from(self, statistics: Array, prior: Array, exact: bool = False) -> Logistic:
        at, (gradient, curvature) = self.coefficients, self._quadratic(total := statistics + prior)
        curvature = _with_prior(curvature, at)
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0] - at
        # A line that is too steep has little curvature, so a full step could overshoot for ever.
        length, longest = np.linalg.norm(step, axis=1), 1 + np.linalg.norm(at, axis=1) / 2
        step /= np.maximum(length / longest, 1)[:, None]
        root = np.linalg.cholesky(curvature / total[:, :1, None].clip(1)).swapaxes(1, 2)
        return replace(Logistic.of(self.design, at + step), root=root)

    def log_prior(self, prior: Array) -> float:
        at, (gradient, curvature) = self.coefficients, self._quadratic(prior)
        slopes = gradient - np.einsum("gij,gj->gi", curvature, at) / 2
        return float((slopes * at - np.log1p((at / _PRIOR_SCALE) ** 2)).sum())

    def change_from(self, before: Kind) -> Array:
        assert self.root is not None
        return np.asarray(np.einsum("gij,gj->gi", self.root, self.coefficients - before.parameters))

    def moved(self, change: Array) -> Logistic:
        assert self.root is not None
        step = np.linalg.solve(self.root, change[..., None])[..., 0]
        return replace(Logistic.of(self.design, self.coefficients + step), root=self.root)

    def to_counts(self, statistics: Array, shares: Array | None = None) -> Counts:
        """Return what a model keeps of this estimate. `shares` are as good as observed, by case."""
        cases, (_, curvature) = statistics[:, :1], self._quadratic(statistics)
        kept = {"means": self.design.means[None], "sds": self.design.sds[None]}
        kept |= {"coefficients": self.coefficients, "curvature": pack(curvature)}
        worth = None if shares is None else cases[:, 0] * shares
        return Counts(cases, np.zeros(cases.shape), worth, regression=kept)

    def as_in(self, counts: Counts) -> Logistic:
        """Return the estimate that these counts keep, for parents standardised as they were."""
        kept = counts.regression
        design = self.design._replace(means=kept["means"][0], sds=kept["sds"][0])
        return Logistic.of(design, kept["coefficients"])

    @quietly
    def restored(self, counts: Counts) -> Logistic | None:
        """Return the estimate that these counts keep, or None if the node's law is not that."""
        design, kept, (cases, size) = self.design, counts.regression, self.coefficients.shape
        shapes = dict.fromkeys(("means", "sds"), (1, len(design.means)))
        shapes |= {"coefficients": (cases, size), "curvature": (cases, math.comb(size + 1, 2))}
        if {key: kept[key].shape for key in kept} != shapes or counts.cases.shape != (cases, 1):
            return None
        found, law = self.as_in(counts), design.node.kind.law
        # Two laws of lines are the same if they agree at the means, and one sd along each parent.
        inputs = {i: states[:, None, None] for i, states in design.case_states.items()}
        points = found.design.means + np.diag(found.design.sds)
        for parent, own in zip(design.numeric, points.T, strict=False):
            inputs[parent.position] = (np.exp(own) if is_in_logs(parent.node) else own)[:, None]
        assert law
        logs = [each.log_likelihood(inputs, np.arange(len(self.states))) for each in (law, found)]
        return found if np.allclose(logs[0], logs[1], rtol=0, atol=_SAME) else None

    def drawn(self, counts: Counts, rng: np.random.Generator, draw: Node | None = None) -> Logistic:
        """Return the law with coefficients from their posterior, by Laplace's approximation."""
        _, curvature = self._quadratic(statistics_from(counts))
        root = np.linalg.cholesky(_with_prior(curvature, self.coefficients)).swapaxes(1, 2)
        count = len(draw.states) if draw else 1
        noise = np.linalg.solve(root, rng.standard_normal((*self.coefficients.shape, count)))
        coefficients = np.concatenate(self.coefficients + np.moveaxis(noise, -1, 0))
        return Logistic.of(self.design.with_draws(draw), coefficients)


def _lines(design: Design, coefficients: Array) -> Array:
    """Return the line in the parents' own units, by state and case. The first state's is 0."""
    shape = design.cases, len(design.node.states) - 1, len(design.means)
    lines = np.insert(coefficients.reshape(shape).swapaxes(0, 1), 0, 0, axis=0)
    lines[..., 1:] /= design.sds[:-1]
    lines[..., 0] -= lines[..., 1:] @ design.means[:-1]
    return lines


def _log_odds(lines: Array) -> Array:
    """Return, for each state, the line of its log-odds against each other state."""
    return np.array([np.delete(own - lines, state, axis=0) for state, own in enumerate(lines)])
