"""Saving the editor's changes in the model's file, and taking them back."""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Mapping
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from bnet import formats
from bnet.errors import BnetError, ModelError, mistake
from bnet.formats.examples import is_example
from bnet.model.model import Model
from bnet.network import Network
from bnet.server.changes import CHANGES
from bnet.server.watching import WatchedFile
from bnet.spec.editing import editable
from bnet.support import files
from bnet.support.text import listing

_KEPT_VERSIONS = 200  # of the file, to which a change can be taken back
_STALE = (
    "The file has changed on disk since this page read it, so nothing was saved. "
    "The page now shows the file as it is: make your change again."
)
_BROKEN = "Nothing was saved, since the file on disk has a mistake or has gone. Mend that first."
_USE_EDIT = re.compile(r": use edit.*")  # the advice for someone who is writing Python


def why_read_only(model: Model) -> str:
    """Return why the editor must not write a model's file, and what to do, or else nothing."""
    path = Path(model.source.file or "")
    if is_example(path):
        return f"An example is read-only. To edit a copy: bnet examples {path.stem} > mine.yaml"
    if not formats.is_native(files.suffix_of(path)):
        command = f"bnet convert {path.name} -o {path.name.partition('.')[0]}.yaml"
        return f"Another tool's file is read-only. To edit it, convert it first: {command}"
    return ""


class Writer:
    """The only part of the server that writes, and only to the file that it is given."""

    def __init__(self, file: WatchedFile) -> None:
        self._file, self._earlier = file, dict[int, bytes]()

    async def write(self, version: int, change: Mapping[str, Any]) -> dict[str, Any]:
        """Make a change to the `version` of the file that the page has. Return a `Saved`."""
        file, notes = self._file, BufferingHandler(capacity=1000)
        async with file.lock:
            await file.refresh()
            if file.problems or version != file.version:
                return {"refused": _BROKEN if file.problems else _STALE}
            logging.getLogger("bnet").addHandler(notes)  # as of saved queries that are left out
            try:
                await asyncio.to_thread(self._save, **change)
            except ModelError as error:  # whose lines are of no use to someone with a mouse
                causes = [str(each._replace(line=None, file=None)) for each in error.problems]
                return {"refused": _USE_EDIT.sub(": change that in the file", "\n".join(causes))}
            except BnetError as error:
                return {"refused": str(error)}
            finally:
                logging.getLogger("bnet").removeHandler(notes)
                await file.refresh()
            told = dict.fromkeys(record.getMessage() for record in notes.buffer)
            return {"version": file.version, "notes": list(told)}

    def _save(self, do: str, **arguments: Any) -> None:
        file, engine = self._file, self._file.answers.engine
        if do != "restore":
            net = CHANGES[do](Network(engine.model, engine.budget), **arguments)
            _note_lost_expectations(engine.model, net.model)
            data = formats.file_bytes(net.engine, file.path, None, rename=False)
        elif (data := self._earlier.get(arguments["version"], b"")) == b"":
            raise mistake(f"only the last {_KEPT_VERSIONS} changes can be taken back")
        typed = editable(engine.model).typed
        assert typed
        with files.replacing(file.path) as stream:
            stream.write(data)
            # This is the last moment at which to see whether someone else has saved the file.
            if files.read_text(file.path) != typed.text:
                raise mistake(_STALE)
            self._earlier[file.version] = file.path.read_bytes()
        self._earlier.pop(file.version - _KEPT_VERSIONS, None)


def _note_lost_expectations(old: Model, new: Model) -> None:
    expecting = {query.name for query in old.queries if query.expect}
    if lost := [each.name for each in new.queries if each.name in expecting and not each.expect]:
        logging.getLogger("bnet").warning(
            "The answers that the file had recorded for %s may no longer hold, so they have been "
            "deleted. Undo brings them back.",
            listing(lost),
        )
