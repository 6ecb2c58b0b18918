"""A decision's policy as a table and in words. The explorer's peer is `web/offline/policy.js`."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bnet.model.domains.bins import HALF, Interval
from bnet.model.node import Node
from bnet.support.arrays import Array
from bnet.support.text import decimal, fold, to_within

NEVER = -1  # in place of a choice, in a case that cannot arise

_CLAUSES = 8  # in a policy, past which only its table can be read
_CASES = 100_000  # past which no clauses are looked for
_YES = ("yes", "true")
_YES_OR_NO = ({"yes", "no"}, {"true", "false"})


class Axis(NamedTuple):
    """Something that a policy goes by."""

    name: str
    states: Sequence[str]
    pieces: Sequence[Interval] = ()  # that the states stand for, if it is a quantity
    error: float = 0.0  # of their ends

    @classmethod
    def of_pieces(cls, name: str, pieces: Sequence[Interval], error: float) -> Axis:
        while True:  # with enough digits to tell them apart
            axis = cls(name, (), pieces, error)
            states = [axis._span(piece, piece, ("<", "<=", ">", ">=", "..")) for piece in pieces]
            if len(set(states)) == len(states) or not error:
                return axis._replace(states=states)
            error = error / 10 if error > 1e-200 else 0.0

    def _span(self, first: Interval, last: Interval, words: Sequence[str]) -> str:
        """`words` are for below, at most, above, at least, and from one end to the other."""
        low, high = float(first.low + first.whole * HALF), float(last.high - last.whole * HALF)
        start, end = (
            decimal(x, 15) if first.whole else decimal(float(to_within(x, self.error)), 15)
            for x in (low, high)
        )
        if low == -np.inf:
            return words[last.closed[1] or last.whole] + end
        if high == np.inf:
            return words[2 + (first.closed[0] or first.whole)] + start
        return start if low == high else f"{start}{words[4]}{end}"

    def phrase(self, states: Sequence[int]) -> str:
        parts = [self.states[state] for state in states]
        if self.pieces:
            words = ("below ", "at most ", "above ", "at least ", " to ")
            runs = (
                [s for _, s in run] for _, run in groupby(enumerate(states), lambda p: p[1] - p[0])
            )
            parts = [self._span(self.pieces[run[0]], self.pieces[run[-1]], words) for run in runs]
        return f"{self.name} is {_joined(parts, 'or')}"


class Policy(NamedTuple):
    decision: Node
    axes: tuple[Axis, ...]
    choices: Array  # an option or NEVER, with an axis for each of those

    def simplified(self, decisions: Collection[str]) -> Policy:
        """Without what the choice can be told without: other decisions first, then the oldest."""
        axes, choices = list(self.axes), self.choices
        for axis in sorted(axes, key=lambda axis: axis.name not in decisions):
            place = axes.index(axis)
            merged = choices.max(axis=place, keepdims=True)
            if ((choices == merged) | (choices == NEVER)).all():
                choices = merged.squeeze(place)
                del axes[place]
        return Policy(self.decision, tuple(axes), choices)

    def cases(self) -> list[tuple[tuple[str, ...], str]]:
        """Each that can arise, as a state for each axis, with its option."""
        return [
            (
                tuple([axis.states[state] for axis, state in zip(self.axes, case, strict=True)]),
                self.decision.states[self.choices[tuple(case)]],
            )
            for case in np.argwhere(self.choices != NEVER).tolist()
        ]

    def words(self) -> str:
        names = [axis.name for axis in self.axes]
        return (
            self.sentence()
            or f"{self.decision.name} goes by {_joined(names, 'and')}: see its table"
        )

    def sentence(self) -> str | None:
        """Such as "Drill unless Seismic is diffuse". None, if it would be too long to read."""
        name, options = self.decision.name, self.decision.states
        if not self.axes:
            return f"{name}: {options[self.choices]}"
        used = [option for option in range(len(options)) if (self.choices == option).any()]
        clauses = {option: self._clauses(option) for option in used}
        texts = {option: ", or ".join(own) for option, own in clauses.items()}
        rest = max(
            reversed(used),
            key=lambda option: (
                len(clauses[option]),
                _terms(texts[option]),
                fold(options[option]) not in _YES,
            ),
        )
        if sum(len(clauses[option]) for option in used if option != rest) > _CLAUSES:
            return None
        if set(map(fold, options)) in _YES_OR_NO and len(options) == 2:
            word = "unless" if fold(options[rest]) in _YES else "only if"
            return f"{name} {word} {texts[1 - rest]}"
        parts = [f"{options[option]} if {texts[option]}" for option in used if option != rest]
        return f"{name}: {'; '.join(parts)}; otherwise {options[rest]}"

    def _clauses(self, option: int) -> list[str]:
        """Boxes that cover an option's cases and no other's, each grown from one of those cases."""
        own = self.choices == option
        if own.size > _CASES:
            return [""] * (_CLAUSES + 1)
        free, left, found = own | (self.choices == NEVER), own.copy(), list[str]()
        while left.any() and len(found) <= _CLAUSES:
            box = [[int(state)] for state in np.unravel_index(left.argmax(), own.shape)]
            for whole in (True, False):  # a condition that can go is better than a wider one
                for place, size in enumerate(own.shape):
                    fits = _along(free, box, place).all(axis=1)
                    if fits.all() or not whole:
                        box[place] = np.arange(size)[fits].tolist()
            parts = [
                axis.phrase([s for s in box[place] if _along(left, box, place)[s].any()])
                for place, axis in enumerate(self.axes)
                if len(box[place]) < len(axis.states)
            ]
            found.append(" and ".join(parts))
            left[np.ix_(*box)] = False
        return found


def _along(cases: Array, box: Sequence[Sequence[int]], place: int) -> Array:
    """The cases in a box that is stretched along one axis, with a row for each of its states."""
    stretched = [range(cases.shape[place]) if i == place else own for i, own in enumerate(box)]
    return np.moveaxis(cases[np.ix_(*stretched)], place, 0).reshape(cases.shape[place], -1)


def _terms(text: str) -> int:
    return len(re.split(", | or | and ", text))


def _joined(parts: Sequence[str], word: str) -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if parts[1:] else parts[0]
