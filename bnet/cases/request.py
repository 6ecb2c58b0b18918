"""What is known of a file before it is read: its user's options, and the model that it is for."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.cases.values import is_missing, unescape
from bnet.errors import QueryError
from bnet.model.model import Model
from bnet.model.node import Node
from bnet.support import arguments
from bnet.support.arrays import Array
from bnet.support.text import quote

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class _Ranges:
    """Row numbers held as ranges, so that a long range takes no room."""

    ranges: Collection[range] = ()

    def __contains__(self, number: object) -> bool:
        return any(number in span for span in self.ranges)

    def among(self, numbers: pd.Index[int]) -> Array:
        """Return a mask of those of some rising numbers that are in the ranges."""
        mask = np.zeros(len(numbers), bool)
        for span in self.ranges:
            mask[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)] = True
        return mask


def _row_numbers(name: str, given: Any) -> _Ranges:
    """Return the rows given by one number, by several, or by text such as 2,7-9."""
    if not isinstance(given, str):
        numbers = (arguments.whole(name, number, 1) for number in arguments.as_several(given))
        return _Ranges([range(number, number + 1) for number in numbers])
    ends = [piece.split("-") for piece in given.split(",")]
    if not all(len(pair) <= 2 and all(end.strip().isdecimal() for end in pair) for pair in ends):
        raise QueryError(f"{name} takes row numbers, such as 2 or 7-9, not {quote(given)}")
    return _Ranges([range(int(pair[0]), int(pair[-1]) + 1) for pair in ends])


def _words(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        raise QueryError("missing and not_missing take words, such as ['NULL', 'Region=NA']")
    return tuple(map(str, arguments.as_several(given)))


class Dialect(NamedTuple):
    """The user's options for reading a file.

    Each settles something that is otherwise found from the file, or refused as ambiguous.
    """

    sheet: str | None = None
    header: int | None = None  # its row, or 0 if there is none
    skip: _Ranges = _Ranges()  # rows that are not cases
    keep: Container[int] = ()  # rows that are cases, whatever they look like
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()  # words that stand for a blank, each as WORD or COLUMN=WORD
    not_missing: tuple[str, ...] = ()  # and those that do not

    @classmethod
    def of(
        cls,
        sheet: str | None,
        header: object,
        skip: object,
        keep: object,
        encoding: str | None,
        separator: str | None,
        decimal: str | None,
        missing: object,
        not_missing: object,
    ) -> Dialect:
        """Check the options as the user gave them, and convert them."""
        word = str(header).strip().lower()
        row = {"auto": None, "none": 0}.get(word)
        if word not in ("auto", "none"):
            number = int(word) if word.isdecimal() else header
            row = arguments.whole("header, if it is not 'none',", number, 1)
        separator = separator and _SEPARATORS.get(str(separator), str(separator))
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise QueryError(
                f"separator is one character, 'tab' or 'space', not {quote(separator)}"
            )
        if decimal not in (None, ".", ","):
            raise QueryError(f"decimal is '.' or ',', not {quote(decimal)}")
        rows = _row_numbers("skip", skip), _row_numbers("keep", keep)
        words = _words(missing), _words(not_missing)
        return cls(sheet, row, *rows, encoding and str(encoding), separator, decimal, *words)


@dataclass(frozen=True)
class Known:
    """The variables that columns may be named for. The `undeclared` nodes have no states yet."""

    model: Model | None = None
    undeclared: Collection[str] = ()

    def owner(self, name: str) -> Node | None:
        """Return the node that a column of this name belongs to, if there is exactly one."""
        if self.model is None:
            return None
        model, found = self.model, self.model.names.candidates(unescape(name))
        if len(found) != 1:
            return None
        if found[0] >= len(model.variables):  # a repeated node, with a row for each step
            return model.nodes[model.names.names[found[0]]]
        return model.node_of[found[0]] if found[0] in model.reported else None

    def declared(self, name: str) -> Node | None:
        """Return the column's node, if it has one whose states are known."""
        node = self.owner(name)
        return node if node and node.name not in self.undeclared else None

    def takes(self, name: str, field: str) -> bool:
        """Return whether the model says that a column of this name can hold this text."""
        node = self.declared(name)
        return bool(node and (is_missing(field) or node.state_names.candidates(unescape(field))))
