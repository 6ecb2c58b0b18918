"""Timing one piece of work beside the tool that a user would otherwise choose for it."""

from __future__ import annotations

import gc
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "41a12ac"
ROUNDS = 5


class Race(NamedTuple):
    """The times of bnet and of a rival for the same work, in seconds."""

    work: str
    rival: str
    ours: float
    theirs: float


Races = Iterator[Race]


def median_times(*works: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """Return the median time of each work. They take turns, since a machine's speed drifts."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            gc.collect()
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


@cache
def release() -> Path:
    """Return a folder that holds the last release, which is built from git the first time."""
    target = ROOT / "build" / f"release-{RELEASE}"
    if not target.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with (
            tempfile.TemporaryDirectory() as source,
            tarfile.open(fileobj=io.BytesIO(archive)) as tar,
        ):
            tar.extractall(source, filter="data")
            install = ["pip", "install", "--quiet", "--no-deps", "--target", str(target), source]
            subprocess.run([sys.executable, "-m", *install], check=True)
    return target


def printed_by(script: str, package: Path) -> bytes:
    """Run Python in a new process and an empty folder, with the bnet that is in `package`."""
    environment = os.environ | {"PYTHONPATH": str(package)}
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment)


def beside_release(work: str, setup: str, statement: str, rounds: int = 3) -> Race:
    """Time a Python statement on this code and on the last release.

    Each round is a new process, in an empty folder. It runs `setup`, which can warm up whatever
    should not be timed, and then times `statement` once.
    """
    script = f"import timeit; print(timeit.timeit({statement!r}, {setup!r}, number=1))"
    times = (
        (float(printed_by(script, ROOT)), float(printed_by(script, release())))
        for _ in range(rounds)
    )
    ours, theirs = zip(*times, strict=True)
    return Race(work, "the last release", statistics.median(ours), statistics.median(theirs))
