"""From quantities to a discrete model that is fine enough for one question.

The method is dynamic discretisation (Neil, Tailor and Marquez, 2007). `layout` picks the variables
that the question needs, `breakpoints` the points at which a cell must end, and `adapt` the other
edges. `refine` answers on finer and finer cells until the answers agree. The core sees only tables.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bnet.inference.cells import (
        beliefs,
        cases,
        coarseness,
        faults,
        fixed,
        information,
        revision,
        simulate,
        tabulate,
        tasks,
    )

__all__ = [
    "beliefs",
    "cases",
    "coarseness",
    "faults",
    "fixed",
    "information",
    "revision",
    "simulate",
    "tabulate",
    "tasks",
]


def __getattr__(name: str) -> Any:
    """Each is imported when first used, so that a network of tables starts without them."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return importlib.import_module(f"{__name__}.{name}")
