"""A model's file, read again each time it is saved. A mistake leaves the last good model."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import watchfiles

from bnet import formats
from bnet.errors import BnetError, ModelError, Problem
from bnet.explorer.answers import Answers
from bnet.inference import Engine, make_engine
from bnet.support import files
from bnet.support.text import shorten

_PROBLEMS = 20  # to show
_TICK = 500  # milliseconds between looks at a file whose system sends no events


class Followed:
    def __init__(self, engine: Engine) -> None:
        assert engine.model.source.file
        self._path = Path(engine.model.source.file)
        self._stamp = self._look()
        self._changed = asyncio.Event()
        self._closed = False
        self._problems: list[dict[str, Any]] = []
        self.answers, self.version = Answers(engine), 0

    async def follow(self, stop: asyncio.Event) -> None:
        """Many editors save by replacing the file, so its folder is what is watched."""
        path = self._path.resolve()
        try:
            async for _ in watchfiles.awatch(
                path.parent,
                watch_filter=lambda _, name: Path(name).name == path.name,
                stop_event=stop,
                rust_timeout=_TICK,
                yield_on_timeout=True,
                recursive=False,
            ):
                if (stamp := self._look()) != self._stamp:
                    self._stamp = stamp
                    await self._read()
                    self._announce()
        except OSError as error:
            self._problems = [{"text": f"the file can no longer be followed: {error}"}]
            self._announce()

    def close(self) -> None:
        self._closed = True
        self._announce()

    async def news(self) -> AsyncIterator[dict[str, Any]]:
        """How things stand now, and after each save."""
        while not self._closed:
            changed = self._changed
            yield {"version": self.version, "problems": self._problems}
            await changed.wait()

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _look(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_mtime_ns, status.st_size, status.st_ino

    async def _read(self) -> None:
        old = self.answers.engine
        try:
            model = await asyncio.to_thread(
                formats.read_file, self._path, old.model.source.overrides
            )
        except BnetError as error:
            problems = error.problems if isinstance(error, ModelError) else [Problem(str(error))]
            lines = self._lines()
            self._problems = [
                {"text": str(each), "line": each.line, "source": lines.get(each.line or 0)}
                for each in problems[:_PROBLEMS]
            ]
        else:
            self.answers, self._problems = Answers(make_engine(model, old.budget)), []
            self.version += 1

    def _lines(self) -> dict[int, str]:
        try:
            return dict(enumerate(map(shorten, files.read_text(self._path).split("\n")), 1))
        except BnetError:
            return {}
