"""The copies of repeated nodes, without a list of them: a million flips cost no more than ten."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from bnet.errors import TooLarge
from bnet.model.names import Names
from bnet.support import limits

Item = TypeVar("Item")


def copy_of(name: str) -> tuple[str, int]:
    """Split a name such as Flip_3 into its node and its copy. The copy is 0 if there is none."""
    stem, _, digits = name.rpartition("_")
    numbered = digits.isascii() and digits.isdigit() and digits[0] != "0" and len(digits) < 20
    return stem, int(digits) if numbered else 0


class ByCopy(Sequence[Item]):
    """A lazy sequence of an item for each variable, made from its node's name and its copy."""

    def __init__(
        self, spans: Sequence[tuple[str, range]], make: Callable[[str, int], Item]
    ) -> None:
        self._spans, self._make = spans, make
        self._starts = [span.start for _, span in spans]

    def __len__(self) -> int:
        return self._spans[-1][1].stop

    def __getitem__(self, index: Any) -> Any:
        number = range(len(self))[index]
        if isinstance(number, range):
            return [self[each] for each in number]
        name, span = self._spans[bisect_right(self._starts, number) - 1]
        return self._make(name, number - span.start)

    def __iter__(self) -> Iterator[Item]:
        check_listed(len(self))
        return (self._make(name, copy) for name, span in self._spans for copy in range(len(span)))


def check_listed(count: int) -> None:
    """Raise if there are too many variables to go through one by one."""
    if count > limits.LISTED:
        raise TooLarge(
            f"this would take {count:,} variables one by one, and the limit is {limits.LISTED:,}: "
            "name the variables that you want, and give repeated findings as counts"
        )


class CopyNames(Names):
    """Every variable's name by its number, followed by those of the repeated nodes."""

    def __init__(
        self, names: Sequence[str], copies: Mapping[str, range], repeated: Sequence[str]
    ) -> None:
        self.names = names
        self._copies, self._repeated, self._nodes = copies, Names(repeated), Names(list(copies))
        count = max(span.stop for span in copies.values())
        self.exact = {name: span.start for name, span in copies.items()}
        self.exact |= {name: count + index for index, name in enumerate(repeated)}

    def choices(self) -> Sequence[str]:
        return self._nodes.names

    def candidates(self, value: object) -> list[int]:
        stem, copy = copy_of(str(value).strip())
        spans = [self._copies[self._repeated.names[i]] for i in self._repeated.candidates(stem)]
        found = [self.exact[self._nodes.names[i]] for i in self._nodes.candidates(value)]
        return found or [span[copy - 1] for span in spans if 0 < copy <= len(span)]
