"""The twin network: what happened and what would have, with the same chance events behind both.

Each node that the change reaches gets a twin (Balke and Pearl, 1994). If no finding lies at or
below the node, nothing is known of its chance event, and the twin is simply a copy. Otherwise the
twin must follow from the node's own value, and only some kinds of node say how.
"""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnet.errors import QueryError
from bnet.expressions.terms import Term, call, difference, neg, variable
from bnet.model.copies import check_listed
from bnet.model.evidence.findings import Evidence
from bnet.model.kinds.base import Kind
from bnet.model.kinds.distribution import EVERYWHERE, Distribution
from bnet.model.kinds.families import FAMILIES
from bnet.model.kinds.noisy import NoisyMax
from bnet.model.kinds.table import Tabular
from bnet.model.kinds.uniform_root import UniformRoot
from bnet.model.kinds.value import Value
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.tables import computed_table, every_combination, flat_index
from bnet.support.text import quote

_SMALL_TABLE = 100_000  # entries, up to which a twin's table is written out
_LOCATIONS = {"normal": 0, "lognormal": 0, "student_t": 1}  # the argument that noise is added to


class Doubt(NamedTuple):
    """A node that does not say how its twin follows from it. The twin is a uniform root."""

    node: Node
    twin: str
    twin_parents: tuple[str, ...]
    owner: str  # the user's node. It is another if `node` is one effect in a noisy-MAX.
    is_table: bool  # or else it involves a quantity


class Twin:
    """The twin network for one question. The variables of the first world keep their numbers."""

    def __init__(self, known: Evidence, had: Evidence, target: int) -> None:
        model, names = known.model, known.model.variables
        check_listed(len(names))
        self._quantities = {names[v] for name in model.quantities for v in model.copies[name]}
        self._nodes = {name: _alone(model, v) for v, name in enumerate(names)}
        self._twins: dict[str, str] = {}
        self.doubts: list[Doubt] = []  # parents first

        actual = model.variable_graph.with_parents(dict.fromkeys(known.forced, ()))
        informed = actual.ancestors(known.findings)
        above = actual.with_parents(dict.fromkeys(had.forced, ())).ancestors([target])
        for v in sorted({*informed, *above} - known.forced.keys()):
            if v in informed or v not in had.forced:
                _check_supported(model, v)
        self.changed = []  # the variables that have twins
        for v in sorted(above, key=model.parents_first):
            node = self._nodes[names[v]]
            if v in had.forced and not _is_so(known, had, v):
                self._add_twin(node, node.parents, node.kind)
            elif v not in had.forced | known.forced and self._twins.keys() & node.parents:
                self._follow(node, node.name, v in informed)
            else:
                continue
            self.changed.append(v)

        self.target_name = self._twins.get(names[target], names[target])
        if self.doubts and not model.node_of[target].has_numbers:
            # A copy of the target can be asked about beside the twins in doubt, even if it is one.
            node = self._nodes[self.target_name]
            same = Tabular(computed_table(np.eye(len(node.states))))
            self.target_name = self._add(
                Node(f"{node.name} itself", node.states, (node.name,), same)
            )
        self.model = Model(self._nodes, source=replace(model.source, spec=None))
        self.target = self.number(self.target_name)
        places = {v: self.number(self._twins[names[v]]) for v in self.changed if v in had.forced}
        self.evidence = replace(
            known,
            model=self.model,
            forced=known.forced | {places[v]: had.forced[v] for v in places},
            settings=known.settings
            | {places[v]: had.settings[v] for v in places.keys() & had.settings},
        )

    def number(self, name: str) -> int:
        return self.model.copies[name][0]

    def _add(self, node: Node) -> str:
        name = node.name
        while name in self._nodes:
            name += "'"
        self._nodes[name] = replace(node, name=name)
        return name

    def _add_twin(self, node: Node, parents: Sequence[str], kind: Kind) -> str:
        self._twins[node.name] = self._add(replace(node, parents=tuple(parents), kind=kind))
        return self._twins[node.name]

    def _follow(self, node: Node, owner: str, is_informed: bool) -> None:
        """Add the twin of a node that has a parent with a twin."""
        kind, parents = node.kind, tuple([self._twins.get(name, name) for name in node.parents])
        is_table = not (kind.law or node.name in self._quantities)
        if not is_informed or (kind.is_deterministic and (is_table or kind.law)):
            self._add_twin(node, parents, kind)
            return
        if isinstance(kind, NoisyMax):
            self._follow_causes(node, kind)
            return
        inputs = list(dict.fromkeys([*node.parents, *parents, node.name]))
        positions = [[inputs.index(name) for name in own] for own in (node.parents, parents)]
        sizes = [len(self._nodes[name].states) for name in inputs]
        if (
            tied := _by_one_row(node, positions, sizes)
            if is_table
            else _shifted(kind, positions, sizes)
        ):
            self._add_twin(node, inputs, tied)
        else:
            twin = self._add_twin(node, (), UniformRoot(len(node.states)))
            self.doubts.append(Doubt(node, twin, parents, owner, is_table))

    def _follow_causes(self, node: Node, kind: NoisyMax) -> None:
        """Make a node of each changed cause's effect, and one of all the rest, for both worlds."""
        causes = dict(zip(node.parents, kind.causes, strict=True))
        same = {name: table for name, table in causes.items() if name not in self._twins}
        rest = replace(kind, causes=tuple(same.values()))
        effects = [self._add(Node(f"{node.name} otherwise", node.states, tuple(same), rest))]
        for cause in (name for name in causes if name not in same):
            effect = Node(f"{node.name} by {cause}", node.states, (cause,), Tabular(causes[cause]))
            effects.append(self._add(effect))
            self._follow(self._nodes[effects[-1]], node.name, is_informed=True)
        identity = np.eye(len(node.states))
        leak, passed = computed_table(identity[[kind.weakest]]), computed_table(identity)
        strongest = replace(kind, leak=leak, causes=(passed,) * len(effects))
        self._nodes[node.name] = replace(node, parents=tuple(effects), kind=strongest)
        self._follow(self._nodes[node.name], node.name, is_informed=False)


def _alone(model: Model, number: int) -> Node:
    """Return a variable as a node that is not repeated, and whose parents are variables."""
    node = model.node_of[number]
    if not model.repeated:
        return node
    kind = node.kind
    if kind.previous:
        kind = replace(kind.law, before=(), first=None) if kind.law else Tabular(node.table)
    parents = tuple([model.variables[parent] for parent in model.parents[number]])
    return replace(node, name=model.variables[number], parents=parents, kind=kind, repeat=None)


def _check_supported(model: Model, number: int) -> None:
    if (name := model.node_of[number].name) in model.decisions:
        raise QueryError(f"say in the evidence what was chosen for the decision {quote(name)}")


def _is_so(known: Evidence, had: Evidence, number: int) -> bool:
    """Whether a variable is known to have had the very value that it is now given."""
    if number in had.settings:
        return (known.numbers | known.settings).get(number) == had.settings[number]
    is_whole_value = known.model.node_of[number].name not in known.model.quantities
    return is_whole_value and (known.observed | known.forced).get(number) == had.forced[number]


def _by_one_row(node: Node, positions: list[list[int]], sizes: list[int]) -> Kind | None:
    """Return the twin's table if only one row leaves anything to chance, as for one noisy cause.

    The twin then keeps the node's state where it has the node's row, and is independent elsewhere.
    """
    if math.prod(sizes) * sizes[-1] > _SMALL_TABLE:
        return None
    if (np.count_nonzero(table := node.table.values, axis=1) > 1).sum() > 1:
        return None
    states = every_combination(sizes)
    row, twin_row = (
        flat_index([(states[i], sizes[i]) for i in own], len(states[0])) for own in positions
    )
    kept = np.eye(sizes[-1])[states[-1]]
    return Tabular(computed_table(np.where((row == twin_row)[:, None], kept, table[twin_row])))


def _shifted(kind: Kind, positions: list[list[int]], sizes: list[int]) -> Kind | None:
    """Return the twin's law if the node is a function of its parents plus noise, or else None.

    The twin has the same noise, so it is the node's own value plus the change in that function.
    For a lognormal, this holds of the logarithm.
    """
    if not isinstance(kind, Distribution) or kind.whole or kind.limits != EVERYWHERE:
        return None
    (family, *others), (_, *arguments) = kind.families, kind.terms
    if others or not (family in _LOCATIONS or FAMILIES[family].ordered):
        return None
    location = arguments.pop(_LOCATIONS.get(family, 0))
    noise = arguments if family in _LOCATIONS else [difference(a, location) for a in arguments]
    changed = {i for i, (one, other) in enumerate(zip(*positions, strict=True)) if one != other}
    if any(_varies(term, changed) for term in noise):
        return None
    before, after = (location.substitute(dict(enumerate(map(variable, own)))) for own in positions)
    change, own = call("+", after, neg(before)), variable(len(sizes) - 1)
    return Value(
        (call("*", own, call("exp", change)) if family == "lognormal" else call("+", own, change),)
    )


def _varies(term: Term, inputs: Set[int]) -> bool:
    """Whether a term may change with some inputs. A lookup may be the same in all their states."""
    if term.op == "lookup":
        axes = [axis for axis, argument in enumerate(term.args) if argument.inputs & inputs]
        return any(np.ptp(term.array, axis=axis).any() for axis in axes)
    return (
        term.value in inputs if term.op == "input" else any(_varies(a, inputs) for a in term.args)
    )
