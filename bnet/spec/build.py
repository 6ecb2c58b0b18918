"""From a spec to a model, with all its mistakes reported together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from bnet.errors import mistake
from bnet.model.assemble import assemble
from bnet.model.diagram import check_diagram
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Problems, placed
from bnet.model.source import Source
from bnet.model.training import Training
from bnet.spec.document import EMPTY, Map, as_map, as_text, fields, from_python, lookup, to_python
from bnet.spec.patches import Patch
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import PRIOR, Notes, Params
from bnet.spec.sections.decisions import DiagramReader
from bnet.spec.sections.learned import read_counts, read_recipe
from bnet.spec.sections.nodes import NodeReader
from bnet.spec.sections.queries import read_queries
from bnet.spec.spec import SECTIONS, VERSION, Spec
from bnet.spec.versions import announce, as_newest, migrate
from bnet.support.text import quote, unknown

_TEXTS = ("name", "description", "weighted_by")
KEYS = ("bnet", *_TEXTS, *SECTIONS)

Overrides = Mapping[str, object] | None  # values for some params, in place of the spec's own


def build(
    spec: Spec,
    overrides: Overrides = None,
    problems: Problems | None = None,
    before: Model | None = None,
) -> Model:
    """Return the model of a spec, with some params replaced.

    Its mistakes are raised together, along with any `problems` that parsing found. `before` is a
    model of the same spec, whose nodes are reused unless the new params affect them.
    """
    problems = problems or Problems()
    is_old = spec.version < VERSION
    spec, repairs = migrate(spec) if is_old else (spec, [])
    fields(spec.document, "the model", KEYS, problems)
    changes = as_map(from_python(overrides), "params")
    spec = _override(spec, changes)
    texts = _read_top(spec, problems)

    params, names = Params(spec.params, problems, lenient=is_old), spec.section("nodes")
    ambiguous = [name for name in spec.params if name in names and spec.node(name).is_quantity]
    context = Context(params, problems, Map(spec.decisions | names), ambiguous, spec.to_fit)
    diagram, reader = DiagramReader(spec, context), NodeReader(context)
    ready = _untouched(before, params) if before and before.source.uses else {}
    drafts = {
        str(name): reader.reuse(ready[name], before.source.uses[name])
        if before and name in ready
        else reader.draft(spec.node(name))
        for name in names
    }
    choices = diagram.nodes(drafts)
    nodes = assemble(drafts.values(), problems, ready | choices)
    uses = {name: frozenset(notes.params) for name, notes in reader.notes.items()}
    overridden = {**(before.source.overrides if before else {}), **to_python(changes)}
    model = Model(
        nodes,
        texts["name"],
        texts["description"],
        params.values,
        decisions=diagram.decisions(drafts),
        utilities=diagram.utilities(drafts, nodes),
        source=Source(overrides=overridden, uses=uses),
        training=Training(
            weighted_by=texts["weighted_by"],
            counts=before.training.counts if before else read_counts(spec, problems),
            recipe=read_recipe(spec.learned, problems),
        ),
    )
    check_diagram(model, problems)
    _check_truncation(model, problems)

    rest = params.notes = Notes()  # of the queries, and of the params that nothing uses
    # Against a model that has lost its unsound nodes, the names in a query would look misspelt.
    is_sound = nodes.keys() >= {*drafts, *spec.decisions}
    queries = read_queries(spec.queries, model if is_sound else None, params, problems)
    problems.raise_any()
    notes = [*reader.notes.values(), *diagram.notes.values(), rest]
    unused = frozenset(params.values).difference(*(each.params for each in notes))
    rest.doubts += [doubt for name in unused for doubt in params.behind[name].doubts]
    spec = spec.patch(*context.patches) if context.patches else spec
    source = replace(model.source, spec=spec, other_doubts=placed(rest.doubts), unused=unused)
    model = replace(model, queries=queries, source=source)
    _check_effect(model, changes, before)
    if is_old and before is None:
        announce(repairs, model.doubts)
    return model.with_source(spec=as_newest(spec)) if is_old and not model.doubts else model


def _override(spec: Spec, changes: Map) -> Spec:
    """Return the spec with new values for some of the params that it declares."""
    if not changes:
        return spec
    declared = as_map(lookup(spec.document).get("params", EMPTY), "'params'")
    for name in changes:
        if name not in declared:
            none = "" if declared else " The model has no params."
            raise mistake(unknown("param", name, declared) + none)
    return spec.patch(*(Patch(("params", name), value) for name, value in changes.items()))


def _read_top(spec: Spec, problems: Problems) -> dict[str, str]:
    """Check the shape of each section, and return the texts that stand beside the sections."""
    texts = dict.fromkeys(_TEXTS, "")
    for key, part in spec.document.items():
        with problems.catch(key.line):
            if key in SECTIONS:
                as_map(part, quote(key))
            elif key in texts:
                texts[key] = as_text(part, quote(key)).strip()
    if not (spec.section("nodes") or spec.decisions):
        problems.add("the network has no nodes: list them under 'nodes:'", spec.document.line)
        problems.raise_any()
    return texts


def _check_truncation(model: Model, problems: Problems) -> None:
    """Refuse a solved row beside a truncated value, since truncating changes the nodes' priors."""
    truncated = [name for name, node in model.nodes.items() if node.limits]
    for name, node in model.nodes.items():
        if truncated and PRIOR in model.source.uses.get(name, ()):
            cause = f"'overall' cannot allow for 'outside: drop' on the value {quote(truncated[0])}"
            problems.add(cause, node.line, name)


def _check_effect(model: Model, changes: Map, before: Model | None) -> None:
    """Refuse a new value for a param that nothing uses, since it would change no answer."""
    for name in changes:
        is_same = before and before.params[name] == model.params[name]
        if name in model.source.unused and not is_same:
            raise mistake(
                f"nothing uses the param {quote(name)}, so setting it would have no effect: "
                "write it into the table or expression that it should change"
            )


def _untouched(before: Model, params: Params) -> dict[str, Node]:
    """Return the nodes of a model that would be built just the same with the new params."""
    changed = {name for name, value in before.params.items() if params.values.get(name) != value}
    kept: dict[str, Node] = {}
    moved: set[str] = set()  # the nodes whose prior may have changed
    for name in before.depths:
        if name in before.decisions:
            continue
        node, uses = before.nodes[name], before.source.uses[name]
        parents = [before.nodes[parent] for parent in node.parents if parent in moved]
        # A parent that is built again may have other bins, or another number of copies.
        reshaped = any(p.name not in kept and (p.domain.is_numeric or p.repeat) for p in parents)
        reshaped |= bool(node.kind.previous)  # which may name nodes that come later
        prior_changed = parents and (node.kind.law or PRIOR in uses)
        if uses.isdisjoint(changed) and not reshaped and not prior_changed:
            kept[name] = node
        if parents or name not in kept:
            moved.add(name)
    return kept
