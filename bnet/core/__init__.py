"""The compiled core, through ctypes. `bnet.h` documents each function, and each constant here."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from ctypes import addressof, byref, c_char, c_double, c_int32
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import TooLarge
from bnet.support.arrays import Array
from bnet.support.progress import progress

POSTERIOR, JOINT, GRADIENT, EXPLANATION, SAMPLE, REVISION, COUNTS = range(7)
TIMELESS, FIRST, LATER = range(3)
FOR_FRACTIONS, WANTS_LOGS = 1, 2
DONE, DONE_IN_LOGS, IMPOSSIBLE, TOO_LARGE, NO_MEMORY, NEEDS_LOGS, NEEDS_MONITOR = range(7)
IMPRECISE = 9

_NAME = {"win32": "bnet.dll", "darwin": "libbnet.dylib"}.get(sys.platform, "libbnet.so")
_PATH = os.environ.get("BNET_CORE") or str(Path(__file__).with_name(_NAME))
try:
    library = ctypes.CDLL(_PATH)
except OSError as error:
    raise ImportError(
        f"bnet's compiled core did not load ({error}). Install bnet with pip, which builds it."
    ) from None

_Progress = ctypes.CFUNCTYPE(c_int32, c_double)


class Monitor(ctypes.Structure):
    _fields_ = (("progress", _Progress), ("work", c_double), ("memory", c_double))


class Findings(NamedTuple):
    """Evidence as the core takes it."""

    observed: Mapping[int, int]
    forced: Mapping[int, int]
    weights: Mapping[int, Array]  # fractions, at most 1 so that no product passes 1

    @property
    def states(self) -> dict[int, int]:
        """The state of each variable that is observed or forced."""
        return {**self.observed, **self.forced}


Question = tuple[bytes, bytes | None]  # the packed integers of a question, and its weights if any


def question(
    task: int,
    findings: Findings,
    joint: Sequence[int] = (),
    each: Sequence[int] = (),
    best: Sequence[int] = (),
    flags: int = 0,
) -> Question:
    """Pack a question for the core, in the layout that `bnet.h` describes.

    The task gives the distribution of the `joint` variables together, and then of `each` variable
    together with those. An explanation maximises over the `best` variables.
    """
    observed, forced, weights = findings
    counts = len(observed), len(forced), len(weights), len(joint), len(each), len(best)
    items = [task, flags, *counts, *observed, *forced, *weights, *joint, *each, *best]
    items += [*observed.values(), *forced.values()]
    values = np.concatenate([*weights.values()]).astype(float).tobytes() if weights else None
    return integers(items), values


def integers(items: Sequence[int]) -> bytes:
    return struct.pack(f"{len(items)}i", *items)


def pointer(array: Any) -> Any:
    """Return a pointer to a writable array. The pointer keeps the array alive."""
    return byref(c_char.from_buffer(array)) if array.size else None


def cases(variables: Array, states: Array) -> bytes:
    """Pack a `bnet_cases`. It holds bare addresses, so the arrays must outlive it."""
    addresses = variables.ctypes.data, states.ctypes.data
    return struct.pack("qiPP", states.shape[1], len(variables), *addresses)


def choices(states: Array, points: Array | None = None) -> bytes:
    """Pack a `bnet_choices`. It holds bare addresses, so the arrays must outlive it."""
    addresses = states.ctypes.data, 0 if points is None else points.ctypes.data
    return struct.pack("qiPP", states.shape[1], states.itemsize, *addresses)


class Addresses:
    """Gives the addresses of arrays for a struct, and keeps those arrays alive."""

    def __init__(self) -> None:
        self._kept: list[Array] = []

    def of(self, array: Array | None, dtype: Any) -> int:
        if array is None or not array.size:
            return 0
        own: Any = np.ascontiguousarray(array, dtype)
        self._kept.append(own)
        # The first way is several times quicker, and needs an array that can be written to.
        return addressof(c_char.from_buffer(own)) if own.flags.writeable else int(own.ctypes.data)


def chain(
    starts: Array,
    columns: Sequence[tuple[Array | None, int]],
    weights: Array | None,
    results: tuple[Array, Array, Array | None],
    first_later: int,
) -> tuple[bytes, object]:
    """Pack a `bnet_chain`, from each variable's column and slice. Also return what must outlive it.

    `results` has the arrays for its logs, its possible steps and its outputs.
    """
    kept, packed = Addresses(), b""
    for states, time in columns:
        is_small = states is not None and states.itemsize == 1
        dtype = states.dtype if states is not None and is_small else np.dtype(np.int32)
        packed += struct.pack("Pii", kept.of(states, dtype), dtype.itemsize, time)
    inputs = (starts, np.int64), (np.frombuffer(packed, np.uint8), np.uint8), (weights, float)
    addresses = [kept.of(*each) for each in inputs] + [kept.of(each, None) for each in results]
    return struct.pack("q6Pi0P", len(starts) - 1, *addresses, first_later), kept


def allocate(shape: int | tuple[int, ...], dtype: Any = float) -> Array:
    """Return an array of zeros for the core to fill, or refuse if memory runs out."""
    try:
        return np.zeros(shape, dtype)
    except (MemoryError, ValueError):  # the latter for a size past any address
        raise out_of_memory() from None


def out_of_memory() -> TooLarge:
    return TooLarge(
        "the machine ran out of memory. With a lower limit (with_limits, or --memory), "
        "the work is done in smaller slices."
    )


def on_data(function: Any, label: str, data: bytes, *arguments: Any) -> None:
    """Call a function that takes a bnet_data. The label is for a progress bar."""
    status, _ = monitored(label, lambda monitor: function(data, byref(monitor), *arguments))
    if status == NO_MEMORY:
        raise TooLarge("the machine ran out of memory: learn from fewer rows or columns")
    if status != DONE:
        raise ValueError("the core was given data that makes no sense")


def monitored(label: str, job: Callable[[Monitor], int]) -> tuple[int, Monitor]:
    """Run a job with a progress bar, and stop it on Ctrl-C.

    ctypes drops any exception that leaves a callback, so the callback must catch Ctrl-C itself. A
    plain function could be interrupted before it has entered its `try`. So the callback is the
    `send` of a generator, which always resumes inside its `try`.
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
        status = job(monitor := Monitor(_Progress(reports.send)))
    if caught:
        raise caught.pop()
    return status, monitor
