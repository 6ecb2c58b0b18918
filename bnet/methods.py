"""Which method of inference answered a question, for the `attrs["method"]` of its result.

Every function that gives a pandas result passes it through `record`, with the method that one of
the other functions here names. That method holds for the whole question, not only for its target.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from bnet.inference import Engine
from bnet.model.decisions import information_sets
from bnet.model.evidence.findings import Evidence

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result", bound="pd.Series[Any] | pd.DataFrame")

TABLES, CELLS, SAMPLING = "tables", "cells", "sampling"


def record(result: Result, method: str) -> Result:
    """Note the method on a result, and return the result.

    Call it last, because pandas deep-copies `attrs` in most operations unless they are empty.
    """
    result.attrs["method"] = method
    return result


def of_question(engine: Engine, variables: Collection[int], evidence: Evidence) -> str:
    """Return the method for a question about these variables, under this evidence."""
    if engine.model.decisions and not engine.model.quantities:
        return TABLES  # whatever the policies are, which the engine would first look up again
    return engine.method(variables, evidence)


def of_rows(engine: Engine, columns: Iterable[int], target: int | None, evidence: Evidence) -> str:
    """Return the method for scoring rows that have these variables as columns.

    It does not depend on the rows' values, so every partition of a Dask frame has the same.
    Each row has policies of its own, so none is solved for here. Instead, a target that depends
    on a decision which `evidence` leaves open involves all that the decision knows.
    """
    model = engine.model
    involved = list(columns) if target is None else [*columns, target]
    if model.decisions:
        ancestors = () if target is None else model.graph.ancestors([model.node_of[target].name])
        evidence = replace(evidence, forced=dict(evidence.forced))
        for name, knows in information_sets(model.decisions).items():
            (decision,) = model.copies[name]
            if name in ancestors and decision not in evidence.forced:
                involved += [model.copies[each][0] for each in knows]
            evidence.forced.setdefault(decision, 0)  # any option keeps the engine from solving
    return engine.method(involved, evidence)


def of_steps(involves_quantity: bool) -> str:
    """Return the method for a question about sequences, as a query on one of them would name it."""
    return CELLS if involves_quantity else TABLES


def of_utilities(error: object) -> str:
    """Return the method behind some expected utilities, from the error that the solver gave.

    The solver gives None unless a quantity is involved, as in a payoff or what a decision knows.
    """
    return TABLES if error is None else CELLS


def of_several(methods: Iterable[str]) -> str:
    """Return the method for a result made of several answers: "tables" only if all of them are."""
    return next((method for method in methods if method != TABLES), TABLES)
