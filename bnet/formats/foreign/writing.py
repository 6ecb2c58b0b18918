"""What the writers of other tools' files share: plain variables, with names they can hold."""

from __future__ import annotations

import itertools
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bnet.errors import BnetWarning, mistake
from bnet.model.decisions import Utility, information
from bnet.model.kinds.table import Tabular
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.model.ordering import dependency_order
from bnet.model.problems import Problems
from bnet.model.tables import Table
from bnet.support import limits
from bnet.support.caching import cached_property
from bnet.support.text import fold, listing, quote


class NameRule(NamedTuple):
    pattern: re.Pattern[str]
    meaning: str


IDENTIFIER = NameRule(
    re.compile(r"[A-Za-z_][A-Za-z0-9_]*"), "letters, digits and _, and no digit first"
)
# No control characters, which XML refuses, and no outer spaces, which readers drop.
TEXT = NameRule(
    re.compile(r"(?!\s)[^\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+(?<!\s)"),
    "no outer spaces or control characters",
)
ANYTHING = NameRule(re.compile(".*", re.DOTALL), "any name")


class Variable(NamedTuple):
    name: str
    states: Sequence[str]
    parents: Sequence[int]  # of a decision, all that it knows, since other tools may forget
    label: str
    state_labels: Sequence[str]
    node: Node
    role: str = "chance"  # or "decision", or "utility", which has one state and payoffs for rows
    in_plate: bool = False  # whether it stands for all the copies of its node
    previous: Sequence[int] = ()  # of such a one


class FlatModel(NamedTuple):
    """A model with its repeated nodes spelled out, but for any in a plate."""

    name: str
    description: str
    variables: list[Variable]

    def parents(self, variable: Variable) -> list[Variable]:
        return [self.variables[parent] for parent in variable.parents]

    def positions(self) -> dict[str, tuple[int, int]]:
        """A place for each variable in an editor's window, a row per generation, parents first."""
        needs = {v.name: [parent.name for parent in self.parents(v)] for v in self.variables}
        plate = {variable.name for variable in self.variables if variable.in_plate}
        filled: Counter[int] = Counter()
        places: dict[str, tuple[int, int]] = {}
        order = dependency_order(needs)[0]
        for part in ([n for n in order if n not in plate], [n for n in order if n in plate]):
            top = (
                max(filled) + 140 if filled else 80 if plate else 30
            )  # a plate lies below the rest
            for name in part:
                y = max([top, *(places[parent][1] + 110 for parent in needs[name])])
                places[name] = (30 + 150 * filled[y], y)
                filled[y] += 1
        return places

    def rows(self, variable: Variable) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """Each row's parent states, and its numbers with every digit."""
        if 4 * variable.node.kind.entries > limits.FILE_BYTES:
            cause = "its table is too large to spell out in this format: YAML keeps it compact"
            raise mistake(cause, node=variable.name)
        values = variable.node.table.values
        labels = itertools.product(*(parent.states for parent in self.parents(variable)))
        return zip(labels, (list(map(repr, row)) for row in values.tolist()), strict=True)


def check_size(length: int) -> None:
    if length > limits.FILE_BYTES:
        most = limits.FILE_BYTES // 2**20
        raise mistake(f"the file would pass the limit of {most} MiB, and could not be read back")


def joined(pieces: Iterator[str]) -> str:
    """The lines of a file, given up as soon as they are too many."""
    lines, length = [], 0
    for line in pieces:
        lines.append(line)
        length += len(line) + 1
        check_size(length)
    return "\n".join([*lines, ""])


def chance_only(model: Model, format: str) -> Model:
    """For a format that has no decisions, and so can only leave them out."""
    problems = Problems()
    for name in model.governing:
        problems.add(
            f"{format} cannot hold the decision {quote(name)}, on which "
            f"{quote(model.graph.children(name)[0])} depends: save as YAML, XDSL, NET or XMLBIF"
        )
    problems.raise_any()
    return replace(model.without_decisions(), utilities=())


class Namer:
    """Gives out new names, which even loose matching takes for no other."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = names

    @cached_property
    def _taken(self) -> set[str]:
        return set(map(fold, self._names))

    def fresh(self, stem: str, rule: NameRule = ANYTHING, start: int = 2, copies: int = 0) -> str:
        """The stem, or that with a number. The names of its copies must be free too."""
        options = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(start)))
        while True:
            name = next(filter(rule.pattern.fullmatch, options))
            claimed = [fold(name), *(fold(f"{name}_{copy + 1}") for copy in range(copies))]
            if self._taken.isdisjoint(claimed):
                self._taken.update(claimed)
                return name


def flatten(
    model: Model,
    format: str,
    nodes: NameRule,
    states: NameRule,
    rename: bool,
    plate: Collection[str] = (),
) -> FlatModel:
    """Raises a ModelError for names that the format cannot hold, unless they may be replaced.

    The model's payoffs must be tables.
    """
    problems, replaced = Problems(), dict[str, None]()
    # Plain payoff tables are an aside, whose names do not hold up the network.
    asides = () if len(model.listed) == len(model.variables) else model.decisions

    def refuse(owner: str, what: str, rule: NameRule) -> None:
        if not rename and owner in asides:
            replaced[owner] = None
        elif not rename:
            problems.add(
                f"{format} cannot hold {what}: it takes {rule.meaning}. Change it, save as "
                "YAML, or have such names replaced (rename=True, or --rename).",
                node=owner,
            )

    def held(name: str, index: int, copies: int = 0) -> str:
        if nodes.pattern.fullmatch(name):
            return name
        refuse(name, "the name", nodes)
        return namer.fresh(identifier(name), nodes, index + 1, copies)

    def spelled(node: Node) -> tuple[list[str], list[str]]:
        names, own = list(node.states), Namer(node.states)
        unfit = [index for index, name in enumerate(names) if not states.pattern.fullmatch(name)]
        if unfit:
            refuse(node.name, f"the state {quote(names[unfit[0]])}", states)
        for index in unfit:
            names[index] = own.fresh(identifier(names[index]), states, index + 1)
        rows = itertools.zip_longest(node.states, names, node.state_labels, fillvalue="")
        return names, list(itertools.starmap(_label, rows))

    unrolled, known = list(model.variables), information(model.decisions)
    namer = Namer([*unrolled, *model.nodes, *(utility.name for utility in model.utilities)])
    spans = {name: span[:1] if name in plate else span for name, span in model.copies.items()}
    places = {number: place for place, number in enumerate(itertools.chain(*spans.values()))}

    def placed(names: Iterable[str]) -> list[int]:
        return [places[spans[name][0]] for name in names]

    variables: list[Variable] = []
    for name, node in model.nodes.items():
        own, labels = spelled(node)
        for number in spans[name]:
            old = name if name in plate else unrolled[number]
            new = held(old, len(variables), len(model.copies[name]) if name in plate else 0)
            parents, label = (
                [places[p] for p in model.parents[number]],
                _label(old, new, node.label),
            )
            variable = Variable(new, own, parents, label, labels, model.owners[number])
            if name in known:
                variable = variable._replace(role="decision", parents=placed(known[name]))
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
            new = held(utility.name, len(variables))
            new = namer.fresh(new) if new in model.names.exact else new  # that of a copy
            label = _label(utility.name, new, utility.label)
        variables.append(Variable(new, ["0"], parents, label, [""], _as_node(utility), "utility"))
    problems.raise_any()
    if replaced:
        message = f"{format} cannot hold the names in the decisions {listing(replaced)}"
        warnings.warn(f"{message}, so those are replaced", BnetWarning, stacklevel=5)
    return FlatModel(model.name, model.description, variables)


def _label(old: str, new: str, given: str) -> str:
    """A name that was replaced lives on as the label."""
    return given or (old if old != new else "")


def _as_node(utility: Utility) -> Node:
    assert utility.values is not None
    values = utility.values.astype(float).reshape(-1, 1)
    description = utility.description if utility.decision is None else ""
    kind = Tabular(Table(values, values))
    return Node(utility.name, ("0",), utility.sources, kind, description=description)


def identifier(name: str) -> str:
    """A name that every format can hold, as like this one as may be."""
    for sign, word in (("<=", "le_"), (">=", "ge_"), ("<", "lt_"), (">", "gt_"), ("+", "_plus")):
        name = name.replace(sign, word)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[\W_]+", "_", plain).strip("_")
    return plain if plain[:1].isalpha() else f"x{plain}"
