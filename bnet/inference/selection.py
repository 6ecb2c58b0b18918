"""The methods of inference, and the one place that picks among them."""

from __future__ import annotations

from collections.abc import Collection

from bnet.inference.backend import Backend, Question, Task
from bnet.inference.budget import Budget
from bnet.inference.cases import Cases
from bnet.inference.cells.backend import CellsBackend, CountsBackend
from bnet.inference.gaussian.backend import GaussianBackend
from bnet.inference.tables.backend import TablesBackend
from bnet.model.evidence.findings import Evidence
from bnet.model.model import Model

# In order of preference. A question that none of these takes goes to `TablesBackend`.
BACKENDS: list[type[Backend]] = [
    GaussianBackend,
    CellsBackend,
    CountsBackend,
]


class Backends:
    """The backends that suit one model."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._preferred = [backend(model, budget) for backend in BACKENDS if backend.suits(model)]
        self.tables = TablesBackend(model, budget)

    def pick(
        self, task: Task, variables: Collection[int], evidence: Evidence, cases: Cases | None = None
    ) -> Backend:
        """Return the backend that is to do a task, such as `Backend.posterior`, for a question."""
        for backend in self._preferred:
            does_task = getattr(type(backend), task.__name__) is not task
            if does_task and backend.accepts(Question(task, variables, evidence, cases)):
                return backend
        return self.tables
