"""A decision's policy as a table and in words.

The offline explorer does the same in `explorer/web/offline/policy.js`, and the two must agree.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bnet.model.domains.interval import Interval
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal, fold, to_within

NEVER = -1  # in place of a choice, in a case that cannot arise

_MOST_CLAUSES = 8  # in a sentence; a policy that needs more is easier to read as a table
_MOST_CASES = 100_000  # in which clauses are looked for, as the search passes over them many times
_SMALLEST_ERROR = 1e-200  # below which thresholds are given with all their digits
_DIGITS = 15  # the significant digits that a float always holds
# Each has the words for: below, at most, above, at least, and from one end to the other.
_SYMBOLS = ("<", "<=", ">", ">=", "..")
_WORDS = ("below ", "at most ", "above ", "at least ", " to ")
_YES = ("yes", "true")
_YES_OR_NO = ({"yes", "no"}, {"true", "false"})


class Axis(NamedTuple):
    """A variable that a policy depends on, which is one axis of the policy's table."""

    name: str
    states: Sequence[str]
    pieces: Sequence[Interval] = ()  # for a quantity, the interval that each state stands for
    error: float = 0.0  # what the ends of those intervals are accurate to

    @classmethod
    def of_pieces(cls, name: str, pieces: Sequence[Interval], error: float) -> Axis:
        """Return a quantity's axis, whose states are named with enough digits to differ."""
        while True:
            axis = cls(name, (), pieces, error)
            states = [axis._span(piece, piece, _SYMBOLS) for piece in pieces]
            if len(set(states)) == len(states) or not error:
                return axis._replace(states=states)
            error = error / 10 if error > _SMALLEST_ERROR else 0.0

    def _span(self, first: Interval, last: Interval, words: Sequence[str]) -> str:
        """Describe the numbers from the start of one piece to the end of another."""
        below, at_most, above, at_least, to = words
        low, high = float(first.extremes[0]), float(last.extremes[1])
        start, end = (
            decimal(x if first.whole else float(to_within(x, self.error)), _DIGITS)
            for x in (low, high)
        )
        if low == -np.inf:
            return (at_most if last.closed[1] or last.whole else below) + end
        if high == np.inf:
            return (at_least if first.closed[0] or first.whole else above) + start
        return start if low == high else f"{start}{to}{end}"

    def phrase(self, states: Sequence[int]) -> str:
        """Return the condition that it is in one of these states, such as "Oil is dry or wet"."""
        parts = [self.states[state] for state in states]
        if self.pieces:  # then each run of neighbouring pieces is described as one interval
            firsts = [self.pieces[state] for state in states if state - 1 not in states]
            lasts = [self.pieces[state] for state in states if state + 1 not in states]
            parts = [self._span(*ends, _WORDS) for ends in zip(firsts, lasts, strict=True)]
        return f"{self.name} is {_joined(parts, 'or')}"


class Policy(NamedTuple):
    """The option that a decision takes in each case of what it knows."""

    decision: Node
    axes: tuple[Axis, ...]
    choices: Array  # the number of an option, or NEVER, with a dimension for each of the axes

    def simplified(self, decisions: Collection[str]) -> Policy:
        """Return the policy without the axes that the choice does not need.

        The axes that are among `decisions` are tried first, and then the rest from the oldest.
        """
        axes, choices = list(self.axes), self.choices
        for axis in sorted(axes, key=lambda axis: axis.name not in decisions):
            place = axes.index(axis)
            merged = choices.max(axis=place, keepdims=True)
            if ((choices == merged) | (choices == NEVER)).all():
                choices = merged.squeeze(place)
                del axes[place]
        return Policy(self.decision, tuple(axes), choices)

    def cases(self) -> list[tuple[tuple[str, ...], str]]:
        """Return each case that can arise, as a state for each axis, with the option taken."""
        return [
            (
                tuple([axis.states[state] for axis, state in zip(self.axes, case, strict=True)]),
                self.decision.states[self.choices[tuple(case)]],
            )
            for case in np.argwhere(self.choices != NEVER).tolist()
        ]

    def words(self) -> str:
        """Return the policy as a sentence or, if that would be too long, say what it depends on."""
        if sentence := self.sentence():
            return sentence
        names = _joined([axis.name for axis in self.axes], "and")
        return f"{self.decision.name} goes by {names}: see its table"

    def sentence(self) -> str | None:
        """Return a sentence such as "Drill unless Seismic is diffuse", or None if too long."""
        name, options = self.decision.name, self.decision.states
        if not self.axes:
            return f"{name}: {options[self.choices]}"
        used = [option for option in range(len(options)) if (self.choices == option).any()]
        clauses = {option: self._clauses(option) for option in used}
        texts = {option: ", or ".join(own) for option, own in clauses.items()}

        def length(option: int) -> tuple[int, int, bool]:
            return len(clauses[option]), _terms(texts[option]), fold(options[option]) not in _YES

        # The option that would take longest to describe is left to "otherwise". In a tie, that is
        # one which does not mean yes, and then the last.
        default = max(reversed(used), key=length)
        described = [option for option in used if option != default]
        if sum(len(clauses[option]) for option in described) > _MOST_CLAUSES:
            return None
        if set(map(fold, options)) in _YES_OR_NO and len(options) == 2:
            word = "unless" if fold(options[default]) in _YES else "only if"
            return f"{name} {word} {texts[1 - default]}"  # the other one of options 0 and 1
        parts = [f"{options[option]} if {texts[option]}" for option in described]
        return f"{name}: {'; '.join(parts)}; otherwise {options[default]}"

    def _clauses(self, option: int) -> list[str]:
        """Return conditions that together cover an option's cases, and no other option's.

        Each is a box, which has some states of each axis. It starts as one case that is not yet
        covered, and grows as far as it can. The search stops once there are too many to print.
        """
        own = self.choices == option
        if own.size > _MOST_CASES:
            return [""] * (_MOST_CLAUSES + 1)  # which counts as too many
        allowed, uncovered, clauses = own | (self.choices == NEVER), own.copy(), list[str]()
        while uncovered.any() and len(clauses) <= _MOST_CLAUSES:
            box = [[int(state)] for state in np.unravel_index(uncovered.argmax(), own.shape)]
            # Taking in a whole axis drops its condition, which is better than widening another.
            for whole_axes_only in (True, False):
                for place, size in enumerate(own.shape):
                    fits = _along(allowed, box, place).all(axis=1)
                    if fits.all() or not whole_axes_only:
                        box[place] = np.arange(size)[fits].tolist()
            conditions = [
                axis.phrase([s for s in box[place] if _along(uncovered, box, place)[s].any()])
                for place, axis in enumerate(self.axes)
                if len(box[place]) < len(axis.states)
            ]
            clauses.append(" and ".join(conditions))
            uncovered[np.ix_(*box)] = False
        return clauses


def _along(cases: Array, box: Sequence[Sequence[int]], place: int) -> Array:
    """Return the cases in a box that is stretched along one axis, with a row for each state."""
    stretched = [range(cases.shape[place]) if i == place else own for i, own in enumerate(box)]
    return np.moveaxis(cases[np.ix_(*stretched)], place, 0).reshape(cases.shape[place], -1)


def _terms(text: str) -> int:
    """Count the states and intervals that a condition names."""
    return len(re.split(", | or | and ", text))


def _joined(parts: Sequence[str], word: str) -> str:
    """Return a list in prose, such as "a, b or c"."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else parts[0]
