"""Findings whose likelihood is a peak too narrow for the drawn cases to land on.

A case that just misses such a peak gets no weight, so nothing in the weights shows the loss. It
shows if the node is drawn too: values fall beside the number, from cases that could not give it.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bnet.errors import TooLarge
from bnet.expressions.arrays import Values
from bnet.model.draws import even_uniforms
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import quote

_NEAREST = 400  # drawn values that are looked at, around a number
_MISS = 8  # a case misses if the logarithm of its likelihood is so far below that of its own value
_SHARE = 0.02  # of those values, from which their misses matter
_HITS = 30  # cases on a peak, with which the weights show how uncertain it is
_TOP = 50  # of a state's cases, whose weights are compared
_STEEP = 10  # a fall in their logarithms, from which they have not reached a peak
_RISE = 4  # times that fall, by which the peak may be higher


class NearMisses:
    """It looks at the first batch of cases, which stands for the others."""

    def __init__(self) -> None:
        self._drawn: dict[Node, tuple[Array, Array]] = {}  # values, and their log-likelihoods
        self._hits: dict[str, float] = {}  # that are due in a batch, by node
        self._batches: list[int] = []
        self._unsettled = ""  # a variable with a state whose weights are still rising

    def note(self, node: Node, inputs: Values, number: float, rows: int) -> None:
        law = node.kind.law
        assert law
        assert node.bins
        if self._batches or node.domain.whole or not (law.has_density and law.inputs):
            return
        if node not in self._drawn:
            values = law.draw(inputs, (), even_uniforms(0, rows))
            self._drawn[node] = values, np.broadcast_to(law.log_likelihood(inputs, values), rows)
        values, own = self._drawn[node]
        distances = np.abs(values - number)
        near = np.argpartition(distances, min(_NEAREST, rows - 1))[:_NEAREST]
        given = {index: np.broadcast_to(inputs[index], rows)[near] for index in law.inputs}
        missed = near[law.log_likelihood(given, np.asarray(number)) < own[near] - _MISS]
        reach = distances[missed].max(initial=0)
        # Misses that all keep their distance come from a peak that is somewhere else.
        if len(missed) > _SHARE * len(near) and distances[missed].min() < reach / 3:
            hits = np.exp(-own[missed]).sum() / (2 * reach)  # a peak is as wide as it is low
            self._hits[node.name] = min(hits, self._hits.get(node.name, np.inf))

    def end_batch(self, logs: Array, states: Mapping[str, Array]) -> None:
        """`logs` are the cases' weights, and `states` what each discrete variable has in them.

        Many readings together can make a narrow peak, though each is wide. A state that needs it
        then has a few weights far above its others, and its unseen ones could go on rising.
        """
        if self._drawn and not self._batches:
            order, total = np.argsort(-logs), np.logaddexp.reduce(logs)
            for name, own in states.items():
                ranked = own[order]
                for state in np.flatnonzero(np.bincount(ranked) > _TOP):
                    best, last = logs[order[np.flatnonzero(ranked == state)[[0, _TOP]]]]
                    if _STEEP < best - last < np.inf and best + _RISE * (best - last) > total:
                        self._unsettled = name
        self._batches.append(len(logs))
        self._drawn = {}

    def check(self) -> None:
        if self._unsettled:
            raise TooLarge(
                f"with one state of {quote(self._unsettled)}, the numbers have a likelihood too "
                "narrow for the cases that were drawn: ask for the exact answer"
            )
        for name, hits in self._hits.items():
            if hits * sum(self._batches) / self._batches[0] < _HITS:
                raise TooLarge(
                    f"the number for {quote(name)} has a likelihood too narrow for the cases that "
                    "were drawn: draw more samples, give an interval, or ask for the exact answer"
                )
