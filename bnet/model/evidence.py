"""Evidence in every form that users give it, resolved to variable and state numbers."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Number
from typing import Any

from bnet.errors import ImpossibleEvidence, MissingCopy, QueryError
from bnet.model.bins import Interval
from bnet.model.expressions import Expression, ExpressionError
from bnet.model.lookup import find_node, find_state, find_variable, is_several
from bnet.model.nodes import Model, Node
from bnet.text import counted, decimal, listing, printable, quote, shorten

Given = Mapping[Any, Any] | None
Weights = tuple[Fraction, ...]

_NO, _YES = Fraction(0), Fraction(1)
SMALLEST = 1e-300  # likelihood, and its inverse the largest


@dataclass(slots=True)
class Evidence:
    """What is known. A finding is all that is observed or weighted about one variable."""

    model: Model
    observed: dict[int, int] = field(default_factory=dict)
    weights: dict[int, Weights] = field(default_factory=dict)  # likelihoods and sets of states
    forced: dict[int, int] = field(default_factory=dict)  # by do()
    intervals: dict[int, Interval] = field(default_factory=dict)  # behind some of the weights

    @property
    def findings(self) -> list[int]:
        return list(self.observed | self.weights)

    def only(self, findings: Collection[int]) -> Evidence:
        """These findings alone, under the same interventions."""
        observed = {v: self.observed[v] for v in findings if v in self.observed}
        weights = {v: self.weights[v] for v in findings if v in self.weights}
        intervals = {v: self.intervals[v] for v in findings if v in self.intervals}
        return Evidence(self.model, observed, weights, self.forced, intervals)

    def as_weights(self, variable: int) -> Weights:
        """A finding as a weight for each state."""
        if variable not in self.observed:
            return self.weights[variable]
        sure = [_NO] * len(self.model.owners[variable].states)
        sure[self.observed[variable]] = _YES
        return times(sure, self.weights.get(variable))

    def value(self, variable: int) -> str | list[str] | dict[str, float]:
        """A finding as a user would give it: a state, some states, or likelihoods."""
        states = self.model.owners[variable].states
        if variable in self.observed:
            return states[self.observed[variable]]
        if variable in self.intervals:
            return str(self.intervals[variable])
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
    model: Model,
    evidence: Given = None,
    likelihood: Given = None,
    do: Given = None,
    after: Mapping[str, int] | None = None,
) -> Evidence:
    """Check every name and value, and number them.

    With `after`, evidence on a repeated node goes on after so many copies, and may be one state.
    """
    if type(evidence) is dict and likelihood is None and do is None:
        try:  # the usual case, each variable in one state and spelled exactly, at full speed
            numbered, owners = model.names.exact, model.owners
            observed = {
                (variable := numbered[name]): owners[variable].state_names.exact[state]
                for name, state in evidence.items()
            }
            return Evidence(model, observed, {}, {}, {})
        except (LookupError, TypeError):
            pass
    result = Evidence(model)
    for variable, given in _assignments(model, evidence, "evidence", after).items():
        if isinstance(given, int):
            result.observed[variable] = given
        elif isinstance(given, Interval) and (bins := model.owners[variable].bins):
            result.weights[variable], result.intervals[variable] = bins.shares(given), given
        else:
            result.weights[variable] = given
    for variable, given in _assignments(model, do, "do", None).items():
        if not isinstance(given, int):
            raise QueryError(
                f"do sets {quote(model.variables[variable])} to one state, not several"
            )
        result.forced[variable] = given
    for name, numbers in _items(likelihood, "likelihood"):
        variable = find_variable(model, name)
        result.weights[variable] = times(
            _likelihoods(model, variable, numbers), result.weights.get(variable)
        )
    for name, value in (*_items(evidence, "evidence"), *_items(do, "do")):
        if isinstance(value, Mapping) and isinstance(node := find_node(model, name), Node):
            _check_counts(result, node)
    return result


def _check_counts(known: Evidence, counted_node: Node) -> None:
    """Counts are dealt to the copies in order, which must not pair them with other findings."""
    model = known.model

    def uneven(node: Node) -> bool:
        parts = (known.observed, known.weights, known.forced)
        return len({tuple(part.get(v) for part in parts) for v in model.copies[node.name]}) > 1

    linked = [counted_node]
    for node in linked:
        for other in model.nodes.values():
            joined = other.name in node.parents or node.name in other.parents
            if other.repeat and joined and other not in linked:
                linked.append(other)
    others = [node.name for node in linked[1:] if uneven(node)]
    if others and uneven(counted_node):
        raise QueryError(
            f"counts do not say which copies of {quote(counted_node.name)} go with the findings on "
            f"{quote(others[0])}: give a list, with one observation for each copy"
        )


def times(weights: Sequence[Fraction], others: Weights | None) -> Weights:
    return tuple(weights if others is None else map(operator.mul, weights, others))


def _items(given: Any, what: str) -> Iterable[tuple[Any, Any]]:
    if given is None:
        return ()
    if not hasattr(given, "items"):
        raise QueryError(f"{what} must map each variable to a value, and is {quote(given)}")
    return given.items()  # type: ignore[no-any-return]


def _assignments(
    model: Model, given: Given, what: str, after: Mapping[str, int] | None
) -> dict[int, int | Weights]:
    """Each variable's state, its Interval, or a 1 for each of the states that it may be in."""
    result: dict[int, int | Weights] = {}
    for name, value in _items(given, what):
        found = find_node(model, name)
        each: Iterable[tuple[int, Any]]
        if not isinstance(found, Node):
            each = [(found, value)]
        elif after is None:
            each = _by_copy(model, found, value, 0)
        else:
            each = _by_copy(
                model, found, value if is_several(value) else [value], after[found.name]
            )
        for variable, states in each:
            if variable in result:
                raise QueryError(f"the {what} gives {quote(model.variables[variable])} twice")
            result[variable] = _states(model, variable, states)
    return result


def _states(model: Model, variable: int, value: Any) -> int | Weights:
    node = model.owners[variable]
    if node.bins and (interval := node.bins.interval(value, model.variables[variable])):
        return interval
    if isinstance(value, str) or not (is_several(value) or value is None):
        return find_state(model, variable, value)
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
    chosen = set(states)
    return (
        tuple(Fraction(i in chosen) for i in range(len(node.states))) if states[1:] else states[0]
    )


def _by_copy(model: Model, node: Node, value: Any, start: int) -> Iterator[tuple[int, Any]]:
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
    total = start + sum(count for _, count in runs)
    if total > len(copies):
        raise MissingCopy(
            f"{name} has {counted(len(copies), 'copy', 'copies')}, too few for "
            f"{decimal(Fraction(total), 15)} observations: raise its repeat"
        )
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
    least, most = min(filter(None, weights)), max(weights)
    if min(least, 1 / most, least / most) < SMALLEST:
        raise QueryError(
            f"{what} has a number or ratio past the limit of {SMALLEST} to {1 / SMALLEST:.0e}"
        )
    return weights


def _number(model: Model, value: object, what: str) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, str | Number):
        raise QueryError(f"{what} must be a number, and is {quote(value)}")
    try:
        return Expression(str(value)).evaluate(model.params)
    except ExpressionError as error:
        raise QueryError(f"{what}: {error}") from None
