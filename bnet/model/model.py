"""`Model`: a valid network as frozen data, with its decisions, saved queries and history.

Its nodes, variables and links are in its base class, `NumberedNodes`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from bnet.errors import ModelError, Problem
from bnet.model.causal.directions import open_arrows
from bnet.model.decisions import Decision, Utility
from bnet.model.kinds.base import Kind
from bnet.model.node import Node
from bnet.model.numbering import NumberedNodes
from bnet.model.source import Source
from bnet.model.tables import Table
from bnet.model.training import Training
from bnet.support.caching import cached_property

METHODS = ("auto", "sampling")  # that a user may ask for


class SavedQuery(NamedTuple):
    """A question kept with the model, and what it should give."""

    name: str
    line: int | None
    targets: tuple[str, ...]
    evidence: Mapping[str, Any]
    likelihood: Mapping[str, Any]
    do: Mapping[str, Any]
    params: Mapping[str, str]  # in force for this question alone
    expect: Mapping[tuple[str, ...], str]  # expressions, by a state of each target
    tolerance: Fraction | None  # by default, the accuracy of the answer
    decision: str | None = None  # in place of targets; `expect` is then by option
    data: str = ""  # a file with a row of evidence for each copy, from the model's folder


class SoftIntervention(NamedTuple):
    """What made a model from another for one question. See `evidence/soft.py`."""

    before: Model
    tables: Mapping[str, Table]  # the distribution of each node that is set at random


@dataclass(frozen=True, eq=False)
class Model(NumberedNodes):
    """A network that has passed every check. To change one is to make another."""

    name: str = ""
    description: str = ""
    params: Mapping[str, Fraction] = field(default_factory=dict)
    queries: tuple[SavedQuery, ...] = ()
    decisions: Mapping[str, Decision] = field(default_factory=dict)  # in the order of making
    utilities: tuple[Utility, ...] = ()
    source: Source = field(default_factory=Source)
    training: Training = field(default_factory=Training)
    method: str = "auto"  # that its file asks for. The one in force is the budget's.
    soft: SoftIntervention | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Return the fields to pickle, without what is cached."""
        return {name: self.__dict__[name] for name in self.__dataclass_fields__}

    @cached_property
    def doubts(self) -> list[Problem]:
        """The problems that keep a file of format 1 from being a valid one of format 2."""
        marks = [doubt for node in self.nodes.values() for doubt in node.doubts]
        marks += [doubt for utility in self.utilities for doubt in utility.doubts]
        return [doubt.problem for doubt in (*marks, *self.source.other_doubts)]

    @property
    def is_marked(self) -> bool:
        """Whether a node or payoff is in doubt, and not only a saved query or an unused param."""
        return len(self.doubts) > len(self.source.other_doubts)

    def check_settled(self) -> None:
        """Raise if anything is in doubt. A model must have no doubts to be saved or fitted."""
        if self.doubts:
            raise self.error(*self.doubts)

    @cached_property
    def placeholders(self) -> list[str]:
        """The nodes that are marked as not filled in yet."""
        return [name for name, node in self.nodes.items() if node.placeholder]

    @cached_property
    def latent(self) -> frozenset[int]:
        """The variables that are never observed."""
        return frozenset(v for n, node in self.nodes.items() if node.latent for v in self.copies[n])

    @cached_property
    def open_arrows(self) -> dict[int, set[int]]:
        """Each variable's neighbours by learned arrows that could as well point the other way."""
        return open_arrows(self, self.training)

    @cached_property
    def cut_into_bins(self) -> frozenset[int]:
        """The measurements that `learn` or `fit` made into tables over bins."""
        cut = (name for name, node in self.nodes.items() if node.bins and node.bins.pieces)
        return frozenset(v for name in cut for v in self.copies[name])

    @cached_property
    def has_causal_doubts(self) -> bool:
        """Whether its tables came from data that may not determine the effect of `do`."""
        return bool(
            self.training.estimated and (self.latent or self.cut_into_bins or self.open_arrows)
        )

    def error(self, *problems: Problem) -> ModelError:
        """Return the error for mistakes that a question finds, after the file has been read."""
        return ModelError(*(problem._replace(file=self.source.file) for problem in problems))

    def mistake(self, node: Node, cause: str) -> ModelError:
        """Return the error for one such mistake in a node."""
        return self.error(Problem(cause, node.line if self.source.cites_lines else None, node.name))

    def row_labels(self, node: Node) -> list[list[str]]:
        """Return what each row of each of a node's parts is for, in words."""
        return node.kind.row_labels(self.parent_states(node))

    def count_labels(self, name: str) -> list[str]:
        """Return a label for each row of a node's counts, which has all its parts end to end."""
        return [label for part in self.row_labels(self.nodes[name]) for label in part]

    @cached_property
    def quantities(self) -> frozenset[str]:
        """The nodes that have a law, and the numeric nodes that a law or a utility reads.

        Every other node is a matter of tables alone.
        """
        with_laws, read = set[str](), set[str]()
        for name, node in self.nodes.items():
            if law := node.kind.law:
                with_laws.add(name)
                for step in (law, law.at_first):
                    read.update(map(self.inputs(node).__getitem__, step.inputs - step.by_state))
        for utility in self.utilities:
            inputs = {index for term in utility.terms for index in term.inputs}
            read.update(name for index, name in enumerate(utility.parents) if index in inputs)
        return frozenset(with_laws | {name for name in read if self.nodes[name].domain.is_numeric})

    @cached_property
    def involving_quantities(self) -> frozenset[str]:
        """The nodes that a question cannot involve without involving a quantity.

        Those are the `quantities` and their descendants. A truncated value is a finding that holds
        in every question, so with one of those it is all the nodes.
        """
        if any(node.limits for node in self.nodes.values()):
            return frozenset(self.nodes)
        return frozenset(self.graph.descendants(self.quantities))

    @cached_property
    def parent_decisions(self) -> list[str]:
        """The decisions that are a parent of some node."""
        return [name for name in self.decisions if self.graph.children(name)]

    @property
    def is_diagram(self) -> bool:
        """Whether any decision is a node's parent, or knows something."""
        return bool(self.parent_decisions) or any(each.knows for each in self.decisions.values())

    @cached_property
    def reported(self) -> range:
        """The variables to report: the chance ones, and the decisions of an influence diagram.

        A model that has decisions and nothing else reports those.
        """
        chance = len(self.variables) - len(self.decisions)
        return range(len(self.variables) if self.is_diagram or not chance else chance)

    @cached_property
    def independent_decisions(self) -> bool:
        """Whether each decision is a question of its own, with a payoff that no other affects."""
        shared = (not u.decision or self.decisions.keys() & u.parents for u in self.utilities)
        return not (self.is_diagram or any(shared))

    @cached_property
    def one_step(self) -> Model:
        """The model with no node repeated, by which to read a row that is one step in time."""
        nodes = {name: replace(node, repeat=None) for name, node in self.nodes.items()}
        flat = replace(self, nodes=nodes)
        # This fills the cached property, which the laws could not work out with other inputs.
        vars(flat)["quantities"] = self.quantities
        return flat

    def with_source(self, **changes: Any) -> Model:
        """Return the model with some fields of its `source` replaced."""
        return replace(self, source=replace(self.source, **changes))

    def with_training(self, **changes: Any) -> Model:
        """Return the model with some fields of its `training` replaced."""
        return replace(self, training=replace(self.training, **changes))

    def with_kinds(self, kinds: Mapping[str, Kind]) -> Model:
        """Return the model with other kinds for some nodes."""
        changed = {name: replace(self.nodes[name], kind=kind) for name, kind in kinds.items()}
        return replace(self, nodes={**self.nodes, **changed}) if kinds else self

    def without_decisions(self) -> Model:
        """Return the chance nodes alone. No decision may be a parent of one."""
        nodes = {name: node for name, node in self.nodes.items() if name not in self.decisions}
        return replace(self, nodes=nodes, decisions={}, utilities=()) if self.decisions else self

    def with_repeat(self, names: Iterable[str], repeat: int) -> Model:
        """Return the model with another number of copies of some nodes.

        No node may read all the copies of one of these, since its inputs would change.
        """
        changed = {name: replace(self.nodes[name], repeat=repeat) for name in names}
        return replace(self, nodes={**self.nodes, **changed})
