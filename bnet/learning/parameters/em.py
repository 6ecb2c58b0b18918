"""EM (Dempster, Laird and Rubin, 1977; Lauritzen, 1995), sped up by SQUAREM.

EM counts each row by its expected states under the tables so far, and makes new tables from those
counts. Where most is unobserved each step covers only a small share of the way left. So after two
steps SQUAREM (Varadhan and Roland, 2008) leaps along their path, and stays if the fit is no worse.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bnet.learning.parameters.tally import Key, Tally
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import Table, derived_table
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.progress import progress

_FRACTIONS = 20_000  # entries; a larger table is kept in floats, which are quicker to make
_SLOWEST = 1e6  # steps' worth of moves that are taken to be left, at most
_LEAP = 4  # the longest leap grows or shrinks by this factor, as one holds or fails


def maximise(
    model: Model, counts: Mapping[Key, Array], priors: Mapping[Key, Array], exact: bool = False
) -> dict[str, Node]:
    """The M step. A row with no counts at all stays as it was."""
    nodes = {}
    for name in dict.fromkeys(name for name, _ in priors):
        parts = []
        for index, old in enumerate(model.nodes[name].kind.parts):
            cases = counts[name, index]
            rows = cases + priors[name, index]
            sums = rows.sum(axis=1, keepdims=True)
            values = np.divide(rows, sums, out=old.values.copy(), where=sums > 0)
            parts.append(_exactly(old, values, rows, cases) if exact else derived_table(values))
        nodes[name] = model.nodes[name].with_parts(parts)
    return nodes


def _exactly(old: Table, values: Array, rows: Array, cases: Array) -> Table:
    """The `values` in fractions, if they come from whole `rows` or are the old table's own."""
    kept: Array = np.all((cases == 0) & (abs(values - old.values) <= 1e-12 * old.values), axis=1)
    counted = rows[~kept]
    sums = counted.sum(axis=1, keepdims=True)
    if rows.size > _FRACTIONS or (counted % 1).any() or (sums >= 2**53).any():
        return derived_table(np.where(kept[:, None], old.values, values))
    fractions = np.empty(rows.shape, object)
    if kept.any():
        fractions[kept] = old.exact(np.flatnonzero(kept))
    fractions[~kept] = np.frompyfunc(Fraction, 2, 1)(counted.astype(int), sums.astype(int))
    return derived_table(fractions)


def normalised(model: Model, rows: Mapping[Key, Array]) -> Model:
    """With these rows, each scaled to sum to 1, as its tables."""
    return Model({**model.nodes, **maximise(model, rows, dict.fromkeys(rows, np.zeros(1)))})


class EMSettings(NamedTuple):
    rng: np.random.Generator
    iterations: int = 500
    tolerance: float = 1e-8
    intervals: bool = True  # whether to find what the incomplete rows are worth

    @staticmethod
    def of(seed: object, iterations: object, tolerance: object) -> EMSettings:
        """From a user's arguments."""
        return EMSettings(
            arguments.generator(seed),
            arguments.whole("max_iterations", iterations, 1),
            arguments.finite("tolerance", tolerance),
        )


class _Step(NamedTuple):
    """One iteration. Its arrays hold every entry of the tables that are fitted."""

    tally: Tally
    score: float  # what EM never lowers: the likelihood of the data and the prior counts together
    counts: Array
    start: Array  # logarithms
    move: Array  # to the next tables' logarithms
    next: Model


class EM(NamedTuple):
    expect: Callable[[Model], Tally]
    priors: Mapping[Key, Array]
    iterations: int
    tolerance: float
    case: float  # the weight of one

    def run(self, model: Model) -> tuple[Tally, list[float], bool]:
        """The last expected counts, each iteration's log-likelihood, and whether it converged."""
        last, history = self._step(model), list[float]()
        longest, slowest = float(_LEAP), 1.0
        with progress("Fitting by EM", None) as advance:
            while len(history) + 1 < self.iterations:
                before, last = last, self._step(last.next)
                history.append(before.tally.log_likelihood)
                # An error that shrinks by 1/n a step has n steps' worth of moves left in it.
                slowest = max(slowest / 2, steps := self._steps_left(before, last))
                if len(history) > 1 and self._settled(before, last, slowest):
                    return last.tally, [*history, last.tally.log_likelihood], True
                if 1 < len(history) < self.iterations - 1 and steps > 1:
                    # A leap overshoots where EM is quick, which a plain step after it makes good.
                    leap = self._step(self._leap(before, last, length := min(steps, longest)))
                    landed = self._step(leap.next)
                    history.append(last.tally.log_likelihood)
                    if landed.score >= last.score:
                        last, longest = landed, max(longest, length * _LEAP)
                    else:
                        longest = max(length / _LEAP, 1)
                advance(1)
        return last.tally, [*history, last.tally.log_likelihood], False

    def maximised(self, model: Model, tally: Tally) -> Model:
        return Model({**model.nodes, **maximise(model, tally.counts, self.priors)})

    def flat(self, counts: Mapping[Key, Array]) -> Array:
        """A number for every entry of the tables that are fitted: 0 for a table that has none."""
        parts = (counts[k] if k in counts else 0 * prior for k, prior in self.priors.items())
        return np.concatenate([[], *parts], None)

    def entries(self, model: Model) -> Array:
        return self.flat({(n, i): model.nodes[n].kind.parts[i].values for n, i in self.priors})

    def with_entries(self, model: Model, values: Array) -> Model:
        tables = {}
        for key, prior in self.priors.items():
            part, values = np.split(values, [prior.size])
            tables[key] = part.reshape(prior.shape)
        return normalised(model, tables)

    def _logs(self, model: Model) -> Array:
        return np.asarray(np.log(self.entries(model).clip(1e-300)))

    def _step(self, model: Model) -> _Step:
        tally, start = self.expect(model), self._logs(model)
        after, priors = self.maximised(model, tally), self.flat(self.priors)
        counts = self.flat(tally.counts) + priors
        score = tally.log_likelihood + float(priors @ start)
        return _Step(tally, score, counts, start, self._logs(after) - start, after)

    def _steps_left(self, first: _Step, second: _Step) -> float:
        speed, turn = (second.counts @ each**2 for each in (first.move, second.move - first.move))
        return min(max(math.sqrt(speed / turn), 1), _SLOWEST) if turn else 1.0

    def _leap(self, first: _Step, second: _Step, length: float) -> Model:
        change = 2 * length * first.move + length**2 * (second.move - first.move)
        # An entry that is sent near 0 in one leap could not come back in many steps.
        values = np.exp(second.start + (first.start + change - second.start).clip(-3, 3))
        return self.with_entries(second.next, values * (self.entries(second.next) > 0))

    def _settled(self, first: _Step, second: _Step, steps: float) -> bool:
        """The fit hardly shows a rare entry, so the way that each entry has left is judged too.

        By default that is at most 0.1% of the entry, or a twentieth of its standard error.
        """
        if not second.score - first.score < self.tolerance * second.tally.weight:
            return False
        counts = second.counts
        left = counts * np.abs(second.move) * steps
        noise = np.sqrt(self.case * np.maximum(counts, self.case))
        allowed = math.sqrt(max(self.tolerance, 0)) * np.maximum(10 * counts, 500 * noise)
        return bool((left <= allowed).all())
