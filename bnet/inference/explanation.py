"""The most probable explanation, as users see it."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Explanation:
    """The most probable states of some variables together, as `Network.mpe` returns them.

    Attributes
    ----------
    states : dict of str to str
        Each variable's state in the explanation.
    log_probability : float
        The natural logarithm of the probability of all those states, given the evidence.

    Examples
    --------
    >>> import bnet
    >>> best = bnet.example("asia").mpe({"xray": "yes"}, over=["lung", "tub"])
    >>> best.states
    {'lung': 'yes', 'tub': 'no'}
    """

    states: dict[str, str]
    log_probability: float

    @property
    def probability(self) -> float:
        """The probability of all the states together, given the evidence.

        Returns
        -------
        float
            On a long chain it may round to 0, where `log_probability` is still finite.

        Examples
        --------
        >>> import bnet
        >>> best = bnet.example("asia").mpe({"xray": "yes"}, over=["lung", "tub"])
        >>> round(best.probability, 3)
        0.484
        """
        return math.exp(self.log_probability)
