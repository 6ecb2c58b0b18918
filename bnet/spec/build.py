"""From a spec to a model, with all its mistakes reported together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from bnet.errors import mistake
from bnet.model.assemble import Draft, assemble
from bnet.model.diagram import check_diagram
from bnet.model.graph import Graph
from bnet.model.model import METHODS, Model
from bnet.model.node import Node
from bnet.model.problems import Problems, placed
from bnet.model.source import Source
from bnet.model.training import Training
from bnet.spec.document import EMPTY, Map, as_map, as_text, fields, from_python, lookup, to_python
from bnet.spec.patches import Patch
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import PRIOR, Notes, Params
from bnet.spec.reuse import draft_nodes
from bnet.spec.sections.decisions import DiagramReader
from bnet.spec.sections.learned import read_counts, read_from_data, read_recipe
from bnet.spec.sections.nodes import NodeReader
from bnet.spec.sections.queries import read_queries
from bnet.spec.spec import SECTIONS, VERSION, Spec
from bnet.spec.versions import announce, as_newest, migrate
from bnet.support.garbage import collector_paused
from bnet.support.text import quote, unknown

_TEXTS = ("name", "description", "method", "weighted_by")
KEYS = ("bnet", *_TEXTS, *SECTIONS)

Overrides = Mapping[str, object] | None  # values for some params, in place of the spec's own


@collector_paused()
def build(
    spec: Spec,
    overrides: Overrides = None,
    problems: Problems | None = None,
    before: Model | None = None,
) -> Model:
    """Return the model of a spec, with some params replaced.

    Its mistakes are raised together, along with any `problems` that parsing found. `before` is the
    model of a spec that was patched to give this one. What the changes leave alone is reused.
    """
    problems = problems or Problems(not before or before.source.cites_lines)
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
    drafts, ready = draft_nodes(spec, reader, before)
    choices = diagram.nodes(drafts)
    _mark_over_steps(drafts, ready)
    made = ready | assemble(drafts.values(), problems, ready | choices)
    if context.postponed and not problems.found:  # a chain with a mistake cannot be drawn from
        made |= _settled_over_steps(made, context)
    for draft in drafts.values():  # these refer to the draft, so it would wait for the collector
        draft.table = draft.first = None
    nodes = {node.name: node for node in map(made.get, [*names, *spec.decisions]) if node}
    uses = {name: before.source.uses[name] for name in ready} if before else {}
    uses |= {name: frozenset(notes.params) for name, notes in reader.notes.items()}
    overridden = {**(before.source.overrides if before else {}), **to_python(changes)}
    model = Model(
        nodes,
        texts["name"],
        texts["description"],
        params.values,
        method=texts["method"] or "auto",
        decisions=diagram.decisions(drafts),
        utilities=diagram.utilities(drafts, nodes),
        source=Source(overrides=overridden, uses=uses, cites_lines=problems.cites_lines),
        training=Training(
            weighted_by=texts["weighted_by"],
            counts=read_counts(spec, problems, before.training.counts if before else {}),
            recipe=read_recipe(spec.learned, problems),
            from_data=read_from_data(spec, problems),
        ),
    )
    check_diagram(model, problems)
    _check_truncation(model, problems)

    rest = params.notes = Notes()  # of the queries, and of the params that nothing uses
    # Against a model that has lost its unsound nodes, the names in a query would look misspelt.
    is_sound = nodes.keys() >= {*drafts, *spec.decisions}
    queries = read_queries(spec.queries, model if is_sound else None, params, problems)
    problems.raise_any()
    used = [*uses.values(), *(notes.params for notes in diagram.notes.values()), rest.params]
    unused = frozenset(params.values).difference(*used)
    rest.doubts += [doubt for name in unused for doubt in params.behind[name].doubts]
    spec = spec.patch(*context.patches) if context.patches else spec
    source = replace(model.source, spec=spec, other_doubts=placed(rest.doubts), unused=unused)
    has_parts = bool(spec.parts and (spec.parts.uses or spec.parts.inline))
    source = replace(source, mentions=context.mentions, has_parts=has_parts)
    model = replace(model, queries=queries, source=source)
    _check_effect(model, changes, before)
    if is_old and before is None:
        announce(repairs, model.doubts)
    return model.with_source(spec=as_newest(spec)) if is_old and not model.doubts else model


def _mark_over_steps(drafts: Mapping[str, Draft], ready: Mapping[str, Node]) -> None:
    """Mark the drafts of chains of quantities, of readers of `index`, and of their descendants."""
    chains = [name for name, draft in drafts.items() if draft.previous and draft.compact]
    chains += [name for name, node in ready.items() if node.kind.previous and node.kind.law]
    chains += [name for name, draft in drafts.items() if draft.over_steps]
    chains += [name for name, node in ready.items() if node.kind.reads_index]
    if chains:
        sources = {name: node.sources for name, node in ready.items()}
        sources |= {name: (*draft.parents, *draft.previous) for name, draft in drafts.items()}
        for name in Graph(sources, sources.__getitem__).descendants(chains).keys() & drafts.keys():
            drafts[name].over_steps = True


def _settled_over_steps(nodes: Mapping[str, Node], context: Context) -> dict[str, Node]:
    """Make the postponed checks, and return the nodes that they give bins to."""
    from bnet.model.priors import Priors  # tables alone start sooner without

    # The cases in `context.priors` take each state of a discrete chain to be equally likely.
    priors, settled = Priors(), {}
    # The chains go first. After a mistake, the cases of the other nodes would mean nothing.
    for draft, check in sorted(context.postponed, key=lambda each: not each[0].previous):
        with context.problems.catch(draft.line, draft.name):
            check(priors, nodes)
        context.problems.raise_any()
        node = nodes[draft.name]
        settled[node.name] = replace(node, states=tuple(map(str, draft.states)), bins=draft.bins)
    return settled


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
            if key == "method" and texts[key] not in METHODS:
                raise mistake(unknown("method", texts[key], METHODS))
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
