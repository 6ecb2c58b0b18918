"""What `fit` takes as a structure: a Network, a file or a dict."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from bnet import formats
from bnet.formats.native.build import Overrides
from bnet.formats.native.structure import Structure
from bnet.network import Network
from bnet.support.files import PathLike, as_path, suffix_of

Source = Network | Mapping[str, Any] | PathLike


def read_structure(source: Source | Structure, params: Overrides = None) -> Structure:
    if isinstance(source, Structure):
        return source
    if isinstance(source, Network):
        return Structure(source.model, budget=source.engine.budget)
    if not isinstance(source, str | os.PathLike):
        return Structure.from_data(source, params)
    if suffix_of(path := as_path(source)) not in formats.NATIVE:
        return Structure(formats.read_file(path, params))
    return Structure.from_file(path, params)
