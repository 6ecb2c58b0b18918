"""Finding the variable or state that a user means."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property

import numpy as np

from bnet.errors import QueryError
from bnet.text import fold, listing, quote, unknown

_TRUTH = {True: ("true", "yes"), False: ("false", "no")}


class Names:
    """Names by position. A value matches exactly, or loosely if that leaves one candidate."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.exact = {name: position for position, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str | Decimal, list[int]]:
        """Positions by folded name and, where a name spells a number, by that number."""
        folded: dict[str | Decimal, list[int]] = {}
        for position, name in enumerate(self.names):
            folded.setdefault(fold(name), []).append(position)
            if (number := _decimal(name)) is not None:
                folded.setdefault(number, []).append(position)
        return folded

    def choices(self) -> Sequence[str]:
        """What to offer in place of an unknown name."""
        return self.names

    def candidates(self, value: object) -> list[int]:
        """The positions that a value could mean. A number is a name, never a position."""
        if isinstance(value, bool | np.bool_):
            spellings = _TRUTH[bool(value)]
            return [position for text in spellings for position in self._folded.get(text, [])]
        if not isinstance(value, str | numbers.Number):
            return []
        text = value if isinstance(value, str) else str(value)
        if text in self.exact:
            return [self.exact[text]]
        key = fold(text) if isinstance(value, str) else _decimal(text)
        return [] if key is None else self._folded.get(key, [])

    def find(self, value: object, kind: str, owner: str | None = None) -> int:
        """The one position that a value means, or a QueryError about this kind of name."""
        if type(value) is str and value in self.exact:
            return self.exact[value]
        found = self.candidates(value)
        if len(found) == 1:
            return found[0]
        within = "" if owner is None else f" of {quote(owner)}"
        if not found:
            raise QueryError(unknown(kind, value, self.choices(), within))
        choices = listing([self.names[position] for position in found])
        raise QueryError(f"the {kind} {quote(value)}{within} could be any of {choices}: name one")


def _decimal(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None
