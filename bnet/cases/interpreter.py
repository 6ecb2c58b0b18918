"""What a cell's text means: a state, a number, or nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bnet.cases.blanks import BlankWords
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect
from bnet.cases.values import (
    TypedText,
    as_texts,
    is_arrow,
    is_error,
    is_missing,
    is_placeholder,
    unescape,
)
from bnet.errors import DataError
from bnet.model.names import Names
from bnet.model.node import Node
from bnet.support import numerals
from bnet.support.numerals import Numeral
from bnet.support.text import quote

_COMPARED = 2000  # rows of the other columns, in which to look for a decimal mark
_Mark = Callable[[], str | None]


class Interpreter:
    """Reads a file's blocks in turn. A column has one decimal mark throughout."""

    def __init__(self, sheet: Sheet, dialect: Dialect) -> None:
        self._decimal = dialect.decimal
        self.blanks = BlankWords(sheet, dialect)
        # Spreadsheets put semicolons between cells where the decimal mark is the comma.
        self._usual = "," if sheet.separator == ";" else "."
        self._marks: dict[int, set[str]] = defaultdict(set)  # that each column's numbers have shown
        self._doubts: dict[int, str] = {}  # each column's first number that reads two ways
        self.percentages: set[str] = set()  # the columns of them that have no node

    def meanings(self, block: pd.DataFrame, nodes: Mapping[int, Node | None]) -> pd.DataFrame:
        """The block with the columns at these positions read: as a node's, or as they seem."""
        columns = {position: block.iloc[:, position] for position in range(block.shape[1])}
        beside = cache(lambda: self._beside(block))  # seldom needed, and it reads every column
        for position, node in nodes.items():
            columns[position] = self._column(columns[position], position, node, beside)
        self.blanks.check()
        return pd.DataFrame(columns, block.index).set_axis(block.columns, axis=1)

    def carried(self, block: pd.DataFrame, used: Iterable[int], typed: bool) -> pd.DataFrame:
        """A block that has been read, to write again so that it reads the same.

        A `typed` output tells text from numbers, cell by cell.
        """
        result, used = block.copy(deep=False), set(used)
        beside = self._beside(block) if typed or "," in (self._usual, self._decimal) else "."
        for position in range(block.shape[1]):
            column, mark = block.iloc[:, position], self._decimal or self._marks[position]
            change: Callable[[str], str] | None = None
            if position in used:
                change = _with_point if set(mark) == {","} else None
            elif beside != "." and not is_arrow(column):
                # Beside the points of the scores, 1.250 would no longer read as it did.
                numbers = _amounts(column.unique())
                if beside and any(n.ambiguous for n in numbers) and all(n.comma for n in numbers):
                    change = _with_point
                elif typed:
                    change = _as_text
                elif not any(n.shows for n in numbers) and any(n.ambiguous for n in numbers):
                    row, cell = next(pair for pair in column.items() if _in_doubt(pair[1]))
                    raise _unclear_mark(_place(row, column, cell))
            if change:
                cells: Any = pd.Series(list(map(change, as_texts(column))), block.index, object)
                result.isetitem(position, cells)
        return result

    def _column(
        self, column: pd.Series[Any], position: int, node: Node | None, beside: _Mark
    ) -> pd.Series[Any]:
        settled = self.blanks.settled[position]
        typed = is_arrow(column) and column.dtype.kind in "iuf"
        if typed and (node is None or node.bins) and not any(map(numerals.parse, settled)):
            floats = column.astype(column.dtype.numpy_dtype if column.dtype.kind == "f" else float)  # type: ignore[union-attr]
            if node or column.dtype.kind == "f" or not (floats.abs() >= 1e15).any():
                return floats
        which, distinct = pd.factorize(as_texts(column).to_numpy(object))
        texts: list[str] = list(map(unescape, distinct.tolist()))
        exact = {*node.states, *(node.state_labels if node.bins else ())} if node else set()
        missing, kept = _as_settled(texts, settled)
        numbers = {
            i: n
            for i, text in enumerate(texts)
            if text not in exact and i not in missing and (n := _numeral(text))
        }
        values: list[Any] = [None] * len(texts)
        rest = {}
        for index, text in enumerate(texts):
            if index in missing:
                continue
            if node and index not in numbers and node.state_names.candidates(text):
                values[index] = str(text)
            elif index in kept or not is_missing(text):
                rest[index] = text
        words = {i: text.strip() for i, text in rest.items() if i not in numbers}
        if node is None and (
            kept & words.keys() or not _measured(numbers.values(), words.values())
        ):
            numbers, words = {}, {i: text.strip() for i, text in rest.items()}
        for index, word in words.items():
            gap = is_placeholder(word) and index not in kept and (node.bins if node else numbers)
            values[index] = None if gap else word

        def place(index: int) -> str:
            return _place(column.index[(which == index).argmax()], column, texts[index])

        for index in (i for i, word in words.items() if node is None and is_error(word)):
            raise DataError(f"{place(index)} is a formula's error: mend the cell, or empty it")
        if unclear := [i for i, number in numbers.items() if number.ambiguous]:
            self._doubts.setdefault(position, place(unclear[0]))
        mark = self._mark(position, numbers.values(), beside)
        for index, number in numbers.items():
            digits = number.digits(mark if self._decimal else number.shows or mark)
            if digits is None:
                raise DataError(f"{place(index)} is not a number with the decimal mark '{mark}'")
            values[index] = _value(digits, number.percent, node, texts[index])
        if node is None and any(number.percent for number in numbers.values()):
            self.percentages.add(str(column.name))
            for index in (i for i, n in numbers.items() if not n.percent and 1 < values[i] <= 100):
                raise DataError(f"{place(index)} is among percentages: give it a % too, or none")
        for index in (i for i, value in enumerate(values) if value is None and texts[i].strip()):
            self.blanks.count(position, word := texts[index].strip(), int((which == index).sum()))
            if index not in missing:
                others = () if node or numbers else words.values()
                self.blanks.judge(position, word, others, place(index))
        all_numbers = all(value is None or isinstance(value, float) for value in values)
        cells = np.array(values, dtype=float if all_numbers else object)[which]
        return pd.Series(cells, column.index, dtype=cells.dtype)

    def _mark(self, position: int, numbers: Collection[Numeral], beside: _Mark) -> str:
        """The decimal mark for a number such as 1,234 in this column."""
        marks, doubt = self._marks[position], self._doubts.get(position)
        marks.update(filter(None, (number.shows for number in numbers)))
        if doubt and not marks:
            marks.update(filter(None, [beside()]))
        # A stray number with the other mark must not make thousands of the file's usual decimals.
        usual = self._usual
        grouped = usual not in marks and any(
            n.ambiguous and "." in (n.digits(usual) or "") for n in numbers
        )
        if doubt and (len(marks) != 1 or grouped) and not self._decimal:
            raise _unclear_mark(doubt)
        return self._decimal or min(marks, default=".")

    def _beside(self, block: pd.DataFrame) -> str | None:
        """The usual decimal mark, if the file's numbers bear it out.

        A comma needs a number that shows it. A point needs one only if some number has a comma.
        """
        if self._decimal:
            return self._decimal
        shown, commas = set[str | None](), False
        for position in range(block.shape[1]):
            cells = as_texts(block.iloc[:_COMPARED, position]).unique()
            if numbers := _amounts(cells):
                shown.update(number.shows for number in numbers)
                commas |= any("," in cell for cell in cells)
        if self._usual == ",":
            return "," if "," in shown and "." not in shown else None
        return "." if "." in shown or not commas else None


def _as_settled(texts: list[str], settled: Mapping[str, bool]) -> tuple[set[int], set[int]]:
    """Which of the texts are said to be blanks, and which not to be. They match as states do."""
    words, missing, kept = Names(list(settled)), set[int](), set[int]()
    for index, text in enumerate(texts) if settled else ():
        if text.strip() and (found := words.candidates(text.strip())):
            (missing if settled[words.names[found[0]]] else kept).add(index)
    return missing, kept


def _place(row: object, column: pd.Series[Any], text: str) -> str:
    return f"row {row}, column {quote(column.name)}: {quote(text.strip())}"


def _unclear_mark(place: str) -> DataError:
    return DataError(
        f"{place} has a mark that could be for decimals or for thousands: "
        "name the decimal mark (--decimal . or --decimal ,)"
    )


def _numeral(text: str) -> Numeral | None:
    found = numerals.parse(text)
    if found and isinstance(text, TypedText) and not isinstance(text.value, str):
        return found._replace(comma=found.point)  # a real number, which says nothing of the rest
    return found


def _amounts(cells: Any) -> list[Numeral]:
    """A column's numbers, if that is what it holds."""
    found = list(map(_numeral, cells))
    numbers, words = (
        list(filter(None, found)),
        (c for c, n in zip(cells, found, strict=True) if not n),
    )
    return numbers if _measured(numbers, words) else []


def _measured(numbers: Iterable[Numeral], words: Iterable[str]) -> bool:
    """Whether a column holds amounts. A number such as 007, or too long for a float, is a name."""
    digits = [number.point or "" for number in numbers]
    coded = any(each.isdecimal() and (len(each) > 15 or each[0] == "0" != each) for each in digits)
    return bool(digits) and not coded and all(map(is_placeholder, words))


def _value(digits: str, percent: bool, node: Node | None, text: str) -> float | str:
    if percent and node and node.bins:
        return f"{digits}%"  # whose meaning depends on the node's range
    number = float(numerals.exact(digits, True) or 0) if percent else float(digits)
    if node is None or node.bins:
        return number
    spelled = repr(number) if percent else digits
    return spelled if node.state_names.candidates(spelled) else text.strip()


def _with_point(text: str) -> str:
    found = _numeral(text)
    if not (found and found.comma) or found.comma == found.point:
        return text
    digits = found.comma
    if "." in digits and "e" not in digits.lower():
        digits = digits.rstrip("0").rstrip(".")
    return digits + "%" * found.percent


def _in_doubt(text: str) -> bool:
    found = _numeral(text)
    return bool(found and found.ambiguous)


def _as_text(text: str) -> str:
    return TypedText.of(text, str(text)) if _in_doubt(text) else text
