"""The probability of each of many sequences."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnet import methods
from bnet.cases import frames
from bnet.cases.time_series import read_rows
from bnet.errors import QueryError
from bnet.inference import Backend, Engine
from bnet.model.evidence.findings import Evidence
from bnet.over_time.timeline import Timeline
from bnet.support.arrays import Array
from bnet.support.text import listing


def log_probabilities(
    engine: Engine,
    frame: pd.DataFrame,
    sequence: Hashable,
    given: Mapping[str, Any],
    errors: frames.Errors,
    on_unknown: frames.Unknown,
) -> pd.Series[float]:
    """Answer `Network.log_probabilities` for sequences."""
    is_lenient = frames.is_lenient(errors, on_unknown)
    rows = read_rows(engine.model, frame, sequence, is_lenient)
    timeline = Timeline(engine, rows.repeated(engine.model), rows, given, None)
    _check_apart(timeline.known, rows.sequences.codes)
    logs, method = timeline.answer(
        lambda stepwise: (
            stepwise.log_probabilities(),
            methods.of_steps(engine.model, timeline.findings.nodes),
        ),
        _unrolled,
    )
    logs = logs - rows.log_widths
    if on_unknown != "blank":
        logs[rows.has_unknown] = np.nan
    return methods.record(pd.Series(logs, rows.names, name="log_probability", copy=False), method)


def _unrolled(each: Iterator[tuple[Engine, Evidence]]) -> tuple[Array, str]:
    logs, used = [], []
    for engine, known in each:
        logs.append(engine.log_probability(known))
        used.append(methods.of_question(engine, (), known, Backend.log_probability))
    return np.array(logs), methods.of_several(used)


def _check_apart(known: Evidence, columns: Mapping[str, Any]) -> None:
    given = {known.model.node_of[v].name for v in (*known.observed, *known.forced)}
    if twice := sorted(given & columns.keys()):
        raise QueryError(f"{listing(twice)} is given for all rows, and is also a column: keep one")
