"""A target's joint probability with evidence that changes one finding at a time.

Every slot of one tape is kept, so a change recomputes only the path from its table to the answer.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Mapping, MutableMapping
from dataclasses import replace

import numpy as np

from bnet.inference.engine import Engine, log_scale
from bnet.inference.joints import log_joint
from bnet.inference.numbers import LOGS, log_contract
from bnet.inference.run import factors
from bnet.model.evidence import Evidence, Weights, times
from bnet.model.tables import Array

_KEPT = 10**7  # entries, past which each change is a query of its own


class WhatIf:
    """`base` always holds. On top of it, each of `variables` has weights, or none."""

    def __init__(
        self,
        engine: Engine,
        target: int,
        base: Evidence,
        variables: Collection[int],
        start: dict[int, Weights],
    ) -> None:
        self.engine, self.target, self.base, self.weights = engine, target, base, dict(start)
        inputs = self._inputs = engine.inputs(base)
        free = engine.free([target], inputs)
        question = engine.question(inputs, joint=free, scaled=False)
        program = engine.plan(question._replace(weighted=question.weighted.union(variables)))
        self._values: dict[int, Array] = {}
        if not free or program.sliced or program.tape.cost > min(_KEPT, engine.budget.memory / 8):
            return
        self._program, tape = program, program.tape
        self._tables = factors(program, engine.graph, inputs, LOGS)
        self._values.update(enumerate(self._tables))
        self._values.update(
            {program.slots[v]: self._weighed(v, weights) for v, weights in start.items()}
        )
        self._user = {}
        for filled, (slots, step) in enumerate(tape.steps, tape.factors):
            self._values[filled] = log_contract(step, map(self._values.__getitem__, slots), False)
            self._user.update(dict.fromkeys(slots, filled))

    def now(self) -> Array:
        """log P(state, evidence) for each state of the target."""
        return self._answer(self._values, {})

    def peek(self, variable: int, weights: Weights | None) -> Array:
        """What `now` would be with these weights on a variable."""
        values = ChainMap({}, self._values)
        self._change(values, variable, weights)
        return self._answer(values, {variable: weights})

    def set(self, variable: int, weights: Weights) -> None:
        self.weights[variable] = weights
        self._change(self._values, variable, weights)

    def evidence(self, changes: Mapping[int, Weights | None]) -> Evidence:
        """All that holds, with each certain state as an observation."""
        observed, soft = dict(self.base.observed), dict(self.base.weights)
        for variable, new in {**self.weights, **changes}.items():
            if new is None:
                continue
            if variable not in observed and sum(new) == max(new) == 1:
                observed[variable] = new.index(1)
            else:
                soft[variable] = times(new, soft.get(variable))
        return replace(self.base, observed=observed, weights=soft)

    def _answer(
        self, values: MutableMapping[int, Array], changes: Mapping[int, Weights | None]
    ) -> Array:
        if not self._values:
            return log_joint(self.engine, self.target, self.evidence(changes))
        return values[self._program.tape.answer] + log_scale(self.base)

    def _weighed(self, variable: int, weights: Weights | None) -> Array:
        table = self._tables[self._program.slots[variable]]
        if weights is None:
            return table
        logs = LOGS.convert(np.array(weights, dtype=float))
        known = self._inputs.states.get(variable, 0 if len(weights) == 1 else None)
        return np.asarray(table + (logs if known is None else logs[known]))

    def _change(
        self, values: MutableMapping[int, Array], variable: int, weights: Weights | None
    ) -> None:
        if not self._values:
            return
        tape, slot = self._program.tape, self._program.slots[variable]
        values[slot] = self._weighed(variable, weights)
        while slot in self._user:
            slot = self._user[slot]
            slots, step = tape.steps[slot - tape.factors]
            values[slot] = log_contract(step, map(values.__getitem__, slots), False)
