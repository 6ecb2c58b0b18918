"""EM (Dempster, Laird and Rubin, 1977; Lauritzen, 1995), sped up by SQUAREM.

The E step finds each node's expected statistics under the current parameters, and the M step makes
new parameters from them. Where most is unobserved, an iteration covers only a small share of the
way that is left. So after two iterations SQUAREM (Varadhan and Roland, 2008) extrapolates along
their path, and keeps that leap if the fit is no worse.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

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


def maximise(
    model: Model, statistics: Mapping[str, Array], priors: Mapping[str, Array], exact: bool = False
) -> Model:
    """The M step: return the bare model in which each node that has a prior is estimated anew."""
    nodes = dict(model.nodes)
    for name, prior in priors.items():
        kind = nodes[name].kind.estimate_from(statistics[name], prior, exact)
        nodes[name] = replace(nodes[name], kind=kind)
    return Model(nodes)


def with_parameters(model: Model, parameters: Mapping[str, Array]) -> Model:
    """Return the model with these parameters for some nodes. Their rows need not sum to 1."""
    return maximise(model, parameters, {n: np.zeros(rows.shape) for n, rows in parameters.items()})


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


class _Iteration(NamedTuple):
    """One E step and M step. Each array has an entry for every parameter that is fitted."""

    expected: Statistics
    score: float  # what EM never lowers: the log-likelihood of the data and the prior's cases
    counts: Array  # expected, plus the prior's
    start: Array  # the logarithms of the parameters that it began with
    move: Array  # the change in those logarithms
    result: Model


class EM(NamedTuple):
    """EM on one set of data."""

    expect: Callable[[Model], Statistics]  # the E step, over all the data
    priors: Mapping[str, Array]  # for each node that is fitted
    settings: EMSettings
    case_weight: float  # the weight of one case: 1, or that of the lightest row if that is less

    def run(self, model: Model) -> tuple[Statistics, list[float], bool]:
        """Return the last statistics, each iteration's log-likelihood, and whether it converged."""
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
                    return last.expected, [*history, last.expected.log_likelihood], True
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
        return last.expected, [*history, last.expected.log_likelihood], False

    def flatten(self, by_node: Mapping[str, Array]) -> Array:
        """Join the arrays of the nodes that are fitted into one vector."""
        return np.concatenate([[], *(by_node[name] for name in self.priors)], axis=None)

    def parameter_vector(self, model: Model) -> Array:
        """Return all the parameters that are fitted, in the order of `flatten`."""
        return self.flatten({name: model.nodes[name].kind.parameters for name in self.priors})

    def with_parameter_vector(self, model: Model, vector: Array) -> Model:
        """Return the model with a changed `parameter_vector`, whose rows need not sum to 1."""
        parameters = {}
        for name, prior in self.priors.items():
            parameters[name] = vector[: prior.size].reshape(prior.shape)
            vector = vector[prior.size :]
        return with_parameters(model, parameters)

    def _log_parameters(self, model: Model) -> Array:
        return np.asarray(np.log(self.parameter_vector(model).clip(1e-300)))

    def _iterate(self, model: Model) -> _Iteration:
        expected, start = self.expect(model), self._log_parameters(model)
        result, priors = maximise(model, expected.by_node, self.priors), self.flatten(self.priors)
        counts = self.flatten(expected.by_node) + priors
        score = expected.log_likelihood + float(priors @ start)
        move = self._log_parameters(result) - start
        return _Iteration(expected, score, counts, start, move, result)

    def _leap(self, first: _Iteration, second: _Iteration, length: float) -> Model:
        """Extrapolate two iterations along a parabola, in the logarithms. A 0 stays 0."""
        from_first = 2 * length * first.move + length**2 * (second.move - first.move)
        change = (first.start + from_first - second.start).clip(-_MAX_LOG_CHANGE, _MAX_LOG_CHANGE)
        is_possible = self.parameter_vector(second.result) > 0
        vector = np.where(is_possible, np.exp(second.start + change), 0)
        return self.with_parameter_vector(second.result, vector)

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


def _steps_left(first: _Iteration, second: _Iteration) -> float:
    """Estimate how many moves the way that is left amounts to. This is SQUAREM's step length.

    If each move is shorter than the last by 1/n of it, then all that follow add up to n moves.
    """
    speed, turn = (second.counts @ each**2 for each in (first.move, second.move - first.move))
    return min(max(math.sqrt(speed / turn), 1), _MAX_STEPS_LEFT) if turn else 1.0
