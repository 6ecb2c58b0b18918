"""A factor graph that has been handed to the core, and the calls that put questions to it."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from ctypes import byref, c_int64, c_void_p
from itertools import chain
from operator import attrgetter
from typing import Any

from bnet import core
from bnet.core import Question
from bnet.inference.budget import Budget
from bnet.inference.tables.factor_graph import FactorGraph
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array

_LONG_TO_PLAN = 10_000  # variables, past which a try with no monitor could waste a whole plan
_ANSWERED = (core.DONE, core.DONE_IN_LOGS, core.IMPOSSIBLE)


class CoreNetwork:
    """A network of tables in the core, which lets go of Python's lock while it works."""

    def __init__(self, graph: FactorGraph, budget: Budget) -> None:
        self._handle, self._close = c_void_p(), core.library.bnet_close
        self._budget, self._tables = budget, graph.tables
        self._kept: list[object] = []  # keeps alive the arrays that the core points into
        status = core.library.bnet_open(
            len(graph.states),
            core.integers(graph.states),
            core.integers(list(map(len, graph.parents))),
            core.integers(list(chain.from_iterable(graph.parents))),
            _addresses(graph.tables),
            any(map(attrgetter("logs"), graph.tables)),
            struct.pack("ddii", budget.memory, budget.work, budget.threads_to_use(), budget.mode),
            byref(self._handle),
        )
        if status != core.DONE:
            raise self._error(status, core.Monitor())

    def __del__(self) -> None:
        self._close(self._handle)

    def solve(self, asked: Question, size: int) -> tuple[int, Array]:
        """Return the status and the `size` outputs of a question.

        Most questions take less time than making a progress monitor does. So it is first asked
        with none, and the core says so if the job turns out to be long.
        """
        outputs = core.allocate(size)
        arguments = core.pointer(outputs), c_int64(size)
        if len(self._tables) <= _LONG_TO_PLAN:
            status = core.library.bnet_solve(self._handle, *asked, None, *arguments)
            if status in _ANSWERED:
                return status, outputs
        return self.call(core.library.bnet_solve, "Eliminating", asked, *arguments), outputs

    def call(self, function: Any, label: str, asked: Question, *arguments: Any) -> int:
        """Call the core with a labelled progress bar. Return a status in `_ANSWERED`, or raise."""
        while True:
            status, monitor = core.monitored(
                label, lambda monitor: function(self._handle, *asked, byref(monitor), *arguments)
            )
            if status in _ANSWERED:
                return status
            if status != core.NEEDS_LOGS:
                raise self._error(status, monitor)
            self._set_logs()

    def _set_logs(self) -> None:
        """Give the core the logarithms of the tables, which it asks for after an underflow."""
        logs = {table: computed_table(table.logarithms()) for table in set(self._tables)}
        self._kept += [logs, addresses := _addresses([logs[table] for table in self._tables])]
        core.library.bnet_set_logs(self._handle, addresses)

    def _error(self, status: int, monitor: core.Monitor) -> Exception:
        if status == core.TOO_LARGE:
            return self._budget.refusal(monitor.work, monitor.memory)
        if status == core.NO_MEMORY:
            return core.out_of_memory()
        return ValueError("the core was given a question that makes no sense")


def _addresses(tables: Sequence[Table]) -> bytes:
    return struct.pack(f"{len(tables)}P", *[table.address for table in tables])
