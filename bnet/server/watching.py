"""Watching a model's file and those of its parts, and reading it again when one is saved."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import watchfiles

from bnet import formats
from bnet.errors import BnetError, ModelError, Problem
from bnet.formats.yaml.reading import read_spec
from bnet.inference import Engine, make_engine
from bnet.model.model import Model
from bnet.model.problems import Problems
from bnet.model.source import Source
from bnet.server.answers import Answers
from bnet.spec.instances import part_files
from bnet.spec.spec import Typed
from bnet.spec.variants import with_steps
from bnet.support import files
from bnet.support.text import shorten

_SHOWN_PROBLEMS = 20  # the most mistakes in the file that the page lists
_POLL_MILLISECONDS = 500  # between checks, for a file system that sends no events
_HEADING = ("#", "bnet:", "name:", "description:")  # how each line of an empty model may start


class WatchedFile:
    """A model's file, with `answers` for the last version of it that had no mistakes."""

    def __init__(self, engine: Engine, is_edited: bool) -> None:
        assert engine.model.source.file
        self._is_edited, self.lock = is_edited, asyncio.Lock()
        self.path = Path(engine.model.source.file)
        self._seen = {path: _fingerprint(path) for path in (self.path, *part_files(engine.model))}
        self._changed = asyncio.Event()
        self._closed = False
        self.problems: list[dict[str, Any]] = []
        self.answers, self.version = Answers(engine, is_edited), 0

    async def watch(self, stop: asyncio.Event) -> None:
        """Reload the model whenever one of its files changes, until `stop` is set.

        Many editors save by replacing the file, so it is the folder that is watched. A part in a
        folder below that is noticed at the next check.
        """
        path = self.path.resolve()
        try:
            async for _ in watchfiles.awatch(
                path.parent,
                watch_filter=lambda _, name: (
                    Path(name).name in {p.resolve().name for p in self._seen}
                ),
                stop_event=stop,
                rust_timeout=_POLL_MILLISECONDS,
                yield_on_timeout=True,
                recursive=False,
            ):
                async with self.lock:
                    await self.refresh()
        except OSError as error:
            self.problems = [{"text": f"the file can no longer be followed: {error}"}]
            self._notify()

    async def refresh(self) -> None:
        """Reload the model if one of its files has changed. The caller must hold the `lock`."""
        if (now := {each: _fingerprint(each) for each in self._seen}) != self._seen:
            self._seen = now
            await self._reload()
            self._notify()

    def close(self) -> None:
        self._closed = True
        self._notify()

    async def news(self) -> AsyncIterator[dict[str, Any]]:
        """Yield the model's version and the file's mistakes, at once and then after each save."""
        while not self._closed:
            changed = self._changed
            yield {"version": self.version, "problems": self.problems}
            await changed.wait()

    def _notify(self) -> None:
        """Wake everything that is waiting in `news`."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def _reload(self) -> None:
        old, opened = self.answers.engine, set[Path]()
        try:
            model = (self._is_edited and empty_model(self.path)) or await asyncio.to_thread(
                formats.read_file, self.path, old.model.source.overrides, opened=opened
            )
            for name, repeat in old.model.source.repeats.items():
                if name in model.nodes and model.nodes[name].repeat:
                    model = with_steps(model, [name], repeat, fewer=True, same_bins=False)
            method = old.budget.method if model.method == old.model.method else model.method
            budget = old.budget.with_method(method, old.budget.seed)
        except BnetError as error:
            problems = error.problems if isinstance(error, ModelError) else [Problem(str(error))]
            problems = problems[:_SHOWN_PROBLEMS]
            lines = {
                file: _lines_of(Path(file or self.path)) for file in {p.file for p in problems}
            }
            self.problems = [
                {"text": str(each), "line": each.line, "source": lines[each.file].get(each.line)}
                for each in problems
            ]
        else:
            self.answers, self.problems = Answers(make_engine(model, budget), self._is_edited), []
            self.version += 1
        finally:
            files_now = (self.path, *opened)
            self._seen = {path: self._seen.get(path) or _fingerprint(path) for path in files_now}


def empty_model(path: Path) -> Model | None:
    """Return a model with no nodes yet, if the file has nothing but comments and a heading."""
    with suppress(BnetError):
        text, encoding = files.decoded(files.read_bytes(path), path)
        lines = (line.rstrip() for line in text.splitlines())
        if all(line.startswith(_HEADING) or line in ("", "nodes:") for line in lines):
            spec = read_spec(Typed(text, encoding=encoding), Problems(), str(path))
            return Model({}, source=Source(spec, str(path)))
    return None


def _fingerprint(path: Path) -> tuple[int, ...]:
    """Return something that changes when a file is saved. It is empty if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _lines_of(path: Path) -> dict[int | None, str]:
    """Return a file's lines by their numbers, to quote beside its mistakes."""
    try:
        return dict(enumerate(map(shorten, files.read_text(path).split("\n")), 1))
    except BnetError:
        return {}
