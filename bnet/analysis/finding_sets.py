"""One target under many sets of findings, which are asked together as rows with blanks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from bnet import methods
from bnet.inference import BLANK, Backend, Cases, Engine, NetworkEngine
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array

_MOST_FINDINGS = 2000  # since the rows have a field for every finding in every set


def revising_engine(engine: Engine, involved: list[int], base: Evidence) -> NetworkEngine | None:
    """Return an engine that can revise an answer as findings change, or None if rows are to serve.

    `involved` has the target, and then the findings that change. Rows serve where each set has
    best policies of its own, and where all these variables are linear Gaussian.
    """
    plain, _ = engine.following(involved[:1], base)
    if plain.model is not engine.model:
        return None
    if len(involved) > _MOST_FINDINGS or not plain.model.quantities:
        return plain
    method = plain.method([*involved, *base.findings], base.only([]))
    return None if method == methods.GAUSSIAN else plain


class FindingSets:
    """`included` has a row for each set, which says which of the `parts` it adds to the `base`."""

    def __init__(
        self,
        engine: Engine,
        target: int,
        base: Evidence,
        parts: Sequence[Evidence],
        included: Array,
    ) -> None:
        node_of, others = engine.model.node_of, []
        codes, numbers = dict[int, Array](), dict[int, Array]()
        uses = Counter([target, *base.forced, *(v for e in (base, *parts) for v in e.findings)])
        for place, part in enumerate(parts):
            is_plain = not (part.weights or part.intervals) and all(
                uses[v] == 1 and (node_of[v].kind.law if v in part.numbers else not node_of[v].bins)
                for v in part.observed
            )
            if is_plain:
                has_it = included[:, place]
                codes |= {v: np.where(has_it, state, BLANK) for v, state in part.observed.items()}
                numbers |= {v: np.where(has_it, x, np.nan) for v, x in part.numbers.items()}
            else:
                others.append(place)
        # The parts that cannot be columns are evidence, so only sets that agree on them share it.
        cases, self._groups = Cases(codes, len(included), numbers), []
        choices, which = np.unique(included[:, others], axis=0, return_inverse=True)
        for group, chosen in enumerate(choices):
            shared = reduce(Evidence.merged, [parts[i] for i in np.compress(chosen, others)], base)
            self._groups.append((cases.take(np.flatnonzero(which == group)), shared))
        self._places = np.argsort(np.argsort(which.ravel(), kind="stable"))
        self.method = methods.of_several(
            engine.method([target, *codes], shared, Backend.score, rows)
            for rows, shared in self._groups
        )

    def answer(self, task: Callable[[Cases, Evidence], Array]) -> Array:
        """Return a row for each set, from one of the engine's tasks for rows."""
        return np.asarray(np.concatenate([task(*group) for group in self._groups])[self._places])
