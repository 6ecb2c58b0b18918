"""A tape that is run again and again, without the work that is the same each time.

Steps that no evidence reaches are run once, and their results stand in as factors. The arithmetic
is the same as the tape's, to the last bit.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from operator import itemgetter
from typing import Any

from bnet.inference.plan import Tape
from bnet.model.tables import Array

_KEPT = 2**16  # entries, which bounds what a cached plan holds on to


class Shortcut:
    def __init__(
        self,
        tape: Tape,
        tables: Sequence[Array],
        touched: Sequence[tuple[int, Sequence[int]]],
        observed: Container[int],
        outputs: Sequence[int],
    ) -> None:
        self._lookups = []
        for slot, axes in touched:
            # With the observed axes first, their states are the whole index.
            first = [i for _, i in sorted((v not in observed, i) for i, v in enumerate(axes))]
            states = itemgetter(*[variable for variable in axes if variable in observed])
            self._lookups.append((slot, tables[slot].transpose(first), states))
        varying = {slot for slot, _ in touched}
        values: list[Any] = [*tables, *[None] * len(tape.steps)]
        self._steps = []
        read, room = set(outputs), _KEPT
        for slot, (inputs, step) in enumerate(tape.steps, tape.factors):
            if varying.isdisjoint(inputs) and (size := tape.size(step.result)) <= room:
                room -= size
                values[slot] = step.kernel(*map(values.__getitem__, inputs))
            else:
                varying.add(slot)
                read.update(inputs)
                alone = slice(inputs[0], inputs[0] + 1)  # an itemgetter of one index gives no tuple
                operands = itemgetter(*inputs) if len(inputs) > 1 else itemgetter(alone)
                self._steps.append((slot, step.kernel, operands))
        self._values: list[Any] = [
            value if slot in read else None for slot, value in enumerate(values)
        ]
        self._outputs = outputs

    def run(self, states: Mapping[int, int]) -> list[Array]:
        values = self._values.copy()
        for slot, table, index in self._lookups:
            values[slot] = table[index(states)]
        for slot, kernel, operands in self._steps:
            values[slot] = kernel(*operands(values))
        return [values[slot] for slot in self._outputs]
