"""A document to a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bnet.errors import mistake
from bnet.formats.native.decisions import DiagramReader
from bnet.formats.native.document import (
    Map,
    Text,
    Value,
    as_map,
    as_text,
    fields,
    from_python,
    to_python,
)
from bnet.formats.native.learned import read_counts, read_recipe
from bnet.formats.native.nodes import PRIOR, NodeReader
from bnet.formats.native.params import Params
from bnet.formats.native.queries import check_query, read_query
from bnet.model.assemble import assemble
from bnet.model.diagram import check_diagram
from bnet.model.nodes import Model, Node
from bnet.model.problems import Problems
from bnet.support.text import quote, unknown

VERSION = 1
SECTIONS = ("learned", "params", "nodes", "decisions", "utilities", "queries")
KEYS = ("bnet", "name", "description", "weighted_by", *SECTIONS)

Overrides = Mapping[str, object] | None


def build(
    value: Value,
    overrides: Overrides = None,
    problems: Problems | None = None,
    before: Model | None = None,
    stored: bool = False,
) -> Model:
    """The model of a document, with some params replaced. Raises all its problems together.

    It shares the nodes that those params do not touch with the model `before`, of that document.
    A `stored` one is mended as it is read, and its queries are left to be checked when they run.
    """
    problems, stored = problems or Problems(), stored or bool(before and before.stored)
    document = as_map(value, "the top of a model")
    _check_version(document)
    fields(document, "the model", KEYS, problems)
    changes = Map() if overrides is None else as_map(from_python(overrides), "params")
    document = _override(document, changes)

    sections = {key: Map() for key in SECTIONS}
    texts = dict.fromkeys(("name", "description", "weighted_by"), "")
    for key, part in document.items():
        with problems.catch(key.line):
            if key in sections:
                sections[key] = as_map(part, quote(key))
            elif key in texts:
                texts[key] = as_text(part, quote(key)).strip()
    if not (sections["nodes"] or sections["decisions"]):
        problems.add("the network has no nodes: list them under 'nodes:'", document.line)
        problems.raise_any()

    params = Params(sections["params"], problems, stored)
    diagram = DiagramReader(sections["decisions"], sections["utilities"], problems)
    reader = NodeReader(Map({**sections["decisions"], **sections["nodes"]}), params, problems)
    ready = _untouched(before, params) if before and before.uses else {}
    drafts = {
        str(name): reader.reuse(ready[name], before.uses[name])
        if before and name in ready
        else reader.draft(name, node)
        for name, node in sections["nodes"].items()
    }
    choices = diagram.nodes(drafts)
    nodes = assemble(drafts.values(), problems, ready | choices)
    uses, params.used = {name: frozenset(used) for name, used in reader.uses.items()}, set()
    model = Model(
        nodes,
        texts["name"],
        texts["description"],
        params.values,
        (),
        diagram.decisions(drafts),
        diagram.utilities(drafts, nodes, reader.context),
        document,
        overrides={**(before.overrides if before else {}), **to_python(changes)},
        uses=uses,
        stored=stored,
        weighted_by=texts["weighted_by"],
        counts=before.counts if before else read_counts(sections["nodes"], problems),
        recipe=read_recipe(sections["learned"], problems),
    )
    check_diagram(model, problems)
    sound = nodes.keys() >= {*drafts, *sections["decisions"]}

    truncated = [name for name, node in nodes.items() if node.limits]
    for node in [node for node in nodes.values() if truncated and PRIOR in uses.get(node.name, ())]:
        cause = f"'overall' cannot allow for 'outside: drop' on the value {quote(truncated[0])}"
        problems.add(cause, node.line, node.name)

    queries = []
    for name, definition in sections["queries"].items():
        with problems.catch(name.line, prefix=f"query {quote(name)}: "):
            queries.append(read_query(name, definition, params, problems))
            # Against a model that has lost its unsound nodes, their names would look misspelt.
            if sound and not stored:
                check_query(model, queries[-1], as_map(definition, "a query"), problems)
    problems.raise_any()
    return replace(model, queries=tuple(queries))


def with_repeats(model: Model, names: Iterable[str], repeat: int) -> Model:
    assert isinstance(model.document, Map)
    nodes, params = Map(as_map(model.document[Text("nodes")], "'nodes'")), {}
    for key in map(Text, names):
        definition = as_map(nodes[key], "a node")
        if (typed := str(definition[Text("repeat")]).strip()) in model.params:
            params[typed] = repeat
        else:
            nodes[key] = Map({**definition, Text("repeat"): from_python(repeat)})
    document = Map({**model.document, Text("nodes"): nodes})
    return build(document, params, before=replace(model, uses={}))


def _untouched(before: Model, params: Params) -> dict[str, Node]:
    changed = {name for name, value in before.params.items() if params.values.get(name) != value}
    kept: dict[str, Node] = {}
    moved: set[str] = set()  # the nodes whose prior may be another
    for name in before.depths:
        if name in before.decisions:
            continue
        node, uses = before.nodes[name], before.uses[name]
        parents = [before.nodes[parent] for parent in node.parents if parent in moved]
        reshaped = any(p.name not in kept and (p.bins or p.repeat) for p in parents)
        reshaped |= bool(node.kind.previous)  # which may be of nodes that come later
        if uses.isdisjoint(changed) and not (
            reshaped or (parents and (node.kind.law or PRIOR in uses))
        ):
            kept[name] = node
        if parents or name not in kept:
            moved.add(name)
    return kept


def _check_version(document: Map) -> None:
    if Text("bnet") not in document:
        return
    version = as_text(document[Text("bnet")], "'bnet', the format version,")
    if version not in (f"{VERSION}", f"{VERSION}.0"):
        raise mistake(
            f"this file is in format {quote(version)}, and this bnet reads format {VERSION}: "
            "upgrade bnet if the file is newer",
            version.line,
        )


def _override(document: Map, changes: Map) -> Map:
    if not changes:
        return document
    declared = as_map(document.get(Text("params"), Map()), "'params'")
    for name in changes:
        if name not in declared:
            none = "" if declared else " The model has no params."
            raise mistake(unknown("param", name, declared) + none)
    return Map({**document, Text("params"): Map({**declared, **changes})})
