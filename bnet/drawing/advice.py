"""The numbers behind the cards of decisions and payoffs, or else why they cannot be had."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from bnet.errors import BnetError, ImpossibleEvidence
from bnet.inference import Engine, solver_of
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array

if TYPE_CHECKING:
    from bnet.inference import Strategy


class Options(NamedTuple):
    utilities: Array  # of each, were it chosen now
    error: float


def strategy_of(engine: Engine, evidence: Evidence) -> Strategy | BnetError:
    try:
        return solver_of(engine).strategy(evidence)
    except ImpossibleEvidence:
        raise
    except BnetError as error:
        return error


def options_of(engine: Engine, evidence: Evidence, decision: str) -> Options | BnetError:
    """A decision that is made is taken as open again, unless a finding depends on it."""
    (own,) = evidence.model.copies[decision]
    reopened = replace(evidence, forced={v: s for v, s in evidence.forced.items() if v != own})
    try:
        values, errors = solver_of(engine).expected_utility(decision, reopened)
    except ImpossibleEvidence:
        raise
    except BnetError as error:
        return error
    return Options(values, 0.0 if errors is None else float(errors.max()))
