"""Inference. `Engine` is the only door for questions, and `Sample` for counting links in data.

A network is a product of factors, one per table. Summing a variable out of that product needs
only the factors that mention it (Zhang and Poole, 1994), so a query is a list of small steps. The
compiled `core` plans and runs them, and `quantities` turns quantities into tables for it.
"""

from typing import TYPE_CHECKING

from bnet.errors import QueryError
from bnet.inference.budget import Budget
from bnet.inference.cases import BLANK, Cases
from bnet.inference.engine import Engine, Expectation
from bnet.inference.export import exported
from bnet.inference.plan import Plan
from bnet.inference.tables.mpe import Explanation
from bnet.model.model import Model

if TYPE_CHECKING:
    from bnet.inference.decisions.solver import Solver
    from bnet.inference.decisions.strategy import Strategy

__all__ = [
    "BLANK",
    "Budget",
    "Cases",
    "Engine",
    "Expectation",
    "Explanation",
    "Plan",
    "Strategy",
    "exported",
    "make_engine",
    "solver_of",
]


def make_engine(model: Model, budget: Budget) -> Engine:
    """`Engine` itself would make each decision at random."""
    if not (model.decisions or model.utilities):
        return Engine(model, budget)
    from bnet.inference.decisions.engine import DiagramEngine  # a plain network starts without

    return DiagramEngine(model, budget)


def solver_of(engine: Engine) -> "Solver":
    """The engine, if its model has decisions or payoffs."""
    from bnet.inference.decisions.solver import Solver

    if not isinstance(engine, Solver):
        raise QueryError("there is nothing to solve: the model has no 'decisions'")
    return engine
