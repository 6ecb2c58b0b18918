"""A scope is the variables of a factor, in axis order, spelled with one character each.

That is einsum's notation, and it lets the planner join and compare scopes at the speed of strings.
"""

from __future__ import annotations

from collections.abc import Mapping

Scope = str
Sizes = Mapping[str, int]

_FIRST = 256  # clear of einsum's letters and punctuation
ROW = chr(_FIRST - 1)  # the axis of many cases run at once, which is never summed out


def symbol(variable: int) -> str:
    return chr(_FIRST + variable)


def variable_of(name: str) -> int:
    return ord(name) - _FIRST
