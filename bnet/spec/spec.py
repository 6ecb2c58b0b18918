"""A model as it was written: a frozen document, with a typed view of each of its parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bnet.errors import mistake
from bnet.model.model import Model
from bnet.spec import patches
from bnet.spec.document import Map, Text, Value, as_map, as_text, lookup, text, to_python
from bnet.spec.kinds.base import NodeSpec
from bnet.spec.kinds.registry import KINDS
from bnet.support.caching import cached_property
from bnet.support.text import quote

VERSION = 2  # of the format that bnet writes
SECTIONS = ("learned", "params", "nodes", "decisions", "utilities", "queries")  # in saved order


@dataclass(frozen=True, eq=False)
class Spec:
    """A model that has not been checked. `build` checks it, and reports all its mistakes at once.

    So a section that is missing, or is not a mapping, counts as empty here. Each value knows the
    text and file that it was read from, so the values of one spec need not share a file.
    """

    document: Map
    to_fit: bool = False  # whether nodes may lack their tables and states, which data will give

    @staticmethod
    def of(document: Value) -> Spec:
        return Spec(as_map(document, "the top of a model"))

    def patch(self, *changes: patches.Patch) -> Spec:
        """Return a spec with these changes. Every change to a spec is made here."""
        return replace(self, document=patches.apply(self.document, changes))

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
        found = lookup(self.document).get(key)
        return found if isinstance(found, Map) else Map()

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
