"""Long work reports its progress: to a bar in a terminal, or to a caller who may stop it."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_DELAY = 1.0  # seconds before a bar shows, so that quick work neither flickers nor imports one
_showing = threading.Lock()  # one bar at a time: that of the first job to report after its delay

# Work in a context that has this event draws no bar, and ends with Stopped once it is set.
stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Stopped(Exception):
    """The caller set the `stop` event, and the work was abandoned."""


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with each amount of work done. A bar shows if the work is long."""
    if event := stop.get():

        def check(_: float) -> None:
            if event.is_set():
                raise Stopped

        check(0)
        yield check
        return
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    start, done = time.monotonic(), 0.0
    update: Callable[[float], None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, update
        done += amount
        if update is None and time.monotonic() - start > _DELAY and _showing.acquire(False):
            stack.callback(_showing.release)
            update = stack.enter_context(_bar(label, total))
        if update is not None:
            update(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
