"""Reading the values that users give as evidence: states, numbers, intervals, counts, likelihoods.

Where a value could mean two things, such as a list that may be alternatives or several
observations, it is refused with advice on how to say each.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from fractions import Fraction
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bnet.errors import MissingCopy, QueryError
from bnet.expressions.exact import ExpressionError
from bnet.expressions.parsing import Expression
from bnet.model.copies import check_listed
from bnet.model.domains.interval import Interval
from bnet.model.evidence.lookup import find_node, find_state
from bnet.model.evidence.out_of_range import count_beyond, warn_beyond
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support.arguments import is_several
from bnet.support.data_frames import Frame, as_pandas
from bnet.support.text import counted, decimal, listing, quote

Given: TypeAlias = "Mapping[Any, Any] | Frame | tuple[Frame, Mapping[Any, Any]] | None"
Weights = tuple[Fraction, ...]

# The least likelihood, or ratio of two, that floats can work with. Its inverse is the greatest.
_SMALLEST = 1e-300


class Measured(NamedTuple):
    """A number, with the bin that it is in."""

    value: float
    bin: int


# A state, a number, an interval, or a 1 for each of the states that a variable may be in.
Assignment = int | Measured | Interval | Weights


def pairs_of(given: Any, what: str) -> Iterable[tuple[Any, Any]]:
    """Return the (name, value) pairs of a mapping. `what` names the argument, for the errors."""
    if given is None:
        return ()
    if not hasattr(given := as_pandas(given), "items"):
        raise QueryError(f"{what} must map each variable to a value, and is {quote(given)}")
    if hasattr(given, "columns") and len(given) != 1:
        raise QueryError(
            f"{what} is one case, and is a DataFrame: to score its rows, use predict. As the "
            "copies of repeated nodes, rows are evidence, with columns named for those nodes."
        )
    return given.items()  # type: ignore[no-any-return]


def reusable(evidence: Given, likelihood: Given, do: Given) -> dict[str, Any]:
    """Return the three as keyword arguments that can be read twice, with iterators made lists."""
    return {
        what: {
            name: list(value) if isinstance(value, Iterator) else value
            for name, value in pairs_of(given, what)
        }
        for what, given in (("evidence", evidence), ("likelihood", likelihood), ("do", do))
    }


def assignments(
    model: Model,
    given: Given,
    what: str,
    after: Mapping[str, int] | None,
    counts: Mapping[str, dict[int, int]] | None,
) -> dict[int, Assignment]:
    """Return what a mapping of names to values says of each variable.

    `what` names the argument, for the errors. `after` is as for `resolve`. For each repeated node
    in `counts`, only the first copy of each run of equal findings is returned, and the length of
    the run is written to `counts[node][that copy]`.
    """
    result: dict[int, Assignment] = {}
    for name, value in pairs_of(given, what):
        found, value = find_node(model, name), as_pandas(value)
        each: Iterable[tuple[int, Any]]
        if isinstance(found, Node) and found.name in model.ordered and isinstance(value, Mapping):
            are = "are steps in time" if found.name in model.chained else "differ by their index"
            raise QueryError(
                f"the copies of {quote(found.name)} {are}, and counts do not say which came when: "
                "give a list, with one observation for each"
            )
        if not isinstance(found, Node):
            if what == "do" and hasattr(value, "items"):  # `softened` takes it wherever it can be
                raise QueryError(f"{quote(name)} can be set only to one state here")
            each = [(found, value)]
        elif after is None:
            each = _by_copy(model, found, value, 0, (counts or {}).get(found.name))
        else:
            listed = _interleave(model, found, value) if isinstance(value, Mapping) else value
            listed = listed if is_several(value) else [value]
            each = _by_copy(model, found, listed, after[found.name])
        read: dict[str, Assignment] = {}  # a long list spells few values many times
        measured = _measured(model, found, each := list(each)) if isinstance(found, Node) else {}
        for variable, own in each:
            if variable in result:
                raise QueryError(f"the {what} gives {quote(model.variables[variable])} twice")
            if variable in measured:
                result[variable] = measured[variable]
            elif type(own) is not str:
                result[variable] = _assignment(model, variable, own)
            elif own in read:
                result[variable] = read[own]
            else:
                result[variable] = read[own] = _assignment(model, variable, own)
    return result


def _measured(model: Model, node: Node, each: Iterable[tuple[int, Any]]) -> dict[int, Measured]:
    """Read at once those of the copies' values that are floats, and need no error or warning."""
    if not node.bins or model.training.recipe:
        return {}
    numbers = {variable: value for variable, value in each if isinstance(value, float)}
    found = zip(numbers, node.bins.select(np.array([*numbers.values()])).tolist(), strict=True)
    return {v: Measured(float(numbers[v]), holding) for v, holding in found if holding >= 0}


def _assignment(model: Model, variable: int, value: Any) -> Assignment:
    """Read the value that is given for one variable."""
    node = model.node_of[variable]
    if node.bins and (holding := node.bins.plainly_holding(value)) is not None:
        return Measured(float(value), holding)
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if is_several(value) and not isinstance(value, tuple | Mapping | Set):
        value = list(value)
    if interval := _interval(node, value, model.variables[variable]):
        return interval
    if isinstance(value, list) and len(value) == 1 and node.domain.is_numeric:
        return _assignment(model, variable, value[0])
    if isinstance(value, str) or not (is_several(value) or value is None):
        state = find_state(model, variable, value)
        number = node.bins.number(value) if node.bins else None
        if number is None:
            return state
        warn_beyond(model, {variable: count_beyond(model, variable, number)})
        return Measured(number, state)
    name = quote(model.variables[variable])
    if isinstance(value, Mapping):
        raise QueryError(
            f"{name} is not repeated, so it takes a state and not counts. "
            "To weigh its states, give a likelihood."
        )
    listed = [find_state(model, variable, state) for state in (() if value is None else value)]
    states = set(listed)
    if not states:
        raise QueryError(f"no state is given for {name}: name one, or leave the variable out")
    _check_alternatives(node, name, value, listed)
    if len(states) == 1:
        return states.pop()
    return tuple(Fraction(1 if state in states else 0) for state in range(len(node.states)))


def _interval(node: Node, value: Any, name: str) -> Interval | None:
    """Return the interval that a value spells, unless it names some of the node's bins."""
    bins = node.bins
    if not node.domain.is_numeric or (bins and bins.is_named_by(value)):
        return None
    return node.domain.interval(value, name, bins.words if bins else ())


def _check_alternatives(node: Node, name: str, values: Any, states: list[int]) -> None:
    """Raise if a list, which means one of its states, may well be meant as something else."""
    bins = node.bins
    numbers = [str(each).strip() for each in values if bins and bins.number(each) is not None]
    if any(len(text) == 3 and text.isdecimal() and text[0] == "0" for text in numbers):
        raise QueryError(f"the list for {name} looks like one number: leave out its commas")
    several = "For several observations, give the node a 'repeat' in the model"
    if node.repeat:
        several = f"For several observations, give the list to {quote(node.name)} itself"
    if bins and numbers and np.isnan(bins.single[states]).any():
        raise QueryError(
            f"several numbers for {name} would stand for their whole bins. {several}. For one "
            "value that is known roughly, give an interval, as in 4..6, or name its bins."
        )
    if isinstance(values, Set) or len(states) < 2:
        return
    measured = numbers and node.parents and node.kind.law and node.kind.law.has_density
    both = node.parents and len(node.states) == 2  # which as alternatives would say nothing
    if measured or both or len(set(states)) < len(states):
        one_of = "give an interval, a likelihood, or in Python a set"
        if not measured:
            one_of = "name each once, and leave the variable out if it may be in any"
        raise QueryError(
            f"{name} is one variable, and its list looks like {len(states)} observations. "
            f"{several}. To say that it is in one of these states, {one_of}."
        )


def _by_copy(
    model: Model, node: Node, value: Any, start: int, counts: dict[int, int] | None = None
) -> Iterator[tuple[int, Any]]:
    """Yield each copy of a repeated node, from `start` on, with the value that it is given.

    With `counts`, yield only the first copy of each run, and write the run's length there.
    """
    name, copies = quote(node.name), model.copies[node.name]
    if isinstance(value, Mapping):
        runs = [(state, _count(model, node, state, count)) for state, count in value.items()]
    elif hasattr(value, "items") and all(node.state_names.candidates(k) for k, _ in value.items()):
        raise QueryError(
            f"this Series could be counts of {name} or its observations: "
            "pass its .to_dict() for counts, or its .tolist() for observations"
        )
    elif is_several(value) and not isinstance(value, Set):
        runs = [(None if _is_blank(node, state) else state, 1) for state in value]
    else:
        state = quote(value if isinstance(value, str | Number) else node.states[0])
        counts_too = f", or counts, such as {{{state}: {len(copies)}}}"
        raise QueryError(
            f"{name} is repeated, so it takes a list with one observation per copy, such as "
            f"[{state}]{'' if node.name in model.ordered else counts_too}"
        )
    total = start + sum(count for _, count in runs)
    if total > len(copies):
        raise MissingCopy(
            f"{name} has {counted(len(copies), 'copy', 'copies')}, too few for "
            f"{decimal(Fraction(total), 15)} observations: raise its repeat, or give them as rows "
            "(a DataFrame, or --data), which set it"
        )
    for state, count in runs:
        if counts is not None and count:
            counts[copies[start]] = count
            yield copies[start], state
        elif state is not None and count == 1:
            yield copies[start], state
        elif state is not None:
            check_listed(count)
            yield from ((variable, state) for variable in copies[start : start + count])
        start += count


def _is_blank(node: Node, value: object) -> bool:
    """Return whether an item of a list leaves its copy unobserved, as empty text and NaN do."""
    if isinstance(value, str):
        return not value.strip()
    return isinstance(value, float) and math.isnan(value) and not node.state_names.candidates(value)


def _interleave(model: Model, node: Node, counts: Mapping[Any, Any]) -> Any:
    """Turn counts into a list in which each state comes at an even rate throughout."""
    runs = [(state, _count(model, node, state, count)) for state, count in counts.items()]
    total = sum(count for _, count in runs)
    if total > (node.repeat or 0):
        return counts  # to be refused
    check_listed(total)
    times = [((i + 0.5) / count, state) for state, count in runs for i in range(count)]
    return [state for _, state in sorted(times, key=lambda time: time[0])]


def _count(model: Model, node: Node, state: object, count: object) -> int:
    """Return the count that is given for a state, having checked both."""
    if not _interval(node, state, node.name):
        node.state_names.find(state, "state", node.name)
    what = f"the count of {quote(state)} for {quote(node.name)}"
    value = read_number(model, count, what)
    if value < 0 or value.denominator != 1:
        raise QueryError(f"{what} must be a whole number, 0 or more, and is {decimal(value)}")
    return int(value)


def likelihoods(model: Model, variable: int, given: Any) -> list[Fraction]:
    """Return the weight of each state, from a list of numbers or a mapping by state."""
    states = model.node_of[variable].states
    what = f"the likelihood of {quote(model.variables[variable])}"
    if hasattr(given := as_pandas(given), "items"):
        pairs = [(find_state(model, variable, state), value) for state, value in given.items()]
    else:
        pairs = list(enumerate(given)) if is_several(given) and not isinstance(given, Set) else []
    if sorted(state for state, _ in pairs) != list(range(len(states))):
        raise QueryError(f"{what} needs one number for each of its states: {listing(states)}")
    weights = [
        read_number(model, value, what) for _, value in sorted(pairs, key=lambda pair: pair[0])
    ]
    if min(weights) < 0:
        raise QueryError(f"{what} cannot be negative, and has {decimal(min(weights))}")
    if not any(weights):
        raise QueryError(f"{what} is 0 for every state: at least one must be above 0")
    least, most = min(filter(None, weights)), max(weights)
    if min(least, 1 / most, least / most) < _SMALLEST:
        raise QueryError(
            f"{what} has a number or ratio past the limit of {_SMALLEST} to {1 / _SMALLEST:.0e}"
        )
    return weights


def read_number(model: Model, value: object, what: str) -> Fraction:
    """Read a number, which may be an expression in the model's params."""
    if isinstance(value, bool) or not isinstance(value, str | Number):
        raise QueryError(f"{what} must be a number, and is {quote(value)}")
    try:
        return Expression(str(value)).evaluate(model.params)
    except ExpressionError as error:
        raise QueryError(f"{what}: {error}") from None
