"""What the instances of parts mean once a model is built: boxes in a picture, and shared tables."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bnet.model.model import Model
from bnet.spec.document import Text, lookup, text
from bnet.spec.spec import spec_of

if TYPE_CHECKING:
    from bnet.spec.parts.expansion import Part

_NOTES = ("label", "description", "state_labels", "latent")


class Group(NamedTuple):
    """An instance, to be drawn as a box."""

    title: str
    nodes: list[str]  # with those of the instances within it


def _written(model: Model) -> Part | None:
    # A spec that has been deferred is not made just to find that it has no parts.
    spec = spec_of(model) if model.source.has_parts else None
    return spec.written if spec else None


def groups(model: Model) -> list[Group]:
    """Return each instance, before those within it."""
    found, written = [], _written(model)
    for name, instance in written.every_instance() if written else ():
        outside = name.removesuffix(instance.name)
        nodes = [outside + node for node in instance.flat.nodes if outside + node in model.nodes]
        label = instance.given.get("label")
        title = " ".join(label.split()) if isinstance(label, Text) else ""
        found.append(Group(title or str(instance.name), nodes))
    return found


def pools(model: Model) -> list[list[str]]:
    """Return each set of nodes that are one node of a part, in instances with the same params.

    In another version of the part, it is the same node for as long as it is defined alike.
    """
    found, written = dict[object, list[str]](), _written(model)
    definitions = cache(_definitions)
    for name, instance in written.every_instance() if written else ():
        part = instance.part
        params = tuple([model.params[f"{name}.{param}"] for param in part.section("params")])
        for node, definition in definitions(part).items():
            if f"{name}.{node}" in model.nodes and text(node) not in instance.bind:
                key = part.family, node, definition, params
                found.setdefault(key, []).append(f"{name}.{node}")
    return [names for names in found.values() if len(names) > 1]


def _definitions(part: Part) -> dict[str, str]:
    """Return what defines each of a part's own nodes, without what only describes it."""
    own = {
        name: lookup(part.flat.nodes[name])
        for name in part.section("nodes")
        if name not in part.uses
    }
    return {
        name: repr(sorted(entry for entry in given.items() if entry[0] not in _NOTES))
        for name, given in own.items()
    }


def part_files(model: Model) -> set[Path]:
    """Return the files that the model's parts were read from."""
    spec = spec_of(model) if model.source.has_parts else None
    parts = spec.parts.reached()[1:] if spec and spec.parts else ()
    return {part.file for part in parts if part.file and not part.is_inline}
