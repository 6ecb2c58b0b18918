"""A model as the writers of other tools' files see it: plain variables, with names that fit."""

from __future__ import annotations

import itertools
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bnet.errors import BnetWarning, mistake
from bnet.formats.foreign.shared.naming import Namer, NameRule, identifier
from bnet.model.decisions import Utility, information_sets
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.ordering import dependency_order
from bnet.model.problems import Problems
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.text import listing, quote

# The layout in an editor's window, in pixels. The steps leave a gap between nodes.
NODE_SIZE = (120, 50)  # width and height
_MARGIN, _COLUMN_STEP, _ROW_STEP = 30, 150, 110
_PLATE_MARGIN, _PLATE_STEP = 80, 140  # the larger ones above a plate, whose frame needs room
_ENTRY_BYTES = 4  # the least that a number and its separator take, as in "0.5 "


class Variable(NamedTuple):
    """One node of the file. Its parents are positions in `FlatModel.variables`."""

    name: str
    states: Sequence[str]
    parents: Sequence[int]  # for a decision, all that it knows, since other tools may forget
    label: str
    state_labels: Sequence[str]
    node: Node
    role: str = "chance"  # or "decision", or "utility", which has one state and payoffs for rows
    in_plate: bool = False  # whether it stands for all the copies of its node
    previous: Sequence[int] = ()  # if so, its parents in the step before
    regressions: Sequence[Sequence[float]] = ()  # in place of a table, if it is continuous


class FlatModel(NamedTuple):
    """A model with its repeated nodes spelled out, but for any in a plate."""

    name: str
    description: str
    variables: list[Variable]

    def parents(self, variable: Variable) -> list[Variable]:
        return [self.variables[parent] for parent in variable.parents]

    def by_kind(self, variable: Variable) -> tuple[list[Variable], list[Variable]]:
        """Return a variable's discrete parents, and its continuous ones."""
        parents = self.parents(variable)
        return [p for p in parents if not p.regressions], [p for p in parents if p.regressions]

    def positions(self) -> dict[str, tuple[int, int]]:
        """Return each variable's place in an editor's window, with a row for each generation.

        The result lists parents before their children.
        """
        needs = {v.name: [parent.name for parent in self.parents(v)] for v in self.variables}
        plate = {variable.name for variable in self.variables if variable.in_plate}
        filled: Counter[int] = Counter()  # the variables placed so far at each height
        places: dict[str, tuple[int, int]] = {}
        order, _ = dependency_order(needs)
        top = _PLATE_MARGIN if plate else _MARGIN
        for part in ([n for n in order if n not in plate], [n for n in order if n in plate]):
            for name in part:
                y = max([top, *(places[parent][1] + _ROW_STEP for parent in needs[name])])
                places[name] = (_MARGIN + _COLUMN_STEP * filled[y], y)
                filled[y] += 1
            if filled:  # the plate lies below the rest
                top = max(filled) + _PLATE_STEP
        return places

    def rows(self, variable: Variable) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """Return the parents' states and the numbers, with every digit, for each row of a table."""
        if _ENTRY_BYTES * variable.node.kind.entries > limits.FILE_BYTES:
            cause = "its table is too large to spell out in this format: YAML keeps it compact"
            raise mistake(cause, node=variable.name)
        values = variable.node.table.values
        labels = itertools.product(*(parent.states for parent in self.parents(variable)))
        return zip(labels, (list(map(repr, row)) for row in values.tolist()), strict=True)


def chance_only(model: Model, format: str) -> Model:
    """Return the model without decisions and payoffs, for a format that cannot hold them.

    Raises a ModelError if a chance node depends on a decision.
    """
    problems = Problems()
    for name in model.parent_decisions:
        problems.add(
            f"{format} cannot hold the decision {quote(name)}, on which "
            f"{quote(model.graph.children(name)[0])} depends: save as YAML, XDSL, NET or XMLBIF"
        )
    problems.raise_any()
    return replace(model.without_decisions(), utilities=())


def flatten(
    model: Model,
    format: str,
    nodes: NameRule,
    states: NameRule,
    rename: bool,
    plate: Collection[str] = (),
) -> FlatModel:
    """Return the model's variables and payoffs, with names that follow a format's rules.

    `nodes` and `states` are those rules. A name that breaks one raises a ModelError or, with
    `rename`, is replaced. The repeated nodes in `plate` are not spelled out. The model's payoffs
    must be tables, and any laws must be linear Gaussian.
    """
    problems, replaced = Problems(), dict[str, None]()
    # The decisions of plain payoff tables are an aside. Their names are replaced, never refused.
    asides = () if len(model.reported) == len(model.variables) else model.decisions

    def refuse(owner: str, what: str, rule: NameRule) -> None:
        if not rename and owner in asides:
            replaced[owner] = None
        elif not rename:
            problems.add(
                f"{format} cannot hold {what}: it takes {rule.meaning}. Change it, save as "
                "YAML, or have such names replaced (rename=True, or --rename).",
                node=owner,
            )

    def fitting_name(name: str, index: int, copies: int = 0) -> str:
        if nodes.pattern.fullmatch(name):
            return name
        refuse(name, "the name", nodes)
        return namer.fresh(identifier(name), nodes, index + 1, copies)

    def fitting_states(node: Node) -> tuple[list[str], list[str]]:
        """Return the names and the labels to write for a node's states."""
        names, own = list(node.states), Namer(node.states)
        unfit = [index for index, name in enumerate(names) if not states.pattern.fullmatch(name)]
        if unfit and not node.kind.law:  # the names of a continuous node's bins are not written
            refuse(node.name, f"the state {quote(names[unfit[0]])}", states)
        for index in unfit:
            names[index] = own.fresh(identifier(names[index]), states, index + 1)
        rows = itertools.zip_longest(node.states, names, node.state_labels, fillvalue="")
        return names, list(itertools.starmap(_label, rows))

    unrolled, known = list(model.variables), information_sets(model.decisions)
    namer = Namer([*unrolled, *model.nodes, *(utility.name for utility in model.utilities)])
    # A node in the plate is written once, as its first copy.
    spans = {name: span[:1] if name in plate else span for name, span in model.copies.items()}
    places = {number: place for place, number in enumerate(itertools.chain(*spans.values()))}

    def placed(names: Iterable[str]) -> list[int]:
        return [places[spans[name][0]] for name in names]

    variables: list[Variable] = []
    for name, node in model.nodes.items():
        own, labels = fitting_states(node)
        for number in spans[name]:
            old = name if name in plate else unrolled[number]
            new = fitting_name(old, len(variables), len(model.copies[name]) if name in plate else 0)
            parents = [places[parent] for parent in model.parents[number]]
            label = _label(old, new, node.label)
            variable = Variable(new, own, parents, label, labels, model.node_of[number])
            if name in known:
                variable = variable._replace(role="decision", parents=placed(known[name]))
            elif node.kind.law:
                from bnet.formats.foreign.shared.gaussian import regressions_of

                variable = variable._replace(regressions=regressions_of(model, number).tolist())
            elif name in plate:
                previous = placed(node.kind.previous)
                variable = variable._replace(node=node, in_plate=True, previous=previous)
            variables.append(variable)
    for utility in model.utilities:
        parents = placed(utility.sources)
        if utility.decision is not None:
            new = namer.fresh(f"{variables[parents[0]].name}_payoff")
            label = utility.title if utility.label else ""
        else:
            new = fitting_name(utility.name, len(variables))
            new = namer.fresh(new) if new in model.names.exact else new  # it was a copy's name
            label = _label(utility.name, new, utility.label)
        variables.append(Variable(new, ["0"], parents, label, [""], _as_node(utility), "utility"))
    problems.raise_any()
    if replaced:
        message = f"{format} cannot hold the names in the decisions {listing(replaced)}"
        warnings.warn(f"{message}, so those are replaced", BnetWarning, stacklevel=5)
    return FlatModel(model.name, model.description, variables)


def _label(old: str, new: str, given: str) -> str:
    """Return the label that was given or, failing that, the old name if it was replaced."""
    return given or (old if old != new else "")


def _as_node(utility: Utility) -> Node:
    """Return a payoff as a node with one state, so that its table is written like any other."""
    assert utility.values is not None
    values = utility.values.astype(float).reshape(-1, 1)
    description = utility.description if utility.decision is None else ""
    kind = Tabular(Table(values, values))
    return Node(utility.name, ("0",), utility.sources, kind, description=description)
