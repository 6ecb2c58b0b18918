"""Evidence in every form that users give it, resolved to variable and state numbers."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from bnet.errors import ImpossibleEvidence, MissingCopy, QueryError
from bnet.model.assemble import copy_of
from bnet.model.expressions import Expression, ExpressionError
from bnet.model.nodes import Model, Node
from bnet.text import counted, decimal, listing, printable, quote, shorten

Given = Mapping[Any, Any] | None
Weights = tuple[Fraction, ...]

SMALLEST = 1e-300  # likelihood, and its inverse the largest


@dataclass(slots=True)
class Evidence:
    """What is known. A finding is all that is observed or weighted about one variable."""

    model: Model
    observed: dict[int, int] = field(default_factory=dict)
    weights: dict[int, Weights] = field(default_factory=dict)  # likelihoods and sets of states
    forced: dict[int, int] = field(default_factory=dict)  # by do()

    @property
    def findings(self) -> list[int]:
        return list(self.observed | self.weights)

    def only(self, findings: Collection[int]) -> Evidence:
        """These findings alone, under the same interventions."""
        observed = {v: self.observed[v] for v in findings if v in self.observed}
        weights = {v: self.weights[v] for v in findings if v in self.weights}
        return Evidence(self.model, observed, weights, self.forced)

    def value(self, variable: int) -> str | list[str] | dict[str, float]:
        """A finding as a user would give it: a state, some states, or likelihoods."""
        states = self.model.owners[variable].states
        if variable in self.observed:
            return states[self.observed[variable]]
        weights = dict(zip(states, self.weights[variable], strict=True))
        if set(weights.values()) <= {0, 1}:
            return [state for state, weight in weights.items() if weight]
        return {state: float(weight) for state, weight in weights.items()}

    def describe(self, variable: int) -> str:
        name, value = self.model.variables[variable], self.value(variable)
        if isinstance(value, dict):
            return f"the likelihood of {name}"
        text = f"{name}={value if isinstance(value, str) else ' or '.join(value)}"
        both = variable in self.observed and variable in self.weights
        return f"{text} with its likelihood" if both else text

    def describe_forced(self, variable: int) -> str:
        state = self.model.owners[variable].states[self.forced[variable]]
        return f"do({self.model.variables[variable]}={state})"

    def impossible(self, findings: Sequence[int]) -> ImpossibleEvidence:
        """The error for findings that cannot all hold."""
        named = shorten(" and ".join(map(self.describe, findings)), 1000)
        cause = "cannot happen" if len(findings) == 1 else "cannot happen together"
        if self.forced:
            cause += f" under {shorten(', '.join(map(self.describe_forced, self.forced)), 200)}"
        return ImpossibleEvidence(
            printable(
                f"the evidence is impossible: {named} {cause}. "
                "Drop a finding, or change the 0 in the table that rules it out."
            ),
            {self.model.variables[variable]: self.value(variable) for variable in findings},
        )


def resolve(
    model: Model, evidence: Given = None, likelihood: Given = None, do: Given = None
) -> Evidence:
    """Check every name and value, and number them."""
    if type(evidence) is dict and likelihood is None and do is None:
        try:  # the usual case, each variable in one state and spelled exactly, at full speed
            numbered, owners = model.names.exact, model.owners
            observed = {
                (variable := numbered[name]): owners[variable].state_names.exact[state]
                for name, state in evidence.items()
            }
            return Evidence(model, observed, {}, {})
        except (LookupError, TypeError):
            pass
    result = Evidence(model)
    for variable, states in _assignments(model, evidence, "evidence").items():
        if len(states) == 1:
            result.observed[variable] = states[0]
        else:
            chosen, size = set(states), len(model.owners[variable].states)
            result.weights[variable] = tuple(Fraction(state in chosen) for state in range(size))
    for variable, states in _assignments(model, do, "do").items():
        if len(states) != 1:
            raise QueryError(
                f"do sets {quote(model.variables[variable])} to one state, not several"
            )
        result.forced[variable] = states[0]
    for name, given in _items(likelihood, "likelihood"):
        variable = find_variable(model, name)
        weights = _likelihoods(model, variable, given)
        earlier = result.weights.get(variable, (Fraction(1),) * len(weights))
        result.weights[variable] = tuple(a * b for a, b in zip(weights, earlier, strict=True))
    return result


def find_variable(model: Model, name: object) -> int:
    """The number of one variable. A repeated node's own name is not one."""
    found = _find(model, name)
    if isinstance(found, Node):
        span = model.copies[found.name]
        raise QueryError(
            f"{quote(found.name)} is a repeated node: name one copy, from "
            f"{quote(model.variables[span[0]])} to {quote(model.variables[span[-1]])}"
        )
    return found


def find_variables(model: Model, names: object) -> list[int]:
    """The numbers of one or more variables. A repeated node stands for all its copies."""
    variables: list[int] = []
    for name in names if is_several(names) else [names]:  # type: ignore[attr-defined]
        found = _find(model, name)
        variables.extend(model.copies[found.name] if isinstance(found, Node) else [found])
    return variables


def find_targets(model: Model, names: Iterable[object]) -> tuple[int, ...]:
    targets = tuple([find_variable(model, name) for name in names])
    if not targets:
        raise QueryError("name at least one variable to ask about")
    if len(set(targets)) < len(targets):
        raise QueryError(
            f"a target is named twice in {listing([model.variables[v] for v in targets])}"
        )
    return targets


def find_state(model: Model, variable: int, value: object) -> int:
    return model.owners[variable].state_names.find(value, "state", model.variables[variable])


def is_several(value: object) -> bool:
    return not isinstance(value, str) and isinstance(value, Iterable)


def _find(model: Model, name: object) -> int | Node:
    """A variable's number, or a repeated node."""
    try:
        found = model.names.find(name, "variable")
    except QueryError:
        stem, copy = copy_of(str(name))
        if copy and stem in model.nodes and (repeat := model.nodes[stem].repeat):
            copies = counted(repeat, "copy", "copies")
            raise MissingCopy(f"there is no {quote(name)}: {quote(stem)} has {copies}") from None
        raise
    return found if found < len(model.variables) else model.nodes[model.names.names[found]]


def _items(given: Any, what: str) -> Iterable[tuple[Any, Any]]:
    if given is None:
        return ()
    if not hasattr(given, "items"):
        raise QueryError(f"{what} must map each variable to a value, and is {quote(given)}")
    return given.items()  # type: ignore[no-any-return]


def _assignments(model: Model, given: Given, what: str) -> dict[int, list[int]]:
    """The states that each variable may be in."""
    result: dict[int, list[int]] = {}
    for name, value in _items(given, what):
        found = _find(model, name)
        each = _by_copy(model, found, value) if isinstance(found, Node) else [(found, value)]
        for variable, states in each:
            if variable in result:
                raise QueryError(f"the {what} gives {quote(model.variables[variable])} twice")
            result[variable] = _states(model, variable, states)
    return result


def _states(model: Model, variable: int, value: Any) -> list[int]:
    if isinstance(value, str) or not (is_several(value) or value is None):
        return [find_state(model, variable, value)]
    name = quote(model.variables[variable])
    if isinstance(value, Mapping):
        raise QueryError(
            f"{name} is not repeated, so it takes a state and not counts. "
            "To weigh its states, give a likelihood."
        )
    states = sorted(
        {find_state(model, variable, state) for state in (() if value is None else value)}
    )
    if not states:
        raise QueryError(f"no state is given for {name}: name one, or leave the variable out")
    return states


def _by_copy(model: Model, node: Node, value: Any) -> Iterator[tuple[int, Any]]:
    """Spread observations over a repeated node's copies, from the first."""
    name, copies = quote(node.name), model.copies[node.name]
    if isinstance(value, Mapping):
        runs = [(state, _count(model, node, state, count)) for state, count in value.items()]
    elif hasattr(value, "items") and all(node.state_names.candidates(k) for k, _ in value.items()):
        raise QueryError(
            f"this Series could be counts of {name} or its observations: "
            "pass its .to_dict() for counts, or its .tolist() for observations"
        )
    elif is_several(value) and not isinstance(value, Set):
        runs = [(state, 1) for state in value]
    else:
        state = quote(value if isinstance(value, str) else node.states[0])
        raise QueryError(
            f"{name} is repeated, so it takes a list with one observation per copy, such as "
            f"[{state}], or counts, such as {{{state}: {len(copies)}}}"
        )
    total = sum(count for _, count in runs)
    if total > len(copies):
        raise MissingCopy(
            f"{name} has {counted(len(copies), 'copy', 'copies')}, too few for "
            f"{decimal(Fraction(total), 15)} observations: raise its repeat"
        )
    start = 0
    for state, count in runs:
        if state is not None:
            yield from ((variable, state) for variable in copies[start : start + count])
        start += count


def _count(model: Model, node: Node, state: object, count: object) -> int:
    node.state_names.find(state, "state", node.name)
    what = f"the count of {quote(state)} for {quote(node.name)}"
    value = _number(model, count, what)
    if value < 0 or value.denominator != 1:
        raise QueryError(f"{what} must be a whole number, 0 or more, and is {decimal(value)}")
    return int(value)


def _likelihoods(model: Model, variable: int, given: Any) -> list[Fraction]:
    states = model.owners[variable].states
    what = f"the likelihood of {quote(model.variables[variable])}"
    if hasattr(given, "items"):
        pairs = [(find_state(model, variable, state), value) for state, value in given.items()]
    else:
        pairs = list(enumerate(given)) if is_several(given) and not isinstance(given, Set) else []
    if sorted(state for state, _ in pairs) != list(range(len(states))):
        raise QueryError(f"{what} needs one number for each of its states: {listing(states)}")
    weights = [_number(model, value, what) for _, value in sorted(pairs, key=lambda pair: pair[0])]
    if min(weights) < 0:
        raise QueryError(f"{what} cannot be negative, and has {decimal(min(weights))}")
    if not any(weights):
        raise QueryError(f"{what} is 0 for every state: at least one must be above 0")
    if not all(SMALLEST <= weight <= 1 / SMALLEST for weight in weights if weight):
        raise QueryError(f"{what} must keep between {SMALLEST} and {1 / SMALLEST:.0e}: rescale it")
    return weights


def _number(model: Model, value: object, what: str) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Number):
        raise QueryError(f"{what} must be a number, and is {quote(value)}")
    try:
        return Expression(str(value)).evaluate(model.params)
    except ExpressionError as error:
        raise QueryError(f"{what}: {error}") from None
