"""Unrolling a chain in time to more steps, or fewer, than its model declares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bnet.inference import Engine, make_engine
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.values import Given
from bnet.spec import variants
from bnet.spec.document import is_frame
from bnet.support.data_frames import as_pandas


def with_steps(engine: Engine, names: Iterable[str], steps: int, fewer: bool = False) -> Engine:
    """Return an engine in which these repeated nodes have at least so many steps.

    The nodes that are paired with them follow. With `fewer`, they have exactly so many.
    """
    model = variants.with_steps(engine.model, names, steps, fewer)
    return engine if model is engine.model else make_engine(model, engine.budget)


def resolve_steps(
    engine: Engine, evidence: Any, likelihood: Given, do: Given
) -> tuple[Engine, Evidence]:
    """Resolve evidence that may be a frame with a row for each step.

    Return it with the engine to ask, which has more steps if the frame is longer than the model.
    """
    evidence = as_pandas(evidence)
    if is_frame(evidence) and engine.model.repeated:
        from bnet.cases.time_series import as_evidence, repeated_columns

        if names := repeated_columns(engine.model, evidence):
            engine = with_steps(engine, names, len(evidence))
            evidence = as_evidence(engine.model, evidence)
    return engine, resolve(engine.model, evidence, likelihood, do)
