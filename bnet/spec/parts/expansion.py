"""A part, and the plain params and nodes that it stands for once its instances are written out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bnet.spec.document import (
    Map,
    Text,
    Value,
    as_map,
    lookup,
    respelled,
    section_of,
    text,
    with_texts,
)
from bnet.spec.naming import Renaming
from bnet.spec.parts.short import in_full
from bnet.support.caching import cached_property

USE = "use"  # the key that makes an entry of `nodes` an instance
INSTANCE_KEYS = (USE, "bind", "params", "label", "description")
WORDS = ("index", "inf", "infinity")  # which an expression may use without declaring them


class Flat(NamedTuple):
    """Params and nodes, with no instance among them and no node written short."""

    params: Map
    nodes: Map


@dataclass(frozen=True, eq=False)
class Part:
    """Params and nodes as they are written. The model itself is the outermost part."""

    name: str
    document: Map
    family: str = ""  # the same for all the versions of one part, whose nodes may be pooled
    uses: dict[Text, Part] = field(default_factory=dict)  # the part of each instance in it
    file: Path | None = None  # the file that it is written in, if any
    is_inline: bool = False  # whether it is an entry of `parts`, and not the whole of its file
    # The parts that are entries of its own `parts`, whether they are used or not.
    inline: dict[Text, Part] = field(default_factory=dict)

    def section(self, key: str) -> Map:
        return section_of(self.document, key)

    @cached_property
    def instances(self) -> dict[Text, Instance]:
        nodes = self.section("nodes")
        return {name: Instance(name, lookup(nodes[name]), part) for name, part in self.uses.items()}

    @cached_property
    def flat(self) -> Flat:
        declared = self.section("params")
        params, nodes = Map(declared), Map()
        for name, definition in self.section("nodes").items():
            if instance := self.instances.get(name):
                params.update(instance.flat.params)
                nodes.update(instance.flat.nodes)
            else:
                nodes[name] = in_full(definition, declared)
        return Flat(params, nodes)

    @cached_property
    def height(self) -> int:
        """The levels of parts within it."""
        return 1 + max([part.height for part in self.uses.values()], default=-1)

    def reached(self) -> list[Part]:
        """Return itself and all the parts below it, used or not, with each before those it uses."""
        found, pending = dict[Part, None](), [self]
        for part in pending:
            if part not in found:
                found[part] = None
                pending += [*part.uses.values(), *part.inline.values()]
        return sorted(found, key=lambda part: (part is not self, -part.height))

    def every_instance(self, prefix: str = "") -> Iterator[tuple[str, Instance]]:
        """Yield each instance at any depth, with its full name, and before those within it."""
        for name, instance in self.instances.items():
            yield prefix + name, instance
            yield from instance.part.every_instance(f"{prefix}{name}.")


@dataclass(frozen=True, eq=False)
class Instance:
    """One use of a part, which is an entry of `nodes`."""

    name: Text
    given: Mapping[str, Value]
    part: Part

    @cached_property
    def bind(self) -> Map:
        """Our node that takes the place of each of some roots of the part."""
        return as_map(self.given.get("bind", Map()), "'bind'")

    @cached_property
    def params(self) -> Map:
        return as_map(self.given.get("params", Map()), "'params'")

    def outer(self, name: str) -> str:
        """Return what one of the part's own names is called outside it."""
        return f"{self.name}.{name}"

    @cached_property
    def flat(self) -> Flat:
        """Its params and nodes, under the names that they have outside it."""
        params, nodes = self.part.flat
        bind = lookup(self.bind)

        def node(name: str) -> str:
            if name in bind:
                return str(bind[name])
            # A name that the part lacks gets the prefix too, so that it cannot mean one of ours.
            return name if name.lower() in WORDS and name not in nodes else self.outer(name)

        renaming, flat = Renaming(node, self.outer, params), Flat(Map(), Map())
        for name, default in params.items():
            if (value := self.params.get(name)) is None:
                value = with_texts(default, renaming.expression)
            flat.params[text(self.outer(name), value.line or name.line)] = value
        for name, definition in nodes.items():
            if name not in bind:
                flat.nodes[respelled(name, self.outer(name))] = renaming.definition(definition)
        return flat
