"""The page that works offline: it holds the engine's program, and a worker that runs it."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from bnet import formats
from bnet.errors import BnetError, TooLarge
from bnet.explorer.description import describe, scenarios, title
from bnet.explorer.findings import to_findings
from bnet.explorer.page import Page, linked, make_page
from bnet.inference import Engine, make_engine
from bnet.model.evidence.findings import Evidence
from bnet.support import files, limits
from bnet.support.text import printable, size_in_bytes, unknown

_SUFFIXES = ("html", "htm")
_SERVE = "Serve it instead, with bnet explore MODEL and no -o."
_LARGE = 20_000  # entries of a table over cells, from which single floats serve


def offline_page(engine: Engine, start: Evidence, path: files.PathLike | None) -> Page:
    if path is not None and (suffix := files.as_path(path).suffix[1:].lower()) not in _SUFFIXES:
        cause = unknown("suffix", suffix, _SUFFIXES)
        raise BnetError(f"cannot write a page to {printable(str(Path(path)))}: {cause}")
    try:
        page = _page(engine, start)
    except TooLarge as error:
        raise TooLarge(f"the network is too large for an offline page: {error}. {_SERVE}") from None
    if path is not None:
        with files.replacing(path) as stream:
            stream.write(page.html.encode())
    return page


def _page(engine: Engine, start: Evidence) -> Page:
    """A saved query with params of its own brings the network under those params."""
    model, archive = engine.model, _Archive()
    # A scenario's mistake names the file, and must not give away its folder.
    listed = scenarios(model.with_source(file=model.source.file and Path(model.source.file).name))

    def variant(params: list[tuple[str, str]]) -> dict[str, Any]:
        own = make_engine(formats.with_params(model, dict(params)), engine.budget)
        program = own.program()
        stored = archive.store(program, approximate=len(program["levels"]) > 1)
        return {"params": params, "program": stored, "network": describe(own, served=False)}

    variants = {frozenset[tuple[str, str]](): variant([])}
    for index, scenario in enumerate(listed):
        params = scenario["case"]["params"] if "case" in scenario else []
        try:
            variants[frozenset(params)] = variants.get(frozenset(params)) or variant(params)
        except TooLarge as error:
            cause = f"with its params, the network is too large for an offline page: {error}"
            listed[index] = {"name": scenario["name"], "refused": f"{cause}. {_SERVE}"}
    packed = archive.pack({"variants": list(variants.values()), "scenarios": listed})
    data = {
        "start": to_findings(start),
        "offline": {"worker": linked("offline/worker.js"), "archive": packed},
    }
    return make_page(title(model), data, served=False)


class _Archive:
    """The length of some JSON, that JSON, and the arrays that it refers to, all compressed."""

    def __init__(self) -> None:
        self._arrays = bytearray()
        self._offsets: dict[bytes, int] = {}

    def store(self, data: Any, approximate: bool) -> Any:
        """The same data, with each array as a reference. Equal arrays are stored once."""
        if isinstance(data, dict):
            return {key: self.store(value, approximate) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.store(value, approximate) for value in data]
        if not isinstance(data, np.ndarray):
            return data.item() if isinstance(data, np.generic) else data
        width = 4 if approximate and data.ndim > 1 and data.size > _LARGE else 8
        raw = data.astype(f"<f{width}").tobytes()
        digest = hashlib.sha256(raw).digest()
        if digest not in self._offsets:
            self._offsets[digest] = len(self._arrays)
            self._arrays += raw + bytes(-len(raw) % 8)
        return {"$array": [width, self._offsets[digest], data.size]}

    def pack(self, data: Any) -> str:
        text = json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 8)
        packed = zlib.compress(len(text).to_bytes(8, "little") + text + self._arrays)
        if (size := len(packed) * 4 / 3) > limits.PAGE_BYTES:
            most = size_in_bytes(limits.PAGE_BYTES)
            raise TooLarge(f"it needs {size_in_bytes(size)}, and the limit is {most}")
        return base64.b64encode(packed).decode()
