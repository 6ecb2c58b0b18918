"""Putting a model's plain nodes back into the parts that they came from, after they have changed.

Each instance asks for a version of its part that would give its nodes as they now are. Instances
that ask for the same share one. A new parent from outside becomes a root that is bound. An
instance that no part could give, as when its nodes have other names, is left written out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bnet.spec.document import (
    Map,
    Seq,
    Text,
    Value,
    from_python,
    is_same,
    lookup,
    text,
    with_entries,
)
from bnet.spec.naming import Renaming
from bnet.spec.parts.expansion import WORDS, Flat, Instance, Part
from bnet.spec.parts.roots import misfit, written_states
from bnet.spec.parts.short import is_short, shortened
from bnet.spec.patches import Patch, apply


@dataclass(eq=False)
class _Version:
    """What some instances need of their part. It is keyed by the part's own names."""

    changes: dict[Text, Value]  # the nodes that have other definitions
    # The roots that every one of these instances binds, with the nodes that stand for each. Their
    # definitions are not used, so other instances may change them.
    bound: dict[Text, list[Value]]
    made: Part | None = None

    def allows(self, other: _Version, part: Flat) -> bool:
        """Whether these instances would be just the same with the other's changes."""
        for name, new in other.changes.items():
            if name in self.changes:
                if not is_same(self.changes[name], new):
                    return False
            elif name not in self.bound or any(
                misfit(part, name, new, n) for n in self.bound[name]
            ):
                return False
        return True

    def join(self, other: _Version) -> None:
        self.changes |= other.changes
        self.bound = {n: own for n, own in self.bound.items() if n in other.bound}
        for name, own in self.bound.items():
            own += other.bound[name]


def folded(model: Part, document: Map) -> Part:
    """Return a model as it is to be written, from its old parts and its document of plain nodes."""
    now = Part("", document)
    flat = Flat(now.section("params"), now.section("nodes"))
    versions: dict[Part, list[_Version]] = defaultdict(list)
    top = _Folder(model, flat, now.section("decisions"), {}, versions)
    folders = []
    for part in model.reached()[1:]:
        for version in versions[part]:
            own = Flat(part.flat.params, Map(part.flat.nodes | version.changes))
            folders.append((version, _Folder(part, own, Map(), version.bound, versions)))
    for version, folder in reversed(folders):
        version.made = folder.made(folder.part.document)
    # Of the versions of a part, the one that has not changed keeps its place, or else the first.
    inline = {}
    for name, part in model.inline.items():
        made = [version.made for version in versions[part] if version.made]
        inline[name] = part if part in made or not made else made[0]
    return replace(top.made(document), inline=inline)


class _Folder:
    """Folds one version of a part, and adds the versions that its instances need to `versions`."""

    def __init__(
        self,
        part: Part,
        flat: Flat,
        decisions: Map,
        bound: Mapping[Text, list[Value]],
        versions: Mapping[Part, list[_Version]],
    ) -> None:
        self.part, self._flat, self._decisions = part, flat, decisions
        self._needs: dict[Text, _Version] = {}
        self._new_roots: dict[Text, list[Text]] = defaultdict(list)  # by instance
        places = {name: place for place, name in enumerate(flat.nodes)}
        for name, instance in part.instances.items():
            own = [places.get(each) for each in instance.flat.nodes]
            if own[0] is None or own != list(range(own[0], own[0] + len(own))) or name in places:
                continue
            if need := self._need(instance, bound):
                self._needs[name] = _shared(need, versions[instance.part], instance.part.flat)

    def _need(self, instance: Instance, bound: Mapping[Text, list[Value]]) -> _Version | None:
        """Return the version of its part that an instance needs, or None if none would do."""
        inner, need = instance.part.flat, _Version({}, {})
        names = {instance.outer(name): name for name in inner.nodes if name not in instance.bind}
        for outer, name in names.items():
            if outer in bound:
                need.bound[name] = list(bound[text(outer)])
        for root, target in instance.bind.items():
            assert isinstance(target, Text)
            if (ours := self._flat.nodes.get(target, self._decisions.get(target))) is None:
                return None
            names[target], need.bound[root] = root, [ours]

        strangers = []  # the names that the part has no way to say
        prefix = instance.outer("")

        def node(name: str) -> str:
            if name in names or name.lower() in WORDS:
                return names.get(name, name)
            ours = self._flat.nodes.get(root := text(name), self._decisions.get(root))
            if ours is None or root in inner.nodes or root in inner.params:
                strangers.append(name)
            else:
                states = written_states(ours)
                need.changes[root] = from_python({"states": states} if states else {})
                self._new_roots[instance.name].append(root)
            return name

        def param(name: str) -> str:
            if name not in instance.flat.params:
                strangers.append(name)
            return name.removeprefix(prefix)

        renaming = Renaming(node, param, self._flat.params)
        for outer, old in instance.flat.nodes.items():
            if (new := self._flat.nodes[outer]) is not old and not is_same(new, old):
                need.changes[text(outer.removeprefix(prefix))] = renaming.definition(new)
        now = Flat(inner.params, Map(inner.nodes | need.changes)) if need.changes else inner
        for root in instance.bind:
            (ours,) = need.bound[root]
            if misfit(now, root, inner.nodes[root], ours):
                need.changes[root] = _with_states_of(inner.nodes[root], ours)
                if misfit(now, root, need.changes[root], ours):
                    return None
        return None if strangers else need

    def made(self, document: Map) -> Part:
        """Return the part. The versions that it uses must have been made."""
        old, params, nodes, uses = self.part.section("nodes"), Map(self._flat.params), Map(), {}
        firsts, members = dict[Text, Text](), set[Text]()
        for name, version in self._needs.items():
            assert version.made
            uses[name], own = version.made, self.part.instances[name].flat.nodes
            firsts[next(iter(own))] = name
            members.update(own)
        for name, definition in self._flat.nodes.items():
            if name in firsts:
                nodes[firsts[name]] = self._entry(self.part.instances[firsts[name]], params)
            elif name not in members:
                was_short = is_short(old.get(name), params)
                nodes[name] = shortened(definition) if was_short else definition
        sections = {"params": params, "nodes": nodes}
        changed = {k: new for k, new in sections.items() if not is_same(new, self.part.section(k))}
        if not changed and uses == self.part.uses and document is self.part.document:
            return self.part
        kept = lookup(self.part.document)
        patches = [Patch((key,), changed.get(key, kept.get(key))) for key in sections]
        return replace(self.part, document=apply(document, patches), uses=uses)

    def _entry(self, instance: Instance, params: Map) -> Value:
        """Return an instance as it is written, and take its params out of the outer ones."""
        patches = [Patch(("bind", root), root) for root in self._new_roots[instance.name]]
        entry = self.part.section("nodes")[instance.name]
        for outer, old in instance.flat.params.items():
            if (new := params.pop(outer, old)) != old:
                patches.append(Patch(("params", outer.removeprefix(instance.outer(""))), new))
        assert isinstance(entry, Map)
        return apply(entry, patches) if patches else entry


def _shared(need: _Version, versions: list[_Version], part: Flat) -> _Version:
    """Return the version that will meet a need: one that others have asked for, or a new one."""
    for version in versions:
        if version.allows(need, part) and need.allows(version, part):
            version.join(need)
            return version
    versions.append(need)
    return need


def _with_states_of(root: Value, ours: Value) -> Value:
    """Return a root with the states of the node that stands for it, if those were only respelled.

    They may have been put in another order, or else renamed.
    """
    old, new = written_states(root), written_states(ours)
    if not (isinstance(root, Map) and old and new and len(old) == len(new)):
        return root
    names = dict(zip(old, old if set(old) == set(new) else new, strict=True))
    is_listed = "states" in root or set(old) == set(new)  # or else its row names them
    entries = {**root, text("states"): from_python(new)} if is_listed else dict(root)
    for key in entries.keys() & {"table", "state_labels"}:
        if isinstance(row := entries[key], Map):
            entries[key] = with_entries(row, ((names.get(s, s), part) for s, part in row.items()))
        elif isinstance(row, Seq) and set(old) == set(new):
            entries[key] = Seq(row[old.index(state)] for state in new)
    entries.pop(text("counts"), None)
    return with_entries(root, entries.items())
