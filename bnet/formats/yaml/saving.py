"""A model as YAML or JSON: the text that it came from, with its changes, or else new text."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from bnet.errors import mistake
from bnet.formats.yaml import emit
from bnet.model.model import Model
from bnet.spec.describe import describe, document_of
from bnet.spec.spec import SECTIONS, VERSION, spec_of
from bnet.support import limits
from bnet.support.files import joined
from bnet.support.garbage import collector_paused


def write(model: Model, folder: Path | None) -> str:
    """Return the YAML to save in a folder or, with none, to stand alone."""
    return _write(model, folder, as_json=False)


def write_json(model: Model, folder: Path | None) -> str:
    return _write(model, folder, as_json=True)


@collector_paused()
def _write(model: Model, folder: Path | None, as_json: bool) -> str:
    spec = spec_of(model)
    # Nothing may be in doubt, but for the tables that a graph lacks.
    if not (spec and spec.to_fit and spec.version == VERSION):
        model.check_settled()
    unsorted: Any = document_of(spec, folder) if spec else describe(model)
    keys = sorted(unsorted, key=lambda key: SECTIONS.index(key) if key in SECTIONS else -1)
    document = {key: unsorted[key] for key in keys}
    if spec and spec.typed and spec.typed.is_json == as_json:
        from bnet.formats.yaml.rewrite import rewritten

        text = rewritten(spec.typed, document)
    else:
        text = json.dumps(unsorted, indent=2) + "\n" if as_json else joined(emit.lines(document))
    if len(text) > limits.VALUES and _values(document) > limits.VALUES:
        raise mistake(
            f"the file would pass the limit of {limits.VALUES:,} values: write BIF or XDSL, which "
            "keep the tables alone"
        )
    return text


def _values(item: Any) -> int:
    """Count values as the parser does, keys included."""
    if isinstance(item, dict):
        return 1 + len(item) + sum(map(_values, item.values()))
    return 1 if isinstance(item, str) else 1 + sum(map(_values, item))
