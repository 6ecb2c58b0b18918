"""A posterior as the findings arrive."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from bnet.errors import QueryError
from bnet.model.evidence.findings import Evidence, resolve
from bnet.model.evidence.given import Given
from bnet.model.evidence.lookup import find_variable
from bnet.model.labels import wants_summaries
from bnet.model.model import Model
from bnet.network import Network
from bnet.support.arguments import is_several


def trace(
    net: Network,
    target: str,
    steps: Iterable[Mapping[Any, Any]] | Mapping[Any, Any],
    evidence: Given = None,
    *,
    likelihood: Given = None,
    do: Given = None,
) -> pd.DataFrame:
    """The posterior after each step, with a column per state. Row 0 is before the first.

    A step is evidence, and adds to those before. On a repeated node it goes on from the last
    step's copy. One mapping in place of a list makes a step of each of its findings. Any
    `evidence` holds from row 0, as does any choice. `attrs["steps"]` describes the steps.
    """
    model = net.model
    variable, base = (
        find_variable(model, target),
        resolve(model, evidence, likelihood, do).expanded(),
    )
    stages = list(_stages(model, steps, base))
    for stage in stages:  # a choice is no finding, and holds from the start
        base.forced |= stage.forced
    stages = [stage for stage in stages if stage.findings or not stage.forced]
    summarise = wants_summaries(model.owners[variable])
    rows, figures = net.engine.trace(variable, base, stages, summarise)
    frame = pd.DataFrame(rows, pd.RangeIndex(len(rows), name="step"), net.labels.index(variable))
    frame.attrs["steps"] = tuple(", ".join(map(stage.describe, stage.findings)) for stage in stages)
    if summarise:
        frame.attrs["summaries"] = dict(enumerate(figures))
    return frame


def _stages(model: Model, steps: Any, base: Evidence) -> Iterator[Evidence]:
    used: Counter[str] = Counter()
    for variable in base.findings:
        _note_copy(model, variable, used)
    split = hasattr(steps, "items")
    if not is_several(steps):
        raise QueryError("the steps must be a list of evidence, such as [{'A': 'x'}, {'B': 'y'}]")
    for step in [dict([item]) for item in steps.items()] if split else steps:
        stage = resolve(model, step, after=used)
        for variable in stage.findings:
            _note_copy(model, variable, used)
        one_by_one = split and not stage.forced
        yield from (stage.only([v]) for v in sorted(stage.findings)) if one_by_one else [stage]


def _note_copy(model: Model, variable: int, used: Counter[str]) -> None:
    name = model.owners[variable].name
    used[name] = max(used[name], variable - model.copies[name][0] + 1)
