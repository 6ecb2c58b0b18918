"""How the answer to each saved query moves from one model to another."""

from __future__ import annotations

import itertools
import math
from contextlib import suppress
from typing import Any, NamedTuple

from bnet.checks.saved_queries import answer
from bnet.errors import BnetError, ModelError
from bnet.model.evidence.findings import resolve
from bnet.model.model import Model, SavedQuery
from bnet.network import Network
from bnet.support.text import quote


class Move(NamedTuple):
    """A saved query's answers in the two models, by the states of its targets or by option."""

    name: str
    target: str
    old: dict[str, float]
    new: dict[str, float]
    error: float  # the most that either answer may be out by
    refusals: dict[str, str]  # why the "old" or the "new" model has no answer

    def changed(self) -> list[str]:
        """Return the states that have moved by more than their errors, with the furthest first."""
        gaps = {
            s: abs(self.new.get(s, math.inf) - self.old.get(s, -math.inf))
            for s in self.old | self.new
        }
        sizes = {s: abs(self.old.get(s, 0)) for s in gaps}
        found = [s for s, gap in gaps.items() if gap > 2 * self.error + 1e-9 * sizes[s]]
        return sorted(found, key=lambda state: -float(f"{gaps[state]:.9g}"))

    def as_data(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "name"}


def moves(old: Network, new: Network) -> list[Move]:
    """Put each saved query of either model to both. If both have it, it is the new one's."""
    found = []
    for query in {each.name: each for each in (*old.model.queries, *new.model.queries)}.values():
        answers: dict[str, dict[str, float]] = {"old": {}, "new": {}}
        error, refusals = 0.0, {}
        for side, net, other in (("old", old, new), ("new", new, old)):
            try:
                outcome = answer(net, _for_model(query, net.model, other.model))
            except ModelError as refusal:
                refusals[side] = refusal.problems[0].cause.removeprefix(
                    f"query {quote(query.name)}: "
                )
                continue
            states = map(", ".join, itertools.product(*outcome.axes.values()))
            answers[side] = dict(zip(states, map(float, outcome.values), strict=True))
            error = max(error, 0.0 if outcome.errors is None else float(outcome.errors.max()))
        target = query.decision or ", ".join(query.targets)
        found.append(Move(query.name, target, answers["old"], answers["new"], error, refusals))
    return found


def _for_model(query: SavedQuery, model: Model, other: Model) -> SavedQuery:
    """Return the question alone, with a finding for each copy if the model has no repeats."""
    query = query._replace(expect={})
    if other.repeated and not model.repeated:
        with suppress(BnetError):  # asking it says what is wrong
            known = resolve(other, query.evidence).expanded()
            return query._replace(
                evidence={other.variables[v]: known.value(v) for v in known.findings}
            )
    return query
