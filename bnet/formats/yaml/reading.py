"""The spec in a YAML or JSON text, with the parts that it takes from other files."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from bnet.errors import ModelError, mistake
from bnet.formats.yaml.parse import parse
from bnet.model.problems import Problems, in_file, line_in
from bnet.spec.document import Map, Text, Value, as_map
from bnet.spec.spec import Spec, Typed
from bnet.support import files
from bnet.support.text import quote


def read_spec(
    typed: Typed, problems: Problems, file: str | None, opened: set[Path] | None = None
) -> Spec:
    """Return the spec in a text. Each part's file that it tries to read is added to `opened`."""
    document, path = parse(typed.text, problems, file), Path(file).absolute() if file else None
    read = partial(_read_part, Path(file or ""), set() if opened is None else opened)
    return replace(Spec.of(document, path, read), typed=typed)


def _read_part(model: Path, opened: set[Path], path: Path) -> Map:
    opened.add(path)
    name = str(model.parent / path.relative_to(model.absolute().parent))  # as the user would say
    if not path.is_file():
        raise mistake(f"there is no file {quote(name)}")
    with in_file(name):
        try:
            source = files.read_text(path)
        except ModelError as error:
            raise mistake(f"{quote(name)}: {error}") from None
        own = Problems()
        document = parse(source, own, name)
        own.raise_any()
        _mark_lines(document, name)
        spec = Spec(as_map(document, "the top of a part"))
        _ = spec.version  # which refuses a newer format
    return spec.document


def _mark_lines(value: Value, file: str) -> None:
    """Have each line say which file it is in, so that any mistake on it names that file."""
    value.line = line_in(file, value.line or 1)
    if not isinstance(value, Text):
        for part in (*value, *value.values()) if isinstance(value, Map) else value:
            _mark_lines(part, file)
