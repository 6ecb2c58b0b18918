"""The most probable explanation, as users see it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bnet.support.caching import cached_property

if TYPE_CHECKING:
    import pandas as pd


class Explanation:
    """The most probable states of some variables together, as `Network.mpe` returns them.

    Examples
    --------
    >>> import bnet
    >>> best = bnet.example("asia").mpe({"xray": "yes"}, over=["lung", "tub"])
    >>> best.states
    {'lung': 'yes', 'tub': 'no'}
    """

    def __init__(
        self,
        states: Callable[[], dict[Any, str]],
        path: Callable[[], pd.DataFrame],
        log_probability: Callable[[], float],
    ) -> None:
        # Each is made when it is first read. On a long chain, a name for each step takes far longer
        # to make than the path does to find.
        self._make_states, self._make_path, self._make_log = states, path, log_probability

    def __repr__(self) -> str:
        return f"Explanation(states={self.states}, log_probability={self.log_probability})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Explanation):
            return NotImplemented
        return self.log_probability == other.log_probability and self.states == other.states

    def __getstate__(self) -> dict[str, Any]:
        return {"states": self.states, "path": self.path, "log_probability": self.log_probability}

    @cached_property
    def states(self) -> dict[Any, str]:
        """The state of each variable that is explained, and is neither observed nor set.

        Returns
        -------
        dict
            By the variable's name. With `sequence`, a key is a pair of a sequence and a name.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("umbrella").mpe({"Umbrella": ["no"]}, over=["Rain_1", "Rain_2"]).states
        {'Rain_1': 'no', 'Rain_2': 'no'}
        """
        return self._make_states()

    @cached_property
    def path(self) -> pd.DataFrame:
        """The same states as a table, together with any of those nodes' that were observed or set.

        Returns
        -------
        pandas.DataFrame
            A row for each step, from 1, and a categorical column for each node. A node that is not
            repeated has its one state in every row, and one whose copies are not these steps has no
            column. With `sequence`, the rows are indexed by the sequence and the step.

        Examples
        --------
        >>> import bnet
        >>> seen = {"Umbrella": ["yes", "yes", "no", "no", "no"]}
        >>> bnet.example("umbrella").mpe(seen, over="Rain").path["Rain"].tolist()
        ['yes', 'yes', 'no', 'no', 'no']
        """
        return self._make_path()

    @cached_property
    def log_probability(self) -> float:
        """The natural logarithm of the probability of all the states, given the evidence.

        Returns
        -------
        float
            With `sequence`, it is the sum over the sequences.

        Examples
        --------
        >>> import bnet
        >>> best = bnet.example("asia").mpe({"xray": "yes"}, over=["lung", "tub"])
        >>> round(best.log_probability, 3)
        -0.726
        """
        return self._make_log()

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
