"""The most probable explanation: eliminate with max for sum, then trace the choices back."""

from __future__ import annotations

import math
from collections.abc import Sequence

from bnet.inference.engine import Engine, log_scale
from bnet.inference.numbers import LOGS
from bnet.inference.program import Program
from bnet.inference.run import slices
from bnet.inference.scopes import symbol
from bnet.inference.traceback import trace_back
from bnet.model.evidence import Evidence
from bnet.model.tables import Array


def most_probable(
    engine: Engine, variables: Sequence[int], evidence: Evidence
) -> tuple[list[int], float]:
    """The variables' best states together, and the log of their probability given the evidence.

    Every other variable is summed out first, the helpers of noisy-MAX nodes among them.
    """
    inputs = engine.inputs(evidence)
    # The sum over a gate's step has one term, if its parents are all chosen, so it is a maximum.
    graph, settled = engine.graph, {*variables, *inputs.states}
    needed, steps = set(graph.ancestors(settled | inputs.weights.keys(), inputs.forced)), []
    for helper in graph.certain:
        if helper in needed and settled.issuperset(graph.parents[helper]):
            settled.add(helper)
            steps.append(helper)
    free = engine.free([*variables, *steps], inputs)
    program = engine.program(engine.question(inputs, best=free, scaled=False))
    total = engine.log_probability(evidence) - log_scale(evidence)
    if total == -math.inf:
        raise engine.impossible(evidence)
    best, chosen = -math.inf, {}
    for fixed, outputs in slices(program, engine.graph, inputs, LOGS):
        if outputs[0] > best:
            best, chosen = float(outputs[0]), _trace_back(program, outputs) | fixed
        del outputs  # before the next slice makes its own
    states = [chosen.get(symbol(v), inputs.states.get(v, 0)) for v in variables]
    return states, min(best - total, 0.0)


def _trace_back(program: Program, outputs: list[Array]) -> dict[str, int]:
    chosen: dict[str, Array] = {}
    values, tape = dict(zip(program.outputs, outputs, strict=True)), program.tape
    trace_back(
        tape, tape.first_max, values, chosen, 1, lambda scores, rows: scores.argmax(axis=1)[rows]
    )
    return {name: int(states[0]) for name, states in chosen.items()}
