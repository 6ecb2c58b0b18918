"""What a cell's text means: a state, a number, or nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnet.errors import DataError
from bnet.model.nodes import Node
from bnet.sheets.write import unescape
from bnet.text import fold, quote

MISSING = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "<na>"])  # unless it is a state

_POINT = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_COMMA = re.compile(r"[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?")
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[., '])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?"
)
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1,234 is about one, or about a thousand
_CODE = re.compile(r"0[0-9]+")  # 007 is a name


def meanings(block: pd.DataFrame, nodes: Mapping[int, Node | None], delimiter: str) -> pd.DataFrame:
    """The block with the columns at these positions read: as a node's, or for what they seem."""
    columns = {position: block.iloc[:, position] for position in range(block.shape[1])}
    for position, node in nodes.items():
        columns[position] = _column(columns[position], node, delimiter)
    return pd.DataFrame(columns).set_axis(block.columns, axis=1)


def _column(column: pd.Series[Any], node: Node | None, delimiter: str) -> pd.Series[Any]:
    which, distinct = pd.factorize(column.to_numpy(object))
    texts = list(map(unescape, distinct.tolist()))
    values: list[Any] = [text.strip() for text in texts]
    pending = []
    for index, text in enumerate(texts):
        if node and (
            text in node.state_names.exact or (not node.bins and node.state_names.candidates(text))
        ):
            values[index] = text
        elif fold(text) in MISSING:
            values[index] = None
        else:
            pending.append(index)
    words = [fold(values[index]).replace("\u2212", "-") for index in pending]
    numeric = [
        bool(_POINT.fullmatch(w) or _COMMA.fullmatch(w) or _GROUPED.fullmatch(w))
        for w in (w.rstrip("% ") for w in words)
    ]
    if node is None and (not all(numeric) or any(map(_CODE.fullmatch, words))):
        return pd.Series(np.array(values, dtype=object)[which], column.index, dtype=object)

    mark = _decimal_mark(
        [w for w, is_number in zip(words, numeric, strict=True) if is_number], delimiter
    )
    for index, word, is_number in zip(pending, words, numeric, strict=True):
        if is_number and mark is None and _EITHER.fullmatch(word.rstrip("% ")):
            raise DataError(
                f"row {column.index[which == index][0]}, column {quote(column.name)}: the mark in "
                f"{quote(word)} could be for decimals or for thousands. Save the numbers with a "
                "decimal point, and with no marks for thousands."
            )
        truth = {"true": True, "false": False}.get(word)
        value = _number(word, mark) if is_number else truth
        if value is not None and (node is None or node.bins or node.state_names.candidates(value)):
            values[index] = (
                value
                if truth is None or not node
                else node.states[node.state_names.candidates(value)[0]]
            )
    all_numbers = all(value is None or isinstance(value, float) for value in values)
    cells = np.array(values, dtype=float if all_numbers else object)[which]
    return pd.Series(cells, column.index, dtype=cells.dtype)


def _decimal_mark(numbers: Sequence[str], delimiter: str) -> str | None:
    """The mark that the unambiguous numbers use, or else the one that goes without saying."""
    plain = [number.rstrip("% ") for number in numbers]
    marks = set()
    for number in plain:
        grouped = _GROUPED.fullmatch(number)
        if _EITHER.fullmatch(number):
            continue
        if grouped and grouped["mark"] in ".,":
            marks.add("," if grouped["mark"] == "." else ".")
        else:
            marks.update({".", ","}.intersection(number))
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Semicolons are what a spreadsheet turns to where the comma is the decimal mark.
    usual, other = (",", ".") if delimiter == ";" else (".", ",")
    return None if any(other in number for number in plain) else usual


def _number(word: str, mark: str | None) -> float:
    digits = word.rstrip("% ")
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not (grouped["mark"] == mark and _EITHER.fullmatch(digits)):
        digits = digits.replace(grouped["mark"], "")
    value = digits.replace(",", ".")
    return float(f"{value}e-2" if word.endswith("%") and "e" not in value else value)
