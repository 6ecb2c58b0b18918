"""The names that each format can hold, and replacements for those that it cannot."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from bnet.support.caching import cached_property
from bnet.support.text import fold


class NameRule(NamedTuple):
    """A pattern that a format's names must match, and the same in words for an error."""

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


class Namer:
    """Gives out new names that differ from all the others, even when matched loosely."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = names

    @cached_property
    def _taken(self) -> set[str]:
        return set(map(fold, self._names))

    def fresh(self, stem: str, rule: NameRule = ANYTHING, start: int = 2, copies: int = 0) -> str:
        """Return the stem if it is free and fits the rule, or else the stem with a number.

        The numbers count from `start`. The names of so many `copies` of it must be free too.
        """
        options = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(start)))
        while True:
            name = next(filter(rule.pattern.fullmatch, options))
            claimed = [fold(name), *(fold(f"{name}_{copy + 1}") for copy in range(copies))]
            if self._taken.isdisjoint(claimed):
                self._taken.update(claimed)
                return name


def identifier(name: str) -> str:
    """Return a name that every format can hold, as like this one as it can be."""
    for sign, word in (("<=", "le_"), (">=", "ge_"), ("<", "lt_"), (">", "gt_"), ("+", "_plus")):
        name = name.replace(sign, word)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[\W_]+", "_", plain).strip("_")
    return plain if plain[:1].isalpha() else f"x{plain}"
