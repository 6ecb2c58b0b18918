"""Finding the parts that a model uses, under `parts` or in files, and checking their instances."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from bnet.errors import mistake
from bnet.expressions.renaming import mentions
from bnet.model.problems import AlreadyReported, Problems
from bnet.spec.document import EMPTY, Map, Text, Value, as_map, as_text, fields, lookup, texts_in
from bnet.spec.parts.expansion import INSTANCE_KEYS, USE, Instance, Part
from bnet.spec.parts.roots import misfit
from bnet.support import files, limits
from bnet.support.text import quote, unknown

VERSION_OF = "version_of"
PART_KEYS = ("name", "description", VERSION_OF, "params", "nodes")
# A part's file may be a model in its own right. Its queries and method are then its own affair.
_FILE_KEYS = (
    "bnet",
    "name",
    "description",
    "method",
    "weighted_by",
    "params",
    "parts",
    "nodes",
    "queries",
)
_NOT_IN_A_PART = {
    "decisions": "a part has only params and nodes: put its decisions in the model",
    "utilities": "a part has only params and nodes: put its payoffs in the model",
    "learned": "a learned arrow may point the wrong way, which a part has no way to say: if the "
    "arrows are right, delete the section 'learned'",
}
_SUFFIXES = ("yaml", "yml", "json")
_TOO_DEEP = f"parts are nested deeper than the limit of {limits.PART_NESTING} levels"

ReadFile = Callable[[Path], Map]  # gives the document in a part's file


class _Size(NamedTuple):
    """How large a part is once its instances are written out."""

    nodes: int
    characters: int
    names: int  # at most. An instance puts its own name before each.


def find_parts(document: Map, file: Path | None, read: ReadFile | None) -> Part:
    """Return the model as the outermost part. Without a file, it can use only its own `parts`."""
    finder = _Finder(document, file, read)
    model = finder.whole_file("", document, file)
    finder.problems.raise_any()
    for part in reversed(model.reached()):
        for instance in part.instances.values():
            prefix = f"instance {quote(instance.name)}: "
            with finder.problems.catch(instance.name.line, prefix=prefix):
                _check_instance(instance, part)
        finder.problems.raise_any()
    return model


class _Finder:
    """Reads each part once. It measures them, and expands none, so that a refusal is quick."""

    def __init__(self, top: Map, file: Path | None, read: ReadFile | None) -> None:
        self.problems, self._top, self._model, self._read = Problems(), top, file, read
        self._found: dict[tuple[str, str], Part | None] = {}  # by file and name; None if it failed
        self._open: dict[tuple[str, str], str] = {}  # the parts that are being read, in order
        self._sizes: dict[Part, _Size] = {}
        if file:
            self._open[os.path.realpath(file), ""] = file.name

    def whole_file(self, name: str, document: Map, file: Path | None) -> Part:
        listed = as_map(lookup(document).get("parts", EMPTY), "'parts'")
        part = self._with_uses(Part(name, document, self._path_to(file), file=file), listed)
        for key in listed:
            with self.problems.catch(key.line):
                part.inline[key] = self._inline(key, listed, file)
        return part

    def _with_uses(self, part: Part, listed: Map) -> Part:
        """Find each instance's part, which is `listed` in the same file or is a file itself."""
        for key in ("params", "nodes"):
            as_map(lookup(part.document).get(key, EMPTY), quote(key))
        for name, definition in part.section("nodes").items():
            if USE in lookup(definition):
                with self.problems.catch(name.line, prefix=f"instance {quote(name)}: "):
                    given = fields(
                        definition, f"instance {quote(name)}", INSTANCE_KEYS, self.problems
                    )
                    part.uses[name] = self._used(as_text(given[USE], quote(USE)), listed, part.file)
        self._measure(part)
        return part

    def _used(self, name: Text, listed: Map, file: Path | None) -> Part:
        if name in listed:
            return self._inline(name, listed, file)
        if files.suffix_of(Path(name)) not in _SUFFIXES:
            hint = "A part is named under 'parts', or is a file such as pump.yaml."
            raise mistake(f"{unknown('part', name, listed)} {hint}", name.line)
        if not (file and self._model and (read := self._read)):
            cause = f"{quote(name)} is a file, and this model has none to find it from"
            raise mistake(f"{cause}: load the model from a file, or use 'parts'", name.line)
        path = file.parent / name
        if Path(name).is_absolute() or not files.is_within(path, self._model.parent):
            cause = "must be a relative path, to a file in or below the model's folder"
            raise mistake(f"{quote(name)} {cause}", name.line)

        def make() -> Part:
            document = read(path)
            self._check_keys(document, "a part's file", _FILE_KEYS)
            return self.whole_file(path.name.partition(".")[0], document, path)

        return self._once((os.path.realpath(path), ""), name, make)

    def _inline(self, name: Text, listed: Map, file: Path | None) -> Part:
        def make() -> Part:
            document = as_map(listed[name], f"the part {quote(name)}")
            self._check_keys(document, f"the part {quote(name)}", PART_KEYS)
            family = as_text(lookup(document).get(VERSION_OF, name), quote(VERSION_OF))
            within = f"{self._path_to(file)}: " if file != self._model else ""
            part = Part(str(name), document, within + family, file=file, is_inline=True)
            return self._with_uses(part, listed)

        return self._once((str(file), str(name)), name, make)

    def _path_to(self, file: Path | None) -> str:
        """Return the plainest path from the model's folder to a file."""
        if not (file and self._model):
            return ""
        return Path(os.path.relpath(file.resolve(), self._model.parent.resolve())).as_posix()

    def _once(self, key: tuple[str, str], name: Text, make: Callable[[], Part]) -> Part:
        """Return a part, which is made the first time that it is asked for."""
        if key in self._open:
            cycle = " -> ".join([*list(self._open.values())[list(self._open).index(key) :], name])
            raise mistake(f"the parts form a cycle: {cycle}. Remove one of these uses.", name.line)
        if key not in self._found:
            if len(self._open) > limits.PART_NESTING:
                raise mistake(_TOO_DEEP, name.line)
            self._open[key], self._found[key] = str(name), None
            try:
                self._found[key] = make()
            finally:
                del self._open[key]
        if (part := self._found[key]) is None:
            raise AlreadyReported
        return part

    def _check_keys(self, document: Map, what: str, keys: tuple[str, ...]) -> None:
        for key in document:
            if key in _NOT_IN_A_PART:
                raise mistake(_NOT_IN_A_PART[key], key.line)
        if not fields(document, what, keys, self.problems).get("nodes"):
            raise mistake(f"{what} has no nodes: list them under 'nodes:'", document.line)

    def _measure(self, part: Part) -> None:
        """Refuse a part that would pass the limits of a file, if it were written out."""
        is_model = part.document is self._top  # whose own text has been held to the limits
        own = [] if is_model else [part.section("nodes"), part.section("params")]
        names = sum(map(len, own))
        names += sum(max(len(mentions(t)), 1) for section in own for t in texts_in(section))
        nodes, characters = len(part.section("nodes")) - len(part.uses), len(repr(own))
        for name, used in part.uses.items():
            inner = self._sizes[used]
            nodes, names = nodes + inner.nodes, names + inner.names
            characters += inner.characters + inner.names * len(name)
            if nodes > limits.VARIABLES or characters > limits.PART_CHARACTERS:
                passed = f"{limits.PART_CHARACTERS:,} characters"
                passed = f"{limits.VARIABLES:,} variables" if nodes > limits.VARIABLES else passed
                cause = f"with its instances written out, the model passes the limit of {passed}"
                raise mistake(cause, name.line)
        if part.height > limits.PART_NESTING:
            raise mistake(_TOO_DEEP, part.document.line)
        self._sizes[part] = _Size(nodes, characters, names)


def _check_instance(instance: Instance, outer: Part) -> None:
    """Check an instance's params and bindings, and that its names mean nothing else outside it."""
    inner, ours = instance.part.flat, outer.flat
    for name in instance.params:
        if name not in inner.params:
            raise mistake(unknown("param", name, inner.params, " of its part"), name.line)
    decisions: Mapping[Text, Value] = outer.section("decisions")
    for root, value in instance.bind.items():
        if root not in inner.nodes:
            raise mistake(unknown("node", root, inner.nodes, " of its part"), root.line)
        target = as_text(value, f"the node that is bound to {quote(root)}")
        if (definition := ours.nodes.get(target, decisions.get(target))) is None:
            raise mistake(unknown("node", target, [*ours.nodes, *decisions]), target.line)
        if target in ours.params:
            raise mistake(f"{quote(target)} is both a node and a param: rename one", target.line)
        if cause := misfit(inner, root, inner.nodes[root], definition):
            raise mistake(f"{quote(target)} cannot stand for {quote(root)}: {cause}", root.line)
    if not instance.flat.nodes:
        raise mistake("every node of its part is bound, so it adds nothing")
    sections = outer.section("params"), outer.section("nodes")
    for own, written, all_told in zip(instance.flat, sections, ours, strict=True):
        for name, value in own.items():
            if name in written or all_told[name] is not value:
                raise mistake(f"the name {quote(name)} is taken, outside the instance: rename one")
    if "index" in ours.params or "index" in ours.nodes:
        typed = (typed for own in instance.flat.nodes.values() for typed in texts_in(own))
        if any(each.name == "index" for own in typed for each in mentions(own)):
            raise mistake("its part reads 'index', which is also one of our names: rename ours")
