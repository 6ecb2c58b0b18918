"""The page that works offline.

It holds the engine's "programs" (the tables, and one plan for every question), and the source of a
web worker that runs them.
"""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bnet.errors import BnetError, QueryError, TooLarge
from bnet.explorer.causal_doubts import causal_doubts
from bnet.explorer.description import describe, source, title
from bnet.explorer.evidence_json import Case, evidence_from_json, evidence_to_json
from bnet.explorer.page import Page, bundle, make_page
from bnet.explorer.scenarios import scenario
from bnet.inference import Engine, make_engine
from bnet.model.evidence.findings import Evidence
from bnet.model.evidence.lookup import counts_of
from bnet.model.kinds.compound import Compound
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.training.estimates import dirichlet
from bnet.spec.instances import pools
from bnet.spec.variants import with_params
from bnet.support import files, limits
from bnet.support.text import printable, size_in_bytes, unknown

_SUFFIXES = ("html", "htm")
_ADVICE = "Serve it instead, with bnet explore MODEL and no -o."
_FITTED_ADVICE = " Or learn it with bins (bins=4, or --bins 4), which gives it tables."
# In a model with cells, whose answers are approximate anyway, a table with more entries than this
# is stored in single precision to keep the page small.
_SINGLE_PRECISION_ENTRIES = 20_000


def offline_page(
    engine: Engine,
    start: Evidence,
    path: files.PathLike | None = None,
    strength: Any = None,
    cases: Sequence[Case] = (),
) -> Page:
    """Return a page that opens with the evidence `start`, and write it to `path` if given.

    It is made ready for any other `cases`, as it is for the saved queries.
    """
    if path is not None and (suffix := files.as_path(path).suffix[1:].lower()) not in _SUFFIXES:
        cause = unknown("suffix", suffix, _SUFFIXES)
        raise BnetError(f"cannot write a page to {printable(str(Path(path)))}: {cause}")
    if engine.model.varying:
        raise TooLarge(f"an offline page cannot take a 'given' node, or 'index'. {_ADVICE}")
    has_compound = any(isinstance(node.kind, Compound) for node in engine.model.nodes.values())
    if has_compound or engine.budget.method == "sampling":
        raise TooLarge(f"an offline page cannot sample, as this model needs. {_ADVICE}")
    try:
        page = _page(engine, start, strength, cases)
    except TooLarge as error:
        is_fitted = any(counts.regression for counts in engine.model.training.counts.values())
        advice = _ADVICE + _FITTED_ADVICE * is_fitted
        raise TooLarge(f"the network is too large for an offline page: {error}. {advice}") from None
    if path is not None:
        with files.replacing(path) as stream:
            stream.write(page.html.encode())
    return page


def _page(engine: Engine, start: Evidence, strength: Any, cases: Sequence[Case]) -> Page:
    """Build the page, with a variant of the network for each saved query's params."""
    model, archive, opening = engine.model, _Archive(), evidence_to_json(start)
    # A scenario's mistake names the file, and must not give away its folder.
    named = model.with_source(file=model.source.file and Path(model.source.file).name)
    unread: dict[str, Any] = {"refused": f"an offline page reads no 'data'. {_ADVICE}"}
    saved = [
        {"name": q.name, **unread} if q.data else scenario(named, engine.budget, q)
        for q in model.queries
    ]
    expected = [{"findings": opening, "params": []}, *cases]
    expected += [each["case"] for each in saved if "case" in each]

    def variant(params: list[tuple[str, str]]) -> dict[str, Any]:
        own = make_engine(with_params(model, dict(params)), engine.budget)
        findings = [case["findings"] for case in expected if dict(case["params"]) == dict(params)]
        programs = own.programs([evidence_from_json(own.model, each) for each in findings])
        return {
            "params": params,
            "programs": [archive.store(each, len(each["levels"]) > 1) for each in programs],
            "network": describe(own, strength) | {"source": source(model, served=False)},
            "doubts": causal_doubts(own.model),
            "counts": archive.store(_dirichlet_rows(own.model), approximate=False),
        }

    variants = {frozenset[tuple[str, str]](): variant([])}
    for params in (list(map(tuple, case["params"])) for case in cases):
        variants[frozenset(params)] = variants.get(frozenset(params)) or variant(params)
    for index, each in enumerate(saved):
        params = each["case"]["params"] if "case" in each else []
        try:
            variants[frozenset(params)] = variants.get(frozenset(params)) or variant(params)
        except TooLarge as error:
            cause = f"with its params, the network is too large for an offline page: {error}"
            saved[index] = {"name": each["name"], "refused": f"{cause}. {_ADVICE}"}
    packed = archive.pack({"variants": list(variants.values()), "scenarios": saved})
    data = {
        "start": opening,
        "offline": {"worker": bundle("offline/worker.js"), "archive": packed},
    }
    return make_page(title(model), data)


def _dirichlet_rows(model: Model) -> list[dict[str, Any]]:
    """Return the `counts` of a `Variant`, which are none unless the page can draw them all."""
    fitted = [model.nodes[name] for name in model.training.counts]
    is_plain = not (model.quantities or model.decisions or any(node.repeat for node in fitted))
    if not (is_plain and all(type(node.kind) is Tabular for node in fitted)):
        return []
    try:
        counts = counts_of(model, model.training.counts)
    except QueryError:  # there are none, or a table is not the one that its counts give
        return []
    places = {name: place for place, name in enumerate(model.nodes)}
    pooled = {pool[0]: pool for pool in pools(model)}
    followers = {name for pool in pooled.values() for name in pool[1:]}
    return [
        {
            "places": [places[each] for each in pooled.get(name, [name])],
            "alphas": dirichlet(model.nodes[name], own),
        }
        for name, own in counts.items()
        if name not in followers
    ]


class _Archive:
    """The page's data, compressed: the length of some JSON, the JSON, and the arrays it uses."""

    def __init__(self) -> None:
        self._arrays = bytearray()
        self._offsets: dict[bytes, int] = {}

    def store(self, data: Any, approximate: bool) -> Any:
        """Return the same data with each array replaced by a reference. Equal arrays share one."""
        if isinstance(data, dict):
            return {key: self.store(value, approximate) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.store(value, approximate) for value in data]
        if not isinstance(data, np.ndarray):
            return data.item() if isinstance(data, np.generic) else data
        width = 4 if approximate and data.ndim > 1 and data.size > _SINGLE_PRECISION_ENTRIES else 8
        raw = data.astype(f"<f{width}").tobytes()
        digest = hashlib.sha256(raw).digest()
        if digest not in self._offsets:
            self._offsets[digest] = len(self._arrays)
            self._arrays += raw + bytes(-len(raw) % 8)  # padded, as typed arrays must be aligned
        return {"$array": [width, self._offsets[digest], data.size]}

    def pack(self, data: Any) -> str:
        """Return the data and the stored arrays as base 64, or raise if that is too large."""
        text = json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 8)
        packed = zlib.compress(len(text).to_bytes(8, "little") + text + self._arrays)
        if (size := len(packed) * 4 / 3) > limits.PAGE_BYTES:  # its size in base 64
            most = size_in_bytes(limits.PAGE_BYTES)
            raise TooLarge(f"it needs {size_in_bytes(size)}, and the limit is {most}")
        return base64.b64encode(packed).decode()
