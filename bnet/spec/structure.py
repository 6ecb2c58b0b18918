"""A structure to fit: a model in which some nodes may still lack their tables or states."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bnet.errors import mistake
from bnet.formats.yaml.parse import parse
from bnet.inference import Budget
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Problems, in_file
from bnet.model.training.counts import Counts
from bnet.spec.binding import is_numeric
from bnet.spec.build import Overrides, build
from bnet.spec.describe import describe_node
from bnet.spec.document import Map, Seq, Text, Value, as_map, from_python, text, to_python
from bnet.spec.labelled import from_data
from bnet.spec.learned import describe_recipe
from bnet.spec.nodes import KINDS
from bnet.spec.queries import with_queries, without_expectations
from bnet.spec.tables import EvenRow
from bnet.support import files
from bnet.support.numerals import infinity

_OPEN = "?"  # stands for the states that the data will give


class Structure(NamedTuple):
    model: Model  # with a uniform table wherever there was none
    bare: frozenset[str] = frozenset()  # the nodes that had none
    open: frozenset[str] = frozenset()  # those of them that have no states yet
    document: Value | None = None  # as it was given, if any node is bare
    budget: Budget = Budget()

    @staticmethod
    def from_data(data: Mapping[str, Any], params: Overrides) -> Structure:
        return _complete(from_data(data), params, None, None)

    @staticmethod
    def from_file(path: Path, params: Overrides) -> Structure:
        with in_file(str(path)):
            problems, source = Problems(), files.read_text(path)
            document = parse(source, problems)
            problems.raise_any()
            return _complete(document, params, str(path), None)

    def with_states(self, states: Mapping[str, list[str]]) -> Structure:
        if not self.open:
            return self
        assert self.document is not None
        with in_file(self.model.source.file):
            return _complete(self.document, None, self.model.source.file, states.get)


def _complete(
    given: Value,
    params: Overrides,
    file: str | None,
    states: Callable[[str], list[str] | None] | None,
) -> Structure:
    """Until the `states` are known, only the names, links and repeats can be checked."""
    section = given.get(Text("nodes")) if isinstance(given, Map) else None
    if not isinstance(given, Map) or not isinstance(section, Map):
        return Structure(build(given, params))
    definitions = {name: Map() if node == "" else node for name, node in section.items()}
    maps = {name: node for name, node in definitions.items() if isinstance(node, Map)}
    bare = {name for name, node in maps.items() if node.keys().isdisjoint(KINDS)}
    unknown = {name for name in bare if maps[name].keys().isdisjoint(("states", "range"))}
    early = bool(unknown) and states is None
    waiting = _dependents(maps, unknown) if early else set()
    for name, node in maps.items():
        if name in waiting and "table" not in node and name not in bare:
            # Its expressions or weights cannot be read yet, and they may be all its parents.
            kept = Map({key: part for key, part in node.items() if key in ("states", "repeat")})
            stand_in = Map({**kept, Text("distribution"): text("normal(0, 1)")})
            definitions[name] = stand_in if is_numeric(node) else _uniform(kept, name, [_OPEN])
        elif name in bare or name in waiting:
            definitions[name] = _uniform(node, name, [_OPEN] if states is None else states(name))
    document = Map({**(_unpaid(given) if early else given), Text("nodes"): Map(definitions)})
    model = build(document, params).with_source(file=file)
    if isinstance(model.source.document, Map) and Text("params") in model.source.document:
        given = Map(
            {**given, Text("params"): model.source.document[Text("params")]}
        )  # with the overrides
    return Structure(
        model, frozenset(map(str, bare)), frozenset(map(str, unknown) if early else ()), given
    )


def _unpaid(document: Map) -> Map:
    """Without the queries and payoffs, which name states. Nodes may need the decisions' options."""
    result = Map(
        {key: part for key, part in document.items() if key not in ("queries", "utilities")}
    )
    if isinstance(decisions := result.get(Text("decisions")), Map):
        options = {
            name: from_python({"options": list(paid)})
            for name, each in decisions.items()
            if isinstance(each, Map) and isinstance(paid := each.get(Text("utility")), Map)
        }
        result[Text("decisions")] = Map({**decisions, **options})
    return result


def _dependents(nodes: Mapping[Text, Map], names: Collection[Text]) -> set[str]:
    """The nodes that name any of these, as a parent or otherwise, and those that name them."""
    spelled = {
        name: str(
            [
                to_python(part)
                for key, part in node.items()
                if key in (*KINDS, "parents", "previous") and key != "table"
            ]
        )
        for name, node in nodes.items()
    }
    found, pending = set[str](), list(names)
    while pending:
        word = re.compile(rf"(?<!\w){re.escape(repr(str(pending.pop()))[1:-1])}(?!\w)")
        new = [
            name
            for name, spelling in spelled.items()
            if name not in found and word.search(spelling)
        ]
        found.update(new)
        pending += [name for name in new if name not in names]
    return found


def _uniform(node: Map, name: Text, found: list[str] | None) -> Map:
    result = Map({key: value for key, value in node.items() if key not in (*KINDS, "overall")})
    keys = [Text("first")] * bool(node.get(Text("previous"))) + [Text("table")]
    if (section := node.get(Text("range"))) is not None and "states" not in node:
        edges = section.get(Text("edges")) if isinstance(section, Map) else None
        endless = isinstance(edges, Seq) and any(infinity(str(edge)) for edge in edges)
        if not (endless or keys[1:]):
            return Map({**result, Text("density"): text("1")})
    elif "states" not in node:
        if not found:
            raise mistake(
                "the node has no values in the data, so it needs 'states'", name.line, name
            )
        result[Text("states")] = from_python(found)
        if found == [_OPEN]:
            result.pop(Text("state_labels"), None)
    return Map({**result, **dict.fromkeys(keys, EvenRow())})


def with_nodes(
    structure: Structure, fitted: Mapping[str, Node], counts: Mapping[str, Counts]
) -> Model:
    """The model with these nodes in place, in its document too, so that it saves as it is."""
    model = structure.model
    model.check_settled()
    nodes, counts = {**model.nodes, **fitted}, {**model.training.counts, **counts}
    model = replace(model, nodes=nodes).with_source(file=None, uses={}).with_training(counts=counts)
    if not isinstance(model.source.document, Map):
        return model
    document = Map(
        {key: part for key, part in model.source.document.items() if key != "weighted_by"}
    )
    if model.training.weighted_by:
        document[text("weighted_by")] = text(model.training.weighted_by)
    if model.training.recipe:
        document[text("learned")] = from_python(describe_recipe(model.training.recipe))
    old = document[Text("nodes")]
    assert isinstance(old, Map)
    definitions = document[Text("nodes")] = Map(old)
    for name, definition in old.items():
        assert isinstance(definition, Map)
        # A solved row would be solved again, to another value, now that its parents have changed.
        if (
            name in fitted
            or isinstance(definition.get(Text("table")), EvenRow)
            or "overall" in definition
        ):
            spelled = describe_node(model, model.nodes[name])
            new = {
                key: spelled[key]
                for key in ("states", "parents", "first", *KINDS, "counts")
                if key in spelled
            }
            new = {
                key: value
                for key, value in new.items()
                if key != "states" or "range" not in definition or key in definition
            }
            kept = {k: v for k, v in definition.items() if k not in (*KINDS, "overall", "states")}
            merged = {**kept, **{Text(key): from_python(value) for key, value in new.items()}}
            definitions[name] = Map(sorted(merged.items(), key=lambda item: _LAST.get(item[0], 0)))
    model = model.with_source(document=document)
    if fitted.keys() <= structure.bare:
        return model
    queries = as_map(document.get(Text("queries"), Map()), "'queries'")
    if model.params:  # the tables that used one may be gone
        model = model.with_source(
            unused=build(Map({**document, text("queries"): Map()})).source.unused
        )
    # What the queries expected was true of the old tables.
    return with_queries(model, without_expectations(queries)) if queries else model


_LAST = {
    "states": 1,
    "range": 1,
    "state_labels": 2,
    "parents": 3,
    "previous": 4,
    "first": 5,
    "table": 6,
    "noisy_max": 6,
    "counts": 7,
}
