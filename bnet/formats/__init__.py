"""Reading and writing files. To add a format, write its module and give it a line in `_FORMATS`."""

from __future__ import annotations

import gzip
import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bnet.errors import mistake
from bnet.formats.yaml.reading import read_spec
from bnet.inference import Engine, exported
from bnet.model.model import Model
from bnet.model.problems import Problems, in_file
from bnet.spec.build import Overrides, build
from bnet.spec.instances import part_files
from bnet.spec.spec import Spec, Typed, spec_of
from bnet.spec.variants import with_params
from bnet.support import files
from bnet.support.garbage import collector_paused
from bnet.support.text import listing, unknown

if TYPE_CHECKING:
    from bnet.spec.structure import Structure


class Format(NamedTuple):
    """A file format. Its module is imported only when it is needed, to keep a small query quick."""

    suffixes: tuple[str, ...]
    module: str = ""  # within this package
    read: str | None = "read"  # the module's function from text to a model
    is_text: bool = True  # or else that function takes bytes
    # Its function from a model to text. If `only_tables`, it takes `rename` too.
    write: str | None = "write"
    native: bool = False  # whether it is bnet's own, which is read by way of a spec
    only_tables: bool = True  # whether the model must be turned into plain tables to be written
    only_graph: bool = False  # if so, `read` gives the document of a structure with no tables
    decisions: bool = False  # whether it holds decisions and payoffs beside those tables
    # Whether it also holds linear Gaussian nodes: plain normals, or equations with bins.
    continuous: Literal["normals", "equations"] | None = None
    # For a binary format that only its own tool reads: that tool, and a text format that it saves.
    binary: tuple[str, str] | None = None


# Messages list the suffixes in this order.
_FORMATS = [
    Format(("yaml", "yml"), "yaml.saving", native=True, only_tables=False),
    Format(("json",), "yaml.saving", write="write_json", native=True, only_tables=False),
    Format(("bif",), "foreign.bif"),
    Format(("xdsl",), "foreign.xdsl", decisions=True, continuous="equations"),
    Format(("net", "hugin"), "foreign.hugin", decisions=True, continuous="normals"),
    Format(("oobn",), "foreign.hugin", write=None),
    Format(("uai",), "foreign.uai"),
    Format(("xmlbif", "xml", "bifxml"), "foreign.xmlbif", decisions=True),
    Format(("dne", "dnet"), "foreign.netica", write=None),
    Format(("dsc",), "foreign.msbn", write=None),
    Format(("rda", "rds", "rdata"), "foreign.bnlearn", is_text=False, write=None),
    Format(("dot", "gv"), "foreign.dot_mermaid", read=None, write="dot", only_tables=False),
    Format(
        ("mmd", "mermaid"), "foreign.dot_mermaid", read=None, write="mermaid", only_tables=False
    ),
    Format(("dagitty",), "foreign.dagitty", only_tables=False, only_graph=True),
    Format(("neta",), read=None, write=None, binary=("Netica", "dne")),
    Format(("hkb",), read=None, write=None, binary=("Hugin", "net")),
]
_BY_SUFFIX = {suffix: each for each in _FORMATS for suffix in each.suffixes}
_UNKNOWN = Format((), read=None, write=None)


def _suffix(format: str) -> str:
    return str(format).lower().removeprefix(".")


def _find(format: str) -> Format:
    return _BY_SUFFIX.get(_suffix(format), _UNKNOWN)


def _function(format: Format, name: str | None) -> Any:
    return getattr(importlib.import_module(f"{__name__}.{format.module}"), str(name))


def read_file(
    path: Path,
    params: Overrides = None,
    format: str | None = None,
    encoding: str | None = None,
    opened: set[Path] | None = None,
) -> Model:
    """Read a model's file, in the format that its suffix names unless another is given.

    The files of its parts are added to `opened`, even if they have mistakes or are not there.
    """
    with in_file(str(path)):
        format = format or files.suffix_of(path)
        if binary := _find(format).binary:
            tool, suffix = binary
            raise mistake(f"this is {tool}'s own binary format: save it from {tool} as .{suffix}")
        model = read(files.read_bytes(path), format, params, str(path), encoding, opened)
        return model.with_source(file=str(path))


def read_structure_file(path: Path, params: Overrides) -> Structure:
    """Read a file to be fitted. In bnet's own format, its nodes may lack tables and states."""
    from bnet.spec.structure import Structure

    if not may_lack_tables(format := files.suffix_of(path)):
        return Structure(read_file(path, params))
    with in_file(str(path)):
        problems, (source, encoding) = Problems(), files.decoded(files.read_bytes(path), path)
        if (found := _find(format)).only_graph:
            spec = Spec.of(_function(found, found.read)(source))
        else:
            spec = read_spec(Typed(source, format == "json", encoding), problems, str(path))
        problems.raise_any()
        return Structure.from_spec(spec, params, str(path))


def read(
    source: str | bytes,
    format: str,
    params: Overrides = None,
    file: str | None = None,
    encoding: str | None = None,
    opened: set[Path] | None = None,
) -> Model:
    """Read what a model's file holds."""
    files.check_length(len(source))
    if not (found := _find(format)).is_text:
        if isinstance(source, str):
            raise mistake(f"the format {_suffix(format)} is binary: give bytes, and not text")
        return with_params(_function(found, found.read)(source), params)
    if isinstance(source, bytes):
        source, encoding = files.decoded(source, file or "the model", encoding)
    source = source.removeprefix("\ufeff")
    if found.native:
        # JSON is YAML too, so text with no file's name to go by may be either.
        is_json = _suffix(format) == "json" or bool(not file and re.match(r'\s*\{\s*"', source))
        problems, typed = Problems(), Typed(source, is_json, encoding or "utf_8")
        with collector_paused():
            return build(read_spec(typed, problems, file, opened), params, problems)
    if found.only_graph:
        raise mistake("the file has a graph and no tables: fit it to data, or use bnet.causal")
    if not found.read:
        readable = [suffix for suffix, each in _BY_SUFFIX.items() if each.read]
        raise mistake(unknown("file format", _suffix(format), readable))
    if "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    if not source or source.isspace():
        raise mistake("the file is empty", 1)
    return with_params(_function(found, found.read)(source), params)


def writable(format: str) -> Format:
    """Return the format of this name, or raise a ModelError if bnet cannot write it."""
    if not (found := _find(format)).write:
        known = [suffix for suffix, each in _BY_SUFFIX.items() if each.write]
        raise mistake(unknown("format to write", _suffix(format), known))
    return found


def is_native(format: str) -> bool:
    return _find(format).native


def may_lack_tables(format: str) -> bool:
    return _find(format).native or _find(format).only_graph


def holds_only_tables(format: str) -> bool:
    """Whether bnet writes this format, and with nothing but plain tables for the nodes."""
    return bool(_find(format).write) and _find(format).only_tables


def leaves_out_decisions(format: str) -> bool:
    return holds_only_tables(format) and not _find(format).decisions


def keeps_quantities(model: Model, format: str) -> bool:
    """Whether the model has quantities, and another tool's format holds them all exactly."""
    if not (model.quantities and (kind := _find(format).continuous)):
        return False
    from bnet.formats.foreign.shared.gaussian import can_hold

    return can_hold(model, equations=kind == "equations")


def write(engine: Engine, format: str, rename: bool, folder: Path | None = None) -> str:
    """Return a model's text. Names that the format cannot hold are refused, unless `rename`.

    It stands alone, unless it is for the `folder` that has the files of its parts.
    """
    found = writable(format)
    writer = _function(found, found.write)
    if found.native:
        return str(writer(engine.model, folder))
    if not found.only_tables:
        return str(writer(engine.model))
    if unfilled := engine.model.placeholders:
        cause = "this format cannot mark a table as not filled in yet"
        raise mistake(f"{cause}: first give {listing(unfilled)} real numbers")
    with_laws = keeps_quantities(engine.model, format)
    return str(writer(exported(engine, found.decisions, with_laws), rename))


def write_file(engine: Engine, path: Path, format: str | None, rename: bool) -> None:
    data = file_bytes(engine, path, format, rename)
    with files.replacing(path) as stream:
        stream.write(data)


def file_bytes(engine: Engine, path: Path, format: str | None, rename: bool) -> bytes:
    """Return what a model's file is to hold."""
    with in_file(str(path)):
        if path.exists() and any(map(path.samefile, filter(Path.exists, part_files(engine.model)))):
            raise mistake("this file holds one of the model's parts: name another")
        format = format or files.suffix_of(path)
        text = write(engine, format, rename, path.absolute().parent)
        try:
            data = text.encode(_encoding(engine.model, format, text))
        except UnicodeEncodeError:
            raise mistake(
                "a name or description holds half a character, which UTF-8 cannot"
            ) from None
        files.check_length(len(data))
    return gzip.compress(data, mtime=0) if files.is_gzip(path) else data


def _encoding(model: Model, format: str, text: str) -> str:
    """Return the encoding of the file that a text was kept from, if it still serves, or UTF-8."""
    spec = spec_of(model) if _find(format).native else None
    if not (spec and spec.typed and spec.typed.is_json == (_suffix(format) == "json")):
        return "utf_8"
    own = spec.typed.encoding
    return own if text.encode(own, "replace").decode(own) == text else "utf_8"
