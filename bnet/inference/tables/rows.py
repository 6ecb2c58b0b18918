"""Many cases at once: their posteriors, their expected counts, and their blanks drawn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet import core
from bnet.core import Findings, Question, question
from bnet.inference.cases import Cases
from bnet.inference.tables.elimination import Elimination, log_scale, split
from bnet.model.evidence.findings import Evidence
from bnet.model.tables import Table
from bnet.support.arrays import Array

_NOTHING = Findings({}, {}, {})


def score(tables: Elimination, joint: Sequence[int], cases: Cases, evidence: Evidence) -> Array:
    """Return each row's `joint` posterior (NaN if impossible), or else its log-probability."""
    values = core.allocate((cases.length, math.prod(tables.sizes(joint))))
    asked = question(core.POSTERIOR if joint else core.JOINT, tables.findings(evidence), joint)
    _call(tables, core.library.bnet_score, asked, cases, core.pointer(values))
    return values if joint else values + log_scale(evidence)


def gradient(tables: Elimination, cases: Cases, weights: Array) -> tuple[Array, dict[Table, Array]]:
    """Return each row's log-probability, and the gradient of their weighted sum by table."""
    sizes = [table.entries for table in tables.graph.tables]
    logs, values = core.allocate(cases.length), core.allocate(sum(sizes))
    pointers = map(core.pointer, (np.array(weights, float), logs, values))
    _call(tables, core.library.bnet_count, question(core.COUNTS, _NOTHING), cases, *pointers)
    found: dict[Table, Array] = {}
    for table, own in zip(tables.graph.tables, split(values, sizes), strict=True):
        found[table] = found.get(table, 0) + own.reshape(table.values.shape)
    return logs, found


def draw(tables: Elimination, cases: Cases, evidence: Evidence, points: Array) -> Array:
    """Draw the blanks that have a finding below them. Any other stays BLANK."""
    states, findings = tables.blank_states(cases.length), tables.findings(evidence)
    for variable, codes in (*findings.states.items(), *cases.codes.items()):
        states[variable] = codes
    asked = question(core.SAMPLE, findings)
    status = _call(tables, core.library.bnet_impute, asked, cases, core.choices(states, points))
    assert status == core.DONE, "the rows must be possible"
    return states


def _call(tables: Elimination, function: Any, asked: Question, cases: Cases, *outputs: Any) -> int:
    variables = np.array(list(cases.codes), np.int32)
    states = np.array(list(cases.codes.values()), np.int32).reshape(len(variables), cases.length)
    return tables.core.call(function, "Scoring", asked, core.cases(variables, states), *outputs)
