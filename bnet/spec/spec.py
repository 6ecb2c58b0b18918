"""A model as it was written: a frozen document, with a typed view of each of its parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bnet.errors import mistake
from bnet.model.model import Model
from bnet.spec.document import (
    Map,
    Text,
    Value,
    as_map,
    as_text,
    lookup,
    section_of,
    text,
    to_python,
)
from bnet.spec.kinds.base import NodeSpec
from bnet.spec.kinds.registry import KINDS
from bnet.spec.patches import Patch, apply
from bnet.support.caching import cached_property
from bnet.support.text import quote

if TYPE_CHECKING:
    from bnet.spec.parts.expansion import Part
    from bnet.spec.parts.finding import ReadFile

VERSION = 2  # of the format that bnet writes
# In the order in which they are saved.
SECTIONS = ("learned", "params", "parts", "nodes", "decisions", "utilities", "queries")
DEFINING_SECTIONS = ("nodes", "decisions", "utilities")  # a name that is in two means the first


class Typed(NamedTuple):
    """The text that a spec was read from, which saving changes no more than it must."""

    text: str
    is_json: bool = False
    encoding: str = "utf_8"


@dataclass(frozen=True, eq=False)
class Spec:
    """A model that has not been checked. `build` checks it, and reports all its mistakes at once.

    So a section that is missing, or is not a mapping, counts as empty here. Each value knows the
    text and file that it was read from, so the values of one spec need not share a file.

    Its document has plain nodes alone: instances, and nodes that are written short, are expanded.
    """

    document: Map
    to_fit: bool = False  # whether nodes may lack their tables and states, which data will give
    parts: Part | None = None  # the model as it was read, if it had anything to expand
    typed: Typed | None = None

    @staticmethod
    def of(document: Value, file: Path | None = None, read: ReadFile | None = None) -> Spec:
        """Return the spec of a document. `read` gives the parts that are in files beside `file`."""
        spec = Spec(as_map(document, "the top of a model"))
        nodes = spec.section("nodes").values()
        is_plain = all(isinstance(node, Map) and "use" not in node for node in nodes)
        if is_plain and "parts" not in spec.document:
            return spec
        from bnet.spec.parts.finding import find_parts  # most models start sooner without

        _ = spec.version  # which refuses a newer format, before its parts can be misread
        parts = find_parts(spec.document, file, read)
        params, plain = parts.flat
        expanded = [Patch(("parts",), None), Patch(("nodes",), plain)]
        expanded += [Patch(("params",), params)] if params else []
        return replace(spec.patch(*expanded), parts=parts)

    @cached_property
    def written(self) -> Part | None:
        """The model with its nodes back in their parts, if it was read with any."""
        from bnet.spec.parts.folding import folded

        return self.parts and folded(self.parts, self.document)

    def patch(self, *changes: Patch) -> Spec:
        """Return a spec with these changes."""
        return replace(self, document=apply(self.document, changes))

    @property
    def version(self) -> int:
        """The version of the format that it states, or the newest if it states none."""
        stated = lookup(self.document).get("bnet", text(str(VERSION)))
        typed = as_text(stated, "'bnet', the format version,")
        for version in range(1, VERSION + 1):
            if typed in (f"{version}", f"{version}.0"):
                return version
        raise mistake(
            f"this file is in format {quote(typed)}, and this bnet reads formats 1 to {VERSION}: "
            "upgrade bnet if the file is newer",
            typed.line,
        )

    def section(self, key: str) -> Map:
        return section_of(self.document, key)

    @property
    def params(self) -> Map:
        return self.section("params")

    @property
    def decisions(self) -> Map:
        return self.section("decisions")

    @property
    def utilities(self) -> Map:
        return self.section("utilities")

    @property
    def queries(self) -> Map:
        return self.section("queries")

    @property
    def learned(self) -> Map:
        return self.section("learned")

    @property
    def nodes(self) -> dict[str, NodeSpec]:
        """The nodes by name, in the order written."""
        return {name: self.node(name) for name in self.section("nodes")}

    def node(self, name: str) -> NodeSpec:
        key = name if isinstance(name, Text) else text(name)
        definition = self.section("nodes")[key]
        given = lookup(definition)
        return NodeSpec(key, definition, given, [KINDS[kind] for kind in KINDS if kind in given])

    def definition(self, section: str, name: str) -> Any:
        """Return an entry of a section as plain data, or an empty dict if there is none."""
        return to_python(lookup(self.section(section)).get(name, Map()))


@dataclass(frozen=True, eq=False)
class DeferredSpec:
    """A spec that is made when first read, since spelling tables out takes as long as fitting."""

    make: Callable[[], Spec]

    @cached_property
    def spec(self) -> Spec:
        return self.make()


def spec_of(model: Model) -> Spec | None:
    """Return the spec that a model was built from. One from another tool's file has none."""
    spec = written.spec if isinstance(written := model.source.spec, DeferredSpec) else written
    return spec if isinstance(spec, Spec) else None
