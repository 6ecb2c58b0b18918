"""EM (Dempster, Laird and Rubin, 1977; Lauritzen, 1995), sped up by SQUAREM.

The E step finds each node's expected statistics under the current parameters, and the M step makes
new parameters from them. Where most is unobserved, an iteration covers only a small share of the
way that is left. So after two iterations SQUAREM (Varadhan and Roland, 2008) extrapolates along
their path, and keeps that leap if the fit is no worse.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bnet.learning.parameters.statistics import Statistics
from bnet.model.model import Model
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.progress import progress

_MAX_STEPS_LEFT = 1e6  # caps the estimate of how many moves are left, so that EM can still stop
_LEAP_FACTOR = 4  # the limit on a leap's length grows or shrinks by this, as one is kept or fails
# The most that a leap changes a parameter's logarithm. One that is sent near 0 in a single leap
# would take many iterations to come back.
_MAX_LOG_CHANGE = 3


def maximise(model: Model, statistics: Mapping[str, Any], priors: Mapping[str, Any]) -> Model:
    """The M step: return the bare model in which each node that has a prior is estimated anew."""
    kinds = {n: model.nodes[n].kind.estimate_from(statistics[n], priors[n]) for n in priors}
    return Model(model.nodes).with_kinds(kinds)


class EMSettings(NamedTuple):
    """How EM starts, when it stops, and what it does afterwards."""

    rng: np.random.Generator  # for the starting point
    max_iterations: int = 500
    tolerance: float = 1e-8
    intervals: bool = True  # whether to find the effective sample sizes, which intervals need

    @staticmethod
    def of(seed: object, max_iterations: object, tolerance: object) -> EMSettings:
        """Check a user's arguments."""
        return EMSettings(
            arguments.generator(seed),
            arguments.whole("max_iterations", max_iterations, 1),
            arguments.finite("tolerance", tolerance),
        )


class Outcome(NamedTuple):
    """Where EM ended."""

    model: Model
    statistics: Statistics  # from which that model was estimated
    log_likelihoods: list[float]  # at each iteration
    converged: bool


class _Iteration(NamedTuple):
    """One E step and M step. Each array has an entry for every parameter that is fitted."""

    expected: Statistics
    score: float  # what EM never lowers: the log-likelihood of the data and the prior's cases
    counts: Array  # expected, plus the prior's
    move: Array  # as in `Kind.change_from`: for a probability, the change in its logarithm
    result: Model


class EM(NamedTuple):
    """EM on one set of data."""

    expect: Callable[[Model], Statistics]  # the E step, over all the data
    priors: Mapping[str, Any]  # for each node that is fitted
    settings: EMSettings
    case_weight: float  # the weight of one case: 1, or that of the lightest row if that is less

    def run(self, model: Model) -> Outcome:
        """Iterate from this model until EM converges, or has used all its iterations."""
        last, history, limit = self._iterate(model), list[float](), self.settings.max_iterations
        longest_leap, cautious_steps = float(_LEAP_FACTOR), 1.0
        with progress("Fitting by EM", None) as advance:
            while len(history) + 1 < limit:
                before, last = last, self._iterate(last.result)
                history.append(before.expected.log_likelihood)
                steps = _steps_left(before, last)
                # The estimate is noisy, so the test of convergence lets it fall only by halves.
                cautious_steps = max(cautious_steps / 2, steps)
                if len(history) > 1 and self._has_converged(before, last, cautious_steps):
                    history.append(last.expected.log_likelihood)
                    return Outcome(last.result, last.expected, history, True)
                if 1 < len(history) < limit - 1 and steps > 1:
                    length = min(steps, longest_leap)
                    # A leap overshoots where EM is quick, which a plain step after it makes good.
                    landed = self._iterate(self._iterate(self._leap(before, last, length)).result)
                    history.append(last.expected.log_likelihood)
                    if landed.score >= last.score:
                        last, longest_leap = landed, max(longest_leap, length * _LEAP_FACTOR)
                    else:
                        longest_leap = max(length / _LEAP_FACTOR, 1)
                advance(1)
        return Outcome(last.result, last.expected, [*history, last.expected.log_likelihood], False)

    def counts(self, model: Model, statistics: Mapping[str, Any]) -> Array:
        """Return the cases behind each parameter that is fitted, as one vector."""
        return _joined(model.nodes[name].kind.counts_in(statistics[name]) for name in self.priors)

    def change(self, before: Model, after: Model) -> Array:
        """Return how far each of those parameters has moved."""
        return _joined(after.nodes[n].kind.change_from(before.nodes[n].kind) for n in self.priors)

    def moved(self, model: Model, change: Array) -> Model:
        """Return the model with its parameters moved so far."""
        kinds = {}
        for name in self.priors:
            kind = model.nodes[name].kind
            own, change = np.split(change, [kind.parameters.size])
            if own.any():
                kinds[name] = kind.moved(own.reshape(kind.parameters.shape))
        return model.with_kinds(kinds)

    def _iterate(self, model: Model) -> _Iteration:
        expected = self.expect(model)
        result = maximise(model, expected.by_node, self.priors)
        counts = self.counts(model, expected.by_node) + self.counts(model, self.priors)
        log_prior = sum(model.nodes[name].kind.log_prior(own) for name, own in self.priors.items())
        score = expected.log_likelihood + log_prior
        return _Iteration(expected, score, counts, self.change(model, result), result)

    def _leap(self, first: _Iteration, second: _Iteration, length: float) -> Model:
        """Extrapolate two iterations along a parabola."""
        from_first = 2 * length * first.move + length**2 * (second.move - first.move)
        change = (from_first - first.move).clip(-_MAX_LOG_CHANGE, _MAX_LOG_CHANGE)
        return self.moved(second.result, change - second.move)

    def _has_converged(self, first: _Iteration, second: _Iteration, steps_left: float) -> bool:
        """Whether the score has stopped rising, and every parameter has little left to move.

        The score hardly shows a rare parameter, which is why each is judged too. At the default
        tolerance, it may have 0.1% of itself left, or a twentieth of its standard error.
        """
        tolerance, counts = self.settings.tolerance, second.counts
        if not second.score - first.score < tolerance * second.expected.weight:
            return False
        left = counts * np.abs(second.move) * steps_left
        standard_error = np.sqrt(self.case_weight * np.maximum(counts, self.case_weight))
        # The root of the default tolerance is 1e-4, so 10 gives the 0.1% and 500 the twentieth.
        allowed = math.sqrt(max(tolerance, 0)) * np.maximum(10 * counts, 500 * standard_error)
        return bool((left <= allowed).all())


def _joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate([[], *arrays], axis=None)


def _steps_left(first: _Iteration, second: _Iteration) -> float:
    """Estimate how many moves the way that is left amounts to. This is SQUAREM's step length.

    If each move is shorter than the last by 1/n of it, then all that follow add up to n moves.
    """
    speed, turn = (second.counts @ each**2 for each in (first.move, second.move - first.move))
    return min(max(math.sqrt(speed / turn), 1), _MAX_STEPS_LEFT) if turn else 1.0
