"""Backward induction in a network of tables, where a decision starts as a uniform root.

A payoff is one more variable, whose states hold its gain and its loss as probabilities (after
Cooper, 1988). So one elimination gives a decision the expected utility of each option in each case.

The arrays here are often tiny, so `np.add.reduce` and `take` stand for the slower `sum` and `[]`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.decisions.relevance import Stage
from bnet.inference.tables.elimination import Elimination
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.arrays import Array
from bnet.support.caching import cached_property
from bnet.support.text import amount, quote

GAIN, LOSS = 0, 1  # the first of a payoff's moments
TIE = 1e-12  # options this close, as a share of their size, differ only by rounding


class PayoffPart(NamedTuple):
    """A payoff, or the part of one that is for one option."""

    payoff: int
    parents: Sequence[int]
    moments: Array  # a row for each combination of the parents' states, with none below 0


class Outlook(NamedTuple):
    """What a decision faces in each case that it can know of, weighted by that case's chance."""

    chances: Array
    utilities: Array  # by option
    sizes: Array  # by option: the gain and the loss together
    choices: Array  # the best option or, of several, the first


class PayoffNetwork:
    """A network of tables with one more variable for each part of a payoff.

    A part's moments are figures of which the expected values are wanted: its gain, its loss, and
    perhaps more. Each is scaled down to a probability, and a last state takes what is left.
    """

    def __init__(
        self, tables: Elimination, parts: Iterable[PayoffPart], exact: bool = False, width: int = 2
    ) -> None:
        """`width` is how many moments each part has."""
        self.exact, self._start = exact, len(tables.graph.states)
        self.payoffs, scales, added = list[int](), [], {}
        for variable, (payoff, parents, moments) in enumerate(parts, self._start):
            # The scales are powers of 2, so that dividing by them changes no digit.
            powers = [math.frexp(top * width)[1] for top in np.maximum.reduce(moments).tolist()]
            scale: Any = [(Fraction(2) if exact else 2.0) ** power for power in powers]
            rows = np.empty((len(moments), width + 1), moments.dtype)
            rows[:, width] = 1 - np.add.reduce(np.divide(moments, scale, rows[:, :width]), 1)
            added[variable] = parents, Table(rows, rows)
            self.payoffs.append(payoff)
            scales.append(scale)
        self.scales = np.array(scales, object if exact else float).reshape(-1, width)
        self.tables = tables.with_tables(added)

    def parts_of(self, payoffs: Collection[int]) -> list[int]:
        return [part for part, payoff in enumerate(self.payoffs) if payoff in payoffs]

    def moments(
        self, tables: Elimination, parts: Sequence[int], joint: Sequence[int], evidence: Evidence
    ) -> tuple[Array, Array]:
        """Return P(joint | evidence), flat, and each part's expected moments times that."""
        variables = [self._start + part for part in parts]
        if not parts:
            chances = tables.posterior(joint, evidence, self.exact)
            return chances, self.scales[:0, :, None] * chances
        found = tables.marginals(variables, evidence, self.exact, joint)
        found = found.reshape(len(parts), self.scales.shape[1] + 1, -1)
        return np.add.reduce(found[0]), found[:, :-1] * self.scales.take(parts, 0)[..., None]

    def utilities_by_state(
        self, decision: int, payoffs: Collection[int], candidates: Sequence[int], evidence: Evidence
    ) -> list[Array]:
        """Return what `gain` takes for each candidate, for a decision that stands alone."""
        if not candidates:
            return []
        tables, options = self.tables, self.tables.graph.states[decision]
        sizes = tables.sizes(candidates)
        gains, losses = totals = np.zeros((2, sum(sizes), options))
        for part in self.parts_of(payoffs):
            found = tables.marginals(candidates, evidence, joint=[self._start + part, decision])
            found = found.reshape(sum(sizes), -1, options).swapaxes(0, 1)
            totals += found[:2] * self.scales[part, :2, None, None] * options
        return np.split(gains - losses, np.cumsum(sizes)[:-1])


class Induction:
    """The best policies for some stages, and the moments of some payoffs under them."""

    def __init__(
        self,
        network: PayoffNetwork,
        evidence: Evidence,
        stages: Sequence[Stage],
        payoffs: Collection[int],
        names: Sequence[str],
        ties: Sequence[float] = (),
    ) -> None:
        """Solve from the last stage back. `ties` and `names` have an entry for each stage."""
        self._network, self._evidence, self._stages = network, evidence, stages
        self.parts = network.parts_of(payoffs)
        self.outlooks: list[Outlook] = []
        later: dict[int, tuple[Sequence[int], Table]] = {}
        if not stages:
            self.moments = network.moments(network.tables, self.parts, (), evidence)[1][..., 0]
        for place in reversed(range(len(stages))):
            decision, parents, own = stages[place]
            options = network.tables.graph.states[decision]
            _check_size(names[place], options * math.prod(network.tables.sizes(parents)))
            # The first stage takes all the payoffs, since it also gives their expected values.
            parts = network.parts_of(own) if place > 0 else self.parts
            chances, moments = network.moments(
                network.tables.with_tables(later), parts, [*parents, decision], evidence
            )
            # The decision is a uniform root, so times `options` these are given each option.
            chances = chances[::options] * options
            moments = moments.reshape(*moments.shape[:2], len(chances), options) * options
            affected = [i for i, part in enumerate(parts) if network.payoffs[part] in own]
            totals = np.add.reduce(moments.take(affected, 0))
            utilities, sizes = totals[GAIN] - totals[LOSS], totals[GAIN] + totals[LOSS]
            tie = ties[place] if ties else TIE
            choices = best(utilities, sizes, 0 if network.exact else tie)
            self.outlooks.insert(0, Outlook(chances, utilities, sizes, choices))
            if place > 0:
                later[decision] = parents, policy_table(choices, options)
            else:
                self._first = moments
                self.moments = np.add.reduce(moments[:, :, np.arange(len(choices)), choices], 2)

    @property
    def by_option(self) -> Array:
        """The expected moments by part, by moment, and by option of the first decision."""
        return np.asarray(self._first.sum(axis=2))

    @cached_property
    def _followed(self) -> Elimination:
        """The network in which every decision but the last follows its best policy."""
        tables, policies = self._network.tables, {}
        for place, (decision, parents, _) in enumerate(self._stages[:-1]):
            options = tables.graph.states[decision]
            policies[decision] = parents, policy_table(self.outlooks[place].choices, options)
        return tables.with_tables(policies)

    def arising(self, place: int) -> Array:
        """Return which of a stage's cases can arise, if the earlier decisions are the best."""
        parents = self._stages[place].parents
        if place == 0 or not parents:
            return np.asarray(self.outlooks[place].chances > 0)
        return np.asarray(self._followed.posterior(parents, self._evidence) > 0)


def best(utilities: Array, sizes: Array, tie: float) -> Array:
    """Return the first option in each row that is within `tie` of the best, for their sizes."""
    top = np.arange(len(sizes)), utilities.argmax(1), None  # indexes each row's best, as a column
    return np.asarray((utilities + tie * (sizes + sizes[top]) >= utilities[top]).argmax(1))


def policy_table(choices: Array, options: int) -> Table:
    """Return the table of a decision that always takes these choices."""
    rows = np.zeros((choices.size, options))
    rows[np.arange(choices.size), choices.ravel()] = 1
    return Table(rows, rows)


def _check_size(decision: str, entries: int) -> None:
    if entries > limits.POLICY_ENTRIES:
        count = amount(entries) if entries < 1e300 else "far too many"
        raise TooLarge(
            f"the policy of {quote(decision)} would have {count} entries, and the limit is "
            f"{limits.POLICY_ENTRIES:,}. It remembers all that earlier decisions knew: let them "
            "know less, or know the state that sums up the past."
        )
