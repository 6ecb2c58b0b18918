"""A document to a model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from bnet.errors import QueryError, mistake
from bnet.model.assemble import assemble
from bnet.model.diagram import check_diagram
from bnet.model.doubts import placed
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Problems
from bnet.model.source import Source
from bnet.model.training import Training
from bnet.spec.decisions import DiagramReader
from bnet.spec.document import Map, Text, Value, as_map, as_text, fields, from_python, to_python
from bnet.spec.learned import read_counts, read_recipe
from bnet.spec.nodes import PRIOR, NodeReader
from bnet.spec.params import Notes, Params
from bnet.spec.queries import read_queries
from bnet.spec.versions import VERSION, announce, as_newest, migrate, version_of
from bnet.support.text import listing, quote, unknown

SECTIONS = ("learned", "params", "nodes", "decisions", "utilities", "queries")
KEYS = ("bnet", "name", "description", "weighted_by", *SECTIONS)

Overrides = Mapping[str, object] | None


def build(
    value: Value,
    overrides: Overrides = None,
    problems: Problems | None = None,
    before: Model | None = None,
) -> Model:
    """The model of a document, with some params replaced. Raises all its problems together.

    It shares the nodes that those params do not touch with the model `before`, of that document.
    """
    problems = problems or Problems()
    document = as_map(value, "the top of a model")
    is_old = version_of(document) < VERSION
    document, repairs = migrate(document) if is_old else (document, [])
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

    params = Params(sections["params"], problems, lenient=is_old)
    diagram = DiagramReader(sections["decisions"], sections["utilities"], problems)
    reader = NodeReader(Map({**sections["decisions"], **sections["nodes"]}), params, problems)
    ready = _untouched(before, params) if before and before.source.uses else {}
    drafts = {
        str(name): reader.reuse(ready[name], before.source.uses[name])
        if before and name in ready
        else reader.draft(name, node)
        for name, node in sections["nodes"].items()
    }
    choices = diagram.nodes(drafts)
    nodes = assemble(drafts.values(), problems, ready | choices)
    uses = {name: frozenset(notes.params) for name, notes in reader.notes.items()}
    model = Model(
        nodes,
        texts["name"],
        texts["description"],
        params.values,
        (),
        diagram.decisions(drafts),
        diagram.utilities(drafts, nodes, reader.context),
        Source(
            document,
            overrides={**(before.source.overrides if before else {}), **to_python(changes)},
            uses=uses,
        ),
        Training(
            weighted_by=texts["weighted_by"],
            counts=before.training.counts if before else read_counts(sections["nodes"], problems),
            recipe=read_recipe(sections["learned"], problems),
        ),
    )
    check_diagram(model, problems)
    sound = nodes.keys() >= {*drafts, *sections["decisions"]}

    truncated = [name for name, node in nodes.items() if node.limits]
    for node in [node for node in nodes.values() if truncated and PRIOR in uses.get(node.name, ())]:
        cause = f"'overall' cannot allow for 'outside: drop' on the value {quote(truncated[0])}"
        problems.add(cause, node.line, node.name)

    rest = params.notes = Notes()
    # Against a model that has lost its unsound nodes, the names in a query would look misspelt.
    queries = read_queries(sections["queries"], model if sound else None, params, problems)
    problems.raise_any()
    notes = [*reader.notes.values(), *diagram.notes.values(), rest]
    unused = frozenset(params.values).difference(*(each.params for each in notes))
    rest.doubts += [doubt for name in unused for doubt in params.behind[name].doubts]
    model = replace(model, queries=queries).with_source(
        other_doubts=placed(rest.doubts), unused=unused
    )
    _check_effect(model, changes, before)
    if is_old and before is None:
        announce(repairs, model.doubts)
    return model.with_source(document=as_newest(document)) if is_old and not model.doubts else model


def _check_effect(model: Model, changes: Map, before: Model | None) -> None:
    """A new value for a param that nothing uses would leave every answer as it was."""
    for name in changes:
        if name in model.source.unused and not (
            before and before.params[name] == model.params[name]
        ):
            raise mistake(
                f"nothing uses the param {quote(name)}, so setting it would have no effect: "
                "write it into the table or expression that it should change"
            )


def with_repeats(model: Model, names: Collection[str], repeat: int) -> Model:
    """With so many copies of some nodes. No param changes, since the tables may use them too."""
    assert isinstance(model.source.document, Map)
    nodes = Map(as_map(model.source.document[Text("nodes")], "'nodes'"))
    for key in map(Text, names):
        definition = as_map(nodes[key], "a node")
        counting = set(Params.parse(definition[Text("repeat")]).names)
        for child in [child for child in model.graph.children(key) if child not in names]:
            if shared := sorted(counting & model.source.uses.get(child, counting)):
                raise QueryError(
                    f"{quote(child)} gathers the steps of {quote(key)} and uses {listing(shared)}, "
                    f"which may or may not mean their number: for {repeat:,} steps, set that param"
                )
        nodes[key] = Map({**definition, Text("repeat"): from_python(repeat)})
    document = Map({**model.source.document, Text("nodes"): nodes})
    return build(document, before=model.with_source(uses={}))


def _untouched(before: Model, params: Params) -> dict[str, Node]:
    changed = {name for name, value in before.params.items() if params.values.get(name) != value}
    kept: dict[str, Node] = {}
    moved: set[str] = set()  # the nodes whose prior may be another
    for name in before.depths:
        if name in before.decisions:
            continue
        node, uses = before.nodes[name], before.source.uses[name]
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


def _override(document: Map, changes: Map) -> Map:
    if not changes:
        return document
    declared = as_map(document.get(Text("params"), Map()), "'params'")
    for name in changes:
        if name not in declared:
            none = "" if declared else " The model has no params."
            raise mistake(unknown("param", name, declared) + none)
    return Map({**document, Text("params"): Map({**declared, **changes})})
