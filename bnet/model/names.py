"""Finding the variable or state that a user means, in evidence, frames and files alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from bnet.errors import QueryError
from bnet.support import numerals
from bnet.support.caching import cached_property
from bnet.support.text import fold, listing, quote, unknown

_TRUTH = {"true": "yes", "false": "no"}
_GENOTYPE = re.compile(r"(?:([a-z])/?\1[ /;_-]*){2,}")  # a pair of letters for each of its genes


def loosely(name: str) -> str:
    """Return the key that all spellings of one name share.

    Case is ignored, except in a genotype such as AaBb, where it carries the meaning.
    """
    return name.strip() if _GENOTYPE.fullmatch(folded := fold(name)) else folded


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
            folded.setdefault(loosely(name), []).append(position)
            if (number := numerals.plain(name)) is not None:
                folded.setdefault(number, []).append(position)
        return folded

    def choices(self) -> Sequence[str]:
        """Return the names to offer in place of an unknown one."""
        return self.names

    def candidates(self, value: object) -> list[int]:
        """Return the positions that a value could mean, by its spelling, its number or its truth.

        A number is a name, never a position. An interval or a date stands for its text.
        """
        if value is None:
            return []
        text = str(value)
        if isinstance(value, bool | np.bool_):
            keys = (text.lower(), _TRUTH[text.lower()])
            return [position for key in keys for position in self._folded.get(key, [])]
        if text in self.exact:
            return [self.exact[text]]
        key, folded = loosely(text), self._folded
        if isinstance(value, str) and key in folded:
            return folded[key]
        number = numerals.plain(key)
        other = _TRUTH.get(key, key.removesuffix(" 00:00:00")) if number is None else number
        return folded.get(other) or folded.get(key, [])

    def find(self, value: object, kind: str, owner: str | None = None) -> int:
        """Return the one position that a value means, or raise a QueryError.

        For the error, `kind` is a word such as "state", and `owner` is whose state it is.
        """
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
