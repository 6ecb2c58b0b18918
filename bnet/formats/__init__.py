"""File formats. Each is a module with `read`, from text to a model, and perhaps `write`."""

from __future__ import annotations

import gzip
import importlib
from collections.abc import Iterable
from pathlib import Path

from bnet.errors import mistake
from bnet.formats.yaml.parse import parse
from bnet.inference import Engine, exported
from bnet.model.model import Model
from bnet.model.problems import Problems, in_file
from bnet.spec import build
from bnet.spec.build import Overrides
from bnet.spec.document import Map, as_map, from_python
from bnet.support import files, limits
from bnet.support.text import unknown

NATIVE = ("yaml", "yml", "json")
_XMLBIF = dict.fromkeys(("xmlbif", "xml", "bifxml"), "xmlbif")
# Modules by suffix. They are imported when needed, which keeps a small query quick.
_FOREIGN = {"bif": "bif", "xdsl": "xdsl", "net": "hugin", "hugin": "hugin", "uai": "uai", **_XMLBIF}
_WITH_DECISIONS = ("xdsl", "hugin", "xmlbif")
_READERS = {**_FOREIGN, "dne": "netica", "dnet": "netica", "dsc": "msbn"}
# Binary files that only their own tool reads, with that tool and the text format that it can save.
_BINARY = {"neta": ("Netica", "dne"), "hkb": ("Hugin", "net")}
_WRITERS = {
    **dict.fromkeys(("yaml", "yml"), "yaml.emit:write"),
    "json": "yaml.emit:write_json",
    **{suffix: f"foreign.{module}:write" for suffix, module in _FOREIGN.items()},
    **dict.fromkeys(("dot", "gv"), "foreign.diagrams:dot"),
    **dict.fromkeys(("mmd", "mermaid"), "foreign.diagrams:mermaid"),
}


def read_file(
    path: Path, params: Overrides = None, format: str | None = None, encoding: str | None = None
) -> Model:
    with in_file(str(path)):
        if binary := _BINARY.get(_spelled(format or files.suffix_of(path))):
            tool, suffix = binary
            raise mistake(f"this is {tool}'s own binary format: save it from {tool} as .{suffix}")
        source = files.read_text(path, encoding)
        return read(source, format or files.suffix_of(path), params).with_source(file=str(path))


def read(source: str, format: str, params: Overrides = None) -> Model:
    files.check_length(len(source))
    format = _spelled(format)
    if format in NATIVE:
        problems = Problems()
        return build.build(parse(source, problems), params, problems)
    if format not in _READERS:
        raise mistake(unknown("file format", format, [*NATIVE, *_READERS]))
    source = source.removeprefix("\ufeff")
    if "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    if not source or source.isspace():
        raise mistake("the file is empty", 1)
    model: Model = importlib.import_module(f"{__name__}.foreign.{_READERS[format]}").read(source)
    return with_params(model, params)


def _spelled(format: str) -> str:
    return str(format).lower().removeprefix(".")


def writable(format: str) -> str:
    format = _spelled(format)
    if format not in _WRITERS:
        raise mistake(unknown("format to write", format, _WRITERS))
    return format


def holds_only_tables(format: str) -> bool:
    return _spelled(format) in _FOREIGN


def leaves_out_decisions(format: str) -> bool:
    return holds_only_tables(format) and _FOREIGN[_spelled(format)] not in _WITH_DECISIONS


def write(engine: Engine, format: str, rename: bool) -> str:
    """`rename` replaces the names that the format cannot hold, which are otherwise refused."""
    format = writable(format)
    module, function = _WRITERS[format].split(":")
    writer = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    if format not in _FOREIGN:
        return str(writer(engine.model))
    return str(writer(exported(engine, with_payoffs=not leaves_out_decisions(format)), rename))


def write_file(engine: Engine, path: Path, format: str | None, rename: bool) -> None:
    with in_file(str(path)):
        try:
            data = write(engine, format or files.suffix_of(path), rename).encode("utf-8")
        except UnicodeEncodeError:
            raise mistake(
                "a name or description holds half a character, which UTF-8 cannot"
            ) from None
        files.check_length(len(data))
    with files.replacing(path) as stream:
        stream.write(gzip.compress(data, mtime=0) if files.is_gzip(path) else data)


def with_steps(model: Model, names: Iterable[str], steps: int, fewer: bool = False) -> Model:
    """With so many copies of some nodes and those paired with them, if they have fewer.

    With `fewer`, even if they have more.
    """
    nodes = [model.nodes[name] for name in names]
    linked = {each.name: each.repeat or 0 for node in nodes for each in (node, *model.paired(node))}
    if not (changed := [n for n, own in linked.items() if own < steps or (fewer and own != steps)]):
        return model
    with in_file(model.source.file):
        if isinstance(model.source.document, Map):
            return build.with_repeats(model, changed, steps).with_source(file=model.source.file)
        if steps * len(changed) > limits.VARIABLES:
            raise mistake(f"{steps:,} steps pass the limit of {limits.VARIABLES:,} variables")
        return model.with_repeat(changed, steps)


def with_params(model: Model, params: Overrides) -> Model:
    """The model built again with other values for some of its params."""
    if params is None:
        return model
    with in_file(model.source.file):
        if not (changes := as_map(from_python(params), "params")):
            return model
        if not isinstance(model.source.document, Map):
            raise mistake(f"{unknown('param', next(iter(changes)), ())} The model has no params.")
        return build.build(model.source.document, params, before=model).with_source(
            file=model.source.file
        )
