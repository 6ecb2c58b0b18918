"""File formats, each a module that turns text into a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bnet import files
from bnet.errors import mistake
from bnet.formats import bif
from bnet.formats.native import build
from bnet.formats.native.build import Overrides
from bnet.formats.native.document import Map
from bnet.model.nodes import Model
from bnet.model.problems import in_file
from bnet.text import unknown

_NATIVE = ("yaml", "yml", "json")
_READERS: dict[str, Callable[[str], Model]] = {"bif": bif.read}


def read_file(path: Path, params: Overrides = None, format: str | None = None) -> Model:
    with in_file(str(path)):
        source = files.read_text(path)
        return replace(read(source, format or files.suffix_of(path), params), file=str(path))


def read(source: str, format: str, params: Overrides = None) -> Model:
    files.check_length(len(source))
    format = format.lower().removeprefix(".")
    if format in _NATIVE:
        return build.read(source, params)
    if format not in _READERS:
        raise mistake(unknown("file format", format, [*_NATIVE, *_READERS]))
    source = source.removeprefix("\ufeff")
    if "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    if not source or source.isspace():
        raise mistake("the file is empty", 1)
    return with_params(_READERS[format](source), params)


def with_params(model: Model, params: Overrides) -> Model:
    """The model built again with other values for some of its params."""
    if not params:
        return model
    with in_file(model.file):
        if not isinstance(model.document, Map):
            raise mistake(f"{unknown('param', next(iter(params)), ())} The model has no params.")
        return replace(build.build(model.document, params), file=model.file)
