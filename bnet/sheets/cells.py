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

_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[., '])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?"
)
_EITHER = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[.,])[0-9]{3}"
)  # 1,234 is about one, or about a thousand
_NUMBER = re.compile(rf"[+-]?([0-9]+\.?[0-9]*|[0-9]*[.,][0-9]+)(e[+-]?[0-9]+)?|{_GROUPED.pattern}")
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
    words = {}  # the cells that are neither a state as they stand nor missing
    for index, text in enumerate(texts):
        if node and (
            text in node.state_names.exact or (not node.bins and node.state_names.candidates(text))
        ):
            values[index] = text
        elif fold(text) in MISSING:
            values[index] = None
        else:
            words[index] = fold(text).replace("\u2212", "-")
    numbers = {index: word for index, word in words.items() if _NUMBER.fullmatch(word.rstrip("% "))}
    dashes = [index for index, word in words.items() if word in ("-", "–")]
    measured = len(numbers) + len(dashes) == len(words) and not any(
        map(_CODE.fullmatch, numbers.values())
    )
    if node is None and not (measured and numbers):
        numbers = {}
    elif node is None or node.bins:  # among numbers, a dash is a gap
        for index in dashes:
            values[index] = None

    marks = _decimal_marks([word.rstrip("% ") for word in numbers.values()], delimiter)
    for index, word in numbers.items():
        either = _EITHER.fullmatch(word.rstrip("% "))
        if either and either["mark"] not in marks:
            raise DataError(
                f"row {column.index[which == index][0]}, column {quote(column.name)}: the mark in "
                f"{quote(word)} could be for decimals or for thousands. Save the numbers with a "
                "decimal point, and with no marks for thousands."
            )
        number = _number(word, bool(either and marks[either["mark"]]))
        if node is None or node.bins or node.state_names.candidates(number):
            values[index] = number
    all_numbers = all(value is None or isinstance(value, float) for value in values)
    cells = np.array(values, dtype=float if all_numbers else object)[which]
    return pd.Series(cells, column.index, dtype=cells.dtype)


def _decimal_marks(numbers: Sequence[str], delimiter: str) -> dict[str, bool]:
    """Whether the mark in a number like 1,234 is decimal, for each mark of which that is clear."""
    if not delimiter:  # a workbook or Parquet file, whose real numbers are spelled with a point
        return {".": True}
    used: set[str] = set()  # for decimals, by the numbers that leave no doubt
    for number in numbers:
        grouped = _GROUPED.fullmatch(number)
        if grouped and grouped["mark"] in ".,":
            used.update(() if _EITHER.fullmatch(number) else {".", ","} - {grouped["mark"]})
        else:
            used.update({".", ","}.intersection(number))
    # Semicolons are what a spreadsheet turns to where the comma is the decimal mark.
    usual, other = (",", ".") if delimiter == ";" else (".", ",")
    if used == {usual}:
        return {usual: True, other: False}
    return {other: True} if used == {other} else {} if used else {usual: True}


def _number(word: str, decimal: bool) -> float:
    """`decimal` says that a mark that could be for thousands is not."""
    digits = word.rstrip("% ")
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not decimal:
        digits = digits.replace(grouped["mark"], "")
    value = digits.replace(",", ".")
    return float(f"{value}e-2" if word.endswith("%") and "e" not in value else value)
