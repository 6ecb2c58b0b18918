"""The compiled core, through ctypes. `bnet.h` documents each function, and each constant here."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from ctypes import byref, c_char, c_double, c_int32, c_int64, c_void_p
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.inference.budget import Budget
from bnet.inference.tables.factor_graph import FactorGraph
from bnet.model.tables import Table, computed_table
from bnet.support.arrays import Array
from bnet.support.progress import progress

POSTERIOR, JOINT, SLOPES, EXPLANATION, SAMPLE, REVISION, COUNTS = range(7)
FOR_FRACTIONS, WANTS_LOGS = 1, 2
DONE, DONE_IN_LOGS, IMPOSSIBLE, _TOO_LARGE, _NO_MEMORY, _NEEDS_LOGS = range(6)
_LONG_TO_PLAN = 10_000  # variables, past which a try with no monitor could waste a whole plan

_NAME = {"win32": "bnet.dll", "darwin": "libbnet.dylib"}.get(sys.platform, "libbnet.so")
_PATH = os.environ.get("BNET_CORE") or str(Path(__file__).with_name(_NAME))
try:
    library = ctypes.CDLL(_PATH)
except OSError as error:
    raise ImportError(
        f"bnet's compiled core did not load ({error}). Install bnet with pip, which builds it."
    ) from None

_Progress = ctypes.CFUNCTYPE(c_int32, c_double)


class _Monitor(ctypes.Structure):
    _fields_ = (("progress", _Progress), ("work", c_double), ("memory", c_double))


class Findings(NamedTuple):
    """Evidence as the core takes it."""

    observed: Mapping[int, int]
    forced: Mapping[int, int]
    weights: Mapping[int, Array]  # fractions, at most 1 so that no product passes 1

    @property
    def states(self) -> dict[int, int]:
        """Of the variables that are observed or forced."""
        return {**self.observed, **self.forced}


Question = tuple[bytes, bytes | None]  # with its weights


def question(
    task: int,
    findings: Findings,
    joint: Sequence[int] = (),
    each: Sequence[int] = (),
    best: Sequence[int] = (),
    flags: int = 0,
) -> Question:
    observed, forced, weights = findings
    counts = len(observed), len(forced), len(weights), len(joint), len(each), len(best)
    items = [task, flags, *counts, *observed, *forced, *weights, *joint, *each, *best]
    items += [*observed.values(), *forced.values()]
    values = np.concatenate([*weights.values()]).astype(float).tobytes() if weights else None
    return _integers(items), values


def _integers(items: Sequence[int]) -> bytes:
    return struct.pack(f"{len(items)}i", *items)


def _addresses(tables: Sequence[Table]) -> bytes:
    return struct.pack(f"{len(tables)}P", *[table.address for table in tables])


def pointer(array: Any) -> Any:
    """To a writable array, which it keeps alive."""
    return byref(c_char.from_buffer(array)) if array.size else None


def cases(variables: Array, states: Array) -> bytes:
    """A bnet_cases. The arrays must outlive it."""
    addresses = variables.ctypes.data, states.ctypes.data
    return struct.pack("qiPP", states.shape[1], len(variables), *addresses)


def choices(states: Array, points: Array | None = None) -> bytes:
    """A bnet_choices. The arrays must outlive it."""
    addresses = states.ctypes.data, 0 if points is None else points.ctypes.data
    return struct.pack("qiPP", states.shape[1], states.itemsize, *addresses)


def allocate(shape: int | tuple[int, ...], dtype: Any = float) -> Array:
    try:
        return np.zeros(shape, dtype)
    except (MemoryError, ValueError):  # the latter for a size past any address
        raise _out_of_memory() from None


def _out_of_memory() -> TooLarge:
    return TooLarge(
        "the machine ran out of memory. With a lower limit (with_limits, or --memory), "
        "the work is done in smaller slices."
    )


class Core:
    """A network of tables in the core, which lets go of Python's lock while it works."""

    def __init__(self, graph: FactorGraph, budget: Budget) -> None:
        self._handle, self._close = c_void_p(), library.bnet_close
        self._budget, self._tables = budget, graph.tables
        self._kept: list[object] = []  # that the core points into
        status = library.bnet_open(
            len(graph.states),
            _integers(graph.states),
            _integers(list(map(len, graph.parents))),
            _integers(list(chain.from_iterable(graph.parents))),
            _addresses(graph.tables),
            any(map(attrgetter("logs"), graph.tables)),
            struct.pack("ddii", budget.memory, budget.work, budget.threads_to_use(), budget.mode),
            byref(self._handle),
        )
        if status != DONE:
            raise self._error(status, _Monitor())

    def __del__(self) -> None:
        self._close(self._handle)

    def solve(self, asked: Question, size: int) -> tuple[int, Array]:
        """Most are over sooner than a monitor could be made, so it is first tried without one."""
        outputs = allocate(size)
        arguments = pointer(outputs), c_int64(size)
        if (
            len(self._tables) > _LONG_TO_PLAN
            or (status := library.bnet_solve(self._handle, *asked, None, *arguments)) > IMPOSSIBLE
        ):
            status = self.call(library.bnet_solve, "Eliminating", asked, *arguments)
        return status, outputs

    def call(self, function: Any, label: str, asked: Question, *arguments: Any) -> int:
        """Gives DONE, DONE_IN_LOGS or IMPOSSIBLE. The label is for a progress bar."""
        while True:
            status, monitor = _monitored(
                label, lambda monitor: function(self._handle, *asked, byref(monitor), *arguments)
            )
            if status <= IMPOSSIBLE:
                return status
            if status != _NEEDS_LOGS:
                raise self._error(status, monitor)
            self._set_logs()

    def _set_logs(self) -> None:
        logs = {table: computed_table(table.logarithms()) for table in set(self._tables)}
        self._kept += [logs, addresses := _addresses([logs[table] for table in self._tables])]
        library.bnet_set_logs(self._handle, addresses)

    def _error(self, status: int, monitor: _Monitor) -> Exception:
        if status == _TOO_LARGE:
            return self._budget.refusal(monitor.work, monitor.memory)
        if status == _NO_MEMORY:
            return _out_of_memory()
        return ValueError("the core was given a question that makes no sense")


def on_data(function: Any, label: str, data: bytes, *arguments: Any) -> None:
    """Call a function that takes a bnet_data. The label is for a progress bar."""
    status, _ = _monitored(label, lambda monitor: function(data, byref(monitor), *arguments))
    if status == _NO_MEMORY:
        raise TooLarge("the machine ran out of memory: learn from fewer rows or columns")
    if status != DONE:
        raise ValueError("the core was given data that makes no sense")


def _monitored(label: str, job: Callable[[_Monitor], int]) -> tuple[int, _Monitor]:
    """Run a job with a progress bar, and stop it on Ctrl-C.

    ctypes drops an exception that leaves a callback, and Ctrl-C may strike before a function's
    first line. A generator is resumed inside its `try`.
    """
    caught: list[BaseException] = []

    def report(advance: Callable[[float], None]) -> Generator[int, float]:
        done = 0.0
        try:
            while True:
                advance((share := (yield 0)) - done)
                done = share
        except GeneratorExit:
            return
        except BaseException as error:
            caught.append(error)
        while True:
            yield 1

    with progress(label, 1) as advance:
        next(reports := report(advance))
        status = job(monitor := _Monitor(_Progress(reports.send)))
    if caught:
        raise caught.pop()
    return status, monitor
