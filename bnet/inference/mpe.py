"""The most probable explanation: eliminate with max for sum, then trace the choices back."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from bnet.inference.engine import Engine, log_scale
from bnet.inference.numbers import LOGS, aligned
from bnet.inference.plan import Tape
from bnet.inference.run import slices
from bnet.inference.scopes import symbol
from bnet.model.evidence import Evidence
from bnet.model.tables import Array


def most_probable(
    engine: Engine, variables: Sequence[int], evidence: Evidence
) -> tuple[list[int], float]:
    """The variables' best states together, and the log of their probability given the evidence.

    Every other variable is summed out first, the helpers of noisy-MAX nodes among them.
    """
    inputs = engine.inputs(evidence)
    free = engine.free(variables, inputs)
    program = engine.program(engine.question(inputs, best=free, scaled=False))
    total = engine.log_probability(evidence) - log_scale(evidence)
    if total == -math.inf:
        raise engine.impossible(evidence)
    best, chosen = -math.inf, {}
    for fixed, outputs in slices(program, engine.graph, inputs, LOGS):
        if outputs[0] > best:
            kept = dict(zip(program.outputs, outputs, strict=True))
            best, chosen = float(outputs[0]), _trace_back(program.tape, kept) | fixed
            del kept
        del outputs
    states = [chosen.get(symbol(v), inputs.states.get(v, 0)) for v in variables]
    return states, min(best - total, 0.0)


def _trace_back(tape: Tape, values: Mapping[int, Array]) -> dict[str, int]:
    chosen: dict[str, int] = {}
    for inputs, step in reversed(tape.steps[tape.first_max - tape.factors :]):
        gone = "".join([name for name in dict.fromkeys("".join(step.scopes)) if name not in chosen])
        if gone:
            parts = [
                aligned(
                    np.asarray(values[slot])[tuple([chosen.get(n, slice(None)) for n in scope])],
                    "".join([name for name in scope if name in gone]),
                    gone,
                )
                for slot, scope in zip(inputs, step.scopes, strict=True)
            ]
            scores = reduce(np.add, parts)
            chosen.update(
                zip(gone, map(int, np.unravel_index(scores.argmax(), scores.shape)), strict=True)
            )
    return chosen
