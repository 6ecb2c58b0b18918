"""From the names that a user gives to a model's variables, states and decisions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bnet.errors import MissingCopy, QueryError
from bnet.model.copies import copy_of
from bnet.model.model import Model, SavedQuery
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.model.training.counts import Counts
from bnet.support.arguments import is_several
from bnet.support.text import counted, listing, printable, quote


def find_variable(model: Model, name: object) -> int:
    """Return the number of one variable. A repeated node's own name is refused."""
    found = find_node(model, name)
    if isinstance(found, Node):
        span = model.copies[found.name]
        raise QueryError(
            f"{quote(found.name)} is a repeated node: name one copy, from "
            f"{quote(model.variables[span[0]])} to {quote(model.variables[span[-1]])}"
        )
    return found


def find_variables(model: Model, names: object) -> list[int]:
    """Return the numbers of one or more variables. A repeated node gives all its copies."""
    if hasattr(names, "columns"):
        raise QueryError("a DataFrame is no variable's name: give it as evidence=")
    variables: list[int] = []
    for name in names if is_several(names) else [names]:  # type: ignore[attr-defined]
        found = find_node(model, name)
        variables.extend(model.copies[found.name] if isinstance(found, Node) else [found])
    return variables


def find_targets(model: Model, names: Any) -> tuple[int, ...]:
    """Return the numbers of one variable, or of several different ones."""
    if not is_several(names):
        return (find_variable(model, names),)
    targets = tuple([find_variable(model, name) for name in names])
    if not targets:
        raise QueryError("name at least one variable to ask about")
    if len(set(targets)) < len(targets):
        raise QueryError(
            f"a target is named twice in {listing([model.variables[v] for v in targets])}"
        )
    return targets


def find_state(model: Model, variable: int, value: object) -> int:
    """Return the position of the state that a value means, which for a number is its bin."""
    return model.node_of[variable].state_names.find(value, "state", model.variables[variable])


def counts_of(model: Model, names: Iterable[str]) -> dict[str, Counts]:
    """Return the counts of cases for those of these nodes that have any.

    Raise if the model has none, or if a node's table is not the one that its counts give.
    """
    if not model.training.counts:
        raise QueryError(
            "the network has no counts of cases: those come with fit and learn, and are kept in "
            "YAML and JSON files alone. To take its tables as so many cases, fit it with "
            "prior_weight= or --prior-weight."
        )
    found = {name: model.training.counts[name] for name in names if name in model.training.counts}
    if changed := [name for name in found if not follows_from_counts(model, name)]:
        raise QueryError(
            f"the table of {listing(changed)} is no longer what its 'counts' give: fit it again, "
            "or delete those counts to have the table taken as exact"
        )
    return found


def follows_from_counts(model: Model, name: str) -> bool:
    """Return whether a node that has counts is still the estimate from them."""
    if not (counts := model.training.counts[name]).regression:
        return model.nodes[name].kind.follows_from(counts)
    from bnet.model.training.estimates import fitted_regression  # tables alone start sooner without

    return fitted_regression(model, name) is not None


def find_node(model: Model, name: object) -> int | Node:
    """Return a variable's number, or the node if the name is that of a repeated node."""
    try:
        found = model.names.find(name, "variable")
    except QueryError:
        before, sign, state = str(name).partition("=")
        if sign and model.names.candidates(before):
            raise QueryError(
                f"{quote(name)} is no variable, and looks like evidence: give it as "
                f"-e {printable(str(name))}, or in Python as {{{quote(before)}: {quote(state)}}}"
            ) from None
        stem, copy = copy_of(str(name))
        if copy and stem in model.nodes and (repeat := model.nodes[stem].repeat):
            copies = counted(repeat, "copy", "copies")
            if stem in model.source.repeats:
                copies += ". To predict another, add a row that is blank where it is not known."
            raise MissingCopy(f"there is no {quote(name)}: {quote(stem)} has {copies}") from None
        raise
    return found if found < len(model.variables) else model.nodes[model.names.names[found]]


def find_decision(model: Model, name: object) -> Node:
    """Return the node of the decision that a name means."""
    if not model.decisions:
        raise QueryError(f"there is no decision {quote(name)}: the model has no 'decisions'")
    names = list(model.decisions)
    return model.nodes[names[Names(names).find(name, "decision")]]


def steps_of(model: Model) -> int:
    """Return the one repeat that all repeated nodes share, for a table with a row per step."""
    repeats = {node.repeat or 1: node.name for node in model.repeated}
    if not repeats:
        raise QueryError("the model has no repeated node, so it has no steps")
    if len(repeats) > 1:
        raise QueryError(f"a row cannot be one step of {listing(repeats.values())}: repeats differ")
    return next(iter(repeats))


def query_axes(model: Model, query: SavedQuery) -> list[tuple[str, Names]]:
    """Return the axes of a saved query's answer: each target's states, or the options."""
    if query.decision is not None:
        decision = find_decision(model, query.decision)
        return [(decision.name, decision.state_names)]
    targets = find_targets(model, query.targets)
    return [(model.variables[target], model.node_of[target].state_names) for target in targets]


def check_numeric(model: Model, variable: int) -> None:
    """Refuse a variable whose mean is asked for, if its states are not numbers."""
    if not model.node_of[variable].domain.is_numeric:
        name = quote(model.variables[variable])
        advice = "add a node whose 'value' is a condition on it, which is 0 or 1"
        raise QueryError(f"{name} has states and no 'range', so it has no mean: {advice}")
