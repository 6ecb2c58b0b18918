"""A structure to fit, whose nodes may lack their numbers or states, and the fitted model.

A node with no states gets them from the data. Until then, the nodes that depend on it cannot be
read in full. So such a structure is built twice: first as an outline, by which the data's columns
are matched to nodes, and then in full by `with_keys`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from bnet.errors import ModelError, Problem, mistake
from bnet.expressions.exact import ExpressionError
from bnet.inference import Budget
from bnet.model.domains.bins import Bins
from bnet.model.graph import Graph
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.problems import Doubt, in_file
from bnet.model.training.counts import Counts
from bnet.spec.build import Overrides, build
from bnet.spec.describe import describe_node
from bnet.spec.document import Map, from_python, lookup, text, texts_in
from bnet.spec.kinds.base import NodeSpec
from bnet.spec.kinds.registry import KINDS, defining_keys
from bnet.spec.nests import typed_rows_kept
from bnet.spec.patches import Patch
from bnet.spec.python_data import from_data
from bnet.spec.sections.learned import describe_recipe
from bnet.spec.sections.nodes import in_usual_order, starts_uniform
from bnet.spec.sections.queries import NO_QUERIES, may_depend, with_queries, without_expectations
from bnet.spec.spec import DeferredSpec, Spec, spec_of

_FAMILIES = ("normal", "lognormal")  # that can be fitted
_MOST_DEFERRED = 10**6  # entries. A larger table may be too large to save, and is refused at once.


class Structure(NamedTuple):
    """A model that is to be fitted, and what was left out of it for the data to give."""

    model: Model  # with an even table wherever there was none; an outline while any node is open
    bare: frozenset[str] = frozenset()  # the nodes that were given no table
    open: frozenset[str] = frozenset()  # those of them that have no states yet
    spec: Spec | None = None  # in full, while the model is an outline
    budget: Budget = Budget()
    families: Mapping[str, str] = {}  # the open nodes that say they are normal or lognormal

    @staticmethod
    def from_data(data: Mapping[str, Any], params: Overrides) -> Structure:
        return Structure.from_spec(from_data(data), params)

    @staticmethod
    def from_spec(
        spec: Spec, params: Overrides, file: str | None = None, laws: Collection[str] = ()
    ) -> Structure:
        """Return a spec's structure. The `laws` of some of its nodes only stand in for a fit."""
        if not isinstance(lookup(spec.document).get("nodes"), Map):  # there is nothing to fit
            return Structure(build(spec, params))
        nodes = spec.nodes
        families = {str(name): own for name, node in nodes.items() if (own := _family(node))}
        bare = frozenset(str(n) for n, node in nodes.items() if node.lacks_table or n in families)
        stateless = frozenset(name for name in bare if nodes[name].lacks_states or name in families)
        tableless = (patch for name in bare for patch in _without(nodes[name], defining_keys()))
        spec = replace(spec.patch(*tableless), to_fit=True)
        if not stateless:
            spec = spec.patch(*_logistic_stand_ins(spec, bare, laws))
            model = build(spec, params).with_source(file=file)
            return Structure(model, bare.union(laws), budget=Budget(method=model.method))
        ranges = (patch for name in families for patch in _without(nodes[name], ["range", "whole"]))
        model = _outline(spec.patch(*ranges), stateless, params).with_source(file=file)
        if (built := spec_of(model)) and built.params:  # which has the overrides
            spec = spec.patch(Patch(("params",), built.params))
        return Structure(model, bare, stateless, spec, Budget(method=model.method), families)

    @property
    def linked(self) -> Model:
        """The model with all the links that an outline may lack, to be drawn or saved as a graph.

        Each node that has no table is in doubt, so that any question which needs it is refused.
        """
        if not (self.bare and (spec := self.spec or spec_of(self.model))):
            return self.model
        nodes = dict(self.model.nodes)
        for name, written in spec.nodes.items():
            node = nodes[name]
            if not node.sources:
                named = (str(each) for each in written.links if each in nodes and each != name)
                node = replace(node, parents=tuple(dict.fromkeys(named)))
            if name in self.bare:
                doubt = Doubt(Problem("the node has no table", node.line, str(name)))
                node = replace(node, states=node.states or ("",), doubts=(doubt,))
            nodes[name] = node
        families = (Patch(("nodes", n, "distribution"), text(f)) for n, f in self.families.items())
        return replace(self.model, nodes=nodes).with_source(spec=spec.patch(*families))

    def with_keys(self, keys: Mapping[str, Mapping[str, Any]]) -> Structure:
        """Return the structure built in full, with more keys for its open nodes.

        Each needs its `states`, a `range`, or a `distribution` that stands in until it is fitted.
        One that names its family gets a standard one by default.
        """
        if self.spec is None:
            return self
        keys = {n: {"distribution": f"{own}(0, 1)"} for n, own in self.families.items()} | {**keys}
        with in_file(self.model.source.file):
            patches = []
            for name in [name for name in self.spec.section("nodes") if name in self.open]:
                if name not in keys:
                    cause = "the node has no values in the data, so it needs 'states'"
                    raise mistake(cause, name.line, name)
                node, own = self.spec.node(name), dict(keys[name])
                if node.previous and "distribution" in own:
                    own["first"] = own["distribution"]
                if "range" in node.given:
                    own.pop("range", None)
                patches += [Patch(("nodes", name, key), from_python(own[key])) for key in own]
            spec, laws = self.spec.patch(*patches), [n for n in keys if "distribution" in keys[n]]
            found = Structure.from_spec(spec, None, self.model.source.file, laws)
        return found._replace(budget=self.budget)


def _family(node: NodeSpec) -> str | None:
    """Return the node's family, if its `distribution` is one that is to be fitted."""
    typed = node.given.get("distribution")
    return str(typed) if typed in _FAMILIES and len(node.kinds) == 1 else None


def _logistic_stand_ins(
    spec: Spec, bare: Collection[str], laws: Collection[str]
) -> Iterator[Patch]:
    """Give a formula to each bare discrete node with a Gaussian parent whose bins may change."""
    nodes, gaussian = spec.nodes, set(laws)
    for name, node in nodes.items():
        calls = texts_in(node.given.get("distribution", Map()))
        families = {typed.partition("(")[0].strip().lower() for typed in calls}
        is_given = "given" in node.given and "states" not in node.given
        is_normal = families and families.issubset(_FAMILIES)
        if (is_normal or is_given) and "range" not in node.given:
            gaussian.add(name)
    for name in bare if gaussian else ():
        node = nodes[name]
        read = [parent for parent in node.parents if parent in gaussian]
        if read and not (node.is_quantity or node.previous):
            from bnet.model.spelling import spell_input  # tables alone start sooner without

            row = [f"1 + 0 * {spell_input(read[0])}", *["0"] * (len(node.states or ()) - 1)]
            yield Patch(("nodes", name, "formula"), from_python(row))


def _without(node: NodeSpec, keys: Collection[str]) -> Iterator[Patch]:
    """Yield the patches that remove some keys from a node."""
    return (Patch(("nodes", node.name, key), None) for key in node.given if key in keys)


def _outline(spec: Spec, stateless: Collection[str], params: Overrides) -> Model:
    """Build the model without all that needs the states of some nodes."""
    patches = [NO_QUERIES, Patch(("utilities",), None)]
    for name, decision in spec.decisions.items():
        if isinstance(payoffs := lookup(decision).get("utility"), Map):  # nodes need its options
            patches.append(Patch(("decisions", name), from_python({"options": list(payoffs)})))
    quantities = []
    for node in _dependents(spec, stateless):
        if node.lacks_table or any(kind.tabular for kind in node.kinds):
            patches += _without(node, defining_keys())
        else:  # its section may be all that names its parents
            patches += _without(node, node.given.keys() - {"states", "repeat", "label", "latent"})
            if node.is_quantity:
                quantities.append(str(node.name))
    model = build(spec.patch(*patches), params)
    unknown = {name: _unknown_quantity(model.nodes[name]) for name in quantities}
    return replace(model, nodes={**model.nodes, **unknown})


def _unknown_quantity(node: Node) -> Node:
    """Return the node as a quantity that may be any number, with a law that has no terms yet."""
    from bnet.model.kinds.value import Value  # tables alone start sooner without

    bins = Bins([-math.inf, math.inf], confined=False)
    return replace(node, states=tuple(bins.names), bins=bins, kind=Value(()))


def _dependents(spec: Spec, names: Collection[str]) -> list[NodeSpec]:
    """Return the nodes that depend on any of these, directly or through others."""
    nodes = spec.nodes

    def links(name: str) -> list[str]:
        with suppress(ModelError, ExpressionError):  # building the outline reports it
            return nodes[name].links
        return []

    graph = Graph(nodes, links)
    below = graph.descendants(child for name in names for child in graph.children(name))
    return [nodes[name] for name in below]


def with_nodes(
    structure: Structure, fitted: Mapping[str, Node], counts: Mapping[str, Counts]
) -> Model:
    """Return the model with these nodes in place, in its spec too, so that it saves as it is."""
    model = structure.model
    model.check_settled()
    filled = {n: replace(fitted[n], placeholder=False) for n in model.placeholders if n in fitted}
    nodes, counts = {**model.nodes, **fitted, **filled}, {**model.training.counts, **counts}
    model = replace(model, nodes=nodes).with_source(file=None, uses={}).with_training(counts=counts)
    if (spec := spec_of(model)) is None:
        return model
    deferred = DeferredSpec(partial(_fitted_spec, structure.model, model, spec, fitted))
    # What these queries expected was true of the old tables.
    stale = [query.name for query in model.queries if may_depend(model, query, fitted)]
    if any(node.kind.law for node in fitted.values()):
        # Reading the laws gives just the numbers that are saved, and bins that suit them.
        model = replace(build(deferred.spec.patch(NO_QUERIES)), training=model.training)
        spec = without_expectations(deferred.spec, stale)
        return with_queries(model, spec.queries) if spec.queries else model
    is_large = any(own.cases.size > _MOST_DEFERRED for own in counts.values())
    model = model.with_source(spec=deferred.spec if is_large else deferred)
    if fitted.keys() <= structure.bare:
        return model
    spec = deferred.spec
    if model.params:  # the tables that used one may be gone
        model = model.with_source(unused=build(spec.patch(NO_QUERIES)).source.unused)
    return with_queries(model, without_expectations(spec, stale).queries) if spec.queries else model


def _fitted_spec(old: Model, model: Model, spec: Spec, fitted: Collection[str]) -> Spec:
    new = replace(spec.patch(*_fitted_patches(model, spec, fitted)), to_fit=False)
    typed = [name for name in fitted if spec.typed and "table" in spec.node(name).given]
    return new.patch(*(p for name in typed for p in typed_rows_kept(old, spec, model, new, name)))


def _fitted_patches(model: Model, spec: Spec, fitted: Collection[str]) -> Iterator[Patch]:
    """Yield the patches that bring a spec up to date with its fitted model."""
    yield Patch(("weighted_by",), None)  # so that a new one goes last, and not in the old place
    if model.training.weighted_by:
        yield Patch(("weighted_by",), text(model.training.weighted_by))
    if model.training.recipe:
        yield Patch(("learned",), from_python(describe_recipe(model.training.recipe)))
    for name, node in spec.nodes.items():
        is_bare = spec.to_fit and node.lacks_table
        if is_bare and name not in fitted and starts_uniform(node):
            yield Patch(("nodes", name, "density"), text("1"))
        # A solved row would be solved again, to another value, if its parents have been fitted.
        elif name in fitted or is_bare or "overall" in node.given:
            yield Patch(("nodes", name), _redefined(model, node))
        if (is_latent := model.nodes[name].latent) or "latent" in node.given:
            yield Patch(("nodes", name, "latent"), text("true") if is_latent else None, first=True)


def _redefined(model: Model, node: NodeSpec) -> Map:
    """Return a node's definition with the numbers that it has in the model, and its other keys."""
    described = describe_node(model, model.nodes[node.name])
    if node.is_quantity and "states" not in node.given:
        del described["states"]  # its bins name themselves
    if node.parents == list(described.get("parents", ())) and "parents" in node.given:
        described.pop("parents", None)  # they stay as typed, which may be without brackets
    outdated = {"states", "from_data", "placeholder", *defining_keys()}
    definition = {key: part for key, part in node.given.items() if key not in outdated}
    for key in described.keys() & {"states", "parents", "first", *KINDS, "counts"}:
        definition[key] = from_python(described[key])
    return Map({text(key): part for key, part in in_usual_order(definition).items()})
