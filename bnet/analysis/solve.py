"""The best policy for every decision, and what they are worth together."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import pandas as pd

from bnet.inference import solver_of
from bnet.model.evidence.findings import resolve
from bnet.model.evidence.given import Given
from bnet.model.labels import states_index
from bnet.model.policy import NEVER, Axis, Policy
from bnet.network import Network
from bnet.support.caching import cached_property
from bnet.support.text import printable, to_within

if TYPE_CHECKING:
    from bnet.inference import Strategy

_ALWAYS = Axis("", ["always"])


class Solution:
    """It prints as a sentence for each decision, and then the expected utility."""

    def __init__(self, strategy: Strategy) -> None:
        self._strategy = strategy
        self.expected_utility: float | Fraction = strategy.expected_utility
        self.error: float = strategy.error  # what that is accurate to; 0 without quantities

    @cached_property
    def policies(self) -> dict[str, pd.Series[str]]:
        """For each decision, the best option in each case that can arise under these policies.

        It is indexed by what bears on it or, if nothing does, by the one case "always".
        """
        return {name: _series(policy) for name, policy in self._strategy.policies.items()}

    @cached_property
    def rules(self) -> Mapping[str, str]:
        """Each policy in words."""
        return {name: policy.words() for name, policy in self._strategy.policies.items()}

    @cached_property
    def unworded(self) -> list[str]:
        """The decisions whose policies are too long for words, so that a rule only says so."""
        return [name for name, each in self._strategy.policies.items() if each.sentence() is None]

    @cached_property
    def payoffs(self) -> pd.Series[Any]:
        """The expected value of each payoff. A decision's own has that decision's name."""
        names = pd.Index([each.name for each in self._strategy.model.utilities], name="payoff")
        return pd.Series(self._strategy.payoffs, names, name="expected utility", copy=True)

    def __repr__(self) -> str:
        value = self.expected_utility
        total = str(value) if isinstance(value, Fraction) else to_within(value, self.error)
        return "\n".join([*map(printable, self.rules.values()), f"Expected utility: {total}"])


def solve(
    net: Network,
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
    exact: bool = False,
) -> Solution:
    """The policies of greatest expected utility, given what is known now.

    Naming a decision in the evidence makes that choice. Of options that tie, the first is taken.
    """
    known = resolve(net.model, evidence, likelihood, do)
    return Solution(solver_of(net.engine).strategy(known, exact))


def _series(policy: Policy) -> pd.Series[str]:
    axes, choices = policy.axes, policy.choices.reshape(policy.choices.shape or 1)
    cases = (choices != NEVER).nonzero()
    levels: list[Any] = [states_index(tuple(axis.states)) for axis in axes or [_ALWAYS]]
    index: pd.Index[Any]
    if levels[1:]:
        names = [axis.name for axis in axes]
        index = pd.MultiIndex(levels, cases, names=names, verify_integrity=False)
    else:
        index = levels[0].view() if len(cases[0]) == choices.size else levels[0].take(cases[0])
        index.name = axes[0].name if axes else None
    options = states_index(policy.decision.states).array.take(choices[cases])
    return pd.Series(options, index, name=policy.decision.name, copy=False)
