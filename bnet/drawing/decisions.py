"""The numbers behind the cards of decisions and payoffs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bnet.errors import BnetError, ImpossibleEvidence
from bnet.inference import DiagramEngine, Engine, solver_of
from bnet.model.evidence.findings import Evidence
from bnet.support.arrays import Array

if TYPE_CHECKING:
    from bnet.inference import Strategy

_Result = TypeVar("_Result")


class OptionUtilities(NamedTuple):
    utilities: Array  # the expected utility of each option, if it were chosen now
    error: float  # the largest error of any of them, or 0 if they are exact


def or_error(compute: Callable[..., _Result], *arguments: Any) -> _Result | BnetError:
    """Return the result of a call, or the error that it raises, so one card can fail alone.

    Impossible evidence is still raised, since it leaves no card with an answer.
    """
    try:
        return compute(*arguments)
    except ImpossibleEvidence:
        raise
    except BnetError as error:
        return error


def best_strategy(engine: Engine, evidence: Evidence) -> Strategy:
    """Return the best policy of every decision, and the expected payoffs."""
    assert isinstance(engine, DiagramEngine)
    return engine.solved(evidence)[0]


def option_utilities(engine: Engine, evidence: Evidence, decision: str) -> OptionUtilities:
    """Return the expected utility of each option, ignoring any choice that the evidence makes.

    That is refused if a finding depends on the choice. It is shown beside the total of all the
    payoffs, so it counts them all, unless each decision is a question of its own.
    """
    (variable,) = evidence.model.copies[decision]
    others = {v: state for v, state in evidence.forced.items() if v != variable}
    reopened = replace(evidence, forced=others)
    in_total = not evidence.model.independent_decisions
    values, errors, _ = solver_of(engine).expected_utility(decision, reopened, in_total=in_total)
    return OptionUtilities(values, 0.0 if errors is None else float(errors.max()))
