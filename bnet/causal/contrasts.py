"""Which two values of a cause are compared, and which state of an outcome is counted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from bnet.errors import QueryError
from bnet.model.names import Names
from bnet.support import arguments, numerals
from bnet.support.text import listing, printable, quote


class Comparison(NamedTuple):
    """An effect as it was found, from data or from tables."""

    estimate: float
    interval: tuple[float, float]
    method: str
    question: str
    words: str  # on how it was found
    adjusted: Sequence[str] = ()


def in_words(cause: str, compared: Sequence[str], outcome: str, state: str | None) -> str:
    """Say what is compared. With no values, it is one more unit, and with no state, the mean."""
    measure = f"the mean of {outcome}" if state is None else f"P({outcome}={state})"
    change = f"one more unit of {cause}"
    if compared:
        change = f"{cause}={compared[1]} in place of {compared[0]}"
    return printable(f"The effect on {measure} of {change}")


def _no_and_yes(states: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of no and yes, false and true, or 0 and 1, if those are the states."""
    names = Names(states)
    for pair in ((False, True), (0, 1)):
        no, yes = map(names.candidates, pair)
        if len(states) == 2 and len(no) == len(yes) == 1:
            return no[0], yes[0]
    return None


def two_states(name: str, states: Sequence[str], values: Any) -> tuple[int, int] | None:
    """Return the control and the treated state, or None if the effect is for each unit."""
    if values is not None:
        control, treated = _pair(values)
        if len(states) == 2 and (control is None) != (treated is None):  # it is the other state
            named = Names(states).find(treated if control is None else control, "state", name)
            return (1 - named, named) if control is None else (named, 1 - named)
        control, treated = (Names(states).find(value, "state", name) for value in _both(values))
        if control == treated:
            raise QueryError(f"values has {quote(states[control])} twice: name two states")
        return control, treated
    if (found := _no_and_yes(states)) or None not in map(numerals.plain, states):
        return found
    raise QueryError(
        f"say which two states of {quote(name)} to compare, with values=(control, treated), or "
        f"--control and --treated. It has {listing(states)}."
    )


def two_numbers(values: Any) -> tuple[float, float] | None:
    """Return the control and the treated value of a numeric cause, if they are given."""
    if values is None:
        return None
    read = (numerals.readings(each) if isinstance(each, str) else () for each in _both(values))
    control, treated = (
        arguments.finite("each of the values", found[0] if len(found) == 1 else given)
        for given, found in zip(values, read, strict=True)
    )
    if control == treated:
        raise QueryError(f"values has {control:g} twice: give two numbers")
    return control, treated


def _pair(values: Any) -> Sequence[Any]:
    if not arguments.is_pair(values):
        raise QueryError(f"values is a pair, (control, treated), and {quote(values)} is not one")
    return list(values)


def _both(values: Any) -> Sequence[Any]:
    if any(each is None for each in _pair(values)):
        raise QueryError("give both the control value and the treated one")
    return _pair(values)


def counted_state(name: str, states: Sequence[str], state: object) -> int | None:
    """Return the state whose probability is the outcome, or None if its mean is."""
    if state is not None:
        if not states:
            raise QueryError(f"{quote(name)} is a measurement: leave out state, for its mean")
        return Names(states).find(state, "state", name)
    if found := _no_and_yes(states):
        return found[1]
    if len(states) == 1 and numerals.plain(states[0]) is None:
        raise QueryError(f"{quote(name)} is always {quote(states[0])}, so no effect on it can show")
    if None not in map(numerals.plain, states):
        return None
    raise QueryError(
        f"say which state of {quote(name)} is the outcome, with state= or --state. It has "
        f"{listing(states)}."
    )
